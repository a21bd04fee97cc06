//! `nn generate`, `predict`, `evaluate` and `inspect`.

use std::path::Path;

use nn_data::{ErrorKind, Options, Table, generate};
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
    let Predict { probabilities, interval, ref keep, .. } = *arguments;
    let data = arguments.data.as_deref().and_then(paths::file_or_stdin);
    let output = arguments.output.as_deref();
    paths::check_distinct(output, &[Some(&arguments.model), data])?;
    let mut model = Model::load(&arguments.model)?;
    model.choose(&arguments.classes.choice())?;
    model.run_on(arguments.on.device)?.iter().for_each(show::aside);
    let at_once = output.is_none() && !data.is_some_and(Path::is_file);
    let how = Answers { keep: keep.clone(), probabilities, interval, at_once };
    let options =
        Options { keep_empty_rows: true, ..arguments.reading.options(model.input_format()) };
    paths::write_to(output, |file| {
        let rows = paths::open(data, &options).map_err(needs_header)?;
        model.answer(rows, file, &how)?.iter().for_each(show::aside);
        Ok(())
    })
}

pub fn evaluate(arguments: &Evaluate) -> Result<()> {
    let data = paths::file_or_stdin(&arguments.data);
    paths::check_distinct(None, &[Some(&arguments.model), data])?;
    let mut model = Model::load(&arguments.model)?;
    model.choose(&arguments.classes.choice())?;
    model.run_on(arguments.on.device)?.iter().for_each(show::aside);
    let options = arguments.reading.options(model.training_format());
    let table = Table::read(paths::open(data, &options).map_err(needs_header)?)?;
    table.notes().iter().for_each(show::aside);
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
    let summary = json!({ "task": description.schema.task(), "parameters": model.parameters() });
    show::json(&show::merged(summary, json!(description)))
}

/// The reader's own remedy, `--inputs`, is open only to `nn train`.
fn needs_header(error: nn_data::Error) -> Error {
    let ErrorKind::NoHeader = error.kind() else { return error.into() };
    let problem = "the header is missing; this model finds its inputs by name, so start with a line \
                   of column names (`nn inspect` lists them)";
    Error::Unsuitable { place: error.file().into(), problem: problem.into() }
}
