//! From a model's errors on held-out rows to its intervals.

use ndarray::{Array2, Axis};
use nn_core::{Activation, Loss};
use nn_data::Split;

use super::Plan;
use super::trained::HeldOut;
use crate::device::OpenDevice;
use crate::recipe::problem::{EncodedRows, Problem};
use crate::recipe::{Context, Ensemble, Mixture, repeat};
use crate::target::head::Head;
use crate::target::interval::ratios;
use crate::target::spread::{Growth, SpreadBlend};
use crate::validation::folds::{Fold, Folds};
use crate::{Decoding, Domain, ErrorQuantiles, Model, Result, RowSet, Scale, Settings, Targets};

/// Networks for the spread need this many held-out rows, and gain little from more than the most.
const FEWEST_ROWS: usize = 150;
const MOST_ROWS: usize = 10_000;
const MOST_TARGETS: usize = 32;
const FOLDS: usize = 3;
/// The size of an error varies about as much as it is large, which is the gamma distribution's power of 2.
const LOSS: Loss = Loss::Tweedie { power: 1.8 };

impl Plan<'_> {
    /// Gives a `model` of numbers intervals that hold the errors of the `held` rows. Networks for the
    /// spread are tried if there is a `context` to train them in.
    pub(super) fn fit_intervals(
        &self,
        context: Option<Context>,
        model: &mut Model,
        held: &HeldOut,
    ) -> Result<()> {
        let truth = &self.validation.as_ref().unwrap_or(&self.training).examples.truth;
        if let Targets::Classes(_) = truth {
            return Ok(());
        }
        let (answers, mut errors, mut growth) = (&held.answers, held.errors(truth), Vec::new());
        for (answers, mut errors) in answers.columns().into_iter().zip(errors.columns_mut()) {
            let own = Growth::fit(&answers, &errors);
            errors.zip_mut_with(&answers, |error, &answer| *error /= own.at(answer));
            growth.push(own);
        }
        let Some(mut quantiles) = ErrorQuantiles::new(ratios(answers, &errors), growth) else {
            return Ok(());
        };
        let sample = RowSet::All(held.rows.len()).sample(MOST_ROWS);
        let is_worth_trying = sample.len() >= FEWEST_ROWS && answers.ncols() <= MOST_TARGETS;
        if let Some(context) = context.filter(|_| is_worth_trying)
            && let Some(spread) = self.fit_spread(context, model, held, &sample, &errors)?
        {
            // Each row is divided by a spread that was fitted without it.
            let places = Vec::from_iter(sample.at(&spread.held).iter());
            let errors =
                errors.select(Axis(0), &places) / spread.held_sums.mapv(SpreadBlend::bounded);
            let ratios = ratios(&answers.select(Axis(0), &places), &errors);
            let Mixture { members, weights, bias, .. } = spread.mixture;
            model.spread =
                quantiles.add_spread(SpreadBlend { weights, bias }, ratios).map(|()| members);
        }
        model.description.intervals = Some(quantiles);
        Ok(())
    }

    /// Networks that learn the sizes of these `errors`, over their mean, from a `sample` of the `held` rows.
    fn fit_spread(
        &self,
        context: Context,
        model: &Model,
        held: &HeldOut,
        sample: &RowSet,
        errors: &Array2<f64>,
    ) -> Result<Option<Ensemble>> {
        let dataset = self.validation.as_ref().unwrap_or(&self.training);
        let (rows, all) =
            (RowSet::Picked(sample.of(&held.rows).into()), dataset.examples.table.rows());
        let mut columns = Vec::new();
        for errors in errors.columns() {
            let mut sizes = vec![f64::NAN; all];
            rows.iter().zip(sample.iter()).for_each(|(row, at)| sizes[row] = errors[at].abs());
            let mean = crate::target::numbers::mean(&sizes, &rows, None);
            if !mean.is_normal() {
                return Ok(None);
            }
            columns.push(sizes.into_iter().map(|size| size / mean).collect());
        }
        let (outputs, truth) = (columns.len(), &Targets::Numbers(columns));
        let mut schema = model.description.schema.clone();
        for target in &mut schema.targets {
            (target.decoding, target.domain) = (Decoding::Number(Scale::NONE), Domain::Amount);
        }
        let Settings { seed, threads, .. } = *self.settings;
        let splits =
            Split::folds(&Vec::from_iter(0..rows.len()), &vec![(); rows.len()], FOLDS, seed);
        // Weights tell a trainer that targets may be blank.
        let weights = (outputs > 1).then(|| vec![1.0; all].into());
        let problem = &Problem {
            training: EncodedRows {
                rows: &rows,
                truth,
                rates: None,
                weights,
                ..dataset.encoded(&schema)
            },
            validation: None,
            schema: &schema,
            features: schema.features(),
            folds: &Folds::of(splits.into_iter().map(Fold::from).collect()),
            head: Head {
                activation: Activation::Identity,
                loss: LOSS,
                outputs,
                link: SpreadBlend::LINK,
                other_link: None,
            },
            baseline: vec![1.0; outputs].into(),
            extrapolates: false,
            in_logarithms: None,
        };
        let (settings, device) =
            (&Settings { seed, threads, ..Settings::default() }, &OpenDevice::default());
        repeat::spread(
            Context { problem, settings, device, ..context },
            model.description.precision,
        )
    }
}
