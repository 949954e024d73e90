use std::process::Command;

/// Builds the plugin, runs `passel` with `arguments`, and returns its output and its messages.
fn passel(arguments: &str) -> (String, String) {
    assert!(Command::new(env!("CARGO")).args(["build", "--quiet"]).status().unwrap().success());
    let output =
        Command::new("passel").args(arguments.split(' ')).output().expect("passel is on PATH");
    let [printed, said] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{said}");
    (printed, said)
}

#[test]
fn applies_and_keeps_the_result() {
    let (expected, _) = passel("run -O2 example.c");
    let (printed, said) =
        passel("run --pipeline=pipeline.toml --check-each --remarks={{name}} example.c");
    assert!(said.contains("applied: the division is skipped"), "{said}");
    assert_eq!(printed, expected);
}
