//! How a column is read.

use std::borrow::Cow;

use crate::cell::unit::Amount;
use crate::cell::{date, number};
use crate::table::column::{self, Column};
use crate::{Sizes, Table, Unit, label};

/// What a column holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub enum Kind {
    /// Numbers in any notation. `12.5%` is 0.125.
    #[default]
    Number,
    /// Numbers beside words that differ, such as `14W` and `15L`, or `<2` and `7`.
    NumberAndWord,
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

impl std::fmt::Display for DateOrder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(["dmy", "mdy", "ymd"][*self as usize])
    }
}

/// The kind of a column and the notation that it showed.
///
/// Kept from one file, it settles the cells of another that are ambiguous on their own. Only
/// [`Options`](crate::Options) overrule it: a file that shows another notation is an error.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
pub struct Reading {
    /// What the cells are taken for.
    pub kind: Kind,
    /// The decimal mark, if it is known.
    pub decimal: Option<Mark>,
    /// Whether numbers had thousands separators.
    pub grouped: bool,
    /// Whether semicolons set off the cells, as they do where decimals have commas.
    pub semicolons: bool,
    /// The order in dates that need one, if it is known.
    pub date_order: Option<DateOrder>,
    /// The first of the hundred years that two digits stand for, if it is known.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub first_year: Option<i16>,
    /// The unit or currency of the numbers. A cell may leave it out, but may not have another.
    /// Without one, a cell such as `12 kg` is no number.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub unit: Option<Unit>,
    /// Another spelling of that unit, as `foot` is of `feet`.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub unit_alias: Option<Unit>,
    /// Whether the numbers were percentages, and how large. Without this, either form is taken.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub sizes: Option<Sizes>,
    /// Further spellings of missing. One that is a number stands for every spelling of its value.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Vec::is_empty"))]
    pub missing: Vec<String>,
}

impl Reading {
    /// The values of those spellings of [`missing`](Self::missing) that are numbers, or for a column of
    /// dates, that are dates.
    pub fn missing_numbers(&self) -> impl Iterator<Item = f64> {
        let value = |text: &String| match self.kind {
            Kind::Date => {
                date::parse(text.trim(), self.century()).and_then(|it| it.agreed(it.open))
            }
            Kind::Boolean | Kind::Time => None,
            _ => number::parse(text.trim()).map(|number| number.value),
        };
        self.missing.iter().filter_map(value).filter(|value| value.is_finite())
    }

    /// The first of the hundred years that two digits stand for: [`first_year`](Self::first_year), or
    /// else that of POSIX.
    pub fn century(&self) -> i16 {
        self.first_year.unwrap_or(date::USUAL_FIRST_YEAR)
    }

    /// A copy of `column` with blanks for the cells that are stated to be missing, if it has any.
    pub(crate) fn without_missing(&self, column: &Column) -> Option<Column> {
        let is_hit = self.finder(column)?;
        let mut column = column.clone();
        column.blank_out(is_hit);
        Some(column)
    }

    /// What tells the cells of `column` that are stated to be missing, if it has any.
    pub(crate) fn finder(&self, column: &Column) -> Option<impl Fn(f64) -> bool + use<>> {
        let stated = Vec::from_iter(self.missing.iter().filter_map(|text| label(text)));
        // A file of `f32` holds -999.9 with other digits.
        let is_single = column.spellings.has(crate::table::spelling::Spelling::SINGLE);
        let rounded = |value: f64| if is_single { f64::from(value as f32) } else { value };
        let numbers = self.missing.iter().filter_map(|text| number::parse(text.trim()));
        let numbers = Vec::from_iter(numbers.map(|number| rounded(number.value)));
        let is_stated = |text: &str| {
            let amount = Amount::parse(text).filter(|it| it.is_number() || it.has_unit());
            amount.is_some_and(|it| numbers.contains(&it.number.value))
                || label(text)
                    .is_some_and(|it| stated.iter().any(|own| own.eq_ignore_ascii_case(&it)))
        };
        stated.first()?;
        let texts = Vec::from_iter(column.texts().iter().map(is_stated));
        let is_hit = move |cell| {
            column::code(cell).map_or_else(|| numbers.contains(&cell), |code| texts[code])
        };
        column.cells.iter().any(|&cell| is_hit(cell)).then_some(is_hit)
    }
}

impl Table {
    /// `reading`, with the spellings of missing that the options gave too.
    pub(crate) fn missing(&self, reading: &Reading) -> Reading {
        Reading {
            missing: [&reading.missing[..], &self.dialect.missing].concat(),
            ..reading.clone()
        }
    }

    /// A column with blanks for those spellings. Reading has made them already, unless it is verbatim.
    pub(crate) fn blanked(&self, column: usize) -> Cow<'_, Column> {
        let column = &self.columns[column];
        let blanked =
            column.is_verbatim.then(|| self.missing(&Reading::default()).without_missing(column));
        blanked.flatten().map_or(Cow::Borrowed(column), Cow::Owned)
    }
}

impl From<Kind> for Reading {
    fn from(kind: Kind) -> Self {
        Self { kind, ..Self::default() }
    }
}
