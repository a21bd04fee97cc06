//! From flags to settings.

use nn_core::Optimizer;
use nn_model::{Checkpoints, Method, Model, Settings};

use crate::arguments::{Train, Training};
use crate::error::{Error, Result};

/// All the settings but validation, which may need a file to be read.
pub fn settings(
    Train { start, columns, classes, split, network, training, checkpoints, .. }: &Train,
) -> Result<Settings> {
    Ok(Settings {
        targets: columns.target.clone(),
        ignore: columns.ignore.clone(),
        categorical: columns.categorical.clone(),
        numeric: columns.numeric.clone(),
        weights: columns.weights.clone(),
        exposure: columns.exposure.clone(),
        task: columns.task,
        labels: classes.labels(),
        recipe: training.recipe,
        start: start.as_ref().map(Model::load).transpose()?.map(Box::new),
        hidden: network.hidden.clone().map(|widths| widths.0),
        activations: network.activation.clone(),
        output_activation: network.output_activation,
        initializer: network.init,
        random_biases: network.random_biases,
        no_scaling: columns.no_scaling,
        bins: columns.bins,
        precision: network.precision,
        max_parameters: network.max_parameters,
        loss: training.loss,
        optimizer: optimizer(training)?,
        learning_rate: training.learning_rate,
        schedule: training.schedule,
        batch_size: training.batch_size,
        epochs: training.epochs,
        dropout: training.dropout,
        weight_decay: training.weight_decay.or(training.optimizer.and_then(|(_, decay)| decay)),
        clip: training.clip,
        validation: None,
        folds: super::held_out::folds(split, start.is_some()),
        group_by: split.group_by.clone(),
        order_by: split.order_by.clone(),
        patience: training.patience,
        goal: training.goal,
        time_limit: training.time_limit,
        checkpoints: (checkpoints.checkpoint.clone())
            .map(|path| Checkpoints { path, every: checkpoints.checkpoint_every }),
        resume: checkpoints.checkpoint.clone().filter(|_| checkpoints.resume),
        seed: training.seed,
        threads: training.hardware.threads,
        device: training.hardware.device,
    })
}

fn optimizer(training: &Training) -> Result<Option<Method>> {
    use Optimizer::{Momentum, Nesterov, Sgd};
    Ok(match (training.optimizer.map(|(method, _)| method), training.momentum) {
        (method, None) => method,
        (Some(Method::Descent(Sgd | Momentum(_))), Some(share)) => {
            Some(Method::Descent(Momentum(share)))
        }
        (Some(Method::Descent(Nesterov(_))), Some(share)) => Some(Method::Descent(Nesterov(share))),
        _ => {
            return Err(Error::Usage(
                "--momentum needs --optimizer sgd, momentum or nesterov".into(),
            ));
        }
    })
}
