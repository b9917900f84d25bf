//! A block from outside the crate: damped oscillators as a physical reservoir, forecasting in closed loop.

use echoform::EsnSpec;
use echoform::esn::{Block, Layer};

/// Duffing oscillators of rising frequency, all pushed by the first input channel.
#[derive(Debug)]
struct Oscillators {
    count: usize,
}

impl Block for Oscillators {
    fn features(&self, _inputs: usize) -> usize {
        2 * self.count
    }

    fn state_size(&self, _inputs: usize) -> usize {
        2 * self.count
    }

    fn step(&self, state: &mut [f64], input: &[f64], features: &mut [f64]) {
        for (index, [position, velocity]) in state.as_chunks_mut().0.iter_mut().enumerate() {
            let stiffness = (index + 1) as f64 / self.count as f64;
            // A sum of sines is linear, so a gentle push suits it: a hard one adds harmonics.
            *velocity += 0.01 * input[0] - stiffness * *position - 0.1 * position.powi(3) - 0.5 * *velocity;
            *position += *velocity;
        }
        features.copy_from_slice(state);
    }
}

fn main() -> echoform::Result<()> {
    let series: Vec<f64> =
        (0..1100).map(f64::from).map(|time| (time / 5.0).sin() + (time / 13.0).cos()).collect();
    let (history, truth) = series.split_at(1000);

    let model = EsnSpec::new(Layer::block(Oscillators { count: 10 })).fit_forecaster(history)?;
    let error = echoform::metrics::rmse(&model.forecast(history, truth.len())?, truth)?;
    println!("RMSE over {} steps: {error:.1e}", truth.len());
    assert!(error < 0.01);
    Ok(())
}
