//! Cells that can be read, but may not mean what they are read as.

use std::collections::BTreeSet;

use nn_data::{Exact, Excerpt, Labels};

use crate::Note;
use crate::encoding::Spread;
use crate::examples::Examples;
use crate::note::counted;

/// With fewer rows, nothing stands out.
const FEWEST_ROWS: usize = 30;

/// For a column of `names` that are nearly all numbers, bare or with a unit.
pub(super) fn numbers_as_names(column: &str, names: &[String]) -> Option<Note> {
    let column = Excerpt::new(column);
    if let Some(example) = amount_with_unit(names) {
        return Some(Note::warning(format!(
            "cells of {column} such as {} are read as names; if they are amounts, remove the unit",
            Excerpt::new(example)
        )));
    }
    let filled = names.iter().filter(|name| !nn_data::is_missing(name));
    let (numbers, words): (Vec<_>, Vec<_>) = filled.partition(|name| name.parse::<f64>().is_ok());
    let word = Excerpt::new(words.first().filter(|_| numbers.len() >= 5 * words.len())?);
    Some(Note::warning(format!(
        "the numbers in {column} are read as names, since it also holds {word} (--numeric takes \
         that for missing)"
    )))
}

/// One of `names`, if nearly all are a number and one of a few units, such as `12 kg`.
fn amount_with_unit(names: &[String]) -> Option<&String> {
    let unit = |name: &String| {
        let rest = name.trim_start_matches(|c: char| c.is_ascii_digit() || "-+.,".contains(c));
        let has_number = name[..name.len() - rest.len()].contains(|c: char| c.is_ascii_digit());
        (has_number && !rest.is_empty()).then(|| rest.trim().to_lowercase())
    };
    let units = Vec::from_iter(names.iter().filter_map(unit));
    let are_amounts = units.len() > 20
        && 10 * units.len() >= 9 * names.len()
        && BTreeSet::from_iter(units).len() <= 3;
    names.iter().find(|name| are_amounts && unit(name).is_some())
}

/// A code such as -999 at an end of `range`, which lies farther from the other `values` than they
/// do from each other.
pub(super) fn missing_code(values: &[f64], range: [f64; 2]) -> Option<f64> {
    let is_code = |end: &f64| [99.0, 999.0, 9999.0, 99_999.0, 999_999.0].contains(&end.abs());
    range.into_iter().filter(is_code).find(|&code| {
        let rest = Vec::from_iter(values.iter().copied().filter(|&x| x != code && !x.is_nan()));
        rest.len() >= FEWEST_ROWS && {
            let [least, greatest] = Spread::of(&rest).range;
            greatest > least && (least - code).max(code - greatest) > greatest - least
        }
    })
}

/// For a [`missing_code`] among a column's `values`.
pub(super) fn coded_cells(column: &str, values: &[f64], code: f64) -> Note {
    let cells = counted(values.iter().filter(|&&value| value == code).count(), "cell");
    Note::warning(format!(
        "column {} has {cells} of {code}, far from its other values; if that stands for missing, \
         leave them blank",
        Excerpt::new(column)
    ))
}

/// For one of a target's `values` that makes up nearly all of its variance, and so of the loss.
pub(super) fn wild_target(
    examples: &Examples,
    column: usize,
    values: &[f64],
    spread: Spread,
) -> Option<Note> {
    let deviations = |value: f64| (value - spread.scale.offset) / spread.scale.unit;
    let is_wild = |end: &f64| deviations(*end).powi(2) > 0.9 * values.len() as f64;
    let value = spread.range.into_iter().find(is_wild)?;
    let place = values.iter().position(|&it| it == value)?;
    (values.len() >= FEWEST_ROWS && spread.scale.unit > 0.0).then(|| {
        let fault = examples.fault(
            examples.rows.get(place),
            column,
            &format!(
                "{} is so far from the other targets that it outweighs them all; if it is wrong, \
                 correct it",
                Exact(value)
            ),
        );
        Note::warning(fault)
    })
}

/// For classes of a single row, where those are the exception.
pub(super) fn lone_classes(examples: &Examples, labels: &Labels) -> Option<Note> {
    let mut counts = vec![0; labels.names.len()];
    examples.rows.iter().for_each(|row| counts[labels.codes[row] as usize] += 1);
    let lone = labels.names.iter().zip(counts).filter(|(_, count)| *count == 1);
    let lone = Vec::from_iter(lone.map(|(name, _)| name.clone()));
    let stands_out = examples.rows.len() >= FEWEST_ROWS.max(10 * labels.names.len());
    (stands_out && !lone.is_empty()).then(|| {
        Note::warning(format!(
            "classes of a single row cannot be learned, and may be slips: {}",
            Excerpt::list(&lone)
        ))
    })
}
