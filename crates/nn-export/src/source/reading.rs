//! The tables by which `main` reads a row, and how it prints one.

use std::ops::Range;

use nn_data::{DateOrder, Kind, Mark};
use nn_model::output::{cell, printable};
use nn_model::{Encoding, Layout, Schema};

use crate::spellings::{Spelling, spellings};

/// The words that a column of booleans takes, besides the numbers 0 and 1.
const TRUTHS: [[&str; 4]; 2] = [["false", "no", "f", "n"], ["true", "yes", "t", "y"]];

pub struct Reading {
    /// First the words for a missing cell, then those of each column.
    pub spellings: Vec<Spelling>,
    pub missing_words: usize,
    pub columns: Vec<Column>,
    /// For each field, its column.
    pub places: Vec<usize>,
    /// Between the numbers of an answer. A space means that it also separates cells.
    pub separator: char,
    /// As they are printed.
    pub labels: Vec<String>,
}

pub struct Column {
    /// For messages.
    pub name: String,
    /// The templates have a constant for each.
    pub kind: &'static str,
    pub spellings: Range<usize>,
}

impl Reading {
    pub fn of(schema: &Schema) -> Self {
        let word = |text: &str, code| Spelling { text: text.into(), code, any_case: true };
        let mut all = Vec::from_iter(nn_data::missing_words().map(|text| word(text, 0)));
        let missing_words = all.len();
        for (truth, texts) in TRUTHS.iter().enumerate() {
            all.extend(texts.map(|text| word(text, truth)));
        }
        let (truths, mut columns) = (missing_words..all.len(), Vec::new());
        for input in &schema.inputs {
            let (kind, spellings) = match &input.encoding {
                Encoding::Unused { .. } => ("unused", 0..0),
                Encoding::Number(number) => match (number.reading.kind, number.reading.decimal) {
                    (Kind::Boolean, _) => ("boolean", truths.clone()),
                    (Kind::Date, _) => match number.reading.date_order {
                        None => ("date", 0..0),
                        Some(DateOrder::Dmy) => ("date_dmy", 0..0),
                        Some(DateOrder::Mdy) => ("date_mdy", 0..0),
                        Some(DateOrder::Ymd) => ("date_ymd", 0..0),
                    },
                    (Kind::Time, _) => ("time", 0..0),
                    (_, Some(Mark::Comma)) => ("comma_number", 0..0),
                    _ => ("number", 0..0),
                },
                Encoding::Category(category) => {
                    let start = all.len();
                    all.extend(spellings(category));
                    (if category.has_missing { "name_or_gap" } else { "name" }, start..all.len())
                }
            };
            columns.push(Column { name: printable(&input.name), kind, spellings });
        }
        let places = (0..columns.len()).filter(|&place| schema.inputs[place].is_used()).collect();
        let separator = if schema.layout == Layout::Csv { ',' } else { ' ' };
        let labels = schema.labels().into_iter().flatten().map(|it| cell(it, separator)).collect();
        Self { spellings: all, missing_words, columns, places, separator, labels }
    }

    /// Room for any cell that could be read.
    pub fn longest_cell(&self) -> usize {
        1000 + self.spellings.iter().map(|it| it.text.len()).max().unwrap_or(0)
    }
}
