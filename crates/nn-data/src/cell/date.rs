//! Dates as text.
//!
//! jiff checks the calendar and counts the days. Its parsers each want one known pattern, so the
//! fields are found here.

use jiff::civil::{self, Date};

use super::time::{self, two_digits, whole};
use crate::{DateOrder, Exact};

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
    /// Whether the year has two digits.
    pub is_short: bool,
}

/// The value of [`Dates::open`] that says nothing.
pub(crate) const ANY_ORDER: u8 = 0b111;
const YEAR_FIRST: u8 = 1 << DateOrder::Ymd as u8;

impl Dates {
    fn sure(days: f64, is_short: bool) -> Self {
        Self { days: [days; 3], open: ANY_ORDER, dotted: false, is_short }
    }

    pub fn under(&self, order: DateOrder) -> f64 {
        self.days[order as usize]
    }

    /// Leaves open that the year comes first, if it could.
    pub fn allow_year_first(&mut self) {
        self.open |= if self.under(DateOrder::Ymd).is_nan() { 0 } else { YEAR_FIRST };
    }

    /// Whether the cell rules `order` out, or has points and could be another date with the day first.
    pub fn speaks_against(&self, order: DateOrder) -> bool {
        self.open >> order as u8 & 1 == 0
            || (self.dotted && order == DateOrder::Mdy && self.agreed(0).is_none())
    }

    /// The value on which the orders in `open` agree, or else those that the cell leaves open.
    pub fn agreed(&self, open: u8) -> Option<f64> {
        let open = if open == 0 { self.open } else { open };
        let mut days = (0..3).filter(|order| open >> order & 1 == 1).map(|order| self.days[order]);
        days.next().filter(|&first| days.all(|other| other == first))
    }
}

/// The first of the hundred years that two digits stand for, where nothing says more. It is that of
/// POSIX.
pub(crate) const USUAL_FIRST_YEAR: i16 = 1969;

pub(crate) fn is_date(cell: &str) -> bool {
    parse(cell, USUAL_FIRST_YEAR).is_some()
}

/// Reads a trimmed cell. A year of two digits is among the hundred from `first_year` on.
pub(crate) fn parse(cell: &str, first_year: i16) -> Option<Dates> {
    if !(6..=64).contains(&cell.len()) {
        return None;
    }
    if let Some(days) = parse_iso(cell) {
        return Some(Dates::sure(days, false));
    }
    let (date, seconds) = match cell.find(':') {
        None => (cell, 0.0),
        Some(colon) => {
            let before = cell[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
            let date = before.strip_suffix(['T', ' '])?.trim_end_matches([' ', ',']);
            (date, time::seconds(&cell[before.len()..], 23)?)
        }
    };
    let days = |year: &str, month: i8, day: &str| {
        let year = match (year.len(), whole::<i16>(year)?) {
            (2, year) => first_year.checked_add((year - first_year % 100).rem_euclid(100))?,
            (4, year) => year,
            _ => return None,
        };
        since_1970(year, month, small(day)?, seconds)
    };
    let ([first, second, third], separator) = match fields(date)? {
        Fields::Sure(year, month, day) => {
            return Some(Dates::sure(days(year, month, day)?, year.len() == 2));
        }
        Fields::Open(fields, separator) => (fields, separator),
    };
    let found = [(third, second, first), (third, first, second), (first, second, third)]
        .map(|(year, month, day)| days(year, small(month)?, day));
    let mut open = (0..3).map(|order| u8::from(found[order].is_some()) << order).sum::<u8>();
    // A short year comes first in `24-03-15`, but seldom between slashes or points.
    if separator != b'-' && open != YEAR_FIRST {
        open &= !YEAR_FIRST;
    }
    let days = found.map(|days| days.unwrap_or(f64::NAN));
    (open != 0).then_some(Dates {
        days,
        open,
        dotted: separator == b'.',
        is_short: third.len() < 4,
    })
}

/// The parts of a date.
enum Fields<'a> {
    /// The year, the month and the day.
    Sure(&'a str, i8, &'a str),
    /// Three that may be in any order, and their separator.
    Open([&'a str; 3], u8),
}

fn fields(date: &str) -> Option<Fields<'_>> {
    if date.len() == 8 && whole::<u32>(date).is_some() {
        return Some(Fields::Sure(&date[..4], small(&date[4..6])?, &date[6..]));
    }
    if let Some((year, rest)) = date.strip_suffix('日').and_then(|date| date.split_once('年')) {
        let (month, day) = rest.split_once('月').filter(|_| year.len() == 4)?;
        return Some(Fields::Sure(year, small(month)?, day));
    }
    let mut fields = date.split(['-', '/', '.', ' ', ',']).filter(|field| !field.is_empty());
    let mut first = fields.next()?;
    if position(&WEEKDAYS, first).is_some() {
        first = fields.next()?;
    }
    let (second, third, None) = (fields.next()?, fields.next(), fields.next()) else { return None };
    let month = |name| position(&MONTHS, name).map(|index| index as i8 + 1);
    let has_year_first = first.len() == 4 && whole::<i16>(first).is_some();
    let is_short_month = date.len() == 7 && date.contains(['-', '/']);
    Some(match (month(first), month(second), third) {
        // A month stands for its first day. Spreadsheets show `Jan-15`, while `Jan 15` is a day.
        (Some(month), _, None) if second.len() == 4 || date.contains(['-', '/']) => {
            Fields::Sure(second, month, "1")
        }
        (.., None) if is_short_month && has_year_first && date.contains('-') => {
            Fields::Sure(first, small(second)?, "1")
        }
        (.., None) if is_short_month && second.len() == 4 => {
            Fields::Sure(second, small(first)?, "1")
        }
        (.., None) => return None,
        // `December 28-29` is two days.
        (Some(_), _, Some(_)) if date.contains(' ') && date.contains('-') => return None,
        (Some(month), _, Some(year)) => Fields::Sure(year, month, strip_ordinal(second)),
        (_, Some(month), Some(day)) if has_year_first => Fields::Sure(first, month, day),
        (_, Some(month), Some(year)) => Fields::Sure(year, month, strip_ordinal(first)),
        (None, None, Some(third)) => {
            let separator = *date.strip_prefix(first)?.as_bytes().first()?;
            let is_repeated = date.bytes().filter(|&byte| byte == separator).count() > 1;
            // As `1.2.10` is.
            let is_version =
                separator == b'.' && third.len() == 2 && first.len() + second.len() < 4;
            match b"-/.".contains(&separator) && is_repeated && !is_version {
                true if has_year_first => Fields::Sure(first, small(second)?, third),
                true => Fields::Open([first, second, third], separator),
                false => return None,
            }
        }
    })
}

/// A day or a month, in one digit or two.
fn small(field: &str) -> Option<i8> {
    whole(field).filter(|_| field.len() <= 2)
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
pub(crate) fn since_1970(year: i16, month: i8, day: i8, seconds: f64) -> Option<f64> {
    let midnight = Date::new(year, month, day).ok()?.duration_since(civil::date(1970, 1, 1));
    Some((midnight.as_secs() as f64 + seconds) / 86_400.0)
}

/// The moment so many `days` after 1970 began, to the millisecond.
fn moment(days: f64) -> Option<civil::DateTime> {
    let since = jiff::SignedDuration::from_millis((days * 86_400_000.0).round() as i64);
    civil::date(1970, 1, 1).at(0, 0, 0, 0).checked_add(since).ok()
}

pub(crate) fn year(days: f64) -> Option<i16> {
    moment(days).filter(|_| !days.is_nan()).map(|moment| moment.year())
}

/// A date as ISO 8601 has it, with its time unless that is midnight.
pub(crate) fn write(days: f64) -> String {
    let pattern = match moment(days).map(|moment| (moment.time(), moment)) {
        Some((time, moment)) if time == civil::Time::midnight() => moment.strftime("%F"),
        Some((time, moment)) if time.millisecond() == 0 => moment.strftime("%F %T"),
        Some((_, moment)) => moment.strftime("%F %T%.3f"),
        None => return Exact(days).to_string(),
    };
    pattern.to_string()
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
