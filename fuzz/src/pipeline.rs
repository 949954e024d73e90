#![no_main]

use passel_fuzz::{BUILT_IN, COMPILER, check};
use passel_host::Pipeline;
use passel_host::pipeline::{Overrides, PipelineFiles};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let file = tempfile::Builder::new().suffix(".toml").tempfile().unwrap();
    std::fs::write(&file, text).unwrap();
    check(|| {
        let files = PipelineFiles::load(file.path().to_str().unwrap(), BUILT_IN)?;
        Pipeline::resolve(&files, &Overrides::default(), &COMPILER.registry, COMPILER.target)
            .map(drop)
    });
});
