//! Where a cell becomes a number: a column's values under one [`Reading`].

use std::borrow::Cow;

use ndarray::{Array2, ArrayView1};

use super::number::Notation;
use super::unit::Amount;
use super::words::{self, Gap};
use super::{date, time};
use crate::infer::dates::DateEvidence;
use crate::infer::decimal::{self, MarkEvidence};
use crate::infer::percent::{self, ScaleEvidence};
use crate::table::column::{self, Column};
use crate::table::spelling::Spelling;
use crate::{ErrorKind, Excerpt, Kind, Reading, Result, Table, Unit};

/// A fault, after the row that it is in.
pub(crate) type Fault = (usize, ErrorKind);

/// The cells of a column as numbers.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Values<'a> {
    /// A finite number for each row, or NaN.
    pub values: Cow<'a, [f64]>,
    /// How many are NaN, for whatever reason.
    pub missing: usize,
    /// Those among them that deserve a warning, for each reason that occurs.
    pub gaps: Vec<(Gap, Tally)>,
}

impl Values<'_> {
    /// The cells that are neither of the kind asked for nor a spelling of missing.
    pub fn strays(&self) -> Option<&Tally> {
        self.gaps.iter().find(|(gap, _)| *gap == Gap::Stray).map(|(_, tally)| tally)
    }
}

/// Cells that deserve a warning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tally {
    /// How many there are; at least one.
    pub count: usize,
    /// The line of the first.
    pub line: u64,
    /// The text of the first.
    pub example: Excerpt,
}

impl Table {
    /// A column as numbers, booleans, dates or times, whatever it seemed to hold;
    /// [`Kind::Category`] is read as numbers. The values of a column of numbers are borrowed.
    ///
    /// It is an error if a cell reads in two ways and nothing settles it, if units differ from each
    /// other or from the reading's, if percent signs leave a number's scale in doubt, or if no cell
    /// has a value because all are in another form: amounts with a unit that the reading lacks, or
    /// numbers in place of dates.
    pub fn values(&self, column: usize, reading: &Reading) -> Result<Values<'_>> {
        Parser::default().values(self, column, reading)
    }

    /// A column in which every cell must be a finite number.
    pub fn numbers(&self, column: usize) -> Result<Cow<'_, [f64]>> {
        let reading = Reading { kind: Kind::Number, ..self.reading(column).clone() };
        let values = self.values(column, &reading)?.values;
        let Some(row) = values.iter().position(|value| value.is_nan()) else { return Ok(values) };
        let text = self.text(row, column);
        let kind = match Gap::of(&text) {
            _ if text.is_empty() => ErrorKind::Blank,
            Some(Gap::NotFinite) => ErrorKind::NotFinite(Excerpt::new(&text)),
            _ => ErrorKind::NotANumber(Excerpt::new(&text)),
        };
        Err(self.error(row, column, kind))
    }

    /// Columns of finite numbers as one array of shape rows x columns.
    pub fn matrix(&self, columns: impl IntoIterator<Item = usize>) -> Result<Array2<f64>> {
        let columns = Vec::from_iter(columns);
        let mut matrix = Array2::zeros((self.rows, columns.len()));
        for (mut cells, column) in matrix.columns_mut().into_iter().zip(columns) {
            cells.assign(&ArrayView1::from(&*self.numbers(column)?));
        }
        Ok(matrix)
    }
}

/// Reads one column of each block of a [`Stream`](crate::Stream) in turn. What earlier blocks have
/// shown of its notation counts for the later ones, and one that overturns it is an error.
#[derive(Clone, Copy, Debug, Default)]
pub struct Parser {
    marks: MarkEvidence,
    dates: DateEvidence,
    scales: ScaleEvidence,
    /// The first currency that a cell has had.
    currency: Option<Unit>,
    /// Whether any cell has had a value.
    has_values: bool,
}

impl Parser {
    /// As [`Table::values`].
    #[inline]
    pub fn values<'t>(
        &mut self,
        table: &'t Table,
        column: usize,
        reading: &Reading,
    ) -> Result<Values<'t>> {
        table.check_formulas(column)?;
        let cells = &table.columns[column];
        let is_ready = reading.kind == Kind::Number
            && reading.missing.is_empty()
            && table.dialect.missing.is_empty();
        if is_ready && cells.spellings.are_stored() && cells.texts().len() == 0 {
            percent::check_bare(cells, &cells.cells, reading)
                .map_err(|(row, kind)| table.error(row, column, kind))?;
            self.has_values |= table.rows > 0;
            return Ok(Values { values: Cow::Borrowed(&cells.cells), ..Values::default() });
        }
        let stated = table.missing(reading);
        let read = match stated.without_missing(cells) {
            None => self.read(table, cells, reading),
            Some(cells) => (self.read(table, &cells, reading))
                .map(|it| Values { values: it.values.into_owned().into(), ..it }),
        };
        let mut read = read.map_err(|(row, kind)| table.error(row, column, kind))?;
        // Only now are the values known of cells such as `9,999`, `>99` and dates.
        for missing in stated.missing_numbers() {
            if read.values.contains(&missing) {
                let hits = read.values.to_mut().iter_mut().filter(|value| **value == missing);
                read.missing += hits.map(|value| *value = f64::NAN).count();
            }
        }
        Ok(read)
    }

    /// Whether any cell so far has had a value.
    pub fn has_values(&self) -> bool {
        self.has_values
    }

    fn read<'c>(
        &mut self,
        table: &Table,
        column: &'c Column,
        reading: &Reading,
    ) -> Result<Values<'c>, Fault> {
        let each_text = |value: fn(&str) -> Option<f64>| {
            Vec::from_iter(column.texts().iter().map(|it| value(it).unwrap_or(f64::NAN)))
        };
        let (values, of_texts) = match reading.kind {
            Kind::Boolean => {
                let texts = each_text(|text| words::boolean(text).map(f64::from));
                let truth = |number, _| Some(number).filter(|&it| it == 0.0 || it == 1.0);
                (convert(column, &texts, truth), texts)
            }
            Kind::Date => {
                let texts = self.dates.read(column, &table.dialect, Some(reading))?;
                let days = |number, spelling| match spelling {
                    Spelling::DATE => Some(number),
                    _ => date::compact(number),
                };
                (convert(column, &texts, days), texts)
            }
            Kind::Time => {
                let texts = each_text(time::clock);
                (convert(column, &texts, |days, it| (it == Spelling::TIME).then_some(days)), texts)
            }
            _ => self.read_numbers(table, column, reading)?,
        };
        let read = tally(table, column, values, &of_texts, reading.kind);
        self.has_values |= read.missing < column.cells.len();
        if self.has_values { Ok(read) } else { misfit(column, reading.kind).map_or(Ok(read), Err) }
    }

    /// The value of each cell, and of each text.
    fn read_numbers<'c>(
        &mut self,
        table: &Table,
        column: &'c Column,
        reading: &Reading,
    ) -> Result<(Cow<'c, [f64]>, Vec<f64>), Fault> {
        let amounts = amounts(column, reading, &mut self.currency)?;
        let thousands = self.marks.settle(table, column, &amounts, Some(reading))?;
        let settled = |number: &Notation, value| match number.ambiguous {
            Some(mark) if thousands[mark as usize] => number.as_thousands(value),
            _ => value,
        };
        let value = |it: &Option<Notation>| it.map_or(f64::NAN, |it| settled(&it, it.value));
        let texts = Vec::from_iter(amounts.iter().map(value));
        let is_moment = |it| matches!(it, Spelling::DATE | Spelling::TIME);
        let is_as_stored = thousands == [false; 2]
            && texts.iter().all(|value| value.is_nan())
            && !column.spellings.used().any(is_moment);
        let values = match is_as_stored {
            true => Cow::Borrowed(&column.cells[..]),
            false => convert(column, &texts, |value, spelling| {
                let settled = || settled(&decimal::notation(column, value, spelling), value);
                (!is_moment(spelling))
                    .then(|| if thousands == [false; 2] { value } else { settled() })
            }),
        };
        self.scales.check(table, column, &values, &amounts, reading)?;
        Ok((values, texts))
    }
}

/// The number in each text of `column`, if it has one that the reading takes. Unless that has a unit,
/// the first `currency` is the one that all must have.
pub(crate) fn amounts(
    column: &Column,
    reading: &Reading,
    currency: &mut Option<Unit>,
) -> Result<Vec<Option<Notation>>, Fault> {
    let takes_any = reading.kind == Kind::NumberAndWord;
    let mut check_unit = |word: &str, row: &dyn Fn() -> usize| {
        *currency = currency.or(Unit::new(word));
        let Some(own) = reading.unit.or(*currency).filter(|own| !takes_any && !own.is(word)) else {
            return Ok(());
        };
        let (found, expected) = (Excerpt::new(word), Excerpt::new(own.as_str()));
        Err(match reading.unit {
            Some(_) => (row(), ErrorKind::OtherUnit { found, expected }),
            None => (row(), ErrorKind::MixedUnits(expected, found)),
        })
    };
    for (spelling, currency) in column.currencies() {
        check_unit(currency.as_str(), &|| column.rows_of(spelling).next().unwrap_or_default())?;
    }
    let mut amounts = vec![None; column.texts().len()];
    for (code, text, _) in column.used_texts() {
        let text = words::plain(text);
        let Some(amount) = Amount::parse(&text) else { continue };
        let (word, row) = (amount.word(), || column.first_row(code));
        let is_own = || reading.unit.iter().chain(&reading.unit_alias).any(|unit| unit.is(&word));
        // Another unit is an error, where a slip such as `12a` is only a stray.
        let is_unit = || amount.has_unit() || amount.may_have_unit();
        if takes_any || word.is_empty() || is_own() {
            amounts[code] = Some(amount.number);
        } else if amount.is_number() || (reading.unit.is_some() && is_unit()) {
            check_unit(&word, &row)?;
            amounts[code] = Some(amount.number);
        }
    }
    Ok(amounts)
}

/// Each cell's value, given those of the `texts` and a function for the numbers.
fn convert<'c>(
    column: &Column,
    texts: &[f64],
    of_number: impl Fn(f64, Spelling) -> Option<f64>,
) -> Cow<'c, [f64]> {
    let only = Some(column.spellings.get(0)).filter(|_| column.spellings.used().count() < 2);
    let value = |(row, &cell): (usize, &f64)| match column::code(cell) {
        Some(code) => texts[code],
        None => {
            of_number(cell, only.unwrap_or_else(|| column.spellings.get(row))).unwrap_or(f64::NAN)
        }
    };
    column.cells.iter().enumerate().map(value).collect()
}

/// Counts the gaps in the `values` of `column`, given those of its texts.
fn tally<'c>(
    table: &Table,
    column: &Column,
    values: Cow<'c, [f64]>,
    of_texts: &[f64],
    kind: Kind,
) -> Values<'c> {
    // Beside numbers with words, a word alone is no slip.
    let other = if kind == Kind::NumberAndWord { Gap::Missing } else { Gap::Stray };
    let (mut gaps, mut counts) = (vec![None; of_texts.len()], [0; 4]);
    for (code, text, count) in column.used_texts().filter(|it| of_texts[it.0].is_nan()) {
        let gap = Gap::of(&words::plain(text)).unwrap_or(other);
        (gaps[code], counts[gap as usize]) = (Some(gap), counts[gap as usize] + count);
    }
    if matches!(values, Cow::Owned(_)) && column.numbers() > 0 {
        let missing = values.iter().filter(|value| value.is_nan()).count();
        counts[Gap::Stray as usize] += missing - counts.iter().sum::<usize>();
    }
    let gap_in = |row: usize| match column::code(column.cells[row]) {
        Some(code) => gaps[code],
        None => values[row].is_nan().then_some(Gap::Stray),
    };
    let tally = |gap: Gap| {
        let count = Some(counts[gap as usize]).filter(|&count| count > 0)?;
        let row = (0..values.len()).find(|&row| gap_in(row) == Some(gap))?;
        let example = Excerpt::new(&column.text(row));
        Some((gap, Tally { count, line: table.line(row), example }))
    };
    let gaps = [Gap::Stray, Gap::NotFinite, Gap::FormulaError].into_iter().filter_map(tally);
    Values { gaps: gaps.collect(), missing: counts.iter().sum(), values }
}

/// For a column with no values, a cell which shows that all are in another form, and not strays.
fn misfit(column: &Column, kind: Kind) -> Option<Fault> {
    (0..column.cells.len()).find_map(|row| {
        let (cell, text) = (column.cells[row], || Excerpt::new(&column.text(row)));
        match (kind, column.word(row)) {
            (Kind::Number, Some(word)) if Amount::parse(word)?.has_unit() => {
                Some((row, ErrorKind::NotBare(text())))
            }
            // Placeholders such as 0 and 99991231 are only strays.
            (Kind::Date, None) if cell > 0.0 && !(1e7..1e8).contains(&cell) => {
                Some((row, ErrorKind::NotADate(text())))
            }
            _ => None,
        }
    })
}
