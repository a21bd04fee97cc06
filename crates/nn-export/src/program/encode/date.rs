//! What dates have beyond numbers: their place in the day, the week and the year.

use nn_model::description::{Cycle, Number};

use crate::program::features::{Run, Writer};
use crate::program::formulas;
use crate::program::precision::{ALLOWED, ROUNDING};

/// Each run has a feature for each part of its cycle.
pub(super) fn write(writer: &mut Writer, runs: &[Run<(&Number, Cycle)>]) {
    if runs.is_empty() {
        return;
    }
    writer.remark(runs, "Where dates fall in the day, the week or the year.");
    let (phases, mut peaks) = (writer.builder.space("phases", runs.len()), Vec::new());
    for (precision, runs) in writer.batches(runs, |_| ()) {
        let lone = Vec::from_iter(runs.iter().map(|run| Run { len: 1, ..*run }));
        writer.fill("phase", (phases, peaks.len()), &lone, precision, |step| {
            let fill = step.constants("fills", |it, _| it.0.fill);
            let days = step.constants("days", |it, _| it.1.days());
            let parts = step.constants("parts", |it, _| it.1.parts() as f64);
            formulas::phase(step.cells(), fill, days, parts)
        });
        let places = runs.iter().zip(peaks.len()..);
        peaks.extend(places.map(|(run, place)| run.with((place, run.about.1))));
    }
    writer.append_in(writer.builder.precision, "peak", &peaks, 2, |step| {
        let part = step.constants("points", |_, i| i as f64);
        let parts = step.constants("parts", |it, _| it.1.parts() as f64);
        formulas::peak(step.elements(phases, |run| run.about.0), part, parts)
    });
}

/// Whether dates up to this `size` have nearly the same phase in `f32`.
pub(super) fn fits_f32(cycle: Cycle, size: f64) -> bool {
    ROUNDING * size / cycle.days() * cycle.parts() as f64 <= ALLOWED
}
