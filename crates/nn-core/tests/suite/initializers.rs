//! The distributions that parameters start from.

use ndarray::ArrayView1;
use nn_core::{Float, Initialize, Initializer, Network, RandomBiases};

use crate::fixtures::{bits, tanh_network};

const WIDTHS: [usize; 3] = [10, 4000, 30];

fn initialized<F: Float>(initializer: &impl Initialize<F>, seed: u64) -> Network<F> {
    let mut network = tanh_network(&WIDTHS);
    network.initialize(initializer, seed);
    network
}

/// Checks values drawn for a layer with this many inputs and outputs.
fn assert_drawn_from(values: ArrayView1<f64>, initializer: Initializer, shape: (usize, usize)) {
    let (inputs, both) = (shape.0 as f64, (shape.0 + shape.1) as f64);
    let uniform = |bound: f64| (Some(bound), bound / 3_f64.sqrt());
    let (bound, deviation) = match initializer {
        Initializer::Uniform(bound) => uniform(bound),
        Initializer::XavierUniform => uniform((6.0 / both).sqrt()),
        Initializer::HeUniform => uniform((6.0 / inputs).sqrt()),
        Initializer::Normal(deviation) => (None, deviation),
        Initializer::XavierNormal => (None, (2.0 / both).sqrt()),
        Initializer::HeNormal => (None, (2.0 / inputs).sqrt()),
        other => panic!("{other} has no expected distribution"),
    };
    // Four standard errors of the mean; the deviation's error is smaller.
    let noise = 4.0 * deviation / (values.len() as f64).sqrt();
    assert!(values.mean().unwrap().abs() < noise, "{initializer}: the mean");
    assert!((values.std(0.0) - deviation).abs() < noise, "{initializer}: the deviation");
    let largest = values.fold(0.0, |largest, value| value.abs().max(largest));
    match bound {
        Some(bound) => assert!((0.99 * bound..=bound).contains(&largest), "{initializer}"),
        // A uniform sample ends at 1.73 deviations.
        None => assert!(largest > 3.0 * deviation, "{initializer}: the tails"),
    }
}

fn initializers() -> impl Iterator<Item = Initializer> {
    Initializer::ALL.iter().copied().chain([Initializer::Uniform(0.3), Initializer::Normal(5.0)])
}

#[test]
fn weights_have_the_stated_bounds_and_deviations_and_biases_are_zero() {
    for initializer in initializers() {
        let network = initialized::<f64>(&initializer, 0);
        for layer in [network.layer(0), network.layer(1)] {
            assert_drawn_from(layer.weights.flatten().view(), initializer, layer.weights.dim());
            assert!(layer.bias.iter().all(|&bias| bias == 0.0), "{initializer}");
        }
    }
}

#[test]
fn random_biases_are_drawn_like_the_weights() {
    for initializer in initializers() {
        let network = initialized::<f64>(&RandomBiases(initializer), 0);
        let layer = network.layer(0);
        assert_drawn_from(layer.weights.flatten().view(), initializer, layer.weights.dim());
        assert_drawn_from(layer.bias, initializer, layer.weights.dim());
    }
}

#[test]
fn a_seed_gives_one_network_in_both_precisions_and_another_seed_another() {
    for initializer in initializers().map(RandomBiases) {
        let network = initialized::<f64>(&initializer, 7);
        assert!(bits(&network) == bits(&initialized::<f64>(&initializer, 7)));
        assert!(bits(&network) != bits(&initialized::<f64>(&initializer, 8)));
        let rounded = network.parameters().values().iter().map(|&value| value as f32);
        assert!(
            Vec::from_iter(rounded) == initialized::<f32>(&initializer, 7).parameters().values()
        );
    }
}
