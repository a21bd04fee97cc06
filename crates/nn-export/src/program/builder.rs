//! Collects the arrays and the steps of a program.

use crate::names::Names;
use crate::program::expr::Expr;
use crate::program::{Array, ArrayId, Element, Precision, Step, round};

pub struct Builder {
    /// The type of the networks' numbers.
    pub precision: Precision,
    pub arrays: Vec<Array>,
    pub steps: Vec<Step>,
    table_names: Names,
}

impl Builder {
    pub fn new(precision: Precision) -> Self {
        Self { precision, arrays: Vec::new(), steps: Vec::new(), table_names: Names::default() }
    }

    pub fn remark(&mut self, text: impl Into<String>) {
        self.steps.push(Step::Remark(text.into()));
    }

    pub fn fill(&mut self, to: ArrayId, start: usize, len: usize, value: Expr) {
        self.steps.push(Step::Fill { to, start, len, precision: self.precision, value });
    }

    /// A field, from the array that it has been copied to, if any.
    pub fn cell(&self, field: usize) -> Expr {
        let copy = |step: &Step| match step {
            Step::Load { to, fields } => {
                Some(Expr::At(*to, fields.iter().position(|&it| it == field)?))
            }
            _ => None,
        };
        self.steps.iter().find_map(copy).unwrap_or(Expr::Field(field))
    }

    /// The working array of that name, made at least `len` long.
    pub fn space(&mut self, name: &str, len: usize) -> ArrayId {
        self.space_of(Element::Real(self.precision), name, len)
    }

    pub fn space_of(&mut self, element: Element, name: &str, len: usize) -> ArrayId {
        let found = self.arrays.iter().position(|array| array.name == name);
        let index = found.unwrap_or_else(|| {
            self.arrays.push(Array { name: name.into(), element, len, values: None });
            self.arrays.len() - 1
        });
        self.arrays[index].len = self.arrays[index].len.max(len);
        ArrayId(index)
    }

    pub fn table(&mut self, name: &str, values: impl IntoIterator<Item = f64>) -> ArrayId {
        self.table_of(Element::Real(self.precision), name, values)
    }

    pub fn table_of(
        &mut self,
        element: Element,
        name: &str,
        values: impl IntoIterator<Item = f64>,
    ) -> ArrayId {
        let values = values.into_iter().map(|value| round(value, element.precision()));
        let (name, values) = (self.table_names.claim(name, "_"), Vec::from_iter(values));
        self.arrays.push(Array { name, element, len: values.len(), values: Some(values) });
        ArrayId(self.arrays.len() - 1)
    }
}
