//! CSV: finding the header and the separator.

use crate::layout::Layout;
use crate::lines::{Boundary, Lines, Place};
use crate::number::is_number;
use crate::record::{self, SEPARATORS};
use crate::{Error, ErrorKind, Excerpt, Format, Header, Note, Result, date};

/// How many lines with text are searched for the header.
const SEARCHED_LINES: usize = 20;
/// How many lines of any kind are: as many as a sheet has rows.
const SEARCHED_BLANKS: u64 = 1 << 20;

/// A line that may be the header.
struct Candidate {
    text: String,
    shape: Shape,
    line: u64,
    after: Place,
}

/// Looks as far as the first row of data, which tells a header from a title.
pub(crate) fn layout(
    lines: &mut Lines<'_>,
    sheet_width: Option<usize>,
    notes: &mut Vec<Note>,
) -> Result<Layout> {
    let stated = if sheet_width.is_some() { Some(b',') } else { stated_separator(lines)? };
    let separators = stated.map_or(SEPARATORS.to_vec(), |separator| vec![separator]);
    let boundary = Boundary::Quoted(separators.clone());
    let (mut best, mut row, mut title) = (None::<Candidate>, None, None);
    let (mut place, mut searched) = (lines.here(), 0);
    while searched < SEARCHED_LINES
        && let line @ ..=SEARCHED_BLANKS = place.line
        && let Some(text) = lines.peek(&mut place, &boundary)?
    {
        let mut shape = Shape::of(&text, &separators).map_err(|kind| lines.error(line, kind))?;
        shape.cells = shape.cells.max(sheet_width.unwrap_or(0));
        if shape.width == 0 {
            continue;
        }
        searched += 1;
        match &best {
            None if shape.only_numbers => return Err(lines.error(line, ErrorKind::NoHeader)),
            Some(above) if !above.shape.is_title_of(&shape) => {
                row.get_or_insert(text);
                if above.shape.is_header_of(&shape) {
                    break;
                }
            }
            _ => {
                row = None;
                let above = best.replace(Candidate { text, shape, line, after: place });
                title = title.or(above.map(|above| above.text));
            }
        }
    }
    let top = best.ok_or_else(|| Error::new(&lines.file, ErrorKind::Empty))?;
    if let Some(title) = title {
        let text = Excerpt::new(title.trim_matches([',', ';', '|', '\t', ' ', '"']));
        notes.push(Note::Title { text, header_line: top.line });
    }
    let agreed = separators.iter().copied().find(|&s| agree(&top.text, row.as_deref(), s));
    let separator = agreed.unwrap_or(top.shape.separator);
    let mut cells =
        record::cells(&top.text, Some(separator)).map_err(|kind| lines.error(top.line, kind))?;
    let named = record::width(&cells);
    cells.resize(cells.len().max(sheet_width.unwrap_or(0)), "");
    let names = cells.iter().enumerate().map(|(column, cell)| match &*record::text(cell) {
        "" => Header::placeholder(column),
        name => name.into(),
    });
    let header = Header::new(&lines.file, top.line, Format::Csv, names.collect())?;
    lines.skip_to(top.after);
    let layout = Layout::new(header, Boundary::Quoted(vec![separator]), Some(separator));
    Ok(Layout { least_cells: named, ..layout })
}

/// Takes a first line such as `sep=;`, by which Excel is told the separator.
fn stated_separator(lines: &mut Lines<'_>) -> Result<Option<u8>> {
    let mut place = lines.here();
    let first = lines.peek(&mut place, &Boundary::Line)?.unwrap_or_default();
    let Some(([b's' | b'S', b'e' | b'E', b'p' | b'P', b'='], &[separator, ref padding @ ..])) =
        first.trim_matches('"').as_bytes().split_first_chunk()
    else {
        return Ok(None);
    };
    if !separator.is_ascii() || padding.iter().any(|&byte| byte != separator && byte != b' ') {
        return Ok(None);
    }
    lines.skip_to(place);
    Ok(Some(separator))
}

/// Whether the header and the first row have the same columns under `separator`.
fn agree(header: &str, row: Option<&str>, separator: u8) -> bool {
    let cells = |line| record::cells(line, Some(separator)).ok();
    let (Some(header), Some(row)) = (cells(header), row.and_then(cells)) else { return false };
    header.len() > 1
        && (header.len() == row.len()
            || (record::width(&row)..=row.len()).contains(&record::width(&header)))
        && !header.iter().any(|name| name.trim_end().ends_with(','))
}

/// What a line looks like under the separator that suits it best.
struct Shape {
    separator: u8,
    /// The cells, and those up to the last that is not blank.
    cells: usize,
    width: usize,
    /// Whether some cell is a number or a date.
    has_values: bool,
    only_numbers: bool,
    has_spaces: bool,
}

impl Shape {
    fn of(text: &str, separators: &[u8]) -> Result<Self, ErrorKind> {
        let mut shape = Self {
            separator: separators[0],
            cells: 1,
            width: usize::from(!text.trim().is_empty()),
            has_values: false,
            only_numbers: text.split_whitespace().all(is_number),
            has_spaces: text.trim().contains(' '),
        };
        for &separator in separators {
            let cells = match record::cells(text, Some(separator)) {
                Err(ErrorKind::Quote { .. }) => continue,
                cells => cells?,
            };
            let mut texts = cells.iter().map(|cell| cell.trim());
            shape.has_values |=
                texts.clone().any(|cell| is_number(cell) || date::parse(cell).is_some());
            shape.only_numbers |= texts.all(|cell| cell.is_empty() || is_number(cell));
            if cells.len() > shape.cells {
                shape.cells = cells.len();
                (shape.separator, shape.width) = (separator, record::width(&cells));
            }
        }
        Ok(shape)
    }

    /// A title is narrower than a line of names below it.
    fn is_title_of(&self, below: &Self) -> bool {
        let names = if self.width == 1 { !below.only_numbers } else { !below.has_values };
        let other_separator = self.separator != below.separator && self.width == below.width;
        names && (self.width < below.width || (other_separator && self.width > 1))
    }

    /// Whether `below` is surely data, and not a further line of a title.
    fn is_header_of(&self, below: &Self) -> bool {
        let prose = self.width == 1 && (self.cells > 1 || self.has_spaces || below.has_spaces);
        let fits = self.width > 1 && self.width == self.cells && self.cells == below.cells;
        below.has_values || fits || (self.width == below.width && !prose)
    }
}
