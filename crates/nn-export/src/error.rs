//! What can go wrong.

use std::fmt;

use nn_model::{Message, Naming, Precision, Setting};

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a model cannot be exported as was asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// Only source code can have a `main`.
    MainInOnnx,
    /// An export is in `f32` or `f64`.
    Precision(Precision),
    /// A weight does not fit in `f32`.
    WeightOverflow,
    /// A value that the model computes does not fit in `f32`.
    ValueOverflow,
    /// The model does not fit in an ONNX file.
    TooLargeForOnnx,
}

impl Message for Error {
    fn message(&self, naming: Naming) -> String {
        let name = |name| naming(&Setting::named(name));
        let wide = naming(&Setting::with("precision", Precision::F64));
        match self {
            Self::MainInOnnx => {
                let [c, rust] = ["c", "rust"].map(|it| naming(&Setting::with("language", it)));
                format!("{} needs {c} or {rust}", name("main"))
            }
            Self::Precision(precision) => format!("an export cannot be in {precision}"),
            Self::WeightOverflow => {
                format!("a weight is too large for f32; export the model with {wide}")
            }
            Self::ValueOverflow => {
                format!("the model's values overflow f32; export it with {wide}")
            }
            Self::TooLargeForOnnx => format!(
                "an ONNX file holds at most 2 GiB; train with a lower {}",
                name("max_parameters")
            ),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message(Setting::as_field))
    }
}

impl std::error::Error for Error {}
