//! Finds out, by the clock, how steps are best shared among threads.
//!
//! No formula can tell: the same step may run twice as fast on two cores that share a cache, and
//! twice as slow on two that do not. Since every way gives the same bits, trying them is safe.

use std::time::Duration;

/// A way to run a step.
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
/// The best way runs this many times as long as its last challenger wasted.
const PATIENCE: f64 = 100.0;
/// It also runs at least this many steps, and this long.
const SHORTEST_REIGN: (usize, Duration) = (24, Duration::from_millis(1));

#[derive(Clone, Copy)]
enum Phase {
    Reign { length: Duration },
    WarmUp,
    Trial,
}

/// Steps that ran one way.
#[derive(Clone, Copy, Default)]
struct Tally {
    steps: usize,
    rows: usize,
    time: Duration,
}

impl Tally {
    fn seconds_per_row(self) -> f64 {
        self.time.as_secs_f64() / self.rows as f64
    }
}

pub(crate) struct Governor {
    /// The best so far comes first, and its next challenger second.
    ways: Vec<Sharing>,
    phase: Phase,
    tally: Tally,
    /// The best way's time for a row.
    pace: f64,
    /// Seconds that the challenger has lost against that pace.
    wasted: f64,
}

impl Governor {
    /// Starts with the first of `ways`.
    pub fn new(ways: Vec<Sharing>) -> Self {
        let phase = Phase::Reign { length: Duration::ZERO };
        Self { ways, phase, tally: Tally::default(), pace: 0.0, wasted: 0.0 }
    }

    /// Whether steps are worth timing.
    #[inline]
    pub fn has_choice(&self) -> bool {
        self.ways.len() > 1
    }

    /// How to run the next step.
    #[inline]
    pub fn sharing(&self) -> Sharing {
        self.ways[usize::from(!matches!(self.phase, Phase::Reign { .. }))]
    }

    /// Notes that the step took `time` for `rows` rows.
    pub fn record(&mut self, rows: usize, time: Duration) {
        let Tally { steps, rows: earlier, time: before } = self.tally;
        let tally = Tally { steps: steps + 1, rows: earlier + rows, time: before + time };
        let lost = tally.time.as_secs_f64() - tally.rows as f64 * self.pace;
        self.tally = tally;
        self.phase = match self.phase {
            Phase::Reign { length } => {
                if tally.steps < SHORTEST_REIGN.0 || tally.time < length.max(SHORTEST_REIGN.1) {
                    return;
                }
                self.pace = tally.seconds_per_row();
                Phase::WarmUp
            }
            _ if tally.time < PHASE => return,
            Phase::WarmUp => {
                self.wasted = lost.max(0.0);
                Phase::Trial
            }
            Phase::Trial if lost < 0.0 => {
                self.ways.rotate_left(1);
                Phase::Reign { length: Duration::ZERO }
            }
            Phase::Trial => {
                self.ways[1..].rotate_left(1);
                Phase::Reign { length: Duration::from_secs_f64(PATIENCE * (self.wasted + lost)) }
            }
        };
        self.tally = Tally::default();
    }
}

#[cfg(test)]
mod tests {
    use super::Sharing::{Alone, Chunks, Products};
    use super::*;

    /// The time that 20,000 simulated steps take, over the least that they could.
    fn regret(ways: &[Sharing], micros: impl Fn(usize, Sharing) -> u64) -> f64 {
        let (mut governor, mut taken, mut least) = (Governor::new(ways.to_vec()), 0, 0);
        for step in 0..20_000 {
            let time = micros(step, governor.sharing());
            governor.record(64, Duration::from_micros(time));
            taken += time;
            least += ways.iter().map(|&way| micros(step, way)).min().unwrap();
        }
        taken as f64 / least as f64
    }

    #[test]
    fn it_stays_within_three_percent_of_the_best_way() {
        for ways in [[Alone, Chunks, Products], [Chunks, Products, Alone]] {
            for times in [[100, 55, 70], [40, 160, 90], [5000, 2600, 900], [20, 21, 22]] {
                let regret = regret(&ways, |_, way| times[way as usize]);
                assert!(regret < 1.03, "{regret} for {times:?}");
            }
        }
    }

    #[test]
    fn it_follows_when_the_best_way_changes() {
        let shared = |step| if (5000..12_000).contains(&step) { 300 } else { 55 };
        let regret =
            regret(&[Chunks, Alone], |step, way| if way == Alone { 100 } else { shared(step) });
        assert!(regret < 1.05, "{regret}");
    }
}
