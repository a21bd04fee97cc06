//! A cell that comes with its type.

use std::borrow::Cow;

/// A cell of a row in memory. Numbers, text, booleans and options of those convert to it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Cell<'a> {
    /// A number. NaN is a blank.
    Number(f64),
    /// A number that has only the digits of an `f32`.
    Single(f32),
    /// Days since 1970-01-01, in UTC.
    Date(f64),
    /// A time of day or a duration, in days.
    Time(f64),
    /// Text, which is read as a cell of a CSV file is.
    Text(Cow<'a, str>),
}

impl Cell<'_> {
    /// A cell with nothing in it.
    pub const BLANK: Self = Self::Text(Cow::Borrowed(""));
}

macro_rules! cells_from {
    ($($($source:ty),* => |$value:ident| $cell:expr;)*) => {$($(
        impl<'a> From<$source> for Cell<'a> {
            #[inline]
            fn from($value: $source) -> Self {
                $cell
            }
        }

        impl<'a> From<&'a $source> for Cell<'a> {
            #[inline]
            fn from(&$value: &'a $source) -> Self {
                $cell
            }
        }
    )*)*};
}

cells_from! {
    f32 => |value| Self::Single(value);
    f64 => |value| Self::Number(value);
    i8, i16, i32, u8, u16, u32 => |value| Self::Number(f64::from(value));
    // From 2^53 on, only its digits tell a whole number from its neighbours.
    i64, u64, isize, usize, i128 => |value| match value as f64 {
        number if number.abs() < crate::cell::number::HUGE => Self::Number(number),
        _ => Self::Text(value.to_string().into()),
    };
    bool => |truth| Self::Text(if truth { "true" } else { "false" }.into());
    char => |letter| Self::Text(letter.to_string().into());
    &'a str => |text| Self::Text(text.into());
}

impl From<String> for Cell<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl<'a> From<&'a String> for Cell<'a> {
    fn from(text: &'a String) -> Self {
        Self::Text(text.into())
    }
}

impl<T: Into<Self>> From<Option<T>> for Cell<'_> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::BLANK, Into::into)
    }
}
