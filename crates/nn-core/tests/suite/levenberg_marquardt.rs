//! Levenberg-Marquardt's accuracy, and its automatic regularisation.

use std::cell::Cell;

use ndarray::{Array2, Axis};
use nn_core::{Activation, Arrays, Float, LevenbergMarquardt, Loss, Network, Stop, Trainer};

use crate::fixtures::{network, random, rows, tanh_network};

/// Fits `function` of random inputs, plus uniform noise of this deviation, and returns the error
/// against `function` on other inputs.
fn test_error<F: Float>(
    method: LevenbergMarquardt<'_>,
    widths: &[usize],
    noise: f64,
    function: fn(&[f64]) -> f64,
) -> f64 {
    let [(x, t), (test_x, test_t)] = [1, 2].map(|seed| {
        let x = random::<f64>(300, widths[0], seed) * 3_f64.sqrt();
        let t = x.map_axis(Axis(1), |row| function(&row.to_vec())).insert_axis(Axis(1));
        (x.mapv(F::of), t)
    });
    let t = (t + random::<f64>(300, 1, 3) * noise * 3_f64.sqrt()).mapv(F::of);
    let mut network = network(widths, Activation::Silu, Activation::Identity);
    Trainer::new().method(method).fit(&mut network, &Arrays::new(&x, &t).unwrap()).unwrap();
    let errors = network.predict(&test_x).unwrap().mapv(F::as_f64) - test_t;
    errors.pow2().mean().unwrap().sqrt()
}

#[test]
fn exact_data_is_fitted_to_many_digits_in_both_precisions() {
    let (method, widths) = (LevenbergMarquardt::new(), [1, 8, 8, 1]);
    let double = test_error::<f64>(method, &widths, 0.0, |x| x[0].sin());
    let single = test_error::<f32>(method, &widths, 0.0, |x| x[0].sin());
    assert!(double < 1e-6 && single < 1e-4, "{double} and {single}");
}

#[test]
fn noise_is_measured_and_not_fitted() {
    let (estimate, function) = (Cell::default(), |x: &[f64]| x[0].sin() + 0.5 * x[1] * x[2]);
    let (method, widths) = (LevenbergMarquardt::new(), [5, 10, 10, 1]);
    let error = test_error::<f64>(method.estimate(&estimate), &widths, 0.1, function);
    let unchecked = test_error::<f64>(method.penalty(0.0), &widths, 0.1, function);
    assert!(error < 0.07 && unchecked > 0.1, "{error} and {unchecked}");
    let estimate = estimate.get();
    assert!((0.085..0.115).contains(&estimate.noise), "{estimate:?}");
    assert!((8.0..80.0).contains(&estimate.effective_parameters), "{estimate:?}");
}

#[test]
fn a_function_that_is_slow_to_learn_is_not_taken_for_noise() {
    let error =
        test_error::<f64>(LevenbergMarquardt::new(), &[1, 12, 12, 1], 0.05, |x| (8.0 * x[0]).sin());
    assert!(error < 0.05, "{error}");
}

#[test]
fn a_line_through_noise_has_the_textbook_estimates_and_converges() {
    let (x, noise) = rows::<f64>(&[3, 1], 50);
    let (t, estimate) = (x.sum_axis(Axis(1)).insert_axis(Axis(1)) + noise * 0.01, Cell::default());
    let mut line = tanh_network(&[3, 1]);
    let mut trainer = Trainer::new().method(LevenbergMarquardt::new().estimate(&estimate));
    assert_eq!(
        trainer.fit(&mut line, &Arrays::new(&x, &t).unwrap()).unwrap().stop,
        Stop::Converged
    );
    let unbiased = ((line.predict(&x).unwrap() - &t).pow2().sum() / 46.0).sqrt();
    assert!((estimate.get().effective_parameters - 4.0).abs() < 0.01, "{estimate:?}");
    assert!((estimate.get().noise / unbiased - 1.0).abs() < 1e-3, "{estimate:?}");
}

#[test]
fn columns_far_from_zero_are_not_mistaken_for_convergence() {
    let x = random::<f64>(200, 1, 1) * 1000.0 + 17_000.0;
    let (t, mut line) = (&x * 2.0 + 5.0, tanh_network(&[1, 1]));
    let mut trainer = Trainer::new().method(LevenbergMarquardt::new());
    trainer.fit(&mut line, &Arrays::new(&x, &t).unwrap()).unwrap();
    assert!((line.layer(0).bias[0] - 5.0).abs() < 1e-6, "{}", line.parameters());
}

#[test]
fn other_losses_and_large_networks_are_sent_elsewhere() {
    let (x, t) = (Array2::zeros((5, 2)), Array2::zeros((5, 1)));
    for (hidden, loss, cause) in [(3, Loss::Absolute, "squared"), (1000, Loss::Squared, "4001")] {
        let mut network: Network<f32> = tanh_network(&[2, hidden, 1]);
        let mut trainer = Trainer::new().method(LevenbergMarquardt::new()).loss(loss);
        let error =
            trainer.fit(&mut network, &Arrays::new(&x, &t).unwrap()).unwrap_err().to_string();
        assert!(error.contains(cause) && error.contains("L-BFGS or Adam"), "{error}");
    }
}
