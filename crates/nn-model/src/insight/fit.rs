//! The whole of a model that has one or two inputs.

use ndarray::{Array2, Array3};

use super::Insight;
use super::effects::evenly;
use super::trial::Trial;
use crate::target::decision::decide;
use crate::{Encoder, Result};

const CURVE_STEPS: usize = 301;
const SURFACE_STEPS: usize = 100;
/// With thousands of classes, a surface is coarser to hold no more answers than this.
const MOST_ANSWERS: usize = 10_000_000;

/// A model's answers over the range of its inputs; see [`Insight::fit`].
#[derive(Clone, Debug, PartialEq)]
pub enum Fit {
    /// One for a lone input of numbers; beside a category, one for each of its commonest levels.
    Curves(Vec<Curve>),
    /// For two inputs of numbers.
    Surface(Box<Surface>),
}

/// The answers along one input.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Curve {
    /// The input.
    pub input: String,
    /// The other input and its level, if there is one.
    pub level: Option<(String, String)>,
    /// Evenly spaced values of the input.
    pub values: Vec<f64>,
    /// For each of them, each target or each class's probability.
    pub answers: Array2<f64>,
}

/// The answers over two inputs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Surface {
    /// The inputs.
    pub inputs: [String; 2],
    /// Evenly spaced values of each.
    pub values: [Vec<f64>; 2],
    /// Of shape first input x second input x targets or classes.
    pub answers: Array3<f64>,
    /// For classes, the one that is answered at each point.
    pub classes: Option<Array2<usize>>,
}

impl Insight<'_> {
    /// The answers over the range that these rows span, if the model has at most two inputs and
    /// one of them is a number, a date or a boolean that varies.
    pub fn fit(&self) -> Result<Option<Fit>> {
        let inputs = Vec::from_iter(self.inputs());
        if inputs.len() > 2 {
            return Ok(None);
        }
        let (mut ranges, mut category) = (Vec::new(), None);
        for (index, input) in inputs.iter().enumerate() {
            match (input.encoder, self.range(index, input.encoder)) {
                (Encoder::Category(levels), _) => category = Some((index, levels)),
                (_, Some(range)) => ranges.push((index, range)),
                (_, None) => return Ok(None),
            }
        }
        let trial = |rows| Trial::new(self, vec![self.rows.get(0); rows]);
        match ranges[..] {
            [(index, range)] => {
                let (values, mut trial) = (evenly(range, CURVE_STEPS), trial(CURVE_STEPS));
                trial.set(index, values.iter().copied());
                let curve = |trial: &Trial, level| -> Result<Curve> {
                    let (input, answers) = (inputs[index].name.to_owned(), trial.ask(self.model)?);
                    Ok(Curve { input, level, values: values.clone(), answers })
                };
                let Some((other, category)) = category else {
                    return Ok(Some(Fit::Curves(vec![curve(&trial, None)?])));
                };
                let (codes, names) = self.commonest_levels(other, category);
                let curves = codes.into_iter().zip(names).map(|(code, name)| {
                    trial.set(other, [f64::from(code); CURVE_STEPS].into_iter());
                    curve(&trial, Some((inputs[other].name.to_owned(), name)))
                });
                Ok(Some(Fit::Curves(curves.collect::<Result<_>>()?)))
            }
            [(_, first), (_, second)] => {
                let outputs = self.answered.answers.ncols();
                let steps = (MOST_ANSWERS / outputs).isqrt().clamp(2, SURFACE_STEPS);
                let (values, mut trial) =
                    ([first, second].map(|range| evenly(range, steps)), trial(steps * steps));
                trial.set(0, (0..steps * steps).map(|at| values[0][at / steps]));
                trial.set(1, (0..steps * steps).map(|at| values[1][at % steps]));
                let flat = trial.ask(self.model)?;
                let shape = (steps, steps, outputs);
                let answers = Array3::from_shape_fn(shape, |(a, b, c)| flat[[a * steps + b, c]]);
                let preferences = self.model.description.preferences();
                let classes = (!self.labels().is_empty())
                    .then(|| answers.map_axis(ndarray::Axis(2), |p| decide(p, &preferences)));
                let inputs = [0, 1].map(|index| inputs[index].name.to_owned());
                Ok(Some(Fit::Surface(Box::new(Surface { inputs, values, answers, classes }))))
            }
            _ => Ok(None),
        }
    }

    /// The least and the greatest cell of an input, if they differ.
    fn range(&self, input: usize, encoder: Encoder) -> Option<[f64; 2]> {
        let values = self.rows.iter().map(|row| self.cells[input].key(row));
        let values = values.filter(|&x| !matches!(encoder, Encoder::Number(it) if it.is_marked(x)));
        let widen = |[least, greatest]: [f64; 2], x: f64| [least.min(x), greatest.max(x)];
        Some(values.fold([f64::NAN; 2], widen)).filter(|[least, greatest]| least < greatest)
    }
}
