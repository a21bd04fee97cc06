//! The text of a number with a 1 for each significant digit, such as `$1,111.11` or `0.011e-01`.
//!
//! A column has few masks, so the work of telling a notation is done once for each. The digits of an
//! exponent are masked too, since the value tells them.

use std::ops::Range;

use arrayvec::ArrayVec;

use crate::cell::number::{self, LONGEST, Notation};

/// The sizes at which an `f64` surely keeps 15 digits.
const SIZES: Range<f64> = 1e-300..1e300;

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
    /// Whether the text parses as it is.
    is_bare: bool,
}

/// Writes the mask of `cell` at the start of `mask`.
#[inline]
pub(super) fn fill(mask: &mut [u8], cell: &str) {
    let mut is_significant = false;
    for (masked, byte) in mask.iter_mut().zip(cell.bytes()) {
        is_significant =
            (is_significant | matches!(byte, b'1'..=b'9')) & !byte.is_ascii_alphabetic();
        *masked = if is_significant & byte.is_ascii_digit() { b'1' } else { byte };
    }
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
        let is_bare = text.parse::<f64>().is_ok();
        Some(Self { text: text.into(), notation, significand, exponent, last_power, is_bare })
    }

    /// The value of a `cell` that has this mask, unless it is too large or too small.
    #[inline]
    pub fn value(&self, cell: &str) -> Option<f64> {
        if self.significand.is_empty() {
            return Some(self.notation.value);
        }
        let value = if self.is_bare { fast_float2::parse(cell).ok() } else { self.undress(cell) };
        value.filter(|value| SIZES.contains(&value.abs()))
    }

    fn undress(&self, cell: &str) -> Option<f64> {
        let power =
            self.last_power.checked_add(cell[self.exponent.clone()].parse().unwrap_or(0))?;
        let digits = cell[self.significand.clone()].bytes().filter(u8::is_ascii_digit);
        let mut bare = ArrayVec::<u8, { LONGEST + 5 }>::from_iter(digits);
        let digit = |unit: i32| b'0' + (power.abs().min(999) / unit % 10) as u8;
        let sign = if power < 0 { b'-' } else { b'+' };
        bare.try_extend_from_slice(&[b'e', sign, digit(100), digit(10), digit(1)]).ok()?;
        fast_float2::parse(&bare).ok().map(|size: f64| size.copysign(self.notation.value))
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
