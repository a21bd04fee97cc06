//! How a column is read, and the rules that settle a number such as `1,234`.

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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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
}

impl From<Kind> for Reading {
    fn from(kind: Kind) -> Self {
        Self { kind, ..Self::default() }
    }
}

/// What the numbers of a column, or of a file, have shown of their notation.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Evidence {
    /// For each [`Mark`], whether a cell proves it to be the decimal one.
    pub shown: [bool; 2],
    /// For each mark, whether a cell has it where it could be either.
    pub doubted: [bool; 2],
    pub grouped: bool,
    /// Whether there are numbers from 1 to 999 with no mark, as there would be among thousands and
    /// would not among numbers written to three decimals.
    pub small_whole: bool,
}

impl Evidence {
    pub fn join(self, other: Self) -> Self {
        let either = |a: [bool; 2], b: [bool; 2]| [a[0] | b[0], a[1] | b[1]];
        Self {
            shown: either(self.shown, other.shown),
            doubted: either(self.doubted, other.doubted),
            grouped: self.grouped | other.grouped,
            small_whole: self.small_whole | other.small_whole,
        }
    }

    /// The decimal mark, if just one was shown.
    pub fn mark(self) -> Option<Mark> {
        match self.shown {
            [true, false] => Some(Mark::Point),
            [false, true] => Some(Mark::Comma),
            _ => None,
        }
    }
}

/// All that bears on the notation of a column from outside it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Context {
    pub stated_mark: Option<Mark>,
    pub stated_order: Option<DateOrder>,
    /// The separator of a file with several columns.
    pub separator: Option<u8>,
    pub is_workbook: bool,
    /// What the columns of numbers have shown.
    pub file: Evidence,
}

impl Context {
    /// The decimal mark under which to read a column's cells that have `mark` in doubt.
    pub fn settle(&self, mark: Mark, mut column: Evidence, known: Reading) -> Option<Mark> {
        let (other, mut file) = (mark.other(), self.file);
        if self.is_workbook && mark == Mark::Comma {
            // The points in a workbook's own numbers say nothing of how its text was typed.
            column.shown[Mark::Point as usize] &= column.grouped;
            file.shown[Mark::Point as usize] &= file.grouped;
        }
        if self.stated_mark.is_some() || column.shown != [false; 2] {
            return self.stated_mark.or(column.mark());
        }
        if let Some(shown) = file.mark() {
            // A thousandfold reading needs more than the word of another column.
            return (shown == mark || column.small_whole || known.decimal == Some(other))
                .then_some(shown);
        }
        if known.decimal == Some(mark) || (mark, self.separator) == (Mark::Point, Some(b',')) {
            return Some(mark);
        }
        if known.decimal == Some(other) && known.grouped {
            // Semicolons go with decimal commas.
            return ((mark, self.separator) != (Mark::Comma, Some(b';'))).then_some(other);
        }
        let comma = Mark::Comma as usize;
        let hints_at_commas = self.separator == Some(b';')
            || file.shown[comma]
            || file.doubted[comma]
            || (self.separator.is_some() && column.small_whole);
        (mark == Mark::Point && !hints_at_commas).then_some(mark)
    }
}
