//! From a table and settings to all the decisions that need no training.

pub(crate) mod association;
mod categories;
pub(crate) mod folds;
mod guards;
pub(crate) mod head;
mod inputs;
mod numbers;
mod roles;
mod slips;
mod task;
mod units;

use nn_core::Activation;
use nn_data::{Exact, Excerpt, Header, Reading, Table};

use self::folds::Folds;
use self::head::Head;
use self::roles::Roles;
use crate::cells::{CellReader, Cells};
use crate::device::Site;
use crate::encoding::features::Features;
use crate::examples::{Examples, Truth};
use crate::{
    Decision, Decoding, Encoding, Error, Layout, Model, Note, Result, Scale, Schema, Settings,
    Target, Validation,
};

/// The most classes in a target.
const MOST_CLASSES: usize = 10_000;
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
    pub(crate) site: Site,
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
        let site = Site::open(settings, &mut notes)?;
        let (schema, head, training) = match &settings.start {
            Some(model) => go_on(model, table, settings, &mut notes)?,
            None => start(table, settings, &mut notes)?,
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
        let validation_rows = validation.as_ref().map(|part| part.examples.rows.len());
        let folds = Folds::new(&training, validation_rows, settings, &mut notes)?;
        if settings.patience.is_some() && folds.split.is_none() {
            return Error::usage("--patience needs held-out rows; add --validation");
        }

        let (mut guess, labels) = (training.examples.guess(), schema.labels().unwrap_or_default());
        if let Some(model) = settings.start.as_ref().filter(|_| !labels.is_empty()) {
            // A class that the new rows lack has not ceased to exist.
            let (old, rows) = (&model.description, training.examples.rows.len() as f64);
            let new = rows / (rows + old.training.rows as f64);
            for (share, earlier) in guess.iter_mut().zip(&old.guess) {
                *share = (earlier + new * (*share - earlier)).clamp(0.0, 1.0);
            }
        }
        let usual = Decision::usual(labels, schema.targets[0].reading.kind, &guess);
        let decision = settings.start.as_ref().map_or(usual, |model| model.description.decision);
        let decision = decision.changed(&settings.choice, labels, &guess)?;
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
            site,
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

/// The columns of a new model.
fn start<'a>(
    table: &'a Table,
    settings: &Settings,
    notes: &mut Vec<Note>,
) -> Result<(Schema, Head, Part<'a>)> {
    let roles = Roles::new(table.header(), settings)?;
    roles.check_header(table)?;
    let task = task::task(table, &roles.targets, settings, notes)?;
    let readings =
        roles.targets.iter().map(|&column| Ok((column, task::reading(table, column, task)?)));
    let readings = readings.collect::<Result<Vec<_>>>()?;
    let mut examples = Examples::new(table, &readings, task, None, notes)?;
    Part::weigh(&mut examples, settings, notes)?;
    let classes = examples.truth.labels().len();
    if classes > MOST_CLASSES {
        let problem = format!(
            "the target has {classes} classes, and the limit is {MOST_CLASSES}; check --target and --task"
        );
        return Err(Error::unsuitable(table.header(), problem));
    }
    let head = Head::new(&examples, settings)?;
    let is_scaled = !settings.no_scaling && head.activation == Activation::Identity;
    let targets = (0..readings.len())
        .map(|index| target(&examples, index, readings[index].1, is_scaled, notes));
    let targets = targets.collect::<Result<_>>()?;
    let (inputs, cells) = inputs::choose(&examples, &roles, settings, notes)?;
    Ok((
        Schema { layout: Layout::of(table.header()), inputs, targets },
        head,
        Part { examples, cells },
    ))
}

fn target(
    examples: &Examples,
    index: usize,
    reading: Reading,
    is_scaled: bool,
    notes: &mut Vec<Note>,
) -> Result<Target> {
    let column = examples.targets[index];
    let name = examples.table.header().names()[column].clone();
    let decoding = match &examples.truth {
        Truth::Classes(labels) => {
            notes.extend(slips::lone_classes(examples, labels));
            Decoding::Classes { labels: labels.names.clone() }
        }
        Truth::Numbers(columns) => {
            let values = examples.rows.of(&columns[index]);
            let spread = numbers::spread(examples, column, &values)?;
            let code = slips::missing_code(&name, &values, spread.range);
            notes.extend(code.or_else(|| slips::wild_target(examples, column, &values, spread)));
            match spread.scale {
                Scale { unit: 0.0, .. } => Decoding::Constant { value: values[0] },
                scale => Decoding::Number(if is_scaled { scale } else { Scale::NONE }),
            }
        }
    };
    let constant = match &decoding {
        Decoding::Constant { value } => Some(Exact(*value).to_string()),
        Decoding::Classes { labels } if labels.len() == 1 => Some(labels[0].clone()),
        _ => None,
    };
    notes.extend(constant.map(|value| {
        let [name, value] = [&name, &value].map(|text| Excerpt::new(text));
        Note::warning(format!("the target {name} is constant, so the model always answers {value}"))
    }));
    Ok(Target { name, reading, decoding })
}

/// The columns of a model that is trained further. Only their ranges change.
fn go_on<'a>(
    model: &Model,
    table: &'a Table,
    settings: &Settings,
    notes: &mut Vec<Note>,
) -> Result<(Schema, Head, Part<'a>)> {
    let mut schema = model.description.schema.clone();
    let names = schema.targets.iter().map(|target| target.name.to_lowercase());
    let asked = settings.targets.iter().map(|name| name.to_lowercase());
    let fixed = [
        ("--target", !settings.targets.is_empty() && !asked.eq(names)),
        ("--ignore", !settings.ignore.is_empty()),
        ("--categorical", !settings.categorical.is_empty()),
        ("--numeric", !settings.numeric.is_empty()),
        ("--task", settings.task.is_some_and(|task| task != schema.task())),
        ("--hidden", settings.hidden.is_some()),
        ("--activation", !settings.activations.is_empty()),
        ("--output-activation", settings.output_activation.is_some()),
        ("--init", settings.initializer.is_some() || settings.random_biases),
        ("--no-scaling", settings.no_scaling),
        ("--bins", settings.bins.is_some()),
        ("--max-parameters", settings.max_parameters.is_some_and(|most| most < model.parameters())),
    ];
    if let Some((flag, _)) = fixed.iter().find(|(_, is_set)| *is_set) {
        return Error::usage(format!(
            "{flag} cannot change a model that is continued; leave it out"
        ));
    }
    let mut part = Part::new(table, &schema, notes)?;
    Part::weigh(&mut part.examples, settings, notes)?;
    let Part { examples, cells } = &part;
    if let Truth::Numbers(columns) = &examples.truth {
        for ((target, values), &column) in schema.targets.iter().zip(columns).zip(&examples.targets)
        {
            if let Decoding::Constant { value } = target.decoding
                && let Some(row) = examples.rows.iter().find(|&row| values[row] != value)
            {
                return Err(examples.fault(
                    row,
                    column,
                    "the model holds this target constant; train anew",
                ));
            }
        }
    }
    for (input, cells) in schema.inputs.iter_mut().filter(|input| input.is_used()).zip(cells) {
        if let Encoding::Number(number) = &mut input.encoding {
            let widen = |[least, greatest]: [f64; 2], x: f64| [least.min(x), greatest.max(x)];
            number.range = examples.rows.iter().map(|row| cells.key(row)).fold(number.range, widen);
        }
    }
    Ok((schema, Head::new(examples, settings)?, part))
}
