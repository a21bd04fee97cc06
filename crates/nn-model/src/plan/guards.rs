//! Signs that a held-out score would promise more than the model can keep.

use std::collections::HashSet;

use nn_data::{Excerpt, Kind};

use super::association::Sample;
use super::inputs::is_id_name;
use super::{Part, Plan, tied_rows};
use crate::cells::Cells;
use crate::examples::Truth;
use crate::note::counted;
use crate::{Encoding, Input, Note, Task, Unused};

/// With fewer rows, any column may match the target by chance.
const FEWEST_ROWS: usize = 30;
/// A column that explains this much on its own gives the target away.
const GIVING_AWAY: f64 = 0.95;
/// Up to this many targets are each checked on their own.
const MOST_TARGETS: usize = 8;
/// Names of columns whose values may each be one person or thing.
const INDIVIDUALS: [&str; 6] = ["subject", "patient", "participant", "user", "customer", "person"];

impl Plan<'_> {
    /// Points out the columns that give the target away, and the splits that the table calls for.
    pub(super) fn guards(&self) -> Vec<Note> {
        let mut notes = Vec::new();
        if self.training.examples.rows.len() >= FEWEST_ROWS {
            notes.extend(self.leaks());
        }
        notes.extend(self.overlap());
        let start = self.settings.start.as_ref().filter(|_| self.validation.is_none());
        if start.is_some_and(|model| model.description.training.held_out.is_none()) {
            let text = "the held-out score is fair only if these rows are new to the model";
            notes.push(Note::decision(text));
        }
        if self.folds.is_random {
            notes.extend(self.time_hint());
            notes.extend(self.group_hint());
        }
        notes
    }

    /// Counts the validation rows that are also training rows, where inputs seldom repeat otherwise.
    fn overlap(&self) -> Option<Note> {
        let validation = self.validation.as_ref()?;
        let hashes = |part: &Part| tied_rows::hashes(&part.examples, &part.cells);
        let seen = HashSet::<u64>::from_iter(hashes(&self.training));
        let held = hashes(validation);
        let shared = held.iter().filter(|hash| seen.contains(hash)).count();
        // A new row repeats an old one about twice as often as the old ones repeat each other.
        let usual = 2.0 * (1.0 - seen.len() as f64 / self.training.examples.rows.len() as f64);
        (shared as f64 > (1.5 * usual + 0.02) * held.len() as f64 && shared > 1).then(|| {
            Note::warning(format!(
                "{} of {} have the inputs of a training row, which flatters the score; remove them",
                counted(shared, "row"),
                validation.examples.table.header().file()
            ))
        })
    }

    fn leaks(&self) -> Vec<Note> {
        let (examples, cells) = (&self.training.examples, &self.training.cells);
        let samples = match &examples.truth {
            Truth::Numbers(columns) if columns.len() <= MOST_TARGETS => (columns.iter())
                .map(|y| Sample::new(&Truth::Numbers(vec![y[..].into()]), &examples.rows))
                .collect(),
            truth => vec![Sample::new(truth, &examples.rows)],
        };
        let is_classes = self.schema.task() == Task::Classification;
        // Numbers are told apart more finely than classes, and only a near-perfect fit is odd.
        let enough = if is_classes { GIVING_AWAY } else { 0.99 };
        let leak = |(input, column): (&Input, &Cells)| {
            let is_blank = |row: usize| match (&input.encoding, column) {
                (Encoding::Category(category), Cells::Codes(codes)) => {
                    category.has_missing && codes[row] == 1
                }
                _ => column.key(row).is_nan(),
            };
            let groups = match column {
                Cells::Numbers(_) => (samples[0].rows.len() / 2).min(64),
                Cells::Codes(_) => samples[0].rows.len(),
            };
            let key = |row| column.key(row);
            let tells = |sample: &Sample| {
                sample.explained(key, groups) >= enough
                    || (is_classes
                        && matches!(column, Cells::Numbers(_))
                        && sample.parts_two_classes(key))
            };
            let has_blanks = samples[0].rows.iter().any(is_blank);
            let gaps_tell = |sample: &Sample| {
                sample.marks_a_value(is_blank) || sample.marks_a_value(|row| !is_blank(row))
            };
            let what = if has_blanks && samples.iter().any(gaps_tell) {
                "whether it is blank"
            } else if cells.len() > 1 && samples.iter().any(tells) {
                "it alone"
            } else {
                return None;
            };
            Some(Note::warning(format!(
                "check the column {}: {what} gives the target away; if it is not known before the \
                 target is, leave it out with --ignore",
                Excerpt::new(&input.name)
            )))
        };
        self.schema.used_inputs().zip(cells).filter_map(leak).collect()
    }

    fn time_hint(&self) -> Option<Note> {
        let date = self.schema.inputs.iter().find(|input| input.kind() == Some(Kind::Date))?;
        let name = Excerpt::new(&date.name);
        Some(Note::decision(format!(
            "hint: to predict later dates, score the model on the latest rows with --order-by {name}"
        )))
    }

    fn group_hint(&self) -> Option<Note> {
        let table = self.training.examples.table;
        let repeats = |input: &&Input| {
            let has_many_names = match &input.encoding {
                Encoding::Category(category) => category.levels.len() >= 100,
                encoding => *encoding == Encoding::Unused { reason: Unused::Identifier },
            };
            let is_individual = INDIVIDUALS.iter().any(|it| it.eq_ignore_ascii_case(&input.name));
            (has_many_names || is_individual || is_id_name(&input.name))
                && table.header().find(&input.name).is_ok_and(|column| {
                    let profile = table.profile(column);
                    profile.distinct >= 5 && 10 * profile.distinct <= 9 * profile.filled
                })
        };
        let name = Excerpt::new(&self.schema.inputs.iter().find(repeats)?.name);
        Some(Note::decision(format!(
            "hint: values of {name} repeat; to score the model on ones that it has not seen, use \
             --group-by {name}"
        )))
    }
}
