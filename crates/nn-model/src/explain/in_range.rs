//! Whether a row holds only what training saw. An export's `in_range` gives the same answers.

use nn_data::Table;

use crate::{Cells, Encoder, Model, Result, Schema};

impl Model {
    /// For each row of `table`, whether every input is like those of training:
    ///
    /// - a number is within its training range or among its marked values;
    /// - a label is known, unless the column had rare labels, among which unknown ones then count;
    /// - a cell is missing only in a column that had gaps.
    ///
    /// ```
    /// # use nn_data::Table;
    /// # use nn_model::{Model, Settings};
    /// let table = Table::from_rows("squares", ["x", "y"], [[1, 1], [2, 4], [3, 9]])?;
    /// let model = Model::train(&table, &Settings::new(["y"]))?;
    /// let new = Table::from_rows("new", ["x"], [[Some(2.5)], [Some(3.5)], [None]])?;
    /// assert_eq!(model.in_range(&new)?, [true, false, false]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn in_range(&self, table: &Table) -> Result<Vec<bool>> {
        let schema = &self.description.schema;
        Ok(in_range(schema, &schema.read(table)?.0, table.rows()))
    }
}

pub(crate) fn in_range(schema: &Schema, cells: &[Cells], rows: usize) -> Vec<bool> {
    let mut inside = vec![true; rows];
    for (field, cells) in schema.fields().zip(cells) {
        let was_seen = |key: f64| match field.encoder {
            Encoder::Number(number) if key.is_nan() => number.flagged,
            Encoder::Number(number) => {
                (number.range[0]..=number.range[1]).contains(&key) || number.is_marked(key)
            }
            Encoder::Category(category) => key != 0.0 || category.has_rare,
        };
        inside.iter_mut().enumerate().for_each(|(row, it)| *it &= was_seen(cells.key(row)));
    }
    inside
}
