//! Once under way, training and prediction allocate nothing.
//!
//! The count covers every thread of the process, so this program has only one test.

use std::alloc::System;
use std::ops::ControlFlow;

use ndarray::Array2;
use nn_core::{
    Activation, Arrays, Descent, Goal, Lbfgs, Loss, Network, Optimizer, Schedule, Scratch, Trace,
    Trainer,
};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// Widths and rows: samples on the vector lanes, units on them, and products shared by threads.
const SHAPES: [(&[usize], usize); 3] =
    [(&[1, 4, 4, 3], 20_003), (&[32, 128, 128, 10], 515), (&[300, 300, 10], 259)];

fn allocations() -> usize {
    let stats = ALLOCATOR.stats();
    stats.allocations + stats.reallocations
}

fn start(widths: &[usize], rows: usize) -> (Network<f32>, Array2<f32>, Array2<f32>) {
    let network = Network::new(widths, Activation::Tanh, Activation::Softmax).unwrap();
    let x = Array2::from_shape_fn((rows, network.inputs()), |(i, j)| ((i + j) as f32).sin());
    let t = Array2::from_elem((rows, network.outputs()), 1.0 / network.outputs() as f32);
    (network, x, t)
}

/// How many epochs after the first allocated.
fn allocating_epochs(
    widths: &[usize],
    rows: usize,
    batch: usize,
    threads: usize,
    everything: bool,
) -> usize {
    const EPOCHS: usize = 8;
    let (mut network, x, t) = start(widths, rows);
    let (mut rows, mut counts) = (Arrays::new(&x, &t).unwrap(), [0; EPOCHS]);
    let mut trainer = Trainer::new().batch_size(batch).threads(threads).epochs(EPOCHS);
    if everything {
        rows = rows.weighted(vec![2.0; x.nrows()]).unwrap();
        trainer = trainer.validation(&rows).goal(Goal::LargestError(1e-30));
        trainer = trainer.dropout(0.1).input_dropout(0.1).weight_decay(0.1).clip_norm(0.01);
        trainer = trainer.schedule(Schedule::Cosine { warm_up: 0.1 });
    }
    let count = |epoch: &nn_core::Epoch, _: &Network<f32>| {
        counts[epoch.number - 1] = allocations();
        ControlFlow::Continue(())
    };
    trainer.on_epoch(count).fit(&mut network, &rows).unwrap();
    counts.windows(2).filter(|pair| pair[0] != pair[1]).count()
}

fn the_trainer_allocates_nothing_on_several_threads() {
    for (widths, rows) in SHAPES {
        // A worker allocates as it starts, which on a busy machine may be epochs late. An
        // allocation in a step would show in all seven.
        let epochs = allocating_epochs(widths, rows, rows - 3, 2, true);
        assert!(epochs <= 2, "{widths:?}: {epochs} epochs allocated");
    }
}

fn the_trainer_allocates_nothing_on_one_thread() {
    for (widths, rows) in SHAPES {
        for (rows, batch, everything) in
            [(20, 1, false), (rows, 32, false), (rows, rows, false), (rows, 100, true)]
        {
            let epochs = allocating_epochs(widths, rows, batch, 1, everything);
            assert_eq!(epochs, 0, "{widths:?} in batches of {batch}");
        }
    }
}

fn lbfgs_allocates_nothing() {
    let ((mut network, x, t), mut counts) = (start(&[4, 16, 3], 500), [0; 12]);
    let count = |epoch: &nn_core::Epoch, _: &Network<f32>| {
        counts[epoch.number - 1] = allocations();
        ControlFlow::Continue(())
    };
    let trainer = Trainer::new().method(Lbfgs::new().memory(5)).threads(1).epochs(12);
    trainer.on_epoch(count).fit(&mut network, &Arrays::new(&x, &t).unwrap()).unwrap();
    assert_eq!(counts[0], counts[11]);
}

fn steps_by_hand_allocate_nothing_after_the_first() {
    for ((widths, _), rows) in SHAPES.into_iter().flat_map(|shape| [(shape, 1), (shape, 37)]) {
        // There are as many optimizers as losses, so this meets all of both.
        for (&optimizer, loss) in Optimizer::ALL.iter().zip(Loss::ALL.iter().cycle()) {
            let (_, x, t) = start(widths, rows);
            let t = t.mapv(|_| 1.0 / t.ncols() as f32);
            let mut network = Network::new(widths, Activation::Tanh, Activation::Identity).unwrap();
            let (mut trace, mut gradient) = (Trace::new(), network.zero_gradient());
            let mut descent = Descent::new(optimizer, 0.001, &network).unwrap();
            let counts = [(); 3].map(|()| {
                gradient.clear();
                network.forward(&x, &mut trace).unwrap();
                network.backward(&mut trace, &t, loss, &mut gradient).unwrap();
                descent.step(&mut network, &gradient);
                allocations()
            });
            assert_eq!(counts[0], counts[2], "{widths:?}, {rows} rows, {optimizer}, {loss}");
        }
    }
}

fn predict_row_allocates_nothing_after_the_first_call() {
    for (widths, _) in SHAPES {
        let ((network, x, _), mut scratch) = (start(widths, 1), Scratch::new());
        let before = allocations();
        let counts = [(); 3].map(|()| {
            network.predict_row(x.as_slice().unwrap(), &mut scratch).unwrap();
            allocations()
        });
        assert!(counts[0] > before, "the allocator counts");
        assert_eq!(counts[0], counts[2], "{widths:?}");
    }
}

#[test]
fn steps_and_predictions_allocate_nothing() {
    // The lenient check goes first, while the test harness may still be allocating.
    the_trainer_allocates_nothing_on_several_threads();
    the_trainer_allocates_nothing_on_one_thread();
    lbfgs_allocates_nothing();
    steps_by_hand_allocate_nothing_after_the_first();
    predict_row_allocates_nothing_after_the_first_call();
}
