//! What dates have beyond numbers: their place in the day, the week and the year.

use serde::{Deserialize, Serialize};

use crate::RowSet;

/// A period of the calendar. It is cut into `n` [parts](Self::parts), and a date `x` (or the fill)
/// has a feature for each `k` below `n`, which peaks where that part begins:
///
/// ```text
/// phase = n (t - floor(t)), where t = x / days, in f64
/// feature = max(0, 1 - min(|phase - k|, n - |phase - k|))
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Cycle {
    /// The time of day.
    Day,
    /// The day of the week, from Thursday.
    Week,
    /// The season.
    Year,
}

impl Cycle {
    /// Its length.
    pub fn days(self) -> f64 {
        match self {
            Self::Day => 1.0,
            Self::Week => 7.0,
            Self::Year => 365.2425,
        }
    }

    /// The number of its features.
    pub fn parts(self) -> usize {
        match self {
            Self::Day => 24,
            Self::Week => 7,
            Self::Year => 12,
        }
    }

    pub(crate) fn phase(self, date: f64) -> f64 {
        let turns = date / self.days();
        self.parts() as f64 * (turns - turns.floor())
    }
}

/// The cycles that the dates go through at least twice, in steps that are fine enough to show them and
/// with enough rows to learn them from. The first of each month says nothing of weekdays.
pub(super) fn cycles(dates: &[f64], [first, last]: [f64; 2]) -> Vec<Cycle> {
    let mut sorted = RowSet::All(dates.len()).sample(1 << 16).of(dates).into_owned();
    sorted.sort_unstable_by(f64::total_cmp);
    let steps = sorted.windows(2).map(|pair| pair[1] - pair[0]).filter(|&step| step > 0.0);
    let finest = steps.fold(f64::INFINITY, f64::min);
    let shows = |cycle: &Cycle| {
        let part = |&date: &f64| cycle.phase(date) as usize;
        last - first >= 1.9 * cycle.days()
            && finest < 0.9 * cycle.days()
            && dates.len() >= 4 * cycle.parts()
            && dates.iter().any(|date| part(date) != part(&dates[0]))
    };
    [Cycle::Day, Cycle::Week, Cycle::Year].into_iter().filter(shows).collect()
}
