//! Ctrl-C and SIGTERM. Unless Ctrl-C is caught, each removes any unfinished file and ends the
//! process, which is safe because files are replaced atomically.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};

use nn_core::file;
use signal_hook::consts::SIGINT;
use signal_hook::{flag, low_level};

/// The number of the latest signal, or 0.
static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
/// Whether Ctrl-C is left to the work to act on.
static IS_CAUGHT: AtomicBool = AtomicBool::new(false);

/// Starts the thread that acts on signals, as a handler may not take the lock on unfinished files.
/// If the system refuses it, signals keep their default action.
#[cfg(unix)]
pub fn install() {
    use signal_hook::{consts::SIGTERM, iterator::Signals};

    let Ok(mut signals) = Signals::new([0; 0]) else { return };
    let handle = signals.handle();
    let listen = move || {
        for signal in signals.forever() {
            if signal != SIGINT || !IS_CAUGHT.load(SeqCst) {
                die_of(signal);
            }
        }
    };
    if std::thread::Builder::new().name("nn-signals".into()).spawn(listen).is_ok() {
        for signal in [SIGINT, SIGTERM] {
            handle.add_signal(signal).expect("the signal can be handled");
            record(signal);
        }
    }
}

/// From here on the first Ctrl-C is only noted, and the second ends the process at once.
pub fn catch() {
    pass_on();
    IS_CAUGHT.store(true, SeqCst);
    let is_second = Arc::new(AtomicBool::new(false));
    flag::register_conditional_default(SIGINT, is_second.clone())
        .and_then(|_| flag::register(SIGINT, is_second))
        .expect("SIGINT can be handled");
    record(SIGINT);
}

/// Undoes [`catch`], for work that has no means to act on Ctrl-C.
pub fn release() {
    IS_CAUGHT.store(false, SeqCst);
    flag::register_conditional_default(SIGINT, Arc::new(AtomicBool::new(true)))
        .expect("SIGINT can be handled");
    pass_on();
}

pub fn is_pressed() -> bool {
    RECEIVED.load(SeqCst) == SIGINT as usize
}

/// Dies of any signal that has come. After a mere exit status, a shell would go on with its loop.
pub fn pass_on() {
    if let signal @ 1.. = RECEIVED.load(SeqCst) {
        die_of(signal as c_int);
    }
}

fn record(signal: c_int) {
    flag::register_usize(signal, RECEIVED.clone(), signal as usize)
        .expect("the signal can be handled");
}

fn die_of(signal: c_int) {
    file::discard_unfinished(|| low_level::emulate_default_handler(signal))
        .expect("the signal has a default action");
}
