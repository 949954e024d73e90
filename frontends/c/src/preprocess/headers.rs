//! The compiler's own headers, which are part of the executable.

macro_rules! headers {
    ($($name:literal)*) => {
        pub fn find(name: &str) -> Option<&'static str> {
            match name {
                $($name => Some(include_str!(concat!("../../include/", $name))),)*
                _ => None,
            }
        }
    };
}

headers! {
    "float.h" "iso646.h" "limits.h" "stdalign.h" "stdarg.h" "stdatomic.h" "stdbool.h" "stdckdint.h" "stddef.h"
    "stdint.h" "stdnoreturn.h" "tgmath.h"
    "arm_neon.h" "emmintrin.h" "immintrin.h" "mm_malloc.h" "mmintrin.h" "x86intrin.h" "xmmintrin.h"
}
