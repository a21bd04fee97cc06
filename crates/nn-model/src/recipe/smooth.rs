//! One small network fitted by a second-order method, for data with little noise.
//!
//! A short probe shows whether it can beat the blend. If so, it is trained on, scored on held-out
//! rows, and at last continued on all rows, since each row that is held out costs digits.

use nn_core::{Activation, Initializer, LevenbergMarquardt, Loss};

use super::blend::Scorer;
use super::candidate::Candidate;
use super::config::Config;
use super::data::Data;
use super::scheduler::Request;
use super::{Context, Ensemble, Stored};
use crate::validation::folds::Fold;
use crate::{Finding, Method, Precision, Result, RowSet, Run};

/// The multiply-adds that each of the two long stages may take, and that the probe may.
const STAGE_WORK: f64 = 8e10;
const PROBE_WORK: f64 = 1e10;
const PROBE_ITERATIONS: usize = 30;
const FEWEST_ITERATIONS: usize = 50;
const MOST_ITERATIONS: usize = 400;
/// Fewer rows get a smaller network.
const FEW_ROWS: usize = 200;
/// Data counts as exact if the probe leaves less than this share of the guess's loss.
const EXACT: f64 = 2e-4;
/// More rows than this add few digits to so small a network.
const MOST_ROWS: usize = 20_000;
/// A score from this many held-out rows is not worth another fold.
const ENOUGH_HELD: usize = 3000;
/// With more parameters, an iteration is too dear for the chance of a gain.
const MOST_PARAMETERS: usize = 1500;

/// The network and the iterations that suit this many rows of exact data.
pub(super) fn config(context: Context, rows: usize) -> Config {
    shaped(context, rows, if rows < FEW_ROWS { &[8, 8] } else { &[12, 12, 12] }, Activation::Silu)
}

/// Where there is noise, a shallower network of bounded units follows less of it.
fn config_for_noise(context: Context, rows: usize) -> Config {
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

/// The smooth network if it beats `blend`, whose held-out loss is `unexplained` times the guess's.
pub(super) fn challenge(context: Context, blend: Ensemble, unexplained: f64) -> Result<Ensemble> {
    let rows = context.problem.folds.all[0].train.len();
    if !is_allowed(context) || context.is_over() {
        return Ok(blend);
    }
    let noisy = config_for_noise(context, rows.min(MOST_ROWS));
    let Ok(config) = noisy.settled(context) else { return Ok(blend) };
    // The dearer the probe, the less noise the blend must have found. On few rows a blend is poor
    // even without noise.
    let work = PROBE_ITERATIONS as f64
        * LevenbergMarquardt::work_per_iteration(&config.widths(context.problem), rows);
    let most_unexplained = match rows {
        ..FEW_ROWS => 0.9,
        _ if work <= PROBE_WORK => 0.2,
        _ => 0.01,
    };
    if config.parameters(context.problem) > MOST_PARAMETERS || unexplained > most_unexplained {
        return Ok(blend);
    }
    let won = match context.settings.precision {
        Some(Precision::F32) => contest::<f32>(context, config, &blend),
        _ => contest::<f64>(context, config, &blend),
    }?;
    let Some(mut smooth) = won else { return Ok(blend) };
    smooth.runs.extend(blend.runs.into_iter().map(|run| Run { weight: 0.0, ..run }));
    let is_linear = smooth.runs[0].hidden.is_empty();
    smooth.notes.push(Finding::SmoothFit { is_linear }.decision());
    Ok(smooth)
}

fn contest<F: Stored>(
    context: Context,
    curve: Config,
    blend: &Ensemble,
) -> Result<Option<Ensemble>> {
    let (data, folds) = (Data::<F>::new(context)?, folds(context, MOST_ROWS));
    // A few rows that lack an input are too few to learn from, and least squares would bend to them.
    let rows = context.problem.training.rows.len();
    let marked = rows - context.problem.unmarked(&RowSet::All(rows)).len();
    let skips_marks = (1..=rows / 20).contains(&marked);
    let curve = Config { skips_marks, ..curve };
    let probe = Config { epochs: curve.epochs.min(PROBE_ITERATIONS), ..curve.clone() };
    let line = Config { name: "line", hidden: Vec::new(), ..probe.clone() };
    let is_shaped = context.settings.hidden.is_some() || !context.settings.activations.is_empty();
    let requests = |curve| {
        let configs = [curve].into_iter().chain((!is_shaped).then_some(&line));
        Vec::from_iter(configs.map(|config| Request::new(config, 1)))
    };

    let probes = context.train("trying a smooth fit", &data, &folds[..1], &requests(&probe))?;
    let scorer = Scorer::new(&data, &folds[0].held);
    let to_beat = scorer.loss(&blend.held_sums);
    if probes.iter().all(|probe| scorer.loss(&probe.held_sums()) > 1.1 * to_beat) {
        return Ok(None);
    }

    let is_exact = scorer.loss(&probes[0].held_sums()) < EXACT * scorer.guess_loss();
    let exact = config(context, folds[0].train.len()).settled(context);
    let curve =
        exact.ok().filter(|_| is_exact).map_or(curve, |exact| Config { skips_marks, ..exact });
    let (trial, folds) = for_folds(context, &curve, &folds);
    let mut tried = context.train("fitting", &data, folds, &requests(&trial))?;
    let scorer = Scorer::new(&data, &tried[0].held());
    let losses = Vec::from_iter(tried.iter().map(|candidate| scorer.loss(&candidate.held_sums())));
    let to_beat = scorer.loss(&blend.held_sums);
    // A line that is as good is better, since it holds beyond the training range. A network must
    // win by more than luck would give it.
    let as_good = to_beat.min(1.05 * losses[0].max(1e-14 * scorer.guess_loss()));
    let (config, candidate) = match losses[..] {
        [_, line_loss] if line_loss <= as_good => (&line, tried.remove(1)),
        [curve_loss, ..] if curve_loss <= 0.95 * to_beat => (&curve, tried.remove(0)),
        _ => return Ok(None),
    };
    finish(context, &data, config, candidate, MOST_ROWS).map(Some)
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
    finish(context, &data, &config, candidate, usize::MAX)
}

/// The problem's folds, each with at most `most_rows` to train on.
fn folds(context: Context, most_rows: usize) -> Vec<Fold> {
    context.problem.folds.all.iter().map(|fold| fold.thinned(most_rows)).collect()
}

/// The folds that it takes to score a fit, and `config` with its iterations shared among them.
fn for_folds<'f>(context: Context, config: &Config, folds: &'f [Fold]) -> (Config, &'f [Fold]) {
    // Unless one is trained on with all rows, the folds' networks together are the model.
    let needed = match config.keeps_best {
        true => folds.len(),
        false => ENOUGH_HELD.div_ceil(folds[0].held.len().max(1)).min(folds.len()),
    };
    let shared = (config.epochs / folds.len()).max(FEWEST_ITERATIONS);
    let epochs = context.settings.epochs.unwrap_or(shared);
    (Config { epochs, ..config.clone() }, &folds[..needed])
}

/// The first of the candidate's networks continued on all rows, or else their mean.
fn finish<F: Stored>(
    context: Context,
    data: &Data<F>,
    config: &Config,
    mut candidate: Candidate<F>,
    most_rows: usize,
) -> Result<Ensemble> {
    let folds = context.problem.folds;
    if folds.split.is_some() {
        let loss = Scorer::new(data, &candidate.held()).loss(&candidate.held_sums());
        candidate.run.held_out_loss = Some(loss).filter(|loss| loss.is_finite());
    }
    candidate.truncate(config.room(context));
    // Where held-out rows stopped the fit, the mean of the folds' networks is the safer model.
    let wants_refit = folds.must_refit || (folds.may_refit && !config.keeps_best);
    if !wants_refit || folds.split.is_none() || context.is_over() {
        return Ok(candidate.into_mean());
    }
    let whole = [Fold::whole(context.problem.training.rows.len()).thinned(most_rows)];
    let again = config.for_refit(&candidate.run);
    let request = match config.keeps_best {
        true => Request::new(&again, 1),
        false => Request::continuing(config, &candidate.networks[..1]),
    };
    let refitted = context.train_one("fitting on all rows", data, &whole, request)?;
    let (members, rows) = (F::members(refitted.networks), whole[0].train.len());
    Ok(Ensemble { members, weights: vec![1.0], rows, ..candidate.into_mean() })
}
