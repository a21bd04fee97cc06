//! The text of a number with a 1 for each significant digit, such as `$1,111.11` or `0.011e-01`.
//!
//! A column has few masks, so the work of telling a notation is done once for each. The digits of an
//! exponent are masked too, since the value tells them.

use std::ops::Range;

use crate::cell::number::{self, LONGEST, Notation};
use crate::cell::powers::scaled;

/// The sizes at which an `f64` surely keeps 15 digits.
const SIZES: Range<f64> = 1e-300..1e300;
/// Those of a currency and of an exponent.
const MOST_LETTERS: usize = 4;

#[derive(Clone, Debug)]
pub(super) struct Mask {
    pub text: String,
    /// Of the mask itself, whose value has the sign of every number that it fits.
    pub notation: Notation,
    /// Where the digits are from the first that is not 0, and where those of any exponent are.
    significand: Range<usize>,
    exponent: Range<usize>,
    /// The power of ten of the last significant digit, before the exponent counts.
    last_power: i32,
}

/// The mask of `cell`, and then zeros. `None` if it is too long or has too many letters for a number.
#[inline]
pub(super) fn of(cell: &str) -> Option<[u8; LONGEST]> {
    let (mut mask, mut is_significant, mut letters) = ([0; LONGEST], false, 0);
    for (masked, byte) in mask.get_mut(..cell.len())?.iter_mut().zip(cell.bytes()) {
        let is_letter = byte.is_ascii_alphabetic();
        is_significant = (is_significant | matches!(byte, b'1'..=b'9')) & !is_letter;
        *masked = if is_significant & byte.is_ascii_digit() { b'1' } else { byte };
        letters += usize::from(is_letter);
        if letters > MOST_LETTERS {
            return None;
        }
    }
    Some(mask)
}

impl Mask {
    /// `None` unless `text` is a number whose whole digits an `f64` keeps apart.
    pub fn new(text: &str) -> Option<Self> {
        let notation = number::parse(text)?;
        let first = text.find(|c: char| c.is_ascii_digit())?;
        let end = text[first..].find(|c: char| c.is_ascii_alphabetic());
        let end = end.map_or(text.len(), |length| first + length);
        let significand = text[..end].find('1').unwrap_or(end)..end;
        let exponent = match text.rfind(|c: char| c.is_ascii_digit())? {
            last if last > end => end + 1..last + 1,
            _ => end..end,
        };
        let count = |part: &str| part.matches('1').count() as i32;
        let whole_part = text[..end].split(['.', ',']).next().filter(|_| !notation.grouped);
        let last_power = match (count(&text[..end]), notation.value.abs()) {
            (0, _) => 0,
            _ if count(whole_part.unwrap_or(&text[..end])) > 15 => return None,
            (digits, size) if SIZES.contains(&size) => {
                size.log10().round() as i32 + 1
                    - digits
                    - text[exponent.clone()].parse().unwrap_or(0)
            }
            _ => return None,
        };
        Some(Self { text: text.into(), notation, significand, exponent, last_power })
    }

    /// The value of a `cell` that has this mask, unless it is too large or too small.
    #[inline]
    pub fn value(&self, cell: &str) -> Option<f64> {
        let power =
            self.last_power.checked_add(cell[self.exponent.clone()].parse().unwrap_or(0))?;
        let digits = || cell[self.significand.clone()].bytes().filter(u8::is_ascii_digit);
        let append = |all: u64, digit: u8| all.checked_mul(10)?.checked_add((digit - b'0').into());
        let size = match digits().try_fold(0, append) {
            Some(0) => return Some(self.notation.value),
            whole => whole.and_then(|whole| scaled(whole, power)).or_else(|| {
                format!("{}e{power}", String::from_iter(digits().map(char::from))).parse().ok()
            })?,
        };
        SIZES.contains(&size).then_some(size.copysign(self.notation.value))
    }

    /// The text of a number that has this mask.
    pub fn write(&self, value: f64) -> String {
        let count = self.text[self.significand.clone()].matches('1').count();
        let Some(decimals) = count.checked_sub(1) else { return self.text.clone() };
        let scientific = format!("{:.decimals$e}", value.abs());
        let (digits, first_power) = scientific.split_once('e').unwrap_or_default();
        let power = first_power.parse().unwrap_or(0) - decimals as i32 - self.last_power;
        // A long `0.999…` or `0.1000…` may be across a power of ten from its nearest `f64`, which only
        // an exponent can show.
        let (digits, rest) = match power {
            ..=-1 if self.exponent.is_empty() => ("1", '0'),
            1.. if self.exponent.is_empty() => ("", '9'),
            _ => (digits, '0'),
        };
        let mut digits = digits.chars().filter(char::is_ascii_digit);
        let fill = |c| if c == '1' { digits.next().unwrap_or(rest) } else { c };
        let mut text = String::from_iter(self.text.chars().map(fill));
        let width = text[self.exponent.clone()].trim_start_matches(['+', '-']).len();
        if width > 0 {
            let places = self.exponent.end - width..self.exponent.end;
            text.replace_range(places, &format!("{:0width$}", power.abs()));
        }
        text
    }
}
