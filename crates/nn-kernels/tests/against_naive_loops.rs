//! Every kernel against a plain loop, on odd shapes and any strides, at every level.

use std::sync::Mutex;

use ndarray::{Array1, Array2, ArrayRef2, ArrayViewMut2, Axis, ShapeBuilder, s};
use nn_kernels::{self as kernels, Float, Level, Store, team};
use rand::prelude::*;

/// Runs the check for both float types on each level. The level is global, hence the lock.
macro_rules! on_every_level {
    ($check:ident) => {{
        let _only_test = LEVEL.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        for level in Level::available() {
            level.select();
            println!("on {level:?}");
            $check::<f32>(&mut StdRng::seed_from_u64(1));
            $check::<f64>(&mut StdRng::seed_from_u64(2));
        }
    }};
}
static LEVEL: Mutex<()> = Mutex::new(());

/// A random matrix in a random layout, inside a frame of NaN that no kernel may touch.
struct Framed<F> {
    storage: Array2<F>,
    steps: [isize; 2],
    margin: usize,
    transposed: bool,
}

impl<F: Float> Framed<F> {
    fn new(rows: usize, columns: usize, rng: &mut StdRng) -> Self {
        let (transposed, margin) = (rng.random(), rng.random_range(0..2));
        let steps = [(); 2].map(|()| *[1, 1, 1, 1, 1, 1, -1, 2, -3_isize].choose(rng).unwrap());
        let [a, b] = if transposed { [columns, rows] } else { [rows, columns] };
        let side = |len: usize, step: isize| len * step.unsigned_abs() + margin;
        let storage = Array2::from_elem((side(a, steps[0]), side(b, steps[1])), F::nan());
        let mut framed = Self { storage, steps, margin, transposed };
        framed.view().map_inplace(|x| *x = F::of(rng.random_range(-1.0..1.0)));
        framed
    }

    fn view(&mut self) -> ArrayViewMut2<'_, F> {
        let view =
            self.storage.slice_mut(s![self.margin..; self.steps[0], self.margin..; self.steps[1]]);
        if self.transposed { view.reversed_axes() } else { view }
    }

    fn wide(&mut self) -> Array2<f64> {
        self.view().mapv(F::as_f64)
    }

    #[track_caller]
    fn assert_is(&mut self, expected: &Array2<f64>, roundings: usize) {
        let tolerance = F::epsilon().as_f64() * roundings as f64;
        for ((at, found), expected) in self.wide().indexed_iter().zip(expected) {
            let close = (found - expected).abs() <= tolerance * expected.abs().max(1.0);
            assert!(close, "{found} is not {expected} at {at:?} of {:?}", self.view().dim());
        }
        let numbers = self.storage.iter().filter(|x| !x.is_nan()).count();
        assert_eq!(numbers, expected.len(), "the frame was written to");
    }
}

/// Mostly small, since edges are where kernels go wrong, and now and then past a block.
fn side(rng: &mut StdRng) -> usize {
    match rng.random_range(0..10) {
        0..2 => 1,
        2..6 => rng.random_range(0..10),
        6..9 => rng.random_range(10..70),
        _ => rng.random_range(70..300),
    }
}

fn naive_product(a: &Array2<f64>, b: &Array2<f64>) -> Array2<f64> {
    Array2::from_shape_fn((a.nrows(), b.ncols()), |(i, j)| {
        a.row(i).iter().zip(b.column(j)).map(|(a, b)| a * b).sum()
    })
}

#[test]
fn products_match() {
    fn check<F: Float>(rng: &mut StdRng) {
        for case in 0..1524 {
            // The last cases are large, and their left factors nearly all zeros.
            let is_sparse = case >= 1500;
            let mut sides = [side(rng), side(rng), side(rng)];
            if is_sparse {
                sides = [(); 3].map(|()| rng.random_range(90..160));
                sides[2 * (case % 2)] += 200;
            }
            let [m, n, k] = sides;
            let (mut a, mut b) = (Framed::<F>::new(m, k, rng), Framed::new(k, n, rng));
            a.view()
                .mapv_inplace(|x| if is_sparse && rng.random_bool(0.97) { F::zero() } else { x });
            let (mut c, mut bias) = (Framed::new(m, n, rng), Framed::new(1, n, rng));
            let product = naive_product(&a.wide(), &b.wide());

            let expected = &c.wide() + &product;
            kernels::matmul(&a.view(), &b.view(), &mut c.view(), Store::Add);
            c.assert_is(&expected, k + 1);
            kernels::matmul(&a.view(), &b.view(), &mut c.view(), Store::Replace);
            c.assert_is(&product, k + 1);
            kernels::affine(&a.view(), &b.view(), &bias.view().row(0), &mut c.view());
            c.assert_is(&(&product + &bias.wide()), k + 1);

            let sums = b.wide().sum_axis(Axis(0)).insert_axis(Axis(0));
            kernels::sum_rows(&b.view(), &mut bias.view().row_mut(0), Store::Replace);
            kernels::sum_rows(&b.view(), &mut bias.view().row_mut(0), Store::Add);
            bias.assert_is(&(sums * 2.0), 2 * k + 1);
        }
    }
    on_every_level!(check);
}

#[test]
fn broadcast_factors_are_read_in_place() {
    fn check<F: Float>(rng: &mut StdRng) {
        let column = Array2::from_shape_fn((5, 1), |_| F::of(rng.random()));
        let a = column.broadcast((5, 40)).unwrap();
        let mut c = Framed::<F>::new(5, 5, rng);
        kernels::matmul(&a, &a.t(), &mut c.view(), Store::Replace);
        c.assert_is(&naive_product(&a.mapv(F::as_f64), &a.t().mapv(F::as_f64)), 40);
    }
    on_every_level!(check);
}

#[test]
fn shared_work_gives_the_same_bits_at_any_thread_count() {
    fn check<F: Float>(rng: &mut StdRng) {
        // The last three leave some thread a single row or column.
        let shapes = [(131, 128, 150), (97, 203, 117), (1, 1500, 1500), (3, 900, 800)];
        for (m, n, k) in
            shapes.into_iter().chain([(13, 3, 60_000), (1, 65, 40_000), (25, 2, 50_000)])
        {
            for (a_by_columns, b_by_columns) in [(false, false), (false, true), (true, false)] {
                let a = Array2::from_shape_fn((m, k).set_f(a_by_columns), |_| F::of(rng.random()));
                let b = Array2::from_shape_fn((k, n).set_f(b_by_columns), |_| F::of(rng.random()));
                let [alone, two, seven] = [1, 2, 7].map(|threads| {
                    let mut c = Array2::zeros((m, n));
                    team::with_threads(threads, || {
                        kernels::matmul(&a, &b, &mut c, Store::Add);
                        kernels::zip([&mut c], [], |[c], []| [c * c + c]);
                    });
                    c
                });
                assert!(alone == two && alone == seven, "{m} x {n} x {k}");
            }
        }
    }
    on_every_level!(check);
}

#[test]
fn copies_and_gathers_match() {
    fn check<F: Float>(rng: &mut StdRng) {
        for _ in 0..500 {
            let (rows, columns, picked) = (side(rng) + 1, side(rng), side(rng));
            let mut from = Framed::<F>::new(rows, columns, rng);
            let mut to = Framed::new(rows, columns, rng);
            kernels::copy(&from.view(), &mut to.view());
            to.assert_is(&from.wide(), 0);

            let picks: Vec<usize> = (0..picked).map(|_| rng.random_range(0..rows)).collect();
            let mut to = Framed::new(picked, columns, rng);
            kernels::gather_rows(&from.view(), &picks, &mut to.view());
            to.assert_is(&from.wide().select(Axis(0), &picks), 0);
        }
    }
    on_every_level!(check);
}

#[test]
fn element_wise_and_row_wise_passes_match() {
    fn check<F: Float>(rng: &mut StdRng) {
        for _ in 0..400 {
            let (rows, columns) = (side(rng), side(rng));
            let [mut x, mut w, mut y] = [(); 3].map(|()| Framed::<F>::new(rows, columns, rng));
            let row_sums = |m: Array2<f64>| m.sum_axis(Axis(1)).insert_axis(Axis(1));

            let expected = y.wide() * x.wide() + w.wide();
            kernels::zip([&mut y.view()], [&x.view(), &w.view()], |[y], [x, w]| [y * x + w]);
            y.assert_is(&expected, 2);
            kernels::tanh(&x.view(), &mut y.view());
            y.assert_is(&x.wide().mapv(f64::tanh), 4);

            let values = Vec::from_iter(x.view().iter().copied());
            let largest = values.iter().fold(F::zero(), |largest, x| largest.max(x.abs()));
            assert_eq!(kernels::largest_magnitude(&values), largest);

            let p = x.wide().exp() / row_sums(x.wide().exp());
            kernels::softmax(&x.view(), &mut y.view());
            y.assert_is(&p, 4);
            kernels::log_softmax(&x.view(), &mut y.view());
            y.assert_is(&p.ln(), 8);
            kernels::center_rows(&x.view(), &w.view(), &mut y.view());
            y.assert_is(&(x.wide() - row_sums(x.wide() * w.wide())), columns + 1);
        }
    }
    on_every_level!(check);
}

type Kernel<F> = fn(&ArrayRef2<F>, &mut ArrayRef2<F>);
type Exact = fn(f64) -> f64;

#[test]
fn functions_are_within_four_units_in_the_last_place() {
    fn check<F: Float>(rng: &mut StdRng) {
        let functions: [(&str, Kernel<F>, Exact); 5] = [
            ("exp", kernels::exp, f64::exp),
            ("exp_m1", kernels::exp_m1, f64::exp_m1),
            ("tanh", kernels::tanh, f64::tanh),
            ("sigmoid", kernels::sigmoid, |x| 1.0 / (1.0 + (-x).exp())),
            ("softplus", kernels::softplus, |x| x.max(0.0) + (-x.abs()).exp().ln_1p()),
        ];
        let edges = [0.0, 88.7, 88.73, 709.7, 709.8, 1e30, f64::INFINITY, f64::NAN];
        let sizes = (0..50_000).map(|_| 10_f64.powf(rng.random_range(-6.0..3.0))).chain(edges);
        let x = Array1::from_iter(sizes.flat_map(|x| [F::of(x), F::of(-x)])).insert_axis(Axis(0));
        // Results this small may be flushed to zero.
        let tiny = F::min_positive_value().as_f64() * 3.0;
        for (name, kernel, exact) in functions {
            let mut y = x.clone();
            kernel(&x, &mut y);
            for (&x, &y) in x.iter().zip(&y) {
                let (y, exact) = (y.as_f64(), F::of(exact(x.as_f64())).as_f64());
                let unit = F::epsilon().as_f64() * exact.abs().log2().floor().exp2();
                let close = exact.is_finite() && (y - exact).abs() <= (4.0 * unit).max(tiny);
                let same = y == exact || (y.is_nan() && exact.is_nan());
                assert!(close || same, "{name}({x}) gave {y}, not {exact}");
                assert!(name != "tanh" || y.is_nan() || y.abs() <= 1.0);
            }
        }
    }
    on_every_level!(check);
}

#[test]
fn softmax_survives_extreme_logits() {
    fn check<F: Float>(_: &mut StdRng) {
        let z = ndarray::array![[-250.0, 378.0, -460.0], [-1000.0, -1000.0, -1e30]].mapv(F::of);
        let mut p = z.clone();
        kernels::softmax(&z, &mut p);
        assert_eq!(p.mapv(|p| p.as_f64() as f32), ndarray::array![[0., 1., 0.], [0.5, 0.5, 0.]]);
    }
    on_every_level!(check);
}

#[test]
#[should_panic(expected = "the right factor of a product is 4 x 2, but must be 3 x 2")]
fn a_wrong_shape_panics_with_both_shapes() {
    let (a, b) = (Array2::<f32>::zeros((2, 3)), Array2::zeros((4, 2)));
    kernels::matmul(&a, &b, &mut Array2::zeros((2, 2)), Store::Replace);
}

#[test]
#[should_panic(expected = "row 2 was asked of a matrix with 2 rows")]
fn gathering_a_missing_row_panics() {
    kernels::gather_rows(&Array2::<f32>::zeros((2, 3)), &[0, 2], &mut Array2::zeros((2, 3)));
}

#[test]
#[should_panic(expected = "capacity overflow")]
fn a_buffer_s_length_cannot_wrap_around() {
    kernels::Buffer::<f32>::zeros(usize::MAX);
}
