//! Dates as text.
//!
//! jiff checks the calendar and counts the days. Its parsers each want one known pattern, so the
//! fields are found here.

use jiff::civil::{self, Date};

use crate::DateOrder;
use crate::time::{self, two_digits, whole};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// A cell that is a date under at least one order.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dates {
    /// Days since 1970-01-01 under each [`DateOrder`], or NaN.
    days: [f64; 3],
    /// The orders that the cell leaves open, a bit for each.
    pub open: u8,
    /// Whether points set off the fields, as they do where the day comes first.
    pub dotted: bool,
}

/// The value of [`Dates::open`] that says nothing.
pub(crate) const ANY_ORDER: u8 = 0b111;
const YEAR_FIRST: u8 = 1 << DateOrder::Ymd as u8;

impl Dates {
    pub fn under(&self, order: DateOrder) -> f64 {
        self.days[order as usize]
    }

    /// Leaves open that the year comes first, if it could.
    pub fn allow_year_first(&mut self) {
        self.open |= if self.under(DateOrder::Ymd).is_nan() { 0 } else { YEAR_FIRST };
    }

    /// The value on which the orders in `open` agree, or else those that the cell leaves open.
    pub fn agreed(&self, open: u8) -> Option<f64> {
        let open = if open == 0 { self.open } else { open };
        let mut days = (0..3).filter(|order| open >> order & 1 == 1).map(|order| self.days[order]);
        days.next().filter(|&first| days.all(|other| other == first))
    }
}

/// Whether `dates` lie closest together with the year first. Taken for years, the days of a month
/// spread over decades.
pub(crate) fn hint_at_year_first(dates: &[Option<Dates>]) -> bool {
    let [dmy, mdy, ymd] = DateOrder::ALL.map(|order| {
        let days = dates.iter().flatten().map(|date| date.under(order));
        let span = days.clone().fold(f64::MIN, f64::max) - days.clone().fold(f64::MAX, f64::min);
        if days.clone().any(f64::is_nan) { f64::INFINITY } else { span }
    });
    ymd < dmy.min(mdy)
}

/// Reads a trimmed cell.
pub(crate) fn parse(cell: &str) -> Option<Dates> {
    if !(6..=64).contains(&cell.len()) {
        return None;
    }
    let sure = |days: f64| Dates { days: [days; 3], open: ANY_ORDER, dotted: false };
    if let Some(days) = parse_iso(cell) {
        return Some(sure(days));
    }
    let (date, seconds) = match cell.find(':') {
        None => (cell, 0.0),
        Some(colon) => {
            let before = cell[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
            (
                before.strip_suffix(['T', ' '])?.trim_end_matches([' ', ',']),
                time::seconds(&cell[before.len()..], 23)?,
            )
        }
    };
    let days = |year: &str, month: i8, day: &str| {
        let year = match (year.len(), whole::<i16>(year)?) {
            // The century is that of POSIX.
            (2, year @ 69..) => 1900 + year,
            (2, year) => 2000 + year,
            (4, year) => year,
            _ => return None,
        };
        since_1970(year, month, whole(day).filter(|_| day.len() <= 2)?, seconds)
    };
    if date.len() == 8 && whole::<u32>(date).is_some() {
        return days(&date[..4], whole(&date[4..6])?, &date[6..]).map(sure);
    }
    if let Some((year, rest)) = date.strip_suffix('日').and_then(|date| date.split_once('年')) {
        let (month, day) = rest.split_once('月').filter(|_| year.len() == 4)?;
        return days(year, whole(month)?, day).map(sure);
    }
    let mut fields = date.split(['-', '/', '.', ' ', ',']).filter(|field| !field.is_empty());
    let mut first = fields.next()?;
    if position(&WEEKDAYS, first).is_some() {
        first = fields.next()?;
    }
    let (second, third, None) = (fields.next()?, fields.next(), fields.next()) else { return None };
    let month = |name| position(&MONTHS, name).map(|index| index as i8 + 1);
    let number = |field: &str| whole::<i8>(field).filter(|_| field.len() <= 2);
    let Some(third) = third else {
        // A month stands for its first day.
        let (year, month) = match month(first) {
            Some(month) => (second, month),
            None if date.len() == 7 && date.contains('-') => (first, number(second)?),
            None => return None,
        };
        return days(year, month, "1").filter(|_| year.len() == 4).map(sure);
    };
    match (month(first), month(second)) {
        (Some(month), _) => return days(third, month, strip_ordinal(second)).map(sure),
        (_, Some(month)) if first.len() == 4 && whole::<i16>(first).is_some() => {
            return days(first, month, third).map(sure);
        }
        (_, Some(month)) => return days(third, month, strip_ordinal(first)).map(sure),
        _ => {}
    }
    let separator = *date.as_bytes().get(first.len()).filter(|byte| b"-/.".contains(byte))?;
    if !date.starts_with(first) || date.bytes().filter(|&byte| byte == separator).count() < 2 {
        return None;
    }
    if first.len() == 4 {
        return days(first, number(second)?, third).map(sure);
    }
    // `1.2.10` is a version.
    if separator == b'.' && third.len() == 2 && first.len() + second.len() < 4 {
        return None;
    }
    let found = [(third, second, first), (third, first, second), (first, second, third)]
        .map(|(year, month, day)| days(year, number(month)?, day));
    let mut open = (0..3).map(|order| u8::from(found[order].is_some()) << order).sum::<u8>();
    // A short year comes first in `24-03-15`, but seldom between slashes or points.
    if separator != b'-' && open != YEAR_FIRST {
        open &= !YEAR_FIRST;
    }
    let days = found.map(|days| days.unwrap_or(f64::NAN));
    (open != 0).then_some(Dates { days, open, dotted: separator == b'.' })
}

/// A quick way for `2024-03-25 18:00:00`, since a column of these may differ in every row.
fn parse_iso(cell: &str) -> Option<f64> {
    let [a, b, c, d, b'-', e, f, b'-', g, h, b' ' | b'T', b'0'..=b'9', _, b':', ..] =
        *cell.as_bytes()
    else {
        return None;
    };
    let year = 100 * i16::from(two_digits(a, b)?) + i16::from(two_digits(c, d)?);
    since_1970(year, two_digits(e, f)?, two_digits(g, h)?, time::seconds(&cell[11..], 23)?)
}

/// The days of a number such as 20240325. Outside the years 1900 to 2099 it is more likely a
/// placeholder, as 99991231 is.
#[inline]
pub(crate) fn compact(number: f64) -> Option<f64> {
    let digits = Some(number as u32).filter(|&it| f64::from(it) == number)?;
    let year = Some(digits / 10_000).filter(|year| (1900..2100).contains(year))?;
    since_1970(year as i16, (digits / 100 % 100) as i8, (digits % 100) as i8, 0.0)
}

#[inline]
fn since_1970(year: i16, month: i8, day: i8, seconds: f64) -> Option<f64> {
    let midnight = Date::new(year, month, day).ok()?.duration_since(civil::date(1970, 1, 1));
    Some((midnight.as_secs() as f64 + seconds) / 86_400.0)
}

pub(crate) fn is_month(word: &str) -> bool {
    position(&MONTHS, word).is_some()
}

/// The index of the English name that `field` spells, or shortens to three letters or four.
fn position(names: &[&str], field: &str) -> Option<usize> {
    if !field.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return None;
    }
    names.iter().position(|name| {
        (name.len() == field.len() || (3..=4).contains(&field.len()))
            && name.get(..field.len()).is_some_and(|start| start.eq_ignore_ascii_case(field))
    })
}

fn strip_ordinal(day: &str) -> &str {
    ["st", "nd", "rd", "th"].iter().find_map(|ending| day.strip_suffix(ending)).unwrap_or(day)
}
