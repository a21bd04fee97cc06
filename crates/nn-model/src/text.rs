//! Users' text, written so that it stays text in a terminal or a spreadsheet.

/// `text` with its control characters, line separators and changes of writing direction spelled out,
/// so that it can neither steer a terminal nor reorder the text around it.
///
/// ```
/// assert_eq!(nn_model::text::printable("\u{1b}[2Jé\u{202e}"), r"\u{1b}[2Jé\u{202e}");
/// ```
pub fn printable(text: &str) -> String {
    let mut shown = String::new();
    for c in text.chars() {
        if steers(c) { shown.extend(c.escape_debug()) } else { shown.push(c) }
    }
    shown
}

/// Whether [`printable`] spells `c` out.
pub fn steers(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// A label or a name as a cell, quoted if need be, that a spreadsheet will not run.
pub fn cell(text: &str, separator: char) -> String {
    quoted(text, printable(text), separator)
}

/// As [`cell`], for text that is copied from a file: its tabs and line breaks stay.
pub(crate) fn kept_cell(text: &str, separator: char) -> String {
    // A carriage return on its own would write over the line in a terminal.
    let lines = text.split_inclusive(['\n', '\t']).map(|line| {
        let end = ["\r\n", "\n", "\t"].iter().find_map(|end| line.strip_suffix(end));
        let body = end.unwrap_or(line);
        printable(body) + &line[body.len()..]
    });
    quoted(text, lines.collect(), separator)
}

fn quoted(text: &str, mut shown: String, separator: char) -> String {
    if is_formula(text) {
        shown.insert(0, '\'');
    }
    // Spreadsheets in many countries split at semicolons.
    if shown.contains([separator, ';', '"', '\n', '\t']) {
        format!("\"{}\"", shown.replace('"', "\"\""))
    } else {
        shown
    }
}

/// Labels such as `-1`, `+/-` and `-ve` start as formulas do, but can call and compute nothing.
fn is_formula(text: &str) -> bool {
    let text = text.trim_start();
    let Some(rest) = text.strip_prefix(['=', '@', '+', '-']) else { return false };
    let is_words = || rest.chars().all(|c| c.is_alphanumeric() || " .,_%".contains(c));
    let is_signed = text.starts_with(['+', '-']) && (is_words() || text.parse::<f64>().is_ok());
    rest.contains(char::is_alphanumeric) && !is_signed
}
