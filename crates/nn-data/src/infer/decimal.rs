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
    doubted: [bool; 2],
    pub grouped: bool,
    /// Whether a cell in doubt starts with a currency, as `$1,234` does.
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
                if self.shown[mark as usize] && self.doubted[mark as usize] {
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
        number.doubt.inspect(|&mark| self.doubted[mark as usize] = true);
        self.grouped |= number.grouped;
        self.has_currency |= number.doubt.is_some() && number.currency_leads;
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
            Notation { doubt: Some(mark), ..Notation::default() }
        }
        Some((mark, ..)) => Notation { shows: Some(mark), ..Notation::default() },
        None => column.spellings.notation(spelling).copied().unwrap_or_default(),
    }
}

/// What one column has shown so far, and how its doubtful cells were taken.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct MarkEvidence {
    pub column: Evidence,
    /// For each mark, the decimal mark under which cells in doubt over it were read.
    taken: [Option<Mark>; 2],
}

impl MarkEvidence {
    /// For each mark, whether the cells in doubt over it are thousands. `amounts` are the numbers in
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
        for mark in Mark::ALL.into_iter().filter(|&mark| self.column.doubted[mark as usize]) {
            let kept = known.and_then(|known| kept_mark(mark, known, table.dialect.separator));
            let shown = self.shown_mark(mark, table, column, known);
            let is_contradicted = |earlier: Option<Mark>, now| earlier.is_some() && earlier != now;
            let decimal = table.dialect.decimal.or(shown.unwrap_or(kept));
            let decimal = decimal.or_else(|| self.usual_mark(mark, table, column, shown));
            let doubt = |row: usize| match column::code(column.cells[row]) {
                Some(code) => *amounts.get(code)?,
                None => Some(notation(column, column.cells[row], column.spellings.get(row))),
            };
            let in_doubt = |&row: &usize| doubt(row).is_some_and(|it| it.doubt == Some(mark));
            if is_contradicted(self.taken[mark as usize], decimal) {
                return Err((0, ErrorKind::Contradiction(Setting::named("decimal"))));
            }
            // No answer may depend on which other rows came with it.
            if (decimal.is_none() || is_contradicted(table.dialect.decimal.or(kept), decimal))
                && let Some(row) = (0..column.cells.len()).find(in_doubt)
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
        column: &Column,
        known: Option<&Reading>,
    ) -> Option<Option<Mark>> {
        if self.column.shown != [false; 2] {
            return Some(self.column.mark());
        }
        // A thousandfold reading needs more than the word of another column.
        let shown = table.file_evidence().mark()?;
        let is_known = known.is_some_and(|known| known.decimal == Some(shown));
        let is_enough = shown == mark || is_known || self.column.has_currency;
        Some((is_enough || has_small_whole(column)).then_some(shown))
    }

    /// The likely mark where no cell says anything.
    fn usual_mark(
        &self,
        mark: Mark,
        table: &Table,
        column: &Column,
        shown: Option<Option<Mark>>,
    ) -> Option<Mark> {
        let (separator, file) = (table.dialect.separator, table.file_evidence());
        let has_commas = file.shown[Mark::Comma as usize] || file.doubted[Mark::Comma as usize];
        let is_point = match (mark, separator) {
            (_, Some(b';')) => false,
            (Mark::Comma, _) => self.column.has_currency,
            (Mark::Point, Some(b',')) => true,
            (Mark::Point, _) => !has_commas && !(separator.is_some() && has_small_whole(column)),
        };
        (shown.is_none() && is_point).then_some(Mark::Point)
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

/// The decimal mark that a `known` reading gives to cells in doubt over `mark`, in a file that is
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
fn has_small_whole(column: &Column) -> bool {
    let is_small =
        |it: Notation| it.shows.or(it.doubt).is_none() && (1.0..1e3).contains(&it.value.abs());
    let of_row = |row: usize| match (column.word(row), column.cells[row]) {
        (Some(text), _) => Some(Amount::parse(text)?.number),
        (None, value) => {
            Some(Notation { value, ..notation(column, value, column.spellings.get(row)) })
        }
    };
    let is_typed = |&row: &usize| column.spelling(row) != Some(Spelling::DOUBLE);
    (0..column.cells.len()).filter(is_typed).filter_map(of_row).any(is_small)
}
