//! Matrices over plain storage, made in a fraction of the time that ndarray's checks take.

use std::fmt;
use std::ops::{Deref, DerefMut};

use ndarray::{ArrayRef2, ArrayView2, ArrayViewMut2, Order, ShapeBuilder};

use crate::{Buffer, Float};

/// `values` as a row-major matrix.
///
/// # Panics
/// Unless there are `rows * columns` values, and at least one.
#[inline(always)]
pub fn as_matrix<F>(values: &[F], rows: usize, columns: usize) -> ArrayView2<'_, F> {
    assert!(!values.is_empty() && rows.checked_mul(columns) == Some(values.len()));
    // SAFETY: the strides reach each of the borrowed values once.
    unsafe { ArrayView2::from_shape_ptr((rows, columns).strides((columns, 1)), values.as_ptr()) }
}

/// [`as_matrix`], to write to.
#[inline(always)]
pub fn as_matrix_mut<F>(values: &mut [F], rows: usize, columns: usize) -> ArrayViewMut2<'_, F> {
    assert!(!values.is_empty() && rows.checked_mul(columns) == Some(values.len()));
    let shape = (rows, columns).strides((columns, 1));
    // SAFETY: the strides reach each of the borrowed values once.
    unsafe { ArrayViewMut2::from_shape_ptr(shape, values.as_mut_ptr()) }
}

/// A matrix of scratch space, aligned and without gaps, whose shape changes at no cost.
///
/// It dereferences to an ndarray matrix.
///
/// ```
/// let mut tile = nn_kernels::Tile::<f32>::default();
/// tile.reshape(2, 3, ndarray::Order::ColumnMajor).fill(1.0);
/// assert_eq!(tile.sum(), 6.0);
/// ```
pub struct Tile<F: 'static> {
    /// Points into `buffer`, whose heap block stays put and is reached through nothing else.
    view: ArrayViewMut2<'static, F>,
    buffer: Buffer<F>,
}

impl<F: Float> Tile<F> {
    /// Takes a new shape, allocating only if it has never been this large. The values left in
    /// it are arbitrary.
    #[inline(always)]
    pub fn reshape(&mut self, rows: usize, columns: usize, order: Order) -> &mut ArrayRef2<F> {
        let len = rows.saturating_mul(columns);
        if len > self.buffer.raw_parts().1 || len == 0 {
            self.make_room(rows, columns);
        }
        let strides = if order.is_row_major() { (columns, 1) } else { (1, rows) };
        let shape = (rows, columns).strides(if len == 0 { (0, 0) } else { strides });
        // SAFETY: the buffer holds `len` values, the strides reach each once, and the view is
        // lent out for no longer than `self` is borrowed.
        self.view = unsafe { ArrayViewMut2::from_shape_ptr(shape, self.buffer.raw_parts().0) };
        &mut self.view
    }

    #[cold]
    fn make_room(&mut self, rows: usize, columns: usize) {
        let span = rows.max(1).checked_mul(columns.max(1));
        assert!(span.is_some_and(|n| n <= isize::MAX as usize), "{rows} x {columns} is too large");
        if rows * columns > self.buffer.raw_parts().1 {
            *self = Buffer::zeros(rows * columns).into();
        }
    }
}

/// An empty matrix, with the buffer as its room.
impl<F: Float> From<Buffer<F>> for Tile<F> {
    fn from(buffer: Buffer<F>) -> Self {
        let view = ArrayViewMut2::from_shape((0, 0), &mut []).expect("no values fill 0 x 0");
        Self { view, buffer }
    }
}

impl<F: Float> Default for Tile<F> {
    fn default() -> Self {
        Buffer::default().into()
    }
}

impl<F: fmt::Debug> fmt::Debug for Tile<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view.fmt(f)
    }
}

impl<F> Deref for Tile<F> {
    type Target = ArrayRef2<F>;

    #[inline(always)]
    fn deref(&self) -> &ArrayRef2<F> {
        &self.view
    }
}

impl<F> DerefMut for Tile<F> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut ArrayRef2<F> {
        &mut self.view
    }
}
