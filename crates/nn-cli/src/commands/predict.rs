//! `nn predict`.

use std::io::Write;
use std::path::Path;

use nn_model::AnswerOptions;

use super::{load, needs_header};
use crate::arguments::Predict;
use crate::error::Result;
use crate::{interrupt, paths, progress, show};

pub fn run(arguments: &Predict) -> Result<()> {
    let Predict { probabilities, interval, explain, derivatives, in_range, ref keep, .. } =
        *arguments;
    let data = arguments.data.as_deref().and_then(paths::file_or_stdin);
    let output = arguments.output.as_deref();
    paths::check_distinct(output, &[Some(&arguments.model), data])?;
    let model = load(&arguments.model, &arguments.classes, &arguments.hardware)?;
    let parquet = output.is_some_and(|path| paths::has_extension(path, "parquet"));
    let keep = keep.clone();
    let how =
        AnswerOptions { keep, probabilities, interval, explain, derivatives, in_range, parquet };
    let options = arguments.reading.options(model.input_options(), arguments.hardware.threads);
    let is_from_file = data.is_some_and(Path::is_file);
    // A bar would mingle with answers that reach the terminal, by whatever way.
    let is_to_file = output.is_some_and(|path| path.is_file() || !path.exists());
    let answer = |file: &mut dyn Write| match (is_from_file, is_to_file) {
        (_, true) => progress::reading(data, &options, |rows| Ok(model.answer(rows, file, &how)?)),
        (true, false) => Ok(model.answer(paths::open(data, &options)?, file, &how)?),
        (false, false) => {
            let rows = paths::open(data, &options)?;
            model.answer_as_they_come(rows, file, &how, |note| show::note(&note))?;
            Ok(Vec::new())
        }
    };
    paths::write_to(output, |file| {
        let notes = answer(file);
        // A Ctrl-C that ends the rows' writer too must not pass for the end of the rows.
        interrupt::pass_on();
        notes.map_err(needs_header)?.iter().for_each(show::note);
        Ok(())
    })
}
