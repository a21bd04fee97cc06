//! The part that the settings give to each column of a table.

use nn_data::{Excerpt, Format, Header, Kind, Table};

use crate::{Error, Fault, Misuse, Result, Setting, Settings};

/// What a column is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    Target,
    /// An input, unless it proves useless.
    Open,
    Categorical,
    Numeric,
    Ignored,
}

pub(crate) struct Roles {
    pub of_column: Vec<Role>,
    /// In the order that they were asked for.
    pub targets: Vec<usize>,
}

impl Roles {
    pub fn new(header: &Header, settings: &Settings) -> Result<Self> {
        let names = header.names();
        let (mut of_column, mut named_by) =
            (vec![Role::Open; names.len()], vec![None; names.len()]);
        let mut targets = Vec::new();
        for (setting, role, named) in [
            ("targets", Role::Target, &settings.targets[..]),
            ("ignore", Role::Ignored, &settings.ignore),
            ("categorical", Role::Categorical, &settings.categorical),
            ("numeric", Role::Numeric, &settings.numeric),
            ("weights", Role::Ignored, settings.weights.as_slice()),
            ("group_by", Role::Ignored, settings.group_by.as_slice()),
        ] {
            for name in named {
                let column = header.find(name)?;
                let earlier = named_by[column].replace(setting);
                if let Some(earlier) =
                    earlier.filter(|_| (role, of_column[column]) != (Role::Ignored, Role::Ignored))
                {
                    let [first, second] = [earlier, setting].map(Setting::named);
                    let column = Excerpt::new(name);
                    return Misuse::NamedTwice { column, first, second }.refuse();
                }
                of_column[column] = role;
                targets.extend((role == Role::Target).then_some(column));
            }
        }
        match header.format() {
            Format::Text { inputs, .. } if targets.is_empty() => {
                targets = (inputs..names.len()).filter(|&c| of_column[c] == Role::Open).collect();
                targets.iter().for_each(|&column| of_column[column] = Role::Target);
            }
            Format::Csv if targets.is_empty() => {
                return Misuse::NoTarget { columns: names.into() }.refuse();
            }
            _ => {}
        }
        if targets.is_empty() {
            return Error::unsuitable(header.file(), Fault::NoTargetColumn);
        }
        let roles = Self { of_column, targets };
        if roles.inputs().next().is_none() {
            return Error::unsuitable(header.file(), Fault::NoInputs);
        }
        Ok(roles)
    }

    /// The columns that may be inputs.
    pub fn inputs(&self) -> impl Iterator<Item = usize> {
        let is_input =
            |&column: &usize| !matches!(self.of_column[column], Role::Target | Role::Ignored);
        (0..self.of_column.len()).filter(is_input)
    }

    /// Refuses a header that is a row of data: numbers over the inputs, and a label over the target.
    pub fn check_header(&self, table: &Table) -> Result<()> {
        let names = table.header().names();
        let is_number =
            |column: usize| names[column].replace(',', ".").parse().is_ok_and(f64::is_finite);
        if let &[target] = &self.targets[..]
            && self.inputs().all(is_number)
            && table.kind(target) != Kind::Number
            && table.labels(target).names.contains(&names[target])
        {
            return Error::unsuitable(table.header().file(), Fault::NoHeader);
        }
        Ok(())
    }
}
