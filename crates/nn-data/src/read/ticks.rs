//! From counts of ticks to days. The sums are those of the text readers, in their order, so that a
//! moment has the same bits from any format.

const DAY: i64 = 86_400;

/// The date that is so many `ticks` after 1970 began.
pub(super) fn date(ticks: i64, per_second: i64) -> f64 {
    let per_day = DAY * per_second;
    let midnight = ticks.div_euclid(per_day) as f64 * DAY as f64;
    (midnight + seconds(ticks.rem_euclid(per_day), per_second)) / DAY as f64
}

/// A time of day or a duration.
pub(super) fn time(ticks: i64, per_second: i64) -> f64 {
    seconds(ticks, per_second) / DAY as f64
}

fn seconds(ticks: i64, per_second: i64) -> f64 {
    let per_minute = 60 * per_second;
    (ticks / per_minute) as f64 * 60.0 + (ticks % per_minute) as f64 / per_second as f64
}
