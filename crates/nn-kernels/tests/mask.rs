//! Dropout's mask: the same however it is computed, and with no pattern in it.

use ndarray::{Array2, ShapeBuilder, s};
use nn_kernels::{Level, Mask};

fn mask(rate: f64, key: [u64; 3], shape: (usize, usize)) -> Array2<f64> {
    let mut ones = Array2::ones(shape);
    Mask { rate, key, first_row: 0 }.apply_in_place(&mut ones);
    ones
}

#[test]
fn neither_level_layout_precision_nor_first_row_changes_it() {
    let (key, (rows, columns)) = ([1, 2, 3], (291, 275));
    let x = Array2::from_shape_fn((rows, columns), |(i, j)| (1 + i * columns + j) as f32);
    let whole = mask(0.5, key, (rows + 5, columns));
    let expected = whole.slice(s![5.., ..]).mapv(|factor| factor as f32) * &x;
    for level in Level::available() {
        level.select();
        for mut y in [
            Array2::zeros((rows, columns)),
            Array2::zeros((rows, columns).f()),
            Array2::zeros((rows, 2 * columns)).slice_move(s![..;-1, ..;2]),
        ] {
            let mask = Mask { rate: 0.5, key, first_row: 5 };
            mask.apply(&x, &mut y);
            assert_eq!(y, expected, "{level:?}");
            y.assign(&x);
            mask.apply_in_place(&mut y);
            assert_eq!(y, expected, "{level:?}, in place");
        }
    }
}

#[test]
fn rows_columns_and_keys_are_uncorrelated() {
    const SIDE: usize = 256;
    for rate in [0.1_f64, 0.5, 0.8] {
        // With a mean of 0 and a variance of 1, a sum of n terms or products deviates by √n.
        let standard = |key| (mask(rate, key, (SIDE, SIDE)) - 1.0) / (rate / (1.0 - rate)).sqrt();
        let (z, side) = (standard([0, 0, 0]), SIDE as f64);
        assert!(z.sum().abs() < 4.0 * side, "the share dropped at {rate}");
        for key in [[1, 0, 0], [0, 1, 0], [0, 0, 1]] {
            assert!((standard(key) * &z).sum().abs() < 4.0 * side, "{key:?} at {rate}");
        }
        for mut pairs in [z.dot(&z.t()), z.t().dot(&z)] {
            pairs.diag_mut().fill(0.0);
            let variance = pairs.pow2().sum() / (side * side * (side - 1.0));
            assert!((variance - 1.0).abs() < 0.08, "pairs of lines vary by {variance} at {rate}");
            assert!(pairs.iter().all(|sum| sum.abs() < 7.0 * side.sqrt()), "a pair is alike");
        }
    }
}
