//! A classifier's file. `file/kinds.md` has the format.

use std::path::Path;

use echoform_readout::Pooling;
use serde::{Deserialize, Serialize};

use super::classifier::{Classifier, ClassifierState};
use super::file::{Running, files, lenient};
use super::spec::EsnSpec;
use crate::bank::spec::Drawn;
use crate::error::{Result, check_size, require};
use crate::file::{ReadoutFile, Stored, load, save, save_and_load};
use crate::pipeline::file::PipelineFile;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ClassifierFile {
    pipeline: PipelineFile,
    pooling: Pooling,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    bank: Option<Drawn>,
    readout: ReadoutFile,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    sharpness: Option<f64>,
    #[serde(default, deserialize_with = "lenient")]
    recipe: EsnSpec,
    state: Option<SequenceFile>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SequenceFile {
    run: Vec<f64>,
    sums: Vec<f64>,
    steps: u64,
}

impl ClassifierFile {
    fn new(model: &Classifier, state: Option<&ClassifierState>) -> Result<Self> {
        state.map_or(Ok(()), |state| model.check_state(state))?;
        Ok(Self {
            pipeline: PipelineFile::new(&model.esn)?,
            pooling: model.spec.pooled(),
            readout: ReadoutFile::new(&model.readout),
            bank: model.bank.clone(),
            sharpness: model.sharpness,
            recipe: model.spec.clone(),
            state: state.map(|state| SequenceFile {
                run: state.run.values(),
                sums: state.sums.clone(),
                steps: state.steps,
            }),
        })
    }

    fn restore(self) -> Result<(Classifier, ClassifierState)> {
        let (esn, readout) = (self.pipeline.restore()?, self.readout.restore()?);
        require(readout.outputs() > 0, "the number of classes", 0.0, "at least 1")?;
        let Self { pooling, bank, sharpness, recipe, .. } = self;
        sharpness.map_or(Ok(()), |factor| require(factor > 0.0, "sharpness", factor, "above 0"))?;
        let (spec, readout) = match &bank {
            Some(bank) => (recipe, bank.crossings.adopt(&esn, readout)?),
            None => {
                check_size(
                    "the readout's number of features",
                    esn.features() * pooling.parts()?,
                    readout.features(),
                )?;
                (recipe.pooling(pooling), readout.summed_by_size(esn.copies(), esn.width())?)
            }
        };
        let model = Classifier { spec, esn, readout, bank, sharpness };
        let mut state = model.state();
        if let Some(SequenceFile { run, sums, steps }) = self.state {
            state.run.restore(&run)?;
            (state.sums, state.steps) = (sums, steps);
            model.check_state(&state)?;
        }
        Ok((model, state))
    }
}

files! {
    Classifier, ClassifierState, ClassifierFile, "classifier";
}
