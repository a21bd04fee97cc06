//! Storage that starts on a cache line, so that no vector load straddles two.

use std::fmt;
use std::ops::{Deref, DerefMut};

use ndarray::{ArrayRef2, ArrayView2, ArrayViewMut2, Order, ShapeBuilder};

use crate::Float;

const CACHE_LINE: usize = 64;

/// `values` as a row-major matrix, in a fraction of the time that ndarray's checks take.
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

/// A slice of floats on the heap, aligned to a cache line.
pub struct Buffer<F> {
    /// A cache line longer than needed; the slice is `storage[start..]`.
    storage: Vec<F>,
    start: usize,
}

impl<F: Float> Buffer<F> {
    /// The values in a cache line. No vector holds more.
    pub const LINE: usize = CACHE_LINE / size_of::<F>();

    /// `len` zeros.
    pub fn zeros(len: usize) -> Self {
        // Spare room at the end too, so that no other thread's buffer shares the last line.
        let mut storage = vec![F::zero(); len.saturating_add(2 * Self::LINE)];
        let start = storage.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<F>();
        storage.truncate(start + len);
        #[cfg(target_os = "linux")]
        ask_for_huge_pages(&mut storage);
        Self { storage, start }
    }
}

/// With 4 KiB pages, faults and address look-ups take a tenth of a short run on a large table.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages<F>(values: &mut [F]) {
    const HUGE_PAGE: usize = 2 << 20;
    let skipped = values.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
    let len = size_of_val(values).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if len > 0 {
        // SAFETY: the range lies within `values`, and the advice leaves its contents alone. It is
        // only advice, so a refusal does not matter.
        unsafe {
            libc::madvise(values.as_mut_ptr().byte_add(skipped).cast(), len, libc::MADV_HUGEPAGE)
        };
    }
}

impl<F: Float> From<&[F]> for Buffer<F> {
    fn from(values: &[F]) -> Self {
        let mut buffer = Self::zeros(values.len());
        buffer.copy_from_slice(values);
        buffer
    }
}

impl<F: Float> Clone for Buffer<F> {
    fn clone(&self) -> Self {
        Self::from(&**self)
    }
}

impl<F: PartialEq> PartialEq for Buffer<F> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<F: fmt::Debug> fmt::Debug for Buffer<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<F> Deref for Buffer<F> {
    type Target = [F];

    #[inline(always)]
    fn deref(&self) -> &[F] {
        // SAFETY: `zeros` made the storage at least this long, and nothing shortens it.
        unsafe { self.storage.get_unchecked(self.start..) }
    }
}

impl<F> DerefMut for Buffer<F> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [F] {
        // SAFETY: as in `deref`.
        unsafe { self.storage.get_unchecked_mut(self.start..) }
    }
}

/// A matrix of scratch space, aligned and without gaps, whose shape changes at no cost.
///
/// It dereferences to an ndarray matrix.
pub struct Tile<F: 'static> {
    /// Points into `buffer`, whose heap block stays put and is reached through nothing else.
    view: ArrayViewMut2<'static, F>,
    buffer: Buffer<F>,
}

impl<F: Float> Tile<F> {
    /// An empty matrix with room for `capacity` values.
    pub fn with_capacity(capacity: usize) -> Self {
        let view = ArrayViewMut2::from_shape((0, 0), &mut []).expect("no values fill 0 x 0");
        Self { view, buffer: Buffer::zeros(capacity) }
    }

    /// Takes a new shape, allocating only if it has never been this large. The values left in
    /// it are arbitrary.
    #[inline(always)]
    pub fn reshape(&mut self, rows: usize, columns: usize, order: Order) -> &mut ArrayRef2<F> {
        let len = rows.saturating_mul(columns);
        if len > self.buffer.storage.len() - self.buffer.start || len == 0 {
            self.make_room(rows, columns);
        }
        let strides = if order.is_row_major() { (columns, 1) } else { (1, rows) };
        let shape = (rows, columns).strides(if len == 0 { (0, 0) } else { strides });
        // SAFETY: the buffer holds `len` values, the strides reach each once, and the view is
        // lent out for no longer than `self` is borrowed.
        self.view = unsafe {
            let start = self.buffer.storage.as_mut_ptr().add(self.buffer.start);
            ArrayViewMut2::from_shape_ptr(shape, start)
        };
        &mut self.view
    }

    #[cold]
    fn make_room(&mut self, rows: usize, columns: usize) {
        let span = rows.max(1).checked_mul(columns.max(1));
        assert!(span.is_some_and(|n| n <= isize::MAX as usize), "{rows} x {columns} is too large");
        if rows * columns > self.buffer.len() {
            *self = Self::with_capacity(rows * columns);
        }
    }
}

impl<F: Float> Default for Tile<F> {
    fn default() -> Self {
        Self::with_capacity(0)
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
