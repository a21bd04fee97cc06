//! How the outputs respond to the inputs.

use ndarray::{Array2, Axis, s};
use nn_kernels::Float;

use crate::{ActivationFunction, Error, Network, Result, Trace};

/// The outputs that go backward together. It keeps memory linear in their number.
const OUTPUTS_AT_ONCE: usize = 64;

impl<F: Float, A: ActivationFunction<F>> Network<F, A> {
    /// The Jacobian at one row: outputs x inputs, where `[i, j]` is the derivative of output `i`
    /// by input `j`. Fails on a wrong number of inputs, or one that is not finite.
    ///
    /// ```
    /// use nn_core::{Activation, Network, ndarray::array};
    ///
    /// // y = tanh(2 a - 3 b), and tanh has a slope of 1 at 0.
    /// let layer = (&array![[2.0], [-3.0]], &array![0.0], Activation::Tanh);
    /// let network = Network::from_weights([layer])?;
    /// assert_eq!(network.jacobian(&[0.0, 0.0])?, array![[2.0, -3.0]]);
    /// # Ok::<(), nn_core::Error>(())
    /// ```
    pub fn jacobian(&self, inputs: &[F]) -> Result<Array2<F>> {
        // Each output gets a copy of the row, and backpropagates a dA of 1 on itself alone.
        let (copies, mut trace) = (self.outputs().min(OUTPUTS_AT_ONCE), Trace::new());
        let x = Array2::from_shape_fn((copies, inputs.len()), |(_, column)| inputs[column]);
        self.forward(&x, &mut trace)?;
        Error::require_finite("inputs", &x)?;

        let mut jacobian = Array2::zeros((self.outputs(), self.inputs()));
        for (block, mut rows) in jacobian.axis_chunks_iter_mut(Axis(0), copies).enumerate() {
            let mut d_a = Array2::zeros((copies, self.outputs()));
            d_a.slice_mut(s![.., block * copies..]).diag_mut().fill(F::one());
            for index in (0..self.depth()).rev() {
                let (layer, mut d_z) = (self.layer(index), Array2::zeros(d_a.dim()));
                layer.backward_to_sums(trace.sums(index), trace.output(index), &d_a, &mut d_z);
                d_a = Array2::zeros((copies, layer.weights.nrows()));
                layer.backward_to_input(&d_z, &mut d_a);
            }
            d_a.slice(s![..rows.nrows(), ..]).assign_to(&mut rows);
        }
        Ok(jacobian)
    }
}
