//! Symmetric matrices and their Cholesky factors, on the product kernel.
//!
//! Nearly all the work of a factorisation is products, so these few lines keep up with OpenBLAS at
//! the sizes that Levenberg-Marquardt meets. Unlike a library's, they also run on the trainer's
//! own threads, give the same bits at any thread count, and add nothing to the build.

use std::ops::Range;

use ndarray::{ArrayRef2, ArrayView2, ArrayViewMut2, Axis, Order, s};
use nn_kernels::{Buffer, Store, Tile, as_matrix, as_matrix_mut, matmul, team, zip_slices};

use crate::Result;
use crate::engine::allocation::zeros;
use crate::engine::vectors::{add_scaled, dot};

/// The rows or columns taken at a time: as many as the widest product kernel holds in registers.
const BLOCK: usize = 32;

/// A row-major matrix whose rows each start on a cache line.
pub(super) struct Matrix {
    values: Buffer<f64>,
    shape: (usize, usize),
    stride: usize,
}

impl Matrix {
    pub fn zeros(rows: usize, columns: usize) -> Result<Self> {
        // An odd number of lines apart, the rows spread over all the sets of the cache.
        let stride = (columns.div_ceil(Buffer::<f64>::LINE) | 1) * Buffer::<f64>::LINE;
        let values = zeros("Levenberg-Marquardt's matrices", rows * stride)?;
        Ok(Self { values, shape: (rows, columns), stride })
    }

    pub fn view(&self) -> ArrayView2<'_, f64> {
        as_matrix(&self.values, self.shape.0, self.stride).slice_move(s![.., ..self.shape.1])
    }

    pub fn view_mut(&mut self) -> ArrayViewMut2<'_, f64> {
        let (rows, columns) = self.shape;
        as_matrix_mut(&mut self.values, rows, self.stride).slice_move(s![.., ..columns])
    }

    pub fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.stride..][..self.shape.1]
    }

    fn row_mut(&mut self, row: usize) -> &mut [f64] {
        &mut self.values[row * self.stride..][..self.shape.1]
    }

    /// The upper triangle of `Jᵀ J`. What lies below the diagonal means nothing.
    pub fn gram(&mut self, j: &ArrayRef2<f64>, store: Store) {
        let mut all = self.view_mut();
        // The tallest strips go first, so that the threads finish together.
        let strips = all.axis_chunks_iter_mut(Axis(1), BLOCK).enumerate().rev();
        team::for_each(strips, &mut vec![(); team::threads()], |(index, mut strip), ()| {
            let (first, end) = (index * BLOCK, index * BLOCK + strip.ncols());
            let (left, right) = (j.slice(s![.., ..end]), j.slice(s![.., first..end]));
            matmul(&left.t(), &right, &mut strip.slice_mut(s![..end, ..]), store);
        });
    }
}

/// `C[rows, columns] += U[earlier, rows]ᵀ C[earlier, columns]`, where `C` is `U` itself.
fn add_earlier_rows(u: &mut ArrayRef2<f64>, from: usize, rows: Range<usize>, first_column: usize) {
    let (earlier, mut later) = u.slice_mut(s![from.., ..]).split_at(Axis(0), rows.start - from);
    let mut result = later.slice_mut(s![..rows.len(), first_column..]);
    let (left, right) = (earlier.slice(s![.., rows]), earlier.slice(s![.., first_column..]));
    matmul(&left.t(), &right, &mut result, Store::Add);
}

/// The upper triangular `U` with `Uᵀ U = A`.
pub(super) struct Cholesky(Matrix);

impl Cholesky {
    pub fn new(size: usize) -> Result<Self> {
        Matrix::zeros(size, size).map(Self)
    }

    /// Factors `A = H + diag(shifts)`, from the upper triangle of `H`, which may be larger.
    /// Returns whether `A` is positive definite; if not, the factor is of no use.
    ///
    /// ```text
    /// U[i, i] U[i, j] = A[i, j] - Σ U[k, i] U[k, j]    over k < i
    /// ```
    pub fn factor(&mut self, h: &Matrix, shifts: &[f64]) -> bool {
        let (u, size) = (&mut self.0, shifts.len());
        for first in (0..size).step_by(BLOCK) {
            let block = first..size.min(first + BLOCK);
            // The kernel only adds, so a row holds the negative of that difference until it is done.
            for i in block.clone() {
                zip_slices([&mut u.row_mut(i)[first..]], [&h.row(i)[first..size]], |_, [h]| [-h]);
                u.row_mut(i)[i] -= shifts[i];
            }
            if first > 0 {
                add_earlier_rows(&mut u.view_mut(), 0, block.clone(), first);
            }
            for i in block {
                if i > first {
                    add_earlier_rows(&mut u.view_mut(), first, i..i + 1, first);
                }
                let row = u.row_mut(i);
                let scale = -1.0 / (-row[i]).sqrt();
                if !scale.is_normal() {
                    return false;
                }
                row[first..i].fill(0.0);
                zip_slices([&mut row[first..]], [], move |[u], []| [scale * u]);
            }
        }
        true
    }

    /// Replaces `b` with `A⁻¹ b`.
    pub fn solve(&self, b: &mut [f64]) {
        for i in 0..b.len() {
            let (row, (done, rest)) = (self.0.row(i), b.split_at_mut(i + 1));
            done[i] /= row[i];
            add_scaled(rest, -done[i], &row[i + 1..]);
        }
        for i in (0..b.len()).rev() {
            let row = self.0.row(i);
            let known = if i + 1 < b.len() { dot(&row[i + 1..], &b[i + 1..]) } else { 0.0 };
            b[i] = (b[i] - known) / row[i];
        }
    }

    /// The diagonal of `A⁻¹`: the squared length of each column of `Y`, where `Uᵀ Y = I`.
    pub fn inverse_diagonal(&self, diagonal: &mut [f64]) {
        let mut scratch = Vec::from_iter((0..team::threads()).map(|_| Tile::default()));
        team::for_each(
            diagonal.chunks_mut(BLOCK).enumerate(),
            &mut scratch,
            |(index, lengths), tile| {
                // These columns of `Y` are zero above their own rows.
                let u = self.0.view().slice_move(s![index * BLOCK.., index * BLOCK..]);
                let y = tile.reshape(u.nrows(), lengths.len(), Order::RowMajor);
                y.fill(0.0);
                y.diag_mut().fill(-1.0);
                lengths.fill(0.0);
                for i in 0..u.nrows() {
                    let first = i - i % BLOCK;
                    let (from, end) = if i == first { (0, i + BLOCK) } else { (first, i + 1) };
                    let end = end.min(u.nrows());
                    let (earlier, mut rows) =
                        y.slice_mut(s![from..end, ..]).split_at(Axis(0), i - from);
                    if i > 0 {
                        matmul(&u.slice(s![from..i, i..end]).t(), &earlier, &mut rows, Store::Add);
                    }
                    let row = &mut rows.into_slice().expect("a tile has no gaps")[..lengths.len()];
                    let scale = -1.0 / u[[i, i]];
                    zip_slices([row, lengths], [], move |[y, sum], []| {
                        [scale * y, sum + (scale * y) * (scale * y)]
                    });
                }
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;
    use ndarray::{Array1, Array2, aview1};

    use super::*;

    /// Sizes on both sides of a block's edges.
    #[test]
    fn the_factor_rebuilds_solves_and_inverts_its_matrix() {
        for size in [1, 2, 31, 32, 33, 64, 101] {
            let j = Array2::from_shape_fn((size + 9, size), |(i, j)| {
                ((i * i + i * j * j) as f64).sin()
            });
            let shifts = Array1::linspace(0.1, 2.0, size);
            let a = j.t().dot(&j) + Array2::from_diag(&shifts);
            let (mut gram, mut factor) =
                (Matrix::zeros(size, size).unwrap(), Cholesky::new(size).unwrap());
            gram.gram(&j.slice(s![..4, ..]), Store::Replace);
            gram.gram(&j.slice(s![4.., ..]), Store::Add);
            assert!(!factor.factor(&gram, &vec![-1e4; size]));
            assert!(factor.factor(&gram, &shifts.to_vec()));
            let u = factor.0.view();
            assert_abs_diff_eq!(u.t().dot(&u), a, epsilon = 1e-11);

            let mut diagonal = vec![f64::NAN; size];
            factor.inverse_diagonal(&mut diagonal);
            for (i, unit) in Array2::eye(size).rows().into_iter().enumerate() {
                let mut column = unit.to_vec();
                factor.solve(&mut column);
                assert_abs_diff_eq!(a.dot(&aview1(&column)), unit, epsilon = 1e-11);
                assert_abs_diff_eq!(diagonal[i], column[i], epsilon = 1e-11);
            }
        }
    }
}
