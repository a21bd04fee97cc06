//! Storage that starts on a cache line, so that no vector load straddles two.

use std::fmt;
use std::ops::{Deref, DerefMut};

use crate::Float;

const CACHE_LINE: usize = 64;

/// A slice of floats on the heap, aligned to a cache line.
pub struct Buffer<F> {
    /// The slice is `storage[start..]`.
    storage: Vec<F>,
    start: usize,
}

impl<F: Float> Buffer<F> {
    /// The values in a cache line. No vector holds more.
    pub const LINE: usize = CACHE_LINE / size_of::<F>();

    /// `len` zeros. Like a `Vec`, it ends the process if there is no memory for them.
    pub fn zeros(len: usize) -> Self {
        Self::within(vec![F::zero(); Self::with_margins(len)], len)
    }

    /// `len` zeros, or `None` if the system refuses the memory.
    ///
    /// ```
    /// use nn_kernels::Buffer;
    ///
    /// assert_eq!(*Buffer::<f32>::try_zeros(2).unwrap(), [0.0, 0.0]);
    /// assert!(Buffer::<f32>::try_zeros(usize::MAX / 8).is_none());
    /// ```
    pub fn try_zeros(len: usize) -> Option<Self> {
        Some(Self::within(bytemuck::try_zeroed_vec(Self::with_margins(len)).ok()?, len))
    }

    /// One line to find the alignment in, and one so that no other thread's buffer shares the last.
    fn with_margins(len: usize) -> usize {
        len.saturating_add(2 * Self::LINE)
    }

    fn within(mut storage: Vec<F>, len: usize) -> Self {
        let start = storage.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<F>();
        storage.truncate(start + len);
        #[cfg(target_os = "linux")]
        ask_for_huge_pages(&mut storage);
        Self { storage, start }
    }

    /// The first value's address and the length, with no reference made to the values: one would
    /// invalidate the view that a tile holds.
    #[inline(always)]
    pub(crate) fn raw_parts(&mut self) -> (*mut F, usize) {
        (self.storage.as_mut_ptr().wrapping_add(self.start), self.storage.len() - self.start)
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

/// Empty, with nothing allocated.
impl<F> Default for Buffer<F> {
    fn default() -> Self {
        Self { storage: Vec::new(), start: 0 }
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
        // SAFETY: the storage was made at least this long, and nothing shortens it.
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
