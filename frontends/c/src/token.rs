//! Tokens: twelve bytes each, with no text of their own.

use crate::dialect::{Dialect, Standard};
use crate::names::{Name, Names};
use crate::source::Loc;

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub flags: u8,
    /// The spelling, for kinds that have more than one.
    pub name: Name,
    pub loc: Loc,
}

impl Token {
    pub const SPACE_BEFORE: u8 = 1;
    pub const LINE_START: u8 = 2;
    /// The name of a macro, met during that macro's own expansion. It is never expanded.
    pub const PAINTED: u8 = 4;
    /// In a macro's definition: followed by `##`.
    pub const PASTE_AFTER: u8 = 8;
    /// In a macro's definition: preceded by `#`.
    pub const STRINGIFY: u8 = 16;
    pub const SPACING: u8 = Token::SPACE_BEFORE | Token::LINE_START;

    #[inline]
    pub fn new(kind: Kind, name: Name, loc: Loc) -> Token {
        Token { kind, flags: 0, name, loc }
    }

    #[inline]
    pub fn has(self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    pub fn spelling(self, names: &Names) -> &[u8] {
        if self.name == Name::EMPTY {
            self.kind.punctuation().as_bytes()
        } else {
            names.bytes(self.name)
        }
    }

    /// The token as a message names it.
    pub fn describe(self, names: &Names) -> String {
        match self.kind {
            Kind::End => "the end of the input".into(),
            _ => format!("'{}'", String::from_utf8_lossy(self.spelling(names))),
        }
    }
}

macro_rules! kinds {
    ($($variant:ident $text:literal)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum Kind {
            /// The end of the input, of a directive's line, or of a macro's argument.
            End,
            Identifier,
            Number,
            Character,
            String,
            /// A byte that starts no token, or a quote that is never closed.
            Stray,
            /// In a macro's definition: the parameter whose index is in `name`.
            Parameter,
            /// In a macro's definition: `__VA_OPT__`, with the number of tokens it covers in `name`.
            VaOpt,
            /// During expansion: the macro called `name` may be expanded again from here on.
            MacroEnd,
            Keyword(Keyword),
            $($variant,)*
        }

        impl Kind {
            pub fn punctuation(self) -> &'static str {
                match self {
                    $(Kind::$variant => $text,)*
                    _ => "",
                }
            }
        }
    };
}

kinds! {
    LeftParen "(" RightParen ")" LeftBracket "[" RightBracket "]" LeftBrace "{" RightBrace "}"
    Dot "." Arrow "->" Ellipsis "..." Comma "," Colon ":" Semicolon ";" Question "?" Hash "#" HashHash "##"
    Plus "+" Minus "-" Star "*" Slash "/" Percent "%" Amp "&" Pipe "|" Caret "^" Tilde "~" Bang "!"
    PlusPlus "++" MinusMinus "--" ShiftLeft "<<" ShiftRight ">>" AmpAmp "&&" PipePipe "||"
    Less "<" Greater ">" LessEqual "<=" GreaterEqual ">=" EqualEqual "==" BangEqual "!="
    Equal "=" PlusEqual "+=" MinusEqual "-=" StarEqual "*=" SlashEqual "/=" PercentEqual "%="
    AmpEqual "&=" PipeEqual "|=" CaretEqual "^=" ShiftLeftEqual "<<=" ShiftRightEqual ">>="
}

impl Kind {
    /// How tightly a binary operator binds, from 1 for `||`; 0 for any other token.
    pub fn precedence(self) -> u8 {
        match self {
            Kind::PipePipe => 1,
            Kind::AmpAmp => 2,
            Kind::Pipe => 3,
            Kind::Caret => 4,
            Kind::Amp => 5,
            Kind::EqualEqual | Kind::BangEqual => 6,
            Kind::Less | Kind::Greater | Kind::LessEqual | Kind::GreaterEqual => 7,
            Kind::ShiftLeft | Kind::ShiftRight => 8,
            Kind::Plus | Kind::Minus => 9,
            Kind::Star | Kind::Slash | Kind::Percent => 10,
            _ => 0,
        }
    }
}

macro_rules! keywords {
    ($($variant:ident $spellings:literal)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum Keyword { $($variant,)* }

        const KEYWORDS: &[(Keyword, &str)] = &[$((Keyword::$variant, $spellings),)*];
    };
}

keywords! {
    Alignas "_Alignas alignas" Alignof "_Alignof alignof __alignof __alignof__" Asm "asm __asm __asm__"
    Atomic "_Atomic" Attribute "__attribute __attribute__" Auto "auto" AutoType "__auto_type" BitInt "_BitInt"
    Bool "_Bool bool" Break "break" Case "case" Char "char" Complex "_Complex __complex __complex__"
    Const "const __const __const__" Constexpr "constexpr" Continue "continue" Default "default" Do "do"
    Double "double" Else "else" Enum "enum" Extension "__extension__" Extern "extern" False "false"
    Float "float" Float16 "_Float16" Float128 "__float128" For "for" Generic "_Generic" Goto "goto" If "if"
    Imag "__imag __imag__" Inline "inline __inline __inline__" Int "int" Int128 "__int128" Label "__label__"
    Long "long" Noreturn "_Noreturn" Nullptr "nullptr" Real "__real __real__" Register "register"
    Restrict "restrict __restrict __restrict__" Return "return" Short "short" Signed "signed __signed __signed__"
    Sizeof "sizeof" Static "static" StaticAssert "_Static_assert static_assert" Struct "struct" Switch "switch"
    ThreadLocal "_Thread_local thread_local __thread" True "true" Typedef "typedef"
    Typeof "typeof __typeof __typeof__" TypeofUnqual "typeof_unqual __typeof_unqual __typeof_unqual__"
    Union "union" Unsigned "unsigned" Void "void" Volatile "volatile __volatile __volatile__" While "while"
}

/// Interns the dialect's keywords, and returns each name's token kind for the names up to the last of them.
pub fn keyword_table(names: &mut Names, dialect: &Dialect) -> Vec<Kind> {
    let mut table = Vec::new();
    for &(keyword, spellings) in KEYWORDS {
        for spelling in spellings.split(' ').filter(|spelling| is_reserved(spelling, dialect)) {
            let index = names.intern(spelling.as_bytes()).index();
            table.resize(table.len().max(index + 1), Kind::Identifier);
            table[index] = Kind::Keyword(keyword);
        }
    }
    table
}

fn is_reserved(spelling: &str, dialect: &Dialect) -> bool {
    match spelling {
        "asm" => dialect.gnu,
        "typeof" => dialect.gnu || dialect.standard >= Standard::C23,
        "inline" => dialect.gnu || dialect.standard >= Standard::C99,
        "restrict" => dialect.standard >= Standard::C99,
        "alignas" | "alignof" | "bool" | "constexpr" | "false" | "nullptr" | "static_assert"
        | "thread_local" | "true" | "typeof_unqual" => dialect.standard >= Standard::C23,
        _ => true,
    }
}
