//! Turning cubecl's panics into errors.
//!
//! When memory runs out or a kernel cannot be built, cubecl panics on its own thread, drops the
//! task and goes on, so that a later read may succeed with stale values. A panic hook is the only
//! way to learn of that. No result is trusted afterwards, in the whole process.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Once, OnceLock};
use std::{fmt, thread};

use nn_core::{Error, Result};

static FIRST_PANIC: OnceLock<String> = OnceLock::new();

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `job`, which uses cubecl. Fails if cubecl has ever panicked, here or on its own threads.
pub(crate) fn guarded<T>(job: impl FnOnce() -> Result<T>) -> Result<T> {
    static HOOK: Once = Once::new();
    HOOK.call_once(install_hook);
    let check = || FIRST_PANIC.get().map_or(Ok(()), |cause| Err(failure(cause)));
    check()?;
    let was_guarded = IS_GUARDED.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(job));
    IS_GUARDED.set(was_guarded);
    check()?;
    result.unwrap_or_else(|_| Err(failure("its library panicked")))
}

/// All other panics go on to the hook that was there before.
fn install_hook() {
    let earlier = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        let is_cubecls = |name: &str| name.starts_with("DSD-") || name.starts_with("DSU-");
        if IS_GUARDED.get() || thread::current().name().is_some_and(is_cubecls) {
            FIRST_PANIC.get_or_init(|| info.payload_as_str().unwrap_or("no cause is known").into());
        } else {
            earlier(info);
        }
    }));
}

/// An error of one line, though the cause may go on to list a whole kernel.
pub(crate) fn failure(cause: impl fmt::Display) -> Error {
    let cause = cause.to_string();
    let cause = cause.rsplit("`Err` value:").next().unwrap_or_default();
    let words = cause.split_whitespace().take_while(|&word| word != "Backtrace").take(40);
    let cause = Vec::from_iter(words).join(" ").replace(" No backtrace available", "");
    Error::Device(format!(
        "the GPU failed ({cause}); if it is short of memory, use fewer rows or a smaller network, \
         and otherwise use the CPU"
    ))
}
