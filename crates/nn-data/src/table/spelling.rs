//! How the numbers of a column were written, in a byte for each or less.
//!
//! A value and its spelling give back the cell's text, so `250.00` and `0117` can still be labels.

use hashbrown::HashMap;

use super::mask::{self, Mask};
use super::texts::{Absent, Dictionary};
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

/// A bit for each code.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SpellingSet(pub [u64; 4]);

impl SpellingSet {
    pub const NONE: Self = Self([0; 4]);

    #[inline(always)]
    pub fn with(self, Spelling(code): Spelling) -> Self {
        let bit = |word| u64::from(word == usize::from(code / 64)) << (code % 64);
        Self(std::array::from_fn(|word| self.0[word] | bit(word)))
    }
}

#[derive(Clone, Debug, Default)]
struct Masks {
    texts: Dictionary,
    all: Vec<Mask>,
    /// The spelling of each shape that a [`digits::Batch`] has found.
    of_shapes: HashMap<u64, Spelling>,
}

impl Masks {
    /// The index of a new mask, if it is that of a number and a code is left for it.
    fn add(&mut self, text: &[u8], absent: Absent) -> Option<u32> {
        let has_room = self.all.len() < 256 - Spelling::FIRST_MASK;
        let text = str::from_utf8(text).ok().filter(|_| has_room)?;
        self.all.push(Mask::new(text)?);
        Some(self.texts.add(text, absent))
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Spellings {
    /// Those that some row has had.
    used: SpellingSet,
    /// Each row's code, unless only one is used. A row of text has any.
    each: Vec<u8>,
    masks: Option<Box<Masks>>,
}

impl Spellings {
    pub fn used(&self) -> impl Iterator<Item = Spelling> + use<> {
        let (mut used, mut word) = (self.used.0, 0);
        std::iter::from_fn(move || {
            word = (word..4).find(|&word| used[word] != 0)?;
            let bit = used[word].trailing_zeros();
            used[word] &= used[word] - 1;
            Some(Spelling((64 * word as u32 + bit) as u8))
        })
    }

    #[inline]
    pub fn has(&self, Spelling(code): Spelling) -> bool {
        self.used.0[usize::from(code / 64)] >> (code % 64) & 1 == 1
    }

    /// Whether each number came as one, and none as text, a date or a time.
    #[inline]
    pub fn are_stored(&self) -> bool {
        matches!(self.used.0, [0, 0..=3, 0, 0])
    }

    #[inline]
    pub fn get(&self, row: usize) -> Spelling {
        self.each.get(row).map_or_else(|| self.first(), |&code| Spelling(code))
    }

    /// Those of so many `rows` that have this spelling, and any rows of text.
    pub fn rows_of(&self, spelling: Spelling, rows: usize) -> impl Iterator<Item = usize> {
        let all = if self.each.is_empty() && self.has(spelling) { 0..rows } else { 0..0 };
        let each: &[u8] = if self.has(spelling) { &self.each } else { &[] };
        all.chain(memchr::memchr_iter(spelling.0, each))
    }

    /// Makes room, if it can, for as many rows as are `expected`.
    pub fn reserve(&mut self, expected: usize) {
        if !self.each.is_empty() && self.each.capacity() < expected {
            self.each.try_reserve_exact(expected + expected / 2 - self.each.len()).ok();
        }
    }

    fn first(&self) -> Spelling {
        self.used().next().unwrap_or(Spelling::WHOLE)
    }

    /// Notes that the codes in `more` occur after this many `rows`. If the column has several by
    /// now, this gives the list to which the caller must add those of the new rows.
    #[inline(always)]
    pub fn admit(&mut self, rows: usize, more: SpellingSet) -> Option<&mut Vec<u8>> {
        let used = std::array::from_fn(|word| self.used.0[word] | more.0[word]);
        let is_mixed = used.iter().map(|bits| bits.count_ones()).sum::<u32>() > 1;
        if is_mixed && self.each.len() < rows {
            let filler = self.first().0;
            self.each.resize(rows, filler);
        }
        self.used = SpellingSet(used);
        is_mixed.then_some(&mut self.each)
    }

    #[inline]
    pub fn push(&mut self, row: usize, spelling: Spelling) {
        if let Some(each) = self.admit(row, SpellingSet::NONE.with(spelling)) {
            each.push(spelling.0);
        }
    }

    /// Adds the `count` rows of `below` after this many `rows`. Returns the spellings for which
    /// there is no code left.
    pub fn append(&mut self, rows: usize, below: &Self, count: usize) -> Vec<Spelling> {
        let (mut moved, mut more) = ([0; 256], SpellingSet::NONE);
        let mut refused = Vec::new();
        for old in below.used() {
            let new = below.mask(old).map_or(Some(old), |mask| {
                self.find_mask(mask.text.as_bytes(), mask.text.as_bytes())
            });
            let Some(new) = new else {
                refused.push(old);
                continue;
            };
            moved[usize::from(old.0)] = new.0;
            more = more.with(new);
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
            self.used = SpellingSet::NONE;
        }
    }

    #[inline]
    fn mask(&self, Spelling(code): Spelling) -> Option<&Mask> {
        self.masks.as_ref()?.all.get(usize::from(code).checked_sub(Spelling::FIRST_MASK)?)
    }

    /// What a spelling other than plain digits shows of its numbers.
    #[inline]
    pub fn notation(&self, spelling: Spelling) -> Option<&Notation> {
        self.mask(spelling).map(|mask| &mask.notation)
    }

    /// The spelling of a `cell` that has this `shape`.
    #[inline(always)]
    pub fn of_shape<'c>(&mut self, shape: u64, cell: impl Fn() -> &'c str) -> Option<Spelling> {
        if let Some(&known) = self.masks.as_ref().and_then(|masks| masks.of_shapes.get(&shape)) {
            return Some(known);
        }
        let (_, spelling) = self.read(cell())?;
        self.masks.as_mut()?.of_shapes.insert(shape, spelling);
        Some(spelling)
    }

    /// The value and the spelling of a trimmed cell, if it is a number whose text they give back.
    #[inline]
    pub fn read(&mut self, cell: &str) -> Option<(f64, Spelling)> {
        if !number::may_be_number(cell) {
            return None;
        }
        let masked = mask::of(cell)?;
        let spelling = self.find_mask(&masked[..cell.len()], &masked)?;
        match self.mask(spelling)?.value(cell)? {
            // A zero does not tell its exponent, as in `0E-8`, so it is its own mask.
            zero @ 0.0 => Some((zero, self.find_mask(cell.as_bytes(), cell.as_bytes())?)),
            value => Some((value, spelling)),
        }
    }

    #[inline(always)]
    fn find_mask(&mut self, text: &[u8], onward: &[u8]) -> Option<Spelling> {
        let masks = self.masks.get_or_insert_default();
        let index = masks.texts.find(text, onward).map_or_else(|it| masks.add(text, it), Some)?;
        Some(Spelling((Spelling::FIRST_MASK as u32 + index) as u8))
    }

    /// The text of a number.
    pub fn write(&self, value: f64, spelling: Spelling) -> String {
        if let Some(mask) = self.mask(spelling) {
            return mask.write(value);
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
