//! `nn train`.

mod held_out;
mod settings;
mod suggestions;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use nn_data::{ErrorKind, Excerpt, Format, Options, Table};
use nn_model::description::Stop;
use nn_model::{Model, Monitor, Plan, Validation};
use serde_json::json;

use self::settings::settings;
use crate::arguments::Train;
use crate::error::{Error, Result};
use crate::{interrupt, paths, progress, report, show};

pub fn run(arguments: Train) -> Result<()> {
    let Train { data, output, json, reading, columns, split, checkpoints, .. } = &arguments;
    let mut settings = settings(&arguments)?;
    let base = match (&settings.start, columns.inputs) {
        (Some(model), _) => model.training_options(),
        (_, Some(inputs)) => Format::Text { inputs, outputs: columns.outputs }.into(),
        (_, None) => Options { names: columns.target.clone(), ..Options::default() },
    };
    let model_path = || output.clone().unwrap_or_else(|| paths::free_model_name(data));
    let validation = split.validation.as_deref();
    let share = validation.and_then(|text| text.to_str()?.parse().ok());
    let validation_file = validation.filter(|_| share.is_none());
    validation_file.map_or(Ok(()), |file| check_validation(file, data))?;
    let inputs = [paths::file_or_stdin(data), validation_file.or(paths::file_or_stdin(data))];
    check_outputs(&arguments, &model_path(), &inputs)?;

    let options = reading.options(base, settings.threads);
    let table = progress::reading(paths::file_or_stdin(data), &options, |rows| {
        if settings.start.is_none() {
            Plan::check_columns(rows.header(), &settings)
                .map_err(|error| hint_at_inputs(error, &settings.targets))?;
        }
        Ok(Table::read(rows)?)
    })?;
    settings.validation = match validation_file {
        Some(file) => Some(Validation::Table(progress::table(Some(file), &options)?.into())),
        None => share.map(Validation::Share),
    };

    let (plan, planning) = progress::during("preparing", || timed(|| Plan::new(&table, &settings)));
    let (plan, monitor) = (plan?, Monitor::default());
    held_out::check_plan(split, &plan)?;
    interrupt::catch();
    plan.notes().iter().for_each(show::note);
    let (trained, fitting) =
        progress::training(&monitor, settings.time_limit, || timed(|| plan.fit(&monitor)));
    let (trained, seconds) = (trained?, (planning + fitting).as_secs_f64());
    let is_interrupted = monitor.is_interrupted();
    trained.notes.iter().for_each(show::note);

    let model = &trained.model;
    let on_training = progress::during("scoring", || plan.training_score(&trained))?;
    let held_out = trained.held_out.as_ref().map(|held| &held.evaluation);
    // Another run may have taken the default name meanwhile.
    let wanted = model_path();
    let path = if is_interrupted { spare(&wanted, checkpoints.resume) } else { wanted.clone() };
    model.save(&path)?;

    let (record, run) = (&model.description().training, &model.description().training.runs[0]);
    if is_interrupted {
        warn_interrupted(&arguments, &path, &wanted);
    } else if settings.goal.is_some() && run.stop != Stop::Goal {
        show::aside("warning: the loss did not reach --goal");
    }
    if record.held_out.is_none() {
        show::aside("no validation, so the score is on the training rows (--validation adds it)");
    }
    // The model is safe by now, and its summary is printed even if this fails.
    let reported = match &arguments.report {
        Some(report) if !is_interrupted => report::of_training(report, &table, &plan, &trained),
        _ => Ok(()),
    };
    let reported = reported.and(held_out::save(split, &table, &settings, &trained, is_interrupted));
    if !json {
        let can_resume = is_interrupted && checkpoints.checkpoint.is_some();
        let next =
            if can_resume { Vec::new() } else { suggestions::next(&arguments, model, &path) };
        let training = on_training.as_ref();
        let summary =
            show::Summary { model, path: &path, seconds, training, validation_file, next };
        return reported.and(summary.print());
    }
    reported.and(show::json(&json!({
        "model": path.to_string_lossy(),
        "task": model.description().schema.task(),
        "rows": record.rows,
        "validation_rows": held_out.map_or(0, |evaluation| evaluation.rows),
        "parameters": model.parameters(),
        "epochs": run.epochs,
        "kept_epoch": run.kept_epoch,
        "stop": run.stop,
        "interrupted": is_interrupted,
        "train_seconds": seconds,
        "training": on_training,
        "validation": held_out,
        "scenarios": record.scenarios,
    })))
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (work(), start.elapsed())
}

/// Only the model may replace an input, and only the one that it continues.
fn check_outputs(arguments: &Train, model: &Path, tables: &[Option<&Path>]) -> Result<()> {
    let inputs = Vec::from_iter(tables.iter().copied().chain(arguments.start.as_deref().map(Some)));
    paths::check_distinct(None, &inputs)?;
    paths::check_distinct(Some(model), tables)?;
    paths::check_model_path(model)?;
    let mut others =
        Vec::from_iter([model].into_iter().chain(arguments.checkpoints.checkpoint.as_deref()));
    for report in [&arguments.report, &arguments.split.save_held_out].into_iter().flatten() {
        paths::check_report_path(report, &inputs)?;
        others.iter().try_for_each(|other| paths::check_apart(report, other))?;
        others.push(report);
    }
    let Some(checkpoint) = &arguments.checkpoints.checkpoint else { return Ok(()) };
    paths::check_distinct(Some(checkpoint), &inputs)?;
    paths::check_apart(checkpoint, model)?;
    paths::check_checkpoint_path(checkpoint, arguments.checkpoints.resume)
}

/// Where an unfinished model goes: beside a model at `path`, unless it has come further than that
/// one by resuming.
fn spare(path: &Path, resumes: bool) -> PathBuf {
    let is_unfinished = |old: Model| old.description().training.runs[0].stop == Stop::Interrupted;
    if !Model::is_saved_at(path) || (resumes && Model::load(path).is_ok_and(is_unfinished)) {
        return path.into();
    }
    paths::free_name(path.with_extension("interrupted"), "nn")
}

fn warn_interrupted(arguments: &Train, saved: &Path, wanted: &Path) {
    let kept = if saved == wanted {
        String::new()
    } else {
        format!("; {} is untouched", wanted.display())
    };
    show::aside(format!(
        "warning: interrupted; the best model so far is in {}{kept}",
        saved.display()
    ));
    if arguments.report.is_some() {
        show::aside("no report was written; `nn evaluate --report` makes one of this model");
    }
    if arguments.checkpoints.checkpoint.is_some() {
        show::advice("to resume", &suggestions::resume(arguments, wanted));
    }
}

fn check_validation(file: &Path, data: &Path) -> Result<()> {
    let problem = match file.try_exists() {
        Ok(false) => "there is no such file",
        _ if paths::is_same(file, data) => "these are the training rows",
        _ => return Ok(()),
    };
    let name = file.display();
    Err(Error::Usage(format!(
        "--validation {name}: {problem}; give a share such as 0.2, or a file of other rows"
    )))
}

/// A target that is nothing like any column may mean that the first line is not a header.
fn hint_at_inputs(error: nn_model::Error, targets: &[String]) -> Error {
    if let nn_model::Error::Data(cause) = &error
        && let ErrorKind::NoColumn { name, nearest: None, .. } = cause.kind()
        && targets.iter().any(|target| Excerpt::new(target) == *name)
    {
        return Error::NoTarget(error);
    }
    error.into()
}
