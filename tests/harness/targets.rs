//! Each target's code for single operations (`tests/lowering`), and the hazards and kernels on the
//! targets that need an emulator.

use libtest_mimic::Trial;

use crate::support::{Sandbox, cpu_needs, files_under, machine_has};

const LOWERING: &str = "\"$ROOT/tests/lowering/run\" --count 300";
const CHECKED: &str = "--verify-each --set=regalloc.check=true";
const AARCH64_TOOLS: [&str; 2] = ["aarch64-linux-gnu-gcc", "qemu-aarch64"];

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
        let name = format!("aarch64 {options} vscale {vscale}");
        let compiler = format!("passel cc --target=aarch64-linux-gnu {CHECKED} {options}");
        let emulator = format!(
            "qemu-aarch64 -L /usr/aarch64-linux-gnu -cpu max,sve-default-vector-length={}",
            16 * vscale.max(1)
        );
        let lowering = format!(
            "{LOWERING} --seed {vscale} --vscale {vscale} --reference aarch64-linux-gnu-gcc --cc '{compiler}' --emulator '{emulator}'"
        );
        let kernels = format!(
            "\"$ROOT/bench/kernels/run\" check --cc 'passel={compiler}' --ref 'aarch64-linux-gnu-gcc' --emulator '{emulator}'"
        );
        let hazard = |path: &String| {
            format!("{compiler} \"$ROOT/{path}\" -o hazard -lm && {emulator} ./hazard")
        };
        let hazards = files_under("tests/hazards", &[".c"])
            .iter()
            .map(hazard)
            .collect::<Vec<_>>()
            .join(" && ");
        for (suite, script) in [("lowering", lowering), ("kernels", kernels), ("hazards", hazards)]
        {
            trials.push(trial(format!("{suite} {name}"), script, &AARCH64_TOOLS));
        }
    }
    trials
}

fn trial(name: String, script: String, needs: &[&str]) -> Trial {
    Trial::test(name, move || Sandbox::new().run(&script).exits(0).map(drop))
        .with_ignored_flag(!machine_has(needs.iter().copied()))
}
