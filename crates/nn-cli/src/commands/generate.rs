//! `nn generate`.

use nn_data::generate;

use crate::arguments::{Generate, Kind};
use crate::error::{Error, Result};
use crate::paths;

pub fn run(&Generate { kind, rows, seed, ref output }: &Generate) -> Result<()> {
    let samples = match (kind, rows.unwrap_or(1000), seed.unwrap_or(0)) {
        (Kind::Intervals, rows, seed) => generate::intervals(rows, seed),
        (Kind::Xor, rows, seed) => generate::xor(rows, seed),
        (Kind::Spirals, rows, seed) => generate::spirals(rows, seed),
        (Kind::Cubic, ..) if seed.is_none() => generate::cubic(rows.unwrap_or(100)),
        (Kind::Cubic, ..) => {
            return Err(Error::Usage("--seed has no effect on cubic, which is not random".into()));
        }
    };
    let csv = output.as_ref().is_some_and(|path| paths::has_extension(path, "csv"));
    paths::write_to(output.as_deref(), |file| {
        Ok(if csv { samples.write_csv(file) } else { samples.write_text(file) }?)
    })
}
