//! Worker threads that stay awake between steps a few microseconds apart.
//!
//! Inside [`with_threads`], [`run`] shares tasks among the team, and so does any kernel whose
//! work is large enough to pay for it. Outside, or within a task, everything runs on the calling
//! thread. No thread starts until there is something to share.
//!
//! ```
//! use nn_kernels::team;
//!
//! let mut totals = [0, 0];
//! team::with_threads(2, || team::run(100, &mut totals, |task, total| *total += task));
//! assert_eq!(totals[0] + totals[1], 4950);
//! ```

use std::any::Any;
use std::cell::{Cell, OnceCell, UnsafeCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::*};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread::{self, JoinHandle, Thread};
use std::time::{Duration, Instant};
use std::{hint, mem, ptr};

/// The cores that this process may use.
pub fn cores() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    *CORES.get_or_init(|| thread::available_parallelism().map_or(1, usize::from))
}

/// Runs `work` with a team of `threads`, the caller included, and then dismisses the team.
pub fn with_threads<R>(threads: usize, work: impl FnOnce() -> R) -> R {
    let team = Team { threads, workers: OnceCell::new() };
    let _guard = TeamGuard::new(if threads > 1 { &raw const team } else { ptr::null() });
    work()
}

/// Runs `work` with the current team if `shared`, and otherwise on the calling thread alone.
#[inline]
pub fn only_if<R>(shared: bool, work: impl FnOnce() -> R) -> R {
    let _alone = (!shared).then(|| TeamGuard::new(ptr::null()));
    work()
}

/// How many threads [`run`] could use here.
#[inline]
pub fn threads() -> usize {
    // SAFETY: a team is current only while `with_threads` holds it on this thread's stack.
    unsafe { CURRENT.get().as_ref() }.map_or(1, |team| team.threads)
}

/// Calls `task(index, scratch)` for every index below `tasks`. Each thread has one element of
/// `scratch` to itself, so no more threads take part than it has elements.
///
/// A thread tends to get the same tasks each time, which keeps their data in its cache; tasks
/// that it has not begun go to whoever is free. A task's panic reaches the caller.
pub fn run<S: Send>(tasks: usize, scratch: &mut [S], task: impl Fn(usize, &mut S) + Sync) {
    struct Slots<S>(*mut S);
    // SAFETY: each slot is used by one thread, and `S` may be sent to it.
    unsafe impl<S: Send> Sync for Slots<S> {}

    assert!(!scratch.is_empty(), "tasks need at least one scratch space");
    let slots = &Slots(scratch.as_mut_ptr());
    // SAFETY: `share` numbers its threads uniquely, from 0 to below `scratch.len()`.
    share(tasks, scratch.len(), &|index, thread| task(index, unsafe { &mut *slots.0.add(thread) }));
}

/// [`run`] with a task for each of `parts`, such as blocks of a matrix to write to. They are begun
/// in order, each by whichever thread is free.
pub fn for_each<P, S: Send>(
    parts: impl ExactSizeIterator<Item = P> + Send,
    scratch: &mut [S],
    task: impl Fn(P, &mut S) + Sync,
) {
    let (count, parts) = (parts.len(), Mutex::new(parts));
    run(count, scratch, |_, scratch| {
        let part = parts.lock().unwrap_or_else(PoisonError::into_inner).next();
        task(part.expect("there is a part for each task"), scratch);
    });
}

/// Cuts `0..len` at multiples of `grain` into a range for each thread, and calls
/// `task(start, len)` on each.
pub(crate) fn split(len: usize, grain: usize, task: &(dyn Fn(usize, usize) + Sync)) {
    let grains = len.div_ceil(grain);
    let parts = threads().min(grains);
    share(parts, parts, &|part, _| {
        let edge = |part: usize| (grains * part / parts * grain).min(len);
        task(edge(part), edge(part + 1) - edge(part));
    });
}

/// Called with the task's index and the thread's number.
type Task<'a> = dyn Fn(usize, usize) + Sync + 'a;

fn share(tasks: usize, most_threads: usize, task: &Task<'_>) {
    // SAFETY: as in `threads`.
    match unsafe { CURRENT.get().as_ref() } {
        Some(team) if tasks > 1 && most_threads > 1 => {
            let _alone = TeamGuard::new(ptr::null());
            let workers = team.workers.get_or_init(|| Workers::start(team.threads));
            workers.lead(tasks, team.threads.min(most_threads).min(tasks), task);
        }
        _ => (0..tasks).for_each(|index| task(index, 0)),
    }
}

thread_local! {
    static CURRENT: Cell<*const Team> = const { Cell::new(ptr::null()) };
}

/// Makes a team current until dropped.
struct TeamGuard {
    previous: *const Team,
}

impl TeamGuard {
    #[inline]
    fn new(team: *const Team) -> Self {
        Self { previous: CURRENT.replace(team) }
    }
}

impl Drop for TeamGuard {
    #[inline]
    fn drop(&mut self) {
        CURRENT.set(self.previous);
    }
}

struct Team {
    threads: usize,
    workers: OnceCell<Workers>,
}

/// A round of tasks. Thread `t` starts on the `t`th of `threads` equal ranges.
#[derive(Clone, Copy)]
struct Round {
    task: &'static Task<'static>,
    tasks: usize,
    threads: usize,
}

// The gate holds the round's number, whether workers may still enter, and how many are inside.
// The leader waits only for those inside, so a worker that has lost its core delays nobody.
const INSIDE: u64 = (1 << 24) - 1;
const OPEN: u64 = 1 << 24;
const NEXT_ROUND: u64 = 1 << 25;

/// Keeps what one thread writes off the cache lines that others read.
#[repr(align(128))]
struct CachePadded<T>(T);

/// What the leader and the workers share.
#[repr(align(128))]
struct Shared {
    gate: AtomicU64,
    /// Written only while the gate is shut with nobody inside; read only from inside.
    round: UnsafeCell<Option<Round>>,
    /// The next unclaimed task of each thread's range.
    next: Vec<CachePadded<AtomicUsize>>,
    /// All are kept until the round is over, since dropping one could itself panic.
    panics: Mutex<Vec<Box<dyn Any + Send>>>,
    dismissed: AtomicBool,
    leader: Thread,
}

// SAFETY: the gate orders every access to `round`; the other fields are `Sync`.
unsafe impl Sync for Shared {}

impl Shared {
    /// Works through the thread's own range, then through what is left of the others.
    fn work(&self, round: Round, thread: usize) {
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            for range in (thread..round.threads).chain(0..thread) {
                let (next, end) = (&self.next[range].0, round.tasks * (range + 1) / round.threads);
                let claim = |index| (index < end).then_some(index + 1);
                while let Ok(index) = next.fetch_update(Relaxed, Relaxed, claim) {
                    (round.task)(index, thread);
                }
            }
        }));
        if let Err(payload) = outcome {
            self.panics.lock().unwrap_or_else(PoisonError::into_inner).push(payload);
        }
    }

    /// A worker's whole life.
    fn serve(&self, thread: usize) {
        let mut last_round = 0;
        let is_new = |gate: u64, last: u64| gate & OPEN != 0 && gate / NEXT_ROUND != last;
        while !self.dismissed.load(Acquire) {
            let enter = |gate| is_new(gate, last_round).then_some(gate + 1);
            let Ok(gate) = self.gate.fetch_update(Acquire, Relaxed, enter) else {
                wait(|| {
                    is_new(self.gate.load(Relaxed), last_round) || self.dismissed.load(Relaxed)
                });
                continue;
            };
            last_round = gate / NEXT_ROUND;
            // SAFETY: this thread is inside the gate.
            if let Some(round) = unsafe { *self.round.get() }.filter(|round| thread < round.threads)
            {
                self.work(round, thread);
            }
            if self.gate.fetch_sub(1, Release) & (OPEN | INSIDE) == 1 {
                self.leader.unpark();
            }
        }
    }
}

/// Spins, then offers the core to others, then sleeps until unparked.
fn wait(is_over: impl Fn() -> bool) {
    const SPINS: usize = 1000;
    const AWAKE: Duration = Duration::from_micros(200);
    for _ in 0..SPINS {
        if is_over() {
            return;
        }
        hint::spin_loop();
    }
    let start = Instant::now();
    while !is_over() {
        if start.elapsed() < AWAKE { thread::yield_now() } else { thread::park() }
    }
}

struct Workers {
    shared: Arc<Shared>,
    handles: Vec<JoinHandle<()>>,
}

impl Workers {
    fn start(threads: usize) -> Self {
        let shared = Arc::new(Shared {
            gate: AtomicU64::new(0),
            round: UnsafeCell::new(None),
            next: (0..threads).map(|_| CachePadded(AtomicUsize::new(0))).collect(),
            panics: Mutex::default(),
            dismissed: AtomicBool::new(false),
            leader: thread::current(),
        });
        // If the system refuses a thread, the others take its tasks.
        let spawn = |thread| {
            let shared = Arc::clone(&shared);
            thread::Builder::new().name("nn-worker".into()).spawn(move || shared.serve(thread)).ok()
        };
        Self { handles: (1..threads).map_while(spawn).collect(), shared }
    }

    fn lead(&self, tasks: usize, threads: usize, task: &Task<'_>) {
        let shared = &*self.shared;
        // SAFETY: workers call `task` only from inside the gate, and this function returns only
        // when the gate is shut and empty. `work` catches panics, so it cannot leave earlier.
        let task = unsafe { mem::transmute::<&Task<'_>, &'static Task<'static>>(task) };
        let round = Round { task, tasks, threads };
        for (range, next) in shared.next[..threads].iter().enumerate() {
            next.0.store(tasks * range / threads, Relaxed);
        }
        // SAFETY: the gate is shut and empty.
        unsafe { *shared.round.get() = Some(round) };
        shared.gate.fetch_add(NEXT_ROUND + OPEN, Release);
        self.handles.iter().take(threads - 1).for_each(|worker| worker.thread().unpark());

        shared.work(round, 0);

        shared.gate.fetch_and(!OPEN, Relaxed);
        wait(|| shared.gate.load(Acquire) & INSIDE == 0);
        // SAFETY: the gate is shut and empty again.
        unsafe { *shared.round.get() = None };
        let panics = mem::take(&mut *shared.panics.lock().unwrap_or_else(PoisonError::into_inner));
        let first = panics.into_iter().next();
        if let Some(payload) = first {
            resume_unwind(payload);
        }
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.shared.dismissed.store(true, Release);
        self.handles.iter().for_each(|worker| worker.thread().unpark());
        for worker in self.handles.drain(..) {
            // A worker catches its tasks' panics, so there is no outcome to report.
            let _ = worker.join();
        }
    }
}
