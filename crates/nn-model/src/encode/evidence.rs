//! The one way in which an encoder may look at the targets.

use std::cell::Cell;

use crate::{RowSet, Targets};

/// The targets, and the training rows of each fold. All folds share their features, so an encoder departs
/// from its usual way only if each fold's own training rows would have it do so.
pub(crate) struct Evidence<'a> {
    truth: &'a Targets<'a>,
    splits: &'a [RowSet],
    has_decided: Cell<bool>,
}

impl<'a> Evidence<'a> {
    pub fn new(truth: &'a Targets<'a>, splits: &'a [RowSet]) -> Self {
        Self { truth, splits, has_decided: Cell::new(false) }
    }

    /// Whether every split that can tell says that a `claim` holds, and one can.
    pub fn shows(&self, claim: impl Fn(&Targets, &RowSet) -> Option<bool>) -> bool {
        let mut verdicts = self.splits.iter().filter_map(|rows| claim(self.truth, rows)).peekable();
        let holds = verdicts.peek().is_some() && verdicts.all(|holds| holds);
        self.has_decided.set(self.has_decided.get() || holds);
        holds
    }

    /// Whether any claim has held.
    pub fn has_decided(&self) -> bool {
        self.has_decided.get()
    }
}
