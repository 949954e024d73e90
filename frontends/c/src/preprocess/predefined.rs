//! The text that is read before the file: predefined macros, then `-D`, `-U` and `-include`.

use crate::dialect::{Dialect, Standard};
use crate::types::{Type, Types};
use passel_sdk::ir;
use passel_sdk::plugin::SourceRequest;
use passel_sdk::target::{CAbi, Relocation, Target};
use std::fmt::{Display, Write};

const FIXED: &str = "\
#define __passel__ 1
#define __GNUC__ 4
#define __GNUC_MINOR__ 2
#define __GNUC_PATCHLEVEL__ 1
#define __CHAR_BIT__ 8
#define __ORDER_LITTLE_ENDIAN__ 1234
#define __ORDER_BIG_ENDIAN__ 4321
#define __ORDER_PDP_ENDIAN__ 3412
#define __BYTE_ORDER__ __ORDER_LITTLE_ENDIAN__
#define __FLOAT_WORD_ORDER__ __ORDER_LITTLE_ENDIAN__
#define __USER_LABEL_PREFIX__
#define __REGISTER_PREFIX__
#define __ATOMIC_RELAXED 0
#define __ATOMIC_CONSUME 1
#define __ATOMIC_ACQUIRE 2
#define __ATOMIC_RELEASE 3
#define __ATOMIC_ACQ_REL 4
#define __ATOMIC_SEQ_CST 5
#define __GCC_ATOMIC_TEST_AND_SET_TRUEVAL 1
#define __FLT_RADIX__ 2
#define __FLT_EVAL_METHOD__ 0
#define __DECIMAL_DIG__ __LDBL_DECIMAL_DIG__
#define __WCHAR_MIN__ (-__WCHAR_MAX__ - 1)
#define __WINT_MIN__ 0U
#define __SIG_ATOMIC_MIN__ (-__SIG_ATOMIC_MAX__ - 1)
";

struct Prelude(String);

impl Prelude {
    fn define(&mut self, name: impl Display, value: impl Display) {
        let _ = writeln!(self.0, "#define {name} {value}");
    }

    fn define_if(&mut self, condition: bool, name: &str) {
        if condition {
            self.define(name, 1);
        }
    }
}

pub fn prelude(request: &SourceRequest, dialect: &Dialect, target: Target) -> String {
    let mut out = Prelude(String::new());
    if dialect.preprocessed {
        return out.0;
    }
    standard(&mut out, dialect);
    if !request.flags.has("-undef") {
        out.0.push_str(FIXED);
        let types = Types::new(target.c(), dialect);
        language(&mut out, dialect);
        integers(&mut out, &types, target.c());
        floats(&mut out, &types);
        out.define_if(request.flags.has("-pthread"), "_REENTRANT");
        let relocation = target.options().relocation;
        for (name, is_set) in
            [("pic", relocation != Relocation::STATIC), ("pie", relocation == Relocation::PIE)]
        {
            if is_set {
                out.define(format_args!("__{name}__"), 2);
                out.define(format_args!("__{}__", name.to_uppercase()), 2);
            }
        }
        for item in
            target.c().macros.iter().filter(|item| dialect.gnu || item.name.starts_with('_'))
        {
            out.define(&item.name, &item.value);
        }
    }
    for edit in &request.macros {
        match edit.value.as_ref().into_option() {
            // The comment keeps a final backslash from joining the next line.
            Some(value) => out.define(
                &edit.name,
                format_args!("{} /**/", value.lines().next().unwrap_or_default()),
            ),
            None => out.0 += &format!("#undef {}\n", edit.name),
        }
    }
    if dialect.hosted && !dialect.assembly {
        out.0 += "#if __has_include(<stdc-predef.h>)\n#include <stdc-predef.h>\n#endif\n";
    }
    for path in &request.forced_includes {
        out.0 += &format!("#include \"{path}\"\n");
    }
    out.0
}

/// Those that even `-undef` keeps.
fn standard(out: &mut Prelude, dialect: &Dialect) {
    for name in ["__STDC__", "__STDC_UTF_16__", "__STDC_UTF_32__"] {
        out.define(name, 1);
    }
    let version = match dialect.standard {
        Standard::C89 => None,
        Standard::C99 => Some("199901L"),
        Standard::C11 => Some("201112L"),
        Standard::C17 => Some("201710L"),
        Standard::C23 => Some("202311L"),
    };
    if let Some(version) = version.filter(|_| !dialect.assembly) {
        out.define("__STDC_VERSION__", version);
    }
    out.define("__STDC_HOSTED__", u8::from(dialect.hosted));
    out.define_if(dialect.assembly, "__ASSEMBLER__");
}

fn language(out: &mut Prelude, dialect: &Dialect) {
    out.define("__VERSION__", concat!("\"passel ", env!("CARGO_PKG_VERSION"), "\""));
    out.define("__FINITE_MATH_ONLY__", u8::from(dialect.semantics.fast_math));
    out.define(
        if dialect.gnu89_inline { "__GNUC_GNU_INLINE__" } else { "__GNUC_STDC_INLINE__" },
        1,
    );
    out.define_if(!dialect.gnu, "__STRICT_ANSI__");
    out.define_if(dialect.optimize, "__OPTIMIZE__");
    out.define_if(dialect.optimize_size, "__OPTIMIZE_SIZE__");
    out.define_if(!dialect.optimize || !dialect.inlining, "__NO_INLINE__");
    out.define_if(dialect.semantics.fast_math, "__FAST_MATH__");
    out.define_if(!dialect.math_errno, "__NO_MATH_ERRNO__");
}

fn integers(out: &mut Prelude, types: &Types, abi: &CAbi) {
    let suffix = |ty| match ty {
        Type::UINT => "U",
        Type::LONG => "L",
        Type::ULONG => "UL",
        Type::LONG_LONG => "LL",
        Type::ULONG_LONG => "ULL",
        _ => "",
    };
    let limit = |out: &mut Prelude, name: &str, ty: Type| {
        let bits = types.bits(ty);
        let max = u64::MAX >> (64 - bits + u32::from(types.is_signed(ty)));
        out.define(format_args!("__{name}_MAX__"), format_args!("{max}{}", suffix(ty)));
        out.define(format_args!("__{name}_WIDTH__"), bits);
    };
    out.define("__BITINT_MAXWIDTH__", crate::limits::BIT_INT_WIDTH);
    let typedef = |out: &mut Prelude, name: &str, ty: Type| {
        out.define(format_args!("__{name}_TYPE__"), types.arithmetic_name(ty));
        limit(out, name, ty);
    };
    for (name, ty) in [
        ("SCHAR", Type::SCHAR),
        ("SHRT", Type::SHORT),
        ("INT", Type::INT),
        ("LONG", Type::LONG),
        ("LONG_LONG", Type::LONG_LONG),
    ] {
        limit(out, name, ty);
    }
    for (name, ty) in [
        ("SIZE", types.size_t),
        ("PTRDIFF", types.ptrdiff_t),
        ("WCHAR", types.wchar_t),
        ("WINT", Type::UINT),
        ("CHAR16", Type::USHORT),
        ("CHAR32", Type::UINT),
        ("SIG_ATOMIC", Type::INT),
        ("INTPTR", types.ptrdiff_t),
        ("UINTPTR", types.size_t),
    ] {
        typedef(out, name, ty);
    }
    for (bits, signed) in [
        ("8", Type::SCHAR),
        ("16", Type::SHORT),
        ("32", Type::INT),
        ("64", types.int64_t),
        ("MAX", types.int64_t),
    ] {
        // glibc's fast types are a word wide, but for the narrowest.
        let fast = if matches!(bits, "16" | "32") { types.ptrdiff_t } else { signed };
        for (sign, ty, fast) in
            [("", signed, fast), ("U", types.unsigned(signed), types.unsigned(fast))]
        {
            typedef(out, &format!("{sign}INT{bits}"), ty);
            let paste = if suffix(ty).is_empty() { "" } else { " ## " };
            out.define(
                format_args!("__{sign}INT{bits}_C(c)"),
                format_args!("c{paste}{}", suffix(ty)),
            );
            if bits != "MAX" {
                typedef(out, &format!("{sign}INT_LEAST{bits}"), ty);
                typedef(out, &format!("{sign}INT_FAST{bits}"), fast);
            }
        }
    }
    let sized = [
        ("SHORT", Type::SHORT),
        ("INT", Type::INT),
        ("LONG", Type::LONG),
        ("LONG_LONG", Type::LONG_LONG),
        ("POINTER", Type::VOID_POINTER),
        ("FLOAT", Type::FLOAT),
        ("DOUBLE", Type::DOUBLE),
        ("LONG_DOUBLE", Type::LONG_DOUBLE),
        ("SIZE_T", types.size_t),
        ("PTRDIFF_T", types.ptrdiff_t),
        ("WCHAR_T", types.wchar_t),
        ("WINT_T", Type::UINT),
    ];
    let optional = [
        abi.has_int128.then_some(("INT128", Type::INT128)),
        abi.has_float128.then_some(("FLOAT128", Type::FLOAT128)),
    ];
    for (name, ty) in sized.into_iter().chain(optional.into_iter().flatten()) {
        out.define(format_args!("__SIZEOF_{name}__"), types.size(ty));
    }
    for (name, size) in [
        ("BOOL", 1),
        ("CHAR", 1),
        ("CHAR16_T", 2),
        ("CHAR32_T", 4),
        ("WCHAR_T", 4),
        ("SHORT", 2),
        ("INT", 4),
        ("LONG", abi.long.size),
        ("LLONG", 8),
        ("POINTER", abi.pointer.size),
    ] {
        out.define(
            format_args!("__GCC_ATOMIC_{name}_LOCK_FREE"),
            1 + u8::from(size <= abi.max_atomic_bytes),
        );
    }
    for size in [1, 2, 4, 8, 16].into_iter().filter(|&size| size <= abi.max_atomic_bytes) {
        out.define(format_args!("__GCC_HAVE_SYNC_COMPARE_AND_SWAP_{size}"), 1);
    }
    out.define("__BIGGEST_ALIGNMENT__", abi.biggest_alignment);
    out.define_if(!types.is_signed(Type::CHAR), "__CHAR_UNSIGNED__");
    if !abi.wchar_is_signed {
        out.0 += "#undef __WCHAR_MIN__\n#define __WCHAR_MIN__ 0U\n#define __WCHAR_UNSIGNED__ 1\n";
    }
    for name in if abi.pointer.size == 8 { ["_LP64", "__LP64__"] } else { ["_ILP32", "__ILP32__"] }
    {
        out.define(name, 1);
    }
}

fn floats(out: &mut Prelude, types: &Types) {
    for (name, ty, suffix) in
        [("FLT", Type::FLOAT, "F"), ("DBL", Type::DOUBLE, ""), ("LDBL", Type::LONG_DOUBLE, "L")]
    {
        let precision = crate::float::precision(types.ir(ty)) as i32;
        let max_exponent = match types.ir(ty) {
            ir::Type::F32 => 128,
            ir::Type::F64 => 1024,
            _ => 16384,
        };
        let min_exponent = 3 - max_exponent;
        let decimal = |binary: i32| f64::from(binary) * std::f64::consts::LOG10_2;
        let mut define =
            |what: &str, value: &dyn Display| out.define(format_args!("__{name}_{what}__"), value);
        define("MANT_DIG", &precision);
        define("DIG", &decimal(precision - 1).floor());
        define("DECIMAL_DIG", &(1.0 + decimal(precision)).ceil());
        define("MAX_EXP", &max_exponent);
        define("MAX_10_EXP", &decimal(max_exponent).floor());
        define("MIN_EXP", &format_args!("({min_exponent})"));
        define("MIN_10_EXP", &format_args!("({})", decimal(min_exponent - 1).ceil()));
        let max = format!("{:#x}p{}{suffix}", (1u128 << precision) - 1, max_exponent - precision);
        define("MAX", &max);
        define("NORM_MAX", &max);
        define("MIN", &format_args!("0x1p{}{suffix}", min_exponent - 1));
        define("EPSILON", &format_args!("0x1p{}{suffix}", 1 - precision));
        define("DENORM_MIN", &format_args!("0x1p{}{suffix}", min_exponent - precision));
        for feature in ["HAS_DENORM", "HAS_INFINITY", "HAS_QUIET_NAN"] {
            define(feature, &1);
        }
    }
}
