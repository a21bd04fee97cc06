//! The one description of a model's computation, which every language is written from.

mod builder;
pub mod cost;
pub mod encode;
pub mod expr;
mod features;
mod formulas;
mod interpret;
pub mod lower;
mod precision;
pub mod probe;
mod target;

use nn_model::description::Schema;

use self::encode::{Domain, Field};
use self::expr::Expr;
pub use self::precision::{Precision, round, size};
pub use self::target::Target;

/// From the fields of one row to its answer.
pub struct Program<'m> {
    pub schema: &'m Schema,
    /// The type of the networks' numbers.
    pub precision: Precision,
    pub fields: Vec<Field<'m>>,
    pub arrays: Vec<Array>,
    pub steps: Vec<Step>,
    pub answer: Answer<'m>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ArrayId(pub usize);

pub struct Array {
    /// An identifier.
    pub name: String,
    pub element: Element,
    pub len: usize,
    /// What a constant table holds; `None` for working space.
    pub values: Option<Vec<f64>>,
}

/// What an array holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Element {
    Real(Precision),
    /// A place in another array.
    Index,
}

impl Element {
    /// A precision that holds it.
    pub fn precision(self) -> Precision {
        if let Self::Real(precision) = self { precision } else { Precision::F64 }
    }
}

pub enum Step {
    /// Says what the next steps are for.
    Remark(String),
    /// Copies these fields to the whole of an array.
    Load { to: ArrayId, fields: Vec<usize> },
    /// `to[start + i] = value` for each `i` below `len`, computed in `precision`.
    Fill { to: ArrayId, start: usize, len: usize, precision: Precision, value: Expr },
    /// Lists in `places` which of the first `len` elements of `from` are not zero. It has room
    /// for one more, to mark the end.
    FindNonzero { from: ArrayId, len: usize, places: ArrayId },
    /// `to = from weights + bias`, where the weights are `inputs` rows of `outputs`.
    Dense {
        from: ArrayId,
        to: ArrayId,
        weights: ArrayId,
        bias: ArrayId,
        shape: [usize; 2],
        /// If most inputs are zero: the last list of the others, and how long that can be.
        nonzero: Option<(ArrayId, usize)>,
    },
    /// Softmax in place, over the first `len` elements. `exp` is a call of that formula.
    Softmax { array: ArrayId, len: usize, exp: Expr },
}

pub enum Answer<'m> {
    Numbers(Vec<Target<'m>>),
    /// The label is that of the first largest score.
    Label {
        labels: &'m [String],
        probabilities: ArrayId,
        scores: ArrayId,
    },
}

impl Program<'_> {
    pub fn array(&self, id: ArrayId) -> &Array {
        &self.arrays[id.0]
    }

    /// Every expression, with its precision and how many times a prediction computes it.
    pub fn expressions(&self) -> impl Iterator<Item = (&Expr, Precision, usize)> {
        let of_steps = self.steps.iter().filter_map(|step| match step {
            Step::Fill { value, precision, len, .. } => Some((value, *precision, *len)),
            Step::Softmax { exp, len, .. } => Some((exp, self.precision, *len)),
            _ => None,
        });
        of_steps.chain(self.targets().iter().map(|target| (&target.value, target.precision, 1)))
    }

    /// None runs if every target is constant.
    pub fn has_networks(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Dense { .. }))
    }

    /// Whether every row has the same answer.
    pub fn is_constant(&self) -> bool {
        !self.has_networks() && self.schema.exposure().is_none()
    }

    /// The operations on whole arrays that it uses, each after those that it needs.
    pub fn kernels(&self) -> impl Iterator<Item = &'static str> {
        let has = |is_it: fn(&Step) -> bool| self.steps.iter().any(is_it);
        let softmax = has(|step| matches!(step, Step::Softmax { .. }));
        let all = [
            ("dense", has(|step| matches!(step, Step::Dense { nonzero: None, .. }))),
            ("sparse", has(|step| matches!(step, Step::FindNonzero { .. }))),
            ("largest", softmax || matches!(self.answer, Answer::Label { .. })),
            ("softmax", softmax),
        ];
        all.into_iter().filter_map(|(name, is_used)| is_used.then_some(name))
    }

    /// The arrays that fields are copied to, with those fields. There are none if fields are few.
    pub fn loads(&self) -> impl Iterator<Item = (&Array, &[usize])> {
        self.steps.iter().filter_map(|step| match step {
            Step::Load { to, fields } => Some((self.array(*to), &fields[..])),
            _ => None,
        })
    }

    /// The ranges that training saw in these fields, each after its field's place among them and
    /// before whether that may be NaN.
    pub fn ranges(&self, fields: &[usize]) -> Vec<(usize, [f64; 2], bool)> {
        let of_field = |(place, &field): (usize, &usize)| {
            let Domain { ranges, has_nan } = self.fields[field].domain();
            ranges.into_iter().map(move |range| (place, range, has_nan))
        };
        fields.iter().enumerate().flat_map(of_field).collect()
    }

    /// None for a classifier.
    pub fn targets(&self) -> &[Target<'_>] {
        if let Answer::Numbers(targets) = &self.answer { targets } else { &[] }
    }

    /// The name and the identifier of each input and target that is wider than the networks.
    pub fn wide_columns(&self) -> Vec<(&str, &str)> {
        let is_wide = |precision| precision != self.precision;
        let inputs = self.fields.iter().filter(|it| it.precision().is_some_and(is_wide));
        let targets = self.targets().iter().filter(|it| is_wide(it.precision));
        let targets = targets.map(|it| (&*it.column.name, &*it.identifier));
        inputs.map(|it| (it.name, &*it.identifier)).chain(targets).collect()
    }
}
