//! Saving and loading a driven forecaster. `file/kinds.md` has the format.

use serde::{Deserialize, Serialize};

use super::driven::DrivenForecaster;
use super::file::RegressorFile;
use crate::error::{Result, check_size, require};
use crate::file::{Stored, save_and_load};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct DrivenFile {
    parameters: usize,
    ranges: Vec<[f64; 2]>,
    regressor: RegressorFile,
}

impl Stored for DrivenForecaster {
    const KIND: &'static str = "driven_forecaster";
    type File = DrivenFile;

    fn to_file(&self) -> Result<impl Serialize> {
        let regressor = RegressorFile::new(&self.model, None)?;
        Ok(DrivenFile { parameters: self.parameters, ranges: self.ranges.clone(), regressor })
    }

    fn from_file(DrivenFile { parameters, ranges, regressor }: DrivenFile) -> Result<Self> {
        let model = regressor.restore()?.0;
        let paired = model.inputs().checked_sub(parameters).is_some_and(|inputs| inputs % 2 == 0);
        let allowed = "the inputs of a regressor with feedback, less two for each known input";
        require(
            paired && model.inputs() > 0 && model.network.feedback,
            "parameters",
            parameters as f64,
            allowed,
        )?;
        check_size("the length of input_ranges", model.inputs(), model.input_ranges().len())?;
        check_size("the length of ranges", model.outputs(), ranges.len())?;
        Ok(Self { model, parameters, ranges })
    }
}

impl DrivenForecaster {
    save_and_load!();
}
