//! The typed tree that the parser builds and lowering reads.
//!
//! Every conversion is explicit, operators already name IR opcodes, and whatever can be said in
//! simpler terms has been: complex arithmetic, pointer scaling and most builtins leave no trace.

use crate::attributes::Attributes;
use crate::semantics::Semantics;
use crate::source::Loc;
use crate::types::{BitField, Type, Types};
use passel_sdk::handle;
use passel_sdk::ir::{AtomicOp, Flags, FloatCC, IntCC, Opcode, Ordering};
use passel_sdk::table::Table;

handle! {
    /// An expression.
    ExprId
}
handle! {
    /// A statement.
    StmtId
}
handle! {
    /// A variable with automatic storage.
    LocalId
}
handle! {
    /// A function, or an object with static or thread storage.
    GlobalId
}
handle! {
    /// A place that control can jump to: a label, a case, or a loop's exit or next round.
    LabelId
}
handle! {
    /// A string literal's contents.
    StringId
}
handle! {
    /// The contents of a braced initializer.
    InitializerId
}
handle! {
    /// Something to do on leaving a scope. `NONE` is the function's outermost scope.
    CleanupId
}

/// A translation unit.
pub struct Unit {
    pub types: Types,
    pub exprs: Table<ExprId, Expr>,
    pub stmts: Table<StmtId, Stmt>,
    pub locals: Table<LocalId, Local>,
    pub globals: Table<GlobalId, Global>,
    pub labels: Table<LabelId, Label>,
    /// Each with its terminating zero. The constants of the widest `_BitInt`s are here too.
    pub strings: Table<StringId, StringLiteral>,
    pub initializers: Table<InitializerId, Vec<Element>>,
    pub cleanups: Table<CleanupId, Cleanup>,
    pub expr_lists: Vec<ExprId>,
    pub stmt_lists: Vec<StmtId>,
    pub assembly: Vec<String>,
}

/// A run of [`Unit::expr_lists`] or [`Unit::stmt_lists`].
#[derive(Clone, Copy)]
pub struct List {
    start: u32,
    end: u32,
}

impl List {
    pub fn append<T: Copy>(pool: &mut Vec<T>, items: &[T]) -> List {
        pool.extend_from_slice(items);
        List { start: (pool.len() - items.len()) as u32, end: pool.len() as u32 }
    }

    pub fn of<T>(self, pool: &[T]) -> &[T] {
        &pool[self.start as usize..self.end as usize]
    }
}

/// A `u128` that does not raise the alignment of what holds it.
#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
pub struct Bits(pub u128);

#[derive(Clone, Copy)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub loc: Loc,
    pub depth: u16,
    pub has_effects: bool,
}

#[derive(Clone, Copy)]
pub enum ExprKind {
    // Places.
    Local(LocalId),
    Global(GlobalId),
    String(StringId),
    Deref(ExprId),
    /// A record, which need not be a place itself, and the index of one of its members.
    Member(ExprId, u32),
    /// The real (0) or imaginary (1) part of a complex number.
    Part(ExprId, u8),
    /// A vector and a `ptrdiff_t`.
    Lane(ExprId, ExprId),
    CompoundLiteral(LocalId, InitializerId),

    // Values.
    /// An integer, float or pointer by its zero-extended bits. A vector has them in every lane.
    Constant(Bits),
    Load(ExprId),
    AddressOf(ExprId),
    LabelAddress(LabelId),
    /// Between scalars, between vectors lane by lane, or to `void`.
    Convert(ExprId),
    /// The same bits as another type.
    Reinterpret(ExprId),
    Splat(ExprId),
    Unary(Opcode, Flags, ExprId),
    Binary(Opcode, Flags, ExprId, ExprId),
    /// Gives 0 or 1, or in each lane of a vector 0 or -1.
    Compare(Comparison, ExprId, ExprId),
    Not(ExprId),
    And(ExprId, ExprId),
    Or(ExprId, ExprId),
    Conditional(ExprId, ExprId, ExprId),
    Comma(ExprId, ExprId),
    Complex(ExprId, ExprId),
    Assign(ExprId, ExprId),
    /// Stores `new`, in which `old` stands for what `target` held. Gives the one or the other.
    Update {
        target: ExprId,
        old: ExprId,
        new: ExprId,
        gives_old: bool,
    },
    /// Evaluates `value` once, then `body`, in which `name` stands for it.
    Let {
        name: ExprId,
        value: ExprId,
        body: ExprId,
    },
    /// The `name` of a `Let`, or the `old` of an `Update`.
    Bound,
    Call(ExprId, List),
    Intrinsic(Intrinsic, List),
    /// GNU's `({ ... })`: a block, and the expression that ends it or `NONE`.
    Statements(List, ExprId),
}

impl ExprKind {
    #[inline]
    pub fn is_place(self) -> bool {
        use ExprKind::*;
        matches!(
            self,
            Local(_)
                | Global(_)
                | String(_)
                | Deref(_)
                | Member(..)
                | Part(..)
                | Lane(..)
                | CompoundLiteral(..)
        )
    }
}

#[derive(Clone, Copy)]
pub enum Comparison {
    Int(IntCC),
    Float(FloatCC),
}

/// Operations with no C syntax. Their operands are given beside each.
#[derive(Clone, Copy, PartialEq)]
pub enum Intrinsic {
    /// A value. It is not zero this many times in [`Intrinsic::CERTAIN`].
    Expect(u16),
    IsConstant,
    Unreachable,
    Trap,
    /// A size.
    Alloca {
        align: u32,
    },
    FrameAddress(u32),
    ReturnAddress(u32),
    Prefetch {
        for_write: bool,
        locality: u8,
    },
    /// A pointer to the `va_list`.
    VaStart,
    VaArg,
    /// `memcpy`, `memmove` or `memset`, with the C function's operands and result.
    Memory(Opcode),
    Fma,
    /// Two integers, and a pointer to where their wrapped result goes.
    Overflow(Opcode),
    /// Two vectors, then a constant for each lane of the result.
    Shuffle,
    /// Two vectors, and a vector of indices into both that wrap around.
    VariableShuffle,
    /// The operands of a vector opcode in order, with a mask given as bits; and its immediate.
    Lanes(Opcode, u32),
    /// A pointer.
    AtomicLoad(Ordering),
    /// A pointer and a value.
    AtomicStore(Ordering),
    /// A pointer and a value. Gives the old value.
    AtomicRmw(AtomicOp, Ordering),
    /// A pointer, a pointer to the expected value, which a failure overwrites, and the new value.
    CompareExchange(Ordering),
    Fence(Ordering),
    /// Keeps the compiler, but not the processor, from moving memory accesses across it.
    CompilerBarrier,
    /// What it takes after the place for its result, if it needs one. It gets limbs by their address.
    Routine(Routine),
}

/// The functions of `lower/limbs.c`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[rustfmt::skip]
pub enum Routine {
    Resize, And, Or, Xor, Add, Subtract, Multiply, Left, Right, Differs, Less,
    Divide, ToDouble, FromDouble, ToLongDouble, FromLongDouble, ToQuad, FromQuad,
}

impl Routine {
    #[rustfmt::skip]
    pub fn name(self) -> &'static str {
        [
            "resize", "and", "or", "xor", "add", "subtract", "multiply", "left", "right", "differs", "less",
            "divide", "to_double", "from_double", "to_long_double", "from_long_double", "to_quad", "from_quad",
        ][self as usize]
    }

    pub fn is_short(self) -> bool {
        self < Routine::Divide
    }
}

impl Intrinsic {
    pub const CERTAIN: u16 = 2000;
}

pub struct Stmt {
    pub kind: StmtKind,
    pub loc: Loc,
    /// Control can enter it other than from the top.
    pub has_label: bool,
}

pub enum StmtKind {
    Expr(ExprId),
    Block(List),
    Initialize(LocalId, InitializerId),
    /// Allocates a variable-length array of this many bytes.
    Allocate(LocalId, ExprId),
    /// From here to the end of the block, leaving runs this cleanup.
    Defer(CleanupId),
    /// The `else` may be `NONE`.
    If(ExprId, StmtId, StmtId),
    Loop(Box<Loop>),
    Switch(Box<Switch>),
    Label(LabelId),
    /// Also `break` and `continue`.
    Goto(LabelId),
    ComputedGoto(ExprId),
    /// The value may be `NONE`.
    Return(ExprId),
    Asm(Box<Asm>),
}

pub struct Loop {
    pub condition: Option<ExprId>,
    pub tests_first: bool,
    pub body: StmtId,
    pub step: Option<ExprId>,
    pub next_round: LabelId,
    pub exit: LabelId,
    /// The IR notes that its pragmas ask for.
    pub notes: Vec<(&'static str, String)>,
}

pub struct Switch {
    pub value: ExprId,
    /// Disjoint and in order.
    pub cases: Vec<Case>,
    pub default: Option<LabelId>,
    pub body: StmtId,
    pub exit: LabelId,
}

#[derive(Clone, Copy)]
pub struct Case {
    pub low: u128,
    pub high: u128,
    pub label: LabelId,
    pub loc: Loc,
}

#[derive(Default)]
pub struct Asm {
    pub template: String,
    pub outputs: Vec<AsmOperand>,
    pub inputs: Vec<AsmOperand>,
    pub clobbers: Vec<String>,
    pub is_volatile: bool,
}

pub struct AsmOperand {
    pub constraint: String,
    /// A place, for an output or an operand in memory.
    pub value: ExprId,
    pub in_memory: bool,
}

#[derive(Clone, Copy)]
pub struct Cleanup {
    pub outer: CleanupId,
    pub action: CleanupAction,
}

#[derive(Clone, Copy)]
pub enum CleanupAction {
    Call(ExprId),
    /// Frees variable-length arrays, by the stack pointer that this variable keeps.
    RestoreStack(LocalId),
    /// Marks a statement expression or the scope of a variably modified type, which no jump may enter.
    Nothing,
}

pub struct Label {
    /// The innermost cleanup in force there.
    pub cleanup: CleanupId,
    pub is_defined: bool,
    /// The function that it belongs to, if its address is taken.
    pub address_taken_in: Option<GlobalId>,
}

pub struct Local {
    pub ty: Type,
    pub align: u32,
    pub is_register: bool,
    /// From `register int x asm("name")`.
    pub machine_register: Option<StringId>,
    /// The initializer of a `const` scalar, if it is a constant.
    pub value: Option<ExprId>,
    /// The initializer of a `constexpr` object.
    pub constexpr: Option<InitializerId>,
}

pub struct StringLiteral {
    pub bytes: Vec<u8>,
    pub unit_size: u32,
}

impl StringLiteral {
    pub fn narrow(text: &str) -> StringLiteral {
        StringLiteral { bytes: format!("{text}\0").into(), unit_size: 1 }
    }

    /// As a name for the assembler.
    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.bytes[..self.bytes.len() - 1]).unwrap_or_default()
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes[..self.bytes.len() - 1]).into_owned()
    }
}

/// One store of an initializer. Later ones override earlier ones, and the rest is zero.
#[derive(Clone, Copy)]
pub struct Element {
    pub offset: u64,
    /// Of the subobject. A string may be longer or shorter than the array that it fills.
    pub ty: Type,
    pub bit_field: Option<BitField>,
    pub value: ExprId,
}

pub struct Global {
    /// As the assembler will see it, but for the suffix that makes a block's `static` unique.
    pub name: String,
    pub ty: Type,
    pub loc: Loc,
    pub linkage: Linkage,
    pub is_thread_local: bool,
    pub is_constexpr: bool,
    pub attributes: Attributes,
    pub definition: Definition,
    /// Declared only by a call, so that any real declaration replaces its type.
    pub is_implicit: bool,
    /// Some declaration asks for an external definition of this inline function.
    pub needs_external_definition: bool,
    /// The initializer, for reading a `const` object in a constant expression.
    pub initializer: Option<InitializerId>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Linkage {
    External,
    Internal,
    /// A block's `static`, or a compound literal at file scope.
    None,
}

pub enum Definition {
    None,
    Tentative,
    Object(Box<Image>),
    Function(Box<Body>),
}

pub struct Body {
    /// They have the types in which the arguments arrive.
    pub parameters: Vec<LocalId>,
    pub statement: StmtId,
    pub end: Loc,
    /// GNU's `extern inline`.
    pub is_extern_inline: bool,
    pub semantics: Semantics,
    /// It calls `__builtin_setjmp`, after whose second return every variable has its latest value.
    pub has_volatile_locals: bool,
    /// The labels whose address is taken.
    pub indirect_targets: Vec<LabelId>,
}

/// The contents of an object with static storage.
#[derive(Default)]
pub struct Image {
    /// Runs of bytes by offset, in order and disjoint.
    pub chunks: Vec<(u64, Vec<u8>)>,
    /// By offset, with the type of the scalar that holds each.
    pub addresses: Vec<(u64, Type, Address)>,
    /// Past the type's size if a flexible array member is initialized.
    pub size: u64,
}

/// `base - minus + offset`, which the linker works out.
#[derive(Clone, Copy)]
pub struct Address {
    pub base: Base,
    pub minus: Option<LabelId>,
    pub offset: i64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Base {
    Global(GlobalId),
    String(StringId),
    Label(LabelId),
}

impl Global {
    /// The name of a compound literal at file scope.
    pub const LITERAL: &str = ".literal";

    pub fn new(name: &str, ty: Type, loc: Loc, linkage: Linkage) -> Global {
        Global {
            name: name.into(),
            ty,
            loc,
            linkage,
            is_thread_local: false,
            is_constexpr: false,
            attributes: Attributes::default(),
            definition: Definition::None,
            is_implicit: false,
            needs_external_definition: false,
            initializer: None,
        }
    }

    /// Its body may be inlined, but the function itself is defined elsewhere.
    pub fn is_inline_only(&self) -> bool {
        let Definition::Function(body) = &self.definition else { return false };
        self.linkage == Linkage::External
            && (body.is_extern_inline || !self.needs_external_definition)
    }
}

impl Unit {
    /// With room for a usual program of so many tokens, since growing a table copies it.
    pub fn new(types: Types, tokens: usize) -> Unit {
        Unit {
            types,
            exprs: Table::with_capacity(tokens),
            stmts: Table::with_capacity(tokens / 6),
            locals: Table::default(),
            globals: Table::default(),
            labels: Table::default(),
            strings: Table::default(),
            initializers: Table::default(),
            cleanups: Table::default(),
            expr_lists: Vec::new(),
            stmt_lists: Vec::new(),
            assembly: Vec::new(),
        }
    }

    #[inline]
    pub fn constant(&self, expr: ExprId) -> Option<u128> {
        if let ExprKind::Constant(bits) = self.exprs[expr].kind { Some(bits.0) } else { None }
    }

    /// The member that a `Member` expression names.
    pub fn member(&self, record: ExprId, index: u32) -> crate::types::Member {
        self.types.record(self.exprs[record].ty).expect("a member's base is a record").members
            [index as usize]
    }

    /// The function that a call names directly.
    pub fn direct_callee(&self, callee: ExprId) -> Option<GlobalId> {
        let ExprKind::AddressOf(function) = self.exprs[callee].kind else { return None };
        if let ExprKind::Global(id) = self.exprs[function].kind { Some(id) } else { None }
    }

    /// A cleanup and those outside it, innermost first.
    pub fn cleanup_chain(&self, innermost: CleanupId) -> impl Iterator<Item = CleanupId> {
        std::iter::successors(innermost.get(), |&cleanup| self.cleanups[cleanup].outer.get())
    }
}
