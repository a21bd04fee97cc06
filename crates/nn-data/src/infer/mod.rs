//! What a column seems to hold. [`kind`] is the one place where that is decided; the other modules
//! settle the notations that read in two ways.

pub(crate) mod dates;
pub(crate) mod decimal;
mod kind;
pub(crate) mod percent;
pub(crate) mod reading;

use std::sync::OnceLock;

use self::dates::DateEvidence;
use self::decimal::{Evidence, MarkEvidence};
use crate::cell::values;
use crate::table::column::Column;
use crate::{DateOrder, Kind, Mark, Reading, Sizes, Table, parallel};

/// With fewer rows, judging the columns takes less time than starting threads for it.
const FEWEST_SHARED_ROWS: usize = 20_000;

/// All that bears on the notation of a table's columns from outside them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Dialect {
    /// What the reader was told.
    pub decimal: Option<Mark>,
    pub date_order: Option<DateOrder>,
    pub missing: Vec<String>,
    pub threads: usize,
    /// The separator of a file with several columns.
    pub separator: Option<u8>,
    /// What the numbers in earlier blocks of a stream have shown.
    pub earlier: Evidence,
    /// That and what all the columns show, once it has been asked for.
    pub file: OnceLock<Evidence>,
}

impl Dialect {
    /// For rows in memory, whose text is read as it would be between commas.
    #[inline]
    pub fn typed() -> Self {
        Self { threads: 1, separator: Some(b','), ..Self::default() }
    }
}

impl Table {
    /// What `column` seems to hold. One with no values at all counts as numbers.
    pub fn kind(&self, column: usize) -> Kind {
        self.reading(column).kind
    }

    /// The kind of `column` and the notation that it showed, to keep for reading other files.
    pub fn reading(&self, column: usize) -> &Reading {
        &self.readings.get_or_init(|| {
            let threads = if self.rows < FEWEST_SHARED_ROWS { 1 } else { self.dialect.threads };
            let mut readings = vec![Reading::default(); self.columns.len()];
            let pairs = self.columns.iter().zip(&mut readings);
            parallel::for_each(threads, pairs, |(column, reading)| *reading = self.infer(column));
            readings
        })[column]
    }

    /// What stays ambiguous is no fault until the column is used.
    fn infer(&self, column: &Column) -> Reading {
        let (kind, unit) = kind::of(column);
        let mut reading = Reading { unit, missing: self.dialect.missing.clone(), ..kind.into() };
        if kind == Kind::Date {
            let mut dates = DateEvidence::default();
            dates.read(column, &self.dialect, None).ok();
            (reading.date_order, reading.first_year) = (dates.order, dates.first_year);
        } else if let Kind::Number | Kind::NumberAndWord = kind {
            let amounts = values::amounts(column, &reading, &mut None).unwrap_or_default();
            let mut marks = MarkEvidence::default();
            if let Ok(thousands) = marks.settle(self, column, &amounts, None) {
                reading.decimal = marks.decimal(self);
                reading.grouped = marks.column.grouped || thousands != [false; 2];
                reading.semicolons = self.dialect.separator == Some(b';');
                reading.sizes = Sizes::of(column, &amounts, &reading, thousands != [false; 2]);
            }
        }
        reading
    }
}
