//! From the text of a flag to its value.

use std::fmt::Display;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use jiff::SignedDuration;
use nn_core::kernels::Level;
use nn_core::{Optimizer, Schedule};
use nn_data::{DateOrder, Mark};
use nn_model::Method;

/// clap would take a bare `Vec` for a repeated flag.
#[derive(Clone)]
pub struct Widths(pub Vec<usize>);

/// Takes the values by the names that they display, and lists those in the help.
pub fn one_of<T: Copy + Display + Send + Sync>(
    all: &'static [T],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.iter().map(T::to_string)).map(|name| {
        let named = all.iter().find(|value| value.to_string().eq_ignore_ascii_case(&name));
        *named.expect("clap lets only the listed names through")
    })
}

pub fn mark() -> impl TypedValueParser<Value = Mark> {
    PossibleValuesParser::new(["point", "comma"])
        .map(|name| if name.eq_ignore_ascii_case("point") { Mark::Point } else { Mark::Comma })
}

pub fn date_order() -> impl TypedValueParser<Value = DateOrder> {
    PossibleValuesParser::new(["dmy", "mdy", "ymd"]).map(|name| match &*name.to_lowercase() {
        "dmy" => DateOrder::Dmy,
        "mdy" => DateOrder::Mdy,
        _ => DateOrder::Ymd,
    })
}

/// A method, and the weight decay that its name implies.
pub type NamedOptimizer = (Method, Option<f64>);

pub fn optimizer() -> impl TypedValueParser<Value = NamedOptimizer> {
    let names = Optimizer::ALL.iter().map(Optimizer::name).chain(["adamw", "lm", "lbfgs"]);
    PossibleValuesParser::new(names).map(|name| match &*name.to_lowercase() {
        "adamw" => (Method::Descent(Optimizer::ADAM), Some(0.01)),
        "lm" => (Method::LevenbergMarquardt, None),
        "lbfgs" => (Method::Lbfgs, None),
        name => {
            (Method::Descent(name.parse().expect("clap lets only the listed names through")), None)
        }
    })
}

pub fn schedule(text: &str) -> Result<Schedule, &'static str> {
    let step = |epochs: &str, factor: &str| {
        Some(Schedule::Step { epochs: epochs.parse().ok()?, factor: factor.parse().ok()? })
    };
    let schedule = match Vec::from_iter(text.to_lowercase().split(':'))[..] {
        ["constant"] => Some(Schedule::Constant),
        ["cosine"] => Some(Schedule::Cosine { warm_up: 0.05 }),
        ["cosine", share] => share.parse().ok().map(|warm_up| Schedule::Cosine { warm_up }),
        ["step", epochs] => step(epochs, "0.1"),
        ["step", epochs, factor] => step(epochs, factor),
        _ => None,
    };
    schedule.ok_or("expected one such as `constant`, `cosine`, `cosine:0.1` or `step:30:0.5`")
}

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let with_unit = if text.parse::<f64>().is_ok() { format!("{text}s") } else { text.into() };
    let duration = with_unit.parse::<SignedDuration>().and_then(Duration::try_from).ok();
    duration
        .filter(|time| !time.is_zero())
        .ok_or("expected a time such as `90`, `30s`, `5m` or `2h`")
}

pub fn count(text: &str) -> Result<usize, String> {
    text.trim().parse().ok().filter(|&n| n > 0).ok_or("expected a whole number from 1".into())
}

pub fn batch_size(text: &str) -> Result<usize, String> {
    if text == "full" { Ok(usize::MAX) } else { count(text).map_err(|error| error + ", or `full`") }
}

pub fn widths(text: &str) -> Result<Widths, &'static str> {
    let widths = match text {
        "none" => Ok(Vec::new()),
        _ => text.split(',').map(count).collect(),
    };
    widths.map(Widths).or(Err("expected widths such as `32,32`, or `none`"))
}

pub fn level(name: &str) -> Result<Level, String> {
    let level = Level::available().find(|level| level.name().eq_ignore_ascii_case(name));
    level.ok_or_else(|| format!("this processor has {:?}", Vec::from_iter(Level::available())))
}
