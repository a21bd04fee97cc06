//! Which inputs matter.

use nn_model::insight::{Importance, Insight, Measure};

use super::LEADING_INPUTS;
use super::axis::Axis;
use super::page::{Body, Figure, Section, Size, Strip, Strips};
use super::words::{self, count, name, number, place_of, signed, to_place};

const LISTED_INPUTS: usize = 15;

/// The names of the inputs that deserve a closer look.
pub fn leading(importance: &Importance) -> Vec<&str> {
    importance
        .inputs
        .iter()
        .filter(|input| input.rise != 0.0)
        .take(LEADING_INPUTS)
        .map(|input| &*input.name)
        .collect()
}

pub fn section(insight: &Insight, importance: &Importance) -> Section {
    let title = "Which inputs matter";
    let listed = &importance.inputs[..importance.inputs.len().min(LISTED_INPUTS)];
    let largest = listed.iter().map(|input| input.rise.abs()).fold(0.0, f64::max);
    if largest == 0.0 {
        let text = match importance.rows {
            1 => "One row cannot show this.",
            _ => "None does: shuffling an input among the rows leaves the error as it was.",
        };
        return Section { title, text: text.into(), ..Section::default() };
    }
    let axis = Axis::linear(listed.iter().flat_map(|input| input.interval).chain([0.0]));
    let places = |ends: [f64; 2]| Some(ends.map(|end| Strips::place(&axis, end)));
    let strips = listed.iter().map(|input| Strip {
        label: name(&input.name),
        value: signed(to_place(input.rise, place_of(largest) - 2)),
        bar: places([input.rise.min(0.0), input.rise.max(0.0)]),
        whisker: places(input.interval),
        is_faint: input.interval[0] <= 0.0,
        ..Strip::default()
    });
    let measure = match importance.measure {
        Measure::Rmse => "RMSE",
        Measure::RelativeRmse => "RMSE as a share of that of guessing",
        Measure::LogLoss => "log loss",
    };
    let mut caption = format!(
        "Measured on {}. Lines span two standard errors each way, and a grey bar may be chance.",
        words::rows(insight, importance.rows)
    );
    let all = insight.model().description().schema.used_inputs().count();
    if all > listed.len() {
        caption += &format!(" These are the leading {} of {} inputs.", listed.len(), count(all));
    }
    let figure = Figure {
        y_title: format!("rise in {measure}, from {}", number(importance.error)),
        body: Body::Strips(Strips::new(&axis, 24, strips)),
        caption,
        size: Size::Full,
        ..Figure::default()
    };
    Section {
        title,
        text: "How much worse the answers get when one input is shuffled among the rows. Inputs \
               that can stand in for one another share their importance."
            .into(),
        figures: vec![figure],
        ..Section::default()
    }
}
