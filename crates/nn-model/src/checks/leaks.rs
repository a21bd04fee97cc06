//! Signs that a held-out score would promise more than the model can keep.

use std::collections::HashSet;

use nn_data::Excerpt;

use super::association::Sample;
use crate::encode::number::correlation;
use crate::validation::tied_rows;
use crate::{Cells, Dataset, Encoder, Field, Finding, Note, Schema, Targets, Task};

/// With fewer rows, any column may match the target by chance.
const FEWEST_ROWS: usize = 30;
/// A column that explains this much on its own gives the target away.
const GIVING_AWAY: f64 = 0.95;
const SAYS_SOMETHING: f64 = 0.1;
/// Up to this many targets are each checked on their own.
const MOST_TARGETS: usize = 8;

/// Counts the validation rows that are also training rows, where inputs seldom repeat otherwise.
pub(crate) fn overlap(training: &Dataset, validation: &Dataset) -> Option<Note> {
    let hashes = |dataset: &Dataset| tied_rows::hashes(&dataset.examples, &dataset.cells);
    let seen = HashSet::<u64>::from_iter(hashes(training));
    let held = hashes(validation);
    let shared = held.iter().filter(|hash| seen.contains(hash)).count();
    // A new row repeats an old one about twice as often as the old ones repeat each other.
    let usual = 2.0 * (1.0 - seen.len() as f64 / training.examples.rows.len() as f64);
    let file = validation.examples.table.header().file().into();
    (shared as f64 > (1.5 * usual + 0.02) * held.len() as f64 && shared > 1)
        .then(|| Finding::Overlap { file, rows: shared }.warning())
}

/// The columns that give the target away.
pub(crate) fn giveaways(schema: &Schema, Dataset { examples, cells }: &Dataset) -> Vec<Note> {
    if examples.rows.len() < FEWEST_ROWS {
        return Vec::new();
    }
    let samples = match &examples.truth {
        Targets::Numbers(columns) if columns.len() <= MOST_TARGETS => (columns.iter())
            .map(|y| Sample::new(&Targets::Numbers(vec![y[..].into()]), &examples.rows))
            .collect(),
        truth => vec![Sample::new(truth, &examples.rows)],
    };
    let is_classes = schema.task() == Task::Classification;
    // Numbers are told apart more finely than classes, and only a near-perfect fit is odd.
    let enough = if is_classes { GIVING_AWAY } else { 0.99 };
    let explained = |sample: &Sample, column: &Cells| {
        let rows = sample.rows.len();
        let groups = if let Cells::Numbers(_) = column { (rows / 2).min(64) } else { rows };
        sample.explained(|row| column.key(row), groups)
    };
    let leak = |(input, column): (Field, &Cells)| {
        let is_blank = |row: usize| match (input.encoder, column) {
            (Encoder::Category(category), Cells::Codes(codes)) => {
                category.has_missing && codes[row] == 1
            }
            _ => column.key(row).is_nan(),
        };
        let key = |row| column.key(row);
        let tells = |(target, sample): (usize, &Sample)| match (column, &examples.truth) {
            (Cells::Numbers(_), Targets::Classes(_)) => {
                explained(sample, column) >= enough || sample.parts_two_classes(key)
            }
            _ if explained(sample, column) < enough => false,
            // A sensor's curve is no leak, where nothing else says anything of the target.
            (Cells::Numbers(x), Targets::Numbers(all)) if all.len() == samples.len() => {
                let rows = sample.rows.filter(|row| !(x[row] + all[target][row]).is_nan());
                let is_copy = rows.len() > 0
                    && correlation(&rows.of(x), &rows.of(&all[target])).powi(2) > enough;
                is_copy
                    || cells
                        .iter()
                        .any(|it| (SAYS_SOMETHING..enough).contains(&explained(sample, it)))
            }
            _ => true,
        };
        let has_blanks = samples[0].rows.iter().any(is_blank);
        let gaps_tell = |sample: &Sample| {
            sample.marks_a_value(is_blank) || sample.marks_a_value(|row| !is_blank(row))
        };
        let by_blanks = has_blanks && samples.iter().any(gaps_tell);
        let is_leak = by_blanks || (cells.len() > 1 && samples.iter().enumerate().any(tells));
        is_leak.then(|| Finding::Leak { column: Excerpt::new(input.name), by_blanks }.warning())
    };
    schema.fields().zip(cells).filter_map(leak).collect()
}
