//! Patterns that pick out steps and functions.

/// Whether `text` matches `pattern`, in which `*` stands for any run of characters.
pub fn glob_matches(pattern: &str, text: &str) -> bool {
    let Some((prefix, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, suffix) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text.strip_prefix(prefix).and_then(|text| text.strip_suffix(suffix));
    inner.is_some_and(|inner| {
        middle.split('*').try_fold(inner, |text, part| Some(text.split_once(part)?.1)).is_some()
    })
}

/// Whether `selector` picks the step with this `id`, which runs the pass or group `name`.
///
/// A selector is a name, or the end of an id. A part without `#N` stands for every number, so
/// `tidy/dce` picks `inline/tidy#2/dce`. A leading `/` asks for exactly one whole id.
pub(super) fn selects(selector: &str, id: &str, name: &str) -> bool {
    if let Some(whole) = selector.strip_prefix('/') {
        return whole == id;
    }
    let mut parts = id.rsplit('/');
    selector == name
        || selector.rsplit('/').all(|wanted| {
            parts
                .next()
                .is_some_and(|part| part == wanted || part.split('#').next() == Some(wanted))
        })
}

/// A test of a function's name, from `when = { function = ... }`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionFilter {
    /// Globs. One that begins with `!` rules names out.
    pub patterns: Vec<String>,
    /// Whether the step is for the functions that do not match.
    pub inverted: bool,
}

impl FunctionFilter {
    /// Whether the step runs on the function called `name`.
    pub fn admits(&self, name: &str) -> bool {
        any_matches(&self.patterns, &[name]) != self.inverted
    }

    pub(super) fn inverse(&self) -> Self {
        Self { patterns: self.patterns.clone(), inverted: !self.inverted }
    }
}

/// Whether one of `names` matches a plain pattern, if there are any, and none matches a `!` one.
pub(super) fn any_matches(patterns: &[String], names: &[impl AsRef<str>]) -> bool {
    let hit = |pattern: &str| names.iter().any(|name| glob_matches(pattern, name.as_ref()));
    let mut wanted = patterns.iter().filter(|pattern| !pattern.starts_with('!')).peekable();
    (wanted.peek().is_none() || wanted.any(|pattern| hit(pattern)))
        && !patterns.iter().filter_map(|pattern| pattern.strip_prefix('!')).any(hit)
}
