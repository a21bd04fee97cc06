//! `nn predict`.

use std::path::Path;

use nn_data::Options;
use nn_model::{Answers, Error, Result};

use super::{load, needs_header};
use crate::arguments::Predict;
use crate::interrupt::Closable;
use crate::{paths, progress, show};

pub fn run(arguments: &Predict) -> Result<()> {
    let Predict { probabilities, interval, ref keep, .. } = *arguments;
    let data = arguments.data.as_deref().and_then(paths::file_or_stdin);
    let output = arguments.output.as_deref();
    paths::check_distinct(output, &[Some(&arguments.model), data])?;
    let model = load(&arguments.model, &arguments.classes, &arguments.hardware)?;
    let at_once = output.is_none() && !data.is_some_and(Path::is_file);
    let how = Answers { keep: keep.clone(), probabilities, interval, at_once };
    let threads = arguments.hardware.threads.unwrap_or(0);
    let options = Options {
        keep_empty_rows: true,
        threads,
        ..arguments.reading.options(model.input_format())
    };
    // A bar would mingle with answers that reach the terminal, by whatever way.
    let is_to_file = output.is_some_and(|path| path.is_file() || !path.exists());
    paths::write_to(output, |file| {
        let notes = if is_to_file {
            progress::reading(data, &options, |rows| match data.is_some_and(Path::is_file) {
                true => model.answer(rows, Closable::new(file), &how),
                // Ctrl-C must not wait for a pipe's next row.
                false => model.answer(rows, file, &how),
            })
        } else {
            let rows = paths::open(data, &options).map_err(Error::from);
            rows.and_then(|rows| model.answer(rows, file, &how))
        };
        notes.map_err(needs_header)?.iter().for_each(show::aside);
        Ok(())
    })
}
