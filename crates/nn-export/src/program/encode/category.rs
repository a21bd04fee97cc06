//! A field of labels, which an export takes as a level counted from 1, or 0.

use std::collections::{BTreeMap, HashSet};

use nn_core::rand::Rng;
use nn_core::rand::rngs::StdRng;
use nn_model::description::Category;
use unicode_normalization::UnicodeNormalization;

use super::Domain;
use crate::program::features::{Layout, Run, Writer};
use crate::program::formulas;

/// The features of all categories, by formula.
#[derive(Default)]
pub(super) struct Runs<'m> {
    levels: Vec<Run<()>>,
    groups: Vec<Run<&'m [[usize; 2]]>>,
}

impl<'m> Runs<'m> {
    pub fn add(&mut self, layout: &mut Layout, field: usize, category: &'m Category) {
        self.levels.extend(layout.next(field, category.levels.len(), ()));
        self.groups.extend(layout.next(field, category.groups.len(), &category.groups[..]));
    }

    pub fn write(&self, writer: &mut Writer) {
        writer.remark(&self.levels, "A feature for each level of a category.");
        writer.append("category", &self.levels, 1, |step| {
            formulas::equals(step.cells(), step.constants("codes", |_, i| (i + 1) as f64))
        });
        writer.remark(&self.groups, "A feature for each group of levels that look alike.");
        writer.append("group", &self.groups, 1, |step| {
            let first = step.constants("firsts", |it, i| it[i][0] as f64);
            let last = step.constants("lasts", |it, i| it[i][1] as f64);
            formulas::between(step.cells(), first, last)
        });
    }
}

pub(super) fn domain(category: &Category) -> Domain {
    let range = [f64::from(!category.has_rare), category.levels.len() as f64];
    Domain { ranges: vec![range], has_nan: false }
}

pub(super) fn example(category: &Category, rng: &mut StdRng) -> f64 {
    rng.random_range(1..=category.levels.len()) as f64
}

pub(super) fn about(category: &Category) -> String {
    format!("one of {} levels", category.levels.len())
}

/// A text that an export knows.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Spelling {
    pub text: String,
    /// A level counted from 1, or another value that the text stands for.
    pub code: usize,
    /// Whether ASCII letters also match in the other case.
    pub any_case: bool,
}

/// The level that the model gives to a cell.
pub fn code(category: &Category, cell: &str) -> usize {
    nn_data::label(cell).map_or(category.has_missing.into(), |it| category.code(&it) as usize)
}

/// The names of the levels, and the further spellings of missing.
fn names(category: &Category) -> impl Iterator<Item = &str> {
    let levels = category.levels.iter().map(|level| &*level.name);
    levels.chain(category.missing.iter().map(|it| it.trim()))
}

/// Each `key` of a name with its level, unless names of different levels share it.
fn unique(category: &Category, key: fn(&str) -> Option<String>) -> BTreeMap<String, usize> {
    let (mut all, mut shared) = (BTreeMap::new(), HashSet::new());
    for (key, code) in names(category).filter_map(|it| Some((key(it)?, code(category, it)))) {
        if *all.entry(key.clone()).or_insert(code) != code {
            shared.insert(key);
        }
    }
    all.retain(|key, _| !shared.contains(key));
    all
}

/// The texts that match as they are or by letter case, each once. Exports carry no tables of
/// Unicode, so what the model finds by composing and lowering a name is spelled out here.
pub fn spellings(category: &Category) -> Vec<Spelling> {
    let by_case = unique(category, |name| Some(name.to_lowercase()));
    let has_own_letters = |text: &str| by_case.contains_key(&text.to_lowercase());
    let (mut all, mut seen) = (Vec::new(), HashSet::new());
    let mut add = |text: &str, any_case| {
        let code = code(category, text);
        for text in [text.to_owned(), text.nfd().collect()] {
            if seen.insert(text.clone()) {
                all.push(Spelling { text, code, any_case });
            }
        }
    };
    names(category).for_each(|name| add(name, has_own_letters(name)));
    category.levels.iter().flat_map(|it| &it.aliases).for_each(|alias| add(alias, false));
    // `NaN` is blank even where `Nan` is a name.
    let gaps = nn_data::missing_words().flat_map(|word| cases(word).chain([word.into()]));
    for gap in gaps.filter(|it| has_own_letters(it) && nn_data::label(it).is_none()) {
        add(&gap, false);
    }
    for name in names(category).filter(|it| !it.is_ascii() && has_own_letters(it)) {
        cases(name).for_each(|text| add(&text, true));
    }
    all
}

/// The plain numbers that match by value, which are those that just one level has.
pub fn values(category: &Category) -> Vec<Spelling> {
    let all = unique(category, nn_data::label_value).into_iter();
    let plain = all.filter(|(text, _)| text.parse::<f64>().is_ok());
    plain.map(|(text, code)| Spelling { text, code, any_case: false }).collect()
}

/// `text` in lower case, in upper case and capitalised, where each lowers as `text` does.
pub fn cases(text: &str) -> impl Iterator<Item = String> + use<> {
    let lower = text.to_lowercase();
    let capitalised =
        lower.chars().take(1).flat_map(char::to_uppercase).chain(lower.chars().skip(1));
    let all = [lower.clone(), text.to_uppercase(), capitalised.collect()];
    all.into_iter().filter(move |case| case.to_lowercase() == lower)
}
