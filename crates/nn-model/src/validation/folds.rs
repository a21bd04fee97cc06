//! Which rows are held out. Rows are named by their place among the training examples, with those
//! of a validation table after them.

use nn_data::{Excerpt, Kind, Labels, Split};

use super::tied_rows;
use crate::{
    Cells, Dataset, Error, Fault, Finding, Misuse, Note, Recipe, Result, RowSet, Settings, Targets,
    Validation,
};

const FOLDS: usize = 5;
/// Past this many rows, or answers, one held-out set is score enough.
const MOST_ROWS_FOLDED: usize = 50_000;
const MOST_ANSWERS: usize = 2_000_000;
/// Nor are folds worth their time past this many rows times features, unless the rows are few.
const MOST_VALUES_FOLDED: usize = 1024 * MOST_ROWS_FOLDED;
const ROWS_ALWAYS_AFFORDED: usize = 10_000;
/// Each fold trains all of a continued model's members.
const MOST_ROWS_CONTINUED_IN_FOLDS: usize = 1000;
/// The share of rows in a single held-out set, unless that is more than enough.
const USUAL_SHARE: f64 = 0.2;

#[derive(Clone, Debug)]
pub(crate) struct Fold {
    pub train: RowSet,
    pub held: RowSet,
}

impl Fold {
    /// Holds nothing out.
    pub fn whole(rows: usize) -> Self {
        Self { train: RowSet::All(rows), held: RowSet::All(0) }
    }

    /// With at most this many rows to train on.
    pub fn thinned(&self, most: usize) -> Self {
        Self { train: self.train.sample(most), held: self.held.clone() }
    }
}

impl From<Split> for Fold {
    fn from(Split { train, test }: Split) -> Self {
        Self { train: RowSet::Picked(train), held: RowSet::Picked(test) }
    }
}

#[derive(Debug)]
pub(crate) struct Folds {
    /// One or more, of which no two hold out the same row.
    pub all: Vec<Fold>,
    /// The split in words, unless nothing is held out.
    pub split: Option<String>,
    /// Whether neither time nor groups were heeded.
    pub is_random: bool,
    /// Whether held-out rows may be trained on once they have given their score.
    pub may_refit: bool,
}

impl Folds {
    /// For a model whose members read this many `features`, bins aside.
    pub fn new(
        dataset: &Dataset,
        features: usize,
        validation_rows: Option<usize>,
        settings: &Settings,
        notes: &mut Vec<Note>,
    ) -> Result<Self> {
        let Settings { validation, group_by, order_by, .. } = settings;
        let (rows, is_auto) = (dataset.examples.rows.len(), settings.recipe() == Recipe::Auto);
        let folds = |all, split| {
            let may_refit = is_auto && validation.is_none();
            let is_random = group_by.is_none() && order_by.is_none() && validation_rows.is_none();
            Self { all, split, is_random, may_refit }
        };
        let share = match *validation {
            Some(Validation::Share(share)) if share > 0.0 && share < 1.0 => Some(share),
            Some(Validation::Share(share)) => {
                return Misuse::out_of_range("validation", "takes a share between 0 and 1", share);
            }
            _ => None,
        };
        let (splits, how) = match (validation_rows, group_by, order_by) {
            (Some(count), None, None) => {
                let held = RowSet::Picked((rows..rows + count).collect());
                let split = "the rows of the validation file".into();
                return Ok(folds(vec![Fold { train: RowSet::All(rows), held }], Some(split)));
            }
            (Some(_), ..) | (_, Some(_), Some(_)) => {
                return Misuse::SeveralSplits.refuse();
            }
            (_, _, Some(name)) => {
                let split = latest(dataset, name, share.unwrap_or(USUAL_SHARE))?;
                (vec![split], format!(", the latest by {}", Excerpt::new(name)))
            }
            (_, None, _) if !is_auto && share.is_none() && settings.folds.is_none() => {
                (Vec::new(), String::new())
            }
            _ => {
                let by = group_by.iter().map(|name| format!(", by {}", Excerpt::new(name)));
                (at_random(dataset, features, share, settings, notes)?, by.collect())
            }
        };
        if splits.iter().any(|split| split.test.is_empty() || split.train.is_empty()) {
            return Error::unsuitable(dataset.examples.table.header().file(), Fault::TooFewToSplit);
        }
        let split = match &splits[..] {
            [] => return Ok(folds(vec![Fold::whole(rows)], None)),
            [one] => format!("{} of {rows} rows{how}", one.test.len()),
            all => format!("each of {} folds in turn{how}", all.len()),
        };
        notes.push(Finding::HeldOut { split: split.clone() }.decision());
        Ok(folds(splits.into_iter().map(Fold::from).collect(), Some(split)))
    }

    /// The split in words, for a model that was scored on this many rows: it may have had time or
    /// need for only the first few folds.
    pub fn split_for(&self, scored: usize) -> Option<String> {
        let held: usize = self.all.iter().map(|fold| fold.held.len()).sum();
        if scored < held { Some(format!("{scored} of {held} rows")) } else { self.split.clone() }
    }
}

/// Folds, or one split for a large table or a given `share`, or none if no rows can be spared.
fn at_random(
    dataset: &Dataset,
    features: usize,
    share: Option<f64>,
    settings: &Settings,
    notes: &mut Vec<Note>,
) -> Result<Vec<Split>> {
    let Settings { group_by, seed, start, .. } = settings;
    let (units, why) = tie(dataset, group_by.as_deref())?;
    let (rows, distinct) = (&dataset.examples.rows, tied_rows::count(&units));
    if let Some(reason) = unfit(dataset, distinct)
        .filter(|_| share.is_none() && group_by.is_none() && settings.folds.is_none())
    {
        notes.push(Finding::NotValidated { reason }.decision());
        return Ok(Vec::new());
    }
    notes.extend(why);
    let (classes, outputs) = match &dataset.examples.truth {
        Targets::Classes(labels) => (rows.of(&labels.codes), labels.names.len()),
        Targets::Numbers(columns) => (vec![0; rows.len()].into(), columns.len()),
    };
    let folds =
        || Split::folds(&units, &classes, settings.folds.unwrap_or(FOLDS).min(distinct), *seed);
    let enough = (MOST_ANSWERS / outputs).clamp(1000, MOST_ROWS_FOLDED);
    let affordable = (MOST_VALUES_FOLDED / features).max(ROWS_ALWAYS_AFFORDED);
    let is_auto = settings.recipe() == Recipe::Auto;
    let most = if start.is_none() { enough.min(affordable) } else { MOST_ROWS_CONTINUED_IN_FOLDS };
    if settings.folds.is_some() || (is_auto && share.is_none() && rows.len() <= most) {
        return Ok(folds());
    }
    let usual = if is_auto && start.is_none() { USUAL_SHARE / 2.0 } else { USUAL_SHARE };
    let share = share.unwrap_or(usual.min(enough as f64 / rows.len() as f64));
    let split = Split::grouped(&units, &classes, share, *seed);
    // Where each group is far larger than the share, one must do.
    Ok(vec![if split.test.is_empty() && group_by.is_some() { folds().remove(0) } else { split }])
}

/// The [units](tied_rows) of a split that is not in order of time, and what the table's owner should know.
fn tie(dataset: &Dataset, group_by: Option<&str>) -> Result<(Vec<usize>, Option<Note>)> {
    let (table, rows) = (dataset.examples.table, &dataset.examples.rows);
    let equal = tied_rows::of_equal_inputs(dataset);
    if let Some(name) = group_by {
        let groups = table.labels(table.header().find(name)?).codes;
        let groups = rows.of(&groups);
        if groups.iter().all(|&group| group == Labels::BLANK) {
            let fault = Fault::BlankGroups(Excerpt::new(name));
            return Error::unsuitable(table.header().file(), fault);
        }
        return Ok((tied_rows::of_groups(&groups, equal), None));
    }
    let distinct = tied_rows::count(&equal);
    if tied_rows::is_grid(dataset, &equal) {
        let note = Finding::Grid { combinations: distinct }.decision();
        return Ok(((0..rows.len()).collect(), Some(note)));
    }
    if distinct == rows.len()
        && let Some(units) = tied_rows::of_restamped(dataset)
    {
        let note =
            Finding::RestampedRows { rows: rows.len() - tied_rows::count(&units) }.decision();
        return Ok((units, Some(note)));
    }
    let note = Finding::RepeatedInputs { rows: rows.len() - distinct }.decision();
    Ok((equal, (distinct < rows.len()).then_some(note)))
}

/// Why rows with this many different inputs cannot spare any, if they cannot.
fn unfit(dataset: &Dataset, distinct: usize) -> Option<String> {
    let Dataset { examples, cells } = dataset;
    let first = examples.rows.get(0);
    let (is_constant, fewest) = match &examples.truth {
        Targets::Classes(labels) => {
            (examples.rows.iter().all(|r| labels.codes[r] == labels.codes[first]), 20)
        }
        Targets::Numbers(columns) => {
            (columns.iter().all(|y| examples.rows.iter().all(|row| y[row] == y[first])), 8)
        }
    };
    let has_two_values = |column: &Cells| {
        let mut others =
            examples.rows.iter().map(|row| column.key(row)).filter(|&key| key != column.key(first));
        others.next().is_some_and(|second| others.all(|key| key == second))
    };
    // In a grid every row counts as different, though its inputs are not.
    let is_whole = || tied_rows::count(&tied_rows::of_equal_inputs(dataset)) == distinct;
    if is_constant {
        Some("the target never varies".into())
    } else if distinct < fewest {
        Some(match examples.rows.len() {
            rows if rows == distinct => format!("there are only {rows} rows"),
            _ => format!("only {distinct} rows have different inputs"),
        })
    } else if cells.len() < 10
        && distinct == 1 << cells.len()
        && cells.iter().all(has_two_values)
        && is_whole()
    {
        Some("the rows are a whole truth table".into())
    } else {
        None
    }
}

/// Holds out the latest rows. Those of one time stay together.
fn latest(Dataset { examples, .. }: &Dataset, name: &str, share: f64) -> Result<Split> {
    let (table, column) = (examples.table, examples.table.header().find(name)?);
    let read = table.values(column, table.reading(column))?;
    let is_bad = |&row: &usize| read.values[row].is_nan() || table.kind(column) == Kind::Category;
    if let Some(row) = examples.rows.iter().find(is_bad) {
        return Err(examples.fault(row, column, Fault::NoTime));
    }
    let times = examples.rows.of(&read.values);
    let mut sorted = times.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let cut = Split::ordered(sorted.len(), share).train.len();
    // If the cut falls within the earliest time, the next one begins the held-out rows.
    let start = sorted[cut..].iter().find(|&&time| time > sorted[0]).unwrap_or(&f64::INFINITY);
    let (train, test) = (0..times.len()).partition(|&place| times[place] < *start);
    Ok(Split { train, test })
}
