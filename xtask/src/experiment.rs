//! What every experiment shares: its flags, its output folder, and the split between measuring and reporting.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use echoform::file::write_atomically;
use echoform_plot::Figure;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::read;

/// An experiment's own flags, and its two steps.
pub trait Experiment: clap::Args {
    /// The name of its default folder under `target/`.
    const NAME: &str;

    /// Runs it, and writes the raw rows.
    fn measure(&self, run: &Run) -> Result<()>;

    /// Reads the rows, prints the result beside the published one, and writes the figures and `summary.json`.
    fn report(&self, run: &Run) -> Result<()>;
}

/// An experiment with the flags that all of them take.
#[derive(Debug, clap::Args)]
pub struct Invocation<E: Experiment> {
    #[command(flatten)]
    experiment: E,
    /// The source of all random draws
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Worker threads; the rows do not depend on it [default: all cores]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// A small version that ends within a minute
    #[arg(long)]
    quick: bool,
    /// The output folder [default: a folder under target/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Only redraw and summarise the rows already in the output folder
    #[arg(long)]
    draw: bool,
}

impl<E: Experiment> Invocation<E> {
    /// Measures, unless told only to draw, and reports.
    pub fn execute(self) -> Result<()> {
        let run = Run::new::<E>(self.seed, self.quick, self.out.clone())?;
        rayon::ThreadPoolBuilder::new().num_threads(self.threads.map_or(0, usize::from)).build_global()?;
        if !self.draw {
            self.experiment.measure(&run)?;
        }
        self.experiment.report(&run)?;
        println!("Results are in {}", run.folder.display());
        Ok(())
    }
}

/// The flag for the number of reservoirs, with its defaults.
#[derive(Debug, Default, clap::Args)]
pub(crate) struct Reservoirs<const FULL: u32, const QUICK: u32> {
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    #[arg(help = format!("Random reservoirs for each case [default: {FULL}, or {QUICK} with --quick]"))]
    pub reservoirs: Option<u32>,
}

impl<const FULL: u32, const QUICK: u32> Reservoirs<FULL, QUICK> {
    pub fn count(&self, run: &Run) -> u32 {
        self.reservoirs.unwrap_or(if run.quick { QUICK } else { FULL })
    }
}

/// The root of the repository.
pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// The common settings of a running experiment, and its output folder.
#[derive(Debug)]
pub struct Run {
    /// The source of all random draws.
    pub seed: u64,
    /// Whether to run the small version.
    pub quick: bool,
    folder: PathBuf,
}

impl Run {
    fn new<E: Experiment>(seed: u64, quick: bool, folder: Option<PathBuf>) -> Result<Self> {
        let default =
            || workspace().join("target").join(format!("{}{}", E::NAME, if quick { "-quick" } else { "" }));
        let folder = folder.unwrap_or_else(default);
        // Find out now, not after the sweep.
        fs::create_dir_all(&folder)
            .and_then(|()| tempfile::tempfile_in(&folder))
            .with_context(|| format!("cannot write to the output folder {}", folder.display()))?;
        Ok(Self { seed, quick, folder })
    }

    /// The same settings for another experiment, in `folder` or its default one.
    pub fn beside<E: Experiment>(&self, folder: Option<PathBuf>) -> Result<Self> {
        Self::new::<E>(self.seed, self.quick, folder)
    }

    /// `count` seeds, from this run's on.
    pub fn seeds(&self, count: u32) -> Vec<u64> {
        (0..count).map(|index| self.seed.wrapping_add(index.into())).collect()
    }

    /// The path of a file in the output folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// Writes rows as JSON Lines.
    pub fn write_rows<R: Serialize>(&self, name: &str, rows: &[R]) -> Result<()> {
        Ok(write_atomically(self.path(name), &json_lines(rows)?)?)
    }

    /// Reads what [`write_rows`](Self::write_rows) wrote. An absolute path may lie outside the output folder.
    pub fn read_rows<R: DeserializeOwned>(&self, name: impl AsRef<Path>) -> Result<Vec<R>> {
        read::parsed(&self.folder.join(name), parse_json_lines)
    }

    /// Writes `summary.json`.
    pub fn write_summary(&self, summary: &impl Serialize) -> Result<()> {
        Ok(write_atomically(
            self.path("summary.json"),
            (serde_json::to_string_pretty(summary)? + "\n").as_bytes(),
        )?)
    }

    /// Writes an SVG file.
    pub fn write_figure(&self, name: &str, figure: &Figure) -> Result<()> {
        Ok(write_atomically(self.path(name), figure.to_svg()?.as_bytes())?)
    }
}

/// One line of JSON per row.
pub fn json_lines<R: Serialize>(rows: &[R]) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for row in rows {
        serde_json::to_writer(&mut bytes, row)?;
        bytes.push(b'\n');
    }
    Ok(bytes)
}

/// The inverse of [`json_lines`].
pub fn parse_json_lines<R: DeserializeOwned>(bytes: &[u8]) -> Result<Vec<R>> {
    Ok(serde_json::Deserializer::from_slice(bytes).into_iter().collect::<Result<_, _>>()?)
}
