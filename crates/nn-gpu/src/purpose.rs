//! What a network's kernels are compiled for.

use crate::dropout::Rate;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Training(Extras),
    Prediction,
}

/// What training may add to the kernels. Each leaves no trace in them when it is absent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Extras {
    /// Whether a row's targets are followed by its weight.
    pub is_weighted: bool,
    pub input_dropout: Option<Rate>,
    pub dropout: Option<Rate>,
}

impl Purpose {
    pub fn trains(self) -> bool {
        self != Self::Prediction
    }

    pub fn extras(self) -> Extras {
        if let Self::Training(extras) = self { extras } else { Extras::default() }
    }
}
