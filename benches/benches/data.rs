//! From users' files to forecasts: the readers, real series, symmetry and model files.

use std::error::Error;

use criterion::{Criterion, SamplingMode};
use echoform::series::{SeriesSpec, find_season};
use echoform::symmetry::Discovery;
use echoform::{Esn, Forecaster};
use echoform_data::Labelled;
use echoform_data::table::{Options, Table};
use echoform_tasks::systems::{Flow, Lorenz63};
use nalgebra::DMatrix;

type Outcome = Result<(), Box<dyn Error>>;

fn main() -> Outcome {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut time = |group: &str, name: &str, work: &dyn Fn() -> Outcome| {
        let mut group = criterion.benchmark_group(group);
        group.sampling_mode(SamplingMode::Flat);
        group.bench_function(name, |bencher| bencher.iter(|| work().expect("valid data")));
    };
    let (lorenz, folder) = (Lorenz63::default().series(100_000, 0)?, tempfile::tempdir()?);
    let (table, file) = (folder.path().join("table.csv"), folder.path().join("model.json"));

    let cells = |values: &[f64]| Vec::from_iter(values.iter().map(|value| format!("{value:.6}"))).join(",");
    let rows = lorenz.as_slice().chunks(3).enumerate().map(|(step, row)| format!("{step},{}\n", cells(row)));
    std::fs::write(&table, format!("t,x,y,z\n{}", String::from_iter(rows)))?;
    let lines = lorenz.as_slice().chunks(300).map(|sequence| cells(sequence) + ":a\n");
    let set = format!("@classLabel true a\n@data\n{}", String::from_iter(lines));
    time("read", "csv/100000", &|| Ok(Table::read(&table, &Options::default()).map(drop)?));
    time("read", "ts/1000x300", &|| Ok(Labelled::parse_ts(&set).map(drop)?));

    for steps in [144, 2000] {
        let value =
            |_, step: usize| 100.0 + 0.1 * step as f64 + (step % 12) as f64 + 0.1 * lorenz[(0, 40 * step)];
        let (history, spec) = (DMatrix::from_fn(1, steps, value), SeriesSpec::new(12));
        let model = spec.fit(&history)?;
        time("series", &format!("season/{steps}"), &|| {
            Ok(find_season(history.as_slice()).map(drop).ok_or("none")?)
        });
        time("series", &format!("fit/{steps}"), &|| Ok(spec.fit(&history).map(drop)?));
        time("series", &format!("forecast/{steps}"), &|| Ok(model.forecast(&history, 12, 0.9).map(drop)?));
    }

    let (history, spec) =
        (lorenz.columns(0, 2000), Esn::spec(333).choose(false).symmetry(Lorenz63::symmetry()));
    let model = spec.fit_forecaster(history)?;
    time("symmetry", "fit/333", &|| Ok(spec.fit_forecaster(history).map(drop)?));
    time("symmetry", "forecast/333", &|| Ok(model.forecast(history, 100).map(drop)?));
    time("symmetry", "discovery", &|| {
        Ok(Discovery::default().of_series(history, Discovery::candidates(3)?).map(drop)?)
    });

    model.save(&file)?;
    time("file", "save/333", &|| Ok(model.save(&file)?));
    time("file", "load/333", &|| Ok(Forecaster::load(&file).map(drop)?));
    criterion.final_summary();
    Ok(())
}
