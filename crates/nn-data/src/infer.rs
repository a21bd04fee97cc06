//! The kind of a column.

use std::iter::repeat_n;

use hashbrown::HashSet;

use crate::column::Column;
use crate::spelling::{self, Gap};
use crate::unit::{self, Amounts};
use crate::{Kind, Reading, Unit, date, number, time};

/// With more different words than this after its numbers, a column holds text such as addresses.
const MOST_UNITS: usize = 3;
/// With more different values than this, numbers or dates are not a list of codes.
const MOST_CODES: usize = 20;
/// Units that are given where bare numbers are in a larger one, as for the ages of infants.
const PARTS_OF_YEARS: [&str; 5] = ["month", "mo", "week", "wk", "day"];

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
    let plain = reading_with(column, None);
    if plain.kind != Kind::Category {
        return plain;
    }
    // Any text is a unit if the cells share it, around numbers that are no short list of choices.
    let used = column.words().iter().zip(column.word_counts());
    let used = used.filter(|&(word, &count)| count > 0 && Gap::of(word).is_none());
    let (first, counts): (Vec<_>, Vec<usize>) = used.take(MOST_CODES + 1).unzip();
    let seldom_repeat = first.len() > 4 && counts.iter().sum::<usize>() < 2 * first.len();
    let is_varied = first.len() > MOST_CODES || seldom_repeat;
    match is_varied.then(|| unit::shared_phrase(&first)).flatten() {
        Some(own) if reading_with(column, Some(&own)).kind == Kind::Number => {
            Reading { unit: Some(own), ..Kind::Number.into() }
        }
        _ => plain,
    }
}

/// The reading of `column` if the phrase `own` counts as a unit.
fn reading_with(column: &Column, own: Option<&Unit>) -> Reading {
    let counts = column.word_counts();
    let [mut huge, mut dates, mut times, mut booleans, mut words] = [Share::default(); 5];
    let (mut initials, mut has_seconds) = ([false; 2], [false; 2]);
    let (mut amounts, mut measured) = (Amounts::with(own), Measured::default());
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
    // A unit that is the exception may mark another scale, as `6 months` does among ages.
    let unit = measured.units.first().copied().filter(|unit| {
        let is_stray = || PARTS_OF_YEARS.iter().any(|it| unit.is(it)) && prevails(huge, numbers);
        measured.share.cells >= numbers
            || (measured.units.len() == 1
                && column.units.is_empty()
                && !is_stray()
                && is_one_scale(column, own))
    });
    let kind = if compact_dates(column, dates).is_some_and(|valid| prevails(dates, valid)) {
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

/// Whether the bare numbers of `column` and its amounts, of which there are both, are alike in
/// size: the median of each lies within the middle four fifths of the other.
fn is_one_scale(column: &Column, own: Option<&Unit>) -> bool {
    let (mut parser, mut amounts) = (Amounts::with(own), Vec::new());
    for (word, &count) in column.words().iter().zip(column.word_counts()) {
        amounts.extend(parser.parse(word).iter().flat_map(|it| repeat_n(it.0.value, count)));
    }
    // One or two cells cannot show a range.
    if amounts.len() < 3 {
        return false;
    }
    let bare = Vec::from_iter(column.cells.iter().copied().filter(|cell| !cell.is_nan()));
    let [a, b] = [amounts, bare].map(|mut values| {
        let last = values.len() - 1;
        [last / 10, last / 2, last - last / 10]
            .map(|rank| *values.select_nth_unstable_by(rank, f64::total_cmp).1)
    });
    (a[0]..=a[2]).contains(&b[1]) && (b[0]..=b[2]).contains(&a[1])
}

/// How many numbers in `column` are dates such as 20240325, if its other numbers may be
/// placeholders or slips. Those are few or repeat, while among amounts or identifiers of that size
/// only one in 27 is a date. `written` are its dates in other forms.
fn compact_dates(column: &Column, written: Share) -> Option<usize> {
    fn numbers(cells: &[f64]) -> impl Iterator<Item = f64> {
        cells.iter().copied().filter(|cell| !cell.is_nan())
    }
    let is_date = |number: &f64| date::compact(*number).is_some();
    // Most numbers would be dates, so a few from all over the column rule out nearly any other.
    let parts = column.cells.chunks(column.cells.len() / 16 + 1);
    let first = parts.flat_map(|part| numbers(part).take(3)).find(is_date)?;
    if column.evidence.grouped || !column.units.is_empty() {
        return None;
    }
    let (mut valid, mut vary, mut others) = (0, written.cells > 0, HashSet::new());
    let most_others = 3.max((column.numbers() + written.cells) / 20);
    for number in numbers(&column.cells) {
        if is_date(&number) {
            (valid, vary) = (valid + 1, vary || number != first);
        } else if others.insert(number.to_bits()) && others.len() > most_others {
            return None;
        }
    }
    vary.then_some(valid)
}
