//! What happens when the process dies: a crash names the running pass, and neither a crash nor
//! an interrupt leaves a temporary file or a child process behind.

use std::cell::Cell;
use std::ffi::{CString, c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr};

use crate::error::FAULT_STATUS;

/// What a thread is doing, in words that a signal handler can print without allocating.
#[derive(Clone, Copy)]
pub struct Activity<'a> {
    /// "pass" or "front end".
    pub kind: &'a str,
    /// Its id or name.
    pub name: &'a str,
    /// The function that it works on, or empty.
    pub function: &'a str,
}

thread_local! {
    static ACTIVITY: Cell<*const Activity<'static>> = const { Cell::new(ptr::null()) };
}

impl Activity<'_> {
    /// Runs `work`, and blames this activity if the thread crashes meanwhile.
    pub fn during<T>(&self, work: impl FnOnce() -> T) -> T {
        struct Restore(*const Activity<'static>);
        impl Drop for Restore {
            fn drop(&mut self) {
                ACTIVITY.set(self.0);
            }
        }
        let _outer = Restore(ACTIVITY.replace(ptr::from_ref(self).cast()));
        work()
    }
}

/// A list that a signal handler can walk. Its nodes are never freed.
struct Doomed {
    path: AtomicPtr<c_char>,
    process: AtomicI32,
    next: AtomicPtr<Doomed>,
}

static DOOMED: AtomicPtr<Doomed> = AtomicPtr::new(ptr::null_mut());

/// Set once a thread has begun to clean up, after which it ends the process.
static IS_DYING: AtomicBool = AtomicBool::new(false);

/// While this lives, its file is removed, or its process stopped, if passel dies.
pub struct Cleanup(&'static Doomed);

impl Cleanup {
    /// Looks after a temporary file.
    pub fn file(path: &Path) -> Self {
        let path = CString::new(path.as_os_str().as_bytes()).unwrap_or_default();
        Self::register(path.into_raw(), 0)
    }

    /// Looks after a child process. Drop this once the child has been waited for.
    pub fn process(child: &std::process::Child) -> Self {
        Self::register(ptr::null_mut(), child.id() as i32)
    }

    /// Looks after a child that leads a process group, and all that it starts.
    pub fn process_group(leader: &std::process::Child) -> Self {
        Self::register(ptr::null_mut(), -(leader.id() as i32))
    }

    fn register(path: *mut c_char, process: i32) -> Self {
        let node =
            Doomed { path: path.into(), process: process.into(), next: AtomicPtr::default() };
        let node: &'static Doomed = Box::leak(Box::new(node));
        let push = |head| {
            node.next.store(head, SeqCst);
            Some(ptr::from_ref(node).cast_mut())
        };
        DOOMED.fetch_update(SeqCst, SeqCst, push).expect("the update always applies");
        Self(node)
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        // Otherwise this thread would take its stopped child for a failed one, and carry on.
        while IS_DYING.load(SeqCst) {
            std::thread::park();
        }
        self.0.path.store(ptr::null_mut(), SeqCst);
        self.0.process.store(0, SeqCst);
    }
}

const CRASHES: [(c_int, &str); 6] = [
    (libc::SIGSEGV, "invalid memory access or stack overflow"),
    (libc::SIGBUS, "bus error"),
    (libc::SIGILL, "illegal instruction"),
    (libc::SIGFPE, "arithmetic fault"),
    (libc::SIGTRAP, "trap"),
    (libc::SIGABRT, "abort"),
];

/// Installs the handlers. A program that uses the host as a library need not call this.
pub fn install() {
    let crashes = CRASHES.map(|(signal, _)| (signal, on_crash as extern "C" fn(c_int)));
    let interrupts =
        [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT, libc::SIGXCPU, libc::SIGXFSZ]
            .map(|signal| (signal, on_interrupt as extern "C" fn(c_int)));
    for (signal, handler) in crashes.into_iter().chain(interrupts) {
        // SAFETY: both handlers call only async-signal-safe functions. They run on the alternate
        // stack that Rust gives each thread, so a stack overflow is reported too.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, ptr::null(), &mut action);
            // As under `nohup`, an ignored signal stays ignored.
            if action.sa_sigaction != libc::SIG_IGN {
                action.sa_sigaction = handler as usize;
                action.sa_flags = libc::SA_ONSTACK | libc::SA_RESETHAND;
                libc::sigaction(signal, &action, ptr::null_mut());
            }
        }
    }
}

/// Ends the process at once, as after a crash, though other threads may be running.
pub fn exit_after_fault() -> ! {
    clean_up();
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(FAULT_STATUS.into()) }
}

extern "C" fn on_crash(signal: c_int) {
    let write = |text: &str| {
        // SAFETY: the pointer and length describe one string.
        unsafe { libc::write(libc::STDERR_FILENO, text.as_ptr().cast(), text.len()) };
    };
    write("passel: internal error: ");
    // SAFETY: `during` keeps the activity alive for as long as it is set.
    match unsafe { ACTIVITY.get().as_ref() } {
        Some(activity) => {
            [activity.kind, " `", activity.name, "` crashed"].into_iter().for_each(write);
            if !activity.function.is_empty() {
                [" in function `", activity.function, "`"].into_iter().for_each(write);
            }
        }
        None => write("the host crashed"),
    }
    let cause = CRASHES.iter().find(|crash| crash.0 == signal).map_or("", |crash| crash.1);
    [": ", cause, "\n"].into_iter().for_each(write);
    exit_after_fault()
}

extern "C" fn on_interrupt(signal: c_int) {
    clean_up();
    // SAFETY: `SA_RESETHAND` has restored the default action, which ends the process.
    unsafe { libc::raise(signal) };
}

/// Stops the children first, so that none writes a file again after it is removed.
fn clean_up() {
    IS_DYING.store(true, SeqCst);
    // SAFETY: nodes and their paths are leaked, so every pointer in the list stays valid.
    unsafe {
        let nodes = || {
            std::iter::successors(DOOMED.load(SeqCst).as_ref(), |node| {
                node.next.load(SeqCst).as_ref()
            })
        };
        for process in
            nodes().map(|node| node.process.swap(0, SeqCst)).filter(|&process| process != 0)
        {
            libc::kill(process, libc::SIGTERM);
            libc::waitpid(process, ptr::null_mut(), 0);
        }
        for path in nodes().map(|node| node.path.load(SeqCst)).filter(|path| !path.is_null()) {
            libc::unlink(path);
        }
    }
}
