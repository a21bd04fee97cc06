//! The `plain` recipe: one network that does what the settings say.

use nn_core::{Initializer, Optimizer};

use super::crew::{Candidate, Order, held_places};
use super::data::Data;
use super::design::Design;
use super::{Context, Ensemble, Stored, smooth};
use crate::plan::folds::Fold;
use crate::{Method, Plan, Result};

const HIDDEN: [usize; 2] = [64, 64];

pub(super) fn train<F: Stored>(context: Context) -> Result<Ensemble> {
    let (design, folds) = (design(context.plan).narrowed(context.plan)?, &context.plan.folds.all);
    let order = Order { design: &design, repeats: 1, starts: &[] };
    let candidate =
        context.train("training", &Data::<F>::new(context.plan)?, folds, &[order])?.remove(0);
    Ok(Ensemble::mean(candidate, folds))
}

pub(super) fn design(plan: &Plan) -> Design {
    let (settings, rows) = (plan.settings, plan.folds.all[0].train.len());
    let steps_per_epoch =
        rows.div_ceil(settings.batch_size.unwrap_or(Design::BARE.batch_size).max(1));
    let usual = match settings.optimizer {
        Some(Method::LevenbergMarquardt | Method::Lbfgs) => smooth::design(plan, rows),
        optimizer => Design {
            hidden: HIDDEN.into(),
            learning_rate: if optimizer.is_none_or(is_adam) { 0.001 } else { 0.01 },
            epochs: usual_epochs(steps_per_epoch, plan.schema.labels().is_some()),
            ..Design::BARE
        },
    };
    let initializer = Some(Initializer::XavierUniform);
    Design { name: "plain", initializer, reads_bins: true, keeps_best: true, ..usual }
        .overruled(settings)
}

fn is_adam(method: Method) -> bool {
    matches!(method, Method::Descent(Optimizer::Adam(_) | Optimizer::NAdam(_)))
}

/// About 10,000 steps, which a winding boundary between classes needs. Regression stops at 50
/// epochs, past which it learns a noisy target by heart, except that a tiny table needs 500 steps.
fn usual_epochs(steps_per_epoch: usize, has_classes: bool) -> usize {
    let most = if has_classes { 1000 } else { (500 / steps_per_epoch).max(50) };
    (10_000 / steps_per_epoch).clamp(20, most)
}

impl Ensemble {
    /// The mean of one candidate's networks, which were trained on these folds.
    pub fn mean<F: Stored>(candidate: Candidate<F>, folds: &[Fold]) -> Self {
        let (held_sums, count) = (candidate.held_sums(), candidate.networks.len());
        let witnesses = candidate.witnesses();
        let shares = vec![1.0 / witnesses.len() as f64; witnesses.len()];
        Self {
            witnesses: (F::members(witnesses), shares),
            weights: vec![1.0 / count as f64; count],
            bias: vec![0.0; candidate.networks[0].outputs()],
            members: F::members(candidate.networks),
            runs: vec![candidate.run],
            rows: trained_rows(folds),
            held: held_places(folds),
            held_sums,
            notes: Vec::new(),
        }
    }
}

/// The number of rows that at least one of the folds trains on.
pub(super) fn trained_rows(folds: &[Fold]) -> usize {
    folds[0].train.len() + if folds.len() > 1 { folds[0].held.len() } else { 0 }
}
