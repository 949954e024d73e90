//! The IR as text. Whatever [`print_module`] writes, [`parse_module`] reads back unchanged.

mod lexer;
mod parse;
mod parse_function;
mod print;

pub use lexer::ParseError;
pub(crate) use lexer::{Token, Tokens};
pub(crate) use parse::Names;
pub use parse::{parse_module, parse_module_for};
pub(crate) use print::{Quoted, SymbolName, commas, print_access, print_location};
pub use print::{
    print_declarations, print_function, print_function_except, print_inst, print_module,
};

/// The version of the format, written on a file's first line.
pub const VERSION: u32 = 1;
