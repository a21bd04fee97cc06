//! The cells of one column.
//!
//! A cell takes one `f64`: its value if it is a number, or else a NaN whose low bits hold the code
//! of its text. So a column of numbers with gaps is already the slice that callers want, and any
//! column can still be read as any kind.

use std::borrow::Cow;
use std::hint::select_unpredictable;
use std::sync::OnceLock;

use super::Cell;
use super::spelling::{Spelling, SpellingSet, Spellings};
use super::store::Store;
use super::texts::{Absent, Dictionary, Texts};
use crate::Unit;
use crate::cell::digits::{self, BATCH, Batch, Span};
use crate::cell::words;

#[derive(Clone, Debug, Default)]
pub(crate) struct Column {
    pub cells: Store,
    pub spellings: Spellings,
    texts: Option<Box<Coded>>,
    /// Whether every cell is kept as text, just as it was typed.
    pub is_verbatim: bool,
    /// Whether the file declares its cells to be labels, though they may look like numbers.
    pub is_declared_labels: bool,
    /// The line and the name of a cell whose formula has not been calculated.
    pub uncalculated: Option<Box<(u64, String)>>,
    /// The rows of a verbatim column as they came from Parquet or Arrow, to be written back.
    pub arrays: Vec<arrow_array::ArrayRef>,
}

/// The different texts of a column.
#[derive(Clone, Debug, Default)]
struct Coded {
    dictionary: Dictionary,
    /// For those that have been [appended](Column::append) to another column, their cells there.
    appended: Vec<f64>,
    /// How many cells hold each, once the column is complete.
    counts: OnceLock<Vec<usize>>,
}

/// The code of the text in a cell that is not stored as a number.
#[inline]
pub(crate) fn code(cell: f64) -> Option<usize> {
    cell.is_nan().then_some(cell.to_bits() as u32 as usize)
}

fn coded(code: u32) -> f64 {
    f64::from_bits(0x7ff8 << 48 | u64::from(code))
}

impl Column {
    pub fn new(is_verbatim: bool) -> Self {
        Self { is_verbatim, ..Self::default() }
    }

    /// The different texts, of which some may no longer be in any row.
    pub fn texts(&self) -> &Texts {
        static NONE: Texts = Texts::new();
        self.texts.as_ref().map_or(&NONE, |texts| &texts.dictionary.texts)
    }

    /// Empties the column for the next rows, in the same memory. It keeps up to `text_bytes` of its
    /// texts, which then need not be parsed and appended again.
    pub fn recycle(&mut self, text_bytes: usize) {
        self.cells.truncate(0);
        self.spellings.truncate(0);
        if let Some(texts) = &mut self.texts {
            texts.counts.take();
            if texts.dictionary.bytes() > text_bytes {
                texts.dictionary.clear();
                texts.appended.clear();
            }
        }
    }

    /// Adds up to a [`Batch`] of raw cells of `text`, which `finish` rids of quotes and spaces.
    #[inline(always)]
    pub fn extend(
        &mut self,
        text: &str,
        cells: &[Span],
        batch: &mut Batch,
        finish: impl Fn(&str) -> Cow<'_, str>,
    ) {
        // A bit for each cell that is left to be read as text, and the spellings of the rest.
        let mut others = u64::MAX.unbounded_shr((BATCH - cells.len()) as u32);
        let mut used = SpellingSet::NONE;
        if !self.is_verbatim && cells.iter().any(|&cell| digits::may_be_bare(text, cell)) {
            let plain;
            (others, plain) = batch.parse(
                text,
                cells,
                #[inline(always)]
                |shape, cell| {
                    let spelling = self.spellings.of_shape(shape, || cell.of(text))?;
                    used = used.with(spelling);
                    Some(spelling.0)
                },
            );
            used.0[0] = plain;
        }
        for lane in digits::ones(others) {
            let raw = cells[lane].of(text);
            let cell = finish(raw);
            let onward = match cell.len() == raw.len() {
                true => &text.as_bytes()[cells[lane].start as usize..],
                false => cell.as_bytes(),
            };
            let spelling;
            (batch.values[lane], spelling) = self.store(&cell, onward);
            if let Some(spelling) = spelling {
                batch.spellings[lane] = spelling.0;
                used = used.with(spelling);
            }
        }
        if let Some(each) = self.spellings.admit(self.cells.len(), used) {
            each.extend_from_slice(&batch.spellings[..cells.len()]);
        }
        self.cells.extend_from_slice(&batch.values[..cells.len()]);
    }

    /// Adds a cell.
    #[inline]
    pub fn push(&mut self, cell: &Cell) {
        let stored = self.prepare(cell);
        self.push_prepared(stored);
    }

    /// What the column would store for `cell`. That serves for any number of rows.
    #[inline]
    pub fn prepare(&mut self, cell: &Cell) -> (f64, Option<Spelling>) {
        let (value, spelling) = match *cell {
            Cell::Number(value) => (value, Spelling::DOUBLE),
            Cell::Single(value) => (value.into(), Spelling::SINGLE),
            Cell::Date(days) => (days, Spelling::DATE),
            Cell::Time(days) => (days, Spelling::TIME),
            Cell::Text(ref text) => return self.store_text(text),
        };
        match value {
            _ if value.is_finite() => (value, Some(spelling)),
            _ if value.is_nan() => self.store_text(""),
            _ => self.store_text(if value > 0.0 { "inf" } else { "-inf" }),
        }
    }

    #[inline]
    pub fn push_prepared(&mut self, (cell, spelling): (f64, Option<Spelling>)) {
        spelling.into_iter().for_each(|it| self.spellings.push(self.cells.len(), it));
        self.cells.push(cell);
    }

    /// Adds finite numbers of one spelling, among which may be prepared texts.
    pub fn extend_numbers(&mut self, values: &[f64], spelling: Spelling) {
        let rows = self.cells.len();
        if let Some(each) = self.spellings.admit(rows, SpellingSet::NONE.with(spelling)) {
            each.resize(rows + values.len(), spelling.0);
        }
        self.cells.extend_from_slice(values);
    }

    fn store_text(&mut self, text: &str) -> (f64, Option<Spelling>) {
        match text.trim() {
            // The dictionary pads its keys with zeros.
            text if text.contains('\0') => self.store_text(&text.replace('\0', "\u{fffd}")),
            text => self.store(text, text.as_bytes()),
        }
    }

    /// What to store for a trimmed cell, with which `onward` starts.
    #[inline(always)]
    fn store(&mut self, cell: &str, onward: &[u8]) -> (f64, Option<Spelling>) {
        let texts = match &mut self.texts {
            Some(texts) => texts,
            none => none.insert(Box::default()),
        };
        match texts.dictionary.find(cell.as_bytes(), onward) {
            Ok(code) => (coded(code), None),
            Err(absent) => self.store_new(cell, absent),
        }
    }

    #[inline(never)]
    fn store_new(&mut self, cell: &str, absent: Absent) -> (f64, Option<Spelling>) {
        if !self.is_verbatim {
            if let Cow::Owned(plain) = words::plain(cell) {
                return self.store(&plain, plain.as_bytes());
            }
            if let Some((value, spelling)) = self.spellings.read(cell) {
                return (value, Some(spelling));
            }
        }
        (coded(self.texts.get_or_insert_default().dictionary.add(cell, absent)), None)
    }

    /// The cell that holds `text`, whatever that looks like.
    fn intern(&mut self, text: &str) -> f64 {
        coded(self.texts.get_or_insert_default().dictionary.intern(text, text.as_bytes()))
    }

    /// Adds the rows of `below`, whose texts have been appended to no other column.
    pub fn append(&mut self, below: &mut Self) {
        let (rows, count) = (self.cells.len(), below.cells.len());
        if let Some(theirs) = below.texts.as_mut().filter(|it| it.dictionary.texts.len() > 0) {
            let own = &mut self.texts.get_or_insert_default().dictionary;
            let Coded { dictionary: Dictionary { texts, .. }, appended, .. } = &mut **theirs;
            let new = appended.len()..texts.len();
            appended.extend(new.map(|code| coded(own.intern(texts.get(code), texts.onward(code)))));
            for cell in below.cells.iter_mut() {
                // Looking up for numbers too spares a branch that gaps would make unforeseeable.
                let text = appended[(cell.to_bits() as u32 as usize).min(appended.len() - 1)];
                *cell = select_unpredictable(cell.is_nan(), text, *cell);
            }
        }
        let refused = self.spellings.append(rows, &below.spellings, count);
        for row in (0..count).take_while(|_| !refused.is_empty()) {
            if below.spelling(row).is_some_and(|it| refused.contains(&it)) {
                below.cells[row] = self.intern(&below.text(row));
            }
        }
        self.cells.extend_from_slice(&below.cells);
    }

    /// Makes a blank of each cell for which `is_hit` holds.
    pub fn blank_out(&mut self, is_hit: impl Fn(f64) -> bool) {
        let blank = self.intern("");
        self.cells.iter_mut().filter(|cell| is_hit(**cell)).for_each(|cell| *cell = blank);
        self.truncate(self.cells.len());
    }

    /// Ends the column after `rows` rows.
    pub fn truncate(&mut self, rows: usize) {
        self.cells.truncate(rows);
        self.spellings.truncate(rows);
        self.texts.iter_mut().for_each(|texts| drop(texts.counts.take()));
    }

    /// Frees what only growing needs.
    pub fn seal(&mut self) {
        self.cells.shrink_to_fit();
        self.texts.iter_mut().for_each(|texts| texts.dictionary.seal());
    }

    /// The text of a cell that is not stored as a number.
    pub fn word(&self, row: usize) -> Option<&str> {
        code(self.cells[row]).map(|code| self.texts().get(code))
    }

    /// The spelling of a cell that is.
    #[inline]
    pub fn spelling(&self, row: usize) -> Option<Spelling> {
        (!self.cells[row].is_nan()).then(|| self.spellings.get(row))
    }

    /// The rows that have this spelling.
    pub fn rows_of(&self, spelling: Spelling) -> impl Iterator<Item = usize> {
        self.spellings.rows_of(spelling, self.cells.len()).filter(|&row| !self.cells[row].is_nan())
    }

    /// Each spelling that some row has and that has a currency, with that.
    pub fn currencies(&self) -> impl Iterator<Item = (Spelling, Unit)> {
        let currency = |spelling| Some((spelling, self.spellings.notation(spelling)?.currency?));
        self.spellings.used().filter_map(currency).filter(|it| self.rows_of(it.0).next().is_some())
    }

    /// The first row that holds the text of this code.
    pub fn first_row(&self, text: usize) -> usize {
        self.cells.iter().position(|&cell| code(cell) == Some(text)).unwrap_or_default()
    }

    /// Any cell as it was typed.
    pub fn text(&self, row: usize) -> Cow<'_, str> {
        let number = || self.spellings.write(self.cells[row], self.spellings.get(row)).into();
        self.word(row).map_or_else(number, Cow::from)
    }

    pub fn is_blank(&self) -> bool {
        (0..self.cells.len()).all(|row| self.word(row) == Some(""))
    }

    /// How many cells are stored as numbers.
    pub fn numbers(&self) -> usize {
        self.cells.len() - self.text_counts().iter().sum::<usize>()
    }

    /// Each text that some row holds, with its code and the number of those rows.
    pub fn used_texts(&self) -> impl Iterator<Item = (usize, &str, usize)> + Clone {
        let counts = self.text_counts().iter().enumerate().filter(|(_, count)| **count > 0);
        counts.map(|(code, &count)| (code, self.texts().get(code), count))
    }

    /// How many cells hold each text.
    pub fn text_counts(&self) -> &[usize] {
        let Some(texts) = &self.texts else { return &[] };
        texts.counts.get_or_init(|| {
            let texts = self.texts().len();
            if texts <= 3 {
                // As for gaps among numbers. Each pass is vectorised, and has no branch to miss.
                let count = |text: f64| {
                    self.cells.iter().filter(|cell| cell.to_bits() == text.to_bits()).count()
                };
                return (0..texts as u32).map(coded).map(count).collect();
            }
            let mut counts = vec![0; texts];
            self.cells.iter().filter_map(|&cell| code(cell)).for_each(|code| counts[code] += 1);
            counts
        })
    }
}
