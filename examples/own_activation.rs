//! Adds an activation and an initializer from outside the library, checks the derivative, and
//! fits a wave with them. The two are those of SIREN (Sitzmann et al., 2020), for one hidden layer.

use anyhow::{Result, ensure};
use clap::Parser;
use ndarray::ArrayRef2;
use nn_core::fixed::{Adam, Tanh, XavierUniform};
use nn_core::kernels::zip;
use nn_core::{ActivationFunction, Initialize, LayerMut, check_activation, net};
use rand::rngs::StdRng;
use rand::{Rng, RngCore, SeedableRng};

/// The highest frequency that a unit starts with.
const FREQUENCY: f32 = 30.0;
const RATE: f64 = 0.002;
const STEPS: usize = 20_000;

/// `a = sin(z)`
#[derive(Default)]
struct Sine;

impl ActivationFunction<f32> for Sine {
    fn forward(&self, z: &ArrayRef2<f32>, a: &mut ArrayRef2<f32>) {
        zip([a], [z], |_, [z]| [z.sin()]);
    }

    fn backward(
        &self,
        z: &ArrayRef2<f32>,
        _a: &ArrayRef2<f32>,
        d_a: &ArrayRef2<f32>,
        d_z: &mut ArrayRef2<f32>,
    ) {
        zip([d_z], [z, d_a], |_, [z, d_a]| [d_a * z.cos()]);
    }
}

/// Gives the units that read the lone input random frequencies and phases, and starts the layer
/// that mixes them small.
#[derive(Default)]
struct Waves;

impl Initialize<f32> for Waves {
    fn fill(&self, mut layer: LayerMut<'_, f32>, rng: &mut dyn RngCore) {
        let (weight, bias) = match layer.weights.nrows() {
            1 => (FREQUENCY, std::f32::consts::PI),
            inputs => ((6.0 / inputs as f32).sqrt() / FREQUENCY, 0.0),
        };
        layer.weights.map_inplace(|w| *w = rng.random_range(-weight..=weight));
        layer.bias.map_inplace(|b| *b = rng.random_range(-bias..=bias));
    }
}

/// Fits sin(7x) + sin(20x) / 2 with a sine network, and with a tanh network of the same size.
#[derive(Parser)]
#[command(name = "own_activation")]
struct Options {
    /// Decides the first weights and the samples
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let check = check_activation(&Sine);
    ensure!(check.passed(), "the gradient check {check}");
    println!("The gradient check {check}");
    let [sine, tanh] = errors_after_training(options.seed)?;
    println!("Root mean square error after {STEPS} samples: sine {sine:.4}, tanh {tanh:.4}");
    Ok(())
}

fn wave(x: f32) -> f32 {
    (7.0 * x).sin() + (20.0 * x).sin() / 2.0
}

/// Of the sine network and of the tanh one.
fn errors_after_training(seed: u64) -> Result<[f32; 2]> {
    let mut sine = <net![Adam, Sine, Waves, 1, 64, 1]>::new(RATE, seed)?;
    let mut tanh = <net![Adam, Tanh, XavierUniform, 1, 64, 1]>::new(RATE, seed)?;
    let mut rng = StdRng::seed_from_u64(seed);
    for step in 0..STEPS {
        // Smaller steps toward the end let the weights settle.
        let rate = RATE * (1.0 - step as f64 / STEPS as f64);
        sine.set_learning_rate(rate)?;
        tanh.set_learning_rate(rate)?;
        let x = rng.random_range(-1.0..1.0);
        sine.learn(&[x], &[wave(x)])?;
        tanh.learn(&[x], &[wave(x)])?;
    }
    Ok([error(|x| sine.predict(&[x])[0]), error(|x| tanh.predict(&[x])[0])])
}

/// The root mean square error on a grid from -1 to 1.
fn error(predict: impl Fn(f32) -> f32) -> f32 {
    let grid = (-100..=100).map(|step| step as f32 / 100.0);
    (grid.map(|x| (predict(x) - wave(x)).powi(2)).sum::<f32>() / 201.0).sqrt()
}

#[test]
fn the_derivative_is_right_and_sines_fit_the_wave_ten_times_closer() -> Result<()> {
    assert!(check_activation(&Sine).passed());
    for seed in 0..3 {
        let [sine, tanh] = errors_after_training(seed)?;
        assert!(sine < 0.05 && sine < tanh / 10.0, "seed {seed}: {sine} and {tanh}");
    }
    Ok(())
}
