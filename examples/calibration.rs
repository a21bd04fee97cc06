//! Calibrates a pressure sensor that is not linear, drifts with temperature, and is noisy.

use std::cell::Cell;

use anyhow::Result;
use clap::Parser;
use ndarray::Array2;
use nn_core::{Activation, Arrays, Estimate, LevenbergMarquardt, Network, Trainer};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

/// The reference gauge is wrong by up to this many bars.
const TOLERANCE: f64 = 0.002;

/// Fits a pressure sensor to a noisy gauge, and finds out how noisy that is.
#[derive(Parser)]
#[command(name = "calibration")]
struct Options {
    /// Decides the readings
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

/// Readings of the sensor and a thermometer, and the gauge's pressure. All three run from about
/// -1 to 1: scale your own columns likewise.
fn measure(rows: usize, tolerance: f64, rng: &mut StdRng) -> (Array2<f64>, Array2<f64>) {
    let mut draw = || rng.random_range(-1.0..1.0_f64);
    let (readings, gauge): (Vec<_>, Vec<_>) = (0..rows)
        .map(|_| {
            let (bars, warmth) = (draw(), draw());
            let volts = (0.9 * bars).tanh() * (1.3 - 0.1 * warmth) + 0.05 * warmth.exp();
            ([volts, warmth], [bars + tolerance * draw()])
        })
        .unzip();
    (readings.into(), gauge.into())
}

/// Returns what the fit found in the data, and its true error on new readings.
fn calibrate(seed: u64) -> Result<(Estimate, f64)> {
    let mut rng = StdRng::seed_from_u64(seed);
    let (readings, gauge) = measure(400, TOLERANCE, &mut rng);
    let mut network = Network::new(&[2, 8, 8, 1], Activation::Silu, Activation::Identity)?;
    let estimate = Cell::default();
    Trainer::new()
        .method(LevenbergMarquardt::new().estimate(&estimate))
        .fit(&mut network, &Arrays::new(&readings, &gauge)?)?;

    let (readings, truth) = measure(1000, 0.0, &mut rng);
    let squares = (network.predict(&readings)? - truth).pow2();
    Ok((estimate.get(), (squares.sum() / squares.len() as f64).sqrt()))
}

fn main() -> Result<()> {
    let (Estimate { noise, effective_parameters, .. }, error) = calibrate(Options::parse().seed)?;
    println!("The gauge's noise:     {:.5} bar", TOLERANCE / 3_f64.sqrt());
    println!(
        "As the fit found it:   {noise:.5} bar, with {effective_parameters:.0} parameters in use"
    );
    println!("Error on new readings: {error:.5} bar");
    Ok(())
}

#[test]
fn the_calibration_finds_the_noise_and_is_better_than_the_gauge() -> Result<()> {
    let noise = TOLERANCE / 3_f64.sqrt();
    for seed in 0..5 {
        let (estimate, error) = calibrate(seed)?;
        assert!((estimate.noise / noise - 1.0).abs() < 0.1, "seed {seed}: {estimate:?}");
        assert!(error < 0.6 * noise, "seed {seed}: {error}");
    }
    Ok(())
}
