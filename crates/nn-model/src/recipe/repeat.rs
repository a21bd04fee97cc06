//! Networks that are trained once the model is: to score it on other splits, and for its intervals.

use super::blend::Scorer;
use super::config::Config;
use super::data::Data;
use super::scheduler::Request;
use super::{Context, Ensemble, Stored, auto, contest, smooth};
use crate::{Precision, Result};

/// The networks of a spread must beat a constant one by this many standard errors.
const CLEAR_LEAD: f64 = 1.0;

/// The kinds that have weight in an ensemble, and those weights.
#[derive(Clone, Debug, Default)]
pub(crate) struct Kinds(pub(super) Vec<Config>, pub(super) Vec<f64>);

impl Kinds {
    /// These kinds with their weights, trained anew on the folds of the context's problem, as the stage
    /// called `name`. A lone fold gets this many networks of `each`. `None` if the run ends first.
    pub fn repeat(
        &self,
        context: Context,
        name: &str,
        each: usize,
        precision: Precision,
    ) -> Result<Option<Ensemble>> {
        match precision {
            _ if context.is_over() => Ok(None),
            Precision::F64 => self.repeat_in::<f64>(context, name, each),
            _ => self.repeat_in::<f32>(context, name, each),
        }
    }

    fn repeat_in<F: Stored>(
        &self,
        context: Context,
        name: &str,
        each: usize,
    ) -> Result<Option<Ensemble>> {
        let (Self(configs, weights), data) = (self, Data::<F>::new(context)?);
        let is_smooth = configs[0].is_second_order();
        let folds = smooth::folds(context, if is_smooth { contest::MOST_ROWS } else { usize::MAX });
        let request =
            |it| Request::new(it, if is_smooth || Config::is_linear(it) { 1 } else { each });
        let requests = Vec::from_iter(configs.iter().map(request));
        let candidates = context.train(name, &data, &folds, &requests)?;
        let is_whole = candidates.len() == configs.len() && !context.is_over();
        Ok(is_whole.then(|| Ensemble::blend(context.problem, candidates, configs, weights)))
    }
}

/// Small networks for a problem whose targets are the sizes of errors, if they beat a constant.
pub(crate) fn spread(context: Context, precision: Precision) -> Result<Option<Ensemble>> {
    match precision {
        _ if context.is_over() => Ok(None),
        Precision::F64 => spread_in::<f64>(context),
        _ => spread_in::<f32>(context),
    }
}

fn spread_in<F: Stored>(context: Context) -> Result<Option<Ensemble>> {
    let (data, folds) = (Data::<F>::new(context)?, &context.problem.folds.all);
    let config = Config {
        name: "spread",
        hidden: vec![16],
        is_conditioned: true,
        learning_rate: 0.02,
        weight_decay: Some(0.1),
        sparsity: 0.2,
        ..auto::descent(folds[0].train.len(), 6.0, 200)
    };
    let candidate =
        context.train_one("fitting intervals", &data, folds, Request::new(&config, 1))?;
    let scorer = Scorer::new(&data, &candidate.held());
    let weights = scorer.weights(&[candidate.held_sums()]);
    let ensemble = Ensemble::blend(context.problem, vec![candidate], &[config], &weights);
    let constant = &ensemble.held_sums * 0.0 + &context.problem.baseline;
    let is_clear = scorer.lead(&ensemble.held_sums, &constant) > CLEAR_LEAD;
    Ok((is_clear && !context.is_over()).then_some(ensemble))
}
