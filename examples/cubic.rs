//! Inverts a cubic, one sample at a time, giving extra steps to the sample that fares worst.

use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Parser;
use ndarray::s;
use nn_core::{Activation, Descent, Gradient, Initializer, Loss, Network, Optimizer, Trace};
use nn_data::{Samples, generate};
use nn_stats::Summary;
use rand::rngs::StdRng;
use rand::{SeedableRng, seq::SliceRandom};

const GOAL: f64 = 0.0025;
const MOST_SWEEPS: usize = 20_000;
const EXTRA_STEPS: usize = 3;

/// Learns j from j^3 + 2j + 1 with a 1-80-1 ReLU network, until every error is under 0.0025.
#[derive(Parser)]
#[command(name = "cubic")]
struct Options {
    /// Decides the first weights and the shuffling
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Run the flawed original: ReLU on the output, no shuffling, and errors taken while the
    /// weights still move
    #[arg(long)]
    as_published: bool,
}

fn main() -> Result<()> {
    let (options, samples) = (Options::parse(), generate::cubic(100));
    let start = Instant::now();
    let (network, sweeps) = train(&samples, &options)?;
    let time = start.elapsed();

    let errors = errors(&network, &samples)?;
    let summary: Summary = errors.iter().copied().collect();
    println!("Absolute errors of the returned network\n{summary:.3}\n");
    println!("{sweeps} sweeps in {time:.1?}");
    let (_, largest) = worst(&errors);
    ensure!(largest < GOAL, "the largest error, {largest:.4}, misses the goal of {GOAL}");
    Ok(())
}

/// Returns the network, and the number of sweeps that it took.
fn train(samples: &Samples, options: &Options) -> Result<(Network<f64>, usize)> {
    // A ReLU output that starts below zero for every sample has no gradient, and never learns.
    let output = if options.as_published { Activation::Relu } else { Activation::Identity };
    let mut learner = Learner::new(output, options.seed)?;
    let mut order = Vec::from_iter(0..samples.rows());
    let mut rng = StdRng::seed_from_u64(options.seed);

    for sweep in 1..=MOST_SWEEPS {
        if !options.as_published {
            order.shuffle(&mut rng);
        }
        let mut moving_errors = vec![0.0; samples.rows()];
        for &row in &order {
            moving_errors[row] = learner.learn(samples, row)?;
        }
        // Each step undoes some of the earlier ones, so only a network at rest can be judged.
        let (row, largest) = if options.as_published {
            worst(&moving_errors)
        } else {
            worst(&errors(&learner.network, samples)?)
        };
        if largest < GOAL {
            return Ok((learner.network, sweep));
        }
        for _ in 0..EXTRA_STEPS {
            learner.learn(samples, row)?;
        }
    }
    Ok((learner.network, MOST_SWEEPS))
}

/// A network, with all that it needs to take a step.
struct Learner {
    network: Network<f64>,
    trace: Trace<f64>,
    gradient: Gradient<f64>,
    descent: Descent<f64>,
}

impl Learner {
    fn new(output: Activation, seed: u64) -> Result<Self> {
        let mut network = Network::new(&[1, 80, 1], Activation::Relu, output)?;
        network.initialize(&Initializer::HeUniform, seed);
        let descent = Descent::new(Optimizer::ADAM, 0.001, &network)?;
        Ok(Self { trace: Trace::new(), gradient: network.zero_gradient(), descent, network })
    }

    /// Takes one step on one row. Returns the row's absolute error before the step.
    fn learn(&mut self, samples: &Samples, row: usize) -> Result<f64> {
        let Self { network, trace, gradient, descent } = self;
        let row = s![row..=row, ..];
        gradient.clear();
        network.forward(&samples.inputs.slice(row), trace)?;
        let loss =
            network.backward(trace, &samples.targets.slice(row), &Loss::Squared, gradient)?;
        descent.step(network, gradient);
        Ok(loss.sqrt())
    }
}

/// Each row's absolute error.
fn errors(network: &Network<f64>, samples: &Samples) -> Result<Vec<f64>> {
    Ok(network.row_losses(&samples.inputs, &samples.targets, &Loss::Absolute)?.to_vec())
}

/// The row with the largest error, and that error.
fn worst(errors: &[f64]) -> (usize, f64) {
    let rows = errors.iter().copied().enumerate();
    rows.max_by(|a, b| a.1.total_cmp(&b.1)).expect("there are samples")
}

#[test]
fn the_returned_network_meets_the_goal_on_twenty_seeds() -> Result<()> {
    let samples = generate::cubic(100);
    for seed in 0..20 {
        let (network, _) = train(&samples, &Options { seed, as_published: false })?;
        let errors = network.predict(&samples.inputs)? - &samples.targets;
        assert!(errors.iter().all(|error| error.abs() < 0.0025), "seed {seed}: {errors}");
    }
    Ok(())
}
