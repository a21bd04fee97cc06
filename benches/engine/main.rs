//! nn on one thread beside naive loops: a batch forward, a batch backward and a whole epoch.
//! Prediction is timed alone; `benches/peers` sets it beside other libraries.

mod naive;
mod one_row;
mod workload;

use std::hint::black_box;
use std::time::Duration;

use criterion::measurement::WallTime;
use criterion::{BatchSize, BenchmarkGroup, Criterion, SamplingMode, Throughput};
use ndarray::Array2;
use nn_core::{Activation, Arrays, Network, Result, Scratch, Trace, Trainer};
use rand::prelude::*;

use crate::naive::{Naive, Values};
use crate::workload::Workload;

const PREDICTED_ROWS: usize = 4096;

fn main() -> Result<()> {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    for (name, workload) in Workload::all() {
        passes(&mut criterion, &name, &workload)?;
        epoch(group(&mut criterion, &name, "epoch", workload.rows), &workload)?;
        predict(group(&mut criterion, &name, "predict", PREDICTED_ROWS), &workload);
    }

    let network = Network::<f32>::new(&[16, 64, 64, 4], Activation::Tanh, Activation::Identity)?;
    let (row, mut scratch) =
        (std::array::from_fn::<_, 16, _>(|i| (i as f32).sin()), Scratch::new());
    group(&mut criterion, "one-row", "predict", 1).bench_function("nn", |bencher| {
        bencher.iter(|| network.predict_row(black_box(&row), &mut scratch).map(|y| y[0]));
    });
    one_row::all(&mut criterion)?;
    criterion.final_summary();
    Ok(())
}

type Group<'a> = BenchmarkGroup<'a, WallTime>;

fn group<'a>(criterion: &'a mut Criterion, workload: &str, job: &str, rows: usize) -> Group<'a> {
    let mut group = criterion.benchmark_group(format!("{workload}/{job}"));
    group.throughput(Throughput::Elements(rows as u64)).sampling_mode(SamplingMode::Flat);
    group
}

fn passes(criterion: &mut Criterion, name: &str, workload: &Workload) -> Result<()> {
    let (network, loss, rows) = (workload.network(), workload.loss(), workload.batch);
    let (inputs, targets) = workload.data(rows);
    let (mut trace, mut gradient) = (Trace::new(), network.zero_gradient());
    let mut naive = Naive::new(&network, loss);
    let mut values: Vec<_> = (0..rows).map(|_| Values::new(&workload.layers)).collect();
    let naive_forward = |naive: &Naive, values: &mut [Values]| {
        inputs.rows().into_iter().zip(values).for_each(|(x, values)| naive.forward(&x, values));
    };
    let naive_backward = |naive: &mut Naive, values: &mut [Values]| {
        targets.rows().into_iter().zip(values).for_each(|(t, row)| naive.backward(&t, rows, row));
    };

    // Both sides must do the same work.
    network.forward(&inputs, &mut trace)?;
    network.backward(&mut trace, &targets, &loss, &mut gradient)?;
    naive_forward(&naive, &mut values);
    naive_backward(&mut naive, &mut values);
    assert!(naive.gradient().zip(gradient.values()).all(|(a, b)| (a - b).abs() < 1e-4));

    group(criterion, name, "forward", rows)
        .bench_function("nn", |b| b.iter(|| network.forward(&inputs, &mut trace).is_ok()))
        .bench_function("naive", |b| b.iter(|| naive_forward(&naive, black_box(&mut values))));
    group(criterion, name, "backward", rows)
        .bench_function("nn", |b| {
            b.iter(|| network.backward(&mut trace, &targets, &loss, &mut gradient));
        })
        .bench_function("naive", |b| b.iter(|| naive_backward(black_box(&mut naive), &mut values)));
    Ok(())
}

/// Each side starts from the same fresh network. nn's time includes setting its trainer up.
fn epoch(mut group: Group<'_>, workload: &Workload) -> Result<()> {
    let (network, (inputs, targets)) = (workload.network(), workload.data(workload.rows));
    let rows = Arrays::new(&inputs, &targets)?;
    let trainer = Trainer::new().loss(workload.loss()).batch_size(workload.batch);
    let mut trainer = trainer.epochs(1).threads(1);
    group.bench_function("nn", |bencher| {
        let fit = |network: &mut _| trainer.fit(network, &rows).expect("it trains");
        bencher.iter_batched_ref(|| network.clone(), fit, BatchSize::PerIteration);
    });

    let (mut order, mut rng) = (Vec::from_iter(0..workload.rows), SmallRng::seed_from_u64(0));
    let mut values = Values::new(&workload.layers);
    group.bench_function("naive", |bencher| {
        let fit = |naive: &mut Naive| {
            if workload.batch < workload.rows {
                order.shuffle(&mut rng);
            }
            naive.epoch((&inputs, &targets), &order, workload.batch, &mut values);
        };
        let fresh = || Naive::new(&network, workload.loss());
        bencher.iter_batched_ref(fresh, fit, BatchSize::PerIteration);
    });
    Ok(())
}

fn predict(mut group: Group<'_>, workload: &Workload) {
    let (network, (inputs, _)) = (workload.network(), workload.data(PREDICTED_ROWS));
    let mut outputs = Array2::zeros((PREDICTED_ROWS, network.outputs()));
    group.bench_function("nn", |b| b.iter(|| network.predict_into(&inputs, &mut outputs, 1)));
}
