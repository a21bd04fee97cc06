//! What a step reads when it computes the features of one column, or of many.

use super::Run;
use crate::program::builder::Builder;
use crate::program::expr::Expr;
use crate::program::{ArrayId, Element, Precision};

/// Makes the operands of one step. Whatever differs between its elements goes into a table.
pub struct Operands<'a, T> {
    pub builder: &'a mut Builder,
    pub cells: Option<&'a [(ArrayId, usize)]>,
    pub runs: &'a [Run<T>],
    /// What the names of the tables start with.
    pub name: &'a str,
    pub precision: Precision,
}

impl<T> Operands<'_, T> {
    /// `value` takes what a run is about, and the place of an element within the run.
    pub fn constants(&mut self, plural: &str, value: impl Fn(&T, usize) -> f64) -> Expr {
        let places = self.runs.iter().flat_map(|run| (0..run.len).map(move |i| (run, i)));
        let values = Vec::from_iter(places.map(|(run, i)| value(&run.about, i)));
        let counts_from = |start| values.iter().zip(start..).all(|(&it, i)| it == i as f64);
        if values.iter().all(|&it| it == values[0]) {
            Expr::Constant(values[0])
        } else if let Some(start) = (0..2_usize).find(|&start| counts_from(start)) {
            Expr::Counter(start)
        } else {
            Expr::Each(self.table(plural, values), 0)
        }
    }

    /// The constants of each element, and those of the element after it.
    pub fn neighbours(&mut self, plural: &str, value: impl Fn(&T, usize) -> f64) -> [Expr; 2] {
        let [run] = self.runs else {
            let own = self.constants(plural, &value);
            return [own, self.constants(&format!("next_{plural}"), |it, i| value(it, i + 1))];
        };
        let table = self.table(plural, (0..=run.len).map(|i| value(&run.about, i)).collect());
        [Expr::Each(table, 0), Expr::Each(table, 1)]
    }

    fn table(&mut self, plural: &str, values: Vec<f64>) -> ArrayId {
        let name = format!("{}_{plural}", self.name);
        self.builder.table_of(Element::Real(self.precision), &name, values)
    }

    /// For each run, one element of `array`.
    pub fn elements(&mut self, array: ArrayId, place: impl Fn(&Run<T>) -> usize) -> Expr {
        let places = self.runs.iter().flat_map(|run| std::iter::repeat_n(place(run), run.len));
        let places = Vec::from_iter(places);
        if self.runs.len() == 1 {
            Expr::At(array, places[0])
        } else if places.windows(2).all(|pair| pair[0] + 1 == pair[1]) {
            Expr::Each(array, places[0])
        } else {
            let (name, places) =
                (format!("{}_places", self.name), places.iter().map(|&it| it as f64));
            Expr::Gather(array, self.builder.table_of(Element::Index, &name, places))
        }
    }

    /// Each run's field.
    pub fn cells(&mut self) -> Expr {
        let first = self.runs[0].field;
        match self.cells {
            Some(cells) => self.elements(cells[first].0, |run| cells[run.field].1),
            None => Expr::Field(first),
        }
    }
}
