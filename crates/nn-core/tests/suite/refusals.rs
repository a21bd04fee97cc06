//! Bad settings and shapes: an error that names the cause, and a network left as it was.

use std::fmt::Debug;

use ndarray::{Array2, array};
use nn_core::{Activation, Arrays, Descent, Goal, Initializer, Loss, Moments, Network, Optimizer};
use nn_core::{Parameters, Result, Schedule, Scratch, Trace, Trainer};

use crate::fixtures::{bits, rows, tanh_network};

#[track_caller]
fn assert_refused(result: Result<impl Debug>, cause: &str) {
    let message = result.expect_err(cause).to_string();
    assert!(message.contains(cause), "{message:?} does not say {cause:?}");
}

#[track_caller]
fn assert_fit_refused(mut trainer: Trainer<f64>, (x, t): &(Array2<f64>, Array2<f64>), cause: &str) {
    let mut network = tanh_network(&[3, 4, 1]);
    let before = bits(&network);
    assert_refused(trainer.fit(&mut network, &Arrays::new(x, t).unwrap()), cause);
    assert_eq!(bits(&network), before);
}

#[test]
fn a_setting_out_of_range_is_named() {
    let (data, new, usual) = (rows(&[3, 1], 10), Trainer::new, Moments::USUAL);
    for (trainer, cause) in [
        (new().learning_rate(0.0), "the learning rate must be a positive number, not 0.0"),
        (new().learning_rate(-1.0), "learning rate"),
        (new().learning_rate(f64::NAN), "learning rate"),
        (new().learning_rate(f64::INFINITY), "learning rate"),
        (new().batch_size(0), "batch size"),
        (new().epochs(0), "epochs"),
        (new().threads(0), "threads"),
        (new().patience(0), "patience must be at least 1"),
        (new().patience(5), "validation"),
        (new().goal(Goal::Loss(0.0)), "goal"),
        (new().goal(Goal::LargestError(f64::NAN)), "goal"),
        (new().loss(Loss::Huber { delta: 0.0 }), "delta"),
        (new().loss(Loss::CrossEntropy), "cross-entropy"),
        (new().optimizer(Optimizer::Momentum(1.0)), "momentum"),
        (new().optimizer(Optimizer::Nesterov(-0.1)), "momentum"),
        (new().optimizer(Optimizer::Adam(Moments { beta1: 1.0, ..usual })), "beta1"),
        (new().optimizer(Optimizer::NAdam(Moments { beta2: f64::NAN, ..usual })), "beta2"),
        (new().optimizer(Optimizer::Adam(Moments { epsilon: 0.0, ..usual })), "epsilon"),
        (new().weight_decay(-1.0), "weight decay"),
        (new().sparsity(-1.0), "sparsity"),
        (new().weight_decay(2.0).learning_rate(0.5), "weight decay"),
        (new().dropout(1.0), "dropout"),
        (new().input_dropout(f64::NAN), "input dropout"),
        (new().clip_norm(0.0), "clipping norm"),
        (new().schedule(Schedule::Step { epochs: 0, factor: 0.5 }), "schedule's number of epochs"),
        (new().schedule(Schedule::Step { epochs: 1, factor: 2.0 }), "factor"),
        (new().schedule(Schedule::Cosine { warm_up: 1.0 }), "warm-up"),
    ] {
        assert_fit_refused(trainer, &data, cause);
    }
    assert_refused(
        Descent::new(Optimizer::Sgd, 0.0, &tanh_network::<f64>(&[3, 1])),
        "learning rate",
    );
}

#[test]
fn rows_that_do_not_fit_are_refused_for_training_and_for_validation() {
    for (bad, cause) in [
        (rows(&[2, 1], 10), "expected 3 inputs, but was given 2"),
        (rows(&[4, 1], 10), "expected 3 inputs, but was given 4"),
        (rows(&[3, 2], 10), "expected 1 targets, but was given 2"),
        (rows(&[3, 1], 0), "no rows"),
    ] {
        assert_fit_refused(Trainer::new(), &bad, cause);
        let validation = Arrays::new(&bad.0, &bad.1).unwrap();
        assert_fit_refused(Trainer::new().validation(&validation), &rows(&[3, 1], 10), cause);
    }
}

#[test]
fn a_wrong_number_of_inputs_is_refused_with_both_counts() {
    let network = tanh_network::<f32>(&[3, 4, 1]);
    for count in [2, 4] {
        let ((x, t), cause) = (rows(&[count, 1], 5), format!("3 inputs, but was given {count}"));
        assert_refused(network.predict(&x), &cause);
        assert_refused(network.predict_row(&vec![0.0; count], &mut Scratch::new()), &cause);
        assert_refused(network.forward(&x, &mut Trace::new()), &cause);
        assert_refused(network.row_losses(&x, &t, &Loss::Squared), &cause);
    }
}

#[test]
fn backward_refuses_targets_that_do_not_fit_and_adds_nothing() {
    let network = tanh_network::<f32>(&[3, 4, 2]);
    let (mut trace, mut gradient) = (Trace::new(), network.zero_gradient());
    let mut backward = |trace: &mut _, shape| {
        network.backward(
            trace,
            &Array2::zeros::<(usize, usize)>(shape),
            &Loss::Squared,
            &mut gradient,
        )
    };
    assert_refused(backward(&mut trace, (5, 2)), "forward pass");
    network.forward(&Array2::ones((5, 3)), &mut trace).unwrap();
    assert_refused(backward(&mut trace, (5, 3)), "2 targets, but was given 3");
    assert_refused(backward(&mut trace, (4, 2)), "5 rows of targets, but was given 4");
    assert_eq!(gradient, network.zero_gradient());
}

#[test]
fn no_rows_give_no_predictions() {
    let outputs = tanh_network::<f32>(&[3, 4, 2]).predict(&Array2::zeros((0, 3)));
    assert_eq!(outputs.unwrap().dim(), (0, 2));
}

#[test]
fn arrays_name_the_value_that_is_not_finite() {
    let (good, bad) = (Array2::zeros((2, 2)), array![[0.0, 0.0], [f64::NAN, 0.0]]);
    assert_refused(Arrays::new(&bad, &good), "inputs[1, 0]");
    assert_refused(Arrays::new(&good, &array![[0.0, f64::INFINITY], [0.0, 0.0]]), "targets[0, 1]");
    assert_refused(Arrays::new(&good, &array![[0.0]]), "2 rows of targets, but was given 1");
}

#[test]
fn impossible_networks_are_refused() {
    let new = |widths: &[usize]| Network::<f32>::new(widths, Activation::Tanh, Activation::Tanh);
    for widths in [&[][..], &[3], &[3, 0, 1]] {
        assert_refused(new(widths), "widths");
    }
    assert_refused(new(&[usize::MAX, usize::MAX]), "number of parameters");
    let parameters = Parameters::<f32>::zeros(&[2, 2, 2]).unwrap();
    assert_refused(Network::from_parts(parameters, vec![Activation::Tanh]), "2 activations");
}

#[test]
fn names_read_back_in_any_case_and_a_wrong_one_lists_the_choices() {
    assert!(Activation::ALL.iter().all(|one| one.name().parse() == Ok(*one)));
    assert!(Initializer::ALL.iter().all(|one| one.name().parse() == Ok(*one)));
    assert!(Loss::ALL.iter().all(|one| one.name().parse() == Ok(*one)));
    assert!(Optimizer::ALL.iter().all(|one| one.name().parse() == Ok(*one)));
    assert_eq!("Leaky_ReLU".parse(), Ok(Activation::LeakyRelu));
    assert_refused("tahn".parse::<Activation>(), "one of identity, tanh, ");
}

#[test]
fn cross_entropy_refuses_outputs_and_targets_that_it_is_not_defined_for() {
    let fit = |output, loss, t: Array2<f64>| {
        let mut network = Network::new(&[1, 2], Activation::Tanh, output)?;
        Trainer::new().loss(loss).fit(&mut network, &Arrays::new(&array![[1.0]], &t)?)
    };
    let (binary, multi) = (Loss::BinaryCrossEntropy, Loss::CrossEntropy);
    assert_refused(fit(Activation::Softmax, binary, array![[0.0, 1.0]]), "sigmoid or identity");
    assert_refused(fit(Activation::Relu, multi, array![[0.0, 1.0]]), "softmax or identity");
    assert_refused(fit(Activation::Sigmoid, binary, array![[-1.0, 1.0]]), "not [-1, 1] in row 0");
    assert_refused(fit(Activation::Softmax, multi, array![[1.0, 1.0]]), "add up to 1");
}

#[test]
fn a_backward_pass_that_is_refused_adds_nothing() {
    let (network, other) = (tanh_network::<f64>(&[1, 3, 1]), tanh_network::<f64>(&[1, 5, 1]));
    let (mut trace, mut gradient, loss) = (Trace::new(), network.zero_gradient(), &Loss::Squared);
    for (x, t, cause) in [(f64::INFINITY, 0.0, "inputs[0, 0]"), (0.0, f64::NAN, "targets[0, 0]")] {
        network.forward(&array![[x]], &mut trace).unwrap();
        assert_refused(network.backward(&mut trace, &array![[t]], loss, &mut gradient), cause);
    }
    let huge = array![[1e200]];
    assert_refused(network.backward(&mut trace, &huge, loss, &mut gradient), "too large");
    let t = array![[1.0]];
    other.forward(&t, &mut trace).unwrap();
    assert_refused(network.backward(&mut trace, &t, loss, &mut gradient), "expected 3 units");
    assert_refused(other.backward(&mut trace, &t, loss, &mut gradient), "gradient's widths");
    assert_eq!(gradient, network.zero_gradient());
}
