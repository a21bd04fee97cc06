//! Finds out, by the clock, how steps are best shared among threads.
//!
//! No formula can tell: the same step may run twice as fast on two cores that share a cache, and
//! twice as slow on two that do not. All strategies give the same bits, so trials are safe.

use std::time::Duration;

/// A strategy for running a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Sharing {
    /// On the calling thread.
    Alone,
    /// Each thread takes whole chunks of the batch.
    Chunks,
    /// Chunks go one after another, and all threads share each product.
    Products,
}

/// A trial has two phases of at least this long. In the first, threads wake and caches fill.
const PHASE: Duration = Duration::from_micros(100);
/// The best strategy runs this many times as long as its last challenger wasted.
const PATIENCE: f64 = 100.0;
/// It also runs at least this many steps, and this long.
const SHORTEST_EXPLOIT: (usize, Duration) = (24, Duration::from_millis(1));

#[derive(Clone, Copy)]
enum Phase {
    /// The best strategy runs.
    Exploit {
        length: Duration,
    },
    /// The challenger runs, and is not yet compared with it.
    WarmUp,
    Trial,
}

/// Steps that ran under one strategy.
#[derive(Clone, Copy, Default)]
struct Timing {
    steps: usize,
    rows: usize,
    time: Duration,
}

impl Timing {
    fn seconds_per_row(self) -> f64 {
        self.time.as_secs_f64() / self.rows as f64
    }
}

pub(crate) struct Autotuner {
    /// The best so far comes first, and its next challenger second.
    strategies: Vec<Sharing>,
    phase: Phase,
    timing: Timing,
    /// The best strategy's time for a row.
    best_seconds_per_row: f64,
    /// Seconds that the challenger has lost against that time.
    wasted: f64,
}

impl Autotuner {
    /// Starts with the first of `strategies`.
    pub fn new(strategies: Vec<Sharing>) -> Self {
        let phase = Phase::Exploit { length: Duration::ZERO };
        Self {
            strategies,
            phase,
            timing: Timing::default(),
            best_seconds_per_row: 0.0,
            wasted: 0.0,
        }
    }

    /// Whether steps are worth timing.
    #[inline]
    pub fn has_choice(&self) -> bool {
        self.strategies.len() > 1
    }

    /// How to run the next step.
    #[inline]
    pub fn sharing(&self) -> Sharing {
        self.strategies[usize::from(!matches!(self.phase, Phase::Exploit { .. }))]
    }

    /// Notes that the step took `time` for `rows` rows.
    pub fn record(&mut self, rows: usize, time: Duration) {
        self.timing.steps += 1;
        self.timing.rows += rows;
        self.timing.time += time;
        let timing = self.timing;
        let lost = timing.time.as_secs_f64() - timing.rows as f64 * self.best_seconds_per_row;
        self.phase = match self.phase {
            Phase::Exploit { length } => {
                if timing.steps < SHORTEST_EXPLOIT.0 || timing.time < length.max(SHORTEST_EXPLOIT.1)
                {
                    return;
                }
                self.best_seconds_per_row = timing.seconds_per_row();
                Phase::WarmUp
            }
            _ if timing.time < PHASE => return,
            Phase::WarmUp => {
                self.wasted = lost.max(0.0);
                Phase::Trial
            }
            Phase::Trial if lost < 0.0 => {
                self.strategies.rotate_left(1);
                Phase::Exploit { length: Duration::ZERO }
            }
            Phase::Trial => {
                self.strategies[1..].rotate_left(1);
                Phase::Exploit { length: Duration::from_secs_f64(PATIENCE * (self.wasted + lost)) }
            }
        };
        self.timing = Timing::default();
    }
}

#[cfg(test)]
mod tests {
    use super::Sharing::{Alone, Chunks, Products};
    use super::*;

    /// The time that 20,000 simulated steps take, over the least that they could.
    fn regret(strategies: &[Sharing], micros: impl Fn(usize, Sharing) -> u64) -> f64 {
        let (mut autotuner, mut taken, mut least) = (Autotuner::new(strategies.to_vec()), 0, 0);
        for step in 0..20_000 {
            let time = micros(step, autotuner.sharing());
            autotuner.record(64, Duration::from_micros(time));
            taken += time;
            least += strategies.iter().map(|&strategy| micros(step, strategy)).min().unwrap();
        }
        taken as f64 / least as f64
    }

    #[test]
    fn it_stays_within_three_percent_of_the_best_strategy() {
        for strategies in [[Alone, Chunks, Products], [Chunks, Products, Alone]] {
            for times in [[100, 55, 70], [40, 160, 90], [5000, 2600, 900], [20, 21, 22]] {
                let regret = regret(&strategies, |_, strategy| times[strategy as usize]);
                assert!(regret < 1.03, "{regret} for {times:?}");
            }
        }
    }

    #[test]
    fn it_follows_when_the_best_strategy_changes() {
        let shared = |step| if (5000..12_000).contains(&step) { 300 } else { 55 };
        let regret = regret(
            &[Chunks, Alone],
            |step, strategy| if strategy == Alone { 100 } else { shared(step) },
        );
        assert!(regret < 1.05, "{regret}");
    }
}
