//! `-march` strings, ABIs and cores.

use passel_sdk::ir::Type;
use passel_sdk::target::{Target, TargetOptions};

pub const MULTIPLY: u64 = 1;
pub const DIVIDE: u64 = 1 << 1;
pub const ATOMIC: u64 = 1 << 2;
pub const SINGLE: u64 = 1 << 3;
pub const DOUBLE: u64 = 1 << 4;
pub const COMPRESSED: u64 = 1 << 5;
pub const VECTOR: u64 = 1 << 6;
pub const ZBA: u64 = 1 << 7;
pub const ZBB: u64 = 1 << 8;
pub const ZBC: u64 = 1 << 9;
pub const ZBS: u64 = 1 << 10;
pub const ZBKB: u64 = 1 << 11;
pub const ZICOND: u64 = 1 << 12;
/// Not an extension: `-mno-strict-align`.
pub const UNALIGNED: u64 = 1 << 13;
/// Either of these has rotates, `rev8`, `andn`, `orn` and `xnor`.
pub const ROTATES: u64 = ZBB | ZBKB;

/// The extensions that the compiler or the assembler knows, in canonical order: each with what it
/// lets the compiler use, and the others that it implies.
#[rustfmt::skip]
const EXTENSIONS: &[(&str, u64, &str)] = &[
    ("i", 0, ""), ("m", MULTIPLY | DIVIDE, ""), ("a", ATOMIC, ""), ("f", SINGLE, "zicsr"), ("d", DOUBLE, "f"),
    ("q", 0, "d"), ("c", COMPRESSED, ""), ("v", VECTOR, "d zve64d zvl128b"), ("h", 0, "zicsr"),
    ("zicbom", 0, ""), ("zicbop", 0, ""), ("zicboz", 0, ""), ("zicond", ZICOND, ""), ("zicsr", 0, ""),
    ("zifencei", 0, ""), ("zihintpause", 0, ""), ("zmmul", MULTIPLY, ""), ("zawrs", 0, ""),
    ("zfh", 0, "f"), ("zfhmin", 0, "f"),
    ("zba", ZBA, ""), ("zbb", ZBB, ""), ("zbc", ZBC, ""), ("zbkb", ZBKB, ""), ("zbkc", 0, ""), ("zbkx", 0, ""),
    ("zbs", ZBS, ""), ("zk", 0, "zkn zkr zkt"), ("zkn", 0, "zbkb zbkc zbkx zknd zkne zknh"), ("zknd", 0, ""),
    ("zkne", 0, ""), ("zknh", 0, ""), ("zkr", 0, ""), ("zks", 0, "zbkb zbkc zbkx zksed zksh"), ("zksed", 0, ""),
    ("zksh", 0, ""), ("zkt", 0, ""),
    ("zve32f", 0, "f"), ("zve32x", 0, ""), ("zve64d", 0, "d"), ("zve64f", 0, "f"), ("zve64x", 0, ""),
    ("zvl1024b", 0, ""), ("zvl128b", 0, ""), ("zvl256b", 0, ""), ("zvl32b", 0, ""), ("zvl512b", 0, ""), ("zvl64b", 0, ""),
    ("svinval", 0, ""), ("svnapot", 0, ""), ("svpbmt", 0, ""),
];

/// Names for groups of extensions.
const GROUPS: &[(&str, &str)] = &[("g", "i m a f d zicsr zifencei"), ("b", "zba zbb zbs")];

/// Ratified extensions that add nothing to the code, and that binutils 2.40 would refuse.
#[rustfmt::skip]
const UNUSED: &[&str] = &[
    "za64rs", "zaamo", "zabha", "zacas", "zalrsc", "zca", "zcb", "zcd", "zcf", "zcmop", "zfa", "zic64b", "ziccamoa",
    "ziccif", "zicclsm", "ziccrse", "zicntr", "zihintntl", "zihpm", "zimop", "zvbb", "zvbc", "zvfh", "zvfhmin", "zvkb", "zvkt",
];

/// The subsets of the bit-manipulation draft that were never ratified, and what became of them.
const DRAFTS: &[(&str, &str)] = &[
    ("zbe", "`pack` is in Zbkb, and nothing replaced `bcompress` and `bdecompress`"),
    ("zbf", "`pack` is in Zbkb, and shifts and masks replace `bfp`"),
    ("zbm", "`pack` is in Zbkb, and nothing replaced the bit-matrix instructions"),
    (
        "zbp",
        "`rev8`, `orc.b` and rotates are in Zbb, `brev8`, `pack` and `zip` in Zbkb, and `xperm` in Zbkx",
    ),
    ("zbr", "CRCs are computed with `clmul`, which is in Zbc"),
    ("zbt", "Zicond replaced `cmov`, and Zbb has rotates but no funnel shifts"),
];

/// Each with its architecture, if it is more than a name for `-mtune`, and its penalty in cycles for
/// a mispredicted branch.
const CORES: &[(&str, &str, u32)] = &[
    ("generic", "", 6),
    ("generic-ooo", "", 12),
    ("rocket", "", 3),
    ("size", "", 3),
    ("sifive-3-series", "", 3),
    ("sifive-5-series", "", 3),
    ("sifive-7-series", "", 6),
    ("sifive-e20", "rv32imc", 3),
    ("sifive-e21", "rv32imac", 3),
    ("sifive-e24", "rv32imafc", 3),
    ("sifive-e31", "rv32imac", 3),
    ("sifive-e34", "rv32imafc", 3),
    ("sifive-e76", "rv32imafc", 6),
    ("sifive-u54", "rv64gc", 3),
    ("sifive-u74", "rv64gc", 6),
    ("sifive-p670", "rv64gcbv", 10),
    ("spacemit-x60", "rv64gcbv_zbc_zicond", 8),
];

/// An instruction set, as `-march` names it.
pub struct Architecture {
    pub register_bytes: u8,
    /// Its extensions, in canonical order.
    pub extensions: Vec<&'static str>,
}

/// `text` without the version, such as `2p1`, that it starts with.
fn after_version(text: &str) -> &str {
    let is_digit = |letter: char| letter.is_ascii_digit();
    let rest = text.trim_start_matches(is_digit);
    match rest
        .strip_prefix('p')
        .filter(|minor| rest.len() < text.len() && minor.starts_with(is_digit))
    {
        Some(minor) => minor.trim_start_matches(is_digit),
        None => rest,
    }
}

/// The names in an ISA string after its `rv32` or `rv64`. A long one lasts until an underscore.
fn extension_names(text: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for mut word in text.split('_') {
        while let Some(first) = word.chars().next() {
            let length = match first {
                'z' | 's' | 'x' => (1..word.len())
                    .find(|&at| word.get(at..).is_some_and(|rest| after_version(rest).is_empty()))
                    .unwrap_or(word.len()),
                _ => first.len_utf8(),
            };
            names.push(&word[..length]);
            word = after_version(&word[length..]);
        }
    }
    names
}

impl Architecture {
    fn parse(march: &str) -> Result<Self, String> {
        let refuse = |reason: String| format!("`-march={march}`: {reason}");
        let spelled = match march {
            "rva20u64" => "rv64gc",
            "rva22u64" => "rv64gcb_zicbom_zicbop_zicboz_zihintpause_zfhmin_zkt",
            "rva23u64" => "rv64gcbv_zicbom_zicbop_zicboz_zicond_zihintpause_zawrs_zfhmin_zkt",
            _ => march,
        };
        let (register_bytes, rest) = match spelled.split_at_checked(4) {
            Some(("rv32", rest)) => (4, rest),
            Some(("rv64", rest)) => (8, rest),
            _ => return Err(refuse("an ISA string must begin with `rv32` or `rv64`".into())),
        };
        let names = extension_names(rest);
        match names.first() {
            Some(&("i" | "g")) => {}
            Some(&"e") => {
                return Err(refuse("the `e` base with 16 registers is not supported".into()));
            }
            _ => return Err(refuse("the first extension must be `i` or `g`".into())),
        }
        if let Some(at) = (1..names.len()).find(|&at| names[..at].contains(&names[at])) {
            return Err(refuse(format!("`{}` appears more than once", names[at])));
        }
        let (mut pending, mut wanted) = (names, Vec::new());
        while let Some(name) = pending.pop() {
            let own = EXTENSIONS.iter().map(|&(name, _, implied)| (name, implied));
            if let Some((_, implied)) =
                own.chain(GROUPS.iter().copied()).find(|known| known.0 == name)
            {
                pending.extend(implied.split_whitespace());
                wanted.push(name);
            } else if let Some((_, fate)) = DRAFTS.iter().find(|draft| draft.0 == name) {
                return Err(refuse(format!(
                    "`{name}` was a draft that was never ratified; {fate}"
                )));
            } else if !UNUSED.contains(&name) {
                return Err(refuse(format!("the extension `{name}` is not supported")));
            }
        }
        let extensions =
            EXTENSIONS.iter().map(|known| known.0).filter(|name| wanted.contains(name));
        Ok(Self { register_bytes, extensions: extensions.collect() })
    }

    /// The ISA string with just the extensions that `is_kept` accepts.
    pub fn spell(&self, is_kept: impl Fn(&str) -> bool) -> String {
        let kept = self.extensions.iter().filter(|name| is_kept(name));
        kept.fold(format!("rv{}", 8 * self.register_bytes), |all, name| {
            all + if name.len() > 1 { "_" } else { "" } + name
        })
    }
}

/// The choices that the command line made, in the form that a [`Target`] keeps for us.
#[derive(Clone, Copy, Debug)]
pub struct Machine {
    features: u64,
    core: usize,
    /// The size of an integer register.
    pub word: u8,
    /// The size of the widest float that the ABI passes in a float register, or 0. Wider ones are
    /// computed in software.
    pub float_bytes: u8,
    pub is_bare_metal: bool,
}

fn find_core(name: &str) -> Result<usize, String> {
    CORES.iter().position(|core| core.0 == name || name.is_empty()).ok_or_else(|| {
        let known: Vec<&str> = CORES.iter().map(|core| core.0).collect();
        format!("`{name}` is not a RISC-V core; choose from {}", known.join(", "))
    })
}

fn apply_flag(features: u64, flag: &str) -> Result<u64, String> {
    Ok(match flag {
        "strict-align" => features & !UNALIGNED,
        "no-strict-align" => features | UNALIGNED,
        "no-div" => features & !DIVIDE,
        "div" | "fdiv" | "plt" | "relax" | "no-relax" | "little-endian" | "cmodel=medlow"
        | "cmodel=medany" | "explicit-relocs" | "no-explicit-relocs" | "save-restore"
        | "no-save-restore" | "inline-atomics" | "rvv-max-lmul=m1" => features,
        _ if flag.starts_with("small-data-limit=") => features,
        _ => return Err(format!("`-m{flag}` is not supported on RISC-V")),
    })
}

impl Machine {
    pub fn from_options(options: &TargetOptions) -> Result<(Self, Architecture), String> {
        let triple = options.triple.as_str();
        let march = match (options.march.as_str(), CORES[find_core(&options.mcpu)?].1) {
            ("", "") if triple.starts_with("riscv32") && options.mabi == "ilp32d" => "rv32gc",
            ("", "") if triple.starts_with("riscv32") => "rv32imac",
            ("", "") => "rv64gc",
            ("", march) | (march, _) => march,
        };
        let architecture = Architecture::parse(march)?;
        let present = EXTENSIONS.iter().filter(|known| architecture.extensions.contains(&known.0));
        let features = present.fold(0, |all, known| all | known.1);
        let features =
            options.flags.iter().try_fold(features, |all, flag| apply_flag(all, flag))?;
        let word = architecture.register_bytes;
        let hardware =
            if features & DOUBLE != 0 { 8 } else { 4 * u8::from(features & SINGLE != 0) };
        let float_bytes = match options.mabi.strip_prefix(if word == 4 { "ilp32" } else { "lp64" })
        {
            _ if options.mabi.is_empty() => hardware,
            Some("") => 0,
            Some("f") if hardware >= 4 => 4,
            Some("d") if hardware == 8 => 8,
            _ => return Err(format!("`-mabi={}` does not suit `-march={march}`", options.mabi)),
        };
        let core =
            find_core(if options.mtune.is_empty() { &options.mcpu } else { &options.mtune })?;
        let is_bare_metal = word == 4 || triple.ends_with("-elf");
        if word == 8 && (features & (MULTIPLY | DIVIDE) != MULTIPLY | DIVIDE) {
            return Err(format!("`-march={march}`: RV64 is supported only with the M extension"));
        } else if triple.starts_with("riscv32") && (word == 8 || triple.contains("linux")) {
            return Err(format!(
                "`{triple}` is supported only as `riscv32-unknown-elf`, with an `rv32` architecture"
            ));
        }
        Ok((Self { features, core, word, float_bytes, is_bare_metal }, architecture))
    }

    pub fn of(target: Target) -> Self {
        let [features, core, sizes, is_bare_metal] = target.private();
        Self {
            features,
            core: core as usize,
            word: sizes as u8,
            float_bytes: (sizes >> 8) as u8,
            is_bare_metal: is_bare_metal != 0,
        }
    }

    pub fn to_private(self) -> [u64; 4] {
        let sizes = u64::from(self.word) | u64::from(self.float_bytes) << 8;
        [self.features, self.core as u64, sizes, self.is_bare_metal.into()]
    }

    /// Whether it has any of `features`.
    pub fn has(self, features: u64) -> bool {
        self.features & features != 0
    }

    pub fn bits(self) -> u32 {
        8 * u32::from(self.word)
    }

    pub fn word_type(self) -> Type {
        Type::int(self.bits())
    }

    /// Whether it is a scalar that lives in a float register.
    pub fn is_hard_float(self, ty: Type) -> bool {
        matches!(ty, Type::F32 | Type::F64) && ty.bytes() <= self.float_bytes.into()
    }

    pub fn abi_name(self) -> String {
        let base = if self.word == 4 { "ilp32" } else { "lp64" };
        format!("{base}{}", ["", "f", "d"][usize::from(self.float_bytes / 4)])
    }

    pub fn core_name(self) -> &'static str {
        CORES[self.core].0
    }

    /// In cycles.
    pub fn mispredict(self) -> u32 {
        CORES[self.core].2
    }
}
