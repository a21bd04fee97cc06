//! Cells that can be read, but may not mean what they are read as.

use std::collections::HashSet;

use nn_data::{Excerpt, Labels};

use crate::encode::scale::Spread;
use crate::{Examples, Fault, Finding, Note, Result, Targets};

/// With fewer rows, nothing stands out.
const FEWEST_ROWS: usize = 30;

/// For a column of `names` that are nearly all numbers.
pub(crate) fn numbers_as_names(column: &str, names: &[String]) -> Option<Note> {
    let column = Excerpt::new(column);
    let filled = names.iter().filter(|name| !nn_data::is_missing(name));
    let (numbers, words): (Vec<_>, Vec<_>) = filled.partition(|name| name.parse::<f64>().is_ok());
    let word = Excerpt::new(words.first().filter(|_| numbers.len() >= 5 * words.len())?);
    Some(Finding::NumbersAsNames { column, word }.warning())
}

/// A number such as -999, which old programs write for a missing value.
#[derive(Clone, Copy)]
pub(crate) struct MissingCode {
    pub value: f64,
    /// Whether it is too far out to be taken for a true value. 999 may well be a price.
    pub is_clear: bool,
    /// Whether there are no others beside it, as 998 is beside 999 in many surveys.
    pub is_alone: bool,
}

impl MissingCode {
    /// One at an end of `range`, well apart from the other `values`.
    pub fn among(values: &[f64], range: [f64; 2]) -> Option<Self> {
        range.into_iter().filter(|&end| is_code(end)).find_map(|value| {
            let present = values.iter().copied().filter(|x| !x.is_nan());
            let (codes, rest): (Vec<_>, Vec<_>) = present.partition(|x| (x - value).abs() <= 3.0);
            let [least, greatest] = (rest.len() >= FEWEST_ROWS).then(|| Spread::of(&rest).range)?;
            let spans = (least - value).max(value - greatest) / (greatest - least);
            let is_far = spans > 1.0 || (value < 0.0 && least >= 0.0);
            // One value that repeats, far above many others, is no top tier of a few prices.
            let has_many =
                || HashSet::<u64>::from_iter(rest.iter().map(|x| x.to_bits())).len() > 20;
            let is_clear =
                value < 0.0 || spans > 10.0 || (spans > 3.0 && codes.len() >= 3 && has_many());
            let is_alone = codes.iter().all(|&code| code == value);
            (greatest > least && is_far).then_some(Self { value, is_clear, is_alone })
        })
    }

    /// For one that is kept as a number.
    pub fn warning(self, column: &str, values: &[f64]) -> Note {
        let cells = values.iter().filter(|&&x| x == self.value).count();
        Finding::SuspectedCode { column: Excerpt::new(column), cells, value: self.value }.warning()
    }
}

/// Nines, as in -99, 999 and -999.9; the null of well logs; or an end of the 16-bit integers.
fn is_code(value: f64) -> bool {
    let (whole, cents) = (value.abs().trunc(), (100.0 * value.abs().fract()).round());
    let is_nines = [99.0, 999.0, 9999.0, 99_999.0, 999_999.0].contains(&whole);
    (is_nines && [0.0, 90.0, 99.0].contains(&cents))
        || [-999.25, 32767.0, -32768.0].contains(&value)
}

/// A warning for each target that holds a [`MissingCode`], or an error for a clear one, unless
/// such values are `trusted`.
pub(crate) fn coded_targets(examples: &Examples, trusted: bool) -> Result<Vec<Note>> {
    let (Targets::Numbers(columns), mut notes) = (&examples.truth, Vec::new()) else {
        return Ok(Vec::new());
    };
    for (all, &column) in columns.iter().zip(&examples.columns) {
        let values = examples.rows.of(all);
        let Some(code) = MissingCode::among(&values, Spread::of(&values).range) else { continue };
        if code.is_clear && !trusted {
            let row = examples.rows.iter().find(|&row| all[row] == code.value);
            let fault = Fault::CodedTarget(code.value);
            return Err(examples.fault(row.expect("it was found there"), column, fault));
        }
        notes.push(code.warning(&examples.table.header().names()[column], &values));
    }
    Ok(notes)
}

/// For one of a target's `values` that makes up nearly all of its variance, and so of the loss.
pub(crate) fn wild_target(
    examples: &Examples,
    column: usize,
    values: &[f64],
    spread: Spread,
) -> Option<Note> {
    let deviations = |value: f64| (value - spread.scale.offset) / spread.scale.unit;
    let is_wild = |end: &f64| deviations(*end).powi(2) > 0.9 * values.len() as f64;
    let value = spread.range.into_iter().find(is_wild)?;
    let place = values.iter().position(|&it| it == value)?;
    let place = examples.place(examples.rows.get(place), column);
    let stands_out = values.len() >= FEWEST_ROWS && spread.scale.unit > 0.0;
    stands_out.then(|| Finding::OutlyingTarget { place, value }.warning())
}

/// For classes of a single row, where those are the exception.
pub(crate) fn lone_classes(examples: &Examples, labels: &Labels) -> Option<Note> {
    let mut counts = vec![0; labels.names.len()];
    examples.rows.iter().for_each(|row| counts[labels.codes[row] as usize] += 1);
    let lone = labels.names.iter().zip(counts).filter(|(_, count)| *count == 1);
    let lone = Vec::from_iter(lone.map(|(name, _)| name.clone()));
    let stands_out = examples.rows.len() >= FEWEST_ROWS.max(10 * labels.names.len());
    (stands_out && !lone.is_empty()).then(|| Finding::LoneClasses(lone).warning())
}
