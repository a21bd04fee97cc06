//! A program as source text: what C and Rust write alike.

pub mod cells;
pub mod summary;

use std::collections::HashSet;

use nn_model::description::Category;

use crate::names::{quoted, words};
use crate::program::encode::Holds;
use crate::program::expr::{Expr, Formula, Op};
use crate::program::probe::Tolerance;
use crate::program::{ArrayId, Element, Precision, Program};

const LINE_WIDTH: usize = 100;

/// How tightly a piece of text holds together.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Binding {
    Choice,
    Comparison,
    Sum,
    Product,
    Unary,
}

/// The words in which the languages differ.
pub trait Dialect {
    fn program(&self) -> &Program<'_>;
    fn literal(&self, value: f64, precision: Precision) -> String;
    /// `value`, which binds at least as a unary operator does, as a float.
    fn cast(&self, value: &str, to: Precision) -> String;
    /// A number as it is, or a level as an integer.
    fn field(&self, index: usize) -> String;
    fn table(&self, name: &str) -> String;
    /// The function of this name for numbers of this precision.
    fn function(&self, name: &str, precision: Precision) -> String;
    /// An operation that the language has a form for, in place of a helper function.
    fn built_in(&self, op: Op, operands: &[String]) -> Option<(String, Binding)>;

    fn array(&self, id: ArrayId) -> String {
        let array = self.program().array(id);
        if array.values.is_some() { self.table(&array.name) } else { array.name.clone() }
    }

    /// `expr` for a step that writes `len` elements, counted by `i` if they are several.
    fn expression(&self, expr: &Expr, precision: Precision, len: usize) -> (String, Binding) {
        let program = self.program();
        let text = |expr| self.expression(expr, precision, len).0;
        let converted = |text: String, from: Precision| {
            if from == precision { text } else { self.cast(&text, precision) }
        };
        let element = |array, index: String| {
            let from = program.array(array).element.precision();
            converted(format!("{}[{index}]", self.array(array)), from)
        };
        let operands = || Vec::from_iter(expr.operands().iter().map(text));
        let call = |name| format!("{}({})", self.function(name, precision), operands().join(", "));
        let atom = match *expr {
            Expr::Constant(value) => self.literal(value, precision),
            Expr::Local(local) => local.name.into(),
            Expr::Field(index) => match program.fields[index].holds {
                Holds::Number(_, from) => converted(self.field(index), from),
                Holds::Level(_) => self.cast(&self.field(index), precision),
            },
            Expr::At(array, index) => element(array, index.to_string()),
            Expr::Each(array, start) => element(array, counted(start, len)),
            Expr::Gather(array, places) => element(array, format!("{}[i]", self.array(places))),
            Expr::Counter(start) if len == 1 => self.literal(start as f64, precision),
            Expr::Counter(0) => self.cast("i", precision),
            Expr::Counter(start) => self.cast(&format!("({start} + i)"), precision),
            Expr::Call(ref formula, _) => call(formula.name),
            Expr::Op(op, ref parts) => {
                let side = |index: usize, needs_brackets: &dyn Fn(Binding) -> bool| {
                    let (text, binding) = self.expression(&parts[index], precision, len);
                    if needs_brackets(binding) { format!("({text})") } else { text }
                };
                match form(op) {
                    Form::Infix(sign, own) => {
                        // Sums of floats cannot be regrouped.
                        let (left, right) = (side(0, &|it| it < own), side(1, &|it| it <= own));
                        return (format!("{left} {sign} {right}"), own);
                    }
                    Form::Negation => format!("-{}", side(0, &|it| it < Binding::Unary)),
                    Form::Helper(name) => match self.built_in(op, &operands()) {
                        Some(written) => return written,
                        None => call(name),
                    },
                }
            }
        };
        (atom, Binding::Unary)
    }

    /// The statement of a [`Step::Fill`](crate::program::Step::Fill), without its loop.
    fn assignment(
        &self,
        to: (ArrayId, usize, usize),
        value: &Expr,
        precision: Precision,
    ) -> String {
        let ((array, start, len), own) = (to, self.program().precision);
        let place = format!("{}[{}]", self.array(array), counted(start, len));
        match (value, self.expression(value, precision, len)) {
            (_, (text, Binding::Unary)) if precision != own => {
                format!("{place} = {};", self.cast(&text, own))
            }
            (_, (text, _)) if precision != own => {
                format!("{place} = {};", self.cast(&format!("({text})"), own))
            }
            (Expr::Op(Op::Add, terms), _) if terms[0] == Expr::Each(array, start) => {
                format!("{place} += {};", self.expression(&terms[1], precision, len).0)
            }
            (_, (text, _)) => format!("{place} = {text};"),
        }
    }

    /// Appends the numbers of a table, in full lines.
    fn numbers(&self, text: &mut String, values: &[f64], element: Element, indent: &str) {
        let number = |&value: &f64| match element {
            Element::Real(precision) => self.literal(value, precision),
            Element::Index => value.to_string(),
        };
        wrap(text, values.iter().map(number), indent);
    }
}

enum Form {
    Infix(&'static str, Binding),
    Negation,
    Helper(&'static str),
}

fn form(op: Op) -> Form {
    match op {
        Op::Add => Form::Infix("+", Binding::Sum),
        Op::Sub => Form::Infix("-", Binding::Sum),
        Op::Mul => Form::Infix("*", Binding::Product),
        Op::Div => Form::Infix("/", Binding::Product),
        Op::Less => Form::Infix("<", Binding::Comparison),
        Op::Equal => Form::Infix("==", Binding::Comparison),
        Op::Neg => Form::Negation,
        Op::IsNan => Form::Helper("is_nan"),
        Op::Pick => Form::Helper("pick"),
        Op::Truncate => Form::Helper("truncate"),
        Op::LowBits => Form::Helper("low_bits"),
        Op::LowBitsAsExponent => Form::Helper("low_bits_as_exponent"),
        Op::Exponent => Form::Helper("exponent"),
        Op::Significand => Form::Helper("significand"),
        Op::GuessInverseRoot => Form::Helper("guess_inverse_root"),
    }
}

fn counted(start: usize, len: usize) -> String {
    match (start, len) {
        (_, 1) => start.to_string(),
        (0, _) => "i".into(),
        _ => format!("{start} + i"),
    }
}

/// A function that a program calls.
pub enum Function<'p> {
    Helper(Op, &'static str),
    Formula(&'p Formula),
}

/// Each function once for each precision that it is called in, after those that it calls.
pub fn functions<'p>(program: &'p Program) -> Vec<(Function<'p>, Precision)> {
    let (mut all, mut seen) = (Vec::new(), HashSet::new());
    for (expr, precision, _) in program.expressions() {
        expr.walk(&mut |part| {
            let (name, function) = match part {
                Expr::Call(formula, _) => (formula.name, Function::Formula(formula)),
                &Expr::Op(op, _) => match form(op) {
                    Form::Helper(name) => (name, Function::Helper(op, name)),
                    _ => return,
                },
                _ => return,
            };
            if seen.insert((name, precision)) {
                all.push((function, precision));
            }
        });
    }
    all
}

/// The part of a template under the line `//# name`. Its lines end in `\n`, whatever a checkout has
/// made of the template's.
pub fn section(template: &str, name: &str) -> String {
    const MARK: &str = "//# ";
    let mut lines = template.lines();
    lines
        .find(|line| line.strip_prefix(MARK) == Some(name))
        .expect("the template has that section");
    lines.take_while(|line| !line.starts_with(MARK)).flat_map(|line| [line, "\n"]).collect()
}

/// The error that a self-test holds to this `tolerance`.
pub fn error(value: &str, stored: &str, tolerance: Tolerance) -> String {
    match tolerance.is_relative {
        true => format!("({value} - {stored}) / {stored}"),
        false => format!("{value} - {stored}"),
    }
}

/// The fewest digits that give the same bits, with a point or an exponent.
pub fn digits(value: f64, precision: Precision) -> String {
    if precision == Precision::F32 { format!("{:?}", value as f32) } else { format!("{value:?}") }
}

/// Appends `items`, each with a comma, in as few lines as hold them.
pub fn wrap(text: &mut String, items: impl Iterator<Item = String>, indent: &str) {
    let mut room = 0;
    for (place, item) in items.enumerate() {
        if item.len() + 2 > room {
            text.push_str(if place > 0 { "\n" } else { "" });
            text.push_str(indent);
            room = LINE_WIDTH - indent.len();
        } else {
            text.push(' ');
        }
        room = room.saturating_sub(item.len() + 2);
        text.push_str(&item);
        text.push(',');
    }
    text.push('\n');
}

/// A constant of an enumeration: its words in snake case, and what it stands for.
pub type Variant = (String, String);

/// Those of a category, by their codes.
pub fn levels(category: &Category) -> Vec<Variant> {
    let mut all = vec![("unknown".into(), "Any name that is not listed here".into())];
    all.extend(labels(category.levels.iter().map(|level| &level.name)));
    if category.has_missing {
        all[1] = ("missing".into(), "A missing cell".into());
    }
    all
}

pub fn labels<'a>(names: impl IntoIterator<Item = &'a String>) -> Vec<Variant> {
    let variant = |(name, place): (&String, usize)| {
        let words = Some(words(name)).filter(|words| !words.is_empty());
        (words.unwrap_or_else(|| format!("name_{place}")), quoted(name))
    };
    names.into_iter().zip(1..).map(variant).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_section_is_the_same_under_either_line_ending() {
        let template = "//# one\n1\n//# two\n\n2\n//# three\n3\n";
        for template in [template.into(), template.replace('\n', "\r\n")] {
            assert_eq!(super::section(&template, "two"), "\n2\n");
        }
    }
}
