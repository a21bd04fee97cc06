//! A build without the feature `gpu`. It opens no device, so these types have no values.

use std::fmt;

use ndarray::{Array2, ArrayRef2};
use nn_core::{Float, Network, Trainer};

use crate::{Misuse, Result};

#[derive(Debug)]
pub(super) enum Accelerator {}

impl Accelerator {
    pub fn open(_is_half: bool) -> Result<Self> {
        Misuse::NoGpuSupport.refuse()
    }

    pub fn descend<'a, F: Float>(&self, _: Trainer<'a, F>) -> Trainer<'a, F> {
        match *self {}
    }

    pub fn load(&self, _: &[Network<f32>]) -> Result<Networks> {
        match *self {}
    }
}

impl fmt::Display for Accelerator {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {}
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Networks {}

impl Networks {
    pub fn run<F>(&self, _: &ArrayRef2<F>, _: impl FnMut(usize, Array2<f32>)) -> Result<()> {
        match *self {}
    }
}
