//! The kind of a column.

use std::ops::Range;

use hashbrown::HashSet;

use crate::column::Column;
use crate::spelling::{self, Gap};
use crate::unit::{self, Amounts};
use crate::{Kind, Reading, Unit, date, number, time};

/// The numbers that may be dates such as 20240325: those of the years 1900 to 2099.
const COMPACT_DATES: Range<f64> = 19e6..21e6;
/// With more different words than this after its numbers, a column holds text such as addresses.
const MOST_UNITS: usize = 3;
/// With more different values than this, numbers or dates are not a list of codes.
const MOST_CODES: usize = 20;

/// A count of cells and of the different texts among them.
#[derive(Clone, Copy, Default)]
struct Share {
    cells: usize,
    distinct: usize,
}

impl Share {
    fn add(&mut self, cells: usize) {
        self.cells += cells;
        self.distinct += 1;
    }
}

/// The cells such as `12 kg`.
#[derive(Default)]
struct Measured {
    share: Share,
    /// In order of arrival, up to one more than [`MOST_UNITS`].
    units: Vec<Unit>,
}

impl Measured {
    fn add(&mut self, unit: &str, cells: usize) {
        self.share.add(cells);
        if self.units.len() <= MOST_UNITS && !self.units.iter().any(|known| known.is(unit)) {
            self.units.extend(Unit::new(unit));
        }
    }

    /// The column's unit, unless it is the exception among so many `bare` numbers, and so may mark
    /// another scale, as `6 months` does among ages.
    fn unit(&self, bare: usize) -> Option<Unit> {
        self.units.first().copied().filter(|_| self.share.cells >= bare)
    }

    /// Whether the cells are amounts, be it in units that differ, which is an error once they are
    /// used. Choices such as `512 GB` and `1 TB`, or `1 low` and `2 high`, are categories.
    fn are_amounts(&self) -> bool {
        let Share { cells, distinct } = self.share;
        match &self.units[..] {
            [] => false,
            [_] => true,
            units if distinct > MOST_CODES && units.len() <= MOST_UNITS => true,
            [first, ..] => {
                unit::is_usual(first.as_str()) && (distinct > MOST_CODES || cells < 2 * distinct)
            }
        }
    }
}

/// The kind of `column`, and the unit of its numbers.
pub(crate) fn reading(column: &Column) -> Reading {
    let counts = column.word_counts();
    let [mut huge, mut dates, mut times, mut booleans, mut words] = [Share::default(); 5];
    let (mut initials, mut has_seconds) = ([false; 2], [false; 2]);
    let (mut amounts, mut measured) = (Amounts::default(), Measured::default());
    for (word, &count) in column.words().iter().zip(counts) {
        if count == 0 || Gap::of(word).is_some() {
            continue;
        }
        words.add(count);
        if spelling::boolean(word).is_some() {
            booleans.add(count);
            initials[usize::from(word.contains(['t', 'T', 'f', 'F']))] |= word.len() == 1;
        } else if date::parse(word).is_some() {
            dates.add(count);
        } else if time::clock(word).is_some() {
            times.add(count);
            has_seconds[usize::from(word.matches(':').count() > 1)] = true;
        } else if let Some((_, unit)) = amounts.parse(word) {
            measured.add(unit, count);
        } else if word.bytes().all(|byte| byte.is_ascii_digit()) && number::is_number(word) {
            huge.add(count);
        }
    }
    let numbers = column.numbers();
    let filled = numbers + words.cells;
    let has_more_numbers_than = |count: usize| {
        let mut seen = HashSet::new();
        let mut values = column.cells.iter().filter(|cell| !cell.is_nan());
        values.any(|cell| seen.insert(cell.to_bits()) && seen.len() > count)
    };
    // Either the other cells are few, or they are a few words among many different values.
    let prevails = |share: Share, numbers: usize| {
        let (cells, many) =
            (share.cells + numbers, MOST_CODES.max(2 * (words.distinct - share.distinct)));
        let strays = filled - cells;
        let is_varied = || share.distinct > many || (numbers > 0 && has_more_numbers_than(many));
        20 * strays <= filled
            || (strays <= 2 && cells > 2 * strays)
            || (cells > strays && is_varied())
    };
    let unit = measured.unit(numbers);
    let kind = if are_compact_dates(column)
        && (dates.cells > 0 || has_more_numbers_than(1))
        && prevails(dates, numbers)
    {
        Kind::Date
    } else if prevails(huge, numbers)
        || (unit.is_some() && measured.are_amounts() && prevails(measured.share, numbers))
    {
        Kind::Number
    } else if booleans.cells == filled && initials != [true; 2] {
        // `N` beside `F` is not two ways to say no.
        Kind::Boolean
    } else if prevails(dates, 0) {
        Kind::Date
    } else if prevails(times, 0) && has_seconds != [true; 2] {
        // Beside `1:02:10`, `23:30` could have hours first or minutes.
        Kind::Time
    } else {
        Kind::Category
    };
    let currency = column.units.first().map(|currency| currency.1);
    let unit = unit.or(currency).filter(|_| matches!(kind, Kind::Number | Kind::Category));
    Reading { unit, ..kind.into() }
}

/// Whether every number in `column` is a date such as 20240325. Only one in 27 of the amounts or
/// identifiers of that size is, and no round one.
fn are_compact_dates(column: &Column) -> bool {
    let mut numbers = column.cells.iter().filter(|cell| !cell.is_nan());
    !column.evidence.grouped
        && column.units.is_empty()
        && numbers.all(|cell| COMPACT_DATES.contains(cell) && date::compact(*cell).is_some())
}
