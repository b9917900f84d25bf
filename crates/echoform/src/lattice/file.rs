//! A lattice model in a file. `file/kinds.md` has the format.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::geometry::{Lattice, Point};
use super::local::{LocalPipeline, Readouts};
use super::model::LatticeForecaster;
use super::spec::LatticeSpec;
use super::stencil::Stencil;
use crate::error::{Result, check_size, require};
use crate::file::{ReadoutFile, ReservoirFile, Stored, save_and_load};
use crate::pipeline::scaling::Scaling;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LatticeFile {
    lattice: Lattice,
    radius: usize,
    taps: usize,
    scaling: Scaling,
    products: Vec<[usize; 2]>,
    nodes: Option<ReservoirFile>,
    readout: ReadoutFile,
    edges: Vec<(Point, ReadoutFile)>,
    reach: Vec<f64>,
    #[serde(default)]
    recipe: Value,
    #[serde(default)]
    report: Value,
}

impl LatticeFile {
    pub fn new(model: &LatticeForecaster) -> Self {
        let LatticeForecaster { spec, pipeline, readouts, report } = model;
        Self {
            lattice: spec.lattice.clone(),
            radius: pipeline.stencil.radius,
            taps: pipeline.stencil.taps,
            recipe: json!(spec),
            scaling: pipeline.scaling.clone(),
            products: pipeline.products.clone(),
            nodes: pipeline.esn.reservoirs().first().map(ReservoirFile::new),
            readout: ReadoutFile::new(&readouts.interior),
            edges: readouts
                .edges
                .iter()
                .map(|(&overhang, edge)| (overhang, ReadoutFile::new(edge)))
                .collect(),
            reach: readouts.reach.clone(),
            report: json!(report),
        }
    }
}

impl Stored for LatticeForecaster {
    const KIND: &'static str = "lattice_forecaster";
    type File = LatticeFile;

    fn to_file(&self) -> Result<impl Serialize> {
        Ok(LatticeFile::new(self))
    }

    fn from_file(file: LatticeFile) -> Result<Self> {
        let LatticeFile {
            lattice,
            radius,
            taps,
            scaling,
            products,
            nodes,
            readout,
            edges,
            reach,
            recipe,
            report,
        } = file;
        let stencil = Stencil::new(&lattice, radius, taps)?;
        let spec = LatticeSpec { lattice, ..serde_json::from_value(recipe).unwrap_or_default() }
            .radius(radius)
            .taps(taps);
        let channels = stencil.channels;
        check_size("the scaling's number of channels", channels, scaling.channels())?;
        check_size("the length of reach", channels, reach.len())?;
        reach.iter().try_for_each(|&reach| require(reach > 0.0, "reach", reach, "above 0"))?;
        let nodes = nodes.as_ref().map(ReservoirFile::restore).transpose()?;
        let (pipeline, interior) =
            (LocalPipeline::new(stencil, &scaling, products, nodes)?, readout.restore()?);
        check_size("the readout's number of features", pipeline.esn.features(), interior.features())?;
        check_size("the readout's number of outputs", channels, interior.outputs())?;
        let edge = |(overhang, file): &(Point, ReadoutFile)| {
            let (edge, most) = (file.restore()?, channels + interior.features());
            check_size("an edge's number of outputs", channels, edge.outputs())?;
            let (name, allowed) =
                ("an edge's number of features", "from the channels to those and the features");
            require((channels..=most).contains(&edge.features()), name, edge.features() as f64, allowed)?;
            Ok((*overhang, edge))
        };
        let readouts = Readouts { edges: edges.iter().map(edge).collect::<Result<_>>()?, interior, reach };
        Ok(Self { spec, pipeline, readouts, report: serde_json::from_value(report).ok() })
    }
}

impl LatticeForecaster {
    save_and_load!();
}
