//! The rules that settle a number such as `1,234`, whose mark may set off decimals or thousands.

use crate::cell::number::Notation;
use crate::cell::unit::Amount;
use crate::cell::values::Fault;
use crate::table::column::{self, Column};
use crate::table::spelling::Spelling;
use crate::{ErrorKind, Excerpt, Mark, Reading, Setting, Table};

/// How many texts of each other column are asked for their decimal mark.
const TEXTS_ASKED: usize = 64;

/// What the numbers of a column, or of a file, have shown of their notation.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Evidence {
    /// For each [`Mark`], whether a cell proves it to be the decimal one.
    shown: [bool; 2],
    /// For each mark, whether a cell has it where it could be either.
    has_ambiguous: [bool; 2],
    pub grouped: bool,
    /// Whether an ambiguous cell starts with a currency, as `$1,234` does.
    has_currency: bool,
}

impl Evidence {
    /// These and the facts of the cells that `column` stores as numbers.
    pub fn with_numbers(mut self, column: &Column) -> Self {
        for spelling in column.spellings.used() {
            let Some((mark, 3, true)) = spelling.decimals() else {
                self.add(&notation(column, 0.0, spelling));
                continue;
            };
            // With three decimals it depends on the size.
            for row in column.rows_of(spelling) {
                self.add(&notation(column, column.cells[row], spelling));
                if self.shown[mark as usize] && self.has_ambiguous[mark as usize] {
                    break;
                }
            }
        }
        self
    }

    /// What the columns of numbers in a table have shown, and those in earlier blocks.
    fn of_file(table: &Table) -> Self {
        let mut file = table.dialect.earlier;
        for column in table.columns.iter().filter(|column| !column.is_verbatim) {
            if 2 * column.numbers() > column.texts().len() {
                file = file.with_numbers(column);
            }
            let amounts = column.texts().iter().take(TEXTS_ASKED).filter_map(Amount::parse);
            amounts.filter(Amount::has_unit).for_each(|amount| file.add(&amount.number));
        }
        file
    }

    #[inline]
    fn add(&mut self, number: &Notation) {
        number.shows.inspect(|&mark| self.shown[mark as usize] = true);
        number.ambiguous.inspect(|&mark| self.has_ambiguous[mark as usize] = true);
        self.grouped |= number.grouped;
        self.has_currency |= number.ambiguous.is_some() && number.currency_leads;
    }

    /// The decimal mark, if just one was shown.
    fn mark(self) -> Option<Mark> {
        Mark::ALL
            .into_iter()
            .find(|&it| self.shown[it as usize] && !self.shown[it.other() as usize])
    }
}

/// What a cell that is stored as a number shows.
#[inline]
pub(crate) fn notation(column: &Column, value: f64, spelling: Spelling) -> Notation {
    match spelling.decimals() {
        Some((mark, 3, true)) if (1.0..1e3).contains(&value.abs()) => {
            Notation { ambiguous: Some(mark), ..Notation::default() }
        }
        Some((mark, ..)) => Notation { shows: Some(mark), ..Notation::default() },
        None => column.spellings.notation(spelling).copied().unwrap_or_default(),
    }
}

/// What any cell shows, given the `amounts` in the column's texts.
#[inline]
pub(super) fn notation_in(column: &Column, amounts: &[Option<Notation>], row: usize) -> Notation {
    let value = column.cells[row];
    match column::code(value) {
        Some(code) => amounts.get(code).copied().flatten().unwrap_or_default(),
        None => Notation { value, ..notation(column, value, column.spellings.get(row)) },
    }
}

/// What one column has shown so far, and how its doubtful cells were taken.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct MarkEvidence {
    pub column: Evidence,
    /// For each mark, the decimal mark under which cells that are ambiguous in it were read.
    taken: [Option<Mark>; 2],
}

impl MarkEvidence {
    /// For each mark, whether the cells that are ambiguous in it are thousands. `amounts` are the numbers in
    /// the column's texts, and `known` is its reading in another file.
    pub fn settle(
        &mut self,
        table: &Table,
        column: &Column,
        amounts: &[Option<Notation>],
        known: Option<&Reading>,
    ) -> Result<[bool; 2], Fault> {
        self.column = self.column.with_numbers(column);
        amounts.iter().flatten().for_each(|number| self.column.add(number));
        let mut thousands = [false; 2];
        for mark in Mark::ALL.into_iter().filter(|&mark| self.column.has_ambiguous[mark as usize]) {
            let kept = known.and_then(|known| kept_mark(mark, known, table.dialect.separator));
            let decimal = table.dialect.decimal.or_else(|| {
                let has_small_whole = || has_small_whole(column, amounts);
                let shown = self.shown_mark(mark, table, known, has_small_whole);
                shown.unwrap_or_else(|| {
                    kept.or_else(|| self.usual_mark(mark, table, has_small_whole))
                })
            });
            let is_contradicted = |earlier: Option<Mark>, now| earlier.is_some() && earlier != now;
            let is_ambiguous =
                |&row: &usize| notation_in(column, amounts, row).ambiguous == Some(mark);
            if is_contradicted(self.taken[mark as usize], decimal) {
                return Err((0, ErrorKind::Contradiction(Setting::named("decimal"))));
            }
            // No answer may depend on which other rows came with it.
            if (decimal.is_none() || is_contradicted(table.dialect.decimal.or(kept), decimal))
                && let Some(row) = (0..column.cells.len()).find(is_ambiguous)
            {
                return Err((row, ErrorKind::AmbiguousNumber(Excerpt::new(&column.text(row)))));
            }
            self.taken[mark as usize] = decimal;
            thousands[mark as usize] = decimal == Some(mark.other());
        }
        Ok(thousands)
    }

    /// What the column's own cells say, or else the other columns, if they say anything.
    fn shown_mark(
        &self,
        mark: Mark,
        table: &Table,
        known: Option<&Reading>,
        has_small_whole: impl Fn() -> bool,
    ) -> Option<Option<Mark>> {
        if self.column.shown != [false; 2] {
            return Some(self.column.mark());
        }
        // A thousandfold reading needs more than the word of another column.
        let shown = table.file_evidence().mark()?;
        let is_known = known.is_some_and(|known| known.decimal == Some(shown));
        let is_enough = shown == mark || is_known || self.column.has_currency;
        Some((is_enough || has_small_whole()).then_some(shown))
    }

    /// The likely mark where no cell says anything.
    fn usual_mark(
        &self,
        mark: Mark,
        table: &Table,
        has_small_whole: impl Fn() -> bool,
    ) -> Option<Mark> {
        let (separator, file) = (table.dialect.separator, table.file_evidence());
        let has_commas =
            file.shown[Mark::Comma as usize] || file.has_ambiguous[Mark::Comma as usize];
        let is_point = match (mark, separator) {
            (_, Some(b';')) => false,
            (Mark::Comma, _) => self.column.has_currency,
            (Mark::Point, Some(b',')) => true,
            (Mark::Point, None) => !has_commas,
            (Mark::Point, Some(_)) => !has_commas && !has_small_whole(),
        };
        is_point.then_some(Mark::Point)
    }

    /// The decimal mark to keep for other files.
    pub fn decimal(&self, table: &Table) -> Option<Mark> {
        let own = self.taken[0].or(self.taken[1]).or(table.dialect.decimal).or(self.column.mark());
        own.or_else(|| table.file_evidence().mark())
    }
}

impl Table {
    fn file_evidence(&self) -> Evidence {
        *self.dialect.file.get_or_init(|| Evidence::of_file(self))
    }
}

/// The decimal mark that a `known` reading gives to cells that are ambiguous in `mark`, in a file that is
/// written like its own. Semicolons go with decimal commas.
fn kept_mark(mark: Mark, known: &Reading, separator: Option<u8>) -> Option<Mark> {
    let is_foreign = separator == Some(b';') && !known.semicolons;
    match (known.decimal?, mark, separator) {
        (Mark::Point, ..) if is_foreign => None,
        (Mark::Comma, Mark::Point, Some(b',')) => None,
        (decimal, ..) => (decimal == mark || known.grouped).then_some(decimal),
    }
}

/// Whether there are numbers from 1 to 999 with no mark, as there would be among thousands and would
/// not among numbers written to three decimals.
fn has_small_whole(column: &Column, amounts: &[Option<Notation>]) -> bool {
    let typed =
        (0..column.cells.len()).filter(|&row| column.spelling(row) != Some(Spelling::DOUBLE));
    let mut numbers = typed.map(|row| notation_in(column, amounts, row));
    numbers.any(|it| it.shows.or(it.ambiguous).is_none() && (1.0..1e3).contains(&it.value.abs()))
}
