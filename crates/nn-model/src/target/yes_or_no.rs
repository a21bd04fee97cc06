//! Several targets that each hold 0 or 1. Each is answered with the probability of 1, in its own
//! column. They are *one-hot* if every row has just one 1.

use std::borrow::Cow;

use ndarray::Array2;

use super::Targets;
use super::decision::decide;
use crate::{Examples, RowSet};

/// Whether the targets are such, and whether they are one-hot.
pub(crate) fn survey(Examples { truth, rows, .. }: &Examples) -> (bool, bool) {
    let Targets::Numbers(columns) = truth else { return (false, false) };
    let are_flags = columns.len() > 1 && columns.iter().all(|values| are_flags(values, rows));
    let has_one = |row: usize| columns.iter().map(|values| values[row]).sum::<f64>() == 1.0;
    (are_flags, are_flags && rows.iter().all(has_one))
}

pub(crate) fn are_flags(values: &[f64], rows: &RowSet) -> bool {
    rows.iter().map(|row| values[row]).all(|it| it == 0.0 || it == 1.0 || it.is_nan())
}

/// The share of `rows` whose likeliest column is the one that holds their 1, and the same share for
/// always giving this `guess`.
pub(crate) fn one_hot_accuracy(
    columns: &[Cow<[f64]>],
    rows: &RowSet,
    answers: &Array2<f64>,
    guess: &[f64],
) -> [f64; 2] {
    let alike = vec![1.0; columns.len()];
    let share = |chosen: &dyn Fn(usize) -> usize| {
        let right = (0..rows.len()).filter(|&place| columns[chosen(place)][rows.get(place)] == 1.0);
        right.count() as f64 / rows.len() as f64
    };
    let commonest = decide(guess, &alike);
    [share(&|place| decide(answers.row(place), &alike)), share(&|_| commonest)]
}
