//! From a model to its program.

use nn_core::{Activation, Network};
use nn_model::{Decoding, Description, Encoding, Error, Model, Result};

use crate::columns::{Field, Holds, input_fits_f32, target_fits_f32};
use crate::expr::Expr::{self, At, Counter, Each};
use crate::formulas;
use crate::names::{Names, quoted};
use crate::program::{Answer, Array, ArrayId, Precision, Program, Step, Target, round};

/// Which columns of an `f32` program are scaled in `f64`.
#[derive(Clone, Copy, PartialEq)]
pub enum Scaling {
    /// All, as in the model.
    Wide,
    AsNeeded,
}

/// Fails if a weight is too large for `precision`.
pub fn lower(model: &Model, precision: Precision, scaling: Scaling) -> Result<Program<'_>> {
    let description = model.description();
    let schema = &description.schema;
    let is_lean = precision == Precision::F32 && scaling == Scaling::AsNeeded;
    let precision_if = |fits: bool| if is_lean && fits { Precision::F32 } else { Precision::F64 };

    let (mut fields, mut names) = (Vec::new(), Names::of_fields());
    for (place, input) in schema.inputs.iter().enumerate() {
        let holds = match &input.encoding {
            Encoding::Number(it) => Holds::Number(it, precision_if(input_fits_f32(it))),
            Encoding::Category(category) => Holds::Level(category),
            Encoding::Unused { .. } => continue,
        };
        let identifier = names.field(&input.name, "column", place);
        fields.push(Field { name: &input.name, identifier, holds });
    }

    let mut builder = Builder { precision, arrays: Vec::new(), steps: Vec::new() };
    let is_constant = |it: &nn_model::Target| match &it.decoding {
        Decoding::Number(_) => false,
        Decoding::Constant { .. } => true,
        Decoding::Classes { labels } => labels.len() == 1,
    };
    let mut outputs = None;
    if !schema.targets.iter().all(is_constant) {
        let members = model.members().cast::<f64>()?;
        let x = builder.features(&fields, members.iter().map(Network::inputs).max().unwrap_or(0));
        outputs = Some(builder.blend(x, &members, description));
    }
    let answer = match schema.labels() {
        Some(labels) => builder.label(labels, outputs, &description.preferences()),
        None => {
            let mut names = Names::of_fields();
            let targets = schema.targets.iter().enumerate().map(|(place, column)| Target {
                column,
                identifier: names.field(&column.name, "target", place),
                precision: precision_if(target_fits_f32(&column.decoding)),
                value: match (&column.decoding, outputs) {
                    (Decoding::Number(it), Some(sums)) => At(sums, place) * it.unit + it.offset,
                    (Decoding::Constant { value }, _) => (*value).into(),
                    _ => unreachable!("a target that varies has an output"),
                },
            });
            Answer::Numbers(targets.collect())
        }
    };

    let Builder { arrays, steps, .. } = builder;
    if arrays.iter().flat_map(|array| array.values.iter().flatten()).any(|it| !it.is_finite()) {
        let problem = "a weight is too large for f32; export the model with --precision f64";
        return Err(Error::Usage(problem.into()));
    }
    Ok(Program { schema, precision, fields, arrays, steps, answer })
}

struct Builder {
    precision: Precision,
    arrays: Vec<Array>,
    steps: Vec<Step>,
}

impl Builder {
    /// The features that the members read, which number `wanted`.
    fn features(&mut self, fields: &[Field], wanted: usize) -> ArrayId {
        let x = self.space("x", wanted);
        let (mut next, mut binned) = (0, Vec::new());
        let mut append = |this: &mut Self, len: usize, precision, value| {
            this.steps.push(Step::Fill { to: x, start: next, len, precision, value });
            next += len;
            next
        };
        let (own, mut filled) = (self.precision, 0);
        self.remark("Features.");
        for (index, field) in fields.iter().enumerate() {
            let cell = || Expr::Field(index);
            match field.holds {
                Holds::Level(category) => {
                    let value = formulas::equals(cell(), Counter(1));
                    filled = append(self, category.levels.len(), own, value);
                }
                Holds::Number(number, wide) => {
                    binned.push((field, At(x, filled), &number.edges));
                    filled = append(self, 1, wide, formulas::scaled(wide, cell(), number));
                    if number.flagged {
                        filled = append(self, 1, wide, formulas::missing(cell()));
                    }
                    for &cycle in &number.cycles {
                        let phase = self.scalar(wide, formulas::phase(cell(), number.fill, cycle));
                        let value = formulas::peak(phase, Counter(0), cycle);
                        filled = append(self, cycle.parts(), own, value);
                    }
                }
            }
        }
        for (field, s, edges) in binned.into_iter().filter(|_| filled < wanted) {
            let [first, .., last] = edges[..] else { continue };
            self.remark(format!("The bins of {}.", quoted(field.name)));
            let (name, bins) = (&field.identifier, || edges.windows(2));
            let starts = self.table(format!("{name}_starts"), bins().map(|it| it[0]));
            let slopes = bins().map(|it| 1.0 / (it[1] - it[0]));
            let slopes = self.table(format!("{name}_slopes"), slopes);
            let beyond = self.scalar(own, formulas::beyond(s.clone(), first, last));
            let value = formulas::ramp(s, Each(starts, 0), Each(slopes, 0)) + beyond;
            append(self, bins().len(), own, value);
        }
        x
    }

    /// `activation(bias + the sum of weight member(x))`.
    fn blend(&mut self, x: ArrayId, members: &[Network<f64>], model: &Description) -> ArrayId {
        let outputs = model.bias.len();
        let sums = self.space("sums", outputs);
        let mut so_far = self.table("blend_bias".into(), model.bias.iter().copied());
        for (index, (member, &weight)) in members.iter().zip(&model.weights).enumerate() {
            let widths = Vec::from_iter(member.widths().iter().map(usize::to_string));
            self.remark(format!("Member {index}: {}.", widths.join("-")));
            let mut from = x;
            for depth in 0..member.depth() {
                let (layer, name) = (member.layer(depth), format!("member{index}_layer{depth}"));
                let shape = [layer.weights.nrows(), layer.weights.ncols()];
                let weights = self.table(format!("{name}_weights"), layer.weights.iter().copied());
                let bias = self.table(format!("{name}_bias"), layer.bias.iter().copied());
                let to = self.space(["a", "b"][depth % 2], shape[1]);
                self.steps.push(Step::Dense { from, to, weights, bias, shape });
                self.activate(to, shape[1], *layer.activation);
                from = to;
            }
            self.fill(sums, 0, outputs, Each(so_far, 0) + weight * Each(from, 0));
            so_far = sums;
        }
        self.remark("The answer.");
        self.activate(sums, outputs, model.activation);
        sums
    }

    /// `outputs` is `None` if there is only one label.
    fn label<'m>(
        &mut self,
        labels: &'m [String],
        outputs: Option<ArrayId>,
        preferences: &[f64],
    ) -> Answer<'m> {
        let classes = labels.len();
        let probabilities = match outputs {
            Some(outputs) if self.arrays[outputs.0].len == classes => outputs,
            Some(second) => {
                let both = self.space("chances", 2);
                self.fill(both, 0, 1, 1.0 - At(second, 0));
                self.fill(both, 1, 1, At(second, 0));
                both
            }
            None => {
                let sure = self.space("chances", 1);
                self.fill(sure, 0, 1, 1.0.into());
                sure
            }
        };
        let mut scores = probabilities;
        if preferences.iter().any(|&factor| factor != preferences[0]) {
            let factors = self.table("preferences".into(), preferences.iter().copied());
            scores = self.space("scores", classes);
            self.fill(scores, 0, classes, Each(probabilities, 0) * Each(factors, 0));
        }
        Answer::Label { labels, probabilities, scores }
    }

    fn activate(&mut self, array: ArrayId, len: usize, activation: Activation) {
        match formulas::activation(self.precision, activation, Each(array, 0)) {
            Some(Each(..)) => {}
            Some(value) => self.fill(array, 0, len, value),
            None => {
                let exp = formulas::exp(self.precision, Each(array, 0));
                self.steps.push(Step::Softmax { array, len, exp });
            }
        }
    }

    fn fill(&mut self, to: ArrayId, start: usize, len: usize, value: Expr) {
        self.steps.push(Step::Fill { to, start, len, precision: self.precision, value });
    }

    /// Computes `value` once, and keeps it until the next call.
    fn scalar(&mut self, precision: Precision, value: Expr) -> Expr {
        let to = self.space("shared", 1);
        self.steps.push(Step::Fill { to, start: 0, len: 1, precision, value });
        At(to, 0)
    }

    fn remark(&mut self, text: impl Into<String>) {
        self.steps.push(Step::Remark(text.into()));
    }

    /// The working array of that name, made at least `len` long.
    fn space(&mut self, name: &str, len: usize) -> ArrayId {
        let found = self.arrays.iter().position(|array| array.name == name);
        let index = found.unwrap_or_else(|| {
            self.arrays.push(Array { name: name.into(), len, values: None });
            self.arrays.len() - 1
        });
        self.arrays[index].len = self.arrays[index].len.max(len);
        ArrayId(index)
    }

    fn table(&mut self, name: String, values: impl Iterator<Item = f64>) -> ArrayId {
        let values = Vec::from_iter(values.map(|value| round(value, self.precision)));
        self.arrays.push(Array { name, len: values.len(), values: Some(values) });
        ArrayId(self.arrays.len() - 1)
    }
}
