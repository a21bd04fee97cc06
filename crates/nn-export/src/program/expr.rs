//! Expressions over single numbers, from which every formula is built.

use std::ops;
use std::rc::Rc;

use crate::program::ArrayId;

/// A number or a truth. It has no type of its own: the step that holds it names one, and all that
/// it reads is converted to that.
#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Constant(f64),
    Local(Local),
    /// A field of the row: a number, or a level counted from 1.
    Field(usize),
    /// `array[index]`
    At(ArrayId, usize),
    /// `array[start + i]`, where `i` counts the elements that the step writes.
    Each(ArrayId, usize),
    /// `array[places[i]]`, where the places are a table.
    Gather(ArrayId, ArrayId),
    /// `start + i`
    Counter(usize),
    Op(Op, Vec<Expr>),
    Call(Rc<Formula>, Vec<Expr>),
}

/// What each language must provide.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Neg,
    Less,
    Equal,
    IsNan,
    /// The second operand if the first is true, or else the third.
    Pick,
    /// The whole part of a number that fits an `i64`.
    Truncate,
    /// The lowest 11 bits of a float, as a number.
    LowBits,
    /// The float whose exponent field is the lowest bits of another.
    LowBitsAsExponent,
    /// The exponent field of a positive float, as a number.
    Exponent,
    /// A positive float with its exponent set to 0, which leaves it from 1 up to 2.
    Significand,
    /// `1 / sqrt(x)` within 4%, by halving the exponent.
    GuessInverseRoot,
}

/// A parameter of a formula, or a value that it names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Local {
    pub name: &'static str,
    /// Its place among the parameters and then the named values.
    pub slot: usize,
}

/// A function of numbers. C and Rust define it once; ONNX spells it out where it is used.
#[derive(Debug, PartialEq)]
pub struct Formula {
    pub name: &'static str,
    pub about: &'static str,
    /// The ONNX operator that stands for all of it.
    pub operator: Option<&'static str>,
    pub parameters: Vec<&'static str>,
    pub values: Vec<(&'static str, Expr)>,
    pub result: Expr,
}

impl Formula {
    /// Defines a formula by `body`, and calls it with the arguments beside its parameters' names.
    pub fn call<const N: usize>(
        name: &'static str,
        about: &'static str,
        arguments: [(&'static str, Expr); N],
        body: impl FnOnce(&mut Self, [Local; N]) -> Expr,
    ) -> Expr {
        let (parameters, arguments): (Vec<_>, _) = arguments.into_iter().unzip();
        let locals = std::array::from_fn(|slot| Local { name: parameters[slot], slot });
        let (values, result) = (Vec::new(), Expr::Constant(0.0));
        let mut formula = Self { name, about, operator: None, parameters, values, result };
        formula.result = body(&mut formula, locals);
        Expr::Call(Rc::new(formula), arguments)
    }

    /// Names a value, so that it is computed once.
    pub fn set(&mut self, name: &'static str, value: Expr) -> Local {
        self.values.push((name, value));
        Local { name, slot: self.parameters.len() + self.values.len() - 1 }
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.values.iter().map(|(_, value)| value).chain([&self.result])
    }
}

impl Expr {
    /// Visits every part, inside the formulas too, each after those that it needs.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        if let Self::Call(formula, _) = self {
            formula.expressions().for_each(|part| part.walk(visit));
        }
        self.operands().iter().for_each(|operand| operand.walk(visit));
        visit(self);
    }

    pub fn operands(&self) -> &[Self] {
        match self {
            Self::Op(_, operands) | Self::Call(_, operands) => operands,
            _ => &[],
        }
    }
}

impl Op {
    pub fn of(self, operand: impl Into<Expr>) -> Expr {
        Expr::Op(self, vec![operand.into()])
    }

    pub fn between(self, left: impl Into<Expr>, right: impl Into<Expr>) -> Expr {
        Expr::Op(self, vec![left.into(), right.into()])
    }
}

pub fn less(left: impl Into<Expr>, right: impl Into<Expr>) -> Expr {
    Op::Less.between(left, right)
}

pub fn pick(test: Expr, yes: impl Into<Expr>, no: impl Into<Expr>) -> Expr {
    Expr::Op(Op::Pick, vec![test, yes.into(), no.into()])
}

impl From<f64> for Expr {
    fn from(value: f64) -> Self {
        Self::Constant(value)
    }
}

impl From<Local> for Expr {
    fn from(local: Local) -> Self {
        Self::Local(local)
    }
}

macro_rules! arithmetic {
    ($($op:ident $method:ident),*) => {$(
        arithmetic!($op $method for Expr);
        arithmetic!($op $method for Local);
    )*};
    ($op:ident $method:ident for $kind:ty) => {
        impl<R: Into<Expr>> ops::$op<R> for $kind {
            type Output = Expr;
            fn $method(self, right: R) -> Expr {
                Op::$op.between(self, right)
            }
        }

        impl ops::$op<$kind> for f64 {
            type Output = Expr;
            fn $method(self, right: $kind) -> Expr {
                Op::$op.between(self, right)
            }
        }
    };
}
arithmetic!(Add add, Sub sub, Mul mul, Div div);

impl ops::Neg for Local {
    type Output = Expr;
    fn neg(self) -> Expr {
        Op::Neg.of(self)
    }
}
