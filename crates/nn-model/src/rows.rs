//! A choice of a table's rows, which copies no column.

use std::borrow::Cow;
use std::ops::Range;

#[derive(Clone, Debug)]
pub(crate) enum Rows {
    /// This many from the top.
    All(usize),
    Picked(Vec<usize>),
}

impl Rows {
    pub fn len(&self) -> usize {
        match self {
            Self::All(count) => *count,
            Self::Picked(rows) => rows.len(),
        }
    }

    /// The table's row at `place` in this choice.
    pub fn get(&self, place: usize) -> usize {
        match self {
            Self::All(_) => place,
            Self::Picked(rows) => rows[place],
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        (0..self.len()).map(|place| self.get(place))
    }

    /// The cells of `column` at these places in the choice.
    pub fn take<'a>(&self, column: &'a [f64], places: Range<usize>) -> Cow<'a, [f64]> {
        match self {
            Self::All(_) => column[places].into(),
            Self::Picked(rows) => rows[places].iter().map(|&row| column[row]).collect(),
        }
    }
}
