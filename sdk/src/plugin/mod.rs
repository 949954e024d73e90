//! What a plugin's author writes against: passes, front ends, targets, and the macro that
//! exports them.
//!
//! ```ignore
//! use passel_sdk::ir::Function;
//! use passel_sdk::plugin::{Context, Pass, PassOption};
//!
//! const DEPTH: PassOption<u32> = PassOption::count("depth", 8, "How far to look");
//! const PASS: Pass = Pass::function("my-gvn", "Removes repeated work", run).options(&[DEPTH.spec()]);
//!
//! fn run(cx: &mut Context, func: &mut Function) {
//!     let depth = cx.option(DEPTH);
//!     // ...
//! }
//!
//! passel_sdk::export_plugin! { passes: [PASS] }
//! ```
//!
//! The host owns every thread, and times, prints and verifies each pass. A panic is caught and
//! reported with the pass and function. The ordinary [`tracing`] macros work, and their spans
//! nest under the pass's own.

mod analysis;
mod context;
mod diagnostic;
mod export;
mod flags;
mod frontend;
mod option;
mod pass;
mod property;
mod target;

pub use analysis::Analysis;
pub use context::{Context, ModuleContext, RemarkKind};
pub use diagnostic::{Diagnostic, Note, Position, Severity};
pub use export::Plugin;
pub use flags::Flags;
pub use frontend::{Action, Dependency, Frontend, MacroEdit, SourceRequest, Translation};
pub use option::{OptionSpec, OptionType, OptionValue, PassOption};
pub(crate) use pass::Body;
pub use pass::{Emitter, Error, Pass, Scope};
pub use property::Property;
pub use target::TargetDefinition;
