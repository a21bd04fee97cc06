//! One small network fitted by a second-order method, for data with little noise.
//!
//! It is trained, scored on held-out rows, and at last continued on all rows, since each row that is held out costs digits.

use nn_core::{Activation, Initializer, Loss, Network};

use super::blend::Scorer;
use super::candidate::Candidate;
use super::config::Config;
use super::data::Data;
use super::scheduler::Request;
use super::{Context, Ensemble, Stored};
use crate::validation::folds::Fold;
use crate::{Method, Result};

/// The multiply-adds that each of the two long stages may take.
const STAGE_WORK: f64 = 8e10;
const FEWEST_ITERATIONS: usize = 50;
const MOST_ITERATIONS: usize = 400;
/// Fewer rows get a smaller network.
pub(super) const FEW_ROWS: usize = 200;
/// A score from this many held-out rows is not worth another fold.
const ENOUGH_HELD: usize = 3000;

/// The network and the iterations that suit this many rows of exact data.
pub(super) fn config(context: Context, rows: usize) -> Config {
    shaped(context, rows, if rows < FEW_ROWS { &[8, 8] } else { &[12, 12, 12] }, Activation::Silu)
}

/// Where there is noise, a shallower network of bounded units follows less of it.
pub(super) fn config_for_noise(context: Context, rows: usize) -> Config {
    shaped(context, rows, if rows < FEW_ROWS { &[8, 8] } else { &[16, 16] }, Activation::Tanh)
}

fn shaped(context: Context, rows: usize, hidden: &[usize], activation: Activation) -> Config {
    let usual = match context.settings.activations.len() {
        0 | 1 => hidden.to_vec(),
        layers => vec![hidden[0]; layers],
    };
    let mut config = Config {
        name: "smooth",
        hidden: context.settings.hidden.clone().unwrap_or(usual),
        activation,
        initializer: Some(Initializer::XavierUniform),
        method: context.settings.optimizer.unwrap_or(Method::LevenbergMarquardt),
        ..Config::BARE
    };
    let most = if config.method == Method::Lbfgs { 10 * MOST_ITERATIONS } else { MOST_ITERATIONS };
    let work = config.work_per_epoch(&config.widths(context.problem), rows);
    config.epochs = ((STAGE_WORK / work) as usize).clamp(FEWEST_ITERATIONS, most);
    config
}

/// Whether the task is one for least squares, and no setting asks for another way.
pub(super) fn is_allowed(context: Context) -> bool {
    let it = context.settings;
    let is_set = it.optimizer.is_some() || it.weight_decay.is_some() || it.patience.is_some();
    !context.problem.has_classes()
        && matches!(context.problem.head.loss, Loss::Squared | Loss::SummedSquared)
        && !(is_set || it.needs_descent() || it.bins.is_some_and(|bins| bins > 1))
}

/// The smooth network with no contest, because the settings name its method.
pub(super) fn train<F: Stored>(context: Context) -> Result<Ensemble> {
    let mut config = config(context, context.problem.folds.all[0].train.len());
    // L-BFGS has no regularisation of its own.
    config.keeps_best = config.method == Method::Lbfgs;
    let config = config.settled(context)?;
    let (data, folds) = (Data::<F>::new(context)?, folds(context, usize::MAX));
    let (trial, folds) = for_folds(context, &config, &folds);
    let candidate = context.train_one("fitting", &data, folds, Request::new(&trial, 1))?;
    finish(context, &data, &config, candidate, usize::MAX, &|_| Ok(true))
}

/// The problem's folds, each with at most `most_rows` to train on.
pub(super) fn folds(context: Context, most_rows: usize) -> Vec<Fold> {
    context.problem.folds.all.iter().map(|fold| fold.thinned(most_rows)).collect()
}

/// The folds that it takes to score a fit, and `config` with its iterations shared among them.
pub(super) fn for_folds<'f>(
    context: Context,
    config: &Config,
    folds: &'f [Fold],
) -> (Config, &'f [Fold]) {
    // Unless one is trained on with all rows, the folds' networks together are the model.
    let needed = match config.keeps_best || context.settings.folds.is_some() {
        true => folds.len(),
        false => ENOUGH_HELD.div_ceil(folds[0].held.len().max(1)).min(folds.len()),
    };
    let shared = (config.epochs / folds.len()).max(FEWEST_ITERATIONS);
    let epochs = context.settings.epochs.unwrap_or(shared);
    (Config { epochs, ..config.clone() }, &folds[..needed])
}

/// The first of the candidate's networks continued on all rows, if it then `is_tame`, or else their mean.
pub(super) fn finish<F: Stored>(
    context: Context,
    data: &Data<F>,
    config: &Config,
    mut candidate: Candidate<F>,
    most_rows: usize,
    is_tame: &dyn Fn(&Network<F>) -> Result<bool>,
) -> Result<Ensemble> {
    let folds = context.problem.folds;
    if folds.split.is_some() {
        let loss = Scorer::new(data, &candidate.held()).loss(&candidate.held_sums());
        candidate.run.held_out_loss = Some(loss).filter(|loss| loss.is_finite());
    }
    candidate.truncate(config.room(context));
    // Where held-out rows stopped the fit, the mean of the folds' networks is the safer model.
    let wants_refit = folds.may_refit && !config.keeps_best;
    if !wants_refit || folds.split.is_none() || context.is_over() {
        return Ok(candidate.into_mean(context.problem, config));
    }
    let whole = [Fold::whole(context.problem.training.rows.len()).thinned(most_rows)];
    let request = Request::continuing(config, &candidate.networks[..1], &[]);
    let refitted = context.train_one("fitting on all rows", data, &whole, request)?;
    if !is_tame(&refitted.networks[0])? {
        return Ok(candidate.into_mean(context.problem, config));
    }
    let Ensemble { mixture, rows, .. } = refitted.into_mean(context.problem, config);
    Ok(Ensemble { mixture, rows, ..candidate.into_mean(context.problem, config) })
}
