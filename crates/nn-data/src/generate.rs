//! Small synthetic data sets. The same arguments give the same rows.
//!
//! ```
//! let samples = nn_data::generate::xor(4, 0);
//! assert_eq!(samples.targets, ndarray::array![[0.0], [1.0], [1.0], [0.0]]);
//! ```

use std::f64::consts::PI;

use ndarray::Array2;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use crate::Samples;

/// One input `t` from -1, -0.99, ..., 1, and three targets of +1 or -1 that say whether `t < 0`,
/// `0 <= t <= 0.5` and `t > 0.5`.
pub fn intervals(rows: usize, seed: u64) -> Samples {
    let mut rng = StdRng::seed_from_u64(seed);
    collect(rows, |_| {
        let t = f64::from(rng.random_range(-100..=100)) / 100.0;
        let inside = [t < 0.0, (0.0..=0.5).contains(&t), t > 0.5];
        ([t], inside.map(|inside| if inside { 1.0 } else { -1.0 }))
    })
}

/// The input `j^3 + 2j + 1` and the target `j`, for `j` evenly spaced from 0.1 to 0.595. With 100
/// rows the step is 0.005.
pub fn cubic(rows: usize) -> Samples {
    let steps = rows.saturating_sub(1).max(1) as f64;
    collect(rows, |row| {
        // Counting in thousandths makes each of the 100 values the double nearest its decimal.
        let j = (100.0 + 495.0 * row as f64 / steps) / 1000.0;
        ([j * j * j + 2.0 * j + 1.0], [j])
    })
}

/// Two inputs and their exclusive or, 0 or 1. The first four rows are the truth table; later rows
/// go round its corners with each input moved by up to 0.25.
pub fn xor(rows: usize, seed: u64) -> Samples {
    let mut rng = StdRng::seed_from_u64(seed);
    collect(rows, |row| {
        let (a, b) = (row / 2 % 2, row % 2);
        let mut noise = || if row < 4 { 0.0 } else { rng.random_range(-0.25..0.25) };
        ([a as f64 + noise(), b as f64 + noise()], [(a ^ b) as f64])
    })
}

/// Points on two interleaved spirals of one and a half turns, with radii from 0.1 to 1 and each
/// coordinate moved by up to 0.03. The target is the spiral, 0 and 1 in turn.
pub fn spirals(rows: usize, seed: u64) -> Samples {
    let mut rng = StdRng::seed_from_u64(seed);
    collect(rows, |row| {
        let (arm, along) = ((row % 2) as f64, rng.random::<f64>());
        let (radius, angle) = (0.1 + 0.9 * along, PI * (3.0 * along + arm));
        ([angle.cos(), angle.sin()].map(|x| radius * x + rng.random_range(-0.03..0.03)), [arm])
    })
}

fn collect<const INPUTS: usize, const TARGETS: usize>(
    rows: usize,
    sample: impl FnMut(usize) -> ([f64; INPUTS], [f64; TARGETS]),
) -> Samples {
    let (inputs, targets): (Vec<_>, Vec<_>) = (0..rows).map(sample).unzip();
    Samples { inputs: Array2::from(inputs), targets: Array2::from(targets) }
}
