//! Online learning for a network whose shape is known only at run time.

use ndarray::{ArrayRef2, Axis, aview1};
use nn_kernels::{Buffer, Float, Store, copy};

use super::{Stepper, evaluate_given};
use crate::backprop::End;
use crate::descent::zero_moments;
use crate::engine::allocation::zeros;
use crate::{ActivationFunction, Error, Gradient, Loss, LossFunction, Network, Optimizer};
use crate::{Result, Trace, UpdateRule};

/// Teaches a [`Network`] a row or a batch at a time, whether it is new, fitted or loaded.
///
/// It starts no threads, and allocates only in its first call and for a batch larger than any
/// before. A call that fails changes nothing, in the network or in the optimizer. One fails on a
/// wrong count, on a NaN or an infinity, and when its step would leave a value that is not finite.
///
/// ```
/// use nn_core::{Activation, Learner, Network, Optimizer};
///
/// let mut network = Network::<f32>::new(&[2, 8, 1], Activation::Tanh, Activation::Identity)?;
/// let mut learner = Learner::new(Optimizer::Sgd, 0.05, &network)?;
/// for _ in 0..100 {
///     learner.learn_row(&mut network, &[0.5, -1.0], &[0.25])?;
/// }
/// assert!(learner.learn_row(&mut network, &[0.5, -1.0], &[0.25])? < 1e-9);
///
/// let before = network.clone();
/// assert!(learner.learn_row(&mut network, &[0.5, f32::NAN], &[0.25]).is_err());
/// assert_eq!(network, before);
/// # Ok::<(), nn_core::Error>(())
/// ```
pub struct Learner<F: Float, R = Optimizer> {
    rule: R,
    loss: Box<dyn LossFunction<F>>,
    stepper: Stepper,
    clip_norm: Option<f64>,
    trace: Trace<F>,
    gradient: Gradient<F>,
    moments: Buffer<F>,
    old_parameters: Buffer<F>,
    old_moments: Buffer<F>,
}

impl<F: Float, R: UpdateRule<F>> Learner<F, R> {
    /// A fresh optimizer for `network`, on [`Loss::Squared`]. Fails if a setting is out of range.
    pub fn new<A>(rule: R, learning_rate: f64, network: &Network<F, A>) -> Result<Self> {
        let count = network.parameters().values().len();
        Ok(Self {
            stepper: Stepper::new(&rule, learning_rate)?,
            loss: Box::new(Loss::Squared),
            clip_norm: None,
            trace: Trace::new(),
            gradient: network.parameters().zeros_like("a gradient")?,
            moments: zero_moments(&rule, count)?,
            old_parameters: zeros("a copy of the parameters", count)?,
            old_moments: zero_moments(&rule, count)?,
            rule,
        })
    }

    /// What to minimise. [`Self::learn_batch`] shows it in use.
    #[must_use]
    pub fn loss(self, loss: impl LossFunction<F> + 'static) -> Self {
        Self { loss: Box::new(loss), ..self }
    }

    /// Shortens each step's gradient to a Euclidean length of at most `longest`, so that one wild
    /// row cannot undo the others. Fails unless that is positive.
    ///
    /// ```
    /// use nn_core::{Activation, Learner, Network, Optimizer};
    ///
    /// let mut network = Network::<f32>::new(&[1, 1], Activation::Identity, Activation::Identity)?;
    /// let mut learner = Learner::new(Optimizer::Sgd, 0.5, &network)?.clip_norm(1.0)?;
    /// learner.learn_row(&mut network, &[0.0], &[1024.0])?;
    /// assert_eq!(network.layer(0).bias[0], 0.5);
    /// # Ok::<(), nn_core::Error>(())
    /// ```
    pub fn clip_norm(self, longest: f64) -> Result<Self> {
        Error::require_positive("clipping norm", longest)?;
        Ok(Self { clip_norm: Some(longest), ..self })
    }

    /// Changes the size of later steps, and keeps the optimizer's memory. Fails unless it is
    /// positive.
    pub fn set_learning_rate(&mut self, learning_rate: f64) -> Result<()> {
        self.stepper.set_learning_rate(learning_rate)
    }

    /// Takes one step on one row. Returns the row's loss before the step.
    ///
    /// Targets are numbers, or else options: an output whose target is `None` counts as exactly
    /// right, as Q-learning needs for the actions that were not taken. Each term of the loss must
    /// then depend on its own output only, so [`Loss::CrossEntropy`] is refused.
    ///
    /// ```
    /// use nn_core::{Activation, Learner, Network, Optimizer};
    ///
    /// let mut network = Network::<f32>::new(&[2, 3], Activation::Identity, Activation::Identity)?;
    /// let mut learner = Learner::new(Optimizer::Sgd, 0.75, &network)?;
    /// learner.learn_row(&mut network, &[0.0, 0.0], &[None, Some(2.0), None])?;
    /// assert_eq!(network.layer(0).bias.to_vec(), [0.0, 1.0, 0.0]);
    /// # Ok::<(), nn_core::Error>(())
    /// ```
    pub fn learn_row(
        &mut self,
        network: &mut Network<F, impl ActivationFunction<F>>,
        inputs: &[F],
        targets: &[impl Into<Option<F>> + Copy],
    ) -> Result<f64> {
        let (inputs, targets) = (aview1(inputs), aview1(targets));
        self.learn_batch(network, &inputs.insert_axis(Axis(0)), &targets.insert_axis(Axis(0)))
    }

    /// Takes one step on all these rows, with targets as for [`Self::learn_row`]. Returns the loss
    /// before the step: the mean over the rows, or their sum if the loss says so.
    ///
    /// ```
    /// use nn_core::{Activation, Learner, Loss, Network, Optimizer, ndarray::array};
    ///
    /// let mut network = Network::new(&[1, 2], Activation::Identity, Activation::Softmax)?;
    /// let mut learner = Learner::new(Optimizer::ADAM, 0.1, &network)?.loss(Loss::CrossEntropy);
    /// let (x, classes) = (array![[-1.0], [1.0]], array![[1.0, 0.0], [0.0, 1.0]]);
    /// let first = learner.learn_batch(&mut network, &x, &classes)?;
    /// learner.set_learning_rate(0.01)?;
    /// assert!(learner.learn_batch(&mut network, &x, &classes)? < first);
    /// # Ok::<(), nn_core::Error>(())
    /// ```
    pub fn learn_batch(
        &mut self,
        network: &mut Network<F, impl ActivationFunction<F>>,
        inputs: &ArrayRef2<F>,
        targets: &ArrayRef2<impl Into<Option<F>> + Copy>,
    ) -> Result<f64> {
        let (rows, outputs) = (inputs.nrows(), network.outputs());
        Error::require_count("targets", outputs, targets.ncols())?;
        Error::require_count("rows of targets", rows, targets.nrows())?;
        network.check_loss(&*self.loss)?;
        let end = network.end_under(&*self.loss);
        self.forward(network, inputs, end)?;

        self.trace.targets.reshape(rows, outputs, self.trace.order);
        let (y, room) = self.trace.at_loss(end);
        evaluate_given(&*self.loss, y, targets, room)?;
        let total = Error::require_no_overflow(self.trace.total_loss(rows))?;
        let weight = if self.loss.averages_rows() { 1.0 / rows as f64 } else { 1.0 };
        self.trace.weigh_rows(end, rows, weight);
        self.step(network, end)?;
        Ok(weight * total)
    }

    /// Takes one step down a loss of your own, given its derivative by each output at this row.
    ///
    /// ```
    /// use nn_core::{Activation, Learner, Network, Optimizer};
    ///
    /// let mut network = Network::<f32>::new(&[1, 2], Activation::Identity, Activation::Identity)?;
    /// let mut learner = Learner::new(Optimizer::Sgd, 0.5, &network)?;
    /// learner.learn_row_from_gradient(&mut network, &[0.0], &[1.0, -4.0])?;
    /// assert_eq!(network.layer(0).bias.to_vec(), [-0.5, 2.0]);
    /// # Ok::<(), nn_core::Error>(())
    /// ```
    pub fn learn_row_from_gradient(
        &mut self,
        network: &mut Network<F, impl ActivationFunction<F>>,
        inputs: &[F],
        gradient: &[F],
    ) -> Result<()> {
        let [inputs, gradient] = [inputs, gradient].map(|row| aview1(row).insert_axis(Axis(0)));
        self.learn_batch_from_gradient(network, &inputs, &gradient)
    }

    /// [`Self::learn_row_from_gradient`] for a batch. The rows' gradients are added, not averaged.
    ///
    /// ```
    /// use nn_core::{Activation, Learner, Network, Optimizer, ndarray::array};
    ///
    /// let mut network = Network::new(&[1, 1], Activation::Identity, Activation::Identity)?;
    /// let mut learner = Learner::new(Optimizer::Sgd, 0.5, &network)?;
    /// let (x, gradient) = (array![[0.0], [1.0]], array![[1.0], [3.0]]);
    /// learner.learn_batch_from_gradient(&mut network, &x, &gradient)?;
    /// assert_eq!(network.layer(0).bias[0], -2.0);
    /// # Ok::<(), nn_core::Error>(())
    /// ```
    pub fn learn_batch_from_gradient(
        &mut self,
        network: &mut Network<F, impl ActivationFunction<F>>,
        inputs: &ArrayRef2<F>,
        gradient: &ArrayRef2<F>,
    ) -> Result<()> {
        let (rows, outputs) = (inputs.nrows(), network.outputs());
        Error::require_count("derivatives of outputs", outputs, gradient.ncols())?;
        Error::require_count("rows of derivatives", rows, gradient.nrows())?;
        Error::require_finite("gradient", gradient)?;
        self.forward(network, inputs, End::Outputs)?;
        let d_a = self.trace.d_outputs.of(network.depth() - 1);
        copy(gradient, d_a.reshape(rows, outputs, self.trace.order));
        self.step(network, End::Outputs)
    }

    fn forward(
        &mut self,
        network: &Network<F, impl ActivationFunction<F>>,
        inputs: &ArrayRef2<F>,
        end: End,
    ) -> Result<()> {
        network.require_widths(self.gradient.widths())?;
        if inputs.nrows() == 0 {
            return Err(Error::NoRows);
        }
        network.set_inputs(&mut self.trace, inputs, 1)?;
        network.forward_pass(&mut self.trace, end);
        Error::require_finite("inputs", inputs)
    }

    fn step(
        &mut self,
        network: &mut Network<F, impl ActivationFunction<F>>,
        end: End,
    ) -> Result<()> {
        network.backward_pass(&mut self.trace, end, &mut self.gradient, Store::Replace);
        if let Some(longest) = self.clip_norm {
            self.gradient.clip_norm(longest);
        }
        self.stepper.step(
            &self.rule,
            self.gradient.values(),
            [network.parameters_mut().values_mut(), &mut self.old_parameters],
            [&mut self.moments, &mut self.old_moments],
        )
    }
}
