//! The rules that settle a number such as `1,234`.

use crate::{DateOrder, Mark, Reading};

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
