//! nn's side of `race.py`: reads one job as JSON, and answers with the course of its fit.

use std::io;
use std::ops::ControlFlow;
use std::time::Instant;

use anyhow::Result;
use ndarray::{Array2, Axis};
use nn_core::{Activation, Arrays, Initializer, Lbfgs, LevenbergMarquardt, Network, Trainer};
use serde::Deserialize;
use serde_json::json;

type Rows = Vec<Vec<f64>>;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Method {
    Lm,
    Lbfgs,
}

#[derive(Deserialize)]
struct Job {
    method: Method,
    hidden: Vec<usize>,
    activation: String,
    iterations: usize,
    threads: usize,
    runs: usize,
    seed: u64,
    inputs: Rows,
    targets: Rows,
    test_inputs: Rows,
    test_targets: Rows,
}

fn matrix(rows: &Rows) -> Result<Array2<f64>> {
    Ok(Array2::from_shape_vec((rows.len(), rows[0].len()), rows.concat())?)
}

/// The seconds so far, the training loss and the network, after each iteration.
fn fit(job: &Job) -> Result<Vec<(f64, f64, Network<f64>)>> {
    let (inputs, targets) = (matrix(&job.inputs)?, matrix(&job.targets)?);
    let widths = [&[inputs.ncols()], &job.hidden[..], &[targets.ncols()]].concat();
    let (mut course, start) = (Vec::with_capacity(job.iterations), Instant::now());
    let mut network = Network::new(&widths, job.activation.parse()?, Activation::Identity)?;
    network.initialize(&Initializer::XavierUniform, job.seed);
    let trainer = match job.method {
        Method::Lm => Trainer::new().method(LevenbergMarquardt::new()),
        Method::Lbfgs => Trainer::new().method(Lbfgs::new()),
    };
    trainer
        .epochs(job.iterations)
        .threads(job.threads)
        .on_epoch(|epoch, network| {
            course.push((start.elapsed().as_secs_f64(), epoch.loss, network.clone()));
            ControlFlow::Continue(())
        })
        .fit(&mut network, &Arrays::new(&inputs, &targets)?)?;
    Ok(course)
}

fn main() -> Result<()> {
    let job: Job = serde_json::from_reader(io::stdin().lock())?;
    let (inputs, targets) = (matrix(&job.test_inputs)?, matrix(&job.test_targets)?);
    let deviations = targets.std_axis(Axis(0), 0.0);
    let runs = (0..job.runs).map(|_| fit(&job)).collect::<Result<Vec<_>>>()?;
    // Runs differ only in their times.
    for (index, (_, loss, network)) in runs[0].iter().enumerate() {
        let seconds = runs.iter().map(|course| course[index].0).fold(f64::INFINITY, f64::min);
        let errors = (network.predict(&inputs)? - &targets) / &deviations;
        let error = (errors.pow2().sum() / errors.len() as f64).sqrt();
        println!("{}", json!({ "seconds": seconds, "loss": loss, "error": error }));
    }
    Ok(())
}
