//! What the kernels or the device lack, and faults of the device.

use std::ops::ControlFlow;
use std::process::Command;
use std::time::Duration;

use cubecl::prelude::*;
use nn_core::Activation::{Identity, Tanh};
use nn_core::ndarray::{Array2, ArrayRef2};
use nn_core::{Arrays, Error, LossFunction, Network, Source, Trainer};

use super::{gpu, network, rows};
use crate::GpuNetwork;
use crate::device::with_client;

struct OwnLoss;

impl LossFunction<f32> for OwnLoss {
    fn evaluate(
        &self,
        _: &ArrayRef2<f32>,
        _: &ArrayRef2<f32>,
        _: &mut ArrayRef2<f32>,
        _: &mut ArrayRef2<f32>,
    ) {
        unreachable!("it is refused first");
    }
}

/// More rows than any device holds.
struct Endless;

impl Source<f32> for Endless {
    fn rows(&self) -> usize {
        1 << 40
    }

    fn inputs(&self) -> usize {
        2
    }

    fn targets(&self) -> usize {
        1
    }

    fn fill(&self, _: &[usize], _: &mut ArrayRef2<f32>, _: &mut ArrayRef2<f32>) {
        unreachable!("it is refused first");
    }
}

#[test]
fn what_the_gpu_lacks_is_refused() {
    let start = network(&[2, 3, 1], &[Tanh, Identity]);
    let (x, y) = rows(&start, 5);
    let few = Arrays::new(&x, &y).unwrap();
    let refusal = |trainer: Trainer<f32>, rows: &dyn Source<f32>| {
        trainer.method(gpu()).fit(&mut start.clone(), rows).unwrap_err().to_string()
    };
    assert!(refusal(Trainer::new().loss(OwnLoss), &few).contains("a loss of your own"));
    let saving = Trainer::new().on_checkpoint(Duration::MAX, |_| ControlFlow::Continue(()));
    assert_eq!(refusal(saving, &few), "descent on the GPU cannot take checkpoints");
    assert!(refusal(Trainer::new(), &Endless).contains("MiB in one piece"));

    let (mut double, [x, y]): (Network<f64>, _) =
        (start.cast().unwrap(), [&x, &y].map(|it| it.mapv(f64::from)));
    let error = Trainer::new().method(gpu()).fit(&mut double, &Arrays::new(&x, &y).unwrap());
    assert!(error.unwrap_err().to_string().contains("f64"));

    let error = GpuNetwork::new(&gpu(), &start).unwrap().predict(&Array2::zeros((1, 3)));
    assert_eq!(error.unwrap_err().to_string(), "expected 2 inputs, but was given 3");
}

#[cube(launch)]
fn greedy(values: &mut Array<f32>) {
    let mut shared = SharedMemory::<f32>::new(1_000_000_usize);
    shared[UNIT_POS as usize] = values[0];
    sync_cube();
    values[0] = shared[0];
}

#[test]
fn a_kernel_that_cannot_be_built_is_an_error() {
    in_own_process("a_kernel_that_cannot_be_built_is_an_error", || {
        let (gpu, count, threads) = (gpu(), CubeCount::new_1d(1), CubeDim::new_1d(1));
        let values = gpu.zeros(1).unwrap();
        with_client!(gpu, client => greedy::launch(client, count, threads, values.argument()));
        gpu.read::<f32>(&values).unwrap_err()
    });
}

#[test]
fn running_out_of_memory_is_an_error() {
    in_own_process("running_out_of_memory_is_an_error", || {
        let (gpu, values) = (gpu(), gpu().zeros(1).unwrap());
        let _too_much = with_client!(gpu, client => client.empty(1 << 50));
        gpu.read::<f32>(&values).unwrap_err()
    });
}

/// A fault may end the GPU's use for a whole process, so the test of this `name` starts another.
fn in_own_process(name: &str, fault: impl FnOnce() -> Error) {
    if std::env::var_os("NN_GPU_FAULT").is_some() {
        return println!("{}", fault());
    }
    let mut again = Command::new(std::env::current_exe().unwrap());
    let output = again.args([name, "--nocapture"]).env("NN_GPU_FAULT", "1").output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    println!("{printed}");
    assert!(output.status.success());
    assert!(printed.contains("the GPU failed") && !printed.contains("panicked"));
}
