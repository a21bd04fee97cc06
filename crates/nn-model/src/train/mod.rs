//! From a table and settings to the [`Problem`] that a recipe solves, and on to a model.

pub(crate) mod columns;
pub(crate) mod examples;
mod intervals;
pub(crate) mod monitor;
pub(crate) mod roles;
mod scenarios;
pub(crate) mod trained;

use std::time::Instant;

use nn_core::Activation;
use nn_data::{Header, Table};

use self::columns::Columns;
use self::examples::Dataset;
use self::roles::Roles;
use crate::checks::{leaks, outliers};
use crate::device::OpenDevice;
use crate::recipe::problem::Problem;
use crate::recipe::{Context, solve};
use crate::target::head::Head;
use crate::validation::folds::Folds;
use crate::validation::scenario;
use crate::{
    Decision, Error, Fault, Finding, Misuse, Monitor, Note, Recipe, Result, Scenario, Schema,
    Settings, Trained, Validation,
};

/// The most features, bins aside, of all inputs together.
const MOST_FEATURES: usize = 200_000;
/// The most hidden layers, and units in one. Training holds a tile of rows for each unit, so the
/// limit on parameters would not bound its memory.
const MOST_LAYERS: usize = 100;
const MOST_UNITS: usize = 100_000;

/// What will be learned from a table: its rows, columns and task, checked and ready to train on.
///
/// ```
/// use nn_data::{Format, Reader, Table, generate};
/// use nn_model::{Monitor, Plan, Settings, Validation};
///
/// let mut file = Vec::new();
/// generate::xor(100, 0).write_csv(&mut file)?;
/// let table = Table::read(Reader::new(&file[..], "xor.csv", Format::Csv)?)?;
/// let settings = Settings { validation: Some(Validation::Share(0.2)), ..Settings::new(["y"]) };
///
/// let plan = Plan::new(&table, &settings)?;
/// plan.notes().iter().for_each(|note| eprintln!("{note}"));
/// let trained = plan.fit(&Monitor::default())?;
/// assert_eq!(trained.held_out.unwrap().evaluation.rows, 20);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Plan<'a> {
    settings: &'a Settings,
    schema: Schema,
    head: Head,
    pub(crate) training: Dataset<'a>,
    /// The rows of a validation table.
    pub(crate) validation: Option<Dataset<'a>>,
    folds: Folds,
    scenarios: Vec<(Scenario, Vec<Folds>)>,
    guess: Vec<f64>,
    decision: Decision,
    device: OpenDevice,
    notes: Vec<Note>,
}

impl<'a> Plan<'a> {
    /// Decides all that does not need training.
    pub fn new(table: &'a Table, settings: &'a Settings) -> Result<Self> {
        check_hidden(settings)?;
        let mut notes = Vec::from_iter(table.findings().iter().map(Note::from));
        let device = OpenDevice::open(settings, &mut notes)?;
        let mut columns = match &settings.start {
            Some(model) => columns::of_continued_model(model, table, settings, &mut notes)?,
            None => columns::of_new_model(table, settings, &mut notes)?,
        };
        let features = columns.schema.features().plain;
        if features > MOST_FEATURES {
            let fault = Fault::TooManyFeatures { features, most: MOST_FEATURES };
            return Error::unsuitable(table.header().file(), fault);
        }
        let (mut validation, mut later_notes) = (None, Vec::new());
        if let Some(Validation::Table(table)) = &settings.validation {
            later_notes.extend(table.findings().iter().map(Note::from));
            let weights = settings.weights.as_deref().filter(|it| table.header().find(it).is_ok());
            validation = Some(Dataset::new(table, &columns.schema, weights, &mut later_notes)?);
        }
        for dataset in [&columns.dataset].into_iter().chain(&validation) {
            later_notes.extend(outliers::of_targets(&dataset.examples, settings.task.is_some())?);
        }
        let validation_rows = validation.as_ref().map(|dataset| dataset.examples.rows.len());
        let folds =
            Folds::new(&columns.dataset, features, validation_rows, settings, &mut later_notes)?;
        if validation.is_none() {
            columns.confirm(&folds, settings)?;
        }
        let Columns { schema, head, dataset: training, .. } = columns;
        notes.extend(columns.notes.into_iter().chain(later_notes));
        if settings.patience.is_some() && folds.split.is_none() {
            return Misuse::PatienceWithoutValidation.refuse();
        }

        if folds.split.is_some() {
            notes.extend(leaks::giveaways(&schema, &training));
            notes.extend(validation.as_ref().and_then(|it| leaks::overlap(&training, it)));
            let start = settings.start.as_ref().filter(|_| validation.is_none());
            if start.is_some_and(|model| model.description.training.held_out.is_none()) {
                notes.push(Finding::MayHaveSeenRows.decision());
            }
        }
        let scenarios = scenario::found(&schema, &training, &folds, settings)?;
        let (guess, decision) = columns::guess_and_decision(&schema, &training.examples, settings)?;
        Ok(Self {
            settings,
            schema,
            head,
            training,
            validation,
            folds,
            scenarios,
            guess,
            decision,
            device,
            notes: Note::grouped(notes),
        })
    }

    /// Fails as [`Self::new`] would for a new model whose settings do not match these columns, but
    /// before any row is read.
    pub fn check_columns(header: &Header, settings: &Settings) -> Result<()> {
        check_hidden(settings)?;
        Roles::new(header, settings).map(drop)
    }

    /// The decisions and warnings that the table's owner should see.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// Whether training will score the model on rows that it holds out.
    pub fn holds_rows_out(&self) -> bool {
        self.folds.split.is_some()
    }

    /// Trains the model. `monitor` lets another thread watch the run and stop it.
    pub fn fit(&self, monitor: &Monitor) -> Result<Trained> {
        let Self { settings, device, .. } = self;
        let deadline = settings.time_limit.and_then(|limit| Instant::now().checked_add(limit));
        let may_contest = settings.start.is_none() && settings.recipe == Recipe::Auto;
        let is_scaled = !settings.no_scaling && self.head.activation == Activation::Identity;
        // Latest rows that are never trained on must lie beyond the bins.
        let narrowed = self.folds.earlier().map(|places| self.narrowed(&self.schema, places));
        let schema = narrowed.as_ref().unwrap_or(&self.schema);
        let logged = (may_contest && is_scaled).then(|| schema.in_logarithms(&self.training));
        let logged = logged.flatten();
        let problem = &Problem {
            in_logarithms: logged.as_ref().map(|it| Box::new(self.problem(it, &self.folds))),
            ..self.problem(schema, &self.folds)
        };
        let context = Context { problem, settings, device, monitor, deadline };
        let parts = if self.scenarios.is_empty() { 1 } else { 2 };
        self.assemble(context, solve(context.with_part_of_time(parts))?)
    }

    fn problem<'p>(&'p self, schema: &'p Schema, folds: &'p Folds) -> Problem<'p> {
        let examples = &self.training.examples;
        let known = folds.earlier().map(|places| examples.rows.at(places));
        Problem {
            training: self.training.encoded(schema),
            validation: self.validation.as_ref().map(|dataset| dataset.encoded(schema)),
            schema,
            features: schema.features(),
            folds,
            head: self.head,
            baseline: self.head.baseline(
                examples,
                known.as_ref().unwrap_or(&examples.rows),
                &schema.targets,
            ),
            extrapolates: self.scenarios.iter().any(|it| it.0.extrapolates()),
            in_logarithms: None,
        }
    }
}

fn check_hidden(Settings { hidden, activations, .. }: &Settings) -> Result<()> {
    let widths = hidden.as_deref().unwrap_or_default();
    if widths.len().max(activations.len()) > MOST_LAYERS {
        return Misuse::TooManyLayers { most: MOST_LAYERS }.refuse();
    }
    let Some(&width) = widths.iter().find(|&&width| width > MOST_UNITS) else { return Ok(()) };
    Misuse::out_of_range("hidden", &format!("takes widths of at most {MOST_UNITS}"), width as f64)
}
