//! `echoform export`, and the options that fit a model for a small device.

use std::path::PathBuf;

use anyhow::Result;
use echoform::Precision;
use serde_json::json;

use crate::destination::check_outputs;
use crate::input::{has_extension, load};
use crate::output::{print, print_json};

/// Write a model as one C header, for a microcontroller or any C or C++ program
///
/// The header has constant tables, allocates nothing and needs only math.h. For plant.h it gives the type plant_state,
/// and the functions plant_reset, plant_step and plant_self_test.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  echoform fit plant.csv --target power --precision f32 --max-bytes 32k --out plant.json
  echoform export plant.json --out plant.h")]
pub struct Export {
    /// A model from `echoform fit` or `echoform classify`, or from Rust or Python
    model: PathBuf,
    /// Where to write the header
    #[arg(long, value_name = "FILE.h", value_parser = header)]
    out: PathBuf,
    /// What its identifiers start with [default: the file's name]
    #[arg(long)]
    name: Option<String>,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
}

impl Export {
    pub fn run(self) -> Result<()> {
        check_outputs(None, Some(&self.out), &[&self.model])?;
        let saved = load(&self.model)?;
        let header = echoform_export::export(&saved, &self.out, self.name.as_deref())?;
        let (kind, name, footprint) = (saved.model.kind(), header.name, header.footprint);
        if self.json {
            return print_json(&json!({
                "kind": kind, "name": name, "precision": header.precision,
                "flash": footprint.flash, "ram": footprint.ram, "operations": footprint.operations,
            }));
        }
        print(format_args!(
            "Wrote a {kind} in {} to {}, with {name}_reset and {name}_step.\nIt takes at most {footprint}.",
            header.precision,
            self.out.display()
        ))
    }
}

/// Accepts the name of a header, so that a slip cannot replace a model or a program.
fn header(name: &str) -> Result<PathBuf, &'static str> {
    let is_header = ["h", "hh", "hpp"].iter().any(|extension| has_extension(name.as_ref(), extension));
    is_header.then(|| name.into()).ok_or("a header's name must end in .h, .hh or .hpp")
}

#[derive(Clone, Copy, clap::Args)]
#[command(next_help_heading = "Small devices")]
pub struct Device {
    /// The arithmetic that the model is trained for and runs in
    #[arg(long, value_name = "f32|f64", default_value_t)]
    pub precision: Precision,
    /// Find the best model whose exported flash and RAM together are within this size, such as 8000 or 32k
    #[arg(long, value_name = "BYTES", value_parser = bytes)]
    pub max_bytes: Option<usize>,
}

impl Device {
    pub fn is_set(self) -> bool {
        self.precision != Precision::default() || self.max_bytes.is_some()
    }
}

/// `k` and `KiB` are 1,024 bytes, as in a data sheet, and `kB` is 1,000. So too with `M`.
fn bytes(text: &str) -> Result<usize, &'static str> {
    let (count, unit) =
        text.split_at(text.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(text.len()));
    let factor = match unit.trim().to_lowercase().as_str() {
        "" | "b" => Some(1),
        "k" | "kib" => Some(1 << 10),
        "m" | "mib" => Some(1 << 20),
        "kb" => Some(1000),
        "mb" => Some(1_000_000),
        _ => None,
    };
    let size =
        factor.zip(count.parse().ok()).and_then(|(factor, count): (usize, usize)| count.checked_mul(factor));
    size.ok_or("a size is a whole number of bytes, or of k, kB, M or MB")
}
