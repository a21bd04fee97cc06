//! Which rows must stay on one side of a split. Each row has a *unit*: the place, among the
//! examples, of the first row that it is tied to.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use nn_data::Labels;

use super::Part;
use crate::cells::Cells;

/// The least mean number of rows for each combination of inputs in a [grid](is_grid).
const ROWS_PER_COMBINATION: usize = 5;
/// With this many values, a column of numbers would not repeat by chance.
const MANY_VALUES: usize = 20;

pub(super) fn count(units: &[usize]) -> usize {
    firsts(units).count()
}

fn firsts(units: &[usize]) -> impl Iterator<Item = usize> {
    (0..units.len()).filter(|&place| units[place] == place)
}

/// A hash of each example's inputs. Two of a million rows share one once in 40 million tables.
pub(super) fn hashes(Part { examples, cells }: &Part) -> Vec<u64> {
    let mut hashes = vec![0_u64; examples.rows.len()];
    for column in cells {
        for (hash, row) in hashes.iter_mut().zip(examples.rows.iter()) {
            *hash = BuildHasherDefault::<DefaultHasher>::new().hash_one((*hash, bits(column, row)));
        }
    }
    hashes
}

fn bits(column: &Cells, row: usize) -> u64 {
    Some(column.key(row)).filter(|key| !key.is_nan()).map_or(u64::MAX, f64::to_bits)
}

/// Ties the examples that have the same inputs.
pub(super) fn of_equal_inputs(part: &Part) -> Vec<usize> {
    let mut sorted = Vec::from_iter(hashes(part).into_iter().zip(0..));
    sorted.sort_unstable();
    let mut units = vec![0; sorted.len()];
    for equal in sorted.chunk_by(|a, b| a.0 == b.0) {
        equal.iter().for_each(|&(_, place)| units[place] = equal[0].1);
    }
    units
}

/// Whether inputs are `equal` because they can take only a few values. New rows will then repeat
/// them too, and to hold out all the rows of a category would score the model on what it cannot know.
pub(super) fn is_grid(Part { examples, cells }: &Part, equal: &[usize]) -> bool {
    let distinct = count(equal);
    if equal.len() < ROWS_PER_COMBINATION * distinct {
        return false;
    }
    let rows = Vec::from_iter(firsts(equal).map(|place| examples.rows.get(place)));
    let (mut combinations, mut most_values) = (1_usize, 0);
    for column in cells {
        let values = HashSet::<u64>::from_iter(rows.iter().map(|&row| bits(column, row))).len();
        if values >= MANY_VALUES && matches!(column, Cells::Numbers(_)) {
            return false;
        }
        (combinations, most_values) =
            (combinations.saturating_mul(values), most_values.max(values));
    }
    // One column may decide the others, as a town does its region.
    combinations <= equal.len() || most_values == distinct
}

/// Ties the rows of each group; blank is no group. Rows with `equal` inputs are tied too, unless
/// that chains many groups together, as it does where each subject is measured on the same days.
pub(super) fn of_groups(groups: &[u32], equal: Vec<usize>) -> Vec<usize> {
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
