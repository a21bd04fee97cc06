//! The kind of a column, and facts that tell categories from identifiers and prose.

use hashbrown::HashSet;

use crate::column::Column;
use crate::spelling::{self, Gap};
use crate::{Kind, date, number};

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

pub(crate) fn kind(column: &Column) -> Kind {
    let counts = column.word_counts();
    let [mut huge, mut dates, mut times, mut booleans, mut words] = [Share::default(); 5];
    let (mut initials, mut has_seconds) = ([false; 2], [false; 2]);
    for (word, &count) in column.words().iter().zip(&counts) {
        if count == 0 || Gap::of(word).is_some() {
            continue;
        }
        words.add(count);
        if spelling::boolean(word).is_some() {
            booleans.add(count);
            initials[usize::from(word.contains(['t', 'T', 'f', 'F']))] |= word.len() == 1;
        } else if date::parse(word).is_some() {
            dates.add(count);
        } else if date::clock(word).is_some() {
            times.add(count);
            has_seconds[usize::from(word.matches(':').count() > 1)] = true;
        } else if word.bytes().all(|byte| byte.is_ascii_digit()) && number::is_number(word) {
            huge.add(count);
        }
    }
    let numbers = column.cells.len() - counts.iter().sum::<usize>();
    let filled = numbers + words.cells;
    // Either the other cells are few, or they are a few words among many different values.
    let prevails = |cells: usize, has_more_than: &dyn Fn(usize) -> bool, other_words: usize| {
        let strays = filled - cells;
        20 * strays <= filled
            || (strays <= 2 && cells > 2 * strays)
            || (cells > strays && has_more_than(MOST_CODES.max(2 * other_words)))
    };
    let has_more_numbers_than = |count: usize| {
        let mut seen = HashSet::new();
        let mut values = column.cells.iter().filter(|cell| !cell.is_nan());
        huge.distinct > count
            || values.any(|cell| seen.insert(cell.to_bits()) && seen.len() > count)
    };
    let share_prevails = |share: Share| {
        prevails(share.cells, &|count| share.distinct > count, words.distinct - share.distinct)
    };
    if prevails(numbers + huge.cells, &has_more_numbers_than, words.distinct - huge.distinct) {
        Kind::Number
    } else if booleans.cells == filled && initials != [true; 2] {
        // `N` beside `F` is not two ways to say no.
        Kind::Boolean
    } else if share_prevails(dates) {
        Kind::Date
    } else if share_prevails(times) && has_seconds != [true; 2] {
        // Beside `1:02:10`, `23:30` could have hours first or minutes.
        Kind::Time
    } else {
        Kind::Category
    }
}

/// Counts that tell categories from identifiers and free text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Profile {
    /// The cells that are not blank or, outside a column of categories, missing.
    pub filled: usize,
    /// The different numbers and texts among them.
    pub distinct: usize,
    /// The mean number of characters in those that are text, or 0.
    pub mean_length: f64,
    /// The mean number of words in those that are text, or 0.
    pub mean_words: f64,
}

impl Profile {
    pub(crate) fn of(column: &Column, kind: Kind) -> Self {
        let numbers = column.cells.iter().filter(|cell| !cell.is_nan());
        let mut numbers = Vec::from_iter(numbers.map(|value| (value + 0.0).to_bits()));
        let filled = numbers.len();
        numbers.sort_unstable();
        numbers.dedup();
        let (mut texts, mut characters, mut words) = (Share::default(), 0, 0);
        for (text, count) in column.words().iter().zip(column.word_counts()) {
            if count > 0 && !crate::labels::is_blank(text, kind) {
                texts.add(count);
                characters += count * text.chars().count();
                words += count * text.split_whitespace().count();
            }
        }
        let mean = |sum: usize| sum as f64 / texts.cells.max(1) as f64;
        Self {
            filled: filled + texts.cells,
            distinct: numbers.len() + texts.distinct,
            mean_length: mean(characters),
            mean_words: mean(words),
        }
    }
}
