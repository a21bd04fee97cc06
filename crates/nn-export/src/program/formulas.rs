//! Every formula that an export uses: encodings, activations, and the mathematics beneath them.
//!
//! None has a branch or calls a library, so a compiler can vectorise a loop over any of them.
//!
//! None passes through an infinity on its way to a finite result, not even in a value that it then
//! drops. Under `-ffast-math` a quotient is an estimate and a step of Newton's method, which turns
//! `1 / ∞` into NaN. So `exp` gets a positive argument only where the answer itself grows with it.

use std::f64::consts::{LN_2, LOG2_E};

use nn_core::Activation;
use nn_model::description::{Domain, Number};

use crate::program::Precision;
use crate::program::expr::{Expr, Formula, Local, Op, less, pick};

pub fn scale(x: Expr, offset: Expr, gain: Expr) -> Expr {
    let arguments = [("x", x), ("offset", offset), ("gain", gain)];
    Formula::call("scale", "Standardises.", arguments, |_, [x, offset, gain]| (x - offset) * gain)
}

pub fn squash(precision: Precision, z: Expr) -> Expr {
    Formula::call("squash", "Draws far values in.", [("z", z)], |f, [z]| {
        let near = f.set("bounded", clamp(z, -Number::FARTHEST, Number::FARTHEST));
        let ratio = f.set("ratio", near / Number::SQUASH_LIMIT);
        near / sqrt(precision, 1.0 + ratio * ratio)
    })
}

pub fn filled(x: Expr, fill: Expr) -> Expr {
    Formula::call(
        "filled",
        "x, unless it is missing.",
        [("x", x), ("fill", fill)],
        |_, [x, fill]| pick(Op::IsNan.of(x), fill, x),
    )
}

pub fn missing(x: Expr) -> Expr {
    Formula::call("missing", "1 for NaN, or else 0.", [("x", x)], |_, [x]| {
        pick(Op::IsNan.of(x), 1.0, 0.0)
    })
}

pub fn uncoded(x: Expr, code: Expr, instead: Expr) -> Expr {
    let about = "x, unless it is the code for a missing value.";
    let arguments = [("x", x), ("code", code), ("instead", instead)];
    Formula::call("uncoded", about, arguments, |_, [x, code, instead]| {
        pick(Op::Equal.between(x, code), instead, x)
    })
}

pub fn unmarked(x: Expr, [low, high]: [Expr; 2], instead: Expr) -> Expr {
    let arguments = [("x", x), ("low", low), ("high", high), ("instead", instead)];
    Formula::call(
        "unmarked",
        "x, unless it is within a mark.",
        arguments,
        |f, [x, low, high, instead]| {
            let up_to = f.set("up_to", pick(less(high, x), x, instead));
            pick(less(x, low), x, up_to)
        },
    )
}

/// Like [`holds`], it tests for NaN by itself, since fast mathematics lets a comparison with it
/// pass.
pub fn between(x: Expr, low: Expr, high: Expr) -> Expr {
    let arguments = [("x", x), ("low", low), ("high", high)];
    Formula::call("between", "1 from low to high, or else 0.", arguments, |f, [x, low, high]| {
        let up_to = f.set("up_to", pick(less(high, x), 0.0, 1.0));
        let inside = f.set("inside", pick(less(x, low), 0.0, up_to));
        pick(Op::IsNan.of(x), 0.0, inside)
    })
}

pub fn holds(x: Expr, value: Expr) -> Expr {
    let about = "1 if x, which may be NaN, is this value, or else 0.";
    Formula::call("holds", about, [("x", x), ("value", value)], |f, [x, value]| {
        let same = f.set("same", equals(x.into(), value.into()));
        pick(Op::IsNan.of(x), 0.0, same)
    })
}

pub fn equals(code: Expr, level: Expr) -> Expr {
    let about = "1 if the two are equal, or else 0.";
    Formula::call("equals", about, [("code", code), ("level", level)], |_, [code, level]| {
        pick(Op::Equal.between(code, level), 1.0, 0.0)
    })
}

pub fn phase(date: Expr, fill: Expr, days: Expr, parts: Expr) -> Expr {
    let arguments = [("date", date), ("fill", fill), ("days", days), ("parts", parts)];
    let about = "How many parts of a cycle of the calendar have gone by.";
    Formula::call("phase", about, arguments, |f, [date, fill, days, parts]| {
        let value = f.set("value", filled(date.into(), fill.into()));
        // From 2^53 on every float is whole, so the clamp changes no fraction.
        let turns = f.set("turns", clamp(value / days, -1e18, 1e18));
        let rest = f.set("rest", turns - Op::Truncate.of(turns));
        parts * f.set("fraction", pick(less(rest, 0.0), rest + 1.0, rest))
    })
}

pub fn peak(phase: Expr, part: Expr, parts: Expr) -> Expr {
    let arguments = [("phase", phase), ("part", part), ("parts", parts)];
    let about = "1 where a part of a cycle begins, falling to 0 at its neighbours.";
    Formula::call("peak", about, arguments, |f, [phase, part, parts]| {
        let direct = f.set("direct", pick(less(phase, part), part - phase, phase - part));
        let around = f.set("around", parts - direct);
        clamp(1.0 - f.set("distance", pick(less(direct, around), direct, around)), 0.0, 1.0)
    })
}

/// Takes the starts of a bin and of the next, and their slopes.
pub fn hat(s: Expr, [start, next]: [Expr; 2], [slope, next_slope]: [Expr; 2]) -> Expr {
    let arguments =
        [("s", s), ("start", start), ("slope", slope), ("next", next), ("next_slope", next_slope)];
    let about = "Rises from 0 to 1 across a bin, and falls back across the next.";
    Formula::call("hat", about, arguments, |f, [s, start, slope, next, next_slope]| {
        let rise = f.set("rise", clamp((s - start) * slope, 0.0, 1.0));
        rise - f.set("fall", clamp((s - next) * next_slope, 0.0, 1.0))
    })
}

pub fn beyond(s: Expr, first: Expr, last: Expr, slope: Expr) -> Expr {
    let arguments = [("s", s), ("first", first), ("last", last), ("slope", slope)];
    let about = "Continues a column's mean slope past its outermost bins.";
    Formula::call("beyond", about, arguments, |_, [s, first, last, slope]| {
        (s - clamp(s, first, last)) * slope
    })
}

/// An activation of `z`, or `None` for softmax, which is not a function of one number.
pub fn activation(precision: Precision, activation: Activation, z: Expr) -> Option<Expr> {
    let (lambda, alpha) = (Activation::SELU_LAMBDA, Activation::SELU_ALPHA);
    let define = |name, about, body: &dyn Fn(&mut Formula, Local) -> Expr| {
        Formula::call(name, about, [("z", z.clone())], |f, [z]| body(f, z))
    };
    Some(match activation {
        Activation::Identity => z,
        Activation::Tanh => tanh(precision, z),
        Activation::Sigmoid => sigmoid(precision, z),
        Activation::Relu => define("relu", "max(z, 0)", &|_, z| pick(less(z, 0.0), 0.0, z)),
        Activation::LeakyRelu => define("leaky_relu", "ReLU with a slope below 0.", &|_, z| {
            pick(less(z, 0.0), Activation::LEAK * z, z)
        }),
        Activation::Selu => define("selu", "The scaled exponential linear unit.", &|f, z| {
            let below = f.set("below", lambda * alpha * (exp(precision, at_most(z, 0.0)) - 1.0));
            pick(less(0.0, z), lambda * z, below)
        }),
        Activation::Silu => {
            define("silu", "z sigmoid(z)", &|_, z| z * sigmoid(precision, z.into()))
        }
        Activation::Softplus => define("softplus", "ln(1 + e^z), with no overflow.", &|f, z| {
            let positive = f.set("positive", pick(less(z, 0.0), 0.0, z));
            positive + ln_1p(precision, decay(precision, z))
        }),
        Activation::Softmax => return None,
    })
}

pub fn sigmoid(precision: Precision, z: Expr) -> Expr {
    Formula::call(
        "sigmoid",
        "1 / (1 + e^-z), or below 0, e^z / (1 + e^z).",
        [("z", z)],
        |f, [z]| {
            let tail = f.set("tail", decay(precision, z));
            f.set("above", pick(less(z, 0.0), tail, 1.0)) / (1.0 + tail)
        },
    )
}

/// `e^-|z|`
fn decay(precision: Precision, z: Local) -> Expr {
    exp(precision, pick(less(z, 0.0), z, -z))
}

pub fn exp_to_knee(precision: Precision, z: Expr, knee: Expr) -> Expr {
    let about = "e^z up to the knee, and its tangent from there on.";
    Formula::call("exp_to_knee", about, [("z", z), ("knee", knee)], |_, [z, knee]| {
        exp(precision, at_most(z, knee)) * (1.0 + at_least(z - knee, 0.0))
    })
}

/// The nearest value within `domain`. The formulas test for NaN by themselves, since fast
/// mathematics, and the `Max` of some ONNX runtimes, would make it 0.
pub fn cut_off(domain: Domain, x: Expr) -> Expr {
    let define = |name, about, nearest: fn(Local) -> Expr| {
        Formula::call(name, about, [("x", x.clone())], |_, [x]| {
            pick(Op::IsNan.of(x), x, nearest(x))
        })
    };
    match domain {
        Domain::Any => x,
        Domain::Amount => define("as_amount", "At least 0. NaN stays NaN.", |x| at_least(x, 0.0)),
        Domain::Share => define("as_share", "From 0 to 1. NaN stays NaN.", |x| clamp(x, 0.0, 1.0)),
        Domain::Percentage => {
            define("as_percentage", "From 0 to 100. NaN stays NaN.", |x| clamp(x, 0.0, 100.0))
        }
    }
}

pub fn at_least(x: impl Into<Expr>, low: impl Into<Expr>) -> Expr {
    let arguments = [("x", x.into()), ("low", low.into())];
    Formula::call("at_least", "max(x, low)", arguments, |_, [x, low]| pick(less(x, low), low, x))
}

pub fn at_most(x: impl Into<Expr>, high: impl Into<Expr>) -> Expr {
    let arguments = [("x", x.into()), ("high", high.into())];
    Formula::call("at_most", "min(x, high)", arguments, |_, [x, high]| pick(less(high, x), high, x))
}

fn clamp(x: impl Into<Expr>, low: impl Into<Expr>, high: impl Into<Expr>) -> Expr {
    let arguments = [("x", x.into()), ("low", low.into()), ("high", high.into())];
    Formula::call("clamp", "x within bounds. NaN stays NaN.", arguments, |_, [x, low, high]| {
        at_most(at_least(x, low), high)
    })
}

/// The bits of a float's fraction, and the bias of its exponent.
fn layout(precision: Precision) -> (i32, f64) {
    if precision == Precision::F32 { (23, 127.0) } else { (52, 1023.0) }
}

/// Horner's rule; the constant term comes first.
fn polynomial(x: Local, coefficients: &[f64]) -> Expr {
    let terms = coefficients.iter().rev().map(|&coefficient| Expr::from(coefficient));
    terms.reduce(|sum, coefficient| coefficient + x * sum).expect("there are coefficients")
}

/// `[half, even, odd]`, where `e^x = 2 half (even + odd) / (even - odd)`. With `x = n ln 2 + r`,
/// `half` is `2^(n - 1)` and the quotient is a Padé approximant of `e^r`.
fn reduce(precision: Precision, f: &mut Formula, x: Local) -> [Local; 3] {
    // ln 2 in two parts; the first is short enough that its product with n is exact.
    const LN_2_HIGH: f64 = 0.693_145_751_953_125;
    const LN_2_LOW: f64 = 1.428_606_820_309_417_3e-6;
    let (fraction_bits, bias) = layout(precision);
    // A sum too large to have a fraction is rounded, and has the exponent in its lowest bits.
    // Reading n from those, not by subtraction, survives compilers that regroup sums.
    let rounded = f.set("rounded", x * LOG2_E + (1.5 * 2_f64.powi(fraction_bits) + bias - 1.0));
    let n = f.set("n", Op::LowBits.of(rounded) - (bias - 1.0));
    let half = f.set("power", Op::LowBitsAsExponent.of(rounded));
    let r = f.set("r", x - n * LN_2_HIGH - n * LN_2_LOW);
    let square = f.set("square", r * r);
    let (even, odd): (&[f64], &[f64]) = match precision {
        Precision::F32 => (&[1.0, 0.1], &[0.5, 1.0 / 120.0]),
        Precision::F64 => {
            (&[1.0, 5.0 / 44.0, 1.0 / 792.0, 1.0 / 665_280.0], &[0.5, 1.0 / 66.0, 1.0 / 15_840.0])
        }
    };
    [half, f.set("even", polynomial(square, even)), f.set("odd", r * polynomial(square, odd))]
}

pub fn exp(precision: Precision, z: Expr) -> Expr {
    let about = "e^z = 2^n e^r, with a rational approximation of e^r.";
    Formula::call("exp", about, [("z", z)], |f, [z]| {
        f.operator = Some("Exp");
        // The ends give exactly 0 and infinity.
        let (_, bias) = layout(precision);
        let x = f.set("x", clamp(z, (1.0 - bias) * LN_2, (1.25 + bias) * LN_2));
        let [half, even, odd] = reduce(precision, f, x);
        (2.0 + 4.0 * odd / (even - odd)) * half
    })
}

fn tanh(precision: Precision, z: Expr) -> Expr {
    let about = "(e^2z - 1) / (e^2z + 1) as one quotient, where e^2z = 2^n e^r.";
    Formula::call("tanh", about, [("z", z)], |f, [z]| {
        f.operator = Some("Tanh");
        let x = f.set("x", clamp(z + z, -40.0, 40.0));
        let [half, even, odd] = reduce(precision, f, x);
        let above = f.set("above", (half - 0.5) * (even + odd) + odd);
        above / (above + (even - odd))
    })
}

/// `x` must be a normal number, or infinite.
pub fn ln(precision: Precision, x: Expr) -> Expr {
    let about = "ln x = n ln 2 + ln m, where x = 2^n m. Infinity stays infinite.";
    Formula::call("ln", about, [("x", x)], |f, [x]| {
        f.operator = Some("Log");
        let (_, bias) = layout(precision);
        let n = f.set("n", Op::Exponent.of(x) - bias);
        let finite = f.set("sum", n * LN_2 + ln_1p(precision, Op::Significand.of(x) - 1.0));
        pick(less(bias, n), x, finite)
    })
}

fn ln_1p(precision: Precision, x: Expr) -> Expr {
    let about = "ln(1 + x) for x from 0 to 1, by the series of 2 atanh(x / (2 + x)).";
    Formula::call("ln_1p", about, [("x", x)], |f, [x]| {
        // Each term is under a ninth of the one before.
        let terms = if precision == Precision::F32 { 7 } else { 16 };
        let series = Vec::from_iter((0..terms).map(|term| 2.0 / f64::from(2 * term + 1)));
        let s = f.set("s", x / (2.0 + x));
        let square = f.set("square", s * s);
        let mut tail = Expr::from(series[series.len() - 1]);
        let chunks = series[..series.len() - 1].chunks(2).rev();
        for (name, chunk) in ["a", "b", "c", "d", "e", "f", "g", "h"].into_iter().zip(chunks) {
            let sum = chunk.iter().rev().fold(tail, |sum, &term| term + square * sum);
            tail = f.set(name, sum).into();
        }
        s * tail
    })
}

fn sqrt(precision: Precision, x: Expr) -> Expr {
    let about = "The root of a positive x, by Newton's method on its inverse.";
    Formula::call("sqrt", about, [("x", x)], |f, [x]| {
        f.operator = Some("Sqrt");
        // Each step doubles the correct digits.
        let steps = if precision == Precision::F32 { 3 } else { 4 };
        let mut y = f.set("y0", Op::GuessInverseRoot.of(x));
        for name in &["y1", "y2", "y3", "y4"][..steps] {
            y = f.set(name, y + y * (0.5 - 0.5 * x * y * y));
        }
        x * y
    })
}
