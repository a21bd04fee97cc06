//! What a network makes of a level that it never saw.

use ndarray::Array1;
use nn_core::{Float, Network};

use super::data::Data;
use crate::RowSet;
use crate::encode::features::Formula;

/// For one column of levels: each feature's place, whether it is for a single level, and the share of
/// some rows in which it is 1.
pub(super) struct LevelShares {
    features: Vec<(usize, bool, f64)>,
    /// Whether each of those rows has a level.
    is_complete: bool,
}

impl LevelShares {
    /// Of each column of levels, in the rows at these `places`.
    pub fn all<F: Float>(data: &Data<F>, places: &RowSet) -> Vec<Self> {
        let features = data.problem.features.all.iter().enumerate();
        let levels = Vec::from_iter(features.filter_map(|(place, it)| match it.formula {
            Formula::Codes(codes) => Some((it.signal, place, codes)),
            _ => None,
        }));
        let of_column = |levels: &[(usize, usize, [usize; 2])]| {
            let last = levels.iter().map(|level| level.2[1]).max().unwrap_or_default();
            let counts = data.count_codes(levels[0].0, last, places);
            let features = levels.iter().map(|&(_, place, [first, last])| {
                let rows: usize = counts[first..=last].iter().sum();
                (place, first == last, rows as f64 / places.len() as f64)
            });
            Self { features: features.collect(), is_complete: counts[0] == 0 }
        };
        levels.chunk_by(|a, b| a.0 == b.0).map(of_column).collect()
    }

    /// Makes the levels that the rows lack act as a new one does, whose features are all 0. If no row
    /// was such, the levels' mean effect first moves into the bias: that changes no known level's
    /// answer, and makes a new one act as the average.
    pub fn settle_unseen<F: Float>(&self, network: &mut Network<F>) {
        let mut layer = network.parameters_mut().layer_mut(0);
        let mut mean = Array1::zeros(layer.bias.len());
        for &(place, _, share) in self.features.iter().filter(|_| self.is_complete) {
            mean.scaled_add(F::of(share), &layer.weights.row(place));
        }
        layer.bias.scaled_add(F::one(), &mean);
        for &(place, is_single, share) in &self.features {
            if share == 0.0 {
                layer.weights.row_mut(place).fill(F::zero());
            } else if is_single {
                layer.weights.row_mut(place).scaled_add(-F::one(), &mean);
            }
        }
    }
}
