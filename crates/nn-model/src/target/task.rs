//! Whether the targets hold amounts or classes.

use std::collections::BTreeMap;

use nn_core::{Activation, Loss};
use nn_data::{Excerpt, Kind, Labels, Reading, Table};

use super::classes;
use super::yes_or_no::are_flags;
use crate::{Error, Fault, Finding, Misuse, Note, Place, Result, RowSet, Settings, Task};

/// The most different whole numbers that are taken for class codes.
pub(super) const MOST_CODES: usize = 20;

const NUMBERS: &str = "the target holds numbers";

/// The task that the settings name, or else the one that the targets suggest.
pub(crate) fn task(
    table: &Table,
    targets: &[usize],
    settings: &Settings,
    notes: &mut Vec<Note>,
) -> Result<Task> {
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
                true => Ok(Task::Regression),
                false => Misuse::SeveralClassTargets.refuse(),
            };
        }
        (Some(task), _) => return Ok(task),
        (None, _) if settings.exposure.is_some() => return Ok(Task::Regression),
        (None, &[target]) => match table.kind(target) {
            Kind::Category => {
                check_labels(table, target)?;
                (Task::Classification, "the target is text")
            }
            Kind::Boolean => (Task::Classification, "the target is true or false"),
            _ => {
                let read = table.values(target, &as_numbers(table, target)?)?;
                let inferred = infer(&read.values, settings);
                if let (Task::Classification, Some(stray)) = (inferred.0, read.strays().cloned()) {
                    return Error::unsuitable(table.header().file(), Fault::TextAmongCodes(stray));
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
        (None, _) => return Ok(Task::Regression),
    };
    notes.push(Finding::Task { task, reason }.decision());
    Ok(task)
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
    let mut tallies = BTreeMap::<i64, usize>::new();
    for &value in values.iter().filter(|value| !value.is_nan()) {
        *tallies.entry(value as i64).or_default() += 1;
        // Values past the range of the key would all count as one.
        if tallies.len() > MOST_CODES || value.abs() >= i64::MAX as f64 {
            return numbers;
        }
    }
    let (codes, sizes): (Vec<_>, Vec<_>) = tallies.into_iter().unzip();
    let repeated = values.len() >= 5 * codes.len();
    match codes[..] {
        [_, _] if values.len() > 2 => (Classification, "the target has just two whole values"),
        [0, ..] if tails_off(&sizes) => (Regression, "the target tails off like a count"),
        [0 | 1, _, _, ..] if repeated && codes.is_sorted_by(|a, b| a + 1 == *b) => {
            (Classification, "the target is a few whole numbers that count from 0 or 1")
        }
        _ => numbers,
    }
}

/// Whether these numbers of rows, for five or more rising values, fall steadily from their peak to
/// almost none, as those of children or of visits do.
fn tails_off(sizes: &[usize]) -> bool {
    let peak = (0..sizes.len()).max_by_key(|&at| sizes[at]).unwrap_or_default();
    let tail = &sizes[peak..];
    let falls = tail.is_sorted_by(|&before, &after| after <= before + before / 5 + 3);
    sizes.len() >= 5 && tail.len() >= 4 && falls && 10 * tail[tail.len() - 1] <= tail[0]
}

pub(crate) fn are_whole(values: &[f64]) -> bool {
    values.iter().all(|value| value.is_nan() || value.fract() == 0.0)
}
