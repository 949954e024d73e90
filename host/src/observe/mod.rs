//! What a compile says through `tracing`, and the layers that listen.
//!
//! | Span or event | Fields |
//! |---|---|
//! | span `pass` | `step`, `pass`, `function`, `before`; and `after` if it changed anything |
//! | spans `compile`, `front-end`, `load`, `assemble`, `link` | the file or library |
//! | span `plugin`, for one that a shared library opened | `name`, `fields` |
//! | event with target `passel::remark` | `kind`, `step`, `function`, `file`, `line`, `column`, `text` |
//! | event with target `passel::ir` | `step`, `function`, `text` |

mod dump;
pub(crate) mod forwarded;
mod perfetto;
mod remarks;
mod timeline;
mod times;

use tracing::field::Empty;
use tracing::span::EnteredSpan;

pub use self::dump::{DumpLayer, Dumper};
pub use self::perfetto::{Process, write_trace};
pub(crate) use self::remarks::remark;
pub use self::remarks::{Remark, RemarkLayer};
pub use self::timeline::{Span, SpanKind, Timeline, TimelineLayer};
pub use self::times::{Row, time_table, totals_by};
use crate::pipeline::Step;

/// The span around one run of a pass.
pub(crate) struct PassSpan(EnteredSpan);

impl PassSpan {
    #[inline]
    pub fn enter(step: &Step, function: &str, size: usize) -> Self {
        let (step, pass, before) = (step.id.as_str(), step.name.as_str(), size as u64);
        Self(tracing::info_span!("pass", step, pass, function, before, after = Empty).entered())
    }

    #[inline]
    pub fn changed(&self, size: usize) {
        self.0.record("after", size as u64);
    }
}
