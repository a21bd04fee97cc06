//! The spellings by which an export knows a category's levels.

use std::collections::{HashMap, HashSet};

use nn_model::description::Category;
use unicode_normalization::UnicodeNormalization;

pub struct Spelling {
    pub text: String,
    /// A level counted from 1, or another value that the text stands for.
    pub code: usize,
    /// Whether ASCII letters also match in the other case.
    pub any_case: bool,
}

/// Each text once. Exports carry no tables of Unicode, so what the
/// model finds by composing and lowering a name is spelled out here.
pub fn spellings(category: &Category) -> Vec<Spelling> {
    let mut alike = HashMap::<String, usize>::new();
    for level in &category.levels {
        *alike.entry(level.name.to_lowercase()).or_default() += 1;
    }
    let (mut all, mut seen) = (Vec::new(), HashSet::new());
    let mut add = |text: &str, code, any_case| {
        for text in [text.to_owned(), text.nfd().collect()] {
            if seen.insert(text.clone()) {
                all.push(Spelling { text, code, any_case });
            }
        }
    };
    // `NaN` is a gap even where `Nan` is a name.
    for gap in nn_data::missing_words().flat_map(|word| cases(word).chain([word.into()])) {
        if alike.contains_key(&gap.to_lowercase()) && nn_data::label(&gap).is_none() {
            add(&gap, category.has_missing.into(), false);
        }
    }
    let levels = || category.levels.iter().zip(1..);
    let has_own_letters = |name: &str| alike[&name.to_lowercase()] == 1;
    for (level, code) in levels() {
        add(&level.name, code, has_own_letters(&level.name));
        level.aliases.iter().for_each(|alias| add(alias, code, false));
    }
    for (level, code) in levels().filter(|(it, _)| !it.name.is_ascii() && has_own_letters(&it.name))
    {
        cases(&level.name).for_each(|text| add(&text, code, true));
    }
    all
}

/// `text` in lower case, in upper case and capitalised, where each lowers as `text` does.
pub fn cases(text: &str) -> impl Iterator<Item = String> {
    let lower = text.to_lowercase();
    let capitalised =
        lower.chars().take(1).flat_map(char::to_uppercase).chain(lower.chars().skip(1));
    let all = [lower.clone(), text.to_uppercase(), capitalised.collect()];
    all.into_iter().filter(move |case| case.to_lowercase() == lower)
}
