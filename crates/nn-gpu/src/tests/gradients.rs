//! Outputs and gradients.

use nn_core::Activation::{self, Identity, Sigmoid, Softmax, Tanh};
use nn_core::{Arrays, Loss, Network, Optimizer, Trainer};

use super::{assert_close, assert_trains_alike, is_fused, network, precisions, rows};
use crate::GpuNetwork;

/// One large step of plain descent moves the parameters by the gradient, well above their rounding.
fn one_step() -> Trainer<'static, f32> {
    Trainer::new().optimizer(Optimizer::Sgd).learning_rate(1e3).full_batch().epochs(1)
}

#[track_caller]
fn assert_same_outputs_and_gradient(network: &Network<f32>, loss: Loss, count: usize) {
    let (x, y) = rows(network, count);
    let expected = Vec::from_iter(network.predict(&x).unwrap());
    for (gpu, tolerance) in precisions() {
        let outputs = GpuNetwork::new(&gpu, network).unwrap().predict(&x).unwrap();
        let what = format!("the outputs of {:?} {:?}", network.widths(), gpu.arithmetic);
        assert_close(&what, &Vec::from_iter(outputs), &expected, tolerance);
    }
    // A sum that rounds to the other side of a kink changes that row's gradient outright.
    let kinked = [Activation::Relu, Activation::LeakyRelu, Activation::Selu];
    let has_kink =
        loss == Loss::Absolute || network.activations().iter().any(|a| kinked.contains(a));
    let rows = Arrays::new(&x, &y).unwrap();
    assert_trains_alike(
        || one_step().loss(loss),
        (network, &rows),
        if has_kink { 5.0 } else { 1.0 },
    );
}

fn assert_shapes_match(shapes: &[(&[usize], usize)], are_fused: bool) {
    for &(widths, count) in shapes {
        let hidden = [Tanh, Sigmoid].into_iter().cycle().take(widths.len() - 2);
        let network = network(widths, &Vec::from_iter(hidden.chain([Identity])));
        assert_eq!(is_fused(&network), are_fused, "{widths:?}");
        assert_same_outputs_and_gradient(&network, Loss::Squared, count);
    }
}

#[test]
fn odd_fused_shapes_and_row_counts_match() {
    let shapes: [(&[usize], _); _] = [
        (&[1, 1], 1),
        (&[3, 5, 2], 17),
        (&[17, 33, 47, 19], 301),
        (&[32, 64, 64, 64, 4], 40_001),
        (&[100, 128, 10], 5000),
    ];
    assert_shapes_match(&shapes, true);
}

#[test]
fn odd_tiled_shapes_and_row_counts_match() {
    let shapes: [(&[usize], _); _] = [
        (&[1000, 1], 1),
        (&[3, 129, 145], 65),
        // The widest that software Vulkan takes.
        (&[3, 10_000], 2),
        (&[784, 512, 256, 10], 256),
        // Large patches, and several passes.
        (&[19, 157, 90, 3], 16_500),
    ];
    assert_shapes_match(&shapes, false);
}

#[test]
fn every_activation_matches() {
    for &activation in Activation::ALL {
        let hidden = if activation == Softmax { Tanh } else { activation };
        let fused = network(&[7, 21, 5], &[hidden, activation]);
        assert_same_outputs_and_gradient(&fused, Loss::Squared, 150);
    }
    // The formulas are the same when tiled, but for softmax and for what is kept of `Z`.
    let tiled = network(&[7, 21, 18, 5], &[Softmax, Activation::Silu, Softmax]);
    assert_same_outputs_and_gradient(&tiled, Loss::Squared, 150);
}

#[test]
fn every_loss_matches() {
    for &loss in Loss::ALL.iter().chain(&[Loss::Quantile { level: 0.9 }]) {
        let output = match loss {
            Loss::CrossEntropy => Softmax,
            Loss::BinaryCrossEntropy => Sigmoid,
            Loss::Poisson | Loss::Tweedie { .. } => Identity,
            _ => Tanh,
        };
        for network in super::fused_and_tiled(&[5], &[output]) {
            assert_same_outputs_and_gradient(&network, loss, 150);
        }
    }
}

#[test]
fn masks_follow_rows_through_blocks_and_passes() {
    for (widths, hidden) in [([7, 21, 5], Tanh), ([7, 21, 5], Softmax)] {
        let network = network(&widths, &[hidden, Identity]);
        let (x, y) = rows(&network, 16_500);
        let trainer = || one_step().dropout(0.5).input_dropout(0.25).seed(9);
        assert_trains_alike(trainer, (&network, &Arrays::new(&x, &y).unwrap()), 1.0);
    }
}
