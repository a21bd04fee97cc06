//! The `auto` recipe: four unlike kinds of network, blended by their held-out errors, unless one
//! [smooth](super::smooth) network does better.

use ndarray::Array1;
use nn_core::{Float, Moments, Network, Optimizer, Schedule};

use super::blend::{Judge, combine, guess_sums};
use super::crew::{Candidate, Order, held_places};
use super::data::Data;
use super::design::Design;
use super::plain::trained_rows;
use super::{Context, Ensemble, Stored, smooth};
use crate::note::counted;
use crate::plan::folds::Fold;
use crate::{Members, Method, Note, Plan, Result, Run};

/// The networks of one kind, where one split does not already make them several.
const MEMBERS: usize = 5;
/// Past this many rows, a table needs fewer epochs, fewer members and less regularisation.
const LARGE_ROWS: usize = 10_000;

pub(super) fn train<F: Stored>(context: Context) -> Result<Ensemble> {
    let plan = context.plan;
    if matches!(plan.settings.optimizer, Some(Method::LevenbergMarquardt | Method::Lbfgs)) {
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
    let (plan, folds) = (context.plan, &context.plan.folds.all);
    let (data, designs) = (Data::<F>::new(plan)?, designs(plan)?);
    let repeats = if folds.len() > 1 {
        1
    } else {
        (4 * MEMBERS * LARGE_ROWS / folds[0].train.len()).clamp(1, MEMBERS)
    };
    let order = |design, repeats| Order {
        design,
        repeats: if Design::is_linear(design) { 1 } else { repeats },
        starts: &[],
    };
    let orders = Vec::from_iter(designs.iter().map(|design| order(design, repeats)));
    let mut candidates = context.train("training", &data, folds, &orders)?;

    let held = held_places(folds);
    let judge = Judge::new(plan, &data, &held);
    let sums = Vec::from_iter(candidates.iter().map(Candidate::held_sums));
    let witnesses = Vec::from_iter(candidates.iter().map(Candidate::witnesses));
    for (candidate, sums) in candidates.iter_mut().zip(&sums) {
        candidate.run.held_out_loss = Some(judge.loss(sums)).filter(|loss| loss.is_finite());
        merge_if_linear(&mut candidate.networks);
    }
    let mut weights = judge.weights(&sums);
    let kept = |weights: &[f64]| Vec::from_iter((0..weights.len()).filter(|&k| weights[k] > 0.0));
    let size: usize = kept(&weights)
        .iter()
        .map(|&k| candidates[k].networks.len() * designs[k].parameters(plan))
        .sum();
    let most = plan.settings.max_parameters.filter(|&most| size > most);
    if let Some(most) = most {
        // The best kind alone, in as many members as there is room for.
        let losses = Vec::from_iter(sums.iter().map(|sums| judge.loss(sums)));
        let best = (0..sums.len()).min_by(|&a, &b| losses[a].total_cmp(&losses[b])).unwrap_or(0);
        weights.fill(0.0);
        weights[best] = judge.weights(&sums[best..=best])[0];
        candidates[best].networks.truncate(most / designs[best].parameters(plan));
    }

    let (mut rows, chosen) = (trained_rows(folds), kept(&weights));
    if (plan.folds.must_refit || (most.is_some() && plan.folds.may_refit))
        && !chosen.is_empty()
        && !context.is_over()
    {
        let orders = Vec::from_iter(
            chosen.iter().map(|&k| order(&designs[k], candidates[k].networks.len())),
        );
        let whole = [Fold::whole(plan.training.examples.rows.len())];
        let refitted = context.train("training on all rows", &data, &whole, &orders)?;
        if !context.is_over() {
            chosen.iter().zip(refitted).for_each(|(&k, new)| candidates[k].networks = new.networks);
            rows = whole[0].train.len();
        }
    }

    let guess = Array1::from(guess_sums(plan));
    let held_sums = combine(&guess, &sums, &weights);
    let unexplained = judge.loss(&held_sums) / judge.guess_loss();
    let bias = (guess * (1.0 - weights.iter().sum::<f64>())).to_vec();
    let notes = vec![describe(&candidates, &weights)];
    let weighed = |(it, &weight): (&Candidate<F>, _)| Run { weight, ..it.run.clone() };
    let runs = candidates.iter().zip(&weights).map(weighed).collect();
    let witnesses = share_out(witnesses, &weights);
    let (members, weights) =
        share_out(candidates.into_iter().map(|it| it.networks).collect(), &weights);
    Ok((
        Ensemble { members, weights, bias, runs, rows, held, held_sums, witnesses, notes },
        unexplained,
    ))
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
    let kept = candidates.iter().zip(weights).filter(|(_, weight)| **weight > 0.0);
    let total: f64 = weights.iter().sum();
    let kinds = Vec::from_iter(
        kept.clone().map(|(it, w)| format!("{} {:.0}%", it.run.name, 100.0 * w / total)),
    );
    if kinds.is_empty() {
        return Note::warning(
            "no network beat a constant guess on held-out rows, so the model is that guess",
        );
    }
    let count = counted(kept.map(|(candidate, _)| candidate.networks.len()).sum(), "network");
    Note::decision(format!(
        "model: a blend of {count}: {} (--recipe plain trains one)",
        kinds.join(", ")
    ))
}

impl Design {
    fn is_linear(&self) -> bool {
        self.hidden.is_empty()
    }
}

/// The mean of linear networks is one linear network.
fn merge_if_linear<F: Float>(networks: &mut Vec<Network<F>>) {
    if networks[0].depth() == 1 {
        for (other, count) in networks.split_off(1).iter().zip(2..) {
            networks[0].blend_from(other, 1.0 / f64::from(count)).expect("they have one shape");
        }
    }
}

/// With no rows to spare: a straight fit if it is all but exact, or else networks that fit each row.
fn unvalidated<F: Stored>(context: Context) -> Result<Ensemble> {
    let (plan, folds) = (context.plan, &context.plan.folds.all);
    let (data, rows) = (Data::<F>::new(plan)?, &folds[0].train);
    if smooth::is_allowed(plan) && plan.settings.hidden.is_none() {
        let design = Design { method: Method::Lbfgs, ..Design::BARE }
            .overruled(plan.settings)
            .narrowed(plan)?;
        let order = Order { design: &design, repeats: 1, starts: &[] };
        let line = context.train("training", &data, folds, &[order])?.remove(0);
        let judge = Judge::new(plan, &data, rows);
        if judge.loss(&data.outputs(&line.networks[0], &plan.features.all, rows))
            <= 0.01 * judge.guess_loss()
        {
            return Ok(Ensemble::mean(line, folds));
        }
    }
    let hidden = vec![32; plan.settings.activations.len().max(2)];
    let design = Design { name: "close", hidden, ..descent(rows.len(), 1.0, 500) };
    let design = design.overruled(plan.settings).narrowed(plan)?;
    let room = plan.settings.max_parameters.map_or(MEMBERS, |most| most / design.parameters(plan));
    let order = Order { design: &design, repeats: room.min(MEMBERS), starts: &[] };
    Ok(Ensemble::mean(context.train("training", &data, folds, &[order])?.remove(0), folds))
}
