//! The values of activations and losses, ordinary and extreme.

use ndarray::{Array2, array};
use nn_core::{Activation, ActivationFunction, Float, Loss, Network, Parameters, Scratch, Trace};

use crate::fixtures::{UNUSUAL_LOSSES, assert_close, doubles, output_for, random, targets_for};
use crate::naive;

/// One layer whose sums are its inputs.
fn pass_through<F: Float>(width: usize, activation: Activation) -> Network<F> {
    let mut parameters = Parameters::zeros(&[width, width]).unwrap();
    parameters.layer_mut(0).weights.assign(&Array2::eye(width));
    Network::from_parts(parameters, vec![activation]).unwrap()
}

/// The loss and `dZ` of one row of logits.
fn from_logits(loss: Loss, logits: &[f32], targets: &[f32]) -> (f64, Vec<f64>) {
    let network = pass_through(logits.len(), output_for(loss).unwrap());
    let row = |values: &[f32]| Array2::from_shape_vec((1, values.len()), values.into()).unwrap();
    let (mut trace, mut gradient) = (Trace::new(), network.zero_gradient());
    network.forward(&row(logits), &mut trace).unwrap();
    let value = network.backward(&mut trace, &row(targets), &loss, &mut gradient).unwrap();
    (value, doubles(trace.d_sums(0).unwrap()))
}

#[test]
fn activations_match_their_plain_formulas() {
    fn check<F: Float>() {
        let z = random::<F>(37, 5, 0) * F::of(12.0);
        for &activation in Activation::ALL {
            let mut a = Array2::zeros(z.dim());
            activation.forward(&z, &mut a);
            let expected = z.outer_iter().flat_map(|z| naive::activate(activation, &doubles(z)));
            // The kernels are good to a few units in the last place.
            let tolerance = 8.0 * F::epsilon().as_f64();
            assert_close(&doubles(&a), &Vec::from_iter(expected), tolerance, activation.name());
        }
    }
    check::<f32>();
    check::<f64>();
}

#[test]
fn losses_match_their_plain_formulas() {
    fn check<F: Float>() {
        for &loss in Loss::ALL.iter().chain(&UNUSUAL_LOSSES) {
            let network = pass_through(5, output_for(loss).unwrap_or(Activation::Identity));
            let (z, t) = (random::<F>(37, 5, 0) * F::of(3.0), targets_for(loss, random(37, 5, 1)));
            let found = network.row_losses(&z, &t, &loss).unwrap();
            let expected = naive::pass(&network, &z, &t, loss).row_losses;
            // Five terms, each rounded a few times.
            assert_close(&doubles(&found), &expected, 32.0 * F::epsilon().as_f64(), loss.name());
        }
    }
    check::<f32>();
    check::<f64>();
}

#[test]
fn softmax_survives_extreme_logits() {
    fn softmax<F: Float>(logits: &[F]) -> Vec<f64> {
        let network = pass_through(logits.len(), Activation::Softmax);
        doubles(network.predict_row(logits, &mut Scratch::new()).unwrap())
    }
    assert_eq!(softmax(&[-250.0_f32, 378.0, -460.0]), [0.0, 1.0, 0.0]);
    assert_eq!(softmax(&[-1000.0_f32, -1000.0]), [0.5, 0.5]);
    // In f64, e^-628 is still a number.
    assert_close(&softmax(&[-250.0_f64, 378.0, -460.0]), &[0.0, 1.0, 0.0], 1e-270, "f64");
    assert_eq!(softmax(&[-1000.0_f64, -1000.0]), [0.5, 0.5]);
}

#[test]
fn cross_entropy_stays_exact_where_probabilities_round_to_0_or_1() {
    assert_eq!(from_logits(Loss::BinaryCrossEntropy, &[100.0], &[0.0]), (100.0, vec![1.0]));
    assert_eq!(from_logits(Loss::BinaryCrossEntropy, &[-100.0], &[1.0]), (100.0, vec![-1.0]));
    assert_eq!(
        from_logits(Loss::CrossEntropy, &[-250.0, 378.0, -460.0], &[1.0, 0.0, 0.0]),
        (628.0, vec![-1.0, 1.0, 0.0])
    );
}

#[test]
fn activations_and_their_slopes_stay_finite_at_extreme_sums() {
    let z = array![[-1e30_f32, -1000.0, -90.0, 0.0, 90.0, 1000.0, 1e30]];
    for activation in Activation::ALL {
        let (mut a, mut d_z) = (Array2::zeros(z.dim()), Array2::zeros(z.dim()));
        activation.forward(&z, &mut a);
        activation.backward(&z, &a, &Array2::ones(z.dim()), &mut d_z);
        assert!(a.iter().chain(&d_z).all(|x| x.is_finite()), "{activation}: {a}, {d_z}");
    }
}

#[test]
fn no_activation_hides_a_nan() {
    for &activation in Activation::ALL {
        let outputs = pass_through(2, activation).predict(&array![[f32::NAN, 1.0]]).unwrap();
        assert!(outputs[[0, 0]].is_nan(), "{activation}: {outputs}");
    }
}

#[test]
fn a_step_worked_by_hand_prints_every_value() {
    let mut network = pass_through::<f64>(1, Activation::LeakyRelu);
    network.parameters_mut().values_mut().copy_from_slice(&[3.0, -8.0]);
    let (mut trace, mut gradient) = (Trace::new(), network.zero_gradient());
    network.forward(&array![[2.0]], &mut trace).unwrap();
    assert!(trace.d_sums(0).is_none() && trace.row_losses().is_none());

    network.backward(&mut trace, &array![[0.98]], &Loss::Squared, &mut gradient).unwrap();
    assert_eq!(
        format!("{trace:.2}"),
        "input X\n[[2.00]]\nlayer 1 sums Z\n[[-2.00]]\nlayer 1 output A\n[[-0.02]]\n\
         layer 1 dA\n[[-2.00]]\nlayer 1 dZ\n[[-0.02]]\n"
    );
    assert_eq!(
        format!("{gradient:.2}"),
        "layer 1 weights, 1 x 1\n[[-0.04]]\nlayer 1 bias\n[-0.02]\n"
    );
}
