//! Whether a [smooth] fit replaces the blend.
//!
//! A short probe shows whether it can win, and whether on the columns as they are or on their
//! logarithms. If so, it is trained on, and compared with the blend on the same held-out rows.

use ndarray::{Array1, Array2, Axis};
use nn_core::{Float, LevenbergMarquardt, Network};

use super::blend::Scorer;
use super::candidate::Candidate;
use super::config::Config;
use super::data::Data;
use super::problem::Problem;
use super::runaway::{Surroundings, disagreement};
use super::scheduler::Request;
use super::smooth::{self, FEW_ROWS};
use super::{Context, Ensemble, Stored};
use crate::{Decoding, Finding, Precision, Result, RowSet, Run, Target};

/// The multiply-adds that a probe may take on data that the blend finds noisy.
const PROBE_WORK: f64 = 1e10;
const PROBE_ITERATIONS: usize = 30;
/// Data counts as exact if the probe leaves less than this share of the guess's loss.
const EXACT: f64 = 2e-4;
/// A lead of this many standard errors is no luck, however small.
const CLEAR_LEAD: f64 = 2.0;
/// More rows than this add few digits to so small a network.
pub(super) const MOST_ROWS: usize = 20_000;
/// With more parameters, an iteration is too dear for the chance of a gain.
const MOST_PARAMETERS: usize = 1500;

/// The smooth network if it beats `blend`, whose held-out loss is `unexplained` times the guess's.
pub(super) fn challenge(context: Context, blend: Ensemble, unexplained: f64) -> Result<Ensemble> {
    let rows = context.problem.folds.all[0].train.len();
    if !smooth::is_allowed(context) || context.is_over() {
        return Ok(blend);
    }
    let noisy = smooth::config_for_noise(context, rows.min(MOST_ROWS));
    let Ok(config) = noisy.settled(context) else { return Ok(blend) };
    // The dearer the probe, the less noise the blend must have found. On few rows, or on targets that
    // span decades, a blend is poor even without noise.
    let work = PROBE_ITERATIONS as f64
        * LevenbergMarquardt::work_per_iteration(&config.widths(context.problem), rows);
    let spans_decades = context.problem.in_logarithms.as_deref().is_some_and(has_log_target);
    let most_unexplained = match (work <= PROBE_WORK, spans_decades) {
        _ if rows < FEW_ROWS => 0.9,
        (true, true) => 0.9,
        (true, false) | (false, true) => 0.2,
        (false, false) => 0.01,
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
    let logarithms = smooth.problem(context.problem).schema.logarithms();
    smooth.notes.push(Finding::SmoothFit { is_linear, logarithms }.decision());
    Ok(smooth)
}

fn has_log_target(problem: &Problem) -> bool {
    problem.schema.targets.iter().any(|it| matches!(it.decoding, Decoding::Logarithm(_)))
}

fn contest<F: Stored>(
    context: Context,
    curve: Config,
    blend: &Ensemble,
) -> Result<Option<Ensemble>> {
    let (plain, folds) = (Data::<F>::new(context)?, smooth::folds(context, MOST_ROWS));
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

    let try_on = |data: &Data<F>| {
        let context = Context { problem: data.problem, ..context };
        context.train("trying a smooth fit", data, &folds[..1], &requests(&probe))
    };
    let (mut data, mut probes) = (&plain, try_on(&plain)?);
    // A validation table may hold targets that have no logarithm.
    let logged = context.problem.in_logarithms.as_deref();
    let logged = logged.and_then(|problem| Data::<F>::new(Context { problem, ..context }).ok());
    if let Some(logged) = logged.as_ref().filter(|_| !context.is_over()) {
        let others = try_on(logged)?;
        if surprise(logged, &others) < surprise(data, &probes) {
            (data, probes) = (logged, others);
        }
    }
    let context = Context { problem: data.problem, ..context };
    let in_plain_units = |it: &Candidate<F>| {
        translated(data, plain.problem, it.held_sums() + balancing_steps(data, it))
    };
    // Shuffled rows do not show how a fit fares beyond them, where a blend is the safer.
    let margin = if plain.problem.extrapolates { 0.5 } else { 1.0 };
    let scorer = Scorer::new(&plain, &folds[0].held);
    let to_beat = scorer.loss(&blend.held_sums);
    if probes.iter().all(|probe| scorer.loss(&in_plain_units(probe)) > 1.1 * margin * to_beat) {
        return Ok(None);
    }

    let own = Scorer::new(data, &folds[0].held);
    let is_exact = own.loss(&probes[0].held_sums()) < EXACT * own.guess_loss();
    let exact = smooth::config(context, folds[0].train.len()).settled(context);
    let curve =
        exact.ok().filter(|_| is_exact).map_or(curve, |exact| Config { skips_marks, ..exact });
    let (trial, folds) = smooth::for_folds(context, &curve, &folds);
    let mut tried = context.train("fitting", data, folds, &requests(&trial))?;
    let scorer = Scorer::new(&plain, &tried[0].held());
    let sums = Vec::from_iter(tried.iter().map(in_plain_units));
    let losses = Vec::from_iter(sums.iter().map(|sums| scorer.loss(sums)));
    let to_beat = scorer.loss(&blend.held_sums);
    // A line that is as good is better, since it holds beyond the training range. A network must
    // win by more than luck would give it.
    let as_good = to_beat.min(1.05 * losses[0].max(1e-14 * scorer.guess_loss()));
    let is_sure = margin == 1.0 && scorer.lead(&sums[0], &blend.held_sums) > CLEAR_LEAD;
    let is_clear = is_sure || losses[0] <= 0.95 * margin * to_beat;
    let (config, candidate) = match losses[..] {
        [_, line_loss] if line_loss <= as_good => (&line, tried.remove(1)),
        _ if is_clear => (&curve, tried.remove(0)),
        _ => return Ok(None),
    };
    let steps = balancing_steps(data, &candidate);
    let surroundings = Surroundings::new(data);
    let answers = |network: &Network<F>| -> Result<_> {
        Ok(translated(data, plain.problem, surroundings.outputs(network)?))
    };
    let of_folds = candidate.networks.iter().map(answers).collect::<Result<Vec<_>>>()?;
    let mean = of_folds.iter().skip(1).fold(of_folds[0].clone(), |sum, it| sum + it)
        / of_folds.len() as f64;
    let scatter =
        of_folds.iter().map(|it| disagreement(it, &mean)).sum::<f64>() / of_folds.len() as f64;
    let is_tame = |network: &Network<F>| Ok(disagreement(&answers(network)?, &mean) <= to_beat);
    if scatter > to_beat {
        return Ok(None);
    }
    let mut smooth = smooth::finish(context, data, config, candidate, MOST_ROWS, &is_tame)?;
    smooth.is_logarithmic = !std::ptr::eq(data, &plain);
    smooth.shift(&steps);
    Ok(Some(smooth))
}

/// The mean negative log-likelihood of the held-out targets under the best of the `candidates`, if its
/// errors are normal on the scale that it was fitted on. Up to a constant, that is the sum over the
/// targets of `ln(RMSE) + mean ln(dy / d output)`, which compares across scales.
fn surprise<F: Float>(data: &Data<F>, candidates: &[Candidate<F>]) -> f64 {
    let targets = data.targets(&candidates[0].held());
    let of_candidate = |candidate: &Candidate<F>| {
        let errors = candidate.held_sums() - &targets;
        let of_target = |(output, target): (usize, &Target)| {
            let (scale, errors) = (target.decoding.scale(), mean(errors.column(output).pow2()));
            let log_slope = match target.decoding {
                Decoding::Logarithm(_) => {
                    mean(targets.column(output).to_owned()) * scale.unit + scale.offset
                }
                _ => 0.0,
            };
            (errors.sqrt() * scale.unit).ln() + log_slope
        };
        let terms = data.problem.schema.targets.iter().enumerate().map(of_target);
        terms.filter(|term| term.is_finite()).sum()
    };
    candidates.iter().map(of_candidate).fold(f64::INFINITY, f64::min)
}

/// Of the values that are not blank.
fn mean(values: Array1<f64>) -> f64 {
    let filled = values.iter().filter(|value| !value.is_nan());
    filled.clone().sum::<f64>() / filled.count() as f64
}

/// What to add to each output so that the held-out answers add up to their targets. The mean of a
/// logarithm alone would give a median.
fn balancing_steps<F: Float>(data: &Data<F>, candidate: &Candidate<F>) -> Array1<f64> {
    let (targets, sums) = (data.targets(&candidate.held()), candidate.held_sums());
    // An answer beside a blank does not count either.
    let sums = sums + &targets * 0.0;
    let step = |(output, target): (usize, &Target)| {
        let Decoding::Logarithm(scale) = target.decoding else { return 0.0 };
        let [truth, answers] =
            [&targets, &sums].map(|it| mean(it.column(output).mapv(|it| (it * scale.unit).exp())));
        Some((truth / answers).ln() / scale.unit).filter(|it| it.is_finite()).unwrap_or_default()
    };
    data.problem.schema.targets.iter().enumerate().map(step).collect()
}

/// The `sums` of the problem that `data` holds, as the `plain` one would have them.
fn translated<F: Float>(data: &Data<F>, plain: &Problem, mut sums: Array2<f64>) -> Array2<f64> {
    let targets = data.problem.schema.targets.iter().zip(&plain.schema.targets);
    for (mut sums, (from, to)) in sums.axis_iter_mut(Axis(1)).zip(targets) {
        if from.decoding != to.decoding {
            sums.mapv_inplace(|sum| to.decoding.encode(from.decoding.decode(sum)));
        }
    }
    sums
}
