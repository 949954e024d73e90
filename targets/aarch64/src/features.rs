//! Architecture versions, extensions and cores.

use passel_sdk::target::{Target, TargetOptions};

/// Atomic instructions.
pub const LSE: u64 = 1;
pub const DOT_PRODUCT: u64 = 1 << 1;
pub const SVE: u64 = 1 << 2;
pub const SVE2: u64 = 1 << 3 | SVE;

/// Atomic instructions on 16 bytes.
pub const LSE128: u64 = 1 << 4 | LSE;
/// Instructions that copy and set memory.
pub const MOPS: u64 = 1 << 5;

pub const SME: u64 = 1 << 6 | SVE2;
pub const SME2: u64 = 1 << 7 | SME;
/// The code may run in streaming mode, which has no Advanced SIMD.
pub const STREAMING: u64 = 1 << 8;

/// The extensions that change the code. Each needs the bits that it includes.
const EXTENSIONS: &[(&str, u64)] = &[
    ("lse", LSE),
    ("dotprod", DOT_PRODUCT),
    ("sve", SVE),
    ("sve2", SVE2),
    ("lse128", LSE128),
    ("mops", MOPS),
    ("sme", SME),
    ("sme2", SME2),
];

/// Extensions that only inline assembly can use, and so only the assembler hears of.
#[rustfmt::skip]
const OTHER_EXTENSIONS: &[&str] = &[
    "fp", "simd", "crc", "crypto", "aes", "sha2", "sha3", "sm4", "fp16", "fp16fml", "rdma", "rcpc", "bf16", "i8mm", "f32mm",
    "f64mm", "memtag", "sb", "ssbs", "predres", "rng", "pauth", "flagm", "ls64", "profile", "sve2-aes",
    "sve2-sm4", "sve2-sha3", "sve2-bitperm",
];

const V8_4: u64 = LSE | DOT_PRODUCT;
const V9: u64 = V8_4 | SVE2;

/// What differs between cores that run the same instructions.
#[derive(Debug)]
pub struct Core {
    names: &'static [&'static str],
    architecture: &'static str,
    /// In cycles.
    pub mispredict: u32,
    /// How many vector operations, and how many simple integer ones, start in a cycle.
    pub vector_pipes: u32,
    pub integer_pipes: u32,
}

const fn core(
    names: &'static [&'static str],
    architecture: &'static str,
    mispredict: u32,
    [integer_pipes, vector_pipes]: [u32; 2],
) -> Core {
    Core { names, architecture, mispredict, vector_pipes, integer_pipes }
}

// The widths are those that the vendors' optimization guides give, and the penalties are rounded.
const CORES: &[Core] = &[
    core(&["generic"], "armv8-a", 12, [4, 2]),
    core(&["cortex-a53", "cortex-a35"], "armv8-a+crc", 8, [2, 1]),
    core(&["cortex-a55"], "armv8.2-a+dotprod", 8, [2, 1]),
    core(&["cortex-a510", "cortex-a520"], "armv9-a", 8, [2, 1]),
    core(&["cortex-a57", "cortex-a72", "cortex-a73"], "armv8-a+crc", 15, [2, 2]),
    core(
        &["cortex-a76", "cortex-a77", "cortex-a78", "neoverse-n1"],
        "armv8.2-a+dotprod",
        11,
        [3, 2],
    ),
    core(&["cortex-x1"], "armv8.2-a+dotprod", 11, [4, 4]),
    core(&["neoverse-v1"], "armv8.4-a+sve", 11, [4, 4]),
    core(
        &["cortex-a710", "cortex-a715", "cortex-a720", "neoverse-n2", "cobalt-100"],
        "armv9-a",
        10,
        [4, 2],
    ),
    core(&["cortex-x2", "cortex-x3", "cortex-x4", "neoverse-v2", "grace"], "armv9-a", 10, [4, 4]),
    core(&["ampere1", "ampere1a", "ampere1b"], "armv8.6-a", 10, [4, 2]),
    core(&["a64fx"], "armv8.2-a+sve", 15, [2, 2]),
    core(&["apple-m1", "apple-m2", "apple-m3"], "armv8.5-a", 14, [4, 4]),
];

/// The choices that the command line made, in the form that a [`Target`] keeps for us.
#[derive(Clone, Copy, Debug)]
pub struct Machine {
    features: u64,
    core: usize,
}

/// Takes away an extension and those that need it. An extension's own bit is its highest.
fn without(features: u64, extension: u64) -> u64 {
    let needing = EXTENSIONS.iter().filter(|known| known.1 & extension == extension);
    needing.fold(features, |left, known| left & !(1 << known.1.ilog2()))
}

fn find_core(name: &str) -> Result<usize, String> {
    CORES.iter().position(|core| core.names.contains(&name)).ok_or_else(|| {
        let known: Vec<&str> = CORES.iter().flat_map(|core| core.names.iter().copied()).collect();
        format!("`{name}` is not an AArch64 core; choose from {}", known.join(", "))
    })
}

/// The architecture of the machine that the compiler runs on.
#[cfg(target_arch = "aarch64")]
fn native() -> Result<String, String> {
    use std::arch::is_aarch64_feature_detected as has;
    let found = [
        (has!("lse"), "+lse"),
        (has!("dotprod"), "+dotprod"),
        (has!("sve"), "+sve"),
        (has!("sve2"), "+sve2"),
    ];
    Ok(found
        .into_iter()
        .filter(|entry| entry.0)
        .fold("armv8-a".to_owned(), |all, entry| all + entry.1))
}

#[cfg(not(target_arch = "aarch64"))]
fn native() -> Result<String, String> {
    Err("`native` means nothing for AArch64 on this machine".to_owned())
}

impl Machine {
    /// Also gives the architecture and extensions to tell the assembler.
    pub fn from_options(options: &TargetOptions) -> Result<(Self, String), String> {
        if !matches!(options.mabi.as_str(), "" | "lp64") {
            return Err(format!(
                "`-mabi={}` is not supported on AArch64; only `lp64` is",
                options.mabi
            ));
        }
        let is_harmless = |flag: &str| {
            matches!(
                flag,
                "little-endian"
                    | "cmodel=small"
                    | "no-strict-align"
                    | "tls-dialect=desc"
                    | "streaming-compatible"
            ) || flag.ends_with("outline-atomics")
                || flag.ends_with("omit-leaf-frame-pointer")
        };
        // Extensions such as `+sve` come this way from a `target` attribute.
        let (added, flags): (Vec<&str>, Vec<&str>) =
            options.flags.iter().map(|flag| flag.as_str()).partition(|flag| flag.starts_with('+'));
        if let Some(flag) = flags.iter().find(|flag| !is_harmless(flag)) {
            return Err(format!("`-m{flag}` is not supported on AArch64"));
        }
        let (cpu, cpu_extensions) =
            options.mcpu.split_at(options.mcpu.find('+').unwrap_or(options.mcpu.len()));
        let named =
            |name: &str| if matches!(name, "" | "native") { Ok(0) } else { find_core(name) };
        let architecture = match (options.march.as_str(), cpu) {
            ("native", _) | ("", "native") => native()?,
            ("", _) => format!("{}{cpu_extensions}", CORES[named(cpu)?].architecture),
            (march, _) => march.to_owned(),
        } + &added.concat();
        let mut parts = architecture.split('+');
        let base = parts.next().unwrap_or_default();
        let version =
            base.strip_prefix("armv").and_then(|rest| rest.strip_suffix("-a")).unwrap_or_default();
        // Later versions add nothing that is used here, and older assemblers do not know their names.
        let (mut features, mut assembled) = match version {
            "8" => (0, base.to_owned()),
            "8.1" | "8.2" | "8.3" => (LSE, base.to_owned()),
            "8.4" | "8.5" | "8.6" | "8.7" => (V8_4, base.to_owned()),
            "8.8" | "8.9" => (V8_4 | MOPS, "armv8.8-a".to_owned()),
            "9" | "9.1" | "9.2" => (V9, base.to_owned()),
            "9.3" | "9.4" | "9.5" => (V9 | MOPS, "armv9.3-a".to_owned()),
            _ => {
                return Err(format!(
                    "`{base}` is not an AArch64 architecture; they run from armv8-a to armv9.5-a"
                ));
            }
        };
        for extension in parts {
            let (name, is_on) =
                extension.strip_prefix("no").map_or((extension, true), |name| (name, false));
            match EXTENSIONS.iter().find(|known| known.0 == name) {
                Some(&(_, bits)) if is_on => features |= bits,
                Some(&(_, bits)) => features = without(features, bits),
                None if OTHER_EXTENSIONS.contains(&name)
                    && (is_on || !matches!(name, "fp" | "simd")) => {}
                None => return Err(format!("`+{extension}` is not supported on AArch64")),
            }
            // `emit` teaches LSE128 to the assembler, which may not know its name.
            assembled += &match extension {
                "lse128" => "+lse".to_owned(),
                "nolse128" => String::new(),
                _ => format!("+{extension}"),
            };
        }
        if options.flags.iter().any(|flag| flag == "streaming-compatible") {
            features |= STREAMING;
        }
        let core = named(if options.mtune.is_empty() { cpu } else { &options.mtune })?;
        Ok((Self { features, core }, assembled))
    }

    pub fn of(target: Target) -> Self {
        let [features, core, ..] = target.private();
        Self { features, core: core as usize }
    }

    pub fn to_private(self) -> [u64; 4] {
        [self.features, self.core as u64, 0, 0]
    }

    pub fn has(self, features: u64) -> bool {
        self.features & features == features
    }

    pub fn feature_names(self) -> impl Iterator<Item = &'static str> {
        EXTENSIONS
            .iter()
            .filter(move |extension| self.has(extension.1))
            .map(|extension| extension.0)
    }

    pub fn core(self) -> &'static Core {
        &CORES[self.core]
    }

    pub fn core_name(self) -> &'static str {
        self.core().names[0]
    }
}
