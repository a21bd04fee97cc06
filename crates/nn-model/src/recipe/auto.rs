//! The `auto` recipe: four unlike kinds of network, blended by their held-out errors, unless one
//! [smooth] network does better.

use ndarray::Array1;
use nn_core::{Float, Moments, Network, Optimizer, Schedule};

use super::blend::{Judge, combine, guess_sums, lowest};
use super::candidate::Candidate;
use super::data::Data;
use super::design::Design;
use super::scheduler::Order;
use super::{Context, Ensemble, Stored, smooth};
use crate::note::counted;
use crate::{Members, Method, Note, Plan, Result, Run};

/// The networks of one kind, where one split does not already make them several.
const MEMBERS: usize = 5;
/// Past this many rows, a table needs fewer epochs, fewer members and less regularisation.
const LARGE_ROWS: usize = 10_000;
/// A row costs as much again for each this many features.
const WIDE_FEATURES: usize = 1024;

pub(super) fn train<F: Stored>(context: Context) -> Result<Ensemble> {
    let plan = context.plan;
    if plan.settings.is_second_order() {
        return smooth::train::<F>(context);
    }
    if plan.folds.split.is_none() {
        return unvalidated::<F>(context);
    }
    let (ensemble, unexplained) = blended::<F>(context)?;
    smooth::challenge(context, ensemble, unexplained)
}

/// Adam on a cosine schedule, for at least `epochs` epochs and `steps` steps on these many rows.
pub(super) fn descent(rows: usize, epochs: f64, steps: usize) -> Design {
    let largest_batch = 128 << (rows / LARGE_ROWS).max(1).ilog(8).min(2);
    let steps_per_epoch = rows.div_ceil(largest_batch);
    let epochs = (epochs * (LARGE_ROWS as f64 / rows as f64).sqrt().min(1.0)).ceil() as usize;
    Design {
        method: Method::Descent(Optimizer::Adam(Moments { beta2: 0.99, ..Moments::USUAL })),
        learning_rate: 0.01,
        schedule: Schedule::Cosine { warm_up: 0.05 },
        // Equal batches, in whole vectors, spare each epoch a last step on a few rows.
        batch_size: rows.div_ceil(steps_per_epoch).next_multiple_of(16),
        epochs: epochs.max(steps.div_ceil(steps_per_epoch)),
        ..Design::BARE
    }
}

/// The kinds to try, the cheapest first. Each wins on some tables, and they err in different ways.
fn designs(plan: &Plan) -> Result<Vec<Design>> {
    let (settings, rows) = (plan.settings, plan.folds.all[0].train.len());
    let strength = (LARGE_ROWS as f64 / rows as f64).min(1.0);
    let width = if rows > 2 * LARGE_ROWS || plan.head.outputs > 32 { 128 } else { 64 };
    let network = |name, epochs, steps| Design {
        name,
        hidden: vec![width; settings.activations.len().max(2)],
        is_conditioned: true,
        dropout: 0.1 * strength.sqrt(),
        ..descent(rows, epochs, steps)
    };
    let linear = Design {
        learning_rate: 0.02,
        weight_decay: Some(0.1 * strength),
        ..descent(rows, 12.0, 300)
    };
    let brief = Design {
        learning_rate: 0.02,
        weight_decay: Some(0.1 * strength),
        sparsity: 0.2 * strength,
        ..network("brief", 10.0, 250)
    };
    let sparse = Design {
        reads_bins: true,
        learning_rate: 0.02,
        input_dropout: 0.1 * strength.sqrt(),
        weight_decay: Some(0.05 * strength),
        sparsity: 0.2 * strength,
        ..network("sparse", 24.0, 600)
    };
    let thorough = Design {
        reads_bins: true,
        dropout: 0.05 * strength.sqrt(),
        weight_decay: Some(0.3 * strength),
        ..network("thorough", 36.0, 900)
    };
    let is_shaped =
        settings.hidden.is_some() || !settings.activations.is_empty() || settings.dropout.is_some();
    let all = [linear, brief, thorough, sparse].into_iter().skip(is_shaped.into());
    let mut all = all.map(|design| design.overruled(settings).narrowed(plan));
    // If the smallest does not fit `--max-parameters`, none does.
    let first = all.next().transpose()?;
    Ok(first.into_iter().chain(all.flatten()).collect())
}

/// The blend, and its held-out loss as a share of the constant guess's.
fn blended<F: Stored>(context: Context) -> Result<(Ensemble, f64)> {
    let (plan, folds) = (context.plan, &context.plan.folds);
    let (data, designs) = (Data::<F>::new(plan)?, designs(plan)?);
    let size = folds.all[0].train.len() * (plan.features.plain / WIDE_FEATURES).max(1);
    let repeats = (4 * MEMBERS * LARGE_ROWS / size).clamp(1, MEMBERS);
    let order = |it| Order::new(it, if Design::is_linear(it) { 1 } else { repeats });
    let orders = Vec::from_iter(designs.iter().map(order));
    let stage = context.with_part_of_time(if folds.must_refit { 2 } else { 1 });
    let mut candidates = stage.train("training", &data, &folds.all, &orders)?;
    candidates.iter_mut().for_each(Candidate::merge_if_linear);

    let (held, mut rows) = (candidates[0].held(), candidates[0].trained_rows());
    let judge = Judge::new(plan, &data, &held);
    let mut weights = judge.weights(&Vec::from_iter(candidates.iter().map(Candidate::held_sums)));
    let size = kept(&weights).map(|k| candidates[k].networks.len() * designs[k].parameters(plan));
    let is_too_large = size.sum::<usize>() > plan.settings.max_parameters.unwrap_or(usize::MAX);
    if is_too_large {
        candidates.iter_mut().zip(&designs).for_each(|(it, design)| it.truncate(design.room(plan)));
    }
    let sums = Vec::from_iter(candidates.iter().map(Candidate::held_sums));
    let losses = Vec::from_iter(sums.iter().map(|sums| judge.loss(sums)));
    if is_too_large {
        // The best kind alone, in as many members as there is room for.
        let best = lowest(&losses);
        weights.fill(0.0);
        weights[best] = judge.weights(&sums[best..=best])[0];
    }

    let mut notes = vec![describe(&candidates, &weights)];
    if (folds.must_refit || (is_too_large && folds.may_refit)) && kept(&weights).next().is_some() {
        if refit(context, &data, &designs, &mut candidates, &weights)? {
            rows = plan.training.examples.rows.len();
        } else if folds.must_refit {
            notes.push(Note::warning(
                "training was cut short, so the model has not learned from the latest rows",
            ));
        }
    }

    let guess = Array1::from(guess_sums(plan));
    let held_sums = combine(&guess, &sums, &weights);
    let unexplained = judge.loss(&held_sums) / judge.guess_loss();
    let bias = (guess * (1.0 - weights.iter().sum::<f64>())).to_vec();
    let run = |k: usize| {
        let held_out_loss = Some(losses[k]).filter(|loss| loss.is_finite());
        Run { weight: weights[k], held_out_loss, ..candidates[k].run.clone() }
    };
    let runs = (0..candidates.len()).map(run).collect();
    let (networks, witnesses) =
        candidates.into_iter().map(|it| (it.networks, it.witnesses)).unzip();
    let (witnesses, (members, weights)) =
        (share_out(witnesses, &weights), share_out(networks, &weights));
    let blend = Ensemble {
        members,
        weights,
        bias,
        runs,
        rows,
        held,
        held_sums,
        witnesses,
        keeps_score: false,
        notes,
    };
    Ok((blend, unexplained))
}

/// The kinds that have weight.
fn kept(weights: &[f64]) -> impl Iterator<Item = usize> {
    (0..weights.len()).filter(|&kind| weights[kind] > 0.0)
}

/// Replaces the kept kinds' networks with as many that are trained on all rows, unless the run ends
/// first. Returns whether it did.
fn refit<F: Float>(
    context: Context,
    data: &Data<F>,
    designs: &[Design],
    candidates: &mut [Candidate<F>],
    weights: &[f64],
) -> Result<bool> {
    let again = |k: usize| (designs[k].for_refit(&candidates[k].run), candidates[k].networks.len());
    let again = Vec::from_iter(kept(weights).map(again));
    let orders = Vec::from_iter(again.iter().map(|(design, count)| Order::new(design, *count)));
    let Some(refitted) = context.refit(data, &orders)? else { return Ok(false) };
    kept(weights).zip(refitted).for_each(|(k, networks)| candidates[k].networks = networks);
    Ok(true)
}

/// The networks of the kinds that have weight, and each one's part of its kind's weight.
fn share_out<F: Stored>(kinds: Vec<Vec<Network<F>>>, weights: &[f64]) -> (Members, Vec<f64>) {
    // A model needs a member, even if it has no say.
    if weights.iter().all(|&weight| weight == 0.0) {
        return (F::members(kinds[0][..1].to_vec()), vec![0.0]);
    }
    let (mut members, mut shares) = (Vec::new(), Vec::new());
    for (networks, &weight) in kinds.into_iter().zip(weights).filter(|(_, weight)| **weight > 0.0) {
        shares.extend(vec![weight / networks.len() as f64; networks.len()]);
        members.extend(networks);
    }
    (F::members(members), shares)
}

fn describe<F: Float>(candidates: &[Candidate<F>], weights: &[f64]) -> Note {
    let total: f64 = weights.iter().sum();
    let kind = |k: usize| format!("{} {:.0}%", candidates[k].run.name, 100.0 * weights[k] / total);
    let kinds = Vec::from_iter(kept(weights).map(kind));
    if kinds.is_empty() {
        return Note::warning(
            "no network beat a constant guess on held-out rows, so the model is that guess",
        );
    }
    let count = counted(kept(weights).map(|k| candidates[k].networks.len()).sum(), "network");
    Note::decision(format!(
        "model: a blend of {count}: {} (--recipe plain trains one)",
        kinds.join(", ")
    ))
}

/// With no rows to spare: a straight fit if it is all but exact, or else networks that fit each row.
fn unvalidated<F: Stored>(context: Context) -> Result<Ensemble> {
    let (plan, folds) = (context.plan, &context.plan.folds.all);
    let (data, rows) = (Data::<F>::new(plan)?, &folds[0].train);
    if smooth::is_allowed(plan) && plan.settings.hidden.is_none() {
        let design = Design { method: Method::Lbfgs, ..Design::BARE }
            .overruled(plan.settings)
            .narrowed(plan)?;
        let line = context.train_one("training", &data, folds, Order::new(&design, 1))?;
        let judge = Judge::new(plan, &data, rows);
        if judge.loss(&data.outputs(&line.networks[0], &plan.features.all, rows))
            <= 0.01 * judge.guess_loss()
        {
            return Ok(line.into_mean());
        }
    }
    let hidden = vec![32; plan.settings.activations.len().max(2)];
    let design = Design { name: "close", hidden, ..descent(rows.len(), 1.0, 500) };
    let design = design.overruled(plan.settings).narrowed(plan)?;
    let order = Order::new(&design, design.room(plan).min(MEMBERS));
    Ok(context.train_one("training", &data, folds, order)?.into_mean())
}
