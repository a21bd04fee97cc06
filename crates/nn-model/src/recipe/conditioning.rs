//! Gains and shifts that make features easier to learn from, and their removal afterwards.
//!
//! A feature with a larger gain is learned sooner and decays less, so the columns that say most
//! about the target on their own get the largest. Both are folded into the first layer when training
//! ends, and a model knows nothing of them.

use ndarray::Axis;
use nn_core::{Float, Network, Parameters};

use super::data::Data;
use super::problem::{EncodedRows, Problem};
use crate::checks::association::Sample;
use crate::encode::features::{Feature, Formula};
use crate::{Cells, Result, RowSet};

/// A column's gain is its explained share, plus this much of the best column's, to this power.
const FLOOR: f64 = 0.02;
const POWER: f64 = 0.35;
/// A column has many bins, which would otherwise drown its neighbours.
const BIN_GAIN: f64 = 0.5;
/// With more columns than this and than rows, hidden layers read only the most telling. The rest
/// would cost most of the time, and hide those few.
const MOST_COLUMNS_READ: usize = 1024;

/// The features that a fold's networks read.
pub(super) struct Conditioned {
    /// All of them, with gains and shifts.
    pub features: Vec<Feature>,
    /// For each column, the share of the targets that it explains.
    explained: Vec<f64>,
}

/// How many of these many `features` a conditioned network is trained on.
pub(super) fn features_read(problem: &Problem, features: usize) -> usize {
    let most = MOST_COLUMNS_READ.max(problem.training.rows.len());
    let columns = problem.training.cells.len();
    if columns > most { features * most / columns } else { features }
}

impl Conditioned {
    /// The rising places of the `count` most telling among the first `features`.
    pub fn most_telling(&self, count: usize, features: usize) -> Vec<usize> {
        let explained = |place: usize| self.explained[self.features[place].input];
        let mut places = Vec::from_iter(0..features);
        places.sort_by(|&a, &b| explained(b).total_cmp(&explained(a)));
        places.truncate(count);
        places.sort_unstable();
        places
    }
}

/// From the rows at `places` alone.
pub(super) fn conditioned<F: Float>(data: &Data<F>, places: &RowSet) -> Conditioned {
    let problem = data.problem;
    let EncodedRows { rows, cells, .. } = &problem.training;
    let rows = rows.at(&places.sample(1 << 16));
    let sample = Sample::new(problem.training.learned(), &rows);
    let explained = Vec::from_iter(cells.iter().map(|cells| {
        let groups =
            if let Cells::Numbers(_) = cells { (rows.len() / 20).clamp(4, 24) } else { rows.len() };
        sample.explained(|row| cells.key(row), groups)
    }));
    let floor = FLOOR * explained.iter().fold(1e-3, |best, &share| share.max(best));
    let gain = |feature: &Feature| (explained[feature.input] + floor).powf(POWER);
    let all = &problem.features.all;
    let usual = (all.iter().map(|f| gain(f).powi(2)).sum::<f64>() / all.len() as f64).sqrt();

    let few = places.sample(((1 << 20) / all.len()).clamp(16, 1024));
    let [values, _] = data.view(&few, all).arrays(0..few.len());
    let condition = |(feature, &sum): (&Feature, &F)| match feature.formula {
        Formula::Bin { .. } => {
            let gain = BIN_GAIN * gain(feature) / usual;
            Feature { gain, shift: -gain * sum.as_f64() / few.len() as f64, ..*feature }
        }
        _ => Feature { gain: gain(feature) / usual, ..*feature },
    };
    let features = all.iter().zip(&values.sum_axis(Axis(0))).map(condition).collect();
    Conditioned { features, explained }
}

/// Turns a network that reads these `features`, which are at these `places` among `inputs`, into one
/// that reads all those, without gain or shift.
pub(super) fn fold_in<F: Float>(
    network: &Network<F>,
    features: &[Feature],
    places: &[usize],
    inputs: usize,
) -> Result<Network<F>> {
    let mut parameters = Parameters::zeros(&[&[inputs], &network.widths()[1..]].concat())?;
    for index in 0..network.depth() {
        let (from, mut to) = (network.layer(index), parameters.layer_mut(index));
        to.bias.assign(&from.bias);
        if index > 0 {
            to.weights.assign(&from.weights);
            continue;
        }
        for ((weights, feature), &place) in from.weights.outer_iter().zip(features).zip(places) {
            to.bias.scaled_add(F::of(feature.shift), &weights);
            to.weights.row_mut(place).scaled_add(F::of(feature.gain), &weights);
        }
    }
    Ok(Network::from_parts(parameters, network.activations().to_vec())?)
}
