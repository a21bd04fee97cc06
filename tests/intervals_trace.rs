//! The intervals experiment against numbers that its original C++ program printed.

use std::collections::HashMap;

use approx::assert_abs_diff_eq;
use ndarray::{Array2, s};
use nn_core::{Activation, Arrays, Descent, Loss, Network, Optimizer, Parameters, Trace, Trainer};
use nn_stats::Summary;
use serde::Deserialize;

/// The two programs add in different orders, and ten steps of size 1 magnify the rounding.
const TOLERANCE: f64 = 1e-8;
const LOSS: Loss = Loss::SummedSquared;

#[derive(Deserialize)]
struct Reference {
    inputs: Vec<[f64; 1]>,
    targets: Vec<[f64; 3]>,
    initial_layers: Vec<Layer>,
    initial_activations_of_row_1: Vec<Vec<f64>>,
    initial_gradient: Vec<Layer>,
    layers_after_step_1: Vec<Layer>,
    layers_after_step_10: Vec<Layer>,
    row_loss_summary_after_step_10: HashMap<String, f64>,
}

#[derive(Deserialize)]
struct Layer {
    weights: Vec<Vec<f64>>,
    bias: Vec<f64>,
}

/// The reference, its first network, its inputs and its targets.
fn start() -> (Reference, Network<f64>, Array2<f64>, Array2<f64>) {
    let reference: Reference =
        serde_json::from_str(include_str!("data/intervals_trace.json")).unwrap();
    let mut network = Network::new(&[1, 4, 4, 4, 3], Activation::Tanh, Activation::Tanh).unwrap();
    network.parameters_mut().values_mut().copy_from_slice(&flatten(&reference.initial_layers));
    let (x, t) = (reference.inputs.clone().into(), reference.targets.clone().into());
    (reference, network, x, t)
}

fn flatten(layers: &[Layer]) -> Vec<f64> {
    layers.iter().flat_map(|layer| [layer.weights.concat(), layer.bias.clone()].concat()).collect()
}

#[track_caller]
fn assert_matches(found: &Parameters<f64>, expected: &[Layer]) {
    assert_abs_diff_eq!(found.values(), &flatten(expected)[..], epsilon = TOLERANCE);
}

fn assert_summary_matches(losses: Summary, reference: &Reference) {
    for (name, found) in [
        ("sum", Some(losses.sum())),
        ("sum_of_squares", Some(losses.sum_of_squares())),
        ("max", losses.max()),
        ("min", losses.min()),
        ("mid", losses.mid()),
        ("mean", losses.mean()),
        ("sigma", losses.sigma()),
    ] {
        let (found, expected) = (found.unwrap(), reference.row_loss_summary_after_step_10[name]);
        assert!((found - expected).abs() < TOLERANCE, "{name} is {found}, not {expected}");
    }
}

#[test]
fn each_layers_output_matches() {
    let (reference, network, x, _) = start();
    let mut trace = Trace::new();
    network.forward(&x, &mut trace).unwrap();
    for (layer, expected) in reference.initial_activations_of_row_1[1..].iter().enumerate() {
        let found = trace.output(layer).row(1).to_vec();
        assert_abs_diff_eq!(found[..], expected[..], epsilon = TOLERANCE);
    }
}

#[test]
fn the_gradient_matches_whether_rows_come_together_or_one_by_one() {
    let (reference, network, x, t) = start();
    for rows in [x.nrows(), 1] {
        let (mut trace, mut gradient) = (Trace::new(), network.zero_gradient());
        for first in (0..x.nrows()).step_by(rows) {
            let part = s![first..first + rows, ..];
            network.forward(&x.slice(part), &mut trace).unwrap();
            network.backward(&mut trace, &t.slice(part), &LOSS, &mut gradient).unwrap();
        }
        assert_matches(&gradient, &reference.initial_gradient);
    }
}

#[test]
fn steps_taken_by_hand_match() {
    let (reference, mut network, x, t) = start();
    let (mut trace, mut gradient) = (Trace::new(), network.zero_gradient());
    let mut descent = Descent::new(Optimizer::Normalized, 1.0, &network).unwrap();
    for step in 1..=10 {
        gradient.clear();
        network.forward(&x, &mut trace).unwrap();
        network.backward(&mut trace, &t, &LOSS, &mut gradient).unwrap();
        descent.step(&mut network, &gradient);
        if step == 1 {
            assert_matches(network.parameters(), &reference.layers_after_step_1);
        }
    }
    assert_matches(network.parameters(), &reference.layers_after_step_10);

    network.forward(&x, &mut trace).unwrap();
    network.backward(&mut trace, &t, &LOSS, &mut gradient).unwrap();
    assert_summary_matches(Summary::from_iter(trace.row_losses().unwrap()), &reference);
}

#[test]
fn the_trainers_steps_match() {
    let (reference, first, x, t) = start();
    let after = |steps| {
        let mut network = first.clone();
        let trainer = Trainer::new().loss(LOSS).optimizer(Optimizer::Normalized).learning_rate(1.0);
        let rows = Arrays::new(&x, &t).unwrap();
        trainer.full_batch().epochs(steps).fit(&mut network, &rows).unwrap();
        network
    };
    assert_matches(after(1).parameters(), &reference.layers_after_step_1);
    let last = after(10);
    assert_matches(last.parameters(), &reference.layers_after_step_10);
    assert_summary_matches(Summary::from_iter(last.row_losses(&x, &t, &LOSS).unwrap()), &reference);
}
