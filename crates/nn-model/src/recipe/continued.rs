//! Training a saved model further, on new rows.

use ndarray::{Array1, Array2};

use super::blend::Judge;
use super::data::Data;
use super::design::Design;
use super::scheduler::Order;
use super::{Context, Ensemble, Stored, auto, plain, smooth};
use crate::{Description, Error, Method, Model, Note, Plan, Recipe, Result};

/// Trains each member on from where it stands. Under `auto`, the old members stay if they do better
/// on held-out rows.
pub(super) fn train<F: Stored>(context: Context, model: &Model) -> Result<Ensemble> {
    let (plan, old) = (context.plan, &model.description);
    if old.weights.iter().all(|&weight| weight == 0.0) {
        return Error::usage(
            "the model is a constant guess, which cannot be trained further; leave out --continue",
        );
    }
    let (data, starts) = (Data::<F>::new(plan)?, model.members.cast::<F>()?);
    let design = design(plan, old);
    let order = Order::continuing(&design, &starts);
    let mut tuned = context.train_one("training", &data, &plan.folds.all, order)?;

    let sum = |outputs: &[Array2<f64>]| {
        let bias = Array2::zeros(outputs[0].dim()) + Array1::from(old.bias.clone());
        let weighted = outputs.iter().zip(&old.weights).map(|(outputs, &weight)| outputs * weight);
        weighted.fold(bias, |sum, outputs| sum + outputs)
    };
    let (held, mut rows) = (tuned.held(), tuned.trained_rows());
    let (mut held_sums, mut notes) = (sum(&tuned.outputs), Vec::new());
    if old.training.recipe == Recipe::Auto && held.len() > 0 {
        let judge = Judge::new(plan, &data, &held);
        let before = starts.iter().map(|it| data.outputs(it, &plan.features.all, &held));
        let before = sum(&Vec::from_iter(before));
        if judge.loss(&before) <= judge.loss(&held_sums) {
            notes.push(Note::decision(
                "kept the weights as they were, since training on made the held-out rows no better",
            ));
            (held_sums, tuned.networks, tuned.witnesses) = (before, starts.clone(), starts);
        } else if plan.folds.may_refit {
            let design = design.for_refit(&tuned.run);
            if let Some(mut all) = context.refit(&data, &[Order::continuing(&design, &starts)])? {
                (rows, tuned.networks) = (plan.training.examples.rows.len(), all.remove(0));
            }
        }
    }
    Ok(Ensemble {
        members: F::members(tuned.networks),
        weights: old.weights.clone(),
        bias: old.bias.clone(),
        runs: vec![tuned.run],
        rows,
        held,
        held_sums,
        witnesses: (F::members(tuned.witnesses), old.weights.clone()),
        notes,
    })
}

/// The method that trained the model, unless the settings ask for another, and under `auto` a low
/// rate.
fn design(plan: &Plan, old: &Description) -> Design {
    let rows = plan.folds.all[0].train.len();
    let earlier = &old.training.runs[0];
    let method = [Method::LevenbergMarquardt, Method::Lbfgs]
        .into_iter()
        .find(|it| it.to_string() == earlier.optimizer && !plan.settings.needs_descent());
    let design = match (plan.settings.optimizer.or(method), old.training.recipe) {
        (Some(method @ (Method::LevenbergMarquardt | Method::Lbfgs)), _) => {
            Design { method, ..smooth::design(plan, rows) }
        }
        (_, Recipe::Plain) => plain::design(plan),
        (_, Recipe::Auto) => Design { learning_rate: 0.002, ..auto::descent(rows, 10.0, 300) },
    };
    let keeps_best = old.training.recipe == Recipe::Plain;
    Design { name: "continued", hidden: earlier.hidden.clone(), keeps_best, ..design }
        .overruled(plan.settings)
}
