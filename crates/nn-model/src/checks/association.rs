//! How much one column, on its own, says about the targets.

use crate::row_set::RowSet;
use crate::target::Targets;

/// Enough rows to judge a column by.
const SAMPLE_ROWS: usize = 4096;

/// The targets of a sample of rows: classes, or ranks, so that no outlier decides.
pub(crate) struct Sample {
    pub rows: RowSet,
    /// For each row, where its `values` go among the `outputs`. A class is a 1 in its own place.
    entries: Vec<Vec<(usize, f64)>>,
    outputs: usize,
}

impl Sample {
    pub fn new(truth: &Targets, rows: &RowSet) -> Self {
        let rows = rows.sample(SAMPLE_ROWS);
        let (entries, outputs) = match truth {
            Targets::Classes(labels) => {
                let entry = |row: usize| vec![(labels.codes[row] as usize, 1.0)];
                (rows.iter().map(entry).collect(), labels.names.len())
            }
            Targets::Numbers(columns) => {
                let mut entries = vec![Vec::new(); rows.len()];
                for (output, values) in columns.iter().enumerate() {
                    let mut below = 0;
                    let middle = rows.filled(values).len() as f64 / 2.0;
                    for tied in sorted(&rows, |row| values[row]).chunk_by(|a, b| a.0 == b.0) {
                        // A blank has the mean rank, and so says nothing.
                        let rank = below as f64 + tied.len() as f64 / 2.0;
                        let rank = if tied[0].0.is_nan() { middle } else { rank };
                        tied.iter().for_each(|&(_, place)| entries[place].push((output, rank)));
                        below += tied.len();
                    }
                }
                (entries, columns.len())
            }
        };
        Self { rows, entries, outputs }
    }

    /// The share of the targets' variance that lies between groups of rows, less what chance would
    /// put there (epsilon squared). Rows are sorted by `key` into about `groups` groups, which
    /// equal keys never straddle; NaN is a group of its own.
    pub fn explained(&self, key: impl Fn(usize) -> f64, groups: usize) -> f64 {
        let (order, rows) = (sorted(&self.rows, key), self.rows.len());
        let (mut sums, mut totals) = (vec![0.0; self.outputs], vec![0.0; self.outputs]);
        // The sum of each group's squared sums over its size, and the sum of all squares.
        let (mut between, mut squares, mut count) = (0.0, 0.0, 0);
        let (mut size, mut squared_sums, mut start) = (0, 0.0, 0);
        for (at, &(key, place)) in order.iter().enumerate() {
            for &(output, value) in &self.entries[place] {
                squared_sums += value * (2.0 * sums[output] + value);
                sums[output] += value;
                totals[output] += value;
                squares += value * value;
            }
            size += 1;
            let ends = order.get(at + 1).is_none_or(|&(next, _)| {
                next.is_nan() != key.is_nan() || (next > key && size * groups >= rows)
            });
            if ends {
                between += squared_sums / size as f64;
                let used = order[start..=at].iter().flat_map(|&(_, place)| &self.entries[place]);
                used.for_each(|&(output, _)| sums[output] = 0.0);
                (size, squared_sums, start, count) = (0, 0.0, at + 1, count + 1);
            }
        }
        let total = squares - totals.iter().map(|total| total * total).sum::<f64>() / rows as f64;
        if count >= rows || total <= 1e-9 * squares {
            return 0.0;
        }
        let within = (squares - between) / (rows - count) as f64;
        (1.0 - within / (total / (rows - 1) as f64)).max(0.0)
    }

    /// Whether some cut in `key` parts two classes, nearly enough. Groups of equal size would blur
    /// the edge of a rare one.
    pub fn parts_two_classes(&self, key: impl Fn(usize) -> f64) -> bool {
        if self.outputs != 2 {
            return false;
        }
        let order = sorted(&self.rows, &key);
        let first = self.entries.iter().filter(|entry| entry[0].0 == 0).count();
        [first, order.len() - first].into_iter().any(|below| {
            order.get(below).is_some_and(|&(cut, _)| self.marks_a_value(|row| key(row) < cut))
        })
    }

    /// Whether the rows that `is_marked` picks are, nearly enough, just those of one class, or of
    /// one value of the first target.
    pub fn marks_a_value(&self, is_marked: impl Fn(usize) -> bool) -> bool {
        let mut sizes = vec![0_usize; self.outputs + 2 * self.rows.len() + 2];
        let mut hits = sizes.clone();
        for (row, entry) in self.rows.iter().zip(&self.entries) {
            // Classes differ in their output, and numbers in their rank, which is a multiple of ½.
            let (output, value) = entry[0];
            let place = output + (2.0 * value) as usize;
            sizes[place] += 1;
            hits[place] += usize::from(is_marked(row));
        }
        let marked: usize = hits.iter().sum();
        let matches = |hits: usize, of: usize| hits >= 10 && 20 * hits >= 19 * of;
        sizes.into_iter().zip(hits).any(|(size, hits)| {
            let others = self.rows.len() - size;
            matches(hits, size)
                && matches(hits, marked)
                && matches(others - (marked - hits), others)
        })
    }
}

/// Each row's key and place, by key; NaN comes last.
fn sorted(rows: &RowSet, key: impl Fn(usize) -> f64) -> Vec<(f64, usize)> {
    let key = |row| Some(key(row)).filter(|key| !key.is_nan()).unwrap_or(f64::NAN.abs());
    let mut pairs = Vec::from_iter(rows.iter().map(key).zip(0..));
    pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    pairs
}
