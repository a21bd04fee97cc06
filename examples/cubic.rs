//! Inverts a cubic with a network whose shape is a type: one sample at a time, giving extra steps
//! to the sample that fares worst, or on all samples at once by Levenberg-Marquardt.

use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Parser;
use nn_core::fixed::{Adam, HeUniform, Relu};
use nn_core::{Activation, Arrays, Goal, Initializer, LayerMut, LevenbergMarquardt};
use nn_core::{RandomBiases, Trainer};
use nn_data::{Samples, generate};
use nn_stats::Summary;
use rand::rngs::StdRng;
use rand::{SeedableRng, seq::SliceRandom};

/// The output activation is left to a flag.
type Net = nn_core::net![Adam, Relu, HeUniform, 1, 80, 1; output = Activation, float = f64];

const GOAL: f64 = 0.0025;
const MOST_SWEEPS: usize = 20_000;
const EXTRA_STEPS: usize = 3;

/// Learns j from j^3 + 2j + 1 with a 1-80-1 ReLU network, until every error is under 0.0025.
#[derive(Default, Parser)]
#[command(name = "cubic")]
struct Options {
    /// Decides the first weights and the shuffling
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Run the flawed original: ReLU on the output, no shuffling, and errors taken while the
    /// weights still move
    #[arg(long)]
    as_published: bool,
    /// Train by Levenberg-Marquardt on standardised columns, in place of Adam
    #[arg(long, conflicts_with = "as_published")]
    lm: bool,
    /// Print the weights of the returned network
    #[arg(long)]
    weights: bool,
}

fn main() -> Result<()> {
    let (options, samples) = (Options::parse(), generate::cubic(100));
    let start = Instant::now();
    let train = if options.lm { levenberg_marquardt } else { sample_by_sample };
    let (network, passes) = train(&samples, &options)?;
    let time = start.elapsed();

    if options.weights {
        println!("{network:#.6}");
    }
    let errors = errors(&network, &samples);
    let summary: Summary = errors.iter().copied().collect();
    println!("Absolute errors of the returned network\n{summary:.3}\n");
    println!("{passes} {} in {time:.1?}", if options.lm { "iterations" } else { "sweeps" });
    let (_, largest) = worst(&errors);
    ensure!(largest < GOAL, "the largest error, {largest:.4}, misses the goal of {GOAL}");
    Ok(())
}

fn start(options: &Options) -> Result<Net> {
    // A ReLU output that starts below zero for every sample has no gradient, and never learns.
    let output = if options.as_published { Activation::Relu } else { Activation::Identity };
    Ok(Net::from_parts(Adam, Relu, output, HeUniform, 0.001, options.seed)?)
}

/// Returns the network, and the number of sweeps that it took.
fn sample_by_sample(samples: &Samples, options: &Options) -> Result<(Net, usize)> {
    let mut network = start(options)?;
    let mut order = Vec::from_iter(0..samples.rows());
    let mut rng = StdRng::seed_from_u64(options.seed);
    let learn = |network: &mut Net, row| {
        network.learn(&[samples.inputs[[row, 0]]], &[samples.targets[[row, 0]]])
    };

    for sweep in 1..=MOST_SWEEPS {
        if !options.as_published {
            order.shuffle(&mut rng);
        }
        let mut moving_errors = vec![0.0; samples.rows()];
        for &row in &order {
            learn(&mut network, row)?;
            moving_errors[row] = network.last_error()[0].abs();
        }
        // Each step undoes some of the earlier ones, so only a network at rest can be judged.
        let judged = if options.as_published { moving_errors } else { errors(&network, samples) };
        let (row, largest) = worst(&judged);
        if largest < GOAL {
            return Ok((network, sweep));
        }
        for _ in 0..EXTRA_STEPS {
            learn(&mut network, row)?;
        }
    }
    Ok((network, MOST_SWEEPS))
}

/// Returns the network, which takes and gives raw values, and the iterations that it took.
fn levenberg_marquardt(samples: &Samples, options: &Options) -> Result<(Net, usize)> {
    let [(x, x_mean, x_sigma), (j, j_mean, j_sigma)] =
        [&samples.inputs, &samples.targets].map(|column| {
            let (mean, sigma) = (column.mean().expect("there are samples"), column.std(0.0));
            ((column - mean) / sigma, mean, sigma)
        });
    let mut fixed = start(options)?;
    let mut network = fixed.to_network();
    // With one input and no biases, all 80 kinks would start at the same point.
    network.initialize(&RandomBiases(Initializer::HeUniform), options.seed);
    let history = Trainer::new()
        .method(LevenbergMarquardt::new())
        .goal(Goal::LargestError(GOAL / j_sigma))
        .fit(&mut network, &Arrays::new(&x, &j)?)?;

    // Standardising is linear, so the first and last layers can absorb it.
    let LayerMut { mut weights, mut bias } = network.parameters_mut().layer_mut(0);
    weights /= x_sigma;
    bias.scaled_add(-x_mean, &weights.row(0));
    let LayerMut { mut weights, mut bias } = network.parameters_mut().layer_mut(1);
    weights *= j_sigma;
    bias.mapv_inplace(|bias| j_sigma * bias + j_mean);
    fixed.copy_from_network(&network)?;
    Ok((fixed, history.epochs.len()))
}

/// Each row's absolute error.
fn errors(network: &Net, samples: &Samples) -> Vec<f64> {
    let pairs = samples.inputs.iter().zip(&samples.targets);
    pairs.map(|(&x, j)| (network.predict(&[x])[0] - j).abs()).collect()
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
        let (network, _) = sample_by_sample(&samples, &Options { seed, ..Options::default() })?;
        let errors = network.to_network().predict(&samples.inputs)? - &samples.targets;
        assert!(errors.iter().all(|error| error.abs() < 0.0025), "seed {seed}: {errors}");
    }
    Ok(())
}

#[test]
fn levenberg_marquardt_meets_the_goal_within_ten_iterations_on_twenty_seeds() -> Result<()> {
    let samples = generate::cubic(100);
    for seed in 0..20 {
        let options = Options { seed, ..Options::default() };
        let (network, iterations) = levenberg_marquardt(&samples, &options)?;
        let errors = network.to_network().predict(&samples.inputs)? - &samples.targets;
        assert!(errors.iter().all(|error| error.abs() < 0.0025), "seed {seed}: {errors}");
        assert!(iterations <= 10, "seed {seed}: {iterations} iterations");
    }
    Ok(())
}
