//! Levenberg-Marquardt: its settings, and the control of its damping.

use std::cell::Cell;

use nn_kernels::Float;

use super::algebra::{Cholesky, Matrix};
use super::check_penalty;
use super::prior::{Estimate, Prior, Progress};
use super::residuals::Residuals;
use super::step::{LinearModel, Point};
use crate::method::{Job, Method, Outcome, Run, RunState, Watch};
use crate::{ActivationFunction, Error, Loss, Network, Result};

const NAME: &str = "Levenberg-Marquardt";
/// The most that the damping falls in an iteration.
const FASTEST_FALL: f64 = 0.1;
/// An iteration is idle if it gains less than this share of the objective, though the damping is
/// not what holds it back.
const LEAST_GAIN: f64 = 1e-4;
/// It is fast if it gains this share.
const FAST_GAIN: f64 = 0.2;
/// This many idle iterations in a row are convergence.
const MOST_IDLE: u64 = 5;

/// Fits a small network to many digits, under squared error. An epoch is one iteration.
///
/// With residuals `r` and their Jacobian `J`, an iteration solves
///
/// ```text
/// (Jᵀ J + diag(λ + μ)) δ = -(Jᵀ r + λ θ)
/// ```
///
/// for the step `δ` of the parameters `θ`. The damping `μ` rises until the step is a gain. The
/// regularisation `λ` follows the noise that is found in the data, so no validation rows are
/// needed. It works best on standardised columns, in `f64`, with a smooth activation and
/// two or three hidden layers: a single narrow one often ends in a poor minimum.
///
/// ```
/// use nn_core::ndarray::{Array, Axis};
/// use nn_core::{Activation, Arrays, LevenbergMarquardt, Network, Trainer};
///
/// let x = Array::linspace(-1.5, 1.5, 100).insert_axis(Axis(1));
/// let y = x.mapv(f64::exp);
/// let mut network = Network::new(&[1, 8, 8, 1], Activation::Silu, Activation::Identity)?;
/// Trainer::new().method(LevenbergMarquardt::new()).fit(&mut network, &Arrays::new(&x, &y)?)?;
/// assert!((network.predict(&x)? - y).iter().all(|error| error.abs() < 1e-6));
/// # Ok::<(), nn_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct LevenbergMarquardt<'a> {
    penalty: Option<f64>,
    damping: f64,
    estimate: Option<&'a Cell<Estimate>>,
}

impl Default for LevenbergMarquardt<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl<'a> LevenbergMarquardt<'a> {
    /// The most parameters that it takes. Its two square matrices then fill 256 MB.
    pub const MOST_PARAMETERS: usize = 4000;

    /// With automatic regularisation.
    pub fn new() -> Self {
        Self { penalty: None, damping: 0.01, estimate: None }
    }

    /// Fixes the regularisation: it minimises the mean loss plus `penalty` times the sum of the
    /// squared weights, biases left out. 0 switches regularisation off.
    ///
    /// Only then is a row of weight 2 exactly that row twice. Automatic regularisation takes it
    /// for one measurement with half the variance.
    pub fn penalty(self, penalty: f64) -> Self {
        Self { penalty: Some(penalty), ..self }
    }

    /// The first damping, as a share of the largest element of `Jᵀ J`; usually 0.01. Less saves a
    /// few iterations on a nearly linear problem, but falls into poor minima more often.
    pub fn damping(self, damping: f64) -> Self {
        Self { damping, ..self }
    }

    /// Keeps `estimate` up to date after each iteration.
    pub fn estimate(self, estimate: &'a Cell<Estimate>) -> Self {
        Self { estimate: Some(estimate), ..self }
    }

    /// About how many multiply-adds an iteration takes on a network of these widths. A core with
    /// AVX-512 does about 4e10 of them a second.
    pub fn work_per_iteration(widths: &[usize], rows: usize) -> f64 {
        let count: f64 =
            widths.windows(2).map(|pair| (pair[0] as f64 + 1.0) * pair[1] as f64).sum();
        let (rows, outputs) = (rows as f64, widths.last().map_or(0.0, |&width| width as f64));
        // The normal equations, the factor and its inverse, and the passes that correct the step.
        rows * outputs * count.powi(2) / 2.0 + count.powi(3) / 2.0 + 100.0 * rows * count
    }
}

impl<F: Float, A: ActivationFunction<F>> Method<F, A> for LevenbergMarquardt<'_> {
    fn name(&self) -> &str {
        NAME
    }

    fn start<'j>(
        &'j self,
        network: &Network<F, A>,
        job: Job<'j, F>,
    ) -> Result<Box<dyn Run<F, A> + 'j>> {
        let (widths, count) = (network.widths(), network.parameters().values().len());
        let most = Self::MOST_PARAMETERS;
        if count > most {
            return Err(Error::Method(format!(
                "{NAME} takes at most {most} parameters, and this network has {count}; use \
                 narrower layers, or train with L-BFGS or Adam"
            )));
        }
        let terms_per_loss = match job.loss.built_in() {
            Some(Loss::Squared) => job.source.rows() * network.outputs(),
            Some(Loss::SummedSquared) => job.source.rows(),
            _ => {
                let reason = format!("{NAME} needs the squared loss; train with L-BFGS or Adam");
                return Err(Error::Method(reason));
            }
        } as f64;
        job.refuse_descent_settings(NAME)?;
        Error::require_positive("damping", self.damping)?;
        self.penalty.map_or(Ok(()), check_penalty)?;

        let prior = match self.penalty {
            Some(penalty) => Prior::fixed(widths, count, penalty * terms_per_loss),
            None => Prior::automatic(widths, count),
        };
        let mut residuals = Residuals::new(network, job.source)?;
        let (_, squares) = residuals.pull_back(network, network.parameters());
        Ok(Box::new(Iterations {
            settings: *self,
            residuals,
            normal: Matrix::zeros(count + 1, count + 1)?,
            factor: Cholesky::new(count)?,
            prior,
            terms_per_loss,
            squares,
            damping: 0.0,
            idle: 0,
        }))
    }
}

struct Iterations<'j, F: Float> {
    settings: LevenbergMarquardt<'j>,
    residuals: Residuals<'j, F>,
    /// `[J r]ᵀ [J r]`
    normal: Matrix,
    factor: Cholesky,
    prior: Prior,
    /// `rᵀ r` over this is the loss.
    terms_per_loss: f64,
    /// `rᵀ r` where the network stands.
    squares: f64,
    /// `μ`; 0 before the first iteration.
    damping: f64,
    idle: u64,
}

/// How the search for a damping ended. Unless it was cut, the factor is that of `damping`.
enum Search {
    /// `realised` is the gain over the gain that was promised.
    Gain {
        point: Point,
        damping: f64,
        realised: f64,
    },
    /// Any gain that is left would be lost in rounding.
    Stuck {
        damping: f64,
    },
    Cut,
}

impl<F: Float, A: ActivationFunction<F>> Run<F, A> for Iterations<'_, F> {
    fn epoch(&mut self, network: &mut Network<F, A>, watch: &Watch<'_>) -> Result<Outcome> {
        let unchanged = Ok(Outcome::Cut(self.squares / self.terms_per_loss));
        if self.residuals.linearize(network, &mut self.normal, watch).is_break() {
            return unchanged;
        }
        let start = Point::new(network.parameters().values(), self.squares, &self.prior);
        let diagonal = (0..start.parameters.len()).map(|i| self.normal.row(i)[i]);
        if !(start.objective + diagonal.clone().sum::<f64>()).is_finite() {
            return Err(Error::Overflow);
        }
        // Beside `Jᵀ J`, a damping far below its rounding is none at all.
        let scale = diagonal.fold(f64::EPSILON, f64::max);
        let first = if self.damping > 0.0 { self.damping } else { self.settings.damping * scale };
        let first = first.clamp(f64::EPSILON.powi(2) * scale, f64::MAX);

        let (point, damping, progress) = match self.search(network, &start, first, watch)? {
            Search::Cut => return unchanged,
            Search::Stuck { damping } => {
                self.damping = FASTEST_FALL * first;
                (start, damping, Progress::Idle)
            }
            Search::Gain { point, damping, realised } => {
                // Nielsen's rule: the better the model's promise was kept, the less damping.
                let change = (1.0 - (2.0 * realised - 1.0).powi(3)).max(FASTEST_FALL);
                self.damping = change * damping;
                let progress = match 1.0 - point.objective / start.objective {
                    ..LEAST_GAIN if self.damping > FASTEST_FALL * first => Progress::Idle,
                    ..FAST_GAIN => Progress::Slow,
                    _ => Progress::Fast,
                };
                let values = network.parameters_mut().values_mut().iter_mut();
                values.zip(&point.parameters).for_each(|(value, &new)| *value = F::of(new));
                (point, damping, progress)
            }
        };
        self.squares = point.squares;
        let is_settled = self.weigh_evidence(&point, damping, progress);
        self.idle = if progress == Progress::Idle { self.idle.saturating_add(1) } else { 0 };
        let (loss, is_over) = (self.squares / self.terms_per_loss, self.idle >= MOST_IDLE);
        Ok(if is_over && is_settled { Outcome::Converged(loss) } else { Outcome::Finished(loss) })
    }

    fn state(&self) -> Option<RunState<F>> {
        let scalars = [self.settings.penalty.unwrap_or(-1.0), self.damping, self.prior.ceiling];
        let numbers = [&scalars[..], &self.prior.strengths].concat();
        Some(RunState { counts: vec![self.idle], numbers, values: Vec::new() })
    }

    fn restore(&mut self, state: &RunState<F>) -> Result<()> {
        let is_valid = |numbers: &[f64]| numbers.iter().all(|x| x.is_finite() && *x >= 0.0);
        match (&state.counts[..], &state.numbers[..]) {
            (&[idle], &[penalty, damping, ceiling, ref strengths @ ..])
                if penalty == self.settings.penalty.unwrap_or(-1.0)
                    && strengths.len() == self.prior.strengths.len()
                    && is_valid(&state.numbers[1..]) =>
            {
                (self.idle, self.damping, self.prior.ceiling) = (idle, damping, ceiling);
                self.prior.strengths.copy_from_slice(strengths);
                Ok(())
            }
            _ => Err(Error::Method(format!("the checkpoint is not of {NAME} with this penalty"))),
        }
    }
}

impl<F: Float> Iterations<'_, F> {
    /// Raises the damping, faster and faster, until a step gains.
    fn search<A: ActivationFunction<F>>(
        &mut self,
        network: &Network<F, A>,
        start: &Point,
        mut damping: f64,
        watch: &Watch<'_>,
    ) -> Result<Search> {
        let Self { residuals, normal, factor, prior, .. } = self;
        let count = start.parameters.len();
        let slope = |i: usize| normal.row(i)[count] + prior.strengths[i] * start.parameters[i];
        let (gradient, mut rise) = (Vec::from_iter((0..count).map(slope)), 2.0);
        // The two passes round differently, so one may find an exact fit where the other does not.
        let rounding = F::epsilon().as_f64() * start.objective.max(normal.row(count)[count]);
        while damping.is_finite() {
            let shifts = Vec::from_iter(prior.strengths.iter().map(|strength| strength + damping));
            if factor.factor(normal, &shifts) {
                let model = LinearModel { start, prior, damping, factor };
                let (step, promise) = model.step(&gradient);
                if promise <= rounding {
                    return Ok(Search::Stuck { damping });
                }
                let best = model.follow(step, network, residuals);
                if let Some(point) = best.filter(|point| point.objective < start.objective) {
                    let realised = (start.objective - point.objective) / promise;
                    return Ok(Search::Gain { point, damping, realised });
                }
            }
            if watch.stop().is_some() {
                return Ok(Search::Cut);
            }
            (damping, rise) = (rise * damping, 2.0 * rise);
        }
        Err(Error::Overflow)
    }

    /// Estimates the noise, as `σ² = rᵀ r / (residuals - Σ γ)`, and has an automatic prior learn
    /// from it. Returns whether the prior is free of its early limit.
    fn weigh_evidence(&mut self, point: &Point, damping: f64, progress: Progress) -> bool {
        let LevenbergMarquardt { penalty, estimate, .. } = self.settings;
        if penalty.is_some() && estimate.is_none() {
            return true;
        }
        let determination = self.prior.determination(&self.factor, damping);
        let effective_parameters: f64 = determination.iter().sum();
        let count = self.residuals.count() as f64;
        let variance = point.squares / (count - effective_parameters).max(1.0);
        if let Some(estimate) = estimate {
            let noise = (variance / self.residuals.mean_weight()).sqrt();
            estimate.set(Estimate { noise, effective_parameters });
        }
        let freedom_used = effective_parameters / count;
        self.prior.learn(&point.parameters, &determination, variance, freedom_used, progress)
    }
}
