//! A sheet of an .xlsx workbook, read as a person sees it.

mod archive;
mod sheet;

use std::cmp::Reverse;

use calamine::Dimensions;

use self::sheet::{Entry, Sheet, Value};
use super::top::{self, Cut, Line, Preview};
use super::{Opened, Source, footer, text_format};
use crate::table::column::Column;
use crate::{Cell, Error, ErrorKind, Finding, Format, Header, Options, Result, Table};

struct SheetSource {
    /// Its merges are those that have yet to start, the first of them last.
    sheet: Sheet,
    header: Header,
    keeps_empty_rows: bool,
    /// The next row, and the first entry from there on.
    row: u32,
    entry: usize,
    /// For each column, the last merge to cover it and the entry that has its value.
    covers: Vec<Option<(Dimensions, usize)>>,
    has_started: bool,
    /// The line of the last row so far, if it is called a total.
    total: Option<u64>,
}

pub(super) fn open<'a>(
    bytes: &[u8],
    name: &str,
    options: &Options,
    findings: &mut Vec<Finding>,
) -> Result<Opened<'a>> {
    let sheet = sheet::read(bytes, options.sheet.as_deref(), findings);
    let mut sheet = sheet.map_err(|kind| Error::new(name, kind))?;
    let first = rows(&sheet.entries).next().ok_or_else(|| Error::new(name, ErrorKind::Empty))?;
    let (header, row) = match options.format {
        Format::Csv => {
            let mut preview = SheetPreview { rest: &sheet.entries, width: sheet.width };
            let top = top::find(&mut preview, name, options, findings)?;
            let above = rows(&sheet.entries).nth(top.lines - 1).expect("it has been fetched");
            (top.header, above[0].row + 1)
        }
        Format::Text { inputs, outputs } => {
            let line = line(first[0].row);
            let header = text_format::header(name, line, inputs, outputs, sheet.width)?;
            let (found, expected) = (sheet.width, header.names().len());
            if found < expected {
                return Err(Error::new(name, ErrorKind::ShortRow { found, expected }).at_line(line));
            }
            (header, first[0].row)
        }
    };
    sheet.merges.retain(|merge| merge.start.0 >= row);
    sheet.merges.sort_by_key(|merge| Reverse(merge.start));
    let source = Box::new(SheetSource {
        header: header.clone(),
        keeps_empty_rows: options.keep_empty_rows,
        row,
        entry: sheet.entries.partition_point(|entry| entry.row < row),
        covers: vec![None; header.names().len()],
        has_started: false,
        total: None,
        sheet,
    });
    let may_have_foot = header.format() == Format::Csv;
    Ok(Opened { header, source, separator: Some(b','), may_have_foot })
}

/// The rows that are not blank.
fn rows(entries: &[Entry]) -> impl Iterator<Item = &[Entry]> {
    entries.chunk_by(|a, b| a.row == b.row)
}

fn width(row: &[Entry]) -> usize {
    row.last().map_or(0, |last| usize::from(last.column) + 1)
}

fn line(row: u32) -> u64 {
    u64::from(row) + 1
}

/// A cell as text, to be taken for a name.
fn shown(cell: &Cell) -> String {
    let mut column = Column::new(true);
    column.push(cell);
    column.text(0).into()
}

/// A cell's name in a spreadsheet, such as `AB12`.
fn address(entry: &Entry) -> String {
    let (mut address, mut column) = (line(entry.row).to_string(), entry.column + 1);
    while column > 0 {
        address.insert(0, char::from(b'A' + ((column - 1) % 26) as u8));
        column = (column - 1) / 26;
    }
    address
}

struct SheetPreview<'s> {
    rest: &'s [Entry],
    width: usize,
}

impl Preview for SheetPreview<'_> {
    fn fetch(&mut self, lines: &mut Vec<Line>, _: bool) -> Result<bool> {
        let Some(row) = rows(self.rest).next() else { return Ok(false) };
        self.rest = &self.rest[row.len()..];
        let mut cells = vec![String::new(); self.width];
        row.iter().for_each(|entry| cells[usize::from(entry.column)] = shown(&entry.value.cell()));
        let cuts = vec![Cut { separator: Some(b','), cells, quoted: [false; 2] }];
        lines.push(Line { number: line(row[0].row), cuts });
        Ok(true)
    }
}

impl SheetSource {
    /// Libraries write formulas without working them out, and leave either no result or a zero.
    fn note_formulas(&self, table: &mut Table, columns: &[usize]) {
        let is_read = |entry: &&Entry| entry.is_formula && line(entry.row) >= self.header.line();
        let formulas = self.sheet.entries.iter().filter(is_read);
        let mut has_results = vec![!self.sheet.awaits_calculation; self.sheet.width];
        for entry in formulas.clone() {
            has_results[usize::from(entry.column)] |= match entry.value {
                Value::Number(result) | Value::Time(result) => result != 0.0,
                Value::Date(_) | Value::Text(_) => true,
                Value::Uncalculated => false,
            };
        }
        let is_uncalculated = |entry: &&Entry| {
            matches!(entry.value, Value::Uncalculated) || !has_results[usize::from(entry.column)]
        };
        for entry in formulas.filter(is_uncalculated) {
            let Ok(place) = columns.binary_search(&entry.column.into()) else { continue };
            table.columns[place]
                .uncalculated
                .get_or_insert_with(|| (line(entry.row), address(entry)).into());
        }
    }

    /// Adds the next row, unless it is a blank one to skip.
    fn add_row(&mut self, table: &mut Table, columns: &[usize]) -> Result<()> {
        let (row, start, names) = (self.row, self.entry, self.header.names());
        let entries = &self.sheet.entries;
        let own = rows(&entries[start..]).next().filter(|own| own[0].row == row).unwrap_or(&[]);
        (self.row, self.entry) = (row + 1, start + own.len());
        while let Some(merge) = self.sheet.merges.pop_if(|merge| merge.start.0 == row) {
            if let Ok(at) = own.binary_search_by_key(&merge.start.1, |entry| entry.column.into()) {
                let covers = self.covers.iter_mut().take((merge.end.1 as usize).saturating_add(1));
                covers.skip(merge.start.1 as usize).for_each(|it| *it = Some((merge, start + at)));
            }
        }
        // With one column, a blank row is how a blank cell looks.
        if own.is_empty() && names.len() > 1 && !self.keeps_empty_rows {
            return Ok(());
        } else if width(own) > names.len() {
            return Err(self.header.ragged(line(row), width(own)));
        }
        let mut cells = vec![Cell::BLANK; names.len()];
        own.iter().for_each(|entry| cells[usize::from(entry.column)] = entry.value.cell());
        for (column, cover) in self.covers.iter().enumerate() {
            let Some((merge, source)) = cover.filter(|it| row <= it.0.end.0) else { continue };
            // Alone in its row, a merge across columns is a heading or a footnote.
            let has_others = || own.iter().any(|it| !merge.contains(row, it.column.into()));
            if column == merge.start.1 as usize || has_others() {
                cells[column] = entries[source].value.cell();
            }
        }
        let is_name = |(column, cell): (usize, &Cell)| match cell {
            Cell::Text(text) if text.is_empty() => self.header.is_unnamed(column),
            Cell::Text(text) => *text == names[column],
            _ => shown(cell) == names[column],
        };
        // Few rows get past their texts, which spares printing their numbers.
        let is_text = |cell: &(usize, &Cell)| matches!(cell.1, Cell::Text(_));
        let mut texts = cells.iter().enumerate().filter(is_text).peekable();
        if names.len() > 1
            && texts.peek().is_some()
            && texts.all(is_name)
            && cells.iter().enumerate().all(is_name)
        {
            return Err(
                Error::new(self.header.file(), ErrorKind::RepeatedHeader).at_line(line(row))
            );
        }
        if let [first, _, ..] = own
            && self.entry + footer::SEARCHED_ROWS * names.len() >= entries.len()
        {
            let is_total = matches!(&first.value, Value::Text(name) if footer::is_bare_total(name));
            self.total = is_total.then_some(line(row));
        }
        table.columns.iter_mut().zip(columns).for_each(|(column, &at)| column.push(&cells[at]));
        table.end_row(line(row))
    }
}

impl Source for SheetSource {
    fn read(
        &mut self,
        table: &mut Table,
        columns: &[usize],
        most: usize,
        _: usize,
    ) -> Result<bool> {
        if !std::mem::replace(&mut self.has_started, true) {
            self.note_formulas(table, columns);
        }
        let mut taken = 0;
        while taken < most && self.entry < self.sheet.entries.len() {
            self.add_row(table, columns)?;
            taken += 1;
        }
        if taken < most && most < usize::MAX {
            let total = self.total.take();
            table.findings.extend(total.map(|line| Finding::Kept { line, what: "totals" }));
        }
        Ok(taken > 0)
    }
}
