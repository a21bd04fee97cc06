//! The benchmarked shapes, with random rows for them.

use std::collections::BTreeMap;

use ndarray::Array2;
use nn_core::{Activation, Loss, Network};
use rand::prelude::*;
use serde::Deserialize;

/// An entry of `workloads.json`.
#[derive(Deserialize)]
pub struct Workload {
    pub layers: Vec<usize>,
    activation: String,
    loss: String,
    pub rows: usize,
    pub batch: usize,
}

impl Workload {
    pub fn all() -> BTreeMap<String, Self> {
        serde_json::from_str(include_str!("../workloads.json")).expect("the workloads are valid")
    }

    pub fn loss(&self) -> Loss {
        self.loss.parse().expect("a built-in loss")
    }

    pub fn network(&self) -> Network<f32> {
        let hidden = self.activation.parse().expect("a built-in activation");
        Network::new(&self.layers, hidden, Activation::Identity).expect("the widths are valid")
    }

    /// Uniform inputs, and targets that mark a random output.
    pub fn data(&self, rows: usize) -> (Array2<f32>, Array2<f32>) {
        let (mut rng, outputs) = (StdRng::seed_from_u64(0), self.layers[self.layers.len() - 1]);
        let inputs = Array2::from_shape_fn((rows, self.layers[0]), |_| rng.random_range(-1.0..1.0));
        let mut targets = Array2::zeros((rows, outputs));
        for mut row in targets.rows_mut() {
            row[rng.random_range(0..outputs)] = 1.0;
        }
        (inputs, targets)
    }
}
