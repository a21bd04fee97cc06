//! What an export needs of a small processor.

use std::collections::HashSet;

use crate::program::encode::Holds;
use crate::program::expr::Expr;
use crate::program::probe::STORED_ROWS;
use crate::program::{Answer, Array, Element, Precision, Program, Step, size};

/// What one prediction needs.
///
/// The sizes are those of the C for a Cortex-M4 with its floating-point unit, compiled at `-Os`,
/// without `main` and without the compiler's own routines for `double`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cost {
    /// About how many bytes the code and the constants take.
    pub flash: usize,
    /// About how many bytes of stack it takes. It uses no other memory.
    pub ram: usize,
    /// The products of a weight and a value, without those that C and Rust always skip.
    pub multiply_adds: usize,
    /// All arithmetic and comparisons, counting a multiply-add as two.
    pub operations: usize,
}

impl Cost {
    pub(crate) fn of(program: &Program) -> Self {
        let bytes_of = |is_table: bool| {
            let arrays = program.arrays.iter().filter(|it| it.values.is_some() == is_table);
            arrays.map(bytes).sum::<usize>()
        };
        let products = |step: &Step| match *step {
            Step::Dense { shape: [inputs, outputs], nonzero, .. } => {
                nonzero.map_or(inputs, |(_, most)| most) * outputs
            }
            _ => 0,
        };
        let multiply_adds = program.steps.iter().map(products).sum();
        let mut operations = 2 * multiply_adds;
        for (expr, _, times) in program.expressions() {
            expr.walk(&mut |part| operations += times * usize::from(matches!(part, Expr::Op(..))));
        }
        let (input, output, labels) = record_bytes(program);
        let data = bytes_of(true) + STORED_ROWS * (input + output) + labels;
        let frames = 48 * size(program.precision);
        let ram = bytes_of(false) + output + frames;
        Self { flash: data + code_bytes(program), ram, multiply_adds, operations }
    }
}

fn bytes(array: &Array) -> usize {
    array.len * if let Element::Real(precision) = array.element { size(precision) } else { 4 }
}

/// The sizes of the input, of the output, and of the labels' names.
fn record_bytes(program: &Program) -> (usize, usize, usize) {
    let packed = |sizes: &mut dyn Iterator<Item = usize>| {
        sizes.fold(0, |bytes: usize, size| bytes.next_multiple_of(size) + size)
    };
    let input = packed(&mut program.fields.iter().map(|field| match field.holds {
        Holds::Number(_, precision) => size(precision),
        Holds::Level(_) => 1,
    }));
    match &program.answer {
        Answer::Numbers(all) => (input, packed(&mut all.iter().map(|it| size(it.precision))), 0),
        Answer::Label { labels, .. } => {
            let names = labels.iter().map(|label| label.len() + 5).sum();
            (input, (1 + labels.len()) * size(program.precision), names)
        }
    }
}

/// Counts the pieces of code, at sizes fitted to what GCC makes of them.
fn code_bytes(program: &Program) -> usize {
    /// A part of an expression: `double` needs calls where `float` has instructions.
    fn part(precision: Precision) -> usize {
        if precision == Precision::F32 { 4 } else { 8 }
    }
    fn parts(expr: &Expr) -> usize {
        let own = match expr {
            Expr::Local(_) => 0,
            Expr::Constant(_) => 2,
            _ => 1,
        };
        own + expr.operands().iter().map(parts).sum::<usize>()
    }
    let own = part(program.precision);
    let (mut bytes, mut defined) = (70, HashSet::new());
    for (expr, precision, times) in program.expressions() {
        bytes += (parts(expr) + 1) * part(precision) + if times > 1 { 16 } else { 0 };
        expr.walk(&mut |expr| {
            if let Expr::Call(formula, _) = expr
                && defined.insert((formula.name, precision))
            {
                bytes += formula.expressions().map(parts).sum::<usize>() * part(precision);
            }
        });
    }
    let (mut widest, mut layers) = (0, 0);
    for step in &program.steps {
        if let Step::Dense { shape: [inputs, _], .. } = step {
            (bytes, widest, layers) = (bytes + 28, widest.max(*inputs), layers + 1);
        }
    }
    // Narrower layers never reach the loop that takes four rows, and a lone one is inlined.
    bytes += match (widest, layers) {
        (4.., _) => 150 + 20 * own,
        (_, 2..) => 74,
        _ => 0,
    };
    bytes += if program.kernels().any(|name| name == "sparse") { 200 + 20 * own } else { 0 };
    // With `float` instructions, the small helpers are calls that the parts do not pay for.
    bytes += if program.precision == Precision::F32 && !program.is_constant() { 80 } else { 0 };
    let loops = program.loads().count();
    bytes += 80 * loops;
    for field in &program.fields {
        let ranges = field.domain().ranges.len();
        bytes += match field.precision() {
            // Its lines in the tables of the layout and of the ranges.
            Some(precision) if loops > 0 => 4 + ranges * (8 + 2 * size(precision)),
            None if loops > 0 => 16 + 2 * size(program.precision),
            Some(precision) => 9 * ranges * part(precision),
            None => 8,
        };
    }
    bytes += program.targets().iter().map(|it| 8 * part(it.precision)).sum::<usize>();
    bytes + if let Answer::Label { .. } = program.answer { 80 + 20 * own } else { 0 }
}
