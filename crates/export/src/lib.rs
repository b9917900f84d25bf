//! Writes an echoform model as one C99 header, which also compiles as C++.
//!
//! The header has constant tables, allocates nothing, and includes only `math.h`. It does the library's operations in
//! the library's order, so even a chaotic closed loop stays with it. `docs/guides/hardware.md` is the manual.
//!
//! ```
//! use echoform::file::{NamedModel, Names};
//! use echoform::{Esn, Precision};
//! use echoform_export::Header;
//!
//! let tide: Vec<f64> = (0..400).map(|step| (f64::from(step) / 5.0).sin().powi(3)).collect();
//! let model = Esn::spec(100).precision(Precision::F32).max_bytes(8000).fit_forecaster(&tide)?;
//! let header = Header::new(&NamedModel::new(model, Names::new(["level"], ["level"])), "tide")?;
//! assert!(header.text.contains("void tide_step(tide_state *state, const float *inputs, float *outputs)"));
//! assert!(header.footprint.flash + header.footprint.ram <= 8000);
//! # Ok::<(), echoform::Error>(())
//! ```

mod blocks;
mod self_test;
mod source;
mod tasks;
mod text;

use std::path::Path;

use echoform::device::{Footprint, Plan};
use echoform::file::{NamedModel, write_atomically};
use echoform::{Error, Precision, Result};

use crate::source::Source;

/// A model as C.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header {
    /// What every identifier starts with, as in `plant_state`, `plant_reset` and `plant_step`.
    pub name: String,
    /// The contents of the file.
    pub text: String,
    /// Whether its values are `float` or `double`.
    pub precision: Precision,
    /// What it takes on a device.
    pub footprint: Footprint,
}

impl Header {
    /// The header of a model, whose identifiers start with `name`.
    ///
    /// # Errors
    /// [`NotExportable`](Error::NotExportable) for a model that has no [`Plan`], or if `name` is not a letter followed
    /// by letters, digits and underscores.
    pub fn new(NamedModel { model, names }: &NamedModel, name: &str) -> Result<Self> {
        if !text::is_identifier(name) {
            return Err(Error::Unsupported(
                "a header's name must be a letter from A to Z, followed by letters, digits and underscores",
            ));
        }
        let (plan, readout) = Plan::of(model)?;
        let (footprint, mut source) = (plan.footprint(), Source::new(&plan));
        source.push(&format!("/* A {} in {}, written by echoform {VERSION}.", model.kind(), plan.precision));
        source.push(&format!(" * It takes at most {footprint}."));
        source.push(include_str!("c/usage.c"));
        // The names go in last, so that nothing in them is taken for a placeholder.
        let preamble = source.take(name);

        source.define_sizes(&plan, footprint);
        source.push(include_str!("c/arithmetic.c"));
        source.define_readout(&plan, readout);
        source.push(include_str!("c/readout.c"));
        blocks::write(&mut source, &plan);
        tasks::write(&mut source, &plan);
        self_test::write(&mut source, &plan, model, readout)?;
        source.push("#endif");

        let lists = [("INPUT", &names.inputs), ("OUTPUT", &names.outputs)].map(|(side, names)| {
            let literals = Vec::from_iter(names.iter().map(|name| text::string_literal(name))).join(", ");
            let line = format!("#define {}_{side}_NAMES {{{literals}}}\n", name.to_uppercase());
            if names.is_empty() { String::new() } else { line }
        });
        let text = preamble + &lists.concat() + &source.take(name);
        Ok(Self { name: name.into(), text, precision: plan.precision, footprint })
    }

    /// Writes the file, in one step.
    ///
    /// # Errors
    /// If it cannot be written. Any old file is then left whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path, self.text.as_bytes())
    }
}

/// Writes the header of a model to `path`. Unless a `name` is given, it is named after the file: `heat-pump.h` has
/// `heat_pump_step`.
///
/// # Errors
/// As [`Header::new`] and [`Header::save`].
pub fn export(model: &NamedModel, path: impl AsRef<Path>, name: Option<&str>) -> Result<Header> {
    let stem = text::identifier(&path.as_ref().file_stem().unwrap_or_default().to_string_lossy());
    let header = Header::new(model, name.unwrap_or(&stem))?;
    header.save(path).map(|()| header)
}

const VERSION: &str = env!("CARGO_PKG_VERSION");
