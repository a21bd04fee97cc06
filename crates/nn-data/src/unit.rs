//! The unit or currency of a column's numbers.

use std::fmt;
use std::sync::LazyLock;

use arrayvec::ArrayString;
use hashbrown::HashSet;
use unicode_normalization::UnicodeNormalization;

use crate::date;
use crate::number::{self, Number};

/// Units that may touch their number. In a longer one, letter case is free.
const SYMBOLS: &str = "g m s h l L V W \" ° °C °F ℃ ℉ Ω \
    kg mg µg μg ug mcg ng lb oz km cm mm µm μm um nm in ft yd mi ha ㎏ ㎎ ㎞ ㎝ ㎜ ㎡ sqm sqft \
    ml cl dl µl μl cc gal ms µs μs ns sec min hr day wk week mo month yr year \
    mph kph kmh mpg rpm bpm fps Hz kHz MHz GHz kW MW GW Wh kWh MWh GWh hp kV mV mA mAh Ah kJ MJ \
    cal kcal Pa hPa kPa MPa bar mbar psi atm mmHg kN dB ppm ppb mol mmol IU lux \
    kB MB GB TB KiB MiB GiB TiB kbps Mbps Gbps px dpi pc pt deg \
    г кг м см мм км л мл 歳 才 岁 個 个 人 件 回 秒 分 時間 公斤 克 米";
/// Units that need a space before them, since `3A`, `12C` and `4K` are names.
const LETTERS: &str = "A C F J K N d t";
/// Words that follow a number and are no unit.
const NOT_UNITS: &str =
    "am pm st nd rd th thousand million billion trillion mn mio mln bn mrd lakh crore";

/// The unit or currency that a column's numbers are in, as the file spelled it.
///
/// ```
/// use nn_data::{Format, Reader, Table};
///
/// let table = Table::read(Reader::new(&b"mass\n12 kg\n3.5kg\n"[..], "data", Format::Csv)?)?;
/// let reading = table.reading(0);
/// assert_eq!(reading.unit.unwrap().as_str(), "kg");
/// assert_eq!(*table.values(0, reading)?.values, [12.0, 3.5]);
/// # Ok::<(), nn_data::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct Unit(ArrayString<32>);

impl Unit {
    /// `None` if `text` is too long for a unit.
    pub(crate) fn new(text: &str) -> Option<Self> {
        ArrayString::from(text).ok().map(Self)
    }

    /// The spelling, such as `kg` or `$`.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether `other` is this unit, as `Lbs.` is `lb` and `℃` is `°C`.
    #[inline]
    pub(crate) fn is(&self, other: &str) -> bool {
        self.as_str() == other || folded(self.as_str()) == folded(other)
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// A spelling that is the same for all those of one unit. The case of some letters tells milli from
/// mega, and bits from bytes.
fn folded(unit: &str) -> String {
    let unit = String::from_iter(singular(unit).replace('º', "°").nfkc().filter(|c| *c != ' '));
    let first = factors(&unit).next().unwrap_or_default();
    let is_everyday = is_among("ml mm mg min mi mo mph mpg mmhg", first) || first.len() > 4;
    let mega = if first.starts_with('M') && !is_everyday { "M" } else { "" };
    let is_data = is_among("kb mb gb tb kbp mbp gbp", first);
    let bytes = if is_data && first.contains('B') { "B" } else { "" };
    format!("{mega}{bytes}{}", unit.to_lowercase())
}

/// `unit` without a full stop or the ending of an English plural.
fn singular(unit: &str) -> &str {
    let unit = unit.strip_suffix('.').unwrap_or(unit);
    let is_stem = |stem: &&str| stem.len() > 1 && stem.bytes().all(|b| b.is_ascii_alphabetic());
    let sibilant =
        unit.strip_suffix("es").filter(|stem| stem.ends_with("ch") || stem.ends_with('x'));
    sibilant.or(unit.strip_suffix(['s', 'S'])).filter(is_stem).unwrap_or(unit)
}

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ')
        .any(|known| known == word || (word.len() > 1 && known.eq_ignore_ascii_case(word)))
}

/// The factors of a unit such as `kg/m³`, without their powers.
fn factors(unit: &str) -> impl Iterator<Item = &str> {
    unit.split(['/', '·']).map(|factor| factor.strip_suffix(['2', '3', '²', '³']).unwrap_or(factor))
}

/// Whether `unit` is one of the usual ones, and not just some word.
pub(crate) fn is_usual(unit: &str) -> bool {
    is_symbol(unit) || is_among(LETTERS, unit)
}

fn is_symbol(unit: &str) -> bool {
    fn key(symbol: &str) -> String {
        if symbol.len() > 1 { symbol.to_ascii_lowercase() } else { symbol.into() }
    }
    static KNOWN: LazyLock<HashSet<String>> =
        LazyLock::new(|| SYMBOLS.split(' ').map(key).collect());
    let unit = unit.replace('º', "°").replace(' ', "");
    factors(&unit).all(|it| KNOWN.contains(&key(it)) || KNOWN.contains(&key(singular(it))))
}

/// Whether a number is an amount of `unit`, which it touches unless it `is_spaced`.
fn is_unit(unit: &str, is_spaced: bool) -> bool {
    let is_word = |word: &str| !word.is_empty() && word.chars().all(char::is_alphabetic);
    let word = singular(unit);
    let may_be_unit = || {
        factors(word).all(is_word)
            && (word.len() > 1 || is_among(LETTERS, word))
            && !is_among(NOT_UNITS, word)
            && !date::is_month(word)
    };
    (is_spaced && may_be_unit()) || is_symbol(unit)
}

/// Reads cells such as `12 kg`. It remembers the last unit, which most cells of a column share.
#[derive(Default)]
pub(crate) struct Amounts<'a> {
    /// The text after the number, and whether that was a unit.
    last: (&'a str, bool),
}

impl<'a> Amounts<'a> {
    /// The finite number in a trimmed cell, and the unit after it.
    pub fn parse(&mut self, cell: &'a str) -> Option<(Number<'a>, &'a str)> {
        let is_exponent =
            |rest: &str| matches!(rest.as_bytes(), [b'e' | b'E', b'0'..=b'9' | b'+' | b'-', ..]);
        let starts_unit = |&(at, c): &(usize, char)| {
            (c.is_alphabetic() || matches!(c, '"' | '°' | '℃' | '℉' | '\u{3380}'..='\u{33df}'))
                && !is_exponent(&cell[at..])
        };
        let (start, _) = cell.char_indices().find(starts_unit).filter(|(at, _)| *at > 0)?;
        let (digits, unit) = (cell[..start].trim_end(), &cell[start..]);
        Unit::new(unit)?;
        let (number, after) = (number::parse(digits)?, &cell[digits.len()..]);
        if after != self.last.0 {
            self.last = (after, is_unit(unit, after.len() > unit.len()));
        }
        let is_bare = number.value.is_finite() && !number.percent && number.currency.is_none();
        (self.last.1 && is_bare).then_some((number, unit))
    }
}
