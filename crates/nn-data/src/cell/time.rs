//! Times of day and durations as text.

/// Reads a trimmed cell such as `8:15`, `6:30 PM` or `36:00:05.5` as days.
pub(crate) fn clock(cell: &str) -> Option<f64> {
    if let Some(duration) = cell.strip_prefix('-').filter(|rest| !rest.starts_with('-')) {
        return clock(duration).map(|days| -days);
    }
    let (hours, rest) = cell.split_once(':')?;
    // `16:9` is a ratio, and `1:02.5` has minutes first.
    let minutes = rest.split(|c: char| !c.is_ascii_digit() && !".,".contains(c)).next()?;
    if cell.len() > 64 || hours.len() > 4 || minutes.len() != 2 {
        return None;
    }
    seconds(cell, 9999).map(|seconds| seconds / 86_400.0)
}

/// A time or duration of so many `days`, to the millisecond.
pub(crate) fn write(days: f64) -> String {
    let millis = (days.abs() * 86_400_000.0).round() as u64;
    let (minutes, seconds) = (millis / 60_000, (millis % 60_000) as f64 / 1e3);
    let (sign, zero) = (if days < 0.0 { "-" } else { "" }, if seconds < 10.0 { "0" } else { "" });
    format!("{sign}{:02}:{:02}:{zero}{seconds}", minutes / 60, minutes % 60)
}

/// The seconds from midnight in UTC of a time such as `9:30 PM` or `21:30:05.25+02:00`.
pub(crate) fn seconds(text: &str, last_hour: i32) -> Option<f64> {
    // The commonest form is told at once.
    if let [a, b, b':', c, d, b':', e, f] | [a, b, b':', c, d, b':', e, f, b'Z'] = *text.as_bytes()
        && let [Some(hour @ ..24), Some(minute @ ..60), Some(second @ ..60)] =
            [two_digits(a, b), two_digits(c, d), two_digits(e, f)]
    {
        return Some(f64::from(
            3600 * i32::from(hour) + 60 * i32::from(minute) + i32::from(second),
        ));
    }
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

#[inline]
pub(crate) fn two_digits(tens: u8, ones: u8) -> Option<i8> {
    let digit = |byte: u8| byte.is_ascii_digit().then(|| (byte - b'0') as i8);
    Some(10 * digit(tens)? + digit(ones)?)
}

/// The number that is these digits and nothing else.
pub(crate) fn whole<T: std::str::FromStr>(digits: &str) -> Option<T> {
    digits.bytes().all(|byte| byte.is_ascii_digit()).then(|| digits.parse().ok())?
}
