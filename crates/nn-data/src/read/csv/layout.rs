//! How the rows of a text are laid out, as its first lines show.

use super::lines::{Boundary, Lines, Place};
use super::record::{self, SEPARATORS};
use crate::ErrorKind::{Encoding, LoneQuotes};
use crate::cell::digits::Span;
use crate::read::top::{self, Cut, Line, Preview};
use crate::{ErrorKind, Finding, Header, Options, Result};

/// How many lines of any kind are searched for the header: as many as a sheet has rows.
const SEARCHED_LINES: u64 = 1 << 20;

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub header: Header,
    pub boundary: Boundary,
    /// What separates cells, if not white space.
    pub separator: Option<u8>,
    /// The fewest cells in a row. Any columns after them have no name.
    pub least_cells: usize,
    /// The number of rows that a FANN file promises.
    pub promised_rows: Option<usize>,
    pub keeps_empty_rows: bool,
}

impl Layout {
    pub fn new(header: Header, separator: Option<u8>) -> Self {
        Self {
            least_cells: header.names().len(),
            header,
            boundary: separator.map_or(Boundary::Line, |it| Boundary::Quoted(vec![it])),
            separator,
            promised_rows: None,
            keeps_empty_rows: false,
        }
    }

    /// Reads up to the first row of data under a header, and leaves `lines` there.
    pub fn with_header(
        lines: &mut Lines<'_>,
        options: &Options,
        findings: &mut Vec<Finding>,
    ) -> Result<Self> {
        let (stated, file) = (stated_separator(lines)?, lines.file.clone());
        let separators = stated.map_or(SEPARATORS.to_vec(), |separator| vec![separator]);
        let mut text = TextPreview { place: lines.here(), lines, separators, ends: Vec::new() };
        let top = top::find(&mut text, &file, options, findings)?;
        text.lines.skip_to(text.ends[top.lines - 1]);
        Ok(Self { least_cells: top.named, ..Self::new(top.header, top.separator) })
    }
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

struct TextPreview<'l, 'a> {
    lines: &'l mut Lines<'a>,
    separators: Vec<u8>,
    place: Place,
    /// The place after each line that has been fetched.
    ends: Vec<Place>,
}

impl Preview for TextPreview<'_, '_> {
    fn fetch(&mut self, fetched: &mut Vec<Line>, may_wait: bool) -> Result<bool> {
        let boundary = Boundary::Quoted(self.separators.clone());
        while let number @ ..=SEARCHED_LINES = self.place.line
            && (may_wait || !self.lines.arrived(self.place).is_empty())
        {
            // A fault below the first line is left for the reading proper to report in its turn.
            let (mut after, is_first) = (self.place, fetched.is_empty());
            let is_local = |kind: &ErrorKind| matches!(kind, Encoding | LoneQuotes { .. });
            let text = match self.lines.peek(&mut after, &boundary) {
                Err(error) if !is_first && is_local(error.kind()) => break,
                text => text?,
            };
            let Some(text) = text else { break };
            let separators = self.separators.iter().copied().map(Some).chain([None]);
            let (mut cuts, mut fault) = (Vec::new(), None);
            for separator in separators.filter(|_| !text.trim().is_empty()) {
                match cut(&text, separator) {
                    Ok(cut) => cuts.push(cut),
                    Err(kind) => fault = fault.or(Some(kind)),
                }
            }
            match fault {
                Some(kind @ ErrorKind::Limit { .. }) => return Err(self.lines.error(number, kind)),
                Some(kind) if cuts.is_empty() && is_first => {
                    return Err(self.lines.error(number, kind));
                }
                Some(_) if cuts.is_empty() => break,
                _ => self.place = after,
            }
            if !cuts.is_empty() && cuts.iter().all(|cut| top::width(&cut.cells) > 0) {
                fetched.push(Line { number, cuts });
                self.ends.push(after);
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn cut(text: &str, separator: Option<u8>) -> Result<Cut, ErrorKind> {
    let spans = record::spans(text, separator)?;
    let is_quoted =
        |span: &Span| span.of(text).starts_with('"') || text[..span.start as usize].ends_with('"');
    let mut filled = spans.iter().filter(|span| !span.of(text).trim().is_empty());
    let quoted = [spans.first().is_some_and(is_quoted), filled.all(is_quoted)];
    let cells = spans.iter().map(|span| record::text(span.of(text)).into()).collect();
    Ok(Cut { separator, cells, quoted })
}
