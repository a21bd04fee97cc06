//! What can go wrong.

use std::fmt;

use ndarray::ArrayRef2;
use nn_kernels::Float;

use crate::engine::vectors::all_finite;

/// A result whose error is [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Why a network could not be built, trained or run.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Error {
    /// A setting is outside its range.
    Setting {
        /// The setting, in words.
        name: &'static str,
        /// What was given.
        value: String,
        /// What it must be, in words.
        allowed: String,
    },
    /// Two counts that must agree do not.
    Count {
        /// What was counted.
        what: &'static str,
        /// How many are needed.
        expected: usize,
        /// How many were given.
        found: usize,
    },
    /// There are no rows to train or validate on.
    NoRows,
    /// The data holds a NaN or an infinity.
    NotFinite {
        /// Such as `"inputs"` or `"targets"`.
        matrix: &'static str,
        /// Counted from 0.
        row: usize,
        /// Counted from 0.
        column: usize,
    },
    /// The loss is not finite, and no step is to blame.
    Overflow,
    /// The loss stopped being finite, or a parameter passed 1e20. The network keeps the best
    /// parameters that validation saw, or else those it started with.
    Diverged {
        /// Counted from 1.
        epoch: usize,
    },
    /// An online step would have left a value that is not finite. It was not taken.
    StepOverflow,
    /// A checkpoint comes from a run that differs from this one.
    OtherRun {
        /// What differs, in words.
        setting: String,
        /// Its value in the checkpoint.
        saved: String,
        /// Its value now.
        given: String,
    },
    /// The system refused memory. The network is as it was.
    OutOfMemory {
        /// What it was for, in words.
        what: &'static str,
        /// The size of the one request that was refused.
        bytes: usize,
    },
    /// A training [`Method`](crate::method::Method) cannot do the job, for the reason given.
    Method(String),
    /// A device other than the CPU is missing, too small or has failed.
    Device(String),
}

impl Error {
    /// `Ok` if `holds`, or else says what the setting must be.
    pub(crate) fn require(
        holds: bool,
        name: &'static str,
        value: impl fmt::Debug,
        allowed: impl fmt::Display,
    ) -> Result<()> {
        if holds {
            return Ok(());
        }
        Err(Self::Setting { name, value: format!("{value:?}"), allowed: allowed.to_string() })
    }

    pub(crate) fn require_positive(name: &'static str, value: f64) -> Result<()> {
        Self::require(value > 0.0 && value.is_finite(), name, value, "a positive number")
    }

    pub(crate) fn require_share(name: &'static str, value: f64) -> Result<()> {
        Self::require((0.0..1.0).contains(&value), name, value, "at least 0 and below 1")
    }

    /// Passes a finite loss on.
    #[inline]
    pub(crate) fn require_no_overflow(loss: f64) -> Result<f64> {
        if loss.is_finite() { Ok(loss) } else { Err(Self::Overflow) }
    }

    #[inline]
    pub(crate) fn require_finite<F: Float>(
        matrix: &'static str,
        values: &ArrayRef2<F>,
    ) -> Result<()> {
        // The slow search runs only on failure.
        let with_gaps = || values.fold(true, |finite, value| finite & value.is_finite());
        if !values.as_slice_memory_order().map_or_else(with_gaps, all_finite)
            && let Some(((row, column), _)) = values.indexed_iter().find(|(_, x)| !x.is_finite())
        {
            return Err(Self::NotFinite { matrix, row, column });
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn require_count(what: &'static str, expected: usize, found: usize) -> Result<()> {
        if expected == found { Ok(()) } else { Err(Self::Count { what, expected, found }) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Setting { name, value, allowed } => {
                write!(f, "the {name} must be {allowed}, not {value}")
            }
            Self::Count { what, expected, found } => {
                write!(f, "expected {expected} {what}, but was given {found}")
            }
            Self::NoRows => f.write_str("there are no rows; at least one is needed"),
            Self::NotFinite { matrix, row, column } => {
                write!(
                    f,
                    "{matrix}[{row}, {column}] is not finite; fill it in or leave the row out"
                )
            }
            Self::Overflow => f.write_str(
                "the loss is too large to compute; scale the data, or start from smaller parameters",
            ),
            Self::Diverged { epoch } => {
                write!(f, "training diverged in epoch {epoch}; try a lower learning rate")
            }
            Self::StepOverflow => f.write_str(
                "the step overflows, and was not taken; lower the learning rate, or scale the data",
            ),
            Self::OtherRun { setting, saved, given } => write!(
                f,
                "the checkpoint is of another run: its {setting} was {}, and is now {given}; \
                 change that back, or train afresh",
                saved.escape_debug()
            ),
            Self::OutOfMemory { what, bytes } => write!(
                f,
                "out of memory: the system refused {} MB more for {what}; use narrower layers, \
                 or make more memory available",
                bytes.div_ceil(1_000_000)
            ),
            Self::Method(reason) | Self::Device(reason) => f.write_str(reason),
        }
    }
}

impl std::error::Error for Error {}
