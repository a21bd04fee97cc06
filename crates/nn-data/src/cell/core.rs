//! The part of a number that a [`Batch`](super::digits::Batch) can scan: what is left without the
//! sign, leading zeros, surplus decimals and the exponent.

use super::digits::Span;
use super::powers::scaled;

/// Nineteen digits and a mark.
const LONGEST_CORE: usize = 20;
/// The bits for each fact in a [shape](Core::shape).
const FACT_BITS: usize = 6;

/// What a cell has around its core.
pub(super) struct Core {
    is_negative: bool,
    /// Whether decimals follow the core.
    is_cut: bool,
    exponent: i32,
    outer_shape: u64,
}

impl Core {
    /// With the span of the core, unless that is the whole cell but for a minus.
    #[inline(always)]
    pub fn of(text: &str, span: Span) -> Option<(Self, Span)> {
        let cell = Some(span.bytes(text)).filter(|cell| cell.len() < 1 << FACT_BITS)?;
        let (is_negative, has_plus) = (*cell.first()? == b'-', cell[0] == b'+');
        let sign = usize::from(is_negative | has_plus);
        let (end, exponent, exponent_shape) = exponent(cell).unwrap_or((cell.len(), 0, 0));
        let mut digits = cell.get(sign..end)?;
        while let [b'0', b'0'..=b'9', ..] = digits {
            digits = &digits[1..];
        }
        let (core, surplus) = digits.split_at(digits.len().min(LONGEST_CORE));
        if (core.len() + usize::from(is_negative) == cell.len())
            || *core.first()? == b'-'
            || !surplus.iter().all(u8::is_ascii_digit)
        {
            return None;
        }
        let start = end - digits.len();
        let facts = [sign + usize::from(has_plus), start, end];
        let outer_shape = with_facts(exponent_shape, facts);
        let start = span.start as usize + start;
        let around = Self { is_negative, is_cut: !surplus.is_empty(), exponent, outer_shape };
        Some((around, Span::new(start, start + core.len())))
    }

    /// The value of the cell, given the `digits` of the core and how many are `decimals`.
    #[inline(always)]
    pub fn value(&self, digits: u64, decimals: u64) -> Option<f64> {
        let power = self.exponent - decimals as i32;
        let size = scaled(digits, power)?;
        // With surplus decimals the value is somewhere short of the next digit.
        let is_sure = !self.is_cut || scaled(digits + 1, power) == Some(size);
        // The shape of a zero must tell all its text.
        (is_sure && (digits != 0 || self.exponent == 0))
            .then_some(f64::from_bits(size.to_bits() | u64::from(self.is_negative) << 63))
    }

    /// A number that cells share only if they differ in nothing but their significant digits.
    #[inline(always)]
    pub fn shape(&self, digits: u64, spelling: u64) -> u64 {
        with_facts(self.outer_shape, [digit_count(digits), spelling as usize])
    }
}

/// Where the exponent of `cell` starts, its value and its shape.
#[inline(always)]
fn exponent(cell: &[u8]) -> Option<(usize, i32, u64)> {
    let length = cell.iter().rev().take(5).position(|byte| !byte.is_ascii_digit())?;
    let (rest, digits) = cell.split_at(cell.len() - length);
    let (sign, rest) = match rest {
        [rest @ .., sign @ (b'+' | b'-')] => (*sign, rest),
        _ => (0, rest),
    };
    let [mantissa @ .., letter @ (b'E' | b'e')] = rest else { return None };
    let size = digits.iter().fold(0, |size, digit| 10 * size + i32::from(digit - b'0'));
    let facts = [sign.into(), usize::from(*letter == b'e'), length, digit_count(size as u64)];
    let exponent = if sign == b'-' { -size } else { size };
    (length > 0).then(|| (mantissa.len(), exponent, with_facts(0, facts)))
}

#[inline(always)]
fn with_facts<const N: usize>(shape: u64, facts: [usize; N]) -> u64 {
    facts.into_iter().fold(shape, |shape, fact| shape << FACT_BITS | fact as u64)
}

/// The significant digits of `number`, with no branch, unlike [`u64::ilog10`].
#[inline(always)]
fn digit_count(number: u64) -> usize {
    static TENS: [u64; 20] = {
        let (mut tens, mut n) = ([1; 20], 1);
        while n < tens.len() {
            tens[n] = 10 * tens[n - 1];
            n += 1;
        }
        tens
    };
    // 1233 / 4096 is about log10(2).
    let at_least = (u64::BITS - number.leading_zeros()) as usize * 1233 / 4096;
    at_least + usize::from(number >= TENS[at_least])
}
