//! The `plain` recipe: one network that does what the settings say.

use nn_core::{Initializer, Optimizer};

use super::data::Data;
use super::design::Design;
use super::scheduler::Order;
use super::{Context, Ensemble, Stored, smooth};
use crate::{Method, Plan, Result};

const HIDDEN: [usize; 2] = [64, 64];
/// A step moves a first-layer sum by up to the rate times the inputs, so past this the rate falls.
const MANY_INPUTS: f64 = 2000.0;

pub(super) fn train<F: Stored>(context: Context) -> Result<Ensemble> {
    let plan = context.plan;
    let (design, data) = (design(plan).narrowed(plan)?, Data::<F>::new(plan)?);
    Ok(context.train_one("training", &data, &plan.folds.all, Order::new(&design, 1))?.into_mean())
}

pub(super) fn design(plan: &Plan) -> Design {
    let (settings, rows) = (plan.settings, plan.folds.all[0].train.len());
    let steps_per_epoch =
        rows.div_ceil(settings.batch_size.unwrap_or(Design::BARE.batch_size).max(1));
    let rate = if settings.optimizer.is_none_or(is_adam) { 0.001 } else { 0.01 };
    let usual = match settings.optimizer {
        Some(Method::LevenbergMarquardt | Method::Lbfgs) => smooth::design(plan, rows),
        _ => Design {
            hidden: HIDDEN.into(),
            learning_rate: rate * (MANY_INPUTS / plan.features.all.len() as f64).min(1.0),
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
