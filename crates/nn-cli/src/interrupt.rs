//! Ctrl-C. Until it is caught it ends the process, which is safe because files are replaced
//! atomically.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::SIGINT;
use signal_hook::{flag, low_level};

static PRESSED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// From here on the first Ctrl-C is only noted, and the second ends the process.
pub fn catch() {
    flag::register_conditional_default(SIGINT, PRESSED.clone())
        .and_then(|_| flag::register(SIGINT, PRESSED.clone()))
        .expect("SIGINT can be handled");
}

pub fn is_pressed() -> bool {
    PRESSED.load(Relaxed)
}

/// A writer that Ctrl-C closes, as a pipe's reader would. A long output's temporary file is then
/// removed on the way out, which the end of the process would not do.
pub struct Closable<W>(W);

impl<W> Closable<W> {
    pub fn new(output: W) -> Self {
        catch();
        Self(output)
    }
}

impl<W: Write> Write for Closable<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if is_pressed() { Err(io::ErrorKind::BrokenPipe.into()) } else { self.0.write(bytes) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Dies of a Ctrl-C that was caught. After a mere exit status, a shell would go on with its loop.
pub fn pass_on() {
    if is_pressed() {
        low_level::emulate_default_handler(SIGINT).expect("SIGINT has a default action");
    }
}
