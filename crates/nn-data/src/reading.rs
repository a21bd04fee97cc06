//! How a column is read.

use crate::{Sizes, Unit};

/// What a column holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub enum Kind {
    /// Numbers in any notation. `12.5%` is 0.125.
    #[default]
    Number,
    /// True or false, yes or no, or their initials, as 1 and 0.
    Boolean,
    /// Dates, with a time or without, as days since 1970-01-01 in UTC.
    Date,
    /// Times of day or durations, as days: `06:00` is 0.25, and `36:00:00` is 1.5.
    Time,
    /// Any other text.
    Category,
}

/// A character that sets off decimals in some countries and thousands in others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub enum Mark {
    /// As in `2.5`.
    Point,
    /// As in `2,5`.
    Comma,
}

impl Mark {
    pub(crate) const ALL: [Self; 2] = [Self::Point, Self::Comma];

    #[inline]
    pub(crate) fn of(byte: u8) -> Option<Self> {
        match byte {
            b'.' => Some(Self::Point),
            b',' => Some(Self::Comma),
            _ => None,
        }
    }

    pub(crate) fn other(self) -> Self {
        Self::ALL[1 - self as usize]
    }
}

/// The order of the fields in a date such as `03/04/05`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub enum DateOrder {
    /// Day, month, year.
    Dmy,
    /// Month, day, year.
    Mdy,
    /// Year, month, day.
    Ymd,
}

impl DateOrder {
    pub(crate) const ALL: [Self; 3] = [Self::Dmy, Self::Mdy, Self::Ymd];
}

/// The kind of a column and the notation that it showed.
///
/// Kept from one file, it settles the cells of another that are ambiguous on their own, unless
/// [`Options`](crate::Options) or that file show another notation. Where a reading is asked for, a
/// [`Kind`] alone will do.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
pub struct Reading {
    /// What the cells are taken for.
    pub kind: Kind,
    /// The decimal mark, if it is known.
    pub decimal: Option<Mark>,
    /// Whether numbers had thousands separators.
    pub grouped: bool,
    /// The order in dates that need one, if it is known.
    pub date_order: Option<DateOrder>,
    /// The unit or currency of the numbers. A cell may leave it out, but may not have another.
    /// Without one, a cell such as `12 kg` is no number.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub unit: Option<Unit>,
    /// Whether the numbers were percentages, and how large. Without this, either form is taken.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub sizes: Option<Sizes>,
}

impl Reading {
    /// This reading, for a column whose numbers are known to span `range`. A table takes the
    /// [`sizes`](Self::sizes) of bare numbers from a sample, which may miss the large ones.
    pub fn spanning(self, [least, greatest]: [f64; 2]) -> Self {
        let sizes = match self.sizes {
            Some(Sizes::Shares(_)) => Some(Sizes::of_bare(least.abs().max(greatest.abs()) as f32)),
            sizes => sizes,
        };
        Self { sizes, ..self }
    }

    /// Whether cells such as `12 kg` are read as numbers.
    pub(crate) fn takes_units(&self) -> bool {
        self.unit.is_some() && matches!(self.kind, Kind::Number | Kind::Category)
    }
}

impl From<Kind> for Reading {
    fn from(kind: Kind) -> Self {
        Self { kind, ..Self::default() }
    }
}
