//! The strings that a graph knows as a category's levels.

use std::collections::BTreeMap;

use nn_model::description::Category;

use crate::spellings::{cases, spellings};

fn full_width(c: char) -> char {
    char::from_u32(u32::from(c) + 0xfee0).filter(|_| c.is_ascii_alphanumeric()).unwrap_or(c)
}

/// Each string with its level, counted from 1. A graph can only compare strings exactly.
pub fn keys(category: &Category) -> BTreeMap<String, usize> {
    let known = spellings(category);
    let mut codes = BTreeMap::from_iter(known.iter().map(|it| (it.text.clone(), it.code)));
    let mut add = |text: String, code| _ = codes.entry(text).or_insert(code);
    for it in &known {
        cases(&it.text).filter(|_| it.any_case).for_each(|text| add(text, it.code));
        // nn-data narrows the letters and digits of East Asian keyboards.
        add(it.text.chars().map(full_width).collect(), it.code);
        // Python writes a whole number so, once a missing cell has made its column floats.
        if it.text.parse::<i32>().is_ok() {
            add(format!("{}.0", it.text), it.code);
        }
    }
    for word in nn_data::missing_words().filter(|_| category.has_missing) {
        cases(word).chain([word.into()]).for_each(|text| add(text, 1));
    }
    // No operator trims a string, so the paddings that files commonly have are keys too.
    let widest = known.iter().map(|it| it.text.chars().count()).max().unwrap_or(0);
    for (text, code) in codes.clone() {
        for padded in [format!("{text} "), format!("{text:widest$}"), text] {
            codes.entry(format!(" {padded}")).or_insert(code);
            codes.entry(padded).or_insert(code);
        }
    }
    codes
}
