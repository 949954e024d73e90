#![no_main]

use passel_fuzz::{COMPILER, check};
use passel_sdk::plugin::SourceRequest;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let request =
        SourceRequest { path: "input.c".into(), text: text.into(), ..SourceRequest::default() };
    check(|| COMPILER.translate("c", &request).map(drop));
});
