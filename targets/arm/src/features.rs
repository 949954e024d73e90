//! Architecture versions, floating-point units and cores.

use passel_sdk::target::{Target, TargetOptions};

pub const DIVIDE: u64 = 1;
pub const NEON: u64 = 1 << 1;
/// Multiply-adds that round once.
pub const FMA: u64 = 1 << 2;

const FEATURE_NAMES: [(u64, &str); 3] = [(DIVIDE, "idiv"), (NEON, "neon"), (FMA, "vfpv4")];

/// The first is what Debian's `armhf` assumes.
const UNITS: &[(&str, u64)] = &[
    ("vfpv3-d16", 0),
    ("vfpv3", 0),
    ("vfpv3-d16-fp16", 0),
    ("vfpv3-fp16", 0),
    ("vfpv4-d16", FMA),
    ("vfpv4", FMA),
    ("fp-armv8", FMA),
    ("neon", NEON),
    ("neon-vfpv3", NEON),
    ("neon-fp16", NEON),
    ("neon-vfpv4", NEON | FMA),
    ("neon-fp-armv8", NEON | FMA),
    ("crypto-neon-fp-armv8", NEON | FMA),
];

#[derive(Debug)]
pub struct Architecture {
    pub name: &'static str,
    pub version: &'static str,
    features: u64,
    /// The units that `+fp` and `+simd` mean.
    units: [&'static str; 2],
}

const ARCHITECTURES: &[Architecture] = &[
    Architecture { name: "armv7-a", version: "7", features: 0, units: ["vfpv3-d16", "neon"] },
    Architecture {
        name: "armv7ve",
        version: "7",
        features: DIVIDE,
        units: ["vfpv4-d16", "neon-vfpv4"],
    },
    Architecture {
        name: "armv8-a",
        version: "8",
        features: DIVIDE,
        units: ["fp-armv8", "neon-fp-armv8"],
    },
];

/// Each core's name, architecture, unit, and the cycles that a mispredicted branch costs, rounded.
const CORES: &[(&str, &str, &str, u32)] = &[
    ("generic-armv7-a", "armv7-a", "vfpv3-d16", 11),
    ("cortex-a5", "armv7-a", "neon-fp16", 8),
    ("cortex-a7", "armv7ve", "neon-vfpv4", 8),
    ("cortex-a8", "armv7-a", "neon", 13),
    ("cortex-a9", "armv7-a", "neon-fp16", 11),
    ("cortex-a15", "armv7ve", "neon-vfpv4", 15),
    ("cortex-a17", "armv7ve", "neon-vfpv4", 13),
    ("cortex-a32", "armv8-a", "neon-fp-armv8", 8),
    ("cortex-a35", "armv8-a", "neon-fp-armv8", 8),
    ("cortex-a53", "armv8-a", "neon-fp-armv8", 8),
    ("cortex-a57", "armv8-a", "neon-fp-armv8", 15),
    ("cortex-a72", "armv8-a", "neon-fp-armv8", 15),
];

/// Flags that ask for what is done anyway.
const HARMLESS: [&str; 6] =
    ["arm", "float-abi=hard", "hard-float", "little-endian", "thumb-interwork", "unaligned-access"];

/// The choices that the command line made, in the form that a [`Target`] keeps for us.
#[derive(Clone, Copy, Debug)]
pub struct Machine {
    architecture: usize,
    unit: usize,
    core: usize,
    /// NEON flushes denormal numbers to zero, so only then may it compute with floats.
    pub fast_math: bool,
}

fn find<'n>(
    what: &str,
    name: &str,
    known: impl Iterator<Item = &'n str> + Clone,
) -> Result<usize, String> {
    known.clone().position(|known| known == name).ok_or_else(|| {
        let known: Vec<&str> = known.collect();
        format!("`{name}` is not a supported Arm {what}; choose from {}", known.join(", "))
    })
}

impl Machine {
    pub fn from_options(options: &TargetOptions) -> Result<Self, String> {
        if !matches!(options.mabi.as_str(), "" | "aapcs-linux") {
            return Err(format!(
                "`-mabi={}` is not supported on Arm; only `aapcs-linux` is",
                options.mabi
            ));
        }
        let mut asked_unit = None;
        for flag in &options.flags {
            match flag.strip_prefix("fpu=") {
                Some(unit) => asked_unit = Some(unit).filter(|&unit| unit != "auto"),
                None if HARMLESS.contains(&flag.as_str()) => {}
                None => return Err(format!("`-m{flag}` is not supported on Arm")),
            }
        }
        let core = |name: &str| match name {
            "" => Ok(0),
            _ => find("core", name, CORES.iter().map(|core| core.0)),
        };
        let (_, core_architecture, core_unit, _) = CORES[core(&options.mcpu)?];
        let is_named = !options.march.is_empty();
        let mut parts =
            if is_named { options.march.as_str() } else { core_architecture }.split('+');
        let names = ARCHITECTURES.iter().map(|architecture| architecture.name);
        let architecture = find("architecture", parts.next().unwrap_or_default(), names)?;
        let [plain, simd] = ARCHITECTURES[architecture].units;
        let mut unit = if options.mcpu.is_empty() { plain } else { core_unit };
        for extension in parts {
            unit = match extension {
                "fp" | "nosimd" => plain,
                "simd" => simd,
                _ if UNITS.iter().any(|unit| unit.0 == extension) => extension,
                _ => return Err(format!("`+{extension}` is not supported on Arm")),
            };
        }
        let units = UNITS.iter().map(|unit| unit.0);
        Ok(Self {
            architecture,
            unit: find("floating-point unit", asked_unit.unwrap_or(unit), units)?,
            core: core(if options.mtune.is_empty() { &options.mcpu } else { &options.mtune })?,
            fast_math: options.fast_math,
        })
    }

    pub fn of(target: Target) -> Self {
        let [architecture, unit, core, fast_math] = target.private().map(|word| word as usize);
        Self { architecture, unit, core, fast_math: fast_math != 0 }
    }

    pub fn to_private(self) -> [u64; 4] {
        [self.architecture, self.unit, self.core, self.fast_math.into()].map(|word| word as u64)
    }

    pub fn has(self, feature: u64) -> bool {
        (self.architecture().features | UNITS[self.unit].1) & feature != 0
    }

    pub fn feature_names(self) -> impl Iterator<Item = &'static str> {
        FEATURE_NAMES.into_iter().filter(move |entry| self.has(entry.0)).map(|entry| entry.1)
    }

    pub fn architecture(self) -> &'static Architecture {
        &ARCHITECTURES[self.architecture]
    }

    pub fn unit_name(self) -> &'static str {
        UNITS[self.unit].0
    }

    pub fn core_name(self) -> &'static str {
        CORES[self.core].0
    }

    pub fn mispredict_cycles(self) -> u32 {
        CORES[self.core].3
    }
}
