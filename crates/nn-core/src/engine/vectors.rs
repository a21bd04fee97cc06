//! Arithmetic on plain slices, such as all of a network's parameters.

use nn_kernels::{Float, Store, as_matrix, as_matrix_mut, matmul, zip_slices};

/// `Σ a b`, for slices that are not empty.
#[inline(always)]
pub(crate) fn dot<F: Float>(a: &[F], b: &[F]) -> f64 {
    let mut sum = [F::zero()];
    let (a, b) = (as_matrix(a, 1, a.len()), as_matrix(b, 1, b.len()));
    matmul(&a, &b.t(), &mut as_matrix_mut(&mut sum, 1, 1), Store::Replace);
    sum[0].as_f64()
}

/// `y += factor x`
pub(crate) fn add_scaled<F: Float>(y: &mut [F], factor: f64, x: &[F]) {
    let factor = F::of(factor);
    zip_slices([y], [x], move |[y], [x]| [y + factor * x]);
}

/// The sum of squares is vectorised. It can overflow, so one that is not finite gets a second look.
#[inline]
pub(crate) fn all_finite<F: Float>(values: &[F]) -> bool {
    let one_by_one = || values.iter().all(|value| value.is_finite());
    if values.len() < 16 { one_by_one() } else { dot(values, values).is_finite() || one_by_one() }
}

/// Zero for a value about to turn subnormal (under 1e-31 in `f32`). A dead unit's moments decay
/// there, and many processors compute on subnormals a hundred times slower.
#[inline(always)]
pub(crate) fn flush<F: Float>(value: F) -> F {
    if value.abs() < F::min_positive_value() / F::epsilon() { F::zero() } else { value }
}
