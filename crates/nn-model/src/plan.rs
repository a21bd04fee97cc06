//! From a table and settings to a model: first the decisions, then the training.

use std::ops::RangeInclusive;

use nn_core::kernels::team;
use nn_core::{Activation, Float, Network, Source};
use nn_data::{Exact, Excerpt, Split, Table};

use crate::examples::Examples;
use crate::plain::Plain;
use crate::schema::Schema;
use crate::{
    Column, Encoding, Error, Evaluation, Layout, Members, Model, Note, Precision, Recipe, Result,
    Scale, Score, Settings, Task, Training, Validation, roles,
};

/// The most classes in a target.
const MOST_CLASSES: usize = 10_000;
/// Fewer cells are encoded sooner than a thread starts.
const CELLS_WORTH_THREADS: usize = 1 << 18;

/// What will be learned from a table: its rows, columns and task, checked and ready to train on.
///
/// ```
/// use nn_data::{Format, Reader, Table, generate};
/// use nn_model::{Plan, Settings, Validation};
///
/// let mut file = Vec::new();
/// generate::xor(100, 0).write_csv(&mut file)?;
/// let table = Table::read(Reader::new(&file[..], "xor.csv", Format::Csv)?)?;
/// let validation = Some(Validation::Share(0.2));
/// let settings = Settings { validation, epochs: Some(50), ..Settings::new(["y"]) };
///
/// let plan = Plan::new(&table, &settings)?;
/// plan.notes().iter().for_each(|note| eprintln!("{note}"));
/// let model = plan.fit()?;
/// let (training, validation) = plan.evaluate(&model)?;
/// assert_eq!((training.rows, validation.unwrap().rows), (80, 20));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Plan<'a> {
    precision: Precision,
    recipe: Plain<'a>,
    inputs: Vec<Column>,
    targets: Vec<Column>,
    training: Examples<'a>,
    validation: Option<Examples<'a>>,
    notes: Vec<Note>,
}

impl<'a> Plan<'a> {
    /// Decides all that does not need training.
    pub fn new(table: &'a Table, settings: &'a Settings) -> Result<Self> {
        let mut notes = Vec::new();
        let (targets, inputs) = roles::columns(table, settings, &mut notes)?;
        let task = roles::task(table, &targets, settings, &mut notes)?;
        let examples = Examples::new(table, targets, task)?;
        notes.extend(examples.blank_note());
        let classes = examples.labels.len();
        if classes > MOST_CLASSES {
            let problem =
                format!("the target has {classes} classes, and the limit is {MOST_CLASSES}");
            return Err(Error::unsuitable(table.header(), problem + "; check --target and --task"));
        }
        let recipe = match settings.recipe {
            Recipe::Plain => Plain::new(settings, examples.targets.len(), classes)?,
        };
        check_reach(&examples, recipe.output)?;
        let (training, validation) = match settings.validation {
            Some(Validation::Share(share)) => split(&examples, share, settings.seed)?,
            _ => (examples, None),
        };

        let inputs = number_columns(&training, &inputs, !settings.no_scaling)?;
        let targets = if task == Task::Classification {
            let name = table.header().names()[training.targets[0]].clone();
            vec![Column { name, encoding: Encoding::Classes { labels: training.labels.clone() } }]
        } else {
            let scaled = !settings.no_scaling && recipe.output == Activation::Identity;
            number_columns(&training, &training.targets, scaled)?
        };
        let precision = settings.precision.unwrap_or(Precision::F32);
        let mut plan = Self { precision, recipe, inputs, targets, training, validation, notes };
        plan.note_constants()?;
        if let Some(Validation::Table(table)) = &settings.validation {
            plan.validate_on(table)?;
        }
        Ok(plan)
    }

    /// The decisions and warnings that the table's owner should see.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// Trains the model.
    pub fn fit(&self) -> Result<Model> {
        let (members, training) = match self.precision {
            Precision::F32 => self.fit_as().map(|(one, record)| (Members::F32(vec![one]), record)),
            Precision::F64 => self.fit_as().map(|(one, record)| (Members::F64(vec![one]), record)),
        }?;
        Ok(Model::new(self.schema(), members, training))
    }

    /// Scores the model that [`Self::fit`] gave on the training rows, and on any validation rows.
    /// It is an error if the model is far worse than a constant guess.
    pub fn evaluate(&self, model: &Model) -> Result<(Evaluation, Option<Evaluation>)> {
        let training = model.score(&self.training).map_err(|error| match error {
            // These rows were fine until the last step, which the trainer does not score.
            Error::Overflow { .. } => {
                nn_core::Error::Diverged { epoch: model.description().training.epochs }.into()
            }
            error => error,
        })?;
        // A constant guess has an R2 of 0, and a log loss of at most ln(classes).
        let guess = (self.training.labels.len().max(2) as f64).ln();
        let diverged = match &training.score {
            Score::Numbers { r2, .. } => r2.is_some_and(|r2| r2 < -100.0),
            Score::Classes { log_loss, .. } => *log_loss > 10.0 * guess,
        };
        if diverged {
            return Err(Error::WorseThanGuessing);
        }
        Ok((training, self.validation.as_ref().map(|rows| model.score(rows)).transpose()?))
    }

    fn fit_as<F: Float>(&self) -> Result<(Network<F>, Training)> {
        let (schema, outputs) = (self.schema(), self.recipe.outputs);
        let cells = self.training.rows.len() * self.inputs.len();
        let threads =
            if cells < CELLS_WORTH_THREADS { 1 } else { self.recipe.threads().min(team::cores()) };
        let training = team::with_threads(threads, || self.training.encode(schema, outputs))?;
        let validation = self.validation.as_ref().map(|rows| rows.encode(schema, outputs));
        let validation = validation.transpose()?;
        self.recipe.fit(&training, validation.as_ref().map(|rows| rows as &dyn Source<F>))
    }

    fn schema(&self) -> Schema<'_> {
        let layout = Layout::of(self.training.table.header());
        Schema { layout, inputs: &self.inputs, targets: &self.targets }
    }

    fn note_constants(&mut self) -> Result<()> {
        let constant = self.inputs.iter().filter(|column| column.is_constant());
        let names: Vec<_> = constant.map(|column| column.name.clone()).collect();
        if names.len() == self.inputs.len() {
            let problem = "no input varies among the training rows, so there is nothing to learn \
                           from; add rows that differ";
            return Err(Error::unsuitable(self.training.table.header(), problem));
        }
        self.notes.extend((!names.is_empty()).then_some(Note::ConstantInputs { names }));
        for Column { name, encoding } in &self.targets {
            let value = match encoding {
                Encoding::Constant { value } => Exact(*value).to_string(),
                Encoding::Classes { labels } if labels.len() == 1 => labels[0].clone(),
                _ => continue,
            };
            self.notes.push(Note::ConstantTarget { name: name.clone(), value });
        }
        Ok(())
    }

    fn validate_on(&mut self, table: &'a Table) -> Result<()> {
        let examples = self.schema().find_examples(table)?;
        let known = self.training.labels.len();
        if let Some(place) = examples.classes.iter().position(|&class| class >= known) {
            let label = Excerpt::new(&examples.labels[examples.classes[place]]);
            let problem = format!("no training row has the label {label}; correct it or add some");
            return Err(examples.fault(place, examples.targets[0], &problem));
        }
        self.notes.extend(examples.blank_note());
        self.validation = Some(examples);
        Ok(())
    }
}

fn split<'a>(
    all: &Examples<'a>,
    share: f64,
    seed: u64,
) -> Result<(Examples<'a>, Option<Examples<'a>>)> {
    if !(share > 0.0 && share < 1.0) {
        return Error::usage(format!("--validation takes a share between 0 and 1, not {share}"));
    }
    let Split { train, test } = match &all.classes[..] {
        [] => Split::random(all.rows.len(), share, seed),
        classes => Split::stratified(classes, share, seed),
    };
    if test.is_empty() {
        let problem = format!("there are too few rows for --validation {share}; leave it out");
        return Err(Error::unsuitable(all.table.header(), problem));
    }
    Ok((all.select(&train), Some(all.select(&test))))
}

/// The encodings of columns of numbers, standardised if `scaled`.
fn number_columns(examples: &Examples, columns: &[usize], scaled: bool) -> Result<Vec<Column>> {
    let describe = |&column: &usize| {
        let values = examples.numbers(column)?;
        let scale = Scale::of(&values);
        let encoding = if !(scale.unit.is_finite() && scale.offset.is_finite()) {
            if examples.rows.iter().count() > 0 {
                examples.table.numbers(column)?;
            }
            return Err(examples.fault(0, column, "the values are too far apart; scale them down"));
        } else if scale.unit == 0.0 {
            Encoding::Constant { value: values[0] }
        } else {
            Encoding::Number(if scaled { scale } else { Scale::NONE })
        };
        Ok(Column { name: examples.table.header().names()[column].clone(), encoding })
    };
    columns.iter().map(describe).collect()
}

/// Refuses numeric targets that a bounded output can never give.
fn check_reach(examples: &Examples, output: Activation) -> Result<()> {
    let Some(range) = range(output).filter(|_| examples.labels.is_empty()) else { return Ok(()) };
    for &column in &examples.targets {
        let values = examples.numbers(column)?;
        if let Some(place) = values.iter().position(|value| !range.contains(value)) {
            let (value, low, high) = (Exact(values[place]), range.start(), range.end());
            let problem = format!(
                "a {output} output gives {low} to {high} and cannot reach {value}; use \
                 --output-activation identity"
            );
            return Err(examples.fault(place, column, &problem));
        }
    }
    Ok(())
}

/// The values that a bounded activation takes or tends to.
fn range(activation: Activation) -> Option<RangeInclusive<f64>> {
    Some(match activation {
        Activation::Identity | Activation::LeakyRelu => return None,
        Activation::Tanh => -1.0..=1.0,
        Activation::Sigmoid | Activation::Softmax => 0.0..=1.0,
        Activation::Relu | Activation::Softplus => 0.0..=f64::INFINITY,
        Activation::Selu => -Activation::SELU_LAMBDA * Activation::SELU_ALPHA..=f64::INFINITY,
        Activation::Silu => -0.278_465..=f64::INFINITY,
    })
}
