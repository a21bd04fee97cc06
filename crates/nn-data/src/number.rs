//! Numbers as text.

use std::cell::Cell;
use std::fmt;

use crate::record::Record;
use crate::{ErrorKind, Excerpt};

/// Displays an `f64` or `f32` in the fewest digits that read back as the same bits.
///
/// ```
/// use nn_data::Exact;
/// assert_eq!(format!("{} {} {}", Exact(3.0), Exact(0.05), Exact(1e-300)), "3 0.05 1e-300");
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Exact<F = f64>(pub F);

impl<F: Copy + Into<f64> + fmt::Display + fmt::LowerExp> fmt::Display for Exact<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = self.0.into().abs();
        let plain = size == 0.0 || (1e-5..1e16).contains(&size);
        if plain { write!(f, "{}", self.0) } else { write!(f, "{:e}", self.0) }
    }
}

/// The value of a cell, finite or not, taking a point or a comma as the decimal mark.
#[inline]
pub(crate) fn parse(cell: &str) -> Option<f64> {
    cell.parse().ok().or_else(|| cell.contains(',').then(|| cell.replace(',', ".").parse().ok())?)
}

/// The quick way to the commonest cells: an optional minus, then at most eight bytes of digits and
/// one point. The cell is the first `length` bytes of `text`. Anything else, and any number with
/// an ambiguous [`Mark`], gives `None` and is left to [`parse`].
///
/// The bytes are handled as one word, because a loop would mispredict every change of length.
#[inline]
pub(crate) fn parse_short(text: &[u8], length: usize) -> Option<f64> {
    const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
    const POWERS_OF_TEN: [f64; 8] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7];
    let sign = usize::from(*text.first()? == b'-');
    let length = length.checked_sub(sign).filter(|length| (1..=8).contains(length))?;
    // A byte for each digit's value, the last digit in the top byte, and zeros before the first.
    let word = u64::from_le_bytes(*text[sign..].first_chunk()?);
    let mut digits = (word ^ (EACH_BYTE * u64::from(b'0'))) << (8 * (8 - length));
    let others = (digits.wrapping_add(EACH_BYTE * 0x76) | digits) & (EACH_BYTE * 0x80);
    let mut decimals = 0;
    if others != 0 {
        let shift = others.trailing_zeros() - 7;
        decimals = 7 - shift as usize / 8;
        let is_point = others.is_power_of_two() && (digits >> shift) as u8 == b'.' ^ b'0';
        if !is_point || decimals == 0 || decimals == 3 {
            return None;
        }
        // Close the gap that the point leaves.
        digits = (digits & (u64::MAX << (shift + 8))) | (digits & !(u64::MAX << shift)) << 8;
    }
    // Join neighbours into numbers of two, four and eight digits.
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    let whole = fours.wrapping_mul(10_000).wrapping_add(fours >> 32) as u32;
    // Both operands are exact, so the quotient is correctly rounded.
    let value = f64::from(whole) / POWERS_OF_TEN[decimals];
    Some(f64::from_bits(value.to_bits() | (sign as u64) << 63))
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
pub enum Mark {
    /// As in `2.5`.
    Point,
    /// As in `2,5`.
    Comma,
}

impl Mark {
    /// The mark of a number that reads both ways, as `1,234` does and `0,234` or `1,23` do not.
    #[inline]
    pub(crate) fn if_ambiguous(number: &str) -> Option<Self> {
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

/// What is known of a file's decimal mark.
#[derive(Clone, Debug, Default)]
pub(crate) struct Notation {
    /// The mark that the user gave.
    pub stated: Option<Mark>,
    /// Whether the separator is one that countries with decimal commas use.
    pub doubts_points: bool,
    /// The mark that has been taken for decimals in a streamed number that reads both ways.
    pub taken: Cell<Option<Mark>>,
    /// The marks that the file has used for what can only be decimals.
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
        if self.point || self.stated.is_some() {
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
    pub fn decimal_mark(&self) -> Option<Mark> {
        self.stated.or(match (self.point, self.comma) {
            (false, true) => Some(Mark::Comma),
            (false, false) if self.doubts_points => None,
            _ => Some(Mark::Point),
        })
    }
}
