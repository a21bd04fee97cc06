//! Which columns are worth reading, and by which encoder.

use std::collections::HashSet;

use nn_data::{Excerpt, Kind, Labels, Reading};

use super::evidence::Evidence;
use super::features::Features;
use super::{Category, Cells, Encoder, Encoding, Input, Number, NumberAndWord, Unused};
use crate::checks::association::Sample;
use crate::target::task::are_whole;
use crate::train::roles::{Role, Roles};
use crate::{
    Anomaly, Error, Examples, Fault, Finding, Misuse, Note, Recipe, Result, RowSet, Settings,
    Targets,
};

/// Fewer different labels than this are never taken for identifiers, unless no two rows share one.
const FEWEST_IDENTIFIERS: usize = 20;
/// The parts of a table whose means are compared, to see a drift.
const STRETCHES: usize = 20;
/// The most bins for a column.
const BINS: usize = 32;

/// An encoding, and the cells of its fields.
type Chosen<'a> = Result<(Encoding, Vec<Cells<'a>>), Unused>;

/// The encoding of each column but the targets, and the cells of their fields.
pub(crate) fn inputs<'a>(
    examples: &Examples<'a>,
    evidence: &Evidence,
    roles: &Roles,
    settings: &Settings,
    notes: &mut Vec<Note>,
) -> Result<(Vec<Input>, Vec<Cells<'a>>)> {
    let mut chooser =
        Chooser { examples, evidence, roles, settings, is_alone: false, notes: Vec::new() };
    let (mut inputs, mut cells) = chooser.all()?;
    let could_serve =
        |it: &&Input| matches!(reason(it), Some(Unused::Identifier | Unused::FreeText));
    let has_none = |cells: &[Cells]| cells.len() == usize::from(examples.exposure.is_some());
    if has_none(&cells) && inputs.iter().filter(could_serve).count() == 1 {
        chooser = Chooser { is_alone: true, notes: Vec::new(), ..chooser };
        (inputs, cells) = chooser.all()?;
    }
    if has_none(&cells) {
        let example = inputs.iter().find(could_serve).map(|input| Excerpt::new(&input.name));
        let fault =
            example.map_or(Fault::NoInputVaries, |example| Fault::NoUsefulInput { example });
        return Error::unsuitable(examples.table.header().file(), fault);
    }
    add_bins(&mut inputs, &cells, examples, settings);
    summarise(&inputs, notes);
    notes.append(&mut chooser.notes);
    Ok((inputs, cells))
}

fn reason(input: &Input) -> Option<Unused> {
    if let Encoding::Unused { reason } = input.encoding { Some(reason) } else { None }
}

/// A finding for each kind of decision, naming its columns.
fn summarise(inputs: &[Input], notes: &mut Vec<Note>) {
    let mut list = |finding: &dyn Fn(Vec<String>) -> Finding,
                    is_listed: &dyn Fn(&Input) -> bool| {
        let names =
            Vec::from_iter(inputs.iter().filter(|it| is_listed(it)).map(|it| it.name.clone()));
        notes.extend((!names.is_empty()).then(|| finding(names).decision()));
    };
    for kind in
        [Kind::Number, Kind::NumberAndWord, Kind::Boolean, Kind::Date, Kind::Time, Kind::Category]
    {
        list(&|names| Finding::Inputs(kind, names), &|input| input.kind() == Some(kind));
    }
    let has = |input: &Input, has: fn(Encoder) -> bool| input.fields().any(|it| has(it.encoder));
    list(&Finding::Imputed, &|input| {
        has(input, |it| matches!(it, Encoder::Number(it) if it.flagged))
    });
    list(&Finding::Levels, &|input| {
        has(input, |it| matches!(it, Encoder::Number(it) if !it.levels.is_empty()))
    });
    list(&Finding::Pooled, &|input| {
        has(input, |it| matches!(it, Encoder::Category(it) if it.has_rare))
    });
    for why in [Unused::Constant, Unused::Identifier, Unused::FreeText] {
        list(&|names| Finding::LeftOut(why, names), &|input| reason(input) == Some(why));
    }
}

/// Cuts each column of numbers into bins. Those of all columns share a budget, since each costs as
/// much to train as an input.
fn add_bins(
    inputs: &mut [Input],
    cells: &[Cells],
    Examples { rows, .. }: &Examples,
    settings: &Settings,
) {
    if settings.bins.is_none() && (settings.recipe == Recipe::Plain || settings.no_scaling) {
        return;
    }
    let mut budget = if rows.len() > 50_000 { 384 } else { 1024 };
    if let Some(parameters) = settings.max_parameters {
        budget = budget.min((parameters / 24).saturating_sub(Features::new(inputs).plain));
    }
    let columns = cells.iter().filter_map(Cells::numbers);
    let usual = (budget / columns.clone().count().max(1)).min(BINS).min(rows.len() / 8);
    let bins = settings.bins.unwrap_or(if usual < 4 { 0 } else { usual });
    let numbers = inputs.iter_mut().filter_map(Input::number_mut).filter(|_| bins > 1);
    numbers.zip(columns).for_each(|(number, values)| number.cut(values, rows, bins));
}

struct Chooser<'e, 'a> {
    examples: &'e Examples<'a>,
    evidence: &'e Evidence<'e>,
    roles: &'e Roles,
    settings: &'e Settings,
    /// Whether there is just one column that varies.
    is_alone: bool,
    notes: Vec<Note>,
}

impl<'a> Chooser<'_, 'a> {
    fn all(&mut self) -> Result<(Vec<Input>, Vec<Cells<'a>>)> {
        let (mut inputs, mut cells) = (Vec::new(), Vec::new());
        for (column, &role) in self.roles.of_column.iter().enumerate() {
            let chosen = match (role, self.examples.table.kind(column)) {
                (Role::Target, _) => continue,
                (Role::Ignored, _) => Err(Unused::Ignored),
                (Role::Exposure, _) => Ok(self.exposure(column)),
                (Role::Categorical, _) | (Role::Open, Kind::Category) => {
                    self.category(column, role)
                }
                _ => self.number(column, role)?,
            };
            let (encoding, read) =
                chosen.unwrap_or_else(|reason| (Encoding::Unused { reason }, vec![]));
            cells.extend(read);
            inputs.push(Input { name: self.examples.name(column).into(), encoding });
        }
        Ok((inputs, cells))
    }

    fn exposure(&self, column: usize) -> (Encoding, Vec<Cells<'a>>) {
        let Examples { table, rows, exposure, .. } = self.examples;
        let values = exposure.clone().expect("the role comes with its values");
        let reading = Reading { kind: Kind::Number, ..table.reading(column).clone() };
        (Encoding::Number(Number::exposure(reading, &values, rows)), vec![Cells::Numbers(values)])
    }

    fn category(&mut self, column: usize, role: Role) -> Chosen<'a> {
        let Examples { table, rows, .. } = self.examples;
        let (mut texts, mut cells, mut words) = (0, 0, 0);
        for (text, count) in table.texts(column).filter(|(text, _)| !text.is_empty()) {
            (texts, cells, words) =
                (texts + 1, cells + count, words + count * text.split_whitespace().count());
        }
        let unused = if words >= 4 * cells.max(1) { Unused::FreeText } else { Unused::Identifier };
        // Sorting so many labels would take long, to no end.
        if role == Role::Open && texts > 100_000.max(cells * 9 / 10) {
            return Err(unused);
        }
        let labels = table.labels(column);
        if role == Role::Open && self.only_identifies(&labels) {
            return Err(unused);
        }
        let category = Category::fit(
            &labels,
            rows,
            role == Role::Categorical,
            &table.reading(column).missing,
        )?;
        let grouped =
            category.groups.iter().map(|it| [it[0], it[0] - 1].map(|at| &category.levels[at].name));
        let slips = category.levels.iter().filter_map(|it| Some([it.aliases.first()?, &it.name]));
        let column = Excerpt::new(self.examples.name(column));
        for (pair, is_slip) in
            [(grouped.into_iter().next(), false), (slips.into_iter().next(), true)]
        {
            let Some([spelling, level]) = pair.map(|pair| pair.map(|name| Excerpt::new(name)))
            else {
                continue;
            };
            self.notes.push(
                Finding::LevelSpelling { column: column.clone(), spelling, level, is_slip }
                    .decision(),
            );
        }
        let codes = Cells::Codes(category.codes(&labels));
        Ok((Encoding::Category(category), vec![codes]))
    }

    /// Whether most labels differ, with no good part of the rows under a few common ones, as in a column
    /// of towns with a long tail.
    fn only_identifies(&self, labels: &Labels) -> bool {
        let mut counts = vec![0_usize; labels.names.len()];
        labels
            .codes
            .iter()
            .filter(|&&code| code != Labels::BLANK)
            .for_each(|&code| counts[code as usize] += 1);
        let (distinct, filled) = (counts.len(), counts.iter().sum::<usize>());
        let all_differ = distinct == labels.codes.len() && distinct > 4 && !self.is_alone;
        let common =
            counts.iter().zip(&labels.names).filter(|it| *it.0 >= 5 && !nn_data::is_missing(it.1));
        (all_differ || distinct > FEWEST_IDENTIFIERS.max(filled * 2 / 3))
            && 10 * common.map(|(count, _)| count).sum::<usize>() < filled
    }

    fn number(&mut self, column: usize, role: Role) -> Result<Chosen<'a>> {
        let (Examples { table, rows, .. }, name) = (self.examples, self.examples.name(column));
        let (own, is_open) = (table.reading(column), role == Role::Open);
        let as_numbers = Reading { kind: Kind::Number, ..own.clone() };
        // Such as 20240325.
        let are_numbers =
            || table.values(column, &as_numbers).is_ok_and(|it| it.strays().is_none());
        let reading = match own.kind {
            Kind::Category | Kind::NumberAndWord if !is_open => as_numbers,
            Kind::Date if !is_open && are_numbers() => as_numbers,
            _ => own.clone(),
        };
        let read = table.values(column, &reading)?;
        if let Some(text) = read.strays().filter(|_| read.missing == read.values.len()).cloned() {
            return Misuse::NoNumbers {
                file: table.header().file().into(),
                column: Excerpt::new(name),
                text,
            }
            .refuse();
        }
        self.notes.extend(Anomaly::among(&read).map(|(anomaly, tally)| anomaly.note(name, tally)));
        if is_open
            && reading.kind == Kind::Number
            && !self.is_alone
            && self.counts_rows(column, &read.values)
        {
            return Ok(Err(Unused::Identifier));
        }
        let Some(number) = Number::fit(
            self.examples,
            self.evidence,
            (column, reading),
            &read.values,
            is_open,
            self.settings,
        )?
        else {
            return Ok(if own.kind == Kind::NumberAndWord {
                self.category(column, role)
            } else {
                Err(Unused::Constant)
            });
        };
        for &mark in &number.marks {
            let marked = Vec::from_iter(
                rows.iter().filter(|&row| (mark[0]..=mark[1]).contains(&read.values[row])),
            );
            let (cells, example) = (marked.len(), Excerpt::new(&table.text(marked[0], column)));
            self.notes
                .push(Finding::Marked { column: Excerpt::new(name), cells, example }.decision());
        }
        let (has_words, values) =
            (number.reading.kind == Kind::NumberAndWord, Cells::Numbers(read.values));
        Ok(Ok(match has_words.then(|| NumberAndWord::fit(number.clone(), table, column, rows)) {
            Some(Ok((both, words))) => (Encoding::NumberAndWord(both.into()), vec![values, words]),
            _ => (Encoding::Number(number), vec![values]),
        }))
    }

    /// Whether a named count of the rows is their time: a target of numbers drifts along it, while no other
    /// input does, so the rows were not sorted by one.
    fn is_time(&self, column: usize) -> bool {
        let Examples { table, rows, truth, .. } = self.examples;
        let drifts = |truth: &Targets, rows: &RowSet, least: f64| {
            let sample = Sample::new(truth, rows);
            // Chance alone explains about 0 ± sqrt(2 groups) / rows.
            let chance = (2.0 * STRETCHES as f64).sqrt() / sample.rows.len() as f64;
            sample.explained(|row| row as f64, STRETCHES) > least.max(4.0 * chance)
        };
        let is_sorted_by = |other: usize| {
            let keys = match table.values(other, table.reading(other)) {
                Ok(read) if table.kind(other) != Kind::Category => read.values,
                _ => table.labels(other).codes.into_iter().map(f64::from).collect(),
            };
            drifts(&Targets::Numbers(vec![keys]), rows, 0.02)
        };
        matches!(truth, Targets::Numbers(_))
            && !table.header().is_unnamed(column)
            && self.evidence.shows(|truth, rows| Some(drifts(truth, rows, 0.1)))
            && !self.roles.inputs().any(|other| other != column && is_sorted_by(other))
    }

    /// Whether `values` only count the rows: they rise by one a row, from 0 or 1 or in a file that is
    /// sorted by its target, or they are the unnamed index that pandas and R write.
    fn counts_rows(&self, column: usize, values: &[f64]) -> bool {
        let Examples { table, rows, truth, .. } = self.examples;
        let is_sorted = || match truth {
            Targets::Numbers(columns) => columns
                .iter()
                .map(|y| rows.of(y))
                .any(|y| y.is_sorted() || y.iter().rev().is_sorted()),
            Targets::Classes(labels) => {
                rows.of(&labels.codes).chunk_by(|a, b| a == b).count() <= labels.names.len()
            }
        };
        if values.len() > 2 && values.is_sorted_by(|a, b| a + 1.0 == *b) && values[0].fract() == 0.0
        {
            return is_sorted()
                || ((values[0] == 0.0 || values[0] == 1.0) && !self.is_time(column));
        }
        // An index of years is no count.
        let mut seen = HashSet::new();
        table.header().is_unnamed(column)
            && are_whole(values)
            && values.iter().any(|&value| value <= (values.len() as f64).max(100.0))
            && values.iter().all(|value| seen.insert(value.to_bits()))
    }
}
