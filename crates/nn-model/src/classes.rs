//! The classes in a target column.

use std::cmp::Reverse;
use std::collections::HashMap;

use nn_data::{Excerpt, Kind, Labels, Table, boolean_words};

use crate::Note;

/// The classes of a new model's target.
pub(crate) fn found(table: &Table, column: usize, kind: Kind, notes: &mut Vec<Note>) -> Labels {
    let mut labels = table.labels_as(column, kind);
    let (names, target) = (labels.names.clone(), Excerpt::new(&table.header().names()[column]));
    let mut meant = Vec::from_iter(names.iter().map(Some));
    if kind == Kind::Boolean {
        // `Yes`, `yes` and `Y` are one class, under its commonest spelling.
        let mut counts = vec![0; names.len()];
        let codes = labels.codes.iter().filter(|&&code| code != Labels::BLANK);
        codes.for_each(|&code| counts[code as usize] += 1);
        let commonest = |truth| {
            let alike = (0..names.len()).filter(|&k| is_true(&names[k]) == truth);
            alike.min_by_key(|&k| Reverse(counts[k])).map(|k| &names[k])
        };
        meant = names.iter().map(|name| commonest(is_true(name))).collect();
        if let Some((name, class)) = names.iter().zip(&meant).find(|(n, m)| Some(*n) != **m) {
            let [name, class] = [name, class.unwrap_or(name)].map(|text| Excerpt::new(text));
            notes.push(Note::decision(format!("in the target {target}, {name} counts as {class}")));
        }
    } else {
        let gaps = Vec::from_iter(names.iter().filter(|name| is_gap(name, &names)).cloned());
        // Beside a single class, such a word is the other.
        if !gaps.is_empty() && names.len() - gaps.len() >= 2 {
            meant = names.iter().map(|name| (!gaps.contains(name)).then_some(name)).collect();
            notes.push(Note::decision(format!(
                "taken as missing in the target {target}: {} (to make one a class, rename it)",
                Excerpt::list(&gaps)
            )));
        }
    }
    let kept = (0..names.len()).filter(|&k| meant[k] == Some(&names[k]));
    labels.names = kept.map(|k| names[k].clone()).collect();
    let codes: HashMap<_, _> = labels.names.iter().zip(0..).collect();
    let moved = Vec::from_iter(meant.iter().map(|it| it.map_or(Labels::BLANK, |name| codes[name])));
    recode(&mut labels.codes, &moved);
    labels
}

/// The classes in a column, numbered as the `known` ones are, with any others after those.
pub(crate) fn matched(table: &Table, column: usize, kind: Kind, known: &[String]) -> Labels {
    let mut labels = table.labels_as(column, kind);
    let own = std::mem::replace(&mut labels.names, known.to_vec());
    let (exact, mut folded): (HashMap<_, _>, _) = (known.iter().zip(0..).collect(), HashMap::new());
    let is_boolean = kind == Kind::Boolean
        && (table.kind(column) == kind || own.iter().all(|name| name == "0" || name == "1"));
    let fold =
        |name: &str| if is_boolean { is_true(name).to_string() } else { name.to_lowercase() };
    for (name, code) in known.iter().zip(0..) {
        folded.entry(fold(name)).and_modify(|code| *code = None).or_insert(Some(code));
    }
    let code =
        |name: String| match exact.get(&name).copied().or_else(|| *folded.get(&fold(&name))?) {
            Some(code) => code,
            None if is_gap(&name, known) => Labels::BLANK,
            None => {
                labels.names.push(name);
                labels.names.len() as u32 - 1
            }
        };
    let moved = Vec::from_iter(own.into_iter().map(code));
    recode(&mut labels.codes, &moved);
    labels
}

fn recode(codes: &mut [u32], moved: &[u32]) {
    let filled = codes.iter_mut().filter(|code| **code != Labels::BLANK);
    filled.for_each(|code| *code = moved[*code as usize]);
}

/// Of a label that is known to be a boolean.
pub(crate) fn is_true(label: &str) -> bool {
    label == "1" || boolean_words().any(|(word, truth)| truth && word.eq_ignore_ascii_case(label))
}

/// Whether `name` is like `EU`. Among such codes, `NA` is one more.
pub(crate) fn is_code(name: &str) -> bool {
    name.len() == 2 && name.bytes().all(|byte| byte.is_ascii_uppercase())
}

/// Whether `name` stands for a missing label, and not for a class like the `others`.
fn is_gap(name: &str, others: &[String]) -> bool {
    let is_region = |other: &String| matches!(&**other, "EMEA" | "APAC" | "LATAM");
    match name {
        // North America, or Namibia.
        "NA" => !others.iter().any(|other| other != name && (is_code(other) || is_region(other))),
        "-" | "--" => !others.iter().any(|other| other == "+"),
        // `None` is an answer, as to which disorder a patient has, and `Nan` and `Na` are names.
        _ if ["none", "nil"].iter().any(|word| word.eq_ignore_ascii_case(name)) => false,
        "Nan" | "Na" | "Nat" => false,
        _ => nn_data::is_missing(name),
    }
}
