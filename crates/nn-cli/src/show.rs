//! Results as text for a person and as JSON for a program. Users' text passes through here on its
//! way to the terminal, and loses its control characters.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use nn_data::{Exact, Excerpt};
use nn_model::output::printable;
use nn_model::{Column, Encoding, Evaluation, Layer, Model, Result, Score, Stop, Training};
use serde_json::Value;

/// A line on standard error. If nobody reads that, there is nobody to tell.
pub fn aside(message: impl Display) {
    let _ = io::stderr().write_all((printable(&message.to_string()) + "\n").as_bytes());
}

pub fn json(value: &Value) -> Result<()> {
    // JSON's own escapes leave out the control characters from U+007F to U+009F.
    let mut text = String::new();
    for c in format!("{value:#}\n").chars() {
        if c.is_control() && c != '\n' {
            text += &format!("\\u{:04x}", u32::from(c));
        } else {
            text.push(c);
        }
    }
    print(&text)
}

/// The fields of one JSON object, and then those of another.
pub fn merged(first: Value, second: Value) -> Value {
    let objects = [first, second].into_iter().filter_map(|value| match value {
        Value::Object(fields) => Some(fields),
        _ => None,
    });
    objects.flatten().collect()
}

pub fn training(
    model: &Model,
    path: &Path,
    seconds: f64,
    trained: &Evaluation,
    validated: Option<&Evaluation>,
) -> Result<()> {
    let mut facts = networks(model);
    facts.add("trained", format!("{}, in {seconds:.3} s", epochs(&model.description().training)));
    for (kind, evaluation) in [("training ", Some(trained)), ("validation ", validated)] {
        evaluation.inspect(|evaluation| facts.add_score(kind, evaluation));
    }
    facts.add("saved to", path.display());
    facts.print()
}

pub fn evaluation(evaluation: &Evaluation) -> Result<()> {
    let mut facts = Facts::default();
    facts.add_score("", evaluation);
    if let Score::Numbers { targets, .. } = &evaluation.score {
        for errors in targets {
            let (largest, rmse, mae) =
                (Exact(errors.max_error), Exact(errors.rmse), Exact(errors.mae));
            if targets.len() == 1 {
                facts.add("largest error", largest);
            } else {
                let r2 = metric(errors.r2);
                let all = format!("RMSE {rmse}, MAE {mae}, R2 {r2}, largest error {largest}");
                facts.add(Excerpt::new(&errors.name), all);
            }
        }
    }
    facts.print()?;
    match &evaluation.score {
        Score::Classes { confusion: Some(matrix), .. } => print(&format!("\n{matrix}\n")),
        _ => Ok(()),
    }
}

pub fn model(model: &Model) -> Result<()> {
    let (description, record) = (model.description(), &model.description().training);
    let mut facts = networks(model);
    facts.add("task", description.task());
    facts.add("recipe", format!("{}, seed {}", record.recipe, record.seed));
    facts.add("rows", format!("{} training, {} validation", record.rows, record.validation_rows));
    let Training { optimizer, learning_rate, batch_size, .. } = record;
    facts.add("optimizer", format!("{optimizer} at {learning_rate}, in batches of {batch_size}"));
    facts.add("trained", epochs(record));
    if let Some(kept) = record.history.iter().find(|epoch| epoch.epoch == record.kept_epoch) {
        facts.add("training loss", format!("{} ({})", Exact(kept.loss), record.loss));
        kept.validation_loss.inspect(|&loss| facts.add("validation loss", Exact(loss)));
    }
    for (role, columns) in [("target", &description.targets), ("input", &description.inputs)] {
        for Column { name, encoding } in columns {
            let encoding = match encoding {
                Encoding::Number(scale) => {
                    format!("number, offset {}, unit {}", Exact(scale.offset), Exact(scale.unit))
                }
                Encoding::Constant { value } => format!("constant {}", Exact(*value)),
                Encoding::Classes { labels } => format!("classes {}", Excerpt::list(labels)),
            };
            facts.add(role, format!("{}: {encoding}", Excerpt::new(name)));
        }
    }
    facts.print()
}

fn networks(model: &Model) -> Facts {
    let mut facts = Facts::default();
    for layers in &model.description().members {
        let layer = |layer: &Layer| format!(" -> {} {}", layer.outputs, layer.activation);
        facts.add(
            "network",
            format!("{}{}", layers[0].inputs, String::from_iter(layers.iter().map(layer))),
        );
    }
    facts.add("parameters", format!("{} ({})", model.parameters(), model.description().precision));
    facts
}

fn epochs(&Training { epochs, kept_epoch, stop, validation_rows, .. }: &Training) -> String {
    let ran = format!("{epochs} epoch{}", if epochs == 1 { "" } else { "s" });
    match stop {
        Stop::Goal => format!("{ran}, until the goal was met"),
        Stop::Patience => format!("{ran}, until patience ran out, keeping epoch {kept_epoch}"),
        Stop::Epochs if validation_rows > 0 => format!("{ran}, keeping epoch {kept_epoch}"),
        Stop::Epochs => ran,
    }
}

fn metric(value: Option<f64>) -> String {
    value.map_or("undefined".into(), |value| Exact(value).to_string())
}

fn print(text: &str) -> Result<()> {
    Ok(io::stdout().write_all(text.as_bytes())?)
}

/// Names and values, printed in two columns.
#[derive(Default)]
struct Facts(Vec<(String, String)>);

impl Facts {
    fn add(&mut self, name: impl Display, value: impl Display) {
        self.0.push((printable(&name.to_string()), printable(&value.to_string())));
    }

    fn add_score(&mut self, kind: &str, evaluation: &Evaluation) {
        let mut add = |name, value| self.add(format!("{kind}{name}"), metric(value));
        add("rows", Some(evaluation.rows as f64));
        match evaluation.score {
            Score::Numbers { rmse, mae, r2, .. } => {
                add("RMSE", Some(rmse));
                add("MAE", Some(mae));
                add("R2", r2);
            }
            Score::Classes { accuracy, log_loss, auc, ref confusion, .. } => {
                add("accuracy", Some(accuracy));
                add("log loss", Some(log_loss));
                if confusion.as_ref().is_some_and(|matrix| matrix.labels().len() == 2) {
                    add("AUC", auc);
                }
            }
        }
    }

    fn print(&self) -> Result<()> {
        let width = self.0.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
        let lines = self.0.iter().map(|(name, value)| format!("{name:width$}  {value}\n"));
        print(&String::from_iter(lines))
    }
}
