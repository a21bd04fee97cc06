//! `nn generate`, `predict`, `evaluate` and `inspect`.

use std::io;
use std::path::Path;

use nn_data::{ErrorKind, Options, Reader, Table, generate};
use nn_model::{Answers, Error, Model, Result};
use serde_json::json;

use crate::arguments::{Evaluate, Generate, Inspect, Kind, Predict};
use crate::{paths, show};

pub fn generate(&Generate { kind, rows, seed, ref output }: &Generate) -> Result<()> {
    let samples = match (kind, rows.unwrap_or(1000), seed.unwrap_or(0)) {
        (Kind::Intervals, rows, seed) => generate::intervals(rows, seed),
        (Kind::Xor, rows, seed) => generate::xor(rows, seed),
        (Kind::Spirals, rows, seed) => generate::spirals(rows, seed),
        (Kind::Cubic, ..) if seed.is_none() => generate::cubic(rows.unwrap_or(100)),
        (Kind::Cubic, ..) => {
            return Err(Error::Usage("--seed has no effect on cubic, which is not random".into()));
        }
    };
    let csv = output.as_ref().is_some_and(|path| paths::has_extension(path, "csv"));
    paths::write_to(output.as_deref(), |file| {
        Ok(if csv { samples.write_csv(file) } else { samples.write_text(file) }?)
    })
}

pub fn predict(arguments: &Predict) -> Result<()> {
    let data = arguments.data.as_deref().filter(|path| *path != Path::new("-"));
    let output = arguments.output.as_deref();
    paths::check_distinct(output, &[Some(&arguments.model), data])?;
    let model = Model::load(&arguments.model)?;
    let at_once = output.is_none() && !data.is_some_and(Path::is_file);
    paths::write_to(output, |file| {
        let options = Options {
            decimal: arguments.reading.decimal,
            keep_empty_rows: true,
            ..model.input_format().into()
        };
        let rows = match data {
            Some(path) => Reader::open(path, options),
            None => Reader::new(io::stdin().lock(), "standard input", options),
        };
        let rows = rows.map_err(needs_header)?;
        model.answer(rows, file, Answers { probabilities: arguments.probabilities, at_once })
    })
}

pub fn evaluate(arguments: &Evaluate) -> Result<()> {
    paths::check_distinct(None, &[Some(&arguments.model), Some(&arguments.data)])?;
    let model = Model::load(&arguments.model)?;
    let options = Options { decimal: arguments.reading.decimal, ..model.training_format().into() };
    let rows = Reader::open(&arguments.data, options).map_err(needs_header)?;
    let table = Table::read(rows)?;
    let evaluation = model.evaluate(&table)?;
    evaluation.notes.iter().for_each(show::aside);
    if arguments.json { show::json(&json!(evaluation)) } else { show::evaluation(&evaluation) }
}

pub fn inspect(arguments: &Inspect) -> Result<()> {
    paths::check_distinct(None, &[Some(&arguments.model)])?;
    let model = Model::load(&arguments.model)?;
    if !arguments.json {
        return show::model(&model);
    }
    let description = model.description();
    let summary = json!({ "task": description.task(), "parameters": model.parameters() });
    show::json(&show::merged(summary, json!(description)))
}

/// The reader's own remedy, `--inputs`, is open only to `nn train`.
fn needs_header(error: nn_data::Error) -> Error {
    let ErrorKind::NoHeader = error.kind() else { return error.into() };
    let problem = "the header is missing; this model finds its inputs by name, so start with a line \
                   of column names (`nn inspect` lists them)";
    Error::Unsuitable { place: error.file().into(), problem: problem.into() }
}
