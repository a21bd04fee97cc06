//! What each command does.

pub mod completions;
pub mod evaluate;
pub mod export;
pub mod generate;
pub mod inspect;
pub mod predict;
pub mod train;

use std::path::Path;

use nn_data::ErrorKind;
use nn_model::Model;

use crate::arguments::{Classes, Hardware};
use crate::error::{Error, Result};
use crate::show;

/// A saved model, ready to answer as the flags say.
fn load(path: &Path, classes: &Classes, hardware: &Hardware) -> Result<Model> {
    let mut model = Model::load(path)?;
    model.choose_labels(&classes.labels())?;
    model.limit_threads(hardware.threads);
    model.run_on(hardware.device)?.iter().for_each(show::note);
    Ok(model)
}

/// The reader's own remedy, `--inputs`, is open only to `nn train`.
fn needs_header(error: Error) -> Error {
    let Error::Model(nn_model::Error::Data(cause)) = &error else { return error };
    let (ErrorKind::NoHeader | ErrorKind::NoInputs) = cause.kind() else { return error };
    Error::NoHeader { file: cause.file().into() }
}
