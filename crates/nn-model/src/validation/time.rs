//! The order of a table's rows in time.

use nn_data::{Kind, Split};

use super::folds::Fold;
use crate::target::task::are_whole;
use crate::{Dataset, Encoder, Examples, Fault, Number, Result, Schema};

/// Whole numbers within these are taken for years.
const YEARS: [f64; 2] = [1800.0, 2100.0];
/// Fewer steps may be a short list of settings: without subjects, and beside them.
const FEWEST_STEPS: [usize; 2] = [20, 5];

/// A column that puts the rows in order.
pub(super) struct Times {
    pub column: String,
    /// Of each example. One that is missing counts as the earliest.
    values: Vec<f64>,
}

impl Times {
    /// Those in the column `name`, which must have one for each row.
    pub fn named(examples: &Examples, name: &str) -> Result<Self> {
        let (table, column) = (examples.table, examples.table.header().find(name)?);
        let read = table.values(column, table.reading(column))?;
        let is_bad =
            |&row: &usize| read.values[row].is_nan() || table.kind(column) == Kind::Category;
        if let Some(row) = examples.rows.iter().find(is_bad) {
            return Err(examples.fault(row, column, Fault::NoTime));
        }
        let values = examples.rows.of(&read.values).into_owned();
        Ok(Self { column: examples.name(column).into(), values })
    }

    /// Those of an input of dates, or else of years. Of several, it is the one that starts last, as a sale
    /// does after a birth.
    pub fn found(schema: &Schema, dataset: &Dataset) -> Option<Self> {
        let ranked = Self::of_each(schema, dataset, |number, values| {
            match (number.reading.kind, number.range) {
                (Kind::Number, [first, last]) => {
                    YEARS[0] <= first && last <= YEARS[1] && are_whole(values)
                }
                (kind, _) => kind == Kind::Date,
            }
        });
        let rank = |number: &Number| (number.reading.kind == Kind::Date, number.range[0]);
        ranked
            .max_by(|a, b| rank(a.0).partial_cmp(&rank(b.0)).expect("ranges are finite"))
            .map(|it| it.1)
    }

    /// Those of the first input that the rows are sorted by, either way and in many steps, beside other
    /// inputs. The column of `subjects` is none such.
    pub fn in_steps(schema: &Schema, dataset: &Dataset, subjects: Option<&str>) -> Option<Self> {
        let sorted = Self::of_each(schema, dataset, |_, values| {
            let each = || dataset.examples.rows.iter().map(|row| values[row]);
            let steps = || each().zip(each().skip(1)).filter(|(a, b)| a != b).count();
            let is_sorted = each().is_sorted() || each().is_sorted_by(|a, b| a >= b);
            dataset.cells.len() > 1
                && is_sorted
                && steps() >= FEWEST_STEPS[usize::from(subjects.is_some())]
        });
        sorted.map(|it| it.1).find(|times| Some(&*times.column) != subjects)
    }

    /// Those of each input of numbers that `may_be_time`, given its encoding and its cells.
    fn of_each<'s>(
        schema: &'s Schema,
        Dataset { examples, cells }: &'s Dataset,
        may_be_time: impl Fn(&Number, &[f64]) -> bool,
    ) -> impl Iterator<Item = (&'s Number, Self)> {
        schema.fields().zip(cells).filter_map(move |(field, cells)| {
            let (Encoder::Number(number), Some(values)) = (field.encoder, cells.numbers()) else {
                return None;
            };
            if number.is_exposure || !may_be_time(number, values) {
                return None;
            }
            let known =
                |row: usize| if number.is_marked(values[row]) { f64::NAN } else { values[row] };
            let times = Self {
                column: field.name.into(),
                values: examples.rows.iter().map(known).collect(),
            };
            times.are_enough().then_some((number, times))
        })
    }

    /// Whether most rows have a time.
    fn are_enough(&self) -> bool {
        2 * self.values.iter().filter(|time| !time.is_nan()).count() > self.values.len()
    }

    /// Holds out about this `share` of the rows, the latest. Those of one time stay together.
    pub fn latest(&self, share: f64) -> Fold {
        let mut sorted = Vec::from_iter(self.values.iter().copied().filter(|it| !it.is_nan()));
        sorted.sort_unstable_by(f64::total_cmp);
        let cut = Split::ordered(sorted.len(), share).train.len();
        // If the cut falls within the earliest time, the next one begins the held-out rows.
        let start = sorted[cut..].iter().find(|&&time| time > sorted[0]).unwrap_or(&f64::INFINITY);
        let (test, train) = (0..self.values.len()).partition(|&place| self.values[place] >= *start);
        Split { train, test }.into()
    }
}
