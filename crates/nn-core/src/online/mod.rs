//! Online learning: a step on each row or batch as it arrives. A [`Learner`] and a
//! [fixed network](crate::fixed) share the treatment of targets and the guard on a step.

mod learner;
mod stepper;
mod targets;

pub use self::learner::Learner;
pub(crate) use self::stepper::Stepper;
pub(crate) use self::targets::evaluate_given;
