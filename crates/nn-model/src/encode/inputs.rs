//! Which columns are worth reading, and as what.

use std::cell::OnceCell;

use nn_data::{Excerpt, Kind, Reading};

use super::cells::{Cells, Codebook, blank_out};
use super::{categories, numbers};
use crate::checks::association::Sample;
use crate::checks::suspect_cells;
use crate::checks::suspect_cells::MissingCode;
use crate::target::task::are_whole;
use crate::train::roles::{Role, Roles};
use crate::{
    Anomaly, Encoding, Error, Examples, Fault, Finding, Input, Misuse, Note, Number, Result,
    Settings, Unused,
};

/// Fewer different values than this are never taken for identifiers.
const FEWEST_IDENTIFIERS: usize = 20;

/// The encoding of each column but the targets, and the cells of the used ones.
pub(crate) fn choose<'a>(
    examples: &Examples<'a>,
    roles: &Roles,
    settings: &Settings,
    notes: &mut Vec<Note>,
) -> Result<(Vec<Input>, Vec<Cells<'a>>)> {
    let (table, is_alone) = (examples.table, roles.inputs().nth(1).is_none());
    let mut chooser =
        Chooser { examples, settings, is_alone, sample: OnceCell::new(), notes: Vec::new() };
    let (mut inputs, mut cells) = (Vec::new(), Vec::new());
    for (column, &role) in roles.of_column.iter().enumerate() {
        let chosen = match (role, table.kind(column)) {
            (Role::Target, _) => continue,
            (Role::Ignored, _) => Err(Unused::Ignored),
            (Role::Categorical, _) | (Role::Open, Kind::Category) => chooser.category(column, role),
            _ => chooser.number(column, role)?,
        };
        let encoding = chosen.map(|(encoding, read)| {
            cells.push(read);
            encoding
        });
        let encoding = encoding.unwrap_or_else(|reason| Encoding::Unused { reason });
        inputs.push(Input { name: table.header().names()[column].clone(), encoding });
    }
    if cells.is_empty() {
        let fault = match inputs.iter().find(|input| reason(input).is_some_and(is_overridable)) {
            Some(input) => Fault::NoUsefulInput { example: Excerpt::new(&input.name) },
            None => Fault::NoInputVaries,
        };
        return Error::unsuitable(table.header().file(), fault);
    }
    numbers::add_bins(&mut inputs, &cells, &examples.rows, settings);
    summarise(&inputs, notes);
    notes.append(&mut chooser.notes);
    Ok((inputs, cells))
}

fn reason(input: &Input) -> Option<Unused> {
    if let Encoding::Unused { reason } = input.encoding { Some(reason) } else { None }
}

fn is_overridable(reason: Unused) -> bool {
    matches!(reason, Unused::Identifier | Unused::FreeText)
}

/// A line for each kind of decision, naming its columns.
fn summarise(inputs: &[Input], notes: &mut Vec<Note>) {
    let mut list = |finding: &dyn Fn(_) -> Finding, is_listed: &dyn Fn(&Input) -> bool| {
        let names = Vec::from_iter(inputs.iter().filter(|i| is_listed(i)).map(|i| i.name.clone()));
        notes.extend((!names.is_empty()).then(|| finding(names).decision()));
    };
    for kind in [Kind::Number, Kind::Boolean, Kind::Date, Kind::Time, Kind::Category] {
        list(&|names| Finding::Inputs(kind, names), &|input| input.kind() == Some(kind));
    }
    list(&Finding::Imputed, &|input| matches!(&input.encoding, Encoding::Number(it) if it.flagged));
    list(&Finding::Pooled, &|it| matches!(&it.encoding, Encoding::Category(it) if it.has_rare));
    for why in [Unused::Constant, Unused::Identifier, Unused::FreeText] {
        list(&|names| Finding::LeftOut(why, names), &|input| reason(input) == Some(why));
    }
}

struct Chooser<'e, 'a> {
    examples: &'e Examples<'a>,
    settings: &'e Settings,
    /// Whether there is just one column to learn from.
    is_alone: bool,
    sample: OnceCell<Sample>,
    notes: Vec<Note>,
}

type Chosen<'a> = Result<(Encoding, Cells<'a>), Unused>;

impl<'a> Chooser<'_, 'a> {
    fn name(&self, column: usize) -> &'a str {
        &self.examples.table.header().names()[column]
    }

    fn category(&mut self, column: usize, role: Role) -> Chosen<'a> {
        let Examples { table, rows, .. } = self.examples;
        let profile = table.profile(column);
        let all_differ = profile.distinct == table.rows() && table.rows() > 4 && !self.is_alone;
        let is_varied =
            all_differ || profile.distinct > FEWEST_IDENTIFIERS.max(profile.filled * 2 / 3);
        let unused = if profile.mean_words >= 4.0 { Unused::FreeText } else { Unused::Identifier };
        // Sorting so many names would take long, to no end.
        if role == Role::Open && profile.distinct > 100_000.max(profile.filled * 9 / 10) {
            return Err(unused);
        }
        let labels = table.labels_as(column, Kind::Category);
        if role == Role::Open {
            self.notes.extend(suspect_cells::numbers_as_names(self.name(column), &labels.names));
            if is_varied && !categories::has_common_names(&labels) {
                return Err(unused);
            }
        }
        let category = categories::choose(&labels, rows, role == Role::Categorical)?;
        let retyped = category.levels.iter().skip(category.has_missing.into());
        if let Some((level, alias)) = retyped.filter_map(|l| Some((l, l.aliases.first()?))).next() {
            let [column, spelling, level] =
                [self.name(column), alias, &level.name].map(Excerpt::new);
            self.notes.push(Finding::LevelSpelling { column, spelling, level }.decision());
        }
        let codes = Codebook::new(&category).codes(&labels);
        Ok((Encoding::Category(category), Cells::Codes(codes)))
    }

    fn number(&mut self, column: usize, role: Role) -> Result<Chosen<'a>> {
        let table = self.examples.table;
        let are_numbers = || table.values(column, Kind::Number).is_ok_and(|it| it.strays.is_none());
        let reading = match table.reading(column) {
            reading @ Reading { kind: Kind::Category, .. } => {
                Reading { kind: Kind::Number, ..reading }
            }
            // Such as 20240325.
            Reading { kind: Kind::Date, .. } if role == Role::Numeric && are_numbers() => {
                Kind::Number.into()
            }
            reading => reading,
        };
        let mut read = table.values(column, reading)?;
        if let Some(stray) = read.strays.as_ref().filter(|_| read.missing == read.values.len()) {
            let (file, column) = (table.header().file().into(), Excerpt::new(self.name(column)));
            return Misuse::NoNumbers { file, column, text: stray.clone() }.refuse();
        }
        let anomalies =
            Anomaly::among(&read).map(|(anomaly, tally)| anomaly.note(self.name(column), tally));
        self.notes.extend(Vec::from_iter(anomalies));
        if role == Role::Open
            && reading.kind == Kind::Number
            && self.only_identifies(column, &read.values)
        {
            return Ok(Err(Unused::Identifier));
        }
        let choose =
            |read: &_| numbers::choose(self.examples, column, read, reading, self.settings);
        let mut number = choose(&read)?;
        let range = number.as_ref().filter(|_| reading.kind == Kind::Number).map(|it| it.range);
        match range.and_then(|range| MissingCode::among(&read.values, range)) {
            Some(MissingCode { value, is_clear: true, is_alone: true }) if role == Role::Open => {
                read.missing += blank_out(value, &mut read.values);
                number = choose(&read)?.map(|it| Number { missing_code: Some(value), ..it });
            }
            Some(code) => self.notes.push(code.warning(self.name(column), &read.values)),
            None => {}
        }
        Ok(number
            .map(|number| (Encoding::Number(number), Cells::Numbers(read.values)))
            .ok_or(Unused::Constant))
    }

    /// Whether `values` are a row index, or else look like identifiers and say nothing of the target.
    fn only_identifies(&mut self, column: usize, values: &[f64]) -> bool {
        let Examples { table, truth, rows, .. } = self.examples;
        let name = self.name(column);
        // As pandas and R write an index, and as they read it back. One of years is no row count.
        let is_index = column == 0
            && values.iter().any(|&value| value <= (values.len() as f64).max(100.0))
            && (table.header().is_unnamed(0) || ["Unnamed: 0", "rownames"].contains(&name));
        let all_differ = || table.profile(column).distinct == values.len();
        let is_suspect = values.is_sorted_by(|a, b| a < b) || (is_index && all_differ());
        if self.is_alone || !is_suspect || !are_whole(values) {
            return false;
        }
        if is_index || rows.len() < FEWEST_IDENTIFIERS {
            return is_index;
        }
        let sample = self.sample.get_or_init(|| Sample::new(truth, rows));
        // Chance alone explains about 0 ± sqrt(2 groups) / rows. Two groups are the keener test of a
        // trend, and more find a curve.
        let tracks = |groups: usize| {
            let chance = (2.0 * groups as f64).sqrt() / sample.rows.len() as f64;
            sample.explained(|row| values[row], groups) >= 4.0 * chance
        };
        !tracks(2) && !tracks((rows.len() / 10).clamp(3, 16))
    }
}
