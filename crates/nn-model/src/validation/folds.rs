//! Which rows are held out. Rows are named by their place among the training examples, with those
//! of a validation table after them.

use std::borrow::Cow;
use std::collections::HashSet;

use nn_data::{Excerpt, Labels, Split};

use super::scenario::has_scenarios;
use super::tied_rows;
use super::time::Times;
use crate::{
    Cells, Dataset, Error, Fault, Finding, Misuse, Note, Recipe, Result, RowSet, Setting, Settings,
    Targets, Validation,
};

const FOLDS: usize = 5;
/// Each fold adds a network of every kind to the model.
const MOST_FOLDS: usize = 100;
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

    fn is_split(&self) -> bool {
        self.train.len() > 0 && self.held.len() > 0
    }

    pub fn in_words(&self, rows: usize) -> String {
        format!("{} of {rows} rows", self.held.len())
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

#[derive(Debug, Default)]
pub(crate) struct Folds {
    /// One or more, of which no two hold out the same row.
    pub all: Vec<Fold>,
    /// The split in words, unless nothing is held out.
    pub split: Option<String>,
    /// Whether held-out rows may be trained on once they have given their score.
    pub may_refit: bool,
    /// Whether they come from the training table.
    pub is_of_training_rows: bool,
    /// Whether they have inputs that their fold trains on, since new rows will too.
    pub repeats_inputs: bool,
    /// For a split at random, the [units](tied_rows) of rows with equal inputs.
    pub equal_inputs: Vec<usize>,
    /// Where the settings order the rows for `auto`, the split that gives the main score. The others,
    /// which shuffle the rows, then only make the model.
    pub latest: Option<Fold>,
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
        let Settings { validation, group_by, order_by, start, .. } = settings;
        let (rows, is_auto) = (dataset.examples.rows.len(), settings.recipe() == Recipe::Auto);
        let share = check(settings)?;
        let may_refit = is_auto && validation.is_none();
        let mut folds = Self { may_refit, is_of_training_rows: true, ..Self::default() };
        let too_few =
            || Error::unsuitable(dataset.examples.table.header().file(), Fault::TooFewToSplit);
        let mut how =
            String::from_iter(group_by.iter().map(|it| format!(", by {}", Excerpt::new(it))));
        match (validation_rows, group_by, order_by) {
            (Some(count), None, None) => {
                let held = RowSet::Picked((rows..rows + count).collect());
                folds.all = vec![Fold { train: RowSet::All(rows), held }];
                folds.split = Some("the rows of the validation file".into());
                return Ok(Self { is_of_training_rows: false, ..folds });
            }
            (Some(_), ..) | (_, Some(_), Some(_)) => return Misuse::SeveralSplits.refuse(),
            (_, _, Some(name)) => {
                let times = Times::named(&dataset.examples, name)?;
                let latest = times.latest(share.unwrap_or(USUAL_SHARE));
                if !latest.is_split() {
                    return too_few();
                }
                if !is_auto || start.is_some() {
                    (folds.all, how) = (vec![latest], by_time(name));
                } else {
                    folds.draw(dataset, features, None, settings, notes)?;
                    if share.is_some() {
                        folds.confine(&latest);
                    }
                    let split = latest.in_words(rows) + &by_time(name);
                    notes.push(Finding::HeldOut { split }.decision());
                    folds.latest = Some(latest);
                }
            }
            (_, None, _) if !is_auto && share.is_none() && settings.folds.is_none() => {}
            _ => folds.draw(dataset, features, share, settings, notes)?,
        }
        let split = match &folds.all[..] {
            [] => {
                let unsplit = folds.latest.as_ref().filter(|_| share.is_some());
                let train = unsplit.map_or(RowSet::All(rows), |latest| latest.train.clone());
                return Ok(Self { all: vec![Fold { train, held: RowSet::All(0) }], ..folds });
            }
            all if !all.iter().all(Fold::is_split) => return too_few(),
            [one] => one.in_words(rows) + &how,
            all => format!("each of {} folds in turn{how}", all.len()),
        };
        notes.extend(
            folds.latest.is_none().then(|| Finding::HeldOut { split: split.clone() }.decision()),
        );
        Ok(Self { split: Some(split), ..folds })
    }

    /// For scoring alone.
    pub fn of(all: Vec<Fold>) -> Self {
        Self { all, is_of_training_rows: true, ..Self::default() }
    }

    /// For scoring on the rows that come after a `cut` in time.
    pub fn after(cut: Fold) -> Self {
        Self { latest: Some(cut.clone()), ..Self::of(vec![cut]) }
    }

    /// The rows before a cut in time, if those after it are never trained on.
    pub fn earlier(&self) -> Option<&RowSet> {
        self.latest.as_ref().filter(|_| !self.may_refit).map(|latest| &latest.train)
    }

    /// Leaves out the rows that `latest` holds out.
    fn confine(&mut self, latest: &Fold) {
        let later = HashSet::<usize>::from_iter(latest.held.iter());
        for Fold { train, held } in &mut self.all {
            [*train, *held] =
                [&*train, &*held].map(|it| it.filter(|place| !later.contains(&place)));
        }
        self.all.retain(Fold::is_split);
    }

    /// Draws folds at random, or one split for a large table or a given `share`, or none if no rows can
    /// be spared.
    fn draw(
        &mut self,
        dataset: &Dataset,
        features: usize,
        share: Option<f64>,
        settings: &Settings,
        notes: &mut Vec<Note>,
    ) -> Result<()> {
        let Settings { group_by, seed, start, folds: asked, .. } = settings;
        self.equal_inputs = tied_rows::of_equal_inputs(dataset);
        let (units, why) = tie(dataset, self.equal_inputs.clone(), settings)?;
        let (rows, distinct) = (dataset.examples.rows.len(), tied_rows::count(&units));
        let is_open = share.is_none() && group_by.is_none() && asked.is_none();
        if let Some(reason) = unfit(dataset, distinct, &self.equal_inputs).filter(|_| is_open) {
            notes.push(Finding::NotValidated { reason }.decision());
            return Ok(());
        }
        self.repeats_inputs = matches!(why, Some(Finding::Grid { .. }));
        notes.extend(why.map(Finding::decision));
        let (truth, classes) = (&dataset.examples.truth, strata(dataset));
        let outputs = truth.labels().len().max(dataset.examples.columns.len());
        let folds = || Split::folds(&units, &classes, asked.unwrap_or(FOLDS).min(distinct), *seed);
        let enough = (MOST_ANSWERS / outputs).clamp(1000, MOST_ROWS_FOLDED);
        let affordable = (MOST_VALUES_FOLDED / features).max(ROWS_ALWAYS_AFFORDED);
        let is_auto = settings.recipe() == Recipe::Auto;
        let most =
            if start.is_none() { enough.min(affordable) } else { MOST_ROWS_CONTINUED_IN_FOLDS };
        let splits = if asked.is_some() || (is_auto && share.is_none() && rows <= most) {
            folds()
        } else {
            let usual = if is_auto && start.is_none() { USUAL_SHARE / 2.0 } else { USUAL_SHARE };
            let share = share.unwrap_or(usual.min(enough as f64 / rows as f64));
            let split = Split::grouped(&units, &classes, share, *seed);
            // Where each group is far larger than the share, one must do.
            vec![if split.test.is_empty() && group_by.is_some() {
                folds().remove(0)
            } else {
                split
            }]
        };
        self.all = splits.into_iter().map(Fold::from).collect();
        Ok(())
    }

    /// The split in words, for a model that was scored on this many rows: it may have had time or
    /// need for only the first few folds.
    pub fn split_for(&self, scored: usize) -> Option<String> {
        let held: usize = self.all.iter().map(|fold| fold.held.len()).sum();
        if scored < held { Some(format!("{scored} of {held} rows")) } else { self.split.clone() }
    }
}

/// The share of the rows to hold out, if the settings give one.
fn check(settings: &Settings) -> Result<Option<f64>> {
    let takes_latest = settings.recipe() == Recipe::Plain || settings.start.is_some();
    let conflict =
        |other| Misuse::Conflict(Setting::named("folds"), Setting::named(other)).refuse();
    match (&settings.validation, settings.folds) {
        (Some(_), Some(_)) => conflict("validation"),
        (_, Some(_)) if takes_latest && settings.order_by.is_some() => conflict("order_by"),
        (_, Some(folds)) if !(2..=MOST_FOLDS).contains(&folds) => {
            Misuse::out_of_range("folds", &format!("takes 2 to {MOST_FOLDS}"), folds as f64)
        }
        (&Some(Validation::Share(share)), _) if share > 0.0 && share < 1.0 => Ok(Some(share)),
        (&Some(Validation::Share(share)), _) => {
            Misuse::out_of_range("validation", "takes a share between 0 and 1", share)
        }
        _ => Ok(None),
    }
}

/// What follows a count of rows that were held out as the latest in this column.
pub(crate) fn by_time(column: &str) -> String {
    format!(", the latest by {}", Excerpt::new(column))
}

/// What each fold has the same share of: the examples' classes, if they have any.
pub(super) fn strata<'a>(Dataset { examples, .. }: &'a Dataset) -> Cow<'a, [u32]> {
    match &examples.truth {
        Targets::Classes(labels) => examples.rows.of(&labels.codes),
        Targets::Numbers(_) => vec![0; examples.rows.len()].into(),
    }
}

/// The [units](tied_rows) of a split that is not in order of time, given those of `equal` inputs, and what
/// the table's owner should know.
fn tie(
    dataset: &Dataset,
    equal: Vec<usize>,
    settings: &Settings,
) -> Result<(Vec<usize>, Option<Finding>)> {
    let (table, rows) = (dataset.examples.table, &dataset.examples.rows);
    if let Some(name) = &settings.group_by {
        let groups = table.labels(table.header().find(name)?).codes;
        let groups = rows.of(&groups);
        if groups.iter().all(|&group| group == Labels::BLANK) {
            let fault = Fault::BlankGroups(Excerpt::new(name));
            return Error::unsuitable(table.header().file(), fault);
        }
        return Ok((tied_rows::of_groups(&groups, equal), None));
    }
    let distinct = tied_rows::count(&equal);
    if tied_rows::is_grid(dataset, &equal, has_scenarios(settings)) {
        let note = Finding::Grid { combinations: distinct };
        return Ok(((0..rows.len()).collect(), Some(note)));
    }
    if distinct == rows.len()
        && let Some(units) = tied_rows::of_restamped(dataset)
    {
        let note = Finding::RestampedRows { rows: rows.len() - tied_rows::count(&units) };
        return Ok((units, Some(note)));
    }
    let note = Finding::RepeatedInputs { rows: rows.len() - distinct };
    Ok((equal, (distinct < rows.len()).then_some(note)))
}

/// Why rows with this many different inputs cannot spare any, if they cannot.
fn unfit(dataset: &Dataset, distinct: usize, equal: &[usize]) -> Option<String> {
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
    let is_whole = || tied_rows::count(equal) == distinct;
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
