//! The splits that a table calls for, in place of a random one.

use nn_data::{Excerpt, Kind, Table};

use crate::{Encoder, Encoding, Field, Finding, Input, Note, Schema, Unused};

/// By time, if an input holds dates.
pub(crate) fn dates(schema: &Schema) -> Option<Note> {
    let date = schema.inputs.iter().find(|input| input.kind() == Some(Kind::Date))?;
    Some(Finding::DatesHint(Excerpt::new(&date.name)).decision())
}

/// By group, if a column has many names and they repeat.
pub(crate) fn groups(schema: &Schema, table: &Table) -> Option<Note> {
    let repeats = |input: &&Input| {
        let is_identifier = input.encoding == Encoding::Unused { reason: Unused::Identifier };
        let has_many = |field: Field| match field.encoder {
            Encoder::Number(number) => number.levels.len() >= 20,
            Encoder::Category(category) => category.levels.len() >= 100,
        };
        input.fields().next().is_some_and(has_many)
            || (is_identifier
                && table.header().find(&input.name).is_ok_and(|column| {
                    let texts = table.texts(column).filter(|(text, _)| !text.is_empty());
                    let (distinct, filled) =
                        texts.fold((0, 0), |all, (_, rows)| (all.0 + 1, all.1 + rows));
                    distinct >= 5 && 10 * distinct <= 9 * filled
                }))
    };
    Some(Finding::GroupsHint(Excerpt::new(&schema.inputs.iter().find(repeats)?.name)).decision())
}
