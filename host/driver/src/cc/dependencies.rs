//! The `make` rule that `-M` and its relatives write.

use passel_sdk::plugin::Dependency;

use crate::arguments::Dependencies;

/// The rule by which `default_target` depends on `source` and on `headers`.
pub(super) fn rule(
    options: &Dependencies,
    default_target: &str,
    source: &str,
    headers: &[Dependency],
) -> String {
    let wanted = headers.iter().filter(|header| options.system_headers || !header.system);
    let headers: Vec<_> = wanted.map(|header| quote_for_make(&header.path)).collect();
    let mut rule = match options.targets.is_empty() {
        true => quote_for_make(default_target),
        false => options.targets.join(" "),
    };
    rule.push(':');
    if source != "-" {
        rule += &format!(" {}", quote_for_make(source));
    }
    rule.extend(headers.iter().map(|header| format!(" \\\n {header}")));
    rule.push('\n');
    if options.phony_targets {
        rule.extend(headers.iter().map(|header| format!("{header}:\n")));
    }
    rule
}

/// `path`, with the characters that mean something to `make` escaped.
pub(crate) fn quote_for_make(path: &str) -> String {
    let mut quoted = String::new();
    for character in path.chars() {
        match character {
            ' ' | '\t' | '#' => {
                // Backslashes before an escaped character must be doubled too.
                let backslashes = quoted.len() - quoted.trim_end_matches('\\').len();
                quoted += &"\\".repeat(backslashes + 1);
            }
            '$' => quoted.push('$'),
            _ => {}
        }
        quoted.push(character);
    }
    quoted
}
