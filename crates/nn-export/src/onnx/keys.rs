//! The strings that a graph knows as a category's levels.

use std::collections::BTreeMap;

use nn_model::description::Category;

use crate::program::encode::category::{Spelling, cases, code, spellings, values};

fn full_width(c: char) -> char {
    char::from_u32(u32::from(c) + 0xfee0).filter(|_| c.is_ascii_alphanumeric()).unwrap_or(c)
}

/// Each string with its level, counted from 1. A graph can only compare strings exactly, so the
/// model is asked about the spellings that files commonly have.
pub fn keys(category: &Category) -> BTreeMap<String, usize> {
    let (known, mut texts) = ([spellings(category), values(category)].concat(), Vec::new());
    for Spelling { text, .. } in &known {
        texts.extend(cases(text).chain([text.clone()]));
        // nn-data narrows the letters and digits of East Asian keyboards.
        texts.push(text.chars().map(full_width).collect());
        // Python writes a whole number so, once a missing cell has made its column floats.
        texts.extend(text.parse::<i32>().map(|_| format!("{text}.0")));
    }
    texts.extend(nn_data::missing_words().flat_map(|word| cases(word).chain([word.into()])));
    // No operator trims a string.
    let widest = known.iter().map(|it| it.text.chars().count()).max().unwrap_or(0);
    let padded = |text: String| [format!("{text} "), format!("{text:widest$}"), text];
    let texts = texts.into_iter().flat_map(padded).flat_map(|text| [format!(" {text}"), text]);
    let keys = texts.map(|text| (code(category, &text), text));
    keys.filter(|(code, _)| *code > 0).map(|(code, text)| (text, code)).collect()
}
