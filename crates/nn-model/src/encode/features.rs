//! From signals to features.

use std::fmt::Arguments;

use nn_core::Float;
use nn_core::kernels::zip_slices;

use super::{Encoder, Input};
use crate::Schema;

/// The features of a model's inputs, in order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Features {
    pub all: Vec<Feature>,
    /// How many come before the bins.
    pub plain: usize,
    pub signals: usize,
    /// The field that has no features, since answers are multiplied by it.
    pub exposure: Option<usize>,
}

/// `gain formula(signal) + shift`. Only training uses a gain or a shift.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Feature {
    /// Among the fields of the used inputs.
    pub input: usize,
    pub signal: usize,
    pub formula: Formula,
    pub gain: f64,
    pub shift: f64,
}

/// The encoders document these.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Formula {
    Same,
    /// 1 from the first code to the last.
    Codes([usize; 2]),
    Peak {
        part: usize,
        parts: usize,
    },
    Bin {
        low: f64,
        slope: f64,
        ends: [f64; 2],
        outer_slope: f64,
    },
}

impl Formula {
    pub fn bin([low, high]: [f64; 2], ends: [f64; 2]) -> Self {
        Self::Bin { low, slope: 1.0 / (high - low), ends, outer_slope: 1.0 / (ends[1] - ends[0]) }
    }

    #[inline(always)]
    pub fn of<F: Float>(self, s: F) -> F {
        let (zero, one) = (F::zero(), F::one());
        // Unlike `max` and `min`, these are single instructions.
        let at_least = |x: F, low: F| if x > low { x } else { low };
        let at_most = |x: F, high: F| if x < high { x } else { high };
        let clamp = |x: F, low: F, high: F| at_most(at_least(x, low), high);
        match self {
            Self::Same => s,
            Self::Codes(codes) => {
                let [first, last] = codes.map(|code| F::of(code as f64));
                if clamp(s, first, last) == s { one } else { zero }
            }
            Self::Peak { part, parts } => {
                let distance = (s - F::of(part as f64)).abs();
                at_least(one - at_most(distance, F::of(parts as f64) - distance), zero)
            }
            Self::Bin { low, slope, ends: [first, last], outer_slope } => {
                let beyond = (s - clamp(s, F::of(first), F::of(last))) * F::of(outer_slope);
                clamp((s - F::of(low)) * F::of(slope), zero, one) + beyond
            }
        }
    }
}

/// Takes down the features of one field after another.
#[derive(Default)]
pub(super) struct FeatureList<'a> {
    /// The current field's place and name, and the number of signals so far.
    field: (usize, &'a str),
    signals: usize,
    exposure: Option<usize>,
    is_named: bool,
    /// Those before the bins and the bins, each with its name if names are wanted.
    features: [Vec<(Feature, String)>; 2],
}

impl<'a> FeatureList<'a> {
    fn of(inputs: &'a [Input], is_named: bool) -> Self {
        let mut list = Self { is_named, ..Self::default() };
        for (place, field) in inputs.iter().flat_map(Input::fields).enumerate() {
            list.field = (place, field.name);
            match field.encoder {
                Encoder::Number(number) if number.is_exposure => list.exposure = Some(place),
                Encoder::Number(number) => number.features(list.next_signal()),
                Encoder::Category(category) => category.features(list.next_signal()),
            }
        }
        list
    }

    pub fn next_signal(&mut self) -> &mut Self {
        self.signals += 1;
        self
    }

    /// Adds a feature of the current signal. Its name is the field's, and then `suffix`.
    pub fn add(&mut self, formula: Formula, suffix: Arguments) {
        let name = if self.is_named { format!("{}{suffix}", self.field.1) } else { String::new() };
        let feature = Feature {
            input: self.field.0,
            signal: self.signals - 1,
            formula,
            gain: 1.0,
            shift: 0.0,
        };
        self.features[usize::from(matches!(formula, Formula::Bin { .. }))].push((feature, name));
    }
}

impl Features {
    pub fn new(inputs: &[Input]) -> Self {
        let FeatureList { features, signals, exposure, .. } = FeatureList::of(inputs, false);
        Self {
            plain: features[0].len(),
            signals,
            exposure,
            all: features.into_iter().flatten().map(|it| it.0).collect(),
        }
    }
}

impl Schema {
    pub(crate) fn features(&self) -> &Features {
        self.features.0.get_or_init(|| Features::new(&self.inputs))
    }

    /// A name for each feature, in the order that [`Encoding`](super::Encoding) describes: `age`,
    /// `age missing`, `city = Oslo`, `sold week 3/7`, `age bin 2`.
    pub fn feature_names(&self) -> Vec<String> {
        FeatureList::of(&self.inputs, true).features.into_iter().flatten().map(|it| it.1).collect()
    }
}

/// Whether `features` are just the `signals` signals.
pub(crate) fn are_signals(features: &[Feature], signals: usize) -> bool {
    let is_signal = |f: &Feature| (f.formula, f.gain, f.shift) == (Formula::Same, 1.0, 0.0);
    features.len() == signals && features.iter().all(is_signal)
}

/// Computes `features` for `rows` rows. Both slices hold one column after another.
pub(crate) fn expand<F: Float>(features: &[Feature], rows: usize, signals: &[F], values: &mut [F]) {
    use Formula::*;
    for (feature, column) in features.iter().zip(values.chunks_exact_mut(rows)) {
        let signal = &signals[feature.signal * rows..][..rows];
        let (gain, shift) = (F::of(feature.gain), F::of(feature.shift));
        // Each loop is compiled for one formula.
        macro_rules! fill {
            ($formula:expr) => {
                zip_slices([column], [signal], move |_, [s]| [gain * $formula.of(s) + shift])
            };
        }
        match feature.formula {
            Same => fill!(Same),
            Codes(codes) => fill!(Codes(codes)),
            Peak { part, parts } => fill!(Peak { part, parts }),
            Bin { low, slope, ends, outer_slope } => fill!(Bin { low, slope, ends, outer_slope }),
        }
    }
}
