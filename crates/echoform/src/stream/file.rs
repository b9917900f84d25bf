//! The `stream_classifier` model file.

use echoform_readout::{Squared, Window};
use echoform_reservoir::InputScheme;
use serde::{Deserialize, Serialize};

use super::StreamClassifier;
use super::encoder::Encoder;
use crate::error::{check_size, require};
use crate::file::{ReadoutFile, ReservoirFile, Stored, save_and_load};
use crate::{Real, Result};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ClassifierFile {
    reservoir: ReservoirFile,
    taps: usize,
    reset: bool,
    saved_states: usize,
    window_start: f64,
    window_length: f64,
    squared_fraction: f64,
    readout: ReadoutFile,
}

impl<T: Real> Stored for StreamClassifier<T> {
    const KIND: &'static str = "stream_classifier";
    const PRECISION: &'static str = T::NAME;
    type File = ClassifierFile;

    fn to_file(&self) -> Result<impl Serialize> {
        let Encoder { reservoir, input, saved_states, window, squared } = &self.encoder;
        Ok(ClassifierFile {
            reservoir: ReservoirFile::new(reservoir),
            taps: input.taps,
            reset: input.reset,
            saved_states: *saved_states,
            window_start: window.start,
            window_length: window.length,
            squared_fraction: (*squared).into(),
            readout: ReadoutFile::new(&self.readout),
        })
    }

    fn from_file(model: Self::File) -> Result<Self> {
        let encoder = Encoder {
            reservoir: model.reservoir.restore()?,
            input: InputScheme { taps: model.taps, reset: model.reset },
            saved_states: model.saved_states,
            window: Window { start: model.window_start, length: model.window_length },
            squared: Squared::fraction(model.squared_fraction)?,
        };
        let readout = model.readout.restore()?;
        check_size("the readout's number of features", encoder.reservoir.nodes(), readout.features())?;
        require(readout.outputs() >= 2, "the number of classes", readout.outputs() as f64, "at least 2")?;
        Ok(Self { encoder: encoder.validated()?, readout })
    }
}

impl<T: Real> StreamClassifier<T> {
    save_and_load!();
}
