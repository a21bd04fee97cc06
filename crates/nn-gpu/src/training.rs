//! The GPU as a method of nn-core's trainer.

use std::time::{Duration, Instant};

use nn_core::method::{Job, Method, Outcome, Run, Watch};
use nn_core::{ActivationFunction, Error, Float, Network, Result};

use crate::descent::Descent;
use crate::faults::{failure, guarded};
use crate::memory::PoolGuard;
use crate::rows::DeviceRows;
use crate::{Gpu, GpuNetwork};

/// Steps are queued in stretches of about this long. Only between two does the host wait for the
/// device, and look at the [`Watch`].
const STRETCH: Duration = Duration::from_millis(50);
const MOST_STEPS: usize = 1 << 14;

/// Mini-batch descent, as [`nn_core::MiniBatch`] does it and with the same dropout masks, but in
/// another shuffled order. On one device, a seed always gives the same network.
///
/// Runs on several threads are in flight at once, each on its own stream. It refuses `f64`,
/// checkpoints, and an activation, loss or update rule of your own.
impl<F: Float, A: ActivationFunction<F>> Method<F, A> for Gpu {
    fn name(&self) -> &str {
        "descent on the GPU"
    }

    fn start<'j>(
        &'j self,
        network: &Network<F, A>,
        job: Job<'j, F>,
    ) -> Result<Box<dyn Run<F, A> + 'j>> {
        let lacks = |what| Error::Method(format!("the GPU cannot train with {what}; use the CPU"));
        if size_of::<F>() != size_of::<f32>() {
            return Err(lacks("f64"));
        }
        let activations: Option<Vec<_>> = network.activations().iter().map(A::built_in).collect();
        let activations = activations.ok_or_else(|| lacks("an activation of your own"))?;
        let loss = job.loss.built_in().ok_or_else(|| lacks("a loss of your own"))?;
        let rule = job.optimizer.built_in().ok_or_else(|| lacks("an update rule of your own"))?;
        if job.settings.dropout > 0.0 && network.depth() == 1 {
            let allowed = "0 for a network with no hidden layer".into();
            let value = job.settings.dropout.to_string();
            return Err(Error::Setting { name: "dropout", value, allowed });
        }
        // The trainer has checked these, but anyone may call this, and the kernels check nothing.
        let source = job.source;
        assert_eq!([source.inputs(), source.targets()], [network.inputs(), network.outputs()]);

        let pool_guard = PoolGuard(self.clone());
        let values =
            Vec::from_iter(network.parameters().values().iter().map(|x| x.as_f64() as f32));
        let on_gpu = GpuNetwork::from_parts(self, network.widths(), &activations, &values)?;
        let slots = on_gpu.layout.parameter_slots().map(|slot| slot as u32).collect();
        let rows = DeviceRows::new(self, source, job.settings.seed)?;
        let descent = Descent::new(on_gpu, rows, (loss, rule), job.settings)?;
        Ok(Box::new(Steps { job, descent, slots, stretch_steps: 4, _pool_guard: pool_guard }))
    }

    fn may_use_threads(&self, _: &Network<F, A>, _: &Job<'_, F>) -> bool {
        false
    }
}

struct Steps<'j, F> {
    job: Job<'j, F>,
    descent: Descent,
    /// The slot of each parameter.
    slots: Vec<u32>,
    stretch_steps: usize,
    /// Last, so that it is dropped after the buffers.
    _pool_guard: PoolGuard,
}

impl<F: Float, A> Run<F, A> for Steps<'_, F> {
    fn epoch(&mut self, network: &mut Network<F, A>, watch: &Watch<'_>) -> Result<Outcome> {
        let (rows, mut done, mut total) = (self.descent.rows.count, 0, 0.0);
        let outcome = loop {
            let end = guarded(|| self.stretch(done, &mut total))?;
            watch.advance(end - done);
            done = end;
            if done == rows {
                break Outcome::Finished(total / rows as f64);
            }
            // Rows of no weight have no mean loss to report.
            if watch.stop().is_some() {
                let weight = self.weight_of_first(done)?;
                if weight > 0.0 {
                    break Outcome::Cut(total / weight);
                }
            }
        };
        let GpuNetwork { gpu, parameters, .. } = &self.descent.network;
        let slots = gpu.read::<f32>(parameters)?;
        for (value, &slot) in network.parameters_mut().values_mut().iter_mut().zip(&self.slots) {
            *value = F::of(slots[slot as usize].into());
        }
        Ok(outcome)
    }
}

impl<F: Float> Steps<'_, F> {
    /// Trains from the place `start` of the order, adds the rows' losses to `total`, and returns
    /// the place where it stopped. No result depends on where that is.
    fn stretch(&mut self, start: usize, total: &mut f64) -> Result<usize> {
        let Self { job, descent, stretch_steps, .. } = self;
        let began = Instant::now();
        let (rows, batch) = (descent.rows.count, job.batch_rows());
        // A full batch has the same gradient in any order.
        if start == 0 && batch < rows {
            descent.rows.order.shuffle();
        }
        let steps = (rows - start).div_ceil(batch).min(*stretch_steps);
        let (end, metrics) = (rows.min(start + steps * batch), descent.metrics(steps)?);
        for (entry, first) in (start..end).step_by(batch).enumerate() {
            let rate = job.rate(descent.stepper.steps);
            descent.step(first..end.min(first + batch), rate, (&metrics, entry));
        }

        let mut counted = 0.0;
        for [loss, count] in descent.network.gpu.read::<f32>(&metrics.tallies)?.as_chunks().0 {
            *total += f64::from(*loss);
            counted += f64::from(*count);
        }
        if (counted / (end - start) as f64 - 1.0).abs() > 1e-6 {
            return Err(failure("the training kernels did not take every row"));
        }
        let fitting = steps as f64 * STRETCH.as_secs_f64() / began.elapsed().as_secs_f64();
        *stretch_steps = (fitting as usize).clamp(1, MOST_STEPS);
        Ok(end)
    }

    /// How many rows of average weight the first `count` of this epoch are worth.
    fn weight_of_first(&self, count: usize) -> Result<f64> {
        let Some(weights) = self.job.source.weights() else { return Ok(count as f64) };
        let DeviceRows { order, mean_weight, .. } = &self.descent.rows;
        Ok(order.download()?[..count].iter().map(|&row| weights[row]).sum::<f64>() / mean_weight)
    }
}
