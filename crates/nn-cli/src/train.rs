//! `nn train`.

use std::path::Path;
use std::time::Instant;

use nn_core::Optimizer;
use nn_data::{ErrorKind, Excerpt, Format, Options, Reader, Table};
use nn_model::{Error, Plan, Result, Settings, Stop, Validation};
use serde_json::json;

use crate::arguments::{Train, Training};
use crate::{paths, show};

pub fn run(arguments: Train) -> Result<()> {
    let Train { data, output, json, reading, columns, training, .. } = &arguments;
    let format = match columns.inputs {
        Some(_) if has_header(data) => {
            let name = data.display();
            return Err(Error::Usage(format!(
                "{name} has a header, so name the column to predict with --target, \
                 and leave out --inputs"
            )));
        }
        Some(inputs) => Format::Text { inputs, outputs: columns.outputs },
        None if !columns.target.is_empty() => Format::Csv,
        None => return Err(no_target(data)),
    };
    let mut settings = settings(&arguments)?;
    let model_path = || output.clone().unwrap_or_else(|| paths::free_model_name(data));
    let validation = training.validation.as_deref();
    let share = validation.and_then(|text| text.to_str()?.parse().ok());
    let validation_file = validation.filter(|_| share.is_none());
    validation_file.map_or(Ok(()), |file| check_validation(file, data))?;
    let inputs = [Some(data.as_path()), validation_file.or(Some(data))];
    paths::check_distinct(None, &inputs)?;
    paths::check_distinct(Some(&model_path()), &inputs)?;
    paths::check_model_path(&model_path())?;

    let read = |path| Table::open(path, Options { decimal: reading.decimal, ..format.into() });
    let table = read(data.as_path())?;
    settings.validation = match validation_file {
        Some(file) => Some(Validation::Table(read(file)?.into())),
        None => share.map(Validation::Share),
    };

    let start = Instant::now();
    let plan = Plan::new(&table, &settings)?;
    let planning = start.elapsed();
    plan.notes().iter().for_each(show::aside);
    let start = Instant::now();
    let model = plan.fit()?;
    let seconds = (planning + start.elapsed()).as_secs_f64();

    let (trained, validated) = plan.evaluate(&model)?;
    // Another run may have taken the default name meanwhile.
    let path = model_path();
    model.save(&path)?;

    let (description, record) = (model.description(), &model.description().training);
    if settings.goal.is_some() && record.stop != Stop::Goal {
        show::aside("warning: the loss did not reach --goal");
    }
    if validated.is_none() {
        show::aside("no validation, so the score is on the training rows (--validation adds it)");
    }
    if !json {
        return show::training(&model, &path, seconds, &trained, validated.as_ref());
    }
    show::json(&json!({
        "model": path.to_string_lossy(),
        "task": description.task(),
        "rows": record.rows,
        "validation_rows": record.validation_rows,
        "parameters": model.parameters(),
        "epochs": record.epochs,
        "kept_epoch": record.kept_epoch,
        "stop": record.stop,
        "train_seconds": seconds,
        "training": trained,
        "validation": validated,
    }))
}

/// All the settings but validation, which may need a file to be read.
fn settings(Train { columns, network, training, .. }: &Train) -> Result<Settings> {
    Ok(Settings {
        targets: columns.target.clone(),
        ignore: columns.ignore.clone(),
        task: columns.task,
        no_scaling: columns.no_scaling,
        hidden: network.hidden.clone().map(|widths| widths.0),
        activations: network.activation.clone(),
        output_activation: network.output_activation,
        initializer: network.init,
        random_biases: network.random_biases,
        precision: network.precision,
        recipe: training.recipe,
        loss: training.loss,
        optimizer: optimizer(training)?,
        weight_decay: training.weight_decay,
        learning_rate: training.learning_rate,
        batch_size: training.batch_size,
        epochs: training.epochs,
        validation: None,
        patience: training.patience,
        goal: training.goal,
        seed: training.seed,
        threads: training.threads,
    })
}

fn optimizer(training: &Training) -> Result<Option<Optimizer>> {
    use Optimizer::{Momentum, Nesterov, Sgd};
    let refuse = |message: &str| Err(Error::Usage(message.into()));
    let optimizer = match (training.optimizer, training.momentum) {
        (optimizer, None) => optimizer,
        (Some(Sgd | Momentum(_)), Some(momentum)) => Some(Momentum(momentum)),
        (Some(Nesterov(_)), Some(momentum)) => Some(Nesterov(momentum)),
        _ => return refuse("--momentum needs --optimizer sgd, momentum or nesterov"),
    };
    Ok(optimizer)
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

/// Whether the file starts with several names and no number. A pipe cannot be read twice.
fn has_header(data: &Path) -> bool {
    let is_name = |cell: &String| !cell.starts_with(|c| "+-.0123456789".contains(c));
    let are_names = |cells: &[String]| cells.len() > 1 && cells.iter().all(is_name);
    data.is_file() && Reader::open(data, Format::Csv).is_ok_and(|it| are_names(it.header().names()))
}

/// Lists the file's columns, if it has a header to show them.
fn no_target(data: &Path) -> Error {
    let mut message = String::from(
        "say what to predict: --target COLUMN for a file with a header, or --inputs N for one without",
    );
    match Reader::open(data, Format::Csv) {
        Ok(reader) => {
            message += &format!("; the columns are {}", Excerpt::list(reader.header().names()))
        }
        Err(error) if matches!(error.kind(), ErrorKind::Io(_)) => return error.into(),
        Err(_) => {}
    }
    Error::Usage(message)
}
