//! Batches, validation and the ways in which training ends.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use ndarray::{Array2, array};
use nn_core::{Activation, Arrays, Error, Goal, History, Loss, Network, Optimizer, Stop, Trainer};

use crate::fixtures::{assert_close, bits, random, rows, tanh_network};

/// `y = w x + b`, from `w = b = 0`.
fn line() -> Network<f64> {
    let mut network = tanh_network(&[1, 1]);
    network.parameters_mut().clear();
    network
}

fn sgd<'a>(rate: f64) -> Trainer<'a, f64> {
    Trainer::new().optimizer(Optimizer::Sgd).learning_rate(rate)
}

fn fit(
    mut trainer: Trainer<f64>,
    network: &mut Network<f64>,
    x: &Array2<f64>,
    t: &Array2<f64>,
) -> History {
    trainer.fit(network, &Arrays::new(x, t).unwrap()).unwrap()
}

/// Raises a line's bias by 1/8 an epoch, while validation wants it to be `best`. Returns the last
/// bias too.
fn climb(best: f64, settings: impl Fn(Trainer<f64>) -> Trainer<f64>) -> (History, f64) {
    let (x, best, mut network) = (array![[0.0]], array![[best]], line());
    let validation = Arrays::new(&x, &best).unwrap();
    let trainer = sgd(0.125).loss(Loss::Absolute).epochs(20).validation(&validation);
    let history = fit(settings(trainer), &mut network, &x, &array![[100.0]]);
    let loss = network.row_losses(&x, &best, &Loss::Absolute).unwrap()[0];
    assert_eq!(history.kept().validation_loss, Some(loss), "the reported loss is the network's");
    (history, network.layer(0).bias[0])
}

fn outcome((history, bias): (History, f64)) -> (Stop, usize, usize, f64) {
    (history.stop, history.epochs.len(), history.kept_epoch, bias)
}

#[test]
fn validation_restores_the_best_weights() {
    assert_eq!(outcome(climb(0.5, |trainer| trainer)), (Stop::Epochs, 20, 4, 0.5));
}

#[test]
fn the_first_epoch_is_kept_if_validation_only_gets_worse() {
    assert_eq!(outcome(climb(-1.0, |trainer| trainer.patience(50))), (Stop::Epochs, 20, 1, 0.125));
}

#[test]
fn patience_counts_epochs_since_the_best() {
    assert_eq!(outcome(climb(0.5, |trainer| trainer.patience(3))), (Stop::Patience, 7, 4, 0.5));
}

#[test]
fn a_callback_stops_the_run_and_the_best_weights_still_return() {
    let stopped = climb(0.5, |trainer| {
        trainer.on_epoch(|epoch, _| match epoch.number {
            6 => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        })
    });
    assert_eq!(outcome(stopped), (Stop::Callback, 6, 4, 0.5));
}

#[test]
fn the_stop_flag_ends_the_run_and_the_best_weights_still_return() {
    static FLAG: AtomicBool = AtomicBool::new(false);
    let stopped = climb(0.5, |trainer| {
        trainer.stop_flag(&FLAG).on_epoch(|epoch, _| {
            FLAG.store(epoch.number == 6, Ordering::Relaxed);
            ControlFlow::Continue(())
        })
    });
    assert_eq!(outcome(stopped), (Stop::Interrupted, 6, 4, 0.5));
}

#[test]
fn the_time_budget_ends_the_run_and_the_best_weights_still_return() {
    const BUDGET: Duration = Duration::from_millis(50);
    let (history, bias) = climb(-1.0, |trainer| {
        trainer.time_budget(BUDGET).on_epoch(|epoch, _| {
            std::thread::sleep(if epoch.number == 3 { BUDGET } else { Duration::ZERO });
            ControlFlow::Continue(())
        })
    });
    assert_eq!((history.stop, history.kept_epoch, bias), (Stop::Time, 1, 0.125));
    assert!(history.epochs.len() <= 3);
}

#[test]
fn a_goal_is_judged_on_the_validation_rows() {
    for goal in [Goal::Loss(0.3), Goal::LargestError(0.3)] {
        assert_eq!(outcome(climb(1.0, |trainer| trainer.goal(goal))), (Stop::Goal, 6, 6, 0.75));
    }
}

#[test]
fn training_stops_at_the_first_network_that_meets_the_goal_at_rest() {
    let x = random::<f64>(101, 1, 0);
    let t = x.pow2();
    for goal in [Goal::Loss(1e-3), Goal::LargestError(0.05)] {
        let is_met = |network: &Network<f64>| {
            let errors = network.predict(&x).unwrap() - &t;
            match goal {
                Goal::Loss(goal) => errors.pow2().mean().unwrap() < goal,
                Goal::LargestError(goal) => errors.iter().all(|error| error.abs() < goal),
                _ => unreachable!(),
            }
        };
        let (mut network, mut times_met) = (tanh_network(&[1, 8, 1]), 0);
        let trainer = Trainer::new().learning_rate(0.01).batch_size(1).epochs(5000).goal(goal);
        let trainer = trainer.on_epoch(|_, network| {
            times_met += usize::from(is_met(network));
            ControlFlow::Continue(())
        });
        assert_eq!(fit(trainer, &mut network, &x, &t).stop, Stop::Goal);
        assert!(is_met(&network) && times_met == 1, "{goal:?} was met {times_met} times");
    }
}

#[test]
fn the_callback_sees_every_epoch_and_the_last_network() {
    let ((x, t), mut network) = (rows(&[2, 1], 50), tanh_network(&[2, 1]));
    let (mut epochs, mut last) = (Vec::new(), Vec::new());
    let trainer = Trainer::new().epochs(3).on_epoch(|epoch, network| {
        epochs.push(*epoch);
        last = bits(network);
        ControlFlow::Continue(())
    });
    let history = fit(trainer, &mut network, &x, &t);
    assert_eq!(Vec::from_iter(epochs.iter().map(|epoch| epoch.number)), [1, 2, 3]);
    assert_eq!((history.epochs, history.kept_epoch, last), (epochs, 3, bits(&network)));
}

#[test]
fn an_epochs_loss_is_the_mean_over_rows_and_not_over_batches() {
    let (x, t) = (Array2::zeros((3, 1)), array![[10.0], [10.0], [1.0]]);
    // At this rate the losses stay as they are.
    let trainer = sgd(1e-300).loss(Loss::Absolute).batch_size(2).epochs(5);
    let history = fit(trainer, &mut line(), &x, &t);
    assert_eq!(Vec::from_iter(history.epochs.iter().map(|epoch| epoch.loss)), [7.0; 5]);
}

#[test]
fn every_row_trains_once_an_epoch_and_the_short_last_batch_too() {
    const ROWS: usize = 37;
    // Each row alone moves one weight, by the rate over the size of its batch.
    let (x, t) = (Array2::eye(ROWS), Array2::from_elem((ROWS, 1), 100.0));
    for batch in [1, 2, 5, 16, 36, 37] {
        let mut network = tanh_network(&[ROWS, 1]);
        network.parameters_mut().clear();
        fit(sgd(1.0).loss(Loss::Absolute).batch_size(batch).epochs(1), &mut network, &x, &t);

        let mut found = network.layer(0).weights.column(0).to_vec();
        found.sort_by(f64::total_cmp);
        let sizes = [(); ROWS].chunks(batch).flat_map(|rows| vec![rows.len(); rows.len()]);
        let expected = Vec::from_iter(sizes.map(|size| 1.0 / size as f64));
        assert_close(&found, &expected, f64::EPSILON, &format!("batches of {batch}"));
    }
}

#[test]
fn validation_scores_every_row_of_a_long_source() {
    let widths = [3, 20, 2];
    let ((x, t), (long_x, long_t)) = (rows(&widths, 10), rows(&widths, 30_011));
    let (mut network, validation) = (tanh_network(&widths), Arrays::new(&long_x, &long_t).unwrap());
    let history = fit(Trainer::new().epochs(1).validation(&validation), &mut network, &x, &t);
    let expected = (network.predict(&long_x).unwrap() - &long_t).pow2().mean().unwrap();
    let found = history.kept().validation_loss.unwrap();
    assert_close(&[found], &[expected], 1e-12, "only the order of sums differs");
}

#[test]
fn divergence_names_its_epoch_and_leaves_the_first_weights() {
    let (x, t) = rows::<f32>(&[2, 1], 100);
    let mut network = tanh_network(&[2, 8, 1]);
    let before = bits(&network);
    let mut trainer = Trainer::new().optimizer(Optimizer::Sgd).learning_rate(1e30);
    let error = trainer.fit(&mut network, &Arrays::new(&x, &t).unwrap()).unwrap_err();
    assert_eq!(error.to_string(), "training diverged in epoch 1; try a lower learning rate");
    assert_eq!(bits(&network), before);
}

#[test]
fn divergence_leaves_the_best_weights_that_validation_saw() {
    let (x, t, mut network) = (array![[0.0]], array![[1.0]], line());
    let rows = Arrays::new(&x, &t).unwrap();
    // Each step multiplies the error by about -2e6, so the fourth takes the bias past 1e20.
    let result = sgd(1e6).validation(&rows).fit(&mut network, &rows);
    assert_eq!(result, Err(Error::Diverged { epoch: 4 }));
    assert_eq!(network.parameters().values(), [0.0, 2e6]);
}

#[test]
fn divergence_is_seen_through_a_bounded_output() {
    let (x, t) = rows::<f64>(&[1, 1], 20);
    let mut network = Network::new(&[1, 4, 1], Activation::Tanh, Activation::Tanh).unwrap();
    let result = sgd(1e30).fit(&mut network, &Arrays::new(&x, &t).unwrap());
    assert_eq!(result, Err(Error::Diverged { epoch: 1 }));
}

#[test]
fn the_rate_is_not_blamed_for_a_loss_that_was_never_finite() {
    let (x, t) = (array![[1.0_f32]], array![[1e20]]);
    let result = Trainer::new().fit(&mut tanh_network(&[1, 1]), &Arrays::new(&x, &t).unwrap());
    assert_eq!(result, Err(Error::Overflow));
}
