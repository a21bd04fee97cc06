//! Where the kind of a column is decided.

use std::cmp::Reverse;

use hashbrown::{HashMap, HashSet};

use crate::cell::number::HUGE;
use crate::cell::unit::Amount;
use crate::cell::words::{self, Gap};
use crate::cell::{date, time};
use crate::table::column::Column;
use crate::table::spelling::Spelling;
use crate::{Kind, Unit};

/// With more different values than this, numbers or dates are not a list of choices.
const MOST_CHOICES: usize = 20;
/// More different words than this, alone or beside numbers, make free text, and are not worth listing.
const MOST_WORDS: usize = 10_000;
/// Fewer cells than this may be slips of the hand.
const FEWEST_MEANT: usize = 3;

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

    fn with(self, other: Self) -> Self {
        Self { cells: self.cells + other.cells, distinct: self.distinct + other.distinct }
    }
}

/// The cells of a column, by what each looks like.
#[derive(Default)]
struct Census {
    /// Those that are stored as numbers, and the texts that are just a number.
    stored: usize,
    numbers: Share,
    /// Numbers beside a word.
    amounts: Share,
    booleans: Share,
    dates: Share,
    times: Share,
    others: Share,
    gaps: Share,
    /// How many of the `booleans` and `others` are no slips.
    meant_words: usize,
    /// The different words and currencies beside numbers.
    words: HashMap<String, Word>,
    /// Whether there are initials of yes and no, and of true and false.
    initials: [bool; 2],
    /// Whether there are times without seconds, and with them.
    has_seconds: [bool; 2],
}

/// A word that stands beside numbers.
#[derive(Clone, Copy, Default)]
struct Word {
    /// Its place among the column's words.
    order: usize,
    /// The cells that have it. Those of a currency count as bare numbers.
    cells: usize,
    role: Role,
}

/// What a word is, by how sure that makes it to be a unit.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Comparison,
    #[default]
    Other,
    /// A unit only if many different numbers share it.
    Phrase,
    Unit,
    Symbol,
    Currency,
}

/// The kind of `column`, and the unit of its numbers.
pub(super) fn of(column: &Column) -> (Kind, Option<Unit>) {
    let Some(it) = Census::of(column) else { return (Kind::Category, None) };
    let numeric = it.numbers.with(it.amounts);
    let texts = [it.booleans, it.dates, it.times, it.others].into_iter().fold(numeric, Share::with);
    let filled = it.stored + texts.cells;
    // Either the other cells are few, or they are a few words among many different values.
    let prevails = |share: Share, stored: usize| {
        let cells = share.cells + stored;
        let many = MOST_CHOICES.max(2 * (texts.distinct - share.distinct));
        let strays = filled - cells;
        let is_varied =
            || share.distinct > many || (stored > 0 && distinct_numbers(column, many) > many);
        20 * strays <= filled
            || (strays <= 2 && cells > 2 * strays)
            || (cells > strays && is_varied())
    };
    let are_bare = prevails(it.numbers, it.stored);
    let unit = it.unit();
    let kind = if filled == 0 {
        // `NA` beside a blank is all that there is to learn from.
        if it.gaps.distinct > 1 { Kind::Category } else { Kind::Number }
    } else if compact_dates(column, it.dates).is_some_and(|valid| prevails(it.dates, valid)) {
        Kind::Date
    } else if are_bare || prevails(numeric, it.stored) {
        let are_labels = column.is_declared_labels || (are_bare && are_codes(column));
        if are_labels { Kind::Category } else { it.kind_of_numbers(column, unit, are_bare) }
    } else if it.booleans.cells == filled && it.initials != [true; 2] {
        // `N` beside `F` is not two ways to say no.
        Kind::Boolean
    } else if prevails(it.dates, 0) {
        Kind::Date
    } else if prevails(it.times, 0) && it.has_seconds != [true; 2] {
        // Beside `1:02:10`, `23:30` could have hours first or minutes.
        Kind::Time
    } else {
        Kind::Category
    };
    let has_numbers = matches!(kind, Kind::Number | Kind::NumberAndWord | Kind::Category);
    (kind, unit.filter(|_| has_numbers).map(|(unit, _)| unit))
}

impl Census {
    /// `None` as soon as the column is sure to be identifiers or free text.
    fn of(column: &Column) -> Option<Self> {
        let mut it = Self { stored: column.numbers(), ..Self::default() };
        let most_distinct = it.stored + column.texts().len();
        let typed = |spelling| column.rows_of(spelling).count();
        let share = |cells| Share { cells, distinct: cells };
        (it.dates, it.times) = (share(typed(Spelling::DATE)), share(typed(Spelling::TIME)));
        it.stored -= it.dates.cells + it.times.cells;
        for (_, currency) in column.currencies() {
            it.word(currency.as_str(), || Role::Currency);
        }
        for (_, text, count) in column.used_texts() {
            if Gap::of(text).is_some() {
                it.gaps.add(count);
            } else if words::boolean(text).is_some() {
                it.booleans.add(count);
                it.meant_words += usize::from(count >= FEWEST_MEANT);
                it.initials[usize::from(text.contains(['t', 'T', 'f', 'F']))] |= text.len() == 1;
            } else if date::is_date(text) {
                it.dates.add(count);
            } else if time::clock(text).is_some() {
                it.times.add(count);
                it.has_seconds[usize::from(text.matches(':').count() > 1)] = true;
            } else if let Some(amount) = Amount::parse(text) {
                it.add_amount(&amount, count);
            } else {
                it.others.add(count);
                it.meant_words += usize::from(count >= FEWEST_MEANT);
            }
            if it.is_free_text(column.cells.len(), most_distinct) {
                return None;
            }
        }
        Some(it)
    }

    /// Whether the texts so far that are no values leave no other kind a way to prevail: they are
    /// over a twentieth of the cells, and a third of all that could be different.
    fn is_free_text(&self, rows: usize, most_distinct: usize) -> bool {
        let are_words_many = self.words.len() > MOST_WORDS;
        let free = if are_words_many { self.others.with(self.amounts) } else { self.others };
        free.distinct > MOST_WORDS && 20 * free.cells > rows && 3 * free.distinct >= most_distinct
    }

    fn add_amount(&mut self, amount: &Amount, count: usize) {
        let word = amount.word();
        if amount.is_number() { &mut self.numbers } else { &mut self.amounts }.add(count);
        if word.is_empty() || self.words.len() > MOST_WORDS {
            return;
        }
        let word = self.word(&word, || match amount {
            _ if amount.is_number() => Role::Currency,
            _ if amount.is_comparison() => Role::Comparison,
            _ if amount.has_symbol() => Role::Symbol,
            _ if amount.has_unit() => Role::Unit,
            _ => Role::Other,
        });
        if word.role == Role::Other && amount.may_have_unit() {
            word.role = Role::Phrase;
        }
        word.cells += if amount.is_number() { 0 } else { count };
    }

    fn word(&mut self, text: &str, role: impl Fn() -> Role) -> &mut Word {
        let order = self.words.len();
        self.words.entry_ref(text).or_insert_with(|| Word { order, cells: 0, role: role() })
    }

    /// A currency, or a word that most numbers have. One that is the exception may mark another
    /// scale, as `6 months` does among ages.
    fn unit(&self) -> Option<(Unit, Role)> {
        let rank = |it: &Word| (it.role == Role::Currency, it.cells, Reverse(it.order));
        let units = self.words.iter().filter(|(_, word)| word.role >= Role::Phrase);
        let (text, word) = units.max_by_key(|(_, word)| rank(word))?;
        let unit = Unit::new(text)?;
        let spellings = self.words.iter().filter(|(text, _)| unit.is(text));
        let cells = spellings.map(|(_, word)| word.cells).sum::<usize>();
        let is_usual = word.role == Role::Currency || cells >= self.stored + self.numbers.cells;
        is_usual.then_some((unit, word.role))
    }

    /// For a column in which most cells start with a number. `are_bare` if most are just that.
    fn kind_of_numbers(&self, column: &Column, unit: Option<(Unit, Role)>, are_bare: bool) -> Kind {
        // What numbers in one unit would lose: other words, and which of several stood in a gap.
        let is_other = |text: &str| unit.is_none_or(|(unit, _)| !unit.is(text));
        let others = Vec::from_iter(self.words.iter().filter(|it| is_other(it.0)).map(|it| it.1));
        let is_no_slip = |word: &&Word| {
            word.role == Role::Comparison || (word.role >= Role::Phrase && unit.is_some())
        };
        let kinds_of_gap = self.meant_words + usize::from(self.gaps.cells >= FEWEST_MEANT);
        let loses_words = others.iter().map(|word| word.cells).sum::<usize>() >= FEWEST_MEANT
            || others.iter().any(is_no_slip)
            || kinds_of_gap > 1;

        if are_bare {
            return if loses_words { Kind::NumberAndWord } else { Kind::Number };
        }

        let texts = self.amounts.with(self.numbers);
        let distinct = texts.distinct + distinct_numbers(column, MOST_CHOICES);
        let seldom_repeat = texts.cells + self.stored < 2 * distinct;
        let is_varied = distinct > MOST_CHOICES || (seldom_repeat && distinct > 4);
        let role = unit.map_or(Role::Other, |(_, role)| role);
        let is_quantity = is_varied || (seldom_repeat && role >= Role::Symbol);
        // A word that every cell has and that is no unit makes them codes, as in `1042.jpg`.
        let kinds_of_word = self.words.len() + usize::from(self.stored + self.numbers.cells > 0);
        let do_words_differ = kinds_of_word > 1 || unit.is_some();
        let do_words_repeat =
            self.words.len() <= (self.amounts.distinct / 2).clamp(MOST_CHOICES, MOST_WORDS);
        match loses_words {
            false if role >= Role::Unit || (role == Role::Phrase && is_varied) => Kind::Number,
            true if is_quantity && do_words_differ && do_words_repeat => Kind::NumberAndWord,
            // Choices such as `512 GB` and `1 TB`, `2D` and `3D`, or `1 low` and `2 high`.
            _ => Kind::Category,
        }
    }
}

/// How many different numbers are stored in `column`, or else one more than `most`.
fn distinct_numbers(column: &Column, most: usize) -> usize {
    let mut seen = HashSet::new();
    let numbers = column.cells.iter().take(if column.numbers() > 0 { usize::MAX } else { 0 });
    numbers.filter(|cell| !cell.is_nan() && seen.insert(cell.to_bits())).take(most + 1).count()
}

/// Whether the values of whole numbers would not tell them apart, as with `0117` beside `117`, or with
/// identifiers of more digits than an `f64` has.
fn are_codes(column: &Column) -> bool {
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let (mut huge, mut values) = (Share::default(), HashSet::new());
    for (_, text, count) in column.used_texts().filter(|it| it.1.len() > 15 && is_digits(it.1)) {
        if let Ok(value @ HUGE..) = text.parse::<f64>() {
            huge.add(count);
            values.insert(value.to_bits());
        }
    }
    let do_repeat = huge.cells >= 2 * huge.distinct.max(column.numbers()).max(1);
    if values.len() < huge.distinct || do_repeat {
        return true;
    }
    // The spellings that are digits alone, and the leading zeros of each.
    let mut padding = [None; 256];
    for spelling in column.spellings.used().filter(|it| it.decimals().is_none()) {
        let text = column.spellings.write(1.0, spelling);
        padding[usize::from(spelling.0)] =
            is_digits(&text).then(|| text.len() - text.trim_start_matches('0').len().max(1));
    }
    let mut seen = HashMap::new();
    padding.iter().any(|&zeros| zeros > Some(0))
        && (0..column.cells.len().min(100_000)).any(|row| {
            let padded = column.spelling(row).and_then(|it| padding[usize::from(it.0)]);
            padded.is_some_and(|it| *seen.entry(column.cells[row].to_bits()).or_insert(it) != it)
        })
}

/// How many numbers in `column` are dates such as 20240325, if its others are placeholders: few, and
/// outside the years of dates. `written` are its dates in other forms.
fn compact_dates(column: &Column, written: Share) -> Option<usize> {
    fn numbers(cells: &[f64]) -> impl Iterator<Item = f64> {
        cells.iter().copied().filter(|cell| !cell.is_nan())
    }
    let is_date = |number: &f64| date::compact(*number).is_some();
    // Most numbers would be dates, so a few from all over the column rule out nearly any other.
    let parts = column.cells.chunks(column.cells.len() / 16 + 1);
    let first =
        parts.flat_map(|part| numbers(&part[..part.len().min(64)]).take(3)).find(is_date)?;
    let mut dressed = column.spellings.used().filter_map(|it| column.spellings.notation(it));
    if dressed.any(|it| it.grouped || it.currency.is_some()) {
        return None;
    }
    let (mut valid, mut vary, mut others) = (0, written.cells > 0, HashSet::new());
    for number in numbers(&column.cells) {
        if is_date(&number) {
            (valid, vary) = (valid + 1, vary || number != first);
        } else if (19e6..21e6).contains(&number)
            || (others.insert(number.to_bits()) && others.len() > 3)
        {
            return None;
        }
    }
    vary.then_some(valid)
}
