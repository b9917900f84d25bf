//! The models that choose their own settings, on the small and the large inputs of `features.py`.

use std::error::Error;

use criterion::{BenchmarkId, Criterion, SamplingMode};
use echoform::dynamics::Lyapunov;
use echoform::series::SeriesSpec;
use echoform::{Bank, Esn, Lattice};
use echoform_tasks::systems::{Flow, KuramotoSivashinsky, Rossler};

fn main() -> Result<(), Box<dyn Error>> {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut group = criterion.benchmark_group("features");
    group.sampling_mode(SamplingMode::Flat);
    for steps in [700, 21_000] {
        let mut time = |name: &str, work: &mut dyn FnMut() -> echoform::Result<()>| {
            group.bench_function(BenchmarkId::new(name, steps), |bencher| {
                bencher.iter(|| work().expect("valid data"))
            });
        };
        let flow = Rossler::default().series(steps, 0)?;
        let spec = Esn::spec(300);
        time("forecaster", &mut || spec.fit_forecaster(&flow).map(drop));
        time("regressor", &mut || spec.fit_regressor(flow.rows(0, 2), flow.rows(2, 1)).map(drop));
        let model = spec.fit_forecaster(&flow)?;
        time("lyapunov", &mut || model.closed_loop(&flow)?.lyapunov_spectrum(Lyapunov::default()).map(drop));

        let cases = Vec::from_iter((0..steps - 70).step_by(7).map(|first| flow.columns(first, 70)));
        let labels = Vec::from_iter(cases.iter().map(|case| usize::from(case.row(2).max() > 5.0)));
        time("classifier", &mut || Bank::default().fit_classifier(cases.iter().copied(), &labels).map(drop));

        let sales = Vec::from_iter((0..steps).map(|day| 100.0 + 5.0 * (day % 7) as f64 + flow[(0, day)]));
        time("series", &mut || SeriesSpec::new(14).fit(&sales).map(drop));

        let frames = KuramotoSivashinsky::default().series(steps, 0)?;
        time("field", &mut || Lattice::ring().spec(300).fit(&frames).map(drop));
    }
    group.finish();
    criterion.final_summary();
    Ok(())
}
