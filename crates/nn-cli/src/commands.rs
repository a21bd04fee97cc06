//! `nn generate`, `predict`, `evaluate`, `inspect` and `completions`.

use std::path::Path;

use clap::CommandFactory;
use clap_complete::Shell;
use nn_data::{ErrorKind, Options, generate};
use nn_model::{Answers, Error, Model, Result};
use serde_json::{Value, json};

use crate::arguments::{Evaluate, Generate, Inspect, Kind, Nn, Predict};
use crate::interrupt::Closable;
use crate::{paths, progress, report, show};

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

pub fn evaluate(arguments: &Evaluate) -> Result<()> {
    let data = paths::file_or_stdin(&arguments.data);
    let (inputs, report) = ([Some(&*arguments.model), data], arguments.report.as_deref());
    paths::check_distinct(None, &inputs)?;
    report.map_or(Ok(()), |path| paths::check_report_path(path, &inputs))?;
    let mut model = Model::load(&arguments.model)?;
    model.choose(&arguments.classes.choice())?;
    model.run_on(arguments.on.device)?.iter().for_each(show::aside);
    let options = arguments.reading.options(model.training_format());
    let table = progress::table(data, &options).map_err(needs_header)?;
    table.notes().iter().for_each(show::aside);
    let insight = progress::during("scoring", || model.insight(&table))?;
    let evaluation = insight.evaluation();
    evaluation.notes.iter().for_each(show::aside);
    let reported = report.map_or(Ok(()), |path| report::write(path, &insight, &evaluation.notes));
    if !arguments.json {
        return reported.and(show::evaluation(&model, evaluation));
    }
    let statistics = show::statistics(&evaluation.row_losses);
    let row_loss = Value::from_iter(statistics);
    reported.and(show::json(&show::merged(json!(evaluation), json!({ "row_loss": row_loss }))))
}

pub fn inspect(arguments: &Inspect) -> Result<()> {
    let data = arguments.data.as_deref().map(paths::file_or_stdin);
    let inputs = [Some(&*arguments.model)].into_iter().chain(data);
    paths::check_distinct(None, &Vec::from_iter(inputs))?;
    let model = Model::load(&arguments.model)?;
    let options =
        Options { keep_empty_rows: true, ..arguments.reading.options(model.input_format()) };
    let trace = |data| model.trace(&progress::table(data, &options)?, arguments.row - 1);
    let trace = data.map(trace).transpose().map_err(needs_header)?;
    if arguments.json {
        return show::json(&show::model_json(&model, arguments.weights, trace)?);
    }
    if arguments.weights || trace.is_some() {
        return show::values(&model, arguments.weights, trace);
    }
    show::model(&model, &arguments.model)
}

pub fn completions(shell: Shell) -> Result<()> {
    // Given a closed pipe to write to, this would panic.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Nn::command(), "nn", &mut script);
    paths::write_to(None, |file| Ok(file.write_all(&script)?))
}

/// The reader's own remedy, `--inputs`, is open only to `nn train`.
fn needs_header(error: Error) -> Error {
    let Error::Data(cause) = &error else { return error };
    let ErrorKind::NoHeader = cause.kind() else { return error };
    let problem = "the header is missing; this model finds its inputs by name, so start with a line \
                   of column names (`nn inspect` lists them)";
    Error::Unsuitable { place: cause.file().into(), problem: problem.into() }
}
