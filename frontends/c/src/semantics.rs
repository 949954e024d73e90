//! What a program lets the compiler assume. The command line says it for the file, and the
//! `optimize` attribute and some pragmas say it again for a function or a block.

use passel_sdk::ir;
use passel_sdk::plugin::Flags;

#[derive(Clone, Copy)]
pub struct Semantics {
    pub signed_overflow_wraps: bool,
    pub pointer_overflow_wraps: bool,
    pub strict_aliasing: bool,
    pub fast_math: bool,
    pub contracts: bool,
    pub trapping_math: bool,
    pub rounding_math: bool,
    /// A loop may become a call of `memset` or `memcpy`.
    pub loops_become_calls: bool,
}

/// Whether the `-O` option that ends in `level` lets types say what may alias.
fn implies_strict_aliasing(level: &str) -> bool {
    !matches!(level, "0" | "1" | "" | "g")
}

impl Semantics {
    pub fn new(flags: &Flags, is_gnu: bool) -> Semantics {
        let mut semantics = Semantics {
            signed_overflow_wraps: false,
            pointer_overflow_wraps: false,
            strict_aliasing: flags.value("-O").is_some_and(implies_strict_aliasing),
            fast_math: false,
            contracts: is_gnu || flags.switch("-ffast-math") == Some(true),
            trapping_math: false,
            rounding_math: false,
            loops_become_calls: true,
        };
        flags.iter().filter_map(|flag| flag.strip_prefix("-f")).for_each(|f| semantics.obey(f));
        semantics
    }

    /// As `optimize` changes them. It takes a list such as `O1,no-fast-math,-fwrapv`.
    pub fn optimized(mut self, options: &str) -> Semantics {
        let options = options.split(',').map(str::trim);
        for option in options.clone().map(|option| option.trim_start_matches('-')) {
            let level = option.strip_prefix('O').or(option.parse::<u8>().is_ok().then_some(option));
            self.strict_aliasing &= level.is_none_or(implies_strict_aliasing);
        }
        options.for_each(|option| self.obey(option.strip_prefix("-f").unwrap_or(option)));
        self
    }

    /// `flag` is without its `-f`. Those that change no meaning are ignored.
    fn obey(&mut self, flag: &str) {
        let (name, is_on) = flag.strip_prefix("no-").map_or((flag, true), |name| (name, false));
        match (name, is_on) {
            ("wrapv", _) => self.signed_overflow_wraps = is_on,
            ("wrapv-pointer", _) => self.pointer_overflow_wraps = is_on,
            ("strict-overflow", _) => {
                (self.signed_overflow_wraps, self.pointer_overflow_wraps) = (!is_on, !is_on)
            }
            ("strict-aliasing", _) => self.strict_aliasing = is_on,
            ("fast-math", _) => self.fast_math = is_on,
            // The IR has one flag for all of fast math, so to refuse a part is to refuse it all.
            ("finite-math-only" | "unsafe-math-optimizations", false)
            | ("associative-math" | "reciprocal-math", false)
            | ("signed-zeros", true) => self.fast_math = false,
            ("fp-contract=fast", _) => self.contracts = true,
            ("fp-contract=on" | "fp-contract=off", _) => self.contracts = false,
            ("trapping-math", _) => self.trapping_math = is_on,
            ("rounding-math", _) => self.rounding_math = is_on,
            ("tree-loop-distribute-patterns", _) => self.loops_become_calls = is_on,
            _ => {}
        }
    }

    /// Floating-point exceptions or rounding modes can be observed.
    #[inline]
    pub fn strict_float(self) -> bool {
        self.trapping_math || self.rounding_math
    }

    /// What every floating-point operation carries.
    pub fn float_flags(self) -> ir::Flags {
        ir::Flags::CONTRACT.when(self.contracts) | ir::Flags::FAST.when(self.fast_math)
    }
}
