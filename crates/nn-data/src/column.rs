//! The storage of one column: numbers until a cell is not one, and interned text from then on.

use std::collections::HashMap;

use indexmap::IndexSet;
use unicode_normalization::UnicodeNormalization;

use crate::Exact;
use crate::number::{self, Mark};

/// What programs and spreadsheets write for a value that they lack. `NA` and `Nan` are also names.
const MISSING: [&str; 14] = [
    "", "nan", "-nan", "NaN", "NAN", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!",
    "#NULL!", "#SPILL!", "#CALC!",
];

/// The cells of a column as classes.
///
/// Labels that are numbers compare by value and are spelled as [`Exact`] does: `1`, `01` and `1.0`
/// are all `1`. Text is in Unicode's composed form (NFC).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Labels {
    /// The different labels: numbers by value, then text by code point, whatever the row order.
    pub names: Vec<String>,
    /// For each row, an index into `names`, or `None` where the cell is blank.
    pub classes: Vec<Option<usize>>,
}

impl Labels {
    /// Two labels that differ only in letter case, in width or by a final full stop, and so may be
    /// one label typed in two ways.
    pub fn lookalikes(&self) -> Option<[&str; 2]> {
        let mut seen = HashMap::new();
        self.names.iter().find_map(|name| {
            let folded = name.strip_suffix('.').unwrap_or(name).nfkc().collect::<String>();
            Some([seen.insert(folded.to_lowercase(), name.as_str())?, name])
        })
    }
}

/// A cell kept for an error message.
#[derive(Clone, Debug)]
pub(crate) struct Cell {
    pub row: usize,
    pub text: Box<str>,
}

#[derive(Clone, Debug)]
pub(crate) enum Column {
    Numbers(Numbers),
    Text { first_text: Cell, words: Words },
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Numbers {
    /// NaN where the cell is blank or not finite.
    pub values: Vec<f64>,
    /// The cells such as `inf` and `Nan`, which may yet turn out to be labels.
    pub non_finite: Vec<Cell>,
    /// For each [`Mark`], the first cell where it could be a thousands separator.
    pub ambiguous: [Option<Cell>; 2],
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Words {
    distinct: IndexSet<Box<str>>,
    codes: Vec<u32>,
}

impl Column {
    #[inline]
    pub fn push(&mut self, cell: &str) {
        match self {
            Self::Text { words, .. } => words.push(cell),
            Self::Numbers(numbers) => {
                if !numbers.push(cell) {
                    let first_text = Cell { row: numbers.values.len(), text: cell.into() };
                    let mut words = numbers.to_words();
                    words.push(cell);
                    *self = Self::Text { first_text, words };
                }
            }
        }
    }

    pub fn is_blank(&self) -> bool {
        matches!(self, Self::Numbers(numbers)
            if numbers.non_finite.is_empty() && numbers.values.iter().all(|value| value.is_nan()))
    }
}

impl Numbers {
    /// Stores `cell`, or returns false if it is text.
    #[inline]
    fn push(&mut self, cell: &str) -> bool {
        let keep = || Cell { row: self.values.len(), text: cell.into() };
        let value = match number::parse(cell) {
            Some(value) if value.is_finite() => {
                if let Some(mark) = Mark::if_ambiguous(cell) {
                    self.ambiguous[mark as usize].get_or_insert_with(keep);
                }
                value
            }
            Some(_) => {
                self.non_finite.push(keep());
                f64::NAN
            }
            None if cell.is_empty() => f64::NAN,
            None => return false,
        };
        self.values.push(value);
        true
    }

    /// The text of a cell whose value is NaN.
    pub fn gap(&self, row: usize) -> &str {
        let found = self.non_finite.binary_search_by_key(&row, |cell| cell.row);
        found.map_or("", |index| &self.non_finite[index].text)
    }

    pub fn to_labels(&self) -> Labels {
        // Adding zero turns -0 into 0.
        let values = || self.values.iter().map(|value| value + 0.0);
        let mut sorted: Vec<_> = values().filter(|value| !value.is_nan()).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        sorted.dedup();
        let class = |value| sorted.binary_search_by(|known| known.total_cmp(&value)).ok();
        let names = sorted.iter().map(|&value| Exact(value).to_string()).collect();
        Labels { names, classes: values().map(class).collect() }
    }

    pub fn are_distinct(&self) -> bool {
        let rises = |values: &[f64]| values.is_sorted_by(|a, b| a < b);
        rises(&self.values) || {
            let mut sorted = self.values.clone();
            sorted.sort_unstable_by(f64::total_cmp);
            rises(&sorted)
        }
    }

    fn to_words(&self) -> Words {
        let mut words = Words::default();
        for (row, &value) in self.values.iter().enumerate() {
            if value.is_nan() {
                words.push(self.gap(row));
            } else {
                words.push(&Exact(value).to_string());
            }
        }
        words
    }
}

impl Words {
    fn push(&mut self, cell: &str) {
        let known = self.distinct.get_index_of(cell);
        let code = known.unwrap_or_else(|| self.distinct.insert_full(cell.into()).0);
        // A table has fewer than 2^32 cells.
        self.codes.push(code as u32);
    }

    pub fn are_distinct(&self) -> bool {
        self.distinct.len() == self.codes.len()
    }

    pub fn count_numbers(&self) -> usize {
        let is_number: Vec<_> = self.distinct.iter().map(|word| finite(word).is_some()).collect();
        self.codes.iter().filter(|&&code| is_number[code as usize]).count()
    }

    pub fn to_labels(&self) -> Labels {
        // Text sorts after every number. Adding zero turns -0 into 0.
        let key = |word: &str| match finite(word).map(|value| value + 0.0) {
            Some(value) => (value, Exact(value).to_string()),
            None => (f64::INFINITY, word.nfc().collect()),
        };
        let filled =
            self.distinct.iter().enumerate().filter(|(_, word)| !MISSING.contains(&&***word));
        let mut sorted: Vec<_> = filled.map(|(code, word)| (key(word), code)).collect();
        sorted.sort_unstable_by(|(a, _), (b, _)| a.0.total_cmp(&b.0).then_with(|| a.1.cmp(&b.1)));
        let (mut names, mut class_of) = (Vec::new(), vec![None; self.distinct.len()]);
        for ((_, name), code) in sorted {
            if names.last() != Some(&name) {
                names.push(name);
            }
            class_of[code] = Some(names.len() - 1);
        }
        Labels { names, classes: self.codes.iter().map(|&code| class_of[code as usize]).collect() }
    }
}

fn finite(word: &str) -> Option<f64> {
    number::parse(word).filter(|value| value.is_finite())
}
