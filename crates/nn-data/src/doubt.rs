//! Numbers such as `1,234`, whose mark may set off decimals or thousands.

use crate::Mark;
use crate::number::Number;

/// How a number that reads both ways was written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Doubt {
    Point,
    Comma,
    PointPercent,
    CommaPercent,
}

impl Doubt {
    #[inline(always)]
    pub fn of(number: &Number) -> Option<Self> {
        Some(match (number.doubt?, number.percent) {
            (Mark::Point, false) => Self::Point,
            (Mark::Comma, false) => Self::Comma,
            (Mark::Point, true) => Self::PointPercent,
            (Mark::Comma, true) => Self::CommaPercent,
        })
    }

    pub fn mark(self) -> Mark {
        if matches!(self, Self::Point | Self::PointPercent) { Mark::Point } else { Mark::Comma }
    }

    fn is_percent(self) -> bool {
        matches!(self, Self::PointPercent | Self::CommaPercent)
    }

    /// What the digits are divided by.
    fn divisor(self, as_thousands: bool) -> f64 {
        (if as_thousands { 1.0 } else { 1e3 }) * if self.is_percent() { 1e2 } else { 1.0 }
    }

    /// The value under the other reading. It has six digits at most, so nothing is lost.
    pub fn flip(self, value: f64, was_thousands: bool) -> f64 {
        (value * self.divisor(was_thousands)).round() / self.divisor(!was_thousands)
    }

    /// The text of the cell whose value as a decimal is `value`.
    pub fn spell(self, value: f64) -> String {
        let text = format!("{:.3}", (value * self.divisor(false)).round() / 1e3);
        let text = if self.mark() == Mark::Comma { text.replace('.', ",") } else { text };
        if self.is_percent() { text + "%" } else { text }
    }
}

/// Changes which marks the doubtful `cells` take for thousands separators.
pub(crate) fn reread(cells: &mut [f64], doubts: &[Option<Doubt>], from: [bool; 2], to: [bool; 2]) {
    if from == to {
        return;
    }
    for (cell, doubt) in cells.iter_mut().zip(doubts) {
        if let Some(doubt) = doubt
            && let mark = doubt.mark() as usize
            && from[mark] != to[mark]
        {
            *cell = doubt.flip(*cell, from[mark]);
        }
    }
}
