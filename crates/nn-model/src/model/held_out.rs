//! Held-out answers as a file that lines up with the table they are for.

use std::io::Write;

use ndarray::Array2;
use nn_data::Table;

use super::answer::BLOCK_CELLS;
use super::writer::{AnswerWriter, BlockAnswers};
use crate::{AnswerOptions, Misuse, Result, Trained};

impl Trained {
    /// Writes each row's held-out answer as [`Model::answer`](crate::Model::answer) would, with the
    /// probabilities of classes. `table` is the validation table if there was one, and otherwise the
    /// training table. A row that was not held out is blank; with
    /// [`Settings::folds`](crate::Settings::folds), all that are trained on are held out in turn.
    ///
    /// ```
    /// # use nn_model::{Monitor, Plan, Settings};
    /// let table = nn_data::Table::from_rows("line", ["x", "y"], (0..20).map(|x| [x, 2 * x]))?;
    /// let settings = Settings { folds: Some(5), ..Settings::new(["y"]) };
    /// let trained = Plan::new(&table, &settings)?.fit(&Monitor::default())?;
    ///
    /// let (mut file, as_parquet) = (Vec::new(), false);
    /// trained.write_held_out(&table, &mut file, as_parquet)?;
    /// assert_eq!(String::from_utf8(file)?.lines().count(), 1 + 20);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn write_held_out(&self, table: &Table, output: impl Write, parquet: bool) -> Result<()> {
        let mut of_row = vec![None; table.rows()];
        let held = self.held_out.iter().flat_map(|it| it.rows.iter().zip(it.answers.outer_iter()));
        for (&row, answers) in held {
            let Some(place) = of_row.get_mut(row) else {
                let file = table.header().file().into();
                return Misuse::NotTheHeldOutTable { file }.refuse();
            };
            *place = Some(answers);
        }
        let description = &self.model.description;
        let probabilities = description.schema.labels().is_some();
        let how = AnswerOptions { probabilities, parquet, ..AnswerOptions::default() };
        let mut writer = AnswerWriter::new(&self.model, output, &how, &[], Vec::new())?;
        let width = description.guess.len();
        for rows in of_row.chunks(BLOCK_CELLS.div_ceil(width)) {
            let answer = |(row, at): (usize, usize)| rows[row].map_or(f64::NAN, |it| it[at]);
            let predictions = Array2::from_shape_fn((rows.len(), width), answer);
            writer.write(table, &BlockAnswers { predictions, ..BlockAnswers::default() })?;
        }
        Ok(writer.finish()?)
    }
}
