#![no_main]

use passel_fuzz::{COMPILER, check};

libfuzzer_sys::fuzz_target!(|text: &str| {
    check(|| passel_host::text::parse("input.pir", text, COMPILER.target).map(drop));
});
