//! A matrix as the kernels see it: a pointer and two strides.

use ndarray::ArrayRef2;

/// Element `(i, j)` is at `origin + i * down + j * across`. Whoever holds one keeps its shape,
/// and knows whether it may be written.
#[derive(Clone, Copy)]
pub(crate) struct Strided<F> {
    pub origin: *mut F,
    pub down: isize,
    pub across: isize,
}

// SAFETY: this is only an address; each use that shares one gives threads disjoint parts to write.
unsafe impl<F: Send + Sync> Sync for Strided<F> {}

impl<F: Copy> Strided<F> {
    #[inline(always)]
    pub fn reading(matrix: &ArrayRef2<F>) -> Self {
        Self::new(matrix.as_ptr().cast_mut(), matrix)
    }

    #[inline(always)]
    pub fn writing(matrix: &mut ArrayRef2<F>) -> Self {
        Self::new(matrix.as_mut_ptr(), matrix)
    }

    /// An axis of length one counts as contiguous, whatever stride ndarray gave it.
    #[inline(always)]
    fn new(origin: *mut F, matrix: &ArrayRef2<F>) -> Self {
        let ((rows, columns), strides) = (matrix.dim(), matrix.strides());
        Self {
            origin,
            down: if rows == 1 { 1 } else { strides[0] },
            across: if columns == 1 { 1 } else { strides[1] },
        }
    }

    #[inline(always)]
    pub fn transposed(self) -> Self {
        Self { origin: self.origin, down: self.across, across: self.down }
    }

    #[inline(always)]
    pub fn at(self, i: usize, j: usize) -> *mut F {
        self.origin.wrapping_offset(i as isize * self.down + j as isize * self.across)
    }

    /// The part whose first element is `(i, j)`.
    #[inline(always)]
    pub fn from(self, i: usize, j: usize) -> Self {
        Self { origin: self.at(i, j), ..self }
    }
}

/// Whether the matrix is row-major or column-major, without gaps.
#[inline(always)]
pub(crate) fn is_flat<F>(matrix: &ArrayRef2<F>) -> bool {
    let ((rows, columns), strides) = (matrix.dim(), matrix.strides());
    let strides = (strides[0], strides[1]);
    strides == (columns as isize, 1) || strides == (1, rows as isize)
}

/// Whether the two have one shape and the same strides.
#[inline(always)]
pub(crate) fn same_layout<F>(a: &ArrayRef2<F>, b: &ArrayRef2<F>) -> bool {
    let (a_strides, b_strides) = (a.strides(), b.strides());
    (a.dim(), a_strides[0], a_strides[1]) == (b.dim(), b_strides[0], b_strides[1])
}

/// Panics unless `found` is `expected`.
#[inline(always)]
#[track_caller]
pub(crate) fn check_shape(what: &str, found: (usize, usize), expected: (usize, usize)) {
    #[cold]
    #[track_caller]
    fn fail(what: &str, rows: usize, columns: usize, expected: (usize, usize)) -> ! {
        panic!("{what} is {rows} x {columns}, but must be {} x {}", expected.0, expected.1)
    }
    if found != expected {
        fail(what, found.0, found.1, expected);
    }
}
