//! The `plain` recipe: one network that does what the settings say.

use nn_core::{Initializer, Optimizer};

use super::config::Config;
use super::data::Data;
use super::scheduler::Request;
use super::{Context, Ensemble, Stored, smooth};
use crate::{Method, Result};

const HIDDEN: [usize; 2] = [64, 64];
/// A step moves a first-layer sum by up to the rate times the inputs, so past this the rate falls.
const MANY_INPUTS: f64 = 2000.0;

pub(super) fn train<F: Stored>(context: Context) -> Result<Ensemble> {
    let (config, data) = (config(context).settled(context)?, Data::<F>::new(context)?);
    let (problem, request) = (context.problem, Request::new(&config, 1));
    Ok(context
        .train_one("training", &data, &problem.folds.all, request)?
        .into_mean(problem, &config))
}

pub(super) fn config(context: Context) -> Config {
    let (settings, rows) = (context.settings, context.problem.folds.all[0].train.len());
    let steps_per_epoch =
        rows.div_ceil(settings.batch_size.unwrap_or(Config::BARE.batch_size).max(1));
    let rate = if settings.optimizer.is_none_or(is_adam) { 0.001 } else { 0.01 };
    let usual = match settings.optimizer {
        Some(Method::LevenbergMarquardt | Method::Lbfgs) => smooth::config(context, rows),
        _ => Config {
            hidden: HIDDEN.into(),
            learning_rate: rate
                * (MANY_INPUTS / context.problem.features.all.len() as f64).min(1.0),
            epochs: usual_epochs(steps_per_epoch, context.problem.has_classes()),
            ..Config::BARE
        },
    };
    let initializer = Some(Initializer::XavierUniform);
    Config { name: "plain", initializer, reads_bins: true, keeps_best: true, ..usual }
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
