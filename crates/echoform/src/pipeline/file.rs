//! A pipeline in a model file. `docs/reference/model-files.md` has the format.

use std::ops::Range;
use std::sync::Arc;

use echoform_readout::Delays;
use serde::{Deserialize, Serialize};

use super::block::{Kind, Placed, SharedBlock};
use super::hybrid::{ModelBlock, Signature};
use super::network::Esn;
use super::precision::Precision;
use super::scaling::Scaling;
use crate::error::{Error, Result};
use crate::file::Stored;
use crate::file::parts::ReservoirFile;
use crate::lattice::{LatticeBlock, LatticeFile, LatticeForecaster};
use crate::symmetry::action::Action;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PipelineFile {
    scaling: Scaling,
    blocks: Vec<BlockFile>,
    rest: Vec<f64>,
    images: Vec<Action>,
    #[serde(default, skip_serializing_if = "Precision::is_double")]
    precision: Precision,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct BlockFile {
    block: KindFile,
    source: Option<Range<usize>>,
    squared: usize,
    gain: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum KindFile {
    Reservoir(ReservoirFile),
    Delays(Delays),
    Model(Signature),
    Lattice(Box<LatticeFile>),
}

impl PipelineFile {
    pub fn new(esn: &Esn) -> Result<Self> {
        let block = |&Placed { ref kind, ref source, squared, gain, .. }| {
            let block = match kind {
                Kind::Reservoir(reservoir) => KindFile::Reservoir(ReservoirFile::new(reservoir)),
                Kind::Delays(map) => KindFile::Delays(map.delays()),
                _ if let Some(model) = ModelBlock::within(kind) => KindFile::Model(model.signature.clone()),
                _ if let Some(ring) = kind.own::<LatticeBlock>() => {
                    KindFile::Lattice(LatticeFile::new(&ring.model).into())
                }
                Kind::Own { .. } => {
                    return Err(Error::Unsupported(
                        "no file can hold a block of your own; keep the readout's weights, and rebuild the model from its parts",
                    ));
                }
            };
            Ok(BlockFile { block, source: source.clone(), squared, gain })
        };
        let blocks = esn.blocks.iter().map(block).collect::<Result<_>>()?;
        Ok(Self {
            scaling: esn.scaling().clone(),
            blocks,
            rest: esn.rest.clone(),
            images: esn.images.clone(),
            precision: esn.precision(),
        })
    }

    pub fn restore(self) -> Result<Esn> {
        let (mut blocks, mut end) = (Vec::new(), 0);
        for BlockFile { block, source, squared, gain } in self.blocks {
            let kind = match block {
                KindFile::Reservoir(reservoir) => Kind::Reservoir(reservoir.restore()?.into()),
                KindFile::Model(signature) => ModelBlock::restore(signature, &self.scaling)?,
                KindFile::Lattice(model) => {
                    let inputs = self.scaling.channels();
                    let ring = LatticeBlock::new(LatticeForecaster::from_file(*model)?, inputs)?;
                    Kind::Own { block: SharedBlock(Arc::new(ring)), inputs }
                }
                KindFile::Delays(delays) => {
                    Kind::Delays(delays.build(source.as_ref().map_or(self.scaling.channels(), Range::len))?)
                }
            };
            let features = end..end + kind.sizes()[1];
            end = features.end;
            blocks.push(Placed::new(kind, source, features, squared, gain));
        }
        Esn::new(self.scaling, blocks, self.images, Some(self.rest))?.into_precision(self.precision)
    }
}
