//! The words for missing, true and false.

const MISSING: [&str; 17] = [
    "", "na", "n/a", "n.a.", "n.a", "<na>", "#na", "nat", "null", "(null)", "none", "nil", "\\n",
    "?", "-", "--", ".",
];
/// Besides what parses as such: spellings of Java, older Windows programs and typography.
const NOT_FINITE: [&str; 6] = ["∞", "1.#inf", "1.#ind", "1.#qnan", "nan(ind)", "nan%"];
/// Excel's error values in English, and the commonest in German, French and Spanish.
const FORMULA_ERRORS: [&str; 20] = [
    "#N/A",
    "#DIV/0!",
    "#VALUE!",
    "#REF!",
    "#NAME?",
    "#NUM!",
    "#NULL!",
    "#SPILL!",
    "#CALC!",
    "#ERROR!",
    "#FIELD!",
    "#GETTING_DATA",
    "#NV",
    "#WERT!",
    "#BEZUG!",
    "#ZAHL!",
    "#VALEUR!",
    "#N/D",
    "#¡DIV/0!",
    "#¡VALOR!",
];

/// Why a cell has no value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Gap {
    Missing,
    NotFinite,
    FormulaError,
    /// It is not of the column's kind.
    Stray,
}

impl Gap {
    /// The gap that a trimmed cell spells, which is never [`Self::Stray`].
    pub fn of(cell: &str) -> Option<Self> {
        let among = |words: &[&str], cell: &str| words.iter().any(|w| w.eq_ignore_ascii_case(cell));
        if among(&MISSING, cell) || matches!(cell, "–" | "—") {
            Some(Self::Missing)
        } else if among(&FORMULA_ERRORS, cell) || cell.bytes().all(|b| b == b'#') && cell.len() > 2
        {
            Some(Self::FormulaError)
        } else {
            let overflows = cell.parse::<f64>().is_ok_and(|value| !value.is_finite());
            let unsigned = cell.strip_prefix(['-', '+']).unwrap_or(cell);
            (overflows || among(&NOT_FINITE, unsigned)).then_some(Self::NotFinite)
        }
    }
}

/// Whether `cell` means "no value" among numbers, booleans or dates.
///
/// ```
/// assert!(["", "NA", " n/a", "?", "#DIV/0!", "-Inf"].into_iter().all(nn_data::is_missing));
/// ```
pub fn is_missing(cell: &str) -> bool {
    Gap::of(cell.trim()).is_some()
}

/// The truth that a trimmed cell spells.
pub(crate) fn boolean(cell: &str) -> Option<bool> {
    let among = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(cell));
    // Spreadsheets in German, French and Spanish save their own words.
    if among(&["true", "yes", "t", "y", "wahr", "vrai", "verdadero"]) {
        Some(true)
    } else {
        among(&["false", "no", "f", "n", "falsch", "faux", "falso"]).then_some(false)
    }
}
