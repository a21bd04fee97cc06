//! The text format and FANN's training files: rows of inputs and then targets, with no names.

use crate::layout::Layout;
use crate::lines::{Boundary, Lines};
use crate::number::is_number;
use crate::{Error, ErrorKind, Excerpt, Format, Header, Note, Result, limits, record};

/// Looks at the first line with values, which shows the separator and the width.
pub(crate) fn layout(
    lines: &mut Lines<'_>,
    inputs: usize,
    outputs: Option<usize>,
    sheet_width: Option<usize>,
) -> Result<Layout> {
    if inputs == 0 {
        return Err(Error::new(&lines.file, ErrorKind::NoInputs));
    }
    let mut first = String::new();
    let mut place = lines.here();
    while let Some(text) = lines.peek(&mut place, &Boundary::Line)? {
        if !text.trim().is_empty() {
            first = text;
            break;
        }
        lines.skip_to(place);
        place = lines.here();
    }
    let line = lines.here().line;
    let fail = |kind| lines.error(line, kind);
    let first = first.trim();
    let separator = if sheet_width.is_some() { Some(b',') } else { separator(first) };
    let cells = record::cells(first, separator).map_err(fail)?;
    let found = sheet_width.unwrap_or(record::width(&cells));
    let may_be_one = inputs == 1 && outputs != Some(1) && sheet_width.is_none();
    if may_be_one && found == 2 && separator.is_some() && is_number(first) {
        return Err(fail(ErrorKind::AmbiguousComma(Excerpt::new(first))));
    }
    if outputs.is_none() && (1..inputs).contains(&found) {
        return Err(fail(ErrorKind::ShortRow { found, expected: inputs }));
    }
    let header = header(lines, line, inputs, outputs, found.saturating_sub(inputs))?;
    let boundary = match (separator, outputs) {
        (Some(separator), _) => Boundary::Quoted(vec![separator]),
        (None, Some(_)) => Boundary::Values(header.names().len()),
        (None, None) => Boundary::Line,
    };
    Ok(Layout::new(header, boundary, separator))
}

/// Takes a first line of three counts, of rows, inputs and outputs, if the file is FANN's.
pub(crate) fn fann_layout(
    lines: &mut Lines<'_>,
    format: Format,
    notes: &mut Vec<Note>,
) -> Result<Option<Layout>> {
    let (mut place, mut first) = (lines.here(), String::new());
    while first.trim().is_empty() && place.line <= 20 {
        let Some(text) = lines.peek(&mut place, &Boundary::Line)? else { return Ok(None) };
        first = text;
    }
    let counts = first.split_whitespace().take(4).map(|count| count.parse().ok());
    let [Some(rows), Some(inputs @ 1..), Some(outputs @ 1..)] = Vec::from_iter(counts)[..] else {
        return Ok(None);
    };
    // Where rows are expected, the counts could be one. Then the lines below decide, as far as they
    // have arrived: a pipe's first row must be answered before its second is sent.
    let below = lines.arrived(place).split_inclusive(|&byte| byte == b'\n');
    let below = below.filter(|line| line.ends_with(b"\n"));
    let width = |line: &[u8]| line.split(u8::is_ascii_whitespace).filter(|v| !v.is_empty()).count();
    let mut widths = below.map(width).filter(|&width| width > 0).take(2);
    let is_fann = match format {
        Format::Csv => true,
        Format::Text { inputs: given, .. } if given != inputs => false,
        Format::Text { outputs: Some(given), .. } if given != outputs => false,
        Format::Text { outputs: Some(_), .. } if inputs.saturating_add(outputs) != 3 => true,
        Format::Text { .. } => widths.any(|width| width != 3),
    };
    if !is_fann {
        return Ok(None);
    }
    let header = header(lines, place.line - 1, inputs, Some(outputs), 0)?;
    lines.skip_to(place);
    notes.push(Note::Fann { inputs, outputs });
    let layout = Layout::new(header, Boundary::Values(inputs + outputs), None);
    Ok(Some(Layout { promised_rows: Some(rows), ..layout }))
}

fn header(
    lines: &Lines<'_>,
    line: u64,
    inputs: usize,
    outputs: Option<usize>,
    found_outputs: usize,
) -> Result<Header> {
    let format = Format::Text { inputs, outputs };
    let outputs = outputs.unwrap_or(found_outputs);
    if inputs.saturating_add(outputs) > limits::COLUMNS {
        return Err(lines.error(line, limits::TOO_WIDE));
    }
    let names = |letter, count| (1..=count).map(move |index| format!("{letter}{index}"));
    let names = names('x', inputs).chain(names('y', outputs)).collect();
    Header::new(&lines.file, line, format, names)
}

/// The separator of a CSV file without a header. In `0,5 1` the comma is a decimal one.
fn separator(line: &str) -> Option<u8> {
    let spaced = |cell: &str| {
        let mut words = cell.split_whitespace();
        words.next().is_some_and(is_number) && words.next().is_some()
    };
    let separator = b";|,".iter().copied().find(|byte| line.as_bytes().contains(byte))?;
    (!line.split(char::from(separator)).any(spaced)).then_some(separator)
}
