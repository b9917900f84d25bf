//! The echo state models, through the calls that users make.

use criterion::{BenchmarkId, Criterion, SamplingMode};
use echoform::esn::Scaling;
use echoform::readout::{Ridge, Rls, Solver};
use echoform::{Esn, Result};
use echoform_tasks::systems::{Flow, Lorenz63};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut group = criterion.benchmark_group("esn");
    group.sampling_mode(SamplingMode::Flat);
    let series = Lorenz63::default().series(5000, 0)?;
    let (inputs, targets) = (series.rows(0, 2), series.rows(2, 1));
    let sequences: Vec<_> = (0..256).map(|index| inputs.columns(10 * index, 30 + index % 40)).collect();
    let labels: Vec<_> = sequences.iter().map(|sequence| usize::from(sequence[0] > 0.0)).collect();

    for nodes in [37, 333, 1000] {
        let mut time = |name: &str, work: &mut dyn FnMut() -> Result<()>| {
            group.bench_function(BenchmarkId::new(name, nodes), |bencher| {
                bencher.iter(|| work().expect("valid data"))
            });
        };
        let spec = Esn::spec(nodes).choose(false);
        let cholesky = spec.clone().readout(Ridge::fixed(1e-6).solver(Solver::Cholesky));
        time("fit_cholesky", &mut || cholesky.fit_regressor(inputs, targets).map(drop));
        time("fit_default", &mut || spec.fit_regressor(inputs, targets).map(drop));
        time("fit_classifier", &mut || spec.fit_classifier(sequences.iter().copied(), &labels).map(drop));

        let (model, forecaster) = (cholesky.fit_regressor(inputs, targets)?, spec.fit_forecaster(&series)?);
        let mut state = model.state();
        time("run", &mut || model.predict(inputs).map(drop));
        time("step", &mut || model.step(&mut state, &[1.0, 2.0]).map(drop));
        time("batch", &mut || model.predict_many(sequences.iter().copied()).map(drop));
        time("forecast", &mut || forecaster.forecast(series.columns(0, 200), 100).map(drop));

        let [heard, wanted] = [inputs, targets].map(|series| Scaling::learn(spec.scale, series));
        let mut learner = spec.learner(&heard?, &wanted?, Rls::default().forgetting(0.999))?;
        time("rls", &mut || learner.learn_series(inputs.columns(0, 100), targets.columns(0, 100)).map(drop));
    }
    group.finish();
    criterion.final_summary();
    Ok(())
}
