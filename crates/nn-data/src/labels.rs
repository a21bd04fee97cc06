//! A column as classes.

use std::borrow::Cow;
use std::cmp::Reverse;

use hashbrown::HashMap;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::column::{self, Column};
use crate::doubt::Doubt;
use crate::spelling::{self, Gap};
use crate::unit::Amounts;
use crate::{Exact, Kind, Mark, Unit, number};

/// The cells of a column as classes, each spelled as [`label`] does.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Labels {
    /// The different labels: numbers by value, then text by code point, whatever the row order.
    pub names: Vec<String>,
    /// For each row, an index into `names`, or [`Self::BLANK`].
    pub codes: Vec<u32>,
}

impl Labels {
    /// The code of a row that has no label.
    pub const BLANK: u32 = u32::MAX;

    /// The label of `row`, if it has one.
    pub fn get(&self, row: usize) -> Option<&str> {
        self.names.get(self.codes[row] as usize).map(String::as_str)
    }

    /// Two labels that differ only in letter case, in width or by a final full stop, and so may be
    /// one label typed in two ways.
    pub fn lookalikes(&self) -> Option<[&str; 2]> {
        let mut seen = HashMap::new();
        self.names.iter().find_map(|name| {
            let folded = name.strip_suffix('.').unwrap_or(name).nfkc().collect::<String>();
            Some([seen.insert(folded.to_lowercase(), name.as_str())?, name])
        })
    }

    pub(crate) fn of(column: &Column, kind: Kind) -> Self {
        // Words keep their codes at first, and numbers take those that follow.
        let counts = column.word_counts();
        let used = column.words().iter().zip(counts);
        let mut keys =
            Vec::from_iter(used.map(|(word, &n)| word_key(word, kind).filter(|_| n > 0)));
        let amounts = if kind == Kind::Number {
            respell_amounts(column, counts, &mut keys)
        } else {
            HashMap::new()
        };
        let mut numbers = HashMap::new();
        let first_code = |row| {
            column::code(column.cells[row]).unwrap_or_else(|| {
                let (doubt, value) = column.as_decimal(row);
                *numbers.entry((doubt.map(|d| d as u8), value.to_bits())).or_insert_with(|| {
                    let amount = amounts.get(&value.to_bits()).cloned();
                    keys.push(Some(amount.unwrap_or_else(|| number_key(doubt, value))));
                    keys.len() - 1
                })
            }) as u32
        };
        let mut codes: Vec<_> = if column.numbers() == 0 {
            column.cells.iter().map(|&cell| column::code(cell).unwrap_or(0) as u32).collect()
        } else {
            (0..column.cells.len()).map(first_code).collect()
        };
        let (mut names, mut moved) = (Vec::<String>::new(), vec![Self::BLANK; keys.len()]);
        let keys = keys.into_iter().enumerate();
        let mut sorted = Vec::from_iter(keys.filter_map(|(code, key)| Some((key?, code))));
        sorted.sort_unstable_by(|(a, _), (b, _)| a.0.total_cmp(&b.0).then_with(|| a.1.cmp(&b.1)));
        for ((_, name), code) in sorted {
            if names.last().is_none_or(|last| *last != name) {
                names.push(name.into_owned());
            }
            moved[code] = names.len() as u32 - 1;
        }
        codes.iter_mut().for_each(|code| *code = moved[*code as usize]);
        Self { names, codes }
    }
}

/// The label that `cell` has in a column of this kind, or `None` if it has none.
///
/// Numbers compare by value and are spelled as [`Exact`] does, but one such as `1,234` keeps its
/// comma. Text is trimmed and composed (NFC), and its full-width letters and digits become ASCII.
/// Among categories only a blank, `NaN` or a formula error has no label; among other kinds, nothing
/// that [`is_missing`](crate::is_missing) has one.
///
/// ```
/// use nn_data::{Kind, label};
///
/// assert_eq!(label("02,50", Kind::Category).unwrap(), "2.5");
/// assert_eq!(label(" NA", Kind::Category).unwrap(), "NA");
/// assert_eq!(label("NA", Kind::Number), None);
/// ```
pub fn label(cell: &str, kind: Kind) -> Option<Cow<'_, str>> {
    match spelling::plain(cell.trim()) {
        Cow::Borrowed(cell) => plain_label(cell, kind),
        Cow::Owned(cell) => Some(plain_label(&cell, kind)?.into_owned().into()),
    }
}

fn plain_label(cell: &str, kind: Kind) -> Option<Cow<'_, str>> {
    match number::parse(cell).filter(|number| column::value_suffices(cell, number.value)) {
        Some(number) => Some(number_key(Doubt::of(&number), number.value).1),
        None => word_key(cell, kind).map(|key| key.1),
    }
}

/// Whether a trimmed cell has no label.
pub(crate) fn is_blank(word: &str, kind: Kind) -> bool {
    match Gap::of(word) {
        None => false,
        // `Nan` is a name.
        Some(gap) if kind == Kind::Category => {
            gap == Gap::FormulaError || matches!(word, "" | "nan" | "-nan" | "NaN" | "NAN")
        }
        Some(_) => true,
    }
}

/// A label after what it sorts by.
type Key<'a> = (f64, Cow<'a, str>);

fn number_key(doubt: Option<Doubt>, value: f64) -> Key<'static> {
    // Adding zero turns -0 into 0.
    let value = value + 0.0;
    match doubt.filter(|doubt| doubt.mark() == Mark::Comma) {
        Some(doubt) => (value, doubt.spell(value).into()),
        None => (value, Exact(value).to_string().into()),
    }
}

fn word_key(word: &str, kind: Kind) -> Option<Key<'_>> {
    if is_blank(word, kind) {
        None
    } else if word.bytes().all(|byte| byte.is_ascii_digit()) {
        Some((word.parse().ok()?, word.trim_start_matches('0').into()))
    } else if word.is_ascii() || is_nfc(word) {
        Some((f64::INFINITY, word.into()))
    } else {
        Some((f64::INFINITY, word.nfc().collect()))
    }
}

/// Sorts words such as `5 mg` by value, and gives those of one amount its commonest spelling.
/// Returns these by the bits of their values, for the cells that leave the unit out.
fn respell_amounts<'a>(
    column: &'a Column,
    counts: &[usize],
    keys: &mut [Option<Key<'a>>],
) -> HashMap<u64, Key<'a>> {
    let (mut parser, words) = (Amounts::default(), column.words());
    let used = (0..counts.len()).filter(|&code| counts[code] > 0);
    let mut amounts =
        Vec::from_iter(used.filter_map(|code| Some((code, parser.parse(words.get(code))?))));
    amounts.sort_unstable_by_key(|&(code, _)| (Reverse(counts[code]), words.get(code)));
    let (unit, mut spellings) = (amounts.first().and_then(|it| Unit::new(it.1.1)), HashMap::new());
    for (code, (number, own_unit)) in amounts {
        if unit.is_some_and(|unit| unit.is(own_unit))
            && let Some(key) = &mut keys[code]
        {
            key.0 = number.value;
            *key = spellings.entry(number.value.to_bits()).or_insert_with(|| key.clone()).clone();
        }
    }
    spellings
}
