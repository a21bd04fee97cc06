//! A model and its score in a few plain lines.

use std::path::Path;

use nn_model::description::{Run, Stop};
use nn_model::{BinaryScore, Evaluation, Model, Score};

use super::numbers::{amount, bytes, count, counted, duration, percent};
use super::page::{Page, name, quoted};
use crate::error::Result;

/// The width of the labels' column.
pub const MARGIN: usize = 16;
/// Beating the baseline's loss by less than this share is within what luck gives.
const LUCK: f64 = 0.01;

/// What `nn train` ends with.
pub struct Summary<'a> {
    pub model: &'a Model,
    pub path: &'a Path,
    pub seconds: f64,
    /// The score on the training rows.
    pub training: Option<&'a Evaluation>,
    pub validation_file: Option<&'a Path>,
    /// A command to try.
    pub next: Option<String>,
}

impl Summary<'_> {
    pub fn print(&self) -> Result<()> {
        let (model, record, mut page) =
            (self.model, &self.model.description().training, Page::new());
        super::aside("");
        outline(&mut page, model);
        let epochs = match &record.runs[..] {
            [run] if model.description().weights.len() == 1 => format!(": {}", epochs(run)),
            _ => String::new(),
        };
        let (rows, time) = (counted(record.rows, "row"), duration(self.seconds));
        page.fact(MARGIN, "trained", &format!("on {rows} in {time}{epochs}"));
        match (&record.held_out, self.training) {
            (Some(evaluation), _) => {
                let split = match self.validation_file {
                    Some(file) => {
                        format!("{} of {}", counted(evaluation.rows, "row"), file.display())
                    }
                    None => record.split.clone().unwrap_or_default(),
                };
                page.fact(MARGIN, "held out", &split);
                score(&mut page, "held-out score", model, evaluation);
            }
            (None, Some(evaluation)) => score(&mut page, "training score", model, evaluation),
            (None, None) => {}
        }
        page.fact(MARGIN, "saved to", &file(self.path));
        if let Some(command) = &self.next {
            page.literal(MARGIN, "next", command);
        }
        page.print()
    }
}

pub fn file(path: &Path) -> String {
    let size = path.metadata().ok().filter(|it| it.is_file()).map(|it| bytes(it.len()));
    format!("{}{}", path.display(), size.map_or(String::new(), |size| format!(" ({size})")))
}

/// What the model predicts, and what it is made of.
pub fn outline(page: &mut Page, model: &Model) {
    let schema = &model.description().schema;
    let targets = match (&schema.targets[..], schema.labels()) {
        ([one], Some([a, b])) => format!("{} ({} or {})", quoted(&one.name), name(a), name(b)),
        ([one], Some([only])) => format!("{} (always {})", quoted(&one.name), name(only)),
        ([one], Some(labels)) => format!("{} ({} classes)", quoted(&one.name), count(labels.len())),
        ([one], None) => format!("{} (a number)", quoted(&one.name)),
        (several, _) => counted(several.len(), "number"),
    };
    let used = schema.used_inputs().count();
    let columns = match schema.inputs.len() {
        all if all == used => counted(used, "column"),
        all => format!("{} of {}", count(used), counted(all, "column")),
    };
    page.fact(MARGIN, "predicts", &format!("{targets} from {columns}"));
    let networks = match &model.members().widths()[..] {
        [widths] => format!("one {} network", joined(widths, "-")),
        all => format!("a blend of {} networks", all.len()),
    };
    let (size, precision) =
        (counted(model.parameters(), "parameter"), model.description().precision);
    page.fact(MARGIN, "model", &format!("{networks}, {size} in {precision}"));
}

pub fn joined(widths: &[usize], separator: &str) -> String {
    Vec::from_iter(widths.iter().map(usize::to_string)).join(separator)
}

pub fn epochs(&Run { epochs, kept_epoch, stop, .. }: &Run) -> String {
    let until = match stop {
        Stop::Epochs => "",
        Stop::Goal => ", until the goal was met",
        Stop::Patience => ", until patience ran out",
        Stop::Converged => ", until it converged",
        Stop::Time => ", until time ran out",
        Stop::Interrupted => ", until it was interrupted",
    };
    let kept = match kept_epoch < epochs {
        true => format!(", keeping epoch {}", count(kept_epoch)),
        false => String::new(),
    };
    format!("{}{until}{kept}", counted(epochs, "epoch"))
}

/// The score in words, beside that of guessing.
pub fn score(page: &mut Page, label: &str, model: &Model, evaluation: &Evaluation) {
    const LISTED: usize = 8;
    let mut lines = Vec::new();
    match &evaluation.score {
        Score::Numbers { targets, .. } if targets.len() == 1 => {
            let errors = &targets[0];
            let [rmse, guess, mae, most] =
                [errors.rmse, errors.baseline_rmse, errors.mae, errors.max_error]
                    .map(|it| amount(it, 3));
            lines.push(format!(
                "typical error {rmse} (RMSE), against {guess} for guessing the mean"
            ));
            lines.push(format!("off by {mae} on average, and by {most} at most"));
            let explained = errors.r2.filter(|&r2| r2 > LUCK);
            lines.extend(explained.map(|r2| format!("explains {} of the variance", percent(r2))));
        }
        Score::Numbers { targets, .. } => {
            lines.push("typical error (RMSE), against that of guessing the mean:".into());
            lines.extend(targets.iter().take(LISTED).map(|errors| {
                let (rmse, guess) = (amount(errors.rmse, 3), amount(errors.baseline_rmse, 3));
                let most = amount(errors.max_error, 3);
                format!("{}: {rmse} against {guess}; off by {most} at most", quoted(&errors.name))
            }));
            if targets.len() > LISTED {
                lines.push(format!("and {} more, which --json lists", targets.len() - LISTED));
            }
        }
        Score::Classes { accuracy, baseline_accuracy, binary, .. } => {
            let (right, guess) = (percent(*accuracy), percent(*baseline_accuracy));
            let commonest = commonest(model);
            lines.push(format!("{right} right, against {guess} for always guessing {commonest}"));
            if let Some(BinaryScore { positive, precision, recall, .. }) = binary {
                let label = quoted(positive);
                lines.push(recall.map_or(format!("no row is {label}"), |recall| {
                    format!("finds {} of the {label} rows (recall)", percent(recall))
                }));
                lines.push(precision.map_or(format!("never answers {label}"), |precision| {
                    format!("{} of its {label} answers are right (precision)", percent(precision))
                }));
            }
        }
    }
    let luck = evaluation.could_be_luck().then_some("on so few rows, this could be luck");
    lines.extend(verdict(&evaluation.score).or(luck).map(String::from));
    for (index, line) in lines.iter().enumerate() {
        page.fact(MARGIN, if index == 0 { label } else { "" }, line);
    }
}

/// What to say of a score that guessing would match.
fn verdict(score: &Score) -> Option<&'static str> {
    const USELESS: &str = "this is no better than guessing";
    let is_better = |loss: f64, baseline: f64| loss < (1.0 - LUCK) * baseline || loss == 0.0;
    match *score {
        Score::Numbers { ref targets, .. } => {
            let mut varied = targets.iter().filter(|errors| errors.baseline_rmse > 0.0).peekable();
            let is_constant = varied.peek().is_none();
            (!is_constant && !varied.any(|it| is_better(it.rmse, it.baseline_rmse)))
                .then_some(USELESS)
        }
        Score::Classes { accuracy, log_loss, baseline_accuracy, baseline_log_loss, .. } => {
            // Accuracy is the noisier measure: a gain must remove a tenth of the mistakes.
            let is_clearly_right = 1.0 - accuracy < 0.9 * (1.0 - baseline_accuracy);
            match is_better(log_loss, baseline_log_loss) {
                false if !is_clearly_right => Some(USELESS),
                true if accuracy <= baseline_accuracy && accuracy < 1.0 => Some(
                    "it is right no more often than guessing, but its probabilities are better",
                ),
                _ => None,
            }
        }
    }
}

/// The first of the commonest training classes.
fn commonest(model: &Model) -> String {
    let description = model.description();
    let shares = description.schema.labels().unwrap_or_default().iter().zip(&description.guess);
    shares.min_by(|a, b| b.1.total_cmp(a.1)).map_or(String::new(), |(label, _)| quoted(label))
}
