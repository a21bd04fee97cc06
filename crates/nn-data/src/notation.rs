//! From the cells of a column to its values, under one notation.

use std::borrow::Cow;

use crate::column::{self, Column};
use crate::date::{self, ANY_ORDER};
use crate::doubt::{self, Doubt};
use crate::evidence::{Context, Evidence};
use crate::percent::Signs;
use crate::rows::LineNumbers;
use crate::spelling;
use crate::unit::Amounts;
use crate::{DateOrder, ErrorKind, Exact, Excerpt, Kind, Mark, Reading, Unit, Values, time};

/// What a column has shown of its notation, and how its doubtful cells have been taken. It lasts
/// for all the blocks of a stream, and for the one that a table is.
#[derive(Clone, Debug)]
pub(crate) struct Notation {
    /// What was asked for, and what is known from another file.
    pub known: Reading,
    pub evidence: Evidence,
    /// For each mark, the decimal mark under which cells in doubt over it were read.
    taken_marks: [Option<Mark>; 2],
    /// The first unit or currency in the column.
    unit: Option<Unit>,
    signs: Signs,
    /// Whether any cell has had a value.
    has_values: bool,
    /// The orders that all dates so far leave open, and whether all that need one have points.
    open_orders: u8,
    dotted: bool,
    taken_order: Option<DateOrder>,
}

/// A fault, after the row that it is in.
pub(crate) type Fault = (usize, ErrorKind);

impl Notation {
    pub fn new(known: Reading, evidence: Evidence) -> Self {
        let (taken_marks, unit, signs, has_values, taken_order) = Default::default();
        let (open_orders, dotted) = (ANY_ORDER, true);
        Self {
            known,
            evidence,
            taken_marks,
            unit,
            signs,
            has_values,
            open_orders,
            dotted,
            taken_order,
        }
    }

    /// Reads `column`, whose evidence has been joined to this and to that of `context`. If the
    /// reading takes units, it must come [without them](Column::without_units).
    pub fn read<'a>(
        &mut self,
        column: &'a Column,
        context: &Context,
        lines: &LineNumbers,
    ) -> Result<Values<'a>, Fault> {
        let words = || column.words().iter();
        let mut values = Cow::Borrowed(&column.cells[..]);
        let word_values: Vec<f64> = match self.known.kind {
            Kind::Number | Kind::Category => {
                self.check_units(column)?;
                let thousands = self.settle_marks(column, context)?;
                if thousands != column.as_thousands {
                    doubt::reread(values.to_mut(), &column.doubts, column.as_thousands, thousands);
                }
                self.signs =
                    self.signs.join(column, &values, &self.known, context.is_workbook, lines)?;
                let huge = |word: &str| word.parse().ok().filter(|value: &f64| value.is_finite());
                words().map(|word| huge(word).unwrap_or(f64::NAN)).collect()
            }
            Kind::Boolean => {
                words().map(|word| spelling::boolean(word).map_or(f64::NAN, f64::from)).collect()
            }
            Kind::Date => self.read_dates(column, context)?,
            Kind::Time => words().map(|word| time::clock(word).unwrap_or(f64::NAN)).collect(),
        };
        let takes_numbers = matches!(self.known.kind, Kind::Number | Kind::Category);
        if !takes_numbers || word_values.iter().any(|value| !value.is_nan()) {
            let value = |&cell: &f64| match (column::code(cell), self.known.kind) {
                (Some(code), _) => word_values[code],
                (None, Kind::Number | Kind::Category) => cell,
                (None, Kind::Boolean) if cell == 0.0 || cell == 1.0 => cell,
                (None, Kind::Date) => date::compact(cell).unwrap_or(f64::NAN),
                (None, Kind::Boolean | Kind::Time) => f64::NAN,
            };
            values = values.iter().map(value).collect();
        }
        let read = Values::new(values, column, &word_values, takes_numbers, lines);
        self.has_values |= read.missing < column.cells.len();
        if self.has_values { Ok(read) } else { self.misfit(column).map_or(Ok(read), Err) }
    }

    /// For a column with no values, a cell which shows that all are in another form, and not strays.
    fn misfit(&self, column: &Column) -> Option<Fault> {
        let mut amounts = Amounts::default();
        (0..column.cells.len()).find_map(|row| match (self.known.kind, column.word(row)) {
            (Kind::Number, Some(word)) => {
                amounts.parse(word).map(|_| (row, ErrorKind::NotBare(Excerpt::new(word))))
            }
            // Placeholders such as 0 and 99991231 are only strays.
            (Kind::Date, None)
                if column.cells[row] > 0.0 && !(1e7..1e8).contains(&column.cells[row]) =>
            {
                let number = Exact(column.cells[row]).to_string();
                Some((row, ErrorKind::NotADate(Excerpt::new(&number))))
            }
            _ => None,
        })
    }

    fn check_units(&mut self, column: &Column) -> Result<(), Fault> {
        for &(row, unit) in &column.units {
            let differs = |other: &Unit| !other.is(unit.as_str());
            let excerpt = |unit: Unit| Excerpt::new(unit.as_str());
            if let Some(first) = self.unit.filter(differs) {
                return Err((row, ErrorKind::MixedUnits(excerpt(first), excerpt(unit))));
            }
            if let Some(known) = self.known.unit.filter(differs) {
                let (found, expected) = (excerpt(unit), excerpt(known));
                return Err((row, ErrorKind::OtherUnit { found, expected }));
            }
            self.unit = Some(unit);
        }
        Ok(())
    }

    /// For each mark, whether the cells in doubt over it are thousands.
    pub fn settle_marks(&mut self, column: &Column, context: &Context) -> Result<[bool; 2], Fault> {
        let mut thousands = [false; 2];
        for mark in Mark::ALL.into_iter().filter(|&mark| self.evidence.doubted[mark as usize]) {
            let decimal = context.settle(mark, self.evidence, self.known);
            let taken = &mut self.taken_marks[mark as usize];
            if taken.is_some() && *taken != decimal {
                return Err((0, ErrorKind::Contradiction { flag: "--decimal" }));
            }
            *taken = decimal;
            let mut doubts = column.doubts.iter().enumerate();
            let in_doubt = |(row, doubt): (_, &Option<Doubt>)| {
                Some((row, doubt.filter(|doubt| doubt.mark() == mark)?))
            };
            if decimal.is_none()
                && let Some((row, doubt)) = doubts.find_map(in_doubt)
            {
                let text = doubt.spell(column.as_decimal(row).1);
                return Err((row, ErrorKind::AmbiguousNumber(Excerpt::new(&text))));
            }
            thousands[mark as usize] = decimal == Some(mark.other());
        }
        Ok(thousands)
    }

    /// The days of each word of `column`, or NaN.
    pub fn read_dates(&mut self, column: &Column, context: &Context) -> Result<Vec<f64>, Fault> {
        let in_any_order =
            |word| date::parse(word).map_or(Some(f64::NAN), |it| it.agreed(ANY_ORDER));
        if let Some(days) = column.words().iter().map(in_any_order).collect() {
            return Ok(days);
        }
        let used = column.words().iter().zip(column.word_counts());
        let mut dates = Vec::from_iter(used.map(|(word, &n)| date::parse(word).filter(|_| n > 0)));
        let known = self.known.date_order;
        if known.map_or_else(|| date::hint_at_year_first(&dates), |order| order == DateOrder::Ymd) {
            dates.iter_mut().flatten().for_each(date::Dates::allow_year_first);
        }
        for date in dates.iter().flatten().filter(|date| date.agreed(ANY_ORDER).is_none()) {
            self.open_orders &= date.open;
            self.dotted &= date.dotted;
        }
        let order = self.order(context);
        if self.taken_order.is_some_and(|taken| Some(taken) != order) {
            return Err((0, ErrorKind::Contradiction { flag: "--date-order" }));
        }
        let mut days = Vec::with_capacity(dates.len());
        for (code, date) in dates.iter().enumerate() {
            days.push(match (date, order) {
                (None, _) => f64::NAN,
                (Some(date), Some(order)) => {
                    if date.agreed(date.open).is_none() {
                        self.taken_order = Some(order);
                    }
                    date.under(order)
                }
                (Some(date), None) => {
                    date.agreed(self.open_orders & date.open).ok_or_else(|| {
                        let row = column.cells.iter().position(|&c| column::code(c) == Some(code));
                        let text = Excerpt::new(column.words().get(code));
                        (row.unwrap_or_default(), ErrorKind::AmbiguousDate(text))
                    })?
                }
            });
        }
        Ok(days)
    }

    /// The order of the dates read so far, if it is settled.
    pub fn order(&self, context: &Context) -> Option<DateOrder> {
        let is_open = |order: &DateOrder| self.open_orders >> *order as u8 & 1 == 1;
        let only = DateOrder::ALL.into_iter().find(|&order| self.open_orders == 1 << order as u8);
        let by_points = self.dotted && self.open_orders != ANY_ORDER && is_open(&DateOrder::Dmy);
        let likely = match self.known.date_order.filter(is_open) {
            None => by_points.then_some(DateOrder::Dmy),
            known => known.filter(|&known| !by_points || known == DateOrder::Dmy),
        };
        context.stated_order.or(only).or(likely)
    }

    /// The reading to keep for other files, once marks or dates have been read.
    pub fn reading(&self, context: &Context) -> Reading {
        let mut reading = self.known;
        match reading.kind {
            Kind::Number => {
                let taken = self.taken_marks[0].or(self.taken_marks[1]);
                let shown = self.evidence.mark().or(context.file.mark());
                reading.decimal = taken.or(context.stated_mark).or(shown);
                let is_separator =
                    |mark: Mark| self.taken_marks[mark as usize] == Some(mark.other());
                reading.grouped = self.evidence.grouped || Mark::ALL.into_iter().any(is_separator);
            }
            Kind::Date => reading.date_order = self.order(context),
            Kind::Boolean | Kind::Time | Kind::Category => {}
        }
        reading
    }
}
