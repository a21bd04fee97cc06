//! A column of numbers beside words that differ, such as `14W`, `<2` or `22.7 km/l`.

use nn_data::Table;
use serde::{Deserialize, Serialize};

use super::{Category, Cells, Number};
use crate::{RowSet, Unused};

/// The encoding of a number and its word: the features of the one, and then those of the other.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NumberAndWord {
    /// A cell that is only a word has no number.
    #[serde(flatten)]
    pub number: Number,
    /// Of [the words](Table::words). A bare number has a blank one.
    pub word: Category,
    /// What the word is called, as a field of its own.
    pub word_name: String,
}

impl NumberAndWord {
    /// Adds the words of `column` to its `number`, and gives their cells. Fails if they are all alike.
    pub(super) fn fit(
        number: Number,
        table: &Table,
        column: usize,
        rows: &RowSet,
    ) -> Result<(Self, Cells<'static>), Unused> {
        let (words, names) = (table.words(column), table.header().names());
        let word = Category::fit(&words, rows, false, &number.reading.missing)?;
        let mut word_name = format!("{} (word)", names[column]);
        while names.contains(&word_name) {
            word_name.push('_');
        }
        let cells = Cells::Codes(word.codes(&words));
        Ok((Self { number, word, word_name }, cells))
    }
}
