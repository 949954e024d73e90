//! What the command line says about the language.

use crate::semantics::Semantics;
use passel_sdk::ir::Visibility;
use passel_sdk::plugin::{Action, Flags, SourceRequest};

/// The `-f` flags that the front end implements.
pub const FLAGS: &[&str] = &[
    "-fwrapv",
    "-fno-wrapv",
    "-fwrapv-pointer",
    "-fno-wrapv-pointer",
    "-fstrict-overflow",
    "-fno-strict-overflow",
    "-fstrict-aliasing",
    "-fno-strict-aliasing",
    "-fgnu89-inline",
    "-fno-gnu89-inline",
    "-ffast-math",
    "-fno-fast-math",
    "-fno-finite-math-only",
    "-fno-unsafe-math-optimizations",
    "-fno-associative-math",
    "-fno-reciprocal-math",
    "-fsigned-zeros",
    "-fmath-errno",
    "-fno-math-errno",
    "-ffp-contract=off",
    "-ffp-contract=on",
    "-ffp-contract=fast",
    "-ftrapping-math",
    "-fno-trapping-math",
    "-frounding-math",
    "-fno-rounding-math",
    "-fvisibility=*",
    "-ffreestanding",
    "-fno-freestanding",
    "-fhosted",
    "-fbuiltin",
    "-fno-builtin",
    "-fno-builtin-*",
    "-fcommon",
    "-fno-common",
    "-fsigned-char",
    "-fno-signed-char",
    "-funsigned-char",
    "-fno-unsigned-char",
    "-fshort-enums",
    "-fno-short-enums",
    "-finline",
    "-fno-inline",
    "-fopenmp-simd",
    "-fdollars-in-identifiers",
    "-fsigned-bitfields",
    "-fpreprocessed",
    "-ffile-prefix-map=*",
    "-fmacro-prefix-map=*",
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standard {
    C89,
    C99,
    C11,
    C17,
    C23,
}

pub struct Dialect {
    pub standard: Standard,
    pub gnu: bool,
    pub trigraphs: bool,
    /// The text is assembly, to be preprocessed only.
    pub assembly: bool,
    /// The text has been through a preprocessor already.
    pub preprocessed: bool,
    /// How `__FILE__` rewrites the start of a path. The last that fits wins.
    prefix_maps: Vec<(String, String)>,
    /// `-MG`.
    pub missing_headers_are_generated: bool,
    /// `None` leaves it to the target.
    pub char_is_signed: Option<bool>,
    pub short_enums: bool,
    pub semantics: Semantics,
    pub gnu89_inline: bool,
    pub inlining: bool,
    pub common: bool,
    pub hosted: bool,
    /// Library functions may be assumed to be what the standard says.
    pub builtins: bool,
    disabled_builtins: Vec<String>,
    pub optimize: bool,
    pub optimize_size: bool,
    pub openmp_simd: bool,
    pub math_errno: bool,
    pub visibility: Visibility,
}

impl Dialect {
    pub fn new(request: &SourceRequest) -> Result<Dialect, String> {
        let flags = &request.flags;
        let (standard, gnu) = standard(flags)?;
        let level = flags.value("-O").unwrap_or("0");
        let fast_math = flags.switch("-ffast-math") == Some(true);
        let prefix_maps = flags.iter().filter_map(|flag| {
            let map = flag.strip_prefix("-ffile-prefix-map=");
            map.or(flag.strip_prefix("-fmacro-prefix-map="))?.rsplit_once('=')
        });
        let hosted =
            last_of(flags, &["-fhosted", "-fno-freestanding"], &["-ffreestanding"]).unwrap_or(true);
        let visibility = flags.value("-fvisibility=").unwrap_or("default");
        Ok(Dialect {
            standard,
            gnu,
            trigraphs: !gnu && standard < Standard::C23 || flags.has("-trigraphs"),
            assembly: request.action == Action::PREPROCESS_ASSEMBLY,
            preprocessed: request.path.ends_with(".i") || flags.has("-fpreprocessed"),
            prefix_maps: prefix_maps.map(|(old, new)| (old.into(), new.into())).collect(),
            missing_headers_are_generated: flags.has("-MG"),
            char_is_signed: last_of(
                flags,
                &["-fsigned-char", "-fno-unsigned-char"],
                &["-funsigned-char", "-fno-signed-char"],
            ),
            short_enums: flags.switch("-fshort-enums").unwrap_or(false),
            semantics: Semantics::new(flags, gnu),
            gnu89_inline: flags.switch("-fgnu89-inline").unwrap_or(standard == Standard::C89),
            inlining: flags.switch("-finline").unwrap_or(true),
            common: flags.switch("-fcommon").unwrap_or(false),
            hosted,
            builtins: flags.switch("-fbuiltin").unwrap_or(hosted),
            disabled_builtins: flags
                .iter()
                .filter_map(|flag| flag.strip_prefix("-fno-builtin-"))
                .map(String::from)
                .collect(),
            optimize: level != "0",
            optimize_size: matches!(level, "s" | "z"),
            openmp_simd: flags.has("-fopenmp-simd"),
            math_errno: flags.switch("-fmath-errno").unwrap_or(!fast_math),
            visibility: visibility_named(visibility)
                .ok_or_else(|| format!("unknown visibility in -fvisibility={visibility}"))?,
        })
    }

    pub fn assumes_builtin(&self, name: &str) -> bool {
        self.builtins
            && (self.gnu || crate::builtins::is_reserved(name, self.standard))
            && !self.disabled_builtins.iter().any(|disabled| disabled == name)
    }

    /// `path` as `__FILE__` gives it.
    pub fn mapped_path(&self, path: &str) -> String {
        let mut maps = self.prefix_maps.iter().rev();
        maps.find_map(|(old, new)| Some(format!("{new}{}", path.strip_prefix(old)?)))
            .unwrap_or_else(|| path.into())
    }

    pub fn disables_some_builtin(&self) -> bool {
        !self.builtins || !self.disabled_builtins.is_empty()
    }
}

pub fn visibility_named(name: &str) -> Option<Visibility> {
    if name == "internal" { Some(Visibility::Hidden) } else { Visibility::from_word(name) }
}

/// Whether the last of these flags is one of `on`.
fn last_of(flags: &Flags, on: &[&str], off: &[&str]) -> Option<bool> {
    flags
        .iter()
        .rev()
        .find(|flag| on.contains(flag) || off.contains(flag))
        .map(|flag| on.contains(&flag))
}

fn standard(flags: &Flags) -> Result<(Standard, bool), String> {
    let given = flags
        .iter()
        .rev()
        .find_map(|flag| if flag == "-ansi" { Some("c89") } else { flag.strip_prefix("-std=") });
    let name = given.unwrap_or("gnu17");
    let year = ["gnu", "c", "iso9899:"].iter().find_map(|family| name.strip_prefix(family));
    let standard = match year {
        Some("89" | "90" | "1990" | "199409") => Standard::C89,
        Some("99" | "9x" | "1999") => Standard::C99,
        Some("11" | "1x" | "2011") => Standard::C11,
        Some("17" | "18" | "2017" | "2018") => Standard::C17,
        Some("23" | "2x" | "2024") => Standard::C23,
        _ => return Err(format!("unknown C standard in -std={name}")),
    };
    Ok((standard, name.starts_with("gnu")))
}
