//! Numbers as text.

use std::fmt::{self, Write};

use arrayvec::ArrayString;

use super::words;
use crate::{Mark, Unit};

/// Displays an `f64` or `f32` in the fewest digits that read back as the same bits.
///
/// ```
/// use nn_data::Exact;
/// assert_eq!(format!("{} {} {}", Exact(3.0), Exact(0.05), Exact(1e-300)), "3 0.05 1e-300");
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Exact<F = f64>(pub F);

impl<F: Copy + Into<f64> + fmt::Display + fmt::LowerExp> fmt::Display for Exact<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = self.0.into().abs();
        let plain = size == 0.0 || (1e-5..1e16).contains(&size);
        if plain { write!(f, "{}", self.0) } else { write!(f, "{:e}", self.0) }
    }
}

/// From here on, different whole numbers share an `f64`.
pub(crate) const HUGE: f64 = (1_u64 << 53) as f64;

/// The most bytes in a number with signs or separators, and room for it with another exponent.
pub(crate) const LONGEST: usize = 64;
const ROOM: usize = LONGEST + 16;
type Digits = ArrayString<ROOM>;

/// Currencies that are written with letters.
const CURRENCIES: [&str; 30] = [
    "US$", "CA$", "AU$", "NZ$", "HK$", "R$", "A$", "C$", "USD", "EUR", "GBP", "JPY", "CNY", "INR",
    "CHF", "CAD", "AUD", "BRL", "SEK", "NOK", "DKK", "PLN", "kr.", "kr", "zł", "Kč", "Rs.", "Rs",
    "円", "元",
];

/// A cell that reads as a number, and how it is written.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Notation {
    /// The value, with a doubtful mark taken for a decimal one. It may not be finite.
    pub value: f64,
    /// The mark of a number that reads both ways, as `1,234` does and `0,234` or `1,23` do not.
    pub ambiguous: Option<Mark>,
    /// The decimal mark that the cell proves.
    pub shows: Option<Mark>,
    /// Whether it surely has thousands separators.
    pub grouped: bool,
    pub percent: bool,
    pub currency: Option<Unit>,
    /// Whether that comes before the digits, as in English.
    pub currency_leads: bool,
}

impl Notation {
    /// The number whose `value` has its doubtful mark taken for a thousands separator. It has six
    /// digits at most, so nothing is lost.
    pub fn as_thousands(&self, value: f64) -> f64 {
        if self.percent { (value * 1e5).round() / 1e2 } else { (value * 1e3).round() }
    }
}

pub(crate) fn is_number(cell: &str) -> bool {
    parse(&words::plain(cell)).is_some()
}

/// Whether `cell` starts with a letter of ASCII that is no part of a currency.
#[inline]
pub(crate) fn starts_as_word(cell: &str) -> bool {
    match cell.as_bytes() {
        [b'A'..=b'z', b'a'..=b'z', b'a'..=b'z', ..] => true,
        [b'A'..=b'z', ..] => !CURRENCIES.iter().any(|name| cell.starts_with(name)),
        _ => false,
    }
}

/// Rules out most words at once, and times and most dates.
#[inline]
pub(crate) fn may_be_number(cell: &str) -> bool {
    match cell.as_bytes() {
        _ if starts_as_word(cell) => false,
        // Of all notations, only `kr` and `Rs` end in a small letter.
        [.., b'a'..=b'q' | b't'..=b'z'] => false,
        [_, _, b':' | b'/', ..] | [_, _, _, _, b'-', _, _, b'-', ..] => false,
        bytes => bytes.iter().take(12).any(u8::is_ascii_digit),
    }
}

/// Reads a trimmed, [plain](words::plain) cell in any notation.
pub(crate) fn parse(cell: &str) -> Option<Notation> {
    may_be_number(cell).then(|| parse_plain(cell).or_else(|| parse_dressed(cell)))?
}

/// Reads a number as programs write it, with a decimal point or comma.
fn parse_plain(cell: &str) -> Option<Notation> {
    let bytes = cell.as_bytes();
    let (value, mark) = parse_float(bytes)?;
    let ambiguous = mark.filter(|_| reads_both_ways(bytes));
    Some(Notation {
        value,
        ambiguous,
        shows: mark.filter(|_| ambiguous.is_none()),
        ..Notation::default()
    })
}

fn parse_float(cell: &[u8]) -> Option<(f64, Option<Mark>)> {
    let mark = || cell.iter().find_map(|&byte| Mark::of(byte));
    if let Ok((value, length)) = fast_float2::parse_partial(cell) {
        match cell.get(length) {
            None => return Some((value, mark())),
            Some(b',' | b'D' | b'd') => {}
            Some(_) => return None,
        }
    }
    let (mut buffer, mark) = ([0; ROOM], mark());
    let usual = buffer.get_mut(..cell.len())?;
    for (at, (usual, &byte)) in usual.iter_mut().zip(cell).enumerate() {
        *usual = match byte {
            b',' => b'.',
            // Fortran writes `1.5D+02`, but `3D5` is a name.
            b'D' | b'd' if mark.is_some() || matches!(cell.get(at + 1), Some(b'+' | b'-')) => b'e',
            b'0'..=b'9' | b'.' | b'+' | b'-' | b'e' | b'E' => byte,
            _ => return None,
        };
    }
    Some((fast_float2::parse(usual).ok()?, mark))
}

/// Whether the one mark of a plain number stands where a thousands separator could.
#[inline]
fn reads_both_ways(number: &[u8]) -> bool {
    let Some((whole, [b'.' | b',', decimals @ ..])) = number.split_last_chunk::<4>() else {
        return false;
    };
    let ([b'-' | b'+', whole @ ..] | whole) = whole;
    matches!(whole, [b'1'..=b'9', ..])
        && whole.len() <= 3
        && decimals.iter().all(u8::is_ascii_digit)
}

/// Reads a number as spreadsheets show it, such as `($1,200.50)`, `−3 %` or `1'000`.
fn parse_dressed(cell: &str) -> Option<Notation> {
    const MINUS: [char; 3] = ['-', '\u{2212}', '\u{2013}'];
    if cell.len() > LONGEST {
        return None;
    }
    let (mut rest, mut negative) = (cell, None);
    let (mut percent, mut currency) = (false, None);
    // Signs come in any order, each once.
    while !matches!(rest.as_bytes(), [b'0'..=b'9', .., b'0'..=b'9']) {
        let bracketed = || rest.strip_prefix('(')?.strip_suffix(')');
        let minus = || rest.strip_prefix(MINUS).or_else(|| rest.strip_suffix('-'));
        let has_unit = percent || currency.is_some();
        rest = if let (None, Some(inner)) = (negative, bracketed().or_else(minus)) {
            negative = Some(true);
            inner
        } else if let (None, Some(inner)) = (negative, rest.strip_prefix('+')) {
            negative = Some(false);
            inner
        } else if !has_unit
            && let Some(inner) = rest.strip_suffix('%').or_else(|| rest.strip_prefix('%'))
        {
            percent = true;
            inner
        } else if !has_unit && let Some((sign, inner)) = strip_currency(rest) {
            currency = Some(sign);
            inner
        } else {
            break;
        }
        .trim();
    }
    // A minus at the end, as ledgers write it, needs decimals: `18-` is an age group.
    let is_range = cell.ends_with('-') && !cell.contains(['.', ',']);
    if is_range || !rest.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
        return None;
    }
    let ungrouped;
    let (digits, mut number) = match parse_plain(rest) {
        Some(number) => (rest, number),
        None => {
            let shows;
            (ungrouped, shows) = ungroup(rest)?;
            let value = fast_float2::parse(&*ungrouped).ok()?;
            (&*ungrouped, Notation { value, shows, grouped: true, ..Notation::default() })
        }
    };
    if percent {
        // Moving the exponent rounds once, where dividing by 100 would round twice.
        let (digits, exponent) = digits.split_once(['e', 'E']).unwrap_or((digits, "0"));
        let exponent = exponent.parse::<i32>().ok()?.checked_sub(2)?;
        let mut moved = Digits::from(digits).ok()?;
        match exponent {
            -2 => moved.push_str("e-2"),
            _ => write!(moved, "e{exponent}").ok()?,
        }
        number.value = parse_float(moved.as_bytes())?.0;
    }
    let value = if negative == Some(true) { -number.value } else { number.value };
    let is_digit = |c: char| c.is_ascii_digit();
    let currency_leads = currency.is_some_and(|sign| cell.find(sign) < cell.find(is_digit));
    let currency = currency.and_then(Unit::new);
    Some(Notation { value, percent, currency, currency_leads, ..number })
}

/// The currency at either end of `text`, and the rest.
fn strip_currency(text: &str) -> Option<(&str, &str)> {
    if let [b'$', b'0'..=b'9', ..] = text.as_bytes() {
        return Some(text.split_at(1));
    }
    let is_edge = |c: char| c.is_ascii_digit() || c.is_whitespace() || "+-−()".contains(c);
    // U+20A0 to U+20CF is Unicode's block of currency symbols.
    let is_sign = |c| "$£¥￥฿".contains(c) || ('\u{20a0}'..='\u{20cf}').contains(&c);
    let is_currency = |name: &str| name.parse().is_ok_and(is_sign) || CURRENCIES.contains(&name);
    let (first, last) = (text.split(is_edge).next()?, text.rsplit(is_edge).next()?);
    // The point in `$.50` belongs to the number.
    let first = if is_currency(first) { first } else { first.strip_suffix('.').unwrap_or(first) };
    if is_currency(first) {
        Some((first, &text[first.len()..]))
    } else {
        is_currency(last).then(|| (last, &text[..text.len() - last.len()]))
    }
}

/// A number with thousands separators as a plain one, and the decimal mark that it proves. Groups
/// have three digits, or, as in India, two before the last.
fn ungroup(text: &str) -> Option<(Digits, Option<Mark>)> {
    let separator = text.chars().find(|c| !c.is_ascii_digit())?;
    let implied = match separator {
        ',' => Some(Mark::Point),
        '.' => Some(Mark::Comma),
        ' ' | '\'' | '’' => None,
        _ => return None,
    };
    let (whole, mark, decimals) = match text.find(|c: char| !c.is_ascii_digit() && c != separator) {
        Some(at) => (&text[..at], Some(Mark::of(text.as_bytes()[at])?), &text[at + 1..]),
        None => (text, implied, ""),
    };
    let mut plain = Digits::new();
    // The size of the current group, and those of the groups between the first and the last.
    let (mut size, mut first, mut middle) = (0, None, None);
    for c in whole.chars() {
        if c != separator {
            plain.push(c);
            size += 1;
        } else if first.is_none() {
            first = Some(std::mem::take(&mut size));
        } else if *middle.get_or_insert(size) != std::mem::take(&mut size) {
            return None;
        }
    }
    let is_grouped = matches!((first, size), (Some(1..=3), 3))
        && !whole.starts_with('0')
        && matches!((middle, separator), (None | Some(3), _) | (Some(2), ','));
    plain.push('.');
    plain.push_str(decimals);
    (is_grouped && decimals.bytes().all(|byte| byte.is_ascii_digit())).then_some((plain, mark))
}
