//! Dividing rows between training and testing.

use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;

/// Two sets of row indices, each ascending, that hold every row once between them.
///
/// The test set gets `test_share` of the rows, rounded, but never the last training row. Every
/// constructor panics unless the share is between 0 and 1.
///
/// ```
/// use nn_data::{Split, generate};
///
/// let samples = generate::spirals(100, 1);
/// let split = Split::random(samples.rows(), 0.2, 1);
/// assert_eq!(samples.select(&split.test).rows(), 20);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Split {
    /// The rows to learn from.
    pub train: Vec<usize>,
    /// The rows held out.
    pub test: Vec<usize>,
}

impl Split {
    /// Holds out the last rows.
    pub fn ordered(rows: usize, test_share: f64) -> Self {
        let head = rows - held_out(rows, test_share).min(rows.saturating_sub(1));
        Self { train: (0..head).collect(), test: (head..rows).collect() }
    }

    /// Holds out rows at random.
    pub fn random(rows: usize, test_share: f64, seed: u64) -> Self {
        Self::stratified(&vec![(); rows], test_share, seed)
    }

    /// Holds out the same share of each class at random, given each row's class. Every class
    /// keeps a training row.
    pub fn stratified(classes: &[impl Ord], test_share: f64, seed: u64) -> Self {
        let mut rows = Vec::from_iter(0..classes.len());
        rows.shuffle(&mut StdRng::seed_from_u64(seed));
        rows.sort_by_key(|&row| &classes[row]);
        let mut split = Self { train: Vec::new(), test: Vec::new() };
        let (mut seen, mut due) = (0, held_out(0, test_share));
        for class in rows.chunk_by(|&a, &b| classes[a] == classes[b]) {
            // Rounding the running total keeps small classes from all rounding the same way.
            seen += class.len();
            let due_before = std::mem::replace(&mut due, held_out(seen, test_share));
            let (test, train) = class.split_at((due - due_before).min(class.len() - 1));
            split.test.extend(test);
            split.train.extend(train);
        }
        split.train.sort_unstable();
        split.test.sort_unstable();
        split
    }
}

fn held_out(rows: usize, share: f64) -> usize {
    assert!((0.0..=1.0).contains(&share), "a test share is between 0 and 1, not {share}");
    (rows as f64 * share).round() as usize
}
