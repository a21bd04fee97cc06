//! Knowing a training table again, so that a model that is trained further is never scored on it.
//!
//! A fingerprint is the sum of the rows' hashes. That tells nothing of any one row, ignores their
//! order, and can be slid along a table that has since gained rows at either end.

use serde::{Deserialize, Serialize};

use super::tied_rows::{hashes, mix};
use super::{Part, Plan};
use crate::examples::Truth;
use crate::{Model, Validation};

/// With the first target, these many inputs tell tables apart, in next to no time.
const HASHED_INPUTS: usize = 4;
/// How many of its latest tables a model remembers.
const MOST_REMEMBERED: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fingerprint {
    rows: usize,
    /// Modulo 2^53, which every reader of JSON holds exactly.
    sum: u64,
}

impl Plan<'_> {
    /// Those of the model that is continued, and this table's. A share that the user holds out is
    /// held out again by the same flags, so such a table is not remembered.
    pub(crate) fn fingerprints(&self) -> Vec<Fingerprint> {
        let start = self.settings.start.iter();
        let mut all = Vec::from_iter(start.flat_map(|it| &it.description.training.tables).copied());
        if !matches!(self.settings.validation, Some(Validation::Share(_))) {
            let sums = running_sums(&self.training);
            all.push(Fingerprint { rows: sums.len() - 1, sum: sum(&sums) });
        }
        all.split_off(all.len().saturating_sub(MOST_REMEMBERED))
    }
}

/// For each of the examples, whether it is in a table that `model` was trained on.
pub(super) fn seen_by(model: &Model, part: &Part) -> Vec<bool> {
    let (sums, mut seen) = (running_sums(part), vec![false; part.examples.rows.len()]);
    for table in &model.description.training.tables {
        let mut stretches = sums.windows(table.rows.saturating_add(1));
        if let Some(first) = stretches.position(|stretch| sum(stretch) == table.sum) {
            seen[first..first + table.rows].fill(true);
        }
    }
    seen
}

/// The sum of the hashes of the first `k` examples, for each `k` from 0 to all.
fn running_sums(Part { examples, cells }: &Part) -> Vec<u64> {
    let mut hashes = hashes(examples, cells.iter().take(HASHED_INPUTS));
    let target = |row: usize| match &examples.truth {
        Truth::Numbers(columns) => columns[0][row] + 0.0,
        Truth::Classes(labels) => labels.codes[row].into(),
    };
    mix(&mut hashes, examples.rows.iter().map(target));
    let add = |sum: &mut u64, hash| {
        *sum = sum.wrapping_add(hash);
        Some(*sum)
    };
    [0].into_iter().chain(hashes).scan(0, add).collect()
}

/// Of the rows between the first and the last of some running sums.
fn sum(sums: &[u64]) -> u64 {
    sums[sums.len() - 1].wrapping_sub(sums[0]) % (1 << 53)
}
