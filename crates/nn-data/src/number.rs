//! Numbers as text.

use std::fmt;

use crate::record::Record;
use crate::{ErrorKind, Excerpt};

/// Displays a number in the fewest digits that read back as the same bits.
///
/// ```
/// use nn_data::Exact;
/// assert_eq!(format!("{} {} {}", Exact(3.0), Exact(0.05), Exact(1e-300)), "3 0.05 1e-300");
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Exact(pub f64);

impl fmt::Display for Exact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plain = self.0 == 0.0 || (1e-5..1e16).contains(&self.0.abs());
        if plain { write!(f, "{}", self.0) } else { write!(f, "{:e}", self.0) }
    }
}

/// The value of a cell, finite or not, taking a point or a comma as the decimal mark.
#[inline]
pub(crate) fn parse(cell: &str) -> Option<f64> {
    cell.parse().ok().or_else(|| cell.contains(',').then(|| cell.replace(',', ".").parse().ok())?)
}

/// Why a cell that gave no finite number did not.
pub(crate) fn fault(cell: &str) -> ErrorKind {
    match parse(cell) {
        Some(_) => ErrorKind::NotFinite(Excerpt::new(cell)),
        None if cell.is_empty() => ErrorKind::Blank,
        None => ErrorKind::NotANumber(Excerpt::new(cell)),
    }
}

/// A character that sets off decimals in some countries and thousands in others.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mark {
    Point,
    Comma,
}

impl Mark {
    /// The mark of a number that reads both ways, as `1,234` does and `0,234` or `1,23` do not.
    #[inline]
    pub fn if_ambiguous(number: &str) -> Option<Self> {
        let (whole, [mark, decimals @ ..]) = number.as_bytes().split_last_chunk::<4>()?;
        let mark = match mark {
            b'.' => Self::Point,
            b',' => Self::Comma,
            _ => return None,
        };
        let ([b'-' | b'+', whole @ ..] | whole) = whole;
        let grouped = matches!(whole, [b'1'..=b'9', ..]) && whole.len() <= 3;
        (grouped && decimals.iter().all(u8::is_ascii_digit)).then_some(mark)
    }
}

/// The marks that a file has used for what can only be decimals.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Notation {
    point: bool,
    comma: bool,
}

impl Notation {
    pub fn observe(&mut self, record: &Record) {
        let shows = |mark: char| {
            record.iter().any(|cell| {
                cell.contains(mark) && Mark::if_ambiguous(cell).is_none() && parse(cell).is_some()
            })
        };
        if self.point {
            return;
        }
        self.point = record.text.contains('.') && shows('.');
        // Counting commas is much quicker than looking into every cell.
        let commas = || memchr::memchr_iter(b',', record.text.as_bytes()).count();
        let only_separators = || {
            let first = record.cells.first().and_then(|cell| record.text.as_bytes().get(cell.end));
            first == Some(&b',') && commas() + 1 == record.cells.len()
        };
        self.comma = self.comma || (record.text.contains(',') && !only_separators() && shows(','));
    }

    /// The mark that may be taken for decimals in a number that reads both ways.
    pub fn decimal_mark(self) -> Mark {
        if self.comma && !self.point { Mark::Comma } else { Mark::Point }
    }
}
