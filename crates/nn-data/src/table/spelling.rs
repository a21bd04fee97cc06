//! How the numbers of a column were written, in a byte for each or less.
//!
//! A value and its spelling give back the cell's text, so `250.00` and `0117` can still be labels.

use std::fmt::Write;

use arrayvec::ArrayString;

use super::texts::Dictionary;
use crate::cell::number::{self, Notation};
use crate::cell::{date, digits, time};
use crate::{Exact, Mark};

/// The way in which one number was written. Codes under 64 are those of [`digits::spelling`], and
/// those from [`Self::FIRST_MASK`] on count a column's [`Mask`]s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Spelling(pub u8);

impl Spelling {
    /// Digits alone.
    pub const WHOLE: Self = Self(0);
    /// It came as an `f64` or an `f32`, and was never text.
    pub const DOUBLE: Self = Self(64);
    pub const SINGLE: Self = Self(65);
    /// It came as a date or a time, in days.
    pub const DATE: Self = Self(66);
    pub const TIME: Self = Self(67);
    const FIRST_MASK: usize = 68;

    /// For digits with a mark: that mark, the digits after it, and whether any come before it.
    pub fn decimals(self) -> Option<(Mark, usize, bool)> {
        (1..64).contains(&self.0).then(|| digits::unpack_spelling(self.0))
    }
}

/// A number's text with a 1 for each significant digit, such as `$1,111.11` or `0.011e-07`.
#[derive(Clone, Debug)]
struct Mask {
    /// Of the mask itself, whose value has the sign of every number that it fits.
    notation: Notation,
    /// The power of ten of the last significant digit, and that as text.
    exponent: i32,
    suffix: ArrayString<8>,
}

#[derive(Clone, Debug, Default)]
struct Masks {
    texts: Dictionary,
    all: Vec<Mask>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Spellings {
    /// A bit for each code that some row has had.
    used: [u64; 4],
    /// Each row's code, unless only one is used. A row of text has any.
    each: Vec<u8>,
    masks: Option<Box<Masks>>,
}

impl Spellings {
    pub fn used(&self) -> impl Iterator<Item = Spelling> + use<> {
        let (mut used, mut word) = (self.used, 0);
        std::iter::from_fn(move || {
            word = (word..4).find(|&word| used[word] != 0)?;
            let bit = used[word].trailing_zeros();
            used[word] &= used[word] - 1;
            Some(Spelling((64 * word as u32 + bit) as u8))
        })
    }

    #[inline]
    pub fn has(&self, Spelling(code): Spelling) -> bool {
        self.used[usize::from(code / 64)] >> (code % 64) & 1 == 1
    }

    /// Whether each number came as one, and none as text, a date or a time.
    #[inline]
    pub fn are_stored(&self) -> bool {
        matches!(self.used, [0, 0..=3, 0, 0])
    }

    #[inline]
    pub fn get(&self, row: usize) -> Spelling {
        self.each.get(row).map_or_else(|| self.first(), |&code| Spelling(code))
    }

    fn first(&self) -> Spelling {
        self.used().next().unwrap_or(Spelling::WHOLE)
    }

    /// Notes that the codes in `more` occur after this many `rows`. If the column has several by
    /// now, this gives the list to which the caller must add those of the new rows.
    #[inline(always)]
    pub fn admit(&mut self, rows: usize, more: [u64; 4]) -> Option<&mut Vec<u8>> {
        let used = std::array::from_fn(|word| self.used[word] | more[word]);
        let is_mixed = used.iter().map(|bits| bits.count_ones()).sum::<u32>() > 1;
        if is_mixed && self.each.len() < rows {
            let filler = self.first().0;
            self.each.resize(rows, filler);
        }
        self.used = used;
        is_mixed.then_some(&mut self.each)
    }

    #[inline]
    pub fn push(&mut self, row: usize, spelling: Spelling) {
        if let Some(each) = self.admit(row, with([0; 4], spelling)) {
            each.push(spelling.0);
        }
    }

    /// Adds the `count` rows of `below` after this many `rows`. Returns the spellings for which
    /// there is no code left.
    pub fn append(&mut self, rows: usize, below: &Self, count: usize) -> Vec<Spelling> {
        let (mut moved, mut more, mut refused) = ([0; 256], [0; 4], Vec::new());
        for old in below.used() {
            let new = below.mask(old).map_or(Some(old), |(text, _)| self.find_mask(text));
            let Some(new) = new else {
                refused.push(old);
                continue;
            };
            moved[usize::from(old.0)] = new.0;
            more = with(more, new);
        }
        if let Some(each) = self.admit(rows, more) {
            match below.used().all(|Spelling(code)| moved[usize::from(code)] == code) {
                true => each.extend_from_slice(&below.each),
                false => each.extend(below.each.iter().map(|&code| moved[usize::from(code)])),
            }
            each.resize(rows + count, moved[usize::from(below.first().0)]);
        }
        refused
    }

    /// Keeps the first `rows`. With none, no code is used any more, but the masks stay.
    pub fn truncate(&mut self, rows: usize) {
        self.each.truncate(rows);
        if rows == 0 {
            self.used = [0; 4];
        }
    }

    fn mask(&self, Spelling(code): Spelling) -> Option<(&str, &Mask)> {
        let (index, masks) = (usize::from(code).checked_sub(Spelling::FIRST_MASK)?, &self.masks);
        masks.as_ref().map(|masks| (masks.texts.texts.get(index), &masks.all[index]))
    }

    /// What a spelling other than plain digits shows of its numbers.
    #[inline]
    pub fn notation(&self, Spelling(code): Spelling) -> Option<&Notation> {
        let index = usize::from(code).checked_sub(Spelling::FIRST_MASK)?;
        Some(&self.masks.as_ref()?.all[index].notation)
    }

    /// The value and the spelling of a trimmed cell, if it is a number whose text they give back.
    #[inline]
    pub fn read(&mut self, cell: &str) -> Option<(f64, Spelling)> {
        if !number::may_be_number(cell) {
            return None;
        }
        let (mut text, mut digits) = ([0; number::LONGEST], [0; number::LONGEST + 8]);
        let text = text.get_mut(..cell.len())?;
        text.copy_from_slice(cell.as_bytes());
        let (mut count, mut whole) = (0, 0_u64);
        for byte in significant(text) {
            (digits[count], count) = (*byte, count + 1);
            whole = whole.wrapping_mul(10).wrapping_add(u64::from(*byte - b'0'));
            *byte = b'1';
        }
        let spelling = self.find_mask(str::from_utf8(text).ok()?)?;
        let Mask { notation, exponent, suffix } = self.mask(spelling)?.1;
        let size = match (count, exponent) {
            // Both operands are exact, so the result is correctly rounded.
            (..=15, -22..=0) => whole as f64 / POWERS_OF_TEN[exponent.unsigned_abs() as usize],
            _ => {
                digits[count..][..suffix.len()].copy_from_slice(suffix.as_bytes());
                fast_float2::parse(&digits[..count + suffix.len()]).ok()?
            }
        };
        Some((size.copysign(notation.value), spelling))
    }

    #[inline]
    fn find_mask(&mut self, text: &str) -> Option<Spelling> {
        let masks = self.masks.get_or_insert_default();
        let index = masks.texts.find(text, text.as_bytes()).map(Some).unwrap_or_else(|absent| {
            let has_room = masks.all.len() < 256 - Spelling::FIRST_MASK;
            masks.all.push(Mask::new(text).filter(|_| has_room)?);
            Some(masks.texts.add(text, absent))
        });
        Some(Spelling((Spelling::FIRST_MASK as u32 + index?) as u8))
    }

    /// The text of a number.
    pub fn write(&self, value: f64, spelling: Spelling) -> String {
        if let Some((mask, _)) = self.mask(spelling) {
            let mut text = Vec::from(mask);
            let places = Vec::from_iter(significant(&mut text));
            let digits = format!("{:.*e}", places.len().saturating_sub(1), value.abs());
            let digits = digits.bytes().filter(u8::is_ascii_digit);
            places.into_iter().zip(digits).for_each(|(place, digit)| *place = digit);
            return String::from_utf8_lossy(&text).into();
        }
        let Some((mark, decimals, has_whole_part)) = spelling.decimals() else {
            return match spelling {
                Spelling::SINGLE => Exact(value as f32).to_string(),
                Spelling::DATE => date::write(value),
                Spelling::TIME => time::write(value),
                _ => Exact(value).to_string(),
            };
        };
        let text = format!("{value:.decimals$}{}", if decimals == 0 { "." } else { "" });
        let text = if has_whole_part { text } else { text.replacen('0', "", 1) };
        if mark == Mark::Comma { text.replace('.', ",") } else { text }
    }
}

impl Mask {
    /// `None` unless `text` is a number whose whole digits an `f64` keeps apart.
    fn new(text: &str) -> Option<Self> {
        let (notation, digits) = (number::parse(text)?, significant(&mut Vec::from(text)).count());
        let size = notation.value.abs();
        let whole_part =
            text.split(['.', ',']).next().filter(|_| !notation.grouped).unwrap_or(text);
        let whole_digits = significant(&mut Vec::from(whole_part)).count();
        let exponent = match digits {
            0 => 0,
            _ if whole_digits > 15 => return None,
            _ if (1e-300..1e300).contains(&size) => (size * 1.01).log10().floor() as i32 + 1,
            _ => return None,
        } - digits as i32;
        let mut suffix = ArrayString::new();
        write!(suffix, "e{exponent}").ok()?;
        Some(Self { notation, exponent, suffix })
    }
}

const POWERS_OF_TEN: [f64; 23] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
    1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
];

/// The digits of a number from the first that is not 0, up to any exponent.
#[inline]
fn significant(text: &mut [u8]) -> impl Iterator<Item = &mut u8> {
    let from_digit = text.iter_mut().skip_while(|byte| !byte.is_ascii_digit());
    let mantissa = from_digit.take_while(|byte| !byte.is_ascii_alphabetic());
    mantissa.filter(|byte| byte.is_ascii_digit()).skip_while(|byte| **byte == b'0')
}

/// A set of codes, a bit for each, with one more.
#[inline(always)]
pub(super) fn with(codes: [u64; 4], Spelling(code): Spelling) -> [u64; 4] {
    std::array::from_fn(|word| {
        codes[word] | u64::from(word == usize::from(code / 64)) << (code % 64)
    })
}
