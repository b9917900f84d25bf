//! The aperture at which a conceptor is most sensitive to it (Jaeger, 2014, §3.8.4).

use echoform_linalg::dense::symmetric_eigenvalues;
use echoform_linalg::try_each;
use nalgebra::DMatrix;

use super::filters::Others;
use crate::Result;

/// The search covers this many doublings of the aperture, from one over the length of a typical sample.
const OCTAVES: u32 = 10;
const STEPS_PER_OCTAVE: u32 = 32;

/// The positive and the negative aperture, each the mean of the classes' steepest ones.
pub(super) fn apertures(correlations: &[DMatrix<f64>], energy: f64) -> Result<[f64; 2]> {
    let others = Others::new(correlations);
    let pair = |own: &DMatrix<f64>| -> Result<_> {
        let rest = if correlations.len() > 1 { others.without(own) } else { own.clone() };
        Ok([steepest(own / energy)?, steepest(rest / energy)?])
    };
    let pairs = try_each(correlations, pair)?;
    let mean = |side: usize| pairs.iter().map(|pair| pair[side]).sum::<f64>() / pairs.len() as f64;
    Ok([0, 1].map(|side| mean(side) / energy.sqrt()))
}

/// Maximises `d‖C‖² / d ln α = 4·Σ s²·(1 − s)`.
fn steepest(correlation: DMatrix<f64>) -> Result<f64> {
    let eigenvalues = symmetric_eigenvalues(correlation.as_view())?;
    let slope = |aperture: f64| -> f64 {
        let odds = eigenvalues.iter().map(|value| value.max(0.0) * aperture * aperture);
        odds.map(|odds| odds * odds / (1.0 + odds).powi(3)).sum()
    };
    let grid =
        (0..=OCTAVES * STEPS_PER_OCTAVE).map(|step| (f64::from(step) / f64::from(STEPS_PER_OCTAVE)).exp2());
    let best = grid.map(|aperture| (aperture, slope(aperture))).max_by(|a, b| a.1.total_cmp(&b.1));
    Ok(best.map_or(1.0, |(aperture, _)| aperture))
}
