//! Instruction set extensions, the CPUs that have them, and what each CPU is good at.

use passel_sdk::target::{Target, TargetOptions};

/// A set of extensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Features(u64);

struct Extension {
    /// Its `-m` flag.
    name: &'static str,
    /// Itself and everything that it needs.
    features: Features,
    bit: u64,
}

macro_rules! extensions {
    ($($constant:ident $name:tt $detected:tt [$($needed:ident)*])*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Bit { $($constant),* }

        $(pub const $constant: Features = Features(1 << Bit::$constant as u64 $(| $needed.0)*);)*

        const EXTENSIONS: &[Extension] =
            &[$(Extension { name: $name, features: $constant, bit: 1 << Bit::$constant as u64 }),*];

        #[cfg(target_arch = "x86_64")]
        fn host_features() -> Option<Features> {
            let detected = [$((std::arch::is_x86_feature_detected!($detected), $constant)),*];
            Some(detected.into_iter().filter(|found| found.0).fold(BASELINE, |all, found| all.and(found.1)))
        }
    };
}

// A row gives the names that GCC and Rust use, and what the extension needs.
extensions! {
    SSE3 "sse3" "sse3" []
    SSSE3 "ssse3" "ssse3" [SSE3]
    SSE41 "sse4.1" "sse4.1" [SSSE3]
    POPCNT "popcnt" "popcnt" []
    SSE42 "sse4.2" "sse4.2" [SSE41 POPCNT]
    AVX "avx" "avx" [SSE42]
    AVX2 "avx2" "avx2" [AVX]
    FMA "fma" "fma" [AVX]
    F16C "f16c" "f16c" [AVX]
    BMI "bmi" "bmi1" []
    BMI2 "bmi2" "bmi2" []
    LZCNT "lzcnt" "lzcnt" []
    MOVBE "movbe" "movbe" []
    AVX512F "avx512f" "avx512f" [AVX2 FMA F16C]
    AVX512VL "avx512vl" "avx512vl" [AVX512F]
    AVX512BW "avx512bw" "avx512bw" [AVX512F]
    AVX512DQ "avx512dq" "avx512dq" [AVX512F]
    AVX512CD "avx512cd" "avx512cd" [AVX512F]
    VBMI "avx512vbmi" "avx512vbmi" [AVX512BW]
    VBMI2 "avx512vbmi2" "avx512vbmi2" [AVX512BW]
    BITALG "avx512bitalg" "avx512bitalg" [AVX512BW]
    VPOPCNTDQ "avx512vpopcntdq" "avx512vpopcntdq" [AVX512F]
}

#[cfg(not(target_arch = "x86_64"))]
fn host_features() -> Option<Features> {
    None
}

/// Extensions that compiled code never uses, so that a flag for one changes nothing.
#[rustfmt::skip]
const UNUSED_EXTENSIONS: &[&str] = &[
    "mmx", "3dnow", "sse4a", "aes", "vaes", "pclmul", "vpclmulqdq", "sha", "gfni", "adx", "rdrnd", "rdseed", "crc32",
    "cx16", "sahf", "xsave", "fxsr", "prfchw", "fma4", "xop", "avxvnni", "avx512vnni", "avx512ifma", "avx512bf16",
    "avx512fp16", "red-zone", "vzeroupper", "omit-leaf-frame-pointer",
];

/// What 512-bit vectors and mask registers are used with. Every CPU that has a part has it all,
/// except the Xeon Phi, so asking for a part asks for it all.
pub const AVX512: Features = AVX512VL.and(AVX512BW).and(AVX512DQ).and(BMI2);

const BASELINE: Features = Features(0);
const V3: Features = AVX2.and(FMA).and(F16C).and(BMI).and(BMI2).and(LZCNT).and(MOVBE);
const V4: Features = V3.and(AVX512).and(AVX512CD);
const ICE_LAKE: Features = V4.and(VBMI).and(VBMI2).and(BITALG).and(VPOPCNTDQ);

impl Features {
    pub const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn has(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    fn completed(self) -> Self {
        if self.has(AVX512F) { self.and(AVX512) } else { self }
    }

    /// What code compiled with `-mNAME` or `-march=NAME` may use, if that is an extension or a level.
    pub fn named(name: &str) -> Option<Self> {
        let extension = EXTENSIONS.iter().find(|extension| extension.name == name);
        let level = || find_cpu(name).ok().filter(|_| name.starts_with("x86-64")).map(|cpu| cpu.0);
        extension.map(|extension| extension.features.completed()).or_else(level)
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        EXTENSIONS
            .iter()
            .filter(move |extension| self.has(extension.features))
            .map(|extension| extension.name)
    }
}

/// What differs between CPUs that run the same instructions. Costs are in quarter cycles.
#[derive(Debug)]
pub struct Tuning {
    pub mispredict: u32,
    /// `vpmaskmov` to memory, for each lane.
    pub maskmov_store_lane: u32,
    pub gather_lane: u32,
    pub scatter_lane: u32,
    /// Whether `vpcompress` to memory beats compressing in a register and a masked store.
    pub compresses_to_memory: bool,
    /// Whether a 512-bit operation takes as long as two of 256 bits.
    pub halves_512: bool,
}

// These follow the vendors' optimization guides. Zen microcodes `vpmaskmov` stores, gathers and scatters, and
// Zen 4 microcodes `vpcompress` to memory.
const GENERIC: Tuning = Tuning {
    mispredict: 64,
    maskmov_store_lane: 3,
    gather_lane: 4,
    scatter_lane: 10,
    compresses_to_memory: false,
    halves_512: false,
};
const INTEL: Tuning = Tuning {
    maskmov_store_lane: 1,
    gather_lane: 3,
    scatter_lane: 3,
    compresses_to_memory: true,
    ..GENERIC
};
const ZEN: Tuning = Tuning {
    mispredict: 68,
    maskmov_store_lane: 6,
    gather_lane: 5,
    scatter_lane: 16,
    halves_512: true,
    ..GENERIC
};
const ZEN5: Tuning = Tuning { halves_512: false, compresses_to_memory: true, ..ZEN };

/// Each row gives the names of CPUs that are alike.
const CPUS: &[(&[&str], Features, &Tuning)] = &[
    (&["x86-64", "generic", "k8", "opteron", "athlon64"], BASELINE, &GENERIC),
    (&["x86-64-v2"], SSE42, &GENERIC),
    (&["x86-64-v3"], V3, &GENERIC),
    (&["x86-64-v4"], V4, &GENERIC),
    (&["nocona", "intel"], SSE3, &INTEL),
    (&["core2", "atom", "bonnell"], SSSE3, &INTEL),
    (&["nehalem", "corei7", "westmere", "silvermont", "goldmont", "tremont"], SSE42, &INTEL),
    (&["sandybridge", "corei7-avx", "ivybridge", "core-avx-i"], AVX, &INTEL),
    (
        &[
            "haswell",
            "core-avx2",
            "broadwell",
            "skylake",
            "alderlake",
            "raptorlake",
            "meteorlake",
            "arrowlake",
        ],
        V3,
        &INTEL,
    ),
    (&["skylake-avx512", "cascadelake", "cooperlake"], V4, &INTEL),
    (
        &[
            "icelake-server",
            "icelake-client",
            "tigerlake",
            "rocketlake",
            "sapphirerapids",
            "emeraldrapids",
            "graniterapids",
        ],
        ICE_LAKE,
        &INTEL,
    ),
    (&["znver3", "znver2", "znver1"], V3, &ZEN),
    (&["znver4"], ICE_LAKE, &ZEN),
    (&["znver5"], ICE_LAKE, &ZEN5),
];

/// The name of the row whose tuning suits this machine.
#[cfg(target_arch = "x86_64")]
fn host_cpu(features: Features) -> &'static str {
    use std::arch::x86_64::__cpuid;
    let signature = __cpuid(1).eax;
    let family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
    match (&__cpuid(0).ebx.to_le_bytes(), family) {
        (b"Auth", 0x1a..) => "znver5",
        (b"Auth", _) if features.has(AVX512) => "znver4",
        (b"Auth", _) => "znver3",
        (b"Genu", _) if features.has(AVX512) => "icelake-server",
        (b"Genu", _) => "haswell",
        _ => "generic",
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn host_cpu(_: Features) -> &'static str {
    "generic"
}

/// The choices that the command line made, in the form that a [`Target`] keeps for us.
#[derive(Clone, Copy, Debug)]
pub struct Machine {
    pub features: Features,
    cpu: usize,
    pub has_red_zone: bool,
    /// From `-mprefer-vector-width`, or 512.
    pub preferred_bits: u32,
}

impl Machine {
    pub fn from_options(options: &TargetOptions) -> Result<Self, String> {
        if !matches!(options.mabi.as_str(), "" | "sysv") {
            return Err(format!(
                "`-mabi={}` is not supported on x86-64; only `sysv` is",
                options.mabi
            ));
        }
        let (features, mut cpu) =
            find_cpu(if options.march.is_empty() { "x86-64" } else { &options.march })?;
        if let Some(tuned) =
            [&options.mtune, &options.mcpu].into_iter().find(|name| !name.is_empty())
        {
            cpu = find_cpu(tuned)?.1;
        }
        let mut machine = Self { features, cpu, has_red_zone: true, preferred_bits: 512 };
        options.flags.iter().try_for_each(|flag| machine.apply(flag))?;
        Ok(machine)
    }

    fn apply(&mut self, flag: &str) -> Result<(), String> {
        let (name, is_on) = flag.strip_prefix("no-").map_or((flag, true), |name| (name, false));
        let name = match name {
            "abm" => "lzcnt",
            "sse4" if is_on => "sse4.2",
            "sse4" => "sse4.1",
            name => name,
        };
        match (EXTENSIONS.iter().find(|extension| extension.name == name), flag) {
            (Some(extension), _) if is_on => {
                self.features = self.features.and(extension.features).completed()
            }
            (Some(extension), _) => {
                let dependents =
                    EXTENSIONS.iter().filter(|other| other.features.has(extension.features));
                dependents.for_each(|other| self.features.0 &= !other.bit);
            }
            (_, "red-zone" | "no-red-zone") => self.has_red_zone = is_on,
            (_, "prefer-vector-width=128") => self.preferred_bits = 128,
            (_, "prefer-vector-width=256") => self.preferred_bits = 256,
            (_, "prefer-vector-width=512" | "prefer-vector-width=none") => {
                self.preferred_bits = 512
            }
            (
                _,
                "64" | "sse" | "sse2" | "80387" | "fpmath=sse" | "cmodel=small" | "asm=att"
                | "tls-dialect=gnu",
            ) => {}
            _ if UNUSED_EXTENSIONS.contains(&name) => {}
            _ => return Err(format!("`-m{flag}` is not supported on x86-64")),
        }
        Ok(())
    }

    pub fn of(target: Target) -> Self {
        let [features, cpu, has_red_zone, preferred_bits] = target.private();
        Self {
            features: Features(features),
            cpu: cpu as usize,
            has_red_zone: has_red_zone != 0,
            preferred_bits: preferred_bits as u32,
        }
    }

    pub fn to_private(self) -> [u64; 4] {
        [self.features.0, self.cpu as u64, self.has_red_zone.into(), self.preferred_bits.into()]
    }

    pub fn has(self, features: Features) -> bool {
        self.features.has(features)
    }

    pub fn cpu_name(self) -> &'static str {
        CPUS[self.cpu].0[0]
    }

    pub fn tuning(self) -> &'static Tuning {
        CPUS[self.cpu].2
    }

    /// The size of the widest vector register in use. AVX alone has too few integer operations.
    pub fn vector_bytes(self) -> u32 {
        match () {
            () if self.has(AVX512) => 64,
            () if self.has(AVX2) => 32,
            () => 16,
        }
    }
}

fn find_cpu(name: &str) -> Result<(Features, usize), String> {
    if name == "native" {
        let features =
            host_features().ok_or("`native` means nothing for x86-64 on this machine")?;
        return Ok((features, find_cpu(host_cpu(features))?.1));
    }
    let row = CPUS.iter().position(|(names, ..)| names.contains(&name)).ok_or_else(|| {
        let known: Vec<&str> = CPUS.iter().flat_map(|(names, ..)| names.iter().copied()).collect();
        format!("`{name}` is not an x86-64 CPU; choose from native, {}", known.join(", "))
    })?;
    Ok((CPUS[row].1, row))
}
