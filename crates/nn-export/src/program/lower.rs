//! From a model to its program.

use nn_core::{Activation, Network};
use nn_model::Model;
use nn_model::description::{Decoding, Description, Link, Schema};

use crate::error::{Error, Result};
use crate::program::builder::Builder;
use crate::program::encode;
use crate::program::expr::Expr::{self, At, Each};
use crate::program::features::Features;
use crate::program::formulas;
use crate::program::{Answer, ArrayId, Element, Precision, Program, Step, Target};

/// Source has statements for each column up to this many, which reads best. Past it there are
/// loops over tables, as the time that compilers take grows faster than a function's length.
const FEW_FIELDS: usize = 16;

/// What a program is made for.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// A row at a time, with every column scaled in `f64`, as in the model.
    Source,
    /// Likewise, with `f64` only for the columns that need it.
    LeanSource,
    /// Many rows at a time, in as few steps as can be. Every column is scaled in `f64`.
    Tensors,
}

/// Fails if a weight is too large for `precision`.
pub fn lower(model: &Model, precision: Precision, style: Style) -> Result<Program<'_>> {
    let description = model.description();
    let schema = &description.schema;
    let is_lean = precision == Precision::F32 && style == Style::LeanSource;
    let fields = encode::fields(schema, is_lean);

    let mut builder = Builder::new(precision);
    let is_constant = |it: &nn_model::description::Target| match &it.decoding {
        Decoding::Number(_) | Decoding::Logarithm(_) => false,
        Decoding::Constant { .. } => true,
        Decoding::Classes { labels } => labels.len() == 1,
    };
    let mut outputs = None;
    if !schema.targets.iter().all(is_constant) {
        let members = model.members().cast::<f64>().expect("f64 holds any weight");
        let wanted = members.iter().map(Network::inputs).max().unwrap_or(0);
        let in_loops = style == Style::Tensors || fields.len() > FEW_FIELDS;
        let features = encode::features(&mut builder, &fields, wanted, in_loops);
        outputs = Some(builder.blend(&features, &members, description, style));
    }
    let answer = match schema.labels() {
        Some(labels) => builder.label(labels, outputs, &description.preferences()),
        None => {
            let exposure = encode::exposure(&builder, schema, &fields);
            Answer::Numbers(Target::all(schema, outputs, exposure, is_lean))
        }
    };

    let Builder { arrays, steps, .. } = builder;
    if arrays.iter().flat_map(|array| array.values.iter().flatten()).any(|it| !it.is_finite()) {
        return Err(Error::WeightOverflow);
    }
    Ok(Program { schema, precision, fields, arrays, steps, answer })
}

impl Builder {
    /// `activation(bias + the sum of weight link(member(x)))`.
    fn blend(
        &mut self,
        features: &Features,
        members: &[Network<f64>],
        model: &Description,
        style: Style,
    ) -> ArrayId {
        let outputs = model.bias.len();
        let sums = self.space("sums", outputs);
        let mut so_far = self.table("blend_bias", model.bias.iter().copied());
        // How many features the list of those that are not zero covers.
        let mut listed = 0;
        for (index, (member, &weight)) in members.iter().zip(&model.weights).enumerate() {
            let widths = Vec::from_iter(member.widths().iter().map(usize::to_string));
            self.remark(format!("Member {index}: {}.", widths.join("-")));
            let mut from = features.array;
            for depth in 0..member.depth() {
                let (layer, name) = (member.layer(depth), format!("member{index}_layer{depth}"));
                let weights = match depth {
                    0 => features.weights(&layer.weights),
                    _ => layer.weights.iter().copied().collect(),
                };
                let shape @ [inputs, width] = [weights.len() / layer.bias.len(), layer.bias.len()];
                let weights = self.table(&format!("{name}_weights"), weights);
                let bias = self.table(&format!("{name}_bias"), layer.bias.iter().copied());
                let to = self.space(["a", "b"][depth % 2], width);
                let mut nonzero = None;
                if depth == 0 && style != Style::Tensors {
                    nonzero = self.find_nonzero(features, inputs, &mut listed);
                }
                self.steps.push(Step::Dense { from, to, weights, bias, shape, nonzero });
                self.activate(to, width, *layer.activation);
                from = to;
            }
            let mean = self.mean(model.links[index], Each(from, 0), &model.schema, index);
            self.fill(sums, 0, outputs, Each(so_far, 0) + weight * mean);
            so_far = sums;
        }
        self.remark("The answer.");
        self.activate(sums, outputs, model.activation);
        sums
    }

    /// What the outputs `z` of a `member` stand for, in their targets' units.
    fn mean(&mut self, link: Link, z: Expr, schema: &Schema, member: usize) -> Expr {
        match link {
            Link::Identity => z,
            Link::Log { knee: None } => formulas::exp(self.precision, z),
            Link::Log { knee: Some(knee) } => formulas::exp_to_knee(self.precision, z, knee.into()),
            Link::Logit => {
                let gains = schema.targets.iter().map(|target| match target.decoding {
                    Decoding::Number(scale) | Decoding::Logarithm(scale) => scale.unit.recip(),
                    Decoding::Constant { .. } | Decoding::Classes { .. } => 0.0,
                });
                let gains = self.table(&format!("member{member}_gains"), gains);
                formulas::sigmoid(self.precision, z) * Each(gains, 0)
            }
        }
    }

    /// Lists those of the first `len` features that are not zero, if that saves half of the work.
    fn find_nonzero(
        &mut self,
        features: &Features,
        len: usize,
        listed: &mut usize,
    ) -> Option<(ArrayId, usize)> {
        let most = features.most_nonzero(len);
        if 2 * most > len {
            return None;
        }
        let places = self.space_of(Element::Index, "places", len + 1);
        if std::mem::replace(listed, len) != len {
            self.steps.push(Step::FindNonzero { from: features.array, len, places });
        }
        Some((places, most))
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
            let factors = self.table("preferences", preferences.iter().copied());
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
}
