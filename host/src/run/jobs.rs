//! Spreads work over threads, within the limit that the user or `make` sets.

use std::sync::{Mutex, OnceLock};
use std::thread;

use crate::Result;

/// The stack of each thread that runs plugins. Only the pages that are touched take memory.
pub const STACK_BYTES: usize = 1 << 30;

/// Below this many instructions, starting a thread costs more than it saves.
const WORK_PER_THREAD: usize = 400;

/// How many threads a compile may use.
#[derive(Clone, Copy, Debug, Default)]
pub enum Jobs {
    /// Under a parallel `make`, as many as it has job slots to spare; otherwise one per core.
    #[default]
    Automatic,
    /// At most this many.
    Fixed(usize),
}

static JOBSERVER: OnceLock<Result<Option<jobserver::Client>, ()>> = OnceLock::new();

/// Joins `make`'s jobserver, if the environment names one.
///
/// # Safety
/// Call this before the process opens any file: the environment names file descriptors by number.
pub unsafe fn join_jobserver() {
    // SAFETY: the caller's promise.
    let found = unsafe { jobserver::Client::from_env_ext(true) };
    JOBSERVER.get_or_init(|| match found.client {
        Ok(client) => Ok(Some(client)),
        Err(error) => match error.kind() {
            jobserver::FromEnvErrorKind::NoEnvVar | jobserver::FromEnvErrorKind::NoJobserver => {
                Ok(None)
            }
            // `make -j` is running, but keeps its slots to itself.
            _ => Err(()),
        },
    });
}

impl Jobs {
    /// One entry for each thread that may start besides this one, holding its job slot if any.
    fn helpers(self, wanted: usize) -> Vec<Option<jobserver::Acquired>> {
        static CORES: OnceLock<usize> = OnceLock::new();
        if wanted == 0 {
            return Vec::new();
        }
        let limit = match self {
            Self::Fixed(limit) => limit,
            Self::Automatic => {
                *CORES.get_or_init(|| thread::available_parallelism().map_or(1, usize::from))
            }
        };
        let threads = 0..wanted.min(limit.saturating_sub(1));
        match (self, JOBSERVER.get()) {
            (Self::Automatic, Some(Ok(Some(server)))) => {
                threads.map_while(|_| server.try_acquire().ok().flatten().map(Some)).collect()
            }
            (Self::Automatic, Some(Err(()))) => Vec::new(),
            _ => threads.map(|_| None).collect(),
        }
    }

    /// Calls `work` on each item, starting them in order. `size` is their total instruction count.
    ///
    /// After a failure no more items start, and the error is that of the earliest one that
    /// failed, so it does not depend on the number of threads.
    pub(super) fn for_each<T: Send>(
        self,
        items: Vec<T>,
        size: usize,
        work: impl Fn(usize, T) -> Result<()> + Sync,
    ) -> Result<()> {
        let helpers = self.helpers(items.len().min(size / WORK_PER_THREAD).saturating_sub(1));
        let queue = Mutex::new(items.into_iter().enumerate());
        let next = || queue.lock().expect("no panic while locked").next();
        let drain = || {
            while let Some((position, item)) = next() {
                if let Err(error) = work(position, item) {
                    while next().is_some() {}
                    return Some((position, error));
                }
            }
            None
        };
        let first_failure = thread::scope(|scope| {
            let spawn = |slot| {
                let helper = move || (drain(), drop(slot)).0;
                // Without the memory for another stack, the other threads do its share.
                thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, helper).ok()
            };
            let helpers: Vec<_> = helpers.into_iter().filter_map(spawn).collect();
            let own = drain();
            let joined = helpers.into_iter().map(|helper| helper.join());
            let theirs = joined.filter_map(|result| {
                result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            });
            theirs.chain(own).min_by_key(|failure| failure.0)
        });
        first_failure.map_or(Ok(()), |(_, error)| Err(error))
    }
}
