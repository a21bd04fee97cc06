//! What is predicted. Each kind of target has a file, with its fitting, baseline and metrics.

pub(crate) mod classes;
pub(crate) mod codes;
pub(crate) mod decision;
pub(crate) mod domain;
pub(crate) mod head;
pub(crate) mod interval;
pub(crate) mod link;
pub(crate) mod numbers;
pub(crate) mod score;
pub(crate) mod spread;
pub(crate) mod task;
pub(crate) mod yes_or_no;

use std::borrow::Cow;

use nn_data::{Excerpt, Labels, Reading};
use serde::{Deserialize, Serialize};

use crate::{Domain, Finding, Note, RowSet, Scale};

/// A column to predict.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Target {
    /// Its name in the header, or `y1`, `y2`, ... in the text format.
    pub name: String,
    /// How the training file wrote the cells.
    pub reading: Reading,
    /// How outputs become answers.
    #[serde(flatten)]
    pub decoding: Decoding,
    /// Where an answer is cut off, once it is decoded and multiplied by any exposure.
    #[serde(default)]
    pub domain: Domain,
}

/// How a model's outputs become answers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "encoding", rename_all = "lowercase")]
pub enum Decoding {
    /// `output unit + offset`, in `f64`.
    Number(Scale),
    /// `exp(output unit + offset)`, in `f64`.
    Logarithm(Scale),
    /// The target has an output, which is ignored.
    Constant {
        /// What every training row held.
        value: f64,
    },
    /// An output for each label, or a lone output for the second of two.
    Classes {
        /// Numbers by value, then text by code point.
        labels: Vec<String>,
    },
}

/// The answers, for each row of the table. Of several numbers some may be blank, which is NaN.
#[derive(Clone, Debug)]
pub(crate) enum Targets<'a> {
    Numbers(Vec<Cow<'a, [f64]>>),
    Classes(Labels),
}

impl Targets<'_> {
    /// None for regression.
    pub fn labels(&self) -> &[String] {
        if let Self::Classes(labels) = self { &labels.names } else { &[] }
    }

    /// What to answer with no inputs to go by: each target's mean, or each class's share.
    pub fn guess(&self, rows: &RowSet, weights: Option<&[f64]>) -> Vec<f64> {
        match self {
            Self::Numbers(all) => all.iter().map(|it| numbers::mean(it, rows, weights)).collect(),
            Self::Classes(labels) => classes::shares(labels, rows, weights),
        }
    }
}

/// For a target that holds one `value` in all rows.
pub(crate) fn constant(target: &str, value: &str) -> Note {
    Finding::ConstantTarget { target: Excerpt::new(target), value: Excerpt::new(value) }.warning()
}
