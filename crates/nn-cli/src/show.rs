//! Results as text for a person and as JSON for a program. Users' text passes through here on its
//! way to the terminal, and loses its control characters.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use nn_data::{Exact, Excerpt};
use nn_model::output::printable;
use nn_model::{Decoding, Encoding, Evaluation, Model, Result, Run, Score, Stop};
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
    trained: Option<&Evaluation>,
    validated: Option<&Evaluation>,
) -> Result<()> {
    let mut facts = networks(model);
    facts.add(
        "trained",
        format!("{}, in {seconds:.3} s", epochs(&model.description().training.runs[0])),
    );
    for (kind, evaluation) in [("training ", trained), ("validation ", validated)] {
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
    evaluation.confusion.as_ref().map_or(Ok(()), |matrix| print(&format!("\n{matrix}\n")))
}

pub fn model(model: &Model) -> Result<()> {
    let (schema, record) = (&model.description().schema, &model.description().training);
    let mut facts = networks(model);
    facts.add("task", schema.task());
    facts.add("recipe", format!("{}, seed {}", record.recipe, record.seed));
    facts.add("rows", record.rows);
    for run in &record.runs {
        facts.add(&run.name, format!("weight {}, {}, {}", run.weight, run.optimizer, epochs(run)));
    }
    record.held_out.as_ref().inspect(|evaluation| facts.add_score("validation ", evaluation));
    for target in &schema.targets {
        let decoding = match &target.decoding {
            Decoding::Number(_) => "number".into(),
            Decoding::Constant { value } => format!("constant {}", Exact(*value)),
            Decoding::Classes { labels } => format!("classes {}", Excerpt::list(labels)),
        };
        facts.add("target", format!("{}: {decoding}", Excerpt::new(&target.name)));
    }
    for input in &schema.inputs {
        let encoding = match &input.encoding {
            Encoding::Number(it) => {
                format!("from {} to {}", Exact(it.range[0]), Exact(it.range[1]))
            }
            Encoding::Category(category) => format!("{} categories", category.levels.len()),
            Encoding::Unused { .. } => "unused".into(),
        };
        facts.add("input", format!("{}: {encoding}", Excerpt::new(&input.name)));
    }
    facts.print()
}

fn networks(model: &Model) -> Facts {
    let mut facts = Facts::default();
    for alike in model.members().widths().chunk_by(|a, b| a == b) {
        let widths = Vec::from_iter(alike[0].iter().map(usize::to_string));
        facts.add("networks", format!("{} of {}", alike.len(), widths.join("-")));
    }
    facts.add("parameters", format!("{} ({})", model.parameters(), model.description().precision));
    facts
}

fn epochs(&Run { epochs, kept_epoch, stop, .. }: &Run) -> String {
    let until = match stop {
        Stop::Epochs => "",
        Stop::Goal => ", until the goal was met",
        Stop::Patience => ", until patience ran out",
        Stop::Converged => ", until it converged",
        Stop::Time => ", until time ran out",
        Stop::Interrupted => ", until it was interrupted",
    };
    let kept =
        if kept_epoch < epochs { format!(", keeping epoch {kept_epoch}") } else { String::new() };
    format!("{epochs} epoch{}{until}{kept}", if epochs == 1 { "" } else { "s" })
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
            Score::Numbers { rmse, mae, r2, baseline_rmse, .. } => {
                add("RMSE", Some(rmse));
                add("RMSE of guessing", Some(baseline_rmse));
                add("MAE", Some(mae));
                add("R2", r2);
            }
            Score::Classes { accuracy, log_loss, baseline_accuracy, ref binary, .. } => {
                add("accuracy", Some(accuracy));
                add("accuracy of guessing", Some(baseline_accuracy));
                add("log loss", Some(log_loss));
                if let Some(binary) = binary {
                    add("AUC", binary.auc);
                    add("precision", binary.precision);
                    add("recall", binary.recall);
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
