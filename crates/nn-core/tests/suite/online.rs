//! Learning a row or a batch at a time.

use ndarray::{Array2, Axis, array, s};
use nn_core::{
    Activation, Arrays, Descent, Error, Learner, Loss, Network, Optimizer, Trace, Trainer,
};

use crate::fixtures::{
    assert_close, bits, network, output_for, random, rows, tanh_network, targets_for,
};

const WIDTHS: [usize; 3] = [3, 6, 2];

/// How far a step of plain descent at rate 1 moves each parameter downhill: the gradient.
fn gradient_of(
    start: &Network<f64>,
    loss: Loss,
    step: impl FnOnce(&mut Learner<f64>, &mut Network<f64>),
) -> Vec<f64> {
    let mut network = start.clone();
    step(&mut Learner::new(Optimizer::Sgd, 1.0, start).unwrap().loss(loss), &mut network);
    let pairs = start.parameters().values().iter().zip(network.parameters().values());
    pairs.map(|(before, after)| before - after).collect()
}

fn finite_differences(network: &Network<f64>, value: impl Fn(&Network<f64>) -> f64) -> Vec<f64> {
    let moved = |index: usize, by: f64| {
        let mut network = network.clone();
        network.parameters_mut().values_mut()[index] += by;
        value(&network)
    };
    let count = network.parameters().values().len();
    (0..count).map(|index| (moved(index, 1e-6) - moved(index, -1e-6)) / 2e-6).collect()
}

#[test]
fn steps_equal_those_taken_by_hand() {
    for (&loss, &rule) in Loss::ALL.iter().zip(Optimizer::ALL.iter().cycle()) {
        let output = output_for(loss).unwrap_or(Activation::Tanh);
        let mut network = network::<f64>(&WIDTHS, Activation::Silu, output);
        let mut learner = Learner::new(rule, 0.01, &network).unwrap().loss(loss);
        let (mut twin, mut trace) = (network.clone(), Trace::new());
        let mut descent = Descent::new(rule, 0.01, &twin).unwrap();
        for count in [1, 300, 5, 1] {
            let (x, t) = rows::<f64>(&WIDTHS, count);
            let (t, mut gradient) = (targets_for(loss, t), twin.zero_gradient());
            twin.forward(&x, &mut trace).unwrap();
            let expected = twin.backward(&mut trace, &t, &loss, &mut gradient).unwrap();
            descent.step(&mut twin, &gradient);
            let found = match count {
                1 => learner.learn_row(&mut network, x.as_slice().unwrap(), t.as_slice().unwrap()),
                _ => learner.learn_batch(&mut network, &x, &t),
            };
            assert_close(&[found.unwrap()], &[expected], 1e-12, "only the order of sums differs");
            assert_eq!(bits(&network), bits(&twin), "{loss}, {rule}, {count} rows");
        }
    }
}

#[test]
fn a_loss_on_chosen_outputs_has_the_gradient_of_those_terms_alone() {
    type Term = fn(f64, f64) -> f64;
    let squared: Term = |y, t| (y - t).powi(2);
    let entropy: Term = |p, t| -t * p.ln() - (1.0 - t) * (1.0 - p).ln();
    for (loss, term) in [(Loss::Squared, squared), (Loss::BinaryCrossEntropy, entropy)] {
        let start = network(&WIDTHS, Activation::Tanh, Activation::Sigmoid);
        let (x, t) = rows::<f64>(&WIDTHS, 70);
        let chosen = Array2::from_shape_fn(t.dim(), |(i, j)| (i % 3 == j).then(|| t[[i, j]].abs()));
        let value = |network: &Network<f64>| {
            let pairs = network.predict(&x).unwrap().into_iter().zip(&chosen);
            pairs.filter_map(|(y, t)| t.map(|t| term(y, t))).sum::<f64>() / chosen.len() as f64
        };
        let found = gradient_of(&start, loss, |learner, network| {
            let reported = learner.learn_batch(network, &x, &chosen).unwrap();
            assert_close(&[reported], &[value(&start)], 1e-12, "the loss");
        });
        assert_close(&found, &finite_differences(&start, value), 1e-8, loss.name());
    }
}

#[test]
fn a_given_output_gradient_is_carried_back_through_the_output_activation() {
    let start = network(&WIDTHS, Activation::Tanh, Activation::Softmax);
    let (x, slopes) = rows::<f64>(&WIDTHS, 70);
    let found = gradient_of(&start, Loss::CrossEntropy, |learner, network| {
        learner.learn_batch_from_gradient(network, &x, &slopes).unwrap();
    });
    let value = |network: &Network<f64>| (network.predict(&x).unwrap() * &slopes).sum();
    assert_close(&found, &finite_differences(&start, value), 1e-7, "the sum of slope x output");
}

#[test]
fn a_refused_call_changes_neither_the_network_nor_the_optimizer() {
    for &rule in Optimizer::ALL {
        let (x, t) = ([0.1, 0.2, 0.3], [1.0, -1.0]);
        let [(mut network, mut learner), (mut twin, mut twin_learner)] = [(); 2].map(|()| {
            let mut network = network::<f32>(&WIDTHS, Activation::LeakyRelu, Activation::Identity);
            let mut learner = Learner::new(rule, 0.01, &network).unwrap();
            learner.learn_row(&mut network, &x, &t).unwrap();
            (network, learner)
        });

        let mut refusal = |x: &[f32], t: &[f32]| learner.learn_row(&mut network, x, t).unwrap_err();
        assert_eq!(refusal(&[0.0; 2], &t).to_string(), "expected 3 inputs, but was given 2");
        assert_eq!(refusal(&[0.0; 4], &t).to_string(), "expected 3 inputs, but was given 4");
        assert_eq!(refusal(&[], &t).to_string(), "expected 3 inputs, but was given 0");
        assert_eq!(refusal(&x, &[0.0]).to_string(), "expected 2 targets, but was given 1");
        for bad in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
            let at = |matrix| Error::NotFinite { matrix, row: 0, column: 1 };
            assert_eq!(refusal(&[0.0, bad, 0.0], &t), at("inputs"));
            assert_eq!(refusal(&x, &[0.0, bad]), at("targets"));
        }
        assert_eq!(refusal(&x, &[1e30, 0.0]), Error::Overflow);

        assert!(learner.learn_row(&mut network, &x, &[None, Some(f32::NAN)]).is_err());
        for gradient in [&[f32::NAN, 0.0][..], &[0.0]] {
            assert!(learner.learn_row_from_gradient(&mut network, &x, gradient).is_err());
        }
        assert!(learner.learn_row_from_gradient(&mut network, &[1e30; 3], &[1e30; 2]).is_err());
        let (mut inputs, targets) = rows::<f32>(&WIDTHS, 40);
        assert!(learner.learn_batch(&mut network, &inputs, &targets.slice(s![1.., ..])).is_err());
        let none = s![..0, ..];
        let empty = learner.learn_batch(&mut network, &inputs.slice(none), &targets.slice(none));
        assert_eq!(empty, Err(Error::NoRows));
        inputs[[39, 2]] = f32::NAN;
        let last = Error::NotFinite { matrix: "inputs", row: 39, column: 2 };
        assert_eq!(learner.learn_batch(&mut network, &inputs, &targets), Err(last));
        assert!(learner.learn_row(&mut tanh_network(&[3, 7, 2]), &x, &t).is_err());

        learner.set_learning_rate(1e300).unwrap();
        let message = learner.learn_row(&mut network, &x, &t).unwrap_err().to_string();
        assert!(message.contains("lower the learning rate"), "{message}");
        learner.set_learning_rate(0.01).unwrap();

        // Any trace of those calls in the optimizer would show in the next step.
        learner.learn_row(&mut network, &x, &t).unwrap();
        twin_learner.learn_row(&mut twin, &x, &t).unwrap();
        assert_eq!(bits(&network), bits(&twin), "{rule}");
    }
}

#[test]
fn no_rule_rate_or_gradient_makes_the_largest_parameters_infinite() {
    let edges = [(0.999, 1e-12), (0.999_999, 1e-40)].into_iter().flat_map(|(beta1, epsilon)| {
        let moments = nn_core::Moments { beta1, beta2: 0.0, epsilon };
        [Optimizer::Nesterov(beta1), Optimizer::Adam(moments), Optimizer::NAdam(moments)]
    });
    let (mut taken, mut refused) = (0, 0);
    for rule in Optimizer::ALL.iter().copied().chain(edges) {
        for rate in [1.0, 1e3, 1e12, 1e35] {
            for size in [1.0, 9e8, 1e18, 1e30, 3e38] {
                let (weights, bias) = (array![[f32::MAX]], array![f32::MAX]);
                let layer = (&weights, &bias, Activation::Identity);
                let mut network = Network::from_weights([layer]).unwrap();
                let mut learner = Learner::new(rule, rate, &network).unwrap();
                // A zero after a large gradient is the worst case for Adam, which divides by it.
                for gradient in [-size, -size, 0.0, -1.0, 0.0] {
                    let step = learner.learn_row_from_gradient(&mut network, &[0.0], &[gradient]);
                    *if step.is_ok() { &mut taken } else { &mut refused } += 1;
                    assert!(network.layer(0).bias[0].is_finite(), "{rule:?}, {rate}, {size}");
                    assert!(
                        step.is_ok()
                            || rate * f64::from(size) > 1e12
                            || !Optimizer::ALL.contains(&rule)
                    );
                }
            }
        }
    }
    assert!(taken > 100 && refused > 100, "{taken} and {refused}");
}

#[test]
fn cross_entropy_refuses_chosen_outputs_and_targets_that_are_not_shares() {
    let mut network = network::<f64>(&WIDTHS, Activation::Tanh, Activation::Softmax);
    let mut learner = Learner::new(Optimizer::Sgd, 0.1, &network).unwrap().loss(Loss::CrossEntropy);
    let error = learner.learn_row(&mut network, &[0.0; 3], &[None, Some(0.5)]).unwrap_err();
    assert!(error.to_string().contains("ties the outputs together"), "{error}");
    assert!(learner.learn_row(&mut network, &[0.0; 3], &[1.0, 1.0]).is_err());
}

#[test]
fn a_fitted_classifier_goes_on_learning_from_batches_of_one_class() {
    // The class is the side of a boundary, which moves after the fit.
    let x = random::<f32>(256, 2, 0);
    let class = |row: usize, boundary: f32| usize::from(x[[row, 0]] > boundary);
    let one_hot =
        |boundary| Array2::from_shape_fn((256, 2), |(i, j)| f32::from(class(i, boundary) == j));
    let right = |network: &Network<f32>| {
        let p = network.predict(&x).unwrap();
        (0..256).filter(|&row| p[[row, class(row, 0.5)]] > 0.5).count()
    };
    let mut network = network(&[2, 8, 2], Activation::Tanh, Activation::Softmax);
    let trainer = Trainer::new().loss(Loss::CrossEntropy).learning_rate(0.01);
    trainer.epochs(20).fit(&mut network, &Arrays::new(&x, &one_hot(0.0)).unwrap()).unwrap();
    assert!(right(&network) < 210);

    let mut learner =
        Learner::new(Optimizer::ADAM, 0.01, &network).unwrap().loss(Loss::CrossEntropy);
    let batches = [0, 1].map(|only| {
        let rows = Vec::from_iter((0..256).filter(|&row| class(row, 0.5) == only));
        (x.select(Axis(0), &rows), one_hot(0.5).select(Axis(0), &rows))
    });
    for (x, t) in batches.iter().cycle().take(600) {
        learner.learn_batch(&mut network, x, t).unwrap();
    }
    assert!(right(&network) > 245, "{}", right(&network));
}

#[cfg(feature = "save")]
#[test]
fn a_network_that_was_fitted_saved_and_loaded_goes_on_learning() {
    let x = random::<f64>(200, 1, 0);
    let mut fitted = tanh_network(&[1, 8, 1]);
    let trainer = Trainer::new().learning_rate(0.01);
    trainer.epochs(100).fit(&mut fitted, &Arrays::new(&x, &x.pow2()).unwrap()).unwrap();
    let folder = tempfile::tempdir().unwrap();
    fitted.save(folder.path().join("fitted.nn")).unwrap();
    let mut loaded = Network::<f64>::load(folder.path().join("fitted.nn")).unwrap();

    // The targets have since drifted by 0.5, which is a squared error of 0.25.
    let drifted = x.pow2() + 0.5;
    for network in [&mut fitted, &mut loaded] {
        let mut learner = Learner::new(Optimizer::ADAM, 0.003, network).unwrap();
        for (&x, &t) in x.iter().zip(&drifted).cycle().take(1000) {
            learner.learn_row(network, &[x], &[t]).unwrap();
        }
    }
    assert_eq!(bits(&loaded), bits(&fitted));
    let loss = loaded.row_losses(&x, &drifted, &Loss::Squared).unwrap().mean().unwrap();
    assert!(loss < 0.01, "{loss}");
}
