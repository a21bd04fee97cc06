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
        check_share(test_share);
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
        Self::grouped(&Vec::from_iter(0..classes.len()), classes, test_share, seed)
    }

    /// [`Self::stratified`], keeping groups of rows together. A row's group is the index of one of
    /// that group's rows, whose class is the group's.
    pub fn grouped(groups: &[usize], classes: &[impl Ord], test_share: f64, seed: u64) -> Self {
        let (order, sizes) = shuffled(groups, classes, seed);
        check_share(test_share);
        let (mut is_held, mut seen, mut held) = (vec![false; groups.len()], 0, 0);
        for class in order.chunk_by(|&a, &b| classes[a] == classes[b]) {
            // Rounding the running total keeps small classes from all rounding the same way.
            seen += class.iter().map(|&group| sizes[group]).sum::<usize>();
            let due = held_out(seen, test_share);
            for &group in &class[..class.len() - 1] {
                if held + sizes[group].div_ceil(2) <= due {
                    (is_held[group], held) = (true, held + sizes[group]);
                }
            }
        }
        Self::holding_out(groups, |group| is_held[group])
    }

    /// `count` splits that hold out each row once, with groups and classes as in [`Self::grouped`].
    ///
    /// ```
    /// let folds = nn_data::Split::folds(&[0, 0, 2, 3], &["a", "a", "b", "b"], 2, 7);
    /// assert!(folds.iter().any(|fold| fold.test.starts_with(&[0, 1])));
    /// assert_eq!(folds[0].test, folds[1].train);
    /// ```
    pub fn folds(groups: &[usize], classes: &[impl Ord], count: usize, seed: u64) -> Vec<Self> {
        let (order, sizes) = shuffled(groups, classes, seed);
        let (mut fold_of, mut filled) = (vec![0; groups.len()], vec![0; count]);
        for group in order {
            let emptiest = (0..count).min_by_key(|&fold| filled[fold]).unwrap_or_default();
            fold_of[group] = emptiest;
            filled[emptiest] += sizes[group];
        }
        (0..count).map(|fold| Self::holding_out(groups, |group| fold_of[group] == fold)).collect()
    }

    fn holding_out(groups: &[usize], is_held: impl Fn(usize) -> bool) -> Self {
        let (test, train) = (0..groups.len()).partition(|&row| is_held(groups[row]));
        Self { train, test }
    }
}

/// The groups by class, in random order within each, and the size of every group.
fn shuffled(groups: &[usize], classes: &[impl Ord], seed: u64) -> (Vec<usize>, Vec<usize>) {
    let mut sizes = vec![0; groups.len()];
    groups.iter().for_each(|&group| sizes[group] += 1);
    let mut order = Vec::from_iter((0..groups.len()).filter(|&group| sizes[group] > 0));
    order.shuffle(&mut StdRng::seed_from_u64(seed));
    order.sort_by_key(|&group| &classes[group]);
    (order, sizes)
}

fn check_share(share: f64) {
    assert!((0.0..=1.0).contains(&share), "a test share is between 0 and 1, not {share}");
}

fn held_out(rows: usize, share: f64) -> usize {
    (rows as f64 * share).round() as usize
}
