//! The IR as text. Whatever [`print_module`] writes, [`parse_module`] reads back unchanged.

mod lexer;
mod parse;
mod parse_function;
mod print;

pub use lexer::{ParseError, Token, Tokens};
pub use parse::{Names, parse_module, parse_module_for};
pub use print::{
    Quoted, SymbolName, commas, print_access, print_declarations, print_function,
    print_function_except, print_inst, print_location, print_module, print_value,
};

/// The version of the format, written on a file's first line.
pub const VERSION: u32 = 1;
