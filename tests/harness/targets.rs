//! Each target's code for single operations (`tests/lowering`), and the hazards and kernels on the
//! targets that need an emulator.

use libtest_mimic::Trial;

use crate::support::{Sandbox, cpu_needs, files_under, machine_has, sample_flag};

const LOWERING: &str = "\"$ROOT/tests/lowering/run\" --count 300";
const BIT_INT: &str = "\"$ROOT/tests/bit_int/run\" --count 150";
const CHECKED: &str = "--verify-each --set=regalloc.check=true";

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    let settings = [
        "-O0 -march=x86-64",
        "-O2 -march=x86-64-v2",
        "-O0 -march=x86-64-v3",
        "-O2 -march=x86-64-v3",
        "-O2 -march=x86-64-v4",
    ];
    for (seed, options) in settings.into_iter().enumerate() {
        let script = format!("{LOWERING} --seed {seed} --cc 'passel cc {CHECKED} {options}'");
        trials.push(trial(format!("lowering {options}"), script, &cpu_needs(options)));
    }
    for (seed, options) in ["-O0", "-O2"].into_iter().enumerate() {
        let script = format!("{BIT_INT} --seed {seed} --cc 'passel cc {CHECKED} {options}'");
        trials.push(trial(format!("bit_int {options}"), script, &[]));
    }
    // A machine without AVX-512 can still see that the code assembles.
    let script = format!("{LOWERING} --cc 'passel cc {CHECKED} -O2 -march=znver4' --emulator true");
    trials.push(trial("lowering assembles for AVX-512".into(), script, &[]));

    for (vscale, options) in [
        (0, "-O0"),
        (0, "-O3"),
        (1, "-O3 -march=armv9-a"),
        (2, "-O2 -march=armv9-a"),
        (4, "-O3 -march=armv9-a"),
    ] {
        let target = Emulated {
            name: format!("aarch64 {options} vscale {vscale}"),
            triple: "aarch64-linux-gnu",
            options,
            cpu: &format!("max,sve-default-vector-length={}", 16 * vscale.max(1)),
        };
        trials.extend([
            target.lowering(&format!("--seed {vscale} --vscale {vscale}")),
            target.kernels(""),
            target.hazards(),
        ]);
    }

    for (seed, options) in ["-O0", "-O3 -mfpu=neon"].into_iter().enumerate() {
        let (name, triple) = (format!("arm {options}"), "arm-linux-gnueabihf");
        let target = Emulated { name, triple, options, cpu: "cortex-a9" };
        let sample = format!("--seed {seed} --count 150 --pointer-bits 32");
        trials.extend([target.lowering(&sample), target.hazards()]);
        trials.extend((seed == 0).then(|| target.bit_int()));
        trials.extend(options.contains("neon").then(|| target.kernels("search/find_[bi]")));
    }

    for (vscale, options) in
        [(0, "-O0"), (0, "-O2 -march=rv64gcb_zbc_zbkb"), (2, "-O3 -march=rv64gcv")]
    {
        let (name, triple) = (format!("riscv {options}"), "riscv64-linux-gnu");
        let target = Emulated {
            name,
            triple,
            options,
            cpu: "rv64,zbkb=true,v=true,vlen=256,vext_spec=v1.0",
        };
        let sample = format!("--count 150 --vscale {vscale} --indexed-lanes 2");
        trials.extend([target.lowering(&sample), target.hazards()]);
        trials.extend((vscale > 0).then(|| target.kernels("mismatch|keep_loud|expand")));
    }
    trials
}

/// A Linux target whose programs QEMU runs.
struct Emulated<'a> {
    name: String,
    triple: &'a str,
    options: &'a str,
    /// For QEMU's `-cpu`.
    cpu: &'a str,
}

impl Emulated<'_> {
    /// Its GCC and its QEMU.
    fn tools(&self) -> [String; 2] {
        let arch = self.triple.split('-').next().unwrap_or_default();
        [format!("{}-gcc", self.triple), format!("qemu-{arch}")]
    }

    /// `script` gets the commands that compile, that compile the reference, and that run.
    fn trial(&self, suite: &str, script: impl FnOnce(&str, &str, &str) -> String) -> Trial {
        let (Self { name, triple, options, cpu }, [gcc, qemu]) = (self, self.tools());
        let compiler = format!("passel cc --target={triple} {CHECKED} {options}");
        let script = script(&compiler, &gcc, &format!("{qemu} -L /usr/{triple} -cpu {cpu}"));
        trial(format!("{suite} {name}"), script, &[&gcc, &qemu])
    }

    fn lowering(&self, options: &str) -> Trial {
        self.trial("lowering", |compiler, gcc, emulator| {
            format!(
                "{LOWERING} {options} --reference {gcc} --cc '{compiler}' --emulator '{emulator}'"
            )
        })
    }

    fn bit_int(&self) -> Trial {
        self.trial("bit_int", |compiler, _, emulator| {
            format!("{BIT_INT} --cc '{compiler}' --emulator '{emulator}'")
        })
    }

    /// Those whose names match `only`.
    fn kernels(&self, only: &str) -> Trial {
        self.trial("kernels", |compiler, gcc, emulator| {
            format!(
                "\"$ROOT/bench/kernels/run\" check {} --only '{only}' --cc 'passel={compiler}' --ref {gcc} --emulator '{emulator}'", sample_flag()
            )
        })
    }

    fn hazards(&self) -> Trial {
        self.trial("hazards", |compiler, _, emulator| {
            let run =
                |path| format!("{compiler} \"$ROOT/{path}\" -o hazard -lm && {emulator} ./hazard");
            files_under("tests/hazards", &[".c"])
                .into_iter()
                .map(run)
                .collect::<Vec<_>>()
                .join(" && ")
        })
    }
}

fn trial(name: String, script: String, needs: &[&str]) -> Trial {
    Trial::test(name, move || Sandbox::new().run(&script).exits(0).map(drop))
        .with_ignored_flag(!machine_has(needs.iter().copied()))
}
