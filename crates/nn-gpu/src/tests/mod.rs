//! The kernels against nn-core, on the default device: a GPU if there is one, and otherwise
//! software Vulkan. With tensor cores, every comparison also runs in `f16`.

mod gradients;
mod refusals;
mod runs;

use nn_core::ndarray::{Array2, Axis};
use nn_core::rand::prelude::*;
use nn_core::{Activation, Arrays, Initializer, Network, Parameters, RandomBiases, Trainer};

use crate::network::Kernels;
use crate::purpose::{Extras, Purpose};
use crate::{Gpu, GpuNetwork, Precision};

fn gpu() -> Gpu {
    Gpu::open().expect("these tests need a GPU or software Vulkan")
}

/// The device in each precision that it has, with the relative error that rounding allows it.
fn precisions() -> Vec<(Gpu, f64)> {
    let half = gpu().with_precision(Precision::F16).ok();
    println!("on {}, {} f16", gpu(), if half.is_some() { "with" } else { "without" });
    [(gpu(), 1e-5)].into_iter().chain(half.map(|gpu| (gpu, 1e-2))).collect()
}

fn network(widths: &[usize], activations: &[Activation]) -> Network<f32> {
    let mut network =
        Network::from_parts(Parameters::zeros(widths).unwrap(), activations.to_vec()).unwrap();
    network.initialize(&RandomBiases(Initializer::XavierUniform), 1);
    network
}

fn is_fused(network: &Network<f32>) -> bool {
    let on_gpu = GpuNetwork::new(&gpu(), network).unwrap();
    matches!(on_gpu.kernels(Purpose::Training(Extras::default()), 1), Ok(Kernels::Fused(_)))
}

/// A network that is fused, and one that has too many inputs for that.
fn fused_and_tiled(widths: &[usize], activations: &[Activation]) -> [Network<f32>; 2] {
    let both = [7, 259].map(|inputs| network(&[&[inputs], widths].concat(), activations));
    assert_eq!(both.each_ref().map(is_fused), [true, false]);
    both
}

/// Random inputs, and rows of positive targets that add up to 1, which suit every loss.
fn rows(network: &Network<f32>, count: usize) -> (Array2<f32>, Array2<f32>) {
    let mut rng = StdRng::seed_from_u64(2);
    let x = Array2::from_shape_fn((count, network.inputs()), |_| rng.random_range(-2.0..2.0));
    let y = Array2::from_shape_fn((count, network.outputs()), |_| rng.random::<f32>().powi(4));
    let totals = y.sum_axis(Axis(1)).insert_axis(Axis(1));
    (x, y / totals)
}

#[track_caller]
fn assert_close<T: Copy + Into<f64>>(what: &str, found: &[T], expected: &[T], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    let pairs = || found.iter().zip(expected).map(|(&a, &b)| (a.into(), b.into()));
    let error = pairs().map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
        / pairs().map(|(_, b)| b * b).sum::<f64>().sqrt();
    println!("{what}: off by {error:.1e}");
    assert!(error <= tolerance, "{what} is off by {error:.1e}, past {tolerance:.0e}");
}

/// Each epoch's loss, and how far each parameter moved.
type Trajectory = (Vec<f64>, Vec<f32>);

fn train(mut trainer: Trainer<f32>, start: &Network<f32>, rows: &Arrays<f32>) -> Trajectory {
    let mut network = start.clone();
    let history = trainer.fit(&mut network, rows).unwrap();
    (history.epochs.iter().map(|epoch| epoch.loss).collect(), moved(start, &network))
}

fn moved(from: &Network<f32>, to: &Network<f32>) -> Vec<f32> {
    let pairs = to.parameters().values().iter().zip(from.parameters().values());
    pairs.map(|(to, from)| to - from).collect()
}

/// Trains on the GPU, and compares that with `expected`. `slack` widens the tolerance.
#[track_caller]
fn assert_follows(
    expected: &Trajectory,
    trainer: impl Fn() -> Trainer<'static, f32>,
    (start, rows): (&Network<f32>, &Arrays<f32>),
    slack: f64,
) {
    for (gpu, tolerance) in precisions() {
        let what = format!("{:?} {:?} {:?}", start.widths(), start.activations(), gpu.arithmetic);
        let (losses, moves) = train(trainer().method(gpu), start, rows);
        assert_close(&format!("the losses of {what}"), &losses, &expected.0, tolerance * slack);
        assert_close(&format!("the moves of {what}"), &moves, &expected.1, tolerance * slack);
    }
}

/// Trains on both devices, in a way that the order of the rows cannot change.
#[track_caller]
fn assert_trains_alike(
    trainer: impl Fn() -> Trainer<'static, f32>,
    (start, rows): (&Network<f32>, &Arrays<f32>),
    slack: f64,
) {
    assert_follows(&train(trainer().threads(1), start, rows), trainer, (start, rows), slack);
}
