//! Numbers and dates, rounded for people.

use std::time::Duration;

use jiff::SignedDuration;
use jiff::civil::DateTime;
use nn_data::Kind;

pub const SECONDS_IN_A_DAY: f64 = 86_400.0;

/// With its thousands set off.
pub fn count(count: usize) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", self::count(count / 1000), count % 1000),
    }
}

/// As in `1 row` and `2 rows`.
pub fn counted(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// To `digits` significant digits, or to a whole number if that has more.
pub fn amount(value: f64, digits: usize) -> String {
    let scientific = format!("{value:.*e}", digits - 1);
    match scientific.split_once('e').and_then(|(_, exponent)| exponent.parse::<i32>().ok()) {
        _ if value == 0.0 => "0".into(),
        Some(exponent @ 4..12) if exponent + 1 >= digits as i32 => {
            let sign = if value < 0.0 { "-" } else { "" };
            format!("{sign}{}", count(value.abs().round() as usize))
        }
        Some(exponent @ -3..12) => {
            format!("{value:.*}", (digits as i32 - 1 - exponent).max(0) as usize)
        }
        _ => scientific,
    }
}

/// A value from a table, without the zeros that would claim more digits than it had.
pub fn datum(value: f64, digits: usize) -> String {
    let text = amount(value, digits);
    let (mantissa, exponent) = text.split_at(text.find('e').unwrap_or(text.len()));
    match mantissa.contains('.') {
        true => format!("{}{exponent}", mantissa.trim_end_matches('0').trim_end_matches('.')),
        false => text,
    }
}

/// A cell of a column of this `kind`; a number has up to this many digits.
pub fn cell(value: f64, kind: Kind, digits: usize) -> String {
    match kind {
        _ if value.is_nan() => "(missing)".into(),
        Kind::Boolean => (value != 0.0).to_string(),
        Kind::Date if value.fract() == 0.0 => date(value, "%F"),
        Kind::Date => date(value, "%F %H:%M"),
        Kind::Time => time_of_day(value),
        _ => datum(value, digits),
    }
}

/// Only all is `100%`, and only none is `0%`.
pub fn percent(share: f64) -> String {
    if share == 0.0 || share == 1.0 {
        return format!("{}%", 100.0 * share.abs());
    }
    let texts = (1..=4).map(|decimals| format!("{:.decimals$}", 100.0 * share));
    let mut telling = texts.filter(|text| !matches!(text.parse(), Ok(0.0 | 100.0)));
    telling.next().unwrap_or(if share > 0.5 { ">99.9999" } else { "<0.0001" }.into()) + "%"
}

pub fn defined(value: Option<f64>, format: impl Fn(f64) -> String) -> String {
    value.map_or("undefined".into(), format)
}

pub fn bytes(bytes: u64) -> String {
    match bytes as f64 {
        ..999.5 => format!("{bytes} bytes"),
        size @ ..999.5e3 => format!("{} kB", amount(size / 1e3, 2)),
        size @ ..999.5e6 => format!("{} MB", amount(size / 1e6, 2)),
        size => format!("{} GB", amount(size / 1e9, 2)),
    }
}

/// A time that was measured.
pub fn duration(seconds: f64) -> String {
    match seconds {
        ..0.9995 => format!("{} ms", amount(1e3 * seconds, 2)),
        ..59.5 => format!("{} s", amount(seconds, 2)),
        _ => clock(Duration::from_secs_f64(seconds)),
    }
}

/// A time that is running.
pub fn clock(time: Duration) -> String {
    match time.as_secs_f64().ceil() as u64 {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m {:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h {:02}m", seconds / 3600, seconds / 60 % 60),
    }
}

/// From days since 1970. The calendar ends at the years ±9999.
pub fn civil(days: f64) -> DateTime {
    let since = SignedDuration::from_secs((days * SECONDS_IN_A_DAY).round() as i64);
    DateTime::constant(1970, 1, 1, 0, 0, 0, 0).saturating_add(since)
}

pub fn date(days: f64, format: &str) -> String {
    civil(days).strftime(format).to_string()
}

/// A time of day or a duration, given in days, to the second.
pub fn time_of_day(days: f64) -> String {
    let seconds = (days * SECONDS_IN_A_DAY).round() as u64;
    let start = format!("{:02}:{:02}", seconds / 3600, seconds / 60 % 60);
    if seconds.is_multiple_of(60) { start } else { format!("{start}:{:02}", seconds % 60) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_keep_their_leading_digits_at_any_size() {
        let values = [-0.0, 0.99996, 2010.4, -23456.7, 0.001234, 1.234e-9, 5e200, f64::INFINITY];
        let expected = ["0", "1.00", "2010", "-23,457", "0.00123", "1.23e-9", "5.00e200", "inf"];
        assert_eq!(values.map(|value| amount(value, 3)), expected);
        assert_eq!([2.5, 100.0, 1e-10].map(|value| datum(value, 4)), ["2.5", "100", "1e-10"]);
    }

    #[test]
    fn rounding_never_makes_a_share_perfect() {
        let shares = [1.0, 0.9996, 1.0 - 1e-12, 0.5, 0.0003, 0.0];
        assert_eq!(shares.map(percent), ["100%", "99.96%", ">99.9999%", "50.0%", "0.03%", "0%"]);
    }
}
