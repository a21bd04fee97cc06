//! Every built-in optimizer as one formula, whose numbers are worked out on the host.

use cubecl::prelude::*;
use nn_core::Optimizer;
use nn_core::method::Settings;

/// ```text
/// g = row_weight (the sum of the rows' gradients)
/// m = β1 m + (1 - β1) g
/// v = β2 v + (1 - β2) g²
/// p = keep p - (rate_g g + rate_m m) / (sqrt(v) + epsilon)
/// ```
///
/// Momentum keeps its velocity in `m`, and so has 1 in place of `1 - β1`. Adam's bias corrections
/// are folded into the rates and `epsilon`.
///
/// If `normalizes` is 1, the divisor is `max(largest |g|, epsilon)` instead. `keep` is for weights
/// only, and those of the first layer then move `shrink` nearer to 0.
#[derive(CubeType, CubeLaunch)]
pub(crate) struct Step {
    pub row_weight: f32,
    pub beta1: f32,
    pub one_minus_beta1: f32,
    pub beta2: f32,
    pub one_minus_beta2: f32,
    pub keep: f32,
    pub rate_g: f32,
    pub rate_m: f32,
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
    beta_products: [f64; 2],
}

impl Stepper {
    pub fn new(optimizer: Optimizer, settings: Settings) -> Self {
        Self { optimizer, settings, steps: 0, beta_products: [1.0; 2] }
    }

    pub fn next<R: Runtime>(&mut self, rate: f64, row_weight: f64) -> StepLaunch<R> {
        self.steps += 1;
        let keep = 1.0 - rate * self.settings.weight_decay;
        let shrink = rate * self.settings.sparsity;
        let (mut beta1, mut one_minus_beta1) = (0.0, 0.0);
        let (mut beta2, mut one_minus_beta2) = (0.0, 0.0);
        let mut epsilon = 1.0;
        let [rate_g, rate_m] = match self.optimizer {
            Optimizer::Sgd => [rate, 0.0],
            Optimizer::Normalized => {
                epsilon = Optimizer::NORMALIZED_FLOOR;
                [rate, 0.0]
            }
            Optimizer::Momentum(momentum) => {
                (beta1, one_minus_beta1) = (momentum, 1.0);
                [0.0, rate]
            }
            Optimizer::Nesterov(momentum) => {
                (beta1, one_minus_beta1) = (momentum, 1.0);
                [rate, rate * momentum]
            }
            Optimizer::Adam(moments) | Optimizer::NAdam(moments) => {
                (beta1, one_minus_beta1) = (moments.beta1, 1.0 - moments.beta1);
                (beta2, one_minus_beta2) = (moments.beta2, 1.0 - moments.beta2);
                self.beta_products[1] *= beta2;
                let root = (1.0 - self.beta_products[1]).sqrt();
                epsilon = moments.epsilon * root;
                self.shares_of_g_and_m(beta1).map(|share| rate * root * share)
            }
        };
        let normalizes = f64::from(self.optimizer == Optimizer::Normalized);
        StepLaunch::new(
            row_weight as f32,
            beta1 as f32,
            one_minus_beta1 as f32,
            beta2 as f32,
            one_minus_beta2 as f32,
            keep as f32,
            rate_g as f32,
            rate_m as f32,
            epsilon as f32,
            normalizes as f32,
            shrink as f32,
        )
    }

    fn shares_of_g_and_m(&mut self, beta1: f64) -> [f64; 2] {
        if !matches!(self.optimizer, Optimizer::NAdam(_)) {
            self.beta_products[0] *= beta1;
            return [0.0, 1.0 / (1.0 - self.beta_products[0])];
        }
        let mu_at = |step: u64| beta1 * (1.0 - 0.5 * 0.96_f64.powf(0.004 * step as f64));
        let (mu, mu_next) = (mu_at(self.steps), mu_at(self.steps + 1));
        self.beta_products[0] *= mu;
        [
            (1.0 - mu) / (1.0 - self.beta_products[0]),
            mu_next / (1.0 - self.beta_products[0] * mu_next),
        ]
    }
}
