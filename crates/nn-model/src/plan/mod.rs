//! From a table and settings to all the decisions that need no training.

pub(crate) mod association;
mod categories;
mod columns;
pub(crate) mod folds;
mod guards;
pub(crate) mod head;
mod inputs;
mod numbers;
mod roles;
pub(crate) mod suspect_cells;
mod task;
mod tied_rows;

use nn_data::{Header, Table};

use self::folds::Folds;
use self::head::Head;
use self::roles::Roles;
use crate::cells::{CellReader, Cells};
use crate::device::OpenDevice;
use crate::encoding::features::Features;
use crate::examples::Examples;
use crate::{Decision, Error, Note, Result, Schema, Settings, Validation};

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
    pub(crate) settings: &'a Settings,
    pub(crate) schema: Schema,
    pub(crate) features: Features,
    pub(crate) head: Head,
    pub(crate) training: Part<'a>,
    /// The rows of a validation table.
    pub(crate) validation: Option<Part<'a>>,
    pub(crate) folds: Folds,
    pub(crate) guess: Vec<f64>,
    pub(crate) decision: Decision,
    pub(crate) device: OpenDevice,
    notes: Vec<Note>,
}

/// The examples of one table, and the cells of its used inputs.
#[derive(Debug)]
pub(crate) struct Part<'a> {
    pub examples: Examples<'a>,
    pub cells: Vec<Cells<'a>>,
}

impl<'a> Plan<'a> {
    /// Decides all that does not need training.
    pub fn new(table: &'a Table, settings: &'a Settings) -> Result<Self> {
        check_hidden(settings)?;
        let mut notes = Vec::from_iter(table.notes().iter().map(Note::decision));
        let device = OpenDevice::open(settings, &mut notes)?;
        let (schema, head, training) = match &settings.start {
            Some(model) => columns::of_continued_model(model, table, settings, &mut notes)?,
            None => columns::of_new_model(table, settings, &mut notes)?,
        };
        let features = Features::new(&schema.inputs);
        if features.plain > MOST_FEATURES {
            let problem = format!(
                "the columns make {} features, and the limit is {MOST_FEATURES}; --ignore some categories",
                features.plain
            );
            return Err(Error::unsuitable(table.header(), problem));
        }
        let mut validation = None;
        if let Some(Validation::Table(table)) = &settings.validation {
            notes.extend(table.notes().iter().map(Note::decision));
            let mut part = Part::new(table, &schema, &mut notes)?;
            let weights = settings.weights.as_ref().and_then(|name| table.header().find(name).ok());
            weights.map_or(Ok(()), |column| part.examples.weigh(column, &mut notes))?;
            validation = Some(part);
        }
        for part in [&training].into_iter().chain(&validation) {
            notes.extend(suspect_cells::coded_targets(&part.examples, settings.task.is_some())?);
        }
        let validation_rows = validation.as_ref().map(|part| part.examples.rows.len());
        let folds = Folds::new(&training, features.plain, validation_rows, settings, &mut notes)?;
        if settings.patience.is_some() && folds.split.is_none() {
            return Error::usage("--patience needs held-out rows; add --validation");
        }

        let (mut guess, labels) = (training.examples.guess(), schema.labels().unwrap_or_default());
        if let Some(model) = &settings.start {
            // The old rows still count, and a class that the new ones lack has not ceased to exist.
            let (old, rows) = (&model.description, training.examples.rows.len() as f64);
            let new = rows / (rows + old.training.all_rows() as f64);
            for (own, earlier) in guess.iter_mut().zip(&old.guess) {
                *own =
                    (earlier + new * (*own - earlier)).clamp(own.min(*earlier), own.max(*earlier));
            }
        }
        let usual = Decision::usual(labels, schema.targets[0].reading.kind, &guess);
        let decision = settings.start.as_ref().map_or(usual, |model| model.description.decision);
        let decision = decision.changed(&settings.labels, labels, &guess)?;
        let mut plan = Self {
            settings,
            schema,
            features,
            head,
            training,
            validation,
            folds,
            guess,
            decision,
            device,
            notes,
        };
        if plan.folds.split.is_some() {
            plan.notes.extend(plan.guards());
        }
        Ok(plan)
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
}

impl<'a> Part<'a> {
    /// The examples in `table` for columns that are already settled.
    fn new(table: &'a Table, schema: &Schema, notes: &mut Vec<Note>) -> Result<Self> {
        let examples = Examples::for_schema(table, schema, notes)?;
        examples.require_known_labels(schema.labels().map_or(0, <[_]>::len))?;
        let mut reader = CellReader::new(schema, table.header())?;
        let cells = reader.table(table)?;
        notes.extend(reader.notes());
        Ok(Self { examples, cells })
    }

    fn weigh(examples: &mut Examples, settings: &Settings, notes: &mut Vec<Note>) -> Result<()> {
        let Some(name) = &settings.weights else { return Ok(()) };
        examples.weigh(examples.table.header().find(name)?, notes)
    }
}

fn check_hidden(Settings { hidden, activations, .. }: &Settings) -> Result<()> {
    let widths = hidden.as_deref().unwrap_or_default();
    if widths.len().max(activations.len()) > MOST_LAYERS {
        return Error::usage(format!("a network has at most {MOST_LAYERS} hidden layers"));
    }
    match widths.iter().find(|&&width| width > MOST_UNITS) {
        Some(width) => {
            Error::usage(format!("--hidden takes widths of at most {MOST_UNITS}, not {width}"))
        }
        None => Ok(()),
    }
}
