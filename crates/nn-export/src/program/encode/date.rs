//! What dates have beyond numbers: their place in the day, the week and the year.

use nn_model::description::{Cycle, Number};

use crate::program::features::{Run, Writer};
use crate::program::{Precision, formulas};

/// Each run has a feature for each part of its cycle. Phases are found in `f64`, since `f32` holds
/// a date of our time only to three minutes.
pub(super) fn write(writer: &mut Writer, runs: &[Run<(&Number, Cycle)>]) {
    if runs.is_empty() {
        return;
    }
    writer.remark(runs, "Where dates fall in the day, the week or the year.");
    let phases = writer.builder.space("phases", runs.len());
    let lone = Vec::from_iter(runs.iter().map(|run| Run { len: 1, ..*run }));
    writer.fill("phase", (phases, 0), &lone, Precision::F64, |step| {
        let fill = step.constants("fills", |it, _| it.0.fill);
        let days = step.constants("days", |it, _| it.1.days());
        let parts = step.constants("parts", |it, _| it.1.parts() as f64);
        formulas::phase(step.cells(), fill, days, parts)
    });
    let peaks = runs.iter().enumerate().map(|(place, run)| run.with((place, run.about.1)));
    let peaks = Vec::from_iter(peaks);
    writer.append_in(writer.builder.precision, "peak", &peaks, 2, |step| {
        let part = step.constants("points", |_, i| i as f64);
        let parts = step.constants("parts", |it, _| it.1.parts() as f64);
        formulas::peak(step.elements(phases, |run| run.about.0), part, parts)
    });
}
