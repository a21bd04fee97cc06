//! Signs that a held-out score would promise more than the model can keep.

use nn_data::{Excerpt, Kind};

use super::Plan;
use super::association::Sample;
use super::inputs::is_id_name;
use crate::cells::Cells;
use crate::{Encoding, Input, Note, Task, Unused};

/// With fewer rows, any column may match the target by chance.
const FEWEST_ROWS: usize = 30;
/// A column that explains this much on its own gives the target away.
const GIVING_AWAY: f64 = 0.95;

impl Plan<'_> {
    /// Points out the columns that give the target away, and the splits that the table calls for.
    pub(super) fn guards(&self) -> Vec<Note> {
        let mut notes =
            if self.training.examples.rows.len() < FEWEST_ROWS { Vec::new() } else { self.leaks() };
        if self.folds.is_random {
            notes.extend(self.time_hint());
            notes.extend(self.group_hint());
        }
        notes
    }

    fn leaks(&self) -> Vec<Note> {
        let (examples, cells) = (&self.training.examples, &self.training.cells);
        let sample = Sample::new(&examples.truth, &examples.rows);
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
                Cells::Numbers(_) => (sample.rows.len() / 4).min(64),
                Cells::Codes(_) => sample.rows.len(),
            };
            let what = if is_classes && sample.marks_a_class(is_blank) {
                "whether it is blank"
            } else if cells.len() > 1 && sample.explained(|row| column.key(row), groups) >= enough {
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
        self.schema
            .inputs
            .iter()
            .filter(|input| input.is_used())
            .zip(cells)
            .filter_map(leak)
            .collect()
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
            (has_many_names || is_id_name(&input.name))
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
