//! What the writer and the reader agree on.

use std::collections::BTreeMap;

use nn_kernels::Float;
use safetensors::Dtype;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::checkpoint::CheckpointEntry;

/// The one metadata key; several would be written in random order.
pub const KEY: &str = "nn";
/// The longest header that safetensors allows.
pub const LONGEST_HEADER: u64 = 100_000_000;

#[derive(Serialize, Deserialize)]
pub struct Envelope<'a> {
    /// First, so that even a damaged file shows what it was.
    pub kind: String,
    pub version: u64,
    pub checksum: u32,
    /// The text of a [`Contents`].
    #[serde(borrow)]
    pub contents: &'a RawValue,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Contents {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub networks: Vec<NetworkEntry>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub checkpoints: BTreeMap<String, CheckpointEntry>,
    pub description: Box<RawValue>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct NetworkEntry {
    pub name: String,
    pub widths: Vec<usize>,
    pub activations: Vec<String>,
}

/// The CRC-32 of the contents' text, and then of the tensors in the order of their names.
pub fn checksum<'a>(contents: &'a RawValue, tensors: impl Iterator<Item = &'a [u8]>) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    [contents.get().as_bytes()].into_iter().chain(tensors).for_each(|bytes| hasher.update(bytes));
    hasher.finalize()
}

/// The name and shape of each tensor of some parameters, in the order of their values.
pub fn tensors(name: &str, widths: &[usize]) -> impl Iterator<Item = (String, Vec<usize>)> {
    widths.windows(2).enumerate().flat_map(move |(index, pair)| {
        let name = |part| format!("{name}.layer{index}.{part}");
        [(name("weights"), pair.to_vec()), (name("bias"), vec![pair[1]])]
    })
}

pub fn dtype<F: Float>() -> Dtype {
    if size_of::<F>() == 4 { Dtype::F32 } else { Dtype::F64 }
}

pub fn encode<F: Float>(values: &[F]) -> Vec<u8> {
    let values = values.iter().map(|value| value.as_f64());
    match dtype::<F>() {
        Dtype::F32 => Vec::from_iter(values.map(|x| (x as f32).to_le_bytes())).into_flattened(),
        _ => Vec::from_iter(values.map(f64::to_le_bytes)).into_flattened(),
    }
}

pub fn decode<F: Float>(bytes: &[u8], values: &mut [F]) {
    let values = values.iter_mut();
    match dtype::<F>() {
        Dtype::F32 => values.zip(bytes.as_chunks().0).for_each(|(value, &bytes)| {
            *value = F::of(f32::from_le_bytes(bytes).into());
        }),
        _ => values.zip(bytes.as_chunks().0).for_each(|(value, &bytes)| {
            *value = F::of(f64::from_le_bytes(bytes));
        }),
    }
}
