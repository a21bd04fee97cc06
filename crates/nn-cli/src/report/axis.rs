//! An axis with round ticks whose labels do not collide, at any scale.

use std::ops::Range;

use jiff::civil::Date;
use jiff::{ToSpan, Unit};
use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};

use super::words;
use crate::show::numbers::{SECONDS_IN_A_DAY, civil, date, time_of_day};

/// How many characters of labels fit along a plot, with the gaps between them.
const ROOM: usize = 42;
const MOST_TICKS: usize = 7;
/// The share of the range that is left clear at each end.
const MARGIN: f64 = 0.04;

#[derive(Clone)]
pub struct Axis {
    /// Logarithms, on a logarithmic axis.
    ends: [f64; 2],
    is_logarithmic: bool,
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    /// Spans those of `values` that are finite.
    pub fn linear(values: impl IntoIterator<Item = f64>) -> Self {
        Self::spanning(values).with_ticks(false)
    }

    /// With whole numbers as ticks.
    pub fn counts(values: impl IntoIterator<Item = f64>) -> Self {
        Self::spanning(values).with_ticks(true)
    }

    /// With whole numbers as ticks if all of `values` are whole.
    pub fn fitting(values: &[f64]) -> Self {
        let are_whole = values.iter().all(|value| value.fract() == 0.0);
        Self::spanning(values.iter().copied()).with_ticks(are_whole)
    }

    /// From 0 to 1, in percent.
    pub fn shares() -> Self {
        let ticks = [0, 25, 50, 75, 100].map(|tick| (f64::from(tick) / 100.0, format!("{tick}%")));
        Self { ticks: ticks.into(), ..Self::spanning([0.0, 1.0]) }
    }

    /// Spans these shares and a point either way, in percent.
    pub fn some_shares(shares: impl IntoIterator<Item = f64>) -> Self {
        let [least, greatest] = extent(shares);
        let ends = [(least - 0.01).max(0.0), (greatest + 0.01).min(1.0)];
        let percents = Self::counts(ends.map(|share| 100.0 * share));
        let ticks = percents.ticks.into_iter().map(|(tick, label)| (tick / 100.0, label + "%"));
        Self { ticks: ticks.collect(), ..Self::spanning(ends) }
    }

    /// Logarithmic, if the values are all positive and span more than a factor of 30.
    pub fn losses(values: &[f64]) -> Self {
        let [least, greatest] = extent(values.iter().copied());
        if least <= 0.0 || greatest < 30.0 * least {
            return Self::linear(values.iter().copied());
        }
        let axis = Self::counts([least.log10(), greatest.log10()]);
        let tick = |&(power, _): &(f64, _)| {
            let value = 10_f64.powf(power);
            (value, words::to_place(value, power as i32))
        };
        let ticks = Vec::from_iter(axis.ticks.iter().map(tick));
        match ticks.len() {
            0 | 1 => Self::linear(values.iter().copied()),
            _ => Self { ticks, is_logarithmic: true, ..axis },
        }
    }

    /// For days since 1970, with ticks at the start of years, months, days, hours or less.
    pub fn dates(values: impl IntoIterator<Item = f64>) -> Self {
        let axis = Self::spanning(values);
        let [low, high] = axis.ends;
        let (first, last) = (civil(low).date(), civil(high).date());
        let by_months = |months: i32, format| {
            let start = Date::new(first.year() - first.year() % (months as i16 / 12).max(1), 1, 1);
            let starts = start.unwrap_or(first).series(months.months()).take_while(|d| *d <= last);
            let days = |date: Date| date.since((Unit::Day, jiff::civil::date(1970, 1, 1))).ok();
            (Vec::from_iter(starts.filter_map(days).map(|span| span.get_days().into())), format)
        };
        let by_days = |step: f64, format| (multiples(step, axis.ends).collect(), format);
        let by_seconds = |seconds: f64, format| by_days(seconds / SECONDS_IN_A_DAY, format);
        let choices: Vec<(Vec<f64>, &str)> = match high - low {
            800.0.. => {
                [1, 2, 5, 10, 20, 50, 100, 200, 500, 2000].map(|n| by_months(12 * n, "%Y")).into()
            }
            65.0.. => [1, 2, 3, 6, 12].map(|months| by_months(months, "%Y-%m")).into(),
            2.0.. => [1.0, 2.0, 4.0, 7.0, 14.0, 28.0].map(|days| by_days(days, "%Y-%m-%d")).into(),
            0.1.. => [1.0, 2.0, 3.0, 6.0, 12.0].map(|n| by_seconds(3600.0 * n, "%H:%M")).into(),
            _ => [1.0, 5.0, 15.0, 60.0, 300.0, 900.0, 3600.0].map(|n| by_seconds(n, "%T")).into(),
        };
        let label = |(days, format): (Vec<f64>, &str)| {
            let within = days.into_iter().filter(|day| (low..=high).contains(day));
            within.map(|day| (day, date(day, format))).collect()
        };
        Self { ticks: first_to_fit(choices.into_iter().map(label), ROOM), ..axis }
    }

    /// For times of day or durations, given in days.
    pub fn times(values: impl IntoIterator<Item = f64>) -> Self {
        let axis = Self::spanning(values);
        let ends = [axis.ends[0].max(0.0), axis.ends[1]];
        let sixtieths = [1.0, 60.0].map(|unit| [1.0, 5.0, 15.0].map(|n| n * unit));
        let hours = [1.0, 2.0, 3.0, 6.0, 12.0, 24.0, 120.0, 480.0, 2400.0].map(|n| n * 3600.0);
        let steps = sixtieths.into_iter().flatten().chain(hours).map(|it| it / SECONDS_IN_A_DAY);
        let steps = steps.filter(|step| ends[1] - ends[0] < 100.0 * step);
        let label = |step| multiples(step, ends).map(|days| (days, time_of_day(days))).collect();
        Self { ticks: first_to_fit(steps.map(label), ROOM), ..axis }
    }

    /// As many of the ticks as fit in `room` characters, with 0 among them if it can be.
    pub fn sparse_ticks(&self, room: usize) -> Vec<(f64, String)> {
        let zero = self.ticks.iter().position(|tick| tick.0 == 0.0).unwrap_or(0);
        let every = |step| self.ticks.iter().skip(zero % step).step_by(step).cloned().collect();
        first_to_fit((1..MOST_TICKS).map(every), room)
    }

    /// The same ticks, with the span stretched to `value`.
    pub fn reaching(self, value: f64) -> Self {
        Self { ends: extent([self.ends[0], self.ends[1], value]), ..self }
    }

    pub fn is_logarithmic(&self) -> bool {
        self.is_logarithmic
    }

    /// How far along `value` is, from 0 to 1. Halving keeps differences finite.
    pub fn share(&self, value: f64) -> f64 {
        let value = if self.is_logarithmic { value.log10() } else { value };
        let [low, high] = self.ends.map(|end| end / 2.0);
        ((value / 2.0 - low) / (high - low)).clamp(0.0, 1.0)
    }

    fn spanning(values: impl IntoIterator<Item = f64>) -> Self {
        let [least, greatest] = extent(values);
        let (size, half) = (least.abs().max(greatest.abs()), greatest / 2.0 - least / 2.0);
        let margin = match size {
            ..1e-300 => 1.0,
            _ if half < 1e-13 * size => size / 10.0,
            _ => 2.0 * MARGIN * half,
        };
        let ends = [(least - margin).max(f64::MIN), (greatest + margin).min(f64::MAX)];
        Self { ends, is_logarithmic: false, ticks: Vec::new() }
    }

    fn with_ticks(self, are_whole: bool) -> Self {
        let finest = words::place_of(self.ends[1] / 20.0 - self.ends[0] / 20.0);
        let finest = if are_whole { finest.max(0) } else { finest };
        let size = self.ends[0].abs().max(self.ends[1].abs());
        let steps = (finest..finest + 3).flat_map(|place| [1.0, 2.0, 5.0].map(|n| (n, place)));
        let choices = steps.map(|(digit, place)| {
            let label = |tick: f64| match (place, size) {
                _ if tick == 0.0 => "0".into(),
                (5.., 1e6..1e9) => words::to_place(tick / 1e6, place - 6) + "M",
                (3.., 1e4..1e9) => words::to_place(tick / 1e3, place - 3) + "k",
                (_, 1e3..1e4) => words::to_place(tick, place).replace(',', ""),
                _ => words::to_place(tick, place),
            };
            let ticks = multiples(digit * 10_f64.powf(place.into()), self.ends);
            ticks.map(|tick| (tick, label(tick))).collect()
        });
        Self { ticks: first_to_fit(choices, ROOM), ..self }
    }
}

/// The least and the greatest of the finite values, or zeros.
pub fn extent(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    let finite = values.into_iter().filter(|value| value.is_finite()).map(|value| [value; 2]);
    finite.reduce(|[a, b], [c, d]| [a.min(c), b.max(d)]).unwrap_or_default()
}

fn multiples(step: f64, [low, high]: [f64; 2]) -> impl Iterator<Item = f64> {
    ((low / step).ceil() as i64..=(high / step).floor() as i64).map(move |n| n as f64 * step)
}

/// Of ever sparser sets of ticks, the first whose labels have room. One tick gives no scale, so
/// failing that it is the ends of the last set that had more.
fn first_to_fit(
    choices: impl Iterator<Item = Vec<(f64, String)>>,
    room: usize,
) -> Vec<(f64, String)> {
    let mut ends = None;
    for ticks in choices {
        let widest = ticks.iter().map(|(_, label)| label.chars().count()).max().unwrap_or(0);
        match &ticks[..] {
            [] | [_] => return ends.unwrap_or(ticks),
            _ if ticks.len() <= MOST_TICKS && ticks.len() * (widest + 2) <= room => return ticks,
            [first, .., last] => ends = Some(vec![first.clone(), last.clone()]),
        }
    }
    ends.unwrap_or_default()
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (start, end): (i32, i32)) -> i32 {
        start + (self.share(*value) * f64::from(end - start)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, _: Hint) -> Vec<f64> {
        self.ticks.iter().map(|tick| tick.0).collect()
    }

    fn range(&self) -> Range<f64> {
        let [low, high] =
            self.ends.map(|end| if self.is_logarithmic { 10_f64.powf(end) } else { end });
        low..high
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, value: &f64) -> String {
        let tick = self.ticks.iter().find(|tick| tick.0 == *value);
        tick.map(|tick| tick.1.clone()).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: Axis) -> String {
        Vec::from_iter(axis.ticks.into_iter().map(|tick| tick.1)).join(" ")
    }

    #[test]
    fn ticks_are_round() {
        assert_eq!(labels(Axis::linear([-0.1, 0.42])), "−0.1 0 0.1 0.2 0.3 0.4");
        assert_eq!(labels(Axis::linear([0.0, 450_000.0])), "0 100k 200k 300k 400k");
        assert_eq!(labels(Axis::counts([1.0, 2.0])), "1 2");
        assert_eq!(labels(Axis::dates([18_262.0, 19_358.0])), "2020 2021 2022 2023");
        assert_eq!(labels(Axis::dates([18_262.0, 18_353.0])), "2020-01 2020-02 2020-03 2020-04");
    }

    #[test]
    fn times_are_labelled_as_on_a_clock() {
        assert_eq!(labels(Axis::times([0.25, 0.75])), "06:00 09:00 12:00 15:00 18:00");
    }

    #[test]
    fn any_span_gets_distinct_ticks_in_order() {
        let spans =
            [[0.0; 2], [7.0; 2], [1e-290, 3e-290], [f64::MIN, f64::MAX], [1e12, 1e12 + 0.5]];
        for span in spans {
            let axis = Axis::linear(span);
            assert!((2..=MOST_TICKS).contains(&axis.ticks.len()), "{span:?}");
            for pair in axis.ticks.windows(2) {
                assert!(axis.share(pair[0].0) < axis.share(pair[1].0) && pair[0].1 != pair[1].1);
            }
        }
    }

    #[test]
    fn a_loss_of_zero_stays_off_a_logarithmic_axis() {
        assert_eq!(labels(Axis::losses(&[1.0, 0.001])), "0.001 0.01 0.1 1");
        assert!(!Axis::losses(&[1.0, 0.001, 0.0]).is_logarithmic());
    }
}
