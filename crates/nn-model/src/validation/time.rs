//! The order of a table's rows in time.

use std::borrow::Cow;

use nn_data::{Kind, Split};

use super::folds::Fold;
use crate::target::task::are_whole;
use crate::{Dataset, Encoder, Examples, Fault, Result, Schema};

/// Whole numbers within these are taken for years.
const YEARS: [f64; 2] = [1800.0, 2100.0];
/// Fewer rows may rise by chance, or be a short list of settings.
const FEWEST_RISING: usize = 50;

/// A column that puts the rows in order.
pub(super) struct Times<'a> {
    pub column: String,
    /// Of each example. One that is missing counts as the earliest.
    values: Cow<'a, [f64]>,
}

impl<'a> Times<'a> {
    /// Those in the column `name`, which must have one for each row.
    pub fn named(examples: &Examples, name: &str) -> Result<Self> {
        let (table, column) = (examples.table, examples.table.header().find(name)?);
        let read = table.values(column, table.reading(column))?;
        let is_bad =
            |&row: &usize| read.values[row].is_nan() || table.kind(column) == Kind::Category;
        if let Some(row) = examples.rows.iter().find(is_bad) {
            return Err(examples.fault(row, column, Fault::NoTime));
        }
        let values = examples.rows.of(&read.values).into_owned().into();
        Ok(Self { column: examples.name(column).into(), values })
    }

    /// Those of an input: dates, or else years, or else a number that rises with every row beside other
    /// inputs. Of several, it is the one that starts last, as a sale does after a birth. Beside a column of
    /// `subjects`, who share their times, the number need only never fall.
    pub fn found(
        schema: &Schema,
        Dataset { examples, cells }: &'a Dataset,
        subjects: Option<&str>,
    ) -> Option<Self> {
        let candidates = schema.fields().zip(cells).filter_map(|(field, own)| {
            let (Encoder::Number(number), Some(values)) = (field.encoder, own.numbers()) else {
                return None;
            };
            let [first, last] = number.range;
            let each = || examples.rows.iter().map(|row| values[row]);
            let rises = || {
                examples.rows.len() >= FEWEST_RISING
                    && each().is_sorted_by(|a, b| a < b || (a == b && subjects.is_some()))
            };
            let rank = match number.reading.kind {
                Kind::Date => 2,
                Kind::Number if number.is_exposure || Some(field.name) == subjects => return None,
                Kind::Number if YEARS[0] <= first && last <= YEARS[1] && are_whole(values) => 1,
                Kind::Number if cells.len() > 1 && rises() => 0,
                _ => return None,
            };
            let known = |time: f64| if number.is_marked(time) { f64::NAN } else { time };
            let (column, values) = (field.name.into(), each().map(known).collect());
            Some(((rank, first), Self { column, values })).filter(|it| it.1.are_enough())
        });
        let best = candidates.max_by(|a, b| a.0.0.cmp(&b.0.0).then(a.0.1.total_cmp(&b.0.1)));
        best.map(|(_, times)| times)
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
