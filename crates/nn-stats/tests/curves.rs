//! Expected numbers come from the scikit-learn or SciPy call named beside them.

use approx::assert_abs_diff_eq;
use nn_stats::{calibration, roc};

const SCORES: [f64; 12] = [0.05, 0.9, 0.5, 0.5, 0.75, 0.3, 0.0, 1.0, 0.25, 0.75, 0.62, 0.1];

fn positive() -> [bool; 12] {
    [0, 1, 1, 0, 1, 0, 0, 1, 1, 0, 1, 0].map(|class| class == 1)
}

#[test]
fn roc_matches_scikit_learn() {
    // roc_curve(drop_intermediate=False), in sixths
    let false_rates = [0, 0, 0, 1, 1, 2, 3, 3, 4, 5, 6].map(|rows| f64::from(rows) / 6.0);
    let true_rates = [0, 1, 2, 3, 4, 5, 5, 6, 6, 6, 6].map(|rows| f64::from(rows) / 6.0);
    let expected = Vec::from_iter(false_rates.into_iter().zip(true_rates));
    assert_eq!(roc(&positive(), &SCORES), Some(expected));
}

#[test]
fn roc_needs_both_classes_and_shows_a_nan() {
    assert_eq!((roc(&[true, true], &[0.1, 0.2]), roc(&[], &[])), (None, None));
    assert!(roc(&[true, false], &[f64::NAN, 0.2]).unwrap()[0].1.is_nan());
}

#[test]
fn calibration_matches_scikit_learn_on_edges_and_empty_bins() {
    // calibration_curve(n_bins=10)
    let observed = [0.0, 0.5, 0.5, 1.0, 0.5, 1.0, 1.0];
    let predicted = [0.05, 0.275, 0.5, 0.62, 0.75, 0.9, 1.0];
    let bins = calibration(&positive(), &SCORES, 10);
    assert_eq!(Vec::from_iter(bins.iter().map(|bin| bin.rows)), [3, 2, 2, 1, 2, 1, 1]);
    assert_eq!(Vec::from_iter(bins.iter().map(|bin| bin.observed)), observed);
    for (bin, expected) in bins.iter().zip(predicted) {
        assert_abs_diff_eq!(bin.predicted, expected, epsilon = 1e-15);
    }
}

#[test]
fn a_bin_has_wilsons_interval() {
    // binomtest(k, n).proportion_ci(method="wilson")
    let cases =
        [(10, 0.3, [0.10779126740630102, 0.6032218525388546]), (4, 0.0, [0.0, 0.4898908364545973])];
    for (rows, observed, expected) in cases {
        let mut bin = calibration(&[true], &[0.5], 1)[0];
        (bin.rows, bin.observed) = (rows, observed);
        let interval = bin.interval();
        assert_abs_diff_eq!(interval[..], expected[..], epsilon = 1e-15);
    }
}
