//! The builtins that have a prototype, and the library functions that the compiler knows.
//!
//! A prototype is a string: the result, then each parameter, then `.` if it is variadic.
//!
//! | | | | |
//! |---|---|---|---|
//! | `v` void | `b` _Bool | `h` unsigned short | `i` int |
//! | `u` unsigned | `l` long | `L` unsigned long | `q` long long |
//! | `Q` unsigned long long | `j` intmax_t | `J` uintmax_t | `z` size_t |
//! | `p` void * | `P` const void * | `s` char * | `S` const char * |
//! | `f` float | `d` double | `e` long double | `g` __float128 |
//! | `T` the type that the name's suffix picks | `C` its complex type | `a` va_list | `c` unsigned char |

use crate::dialect::Standard;
use passel_sdk::ir::Opcode;

#[derive(Clone, Copy, PartialEq)]
pub enum Expansion {
    /// An ordinary call of the library.
    Call,
    NoReturn,
    /// One IR operation on the converted arguments.
    Operation(Opcode),
    /// The same, converted to `int`.
    Count(Opcode),
    Memory(Opcode),
    Mempcpy,
    Bzero,
    Strlen,
    Strcmp,
    Alloca,
    SquareRoot,
    Fma,
    IntegerPower,
    ComplexPart(u8),
    Conjugate,
    Parity,
    FirstSet,
    RedundantSignBits,
    Infinity,
    Nan {
        is_quiet: bool,
    },
    Unreachable,
    Trap,
    Expect,
    FirstArgument,
    Nothing,
    ObjectSize,
    FrameAddress,
    ReturnAddress,
    Prefetch,
    Setjmp,
    Longjmp,
}

#[derive(Clone, Copy)]
pub struct Function {
    pub prototype: &'static str,
    /// The letter that `T` stands for.
    pub suffix_type: u8,
    pub expansion: Expansion,
}

fn plain((prototype, expansion): (&'static str, Expansion)) -> Function {
    Function { prototype, suffix_type: b'i', expansion }
}

/// Looks a name up without each of the suffixes in turn.
fn family(
    name: &str,
    suffixes: &[(&str, u8)],
    find: fn(&str) -> Option<(&'static str, Expansion)>,
) -> Option<Function> {
    suffixes.iter().find_map(|&(suffix, suffix_type)| {
        Some(Function { suffix_type, ..plain(find(name.strip_suffix(suffix)?)?) })
    })
}

/// A function of the C library, which is also a builtin after `__builtin_`.
pub fn library(name: &str) -> Option<Function> {
    general(name)
        .map(plain)
        .or_else(|| family(name, &[("", b'd'), ("f", b'f'), ("l", b'e')], mathematical))
}

/// Whether, without GNU's extensions, the compiler may assume more of `name` than its declaration says.
pub fn is_reserved(name: &str, standard: Standard) -> bool {
    match name {
        "mempcpy" | "bzero" | "alloca" => false,
        "llabs" | "imaxabs" => standard > Standard::C89,
        "fabs" | "floor" | "ceil" | "sqrt" => true,
        _ => standard > Standard::C89 || general(name).is_some(),
    }
}

/// What follows `__builtin_` in a builtin that is not in the library.
pub fn intrinsic(name: &str) -> Option<Function> {
    let floats = [("", b'd'), ("f", b'f'), ("l", b'e'), ("q", b'g'), ("f128", b'g')];
    let integers = [("", b'u'), ("l", b'L'), ("ll", b'Q'), ("imax", b'J')];
    let widths = [("8", b'c'), ("16", b'h'), ("32", b'u'), ("64", b'J')];
    (control(name).map(plain))
        .or_else(|| family(name, &floats, float_only))
        .or_else(|| family(name, &integers, bit_count))
        .or_else(|| family(name, &widths, bit_order))
}

fn general(name: &str) -> Option<(&'static str, Expansion)> {
    use Expansion::*;
    let prototype = match name {
        "abort" => return Some(("v", NoReturn)),
        "exit" | "_exit" | "_Exit" => return Some(("vi", NoReturn)),
        "abs" => return Some(("ii", Operation(Opcode::ABS))),
        "labs" => return Some(("ll", Operation(Opcode::ABS))),
        "llabs" => return Some(("qq", Operation(Opcode::ABS))),
        "imaxabs" => return Some(("jj", Operation(Opcode::ABS))),
        "memcpy" => return Some(("ppPz", Memory(Opcode::MEMCPY))),
        "memmove" => return Some(("ppPz", Memory(Opcode::MEMMOVE))),
        "memset" => return Some(("ppiz", Memory(Opcode::MEMSET))),
        "mempcpy" => return Some(("ppPz", Mempcpy)),
        "bzero" => return Some(("vpz", Bzero)),
        "strlen" => return Some(("zS", Strlen)),
        "strcmp" => return Some(("iSS", Strcmp)),
        "alloca" => return Some(("pz", Alloca)),
        "malloc" => "pz",
        "calloc" | "aligned_alloc" => "pzz",
        "realloc" => "ppz",
        "free" => "vp",
        "memcmp" | "bcmp" => "iPPz",
        "memchr" => "pPiz",
        "bcopy" => "vPpz",
        "strcpy" | "stpcpy" | "strcat" => "ssS",
        "strncpy" | "stpncpy" | "strncat" => "ssSz",
        "strcasecmp" => "iSS",
        "strncmp" | "strncasecmp" => "iSSz",
        "strchr" | "strrchr" => "sSi",
        "strstr" | "strpbrk" => "sSS",
        "strspn" | "strcspn" => "zSS",
        "strnlen" => "zSz",
        "strdup" => "sS",
        "strndup" => "sSz",
        "printf" | "scanf" => "iS.",
        "fprintf" | "fscanf" => "ipS.",
        "sprintf" => "isS.",
        "snprintf" => "iszS.",
        "sscanf" => "iSS.",
        "vprintf" => "iSa",
        "vfprintf" => "ipSa",
        "vsprintf" => "isSa",
        "vsnprintf" => "iszSa",
        "puts" => "iS",
        "fputs" => "iSp",
        "fputc" => "iip",
        "fwrite" => "zPzzp",
        "putchar" | "tolower" | "toupper" | "isalnum" | "isalpha" | "isdigit" | "islower"
        | "isprint" | "isspace" | "isupper" | "isxdigit" => "ii",
        "__memcpy_chk" | "__memmove_chk" | "__mempcpy_chk" => "ppPzz",
        "__memset_chk" => "ppizz",
        "__strcpy_chk" | "__stpcpy_chk" | "__strcat_chk" => "ssSz",
        "__strncpy_chk" | "__stpncpy_chk" | "__strncat_chk" => "ssSzz",
        "__sprintf_chk" => "isizS.",
        "__snprintf_chk" => "iszizS.",
        "__vsprintf_chk" => "isizSa",
        "__vsnprintf_chk" => "iszizSa",
        "__clear_cache" => "vpp",
        _ => return None,
    };
    Some((prototype, Call))
}

fn mathematical(name: &str) -> Option<(&'static str, Expansion)> {
    use Expansion::*;
    Some(match name {
        "fabs" => ("TT", Operation(Opcode::FABS)),
        "floor" => ("TT", Operation(Opcode::FLOOR)),
        "ceil" => ("TT", Operation(Opcode::CEIL)),
        "trunc" => ("TT", Operation(Opcode::FTRUNC)),
        "rint" => ("TT", Operation(Opcode::RINT)),
        "copysign" => ("TTT", Operation(Opcode::COPYSIGN)),
        "fmin" => ("TTT", Operation(Opcode::FMIN)),
        "fmax" => ("TTT", Operation(Opcode::FMAX)),
        "sqrt" => ("TT", SquareRoot),
        "fma" => ("TTTT", Fma),
        "creal" => ("TC", ComplexPart(0)),
        "cimag" => ("TC", ComplexPart(1)),
        "conj" => ("CC", Conjugate),
        "acos" | "acosh" | "asin" | "asinh" | "atan" | "atanh" | "cbrt" | "cos" | "cosh"
        | "erf" | "erfc" | "exp" | "exp2" | "expm1" | "lgamma" | "log" | "log10" | "log1p"
        | "log2" | "logb" | "nearbyint" | "round" | "sin" | "sinh" | "tan" | "tanh" | "tgamma" => {
            ("TT", Call)
        }
        "atan2" | "fdim" | "fmod" | "hypot" | "nextafter" | "pow" | "remainder" => ("TTT", Call),
        "ldexp" | "scalbn" => ("TTi", Call),
        "frexp" | "modf" => ("TTp", Call),
        "scalbln" => ("TTl", Call),
        "nexttoward" => ("TTe", Call),
        "remquo" => ("TTTp", Call),
        "ilogb" => ("iT", Call),
        "lrint" | "lround" => ("lT", Call),
        "llrint" | "llround" => ("qT", Call),
        "cabs" | "carg" => ("TC", Call),
        "cacos" | "cacosh" | "casin" | "casinh" | "catan" | "catanh" | "ccos" | "ccosh"
        | "cexp" | "clog" | "cproj" | "csin" | "csinh" | "csqrt" | "ctan" | "ctanh" => ("CC", Call),
        "cpow" => ("CCC", Call),
        _ => return None,
    })
}

fn float_only(name: &str) -> Option<(&'static str, Expansion)> {
    Some(match name {
        "inf" | "huge_val" => ("T", Expansion::Infinity),
        "nan" => ("TS", Expansion::Nan { is_quiet: true }),
        "powi" => ("TTi", Expansion::IntegerPower),
        "nans" => ("TS", Expansion::Nan { is_quiet: false }),
        _ => return None,
    })
}

fn bit_count(name: &str) -> Option<(&'static str, Expansion)> {
    let expansion = match name {
        "clz" => Expansion::Count(Opcode::CLZ),
        "ctz" => Expansion::Count(Opcode::CTZ),
        "popcount" => Expansion::Count(Opcode::POPCOUNT),
        "parity" => Expansion::Parity,
        "ffs" => Expansion::FirstSet,
        "clrsb" => Expansion::RedundantSignBits,
        _ => return None,
    };
    Some(("iT", expansion))
}

fn bit_order(name: &str) -> Option<(&'static str, Expansion)> {
    Some(match name {
        "bswap" => ("TT", Expansion::Operation(Opcode::BSWAP)),
        "bitreverse" => ("TT", Expansion::Operation(Opcode::BITREVERSE)),
        "rotateleft" => ("TTT", Expansion::Operation(Opcode::ROTL)),
        "rotateright" => ("TTT", Expansion::Operation(Opcode::ROTR)),
        _ => return None,
    })
}

fn control(name: &str) -> Option<(&'static str, Expansion)> {
    use Expansion::*;
    Some(match name {
        "unreachable" => ("v", Unreachable),
        "trap" => ("v", Trap),
        "expect" => ("lll", Expect),
        "expect_with_probability" => ("llld", Expect),
        "assume_aligned" => ("pPz.", FirstArgument),
        "extract_return_addr" | "frob_return_addr" => ("pp", FirstArgument),
        "assume" => ("vb", Nothing),
        "object_size" | "dynamic_object_size" => ("zPi", ObjectSize),
        "frame_address" => ("pu", FrameAddress),
        "return_address" => ("pu", ReturnAddress),
        "prefetch" => ("vP.", Prefetch),
        "alloca_with_align" => ("pzz", Alloca),
        "setjmp" => ("ip", Setjmp),
        "longjmp" => ("vpi", Longjmp),
        _ => return None,
    })
}
