//! A built-in can exhaust the stack or ask for more memory than exists, and neither can be
//! unwound. The process then ends with an error that names the cause, and not with a crash.

use std::cell::Cell;
use std::sync::OnceLock;

use libc::{SIGABRT, SIGBUS, SIGSEGV, c_int};

use crate::error::Exit;

const SIGNALS: [c_int; 3] = [SIGSEGV, SIGBUS, SIGABRT];
const MESSAGE: &str = "error: the jq expression made a value too deep or too large on one message, \
                       and had to be ended by force; no message is lost\n";

static EARLIER: OnceLock<[libc::sigaction; SIGNALS.len()]> = OnceLock::new();

thread_local! {
    static EVALUATING: Cell<bool> = const { Cell::new(false) };
}

/// `evaluate` must not unwind.
pub fn guarded<T>(evaluate: impl FnOnce() -> T) -> T {
    EARLIER.get_or_init(|| SIGNALS.map(install));
    EVALUATING.set(true);
    let outcome = evaluate();
    EVALUATING.set(false);
    outcome
}

fn install(signal: c_int) -> libc::sigaction {
    // SAFETY: a zeroed `sigaction` is valid, and the handler makes only signal-safe calls. The
    // standard library gives each of its threads the spare stack that `SA_ONSTACK` asks for.
    unsafe {
        let (mut ours, mut earlier): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        ours.sa_sigaction = on_signal as extern "C" fn(c_int) as usize;
        ours.sa_flags = libc::SA_ONSTACK;
        libc::sigaction(signal, &raw const ours, &raw mut earlier);
        earlier
    }
}

extern "C" fn on_signal(signal: c_int) {
    // SAFETY: all of these calls are signal-safe, and their pointers are to statics.
    unsafe {
        if EVALUATING.get() {
            libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len());
            libc::_exit(Exit::FAILED.0.into());
        }
        // Not ours. The fault or the abort is repeated on return, and meets the earlier handler.
        for (known, earlier) in SIGNALS.iter().zip(EARLIER.get().into_iter().flatten()) {
            if *known == signal {
                libc::sigaction(signal, earlier, std::ptr::null_mut());
            }
        }
    }
}
