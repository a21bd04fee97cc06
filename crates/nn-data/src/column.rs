//! The storage of one column, before anything is decided about it.
//!
//! A cell takes one `f64`: its value if it is a number, or else a NaN whose low bits hold the code
//! of its text. So a column of numbers with gaps is already the slice that callers want, and any
//! column can still be read as any kind.

use std::borrow::Cow;

use crate::digits::{Batch, COMMA, IN_DOUBT, OTHER, POINT, SMALL_WHOLE};
use crate::evidence::Evidence;
use crate::number::{self, HUGE, Number};
use crate::record::{self, Span};
use crate::store::Store;
use crate::unit::Amounts;
use crate::words::{Texts, Words};
use crate::{Mark, Unit, spelling};

#[derive(Clone, Debug, Default)]
pub(crate) struct Column {
    pub cells: Store,
    words: Words,
    /// The cells that read both ways; it ends at the last of them.
    pub doubts: Vec<Option<Doubt>>,
    /// For each [`Mark`], whether the cells in doubt over it are now stored as thousands.
    pub as_thousands: [bool; 2],
    pub evidence: Evidence,
    /// The first two units or currencies of the numbers, each with its first row.
    pub units: Vec<(usize, Unit)>,
}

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

    /// Adds up to a [`Batch`] of raw cells of `text`.
    #[inline(always)]
    pub fn extend(&mut self, text: &str, cells: &[Span], batch: &mut Batch) {
        let ends_in_digit = |cell: &Span| {
            text.as_bytes()[cell.start as usize..cell.end as usize]
                .last()
                .is_some_and(u8::is_ascii_digit)
        };
        let may_be_number =
            |cell: &Span| ends_in_digit(cell) && text.as_bytes()[cell.start as usize] <= b'9';
        if !cells.iter().any(may_be_number) {
            return cells.iter().for_each(|cell| self.push_text(&record::text(cell.of(text))));
        }
        batch.parse(text.as_bytes(), cells);
        let (values, shapes) = (&batch.values[..cells.len()], &batch.shapes[..cells.len()]);
        let all = shapes.iter().fold(0, |all, shape| all | shape);
        if all & (IN_DOUBT | OTHER) == 0 {
            self.evidence.shown[Mark::Point as usize] |= all & POINT != 0;
            self.evidence.shown[Mark::Comma as usize] |= all & COMMA != 0;
            self.evidence.small_whole |= all & SMALL_WHOLE != 0;
            return self.cells.extend_from_slice(values);
        }
        for ((&value, &shape), cell) in values.iter().zip(shapes).zip(cells) {
            if shape & OTHER != 0 {
                self.push_text(&record::text(cell.of(text)));
                continue;
            }
            let mark = if shape & POINT != 0 { Mark::Point } else { Mark::Comma };
            let mark = (shape & (POINT | COMMA) != 0).then_some(mark);
            let (doubt, shows) = if shape & IN_DOUBT != 0 { (mark, None) } else { (None, mark) };
            self.push_number(&Number { value, doubt, shows, ..Number::default() });
        }
    }

    #[inline(always)]
    fn push_number(&mut self, number: &Number) {
        if let Some(mark) = number.shows {
            self.evidence.shown[mark as usize] = true;
        } else if let Some(doubt) = Doubt::of(number) {
            self.evidence.doubted[doubt.mark() as usize] = true;
            self.note_doubt(doubt);
        } else if !self.evidence.small_whole {
            self.evidence.small_whole = (1.0..1e3).contains(&number.value.abs());
        }
        self.cells.push(number.value);
    }

    #[inline(always)]
    fn push_text(&mut self, cell: &str) {
        match self.words.find(cell) {
            Some(code) => self.cells.push(coded(code)),
            None => self.push_new(cell),
        }
    }

    #[inline(never)]
    fn push_new(&mut self, cell: &str) {
        if let Cow::Owned(plain) = spelling::plain(cell) {
            self.push_text(&plain);
        } else if let Some(number) = number::parse(cell)
            && value_suffices(cell, number.value)
        {
            self.push_amount(&number, number.currency);
        } else {
            self.cells.push(coded(self.words.add(cell)));
        }
    }

    fn push_amount(&mut self, number: &Number, unit: Option<&str>) {
        self.evidence.grouped |= number.grouped;
        if let Some(unit) = unit {
            self.note_unit(self.cells.len(), unit);
        }
        self.push_number(number);
    }

    /// Records a doubt for the cell that comes next.
    #[inline(always)]
    fn note_doubt(&mut self, doubt: Doubt) {
        self.doubts.resize(self.cells.len(), None);
        self.doubts.push(Some(doubt));
    }

    fn note_unit(&mut self, row: usize, unit: &str) {
        if self.units.len() < 2 && !self.units.iter().any(|known| known.1.is(unit)) {
            self.units.extend(Unit::new(unit).map(|unit| (row, unit)));
        }
    }

    /// The column with each cell such as `12 kg` stored as its number, if it has any. They are text
    /// until now, because labels keep their spelling.
    pub fn without_units(&self) -> Option<Self> {
        let mut parser = Amounts::default();
        // A word's unit is taken in its first row, and need not be compared again.
        let amount = |word| parser.parse(word).map(|(number, unit)| (number, Some(unit)));
        let mut amounts = Vec::from_iter(self.words().iter().map(amount));
        amounts.iter().flatten().next()?;
        let room = Vec::with_capacity(self.cells.len());
        let mut bare = Self { evidence: self.evidence, ..Self::new(room) };
        for (row, &cell) in self.cells.iter().enumerate() {
            match code(cell).map(|code| (code, &mut amounts[code])) {
                Some((_, Some((number, unit)))) => bare.push_amount(number, unit.take()),
                Some((code, None)) => bare.push_text(self.words().get(code)),
                None => {
                    if let Some((_, currency)) = self.units.iter().find(|unit| unit.0 == row) {
                        bare.note_unit(row, currency.as_str());
                    }
                    let (doubt, value) = self.as_decimal(row);
                    doubt.into_iter().for_each(|doubt| bare.note_doubt(doubt));
                    bare.cells.push(value);
                }
            }
        }
        Some(bare)
    }

    /// Adds the rows of `below`.
    pub fn append(&mut self, below: &Self) {
        let rows = self.cells.len();
        if !below.doubts.is_empty() {
            self.doubts.resize(rows, None);
            self.doubts.extend_from_slice(&below.doubts);
        }
        self.evidence = self.evidence.join(below.evidence);
        below.units.iter().for_each(|(row, unit)| self.note_unit(rows + row, unit.as_str()));
        self.cells.extend_from_slice(&below.cells);
        if below.words().len() == 0 {
            return;
        }
        let own = |word| coded(self.words.find(word).unwrap_or_else(|| self.words.add(word)));
        let moved = Vec::from_iter(below.words().iter().map(own));
        for cell in &mut self.cells[rows..] {
            *cell = code(*cell).map_or(*cell, |code| moved[code]);
        }
    }

    /// Ends the column after `rows` rows, and frees what growing needed.
    pub fn seal(&mut self, rows: usize) {
        self.cells.shrink_to(rows);
        self.doubts.truncate(rows);
        self.doubts.shrink_to_fit();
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

    /// How many cells hold each word.
    pub fn word_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.words().len()];
        if !counts.is_empty() {
            self.cells.iter().filter_map(|&cell| code(cell)).for_each(|code| counts[code] += 1);
        }
        counts
    }

    /// A cell's doubt, if it has one, and its value with the mark taken for a decimal one.
    pub fn as_decimal(&self, row: usize) -> (Option<Doubt>, f64) {
        let (doubt, cell) = (self.doubts.get(row).copied().flatten(), self.cells[row]);
        let flipped = doubt.filter(|doubt| self.as_thousands[doubt.mark() as usize]);
        (doubt, flipped.map_or(cell, |doubt| doubt.flip(cell, true)))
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
