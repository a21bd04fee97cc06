//! The storage of one column, before anything is decided about it.
//!
//! A cell takes one `f64`: its value if it is a number, or else a NaN whose low bits hold the code
//! of its text. So a column of numbers with gaps is already the slice that callers want, and any
//! column can still be read as any kind.

use std::borrow::Cow;
use std::hint::select_unpredictable;
use std::sync::OnceLock;

use crate::digits::{BATCH, Batch, COMMA, IN_DOUBT, OTHER, POINT, SMALL_WHOLE};
use crate::doubt::Doubt;
use crate::evidence::Evidence;
use crate::number::{self, HUGE, Number};
use crate::record::{self, Span};
use crate::store::Store;
use crate::unit::Amounts;
use crate::words::{Absent, Texts, Words};
use crate::{Mark, Unit, spelling};

#[derive(Clone, Debug, Default)]
pub(crate) struct Column {
    pub cells: Store,
    words: Words,
    /// For the words that have been [appended](Self::append) to another column, their cells there.
    appended: Vec<f64>,
    /// How many cells hold each word, once the column is complete.
    counts: OnceLock<Vec<usize>>,
    /// The cells that read both ways; it may end before the column does.
    pub doubts: Vec<Option<Doubt>>,
    /// Whether each cell is a percentage; it may end before the column does.
    pub percents: Vec<bool>,
    /// For each [`Mark`], whether the cells in doubt over it are now stored as thousands.
    pub as_thousands: [bool; 2],
    pub evidence: Evidence,
    /// The first two units or currencies of the numbers, each with its first row.
    pub units: Vec<(usize, Unit)>,
}

/// The code of the text in a cell that is not stored as a number.
#[inline]
pub(crate) fn code(cell: f64) -> Option<usize> {
    cell.is_nan().then_some(cell.to_bits() as u32 as usize)
}

fn coded(code: u32) -> f64 {
    f64::from_bits(0x7ff8 << 48 | u64::from(code))
}

/// Whether the value of `cell` can stand for it. Long runs of digits keep their text, which as
/// labels they need.
#[inline]
pub(crate) fn value_suffices(cell: &str, value: f64) -> bool {
    value.abs() < HUGE || (value.is_finite() && !cell.bytes().all(|byte| byte.is_ascii_digit()))
}

impl Column {
    /// An empty column that stores its cells in `room`.
    pub fn new(mut room: Vec<f64>) -> Self {
        room.clear();
        Self { cells: Store::Heap(room), ..Self::default() }
    }

    pub fn words(&self) -> &Texts {
        &self.words.texts
    }

    /// Empties the column for the next chunk. It keeps up to `word_bytes` of its words, which then
    /// need not be parsed and appended again.
    pub fn recycle(&mut self, word_bytes: usize) {
        let mut old = std::mem::take(self);
        if old.words.bytes() > word_bytes {
            old.words.clear();
            old.appended.clear();
        }
        *self =
            Self { words: old.words, appended: old.appended, ..Self::new(old.cells.into_vec()) };
    }

    /// Adds up to a [`Batch`] of raw cells of `text`.
    #[inline(always)]
    pub fn extend(&mut self, text: &str, cells: &[Span], batch: &mut Batch) {
        let may_be_number = |cell: &Span| {
            let bytes = &text.as_bytes()[cell.start as usize..cell.end as usize];
            matches!(bytes, [b'0'..=b'9'] | [b','..=b'9', .., b'0'..=b'9'])
        };
        // A bit for each cell that is left to be read as text.
        let mut others = u64::MAX.unbounded_shr((BATCH - cells.len()) as u32);
        if cells.iter().any(may_be_number) {
            batch.parse(text.as_bytes(), cells);
            others = self.note_shapes(&batch.shapes[..cells.len()]);
        }
        let first_row = self.cells.len();
        while others != 0 {
            let lane = others.trailing_zeros() as usize;
            others &= others - 1;
            let raw = cells[lane].of(text);
            let cell = record::text(raw);
            let is_raw = cell.len() == raw.len();
            let onward = if is_raw {
                &text.as_bytes()[cells[lane].start as usize..]
            } else {
                cell.as_bytes()
            };
            batch.values[lane] = self.store(first_row + lane, &cell, onward);
        }
        self.cells.extend_from_slice(&batch.values[..cells.len()]);
    }

    /// Adds a trimmed cell, which holds no zero byte.
    pub fn push(&mut self, cell: &str) {
        let stored = self.store(self.cells.len(), cell, cell.as_bytes());
        self.cells.extend_from_slice(&[stored]);
    }

    /// Records what the next cells show of their notation. Returns a bit for each that was not read.
    #[inline(always)]
    fn note_shapes(&mut self, shapes: &[u64]) -> u64 {
        let mut sure = shapes.iter().fold(0, |all, shape| all | shape);
        let (mut doubted, mut others) = (0, 0);
        if sure & (IN_DOUBT | OTHER) != 0 {
            sure = 0;
            for (lane, &shape) in shapes.iter().enumerate() {
                sure |= if shape & (IN_DOUBT | OTHER) == 0 { shape } else { 0 };
                doubted |= if shape & (IN_DOUBT | OTHER) == IN_DOUBT { shape } else { 0 };
                others |= u64::from(shape & OTHER != 0) << lane;
            }
        }
        for (mark, bit) in [(Mark::Point, POINT), (Mark::Comma, COMMA)] {
            self.evidence.shown[mark as usize] |= sure & bit != 0;
            self.evidence.doubted[mark as usize] |= doubted & bit != 0;
        }
        self.evidence.small_whole |= sure & SMALL_WHOLE != 0;
        if doubted != 0 {
            self.doubts.resize(self.cells.len(), None);
            self.doubts.extend(shapes.iter().map(|shape| {
                let doubt = if shape & POINT != 0 { Doubt::Point } else { Doubt::Comma };
                (shape & (IN_DOUBT | OTHER) == IN_DOUBT).then_some(doubt)
            }));
        }
        others
    }

    /// What to store in `row` for a trimmed cell, with which `onward` starts.
    #[inline(always)]
    fn store(&mut self, row: usize, cell: &str, onward: &[u8]) -> f64 {
        match self.words.find(cell, onward) {
            Ok(code) => coded(code),
            Err(absent) => self.store_new(row, cell, absent),
        }
    }

    #[inline(never)]
    fn store_new(&mut self, row: usize, cell: &str, absent: Absent) -> f64 {
        if let Cow::Owned(plain) = spelling::plain(cell) {
            return self.store(row, &plain, plain.as_bytes());
        }
        match number::parse(cell).filter(|number| value_suffices(cell, number.value)) {
            Some(number) => self.store_number(row, &number, number.currency),
            None => coded(self.words.add(cell, absent)),
        }
    }

    #[inline]
    fn store_number(&mut self, row: usize, number: &Number, unit: Option<&str>) -> f64 {
        self.evidence.grouped |= number.grouped;
        if number.percent {
            self.note_percent(row);
        }
        if let Some(unit) = unit {
            self.note_unit(row, unit);
        }
        if let Some(mark) = number.shows {
            self.evidence.shown[mark as usize] = true;
        } else if let Some(doubt) = Doubt::of(number) {
            self.note_doubt(row, doubt);
        } else {
            self.evidence.small_whole |= (1.0..1e3).contains(&number.value.abs());
        }
        number.value
    }

    fn note_doubt(&mut self, row: usize, doubt: Doubt) {
        self.evidence.doubted[doubt.mark() as usize] = true;
        self.doubts.resize(self.doubts.len().max(row + 1), None);
        self.doubts[row] = Some(doubt);
    }

    fn note_percent(&mut self, row: usize) {
        self.percents.resize(row, false);
        self.percents.push(true);
    }

    fn note_unit(&mut self, row: usize, unit: &str) {
        if self.units.len() < 2 && !self.units.iter().any(|known| known.1.is(unit)) {
            self.units.extend(Unit::new(unit).map(|unit| (row, unit)));
        }
    }

    /// The column with each cell such as `12 kg` stored as its number, if it has any. They are text
    /// until now, because labels keep their spelling. The column's `own` unit may be any phrase.
    pub fn without_units(&self, own: Option<Unit>) -> Option<Self> {
        let mut parser = Amounts::with(own.as_ref());
        // A word's unit is taken in its first row, and need not be compared again.
        let amount = |word| parser.parse(word).map(|(number, unit)| (number, Some(unit)));
        let mut amounts = Vec::from_iter(self.words().iter().map(amount));
        amounts.iter().flatten().next()?;
        let mut bare = Self { evidence: self.evidence, ..Self::default() };
        let convert = |(row, &cell)| match code(cell).map(|code| (code, &mut amounts[code])) {
            Some((_, Some((number, unit)))) => bare.store_number(row, number, unit.take()),
            Some((code, None)) => coded(bare.words.adopt(&self.words, code)),
            None => {
                if let Some((_, currency)) = self.units.iter().find(|unit| unit.0 == row) {
                    bare.note_unit(row, currency.as_str());
                }
                if self.percents.get(row) == Some(&true) {
                    bare.note_percent(row);
                }
                let (doubt, value) = self.as_decimal(row);
                doubt.into_iter().for_each(|doubt| bare.note_doubt(row, doubt));
                value
            }
        };
        bare.cells = Store::Heap(self.cells.iter().enumerate().map(convert).collect());
        Some(bare)
    }

    /// Adds the rows of `below`, whose words have been appended to no other column.
    pub fn append(&mut self, below: &mut Self) {
        let rows = self.cells.len();
        if !below.doubts.is_empty() {
            self.doubts.resize(rows, None);
            self.doubts.extend_from_slice(&below.doubts);
        }
        if !below.percents.is_empty() {
            self.percents.resize(rows, false);
            self.percents.extend_from_slice(&below.percents);
        }
        self.evidence = self.evidence.join(below.evidence);
        below.units.iter().for_each(|(row, unit)| self.note_unit(rows + row, unit.as_str()));
        let new = below.appended.len()..below.words().len();
        below.appended.extend(new.map(|code| coded(self.words.adopt(&below.words, code))));
        if let Some(last) = below.appended.len().checked_sub(1) {
            for cell in below.cells.iter_mut() {
                // Looking up for numbers too spares a branch that gaps would make unforeseeable.
                let word = below.appended[(cell.to_bits() as u32 as usize).min(last)];
                *cell = select_unpredictable(cell.is_nan(), word, *cell);
            }
        }
        self.cells.extend_from_slice(&below.cells);
    }

    /// Ends the column after `rows` rows, and frees what growing needed.
    pub fn seal(&mut self, rows: usize) {
        self.cells.shrink_to(rows);
        self.doubts.truncate(rows);
        self.doubts.shrink_to_fit();
        self.percents.truncate(rows);
        self.counts.take();
        self.units.retain(|(row, _)| *row < rows);
        self.words.seal();
    }

    /// The text of a cell that is not stored as a number.
    pub fn word(&self, row: usize) -> Option<&str> {
        code(self.cells[row]).map(|code| self.words().get(code))
    }

    pub fn is_blank(&self) -> bool {
        (0..self.cells.len()).all(|row| self.word(row) == Some(""))
    }

    /// How many cells are stored as numbers.
    pub fn numbers(&self) -> usize {
        self.cells.len() - self.word_counts().iter().sum::<usize>()
    }

    /// How many cells hold each word.
    pub fn word_counts(&self) -> &[usize] {
        self.counts.get_or_init(|| {
            let words = self.words().len();
            if words <= 3 {
                // As for gaps among numbers. Each pass is vectorised, and has no branch to miss.
                let count = |word: f64| {
                    self.cells.iter().filter(|cell| cell.to_bits() == word.to_bits()).count()
                };
                return (0..words as u32).map(coded).map(count).collect();
            }
            let mut counts = vec![0; words];
            self.cells.iter().filter_map(|&cell| code(cell)).for_each(|code| counts[code] += 1);
            counts
        })
    }

    /// A cell's doubt, if it has one, and its value with the mark taken for a decimal one.
    pub fn as_decimal(&self, row: usize) -> (Option<Doubt>, f64) {
        let (doubt, cell) = (self.doubts.get(row).copied().flatten(), self.cells[row]);
        let flipped = doubt.filter(|doubt| self.as_thousands[doubt.mark() as usize]);
        (doubt, flipped.map_or(cell, |doubt| doubt.flip(cell, true)))
    }
}
