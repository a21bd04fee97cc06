//! Dates and times as text.
//!
//! jiff checks the calendar and counts the days. Its parsers each want one known pattern, so the
//! fields are found here.

use jiff::civil::{self, Date};

use crate::DateOrder;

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
    let (date, seconds) = match cell.find(':') {
        None => (cell, 0.0),
        Some(colon) => {
            let before = cell[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
            (
                before.strip_suffix(['T', ' '])?.trim_end_matches([' ', ',']),
                time(&cell[before.len()..], 23)?,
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
        let date = Date::new(year, month, whole(day).filter(|_| day.len() <= 2)?).ok()?;
        let midnight = date.duration_since(civil::date(1970, 1, 1)).as_secs();
        Some((midnight as f64 + seconds) / 86_400.0)
    };
    let sure = |days: f64| Dates { days: [days; 3], open: ANY_ORDER, dotted: false };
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

/// Reads a trimmed cell such as `8:15`, `6:30 PM` or `36:00:05.5` as days.
pub(crate) fn clock(cell: &str) -> Option<f64> {
    let (hours, rest) = cell.split_once(':')?;
    // `16:9` is a ratio, and `1:02.5` has minutes first.
    let minutes = rest.split(|c: char| !c.is_ascii_digit() && !".,".contains(c)).next()?;
    if cell.len() > 64 || hours.len() > 4 || minutes.len() != 2 {
        return None;
    }
    time(cell, 9999).map(|seconds| seconds / 86_400.0)
}

/// The seconds from midnight in UTC of a time such as `9:30 PM` or `21:30:05.25+02:00`.
fn time(text: &str, last_hour: i32) -> Option<f64> {
    let end = text.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c)).unwrap_or(text.len());
    let mut fields = text[..end].splitn(3, ':');
    let (mut hour, minute) = (whole::<i32>(fields.next()?)?, whole::<i32>(fields.next()?)?);
    let second = fields.next().map_or(Some(0.0), |field| field.replace(',', ".").parse().ok())?;
    let mut zone = text[end..].trim_start();
    for (name, shift) in [("am", 0), ("pm", 12), ("a.m.", 0), ("p.m.", 12)] {
        if zone.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name)) {
            hour = (hour <= 12).then_some(hour % 12 + shift)?;
            zone = zone[name.len()..].trim_start();
        }
    }
    let zone =
        ["Z", "z", "UTC", "GMT"].iter().find_map(|name| zone.strip_prefix(name)).unwrap_or(zone);
    let offset = match zone.split_at_checked(1) {
        None if zone.is_empty() => 0,
        Some((sign @ ("+" | "-"), digits)) => {
            let (hours, minutes) = digits.split_at_checked(digits.len().min(2))?;
            let minutes = if minutes.is_empty() { "0" } else { minutes.trim_start_matches(':') };
            let minutes = 60 * whole::<i32>(hours)? + i32::from(whole::<u8>(minutes)?);
            if sign == "-" { -minutes } else { minutes }
        }
        _ => return None,
    };
    let is_time = (hour <= last_hour && minute < 60 && second < 61.0)
        || (hour, minute, second) == (24, 0, 0.0);
    is_time.then(|| f64::from(60 * (60 * hour + minute - offset)) + second)
}

fn whole<T: std::str::FromStr>(digits: &str) -> Option<T> {
    digits.bytes().all(|byte| byte.is_ascii_digit()).then(|| digits.parse().ok())?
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
