//! Runs that are stopped, from within or without, and taken up again.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use ndarray::s;
use nn_core::{
    Activation, Arrays, Checkpoint, Goal, Loss, Network, Optimizer, Schedule, Stop, Trainer,
};

use crate::fixtures::{bits, network, rows, tanh_network};

const WIDTHS: &[usize] = &[3, 8, 2];

type Taken = RefCell<Vec<Checkpoint<f32>>>;

fn keeping<'a>(
    trainer: Trainer<'a, f32>,
    interval: Duration,
    taken: &'a Taken,
) -> Trainer<'a, f32> {
    trainer.on_checkpoint(interval, |checkpoint| {
        taken.borrow_mut().push(checkpoint);
        ControlFlow::Continue(())
    })
}

/// Everything that has state or depends on the step.
fn elaborate<'a>(validation: &'a Arrays<f32>) -> Trainer<'a, f32> {
    let trainer = Trainer::new().learning_rate(0.05).schedule(Schedule::Cosine { warm_up: 0.2 });
    let trainer = trainer.dropout(0.2).input_dropout(0.1).weight_decay(0.1).clip_norm(0.5);
    trainer.batch_size(16).seed(3).validation(validation)
}

#[test]
fn a_run_resumes_exactly_from_the_end_of_any_epoch() {
    let ((x, t), (other_x, other_t)) = (rows(WIDTHS, 103), rows(WIDTHS, 11));
    let (rows, validation) =
        (Arrays::new(&x, &t).unwrap(), Arrays::new(&other_x, &other_t).unwrap());
    for &optimizer in Optimizer::ALL {
        let (taken, mut whole) = (Taken::default(), tanh_network(WIDTHS));
        let trainer = || elaborate(&validation).optimizer(optimizer).epochs(20);
        let history = keeping(trainer(), Duration::ZERO, &taken).fit(&mut whole, &rows).unwrap();
        assert_eq!(taken.borrow().len(), 20);
        for checkpoint in &*taken.borrow() {
            let (last, mut resumed) = (Taken::default(), tanh_network(WIDTHS));
            let outcome =
                keeping(trainer(), Duration::MAX, &last).resume(checkpoint, &mut resumed, &rows);
            assert_eq!((outcome.unwrap(), bits(&resumed)), (history.clone(), bits(&whole)));
            assert_eq!(last.take(), taken.borrow()[19..], "{optimizer}");
        }
    }
}

#[test]
fn a_run_that_is_cut_again_and_again_in_mid_epoch_ends_as_an_unbroken_one() {
    let (x, t) = rows(WIDTHS, 3003);
    let weights = Vec::from_iter((0..3003).map(|row| f64::from(row % 3)));
    let rows = Arrays::new(&x, &t).unwrap().weighted(&weights).unwrap();
    let validation = Arrays::new(x.slice(s![..9, ..]), t.slice(s![..9, ..])).unwrap();
    let (mut whole, raised) = (tanh_network(WIDTHS), AtomicBool::new(true));
    let expected = elaborate(&validation).epochs(3).fit(&mut whole, &rows).unwrap();

    for reason in [Stop::Time, Stop::Interrupted] {
        let (taken, rows_done, mut network) =
            (Taken::default(), AtomicU64::new(0), tanh_network(WIDTHS));
        let trainer = elaborate(&validation).epochs(3).progress(&rows_done);
        let trainer = match reason {
            Stop::Time => trainer.time_budget(Duration::ZERO),
            _ => trainer.stop_flag(&raised),
        };
        let mut trainer = keeping(trainer, Duration::MAX, &taken);
        let mut history = trainer.fit(&mut network, &rows).unwrap();
        assert!((1..3003).contains(&rows_done.load(Relaxed)), "it stopped within the first epoch");
        // Random targets leave every part of an epoch with about the same mean loss.
        assert!((history.kept().loss / expected.epochs[0].loss - 1.0).abs() < 0.5);
        while history.stop == reason {
            let checkpoint = taken.borrow_mut().pop().unwrap();
            history = trainer.resume(&checkpoint, &mut network, &rows).unwrap();
        }
        assert_eq!((history, bits(&network)), (expected.clone(), bits(&whole)));
        assert_eq!(rows_done.load(Relaxed), 3 * 3003);
    }
}

#[test]
fn a_run_that_had_a_reason_to_end_does_not_go_on() {
    let ((x, t), (other_x, other_t)) = (rows(WIDTHS, 50), rows::<f32>(WIDTHS, 9));
    let other_t = -other_t;
    let (rows, validation) =
        (Arrays::new(&x, &t).unwrap(), Arrays::new(&other_x, &other_t).unwrap());
    let trainer = || Trainer::new().learning_rate(0.01).epochs(500);
    for (trainer, reason) in [
        (trainer().validation(&validation).patience(2), Stop::Patience),
        (trainer().goal(Goal::Loss(0.4)), Stop::Goal),
    ] {
        let (taken, mut first, mut again) =
            (Taken::default(), tanh_network(WIDTHS), tanh_network(WIDTHS));
        let mut trainer = keeping(trainer, Duration::MAX, &taken);
        let history = trainer.fit(&mut first, &rows).unwrap();
        assert_eq!(history.stop, reason);
        assert_eq!(trainer.resume(&taken.take()[0], &mut again, &rows), Ok(history));
        assert_eq!(bits(&again), bits(&first));
    }
}

#[test]
fn another_run_is_refused_with_what_differs() {
    let ((x, t), taken) = (rows(WIDTHS, 50), Taken::default());
    let (all, fewer) =
        (Arrays::new(&x, &t), Arrays::new(x.slice(s![1.., ..]), t.slice(s![1.., ..])));
    let (all, fewer) = (all.unwrap(), fewer.unwrap());
    let (weighted, new) =
        (all.clone().weighted(vec![2.0; 50]).unwrap(), || Trainer::new().epochs(3));
    keeping(new(), Duration::MAX, &taken).fit(&mut tanh_network(WIDTHS), &all).unwrap();
    let cosine = || new().schedule(Schedule::Cosine { warm_up: 0.0 });
    keeping(cosine(), Duration::MAX, &taken).fit(&mut tanh_network(WIDTHS), &all).unwrap();

    let refused = |mut trainer: Trainer<f32>,
                   from: usize,
                   mut network: Network<f32>,
                   rows: &Arrays<f32>,
                   cause| {
        let before = bits(&network);
        let error = trainer.resume(&taken.borrow()[from], &mut network, rows).expect_err(cause);
        assert!(error.to_string().contains(cause), "{error} does not say {cause:?}");
        assert_eq!(bits(&network), before);
    };
    for (trainer, cause) in [
        (new().learning_rate(0.5), "learning rate was 0.001, and is now 0.5"),
        (new().optimizer(Optimizer::Sgd), "optimizer"),
        (new().loss(Loss::Absolute), "loss"),
        (new().batch_size(7), "batch size"),
        (new().seed(1), "seed"),
        (new().dropout(0.1), "dropout"),
        (new().input_dropout(0.1), "input dropout"),
        (new().weight_decay(0.1), "weight decay"),
        (new().clip_norm(1.0), "clipping"),
        (new().validation(&all), "validation rows"),
        (new().epochs(2), "at least the 3"),
        (cosine(), "schedule"),
    ] {
        refused(trainer, 0, tanh_network(WIDTHS), &all, cause);
    }
    refused(cosine().epochs(4), 1, tanh_network(WIDTHS), &all, "over 3 epochs");
    refused(new(), 0, tanh_network(WIDTHS), &fewer, "number of rows was 50, and is now 49");
    refused(new(), 0, tanh_network(WIDTHS), &Arrays::new(&x, &-&t).unwrap(), "sampled rows");
    refused(new(), 0, tanh_network(WIDTHS), &weighted, "row weight");
    refused(new(), 0, tanh_network(&[3, 9, 2]), &all, "[3, 8, 2]");
    refused(new(), 0, network(WIDTHS, Activation::Relu, Activation::Identity), &all, "Relu");
}
