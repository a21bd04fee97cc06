//! A trained model as C, Rust or ONNX. Each takes raw values and gives raw answers.
//!
//! ```
//! use nn_data::{Format, Reader, Table};
//! use nn_export::{Export, Language, Options};
//! use nn_model::{Model, Settings};
//!
//! let file = "mass,height,kind\n4,25,cat\n5,23,cat\n30,60,dog\n22,55,dog\n";
//! let table = Table::read(Reader::new(file.as_bytes(), "pets.csv", Format::Csv)?)?;
//! let model = Model::train(&table, &Settings::new(["kind"]))?;
//!
//! let export = Export::new(&model, Language::C, &Options::named("pets"))?;
//! let source = String::from_utf8(export.bytes)?;
//! assert!(source.contains("pets_output pets_predict(const pets_input *input)"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A model is first lowered to a *program*: a few arrays, and steps that fill them from formulas.
//! All three languages are written from that, so a new activation or encoding is stated once.

/// Appends a formatted line to a `String`.
macro_rules! put {
    ($text:expr) => { $text.push('\n') };
    ($text:expr, $($format:tt)*) => {{
        $text.push_str(&format!($($format)*));
        $text.push('\n');
    }};
}

mod c;
mod error;
mod names;
mod onnx;
mod program;
mod rust;
mod source;

use nn_model::{Members, Model};

pub use crate::error::{Error, Result};
use crate::program::Precision;
pub use crate::program::cost::Cost;
use crate::program::lower::{Style, lower};
use crate::program::probe::Probe;
pub use crate::program::probe::Rounding;

/// What to write a model as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// One file that is both C99 and C++.
    C,
    /// One module that needs only `core`.
    Rust,
    /// A graph of standard operators.
    Onnx,
}

/// How to write a model.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The prefix of C's symbols, and the name of ONNX's graph. Any text is made an identifier.
    pub name: String,
    /// Adds to C or Rust a program that answers the rows on its standard input.
    pub main: bool,
    /// The type of the networks' numbers, if not the model's own.
    pub precision: Option<nn_model::Precision>,
}

impl Options {
    /// The usual options, under this name.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

/// A model in another language.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Export {
    /// The file's contents, which for C and Rust are UTF-8.
    pub bytes: Vec<u8>,
    /// What one prediction needs.
    pub cost: Cost,
    /// For an `f64` model written in `f32`, the error that this adds to each target, or to the
    /// probabilities. Otherwise empty.
    pub narrowing: Vec<Rounding>,
    /// The columns that are scaled in `f64` though the networks are `f32`. Empty for ONNX, which
    /// scales every column so.
    pub wide_columns: Vec<String>,
}

impl Export {
    /// Writes `model` in `language`. Fails if the options do not suit the two.
    ///
    /// ```
    /// # use nn_data::{Format, Reader, Table};
    /// use nn_export::{Export, Language, Options};
    /// use nn_model::{Model, Precision, Settings};
    ///
    /// # let file = "volts,degrees\n0.1,2.5\n0.4,9.8\n0.7,17.9\n0.9,23.4\n";
    /// # let table = Table::read(Reader::new(file.as_bytes(), "probe.csv", Format::Csv)?)?;
    /// let mut settings = Settings::new(["degrees"]);
    /// settings.precision = Some(Precision::F64);
    /// let model = Model::train(&table, &settings)?;
    ///
    /// // For firmware that has only f32: what does that cost?
    /// let mut options = Options::named("probe");
    /// options.precision = Some(Precision::F32);
    /// let export = Export::new(&model, Language::C, &options)?;
    /// assert!(export.narrowing[0].largest < 0.01);
    /// println!("{} bytes of flash", export.cost.flash);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn new(model: &Model, language: Language, options: &Options) -> Result<Self> {
        let is_onnx = language == Language::Onnx;
        if is_onnx && options.main {
            return Err(Error::MainInOnnx);
        }
        let own =
            if let Members::F32(_) = model.members() { Precision::F32 } else { Precision::F64 };
        let precision = match options.precision {
            None => own,
            Some(nn_model::Precision::F32) => Precision::F32,
            Some(nn_model::Precision::F64) => Precision::F64,
            Some(other) => return Err(Error::Precision(other)),
        };
        let style = if is_onnx { Style::Tensors } else { Style::Source };
        let probe = Probe::new(&lower(model, Precision::F64, style)?);
        let mut program = lower(model, precision, style)?;
        let mut rounding = probe.rounding(&program);
        if !is_onnx && precision == Precision::F32 {
            // Conditioning is judged column by column, and large weights can belie it.
            let lean = lower(model, precision, Style::LeanSource)?;
            let lean_rounding = probe.rounding(&lean);
            if lean_rounding.iter().zip(&rounding).all(|(lean, wide)| lean.is_as_good_as(wide)) {
                (program, rounding) = (lean, lean_rounding);
            }
        }
        if rounding.iter().any(|it| !it.largest.is_finite()) {
            return Err(Error::ValueOverflow);
        }

        let name = names::prefix(&options.name);
        let test = probe.self_test(&program, &rounding);
        let bytes = match language {
            Language::C => c::write(&program, &name, &test, options.main).into(),
            Language::Rust => rust::write(&program, &name, &test, options.main).into(),
            Language::Onnx => onnx::write(&program, &name)?,
        };
        let is_narrowed = (own, precision) == (Precision::F64, Precision::F32);
        let wide_columns = if is_onnx { Vec::new() } else { program.wide_columns() };
        Ok(Self {
            bytes,
            cost: Cost::of(&program),
            narrowing: if is_narrowed { rounding } else { Vec::new() },
            wide_columns: wide_columns.into_iter().map(|(name, _)| name.into()).collect(),
        })
    }
}
