//! The columns of the model to be: chosen anew, or taken from a model that is trained further.

use std::slice::from_ref;

use nn_data::Table;

use super::examples::{Dataset, Examples};
use super::roles::Roles;
use crate::encode::choose;
use crate::encode::evidence::Evidence;
use crate::target::head::Head;
use crate::target::link::is_deviance;
use crate::target::{classes, codes, numbers, task};
use crate::validation::folds::Folds;
use crate::{
    Cells, Decision, Error, Fault, Finding, Input, Layout, Link, Misuse, Model, Note, Result,
    Schema, Setting, Settings, Targets, Task,
};

/// What a table's columns are taken for.
pub(crate) struct Columns<'a> {
    pub schema: Schema,
    pub head: Head,
    pub dataset: Dataset<'a>,
    /// Those about the inputs.
    pub notes: Vec<Note>,
    /// The roles, if the encoding of some input rests on the targets of all the rows.
    pub unconfirmed: Option<Roles>,
}

impl Columns<'_> {
    /// Chooses the inputs again, so that no held-out target has a say in the features that answer it.
    pub fn confirm(&mut self, folds: &Folds, settings: &Settings) -> Result<()> {
        let Some(roles) = self.unconfirmed.take().filter(|_| folds.split.is_some()) else {
            return Ok(());
        };
        let examples = &self.dataset.examples;
        let splits = Vec::from_iter(folds.all.iter().map(|fold| examples.rows.at(&fold.train)));
        self.notes.clear();
        let evidence = Evidence::new(&examples.truth, &splits);
        (self.schema.inputs, self.dataset.cells) =
            choose::inputs(examples, &evidence, &roles, settings, &mut self.notes)?;
        self.schema.features = Default::default();
        Ok(())
    }
}

pub(crate) fn of_new_model<'a>(
    table: &'a Table,
    settings: &Settings,
    notes: &mut Vec<Note>,
) -> Result<Columns<'a>> {
    let roles = Roles::new(table.header(), settings)?;
    roles.check_header(table)?;
    let (mut task, mut reason) = task::task(table, &roles.targets, settings)?;
    let mut own_notes = Vec::new();
    let mut columns = for_task(table, &roles, task, settings, &mut own_notes)?;
    if task::is_open(reason) && codes::are_classes(&columns.schema, &columns.dataset) {
        task::check_codes(table, roles.targets[0])?;
        own_notes.clear();
        (task, reason) =
            (Task::Classification, Some("neighbouring values are no more alike than distant ones"));
        columns = for_task(table, &roles, task, settings, &mut own_notes)?;
    }
    notes.extend(reason.map(|reason| Finding::Task { task, reason }.decision()));
    notes.append(&mut own_notes);
    Ok(columns)
}

fn for_task<'a>(
    table: &'a Table,
    roles: &Roles,
    task: Task,
    settings: &Settings,
    notes: &mut Vec<Note>,
) -> Result<Columns<'a>> {
    let readings =
        roles.targets.iter().map(|&column| Ok((column, task::reading(table, column, task)?)));
    let readings = readings.collect::<Result<Vec<_>>>()?;
    let mut examples = Examples::new(table, &readings, task, None, notes)?;
    examples.weigh([&settings.weights, &settings.exposure].map(Option::as_deref), notes)?;
    let classes = examples.truth.labels().len();
    if classes > classes::MOST_CLASSES {
        let fault = Fault::TooManyClasses { classes, most: classes::MOST_CLASSES };
        return Error::unsuitable(table.header().file(), fault);
    }
    let head = Head::new(&examples, settings)?;
    let targets = match &examples.truth {
        Targets::Classes(labels) => {
            vec![classes::fit(&examples, readings[0].clone(), labels, notes)]
        }
        Targets::Numbers(_) => numbers::fit(&examples, &readings, head, settings, notes)?,
    };
    let head = head.with_links(&examples, &targets, settings);
    let (evidence, mut notes) =
        (Evidence::new(&examples.truth, from_ref(&examples.rows)), Vec::new());
    let (inputs, cells) = choose::inputs(&examples, &evidence, roles, settings, &mut notes)?;
    let unconfirmed = evidence.has_decided().then(|| roles.clone());
    let schema = Schema {
        layout: Layout::of(table.header()),
        inputs,
        targets,
        features: Default::default(),
    };
    Ok(Columns { schema, head, dataset: Dataset { examples, cells }, notes, unconfirmed })
}

/// Only the ranges change, and a trend that stopped at the end of one stops at its new end.
pub(crate) fn of_continued_model<'a>(
    model: &Model,
    table: &'a Table,
    settings: &Settings,
    notes: &mut Vec<Note>,
) -> Result<Columns<'a>> {
    let mut schema = model.description.schema.clone();
    schema.add_missing(&table.reading(0).missing);
    let columns = |name: &String| table.header().find_all(name).unwrap_or_default();
    let asked = settings.targets.iter().flat_map(columns);
    let names = schema.targets.iter().flat_map(|target| columns(&target.name));
    let old = &model.description;
    let is_exposure = |name: &String| {
        schema.fields().any(|field| field.is_exposure() && field.name.eq_ignore_ascii_case(name))
    };
    let fixed = [
        ("targets", !settings.targets.is_empty() && !asked.eq(names)),
        ("ignore", !settings.ignore.is_empty()),
        ("categorical", !settings.categorical.is_empty()),
        ("numeric", !settings.numeric.is_empty()),
        ("exposure", !settings.exposure.iter().all(is_exposure)),
        ("loss", settings.loss.is_some_and(|it| is_deviance(it) != is_deviance(old.loss))),
        ("task", settings.task.is_some_and(|task| task != schema.task())),
        ("hidden", settings.hidden.is_some()),
        ("activations", !settings.activations.is_empty()),
        ("output_activation", settings.output_activation.is_some()),
        ("initializer", settings.initializer.is_some() || settings.random_biases),
        ("no_scaling", settings.no_scaling),
        ("bins", settings.bins.is_some()),
        ("max_parameters", settings.max_parameters.is_some_and(|most| most < model.parameters())),
    ];
    if let Some((name, _)) = fixed.iter().find(|(_, is_set)| *is_set) {
        return Misuse::FixedByStart(Setting::named(name)).refuse();
    }
    let dataset = Dataset::new(table, &schema, settings.weights.as_deref(), notes)?;
    let Dataset { examples, cells } = &dataset;
    let is_linked = old.links.iter().any(|&link| link != Link::Identity);
    numbers::extend(&mut schema.targets, examples, is_linked)?;
    let columns = cells.iter().filter(|cells| matches!(cells, Cells::Numbers(_)));
    for (number, cells) in schema.inputs.iter_mut().filter_map(Input::number_mut).zip(columns) {
        let values =
            examples.rows.iter().map(|row| cells.key(row)).filter(|&x| !number.is_marked(x));
        // A logarithm's floor is a share of the least value, which must not move the answers.
        let values = values.filter(|&x| !number.logarithmic || x > number.range[0]);
        number.range = values.fold(number.range, |[least, most], x| [least.min(x), most.max(x)]);
        number.ceiling = number.ceiling.and(Some(number.range[1]));
    }
    let head = Head::new(examples, settings)?;
    Ok(Columns { schema, head, dataset, notes: Vec::new(), unconfirmed: None })
}

/// The constant guess, and the rule that chooses labels.
pub(crate) fn guess_and_decision(
    schema: &Schema,
    examples: &Examples,
    settings: &Settings,
) -> Result<(Vec<f64>, Decision)> {
    let labels = schema.labels().unwrap_or_default();
    // Every row counts the same in a score, and so in the mean that an error is compared with.
    let weights = examples.weights.as_deref().filter(|_| !labels.is_empty());
    let mut guess = examples.truth.guess(&examples.rows, weights);
    let mut decision = Decision::usual(labels, schema.targets[0].reading.kind, &guess);
    if let Some(Model { description: old, .. }) = settings.start.as_deref() {
        // The old rows still count, and a class that the new ones lack has not ceased to exist.
        let new = old.training.share_of_new(examples.rows.len());
        for (own, earlier) in guess.iter_mut().zip(&old.guess) {
            *own = (earlier + new * (*own - earlier)).clamp(own.min(*earlier), own.max(*earlier));
        }
        decision = old.decision;
    }
    decision.changed(&settings.labels, labels, &guess).map(|decision| (guess, decision))
}
