//! Whether a smooth fit runs away where there are no rows.
//!
//! A few held-out rows cannot show that: the fit is right at most places, and wild at a few. But fits to
//! nearly the same rows are wild in different ways, so they are compared on made-up rows. Each lies as
//! far from a real row as that is from a neighbour, on the other side, which is about where a new row
//! would fall.

use ndarray::{Array2, ArrayView1};
use nn_core::{Float, Network};

use super::data::Data;
use crate::encode::signals::Signal;
use crate::{Result, RowSet};

/// The rows that are stepped from, those that are searched for neighbours, and the steps from each.
const STARTS: usize = 256;
const SEARCHED: usize = 2048;
const NEIGHBOURS: usize = 4;

/// Made-up rows of the features before the bins.
pub(super) struct Surroundings<F>(Array2<F>);

impl<F: Float> Surroundings<F> {
    pub fn new(data: &Data<F>) -> Self {
        let problem = data.problem;
        let features = &problem.features.all[..problem.features.plain];
        let places = RowSet::All(problem.training.rows.len()).sample(SEARCHED);
        let [real, _] = data.view(&places, features).arrays(0..places.len());
        let real = real.as_standard_layout();
        let is_number = |at: &usize| {
            matches!(problem.training.signals[features[*at].signal], Signal::Scaled(..))
        };
        let numbers = Vec::from_iter((0..features.len()).filter(is_number));
        let mut rows = Array2::zeros((0, features.len()));
        for start in RowSet::All(places.len()).sample(STARTS).iter().map(|at| real.row(at)) {
            let distance = |other: ArrayView1<F>| -> f64 {
                start.iter().zip(other).map(|(&a, &b)| (a - b).as_f64().powi(2)).sum()
            };
            let others = real.rows().into_iter().map(|other| (distance(other), other));
            let mut others = Vec::from_iter(others.filter(|other| other.0 > 0.0));
            others.sort_by(|a, b| a.0.total_cmp(&b.0));
            for (_, neighbour) in others.iter().take(NEIGHBOURS) {
                let mut row = start.to_owned();
                numbers.iter().for_each(|&at| row[at] += start[at] - neighbour[at]);
                rows.push_row(row.view()).expect("it has the features");
            }
        }
        Self(rows)
    }

    pub fn outputs(&self, network: &Network<F>) -> Result<Array2<f64>> {
        let mut outputs = Array2::zeros((self.0.nrows(), network.outputs()));
        network.predict_into(&self.0, &mut outputs, 1)?;
        Ok(outputs.mapv(F::as_f64))
    }
}

/// The mean squared difference.
pub(super) fn disagreement(one: &Array2<f64>, other: &Array2<f64>) -> f64 {
    (one - other).pow2().mean().unwrap_or_default()
}
