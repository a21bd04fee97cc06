//! Seeded networks and rows, and comparisons.

use ndarray::{Array2, Axis};
use nn_core::{Activation, Float, Initializer, Loss, Network, RandomBiases};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

pub const UNUSUAL_LOSSES: [Loss; 3] =
    [Loss::Huber { delta: 0.3 }, Loss::Tweedie { power: 1.2 }, Loss::Quantile { level: 0.9 }];

/// Its biases are random, so that a formula which forgets them fails.
pub fn network<F: Float>(widths: &[usize], hidden: Activation, output: Activation) -> Network<F> {
    let mut network = Network::new(widths, hidden, output).unwrap();
    network.initialize(&RandomBiases(Initializer::XavierUniform), 1);
    network
}

pub fn tanh_network<F: Float>(widths: &[usize]) -> Network<F> {
    network(widths, Activation::Tanh, Activation::Identity)
}

/// Uniform from -1 to 1.
pub fn random<F: Float>(rows: usize, columns: usize, seed: u64) -> Array2<F> {
    let mut rng = StdRng::seed_from_u64(seed);
    Array2::from_shape_simple_fn((rows, columns), || F::of(rng.random_range(-1.0..1.0)))
}

/// Random inputs and targets that fit these widths.
pub fn rows<F: Float>(widths: &[usize], rows: usize) -> (Array2<F>, Array2<F>) {
    (random(rows, widths[0], 2), random(rows, widths[widths.len() - 1], 3))
}

/// Turns values from -1 to 1 into targets that `loss` accepts. Distances reach past Huber's delta.
pub fn targets_for<F: Float>(loss: Loss, values: Array2<F>) -> Array2<F> {
    let sizes = values.mapv(F::abs);
    match loss {
        Loss::BinaryCrossEntropy => sizes,
        Loss::Poisson | Loss::Tweedie { .. } => values.mapv(|it| it.max(F::zero()) * F::of(3.0)),
        Loss::CrossEntropy => &sizes / &sizes.sum_axis(Axis(1)).insert_axis(Axis(1)),
        _ => values * F::of(2.0),
    }
}

/// The output activation that a loss has built in, if any.
pub fn output_for(loss: Loss) -> Option<Activation> {
    match loss {
        Loss::BinaryCrossEntropy => Some(Activation::Sigmoid),
        Loss::CrossEntropy => Some(Activation::Softmax),
        Loss::Poisson | Loss::Tweedie { .. } => Some(Activation::Identity),
        _ => None,
    }
}

pub fn doubles<'a, F: Float>(values: impl IntoIterator<Item = &'a F>) -> Vec<f64> {
    values.into_iter().map(|value| value.as_f64()).collect()
}

/// Unlike the values, these tell 0 from -0, and are equal when NaN.
pub fn bits<F: Float, A>(network: &Network<F, A>) -> Vec<u64> {
    network.parameters().values().iter().map(|value| value.as_f64().to_bits()).collect()
}

/// The tolerance is absolute up to a size of 1, and relative beyond.
#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64, case: &str) {
    assert_eq!(found.len(), expected.len(), "{case}");
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        let is_close = (found - expected).abs() <= tolerance * expected.abs().max(1.0);
        assert!(is_close, "{case}: value {at} is {found}, not {expected}");
    }
}
