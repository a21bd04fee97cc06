//! A column that names who or what was measured, where each was measured more than once.

use std::collections::HashMap;

use nn_data::{Kind, Labels};

use crate::target::task::are_whole;
use crate::{Cells, Dataset, Encoder, Encoding, Input, Schema, Targets, Unused};

/// A column of this many names holds subjects, however its rows lie.
const MANY: usize = 100;
/// This many do if they have like numbers of rows, if each one's rows lie together, or if
/// those share a trait.
const SEVERAL: usize = 20;
/// This many need the first two.
const FEW: usize = 8;
/// Enough rows to see how they lie.
const SURVEYED_ROWS: usize = 2000;

pub(super) struct Subjects {
    pub column: String,
    /// Of each example, or [`Labels::BLANK`].
    pub codes: Vec<u32>,
    count: usize,
}

impl Subjects {
    /// Those of the column that has the most, unless that is the one of `times`.
    pub fn found(schema: &Schema, dataset: &Dataset, times: Option<&str>) -> Option<Self> {
        let others = schema.inputs.iter().filter(|input| Some(&*input.name) != times);
        others.filter_map(|input| Self::of(input, dataset)).max_by_key(|subjects| subjects.count)
    }

    fn of(input: &Input, Dataset { examples, cells }: &Dataset) -> Option<Self> {
        let (table, rows) = (examples.table, &examples.rows);
        let column = table.header().find(&input.name).ok()?;
        // Numbers that the model does not take for names need more evidence.
        let are_names = match (input.fields().next().map(|it| it.encoder), &input.encoding) {
            (Some(Encoder::Category(category)), _) if category.levels.len() < FEW => return None,
            (Some(Encoder::Category(_)), _) => true,
            (Some(Encoder::Number(number)), _) => !number.levels.is_empty(),
            (None, Encoding::Unused { reason: Unused::Identifier | Unused::Ignored }) => {
                table.kind(column) == Kind::Category
            }
            (None, _) => return None,
        };
        if are_names {
            let texts = table.texts(column).filter(|(text, _)| !text.is_empty());
            let (distinct, filled) = texts.fold((0, 0), |all, it| (all.0 + 1, all.1 + it.1));
            if 10 * distinct > 9 * filled && table.kind(column) == Kind::Category {
                return None;
            }
        } else {
            let read = table.values(column, table.reading(column)).ok()?;
            let first = rows.take(&read.values, 0..rows.len().min(SURVEYED_ROWS));
            let lie_together = 2 * first.chunk_by(|a, b| a == b).count() <= first.len();
            if !(table.kind(column) == Kind::Number && lie_together && are_whole(&first)) {
                return None;
            }
        }
        let codes = rows.of(&table.labels(column).codes).into_owned();
        let mut sizes = HashMap::<u32, usize>::new();
        let named = codes.iter().filter(|&&code| code != Labels::BLANK);
        named.clone().for_each(|&code| *sizes.entry(code).or_default() += 1);
        let (count, filled) = (sizes.len(), named.count());
        let runs = codes.chunk_by(|a, b| a == b).filter(|run| run[0] != Labels::BLANK);
        let lie_together = runs.count() == count;
        // Their deviation is under half of their mean.
        let are_alike =
            4 * count * sizes.values().map(|it| it * it).sum::<usize>() < 5 * filled * filled;
        // Such as a patient's age, or their diagnosis: it is the same in all of a subject's rows.
        let is_trait = |value: &dyn Fn(usize) -> f64| {
            let mut known = HashMap::new();
            let mut named = codes.iter().zip(rows.iter()).filter(|it| *it.0 != Labels::BLANK);
            named.all(|(code, row)| {
                *known.entry(code).or_insert(value(row).to_bits()) == value(row).to_bits()
            })
        };
        let has_trait = || {
            let traits =
                cells.iter().filter_map(Cells::numbers).filter(|it| is_trait(&|row| it[row]));
            let own = input.fields().filter(|it| matches!(it.encoder, Encoder::Number(_)));
            traits.count() > own.count()
                || match &examples.truth {
                    Targets::Numbers(columns) => is_trait(&|row| columns[0][row]),
                    Targets::Classes(labels) => is_trait(&|row| labels.codes[row].into()),
                }
        };
        let qualifies = match count {
            _ if !are_names => count >= FEW && lie_together && has_trait(),
            MANY.. => true,
            SEVERAL.. => are_alike || lie_together || has_trait(),
            _ => count >= FEW && are_alike && lie_together,
        };
        (qualifies && 10 * count <= 9 * filled).then(|| Self {
            column: input.name.clone(),
            codes,
            count,
        })
    }
}
