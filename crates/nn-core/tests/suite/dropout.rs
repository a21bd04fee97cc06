//! Dropout, against finite differences of a plain forward pass with the same masks.

use ndarray::{Array2, array};
use nn_core::kernels::Mask;
use nn_core::{Activation, Arrays, Loss, Network, Optimizer, Trainer};

use crate::fixtures::{assert_close, bits, network, rows, tanh_network};
use crate::naive;

const SEED: u64 = 5;

/// What multiplies each layer's input in a step.
fn masks(widths: &[usize], rows: usize, step: u64, rates: [f64; 2]) -> Vec<Array2<f64>> {
    let mask = |layer: usize| {
        let (mut ones, rate) = (Array2::ones((rows, widths[layer])), rates[layer.min(1)]);
        Mask { rate, key: [SEED, step, layer as u64], first_row: 0 }.apply_in_place(&mut ones);
        ones
    };
    (0..widths.len() - 1).map(mask).collect()
}

fn masked_loss(
    network: &Network<f64>,
    masks: &[Array2<f64>],
    x: &Array2<f64>,
    t: &Array2<f64>,
) -> f64 {
    let mut values = x.clone();
    for (index, mask) in masks.iter().enumerate() {
        let layer = network.layer(index);
        values = (values * mask).dot(&layer.weights) + layer.bias;
        for mut row in values.rows_mut() {
            let outputs = naive::activate(*layer.activation, &row.to_vec());
            row.assign(&ndarray::aview1(&outputs));
        }
    }
    (values - t).pow2().mean().unwrap()
}

/// Checks the loss and the gradient of the second step, which must have masks of its own.
fn check(widths: &[usize], count: usize, hidden: Activation, rates: [f64; 2]) {
    const RATE: f64 = 0.01;
    let (x, t) = rows::<f64>(widths, count);
    let after = |steps| {
        let mut network = network(widths, hidden, Activation::Identity);
        let trainer = Trainer::new().optimizer(Optimizer::Sgd).learning_rate(RATE).full_batch();
        let mut trainer =
            trainer.input_dropout(rates[0]).dropout(rates[1]).seed(SEED).epochs(steps);
        let history = trainer.fit(&mut network, &Arrays::new(&x, &t).unwrap()).unwrap();
        (network, history.kept().loss)
    };
    let ((first, _), (second, loss), masks) = (after(1), after(2), masks(widths, count, 1, rates));
    let case = format!("{widths:?}, {count} rows, {hidden}");
    assert_close(&[loss], &[masked_loss(&first, &masks, &x, &t)], 1e-12, &case);

    let (before, after) = (first.parameters().values(), second.parameters().values());
    for at in (0..before.len()).step_by(before.len().div_ceil(50)) {
        let nudged = |by: f64| {
            let mut network = first.clone();
            network.parameters_mut().values_mut()[at] += by;
            masked_loss(&network, &masks, &x, &t)
        };
        let slope = (nudged(1e-6) - nudged(-1e-6)) / 2e-6;
        // The difference loses six of the loss's sixteen digits.
        assert_close(&[(before[at] - after[at]) / RATE], &[slope], 1e-8, &case);
    }
}

#[test]
fn every_activation_passes_finite_differences_under_dropout() {
    for &hidden in Activation::ALL {
        check(&[3, 5, 4, 2], 37, hidden, [0.2, 0.4]);
        check(&[3, 5, 4, 2], 1, hidden, [0.0, 0.4]);
    }
}

#[test]
fn a_mask_follows_its_row_into_any_tile_chunk_or_layout() {
    check(&[20, 40, 33, 2], 1003, Activation::Tanh, [0.1, 0.5]);
    check(&[16, 272, 16], 7, Activation::Tanh, [0.0, 0.5]);
    check(&[3, 4, 1], 300, Activation::Tanh, [0.3, 0.0]);
}

#[test]
fn validation_drops_nothing() {
    let (x, t) = rows::<f64>(&[3, 1], 50);
    let (mut network, rows) = (tanh_network(&[3, 8, 1]), Arrays::new(&x, &t).unwrap());
    let mut trainer = Trainer::new().dropout(0.5).input_dropout(0.5).epochs(2).validation(&rows);
    let found = trainer.fit(&mut network, &rows).unwrap().kept().validation_loss.unwrap();
    let expected = network.row_losses(&x, &t, &Loss::Squared).unwrap().mean().unwrap();
    assert_close(&[found], &[expected], 1e-12, "only the order of sums differs");
}

#[test]
fn dropout_with_no_hidden_layer_is_refused() {
    let (x, mut network) = (array![[1.0]], tanh_network::<f64>(&[1, 1]));
    let (before, rows) = (bits(&network), Arrays::new(&x, &x).unwrap());
    let error = Trainer::new().dropout(0.1).fit(&mut network, &rows).unwrap_err();
    assert!(error.to_string().contains("no hidden layer"), "{error}");
    assert_eq!(bits(&network), before);
}
