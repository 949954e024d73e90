//! Ends a compile in which a pass seems to hang.

use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use super::{Finished, Observer, Subject};
use crate::pipeline::Step;
use crate::{Error, Result, output, signals};

/// An observer that ends the process when one run of a pass takes too long. A thread cannot be
/// stopped safely, so there is no error to return.
pub struct Watchdog {
    limit: Duration,
    running: Mutex<Vec<Running>>,
}

struct Running {
    thread: ThreadId,
    since: Instant,
    whole_module: bool,
    verdict: Error,
}

impl Watchdog {
    /// Starts watching, until the result is dropped.
    pub fn start(limit: Duration) -> Arc<Self> {
        let watchdog = Arc::new(Self { limit, running: Mutex::default() });
        let weak = Arc::downgrade(&watchdog);
        thread::spawn(move || {
            while let Some(watchdog) = weak.upgrade() {
                watchdog.inspect();
                thread::sleep(Duration::from_millis(20));
            }
        });
        watchdog
    }

    fn running(&self) -> MutexGuard<'_, Vec<Running>> {
        self.running.lock().expect("no panic while locked")
    }

    fn inspect(&self) {
        let running = self.running();
        // A module pass's clock stands still while its nested steps run.
        let mut ticking = running.iter().filter(|run| !run.whole_module || running.len() == 1);
        if let Some(late) = ticking.find(|run| run.since.elapsed() > self.limit) {
            output::report(&late.verdict);
            signals::exit_after_fault();
        }
    }
}

impl Observer for Watchdog {
    fn before(&self, step: &Step, subject: Subject) {
        let function = subject.function_name();
        self.running().push(Running {
            thread: thread::current().id(),
            since: Instant::now(),
            whole_module: function.is_none(),
            verdict: step.fault(function, "hung", format!("still running after {:?}", self.limit)),
        });
    }

    fn after(&self, _: &Finished) -> Result<()> {
        let mut running = self.running();
        if let Some(own) = running.iter().rposition(|run| run.thread == thread::current().id()) {
            running.remove(own);
        }
        running
            .iter_mut()
            .filter(|run| run.whole_module)
            .for_each(|run| run.since = Instant::now());
        Ok(())
    }

    fn finish(&self) {
        self.running().clear();
    }
}
