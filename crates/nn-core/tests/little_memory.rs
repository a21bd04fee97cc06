//! Training under a cap on memory, as `ulimit -v` sets one.
//!
//! The cap covers the whole process, so this program has only one test.
#![cfg(target_os = "linux")]

use ndarray::Array2;
use nn_core::{Activation, Arrays, Error, Lbfgs, Learner, LevenbergMarquardt, Network, Optimizer};
use nn_core::{Parameters, Result, Trainer};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// 72 MB of parameters: more than the allocator keeps in reserve for a thread.
const LARGE: &[usize] = &[3000, 6000];

/// What `work` says that it lacked memory for, when it may take only `megabytes` more.
fn lacking<T>(megabytes: u64, work: impl FnOnce() -> Result<T>) -> &'static str {
    let sizes = std::fs::read_to_string("/proc/self/statm").unwrap();
    let pages: u64 = sizes.split(' ').next().unwrap().parse().unwrap();
    let cap = pages * rustix::param::page_size() as u64 + megabytes * 1_000_000;
    let before = getrlimit(Resource::As);
    setrlimit(Resource::As, Rlimit { current: Some(cap), ..before }).unwrap();
    let result = work();
    setrlimit(Resource::As, before).unwrap();
    match result {
        Ok(_) => "nothing",
        Err(Error::OutOfMemory { what, .. }) => what,
        Err(other) => panic!("{other}"),
    }
}

fn zeros(widths: &[usize]) -> Network<f32> {
    let activations = vec![Activation::Identity; widths.len() - 1];
    Network::from_parts(Parameters::zeros(widths).unwrap(), activations).unwrap()
}

fn fit(megabytes: u64, widths: &[usize], rows: usize, trainer: Trainer<f32>) -> &'static str {
    let mut network = zeros(widths);
    let [x, t] = [network.inputs(), network.outputs()].map(|width| Array2::ones((rows, width)));
    let (rows, mut trainer) = (Arrays::new(&x, &t).unwrap(), trainer.epochs(1).threads(1));
    let what = lacking(megabytes, || trainer.fit(&mut network, &rows));
    let is_unchanged = network.parameters().values().last() == Some(&0.0);
    assert_eq!(is_unchanged, what != "nothing");
    what
}

#[test]
fn each_large_block_that_is_refused_is_an_error() {
    assert_eq!(lacking(30, || Parameters::<f32>::zeros(LARGE)), "the parameters");
    assert_eq!(
        [30, 100, 180, 330].map(|megabytes| fit(megabytes, LARGE, 1, Trainer::new())),
        ["a copy of the best parameters", "a gradient", "the optimizer's moments", "nothing"]
    );
    assert_eq!(fit(100, &[1, 1_000_000, 1], 64, Trainer::new()), "the layers' values");
    let trainer = Trainer::new().method(Lbfgs::new());
    assert_eq!(fit(1000, LARGE, 1, trainer), "the steps that L-BFGS remembers");
    let trainer = Trainer::new().method(LevenbergMarquardt::new());
    assert_eq!(fit(200, &[3999, 1], 1, trainer), "Levenberg-Marquardt's matrices");
    let network = zeros(LARGE);
    let learner = || Learner::new(Optimizer::ADAM, 0.1, &network);
    assert_eq!(lacking(100, learner), "the optimizer's moments");
}
