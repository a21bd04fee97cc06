//! The confusion matrix, the ROC curves and calibration.

use nn_model::insight::Insight;
use nn_model::{BinaryScore, Score};
use nn_stats::ConfusionMatrix;

use super::axis::Axis;
use super::page::{Body, Column, Count, Figure, Matrix, Section, Symbol, Table};
use super::plot::{INK, Pen, guide_key, plot};
use super::words::{self, count, name, percent, score};

/// The widest matrix that a phone can show.
const MOST_IN_MATRIX: usize = 12;
const LISTED_CONFUSIONS: usize = 10;
/// The most classes that have a line in one plot.
pub const MOST_LINES: usize = 5;

pub fn section(insight: &Insight) -> Section {
    let evaluation = insight.evaluation();
    let Score::Classes { binary, .. } = &evaluation.score else {
        unreachable!("the task is classification")
    };
    let confusion = match &evaluation.confusion {
        Some(counts) if counts.labels().len() <= MOST_IN_MATRIX => matrix(counts),
        _ => confusions(insight),
    };
    Section {
        title: "How well the classes are told apart",
        figures: vec![
            confusion,
            roc(insight, binary.as_ref()),
            calibration(insight, binary.as_ref()),
        ],
        ..Section::default()
    }
}

/// The pens of the classes that share a figure. A class keeps its own throughout the page, unless
/// there are too many for that.
pub fn pens(insight: &Insight, classes: &[usize]) -> Vec<Pen> {
    let are_few = insight.labels().len() <= Pen::DISTINCT;
    let pen = |(place, &class)| Pen::nth(if are_few { class } else { place });
    classes.iter().enumerate().map(pen).collect()
}

fn matrix(matrix: &ConfusionMatrix) -> Figure {
    let (labels, counts) = (matrix.labels(), matrix.counts());
    // Outside ASCII, a character may be twice as wide.
    let width = |label: &String| label.chars().map(|c| if c.is_ascii() { 1 } else { 2 }).sum();
    let widest: usize = labels.iter().map(width).max().unwrap_or(0);
    let letter = |class: usize| (widest > 14).then(|| char::from(b'A' + class as u8));
    let largest = counts.iter().max().map_or(0, |&rows| count(rows).len());
    let is_crowded = labels.len() * largest > 32;
    let text = |rows: usize| match rows {
        999_500.. if is_crowded => format!("{:.0}M", rows as f64 / 1e6),
        1000.. if is_crowded => format!("{:.0}k", rows as f64 / 1e3),
        _ => count(rows),
    };
    let row = |actual: usize| {
        let (label, total) = (name(&labels[actual]), counts.row(actual).sum().max(1));
        let count = |(predicted, &count): (usize, &usize)| Count {
            text: text(count),
            share: count as f64 / total as f64,
            is_right: predicted == actual,
        };
        let label = letter(actual).map_or(label.clone(), |letter| format!("{label} ({letter})"));
        (label, counts.row(actual).iter().enumerate().map(count).collect())
    };
    let head = |class: usize| letter(class).map_or_else(|| name(&labels[class]), String::from);
    Figure {
        title: "Confusion matrix".into(),
        body: Body::Matrix(Matrix {
            heads: (0..labels.len()).map(head).collect(),
            are_heads_upright: letter(0).is_some() || widest * labels.len() <= 28,
            rows: (0..labels.len()).map(row).collect(),
        }),
        caption: "Numbers of rows, shaded by their share of the actual class. Those on the \
                  diagonal are right."
            .into(),
        ..Figure::default()
    }
}

fn confusions(insight: &Insight) -> Figure {
    let (all, labels) = (insight.confusions(), insight.labels());
    let title = "Commonest confusions".into();
    if all.is_empty() {
        return Figure {
            title,
            caption: "Every row is answered right.".into(),
            ..Figure::default()
        };
    }
    let rows = all.iter().take(LISTED_CONFUSIONS).map(|it| {
        let rows = format!("{} of {}", count(it.rows), count(it.out_of));
        vec![name(&labels[it.actual]), name(&labels[it.predicted]), rows]
    });
    let columns = vec![Column::text("Actual"), Column::text("Predicted"), Column::number("Rows")];
    let (classes, kinds) = (count(labels.len()), words::counted(all.len(), "kind"));
    Figure {
        title,
        body: Body::Table(Table::new(columns, rows)),
        caption: format!(
            "{classes} classes are too many for a matrix. The model made {kinds} of mistake."
        ),
        ..Figure::default()
    }
}

fn roc(insight: &Insight, binary: Option<&BinaryScore>) -> Figure {
    let (all, title) = (insight.roc(), "ROC curve".into());
    let Some(first) = all.first() else {
        let caption = "There is none: it needs rows both in a class and outside it.".into();
        return Figure { title, caption, ..Figure::default() };
    };
    let curves = &all[..all.len().min(MOST_LINES)];
    let pens = pens(insight, &Vec::from_iter(curves.iter().map(|curve| curve.class)));
    let mut legend = Vec::from_iter(curves.iter().zip(&pens).map(|(curve, pen)| {
        pen.key(format!("{}: AUC {}", name(&insight.labels()[curve.class]), score(Some(curve.auc))))
    }));
    // Where the threshold in use lies on the curve.
    let in_use = binary.and_then(|_| {
        let counts = insight.evaluation().confusion.as_ref()?.counts();
        let (answered, found) = (counts.column(first.class).sum(), counts[[first.class; 2]]);
        let positives = counts.row(first.class).sum();
        let negatives = counts.sum() - positives;
        Some(((answered - found) as f64 / negatives as f64, found as f64 / positives as f64))
    });
    let body = plot(&Axis::shares(), &Axis::shares(), |plot| {
        plot.guide((0.0, 0.0), (1.0, 1.0));
        for (index, (curve, &pen)) in curves.iter().zip(&pens).enumerate() {
            plot.line(curve.points.iter().copied(), pen);
            // Evenly along the line, of which good curves share most.
            let lengths = [0.35, 0.85, 1.3].map(|length| length + 0.09 * index as f64);
            let mark = |length| curve.points.iter().copied().find(|(x, y)| x + y >= length);
            plot.marks(lengths.into_iter().filter(|_| binary.is_none()).filter_map(mark), pen);
        }
        plot.marks(in_use, Pen::round(INK));
    });
    let mut caption = match binary {
        Some(binary) => {
            legend[0].symbol = Symbol::Stroke("solid");
            legend.push(Pen::round(INK).key(format!("threshold, {}", percent(binary.threshold))));
            "What each threshold would give.".into()
        }
        None if curves.len() < all.len() => {
            format!(
                "The {} hardest of {} classes, each against the rest.",
                curves.len(),
                count(all.len())
            )
        }
        None => "Each class against the rest.".into(),
    };
    caption += " The top left is best, and the dashed line is chance.";
    if first.rows < insight.evaluation().rows {
        caption += &format!(" From {}.", words::rows(insight, first.rows));
    }
    let (y_title, x_title) = ("rows of the class found".into(), "other rows taken for it".into());
    Figure { title, legend, y_title, body, x_title, caption, ..Figure::default() }
}

fn calibration(insight: &Insight, binary: Option<&BinaryScore>) -> Figure {
    let (bins, pen) = (insight.calibration(), Pen::round(INK));
    let body = plot(&Axis::shares(), &Axis::shares(), |plot| {
        plot.guide((0.0, 0.0), (1.0, 1.0));
        bins.iter().for_each(|bin| plot.whisker(bin.predicted, bin.interval(), pen));
        plot.marks(bins.iter().map(|bin| (bin.predicted, bin.observed)), pen);
    });
    let (y_title, x_title) = match binary.map(|binary| name(&binary.positive)) {
        Some(label) => {
            (format!("rows that are “{label}”"), format!("probability given to “{label}”"))
        }
        None => {
            ("rows where it is right".into(), "probability given to the likeliest class".into())
        }
    };
    Figure {
        title: "Calibration".into(),
        legend: vec![pen.key("rows of like probability"), guide_key("as claimed")],
        y_title,
        body,
        x_title,
        caption: "Whether probabilities come true as often as they claim. The bars are 95% \
                  intervals, and are long where rows are few."
            .into(),
        ..Figure::default()
    }
}
