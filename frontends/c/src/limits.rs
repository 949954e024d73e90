//! Limits on the size and nesting of input. Past one, the compile is refused at once.

/// Files open through nested `#include`s.
pub const INCLUDE_DEPTH: usize = 200;
/// Macro calls nested in each other's arguments.
pub const MACRO_ARGUMENT_DEPTH: u32 = 1024;
/// Tokens that macro expansion may handle for one call in the source, nested calls included.
pub const TOKENS_PER_EXPANSION: usize = 1 << 24;
/// Tokens in a preprocessed translation unit.
pub const TOKENS: usize = 1 << 27;
/// Bytes of source in a translation unit, counting a file each time it is included.
pub const SOURCE_BYTES: usize = 1 << 31;
/// Nested brackets, statements, declarators and prefix operators.
pub const NESTING: u32 = 10_000;
/// Depth of an expression tree, which a long chain such as `a + b + ...` reaches without brackets.
pub const EXPRESSION_DEPTH: u16 = 50_000;
/// Elements of one initializer, after ranges such as `[0 ... 9]` are expanded.
pub const INITIALIZER_ELEMENTS: usize = 1 << 26;
/// Errors reported before giving up.
pub const ERRORS: usize = 20;
/// The greatest alignment, in bytes.
pub const ALIGNMENT: u64 = 1 << 28;
/// Bits in a `_BitInt`.
pub const BIT_INT_WIDTH: u32 = 65_535;
