//! Times one ReLU network on the GPU, for `benches/peers/gpu.py`.
//!
//! Usage: `speed f32|f16 LOSS ROWS BATCH WIDTH...`. Once its kernels are compiled it names the
//! device and waits for a line. Then it prints rows a second in training and in prediction.

use std::error::Error;
use std::io;
use std::time::Instant;

use nn_core::ndarray::Array2;
use nn_core::rand::prelude::*;
use nn_core::{Activation, Network, Optimizer};
use nn_gpu::{Gpu, GpuNetwork, Precision, Settings, Training};

fn main() -> Result<(), Box<dyn Error>> {
    const USAGE: &str = "usage: speed f32|f16 LOSS ROWS BATCH WIDTH...";
    let arguments = Vec::from_iter(std::env::args().skip(1).filter(|flag| flag != "--bench"));
    let [precision, loss, numbers @ ..] = &arguments[..] else { return Err(USAGE.into()) };
    let numbers = numbers.iter().map(|text| text.parse()).collect::<Result<Vec<usize>, _>>()?;
    let [rows, batch_size, ref widths @ ..] = numbers[..] else { return Err(USAGE.into()) };
    let precision = if precision == "f16" { Precision::F16 } else { Precision::F32 };

    let network = Network::new(widths, Activation::Relu, Activation::Identity)?;
    let (mut rng, outputs) = (SmallRng::seed_from_u64(0), network.outputs());
    let x = Array2::from_shape_fn((rows, widths[0]), |_| rng.random_range(-1.7..1.7_f32));
    let class = |row: usize| (x[[row, 0]].abs() * 5.0) as usize % outputs;
    let y = Array2::from_shape_fn((rows, outputs), |(row, j)| f32::from(class(row) == j));

    let gpu = Gpu::open()?;
    let (x, y) = (gpu.upload(&x)?, gpu.upload(&y)?);
    let (loss, optimizer) = (loss.parse()?, Optimizer::ADAM);
    let settings = Settings { loss, optimizer, learning_rate: 1e-3, batch_size, seed: 0 };
    let mut training =
        Training::new(GpuNetwork::new(&gpu, &network, precision)?, x.clone(), y, settings)?;
    let first_loss = training.epoch()?;
    training.network().predict_in_batches(&x, batch_size)?;
    println!("{gpu}");
    io::stdin().read_line(&mut String::new())?;

    let trained = best_seconds(|| training.epoch())?;
    let predicted = best_seconds(|| training.network().predict_in_batches(&x, batch_size))?;
    assert!(training.epoch()? < first_loss, "the network did not learn");
    println!("{} {}", rows as f64 / trained, rows as f64 / predicted);
    Ok(())
}

/// Both jobs return only when the device is done.
fn best_seconds<T>(mut job: impl FnMut() -> nn_gpu::Result<T>) -> nn_gpu::Result<f64> {
    (0..10).try_fold(f64::INFINITY, |best, _| {
        let start = Instant::now();
        job().map(|_| best.min(start.elapsed().as_secs_f64()))
    })
}
