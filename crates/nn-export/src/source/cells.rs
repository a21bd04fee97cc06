//! The tables by which `main` reads the cells of a row, and how it prints an answer.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use nn_data::{DateOrder, Format, Kind, Mark, Reader, Reading, Sizes, Table};
use nn_model::description::{Encoding, Layout, NumberAndWord, Schema};
use nn_model::text::{cell, printable};

use crate::spellings::{Spelling, spellings};

/// The codes of the texts that may stand beside a number, as the templates have them.
const PREFIX: usize = 0;
const SUFFIX: usize = 1;
const PERCENT: usize = 2;

pub struct Cells {
    /// First the words for a missing cell, then the words of the columns.
    pub spellings: Vec<Spelling>,
    pub missing_words: usize,
    pub columns: Vec<Column>,
    /// For each field, its column.
    pub places: Vec<usize>,
    /// What may separate the cells of a row, the likeliest first. A space is any white space.
    pub separators: &'static str,
    /// Between the numbers of an answer.
    pub joint: char,
    /// As they are printed.
    pub labels: Vec<String>,
}

pub struct Column {
    /// For messages.
    pub name: String,
    /// The templates have a constant for each.
    pub kind: &'static str,
    /// Its names, its booleans, or what may stand beside its numbers.
    pub spellings: Range<usize>,
    /// The decimal mark in training, or a space if there was none.
    pub decimal: char,
    /// Whether thousands were set off in training.
    pub grouped: bool,
}

impl Cells {
    pub fn of(schema: &Schema) -> Self {
        let mut all = Vec::new();
        let mut add = |spellings: Vec<Spelling>| {
            let start = all.len();
            all.extend(spellings);
            start..all.len()
        };
        let word = |(text, code): (&str, bool)| Spelling {
            text: text.into(),
            code: code.into(),
            any_case: true,
        };
        let missing = add(nn_data::missing_words().map(|text| word((text, false))).collect());
        let booleans = add(nn_data::boolean_words().map(word).collect());
        let (mut columns, mut by_unit) = (Vec::new(), HashMap::new());
        for input in &schema.inputs {
            let mut reading = Reading::default();
            let (kind, spellings) = match &input.encoding {
                Encoding::Unused { .. } => ("unused", 0..0),
                Encoding::Number(number)
                | Encoding::NumberAndWord(NumberAndWord { number, .. }) => {
                    match (number.reading.kind, number.reading.date_order) {
                        (Kind::Boolean, _) => ("boolean", booleans.clone()),
                        (Kind::Date, None) => ("date", 0..0),
                        (Kind::Date, Some(DateOrder::Dmy)) => ("date_dmy", 0..0),
                        (Kind::Date, Some(DateOrder::Mdy)) => ("date_mdy", 0..0),
                        (Kind::Date, Some(DateOrder::Ymd)) => ("date_ymd", 0..0),
                        (Kind::Time, _) => ("time", 0..0),
                        _ => {
                            reading = number.reading.clone();
                            let unit = reading.unit.map(|unit| unit.to_string());
                            let known = by_unit.entry((unit, takes_percent(&reading)));
                            ("number", known.or_insert_with(|| add(affixes(&reading))).clone())
                        }
                    }
                }
                Encoding::Category(it) => {
                    (if it.has_missing { "name_or_gap" } else { "name" }, add(spellings(it)))
                }
            };
            let decimal =
                reading.decimal.map_or(' ', |it| if it == Mark::Comma { ',' } else { '.' });
            let (name, grouped) = (printable(&input.name), reading.grouped);
            columns.push(Column { name, kind, spellings, decimal, grouped });
        }
        let places = (0..columns.len()).filter(|&place| schema.inputs[place].is_used()).collect();
        let (separators, joint) = match schema.layout {
            Layout::Csv if columns.iter().any(|it| it.decimal == ',') => (";\t,", ','),
            Layout::Csv => (",;\t", ','),
            _ => (" ", ' '),
        };
        let labels = schema.labels().into_iter().flatten().map(|it| cell(it, joint)).collect();
        let missing_words = missing.end;
        Self { spellings: all, missing_words, columns, places, separators, joint, labels }
    }

    /// Room for any cell that could be read.
    pub fn longest_cell(&self) -> usize {
        1000 + self.spellings.iter().map(|it| 3 * it.text.len()).max().unwrap_or(0)
    }

    /// The capital and the small form of each letter outside ASCII that a name has, where the two
    /// take equally many bytes.
    pub fn letters(&self) -> Vec<[String; 2]> {
        let all = self.spellings.iter().filter(|it| it.any_case).flat_map(|it| it.text.chars());
        let letters = BTreeSet::from_iter(all.filter(|c| !c.is_ascii() && c.is_lowercase()));
        let pairs = letters.into_iter().map(|c| [c.to_uppercase().collect(), c.to_string()]);
        let is_even = |[upper, lower]: &[String; 2]| {
            upper.len() == lower.len() && upper.to_lowercase() == *lower
        };
        pairs.filter(is_even).collect()
    }
}

/// Where training had bare numbers, a percentage could be on another scale.
fn takes_percent(reading: &Reading) -> bool {
    matches!(reading.sizes, Some(Sizes::Percent(_)))
}

/// The unit in its usual forms, or else the percent sign. nn-data is asked which of them it reads.
fn affixes(reading: &Reading) -> Vec<Spelling> {
    let affix = |text: String, code| Spelling { text, code, any_case: false };
    let Some(unit) = reading.unit else {
        let signs = [" %", "%"].into_iter().filter(|_| takes_percent(reading));
        return signs.map(|sign| affix(sign.into(), PERCENT)).collect();
    };
    let singular = unit.as_str().strip_suffix('s').unwrap_or(unit.as_str());
    let mut all = Vec::new();
    for unit in [format!("{singular}s"), singular.into()].into_iter().filter(|it| !it.is_empty()) {
        all.extend([affix(format!(" {unit}"), SUFFIX), affix(format!("{unit} "), PREFIX)]);
        all.extend([affix(unit.clone(), SUFFIX), affix(unit, PREFIX)]);
    }
    let value = |it: &Spelling| {
        let (before, after) = if it.code == PREFIX { (&*it.text, "") } else { ("", &*it.text) };
        let file = format!("a,b\n\"{}\",1\n", format!("{before}12{after}").replace('"', "\"\""));
        let table = Table::read(Reader::new(file.as_bytes(), "", Format::Csv).ok()?).ok()?;
        table.values(0, reading).ok()?.values.first().copied()
    };
    all.retain(|it| value(it) == Some(12.0));
    all
}
