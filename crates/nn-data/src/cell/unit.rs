//! Numbers with text around them: a unit, a currency or any other word.

use std::borrow::Cow;
use std::fmt;
use std::sync::LazyLock;

use arrayvec::ArrayString;
use hashbrown::HashSet;
use unicode_normalization::UnicodeNormalization;

use super::date;
use super::number::{self, Notation};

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
/// Letters that stand for such words.
const MULTIPLES: &str = "k K M B";
/// What a laboratory writes before a limit of detection, or anyone before an estimate.
pub const COMPARISONS: [char; 7] = ['<', '>', '=', '≤', '≥', '~', '≈'];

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

fn is_symbol(unit: &str) -> bool {
    fn key(symbol: &str) -> String {
        if symbol.len() > 1 { symbol.to_ascii_lowercase() } else { symbol.into() }
    }
    static KNOWN: LazyLock<HashSet<String>> =
        LazyLock::new(|| SYMBOLS.split(' ').map(key).collect());
    let unit = unit.replace('º', "°").replace(' ', "");
    factors(&unit).all(|it| KNOWN.contains(&key(it)) || KNOWN.contains(&key(singular(it))))
}

/// A cell that starts with a finite number.
pub(crate) struct Amount<'a> {
    pub number: Notation,
    /// A comparison such as `<`.
    before: &'a str,
    /// All that follows the number, with any space between.
    after: &'a str,
}

impl<'a> Amount<'a> {
    /// Reads a trimmed, [plain](super::words::plain) cell such as `12 kg`, `$59/mo`, `<2` or `7`.
    pub fn parse(cell: &'a str) -> Option<Self> {
        let rest = cell.trim_start_matches(COMPARISONS);
        let (before, rest) = (&cell[..cell.len() - rest.len()], rest.trim_start());
        // A currency and a sign may come first.
        let rest = Some(rest).filter(|rest| !number::starts_as_word(rest))?;
        let first_digit = rest.bytes().take(8).position(|byte| byte.is_ascii_digit())?;
        let end = |is_end: fn(&str, char) -> bool| {
            let mut chars = rest[first_digit..].char_indices().map(|(at, c)| (first_digit + at, c));
            chars.find(|&(at, c)| is_end(&rest[at..], c)).map_or(rest.len(), |(at, _)| at)
        };
        let starts_word = |onward: &str, c: char| match onward.as_bytes() {
            [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E' | b'd' | b'D', b'+' | b'-', ..] => false,
            _ => c.is_alphabetic() || matches!(c, '/' | '"' | '°' | '℃' | '℉' | '㎀'..='㏟'),
        };
        let up_to = |end: usize| {
            let digits = rest[..end].trim_end();
            let number = number::parse(digits).filter(|number| number.value.is_finite())?;
            Some(Self { number, before, after: &rest[digits.len()..] })
        };
        // The last is for such as `5+` and `2020-Q1`.
        up_to(rest.len())
            .or_else(|| up_to(end(starts_word)))
            .or_else(|| up_to(end(|_, c| !matches!(c, '0'..='9' | '.' | ','))))
    }

    /// Whether the cell is just a number, perhaps with a currency or a percent sign.
    pub fn is_number(&self) -> bool {
        self.before.is_empty() && self.after.is_empty()
    }

    pub fn is_comparison(&self) -> bool {
        !self.before.is_empty()
    }

    /// The text around the number as one: `$/mo` for `$59/mo`. A percent sign is no part of it.
    pub fn word(&self) -> Cow<'a, str> {
        match (self.before, self.number.currency) {
            ("", None) => self.after.trim_start().into(),
            (before, sign) => {
                format!("{before}{}{}", sign.as_ref().map_or("", Unit::as_str), self.after).into()
            }
        }
    }

    /// Whether the word could be a unit if many cells shared it, and is not rather part of a code.
    pub fn may_have_unit(&self) -> bool {
        let first =
            self.after.trim_start_matches([' ', '/']).split([' ', '/']).next().unwrap_or("");
        let is_rate = self.after.contains('/') && self.after.contains(char::is_lowercase);
        (self.after.starts_with(' ') || is_rate || self.number.value.fract() != 0.0)
            && self.before.is_empty()
            && first.starts_with(char::is_alphabetic)
            && !(is_among(NOT_UNITS, first) || is_among(MULTIPLES, first) || date::is_month(first))
    }

    /// Whether the word is a currency, or the symbol of a usual unit.
    pub fn has_symbol(&self) -> bool {
        self.before.is_empty() && (self.after.is_empty() || is_symbol(self.after.trim_start()))
    }

    /// Whether this cell alone shows the word to be a unit: it is a usual symbol, or any word after a
    /// space.
    pub fn has_unit(&self) -> bool {
        let unit = self.after.trim_start();
        let (word, is_spaced) = (singular(unit), unit.len() < self.after.len());
        let is_word = |word: &str| !word.is_empty() && word.chars().all(char::is_alphabetic);
        let may_be_unit = || {
            factors(word).all(is_word)
                && (word.len() > 1 || is_among(LETTERS, word))
                && !is_among(NOT_UNITS, word)
                && !date::is_month(word)
        };
        self.before.is_empty() && ((is_spaced && may_be_unit()) || is_symbol(unit))
    }
}
