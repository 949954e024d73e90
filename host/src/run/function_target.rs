//! The target of a function that has a `target` attribute.

use passel_sdk::ir::{Declarations, Function, Note, Subject};
use passel_sdk::plugin::Diagnostic;
use passel_sdk::target::Target;

use super::Compiler;
use super::call::position;
use crate::{Error, Result};

impl Compiler {
    /// The compile's own target, with the function's options added to its command line.
    pub(super) fn target_of(&self, declarations: &Declarations, func: &Function) -> Result<Target> {
        let Some(text) = func.note(Subject::FUNCTION, Note::TARGET) else { return Ok(self.target) };
        let mut known = self.function_targets.lock().expect("no panic while locked");
        if let Some(&target) = known.get(text) {
            return Ok(target);
        }
        let mut options = self.target.options().clone();
        for option in text.split(',').map(str::trim).filter(|&option| option != "default") {
            match option.split_once('=') {
                Some(("arch", name)) => options.march = name.into(),
                Some(("cpu", name)) => options.mcpu = name.into(),
                Some(("tune", name)) => options.mtune = name.into(),
                _ => options.flags.push(option.into()),
            }
        }
        let target = self.registry.configure(&options).map_err(|error| {
            let Error::Input(cause) = error else { return error };
            let name = &declarations[func.symbol].name;
            let diagnostic =
                Diagnostic::error(format!("in the `target` of `{name}`: {}", cause.message));
            Diagnostic { position: position(declarations, func.location).into(), ..diagnostic }
                .into()
        })?;
        known.insert(text.into(), target);
        Ok(target)
    }
}
