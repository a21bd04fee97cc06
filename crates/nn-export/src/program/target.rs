//! From the blend's outputs to the answers for targets of numbers.

use nn_data::Kind;
use nn_model::description::{self, Decoding, Domain, Scale, Schema};

use crate::names::{Names, quoted};
use crate::program::expr::Expr;
use crate::program::precision::{ORDINARY, scale_fits_f32};
use crate::program::{ArrayId, Precision, formulas, round};

/// How many deviations of their logarithms a target's answers may be expected to span each way.
const REACH: f64 = 4.0;

/// A number to predict.
pub struct Target<'m> {
    pub column: &'m description::Target,
    pub identifier: String,
    pub precision: Precision,
    pub value: Expr,
}

impl<'m> Target<'m> {
    /// Each decodes its output, multiplies that by any `exposure`, and cuts it off at the ends of
    /// its domain. There are no `outputs` if all are constant. They are `f64` unless the program
    /// `is_lean`, and `f32` is enough for both them and the exposure.
    pub fn all(
        schema: &'m Schema,
        outputs: Option<ArrayId>,
        exposure: Option<(Expr, Precision)>,
        is_lean: bool,
    ) -> Vec<Self> {
        let is_lean = is_lean && exposure.as_ref().is_none_or(|it| it.1 == Precision::F32);
        let mut names = Names::of_fields();
        let target = |(place, column): (usize, &'m description::Target)| {
            let precision = Precision::f32_if(is_lean && fits_f32(&column.decoding));
            let unscaled = |Scale { offset, unit }| {
                Expr::At(outputs.expect("a target that varies has an output"), place) * unit
                    + offset
            };
            let mut value = match column.decoding {
                Decoding::Number(scale) => unscaled(scale),
                Decoding::Logarithm(scale) => formulas::exp(precision, unscaled(scale)),
                Decoding::Constant { value } => value.into(),
                Decoding::Classes { .. } => unreachable!("labels are not numbers"),
            };
            if let Some((exposure, _)) = &exposure {
                value = value * exposure.clone();
            }
            let [least, greatest] = column.domain.ends();
            let value = match value {
                Expr::Constant(value) => value.clamp(least, greatest).into(),
                value => formulas::cut_off(column.domain, value),
            };
            Self {
                column,
                identifier: names.field(&column.name, "target", place),
                precision,
                value,
            }
        };
        schema.targets.iter().enumerate().map(target).collect()
    }

    /// What it gives, in words.
    pub fn about(&self) -> String {
        let is_date = self.column.reading.kind == Kind::Date;
        let unit = if is_date { ", in days since 1970-01-01 UTC" } else { "" };
        let ends = match self.column.domain {
            Domain::Any => "",
            Domain::Amount => ", 0 or more",
            Domain::Share => ", from 0 to 1",
            Domain::Percentage => ", from 0 to 100",
        };
        format!("{}{unit}{ends}", quoted(&self.column.name))
    }
}

/// Whether `f32` holds a target's answers nearly as well as the networks know them.
fn fits_f32(decoding: &Decoding) -> bool {
    match *decoding {
        Decoding::Number(scale) => scale_fits_f32(scale),
        Decoding::Logarithm(scale @ Scale { offset, unit }) => {
            let is_ordinary =
                |deviations: f64| ORDINARY.contains(&(offset + deviations * unit).exp());
            scale_fits_f32(scale) && is_ordinary(-REACH) && is_ordinary(REACH)
        }
        Decoding::Constant { value } => round(value, Precision::F32) == value,
        Decoding::Classes { .. } => true,
    }
}
