//! Stops a panic at the boundary, where unwinding would abort the process.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use super::{Failure, Outcome};
use crate::ir::Location;
use crate::plugin::Error;

thread_local! {
    static GUARDED: Cell<bool> = const { Cell::new(false) };
    static LAST_PANIC: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Runs `body`, and turns a panic into a [`Failure`] that gives its message and place.
pub fn guard<T>(body: impl FnOnce() -> Result<T, Error>) -> Outcome<T> {
    static HOOK: Once = Once::new();
    HOOK.call_once(install_hook);

    let outer = GUARDED.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(body));
    GUARDED.set(outer);

    let (panicked, location, message) = match result {
        Ok(Ok(value)) => return Outcome::ROk(value),
        Ok(Err(error)) => (false, error.location, error.message),
        Err(_) => (true, Location::default(), LAST_PANIC.take().unwrap_or_default()),
    };
    Outcome::RErr(Failure { panicked, location, message: message.into() })
}

fn install_hook() {
    let previous = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if GUARDED.get() {
            let message = info.payload_as_str().unwrap_or("a panic without a message");
            let place = info.location().map(|place| format!(" (at {place})"));
            LAST_PANIC.set(Some(format!("{message}{}", place.unwrap_or_default())));
        }
        if !GUARDED.get() || std::env::var_os("RUST_BACKTRACE").is_some_and(|value| value != "0") {
            previous(info);
        }
    }));
}
