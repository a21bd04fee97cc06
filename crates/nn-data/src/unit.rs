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
/// Letters that stand for thousands or more, as in `$5M`.
const MULTIPLES: &str = "k K m M b B";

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

    /// The spelling, such as `kg`, `$`, or `$/mo` for cells like `$59/mo`.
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
    let unit = String::from_iter(unit.split(' ').map(singular)).replace('º', "°");
    let unit = String::from_iter(unit.nfkc());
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
    let irregular =
        [("people", "person"), ("feet", "foot"), ("children", "child"), ("stories", "story")];
    if let Some((_, one)) = irregular.iter().find(|(many, _)| many.eq_ignore_ascii_case(unit)) {
        return one;
    }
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

/// The finite number in a trimmed cell, and all that follows it, with any space between.
fn split(cell: &str) -> Option<(Number<'_>, &str)> {
    let is_exponent =
        |rest: &str| matches!(rest.as_bytes(), [b'e' | b'E', b'0'..=b'9' | b'+' | b'-', ..]);
    let starts_unit = |&(at, c): &(usize, char)| {
        (c.is_alphabetic() || matches!(c, '/' | '"' | '°' | '℃' | '℉' | '\u{3380}'..='\u{33df}'))
            && !is_exponent(&cell[at..])
    };
    // A currency and a sign may come first.
    let first_digit = cell.bytes().take(8).position(|byte| byte.is_ascii_digit())?;
    let (start, _) = cell.char_indices().skip_while(|it| it.0 < first_digit).find(starts_unit)?;
    Unit::new(&cell[start..])?;
    let digits = cell[..start].trim_end();
    let number = number::parse(digits).filter(|number| number.value.is_finite())?;
    Some((number, &cell[digits.len()..]))
}

/// The text around a number as one unit: `$/mo` for `$59/mo`.
fn phrase(number: &Number, after: &str) -> Option<Unit> {
    Unit::new(format!("{}{after}", number.currency.unwrap_or_default()).trim_start())
}

/// The text around the number in most of `cells`, such as `fl oz`, unless they look like codes, or
/// it starts with a word that is no unit.
pub(crate) fn shared_phrase(cells: &[&str]) -> Option<Unit> {
    let parts = Vec::from_iter(cells.iter().filter_map(|cell| split(cell)));
    let phrases = Vec::from_iter(parts.iter().filter_map(|(number, after)| phrase(number, after)));
    let is_amount = |(number, after): &&(Number, &str)| {
        let word = after.trim_start_matches([' ', '/']).split([' ', '/']).next().unwrap_or("");
        let is_rate = after.contains('/') && after.contains(char::is_lowercase);
        (after.starts_with(' ') || is_rate || number.value.fract() != 0.0)
            && word.starts_with(char::is_alphabetic)
            && !is_among(NOT_UNITS, word)
            && !is_among(MULTIPLES, word)
            && !date::is_month(word)
    };
    let is_shared = |unit: &Unit| {
        2 * phrases.iter().filter(|other| unit.is(other.as_str())).count() > cells.len()
    };
    parts
        .iter()
        .filter(is_amount)
        .filter_map(|(number, after)| phrase(number, after))
        .find(is_shared)
}

/// Reads cells such as `12 kg`. It remembers the last unit, which most cells of a column share.
#[derive(Default)]
pub(crate) struct Amounts<'a> {
    /// The column's unit, which may be a [`phrase`].
    own: Option<&'a Unit>,
    /// The currency, whether there was a percent sign, and the text after the number.
    last: (Option<&'a str>, bool, &'a str),
    last_unit: Option<&'a str>,
}

impl<'a> Amounts<'a> {
    pub fn with(own: Option<&'a Unit>) -> Self {
        Self { own, ..Self::default() }
    }

    /// The finite number in a trimmed cell, and its unit.
    pub fn parse(&mut self, cell: &'a str) -> Option<(Number<'a>, &'a str)> {
        let (number, after) = split(cell)?;
        let around = (number.currency, number.percent, after);
        if around != self.last {
            (self.last, self.last_unit) = (around, self.unit(&number, after));
        }
        Some((number, self.last_unit?))
    }

    fn unit(&self, number: &Number<'a>, after: &'a str) -> Option<&'a str> {
        let unit = after.trim_start();
        if !number.percent && number.currency.is_none() && is_unit(unit, after.len() > unit.len()) {
            return Some(unit);
        }
        let own = self.own?;
        if phrase(number, after).is_some_and(|phrase| own.is(phrase.as_str())) {
            return Some(own.as_str());
        }
        // Beside `$59/mo`, both `£59/mo` and `$59/yr` are in another unit, and no strays.
        let currency = number.currency.filter(|_| own.as_str().contains(['/', ' ']))?;
        Some(if own.as_str().starts_with(currency) { unit } else { currency })
    }
}
