//! The fields of a row. Each kind has a file, which owns the steps to its features, the values that
//! training saw in it, and what is said of it. This one only tells the kinds apart.

pub mod category;
mod date;
pub mod number;

use nn_core::rand::rngs::StdRng;
use nn_model::description::{Category, Encoder, Number, Schema};

use super::builder::Builder;
use super::features::{Features, Layout, Writer};
use crate::names::Names;
use crate::program::Precision;
use crate::program::expr::Expr;

/// One input of an export: a column, or the number or the word of a column that has both.
pub struct Field<'m> {
    pub name: &'m str,
    pub identifier: String,
    pub holds: Holds<'m>,
}

#[derive(Clone, Copy)]
pub enum Holds<'m> {
    Number(&'m Number, Precision),
    Level(&'m Category),
}

/// The values that training saw in a field.
pub struct Domain {
    /// Closed ranges of numbers, or of levels.
    pub ranges: Vec<[f64; 2]>,
    pub has_nan: bool,
}

/// The fields of `schema`. Numbers are `f64` unless the program `is_lean` and `f32` is enough.
pub fn fields(schema: &Schema, is_lean: bool) -> Vec<Field<'_>> {
    let (mut all, mut names) = (Vec::new(), Names::of_fields());
    for (place, input) in schema.inputs.iter().enumerate() {
        for field in input.fields() {
            let holds = match field.encoder {
                Encoder::Number(it) => {
                    Holds::Number(it, Precision::f32_if(is_lean && number::fits_f32(it)))
                }
                Encoder::Category(category) => Holds::Level(category),
            };
            let identifier = match all.last() {
                Some(Field { identifier, .. }) if field.is_word() => {
                    names.claim(&format!("{identifier}_word"), "_")
                }
                _ => names.field(field.name, "column", place),
            };
            all.push(Field { name: field.name, identifier, holds });
        }
    }
    all
}

/// Adds steps for at least the model's first `wanted` features. If `in_loops`, the fields are
/// copied to arrays and each formula has one step; if not, each field has its own steps.
pub fn features(
    builder: &mut Builder,
    fields: &[Field],
    wanted: usize,
    in_loops: bool,
) -> Features {
    let (mut layout, mut numbers, mut categories) =
        (Layout::default(), number::Runs::default(), category::Runs::default());
    for (index, field) in fields.iter().enumerate() {
        match field.holds {
            Holds::Number(number, _) => numbers.add(&mut layout, index, number),
            Holds::Level(category) => categories.add(&mut layout, index, category),
        }
    }
    let mut writer = Writer::new(builder, fields, in_loops);
    let places = numbers.write(&mut writer);
    categories.write(&mut writer);
    numbers.write_bins(&mut writer, &mut layout, &places, wanted);
    writer.finish()
}

/// What the answers are multiplied by, if anything, and the precision of its field.
pub fn exposure(builder: &Builder, schema: &Schema, fields: &[Field]) -> Option<(Expr, Precision)> {
    let (field, number) = schema.exposure()?;
    let precision = fields[field].precision()?;
    Some((number::exposure(number, precision, builder.cell(field)), precision))
}

impl Field<'_> {
    /// `None` for a category.
    pub fn precision(&self) -> Option<Precision> {
        if let Holds::Number(_, precision) = self.holds { Some(precision) } else { None }
    }

    pub fn domain(&self) -> Domain {
        match self.holds {
            Holds::Number(number, precision) => number::domain(number, precision),
            Holds::Level(category) => category::domain(category),
        }
    }

    /// A value that it might hold in the made-up row of this place.
    pub fn example(&self, row: usize, rng: &mut StdRng) -> f64 {
        match self.holds {
            Holds::Number(number, _) => number::example(number, row, rng),
            Holds::Level(category) => category::example(category, rng),
        }
    }

    /// What it takes, in words.
    pub fn about(&self) -> String {
        match self.holds {
            Holds::Number(number, _) => number::about(number),
            Holds::Level(category) => category::about(category),
        }
    }
}
