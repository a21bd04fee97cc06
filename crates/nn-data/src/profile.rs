//! Facts about the cells of a column.

use crate::column::Column;
use crate::{Kind, labels};

/// Counts that tell categories from identifiers and free text.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Profile {
    /// The cells that are not blank or, outside a column of categories, missing.
    pub filled: usize,
    /// The different numbers and texts among them.
    pub distinct: usize,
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
        let (mut cells, mut texts, mut words) = (0, 0, 0);
        for (text, &count) in column.words().iter().zip(column.word_counts()) {
            if count > 0 && !labels::is_blank(text, kind) {
                (cells, texts) = (cells + count, texts + 1);
                words += count * text.split_whitespace().count();
            }
        }
        Self {
            filled: filled + cells,
            distinct: numbers.len() + texts,
            mean_words: words as f64 / cells.max(1) as f64,
        }
    }
}
