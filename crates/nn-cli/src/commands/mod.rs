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
use nn_model::{Error, Model, Result};

use crate::arguments::{Classes, Hardware};
use crate::show;

/// A saved model, ready to answer as the flags say.
fn load(path: &Path, classes: &Classes, hardware: &Hardware) -> Result<Model> {
    let mut model = Model::load(path)?;
    model.choose_labels(&classes.labels())?;
    model.limit_threads(hardware.threads);
    model.run_on(hardware.device)?.iter().for_each(show::aside);
    Ok(model)
}

/// The reader's own remedy, `--inputs`, is open only to `nn train`.
fn needs_header(error: Error) -> Error {
    let Error::Data(cause) = &error else { return error };
    let ErrorKind::NoHeader = cause.kind() else { return error };
    let problem = "the header is missing; this model finds its inputs by name, so start with a line \
                   of column names (`nn inspect` lists them)";
    Error::Unsuitable { place: cause.file().into(), problem: problem.into() }
}
