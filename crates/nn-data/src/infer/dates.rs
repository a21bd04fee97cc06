//! The order of day and month in a column of dates, and the century of two-digit years.

use super::Dialect;
use crate::cell::date::{self, ANY_ORDER, Dates, USUAL_FIRST_YEAR};
use crate::cell::values::Fault;
use crate::table::column::Column;
use crate::table::spelling::Spelling;
use crate::{DateOrder, ErrorKind, Excerpt, Reading, Setting};

/// What the dates of one column have shown so far, and how they were taken.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct DateEvidence {
    /// The orders that some date rules out, a bit for each.
    ruled_out: u8,
    /// Whether a date that needs an order has other separators than points.
    has_undotted: bool,
    pub order: Option<DateOrder>,
    /// Whether that order has decided a date.
    is_taken: bool,
    pub first_year: Option<i16>,
}

impl DateEvidence {
    /// The days of each text of `column`, or NaN. `known` is its reading in another file.
    pub fn read(
        &mut self,
        column: &Column,
        dialect: &Dialect,
        known: Option<&Reading>,
    ) -> Result<Vec<f64>, Fault> {
        self.first_year = self.first_year.or(known.and_then(|known| known.first_year));
        let order = known.and_then(|known| known.date_order);
        let (days, short) = self.days(column, dialect, order)?;
        if self.first_year.is_some() {
            return Ok(days);
        }
        self.first_year = Some(first_year(column, &days, &short));
        if short.is_empty() { Ok(days) } else { Ok(self.days(column, dialect, order)?.0) }
    }

    /// The days of each text, and the codes of those whose year has two digits.
    fn days(
        &mut self,
        column: &Column,
        dialect: &Dialect,
        known: Option<DateOrder>,
    ) -> Result<(Vec<f64>, Vec<usize>), Fault> {
        let mut days = vec![f64::NAN; column.texts().len()];
        let (mut short, mut open) = (Vec::new(), Vec::new());
        for (code, text, _) in column.used_texts() {
            let Some(date) = date::parse(text, self.first_year.unwrap_or(USUAL_FIRST_YEAR)) else {
                continue;
            };
            short.extend(date.is_short.then_some(code));
            match date.agreed(ANY_ORDER) {
                Some(agreed) => days[code] = agreed,
                None => open.push((code, date)),
            }
        }
        if known.map_or_else(|| are_closest_year_first(&open), |order| order == DateOrder::Ymd) {
            open.iter_mut().for_each(|(_, date)| date.allow_year_first());
        }
        for (_, date) in &open {
            self.ruled_out |= ANY_ORDER & !date.open;
            self.has_undotted |= !date.dotted;
        }
        let fault = |code, kind: &dyn Fn(Excerpt) -> ErrorKind| {
            (column.first_row(code), kind(Excerpt::new(column.texts().get(code))))
        };
        // No answer may depend on which other rows came with it.
        if let (None, Some(expected)) = (dialect.date_order, known)
            && let Some(&(code, _)) = open.iter().find(|(_, date)| date.speaks_against(expected))
        {
            return Err(fault(code, &|found| ErrorKind::OtherDateOrder { found, expected }));
        }
        let order = dialect.date_order.or(known).or(self.shown_order());
        if self.is_taken && order != self.order {
            return Err((0, ErrorKind::Contradiction(Setting::named("date_order"))));
        }
        self.order = order;
        for (code, date) in open {
            self.is_taken |= order.is_some() && date.agreed(0).is_none();
            let settled =
                order.map(|order| date.under(order)).or(date.agreed(date.open & !self.ruled_out));
            days[code] = settled.ok_or_else(|| fault(code, &ErrorKind::AmbiguousDate))?;
        }
        Ok((days, short))
    }

    /// The only order that is left, or else the usual one where all dates have points.
    fn shown_order(&self) -> Option<DateOrder> {
        let is_left = |order: &DateOrder| self.ruled_out & 1 << *order as u8 == 0;
        match self.ruled_out.count_ones() {
            2 => DateOrder::ALL.into_iter().find(is_left),
            1 if !self.has_undotted => Some(DateOrder::Dmy).filter(is_left),
            _ => None,
        }
    }
}

/// Whether dates lie closest together with the year first. Taken for years, the days of a month
/// spread over decades.
fn are_closest_year_first(dates: &[(usize, Dates)]) -> bool {
    let [dmy, mdy, ymd] = DateOrder::ALL.map(|order| {
        let days = dates.iter().map(|(_, date)| date.under(order));
        let span = days.clone().fold(f64::MIN, f64::max) - days.clone().fold(f64::MAX, f64::min);
        if days.clone().any(f64::is_nan) { f64::INFINITY } else { span }
    });
    ymd < dmy.min(mdy)
}

/// The first of the hundred years that leave a column's dates closest together and, of equals,
/// nearest to 2000. The dates lie in the middle of those years, so that later ones fit too. `days` are
/// those of the column's texts, of which the `short` have only two digits to their year.
fn first_year(column: &Column, days: &[f64], short: &[usize]) -> i16 {
    let (mut full, mut has_digits) = (days.to_vec(), [false; 100]);
    for &code in short {
        let year = date::year(std::mem::replace(&mut full[code], f64::NAN));
        year.inspect(|year| has_digits[year.rem_euclid(100) as usize] = true);
    }
    let widen = |[least, most]: [f64; 2], it: f64| [least.min(it), most.max(it)];
    let stored = column.cells.iter().copied().fold([f64::NAN; 2], widen);
    let is_typed = column.spellings.has(Spelling::DATE);
    let stored =
        stored.into_iter().filter_map(|it| if is_typed { Some(it) } else { date::compact(it) });
    let ends = full.into_iter().chain(stored).fold([f64::NAN; 2], widen).map(date::year);
    let cost = |first: i16| {
        let digits = (0..100).filter(|&digits| has_digits[digits as usize]);
        let years = digits.map(|digits| first + (digits - first).rem_euclid(100));
        let years = years.chain(ends.into_iter().flatten()).map(i32::from);
        let (least, most) = (years.clone().min().unwrap_or(2000), years.max().unwrap_or(2000));
        let distance = |year: i32| (least + most - 2 * year).abs();
        (most - least, distance(2000), distance(i32::from(first) + 50))
    };
    (1800..=2050).min_by_key(|&first| cost(first)).unwrap_or(USUAL_FIRST_YEAR)
}
