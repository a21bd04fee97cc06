//! Running a trainer with the checkpoints that the settings ask for.

use std::cell::Cell;
use std::ops::ControlFlow;

use nn_core::{Checkpoint, Float, History, Network, Source, Trainer};

use crate::{Checkpoints, Error, Recipe, Result, Settings};

/// Only a run of one network has one state to keep.
pub(super) fn check(settings: &Settings) -> Result<()> {
    if settings.recipe() != Recipe::Plain
        && (settings.checkpoints.is_some() || settings.resume.is_some())
    {
        return Error::usage("checkpoints are for runs of one network; add --recipe plain");
    }
    Ok(())
}

/// Trains `network`. A checkpoint that cannot be written ends the run with an error.
pub(super) fn fit<F: Float>(
    trainer: Trainer<F>,
    network: &mut Network<F>,
    rows: &dyn Source<F>,
    settings: &Settings,
) -> Result<History> {
    let failure = &Cell::new(None);
    let mut trainer = trainer;
    if let Some(Checkpoints { path, every }) = &settings.checkpoints {
        trainer = trainer.on_checkpoint(*every, move |checkpoint| match checkpoint.save(path) {
            Ok(()) => ControlFlow::Continue(()),
            Err(error) => ControlFlow::Break(failure.set(Some(error))),
        });
    }
    let history =
        match &settings.resume {
            None => trainer.fit(network, rows)?,
            Some(path) => trainer.resume(&Checkpoint::load(path)?, network, rows).map_err(
                |error| match error {
                    nn_core::Error::OtherRun { .. } => {
                        Error::Load { path: path.clone(), problem: error.to_string() }
                    }
                    error => error.into(),
                },
            )?,
        };
    failure.take().map_or(Ok(history), |error| Err(error.into()))
}
