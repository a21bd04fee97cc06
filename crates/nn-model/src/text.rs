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
    let text = if is_formula(text) { format!("'{}", printable(text)) } else { printable(text) };
    // Spreadsheets in many countries split at semicolons.
    if text.contains([separator, ';', '"']) {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text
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
