//! Whether the targets hold amounts or classes.

use std::collections::BTreeMap;

use nn_core::{Activation, Loss};
use nn_data::{Excerpt, Kind, Reading, Table};

use crate::{Error, Note, Result, Settings, Task};

/// The most different whole numbers that are taken for class codes.
const MOST_CODES: usize = 20;

/// The task that the settings name, or else the one that the targets suggest.
pub(super) fn task(
    table: &Table,
    targets: &[usize],
    settings: &Settings,
    notes: &mut Vec<Note>,
) -> Result<Task> {
    let (task, reason) = match (settings.task, targets) {
        (Some(Task::Classification), [_, _, ..]) => {
            return Error::usage("classification takes one target; train a model for each");
        }
        (Some(task), _) => return Ok(task),
        (None, &[target]) => match table.kind(target) {
            Kind::Category => {
                check_labels(table, target)?;
                (Task::Classification, "the target is text")
            }
            Kind::Boolean => (Task::Classification, "the target is true or false"),
            _ => {
                let read = table.values(target, table.reading(target))?;
                let inferred = infer(&read.values, settings);
                if let (Task::Classification, Some(stray)) = (inferred.0, read.strays) {
                    let problem = format!(
                        "the target holds codes, but {} on line {}; correct it, or use --task \
                         classification to make it a class",
                        stray.example, stray.line
                    );
                    return Err(Error::unsuitable(table.header(), problem));
                }
                inferred
            }
        },
        (None, _) => (Task::Regression, "there are several targets"),
    };
    let other = if task == Task::Regression { Task::Classification } else { Task::Regression };
    notes.push(Note::decision(format!("task: {task}, as {reason} (--task {other} overrides)")));
    Ok(task)
}

/// How to read a target for this task.
pub(super) fn reading(table: &Table, target: usize, task: Task) -> Result<Reading> {
    let reading = table.reading(target);
    let what = match (task, reading.kind) {
        (Task::Classification, _) | (_, Kind::Number | Kind::Boolean) => return Ok(reading),
        (_, Kind::Date) => "dates; predict a number of days in their place",
        (_, Kind::Time) => "times; predict a number of minutes in their place",
        (_, Kind::Category) => "text, where regression needs numbers; predict it alone, as classes",
    };
    let name = Excerpt::new(&table.header().names()[target]);
    let line = table.values(target, Kind::Number)?.strays.map_or(table.header().line(), |s| s.line);
    Err(Error::unsuitable(
        table.header(),
        format!("from line {line}, the target {name} holds {what}"),
    ))
}

/// Refuses text that is more likely amounts with units than classes, and labels that may be slips
/// of the hand.
fn check_labels(table: &Table, target: usize) -> Result<()> {
    let (labels, profile) = (table.labels(target), table.profile(target));
    let problem = if profile.distinct > MOST_CODES && 2 * profile.distinct > profile.filled {
        let example = labels.names.last().map_or("", String::as_str);
        format!(
            "the target is text, such as {}, and mostly differs from row to row; write amounts as \
             bare numbers, or use --task classification if these are classes",
            Excerpt::new(example)
        )
    } else if let Some(pair) = labels.lookalikes() {
        let [one, other] = pair.map(Excerpt::new);
        format!(
            "the labels {one} and {other} may be one class; spell them alike, or use --task \
             classification to keep them apart"
        )
    } else {
        return Ok(());
    };
    Err(Error::unsuitable(table.header(), problem))
}

fn infer(values: &[f64], settings: &Settings) -> (Task, &'static str) {
    use {Activation::Softmax, Task::*};
    let numbers = (Regression, "the target holds numbers");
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

pub(super) fn are_whole(values: &[f64]) -> bool {
    values.iter().all(|value| value.is_nan() || value.fract() == 0.0)
}
