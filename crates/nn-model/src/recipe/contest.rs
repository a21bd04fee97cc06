//! Whether a [smooth] fit replaces the blend.
//!
//! A short probe shows whether it can win, and whether on the columns as they are or on their
//! logarithms. If so, it is trained on, and compared with the blend on the same held-out rows.

use nn_core::{LevenbergMarquardt, Network};

use super::blend::Scorer;
use super::candidate::Candidate;
use super::config::Config;
use super::data::Data;
use super::problem::Problem;
use super::runaway::{Surroundings, disagreement};
use super::scales::{balanced_sums, balancing_steps, surprise};
use super::scheduler::Request;
use super::smooth::{self, FEW_ROWS};
use super::{Context, Ensemble, Stored};
use crate::{Decoding, Finding, Precision, Result, RowSet, Run};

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
        (true, false) => 1.0 / 3.0,
        (false, true) => 0.2,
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

fn requests<'c, F: Stored>(
    configs: impl IntoIterator<Item = Option<&'c Config>>,
) -> Vec<Request<'c, F>> {
    configs.into_iter().flatten().map(|config| Request::new(config, 1)).collect()
}

fn contest<F: Stored>(
    context: Context,
    curve: Config,
    blend: &Ensemble,
) -> Result<Option<Ensemble>> {
    let posed = context.problem;
    let (plain, folds) = (Data::<F>::new(context)?, smooth::folds(context, MOST_ROWS));
    // A few rows that lack an input are too few to learn from, and least squares would bend to them.
    let rows = posed.training.rows.len();
    let marked = rows - posed.unmarked(&RowSet::All(rows)).len();
    let skips_marks = (1..=rows / 20).contains(&marked);
    let curve = Config { skips_marks, ..curve };
    let probe = Config { epochs: curve.epochs.min(PROBE_ITERATIONS), ..curve.clone() };
    let is_shaped = context.settings.hidden.is_some() || !context.settings.activations.is_empty();
    let line = (!is_shaped).then(|| Config { name: "line", hidden: Vec::new(), ..probe.clone() });

    let try_on = |data: &Data<F>| {
        let (context, both) =
            (Context { problem: data.problem, ..context }, [Some(&probe), line.as_ref()]);
        context.train("trying a smooth fit", data, &folds[..1], &requests(both))
    };
    let (mut data, mut probes) = (&plain, try_on(&plain)?);
    // A validation table may hold targets that have no logarithm.
    let logged = posed.in_logarithms.as_deref();
    let logged = logged.and_then(|problem| Data::<F>::new(Context { problem, ..context }).ok());
    if let Some(logged) = logged.as_ref().filter(|_| !context.is_over()) {
        let others = try_on(logged)?;
        if surprise(logged, &others) < surprise(data, &probes) {
            (data, probes) = (logged, others);
        }
    }
    let context = Context { problem: data.problem, ..context };
    // Shuffled rows do not show how a curve fares beyond them, where a blend is the safer.
    let margin = if posed.extrapolates { 0.5 } else { 1.0 };
    let scorer = Scorer::new(&plain, &folds[0].held);
    let near = 1.1 * scorer.loss(&blend.held_sums);
    let loss = |it| scorer.loss(&balanced_sums(data, posed, it));
    let line_may_win = probes.get(1).is_some_and(|it| loss(it) <= near);
    let curve_may_win = loss(&probes[0]) <= margin * near || (line_may_win && !posed.extrapolates);
    if !curve_may_win && !line_may_win {
        return Ok(None);
    }

    let own = Scorer::new(data, &folds[0].held);
    let is_exact = own.loss(&probes[0].held_sums()) < EXACT * own.guess_loss();
    let exact = smooth::config(context, folds[0].train.len()).settled(context);
    let curve =
        exact.ok().filter(|_| is_exact).map_or(curve, |exact| Config { skips_marks, ..exact });
    let (trial, folds) = smooth::for_folds(context, &curve, &folds);
    let entered = requests([curve_may_win.then_some(&trial), line.as_ref()]);
    let mut tried = context.train("fitting", data, folds, &entered)?;
    let scorer = Scorer::new(&plain, &tried[0].held());
    let (to_beat, sums) = (scorer.loss(&blend.held_sums), |it| balanced_sums(data, posed, it));
    let of_curve = curve_may_win.then(|| sums(&tried[0]));
    let curve_loss = of_curve.as_ref().map_or(f64::INFINITY, |sums| scorer.loss(sums));
    // A line that is as good is better, since it holds beyond the training range. A network must
    // win by more than luck would give it.
    let as_good = to_beat.min(1.05 * curve_loss.max(1e-14 * scorer.guess_loss()));
    let line_place = usize::from(curve_may_win);
    let line_wins = tried.get(line_place).is_some_and(|it| scorer.loss(&sums(it)) <= as_good);
    let is_sure = |sums| !posed.extrapolates && scorer.lead(&sums, &blend.held_sums) > CLEAR_LEAD;
    let (config, candidate) = match &line {
        Some(line) if line_wins => (line, tried.remove(line_place)),
        _ if curve_loss <= 0.95 * margin * to_beat || of_curve.is_some_and(is_sure) => {
            (&curve, tried.remove(0))
        }
        _ => return Ok(None),
    };
    let smooth = finish_unless_wild(context, data, config, candidate, to_beat)?;
    Ok(smooth.map(|it| Ensemble { is_logarithmic: !std::ptr::eq(data, &plain), ..it }))
}

/// The winner as a model, unless it [runs away](super::runaway): around the rows, its networks disagree
/// by more than this `loss`. Targets and their logarithms are both standardised, so the two compare.
fn finish_unless_wild<F: Stored>(
    context: Context,
    data: &Data<F>,
    config: &Config,
    winner: Candidate<F>,
    loss: f64,
) -> Result<Option<Ensemble>> {
    let (steps, surroundings) = (balancing_steps(data, &winner), Surroundings::new(data));
    let answers = |network: &Network<F>| surroundings.outputs(network);
    let of_folds = winner.networks.iter().map(answers).collect::<Result<Vec<_>>>()?;
    let count = of_folds.len() as f64;
    let mean = of_folds[1..].iter().fold(of_folds[0].clone(), |sum, it| sum + it) / count;
    if of_folds.iter().map(|it| disagreement(it, &mean)).sum::<f64>() / count > loss {
        return Ok(None);
    }
    let is_tame = |network: &Network<F>| Ok(disagreement(&answers(network)?, &mean) <= loss);
    let mut smooth = smooth::finish(context, data, config, winner, MOST_ROWS, &is_tame)?;
    smooth.shift(&steps);
    Ok(Some(smooth))
}
