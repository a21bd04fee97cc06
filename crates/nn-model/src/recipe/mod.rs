//! From a [`Problem`] to trained networks. The settings overrule what a recipe would choose.

mod auto;
mod blend;
mod candidate;
mod checkpoints;
mod conditioning;
mod config;
mod continued;
mod data;
mod member;
mod plain;
pub(crate) mod problem;
mod scheduler;
mod smooth;

use std::time::Instant;

use ndarray::Array2;
use nn_core::{Float, Network};

use self::problem::Problem;
use crate::device::OpenDevice;
use crate::{Members, Monitor, Note, Precision, Recipe, Result, RowSet, Run, Settings};

/// What every step of a recipe needs.
#[derive(Clone, Copy)]
struct Context<'a> {
    problem: &'a Problem<'a>,
    settings: &'a Settings,
    device: &'a OpenDevice,
    monitor: &'a Monitor,
    deadline: Option<Instant>,
}

impl Context<'_> {
    /// Whether it is too late to start anything more.
    fn is_over(&self) -> bool {
        self.monitor.is_interrupted() || self.deadline.is_some_and(|end| Instant::now() >= end)
    }

    /// With the first of this many equal parts of the time that is left.
    fn with_part_of_time(self, parts: u32) -> Self {
        let sooner = |end: Instant| {
            let left = end.saturating_duration_since(Instant::now());
            end - (left - left / parts)
        };
        Self { deadline: self.deadline.map(sooner), ..self }
    }
}

/// A recipe's result: the parts of a model that training decides.
pub(crate) struct Ensemble {
    pub members: Members,
    pub weights: Vec<f64>,
    pub bias: Vec<f64>,
    pub runs: Vec<Run>,
    /// The number of rows that some member trained on.
    pub rows: usize,
    /// The places of the held-out rows, and their sums before the output activation.
    pub held: RowSet,
    pub held_sums: Array2<f64>,
    /// Members that have not seen the first fold's held-out rows, and their weights.
    pub fold_members: (Members, Vec<f64>),
    /// Whether the score of the model that was continued stands, in place of one on `held`.
    pub keeps_score: bool,
    pub notes: Vec<Note>,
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

pub(crate) fn solve(
    problem: &Problem,
    settings: &Settings,
    device: &OpenDevice,
    monitor: &Monitor,
) -> Result<Ensemble> {
    checkpoints::check(settings)?;
    let deadline = settings.time_limit.and_then(|limit| Instant::now().checked_add(limit));
    let context = Context { problem, settings, device, monitor, deadline };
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
