//! A model and its score in a few plain lines.

use std::path::Path;

use nn_core::Loss;
use nn_model::description::{Run, Stop};
use nn_model::{Evaluation, Model};

use super::numbers::{bytes, count, counted, duration};
use super::page::{Page, name, quoted};
use super::score::{held_out_scores, score};
use crate::error::Result;

/// The width of the labels' column.
pub const MARGIN: usize = 16;

/// What `nn train` ends with.
pub struct Summary<'a> {
    pub model: &'a Model,
    pub path: &'a Path,
    pub seconds: f64,
    /// The score on the training rows.
    pub training: Option<&'a Evaluation>,
    pub validation_file: Option<&'a Path>,
    /// Commands to try, each after its label.
    pub next: Vec<(&'static str, String)>,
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
                held_out_scores(&mut page, model, evaluation);
            }
            (None, Some(evaluation)) => score(&mut page, "training score", model, evaluation),
            (None, None) => {}
        }
        page.fact(MARGIN, "saved to", &file(self.path));
        for (label, command) in &self.next {
            page.literal(MARGIN, label, command);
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
        (several, _) => match model.description().loss {
            Loss::CrossEntropy => format!("one of {}", counted(several.len(), "column")),
            Loss::BinaryCrossEntropy => {
                format!("yes or no for {}", counted(several.len(), "column"))
            }
            _ => counted(several.len(), "number"),
        },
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
