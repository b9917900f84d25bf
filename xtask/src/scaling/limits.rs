//! Each kernel beside the least time that its multiplications, its loads, or the reading of its weights would take.

use anyhow::Result;
use echoform::Real;
use echoform::linalg::simd::{Line, instruction_sets};
use echoform::linalg::{Gram, StreamingQr};
use echoform::reservoir::Batch;
use serde::{Deserialize, Serialize};

use super::machine::{multiply_add_seconds, read_seconds};
use crate::experiment::Run;
use crate::timing::{best_seconds, duration};
use crate::waves::Waves;

const ROWS: &str = "limits.jsonl";
const IN_DEGREE: usize = 10;
/// So many lines fit any first-level cache.
const CACHED_LINES: usize = 240;

#[derive(Serialize, Deserialize)]
pub(super) struct Row {
    kernel: String,
    seconds: f64,
    multiplying_seconds: f64,
    reading_seconds: f64,
    #[serde(default)]
    loading_seconds: f64,
}

/// The multiplications in one node's update: its connections, the gain, `tanh` and the leak.
fn update<T: Real>() -> usize {
    IN_DEGREE + 1 + if T::NAME == "f32" { 8 } else { 11 } + 2
}

struct Table(Vec<Row>);

impl Table {
    /// A call that multiplies `lines` lines, loads a vector register `loads` times, and reads `bytes` bytes of weights `passes` times.
    fn add<R>(
        &mut self,
        kernel: String,
        [lines, loads]: [usize; 2],
        [bytes, passes]: [usize; 2],
        call: impl FnMut() -> Result<R>,
    ) -> Result<()> {
        // The limits are measured beside each kernel, since the clock rate drifts.
        let multiplying_seconds = multiply_add_seconds()? * lines as f64;
        let reading_seconds = if passes > 0 { read_seconds(bytes)? * passes as f64 } else { 0.0 };
        let loading_seconds =
            read_seconds(CACHED_LINES * size_of::<Line<f64>>())? / CACHED_LINES as f64 * loads as f64;
        self.0.push(Row {
            kernel,
            seconds: best_seconds(call)?,
            multiplying_seconds,
            reading_seconds,
            loading_seconds,
        });
        Ok(())
    }

    fn model(&mut self, name: &str, waves: Waves) -> Result<()> {
        let Waves { nodes, channels, steps, sequences, .. } = waves;
        let (model, many) = (waves.trained()?, vec![waves.inputs(); sequences]);
        // A scattered connection of one run loads each lane's source alone.
        let loads = IN_DEGREE * (1 + if waves.scattered { f64::PER_LINE } else { 1 }) + 2;
        let lines = [update::<f64>(), loads]
            .map(|own| sequences * steps * nodes * (own + 2 * channels) / f64::PER_LINE);
        let weights = [
            nodes * (IN_DEGREE + 2 * channels + 1) * size_of::<f64>(),
            steps * sequences.div_ceil(f64::PER_LINE),
        ];
        let (kernel, mut state) = (format!("`{name}`, N = {nodes}, {}", waves.label()), model.state());
        match name {
            "run" => self.add(kernel, lines, weights, || Ok(model.predict(&many[0])?)),
            "batch" => self.add(kernel, lines, weights, || Ok(model.predict_many(&many)?)),
            _ => self.add(kernel, lines, weights, || {
                many[0]
                    .as_slice()
                    .chunks_exact(channels)
                    .try_for_each(|input| Ok(model.step(&mut state, input).map(drop)?))
            }),
        }
    }

    fn parity<T: Real>(&mut self, waves: Waves) -> Result<()> {
        let reservoir =
            Waves { scattered: true, ..waves }.reservoir().euler(2.0, waves.steps).build_as::<T>(1)?;
        let mut batch = Batch::new(&[&reservoir])?;
        // A connection loads its weight and its source, and a node its drive and its state.
        let lines = [update::<T>(), 2 * IN_DEGREE + 2].map(|each| waves.steps * waves.nodes * each);
        let kernel = format!("Parity in `{}`, N = {}, {}", T::NAME, waves.nodes, waves.label());
        self.add(kernel, lines, [0, 0], || Ok(batch.step(&[Line::splat(T::one())])?))
    }

    fn least_squares(&mut self, waves: Waves) -> Result<()> {
        let (Waves { nodes, steps, .. }, reservoir) = (waves, waves.reservoir().build(1)?);
        let (states, triangle) = (reservoir.run(&mut reservoir.state(), &waves.inputs())?, nodes * nodes / 2);
        let (lines, label) = (steps * triangle / f64::PER_LINE, format!("N = {nodes}, {}", waves.label()));
        let (mut gram, mut qr) = (Gram::new(nodes)?, StreamingQr::new(nodes, 0, false)?);
        self.add(
            format!("Gram matrix, {label}"),
            [lines, 0],
            [0, 0],
            || Ok(gram.push(&[states.as_view()])?),
        )?;
        self.add(format!("QR update, {label}"), [2 * lines, 0], [0, 0], || {
            Ok(qr.push(states.as_view(), states.rows(0, 0))?)
        })
    }

    /// The reservoir alone on each instruction set, beside the limit of the best.
    fn instruction_sets(&mut self, waves: Waves) -> Result<()> {
        let (reservoir, inputs) = (waves.reservoir().build(1)?, waves.inputs());
        let lines = waves.steps * waves.nodes * (update::<f64>() + 1) / f64::PER_LINE;
        for (name, arch) in instruction_sets() {
            let (reservoir, mut state) = (reservoir.clone().on(arch), reservoir.state());
            let kernel = format!("The reservoir on {name}, N = {}, {}", waves.nodes, waves.label());
            self.add(kernel, [lines, 0], [0, 0], || Ok(reservoir.advance(&mut state, &inputs)?))?;
        }
        Ok(())
    }
}

pub(super) fn measure(run: &Run) -> Result<()> {
    let waves = |nodes: usize, channels, steps| {
        Waves::new(if run.quick { 37 } else { nodes }, channels, steps, run.seed)
    };
    let mut table = Table(Vec::new());
    table.model("run", waves(333, 1, 2000))?;
    table.model("run", Waves { scattered: true, ..waves(333, 1, 2000) })?;
    table.model("step", waves(333, 40, 2000))?;
    for channels in [1, 40] {
        table.model("batch", Waves { sequences: 256, ..waves(333, channels, 50) })?;
    }
    table.parity::<f32>(waves(100, 1, 5000))?;
    table.parity::<f64>(waves(100, 1, 5000))?;
    table.least_squares(waves(1000, 1, 5000))?;
    table.instruction_sets(waves(333, 1, 2000))?;
    run.write_rows(ROWS, &table.0)
}

pub(super) fn report(run: &Run) -> Result<Vec<Row>> {
    let rows: Vec<Row> = run.read_rows(ROWS)?;
    println!("| Kernel | Time | Limit | Set by | Share |\n|---|--:|--:|---|--:|");
    for row in &rows {
        let limits = [(row.loading_seconds, "loads"), (row.reading_seconds, "reading weights")];
        let longer = |one: (f64, _), other: (f64, _)| if other.0 > one.0 { other } else { one };
        let (limit, cause) = limits.into_iter().fold((row.multiplying_seconds, "multiplying"), longer);
        let (time, share) = (duration(row.seconds), 100.0 * limit / row.seconds);
        println!("| {} | {time} | {} | {cause} | {share:.0}% |", row.kernel, duration(limit));
    }
    Ok(rows)
}
