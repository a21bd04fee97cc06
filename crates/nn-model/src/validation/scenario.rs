//! Other ways in which new rows may differ from the training rows than the main split shows.

use std::collections::HashSet;

use nn_data::Split;
use serde::{Deserialize, Serialize};

use super::folds::{Fold, Folds, strata};
use super::subjects::Subjects;
use super::tied_rows;
use super::time::Times;
use crate::{Cells, Dataset, Encoder, Recipe, Result, RowSet, Schema, Settings};

const FOLDS: usize = 5;
/// A score from this many rows, of this many subjects or inputs, is not worth another fold.
const ENOUGH_ROWS: usize = 1000;
const ENOUGH_UNITS: usize = 100;
/// The shares of the rows that follow each cut in time. One cut alone depends much on what happened next.
const LATER_SHARES: [f64; 3] = [0.2, 0.4, 0.3];
/// A larger table gets only the last.
const MOST_ROWS_CUT_OFTEN: usize = 50_000;
/// A score from fewer later rows would say nothing.
const FEWEST_LATER: usize = 5;

/// A kind of new row, which has a score of its own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "scenario", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Scenario {
    /// Rows from any time among the training rows, beside a main score on the latest.
    ShuffledRows,
    /// Rows that come after all the training rows. The score is over several cuts in time, and a row
    /// counts once for each that it follows.
    LaterRows {
        /// The column that orders them.
        column: String,
    },
    /// Rows of subjects that training never saw.
    NewSubjects {
        /// The column that names them.
        column: String,
    },
    /// Rows whose inputs training never saw, where the main score is on inputs that it did.
    NewInputs,
    /// The other way round.
    SeenInputs,
}

impl Scenario {
    /// Whether its rows lie beyond those of training, and so need wider intervals.
    pub(crate) fn extrapolates(&self) -> bool {
        matches!(self, Self::LaterRows { .. } | Self::NewSubjects { .. })
    }

    /// Whether each row, of a model with this `schema` and these `cells`, is of this kind. A model that
    /// does not read the column cannot tell, and takes it that every row is.
    pub(crate) fn includes<'a>(
        &self,
        schema: &'a Schema,
        cells: &'a [Cells],
    ) -> impl Fn(usize) -> bool + 'a {
        let (column, is_later) = match self {
            Self::LaterRows { column } => (Some(column), true),
            Self::NewSubjects { column } => (Some(column), false),
            _ => (None, false),
        };
        let field = schema.fields().zip(cells).find(|it| Some(it.0.name) == column.map(|it| &**it));
        move |row| {
            let Some((field, cells)) = field else { return true };
            let key = cells.key(row);
            match field.encoder {
                Encoder::Category(_) => key == 0.0,
                Encoder::Number(number) if is_later => {
                    key > number.range[1] && !number.is_code(key)
                }
                Encoder::Number(number) if number.levels.is_empty() => {
                    !(number.range[0]..=number.range[1]).contains(&key)
                }
                Encoder::Number(number) => {
                    number.levels.binary_search_by(|level| level.total_cmp(&key)).is_err()
                }
            }
        }
    }
}

/// Only `auto` spends time on them, and only for a new model.
pub(super) fn has_scenarios(settings: &Settings) -> bool {
    settings.recipe == Recipe::Auto && settings.start.is_none()
}

/// The scenarios that a table calls for beside its `main` split, each with the folds that score it.
/// Later rows have a set of folds for each cut in time.
pub(crate) fn found(
    schema: &Schema,
    dataset: &Dataset,
    main: &Folds,
    settings: &Settings,
) -> Result<Vec<(Scenario, Vec<Folds>)>> {
    let mut all = Vec::new();
    if !has_scenarios(settings) {
        return Ok(all);
    }
    let is_shuffled = main.split.is_some() && main.is_of_training_rows;
    let mut times = match &settings.order_by {
        Some(name) => Some(Times::named(&dataset.examples, name)?),
        None => is_shuffled.then(|| Times::found(schema, dataset)).flatten(),
    };
    let subjects = (is_shuffled && settings.group_by.is_none())
        .then(|| Subjects::found(schema, dataset, times.as_ref().map(|times| &*times.column)))
        .flatten();
    if times.is_none() && is_shuffled {
        times = Times::in_steps(schema, dataset, subjects.as_ref().map(|it| &*it.column));
    }
    if let Some(times) = &times {
        let is_small = dataset.examples.rows.len() <= MOST_ROWS_CUT_OFTEN;
        let shares: &[f64] = match (&main.latest, is_small) {
            // Rows that are never trained on must not be in a rehearsal either.
            (Some(_), true) if main.may_refit => &LATER_SHARES[1..],
            (Some(_), _) => &[],
            (None, true) => &LATER_SHARES,
            (None, false) => &LATER_SHARES[2..],
        };
        let is_fit =
            |it: &Fold| it.held.len() >= FEWEST_LATER && 2 * it.train.len() >= it.held.len();
        let others = shares.iter().rev().map(|&share| times.latest(share)).filter(is_fit);
        let mut cuts = Vec::from_iter(main.latest.clone().into_iter().chain(others));
        let mut sizes = HashSet::new();
        cuts.retain(|fold| sizes.insert(fold.held.len()));
        let cuts = Vec::from_iter(cuts.into_iter().map(Folds::after));
        let scenario = Scenario::LaterRows { column: times.column.clone() };
        all.extend((!cuts.is_empty()).then_some((scenario, cuts)));
    }
    if !is_shuffled || settings.group_by.is_some() {
        return Ok(all);
    }
    let (equal, rows) = (&main.equal_inputs, dataset.examples.rows.len());
    let in_turn = |units: &[usize]| {
        let count = tied_rows::count(units);
        let splits = Split::folds(units, &strata(dataset), FOLDS.min(count), settings.seed);
        let needed =
            (FOLDS * ENOUGH_ROWS).div_ceil(rows).max((FOLDS * ENOUGH_UNITS).div_ceil(count));
        Vec::from_iter(splits.into_iter().take(needed).map(Fold::from))
    };
    let mut add = |scenario, mut folds: Vec<Fold>| {
        folds.retain(|fold| fold.train.len() > 0 && fold.held.len() > 0);
        all.extend((!folds.is_empty()).then(|| (scenario, vec![Folds::of(folds)])));
    };
    if let Some(Subjects { column, codes, .. }) = subjects {
        add(
            Scenario::NewSubjects { column },
            in_turn(&tied_rows::of_groups(&codes, equal.clone())),
        );
    }
    if main.repeats_inputs {
        add(Scenario::NewInputs, in_turn(equal));
    } else if 5 * rows >= 9 * tied_rows::count(equal) {
        let of_seen = |Fold { train, held }| {
            let seen = HashSet::<usize>::from_iter(train.iter().map(|place| equal[place]));
            Fold { held: RowSet::filter(&held, |place| seen.contains(&equal[place])), train }
        };
        let folds = in_turn(&Vec::from_iter(0..rows));
        add(Scenario::SeenInputs, folds.into_iter().map(of_seen).collect());
    }
    Ok(all)
}
