//! Runs a program, rounding as its precision would.

use crate::program::expr::{Expr, Op};
use crate::program::{Answer, Precision, Program, Step, round};

/// Each target's value, or each label's probability, for a row with a number for each field.
pub fn run(program: &Program, row: &[f64]) -> Vec<f64> {
    let own = program.precision;
    let space = program.arrays.iter().map(|it| vec![0.0; it.values.as_ref().map_or(it.len, |_| 0)]);
    let mut machine = Machine { program, row, space: space.collect(), locals: Vec::new(), i: 0 };
    for step in &program.steps {
        match *step {
            Step::Remark(_) | Step::FindNonzero { .. } => {}
            Step::Load { to, ref fields } => {
                let precision = program.array(to).element.precision();
                machine.space[to.0] = fields.iter().map(|&it| round(row[it], precision)).collect();
            }
            Step::Fill { to, start, len, precision, ref value } => {
                for i in 0..len {
                    machine.i = i;
                    machine.space[to.0][start + i] = round(machine.value(value, precision, 0), own);
                }
            }
            Step::Dense { from, to, weights, bias, shape: [_, outputs], .. } => {
                let mut sums = machine.array(bias.0).to_vec();
                let rows = machine.array(weights.0).chunks(outputs);
                for (row, x) in rows.zip(machine.array(from.0)).filter(|(_, x)| **x != 0.0) {
                    for (sum, weight) in sums.iter_mut().zip(row) {
                        *sum = round(*sum + round(x * weight, own), own);
                    }
                }
                machine.space[to.0][..outputs].copy_from_slice(&sums);
            }
            Step::Softmax { array, len, .. } => {
                let values = &mut machine.space[array.0][..len];
                let largest = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
                let total: f64 = values.iter().map(|z| (z - largest).exp()).sum();
                values.iter_mut().for_each(|z| *z = round((*z - largest).exp() / total, own));
            }
        }
    }
    match &program.answer {
        Answer::Numbers(targets) => {
            targets.iter().map(|it| machine.value(&it.value, it.precision, 0)).collect()
        }
        Answer::Label { probabilities, .. } => machine.array(probabilities.0).to_vec(),
    }
}

struct Machine<'a> {
    program: &'a Program<'a>,
    row: &'a [f64],
    /// The working arrays.
    space: Vec<Vec<f64>>,
    /// The locals of the formulas being computed, the innermost last.
    locals: Vec<f64>,
    i: usize,
}

impl Machine<'_> {
    fn array(&self, index: usize) -> &[f64] {
        self.program.arrays[index].values.as_ref().unwrap_or(&self.space[index])
    }

    /// Truths are 1 and 0. `frame` is where the current formula's locals start.
    fn value(&mut self, expr: &Expr, precision: Precision, frame: usize) -> f64 {
        let exact = match expr {
            Expr::Constant(value) => *value,
            Expr::Local(local) => self.locals[frame + local.slot],
            Expr::Field(index) => self.row[*index],
            Expr::At(array, index) => self.array(array.0)[*index],
            Expr::Each(array, start) => self.array(array.0)[start + self.i],
            Expr::Gather(array, places) => {
                self.array(array.0)[self.array(places.0)[self.i] as usize]
            }
            Expr::Counter(start) => (start + self.i) as f64,
            Expr::Op(op, operands) => {
                let mut values = [0.0; 3];
                for (value, operand) in values.iter_mut().zip(operands) {
                    *value = self.value(operand, precision, frame);
                }
                apply(*op, values, precision)
            }
            Expr::Call(formula, arguments) => {
                let inner = self.locals.len();
                let arguments = arguments.iter().map(|argument| (argument, frame));
                for (part, frame) in arguments.chain(formula.expressions().map(|it| (it, inner))) {
                    let value = self.value(part, precision, frame);
                    self.locals.push(value);
                }
                self.locals.drain(inner..).next_back().expect("the result comes last")
            }
        };
        round(exact, precision)
    }
}

fn apply(op: Op, [a, b, c]: [f64; 3], precision: Precision) -> f64 {
    let (single, double) = ((a as f32).to_bits(), a.to_bits());
    match (op, precision) {
        (Op::Add, _) => a + b,
        (Op::Sub, _) => a - b,
        (Op::Mul, _) => a * b,
        (Op::Div, _) => a / b,
        (Op::Neg, _) => -a,
        (Op::Less, _) => (a < b).into(),
        (Op::Equal, _) => (a == b).into(),
        (Op::IsNan, _) => a.is_nan().into(),
        (Op::Pick, _) => [c, b][a as usize],
        (Op::Truncate, _) => a.trunc(),
        (Op::LowBits, Precision::F32) => (single & 0x7ff).into(),
        (Op::LowBits, Precision::F64) => (double & 0x7ff) as f64,
        (Op::LowBitsAsExponent, Precision::F32) => f32::from_bits(single << 23).into(),
        (Op::LowBitsAsExponent, Precision::F64) => f64::from_bits(double << 52),
        (Op::Exponent, Precision::F32) => (single >> 23).into(),
        (Op::Exponent, Precision::F64) => (double >> 52) as f64,
        // Every normal `f32` has the same significand as an `f64`.
        (Op::Significand, _) => f64::from_bits((double << 12 >> 12) | 1_f64.to_bits()),
        // Newton's method forgets where it started.
        (Op::GuessInverseRoot, _) => 0.97 / a.sqrt(),
    }
}
