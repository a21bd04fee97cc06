//! Predicting and learning one row: a network whose shape is a type beside the run-time one.

use std::array::from_fn;
use std::hint::black_box;

use criterion::Criterion;
use ndarray::aview2;
use nn_core::fixed::{Adam, Relu, Tanh, XavierUniform};
use nn_core::{Descent, Learner, Loss, Optimizer, Result, Scratch, Trace, net};

use crate::group;

/// Rows that come round in turn. Each input comes back with the opposite target, so that the
/// gradient never dies away.
const ROWS: usize = 64;

/// A macro, since each shape is a type of its own.
macro_rules! shape {
    ($criterion:ident, $name:literal, $fixed:ty) => {{
        let mut fixed = <$fixed>::new(0.001, 0)?;
        let (mut network, mut scratch) = (fixed.to_network(), Scratch::new());
        let rows: [_; ROWS] = from_fn(|row| {
            let target = if row % 2 == 0 { 0.5 } else { -0.5 };
            (from_fn(|input| ((row / 2 + input) as f32).sin()), from_fn(|_| target))
        });
        let mut rows = rows.iter().cycle();
        let mut next = || black_box(rows.next().expect("the rows come round"));

        group($criterion, concat!("one-row/", $name), "predict", 1)
            .bench_function("fixed", |b| b.iter(|| black_box(&fixed).predict(&next().0)))
            .bench_function("run-time", |b| {
                b.iter(|| network.predict_row(&next().0, &mut scratch).map(|y| y[0]));
            });

        let (mut trace, mut gradient) = (Trace::new(), network.zero_gradient());
        let mut descent = Descent::new(Optimizer::ADAM, 0.001, &network)?;
        let mut learner = Learner::new(Optimizer::ADAM, 0.001, &network)?;
        let mut by_hand = network.clone();
        group($criterion, concat!("one-row/", $name), "learn", 1)
            .bench_function("fixed", |b| {
                b.iter(|| {
                    let (x, t) = next();
                    fixed.learn(x, t).expect("it learns")
                });
            })
            .bench_function("run-time", |b| {
                b.iter(|| {
                    let (x, t) = next();
                    learner.learn_row(&mut network, x, t).expect("it learns")
                });
            })
            .bench_function("by-hand", |b| {
                b.iter(|| {
                    let (x, t) = next();
                    let (x, t) = (aview2(std::slice::from_ref(x)), aview2(std::slice::from_ref(t)));
                    gradient.clear();
                    by_hand.forward(&x, &mut trace).expect("the row fits");
                    let loss = by_hand.backward(&mut trace, &t, &Loss::Squared, &mut gradient);
                    descent.step(&mut by_hand, &gradient);
                    loss.expect("it learns")
                });
            });
    }};
}

pub fn all(criterion: &mut Criterion) -> Result<()> {
    shape!(criterion, "1-4-4-4-3", net![Adam, Tanh, XavierUniform, 1, 4, 4, 4, 3]);
    shape!(criterion, "1-80-1", net![Adam, Relu, XavierUniform, 1, 80, 1]);
    shape!(criterion, "8-32-32-1", net![Adam, Tanh, XavierUniform, 8, 32, 32, 1]);
    shape!(criterion, "16-64-64-4", net![Adam, Tanh, XavierUniform, 16, 64, 64, 4]);
    Ok(())
}
