//! The serialized form of a [`VectorClassifier`]. The module `echoform::file` has the format.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::embedding::{Embedding, Standard};
use super::evidence::Calibration;
use super::filters::Filters;
use super::{VectorClassifier, check_model_size};
use crate::check::{self, require, same_size};
use crate::file::{from_columns, to_columns};
use crate::{Error, Result, check_aperture};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ClassifierFile {
    features: usize,
    standard: Option<Standard>,
    /// Row by row.
    whitening: Option<Vec<Vec<f64>>>,
    correlations: Vec<Vec<Vec<f64>>>,
    calibration: Calibration,
    held_out_error: Option<f64>,
}

impl ClassifierFile {
    fn restore(self) -> Result<VectorClassifier> {
        let Self { features, standard, whitening, correlations, calibration, held_out_error } = self;
        if features == 0 || correlations.is_empty() {
            return Err(Error::Empty("the classifier"));
        }
        check_model_size(features, correlations.len())?;
        if let Some(Standard { offset, scale }) = &standard {
            same_size("the number of offsets", features, offset.len())?;
            same_size("the number of scales", features, scale.len())?;
            offset
                .iter()
                .try_for_each(|&offset| require(offset.is_finite(), "an offset", offset, "finite"))?;
            scale.iter().try_for_each(|&scale| check_aperture("a scale", scale))?;
        }
        let Calibration { apertures: [positive, negative], sample_weight, novelty_unit, .. } = calibration;
        check_aperture("the positive aperture", positive)?;
        check_aperture("the negative aperture", negative)?;
        check_aperture("novelty_unit", novelty_unit)?;
        require((0.0..=0.5).contains(&sample_weight), "sample_weight", sample_weight, "from 0 to 0.5")?;
        let error = held_out_error.unwrap_or_default();
        require((0.0..=1.0).contains(&error), "held_out_error", error, "from 0 to 1")?;

        let mut embedding = Embedding { features, standard, whitening: None };
        let size = embedding.size();
        let square = |rows: &Vec<Vec<f64>>| {
            same_size("a matrix's number of rows", size, rows.len())?;
            let matrix = from_columns("the length of a row", size, rows)?.transpose();
            check::finite("a matrix", matrix.as_view()).map(|()| matrix)
        };
        embedding.whitening = whitening.as_ref().map(square).transpose()?;
        let symmetric = |rows| check::symmetric("a correlation matrix", square(rows)?.as_view(), 0.0);
        let correlations = correlations.iter().map(symmetric).collect::<Result<Vec<_>>>()?;
        let filters = Filters::new(&correlations, &calibration)?;
        Ok(VectorClassifier { embedding, correlations, calibration, held_out_error, filters })
    }
}

impl Serialize for VectorClassifier {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let file = ClassifierFile {
            features: self.embedding.features,
            standard: self.embedding.standard.clone(),
            whitening: self.embedding.whitening.as_ref().map(|matrix| to_columns(&matrix.transpose())),
            correlations: self.correlations.iter().map(to_columns).collect(),
            calibration: self.calibration,
            held_out_error: self.held_out_error,
        };
        file.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for VectorClassifier {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        ClassifierFile::deserialize(deserializer)?.restore().map_err(de::Error::custom)
    }
}
