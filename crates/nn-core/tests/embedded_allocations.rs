//! A fixed network never allocates, and a learner only at first. Starting a thread allocates, so
//! they start none either.
//!
//! The count covers every thread of the process, so this program runs without the test harness.

use std::alloc::System;
use std::hint::black_box;
use std::io::{Write, sink};

use ndarray::{Array2, s};
use nn_core::fixed::{Adam, HeNormal, HeUniform, Normalized, Relu, Silu, Softmax};
use nn_core::{Activation, Learner, Loss, Network, Optimizer, Result, net};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

fn allocations_of(work: impl FnOnce() -> Result<()>) -> Result<usize> {
    let count = || ALLOCATOR.stats().allocations + ALLOCATOR.stats().reallocations;
    let before = count();
    work()?;
    Ok(count() - before)
}

fn the_whole_life_of_fixed_networks() -> Result<()> {
    let mut online = <net![Adam, Relu, HeUniform, 2, 80, 2]>::new(0.01, 0)?;
    let mut target = online.clone();
    online.learn(&[0.5, 1.0], &[1.0, 2.0])?;
    online.learn(&[0.5, 1.0], &[None, Some(2.0)])?;
    online.learn_from_gradient(&[0.5, 1.0], &[1.0, 2.0])?;
    assert!(online.learn(&[f32::NAN, 1.0], &[1.0, 2.0]).is_err());
    target.blend_from(&online, 0.1)?;
    online.copy_from(&target);
    black_box((online.predict(&[0.5, 1.0]), online.last_error()));
    write!(sink(), "{online:.3}").expect("a sink takes anything");

    type Deep = net![Normalized, Silu, HeNormal, 3, 40, 20, 2; output = Softmax, float = f64];
    let mut deep = Deep::new(0.01, 1)?;
    deep.learn_with_loss(&[0.1, 0.2, 0.3], &[0.0, 1.0], &Loss::CrossEntropy)?;
    black_box(deep.predict(&[0.1, 0.2, 0.3]));
    Ok(())
}

fn a_learner_allocates_only_for_a_larger_batch(widths: &[usize], rows: usize) -> Result<()> {
    let mut network = Network::<f32>::new(widths, Activation::Tanh, Activation::Identity)?;
    let mut target = network.clone();
    let mut learner = Learner::new(Optimizer::ADAM, 0.001, &network)?.clip_norm(1.0)?;
    let x = Array2::from_shape_fn((rows, network.inputs()), |(i, j)| ((i + j) as f32).sin());
    let t = Array2::from_elem((rows, network.outputs()), 0.5);
    let chosen = Array2::from_shape_fn(t.dim(), |(i, j)| (i % 2 == j).then_some(0.5));
    let (x_row, t_row) = (x.row(0).to_vec(), t.row(0).to_vec());

    let first = allocations_of(|| learner.learn_batch(&mut network, &x, &t).map(drop))?;
    assert!(first > 0, "the allocator counts");
    let later = allocations_of(|| {
        learner.learn_row(&mut network, &x_row, &t_row)?;
        learner.learn_row_from_gradient(&mut network, &x_row, &t_row)?;
        learner.learn_batch(&mut network, &x.slice(s![..;2, ..]), &t.slice(s![..;2, ..]))?;
        learner.learn_batch(&mut network, &x, &chosen)?;
        learner.learn_batch_from_gradient(&mut network, &x, &t)?;
        target.blend_from(&network, 0.1)?;
        target.copy_from(&network)
    })?;
    assert_eq!(later, 0, "{widths:?}, {rows} rows");
    Ok(())
}

fn main() -> Result<()> {
    assert_eq!(allocations_of(the_whole_life_of_fixed_networks)?, 0);
    // One row, samples on the vector lanes, and products that the trainer would share out.
    for (widths, rows) in [(&[1, 80, 1][..], 1), (&[1, 4, 4, 3], 500), (&[300, 300, 10], 259)] {
        a_learner_allocates_only_for_a_larger_batch(widths, rows)?;
    }
    Ok(())
}
