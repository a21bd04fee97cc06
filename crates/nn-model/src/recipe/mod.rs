//! From a [`Problem`] to trained networks. The settings overrule what a recipe would choose.

mod auto;
mod blend;
mod candidate;
mod checkpoints;
mod conditioning;
mod config;
mod contest;
mod continued;
mod data;
mod ensemble;
mod levels;
mod member;
mod plain;
pub(crate) mod problem;
pub(crate) mod repeat;
mod runaway;
mod scales;
mod scheduler;
mod smooth;

use std::time::Instant;

use nn_core::{Float, Network};

pub(crate) use self::ensemble::{Ensemble, Mixture};
use self::problem::Problem;
use crate::device::OpenDevice;
use crate::{Members, Monitor, Precision, Recipe, Result, Settings};

/// What every step of a recipe needs.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub problem: &'a Problem<'a>,
    pub settings: &'a Settings,
    pub device: &'a OpenDevice,
    pub monitor: &'a Monitor,
    pub deadline: Option<Instant>,
}

impl Context<'_> {
    /// Whether it is too late to start anything more.
    pub fn is_over(&self) -> bool {
        self.monitor.is_interrupted() || self.deadline.is_some_and(|end| Instant::now() >= end)
    }

    /// With the first of this many equal parts of the time that is left.
    pub fn with_part_of_time(self, parts: u32) -> Self {
        let sooner = |end: Instant| {
            let left = end.saturating_duration_since(Instant::now());
            end - (left - left / parts)
        };
        Self { deadline: self.deadline.map(sooner), ..self }
    }
}

/// A type of number that a model can hold.
trait Stored: Float {
    fn members(networks: Vec<Network<Self>>) -> Members;
}

impl Stored for f32 {
    fn members(networks: Vec<Network<Self>>) -> Members {
        Members::F32(networks)
    }
}

impl Stored for f64 {
    fn members(networks: Vec<Network<Self>>) -> Members {
        Members::F64(networks)
    }
}

pub(crate) fn solve(context @ Context { settings, device, .. }: Context) -> Result<Ensemble> {
    checkpoints::check(settings)?;
    let usual = if settings.is_second_order() { Precision::F64 } else { Precision::F32 };
    let earlier = settings.start.as_ref().map(|model| model.description.precision);
    let mut ensemble = match settings.precision.or(earlier).unwrap_or(usual) {
        Precision::F16 | Precision::F32 => train::<f32>(context),
        Precision::F64 => train::<f64>(context),
    }?;
    ensemble.notes.extend(device.note());
    Ok(ensemble)
}

fn train<F: Stored>(context: Context) -> Result<Ensemble> {
    match (&context.settings.start, context.settings.recipe) {
        (Some(model), _) => continued::train::<F>(context, model),
        (None, Recipe::Plain) => plain::train::<F>(context),
        (None, Recipe::Auto) => auto::train::<F>(context),
    }
}
