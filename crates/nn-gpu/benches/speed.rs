//! Times one ReLU network on the GPU, for `benches/peers/gpu.py`.
//!
//! Usage: `speed f32|f16 LOSS ROWS BATCH WIDTH...`. Once its kernels are compiled it names the
//! device and waits for a line. Then it prints rows a second in training and in prediction.

use std::error::Error;
use std::io;
use std::ops::ControlFlow;
use std::time::Instant;

use nn_core::ndarray::Array2;
use nn_core::rand::prelude::*;
use nn_core::{Activation, Arrays, Loss, Network, Trainer};
use nn_gpu::{Gpu, GpuNetwork, Precision};

/// The best of this many epochs counts.
const REPEATS: usize = 10;

fn main() -> Result<(), Box<dyn Error>> {
    const USAGE: &str = "usage: speed f32|f16 LOSS ROWS BATCH WIDTH...";
    let arguments = Vec::from_iter(std::env::args().skip(1).filter(|flag| flag != "--bench"));
    let [precision, loss, numbers @ ..] = &arguments[..] else { return Err(USAGE.into()) };
    let numbers = numbers.iter().map(|text| text.parse()).collect::<Result<Vec<usize>, _>>()?;
    let [rows, batch_size, ref widths @ ..] = numbers[..] else { return Err(USAGE.into()) };
    let precision = if precision == "f16" { Precision::F16 } else { Precision::F32 };

    let mut network = Network::new(widths, Activation::Relu, Activation::Identity)?;
    let (mut rng, outputs) = (SmallRng::seed_from_u64(0), network.outputs());
    let x = Array2::from_shape_fn((rows, widths[0]), |_| rng.random_range(-1.7..1.7_f32));
    let class = |row: usize| (x[[row, 0]].abs() * 5.0) as usize % outputs;
    let y = Array2::from_shape_fn((rows, outputs), |(row, j)| f32::from(class(row) == j));

    let (gpu, loss) = (Gpu::open()?.with_precision(precision)?, loss.parse::<Loss>()?);
    let (source, on_device) = (Arrays::new(&x, &y)?, gpu.upload(&x)?);
    let trainer = || Trainer::new().method(gpu.clone()).loss(loss).batch_size(batch_size);
    let first = trainer().epochs(1).fit(&mut network, &source)?;
    let on_gpu = GpuNetwork::new(&gpu, &network)?;
    on_gpu.predict_in_batches(&on_device, batch_size)?;
    println!("{gpu}");
    io::stdin().read_line(&mut String::new())?;

    // The first epoch's time includes copying the rows, so timing starts at its end.
    let mut ends = Vec::new();
    let clock = |_: &_, _: &_| {
        ends.push(Instant::now());
        ControlFlow::Continue(())
    };
    let history = trainer().epochs(1 + REPEATS).on_epoch(clock).fit(&mut network, &source)?;
    assert!(history.epochs[REPEATS].loss < first.epochs[0].loss, "the network did not learn");
    let training = best_speed(rows, &ends);

    let mut ends = vec![Instant::now()];
    for _ in 0..REPEATS {
        // It returns only when the device is done.
        on_gpu.predict_in_batches(&on_device, batch_size)?;
        ends.push(Instant::now());
    }
    println!("{training} {}", best_speed(rows, &ends));
    Ok(())
}

fn best_speed(rows: usize, ends: &[Instant]) -> f64 {
    ends.windows(2).map(|pair| rows as f64 / (pair[1] - pair[0]).as_secs_f64()).fold(0.0, f64::max)
}
