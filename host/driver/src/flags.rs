//! gcc's `-f` flags. The target's are read here and the language's by its front end. Of the rest,
//! those that change neither meaning nor protection are accepted, and any other is refused.

use passel_host::pipeline::glob_matches;
use passel_host::{Error, Result};
use passel_sdk::abi::FrontendRef;
use passel_sdk::target::{Relocation, StackProtector, TargetOptions, TlsModel};

/// Applies `flag` if it is about code generation, and returns whether it is.
pub(crate) fn configure_target(flag: &str, target: &mut TargetOptions) -> bool {
    match flag {
        "-fpic" | "-fPIC" => target.relocation = Relocation::PIC,
        "-fpie" | "-fPIE" => target.relocation = Relocation::PIE,
        "-fno-pic" | "-fno-PIC" | "-fno-pie" | "-fno-PIE" => target.relocation = Relocation::STATIC,
        "-fplt" | "-fno-plt" => target.no_plt = flag == "-fno-plt",
        "-fomit-frame-pointer" => target.frame_pointer = false,
        "-fno-omit-frame-pointer" => target.frame_pointer = true,
        "-ffunction-sections" => target.function_sections = true,
        "-fno-function-sections" => target.function_sections = false,
        "-fdata-sections" => target.data_sections = true,
        "-fno-data-sections" => target.data_sections = false,
        "-fno-stack-protector" => target.stack_protector = StackProtector::NONE,
        "-fstack-protector" | "-fstack-protector-strong" => {
            target.stack_protector = StackProtector::STRONG
        }
        "-fstack-protector-all" => target.stack_protector = StackProtector::ALL,
        "-ftls-model=global-dynamic" => target.tls_model = TlsModel::GLOBAL_DYNAMIC,
        "-ftls-model=local-dynamic" => target.tls_model = TlsModel::LOCAL_DYNAMIC,
        "-ftls-model=initial-exec" => target.tls_model = TlsModel::INITIAL_EXEC,
        "-ftls-model=local-exec" => target.tls_model = TlsModel::LOCAL_EXEC,
        _ => return false,
    }
    true
}

/// The `OLD=NEW` by which `flag` asks the assembler to rewrite the paths in debug information.
pub(crate) fn debug_prefix_map(flag: &str) -> Option<&str> {
    flag.strip_prefix("-fdebug-prefix-map=").or(flag.strip_prefix("-ffile-prefix-map="))
}

/// Switches of optimizations and of the look of messages, harmless with or without `no-`.
/// A pipeline can still heed one, through `when = { flag = ... }`.
const HARMLESS_EITHER_WAY: &str = "\
    align-* asynchronous-unwind-tables branch-count-reg caller-saves caret-diagnostics \
    code-hoisting color-diagnostics conserve-stack cprop-registers crossjumping cse-* dce \
    defer-pop devirtualize* diagnostics-* dse dwarf2-cfi-asm early-inlining \
    eliminate-unused-debug-* error-limit=* expensive-optimizations fat-lto-objects \
    forward-propagate gcse* graphite* guess-branch-probability ident if-conversion* inline \
    inline-* ipa-* ira-* ivopts jump-tables loop-* lto lto=* lto-* macro-backtrace-limit=* \
    max-errors=* merge-constants message-length=* modulo-sched* move-loop-* omit-leaf-frame-pointer \
    optimize-sibling-calls optimize-strlen overread partial-inlining peel-loops peephole* \
    predictive-commoning prefetch-loop-arrays random-seed=* rename-registers reorder-* \
    rerun-cse-after-loop sched* section-anchors show-column shrink-wrap* slp-vectorize split-ivs-* \
    split-loops split-paths split-wide-types store-merging strength-reduce thread-jumps tracer \
    track-macro-expansion* tree-* unit-at-a-time unroll-* unswitch-loops unwind-tables \
    use-linker-plugin var-tracking* variable-expansion-in-unroller vect-cost-model* vectorize \
    verbose-asm web";

/// Permissions that passel need not use, and requests for what it does anyway.
const HARMLESS: &str = "\
    -fassociative-math -fcx-limited-range -fdelete-null-pointer-checks -ffinite-loops \
    -ffinite-math-only -fmerge-all-constants -freciprocal-math -fstrict-enums \
    -funsafe-math-optimizations -fno-math-errno -fno-semantic-interposition -fno-signed-zeros \
    -fallow-store-data-races -fno-allow-store-data-races -fcf-protection=none \
    -fexcess-precision=* -fexec-charset=UTF-8 -finput-charset=UTF-8 -fno-exceptions \
    -fno-finite-loops -fno-merge-all-constants -fno-non-call-exceptions -fno-openmp \
    -fno-profile-* -fno-rounding-math -fno-sanitize* -fno-signaling-nans \
    -fno-stack-check -fno-stack-clash-protection -fno-trapv -fzero-initialized-in-bss \
    -fno-canonical-system-headers -fno-rtti -fno-working-directory -fpermissive \
    -fstrict-flex-arrays* -fvisibility-inlines-hidden";

/// Refuses any of `flags` that neither the target nor `frontend` implements, unless it is harmless.
pub(crate) fn check<'a>(flags: impl Iterator<Item = &'a str>, frontend: FrontendRef) -> Result<()> {
    let listed =
        |list: &str, text: &str| list.split(' ').any(|pattern| glob_matches(pattern, text));
    for flag in flags {
        let Some(name) = flag.strip_prefix("-f") else { continue };
        let accepted = configure_target(flag, &mut TargetOptions::default())
            || debug_prefix_map(flag).is_some()
            || frontend.flags().iter().any(|pattern| glob_matches(pattern, flag))
            || listed(HARMLESS, flag)
            || listed(HARMLESS_EITHER_WAY, name.strip_prefix("no-").unwrap_or(name));
        if !accepted {
            return Err(Error::input(format!("the option `{flag}` is not supported")));
        }
    }
    Ok(())
}

/// The `-f` flags that no later one contradicts.
pub(crate) fn in_force<'a>(flags: impl Iterator<Item = &'a str>) -> Vec<String> {
    let name = |flag: &str| flag.trim_start_matches("-f").trim_start_matches("no-").to_owned();
    let mut kept: Vec<String> = Vec::new();
    for flag in flags.filter(|flag| flag.starts_with("-f")) {
        kept.retain(|earlier| name(earlier) != name(flag));
        kept.push(flag.to_owned());
    }
    kept
}
