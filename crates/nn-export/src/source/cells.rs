//! The tables by which `main` reads the cells of a row, and how it prints an answer.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use nn_data::{COMPARISONS, DateOrder, Exact, Kind, Mark, Reading, Sizes, Table};
use nn_model::description::{Category, Encoder, Input, Layout, Schema};
use nn_model::text::{cell, printable};

use crate::program::encode::category::{self, Spelling};

/// The codes of the texts that may stand beside a number, as the templates have them.
const PREFIX: usize = 0;
const SUFFIX: usize = 1;
const PERCENT: usize = 2;

pub struct Cells {
    /// First the words for a missing cell, then the words of the columns.
    pub spellings: Vec<Spelling>,
    pub missing_words: usize,
    pub columns: Vec<Column>,
    /// What may separate the cells of a row, the likeliest first. A space is any white space.
    pub separators: &'static str,
    /// Between the numbers of an answer.
    pub joint: char,
    /// As they are printed.
    pub labels: Vec<String>,
}

/// The ranges are among [`Cells::spellings`].
#[derive(Default)]
pub struct Column {
    /// For messages.
    pub name: String,
    /// The templates have a constant for each.
    pub kind: &'static str,
    /// How many fields it gives.
    pub fields: usize,
    /// Its names, the words beside its numbers, or its booleans.
    pub names: Range<usize>,
    /// The numbers by whose value a name matches.
    pub values: Range<usize>,
    /// The level of a missing name or word.
    pub missing_level: usize,
    /// The units and signs that may stand beside its numbers.
    pub affixes: Range<usize>,
    /// Its further spellings of a missing number.
    pub missing: Range<usize>,
    /// The decimal mark in training, or a space if there was none.
    pub decimal: char,
    /// Whether thousands were set off in training.
    pub grouped: bool,
    /// Whether semicolons set off the cells there.
    pub semicolons: bool,
    /// The first of the hundred years that two digits stand for.
    pub first_year: i16,
}

/// Lists of spellings one after another, each list once.
#[derive(Default)]
struct Lists {
    all: Vec<Spelling>,
    places: HashMap<Vec<Spelling>, Range<usize>>,
}

impl Lists {
    fn add(&mut self, list: Vec<Spelling>) -> Range<usize> {
        let append = |list: &Vec<Spelling>| {
            self.all.extend_from_slice(list);
            self.all.len() - list.len()..self.all.len()
        };
        if list.is_empty() {
            0..0
        } else {
            self.places.entry(list).or_insert_with_key(append).clone()
        }
    }

    /// Words that match in any letter case, with their truths.
    fn add_words(
        &mut self,
        words: impl Iterator<Item = (impl Into<String>, bool)>,
    ) -> Range<usize> {
        let words = words.map(|(text, truth)| (text.into(), truth.into()));
        self.add(words.map(|(text, code)| Spelling { text, code, any_case: true }).collect())
    }
}

impl Column {
    fn of(input: &Input, lists: &mut Lists) -> Self {
        let (name, fields) = (printable(&input.name), input.fields().count());
        let mut column = Self { name, kind: "unused", fields, decimal: ' ', ..Self::default() };
        let (mut reading, mut words) = (None, None);
        for field in input.fields() {
            match field.encoder {
                Encoder::Number(number) => reading = Some(&number.reading),
                Encoder::Category(category) => words = Some(category),
            }
        }
        if let Some(category) = words {
            column.kind = "name";
            column.names = lists.add(category::spellings(category));
            column.values = lists.add(category::values(category));
            column.missing_level = category.has_missing.into();
        }
        let Some(reading) = reading else { return column };
        column.kind = match (reading.kind, reading.date_order) {
            (Kind::Boolean, _) => {
                column.names = lists.add_words(nn_data::boolean_words());
                "boolean"
            }
            (Kind::Date, None) => "date",
            (Kind::Date, Some(DateOrder::Dmy)) => "date_dmy",
            (Kind::Date, Some(DateOrder::Mdy)) => "date_mdy",
            (Kind::Date, Some(DateOrder::Ymd)) => "date_ymd",
            (Kind::Time, _) => "time",
            (Kind::NumberAndWord, _) => "number_and_word",
            _ => "number",
        };
        let texts = reading.missing.iter().filter_map(|it| nn_data::label(it)).map(String::from);
        let numbers = reading.missing_numbers().map(|it| Exact(it).to_string());
        let missing = BTreeSet::from_iter(texts.chain(numbers));
        Self {
            affixes: lists.add(affixes(reading, words)),
            missing: lists.add_words(missing.into_iter().map(|text| (text, false))),
            decimal: reading.decimal.map_or(' ', |it| if it == Mark::Comma { ',' } else { '.' }),
            grouped: reading.grouped,
            semicolons: reading.semicolons,
            first_year: reading.century(),
            ..column
        }
    }
}

impl Cells {
    pub fn of(schema: &Schema) -> Self {
        let mut lists = Lists::default();
        let missing_words = lists.add_words(nn_data::missing_words().map(|it| (it, false))).end;
        let columns = Vec::from_iter(schema.inputs.iter().map(|it| Column::of(it, &mut lists)));
        let (separators, joint) = match schema.layout {
            Layout::Csv if columns.iter().any(|it| it.decimal == ',') => (";\t,", ','),
            Layout::Csv => (",;\t", ','),
            _ => (" ", ' '),
        };
        let labels = schema.labels().into_iter().flatten().map(|it| cell(it, joint)).collect();
        Self { spellings: lists.all, missing_words, columns, separators, joint, labels }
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

/// The percent sign, the currencies among the `words`, or the unit in its usual forms.
fn affixes(reading: &Reading, words: Option<&Category>) -> Vec<Spelling> {
    let affix = |text: String, code| Spelling { text, code, any_case: false };
    let before = |sign: &str| [affix(format!("{sign} "), PREFIX), affix(sign.into(), PREFIX)];
    let after = |sign: &str| [affix(format!(" {sign}"), SUFFIX), affix(sign.into(), SUFFIX)];
    let mut all = Vec::new();
    if reading.kind == Kind::NumberAndWord {
        // The word of `<$5/mo` is `<$/mo`.
        let names = words.iter().flat_map(|it| &it.levels).map(|it| &it.name);
        let starts =
            names.filter_map(|it| it.trim_start_matches(COMPARISONS).split(['/', ' ']).next());
        let starts =
            BTreeSet::from_iter(starts.filter(|it| !it.is_empty() && !it.contains(['+', '-'])));
        all.extend(starts.into_iter().rev().flat_map(before));
    } else {
        for unit in reading.unit.iter().chain(&reading.unit_alias) {
            let singular = unit.as_str().strip_suffix('s').unwrap_or(unit.as_str());
            for unit in [&format!("{singular}s"), singular].into_iter().filter(|it| !it.is_empty())
            {
                all.extend(after(unit).into_iter().zip(before(unit)).flat_map(<[_; 2]>::from));
            }
        }
    }
    all.retain(|it| is_read(it, reading));
    // Where training had bare numbers, a percentage could be on another scale.
    let takes_percent = reading.unit.is_none() && matches!(reading.sizes, Some(Sizes::Percent(_)));
    let signs = [" %", "%"].into_iter().filter(|_| takes_percent);
    signs.map(|sign| affix(sign.into(), PERCENT)).chain(all).collect()
}

/// Whether nn-data takes a number with this affix.
fn is_read(affix: &Spelling, reading: &Reading) -> bool {
    let Spelling { text, code, .. } = affix;
    let cell = if *code == PREFIX { format!("{text}12") } else { format!("12{text}") };
    let reading = Reading { missing: Vec::new(), ..reading.clone() };
    Table::from_rows("", ["a"], [[cell]])
        .is_ok_and(|table| table.values(0, &reading).is_ok_and(|it| *it.values == [12.0]))
}
