//! Which columns of a table are targets and inputs, and what the task is.

use nn_core::{Activation, Loss};
use nn_data::{Excerpt, Format, Kind, Table};

use crate::schema::with_gaps;
use crate::{Error, Note, Result, Settings, Task};

/// The most different whole numbers that are taken for class codes.
const MOST_CODES: usize = 20;

/// The target columns and the input columns.
pub(crate) fn columns(
    table: &Table,
    settings: &Settings,
    notes: &mut Vec<Note>,
) -> Result<(Vec<usize>, Vec<usize>)> {
    let (header, names) = (table.header(), table.header().names());
    let mut free = vec![true; names.len()];
    let mut claim = |name: &String| {
        let column = header.find(name)?;
        if std::mem::take(&mut free[column]) {
            return Ok(column);
        }
        Error::usage(format!("{} is named twice by --target and --ignore", Excerpt::new(name)))
    };
    let mut targets = settings.targets.iter().map(&mut claim).collect::<Result<Vec<_>>>()?;
    settings.ignore.iter().try_for_each(|name| claim(name).map(drop))?;
    let mut inputs: Vec<_> = (0..names.len()).filter(|&column| free[column]).collect();

    match header.format() {
        Format::Text { inputs: count, .. } if targets.is_empty() => {
            targets = inputs.split_off(inputs.partition_point(|&column| column < count));
        }
        Format::Csv if targets.is_empty() => {
            return Error::usage("name the column to predict with --target");
        }
        _ => {}
    }
    if targets.is_empty() {
        return Err(Error::unsuitable(header, "no target follows the inputs; check --inputs"));
    }
    check_header(table, &targets, &inputs)?;
    if inputs.first() == Some(&0) && has_row_names(table) {
        notes.push(Note::RowNames { name: names[inputs.remove(0)].clone() });
    }
    if inputs.is_empty() {
        return Err(Error::unsuitable(header, "no column is left as an input; add one"));
    }
    for &column in &inputs {
        let values = with_gaps(table, column).map_err(|error| {
            advise(error, "inputs must be numbers, and --ignore leaves a column out")
        })?;
        if inputs.len() > 1 && values.len() > 4 && values.is_sorted_by(|a, b| a + 1.0 == *b) {
            notes.push(Note::Counter { name: names[column].clone() });
        }
    }
    Ok((targets, inputs))
}

/// Refuses a header that is a row of data: numbers over the inputs, and a label over the target.
fn check_header(table: &Table, targets: &[usize], inputs: &[usize]) -> Result<()> {
    let names = table.header().names();
    if let &[target] = targets
        && !inputs.is_empty()
        && inputs.iter().all(|&column| is_number(&names[column].replace(',', ".")))
        && with_gaps(table, target).is_err()
        && table.labels(target).names.contains(&names[target])
    {
        let problem = "the header is missing, as the first line reads as a row of data; add a line \
                       of column names, or use --inputs in place of --target";
        return Err(Error::unsuitable(table.header(), problem));
    }
    Ok(())
}

/// Whether the first column is an index as pandas and R write one, or as pandas reads that back.
fn has_row_names(table: &Table) -> bool {
    let unnamed = table.header().is_unnamed(0) || table.header().names()[0] == "Unnamed: 0";
    unnamed
        && with_gaps(table, 0).map_or(true, are_whole)
        && table.profile(0).distinct == table.rows()
}

/// The task that the settings name, or else the one that the targets suggest.
pub(crate) fn task(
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
        (None, &[target]) if with_gaps(table, target).is_err() => {
            check_labels(table, target)?;
            (Task::Classification, "the target is text")
        }
        (None, &[target]) => infer(with_gaps(table, target)?, settings),
        (None, _) => (Task::Regression, "there are several targets"),
    };
    notes.push(Note::Task { task, reason });
    Ok(task)
}

/// Refuses text that is more likely amounts with stray cells or units than classes, and labels that
/// may be slips of the hand.
fn check_labels(table: &Table, target: usize) -> Result<()> {
    let labels = table.labels(target);
    let (kinds, cells) = (labels.names.len(), table.profile(target).filled);
    let numbers = labels.names.iter().filter(|name| is_number(name) || is_amount(name));
    let mostly_numbers = 2 * numbers.count() > kinds || table.kind(target) == Kind::Number;
    let mostly_unique = kinds > MOST_CODES && 2 * kinds > cells;
    match with_gaps(table, target) {
        Err(error) if mostly_numbers || mostly_unique => {
            Err(advise(error, "if the target holds classes, use --task classification"))
        }
        _ => labels.lookalikes().map_or(Ok(()), |pair| {
            let [one, other] = pair.map(Excerpt::new);
            let problem = format!(
                "the labels {one} and {other} may be one class; spell them alike, or use --task \
                 classification to keep them apart"
            );
            Err(Error::unsuitable(table.header(), problem))
        }),
    }
}

fn is_number(text: &str) -> bool {
    text.parse().is_ok_and(f64::is_finite)
}

/// Whether `text` is a number with a percent or currency sign, as `5 %` and `-$1,200.50` are.
fn is_amount(text: &str) -> bool {
    // U+20A0 to U+20CF is Unicode's block of currency symbols.
    let is_sign = |c| "%％‰$¢£¥￥".contains(c) || ('\u{20a0}'..='\u{20cf}').contains(&c);
    let is_dressing = |c: char| is_sign(c) || c.is_whitespace() || ",.".contains(c);
    text.contains(is_sign) && is_number(&text.replace(is_dressing, ""))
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
    let mut codes = Vec::new();
    for value in values.iter().filter(|value| !value.is_nan()) {
        if !codes.contains(value) {
            codes.push(*value);
        }
        if codes.len() > MOST_CODES {
            return numbers;
        }
    }
    codes.sort_by(f64::total_cmp);
    let repeated = values.len() >= 5 * codes.len();
    match codes[..] {
        [_, _] if values.len() > 2 => (Classification, "the target has just two whole values"),
        [0.0 | 1.0, _, _, ..] if repeated && codes.is_sorted_by(|a, b| a + 1.0 == *b) => {
            (Classification, "the target is a few whole numbers that count from 0 or 1")
        }
        _ => numbers,
    }
}

fn are_whole(values: &[f64]) -> bool {
    values.iter().all(|value| value.is_nan() || value.fract() == 0.0)
}

fn advise(error: nn_data::Error, advice: &'static str) -> Error {
    Error::Column { error, advice }
}
