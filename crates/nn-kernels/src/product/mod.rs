//! Matrix products: the safe entry points, and the choice of kernel.
//!
//! A product is first turned so that the result's rows are contiguous; they go on the vector
//! lanes. Then the strides and sizes choose a kernel:
//!
//! | Kernel | When | Idea |
//! |---|---|---|
//! | `outer` | `B`'s rows are contiguous and stay in cache | a block of `C` in registers gains `a * B[k]` |
//! | `one_row` | the same, for a single row | several partial sums hide the latency |
//! | `one_term`, `scaled_row` | the same, for a sum of one term | streams through `C` |
//! | `blocked` | large, or `B` lies any other way | `outer` on packed panels of `B` |
//! | `dots` and its two special cases | `A`'s rows and `B`'s columns are contiguous, and `C` is narrow | lanes along the sum |
//! | `sparse` | large, and `A` is nearly all zeros; it is not turned | skips the zeros |
//!
//! The kernel is chosen before the work is shared, and an element's terms are added in an order
//! that does not depend on its block, so the thread count cannot change a bit.

mod dot;
mod outer;
mod sparse;

use std::ptr;

use ndarray::{ArrayRef1, ArrayRef2, Axis};

pub(crate) use self::dot::{dots, line_of_dots, one_dot};
pub(crate) use self::outer::{blocked, one_row, one_term, outer, scaled_row};
pub(crate) use self::sparse::sparse;
use crate::float::{Float, Kernels, kernels};
use crate::strided::{Strided, check_shape};
use crate::team;

/// The fewest multiply-adds for which a second thread pays.
const SMALLEST_SHARED: usize = 1 << 21;

/// What happens to the values that a result already holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Store {
    /// `result = value`
    Replace,
    /// `result += value`
    Add,
}

/// `C = A B` or `C += A B`.
#[inline(always)]
#[track_caller]
pub fn matmul<F: Float>(a: &ArrayRef2<F>, b: &ArrayRef2<F>, c: &mut ArrayRef2<F>, store: Store) {
    // SAFETY: `new` checks the shapes, and `c` is borrowed exclusively.
    unsafe { Product::new(a, b, c).storing(store).run() }
}

/// `Z = X W + bias`, with the bias added to every row.
#[inline(always)]
#[track_caller]
pub fn affine<F: Float>(
    x: &ArrayRef2<F>,
    weights: &ArrayRef2<F>,
    bias: &ArrayRef1<F>,
    z: &mut ArrayRef2<F>,
) {
    check_shape("the bias", (1, bias.len()), (1, weights.ncols()));
    let Some(bias) = bias.as_slice() else {
        z.assign(bias);
        return matmul(x, weights, z, Store::Add);
    };
    let start = Strided { origin: bias.as_ptr().cast_mut(), down: 0, across: 1 };
    // SAFETY: the shapes are checked, and `z` is borrowed exclusively.
    unsafe { Product { start, ..Product::new(x, weights, z) }.run() }
}

/// Adds up the rows of `x`: `sums = 1 X` or `sums += 1 X`, where `1` is a row of ones.
#[inline(always)]
#[track_caller]
pub fn sum_rows<F: Float>(x: &ArrayRef2<F>, sums: &mut ArrayRef1<F>, store: Store) {
    let ((k, n), ones) = (x.dim(), F::ONES);
    check_shape("the sums", (1, sums.len()), (1, n));
    if (k, n) == (1, 1) {
        sums[0] = x[[0, 0]] + if store == Store::Add { sums[0] } else { F::zero() };
        return;
    }
    // With no stride, each of the `k` ones is read from the same place, a whole vector if need be.
    let a = Strided { origin: ones.as_ptr().cast_mut(), down: 0, across: 0 };
    let (b, c) = (Strided::reading(x), Strided::writing(&mut sums.view_mut().insert_axis(Axis(0))));
    let product = Product { m: 1, n, k, a, b, c, start: Product::ZEROS }.storing(store);
    // SAFETY: the shapes are checked, `sums` is borrowed exclusively, and the level is available.
    unsafe {
        if b.down == 1 && k > 1 { product.choose_dot(kernels())(&product) } else { product.run() }
    }
}

/// `C = start + A B`, where `A` is `m x k` and `B` is `k x n`.
///
/// The unsafe functions that take one need all four matrices to be valid for those shapes, and
/// `C` to be writable and to overlap nothing, unless it is `start` itself.
#[derive(Clone, Copy)]
pub(crate) struct Product<F> {
    m: usize,
    n: usize,
    k: usize,
    a: Strided<F>,
    b: Strided<F>,
    c: Strided<F>,
    /// `C`, a bias with one stride of zero, or null for zeros.
    start: Strided<F>,
}

impl<F: Float> Product<F> {
    const ZEROS: Strided<F> = Strided { origin: ptr::null_mut(), down: 0, across: 0 };

    #[inline(always)]
    #[track_caller]
    fn new(a: &ArrayRef2<F>, b: &ArrayRef2<F>, c: &mut ArrayRef2<F>) -> Self {
        let ((m, k), n) = (a.dim(), b.ncols());
        check_shape("the right factor of a product", b.dim(), (k, n));
        check_shape("the result of a product", c.dim(), (m, n));
        let (a, b, c) = (Strided::reading(a), Strided::reading(b), Strided::writing(c));
        Self { m, n, k, a, b, c, start: Self::ZEROS }
    }

    #[inline(always)]
    fn storing(self, store: Store) -> Self {
        Self { start: if store == Store::Add { self.c } else { Self::ZEROS }, ..self }
    }

    /// The same work, as `C' = start' + B' A'`.
    #[inline(always)]
    fn transposed(self) -> Self {
        let Self { m, n, k, a, b, c, start } = self;
        let (a, b) = (b.transposed(), a.transposed());
        Self { m: n, n: m, k, a, b, c: c.transposed(), start: start.transposed() }
    }

    /// The `m` rows of `C` from row `first`.
    #[inline(always)]
    fn rows(self, first: usize, m: usize) -> Self {
        let Self { a, c, start, .. } = self;
        Self { m, a: a.from(first, 0), c: c.from(first, 0), start: start.from(first, 0), ..self }
    }

    /// The `n` columns of `C` from column `first`.
    #[inline(always)]
    fn columns(self, first: usize, n: usize) -> Self {
        let Self { b, c, start, .. } = self;
        Self { n, b: b.from(0, first), c: c.from(0, first), start: start.from(0, first), ..self }
    }

    /// The `k` terms of the sum from term `first`, which add to what the earlier ones left in `C`.
    #[inline(always)]
    fn terms(self, first: usize, k: usize) -> Self {
        let (a, b) = (self.a.from(0, first), self.b.from(first, 0));
        Self { k, a, b, start: if first == 0 { self.start } else { self.c }, ..self }
    }

    #[inline(always)]
    unsafe fn run(self) {
        // Training on one row is mostly products of one term, too small to deliberate over.
        // SAFETY: the kernel suits the strides, and the current level is available.
        unsafe {
            if self.k == 1 && self.m == 1 && self.b.across == 1 && self.c.across == 1 {
                return (kernels().scaled_row)(&Self { m: 1, k: 1, ..self });
            }
            if self.k == 1 && self.n == 1 && self.a.down == 1 && self.c.down == 1 {
                return (kernels().scaled_row)(&Self { m: 1, k: 1, ..self.transposed() });
            }
        }
        let turn = self.c.down == 1 && (self.c.across != 1 || self.m > self.n);
        let product = if turn { self.transposed() } else { self };
        let kernels = kernels::<F>();
        // SAFETY: the kernel suits the strides, and the current level is available.
        unsafe {
            if product.c.across == 1 && product.m * product.n * product.k < SMALLEST_SHARED {
                product.choose(kernels)(&product);
            } else {
                product.run_large(turn, kernels);
            }
        }
    }

    /// The kernel for a product whose result has contiguous rows.
    #[inline(always)]
    fn choose(&self, kernels: &Kernels<F>) -> unsafe fn(&Self) {
        let Self { m, n, k, a, b, .. } = *self;
        if a.across == 1 && b.down == 1 && k > 1 && dot::is_cheaper(m, n, k, kernels.lanes) {
            self.choose_dot(kernels)
        } else if b.across != 1 {
            kernels.blocked
        } else if k == 1 && (m == 1 || n > 4 * kernels.panel) {
            kernels.one_term
        } else if m == 1 {
            kernels.one_row
        } else if outer::needs_no_blocking(self) {
            kernels.outer
        } else {
            kernels.blocked
        }
    }

    #[inline(always)]
    fn choose_dot(&self, kernels: &Kernels<F>) -> unsafe fn(&Self) {
        match (self.m, self.n) {
            (1, 1) => kernels.one_dot,
            (1, _) | (_, 1) => kernels.line_of_dots,
            _ => kernels.dots,
        }
    }

    /// The product as it was given is rebuilt here. To pass it would make every small product
    /// write it to memory, which costs training on single rows an eighth of its speed.
    #[inline(never)]
    unsafe fn run_large(&self, is_turned: bool, kernels: &Kernels<F>) {
        let given = &if is_turned { self.transposed() } else { *self };
        // SAFETY: both are the caller's product, and `suits` checks the strides.
        unsafe {
            if sparse::suits(given) { (kernels.sparse)(given) } else { self.run_in_parts(kernels) }
        }
    }

    unsafe fn run_in_parts(&self, kernels: &Kernels<F>) {
        // SAFETY: the parts are disjoint blocks of `C`, each with strides that suit its kernel.
        unsafe {
            if self.c.across != 1 {
                // No axis of the result is contiguous, but a single column counts as that.
                for j in 0..self.n {
                    let mut column = self.columns(j, 1);
                    (column.b.across, column.c.across) = (1, 1);
                    (kernels.outer)(&column);
                }
                return;
            }
            let kernel = self.choose(kernels);
            // Cutting between columns packs each panel of `B` once; between rows, once per thread.
            if self.m == 1 || self.n.is_multiple_of(team::threads() * kernels.panel) {
                team::split(self.n, kernels.panel, &|j, n| kernel(&self.columns(j, n)));
            } else {
                team::split(self.m, 2 * outer::ROWS, &|i, m| kernel(&self.rows(i, m)));
            }
        }
    }
}
