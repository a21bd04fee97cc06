//! Whether a target of a few whole numbers holds amounts, or codes for classes.
//!
//! Among amounts, the rows of a value lie between those of its two neighbours, so the distance across
//! it is about the sum of the two steps. Classes are about equally far apart, so it is half of that.
//! The distance of two values is the energy distance of their rows' inputs,
//!
//! ```text
//! E(a, b) = 2 mean |a - b| - mean |a - a'| - mean |b - b'|
//! ```
//!
//! in which each row is held out of its own mean. It is 0 on average where the inputs say nothing.

use std::collections::BTreeMap;

use ndarray::Array2;
use nn_stats::Summary;
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use super::task::MOST_CODES;
use crate::{Cells, Dataset, Encoder, Examples, RowSet, Schema, Targets};

/// The most different values that may be codes, and the fewest rows for each on average.
const MOST_VALUES: usize = 100;
const ROWS_EACH: usize = 5;
/// So few codes may be any numbers. More have few gaps, and past [`MOST_CODES`] they count from 0 or 1:
/// ages and doses can look like classes too, where each comes with a few subjects of its own.
const FEW_VALUES: usize = 8;
/// A value in fewer rows has no distance.
const FEWEST_ROWS: usize = 4;
/// Enough rows in all, and enough columns, to compare.
const SAMPLE_ROWS: usize = 1000;
const SAMPLE_FIELDS: usize = 1000;
/// Neighbouring codes are at least this share as far apart as distant ones.
const ALIKE: f64 = 0.45;
/// Two codes with one between them are under this share of the sum of the steps apart, by this many standard errors.
const ACROSS: f64 = 0.8;
const CLEAR: f64 = 1.5;
/// Of this many mistakes among codes, at least this share go past a neighbour.
const FEWEST_MISTAKES: f64 = 10.0;
const FAR_MISTAKES: f64 = 0.15;
const HALVES: usize = 24;

/// Whether the inputs show that neighbouring values of the one target are no more alike than distant ones.
pub(crate) fn are_classes(schema: &Schema, dataset: &Dataset) -> bool {
    let Some(groups) = rows_by_value(&dataset.examples) else { return false };
    let rows = RowSet::Picked(groups.concat());
    let distances = distances(schema, &dataset.cells, &rows);
    let mut next = 0..;
    let places =
        Vec::from_iter(groups.iter().map(|it| Vec::from_iter(next.by_ref().take(it.len()))));
    let whole = energies(&distances, &places);
    if step_over_leap(&whole) < ALIKE || errs_to_neighbours(&distances, &places) {
        return false;
    }
    // A statistic of half the rows varies by at least its standard error on all of them.
    let mut rng = StdRng::seed_from_u64(0);
    let halves = Summary::from_iter((0..HALVES).map(|_| {
        let half =
            |all: &Vec<usize>| all.choose_multiple(&mut rng, all.len() / 2).copied().collect();
        shortfall(&energies(&distances, &Vec::from_iter(places.iter().map(half))), &places)
    }));
    halves.sigma().is_some_and(|sigma| shortfall(&whole, &places) > CLEAR * sigma)
}

/// Some rows of each value that has enough, by rising value, if the target could be codes at all.
fn rows_by_value(Examples { rows, truth, .. }: &Examples) -> Option<Vec<Vec<usize>>> {
    let Targets::Numbers(columns) = truth else { return None };
    let mut groups = BTreeMap::<i64, Vec<usize>>::new();
    for (row, value) in rows.iter().map(|row| (row, columns[0][row])) {
        groups.entry(value as i64).or_default().push(row);
        if groups.len() > MOST_VALUES || value != value as i64 as f64 {
            return None;
        }
    }
    let (values, each) = (groups.len(), SAMPLE_ROWS / groups.len());
    let (&first, &last) = groups.keys().next().zip(groups.keys().next_back())?;
    let span = last.abs_diff(first) as f64;
    let may_be_codes = match values {
        ..=FEW_VALUES => true,
        _ if values <= MOST_CODES => span < 2.0 * values as f64,
        _ => (0..=1).contains(&first) && span < 1.1 * values as f64,
    };
    let common = groups.into_values().filter(|rows| rows.len() >= FEWEST_ROWS);
    let common =
        Vec::from_iter(common.map(|rows| RowSet::Picked(rows).sample(each).iter().collect()));
    (may_be_codes && common.len() >= 3 && rows.len() >= ROWS_EACH * values).then_some(common)
}

/// Between each two of the `rows`. A number counts as it is scaled, and two levels as their features do.
fn distances(schema: &Schema, cells: &[Cells], rows: &RowSet) -> Array2<f32> {
    let mut squares = Array2::<f32>::zeros((rows.len(), rows.len()));
    for (field, cells) in schema.fields().zip(cells).step_by(cells.len().div_ceil(SAMPLE_FIELDS)) {
        let value = |row| match (field.encoder, cells.key(row)) {
            (Encoder::Number(it), x) if x.is_nan() || it.is_marked(x) => it.scaled(it.fill),
            (Encoder::Number(it), x) => it.scaled(x),
            (Encoder::Category(_), code) => code,
        };
        let values = ndarray::Array1::from_iter(rows.iter().map(|row| value(row) as f32));
        let most = if let Encoder::Category(_) = field.encoder { 1.0 } else { f32::INFINITY };
        for (mut squares, &own) in squares.rows_mut().into_iter().zip(&values) {
            squares.zip_mut_with(&values, |sum, &other| *sum += (own - other).powi(2).min(most));
        }
    }
    squares.mapv_into(f32::sqrt)
}

/// Whether a held-out row that takes the value of its nearest rows errs all but only to neighbouring
/// values. Where levels nearly decide a count, all values are equally far apart, and only this shows it.
fn errs_to_neighbours(distances: &Array2<f32>, groups: &[Vec<usize>]) -> bool {
    let values =
        Vec::from_iter(groups.iter().enumerate().flat_map(|(value, it)| vec![value; it.len()]));
    // The rows that are right, one off, and further off.
    let mut rows = [0.0; 3];
    for (place, distances) in distances.rows().into_iter().enumerate() {
        let others = (0..values.len()).filter(|&other| other != place);
        let least = others.clone().map(|other| distances[other]).fold(f32::INFINITY, f32::min);
        let nearest = others.filter(|&other| distances[other] == least);
        let each = 1.0 / nearest.clone().count() as f64;
        nearest.for_each(|other| rows[values[place].abs_diff(values[other]).min(2)] += each);
    }
    let [_, near, far] = rows;
    near + far >= FEWEST_MISTAKES && far < FAR_MISTAKES * (near + far)
}

/// Between each two of these `groups` of places.
fn energies(distances: &Array2<f32>, groups: &[Vec<usize>]) -> Array2<f64> {
    let means = Array2::from_shape_fn((groups.len(), groups.len()), |(a, b)| {
        let from =
            |&one: &usize| groups[b].iter().map(|&other| distances[[one, other]]).sum::<f32>();
        let pairs = groups[a].len() * (groups[b].len() - usize::from(a == b));
        groups[a].iter().map(from).map(f64::from).sum::<f64>() / pairs as f64
    });
    Array2::from_shape_fn(means.dim(), |(a, b)| 2.0 * means[[a, b]] - means[[a, a]] - means[[b, b]])
}

/// The mean distance of neighbouring values over that of all others.
fn step_over_leap(energies: &Array2<f64>) -> f64 {
    let mean = |are_neighbours: bool| {
        let pairs =
            energies.indexed_iter().filter(|((a, b), _)| a < b && (a + 1 == *b) == are_neighbours);
        pairs.clone().map(|(_, energy)| energy).sum::<f64>() / pairs.count() as f64
    };
    mean(true) / mean(false)
}

/// By how much the distances across each value fall short of those of amounts. Each three values count
/// by the sizes of their `groups`.
fn shortfall(energies: &Array2<f64>, groups: &[Vec<usize>]) -> f64 {
    let across = |b: usize| {
        let steps = energies[[b - 1, b]] + energies[[b, b + 1]];
        let variance: f64 = groups[b - 1..=b + 1].iter().map(|it| 1.0 / it.len() as f64).sum();
        (ACROSS * steps - energies[[b - 1, b + 1]]) / variance
    };
    (1..groups.len() - 1).map(across).sum()
}
