//! The worst-predicted rows.

use nn_data::Kind;
use nn_model::Score;
use nn_model::insight::{Case, Insight, Outcome, Value};

use super::field;
use super::page::{Column, Section, Table};
use super::words::{self, name, number, percent, place_of, signed, to_place};
use crate::error::Result;

const ROWS: usize = 10;
const INPUTS: usize = 3;

pub fn section(insight: &Insight, leading: &[&str]) -> Result<Section> {
    let (cases, schema) = (insight.worst(ROWS), &insight.model().description().schema);
    let mut columns = vec![Column::number("Line")];
    columns.extend((schema.targets.len() > 1).then(|| Column::text("Target")));
    let (heads, ranking) = match schema.labels() {
        Some(_) => (
            [
                Column::text("Actual"),
                Column::text("Predicted"),
                Column::number("Probability of actual"),
            ],
            "whose class was given the least probability",
        ),
        None => (["Actual", "Predicted", "Error"].map(Column::number), "with the largest errors"),
    };
    columns.extend(heads);
    let mut rows = Vec::from_iter(cases.iter().map(|case| cells(insight, case)));
    for &input in leading.iter().take(INPUTS) {
        let kind = field(insight, input).kind();
        let column = if kind == Kind::Number { Column::number } else { Column::text };
        columns.push(column(name(input)).extra());
        for (row, value) in rows.iter_mut().zip(insight.values(input, &cases)?) {
            row.push(match value {
                Value::Number(value) => words::cell(value, kind),
                Value::Name(text) => name(&text),
            });
        }
    }
    Ok(Section {
        title: "The worst-predicted rows",
        text: format!(
            "The rows {ranking}, by their line in the file. Slips in the data often show up here."
        ),
        table: Some(Table::new(columns, rows.into_iter())),
        ..Section::default()
    })
}

fn cells(insight: &Insight, case: &Case) -> Vec<String> {
    let mut cells = vec![case.line.to_string()];
    match (&case.outcome, &insight.evaluation().score) {
        (&Outcome::Class { actual, predicted, probability }, _) => {
            cells.extend([actual, predicted].map(|class| name(&insight.labels()[class])));
            cells.push(percent(probability));
        }
        (Outcome::Numbers { actual, predicted, furthest }, Score::Numbers { .. }) => {
            let targets = &insight.model().description().schema.targets;
            cells.extend((targets.len() > 1).then(|| name(&targets[*furthest].name)));
            let (actual, predicted) = (actual[*furthest], predicted[*furthest]);
            let error = predicted - actual;
            // Enough digits to show where the two differ.
            cells.extend([actual, predicted].map(|value| to_place(value, place_of(error) - 2)));
            cells.push(signed(number(error)));
        }
        _ => unreachable!("a case and the score are of one task"),
    }
    cells
}
