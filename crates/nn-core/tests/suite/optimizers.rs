//! Update rules, weight decay, schedules and clipping, against PyTorch and by hand.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::ops::RangeInclusive;

use ndarray::Array2;
use nn_core::{
    Arrays, Float, Gradient, Loss, Memory, Moments, Optimizer, Schedule, Trainer, UpdateRule,
};
use serde::Deserialize;

use crate::fixtures::{assert_close, doubles, tanh_network};

/// Made by `data/torch_trajectories.py`.
#[derive(Deserialize)]
struct Torch {
    rate: f64,
    start: Vec<f64>,
    inputs: Vec<[f64; 2]>,
    targets: Vec<[f64; 2]>,
    /// By optimizer, and then by step.
    trajectories: BTreeMap<String, BTreeMap<usize, Vec<f64>>>,
}

/// Checks where `trainer` has gone after each number of steps in `steps` that PyTorch recorded.
fn follow<F: Float>(name: &str, trainer: Trainer<F>, steps: RangeInclusive<usize>, tolerance: f64) {
    let torch: Torch = serde_json::from_str(include_str!("data/torch_trajectories.json")).unwrap();
    let [x, t] = [torch.inputs, torch.targets].map(|rows| Array2::from(rows).mapv(F::of));
    let (rows, start) = (Arrays::new(&x, &t).unwrap(), torch.start.into_iter().map(F::of));
    let mut first = tanh_network(&[2, 3, 2]);
    first.parameters_mut().values_mut().copy_from_slice(&Vec::from_iter(start));
    let mut trainer = trainer.learning_rate(torch.rate).full_batch();
    for (&steps, expected) in torch.trajectories[name].range(steps) {
        let mut network = first.clone();
        trainer = trainer.epochs(steps);
        trainer.fit(&mut network, &rows).unwrap();
        let found = doubles(network.parameters().values());
        assert_close(&found, expected, tolerance, &format!("{name}, step {steps}"));
    }
}

fn follow_pytorch<F: Float>(most_steps: usize, tolerance: f64) {
    let tuned = Moments { beta1: 0.7, beta2: 0.9, epsilon: 1e-3 };
    let usual = Optimizer::ALL.iter().filter(|&&one| one != Optimizer::Normalized);
    for (name, optimizer) in usual.map(|&one| (one.name(), one)).chain([
        ("tuned momentum", Optimizer::Momentum(0.5)),
        ("tuned nesterov", Optimizer::Nesterov(0.5)),
        ("tuned adam", Optimizer::Adam(tuned)),
        ("tuned nadam", Optimizer::NAdam(tuned)),
    ]) {
        follow::<F>(name, Trainer::new().optimizer(optimizer), 1..=most_steps, tolerance);
    }
    follow::<F>("decay", Trainer::new().weight_decay(0.2), 1..=most_steps, tolerance);
}

#[test]
fn schedules_and_clipping_follow_pytorch() {
    let sgd = || Trainer::<f64>::new().optimizer(Optimizer::Sgd);
    let cosine =
        Trainer::<f64>::new().weight_decay(0.2).schedule(Schedule::Cosine { warm_up: 0.1 });
    follow("decay and cosine", cosine, 100..=100, 1e-10);
    follow("stairs", sgd().schedule(Schedule::Step { epochs: 30, factor: 0.5 }), 1..=100, 1e-10);
    // PyTorch adds 1e-6 to the norm.
    follow("clipped", sgd().clip_norm(1.0), 1..=100, 1e-6);
}

#[test]
fn a_schedule_counts_short_last_batches_and_changes_within_an_epoch() {
    // Every batch moves the bias by exactly its rate, and an epoch has three.
    let (x, t) = (Array2::zeros((5, 1)), Array2::from_elem((5, 1), 100.0));
    for (schedule, moved) in [
        (Schedule::Step { epochs: 1, factor: 0.5 }, 3.0 + 1.5),
        // 1/3, 2/3 and 1 up; 1, 3/4 and 1/4 down.
        (Schedule::Cosine { warm_up: 0.5 }, 2.0 + 2.0),
    ] {
        let mut network = tanh_network::<f64>(&[1, 1]);
        network.parameters_mut().clear();
        let trainer =
            Trainer::new().optimizer(Optimizer::Sgd).loss(Loss::Absolute).learning_rate(1.0);
        let mut trainer = trainer.schedule(schedule).batch_size(2).epochs(2);
        trainer.fit(&mut network, &Arrays::new(&x, &t).unwrap()).unwrap();
        assert_close(&[network.layer(0).bias[0]], &[moved], 1e-14, &format!("{schedule:?}"));
    }
}

#[test]
fn clipping_keeps_the_direction_of_a_gradient_whose_squares_overflow() {
    let mut gradient = Gradient::<f32>::zeros(&[1, 1]).unwrap();
    gradient.values_mut().copy_from_slice(&[3e30, -4e30]);
    gradient.clip_norm(5.0);
    assert_close(&doubles(gradient.values()), &[3.0, -4.0], 1e-6, "a few roundings");
}

#[test]
fn optimizers_follow_pytorch_in_f64() {
    // Rounding alone parts the two by up to 1e-12 over 100 steps.
    follow_pytorch::<f64>(100, 1e-10);
}

#[test]
fn optimizers_follow_pytorch_in_f32() {
    // Each step rounds by about 1e-7. Later on, the tuned rules oscillate and magnify that.
    follow_pytorch::<f32>(10, 1e-5);
}

#[test]
fn normalized_descent_divides_by_the_largest_entry_or_its_floor() {
    for (gradient, expected) in [([2.0, -8.0], [-0.125, 0.5]), ([0.01, -0.002], [-0.25, 0.05])] {
        let mut parameters = [0.0; 2];
        let memory = Memory { step: 1, shared: &mut [0.0; 2], moments: &mut [] };
        Optimizer::Normalized.update(0.5, &mut parameters, &gradient, memory);
        assert_close(&parameters, &expected, f64::EPSILON, "one division and one product");
    }
}

#[test]
fn zero_gradients_leave_no_subnormals_in_memory() {
    fn check<F: Float>(optimizer: Optimizer) {
        // From large to tiny, so that even the slowest mean decays past the normal numbers.
        let smallest = F::min_positive_value().sqrt() * F::of(1e3);
        let first = [F::of(100.0), F::one(), F::of(-1e-8), F::of(1e-17), smallest];
        let (mut parameters, mut shared) = ([F::one(); 5], [0.0; 2]);
        let mut moments = vec![F::zero(); 5 * UpdateRule::<F>::moments(&optimizer)];
        for step in 1..=20_001 {
            let gradient = if step == 1 { first } else { [F::zero(); 5] };
            let memory = Memory { step, shared: &mut shared, moments: &mut moments };
            optimizer.update(0.001, &mut parameters, &gradient, memory);
            let mut values = moments.iter().chain(&parameters);
            let is_fast = values.all(|value| value.is_zero() || value.is_normal());
            assert!(is_fast, "{optimizer}, step {step}: {moments:?}");
        }
    }
    for &optimizer in Optimizer::ALL {
        check::<f32>(optimizer);
        check::<f64>(optimizer);
    }
    // The processor's own flushing was not turned on to get there.
    assert!((black_box(f32::MIN_POSITIVE) / 2.0).is_subnormal());
}

#[test]
fn sparsity_moves_only_the_first_layer_s_weights_towards_zero() {
    let widths = [6, 5, 2];
    let (x, t) = crate::fixtures::rows::<f64>(&widths, 20);
    let [plain, sparse] = [0.0, 3.0].map(|sparsity| {
        let mut network = crate::fixtures::tanh_network(&widths);
        let trainer = Trainer::new().optimizer(Optimizer::Sgd).learning_rate(0.1).epochs(1);
        trainer.sparsity(sparsity).fit(&mut network, &Arrays::new(&x, &t).unwrap()).unwrap();
        network.parameters().values().to_vec()
    });
    let (first, rest) = plain.split_at(6 * 5);
    let shrunk = Vec::from_iter(first.iter().map(|w| w.signum() * (w.abs() - 0.3).max(0.0)));
    assert!(shrunk.contains(&0.0) && shrunk.iter().any(|&w| w != 0.0));
    crate::fixtures::assert_close(&sparse, &[&shrunk, rest].concat(), 1e-15, "one step");
}
