//! A column as labels. Labels are text: `0117` is not `117`, nor `250.00` the same as `250`.

use std::borrow::Cow;

use hashbrown::HashMap;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::digits::padded;
use super::number::{self, HUGE};
use super::unit::Amount;
use super::words::{self, Gap};
use crate::table::column;
use crate::{Exact, Kind, Mark, Table, is_missing};

/// The cells of a column as labels.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Labels {
    /// The different labels: those that start with a number by its value, then the rest by code
    /// point, whatever the order of the rows.
    pub names: Vec<String>,
    /// For each row, an index into `names`, or [`Self::BLANK`].
    pub codes: Vec<u32>,
}

impl Labels {
    /// The code of a row that has no label.
    pub const BLANK: u32 = u32::MAX;

    /// From a name, if any, for each of the `codes`. Several may have the same one.
    fn new(names: Vec<Option<String>>, mut codes: Vec<u32>) -> Self {
        let mut moved = vec![Self::BLANK; names.len()];
        let value = |name: &str| Amount::parse(name).map_or(f64::INFINITY, |it| it.number.value);
        let named = names.into_iter().enumerate().filter_map(|(code, name)| Some((name?, code)));
        // The first bytes settle most comparisons, and spare a visit to the name.
        let head = |name: &str| u128::from_be_bytes(padded(name.as_bytes()));
        let mut sorted =
            Vec::from_iter(named.map(|(name, code)| (value(&name), head(&name), name, code)));
        sorted.sort_unstable_by(|a, b| {
            a.0.total_cmp(&b.0).then_with(|| (a.1, &a.2).cmp(&(b.1, &b.2)))
        });
        let mut names = Vec::new();
        for (.., name, code) in sorted {
            if names.last() != Some(&name) {
                names.push(name);
            }
            moved[code] = names.len() as u32 - 1;
        }
        codes
            .iter_mut()
            .for_each(|code| *code = *moved.get(*code as usize).unwrap_or(&Self::BLANK));
        Self { names, codes }
    }

    /// The label of `row`, if it has one.
    pub fn get(&self, row: usize) -> Option<&str> {
        self.names.get(self.codes[row] as usize).map(String::as_str)
    }

    /// These labels under other names. Those that get the same name become one, and those that get
    /// none become blank.
    pub fn renamed(self, rename: impl FnMut(&str) -> Option<String>) -> Self {
        Self::new(self.names.iter().map(String::as_str).map(rename).collect(), self.codes)
    }

    /// Two labels that are the same once [folded](fold_label), and so may be one typed in two ways.
    pub fn lookalikes(&self) -> Option<[&str; 2]> {
        let mut seen = HashMap::new();
        self.names.iter().find_map(|name| Some([seen.insert(fold_label(name), &**name)?, name]))
    }
}

impl Table {
    /// A column as labels, each spelled as [`label`] does.
    pub fn labels_as_typed(&self, column: usize) -> Labels {
        // Texts keep their codes at first, and numbers take those that follow.
        let column = self.blanked(column);
        let mut names = vec![None; column.texts().len()];
        for (code, text, _) in column.used_texts() {
            names[code] = label(text).map(String::from);
        }
        if column.numbers() == 0 {
            let codes = column.cells.iter().map(|&cell| column::code(cell).unwrap_or(0) as u32);
            return Labels::new(names, codes.collect());
        }
        let mut numbers = HashMap::new();
        let code = |(row, &cell): (usize, &f64)| {
            column::code(cell).unwrap_or_else(|| {
                *numbers.entry((column.spellings.get(row).0, cell.to_bits())).or_insert_with(|| {
                    names.push(Some(column.text(row).into()));
                    names.len() - 1
                })
            }) as u32
        };
        let codes = column.cells.iter().enumerate().map(code).collect();
        Labels::new(names, codes)
    }

    /// A column as labels, in the light of all its cells. Among numbers, booleans and dates, every
    /// spelling of missing is blank. And if all are plain whole numbers, `1`, `1.0` and `+1` are `1`.
    ///
    /// ```
    /// let table = nn_data::Table::from_rows("data", ["a", "b"], [["1", "1"], ["1.0", "01"]])?;
    /// assert_eq!(table.labels(0).names, ["1"]);
    /// assert_eq!(table.labels(1).names, ["01", "1"]);
    /// # Ok::<(), nn_data::Error>(())
    /// ```
    pub fn labels(&self, column: usize) -> Labels {
        let mut labels = self.labels_as_typed(column);
        if self.kind(column) != Kind::Category {
            labels = labels.renamed(|name| (!is_missing(name)).then(|| name.into()));
        }
        match labels.names.iter().all(|name| plain_whole(name).is_some()) {
            true => labels.renamed(plain_whole),
            false => labels,
        }
    }

    /// The word beside each number of a column, such as `kg` or `<`, or the whole of a cell that has
    /// no number. A bare number has none.
    pub fn words(&self, column: usize) -> Labels {
        let column = self.blanked(column);
        let word = |text: &str| {
            let text = words::plain(text);
            let word = Amount::parse(&text).map(|amount| amount.word());
            label(&word.or_else(|| Gap::of(&text).is_none().then_some(text.as_ref().into()))?)
                .map(String::from)
        };
        // Texts keep their codes at first, and spellings take those that follow.
        let texts = column.texts().len();
        let mut names = vec![None; texts + 256];
        column.used_texts().for_each(|(code, text, _)| names[code] = word(text));
        for (spelling, currency) in column.currencies() {
            names[texts + usize::from(spelling.0)] = Some(currency.to_string());
        }
        let code = |(row, &cell): (usize, &f64)| {
            column::code(cell).unwrap_or_else(|| texts + usize::from(column.spellings.get(row).0))
        };
        Labels::new(names, column.cells.iter().enumerate().map(|it| code(it) as u32).collect())
    }
}

/// A cell as a label: trimmed, composed (NFC), and with ASCII for full-width letters and digits. Only
/// a blank, `NaN` and a formula's error are no label.
///
/// ```
/// assert_eq!(nn_data::label(" NA").unwrap(), "NA");
/// assert_eq!(nn_data::label("#N/A"), None);
/// ```
pub fn label(cell: &str) -> Option<Cow<'_, str>> {
    let text = words::plain(cell.trim());
    // `Nan` is a name.
    let is_blank = matches!(&*text, "" | "nan" | "-nan" | "NaN" | "NAN")
        || (text.starts_with('#') && Gap::of(&text) == Some(Gap::FormulaError));
    let is_composed = text.is_ascii() || is_nfc(&text);
    (!is_blank).then(|| if is_composed { text } else { text.nfc().collect() })
}

/// A label without its letter case, its spacing and a final full stop.
///
/// ```
/// assert_eq!(nn_data::fold_label("New  York."), nn_data::fold_label("newyork"));
/// ```
pub fn fold_label(label: &str) -> String {
    let stem = label.strip_suffix('.').filter(|stem| !stem.is_empty()).unwrap_or(label);
    String::from_iter(stem.split_whitespace()).to_lowercase()
}

/// For a label that is a number, one spelling that all those of its value share. A long run of digits
/// keeps them all, and a comma that may set off thousands stays.
///
/// ```
/// assert_eq!(nn_data::label_value("02,50"), nn_data::label_value("250%"));
/// ```
pub fn label_value(label: &str) -> Option<String> {
    let number = number::parse(label).filter(|number| number.value.is_finite())?;
    Some(match number.ambiguous {
        Some(Mark::Comma) => label.into(),
        _ if number.value.abs() < HUGE => Exact(number.value + 0.0).to_string(),
        _ => plain_whole(label.trim_start_matches('0')).unwrap_or(Exact(number.value).to_string()),
    })
}

/// The digits of a whole number with no leading zero and no exponent, after any minus.
fn plain_whole(label: &str) -> Option<String> {
    let (whole, zeros) = label.split_once(['.', ',']).unwrap_or((label, ""));
    let digits = whole.strip_prefix(['+', '-']).unwrap_or(whole);
    // `1,000` may be a thousand.
    let is_plain = (digits == "0" || (digits.starts_with(|c| c != '0') && zeros.len() != 3))
        && digits.bytes().all(|byte| byte.is_ascii_digit())
        && zeros.bytes().all(|byte| byte == b'0');
    is_plain.then(|| if whole.starts_with('-') && digits != "0" { whole } else { digits }.into())
}
