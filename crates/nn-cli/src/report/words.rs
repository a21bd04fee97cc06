//! Names and numbers as a reader wants them: short, and never rounded into something untrue.

use std::path::Path;

use nn_data::Kind;
use nn_model::insight::{Insight, Origin};
use nn_model::text::printable;

use crate::show::numbers;
pub use crate::show::numbers::{count, counted, defined, percent};

const LONGEST_NAME: usize = 120;

/// Unicode's isolates, which keep a name that is written from the right from taking its neighbours
/// along.
const ISOLATES: [char; 2] = ['\u{2068}', '\u{2069}'];

/// `text` with its control characters spelled out, but for those that [`name`] adds.
pub fn visible(text: &str) -> String {
    let shown =
        |c: char| if ISOLATES.contains(&c) { c.into() } else { printable(&String::from(c)) };
    text.chars().map(shown).collect()
}

/// A user's name for something, fit to stand in a sentence.
pub fn name(text: &str) -> String {
    let cut = text.char_indices().nth(LONGEST_NAME).map(|(end, _)| format!("{}…", &text[..end]));
    match printable(cut.as_deref().unwrap_or(text)) {
        text if text.is_empty() => "(blank)".into(),
        text if text.is_ascii() => text,
        text => format!("{}{text}{}", ISOLATES[0], ISOLATES[1]),
    }
}

/// A decision or a warning, whose users' text is already escaped and between backticks.
pub fn note(text: &str) -> String {
    let isolated = |(place, part): (usize, &str)| match place % 2 == 1 && !part.is_ascii() {
        true => format!("{}{part}{}", ISOLATES[0], ISOLATES[1]),
        false => part.into(),
    };
    Vec::from_iter(text.split('`').enumerate().map(isolated)).join("`")
}

/// A file without its folders, which are no business of whoever the page is passed on to.
pub fn file(path: &str) -> String {
    Path::new(path).file_name().map_or(path.into(), |name| name.to_string_lossy().into())
}

/// This many of an insight's rows, as in `342 held-out rows` and `2,000 of the 50,000 rows`.
pub fn rows(insight: &Insight, some: usize) -> String {
    let noun = match insight.origin() {
        Origin::Given => "row",
        Origin::HeldOut => "held-out row",
        Origin::Training => "training row",
    };
    let all = insight.evaluation().rows;
    let some = if some < all { format!("{} of the ", count(some)) } else { String::new() };
    some + &counted(all, noun)
}

/// To three digits, or all those before the point.
pub fn number(value: f64) -> String {
    to_place(value, place_of(value) - 2)
}

/// A cell of a table: to six digits, with no zeros at the end.
pub fn cell(value: f64, kind: Kind) -> String {
    let text = numbers::cell(value, kind, 6);
    if kind == Kind::Number { text.replace('-', "−") } else { text }
}

/// The power of ten of the first digit.
pub fn place_of(value: f64) -> i32 {
    if value.is_normal() { value.abs().log10().floor() as i32 } else { 0 }
}

/// With the digit for `10^place` as its last, or the units if those come later.
pub fn to_place(value: f64, place: i32) -> String {
    let digits = (place_of(value) - place).clamp(0, 15) as usize;
    match value.abs() {
        0.0 => "0".into(),
        size if (1e-4..1e9).contains(&size) || (size >= 1e9 && digits > 7 && size < 1e16) => {
            decimals(value, (-place).clamp(0, (15 - place_of(value)).max(0)) as usize)
        }
        size if size < 1e-4 && place >= -4 => decimals(value, (-place).max(0) as usize),
        _ => format!("{value:.digits$e}").replace('-', "−"),
    }
}

/// With separators between thousands, and no sign on a zero.
fn decimals(value: f64, decimals: usize) -> String {
    let mut text = format!("{:.decimals$}", value.abs());
    let units = text.find('.').unwrap_or(text.len());
    (1..units).rev().filter(|at| (units - at) % 3 == 0).for_each(|at| text.insert(at, ','));
    let is_negative = value < 0.0 && text.contains(|c| ('1'..='9').contains(&c));
    if is_negative { format!("−{text}") } else { text }
}

pub fn signed(text: String) -> String {
    let is_positive = !text.starts_with('−') && text.contains(|c| ('1'..='9').contains(&c));
    if is_positive { format!("+{text}") } else { text }
}

/// A score whose best is 1, with the digits to show that it falls short.
pub fn score(value: Option<f64>) -> String {
    defined(value, |value| match value {
        ..-1000.0 => number(value),
        0.999_999..1.0 => ">0.999999".into(),
        _ => decimals(value, (-place_of(1.0 - value)).max(3) as usize),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_three_digits_at_any_scale() {
        let shown = [0.0, 0.012345, -1234567.8, 12.345, 1.5e-7, -2.5e300].map(number);
        assert_eq!(shown, ["0", "0.0123", "−1,234,568", "12.3", "1.50e−7", "−2.50e300"]);
        assert_eq!(to_place(1e12 + 0.25, -2), "1,000,000,000,000.25");
        assert_eq!(to_place(-0.001, -1), "0.0");
        let cells = [2007.0, 39.1, 120000.0, 1e-9].map(|value| cell(value, Kind::Number));
        assert_eq!(cells, ["2007", "39.1", "120,000", "1e−9"]);
    }

    #[test]
    fn nearly_perfect_is_not_shown_as_perfect() {
        assert_eq!([1.0, 0.999_98].map(|value| score(Some(value))), ["1.000", "0.99998"]);
    }
}
