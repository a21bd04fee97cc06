//! Expected numbers come from the NumPy or scikit-learn call named beside them.

use ndarray::array;
use nn_stats::*;

/// Allows for a different order of rounding, and no more.
#[track_caller]
fn close(actual: Option<f64>, expected: f64) {
    approx::assert_relative_eq!(actual.unwrap(), expected, epsilon = 0.0, max_relative = 1e-14);
}

fn summary(values: &[f64]) -> Summary {
    values.iter().copied().collect()
}

#[test]
fn summary_matches_numpy() {
    let s = summary(&[3.5, -1.25, 7.0, 0.0, -4.5, 2.0, 10.25, -0.5]);
    assert_eq!((s.count(), s.sum(), s.sum_of_squares()), (8, 16.5, 192.375));
    assert_eq!((s.min(), s.mid(), s.max()), (Some(-4.5), Some(2.0), Some(10.25)));
    close(s.mean(), 2.0625);
    close(s.sigma(), 4.448928944139252); // np.std
    for (q, expected) in [(0.0, -4.5), (0.1, -2.225), (0.5, 1.0), (0.9, 7.975), (1.0, 10.25)] {
        close(s.quantile(q), expected); // np.quantile
    }
}

#[test]
fn summary_survives_extreme_offsets_and_scales() {
    let sigma = (2.0_f64 / 3.0).sqrt();
    close(summary(&[1e15 + 1.0, 1e15 + 2.0, 1e15 + 3.0]).sigma(), sigma);
    for scale in [1e-200, -5e307] {
        close(summary(&[scale, 2.0 * scale, 3.0 * scale]).sigma(), sigma * scale.abs());
    }
    assert_eq!(summary(&[1e100, 1.0, -1e100]).sum(), 1.0);
    assert_eq!(summary(&[0.1; 3]).sigma(), Some(0.0));
}

#[test]
fn a_cleared_summary_is_undefined_until_extended() {
    let mut s = summary(&[1.0]);
    s.clear();
    assert_eq!([s.min(), s.max(), s.mid(), s.median(), s.mean(), s.sigma()], [None; 6]);
    assert!(s.to_string().ends_with("sigma           undefined"));
    s.extend([-2.0, -4.0]);
    assert!(format!("{s:.1}").contains("max             -2.0e0\n"));
}

#[test]
fn a_nan_is_never_hidden() {
    let values = [1.0, f64::NAN, 2.0];
    let s = summary(&values);
    let metrics = [rmse, mae, max_error, r2].map(|metric| metric(&[1.0, 2.0, 3.0], &values));
    let scores = [auc(&[true, false, true], &values), log_loss(&[0], array![[f64::NAN]].view())];
    let statistics = [s.min(), s.max(), s.mid(), s.median(), s.mean(), s.sigma()];
    assert!(statistics.iter().chain(&metrics).chain(&scores).all(|x| x.unwrap().is_nan()));
    assert!(s.to_string().contains("3 (1 NaN)"));
}

#[test]
fn regression_metrics_match_scikit_learn() {
    let (truth, predicted) = ([3.0, -0.5, 2.0, 7.0, 4.25], [2.5, 0.0, 2.0, 8.0, 3.0]);
    close(rmse(&truth, &predicted), 0.7826237921249264); // root_mean_squared_error
    close(mae(&truth, &predicted), 0.65); // mean_absolute_error
    close(max_error(&truth, &predicted), 1.25); // max_error
    close(r2(&truth, &predicted), 0.9002442996742671); // r2_score
    assert_eq!((r2(&[0.1; 3], &[0.2; 3]), rmse(&[], &[])), (None, None));
}

#[test]
fn class_metrics_match_scikit_learn() {
    let (truth, predicted) = ([0, 0, 0, 1, 1, 2, 2, 2, 2], [0, 1, 0, 1, 0, 0, 1, 1, 0]);
    close(accuracy(&truth, &predicted), 1.0 / 3.0); // accuracy_score
    let m = ConfusionMatrix::new(["a", "b", "never predicted", "absent"], &truth, &predicted);
    // precision_recall_fscore_support
    assert_eq!([0, 1, 2].map(|class| m.precision(class)), [Some(0.4), Some(0.25), None]);
    assert_eq!([0, 2, 3].map(|class| m.f1(class)), [Some(0.5), Some(0.0), None]);
    close(m.macro_precision(), 0.21666666666666667);
    close(m.macro_recall(), 0.38888888888888884);
    close(m.macro_f1(), 0.27777777777777773);
    let p = array![[0.7, 0.2, 0.1], [0.1, 0.3, 0.6], [0.25, 0.5, 0.25], [1.0, 0.0, 0.0]];
    close(log_loss(&[0, 2, 1, 1], p.view()), 9.401075284345456); // log_loss
}

#[test]
fn auc_counts_ties_half_in_any_order() {
    let mut positive = [0, 0, 1, 1, 0, 1, 1, 0].map(|label| label == 1);
    let mut scores = [0.1, 0.4, 0.35, 0.8, 0.4, 0.4, 0.9, 0.8];
    for _ in 0..8 {
        close(auc(&positive, &scores), 0.65625); // roc_auc_score
        positive.rotate_left(1);
        scores.rotate_left(1);
    }
    assert_eq!(auc(&[true, true], &[0.1, 0.9]), None);
}

#[test]
fn the_confusion_matrix_names_its_axes_and_escapes_labels() {
    let matrix = ConfusionMatrix::new(["émeu", "a\n"], &[0, 0, 1], &[1, 1, 1]);
    let lines = [
        r"actual \ predicted  émeu  a\n",
        "émeu                   0    2",
        r"a\n                    0    1",
    ];
    assert_eq!(matrix.to_string(), lines.join("\n"));
}

#[test]
#[should_panic(expected = "2 true values but 1 predictions")]
fn different_lengths_panic_with_both() {
    rmse(&[1.0, 2.0], &[1.0]);
}
