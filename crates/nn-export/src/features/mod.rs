//! The steps from the fields of a row to the features that the members read.
//!
//! An export's features differ from the model's in two ways, and [`Features::weights`] makes up for
//! both. They are sorted by formula, so that one loop can compute all those of a kind. And a bin's
//! ramp has the next ramp taken off, so that all but two of a column's bins are zero:
//!
//! ```text
//! Σ (ramp[k] + beyond) W[k] = Σ (ramp[k] - ramp[k + 1]) (W[0] + ... + W[k]) + beyond Σ W[k]
//! ```

mod operands;

use std::ops::Range;

use nn_core::ndarray::ArrayRef2;
use nn_model::description::{Cycle, Number};

use self::operands::{Operands, Run};
use crate::builder::Builder;
use crate::expr::Expr;
use crate::fields::{Field, Holds};
use crate::formulas;
use crate::program::{ArrayId, Element, Precision, Step};

pub struct Features {
    pub array: ArrayId,
    all: Vec<Feature>,
}

struct Feature {
    /// The model's features whose weights add up to its own.
    origins: Range<usize>,
    /// Set for as many of a column's features as can differ from zero at once.
    is_live: bool,
}

impl Features {
    /// Adds steps for at least the model's first `wanted` features. If `in_loops`, the fields are
    /// copied to arrays and each formula has one step; if not, each column has its own steps.
    pub fn new(builder: &mut Builder, fields: &[Field], wanted: usize, in_loops: bool) -> Self {
        let cells = in_loops.then(|| load(builder, fields));
        let features = Self { array: builder.space("x", 0), all: Vec::new() };
        let mut writer = Writer { builder, fields, cells, features };

        let (mut numbers, mut flags, mut cycles, mut levels) = (vec![], vec![], vec![], vec![]);
        let mut count = 0;
        let mut next = |field, len| {
            count += len;
            Run { field, origin: count - len, len, about: () }
        };
        for (index, field) in fields.iter().enumerate() {
            match field.holds {
                Holds::Level(category) => levels.push(next(index, category.levels.len())),
                Holds::Number(number, _) => {
                    numbers.push(next(index, 1).with(number));
                    flags.extend(number.flagged.then(|| next(index, 1).with(number)));
                    for &cycle in &number.cycles {
                        cycles.push(next(index, cycle.parts()).with((number, cycle)));
                    }
                }
            }
        }
        let binned = numbers.iter().filter(|it| it.about.edges.len() > 1);
        let bins = binned.map(|it| next(it.field, it.about.edges.len() - 1).with(it.about));
        let bins = Vec::from_iter(bins.filter(|it| it.origin < wanted));

        let places = writer.numbers(&numbers);
        writer.flags(&flags);
        writer.cycles(&cycles);
        writer.levels(&levels);
        writer.bins(&bins, &places);
        writer.features
    }

    /// The rows of a first layer's weights, one after another, as the export's features need them.
    pub fn weights(&self, model: &ArrayRef2<f64>) -> Vec<f64> {
        let (inputs, outputs) = model.dim();
        let read = self.all.iter().rposition(|it| it.origins.start < inputs).map_or(0, |it| it + 1);
        let (mut rows, mut sum, mut summed) = (Vec::new(), vec![0.0; outputs], 0..0);
        for Feature { origins, .. } in &self.all[..read] {
            if summed.is_empty() || origins.start != summed.start || origins.end < summed.end {
                // Adding to -0 changes no bit.
                sum.fill(-0.0);
                summed = origins.start..origins.start;
            }
            for row in summed.end..origins.end.min(inputs) {
                sum.iter_mut().zip(model.row(row)).for_each(|(sum, weight)| *sum += weight);
            }
            summed.end = origins.end;
            rows.extend(&sum);
        }
        rows
    }

    /// How many of the first `count` can differ from zero at once.
    pub fn most_nonzero(&self, count: usize) -> usize {
        self.all[..count].iter().filter(|it| it.is_live).count()
    }
}

fn is_coded(run: &Run<&Number>) -> bool {
    run.about.reading.missing_numbers().next().is_some()
}

fn code(number: &&Number, _: usize) -> f64 {
    number.reading.missing_numbers().next().expect("the column has a code for missing values")
}

/// Copies the fields to an array for each type, and gives the array and the place of each.
fn load(builder: &mut Builder, fields: &[Field]) -> Vec<(ArrayId, usize)> {
    let own = builder.precision;
    let home = |field: &Field| match field.holds {
        Holds::Number(_, precision) if precision != own => ("wide_numbers", precision),
        Holds::Number(..) => ("numbers", own),
        Holds::Level(_) => ("levels", own),
    };
    let mut cells = vec![(ArrayId(0), 0); fields.len()];
    for name in ["numbers", "wide_numbers", "levels"] {
        let loaded = Vec::from_iter((0..fields.len()).filter(|&it| home(&fields[it]).0 == name));
        let Some(&first) = loaded.first() else { continue };
        let to = builder.space_of(Element::Real(home(&fields[first]).1), name, loaded.len());
        loaded.iter().enumerate().for_each(|(place, &field)| cells[field] = (to, place));
        builder.steps.push(Step::Load { to, fields: loaded });
    }
    cells
}

struct Writer<'a> {
    builder: &'a mut Builder,
    fields: &'a [Field<'a>],
    /// Where each field has been loaded, if the steps are to be loops over columns.
    cells: Option<Vec<(ArrayId, usize)>>,
    features: Features,
}

impl Writer<'_> {
    /// Gives, for each field of numbers, the place of its `s`.
    fn numbers(&mut self, runs: &[Run<&Number>]) -> Vec<usize> {
        let mut places = vec![0; self.fields.len()];
        self.remark(runs, "Numbers, on the scale that training gave them.");
        for (precision, runs) in self.by_precision(runs) {
            for kind in [(false, false), (true, false), (false, true), (true, true)] {
                let has_it = |it: &Run<&Number>| (it.about.squashed, is_coded(it)) == kind;
                let runs = Vec::from_iter(runs.iter().copied().filter(has_it));
                let ((squashed, coded), start) = (kind, self.features.all.len());
                runs.iter().zip(start..).for_each(|(run, place)| places[run.field] = place);
                self.append("scale", &runs, precision, 1, |step| {
                    let fill = step.constants("fills", |it, _| it.fill);
                    let offset = step.constants("offsets", |it, _| it.scale.offset);
                    let gain = step.constants("gains", |it, _| it.scale.unit.recip());
                    let mut x = step.cells();
                    if coded {
                        x = formulas::uncoded(x, step.constants("codes", code), fill.clone());
                    }
                    let z = formulas::scale(x, fill, offset, gain);
                    if squashed { formulas::squash(precision, z) } else { z }
                });
            }
        }
        places
    }

    fn flags(&mut self, runs: &[Run<&Number>]) {
        self.remark(runs, "Which of them are missing.");
        for (precision, runs) in self.by_precision(runs) {
            let (coded, others): (Vec<_>, Vec<_>) = runs.into_iter().partition(is_coded);
            self.append("flag", &others, precision, 1, |step| formulas::missing(step.cells()));
            self.append("flag", &coded, precision, 1, |step| {
                formulas::missing_or(step.cells(), step.constants("codes", code))
            });
        }
    }

    fn cycles(&mut self, runs: &[Run<(&Number, Cycle)>]) {
        self.remark(runs, "Where dates fall in the day, the week or the year.");
        let mut start = 0;
        for (precision, runs) in self.by_precision(runs).into_iter().filter(|it| !it.1.is_empty()) {
            let phases = self.builder.space("phases", start + runs.len());
            let lone = Vec::from_iter(runs.iter().map(|run| Run { len: 1, ..*run }));
            self.fill("phase", (phases, start), &lone, precision, |step| {
                let fill = step.constants("fills", |it, _| it.0.fill);
                let days = step.constants("days", |it, _| it.1.days());
                let parts = step.constants("parts", |it, _| it.1.parts() as f64);
                formulas::phase(step.cells(), fill, days, parts)
            });
            let peaks = runs.iter().zip(start..).map(|(run, at)| run.with((at, run.about.1)));
            self.append("peak", &Vec::from_iter(peaks), self.builder.precision, 2, |step| {
                let part = step.constants("points", |_, i| i as f64);
                let parts = step.constants("parts", |it, _| it.1.parts() as f64);
                formulas::peak(step.elements(phases, |run| run.about.0), part, parts)
            });
            start += runs.len();
        }
    }

    fn levels(&mut self, runs: &[Run<()>]) {
        self.remark(runs, "A feature for each level of a category.");
        self.append("category", runs, self.builder.precision, 1, |step| {
            formulas::equals(step.cells(), step.constants("codes", |_, i| (i + 1) as f64))
        });
    }

    fn bins(&mut self, runs: &[Run<&Number>], places: &[usize]) {
        self.remark(runs, "Where numbers fall among their bins, and how far past them.");
        let (x, own, start) =
            (self.features.array, self.builder.precision, self.features.all.len());
        // Past the last bin, a slope of 0 makes a ramp that never rises.
        let slope = |it: &Number, i| it.edges.get(i + 1).map_or(0.0, |b| 1.0 / (b - it.edges[i]));
        self.fill("bin", (x, start), runs, own, |step| {
            let edges = step.neighbours("edges", |it, i| it.edges[i]);
            let slopes = step.neighbours("slopes", |it, i| slope(it, i));
            formulas::hat(step.elements(x, |run| places[run.field]), edges, slopes)
        });
        for &Run { origin, len, .. } in runs {
            let hat = |i| Feature { origins: origin..origin + i + 1, is_live: i < 2 };
            self.features.all.extend((0..len).map(hat));
        }

        let lone = Vec::from_iter(runs.iter().map(|run| Run { len: 1, ..*run }));
        let ends = |it: &Number| (it.edges[0], it.edges[it.edges.len() - 1]);
        self.fill("beyond", (x, self.features.all.len()), &lone, own, |step| {
            let first = step.constants("firsts", |it, _| ends(it).0);
            let last = step.constants("lasts", |it, _| ends(it).1);
            let slope = step.constants("slopes", |it, _| 1.0 / (ends(it).1 - ends(it).0));
            formulas::beyond(step.elements(x, |run| places[run.field]), first, last, slope)
        });
        let beyond =
            |it: &Run<_>| Feature { origins: it.origin..it.origin + it.len, is_live: false };
        self.features.all.extend(runs.iter().map(beyond));
        self.builder.space("x", self.features.all.len());
    }

    fn remark<T>(&mut self, runs: &[T], text: &str) {
        if !runs.is_empty() {
            self.builder.remark(text);
        }
    }

    fn by_precision<T: Copy>(&self, runs: &[Run<T>]) -> [(Precision, Vec<Run<T>>); 2] {
        [Precision::F32, Precision::F64].map(|precision| {
            let has_it = |run: &Run<T>| self.fields[run.field].precision() == Some(precision);
            (precision, runs.iter().copied().filter(has_it).collect())
        })
    }

    /// Adds features that the model has too. In each run, at most `live` differ from zero.
    fn append<T>(
        &mut self,
        name: &str,
        runs: &[Run<T>],
        precision: Precision,
        live: usize,
        value: impl Fn(&mut Operands<T>) -> Expr,
    ) {
        self.fill(name, (self.features.array, self.features.all.len()), runs, precision, value);
        for &Run { origin, len, .. } in runs {
            let feature = |i| Feature { origins: origin + i..origin + i + 1, is_live: i < live };
            self.features.all.extend((0..len).map(feature));
        }
    }

    /// Writes the runs one after another, in one step or in one for each.
    fn fill<T>(
        &mut self,
        name: &str,
        (to, mut start): (ArrayId, usize),
        runs: &[Run<T>],
        precision: Precision,
        value: impl Fn(&mut Operands<T>) -> Expr,
    ) {
        let Self { builder, fields, cells, .. } = self;
        for runs in runs.chunks(if cells.is_some() { usize::MAX } else { 1 }) {
            let name = if let [run] = runs { &fields[run.field].identifier } else { name };
            let cells = cells.as_deref();
            let value = value(&mut Operands { builder, cells, runs, name, precision });
            let len = runs.iter().map(|run| run.len).sum();
            builder.steps.push(Step::Fill { to, start, len, precision, value });
            start += len;
        }
    }
}
