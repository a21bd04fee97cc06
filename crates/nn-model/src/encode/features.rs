//! From signals to features.

use nn_core::Float;
use nn_core::kernels::zip_slices;

use crate::{Encoding, Input};

/// The features of a model's inputs, in order.
#[derive(Clone, Debug)]
pub(crate) struct Features {
    pub all: Vec<Feature>,
    /// How many come before the bins.
    pub plain: usize,
    pub signals: usize,
}

/// `gain formula(signal) + shift`. Only training uses a gain or a shift.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Feature {
    /// Among the used inputs.
    pub input: usize,
    pub signal: usize,
    pub formula: Formula,
    pub gain: f64,
    pub shift: f64,
}

/// The encodings document these.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Formula {
    Same,
    Equals(usize),
    Peak { part: usize, parts: usize },
    Bin { edges: [f64; 2], ends: [f64; 2] },
}

impl Features {
    pub fn new(inputs: &[Input]) -> Self {
        let (mut all, mut bins, mut signal) = (Vec::new(), Vec::new(), 0);
        for (input, column) in inputs.iter().filter(|input| input.is_used()).enumerate() {
            let of =
                |signal| move |formula| Feature { input, signal, formula, gain: 1.0, shift: 0.0 };
            let mut add_signal = |formulas: &mut dyn Iterator<Item = Formula>| {
                all.extend(formulas.map(of(signal)));
                signal += 1;
                signal - 1
            };
            match &column.encoding {
                Encoding::Number(number) => {
                    let scaled = add_signal(&mut [Formula::Same].into_iter());
                    if number.flagged {
                        add_signal(&mut [Formula::Same].into_iter());
                    }
                    for parts in number.cycles.iter().map(|cycle| cycle.parts()) {
                        add_signal(&mut (0..parts).map(|part| Formula::Peak { part, parts }));
                    }
                    if let [first, .., last] = number.edges[..] {
                        let bin =
                            |e: &[f64]| Formula::Bin { edges: [e[0], e[1]], ends: [first, last] };
                        bins.extend(number.edges.windows(2).map(bin).map(of(scaled)));
                    }
                }
                Encoding::Category(category) => {
                    add_signal(&mut (1..=category.levels.len()).map(Formula::Equals));
                }
                Encoding::Unused { .. } => {}
            }
        }
        let plain = all.len();
        all.append(&mut bins);
        Self { all, plain, signals: signal }
    }
}

/// Whether `features` are just the `signals` signals.
pub(crate) fn are_signals(features: &[Feature], signals: usize) -> bool {
    let is_signal = |f: &Feature| (f.formula, f.gain, f.shift) == (Formula::Same, 1.0, 0.0);
    features.len() == signals && features.iter().all(is_signal)
}

/// Computes `features` for `rows` rows. Both slices hold one column after another.
pub(crate) fn expand<F: Float>(features: &[Feature], rows: usize, signals: &[F], values: &mut [F]) {
    let (zero, one) = (F::zero(), F::one());
    // Unlike `max` and `min`, these are single instructions.
    let at_least = |x: F, low: F| if x > low { x } else { low };
    let at_most = |x: F, high: F| if x < high { x } else { high };
    for (feature, column) in features.iter().zip(values.chunks_exact_mut(rows)) {
        let signal = &signals[feature.signal * rows..][..rows];
        let (gain, shift) = (F::of(feature.gain), F::of(feature.shift));
        match feature.formula {
            Formula::Same => zip_slices([column], [signal], move |_, [s]| [gain * s + shift]),
            Formula::Equals(code) => {
                let (code, hit) = (F::of(code as f64), gain + shift);
                zip_slices([column], [signal], move |_, [s]| [if s == code { hit } else { shift }]);
            }
            Formula::Peak { part, parts } => {
                let (part, parts) = (F::of(part as f64), F::of(parts as f64));
                zip_slices([column], [signal], move |_, [phase]| {
                    let distance = (phase - part).abs();
                    [gain * at_least(one - at_most(distance, parts - distance), zero) + shift]
                });
            }
            Formula::Bin { edges: [low, high], ends: [first, last] } => {
                let [low, slope, first, last, outer_slope] =
                    [low, 1.0 / (high - low), first, last, 1.0 / (last - first)].map(F::of);
                zip_slices([column], [signal], move |_, [s]| {
                    let within = at_most(at_least((s - low) * slope, zero), one);
                    let beyond = (s - at_most(at_least(s, first), last)) * outer_slope;
                    [gain * (within + beyond) + shift]
                });
            }
        }
    }
}
