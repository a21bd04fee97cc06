//! Which rows must stay on one side of a split. Each row has a *unit*: the place, among the
//! examples, of the first row that it is tied to.

use std::collections::{HashMap, HashSet};

use nn_data::Labels;
use xxhash_rust::xxh3::xxh3_64;

use crate::Cells;
use crate::target::Targets;
use crate::train::examples::{Dataset, Examples};

/// With this many values, a column of numbers would not repeat by chance.
const MANY_VALUES: usize = 20;
/// Inputs that come this often each are no accident of copying.
const MANY_REPEATS: usize = 5;
/// A small network cannot learn more rows than this by heart.
const MOST_ROWS_SEARCHED: usize = 100_000;

pub(crate) fn count(units: &[usize]) -> usize {
    firsts(units).count()
}

fn firsts(units: &[usize]) -> impl Iterator<Item = usize> {
    (0..units.len()).filter(|&place| units[place] == place)
}

/// A hash of each example's inputs. Two of a million rows share one once in 40 million tables.
pub(crate) fn hashes<'c>(
    examples: &Examples,
    cells: impl IntoIterator<Item = &'c Cells<'c>>,
) -> Vec<u64> {
    let mut hashes = vec![0_u64; examples.rows.len()];
    for column in cells {
        for (hash, row) in hashes.iter_mut().zip(examples.rows.iter()) {
            *hash = xxh3_64([*hash, bits(column.key(row))].map(u64::to_le_bytes).as_flattened());
        }
    }
    hashes
}

fn bits(cell: f64) -> u64 {
    if cell.is_nan() { u64::MAX } else { cell.to_bits() }
}

/// Ties the examples that have the same inputs.
pub(crate) fn of_equal_inputs(dataset: &Dataset) -> Vec<usize> {
    of_equal(hashes(&dataset.examples, &dataset.cells))
}

fn of_equal(hashes: Vec<u64>) -> Vec<usize> {
    let mut sorted = Vec::from_iter(hashes.into_iter().zip(0..));
    sorted.sort_unstable();
    let mut units = vec![0; sorted.len()];
    for equal in sorted.chunk_by(|a, b| a.0 == b.0) {
        equal.iter().for_each(|&(_, place)| units[place] = equal[0].1);
    }
    units
}

/// The number of rows whose targets differ from those of their unit's first row.
fn disagreeing(Examples { rows, truth, .. }: &Examples, units: &[usize]) -> usize {
    let differs = |(place, &unit): (usize, &usize)| {
        let (row, first) = (rows.get(place), rows.get(unit));
        match truth {
            Targets::Classes(labels) => labels.codes[row] != labels.codes[first],
            Targets::Numbers(columns) => columns.iter().any(|y| bits(y[row]) != bits(y[first])),
        }
    };
    units.iter().enumerate().filter(|&pair| differs(pair)).count()
}

/// For each column, the number of its different values, and whether they are numbers and many.
fn variety<'c>(
    examples: &Examples,
    cells: impl IntoIterator<Item = &'c Cells<'c>>,
    units: &[usize],
) -> Vec<(usize, bool)> {
    let rows = Vec::from_iter(firsts(units).map(|at| examples.rows.get(at)));
    let of_column = |column: &Cells| {
        let values = HashSet::<u64>::from_iter(rows.iter().map(|&row| bits(column.key(row)))).len();
        (values, values >= MANY_VALUES && matches!(column, Cells::Numbers(_)))
    };
    cells.into_iter().map(of_column).collect()
}

/// Whether inputs are `equal` because they can take only a few values. New rows will then repeat
/// them too, and to hold out all the rows of a category would score the model on what it cannot know.
/// Where new inputs `are_scored_too`, nothing is hidden by a wrong guess, and less evidence will do.
pub(crate) fn is_grid(
    Dataset { examples, cells }: &Dataset,
    equal: &[usize],
    are_scored_too: bool,
) -> bool {
    let (rows, distinct) = (equal.len(), count(equal));
    if rows >= MANY_REPEATS * distinct && are_scored_too {
        return true;
    }
    // Copies agree in their targets, so rows that agree need stronger evidence of being no copies.
    let agree = !are_scored_too && 20 * disagreeing(examples, equal) < rows - distinct;
    if rows < distinct * if agree { MANY_REPEATS } else { 2 } {
        return false;
    }
    let columns = variety(examples, cells, equal);
    let combinations = columns.iter().map(|column| column.0).fold(1, usize::saturating_mul);
    // One column may decide the others, as a town does its region.
    combinations <= rows || columns.contains(&(distinct, false))
}

/// Ties the copies of a row that differ only in columns where no value repeats, such as a serial
/// number or the time of entry. `None` unless such copies are common and too alike to be chance.
pub(crate) fn of_restamped(Dataset { examples, cells }: &Dataset) -> Option<Vec<usize>> {
    let rows = Some(examples.rows.len()).filter(|&rows| rows <= MOST_ROWS_SEARCHED)?;
    let repeats = |column: &&Cells| {
        let mut seen = HashSet::new();
        examples.rows.iter().any(|row| !seen.insert(bits(column.key(row))))
    };
    let rest = Vec::from_iter(cells.iter().filter(repeats));
    if rest.len() < 2 || rest.len() == cells.len() {
        return None;
    }
    let units = of_equal(hashes(examples, rest.iter().copied()));
    let copies = rows - count(&units);
    let are_copies = (rows.div_ceil(20).max(5)..rows * 4 / 5).contains(&copies)
        && 50 * disagreeing(examples, &units) <= copies
        && variety(examples, rest, &units).iter().any(|column| column.1);
    are_copies.then_some(units)
}

/// Ties the rows of each group; blank is no group. Rows with `equal` inputs are tied too, unless
/// that chains many groups together, as it does where each subject is measured on the same days.
pub(crate) fn of_groups(groups: &[u32], equal: Vec<usize>) -> Vec<usize> {
    let (alone, chained) = (joined((0..groups.len()).collect(), groups), joined(equal, groups));
    let named = |units: &[usize]| firsts(units).filter(|&at| groups[at] != Labels::BLANK).count();
    if 2 * named(&chained) >= named(&alone) && count(&chained) >= count(&alone).min(5) {
        chained
    } else {
        alone
    }
}

fn joined(mut units: Vec<usize>, groups: &[u32]) -> Vec<usize> {
    fn root(units: &mut [usize], mut place: usize) -> usize {
        while units[place] != place {
            units[place] = units[units[place]];
            place = units[place];
        }
        place
    }
    let mut firsts = HashMap::new();
    for (place, group) in groups.iter().enumerate().filter(|(_, group)| **group != Labels::BLANK) {
        let first = *firsts.entry(group).or_insert(place);
        let (one, other) = (root(&mut units, place), root(&mut units, first));
        units[one.max(other)] = one.min(other);
    }
    (0..units.len()).for_each(|place| units[place] = root(&mut units, place));
    units
}
