//! A choice of a table's rows, which copies no column.

use std::borrow::Cow;
use std::ops::Range;

#[derive(Clone, Debug)]
pub(crate) enum RowSet {
    /// This many from the top.
    All(usize),
    Picked(Vec<usize>),
}

impl RowSet {
    pub fn len(&self) -> usize {
        match self {
            Self::All(count) => *count,
            Self::Picked(rows) => rows.len(),
        }
    }

    /// The table's row at `place` in this choice.
    #[inline]
    pub fn get(&self, place: usize) -> usize {
        match self {
            Self::All(_) => place,
            Self::Picked(rows) => rows[place],
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.len()).map(|place| self.get(place))
    }

    /// The cells of `column` at these places in the choice.
    pub fn take<'a, T: Copy>(&self, column: &'a [T], places: Range<usize>) -> Cow<'a, [T]> {
        match self {
            Self::All(_) => column[places].into(),
            Self::Picked(rows) => rows[places].iter().map(|&row| column[row]).collect(),
        }
    }

    /// The cells of `column` in all the chosen rows.
    pub fn of<'a, T: Copy>(&self, column: &'a [T]) -> Cow<'a, [T]> {
        self.take(column, 0..self.len())
    }

    /// The rows at these `places` in this choice.
    pub fn at(&self, places: &Self) -> Self {
        match places {
            Self::All(count) if *count == self.len() => self.clone(),
            _ => Self::Picked(places.iter().map(|place| self.get(place)).collect()),
        }
    }

    /// Those of the rows that `is_kept`.
    pub fn filter(&self, is_kept: impl Fn(usize) -> bool) -> Self {
        Self::Picked(self.iter().filter(|&row| is_kept(row)).collect())
    }

    /// Those of the rows in which `column` is not NaN.
    pub fn filled(&self, column: &[f64]) -> Cow<'_, Self> {
        match self.iter().any(|row| column[row].is_nan()) {
            true => Cow::Owned(self.filter(|row| !column[row].is_nan())),
            false => Cow::Borrowed(self),
        }
    }

    /// At most `most` of the rows, spread over all of them.
    pub fn sample(&self, most: usize) -> Self {
        let all = self.len();
        if all <= most {
            return self.clone();
        }
        // One from each stretch, at a place that follows no period that the table might have.
        const GOLDEN_RATIO: f64 = 0.618_033_988_749_895;
        let place = |stretch: usize| {
            let (start, end) = (stretch * all / most, (stretch + 1) * all / most);
            start + ((stretch as f64 * GOLDEN_RATIO).fract() * (end - start) as f64) as usize
        };
        Self::Picked((0..most).map(|stretch| self.get(place(stretch))).collect())
    }
}
