//! Text in columns, fitted to the terminal. Widths count the cells that characters take.

use std::io::{self, Write};

use console::{Alignment, Term, measure_text_width, pad_str, style, truncate_str};
use nn_model::text::printable;

use crate::error::Result;

/// The width where there is no terminal to ask.
const USUAL_WIDTH: usize = 100;
const LONGEST_NAME: usize = 32;

/// A column's name or a label, cut to a width that leaves room for others.
pub fn name(text: &str) -> String {
    let start = printable(&String::from_iter(text.chars().take(4 * LONGEST_NAME)));
    truncate_str(&start, LONGEST_NAME, "…").into()
}

/// As [`name`], within a sentence.
pub fn quoted(text: &str) -> String {
    format!("`{}`", name(text))
}

/// What to print on standard output. Whatever is added is made printable.
pub struct Page {
    text: String,
    width: usize,
}

impl Page {
    pub fn new() -> Self {
        let width = Term::stdout().size_checked().map_or(USUAL_WIDTH, |(_, width)| width.into());
        Self { text: String::new(), width }
    }

    /// Starts a section.
    pub fn heading(&mut self, text: &str) {
        self.gap();
        self.text += &format!("{}\n", style(printable(text)).bold());
    }

    fn gap(&mut self) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
    }

    /// A label in a margin of `margin` cells, and beside it a value that wraps.
    pub fn fact(&mut self, margin: usize, label: &str, value: &str) {
        self.label(margin, label);
        self.text += &wrapped(&printable(value), margin, margin, self.width);
    }

    /// As [`Self::fact`], on one line, so that it can be copied.
    pub fn literal(&mut self, margin: usize, label: &str, value: &str) {
        self.label(margin, label);
        self.text += &format!("{}\n", style(printable(value)).cyan());
    }

    fn label(&mut self, margin: usize, label: &str) {
        let label = printable(label);
        let padding = margin.saturating_sub(measure_text_width(&label));
        self.text += &format!("{}{:padding$}", style(label).bold(), "");
    }

    /// Whether [`Self::table`] would fit across the page.
    pub fn fits(&self, rows: &[Vec<String>]) -> bool {
        widths(rows).iter().map(|width| width + 2).sum::<usize>() <= self.width
    }

    /// Rows under a header. `sides` has a `<` or `>` for each column, and its last goes for any
    /// further ones. A last column that is aligned left wraps.
    pub fn table(&mut self, sides: &str, rows: &[Vec<String>]) {
        let (widths, sides) = (widths(rows), sides.as_bytes());
        for (index, row) in rows.iter().enumerate() {
            let (mut line, mut rest) = (String::new(), String::new());
            for (column, cell) in row.iter().enumerate() {
                let (cell, is_left) = (printable(cell), sides[column.min(sides.len() - 1)] == b'<');
                line += "  ";
                if is_left && column + 1 == widths.len() {
                    rest = cell;
                } else {
                    let side = if is_left { Alignment::Left } else { Alignment::Right };
                    line += &pad_str(&cell, widths[column], side, None);
                }
            }
            if index == 0 || rest.is_empty() {
                let line = line + &rest;
                let text = style(line.trim_end());
                self.text += &format!("{}\n", if index == 0 { text.dim() } else { text });
            } else {
                let margin = measure_text_width(&line);
                self.text += &(line + &wrapped(&rest, margin, margin, self.width));
            }
        }
    }

    pub fn print(self) -> Result<()> {
        Ok(io::stdout().write_all(self.text.as_bytes())?)
    }
}

/// Lines of about `width` cells, broken at spaces. The first goes on from column `start`, and the
/// rest are indented by `margin`.
pub fn wrapped(text: &str, start: usize, margin: usize, width: usize) -> String {
    let [first, rest] = [start, margin].map(|cells| " ".repeat(cells));
    let options = textwrap::Options::new(width.max(margin + 20))
        .initial_indent(&first)
        .subsequent_indent(&rest)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .break_words(false);
    format!("{}\n", textwrap::fill(text, options).trim_start())
}

fn widths(rows: &[Vec<String>]) -> Vec<usize> {
    let mut widths = vec![0; rows[0].len()];
    for (column, cell) in rows.iter().flat_map(|row| row.iter().enumerate()) {
        widths[column] = measure_text_width(&printable(cell)).max(widths[column]);
    }
    widths
}

/// A table's row, from anything that displays.
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}
pub(super) use row;
