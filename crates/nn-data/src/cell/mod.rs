//! From cells to what they stand for. [`values`] is where a cell becomes a number, and [`label`]
//! where it becomes a label; the other modules each read one kind of text.

mod core;
pub(crate) mod date;
pub(crate) mod digits;
pub(crate) mod label;
pub(crate) mod number;
pub(crate) mod powers;
pub(crate) mod time;
pub(crate) mod unit;
pub(crate) mod values;
pub(crate) mod words;

/// Whether a trimmed cell is a number, a date or a time.
pub(crate) fn is_value(cell: &str) -> bool {
    number::is_number(cell) || date::is_date(cell) || time::clock(cell).is_some()
}
