//! Dates in the pattern that an attribute declares, which is one of Java's.

use jiff::fmt::strtime;

use crate::cell::date;

/// The pattern for `strptime`, if it has such fields. Without one, dates are read as text is.
pub(super) fn translate(mut java: &str) -> Option<String> {
    let (mut pattern, mut is_quoted) = (String::new(), false);
    while let Some(letter) = java.chars().next() {
        let (run, rest) = java.split_at(java.len() - java.trim_start_matches(letter).len());
        java = rest;
        pattern += match (letter, run.len()) {
            ('\'', count) => {
                is_quoted ^= count % 2 == 1;
                &run[..count / 2]
            }
            ('%', _) => return None,
            _ if is_quoted || !letter.is_ascii_alphabetic() => run,
            ('y', 2) => "%y",
            ('y', _) => "%Y",
            ('M', ..=2) => "%m",
            ('M', 3) => "%b",
            ('M', _) => "%B",
            ('d', _) => "%d",
            ('E', ..=3) => "%a",
            ('E', _) => "%A",
            ('H', _) => "%H",
            ('h', _) => "%I",
            ('a', _) => "%p",
            ('m', _) => "%M",
            ('s', _) => "%S",
            ('S', 3) => "%f",
            ('X', 3) => "%:z",
            ('Z' | 'X', _) => "%z",
            _ => return None,
        };
    }
    Some(pattern)
}

/// The days since 1970 of a `cell` that fits `pattern`.
pub(super) fn parse(pattern: &str, cell: &str) -> Option<f64> {
    let fields = strtime::parse(pattern, cell).ok()?;
    let time = fields.to_time().ok()?;
    let offset = fields.offset().map_or(0, |offset| offset.seconds());
    let minutes = 60 * i32::from(time.hour()) + i32::from(time.minute());
    let nanos = f64::from(time.second()) * 1e9 + f64::from(time.subsec_nanosecond());
    let seconds = f64::from(60 * minutes - offset) + nanos / 1e9;
    date::since_1970(fields.year()?, fields.month()?, fields.day().unwrap_or(1), seconds)
}
