//! Whole passes, against finite differences and naive loops.

use ndarray::Array2;
use nn_core::{Activation, Arrays, Float, Loss, Network, Optimizer, Scratch, Trace, Trainer};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::fixtures::{
    UNUSUAL_LOSSES, assert_close, doubles, network, output_for, rows, targets_for,
};
use crate::naive;

fn check_finite_differences(hidden: Activation, output: Activation, loss: Loss) {
    const STEP: f64 = 1e-6;
    let widths = [3, 5, 4, 3];
    let (network, (x, t)) = (network::<f64>(&widths, hidden, output), rows(&widths, 7));
    let t = targets_for(loss, t);
    let (mut trace, mut gradient) = (Trace::new(), network.zero_gradient());
    network.forward(&x, &mut trace).unwrap();
    network.backward(&mut trace, &t, &loss, &mut gradient).unwrap();

    let loss_at = |index: usize, step: f64| {
        let mut moved = network.clone();
        moved.parameters_mut().values_mut()[index] += step;
        let losses = moved.row_losses(&x, &t, &loss).unwrap();
        if loss == Loss::SummedSquared { losses.sum() } else { losses.mean().unwrap() }
    };
    let slope = |index| (loss_at(index, STEP) - loss_at(index, -STEP)) / (2.0 * STEP);
    let slopes = Vec::from_iter((0..gradient.values().len()).map(slope));
    // Rounding a loss of up to 50, and dividing by the step, costs about 1e-8.
    assert_close(gradient.values(), &slopes, 5e-8, &format!("{hidden}, {output}, {loss}"));
}

#[test]
fn every_activation_passes_finite_differences_as_hidden_and_as_output() {
    for &activation in Activation::ALL {
        check_finite_differences(activation, Activation::Identity, Loss::Squared);
        check_finite_differences(Activation::Tanh, activation, Loss::Squared);
    }
}

#[test]
fn every_loss_passes_finite_differences() {
    for &loss in Loss::ALL.iter().chain(&UNUSUAL_LOSSES) {
        let output = output_for(loss).unwrap_or(Activation::Silu);
        check_finite_differences(Activation::Tanh, output, loss);
    }
}

/// Runs every way of predicting and of taking a gradient, and compares each with the oracle.
fn check_against_naive_loops<F: Float>(widths: &[usize], batch: usize, rng: &mut StdRng) {
    let (network, loss) = choose_parts::<F>(widths, rng);
    let (x, t) = rows(widths, batch);
    let t = targets_for(loss, t);
    let expected = naive::pass(&network, &x, &t, loss);
    // Sums of hundreds of terms, through a few layers. A lost or doubled row costs far more.
    let tolerance = 200.0 * F::epsilon().as_f64();
    let check = |what: &str, found: &[f64], expected: &[f64], scale: f64| {
        let parts = network.activations();
        let case = format!("{what} of {widths:?}, {parts:?}, {loss}, {batch} rows");
        assert_close(found, expected, tolerance * scale, &case);
    };
    // A summed gradient's rounding grows with the rows, even where their terms cancel.
    let summed = if loss == Loss::SummedSquared { batch as f64 } else { 1.0 };

    let (mut trace, mut gradient) = (Trace::new(), network.zero_gradient());
    check("predict", &doubles(&network.predict(&x).unwrap()), &expected.outputs, 1.0);
    check("predict_row", &predict_rows(&network, &x), &expected.outputs, 1.0);
    check("forward", &doubles(network.forward(&x, &mut trace).unwrap()), &expected.outputs, 1.0);
    let losses = network.row_losses(&x, &t, &loss).unwrap();
    check("row_losses", &doubles(&losses), &expected.row_losses, 1.0);
    let mean_loss = expected.row_losses.iter().sum::<f64>() / batch as f64;
    let value = network.backward(&mut trace, &t, &loss, &mut gradient).unwrap();
    check("backward's loss", &[value], &[mean_loss * summed], 1.0);
    check("backward", &doubles(gradient.values()), &expected.gradient, summed);

    // One step of plain descent at rate 1 moves each parameter by its gradient.
    let mut stepped = network.clone();
    let trainer = Trainer::new().loss(loss).optimizer(Optimizer::Sgd).learning_rate(1.0);
    let rows = Arrays::new(&x, &t).unwrap();
    let history = trainer.full_batch().epochs(1).fit(&mut stepped, &rows).unwrap();
    let pairs = network.parameters().values().iter().zip(stepped.parameters().values());
    let moves = Vec::from_iter(pairs.map(|(before, after)| before.as_f64() - after.as_f64()));
    check("the trainer's step", &moves, &expected.gradient, summed);
    check("the trainer's loss", &[history.kept().loss], &[mean_loss], 1.0);
}

fn choose_parts<F: Float>(widths: &[usize], rng: &mut StdRng) -> (Network<F>, Loss) {
    // In f32, a value next to a kink may round to the other side of it than the oracle's does.
    let kinks = size_of::<F>() == 8;
    let (mut activations, mut losses) = (Activation::ALL.to_vec(), Loss::ALL.to_vec());
    activations.retain(|one| {
        kinks || !matches!(one, Activation::Relu | Activation::LeakyRelu | Activation::Selu)
    });
    losses.retain(|&one| kinks || one != Loss::Absolute);
    losses.retain(|&one| widths[widths.len() - 1] > 1 || one != Loss::CrossEntropy);

    let loss = *losses.choose(rng).unwrap();
    let [hidden, output] = [(); 2].map(|()| *activations.choose(rng).unwrap());
    (network(widths, hidden, output_for(loss).unwrap_or(output)), loss)
}

fn predict_rows<F: Float>(network: &Network<F>, x: &Array2<F>) -> Vec<f64> {
    let mut scratch = Scratch::new();
    let rows = x.outer_iter().map(|row| row.to_vec());
    rows.flat_map(|row| doubles(network.predict_row(&row, &mut scratch).unwrap())).collect()
}

#[test]
fn a_row_alone_can_have_the_bits_that_it_has_in_bulk() {
    fn check<F: Float>(widths: &[usize], rng: &mut StdRng) {
        let (network, scratch) = (choose_parts::<F>(widths, rng).0, &mut Scratch::new());
        let x = rows::<F>(widths, 16 * rng.random_range(1..9)).0;
        let by_columns = x.t().as_standard_layout().into_owned().reversed_axes();
        for (row, bulk) in
            x.outer_iter().zip(network.predict(&by_columns).unwrap().outer_iter()).step_by(7)
        {
            let alone = network.predict_row_as_in_bulk(&row.to_vec(), scratch).unwrap();
            assert!(alone == bulk, "{widths:?}, {:?}", network.activations());
        }
    }
    let mut rng = StdRng::seed_from_u64(0);
    for _ in 0..400 {
        let sizes = [1, 1, 2, 3, 8, 12, 16, 20, 32, 64, 130];
        let widths =
            Vec::from_iter((0..rng.random_range(2..6)).map(|_| *sizes.choose(&mut rng).unwrap()));
        check::<f32>(&widths, &mut rng);
        check::<f64>(&widths, &mut rng);
    }
}

#[test]
fn narrow_networks_of_random_shape_match_naive_loops() {
    let mut rng = StdRng::seed_from_u64(0);
    // Spread evenly over the logarithm, so that 1 is common and the largest still occurs.
    let size = |rng: &mut StdRng, most: f64| most.powf(rng.random()) as usize;
    for _ in 0..150 {
        let widths = Vec::from_iter((0..rng.random_range(2..=5)).map(|_| size(&mut rng, 70.0)));
        let batch = size(&mut rng, 4000.0);
        check_against_naive_loops::<f32>(&widths, batch, &mut rng);
        check_against_naive_loops::<f64>(&widths, batch, &mut rng);
    }
}

#[test]
fn large_networks_match_naive_loops() {
    let mut rng = StdRng::seed_from_u64(0);
    for (widths, batches) in [
        (&[300, 250, 10][..], &[1, 2, 17, 257][..]),
        (&[3, 270, 263, 1], &[1, 5, 64, 300]),
        (&[1100, 65], &[3, 33, 2051]),
    ] {
        for &batch in batches {
            check_against_naive_loops::<f32>(widths, batch, &mut rng);
            check_against_naive_loops::<f64>(widths, batch, &mut rng);
        }
    }
}

#[test]
fn one_trace_serves_networks_and_batches_of_changing_shape() {
    let mut trace = Trace::new();
    for (widths, batch) in
        [(&[2, 4, 4, 3][..], 100), (&[40, 1], 1), (&[5, 33, 2], 19), (&[1, 1], 7)]
    {
        let network = network::<f64>(widths, Activation::Tanh, Activation::Identity);
        let ((x, t), mut gradient) = (rows(widths, batch), network.zero_gradient());
        network.forward(&x, &mut trace).unwrap();
        network.backward(&mut trace, &t, &Loss::Squared, &mut gradient).unwrap();
        let expected = naive::pass(&network, &x, &t, Loss::Squared).gradient;
        assert_close(gradient.values(), &expected, 1e-13, "only the order of sums differs");
    }
}
