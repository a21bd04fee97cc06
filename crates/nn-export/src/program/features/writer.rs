//! Adds the steps that fill the array of features.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Feature, Features, Operands, Run};
use crate::program::builder::Builder;
use crate::program::encode::Field;
use crate::program::expr::Expr;
use crate::program::{ArrayId, Element, Precision, Step};

pub struct Writer<'a> {
    pub builder: &'a mut Builder,
    fields: &'a [Field<'a>],
    /// Where each field has been loaded, if the steps are to be loops over fields.
    cells: Option<Vec<(ArrayId, usize)>>,
    features: Features,
}

impl<'a> Writer<'a> {
    pub fn new(builder: &'a mut Builder, fields: &'a [Field<'a>], in_loops: bool) -> Self {
        let cells = in_loops.then(|| load(builder, fields));
        let features = Features { array: builder.space("x", 0), all: Vec::new() };
        Self { builder, fields, cells, features }
    }

    pub fn finish(self) -> Features {
        self.builder.space("x", self.features.all.len());
        self.features
    }

    /// Where the next feature goes.
    pub fn end(&self) -> (ArrayId, usize) {
        (self.features.array, self.features.all.len())
    }

    pub fn remark<T>(&mut self, runs: &[T], text: &str) {
        if !runs.is_empty() {
            self.builder.remark(text);
        }
    }

    /// The runs that can share a step: those whose fields have one precision and one `shape`.
    pub fn batches<T: Copy, S: Ord>(
        &self,
        runs: &[Run<T>],
        shape: impl Fn(&T) -> S,
    ) -> Vec<(Precision, Vec<Run<T>>)> {
        let mut all = BTreeMap::<_, Vec<_>>::new();
        for run in runs {
            let precision = self.fields[run.field].precision().unwrap_or(self.builder.precision);
            all.entry((precision, shape(&run.about))).or_default().push(*run);
        }
        all.into_iter().map(|((precision, _), runs)| (precision, runs)).collect()
    }

    /// Adds features that the model has too, each in the precision of its field. In each run, at
    /// most `live` differ from zero.
    pub fn append<T: Copy>(
        &mut self,
        name: &str,
        runs: &[Run<T>],
        live: usize,
        value: impl Fn(&mut Operands<T>) -> Expr,
    ) {
        for (precision, runs) in self.batches(runs, |_| ()) {
            self.append_in(precision, name, &runs, live, &value);
        }
    }

    /// As [`Self::append`], all in one precision.
    pub fn append_in<T>(
        &mut self,
        precision: Precision,
        name: &str,
        runs: &[Run<T>],
        live: usize,
        value: impl Fn(&mut Operands<T>) -> Expr,
    ) {
        self.fill(name, self.end(), runs, precision, value);
        for &Run { origin, len, .. } in runs {
            (0..len).for_each(|i| self.count(origin + i..origin + i + 1, i < live));
        }
    }

    /// Takes the next element that was [filled](Self::fill) in for a [`Feature`].
    pub fn count(&mut self, origins: Range<usize>, is_live: bool) {
        self.features.all.push(Feature { origins, is_live });
    }

    /// Writes the runs one after another, in one step or in one for each.
    pub fn fill<T>(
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

/// Copies the fields to an array for each type, and gives the array and the place of each.
fn load(builder: &mut Builder, fields: &[Field]) -> Vec<(ArrayId, usize)> {
    let own = builder.precision;
    let home = |field: &Field| match field.precision() {
        Some(precision) if precision != own => ("wide_numbers", precision),
        Some(_) => ("numbers", own),
        None => ("levels", own),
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
