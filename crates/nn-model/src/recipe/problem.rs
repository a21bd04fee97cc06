//! All that a recipe knows of the data.

use ndarray::{Array1, Array2};

use crate::encode::features::Features;
use crate::encode::signals::Signal;
use crate::model::answered::Answered;
use crate::target::head::Head;
use crate::validation::folds::Folds;
use crate::{Cells, Description, Error, Evaluation, Result, RowSet, Scale, Targets};

pub(crate) type LevelShares = (std::ops::Range<usize>, Vec<f64>);

/// What to learn. A *place* counts the training rows, and after them the validation rows.
pub(crate) struct Problem<'a> {
    pub training: EncodedRows<'a>,
    pub validation: Option<EncodedRows<'a>>,
    pub features: Features,
    /// For each category whose unseen levels act as the average: the features of its levels, and
    /// the share of the rows in which each of those, and of its features after them, is 1.
    pub level_shares: Vec<LevelShares>,
    /// From each target of numbers to what the networks learn.
    pub scales: Vec<Scale>,
    pub folds: &'a Folds,
    pub head: Head,
    /// The sums, before the output activation, that give the constant guess.
    pub baseline: Array1<f64>,
}

/// Columns, and which of their rows count. A recipe rounds them to the precision that it chooses.
pub(crate) struct EncodedRows<'a> {
    pub rows: &'a RowSet,
    pub signals: Vec<Signal<'a>>,
    /// Each input's own values, which show how much it says about the targets.
    pub cells: &'a [Cells<'a>],
    pub truth: &'a Targets<'a>,
    pub weights: Option<&'a [f64]>,
    /// The error for a row whose values overflow.
    pub overflow: Box<dyn Fn(usize) -> Error + Sync + 'a>,
}

impl Problem<'_> {
    pub fn has_classes(&self) -> bool {
        matches!(self.training.truth, Targets::Classes(_))
    }

    /// Those of these `places` among the training rows that have no marked value.
    pub fn unmarked(&self, places: &RowSet) -> RowSet {
        let marks =
            Vec::from_iter(self.training.signals.iter().filter_map(|signal| match *signal {
                Signal::Within(values, [low, high]) => Some((values, low..=high)),
                _ => None,
            }));
        let is_marked = |row: usize| marks.iter().any(|(values, mark)| mark.contains(&values[row]));
        RowSet::Picked(
            places.iter().filter(|&place| !is_marked(self.training.rows.get(place))).collect(),
        )
    }

    /// Where held-out rows come from.
    pub fn held_out(&self) -> &EncodedRows<'_> {
        self.validation.as_ref().unwrap_or(&self.training)
    }

    /// The rows at these held-out `places`, the answers that `sums` give, and their score.
    pub fn score(
        &self,
        model: &Description,
        places: &RowSet,
        sums: &Array2<f64>,
    ) -> Result<(RowSet, Array2<f64>, Evaluation)> {
        let first = self.validation.as_ref().map_or(0, |_| self.training.rows.len());
        let EncodedRows { rows, truth, overflow, .. } = self.held_out();
        let rows = RowSet::Picked(places.iter().map(|place| rows.get(place - first)).collect());
        let answers = model.answers(sums).map_err(|at| overflow(rows.get(at)))?;
        let evaluation = model.score(truth, &rows, &Answered::new(model, truth, &rows, &answers));
        Ok((rows, answers, evaluation))
    }
}
