//! The confusion matrix and the scores that follow from it.

use std::fmt;

use ndarray::{Array2, ArrayView2};

use crate::{Summary, pairs, share};

/// How often each actual class (rows) was predicted as each class (columns).
///
/// The macro averages weigh equally every class that was actual or predicted at least once. An
/// undefined score counts as 0 there, as in scikit-learn, so ignoring a class never pays.
///
/// ```
/// let matrix = nn_stats::ConfusionMatrix::new(["cat", "dog"], &[0, 0, 1], &[0, 1, 1]);
/// assert_eq!((matrix.recall(0), matrix.precision(0)), (Some(0.5), Some(1.0)));
/// println!("{matrix}");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfusionMatrix {
    labels: Vec<String>,
    counts: Array2<usize>,
}

impl ConfusionMatrix {
    /// Counts the rows; a class is an index into `labels`.
    pub fn new(
        labels: impl IntoIterator<Item = impl ToString>,
        truth: &[usize],
        predicted: &[usize],
    ) -> Self {
        let labels: Vec<_> = labels.into_iter().map(|label| label.to_string()).collect();
        let classes = labels.len();
        let mut counts = Array2::zeros((classes, classes));
        for (actual, predicted) in pairs(truth, predicted) {
            let class = actual.max(predicted);
            assert!(class < classes, "class {class} among {classes} labels");
            counts[[actual, predicted]] += 1;
        }
        Self { labels, counts }
    }

    /// The names of the classes.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    /// The counts, indexed by `[actual, predicted]`.
    pub fn counts(&self) -> ArrayView2<'_, usize> {
        self.counts.view()
    }

    /// The share of the predictions of `class` that were right; undefined if there were none.
    pub fn precision(&self, class: usize) -> Option<f64> {
        share(self.counts[[class, class]], self.counts.column(class).sum())
    }

    /// The share of the rows of `class` that were found; undefined if there were none.
    pub fn recall(&self, class: usize) -> Option<f64> {
        share(self.counts[[class, class]], self.counts.row(class).sum())
    }

    /// `2 TP / (2 TP + FP + FN)`; undefined if `class` was neither actual nor predicted.
    pub fn f1(&self, class: usize) -> Option<f64> {
        let mentions = self.counts.row(class).sum() + self.counts.column(class).sum();
        share(2 * self.counts[[class, class]], mentions)
    }

    /// The mean precision of the classes.
    pub fn macro_precision(&self) -> Option<f64> {
        self.macro_average(Self::precision)
    }

    /// The mean recall of the classes.
    pub fn macro_recall(&self) -> Option<f64> {
        self.macro_average(Self::recall)
    }

    /// The mean F1 of the classes.
    pub fn macro_f1(&self) -> Option<f64> {
        self.macro_average(Self::f1)
    }

    fn macro_average(&self, score: fn(&Self, usize) -> Option<f64>) -> Option<f64> {
        let present = (0..self.labels.len()).filter(|&class| self.f1(class).is_some());
        present.map(|class| score(self, class).unwrap_or(0.0)).collect::<Summary>().mean()
    }
}

impl fmt::Display for ConfusionMatrix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const AXES: &str = "actual \\ predicted";
        let labels: Vec<_> = self.labels.iter().map(|label| printable(label)).collect();
        let margin = labels.iter().map(|label| label.chars().count()).fold(AXES.len(), usize::max);
        let widths: Vec<_> = (labels.iter().zip(self.counts.columns()))
            .map(|(label, counts)| {
                let digits = counts.iter().map(|count| count.to_string().len());
                2 + digits.fold(label.chars().count(), usize::max)
            })
            .collect();
        write!(f, "{AXES:<margin$}")?;
        for (label, width) in labels.iter().zip(&widths) {
            write!(f, "{label:>width$}")?;
        }
        for (label, counts) in labels.iter().zip(self.counts.rows()) {
            write!(f, "\n{label:<margin$}")?;
            for (count, width) in counts.iter().zip(&widths) {
                write!(f, "{count:>width$}")?;
            }
        }
        Ok(())
    }
}

/// A label that cannot steer a terminal or stretch the table.
fn printable(label: &str) -> String {
    let mut text = String::new();
    for (index, c) in label.chars().enumerate() {
        match c {
            _ if index == 60 => return text + "…",
            _ if c.is_control() => text.extend(c.escape_debug()),
            _ => text.push(c),
        }
    }
    text
}
