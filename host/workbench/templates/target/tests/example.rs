use std::process::Command;

#[test]
fn compiles_a_loop() {
    assert!(Command::new(env!("CARGO")).args(["build", "--quiet"]).status().unwrap().success());
    let arguments =
        "cc --target={{name}} --pipeline=pipeline.toml --verify-each --emit=asm example.c";
    let output =
        Command::new("passel").args(arguments.split(' ')).output().expect("passel is on PATH");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let assembly = String::from_utf8(output.stdout).unwrap();
    for expected in ["sum_of_squares:", "load.4", "mul.8", "ret"] {
        assert!(assembly.contains(expected), "no `{expected}` in:\n{assembly}");
    }
}
