//! The words for missing, true and false, and characters that are typed in more than one way.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

const MISSING: [&str; 17] = [
    "", "na", "n/a", "n.a.", "n.a", "<na>", "#na", "nat", "null", "(null)", "none", "nil", "\\n",
    "?", "-", "--", ".",
];
/// Besides what parses as such: spellings of Java, older Windows programs and typography.
const NOT_FINITE: [&str; 6] = ["∞", "1.#inf", "1.#ind", "1.#qnan", "nan(ind)", "nan%"];
/// The errors of formulas that do not end in `!` or `?`, in English, German and Spanish.
const FORMULA_ERRORS: [&str; 4] = ["#N/A", "#GETTING_DATA", "#NV", "#N/D"];
/// Spreadsheets in German, French and Spanish save their own words.
const TRUE: [&str; 7] = ["true", "yes", "t", "y", "wahr", "vrai", "verdadero"];
const FALSE: [&str; 7] = ["false", "no", "f", "n", "falsch", "faux", "falso"];

/// Why a cell has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    /// It is blank, or says so.
    Missing,
    /// It is an infinity or NaN.
    NotFinite,
    /// It is the error of a spreadsheet's formula.
    FormulaError,
    /// It is not of the column's kind.
    Stray,
}

impl Gap {
    /// The gap that a trimmed cell spells, which is never [`Self::Stray`].
    pub(crate) fn of(cell: &str) -> Option<Self> {
        // Of the cells that end in a digit, only a number that overflows is a gap, and that takes
        // an exponent or over 300 digits.
        if cell.ends_with(|c: char| c.is_ascii_digit())
            && cell.len() < 300
            && !cell.bytes().any(|byte| byte.eq_ignore_ascii_case(&b'e'))
        {
            return None;
        }
        let among = |words: &[&str], cell: &str| words.iter().any(|w| w.eq_ignore_ascii_case(cell));
        if among(&MISSING, cell) || matches!(cell, "–" | "—") {
            Some(Self::Missing)
        } else if among(&FORMULA_ERRORS, cell) || is_formula_error(cell) {
            Some(Self::FormulaError)
        } else {
            let overflows = cell.parse::<f64>().is_ok_and(|value| !value.is_finite());
            let unsigned = cell.strip_prefix(['-', '+']).unwrap_or(cell);
            (overflows || among(&NOT_FINITE, unsigned)).then_some(Self::NotFinite)
        }
    }
}

/// Whether `cell` is like `#DIV/0!` or `#NAME?` in any language, or the `###` of a narrow column.
fn is_formula_error(cell: &str) -> bool {
    let Some(rest) = cell.strip_prefix('#') else { return false };
    let is_name = |name: &str| {
        name.len() > 2 && name.chars().all(|c| c.is_alphabetic() || "/0¡¿".contains(c))
    };
    rest.strip_suffix(['!', '?']).is_some_and(is_name)
        || (rest.len() > 1 && rest.bytes().all(|byte| byte == b'#'))
}

/// Whether `cell` means "no value" among numbers, booleans or dates.
///
/// ```
/// assert!(["", "NA", " n/a", "?", "#DIV/0!", "-Inf"].into_iter().all(nn_data::is_missing));
/// ```
pub fn is_missing(cell: &str) -> bool {
    Gap::of(&plain(cell.trim())).is_some()
}

/// The usual texts for which [`is_missing`] holds, in any letter case.
///
/// ```
/// assert!(nn_data::missing_words().all(nn_data::is_missing));
/// ```
pub fn missing_words() -> impl Iterator<Item = &'static str> {
    let others = ["–", "—", "NaN", "-nan", "inf", "+inf", "-inf", "infinity", "-infinity"];
    let errors = ["#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"];
    MISSING.into_iter().chain(others).chain(NOT_FINITE).chain(FORMULA_ERRORS).chain(errors)
}

/// The words that a column of booleans takes in any letter case, each with its truth. It also takes
/// the numbers 0 and 1.
///
/// ```
/// assert!(nn_data::boolean_words().any(|word| word == ("wahr", true)));
/// ```
pub fn boolean_words() -> impl Iterator<Item = (&'static str, bool)> {
    FALSE.map(|word| (word, false)).into_iter().chain(TRUE.map(|word| (word, true)))
}

/// The truth that a trimmed cell spells.
pub(crate) fn boolean(cell: &str) -> Option<bool> {
    if !cell.starts_with(char::is_alphabetic) {
        return None;
    }
    boolean_words().find_map(|(word, truth)| word.eq_ignore_ascii_case(cell).then_some(truth))
}

/// `cell` with plain spaces for those that do not break, and with the usual width for the letters,
/// digits and kana of East Asian keyboards. Wide punctuation is right among Chinese or Japanese
/// words, so there it changes only within a number.
#[inline]
pub(crate) fn plain(cell: &str) -> Cow<'_, str> {
    if cell.is_ascii() { cell.into() } else { plain_unicode(cell) }
}

fn plain_unicode(cell: &str) -> Cow<'_, str> {
    let is_space = |c| matches!(c, '\u{a0}' | '\u{2009}' | '\u{202f}' | '\u{3000}');
    let is_variant = |c| is_space(c) || matches!(c, '！'..='～' | 'ｦ'..='ﾟ');
    if !cell.contains(is_variant) {
        return cell.into();
    }
    let has_script =
        cell.contains(|c: char| c.is_alphabetic() && !matches!(c, 'A'..='z' | 'Ａ'..='ｚ'));
    let (mut plain, mut chars) = (String::with_capacity(cell.len()), cell.chars().peekable());
    while let Some(c) = chars.next() {
        let is_in_number =
            "．，－＋／：".contains(c) && chars.peek().is_some_and(|it| it.is_numeric());
        if is_variant(c) && (!has_script || c.is_alphanumeric() || is_space(c) || is_in_number) {
            plain.extend(c.nfkc());
        } else {
            plain.push(c);
        }
    }
    if plain == cell { cell.into() } else { plain.into() }
}
