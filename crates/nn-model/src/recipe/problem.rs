//! All that a recipe knows of the data.

use std::borrow::Cow;

use ndarray::{Array1, Array2, ArrayRef2};
use nn_core::{ActivationFunction, Loss, LossFunction};

use crate::encode::features::Features;
use crate::encode::signals::Signal;
use crate::model::answered::Answered;
use crate::target::head::Head;
use crate::target::link::is_deviance;
use crate::validation::folds::Folds;
use crate::{
    Cells, Decoding, Description, Domain, Error, Evaluation, Link, Result, RowSet, Scale, Schema,
    Targets,
};

/// In a deviance, a mean counts as no less than this share of the constant guess.
const LEAST_MEAN: f64 = 1e-4;

/// What to learn. A *place* counts the training rows, and after them the validation rows.
pub(crate) struct Problem<'a> {
    pub training: EncodedRows<'a>,
    pub validation: Option<EncodedRows<'a>>,
    pub schema: &'a Schema,
    pub features: &'a Features,
    pub folds: &'a Folds,
    pub head: Head,
    /// The sums, before the output activation, that give the constant guess.
    pub baseline: Array1<f64>,
    /// Whether new rows may be later ones, or those of new subjects.
    pub extrapolates: bool,
    /// The same rows with the logarithms of some columns, for the smooth fit to try.
    pub in_logarithms: Option<Box<Self>>,
}

/// Columns, and which of their rows count. A recipe rounds them to the precision that it chooses.
pub(crate) struct EncodedRows<'a> {
    pub rows: &'a RowSet,
    pub signals: Vec<Signal<'a>>,
    /// Each input's own values, which show how much it says about the targets.
    pub cells: &'a [Cells<'a>],
    pub truth: &'a Targets<'a>,
    /// The truth for each unit of exposure, if there is one.
    pub rates: Option<Targets<'a>>,
    pub weights: Option<Cow<'a, [f64]>>,
    /// The error for a row whose values overflow.
    pub overflow: Box<dyn Fn(usize) -> Error + Sync + 'a>,
}

impl EncodedRows<'_> {
    /// What the networks learn.
    pub fn learned(&self) -> &Targets<'_> {
        self.rates.as_ref().unwrap_or(self.truth)
    }
}

impl Problem<'_> {
    pub fn has_classes(&self) -> bool {
        matches!(self.training.truth, Targets::Classes(_))
    }

    /// From a target of numbers to what the networks learn.
    pub fn scale(&self, output: usize) -> Scale {
        self.schema.targets.get(output).map_or(Scale::NONE, |target| target.decoding.scale())
    }

    /// The `loss` of each output of each row, given their `sums` before the activation. It is that of
    /// the answer as it would be given, and 0 for a blank target.
    pub fn losses(
        &self,
        loss: Loss,
        sums: &ArrayRef2<f64>,
        targets: &ArrayRef2<f64>,
    ) -> Array2<f64> {
        let (mut outputs, mut targets) = (sums.to_owned(), targets.to_owned());
        if !LossFunction::<f64>::reads_logits(&loss) {
            self.head.activation.forward(sums, &mut outputs);
        }
        for (output, target) in self.schema.targets.iter().enumerate() {
            let (scale, mut outputs) = (self.scale(output), outputs.column_mut(output));
            if is_deviance(loss) {
                let mean = |value| Link::Log { knee: None }.target(value, scale);
                let least = (LEAST_MEAN * mean(self.baseline[output])).max(f64::MIN_POSITIVE);
                outputs.mapv_inplace(|sum| mean(sum).clamp(least, f64::INFINITY).ln());
                targets.column_mut(output).mapv_inplace(mean);
            } else if let (
                Decoding::Number(_),
                Domain::Amount | Domain::Share | Domain::Percentage,
            ) = (&target.decoding, target.domain)
            {
                let [least, greatest] = target.domain.ends().map(scale.apply());
                outputs.mapv_inplace(|output| output.clamp(least, greatest));
            }
        }
        let [mut terms, mut slopes] = [(); 2].map(|()| Array2::zeros(sums.dim()));
        loss.evaluate(&outputs, &targets, &mut terms, &mut slopes);
        terms.zip_mut_with(&targets, |term, t| *term = if t.is_nan() { 0.0 } else { *term });
        terms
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
        let EncodedRows { rows, cells, truth, overflow, .. } = self.held_out();
        let rows = RowSet::Picked(places.iter().map(|place| rows.get(place - first)).collect());
        let answers = model.answers(sums, cells, &rows).map_err(overflow)?;
        let evaluation = model.score(truth, &rows, &Answered::new(model, truth, &rows, &answers));
        Ok((rows, answers, evaluation))
    }
}
