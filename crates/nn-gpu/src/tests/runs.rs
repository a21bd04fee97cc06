//! Many steps, and the trainer's hold on them.

use std::sync::atomic::{AtomicBool, AtomicU64};
use std::thread;

use nn_core::Activation::{Identity, Silu, Tanh};
use nn_core::ndarray::Axis;
use nn_core::{Arrays, Descent, Error, Loss, Network, Optimizer, Schedule, Stop, Trace, Trainer};

use super::{
    Trajectory, assert_close, assert_follows, assert_trains_alike, fused_and_tiled, gpu, moved,
    rows, train,
};
use crate::rows::Permutation;

fn networks() -> [Network<f32>; 2] {
    fused_and_tiled(&[35, 3], &[Silu, Identity])
}

/// Four epochs of five batches, the last one short.
fn twenty_steps() -> Trainer<'static, f32> {
    Trainer::new().learning_rate(0.01).batch_size(70).epochs(4).seed(3)
}
const ROWS: usize = 333;

/// [`twenty_steps`] on the CPU, in the GPU's order.
fn by_hand(start: &Network<f32>, optimizer: Optimizer) -> Trajectory {
    let ((x, y), mut order) = (rows(start, ROWS), Permutation::new(&gpu(), ROWS, 3).unwrap());
    let (mut network, mut trace, mut gradient) =
        (start.clone(), Trace::new(), start.zero_gradient());
    let mut descent = Descent::new(optimizer, 0.01, start).unwrap();
    let losses = [(); 4].map(|()| {
        order.shuffle();
        let mut total = 0.0;
        for batch in order.download().unwrap().chunks(70) {
            network.forward(&x.select(Axis(0), batch), &mut trace).unwrap();
            let targets = y.select(Axis(0), batch);
            network.backward(&mut trace, &targets, &Loss::Squared, &mut gradient).unwrap();
            total += trace.row_losses().unwrap().mapv(f64::from).sum();
            descent.step(&mut network, &gradient);
            gradient.clear();
        }
        total / ROWS as f64
    });
    (losses.into(), moved(start, &network))
}

#[test]
fn twenty_shuffled_steps_of_every_optimizer_match() {
    for start in networks() {
        let (x, y) = rows(&start, ROWS);
        for &optimizer in Optimizer::ALL {
            let (expected, trainer) =
                (by_hand(&start, optimizer), || twenty_steps().optimizer(optimizer));
            // Adam magnifies the rounding of gradients near zero.
            assert_follows(&expected, trainer, (&start, &Arrays::new(&x, &y).unwrap()), 10.0);
        }
    }
}

#[test]
fn twenty_steps_with_dropout_a_schedule_and_restraints_match() {
    for start in fused_and_tiled(&[35, 18, 3], &[Tanh, Silu, Identity]) {
        // With all rows alike, only their masks tell the batches apart.
        let (x, y) = rows(&start, 1);
        let [x, y] = [x, y].map(|row| row.select(Axis(0), &[0; ROWS]));
        let trainer = || {
            (twenty_steps().optimizer(Optimizer::Nesterov(0.9)))
                .schedule(Schedule::Cosine { warm_up: 0.2 })
                .dropout(0.3)
                .input_dropout(0.1)
                .weight_decay(0.5)
                .sparsity(0.2)
        };
        assert_trains_alike(trainer, (&start, &Arrays::new(&x, &y).unwrap()), 10.0);
    }
}

#[test]
fn clipping_matches_where_it_binds_and_where_not() {
    for start in networks() {
        let (x, y) = rows(&start, 70);
        let rows = Arrays::new(&x, &y).unwrap();
        // Under its floor, normalized descent feels the clipping too.
        for (optimizer, longest) in
            [(Optimizer::Sgd, 0.1), (Optimizer::Sgd, 1e3), (Optimizer::Normalized, 0.05)]
        {
            let trainer = || twenty_steps().epochs(20).optimizer(optimizer).clip_norm(longest);
            assert_trains_alike(trainer, (&start, &rows), 10.0);
        }
    }
}

#[test]
fn weights_match_and_follow_their_rows() {
    let weights = Vec::from_iter((0..ROWS).map(|row| (row % 4) as f64 * 3.0));
    for start in networks() {
        let (x, mut y) = rows(&start, ROWS);
        // This loss overflows, but has no weight.
        y[[0, 0]] = 1e30;
        let rows = Arrays::new(&x, &y).unwrap().weighted(&weights).unwrap();
        for (loss, rate) in [(Loss::Squared, 0.1), (Loss::SummedSquared, 1e-5)] {
            let trainer =
                || twenty_steps().optimizer(Optimizer::Sgd).loss(loss).learning_rate(rate);
            assert_trains_alike(|| trainer().full_batch(), (&start, &rows), 10.0);
        }
        // If nothing moves, any order gives the same loss.
        let still = || twenty_steps().learning_rate(1e-20);
        let [cpu, found] = [still(), still().method(gpu())].map(|it| train(it, &start, &rows).0);
        assert_close("the shuffled losses", &found, &cpu, 1e-5);
    }
}

#[test]
fn each_epoch_takes_every_row_once_in_a_new_order() {
    for count in [101, 1024, 1025] {
        let mut order = Permutation::new(&gpu(), count, 0).unwrap();
        let [first, mut second] = [(); 2].map(|()| {
            order.shuffle();
            order.download().unwrap()
        });
        let unmoved = first.iter().zip(&second).filter(|(a, b)| a == b).count();
        let rises = second.windows(2).filter(|pair| pair[0] < pair[1]).count();
        assert!(
            unmoved < 8 && rises.abs_diff(count / 2) < count / 8,
            "{unmoved} unmoved, {rises} rises"
        );
        second.sort();
        assert!(second.into_iter().eq(0..count));
    }
}

#[test]
fn a_seed_gives_the_same_run_alone_or_beside_others() {
    for start in networks() {
        let (x, y) = rows(&start, ROWS);
        let run = |seed| {
            train(twenty_steps().method(gpu()).seed(seed), &start, &Arrays::new(&x, &y).unwrap())
        };
        let [a, b, other] = thread::scope(|scope| {
            [5, 5, 6].map(|seed| scope.spawn(move || run(seed))).map(|run| run.join().unwrap())
        });
        assert!(a == run(5) && a == b && a != other);
    }
}

#[test]
fn a_stop_ends_the_run_in_mid_epoch_with_what_it_has_learned() {
    let ([start, _], stop, done) = (networks(), AtomicBool::new(true), AtomicU64::new(0));
    let ((x, y), mut network) = (rows(&start, 7000), start.clone());
    let trainer: Trainer<f32> = Trainer::new().batch_size(70).method(gpu());
    let history =
        trainer.stop_flag(&stop).progress(&done).fit(&mut network, &Arrays::new(&x, &y).unwrap());
    assert_eq!(history.unwrap().stop, Stop::Interrupted);
    assert!((1..7000).contains(&done.into_inner()) && network != start);
}

#[test]
fn divergence_is_an_error() {
    for mut network in networks() {
        let (x, y) = rows(&network, ROWS);
        let mut trainer =
            twenty_steps().optimizer(Optimizer::Sgd).learning_rate(1e30).method(gpu());
        let error = trainer.fit(&mut network, &Arrays::new(&x, &y).unwrap()).unwrap_err();
        assert_eq!(error, Error::Diverged { epoch: 1 });
    }
}
