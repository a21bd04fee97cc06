//! One small network fitted by a second-order method, for data with little noise.
//!
//! A short probe shows whether it can beat the blend. If so, it is trained on, scored on held-out
//! rows, and at last continued on all rows, since each row that is held out costs digits.

use nn_core::{Activation, Initializer, LevenbergMarquardt, Loss};

use super::blend::Judge;
use super::candidate::Candidate;
use super::data::Data;
use super::design::Design;
use super::scheduler::Order;
use super::{Context, Ensemble, Stored};
use crate::plan::folds::Fold;
use crate::{Method, Note, Plan, Precision, Result, Run};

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
pub(super) fn design(plan: &Plan, rows: usize) -> Design {
    shaped(plan, rows, if rows < FEW_ROWS { &[8, 8] } else { &[12, 12, 12] }, Activation::Silu)
}

/// Where there is noise, a shallower network of bounded units follows less of it.
fn design_for_noise(plan: &Plan, rows: usize) -> Design {
    shaped(plan, rows, if rows < FEW_ROWS { &[8, 8] } else { &[16, 16] }, Activation::Tanh)
}

fn shaped(plan: &Plan, rows: usize, hidden: &[usize], activation: Activation) -> Design {
    let usual = match plan.settings.activations.len() {
        0 | 1 => hidden.to_vec(),
        layers => vec![hidden[0]; layers],
    };
    let mut design = Design {
        name: "smooth",
        hidden: plan.settings.hidden.clone().unwrap_or(usual),
        activation,
        initializer: Some(Initializer::XavierUniform),
        method: plan.settings.optimizer.unwrap_or(Method::LevenbergMarquardt),
        ..Design::BARE
    };
    let most = if design.method == Method::Lbfgs { 10 * MOST_ITERATIONS } else { MOST_ITERATIONS };
    design.epochs = ((STAGE_WORK / design.work_per_epoch(&design.widths(plan), rows)) as usize)
        .clamp(FEWEST_ITERATIONS, most);
    design
}

/// Whether the task is one for least squares, and no setting asks for another way.
pub(super) fn is_allowed(plan: &Plan) -> bool {
    let it = plan.settings;
    let is_set = it.optimizer.is_some() || it.weight_decay.is_some() || it.patience.is_some();
    plan.schema.labels().is_none()
        && matches!(plan.head.loss, Loss::Squared | Loss::SummedSquared)
        && !(is_set || it.needs_descent() || it.bins.is_some_and(|bins| bins > 1))
}

/// The smooth network if it beats `blend`, whose held-out loss is `unexplained` times the guess's.
pub(super) fn challenge(context: Context, blend: Ensemble, unexplained: f64) -> Result<Ensemble> {
    let (plan, rows) = (context.plan, context.plan.folds.all[0].train.len());
    if !is_allowed(plan) || context.is_over() {
        return Ok(blend);
    }
    let Ok(design) =
        design_for_noise(plan, rows.min(MOST_ROWS)).overruled(plan.settings).narrowed(plan)
    else {
        return Ok(blend);
    };
    // The dearer the probe, the less noise the blend must have found. On few rows a blend is poor
    // even without noise.
    let work = PROBE_ITERATIONS as f64
        * LevenbergMarquardt::work_per_iteration(&design.widths(plan), rows);
    let most_unexplained = match rows {
        ..FEW_ROWS => 0.9,
        _ if work <= PROBE_WORK => 0.2,
        _ => 0.01,
    };
    if design.parameters(plan) > MOST_PARAMETERS || unexplained > most_unexplained {
        return Ok(blend);
    }
    let won = match plan.settings.precision {
        Some(Precision::F32) => contest::<f32>(context, design, &blend),
        _ => contest::<f64>(context, design, &blend),
    }?;
    let Some(mut smooth) = won else { return Ok(blend) };
    smooth.runs.extend(blend.runs.into_iter().map(|run| Run { weight: 0.0, ..run }));
    let kind = if smooth.runs[0].hidden.is_empty() { "a linear fit" } else { "one small network" };
    smooth.notes.push(Note::decision(format!(
        "model: {kind} by Levenberg-Marquardt, as it beat a blend on held-out rows (--optimizer adam overrides)"
    )));
    Ok(smooth)
}

fn contest<F: Stored>(
    context: Context,
    curve: Design,
    blend: &Ensemble,
) -> Result<Option<Ensemble>> {
    let plan = context.plan;
    let (data, folds) = (Data::<F>::new(plan)?, folds(plan, MOST_ROWS));
    let probe = Design { epochs: curve.epochs.min(PROBE_ITERATIONS), ..curve.clone() };
    let line = Design { name: "line", hidden: Vec::new(), ..probe.clone() };
    let is_shaped = plan.settings.hidden.is_some() || !plan.settings.activations.is_empty();
    let orders = |curve| {
        let designs = [curve].into_iter().chain((!is_shaped).then_some(&line));
        Vec::from_iter(designs.map(|design| Order::new(design, 1)))
    };

    let probes = context.train("trying a smooth fit", &data, &folds[..1], &orders(&probe))?;
    let judge = Judge::new(plan, &data, &folds[0].held);
    let to_beat = judge.loss(&blend.held_sums);
    if probes.iter().all(|probe| judge.loss(&probe.held_sums()) > 1.1 * to_beat) {
        return Ok(None);
    }

    let is_exact = judge.loss(&probes[0].held_sums()) < EXACT * judge.guess_loss();
    let exact = design(plan, folds[0].train.len()).overruled(plan.settings).narrowed(plan);
    let curve = exact.ok().filter(|_| is_exact).unwrap_or(curve);
    let (trial, folds) = for_folds(plan, &curve, &folds);
    let mut tried = context.train("fitting", &data, folds, &orders(&trial))?;
    let judge = Judge::new(plan, &data, &tried[0].held());
    let losses = Vec::from_iter(tried.iter().map(|candidate| judge.loss(&candidate.held_sums())));
    let to_beat = judge.loss(&blend.held_sums);
    // A line that is as good is better, since it holds beyond the training range. A network must
    // win by more than luck would give it.
    let as_good = to_beat.min(1.05 * losses[0].max(1e-14 * judge.guess_loss()));
    let (design, candidate) = match losses[..] {
        [_, line_loss] if line_loss <= as_good => (&line, tried.remove(1)),
        [curve_loss, ..] if curve_loss <= 0.95 * to_beat => (&curve, tried.remove(0)),
        _ => return Ok(None),
    };
    finish(context, &data, design, candidate, MOST_ROWS).map(Some)
}

/// The smooth network with no contest, because the settings name its method.
pub(super) fn train<F: Stored>(context: Context) -> Result<Ensemble> {
    let plan = context.plan;
    let mut design = design(plan, plan.folds.all[0].train.len());
    // L-BFGS has no regularisation of its own.
    design.keeps_best = design.method == Method::Lbfgs;
    let design = design.overruled(plan.settings).narrowed(plan)?;
    let (data, folds) = (Data::<F>::new(plan)?, folds(plan, usize::MAX));
    let (trial, folds) = for_folds(plan, &design, &folds);
    let candidate = context.train_one("fitting", &data, folds, Order::new(&trial, 1))?;
    finish(context, &data, &design, candidate, usize::MAX)
}

/// The plan's folds, each with at most `most_rows` to train on.
fn folds(plan: &Plan, most_rows: usize) -> Vec<Fold> {
    let thin = |fold: &Fold| Fold { train: fold.train.sample(most_rows), held: fold.held.clone() };
    plan.folds.all.iter().map(thin).collect()
}

/// The folds that it takes to score a fit, and `design` with its iterations shared among them.
fn for_folds<'f>(plan: &Plan, design: &Design, folds: &'f [Fold]) -> (Design, &'f [Fold]) {
    // Unless one is trained on with all rows, the folds' networks together are the model.
    let needed = match design.keeps_best {
        true => folds.len(),
        false => ENOUGH_HELD.div_ceil(folds[0].held.len().max(1)).min(folds.len()),
    };
    let shared = (design.epochs / folds.len()).max(FEWEST_ITERATIONS);
    (Design { epochs: plan.settings.epochs.unwrap_or(shared), ..design.clone() }, &folds[..needed])
}

/// The first of the candidate's networks continued on all rows, or else their mean.
fn finish<F: Stored>(
    context: Context,
    data: &Data<F>,
    design: &Design,
    mut candidate: Candidate<F>,
    most_rows: usize,
) -> Result<Ensemble> {
    let plan = context.plan;
    if plan.folds.split.is_some() {
        let loss = Judge::new(plan, data, &candidate.held()).loss(&candidate.held_sums());
        candidate.run.held_out_loss = Some(loss).filter(|loss| loss.is_finite());
    }
    candidate.truncate(design.room(plan));
    // Where held-out rows stopped the fit, the mean of the folds' networks is the safer model.
    let wants_refit = plan.folds.must_refit || (plan.folds.may_refit && !design.keeps_best);
    if !wants_refit || plan.folds.split.is_none() || context.is_over() {
        return Ok(candidate.into_mean());
    }
    let whole = Fold::whole(plan.training.examples.rows.len());
    let whole = [Fold { train: whole.train.sample(most_rows), ..whole }];
    let again = design.for_refit(&candidate.run);
    let order = match design.keeps_best {
        true => Order::new(&again, 1),
        false => Order::continuing(design, &candidate.networks[..1]),
    };
    let refitted = context.train_one("fitting on all rows", data, &whole, order)?;
    let (members, rows) = (F::members(refitted.networks), whole[0].train.len());
    Ok(Ensemble { members, weights: vec![1.0], rows, ..candidate.into_mean() })
}
