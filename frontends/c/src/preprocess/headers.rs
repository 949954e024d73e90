//! The compiler's own headers, which are part of the executable.

macro_rules! headers {
    ($($name:literal)*; $($alias:pat => $original:literal)*) => {
        pub fn find(name: &str) -> Option<&'static str> {
            match name {
                $($name => Some(include_str!(concat!("../../include/", $name))),)*
                $($alias => find($original),)*
                _ => None,
            }
        }
    };
}

headers! {
    "complex.h" "float.h" "iso646.h" "limits.h" "math.h" "stdalign.h" "stdarg.h" "stdatomic.h" "stdbool.h" "stdckdint.h" "stddef.h"
    "stdint.h" "stdnoreturn.h" "tgmath.h"
    "arm_neon.h" "arm_sme.h" "arm_sve.h" "cpuid.h" "emmintrin.h" "immintrin.h" "mm_malloc.h" "mmintrin.h" "riscv_bitmanip.h" "xmmintrin.h"
    "x86/avx.h" "x86/avx512.h" "x86/forms.h" "x86/integer.h" "x86/sse2.h" "x86/width.h" "bits/math-vector.h";
    "nmmintrin.h" | "pmmintrin.h" | "popcntintrin.h" | "smmintrin.h" | "tmmintrin.h" | "wmmintrin.h" | "x86intrin.h" => "immintrin.h"
}
