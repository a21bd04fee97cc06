//! Running a trainer with the checkpoints that the settings ask for.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;

use nn_core::{Checkpoint, Float, History, Network, Source, Trainer};

use crate::train::monitor::Progress;
use crate::{Checkpoints, Error, Misuse, Recipe, Result, Setting, Settings};

/// Only a run of one network has one state to keep.
pub(super) fn check(settings: &Settings) -> Result<()> {
    match (settings.recipe(), settings.folds) {
        _ if settings.checkpoints.is_none() && settings.resume.is_none() => Ok(()),
        (Recipe::Plain, None) => Ok(()),
        (Recipe::Plain, _) => {
            Misuse::Conflict(Setting::named("folds"), Setting::named("checkpoints")).refuse()
        }
        _ => Misuse::CheckpointsOfBlend.refuse(),
    }
}

/// Trains `network`, and counts what a checkpoint has already done into `progress`. A checkpoint
/// that cannot be written ends the run with an error.
pub(super) fn fit<F: Float>(
    trainer: Trainer<F>,
    network: &mut Network<F>,
    rows: &dyn Source<F>,
    settings: &Settings,
    progress: &Progress,
) -> Result<History> {
    let failure = &Cell::new(None);
    let mut trainer = trainer;
    if let Some(Checkpoints { path, every }) = &settings.checkpoints {
        trainer = trainer.on_checkpoint(*every, move |checkpoint| {
            let Err(error) = checkpoint.save(path) else { return ControlFlow::Continue(()) };
            failure.set(Some(error));
            ControlFlow::Break(())
        });
    }
    let history = match &settings.resume {
        None => trainer.fit(network, rows)?,
        Some(path) => {
            let checkpoint = Checkpoint::load(path)?;
            progress.rows_done.store((checkpoint.epochs().len() * rows.rows()) as u64, Relaxed);
            trainer.resume(&checkpoint, network, rows).map_err(|error| match error {
                nn_core::Error::OtherRun { .. } => {
                    Error::Load { path: path.clone(), problem: error.to_string() }
                }
                error => error.into(),
            })?
        }
    };
    failure.take().map_or(Ok(history), |error| Err(error.into()))
}
