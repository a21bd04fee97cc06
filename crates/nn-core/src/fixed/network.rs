//! The network itself: building, predicting and learning.

use std::array::from_fn;
use std::fmt;
use std::marker::PhantomData;

use nn_kernels::{Float, as_matrix, as_matrix_mut};
use rand::SeedableRng;
use rand::rngs::SmallRng;

use super::layers::{Aligned, Layers, Remaining, Row};
use crate::online::{Stepper, evaluate_given};
use crate::parameters::{blend, print_layers, take_layer_mut};
use crate::{ActivationFunction, Error, Initialize, Loss, LossFunction, Result, UpdateRule};

/// A value passes through the stack a few times as it is built, and a thread's stack has 2 MiB.
const MOST_BYTES: usize = 512 << 10;

/// A network whose widths and parts are in its type, together with its optimizer. Write the type
/// with [`net!`](crate::net); the [module's page](super) shows it in use.
///
/// Everything lives in the value itself, which takes about seven floats for each parameter. One of
/// over 512 KiB does not compile; use a [`Network`](crate::Network) for that. Nothing here
/// allocates, apart from the text of some errors and the conversions to a `Network`.
///
/// Learning is refused, with nothing changed, in the same cases as by a
/// [`Learner`](crate::Learner). The network prints as its weights, and takes a precision.
#[derive(Clone, Debug)]
pub struct FixedNetwork<
    F,
    R,
    H,
    O,
    I,
    L,
    const INPUTS: usize,
    const OUTPUTS: usize,
    const BLOCK: usize,
    const MOMENTS: usize,
> {
    parameters: Row<F, BLOCK>,
    gradient: Row<F, BLOCK>,
    moments: Aligned<[[F; BLOCK]; MOMENTS]>,
    old_parameters: Row<F, BLOCK>,
    old_moments: Aligned<[[F; BLOCK]; MOMENTS]>,
    layers: L,
    last_error: [F; OUTPUTS],
    stepper: Stepper,
    rule: R,
    pub(super) hidden: H,
    pub(super) output: O,
    initializer: PhantomData<fn() -> I>,
}

impl<
    F,
    R,
    H,
    O,
    I,
    L,
    const INPUTS: usize,
    const OUTPUTS: usize,
    const BLOCK: usize,
    const MOMENTS: usize,
> FixedNetwork<F, R, H, O, I, L, INPUTS, OUTPUTS, BLOCK, MOMENTS>
where
    F: Float,
    R: UpdateRule<F>,
    H: ActivationFunction<F>,
    O: ActivationFunction<F>,
    I: Initialize<F>,
    L: Layers<F, OUTPUTS>,
{
    /// A network with its parts' default settings. A seed gives the same weights as it does in
    /// [`Network::initialize`](crate::Network::initialize). Fails as [`Self::from_parts`] does.
    #[inline]
    pub fn new(learning_rate: f64, seed: u64) -> Result<Self>
    where
        R: Default,
        H: Default,
        O: Default,
        I: Default,
    {
        Self::from_parts(
            R::default(),
            H::default(),
            O::default(),
            I::default(),
            learning_rate,
            seed,
        )
    }

    /// A network of parts that carry settings, such as the built-in enums. Fails if a setting is
    /// out of range, or if the rule needs more `moments` than the type has room for.
    ///
    /// ```
    /// use nn_core::fixed::{Identity, Tanh};
    /// use nn_core::{Initializer, Optimizer, net};
    ///
    /// type Net = net![Optimizer, Tanh, Initializer, 1, 4, 1];
    /// let (rule, initializer) = (Optimizer::Momentum(0.5), Initializer::Uniform(0.1));
    /// let network = Net::from_parts(rule, Tanh, Identity, initializer, 0.01, 0)?;
    /// assert!(network.parameters().iter().all(|value| value.abs() <= 0.1));
    /// # Ok::<(), nn_core::Error>(())
    /// ```
    pub fn from_parts(
        rule: R,
        hidden: H,
        output: O,
        initializer: I,
        learning_rate: f64,
        seed: u64,
    ) -> Result<Self> {
        const {
            let fits = size_of::<Self>() <= MOST_BYTES;
            assert!(fits, "a fixed network may take at most 512 KiB; use nn_core::Network");
        }
        let stepper = Stepper::new(&rule, learning_rate)?;
        let allowed = format_args!("at least {} for this update rule", rule.moments());
        Error::require(rule.moments() <= MOMENTS, "`moments` option of net!", MOMENTS, allowed)?;

        let (mut parameters, mut rng) = (Row::default(), SmallRng::seed_from_u64(seed));
        let mut block = &mut parameters.0[..];
        for (inputs, outputs) in L::shapes(INPUTS) {
            initializer.fill(take_layer_mut(&mut block, inputs, outputs), &mut rng);
        }
        Ok(Self {
            parameters,
            gradient: Row::default(),
            moments: Aligned([[F::zero(); BLOCK]; MOMENTS]),
            old_parameters: Row::default(),
            old_moments: Aligned([[F::zero(); BLOCK]; MOMENTS]),
            layers: L::default(),
            last_error: [F::zero(); OUTPUTS],
            stepper,
            rule,
            hidden,
            output,
            initializer: PhantomData,
        })
    }

    /// Changes the size of later steps, and keeps the optimizer's memory. Fails unless it is
    /// positive.
    pub fn set_learning_rate(&mut self, learning_rate: f64) -> Result<()> {
        self.stepper.set_learning_rate(learning_rate)
    }

    /// The outputs for one row.
    #[inline]
    pub fn predict(&self, inputs: &[F; INPUTS]) -> [F; OUTPUTS] {
        let Self { parameters, hidden, output, .. } = self;
        let remaining = Remaining { parameters: &parameters.0, hidden, output };
        L::predict(remaining, &as_matrix(inputs, 1, INPUTS))
    }

    /// Takes one step on [`Loss::Squared`]. Returns the row's loss before the step. Targets are
    /// numbers or options, as for [`Learner::learn_row`](crate::Learner::learn_row).
    ///
    /// ```
    /// use nn_core::fixed::{Sgd, Tanh, XavierUniform};
    ///
    /// let mut network = <nn_core::net![Sgd, Tanh, XavierUniform, 1, 2]>::new(0.5, 0)?;
    /// assert_eq!(network.learn(&[0.0], &[None, Some(4.0)])?, 8.0);
    /// assert_eq!(network.last_error(), [0.0, -4.0]);
    /// assert_eq!(network.predict(&[0.0]), [0.0, 2.0]);
    /// # Ok::<(), nn_core::Error>(())
    /// ```
    pub fn learn(
        &mut self,
        inputs: &[F; INPUTS],
        targets: &[impl Into<Option<F>> + Copy; OUTPUTS],
    ) -> Result<f64> {
        self.learn_with_loss(inputs, targets, &Loss::Squared)
    }

    /// [`Self::learn`] on another loss.
    ///
    /// ```
    /// use nn_core::fixed::{Adam, Softmax, Tanh, XavierUniform};
    /// use nn_core::{Loss, net};
    ///
    /// type Classifier = net![Adam, Tanh, XavierUniform, 1, 4, 2; output = Softmax];
    /// let mut network = Classifier::new(0.1, 0)?;
    /// network.learn_with_loss(&[0.0], &[0.0, 1.0], &Loss::CrossEntropy)?;
    /// assert_eq!(network.last_error(), [0.5, -0.5]);
    /// # Ok::<(), nn_core::Error>(())
    /// ```
    #[inline]
    pub fn learn_with_loss(
        &mut self,
        inputs: &[F; INPUTS],
        targets: &[impl Into<Option<F>> + Copy; OUTPUTS],
        loss: &(impl LossFunction<F> + ?Sized),
    ) -> Result<f64> {
        loss.check(OUTPUTS, self.output.built_in())?;
        let from_sums = loss.reads_logits();
        let (total, error) = self.step(inputs, from_sums, |z, a, d_y| {
            let y = as_matrix(if from_sums { z } else { a }, 1, OUTPUTS);
            let (mut t, mut terms) = (Row::<F, OUTPUTS>::default(), Row::<F, OUTPUTS>::default());
            let mut d_y = as_matrix_mut(d_y, 1, OUTPUTS);
            let given = as_matrix(targets, 1, OUTPUTS);
            evaluate_given(loss, &y, &given, [&mut t.view_mut(), &mut terms.view_mut(), &mut d_y])?;
            let total = Error::require_no_overflow(terms.0.iter().map(|term| term.as_f64()).sum())?;
            Ok((total, from_fn(|at| targets[at].into().map_or(F::zero(), |t| a[at] - t))))
        })?;
        self.last_error = error;
        Ok(total)
    }

    /// Takes one step down a loss of your own, given its derivative by each output at this row.
    ///
    /// ```
    /// use nn_core::fixed::{Sgd, Tanh, XavierUniform};
    ///
    /// let mut network = <nn_core::net![Sgd, Tanh, XavierUniform, 1, 2]>::new(0.1, 0)?;
    /// network.set_learning_rate(0.5)?;
    /// network.learn_from_gradient(&[0.0], &[1.0, -4.0])?;
    /// assert_eq!(network.predict(&[0.0]), [-0.5, 2.0]);
    /// # Ok::<(), nn_core::Error>(())
    /// ```
    pub fn learn_from_gradient(
        &mut self,
        inputs: &[F; INPUTS],
        gradient: &[F; OUTPUTS],
    ) -> Result<()> {
        require_finite("gradient", gradient)?;
        self.step(inputs, false, |_, _, d_a| {
            *d_a = *gradient;
            Ok(())
        })
    }

    /// Each output minus its target, just before the last step that had targets. It is 0 for an
    /// output that had none, and before the first step.
    pub fn last_error(&self) -> [F; OUTPUTS] {
        self.last_error
    }

    /// All the weights and biases, laid out as in [`Parameters`](crate::Parameters).
    pub fn parameters(&self) -> &[F] {
        &self.parameters.0[..Self::count()]
    }

    /// All the weights and biases, to write to.
    pub fn parameters_mut(&mut self) -> &mut [F] {
        &mut self.parameters.0[..Self::count()]
    }

    /// Takes the parameters of `other`, and keeps its own optimizer.
    pub fn copy_from(&mut self, other: &Self) {
        self.parameters = other.parameters;
    }

    /// Moves each parameter `share` of the way to that of `other` (Polyak averaging). Fails unless
    /// `share` is from 0 to 1.
    ///
    /// ```
    /// use nn_core::fixed::{Adam, HeUniform, Relu};
    ///
    /// let online = <nn_core::net![Adam, Relu, HeUniform, 2, 8, 1]>::new(0.01, 0)?;
    /// let mut target = online.clone();
    /// target.parameters_mut().fill(0.0);
    /// target.blend_from(&online, 0.25)?;
    /// assert_eq!(target.parameters()[0], 0.25 * online.parameters()[0]);
    /// target.copy_from(&online);
    /// assert_eq!(target.parameters(), online.parameters());
    /// # Ok::<(), nn_core::Error>(())
    /// ```
    pub fn blend_from(&mut self, other: &Self, share: f64) -> Result<()> {
        blend(self.parameters_mut(), other.parameters(), share)
    }

    #[inline(always)]
    fn count() -> usize {
        L::shapes(INPUTS).map(|(inputs, outputs)| (inputs + 1) * outputs).sum()
    }

    /// A step on one row, with `from_sums` and `turn` as in [`Layers::backpropagate`].
    #[inline(always)]
    fn step<T>(
        &mut self,
        inputs: &[F; INPUTS],
        from_sums: bool,
        turn: impl FnOnce(&[F; OUTPUTS], &[F; OUTPUTS], &mut [F; OUTPUTS]) -> Result<T>,
    ) -> Result<T> {
        require_finite("inputs", inputs)?;
        let (count, used) = (Self::count(), self.rule.moments());
        let (parameters, gradient) =
            (&mut self.parameters.0[..count], &mut self.gradient.0[..count]);
        let remaining = Remaining { parameters, hidden: &self.hidden, output: &self.output };
        let x = as_matrix(inputs, 1, INPUTS);
        let result = self.layers.backpropagate(remaining, &x, from_sums, turn, gradient, None)?;
        self.stepper.step(
            &self.rule,
            gradient,
            [parameters, &mut self.old_parameters.0[..count]],
            [
                self.moments.0[..used].as_flattened_mut(),
                self.old_moments.0[..used].as_flattened_mut(),
            ],
        )?;
        Ok(result)
    }
}

#[inline(always)]
fn require_finite<F: Float>(matrix: &'static str, row: &[F]) -> Result<()> {
    let column = row.iter().position(|value| !value.is_finite());
    column.map_or(Ok(()), |column| Err(Error::NotFinite { matrix, row: 0, column }))
}

impl<
    F: Float,
    R,
    H,
    O,
    I,
    L: Layers<F, OUTPUTS>,
    const INPUTS: usize,
    const OUTPUTS: usize,
    const BLOCK: usize,
    const MOMENTS: usize,
> fmt::Display for FixedNetwork<F, R, H, O, I, L, INPUTS, OUTPUTS, BLOCK, MOMENTS>
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        print_layers(&self.parameters.0, L::shapes(INPUTS), f)
    }
}
