//! The text format and FANN's training files: rows of inputs and then targets, with no names.

use super::csv::layout::Layout;
use super::csv::lines::{Boundary, Lines};
use super::csv::record;
use super::top;
use crate::cell::number::is_number;
use crate::{Error, ErrorKind, Excerpt, Finding, Format, Header, Result, limits};

/// Looks at the first line with values, which shows the separator and the width.
pub(super) fn layout(
    lines: &mut Lines<'_>,
    inputs: usize,
    outputs: Option<usize>,
) -> Result<Layout> {
    let mut first = String::new();
    let mut place = lines.here();
    while let Some(text) = lines.peek(&mut place, &Boundary::Line)? {
        if place.line > limits::BLANK_LINES as u64 {
            return Err(Error::new(&lines.file, limits::TOO_BLANK));
        } else if !text.trim().is_empty() {
            first = text;
            break;
        }
        lines.skip_to(place);
        place = lines.here();
    }
    let line = lines.here().line;
    let fail = |kind| lines.error(line, kind);
    let first = first.trim();
    let separator = separator(first);
    let cells = record::cells(first, separator).map_err(fail)?;
    let found = top::width(&cells);
    let may_be_one = inputs == 1 && outputs != Some(1);
    if may_be_one && found == 2 && separator.is_some() && is_number(first) {
        return Err(fail(ErrorKind::AmbiguousComma(Excerpt::new(first))));
    }
    let layout = Layout::new(header(&lines.file, line, inputs, outputs, found)?, separator);
    Ok(match (separator, outputs) {
        (None, Some(_)) => Layout { boundary: Boundary::Values(layout.least_cells), ..layout },
        _ => layout,
    })
}

/// Refuses a first line such as `+1 1:0.7 4:-0.3`, which would pass for a row of names.
pub(super) fn refuse_libsvm(lines: &mut Lines<'_>) -> Result<()> {
    let first = lines.peek(&mut lines.here(), &Boundary::Line)?.unwrap_or_default();
    let mut words = first.split('#').next().unwrap_or_default().split_whitespace().peekable();
    let has_label = words.next().is_some_and(|label| label.split(',').all(is_number));
    words.next_if(|word| word.starts_with("qid:"));
    let pairs = words.map(|word| word.split_once(':').filter(|pair| pair.1.parse::<f64>().is_ok()));
    let Some(pairs) = pairs.collect::<Option<Vec<_>>>().filter(|_| has_label) else {
        return Ok(());
    };
    let indices = Option::<Vec<u32>>::from_iter(pairs.iter().map(|pair| pair.0.parse().ok()));
    // `7 8:15 9:30` is a number and two times.
    let has_no_time = pairs.iter().any(|pair| pair.1.len() != 2);
    match has_no_time && indices.is_some_and(|indices| indices.is_sorted_by(|a, b| a < b)) {
        true => Err(lines.error(1, ErrorKind::OtherFormat("LIBSVM data", "convert it to CSV"))),
        false => Ok(()),
    }
}

/// Takes a first line of three counts, of rows, inputs and outputs, if the file is FANN's.
pub(super) fn fann_layout(
    lines: &mut Lines<'_>,
    format: Format,
    findings: &mut Vec<Finding>,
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
    let header = header(&lines.file, place.line - 1, inputs, Some(outputs), 0)?;
    lines.skip_to(place);
    findings.push(Finding::Fann { inputs, outputs });
    let (boundary, promised_rows) = (Boundary::Values(inputs + outputs), Some(rows));
    Ok(Some(Layout { boundary, promised_rows, ..Layout::new(header, None) }))
}

/// The header for rows of which the first, on this `line`, has `found` values.
pub(super) fn header(
    file: &str,
    line: u64,
    inputs: usize,
    outputs: Option<usize>,
    found: usize,
) -> Result<Header> {
    let (format, fail) = (Format::Text { inputs, outputs }, |kind| Error::new(file, kind));
    if inputs == 0 {
        return Err(fail(ErrorKind::NoInputs));
    }
    if outputs.is_none() && (1..inputs).contains(&found) {
        return Err(fail(ErrorKind::ShortRow { found, expected: inputs }).at_line(line));
    }
    let outputs = outputs.unwrap_or(found.saturating_sub(inputs));
    if inputs.saturating_add(outputs) > limits::COLUMNS {
        return Err(fail(limits::TOO_WIDE).at_line(line));
    }
    let names = |letter, count| (1..=count).map(move |index| format!("{letter}{index}"));
    let names = names('x', inputs).chain(names('y', outputs)).collect();
    Header::new(file, line, format, names)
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
