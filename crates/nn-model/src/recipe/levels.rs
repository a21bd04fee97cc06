//! What a network makes of a level that it never saw, or that a new row would not have.

use ndarray::Array1;
use nn_core::{Float, Network};

use super::data::Data;
use crate::encode::features::Formula;
use crate::{Encoder, RowSet};

/// The features of one column of levels, as the training rows of a fold have them.
pub(super) struct Levels {
    features: Vec<LevelFeature>,
    /// Whether each of those rows has a level.
    is_complete: bool,
}

struct LevelFeature {
    place: usize,
    /// Whether it is for one level, or else for a group of them.
    is_single: bool,
    /// Of the rows, in which it is 1.
    share: f64,
    /// Whether the level would have no feature without any one of its rows in the whole table.
    is_borderline: bool,
}

impl Levels {
    /// Of each column of levels, in the rows at these `places`.
    pub fn all<F: Float>(data: &Data<F>, places: &RowSet) -> Vec<Self> {
        let problem = data.problem;
        let borderline_rows = Vec::from_iter(problem.schema.fields().map(|it| match it.encoder {
            _ if problem.validation.is_some() => 0,
            Encoder::Number(number) => number.borderline_rows,
            Encoder::Category(category) => category.borderline_rows,
        }));
        let features = problem.features.all.iter().enumerate();
        let levels = Vec::from_iter(features.filter_map(|(place, it)| match it.formula {
            Formula::Codes(codes) => Some((it, place, codes)),
            _ => None,
        }));
        let columns = levels.chunk_by(|a, b| a.0.signal == b.0.signal).map(|levels| {
            let last = levels.iter().map(|level| level.2[1]).max().unwrap_or_default();
            let [own, all] = [places, &RowSet::All(problem.training.rows.len())]
                .map(|places| data.count_codes(levels[0].0.signal, last, places));
            let features = levels.iter().map(|&(feature, place, [first, last])| {
                let [own, all]: [usize; 2] = [&own, &all].map(|it| it[first..=last].iter().sum());
                let (is_single, share) = (first == last, own as f64 / places.len() as f64);
                let is_borderline = all <= borderline_rows[feature.input];
                LevelFeature { place, is_single, share, is_borderline }
            });
            Self { features: features.collect(), is_complete: own[0] == 0 }
        });
        columns.collect()
    }

    /// Makes the levels that the rows lack act as a new one does, whose features are all 0. If no row
    /// was such, the levels' mean effect first moves into the bias: that changes no known level's
    /// answer, and makes a new one act as the average.
    pub fn settle_unseen<F: Float>(&self, network: &mut Network<F>) {
        let mut layer = network.parameters_mut().layer_mut(0);
        let mut mean = Array1::zeros(layer.bias.len());
        for feature in self.features.iter().filter(|_| self.is_complete) {
            mean.scaled_add(F::of(feature.share), &layer.weights.row(feature.place));
        }
        layer.bias.scaled_add(F::one(), &mean);
        for &LevelFeature { place, is_single, share, .. } in &self.features {
            if share == 0.0 {
                layer.weights.row_mut(place).fill(F::zero());
            } else if is_single {
                layer.weights.row_mut(place).scaled_add(-F::one(), &mean);
            }
        }
    }

    /// The `network` as it must answer held-out rows, if that is otherwise. Each helped its own level to
    /// a feature, as a new row cannot, so the levels that needed that help count as unseen.
    pub fn for_held_out<F: Float>(columns: &[Self], network: &Network<F>) -> Option<Network<F>> {
        let mut copy = None;
        for feature in columns.iter().flat_map(|it| &it.features).filter(|it| it.is_borderline) {
            let copy = copy.get_or_insert_with(|| network.clone());
            copy.parameters_mut().layer_mut(0).weights.row_mut(feature.place).fill(F::zero());
        }
        copy
    }
}
