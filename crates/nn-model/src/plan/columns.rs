//! The columns of the model to be: chosen anew, or taken from a model that is trained further.

use nn_core::Activation;
use nn_data::{Exact, Excerpt, Reading, Table};

use super::head::Head;
use super::roles::Roles;
use super::{Part, inputs, numbers, suspect_cells, task};
use crate::examples::{Examples, Truth};
use crate::{
    Decoding, Encoding, Error, Layout, Model, Note, Result, Scale, Schema, Settings, Target,
};

/// The most classes in a target.
const MOST_CLASSES: usize = 10_000;

pub(super) fn of_new_model<'a>(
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
    mut reading: Reading,
    is_scaled: bool,
    notes: &mut Vec<Note>,
) -> Result<Target> {
    let column = examples.targets[index];
    let name = examples.table.header().names()[column].clone();
    let decoding = match &examples.truth {
        Truth::Classes(labels) => {
            notes.extend(suspect_cells::lone_classes(examples, labels));
            Decoding::Classes { labels: labels.names.clone() }
        }
        Truth::Numbers(columns) => {
            let values = examples.rows.of(&columns[index]);
            let spread = numbers::spread(examples, column, &values)?;
            reading = reading.spanning(spread.range);
            notes.extend(suspect_cells::wild_target(examples, column, &values, spread));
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

/// Only the ranges change.
pub(super) fn of_continued_model<'a>(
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
