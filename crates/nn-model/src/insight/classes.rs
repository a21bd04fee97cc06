//! How well classes are told apart. For regression, each result is empty.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use nn_stats::CalibrationBin;

use super::Insight;
use crate::model::answered::{Answered, Prediction};
use crate::{Decision, Targets};

/// How well one class is told from all others; see [`Insight::roc`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Roc {
    /// An index into [`Insight::labels`].
    pub class: usize,
    /// As [`nn_stats::roc`] gives them.
    pub points: Vec<(f64, f64)>,
    /// The area under them.
    pub auc: f64,
    /// The number of rows that they are from.
    pub rows: usize,
}

/// One kind of mistake. Classes are indices into [`Insight::labels`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Confusion {
    /// The true class.
    pub actual: usize,
    /// The class that was answered.
    pub predicted: usize,
    /// How often.
    pub rows: usize,
    /// The number of rows in the true class.
    pub out_of: usize,
}

impl Insight<'_> {
    /// The ROC curve of the positive one of two classes; or of each of more, the lowest AUC first.
    /// A class that has none of the rows, or all of them, has no curve.
    pub fn roc(&self) -> Vec<Roc> {
        let Targets::Classes(_) = &*self.truth else { return Vec::new() };
        let Answered { predictions, places, answers } = &self.answered;
        let classes = match self.model.description.decision {
            Decision::Threshold { positive, .. } => positive..positive + 1,
            _ => 0..answers.ncols(),
        };
        let truth = Vec::from_iter(places.iter().map(|place| predictions[place].actual));
        let curve = |class: usize| {
            let is_class = Vec::from_iter(truth.iter().map(|&actual| actual == class));
            let scores = answers.column(class).to_vec();
            let (points, auc) =
                (nn_stats::roc(&is_class, &scores)?, nn_stats::auc(&is_class, &scores)?);
            Some(Roc { class, points, auc, rows: places.len() })
        };
        let mut curves = Vec::from_iter(classes.filter_map(curve));
        curves.sort_by(|a, b| a.auc.total_cmp(&b.auc));
        curves
    }

    /// Whether probabilities come true as often as they say, in ten bins: those of the positive one
    /// of two classes, or else those of each row's likeliest class.
    pub fn calibration(&self) -> Vec<CalibrationBin> {
        let Targets::Classes(_) = &*self.truth else { return Vec::new() };
        let claims =
            self.answered.predictions.iter().map(|it| (it.actual == it.claim.0, it.claim.1));
        let (came_true, probabilities): (Vec<_>, Vec<_>) = claims.unzip();
        nn_stats::calibration(&came_true, &probabilities, 10)
    }

    /// Every kind of mistake that was made, the commonest first.
    pub fn confusions(&self) -> Vec<Confusion> {
        let Targets::Classes(labels) = &*self.truth else { return Vec::new() };
        let (mut totals, mut mistakes) = (vec![0; labels.names.len()], BTreeMap::new());
        for &Prediction { actual, chosen: predicted, .. } in &self.answered.predictions {
            totals[actual] += 1;
            if actual != predicted {
                *mistakes.entry((actual, predicted)).or_default() += 1;
            }
        }
        let mut all = Vec::from_iter(mistakes.into_iter().map(|((actual, predicted), rows)| {
            Confusion { actual, predicted, rows, out_of: totals[actual] }
        }));
        all.sort_by_key(|confusion| Reverse(confusion.rows));
        all
    }
}
