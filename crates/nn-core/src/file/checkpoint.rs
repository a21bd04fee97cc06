//! A checkpoint's place in a file: its floats as tensors, and the rest as JSON.

use nn_kernels::Float;
use serde::{Deserialize, Serialize};

use super::{Error, Reader, Writer, layout};
use crate::method::RunState;
use crate::train::checkpoint::{NamedSetting, Record};
use crate::{Checkpoint, Epoch};

#[derive(Debug, Serialize, Deserialize)]
pub struct CheckpointEntry {
    job: Vec<NamedSetting>,
    widths: Vec<usize>,
    best_epoch: usize,
    has_converged: bool,
    is_mid_epoch: bool,
    counts: Vec<u64>,
    /// The lengths of the tensors `losses`, `validation_losses`, `numbers` and `values`.
    lengths: [usize; 4],
}

impl Writer {
    /// Adds a checkpoint.
    pub fn checkpoint<F: Float>(mut self, name: &str, checkpoint: &Checkpoint<F>) -> Self {
        let Checkpoint { job, parameters, record, run } = checkpoint;
        let losses = Vec::from_iter(record.epochs.iter().map(|epoch| epoch.loss));
        let validated =
            Vec::from_iter(record.epochs.iter().filter_map(|epoch| epoch.validation_loss));
        let entry = CheckpointEntry {
            job: job.clone(),
            widths: parameters.widths().into(),
            best_epoch: record.best_epoch,
            has_converged: record.has_converged,
            is_mid_epoch: record.is_mid_epoch,
            counts: run.counts.clone(),
            lengths: [losses.len(), validated.len(), run.numbers.len(), run.values.len()],
        };
        self.contents.checkpoints.insert(name.into(), entry);
        self.add_parameters(&format!("{name}.last"), parameters);
        self.add_parameters(&format!("{name}.best"), &record.best);
        self.add_list(name, "losses", &losses);
        self.add_list(name, "validation_losses", &validated);
        self.add_list(name, "numbers", &run.numbers);
        self.add_list(name, "values", &run.values);
        self
    }

    fn add_list<F: Float>(&mut self, name: &str, part: &str, values: &[F]) {
        self.add_tensor(format!("{name}.{part}"), vec![values.len()], values);
    }
}

impl Reader {
    /// The checkpoint of this name, which must have been saved in the precision `F`.
    pub fn checkpoint<F: Float>(&self, name: &str) -> Result<Checkpoint<F>, Error> {
        let entry = self.contents.checkpoints.get(name);
        let entry =
            entry.ok_or_else(|| self.refusal(format_args!("it has no checkpoint {name}")))?;
        let &CheckpointEntry { best_epoch, has_converged, is_mid_epoch, .. } = entry;
        let [epochs, validated, numbers, values] = entry.lengths;
        if best_epoch > validated || ![0, epochs].contains(&validated) {
            return Err(self.damaged("its epochs do not fit together"));
        }
        let parameters = self.parameters(&format!("{name}.last"), &entry.widths)?;
        let best = self.parameters(&format!("{name}.best"), &entry.widths)?;
        let mut validated = self.list(name, "validation_losses", validated)?.into_iter();
        let epoch = |(number, loss)| Epoch { number, loss, validation_loss: validated.next() };
        let epochs = (1..).zip(self.list(name, "losses", epochs)?).map(epoch).collect();
        let record = Record { epochs, best, best_epoch, has_converged, is_mid_epoch };
        let run = RunState {
            counts: entry.counts.clone(),
            numbers: self.list(name, "numbers", numbers)?,
            values: self.list(name, "values", values)?,
        };
        Ok(Checkpoint { job: entry.job.clone(), parameters, record, run })
    }

    fn list<F: Float>(&self, name: &str, part: &str, len: usize) -> Result<Vec<F>, Error> {
        let bytes = self.tensor::<F>(&format!("{name}.{part}"), &[len])?;
        let mut values = vec![F::zero(); len];
        layout::decode(bytes, &mut values);
        Ok(values)
    }
}
