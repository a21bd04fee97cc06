//! Learns which of three intervals a number lies in, by full-batch normalized descent.

use std::io::{self, Read, Write};
use std::ops::ControlFlow;

use anyhow::Result;
use clap::Parser;
use ndarray::{Array1, Array2, Axis, aview1, s};
use nn_core::{Activation, Initializer, Loss, Network, Optimizer, RandomBiases};
use nn_core::{Arrays, Descent, Goal, LevenbergMarquardt, Parameters, Scratch, Trace, Trainer};
use nn_data::{Format, Kind, Reader, Samples, generate};
use nn_stats::Summary;

const STEPS: usize = 2000;
const GOAL: f64 = 1e-4;
const LOSS: Loss = Loss::SummedSquared;

/// Trains a 1-4-4-4-3 tanh network to say whether t < 0, 0 <= t <= 0.5 or 0.5 < t <= 1, and then
/// answers each number on standard input.
#[derive(Parser)]
#[command(name = "intervals")]
struct Options {
    /// Decides the rows and the first parameters
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Train by Levenberg-Marquardt, until the mean loss is under 1e-4
    #[arg(long)]
    lm: bool,
}

fn main() -> Result<()> {
    run(Options::parse(), io::stdin(), io::stdout())
}

fn run(Options { seed, lm }: Options, questions: impl Read, mut out: impl Write) -> Result<()> {
    let (mut network, train, test) = start(seed)?;
    writeln!(out, "Initial parameters\n{:9.6}", network.parameters())?;

    let fit = if lm { fit_by_levenberg_marquardt } else { fit_by_descent };
    let mut update = fit(&mut network, &train, &mut out)?;
    for (value, after) in update.values_mut().iter_mut().zip(network.parameters().values()) {
        *value = after - *value;
    }
    writeln!(out, "\nThe last step's update\n{update:12.9}")?;
    writeln!(out, "Final parameters\n{:9.6}", network.parameters())?;

    let mut trace = Trace::new();
    network.forward(&train.inputs.slice(s![..1, ..]), &mut trace)?;
    writeln!(out, "The first row, layer by layer\ninput   {:9.6}", trace.input().row(0))?;
    for layer in 0..network.depth() {
        writeln!(out, "layer {} {:9.6}", layer + 1, trace.output(layer).row(0))?;
    }

    for (title, rows) in [("the test rows", test), ("points that training never saw", unseen())] {
        let losses = network.row_losses(&rows.inputs, &rows.targets, &LOSS)?;
        let right = losses.iter().filter(|&&loss| loss < 1.0).count();
        writeln!(out, "\nLosses of {title}\n{:.3}", Summary::from_iter(losses))?;
        writeln!(out, "{right} of {} have a loss under 1, and so the right signs", rows.rows())?;
    }

    writeln!(out, "\nType numbers from -1 to 1, and end the input to stop.")?;
    answer(&network, questions, out)
}

/// The untrained network, the training rows and the test rows.
fn start(seed: u64) -> Result<(Network<f64>, Samples, Samples)> {
    let (train, test) = generate::intervals(1000, seed).split_at(500);
    let mut network = Network::new(&[1, 4, 4, 4, 3], Activation::Tanh, Activation::Tanh)?;
    network.initialize(&RandomBiases(Initializer::XavierUniform), seed);
    Ok((network, train, test))
}

/// Returns the parameters as they were before the last step.
fn fit_by_descent(
    network: &mut Network<f64>,
    rows: &Samples,
    out: &mut dyn Write,
) -> Result<Parameters<f64>> {
    let (mut trace, mut gradient) = (Trace::new(), network.zero_gradient());
    let mut descent = Descent::new(Optimizer::Normalized, 1.0, network)?;
    let mut before = network.parameters().clone();
    for step in 1..=STEPS {
        gradient.clear();
        network.forward(&rows.inputs, &mut trace)?;
        let loss = network.backward(&mut trace, &rows.targets, &LOSS, &mut gradient)?;
        if step == STEPS {
            before = network.parameters().clone();
        }
        descent.step(network, &gradient);
        if step % 200 == 0 {
            writeln!(out, "step {step:4}: mean loss {:.3e}", loss / rows.rows() as f64)?;
        }
    }
    Ok(before)
}

/// Likewise, in at most 100 steps.
fn fit_by_levenberg_marquardt(
    network: &mut Network<f64>,
    rows: &Samples,
    out: &mut dyn Write,
) -> Result<Parameters<f64>> {
    let mut path = vec![network.parameters().clone()];
    let history = Trainer::new()
        .method(LevenbergMarquardt::new())
        .loss(LOSS)
        .epochs(100)
        .goal(Goal::Loss(GOAL))
        .on_epoch(|_, network| {
            path.push(network.parameters().clone());
            ControlFlow::Continue(())
        })
        .fit(network, &Arrays::new(&rows.inputs, &rows.targets)?)?;
    for epoch in &history.epochs {
        writeln!(out, "step {:4}: mean loss {:.3e}", epoch.number, epoch.loss)?;
    }
    Ok(path.swap_remove(history.epochs.len() - 1))
}

/// The test rows mostly repeat the training rows, as there are only 201 values of `t`. These 200
/// points lie halfway between those values.
fn unseen() -> Samples {
    let t = Array1::linspace(-0.995, 0.995, 200);
    let signs =
        |t: f64| [t < 0.0, (0.0..=0.5).contains(&t), t > 0.5].map(|is| if is { 1.0 } else { -1.0 });
    let targets = Array2::from(Vec::from_iter(t.iter().copied().map(signs)));
    Samples { inputs: t.insert_axis(Axis(1)), targets }
}

fn answer(network: &Network<f64>, questions: impl Read, mut out: impl Write) -> Result<()> {
    let format = Format::Text { inputs: 1, outputs: Some(0) };
    let reader = Reader::new(questions, "standard input", format)?;
    let mut stream = reader.stream(&[0], &[]);
    let mut scratch = Scratch::new();
    while let Some(row) = stream.next_block(1)? {
        let inputs = row.values(0, &Kind::Number.into())?.values;
        let outputs = network.predict_row(&inputs, &mut scratch)?;
        writeln!(out, "{:9.6}", aview1(outputs))?;
    }
    Ok(())
}

/// Steps this long are chaotic, so rounding decides which few seeds fail to fit.
#[test]
fn most_seeds_answer_each_number_with_its_interval() -> Result<()> {
    let positive = |line: &str| Vec::from_iter(line.split(',').map(|value| !value.contains('-')));
    let expected = [[true, false, false], [false, true, false], [false, false, true]];
    let mut right = 0;
    for seed in 0..20 {
        let mut out = Vec::new();
        run(Options { seed, lm: false }, "-0.5 0.25\n0.8\n".as_bytes(), &mut out)?;
        let lines = str::from_utf8(&out)?.lines();
        let answers = lines.skip_while(|line| !line.starts_with("Type numbers")).skip(1);
        right += usize::from(answers.map(positive).eq(expected));
    }
    assert!(right >= 14, "only {right} of 20 seeds");
    Ok(())
}

#[test]
fn levenberg_marquardt_meets_the_goal_on_twenty_seeds() -> Result<()> {
    for seed in 0..20 {
        let (mut network, train, _) = start(seed)?;
        fit_by_levenberg_marquardt(&mut network, &train, &mut io::sink())?;
        let loss = (network.predict(&train.inputs)? - &train.targets).pow2().sum() / 500.0;
        assert!(loss < 1e-4, "seed {seed}: {loss}");
    }
    Ok(())
}
