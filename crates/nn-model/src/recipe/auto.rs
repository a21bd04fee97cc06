//! The `auto` recipe: unlike kinds of network, blended by their held-out errors, unless one [smooth]
//! network does better.

use nn_core::{Float, Loss, Moments, Optimizer, Schedule};

use super::blend::{Scorer, lowest};
use super::candidate::Candidate;
use super::config::Config;
use super::data::Data;
use super::scheduler::Request;
use super::{Context, Ensemble, Stored, contest, smooth};
use crate::{Finding, Link, Method, Note, Result};

/// The networks of one kind, where one split does not already make them several.
const MEMBERS: usize = 5;
/// Past this many rows, a table needs fewer epochs, fewer members and less regularisation.
const LARGE_ROWS: usize = 10_000;
/// A row costs as much again for each this many features.
const WIDE_FEATURES: usize = 1024;

pub(super) fn train<F: Stored>(context: Context) -> Result<Ensemble> {
    if context.settings.is_second_order() {
        return smooth::train::<F>(context);
    }
    if context.problem.folds.split.is_none() {
        return unvalidated::<F>(context);
    }
    let (ensemble, unexplained) = blended::<F>(context)?;
    contest::challenge(context, ensemble, unexplained)
}

/// Adam on a cosine schedule, for at least `epochs` epochs and `steps` steps on these many rows.
pub(super) fn descent(rows: usize, epochs: f64, steps: usize) -> Config {
    let largest_batch = 128 << (rows / LARGE_ROWS).max(1).ilog(8).min(2);
    let steps_per_epoch = rows.div_ceil(largest_batch);
    let epochs = (epochs * (LARGE_ROWS as f64 / rows as f64).sqrt().min(1.0)).ceil() as usize;
    Config {
        method: Method::Descent(Optimizer::Adam(Moments { beta2: 0.99, ..Moments::USUAL })),
        learning_rate: 0.01,
        schedule: Schedule::Cosine { warm_up: 0.05 },
        // Equal batches, in whole vectors, spare each epoch a last step on a few rows.
        batch_size: rows.div_ceil(steps_per_epoch).next_multiple_of(16),
        epochs: epochs.max(steps.div_ceil(steps_per_epoch)),
        ..Config::BARE
    }
}

/// The kinds to try, the cheapest first. Each wins on some tables, and they err in different ways.
fn configs(context: Context) -> Result<Vec<Config>> {
    let (settings, rows) = (context.settings, context.problem.folds.all[0].train.len());
    let strength = (LARGE_ROWS as f64 / rows as f64).min(1.0);
    let width = if rows > 2 * LARGE_ROWS || context.problem.head.outputs > 32 { 128 } else { 64 };
    let network = |name, epochs, steps| Config {
        name,
        hidden: vec![width; settings.activations.len().max(2)],
        is_conditioned: true,
        dropout: 0.1 * strength.sqrt(),
        ..descent(rows, epochs, steps)
    };
    let linear = Config {
        learning_rate: 0.02,
        weight_decay: Some(0.1 * strength),
        ..descent(rows, 12.0, 300)
    };
    let brief = Config {
        learning_rate: 0.02,
        weight_decay: Some(0.1 * strength),
        sparsity: 0.2 * strength,
        ..network("brief", 10.0, 250)
    };
    let sparse = Config {
        reads_bins: true,
        learning_rate: 0.02,
        input_dropout: 0.1 * strength.sqrt(),
        weight_decay: Some(0.05 * strength),
        sparsity: 0.2 * strength,
        ..network("sparse", 24.0, 600)
    };
    let thorough = Config {
        reads_bins: true,
        dropout: 0.05 * strength.sqrt(),
        weight_decay: Some(0.3 * strength),
        ..network("thorough", 36.0, 900)
    };
    let is_shaped =
        settings.hidden.is_some() || !settings.activations.is_empty() || settings.dropout.is_some();
    let mut all = vec![linear.clone(), brief.clone(), thorough.clone(), sparse];
    if let Some(link) = context.problem.head.other_link {
        let under = |loss, name, config| Config { name, objective: Some((link, loss)), ..config };
        let usual = link.loss(Loss::Squared);
        let [linear, brief, thorough] = match link {
            Link::Logit => [
                under(usual, "linear-logit", linear),
                under(usual, "brief-logit", brief),
                under(usual, "thorough-logit", thorough),
            ],
            _ => [
                under(usual, "linear-poisson", linear),
                under(Loss::Tweedie { power: 1.5 }, "brief-tweedie", brief),
                under(usual, "thorough-poisson", thorough),
            ],
        };
        all.splice(2..2, [linear, brief]);
        all.push(thorough);
    }
    all.retain(|config| !(is_shaped && config.is_linear()));
    let mut all = all.into_iter().map(|config| config.settled(context));
    // If the smallest does not fit `max_parameters`, none does.
    let first = all.next().transpose()?;
    Ok(first.into_iter().chain(all.flatten()).collect())
}

/// The blend, and its held-out loss as a share of the constant guess's.
fn blended<F: Stored>(context: Context) -> Result<(Ensemble, f64)> {
    let (problem, folds) = (context.problem, context.problem.folds);
    let (data, configs) = (Data::<F>::new(context)?, configs(context)?);
    let size = folds.all[0].train.len() * (problem.features.plain / WIDE_FEATURES).max(1);
    let repeats = (4 * MEMBERS * LARGE_ROWS / size).clamp(1, MEMBERS);
    let request = |it| Request::new(it, if Config::is_linear(it) { 1 } else { repeats });
    let requests = Vec::from_iter(configs.iter().map(request));
    let mut candidates = context.train("training", &data, &folds.all, &requests)?;
    candidates.iter_mut().for_each(Candidate::merge_if_linear);

    let (held, mut rows) = (candidates[0].held(), candidates[0].trained_rows());
    let scorer = Scorer::new(&data, &held);
    let mut weights = scorer.weights(&Vec::from_iter(candidates.iter().map(Candidate::held_sums)));
    let size =
        kept(&weights).map(|k| candidates[k].networks.len() * configs[k].parameters(problem));
    let is_too_large = size.sum::<usize>() > context.settings.max_parameters.unwrap_or(usize::MAX);
    if is_too_large {
        candidates.iter_mut().zip(&configs).for_each(|(it, kind)| it.truncate(kind.room(context)));
    }
    let sums = Vec::from_iter(candidates.iter().map(Candidate::held_sums));
    let losses = Vec::from_iter(sums.iter().map(|sums| scorer.loss(sums)));
    if is_too_large {
        // The best kind alone, in as many members as there is room for.
        let best = lowest(&losses);
        weights.fill(0.0);
        weights[best] = scorer.weights(&sums[best..=best])[0];
    }

    let notes = vec![describe(&candidates, &weights)];
    if is_too_large
        && folds.may_refit
        && let Some(k) = kept(&weights).next()
    {
        let again = configs[k].for_repeat(&candidates[k].run);
        let request = Request::new(&again, candidates[k].networks.len());
        if let Some(mut refitted) = context.refit(&data, &[request])? {
            (candidates[k].networks, rows) = (refitted.remove(0), problem.training.rows.len());
        }
    }
    for (candidate, loss) in candidates.iter_mut().zip(losses) {
        candidate.run.held_out_loss = Some(loss).filter(|loss| loss.is_finite());
    }
    let blend = Ensemble::blend(problem, candidates, &configs, &weights);
    let unexplained = scorer.loss(&blend.held_sums) / scorer.guess_loss();
    Ok((Ensemble { rows, notes, ..blend }, unexplained))
}

/// The kinds that have weight.
fn kept(weights: &[f64]) -> impl Iterator<Item = usize> {
    (0..weights.len()).filter(|&kind| weights[kind] > 0.0)
}

fn describe<F: Float>(candidates: &[Candidate<F>], weights: &[f64]) -> Note {
    let total: f64 = weights.iter().sum();
    let kind = |k: usize| (candidates[k].run.name.clone(), 100.0 * weights[k] / total);
    let percentages = Vec::from_iter(kept(weights).map(kind));
    if percentages.is_empty() {
        return Finding::ConstantGuess.warning();
    }
    let networks = kept(weights).map(|k| candidates[k].networks.len()).sum();
    Finding::Blend { networks, percentages }.decision()
}

/// With no rows to spare: a straight fit if it is all but exact, or else networks that fit each row.
fn unvalidated<F: Stored>(context: Context) -> Result<Ensemble> {
    let folds = &context.problem.folds.all;
    let (data, rows) = (Data::<F>::new(context)?, &folds[0].train);
    if smooth::is_allowed(context) && context.settings.hidden.is_none() {
        let config = Config { method: Method::Lbfgs, ..Config::BARE }.settled(context)?;
        let line = context.train_one("training", &data, folds, Request::new(&config, 1))?;
        let scorer = Scorer::new(&data, rows);
        if scorer.loss(&data.outputs(&line.networks[0], Link::Identity, rows))
            <= 0.01 * scorer.guess_loss()
        {
            return Ok(line.into_mean(context.problem, &config));
        }
    }
    let hidden = vec![32; context.settings.activations.len().max(2)];
    let config = Config { name: "close", hidden, ..descent(rows.len(), 1.0, 500) };
    let config = config.settled(context)?;
    let request = Request::new(&config, config.room(context).min(MEMBERS));
    Ok(context.train_one("training", &data, folds, request)?.into_mean(context.problem, &config))
}
