//! The splits that a table calls for, in place of a random one.

use nn_data::{Excerpt, Kind, Table};

use crate::{Encoding, Finding, Input, Note, Schema, Unused};

/// By time, if an input holds dates.
pub(crate) fn dates(schema: &Schema) -> Option<Note> {
    let date = schema.inputs.iter().find(|input| input.kind() == Some(Kind::Date))?;
    Some(Finding::DatesHint(Excerpt::new(&date.name)).decision())
}

/// By group, if a column has many names and they repeat.
pub(crate) fn groups(schema: &Schema, table: &Table) -> Option<Note> {
    let repeats = |input: &&Input| {
        let has_many_names = match &input.encoding {
            Encoding::Category(category) => category.levels.len() >= 100,
            encoding => *encoding == Encoding::Unused { reason: Unused::Identifier },
        };
        has_many_names
            && table.header().find(&input.name).is_ok_and(|column| {
                let profile = table.profile(column);
                profile.distinct >= 5 && 10 * profile.distinct <= 9 * profile.filled
            })
    };
    Some(Finding::GroupsHint(Excerpt::new(&schema.inputs.iter().find(repeats)?.name)).decision())
}
