//! `--save-held-out`.

use nn_data::Table;
use nn_model::{Plan, Settings, Trained, Validation};

use crate::arguments::Split;
use crate::error::{Error, Result};
use crate::{paths, show};

const FOLDS: usize = 5;

/// `--folds`, or else enough to hold out every row if their answers are wanted and nothing else
/// decides the split.
pub fn folds(split: &Split, is_continued: bool) -> Option<usize> {
    let is_open = split.validation.is_none() && split.order_by.is_none() && !is_continued;
    split.folds.or((is_open && split.save_held_out.is_some()).then_some(FOLDS))
}

pub fn check_plan(split: &Split, plan: &Plan) -> Result<()> {
    if split.save_held_out.is_none() || plan.holds_rows_out() {
        return Ok(());
    }
    Err(Error::Usage("--save-held-out needs held-out rows; add --folds or --validation".into()))
}

/// Writes the file, if one was asked for. `table` has the training rows.
pub fn save(
    split: &Split,
    table: &Table,
    settings: &Settings,
    trained: &Trained,
    is_interrupted: bool,
) -> Result<()> {
    let Some(path) = &split.save_held_out else { return Ok(()) };
    if is_interrupted {
        show::aside("no held-out answers were written");
        return Ok(());
    }
    if trained.held_out.is_none() {
        show::aside("warning: no row got a held-out answer, so all are blank");
    }
    let table = match &settings.validation {
        Some(Validation::Table(validation)) => validation,
        _ => table,
    };
    let parquet = paths::has_extension(path, "parquet");
    paths::write_to(Some(path), |file| Ok(trained.write_held_out(table, file, parquet)?))
}
