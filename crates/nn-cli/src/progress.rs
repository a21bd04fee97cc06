//! A line on the terminal that shows how far slow work has come. The work only counts; another
//! thread looks at the count and draws.
//!
//! indicatif would not do: it fills the whole line, so that an echoed `^C` wraps and strands the
//! bar, and it claims that no time is left until it has an estimate.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::OnceLock;
use std::sync::mpsc::{self, RecvTimeoutError::Timeout};
use std::thread;
use std::time::{Duration, Instant};

use console::{Term, measure_text_width, style};
use nn_data::{Options, Progress, Reader, Table};
use nn_model::Monitor;

use crate::error::Result;
use crate::show::numbers::{amount, bytes, clock, count};
use crate::{interrupt, paths, show};

const TICK: Duration = Duration::from_millis(100);
/// Work that ends sooner shows nothing.
const DELAY: Duration = Duration::from_millis(400);
/// The columns kept for figures, so that the bar stays the same length while they change.
const FIGURES: usize = 60;

/// What there is to show at one moment.
#[derive(Default)]
struct State {
    stage: String,
    done: Option<f64>,
    /// What remains of the time limit.
    most_left: Option<Duration>,
    figures: Vec<String>,
}

/// Work of unknown length.
pub fn during<T>(stage: &str, work: impl FnOnce() -> T) -> T {
    if !is_shown() {
        return work();
    }
    watch(|| State { stage: stage.into(), ..State::default() }, work)
}

/// Opens a file, or else standard input, for `work` to read.
pub fn reading<T>(
    path: Option<&Path>,
    options: &Options,
    work: impl FnOnce(Reader) -> Result<T>,
) -> Result<T> {
    let progress = OnceLock::<Progress>::new();
    let work = || {
        let rows = paths::open(path, options)?;
        progress.get_or_init(|| rows.progress());
        work(rows)
    };
    let is_typed = path.is_none() && io::stdin().is_terminal();
    if is_typed || !is_shown() {
        return work();
    }
    let state = || {
        let (read, total) = progress.get().map_or((0, None), |it| (it.bytes(), it.total()));
        let done = total.map(|total| read as f64 / total.max(1) as f64);
        let figures = Vec::from_iter((read > 0).then(|| bytes(read)));
        State { stage: "reading".into(), done, figures, most_left: None }
    };
    watch(state, work)
}

pub fn table(path: Option<&Path>, options: &Options) -> Result<Table> {
    reading(path, options, |rows| Ok(Table::read(rows)?))
}

/// Also hands a Ctrl-C to `monitor`, whether or not there is a terminal.
pub fn training<T>(monitor: &Monitor, limit: Option<Duration>, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let state = || {
        if interrupt::is_pressed() {
            monitor.interrupt();
            let stage = "stopping; Ctrl-C again quits without saving".into();
            return State { stage, ..State::default() };
        }
        let status = monitor.status();
        if status.stage.is_empty() {
            return State { stage: "preparing".into(), ..State::default() };
        }
        let mut figures = Vec::new();
        if let Some(epoch) = status.epoch {
            figures.push(format!("epoch {}", count(epoch.epoch)));
            figures.push(format!("loss {}", amount(epoch.loss, 3)));
            figures.extend(epoch.validation_loss.map(|it| format!("held-out {}", amount(it, 3))));
        }
        let most_left = limit.map(|limit| limit.saturating_sub(start.elapsed()));
        State { stage: status.stage, done: Some(status.done), most_left, figures }
    };
    watch(state, work)
}

fn is_shown() -> bool {
    !show::is_quiet() && io::stderr().is_terminal() && !console::is_dumb()
}

fn watch<T>(state: impl Fn() -> State + Send, work: impl FnOnce() -> T) -> T {
    let (start, is_shown) = (Instant::now(), is_shown());
    thread::scope(|scope| {
        // Dropping `_working` wakes the watcher at once.
        let (_working, ended) = mpsc::channel::<()>();
        let watcher = thread::Builder::new().spawn_scoped(scope, move || {
            let (mut pace, mut is_drawn) = (Pace::default(), false);
            while ended.recv_timeout(TICK) == Err(Timeout) {
                let (state, elapsed) = (state(), start.elapsed());
                let left = pace.left(&state, elapsed);
                if is_shown && elapsed >= DELAY {
                    draw(&line(&state, elapsed, left, Term::stderr().size().1.into()));
                    is_drawn = true;
                }
            }
            if is_drawn {
                draw("");
            }
        });
        // The work goes on unwatched, so nothing would hand it a Ctrl-C.
        if watcher.is_err() {
            interrupt::release();
        }
        work()
    })
}

/// One write, over the old line and then erasing its rest, so that nothing flickers.
fn draw(line: &str) {
    let _ = Term::stderr().write_str(&format!("\r{line}\x1b[K"));
}

/// The time and the share done at the first sight of the current stage.
#[derive(Default)]
struct Pace {
    stage: String,
    first: Option<(Duration, f64)>,
    latest: f64,
}

impl Pace {
    fn left(&mut self, state: &State, now: Duration) -> Option<Duration> {
        let done = state.done.filter(|&done| done > 0.0)?;
        if self.stage != state.stage || done < self.latest {
            (self.stage, self.first) = (state.stage.clone(), None);
        }
        self.latest = done;
        let (then, done_then) = *self.first.get_or_insert((now, done));
        let seconds = (now - then).as_secs_f64() * (1.0 - done) / (done - done_then);
        Duration::try_from_secs_f64(seconds).ok().into_iter().chain(state.most_left).min()
    }
}

/// Figures that do not fit in `width` are left out, as a line that wraps cannot be drawn over.
fn line(state: &State, elapsed: Duration, left: Option<Duration>, width: usize) -> String {
    let mut parts = vec![style(&state.stage).for_stderr().bold().to_string()];
    // The terminal needs room to echo `^C`.
    let room = width.saturating_sub(3);
    if let Some(done) = state.done {
        // Under a time limit, the end may be nearer than the work done suggests.
        let by_time = state.most_left.map_or(0.0, |most| elapsed.div_duration_f64(elapsed + most));
        let done = done.max(by_time).min(1.0);
        let length = room.saturating_sub(state.stage.len() + FIGURES).clamp(8, 30);
        let full = (done * length as f64) as usize;
        let behind = style("━".repeat(full)).for_stderr().cyan();
        let ahead = style("─".repeat(length - full)).for_stderr().dim();
        parts.push(format!("{behind}{ahead} {:2}%", (100.0 * done) as usize));
        parts.extend(left.map(|left| format!("{} left", clock(left))));
    } else {
        parts.push(clock(elapsed));
    }
    parts.extend_from_slice(&state.figures);
    while measure_text_width(&parts.join("  ")) > room {
        parts.pop();
    }
    parts.join("  ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_left_follows_the_pace_of_this_stage_alone() {
        let mut pace = Pace::default();
        let mut left = |stage: &str, done, now| {
            let state = State { stage: stage.into(), done: Some(done), ..State::default() };
            pace.left(&state, Duration::from_secs(now)).map(|left| left.as_secs())
        };
        assert_eq!([left("resumed", 0.5, 1), left("resumed", 0.625, 11)], [None, Some(30)]);
        assert_eq!([left("next", 0.75, 12), left("next", 0.875, 14)], [None, Some(2)]);
    }
}
