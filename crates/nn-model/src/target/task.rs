//! Whether the targets hold amounts or classes.

use nn_core::{Activation, Loss};
use nn_data::{Excerpt, Kind, Labels, Reading, Table};

use super::classes;
use super::yes_or_no::are_flags;
use crate::{Error, Fault, Method, Misuse, Place, Result, RowSet, Settings, Task};

/// So many different labels are a short list, however few the rows.
pub(super) const MOST_CODES: usize = 20;

/// Why a task was chosen, unless there was no choice.
pub(crate) type Reason = Option<&'static str>;

const NUMBERS: &str = "the target holds numbers";

/// The task that the settings name, or else the one that the targets suggest, and why. Numbers whose reason
/// [`is_open`] may yet prove to be [codes](super::codes).
pub(crate) fn task(
    table: &Table,
    targets: &[usize],
    settings: &Settings,
) -> Result<(Task, Reason)> {
    let (task, reason) = match (settings.task, targets) {
        // Several are answered as numbers are, each in its own column.
        (Some(Task::Classification), [_, _, ..]) => {
            let is_flag = |&target: &usize| {
                let read = table.values(target, table.reading(target));
                let rows = RowSet::All(table.rows());
                table.kind(target) != Kind::Category
                    && read.is_ok_and(|it| are_flags(&it.values, &rows))
            };
            return match targets.iter().all(is_flag) {
                true => Ok((Task::Regression, None)),
                false => Misuse::SeveralClassTargets.refuse(),
            };
        }
        (Some(task), _) => return Ok((task, None)),
        (None, _) if settings.exposure.is_some() => return Ok((Task::Regression, None)),
        (None, &[target]) => match table.kind(target) {
            Kind::Category => {
                check_labels(table, target)?;
                (Task::Classification, "the target is text")
            }
            Kind::Boolean => (Task::Classification, "the target is true or false"),
            _ => {
                let read = table.values(target, &as_numbers(table, target)?)?;
                let inferred = infer(&read.values, settings);
                if inferred.0 == Task::Classification {
                    check_codes(table, target)?;
                }
                let has_none =
                    |labels: Labels| labels.names.iter().any(|it| nn_data::is_missing(it));
                let is_open = inferred.1 == NUMBERS && are_whole(&read.values) && read.missing > 0;
                match is_open && has_none(classes::labels(table, target)) {
                    true => (Task::Classification, "the target is `None` or a few whole numbers"),
                    false => inferred,
                }
            }
        },
        (None, _) => return Ok((Task::Regression, None)),
    };
    Ok((task, Some(reason)))
}

pub(crate) fn is_open(reason: Reason) -> bool {
    reason == Some(NUMBERS)
}

/// Refuses a target of codes that has text among them.
pub(crate) fn check_codes(table: &Table, target: usize) -> Result<()> {
    let stray = table.values(target, &as_numbers(table, target)?)?.strays().cloned();
    stray.map_or(Ok(()), |it| Error::unsuitable(table.header().file(), Fault::TextAmongCodes(it)))
}

/// How to read a target for this task.
pub(crate) fn reading(table: &Table, target: usize, task: Task) -> Result<Reading> {
    let kind = table.kind(target);
    match (task, kind) {
        (Task::Classification, _) | (_, Kind::Number | Kind::Boolean) => {
            return Ok(table.reading(target).clone());
        }
        (_, Kind::NumberAndWord) => return as_numbers(table, target),
        _ => {}
    }
    let (name, read) = (
        Excerpt::new(&table.header().names()[target]),
        table.values(target, &Kind::Number.into())?,
    );
    let line = read.strays().map_or(table.header().line(), |stray| stray.line);
    Error::unsuitable(table.header().file(), Fault::TargetNotNumbers { target: name, line, kind })
}

/// The reading of a target that is no text. A word alone is a gap, but a number beside a word that is
/// not the column's unit could be on any scale.
fn as_numbers(table: &Table, target: usize) -> Result<Reading> {
    let own = table.reading(target);
    if own.kind != Kind::NumberAndWord {
        return Ok(own.clone());
    }
    let reading = Reading { kind: Kind::Number, ..own.clone() };
    let (any, bare) =
        (table.values(target, own)?.values, table.values(target, &reading).map(|it| it.values));
    let (bare, words) = (bare.ok(), table.words(target));
    let is_lost = |&row: &usize| match &bare {
        Some(bare) => bare[row].is_nan() && !any[row].is_nan(),
        None => {
            !any[row].is_nan()
                && words
                    .get(row)
                    .is_some_and(|it| Some(it) != own.unit.as_ref().map(|it| it.as_str()))
        }
    };
    let Some(row) = (0..table.rows()).find(is_lost) else { return Ok(reading) };
    let place = Place::of_cell(table, row, target);
    Err(Error::Unsuitable {
        place,
        fault: Fault::WordInTarget(Excerpt::new(&table.text(row, target))),
    })
}

/// Refuses text that is more likely amounts with units than classes, and labels that may be slips
/// of the hand.
fn check_labels(table: &Table, target: usize) -> Result<()> {
    let labels = table.labels(target);
    let filled = labels.codes.iter().filter(|&&code| code != Labels::BLANK).count();
    let fault = if labels.names.len() > MOST_CODES.max(filled / 2) {
        Fault::VariedText { example: Excerpt::new(labels.names.last().map_or("", String::as_str)) }
    } else if let Some(pair) = labels.lookalikes() {
        Fault::Lookalikes(pair.map(Excerpt::new))
    } else {
        return Ok(());
    };
    Error::unsuitable(table.header().file(), fault)
}

fn infer(values: &[f64], settings: &Settings) -> (Task, &'static str) {
    use {Activation::Softmax, Task::*};
    let numbers = (Regression, NUMBERS);
    if !are_whole(values) {
        return numbers;
    }
    match (settings.loss, settings.output_activation) {
        (Some(Loss::CrossEntropy | Loss::BinaryCrossEntropy), _) | (_, Some(Softmax)) => {
            return (Classification, "the loss or the output activation is one for classes");
        }
        (None, None | Some(Activation::Sigmoid)) => {}
        _ => return (Regression, "the loss or the output activation is one for numbers"),
    }
    let mut others = values.iter().filter(|value| !value.is_nan());
    let first = others.next();
    let mut others = others.filter(|&value| Some(value) != first);
    let has_two = others.next().is_some_and(|second| others.all(|value| value == second));
    match (has_two && values.len() > 2, settings.labels.balance) {
        (true, _) => (Classification, "the target has just two whole values"),
        (_, true) => (Classification, "the labels are to be balanced"),
        _ if settings.optimizer == Some(Method::LevenbergMarquardt) => {
            (Regression, "the optimizer is one for numbers")
        }
        _ => numbers,
    }
}

pub(crate) fn are_whole(values: &[f64]) -> bool {
    values.iter().all(|value| value.is_nan() || value.fract() == 0.0)
}
