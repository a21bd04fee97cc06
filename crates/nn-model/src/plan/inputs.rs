//! Which columns are worth reading, and as what.

use std::cell::OnceCell;

use nn_data::{Excerpt, Kind, Reading};

use super::association::Sample;
use super::roles::{Role, Roles};
use super::suspect_cells::MissingCode;
use super::task::are_whole;
use super::{categories, numbers, suspect_cells};
use crate::cells::{Cells, Codebook, blank_out};
use crate::examples::Examples;
use crate::note::Doubt;
use crate::{Encoding, Error, Input, Note, Number, Recipe, Result, Settings, Unused};

/// Fewer different values than this are never taken for identifiers.
const FEWEST_IDENTIFIERS: usize = 20;
/// A rising column of such a name is no surprise.
const TIMES: [&str; 7] = ["year", "month", "week", "day", "hour", "time", "t"];

/// The encoding of each column but the targets, and the cells of the used ones.
pub(super) fn choose<'a>(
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
        let problem = match inputs.iter().find(|input| reason(input).is_some_and(is_overridable)) {
            Some(input) => format!(
                "every input is constant, free text or, like {}, an identifier; add a column to \
                 learn from, or keep one with --numeric or --categorical",
                Excerpt::new(&input.name)
            ),
            None => "no input varies among the training rows, so there is nothing to learn from; \
                     add rows that differ"
                .into(),
        };
        return Err(Error::unsuitable(table.header(), problem));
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
    let mut list = |what: &str, remedy: &str, is_listed: &dyn Fn(&Input) -> bool| {
        let names = Vec::from_iter(inputs.iter().filter(|i| is_listed(i)).map(|i| i.name.clone()));
        if !names.is_empty() {
            notes.push(Note::decision(format!("{what}: {}{remedy}", Excerpt::list(&names))));
        }
    };
    let (as_names, keep) =
        (" (--categorical overrides)", " (--numeric or --categorical keeps one)");
    for (what, remedy, kind) in [
        ("numbers", as_names, Kind::Number),
        ("booleans", as_names, Kind::Boolean),
        ("dates", as_names, Kind::Date),
        ("times", as_names, Kind::Time),
        ("categories", " (--numeric overrides)", Kind::Category),
    ] {
        list(what, remedy, &|input| input.kind() == Some(kind));
    }
    let is_flagged = |input: &Input| matches!(&input.encoding, Encoding::Number(it) if it.flagged);
    list("missing cells are marked and take the median in", "", &is_flagged);
    let has_rare = |input: &Input| matches!(&input.encoding, Encoding::Category(it) if it.has_rare);
    list("rare categories are pooled in", "", &has_rare);
    for (what, remedy, why) in [
        ("left out as constant", "", Unused::Constant),
        ("left out as an identifier", keep, Unused::Identifier),
        ("left out as free text", " (--categorical keeps one)", Unused::FreeText),
    ] {
        list(what, remedy, &|input| reason(input) == Some(why));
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
            let [name, alias, level] = [self.name(column), alias, &level.name].map(Excerpt::new);
            self.notes.push(Note::decision(format!(
                "in {name}, {alias} counts as {level} (--categorical keeps them apart)"
            )));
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
            let (name, example) = (Excerpt::new(self.name(column)), &stray.example);
            return Error::usage(format!(
                "{}, line {}: {name} holds no numbers, but text such as {example}; write bare \
                 numbers, or leave out --numeric",
                table.header().file(),
                stray.line
            ));
        }
        let doubts = Doubt::among(&read).map(|(doubt, tally)| doubt.note(self.name(column), tally));
        self.notes.extend(Vec::from_iter(doubts));
        if role == Role::Open
            && reading.kind == Kind::Number
            && self.only_identifies(column, &read.values)
        {
            return Ok(Err(Unused::Identifier));
        }
        if role == Role::Open
            && reading.kind == Kind::Number
            && self.holds_codes(column, &read.values)
        {
            return Ok(self.category(column, role));
        }
        let choose =
            |read: &_| numbers::choose(self.examples, column, read, reading, self.settings);
        let mut number = choose(&read)?;
        let range = number.as_ref().filter(|_| reading.kind == Kind::Number).map(|it| it.range);
        match range.and_then(|range| MissingCode::among(&read.values, range)) {
            Some(MissingCode { value, is_clear: true, is_alone: true }) if role == Role::Open => {
                read.missing += blank_out(value, &mut read.values);
                number = choose(&read)?.map(|it| Number { missing_code: Some(value), ..it });
                let name = Excerpt::new(self.name(column));
                self.notes.push(Note::decision(format!(
                    "in {name}, {value} counts as missing (--numeric keeps it a number)"
                )));
            }
            Some(code) => self.notes.push(code.warning(self.name(column), &read.values)),
            None => {}
        }
        Ok(number
            .map(|number| (Encoding::Number(number), Cells::Numbers(read.values)))
            .ok_or(Unused::Constant))
    }

    /// Whether whole numbers that repeat only name things, as postcodes do: each says much about the
    /// target, and its neighbours say nothing of it. Income in a table of repeated visits does the
    /// same, so unless the column's name agrees, this gives only a hint.
    fn holds_codes(&mut self, column: usize, values: &[f64]) -> bool {
        const GROUPS: usize = 32;
        let Examples { table, truth, rows, .. } = self.examples;
        if self.settings.recipe != Recipe::Auto || !are_whole(values) {
            return false;
        }
        if !(2 * GROUPS..=rows.len() / 3).contains(&table.profile(column).distinct) {
            return false;
        }
        let sample = self.sample.get_or_init(|| Sample::new(truth, rows));
        let [each, in_order] = [rows.len(), GROUPS].map(|n| sample.explained(|row| values[row], n));
        if each < 0.2 + 2.0 * in_order {
            return false;
        }
        let (name, is_named) = (Excerpt::new(self.name(column)), is_code_name(self.name(column)));
        self.notes.push(Note::decision(match is_named {
            true => format!("the numbers in {name} only name things (--numeric overrides)"),
            false => {
                format!("hint: if the numbers in {name} only name things, add --categorical {name}")
            }
        }));
        is_named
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
        let is_suspect =
            values.is_sorted_by(|a, b| a < b) || ((is_index || is_id_name(name)) && all_differ());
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
        if !tracks(2) && !tracks((rows.len() / 10).clamp(3, 16)) {
            return true;
        }
        if has_word(name, &TIMES) {
            return false;
        }
        self.notes.push(Note::warning(format!(
            "{} looks like an identifier, but it tracks the target and is used; if that is only \
             how the file was sorted, add --ignore",
            Excerpt::new(name)
        )));
        false
    }
}

/// Whether a name is like `id`, `user_id`, `ID number` or `customerId`.
pub(super) fn is_id_name(name: &str) -> bool {
    let mut words = name.split(|c: char| !c.is_alphanumeric());
    let is_camel = |word: &str| {
        let stem = word.strip_suffix("Id").or(word.strip_suffix("ID"));
        stem.is_some_and(|stem| stem.ends_with(char::is_lowercase))
    };
    words.any(|word| word.eq_ignore_ascii_case("id") || is_camel(word))
}

fn is_code_name(name: &str) -> bool {
    let words = ["code", "zip", "zipcode", "postcode", "plz", "sku", "store", "branch", "station"];
    is_id_name(name) || has_word(name, &words)
}

/// Whether one of the words in `name` is among `words`, in any letter case.
fn has_word(name: &str, words: &[&str]) -> bool {
    let is_listed = |word: &str| words.iter().any(|listed| listed.eq_ignore_ascii_case(word));
    name.split(|c: char| !c.is_alphanumeric()).any(is_listed)
}
