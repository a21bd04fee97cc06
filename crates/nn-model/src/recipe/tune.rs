//! Training a saved model further, on new rows.

use ndarray::{Array1, Array2};

use super::blend::Judge;
use super::crew::{Order, held_places};
use super::data::Data;
use super::design::Design;
use super::{Context, Ensemble, Stored, auto, plain, smooth};
use crate::plan::folds::Fold;
use crate::{Method, Model, Note, Recipe, Result};

/// Trains each member on from where it stands. Under `auto`, the old members stay if they do better
/// on held-out rows.
pub(super) fn train<F: Stored>(context: Context, model: &Model) -> Result<Ensemble> {
    let (plan, folds, old) = (context.plan, &context.plan.folds.all, &model.description);
    let (data, starts, rows) =
        (Data::<F>::new(plan)?, model.members.cast::<F>()?, folds[0].train.len());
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
    let design = Design { name: "continued", hidden: earlier.hidden.clone(), ..design };
    let design = Design { keeps_best: old.training.recipe == Recipe::Plain, ..design }
        .overruled(plan.settings);
    let order = || [Order { design: &design, repeats: starts.len(), starts: &starts }];
    let mut tuned = context.train("training", &data, folds, &order())?.remove(0);

    let held = held_places(folds);
    let sum = |outputs: &[Array2<f64>]| {
        let bias = Array2::zeros(outputs[0].dim()) + Array1::from(old.bias.clone());
        outputs
            .iter()
            .zip(&old.weights)
            .fold(bias, |sum, (outputs, &weight)| sum + outputs * weight)
    };
    let (mut held_sums, mut notes, mut rows) = (sum(&tuned.outputs), Vec::new(), rows);
    let mut witnesses = tuned.witnesses();
    if old.training.recipe == Recipe::Auto && held.len() > 0 {
        let judge = Judge::new(plan, &data, &held);
        let before = sum(&Vec::from_iter(
            starts.iter().map(|it| data.outputs(it, &plan.features.all, &held)),
        ));
        if judge.loss(&before) <= judge.loss(&held_sums) {
            notes.push(Note::decision(
                "kept the weights as they were, since training on made the held-out rows no better",
            ));
            (held_sums, tuned.networks, witnesses) = (before, starts.clone(), starts.clone());
        } else if plan.folds.may_refit && !context.is_over() {
            let whole = [Fold::whole(plan.training.examples.rows.len())];
            let refitted =
                context.train("training on all rows", &data, &whole, &order())?.remove(0);
            if !context.is_over() {
                (rows, tuned.networks) = (whole[0].train.len(), refitted.networks);
            }
        }
    }
    let (members, weights, bias) =
        (F::members(tuned.networks), old.weights.clone(), old.bias.clone());
    let witnesses = (F::members(witnesses), weights.clone());
    Ok(Ensemble {
        witnesses,
        members,
        weights,
        bias,
        runs: vec![tuned.run],
        rows,
        held,
        held_sums,
        notes,
    })
}
