//! Every built-in optimizer as one formula, whose numbers are worked out on the host.

use cubecl::prelude::*;
use nn_core::method::Settings;
use nn_core::{Moments, Optimizer};

/// ```text
/// g = row_weight (the sum of the rows' gradients)
/// m = old_m m + new_m g
/// v = old_v v + new_v g²
/// p = keep p - (of_g g + of_m m) / (sqrt(v) + epsilon)
/// ```
///
/// If `normalizes` is 1, the divisor is `max(largest |g|, epsilon)` instead. `keep` is for weights
/// only, and those of the first layer then move `shrink` nearer to 0.
#[derive(CubeType, CubeLaunch)]
pub(crate) struct Step {
    pub row_weight: f32,
    pub old_m: f32,
    pub new_m: f32,
    pub old_v: f32,
    pub new_v: f32,
    pub keep: f32,
    pub of_g: f32,
    pub of_m: f32,
    pub epsilon: f32,
    pub normalizes: f32,
    pub shrink: f32,
}

/// An optimizer, and how far it has got.
pub(crate) struct Stepper {
    optimizer: Optimizer,
    settings: Settings,
    /// How many have been taken.
    pub steps: u64,
    /// The products of all the `β1` so far, and of all the `β2`.
    faded: [f64; 2],
}

impl Stepper {
    pub fn new(optimizer: Optimizer, settings: Settings) -> Self {
        Self { optimizer, settings, steps: 0, faded: [1.0; 2] }
    }

    pub fn next<R: Runtime>(&mut self, rate: f64, row_weight: f64) -> StepLaunch<R> {
        self.steps += 1;
        let (keep, shrink) =
            (1.0 - rate * self.settings.weight_decay, rate * self.settings.sparsity);
        let (mut m, mut v, mut epsilon) = ([0.0; 2], [0.0; 2], 1.0);
        let [of_g, of_m] = match self.optimizer {
            Optimizer::Sgd => [rate, 0.0],
            Optimizer::Normalized => {
                epsilon = Optimizer::NORMALIZED_FLOOR;
                [rate, 0.0]
            }
            Optimizer::Momentum(momentum) => {
                m = [momentum, 1.0];
                [0.0, rate]
            }
            Optimizer::Nesterov(momentum) => {
                m = [momentum, 1.0];
                [rate, rate * momentum]
            }
            Optimizer::Adam(moments) | Optimizer::NAdam(moments) => {
                let Moments { beta1, beta2, .. } = moments;
                (m, v) = ([beta1, 1.0 - beta1], [beta2, 1.0 - beta2]);
                self.faded[1] *= beta2;
                let root = (1.0 - self.faded[1]).sqrt();
                epsilon = moments.epsilon * root;
                self.shares_of_g_and_m(beta1).map(|share| rate * root * share)
            }
        };
        let normalizes = f64::from(self.optimizer == Optimizer::Normalized);
        let [a, b, c, d, e, f, g, h, i, j, k] =
            [row_weight, m[0], m[1], v[0], v[1], keep, of_g, of_m, epsilon, normalizes, shrink]
                .map(|x| x as f32);
        StepLaunch::new(a, b, c, d, e, f, g, h, i, j, k)
    }

    fn shares_of_g_and_m(&mut self, beta1: f64) -> [f64; 2] {
        if !matches!(self.optimizer, Optimizer::NAdam(_)) {
            self.faded[0] *= beta1;
            return [0.0, 1.0 / (1.0 - self.faded[0])];
        }
        let momentum = |step: u64| beta1 * (1.0 - 0.5 * 0.96_f64.powf(0.004 * step as f64));
        let (now, next) = (momentum(self.steps), momentum(self.steps + 1));
        self.faded[0] *= now;
        [(1.0 - now) / (1.0 - self.faded[0]), next / (1.0 - self.faded[0] * next)]
    }
}
