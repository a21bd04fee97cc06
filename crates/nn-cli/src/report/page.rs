//! What is on the page, and its way into HTML. Every string but a plot's SVG is escaped.

use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, escape_formatter};
use serde::Serialize;

use super::axis::Axis;
use super::words;

#[derive(Serialize)]
pub struct Page {
    pub headline: Headline,
    pub sections: Vec<Section>,
}

#[derive(Serialize)]
pub struct Headline {
    pub title: String,
    /// Which rows were scored.
    pub basis: String,
    pub verdict: String,
    pub scores: Vec<Tile>,
    pub warnings: Vec<String>,
}

/// A score, and what to compare it with.
#[derive(Serialize)]
pub struct Tile {
    pub name: &'static str,
    pub value: String,
    pub beside: String,
}

#[derive(Default, Serialize)]
pub struct Section {
    pub title: &'static str,
    pub text: String,
    pub figures: Vec<Figure>,
    pub table: Option<Table>,
    pub notes: Vec<String>,
}

/// An empty string leaves its part out.
#[derive(Default, Serialize)]
pub struct Figure {
    pub title: String,
    pub legend: Vec<Key>,
    pub y_title: String,
    pub body: Body,
    pub x_title: String,
    pub caption: String,
    pub size: Size,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Size {
    /// A third of a wide page.
    #[default]
    Small,
    Large,
    Full,
}

#[derive(Default, Serialize)]
#[serde(tag = "kind", content = "content", rename_all = "lowercase")]
pub enum Body {
    /// The caption says why.
    #[default]
    Empty,
    Svg(String),
    Strips(Strips),
    Matrix(Matrix),
    Table(Table),
}

/// An entry in a legend.
#[derive(Serialize)]
pub struct Key {
    pub label: String,
    pub colour: String,
    pub symbol: Symbol,
}

/// In the words of CSS.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Symbol {
    /// A `clip-path`.
    Outline(String),
    /// A `border-style`.
    Stroke(&'static str),
}

/// A chart with a row for each name. It is HTML so that names can wrap, and its places are
/// percentages of the width.
#[derive(Serialize)]
pub struct Strips {
    pub rows: Vec<Strip>,
    pub ticks: Vec<(f64, String)>,
}

#[derive(Default, Serialize)]
pub struct Strip {
    pub label: String,
    pub value: String,
    pub bar: Option<[f64; 2]>,
    pub whisker: Option<[f64; 2]>,
    pub is_faint: bool,
    pub marks: Vec<(f64, Key)>,
}

/// A confusion matrix.
#[derive(Serialize)]
pub struct Matrix {
    pub heads: Vec<String>,
    pub are_heads_upright: bool,
    pub rows: Vec<(String, Vec<Count>)>,
}

#[derive(Serialize)]
pub struct Count {
    pub text: String,
    /// Of its row.
    pub share: f64,
    pub is_right: bool,
}

#[derive(Serialize)]
pub struct Table {
    /// If not empty, the table is folded away under these words.
    pub summary: String,
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<String>>,
}

#[derive(Serialize)]
pub struct Column {
    pub title: String,
    pub is_number: bool,
    /// Whether a narrow screen does without it.
    pub is_extra: bool,
}

impl Strips {
    /// Where `value` is on `axis`.
    pub fn place(axis: &Axis, value: f64) -> f64 {
        100.0 * axis.share(value)
    }

    /// With the ticks that fit in `room` characters.
    pub fn new(axis: &Axis, room: usize, rows: impl Iterator<Item = Strip>) -> Self {
        let ticks = axis.sparse_ticks(room).into_iter();
        let ticks = ticks.map(|(tick, label)| (Self::place(axis, tick), label)).collect();
        Self { rows: rows.collect(), ticks }
    }
}

impl Table {
    pub fn new(columns: Vec<Column>, rows: impl Iterator<Item = Vec<String>>) -> Self {
        Self { summary: String::new(), columns, rows: rows.collect() }
    }

    /// For any number of rows, each about a `noun`. Many are folded away, and too many are cut.
    pub fn folded(
        noun: &str,
        columns: Vec<Column>,
        rows: impl ExactSizeIterator<Item = Vec<String>>,
    ) -> Self {
        const OPEN: usize = 25;
        const MOST: usize = 500;
        let all = words::counted(rows.len(), noun);
        let summary = match rows.len() {
            count if count <= OPEN => String::new(),
            ..=MOST => format!("All {all}"),
            _ => format!("The first {MOST} of {all}"),
        };
        Self { summary, ..Self::new(columns, rows.take(MOST)) }
    }
}

impl Column {
    pub fn text(title: impl Into<String>) -> Self {
        Self { title: title.into(), is_number: false, is_extra: false }
    }

    pub fn number(title: impl Into<String>) -> Self {
        Self { is_number: true, ..Self::text(title) }
    }

    pub fn extra(self) -> Self {
        Self { is_extra: true, ..self }
    }
}

impl Page {
    pub fn render(&self) -> String {
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_formatter(|output, state, value| match value.as_str() {
            Some(text) if !value.is_safe() => {
                escape_formatter(output, state, &words::visible(text).into())
            }
            _ => escape_formatter(output, state, value),
        });
        environment.add_global("style", include_str!("style.css"));
        environment.add_global("version", env!("CARGO_PKG_VERSION"));
        // The name's extension turns escaping on.
        let html =
            environment.render_named_str("page.html", include_str!("page.html"), Serde(self));
        html.expect("the template matches these structs")
    }
}
