//! Between the cells of a table and the numbers that a network sees. Each kind of column has a file,
//! which owns its fitting, its features, their order and their names; [`choose`] picks among them.
//!
//! A column is read as one or two [`Field`]s. A field's cell first becomes a few *signals*, which are
//! compact enough to hold for a whole table. Each *feature* is a function of one signal, and is
//! computed a batch at a time.

pub(crate) mod category;
pub(crate) mod choose;
mod date;
pub(crate) mod evidence;
pub(crate) mod features;
mod logarithms;
pub(crate) mod number;
mod number_and_word;
pub(crate) mod reader;
pub(crate) mod scale;
pub(crate) mod signals;

use std::borrow::Cow;
use std::sync::OnceLock;

use nn_data::Kind;
use serde::{Deserialize, Serialize};

pub use self::category::{Category, Level};
pub use self::date::Cycle;
pub use self::number::Number;
pub use self::number_and_word::NumberAndWord;

/// The most levels of a column. Past this, the rarest are pooled.
const MOST_LEVELS: usize = 500;

/// A column of the training file, other than a target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Input {
    /// Its name in the header, or `x1`, `x2`, ... in the text format.
    pub name: String,
    /// How its cells become features.
    #[serde(flatten)]
    pub encoding: Encoding,
}

/// How a column's cells become features.
///
/// The features of a row are each column's own, in the order of the columns, and after all those
/// each column's [bins](Number::edges). A member reads as many, from the first, as it has inputs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "encoding", rename_all = "snake_case")]
pub enum Encoding {
    /// Numbers, booleans as 0 and 1, or dates as days since 1970.
    Number(Number),
    /// Names.
    Category(Category),
    /// Numbers beside words that differ.
    NumberAndWord(Box<NumberAndWord>),
    /// The column is never read.
    Unused {
        /// Why not.
        reason: Unused,
    },
}

/// Why a column is not an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unused {
    /// The settings leave it out, or give it another role.
    Ignored,
    /// All its cells are alike.
    Constant,
    /// It only tells rows apart.
    Identifier,
    /// It is prose.
    FreeText,
}

/// One thing that a model reads from a column: all of it, or its number, or its word.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Field<'a> {
    /// The column's name, or for its word one such as `seat (word)`.
    pub name: &'a str,
    /// The column.
    pub input: &'a Input,
    /// How the field becomes features.
    pub encoder: Encoder<'a>,
}

/// How a [`Field`] becomes features.
#[derive(Clone, Copy, Debug)]
pub enum Encoder<'a> {
    /// It is a number.
    Number(&'a Number),
    /// It is a label.
    Category(&'a Category),
}

impl Input {
    /// Whether the model reads this column.
    pub fn is_used(&self) -> bool {
        !matches!(self.encoding, Encoding::Unused { .. })
    }

    /// What its cells are taken for, if they are read.
    pub fn kind(&self) -> Option<Kind> {
        self.fields().next().map(Field::kind)
    }

    /// What is read from it.
    #[inline]
    pub fn fields(&self) -> impl Iterator<Item = Field<'_>> {
        let field = |name, encoder| Some(Field { name, input: self, encoder });
        let (first, second) = match &self.encoding {
            Encoding::Number(number) => (field(&self.name, Encoder::Number(number)), None),
            Encoding::Category(category) => (field(&self.name, Encoder::Category(category)), None),
            Encoding::NumberAndWord(both) => (
                field(&self.name, Encoder::Number(&both.number)),
                field(&both.word_name, Encoder::Category(&both.word)),
            ),
            Encoding::Unused { .. } => (None, None),
        };
        first.into_iter().chain(second)
    }

    pub(crate) fn number_mut(&mut self) -> Option<&mut Number> {
        match &mut self.encoding {
            Encoding::Number(number) => Some(number),
            Encoding::NumberAndWord(both) => Some(&mut both.number),
            _ => None,
        }
    }
}

impl Field<'_> {
    /// What its cells are taken for.
    pub fn kind(self) -> Kind {
        if let Encoder::Number(number) = self.encoder {
            number.reading.kind
        } else {
            Kind::Category
        }
    }

    /// Whether it is the word beside its column's number.
    pub fn is_word(self) -> bool {
        matches!(
            (&self.input.encoding, self.encoder),
            (Encoding::NumberAndWord(_), Encoder::Category(_))
        )
    }

    /// Whether answers are multiplied by it.
    pub fn is_exposure(self) -> bool {
        matches!(self.encoder, Encoder::Number(number) if number.is_exposure)
    }

    /// Whether a model file's numbers for it can be right.
    pub(crate) fn is_valid(self) -> bool {
        match self.encoder {
            Encoder::Number(number) => number.is_valid(),
            Encoder::Category(category) => category.is_valid(),
        }
    }
}

/// A field's cells, one for each row of a table.
#[derive(Clone, Debug)]
pub(crate) enum Cells<'a> {
    /// NaN where missing.
    Numbers(Cow<'a, [f64]>),
    /// A level counted from 1, or 0.
    Codes(Vec<u32>),
}

impl Cells<'_> {
    pub fn numbers(&self) -> Option<&[f64]> {
        if let Self::Numbers(values) = self { Some(values) } else { None }
    }

    /// A number that is the same for equal cells.
    #[inline]
    pub fn key(&self, row: usize) -> f64 {
        match self {
            Self::Numbers(values) => values[row] + 0.0,
            Self::Codes(codes) => codes[row].into(),
        }
    }
}

/// What is derived from the other fields of its owner when it is first needed. It is not saved, copied
/// or compared.
#[derive(Debug, Default)]
pub(crate) struct Derived<T>(pub OnceLock<T>);

impl<T> Clone for Derived<T> {
    fn clone(&self) -> Self {
        Self(OnceLock::new())
    }
}

impl<T> PartialEq for Derived<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}
