//! The part that the settings give to each column of a table.

use std::collections::HashSet;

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
    Exposure,
    Ignored,
}

#[derive(Clone)]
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
        let (mut targets, mut claims) = (Vec::new(), Vec::new());
        for (setting, role, named) in [
            ("targets", Role::Target, &settings.targets[..]),
            ("ignore", Role::Ignored, &settings.ignore),
            ("categorical", Role::Categorical, &settings.categorical),
            ("numeric", Role::Numeric, &settings.numeric),
            ("weights", Role::Ignored, settings.weights.as_slice()),
            ("exposure", Role::Exposure, settings.exposure.as_slice()),
            ("group_by", Role::Ignored, settings.group_by.as_slice()),
        ] {
            for name in named {
                let is_exact = header.find(name).is_ok();
                // Weights, exposures and groups are one column each.
                let is_list = !matches!(setting, "weights" | "exposure" | "group_by");
                for column in
                    if is_list { header.find_all(name)? } else { vec![header.find(name)?] }
                {
                    claims.push((!is_exact, column, setting, role));
                }
            }
        }
        targets.extend(claims.iter().filter(|claim| claim.3 == Role::Target).map(|claim| claim.1));
        // An exact name wins over a pattern.
        claims.sort_by_key(|claim| claim.0);
        for (is_pattern, column, setting, role) in claims {
            let Some((earlier, by_pattern)) = named_by[column] else {
                (named_by[column], of_column[column]) = (Some((setting, is_pattern)), role);
                continue;
            };
            let agrees = role == of_column[column] && (is_pattern || role == Role::Ignored);
            if is_pattern == by_pattern && !agrees {
                let [first, second] = [earlier, setting].map(Setting::named);
                return Misuse::NamedTwice { column: Excerpt::new(&names[column]), first, second }
                    .refuse();
            }
        }
        let mut seen = HashSet::new();
        targets.retain(|&column| of_column[column] == Role::Target && seen.insert(column));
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
        let is_input = |&column: &usize| {
            matches!(self.of_column[column], Role::Open | Role::Categorical | Role::Numeric)
        };
        (0..self.of_column.len()).filter(is_input)
    }

    /// Refuses a header that is a row of data: numbers over the inputs, and a label over the target.
    /// Likewise refuses a first row of data that is a header.
    pub fn check_header(&self, table: &Table) -> Result<()> {
        let names = table.header().names();
        if table.header().format() != Format::Csv && starts_with_header(table) {
            return Misuse::HasHeader { file: table.header().file().into() }.refuse();
        }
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

/// Whether each cell in the first row is a name that no other row has, over columns whose other cells
/// are values or repeat.
fn starts_with_header(table: &Table) -> bool {
    let columns = 0..table.header().names().len();
    let is_name = |column: usize| {
        let cell = table.text(0, column);
        !cell.starts_with(|c| "+-.0123456789".contains(c))
            && table.texts(column).any(|it| it == (&cell, 1))
    };
    let is_unlike_rest = |column| table.texts(column).filter(|it| it.1 == 1).count() == 1;
    table.rows() > 1 && columns.clone().all(is_name) && columns.clone().any(is_unlike_rest)
}
