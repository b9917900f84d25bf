//! Every call gives an error or finite numbers, whatever it is given; and numbers often enough to mean it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::ControlFlow;
use std::panic::Location;

use echoform::esn::{Scale, Scaling};
use echoform::metrics::{self, Normalisation};
use echoform::readout::{Delays, HeldOut, Margin, Pooling, Readout, Ridge, Rls, Separator, Solver, Window};
use echoform::reservoir::{Activation, InputScheme, ReservoirSpec};
use echoform::series::{SeriesSpec, find_season};
use echoform::stream::{Freedoms, LabelledStream, Ranges, StreamSearch, StreamSpec, StreamTuning};
use echoform::symmetry::{Action, Discovery, Symmetry};
use echoform::{EsnSpec, Result};
use nalgebra::DMatrix;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

const REALS: &[f64] =
    &[0.0, -0.0, 1.0, -1.0, 5e-324, 1e-200, 1e29, 1e99, 1e200, f64::MAX, f64::MIN, f64::INFINITY, f64::NAN];
const COUNTS: &[usize] = &[0, 1, 2, 1 << 40, usize::MAX / 2 + 1, usize::MAX];

// Most values are usual, or the first check would hide all that comes after it.
fn real(usual: f64) -> impl Strategy<Value = f64> {
    prop_oneof![12 => Just(usual), 1 => select(REALS)]
}

fn count(usual: usize) -> impl Strategy<Value = usize> {
    prop_oneof![10 => Just(usual), 1 => select(COUNTS)]
}

prop_compose! {
    fn matrix(rows: usize, steps: usize)(
        rows in prop_oneof![15 => Just(rows), 1 => 0..4_usize],
        steps in prop_oneof![6 => Just(steps), 1 => 0..12_usize],
        (scale, offset) in (prop_oneof![3 => Just(1.0), 1 => select(REALS)], real(0.0)),
        (at, outlier) in (0..500_usize, real(0.5)),
    ) -> DMatrix<f64> {
        let mut matrix = DMatrix::from_fn(rows, steps, |row, step| offset + scale * ((step + row) as f64 / 3.0).sin());
        if !matrix.is_empty() {
            matrix[at % (rows * steps)] = outlier;
        }
        matrix
    }
}

fn separator() -> impl Strategy<Value = Separator> {
    prop_oneof![
        4 => Just(Ridge::default().into()),
        4 => (real(1e-6), any::<bool>()).prop_map(|(penalty, on)| Ridge::fixed(penalty).intercept(on).into()),
        1 => real(0.0).prop_map(|penalty| Margin::default().penalty(penalty).into()),
    ]
}

prop_compose! {
    fn reservoir()(
        nodes in count(6), radius in real(0.9), leak in real(0.7), input in real(0.5),
        activation in select(&[Activation::Tanh, Activation::Identity, Activation::Relu][..]),
    ) -> ReservoirSpec {
        ReservoirSpec::new(nodes).spectral_radius(radius).leak(leak).input_scale(input).activation(activation)
    }
}

fn flip() -> impl Strategy<Value = Option<Symmetry>> {
    let group = |channels| Symmetry::of_series([Action::flip(channels, 0..channels).unwrap()]).unwrap();
    option::weighted(0.2, prop_oneof![5 => Just(2), 1 => 0..4_usize].prop_map(group))
}

prop_compose! {
    fn spec()(
        layer in reservoir(),
        (squared, noise, divergence) in (real(0.3), real(0.0), real(5.0)),
        (taps, stride, degree) in (count(2), count(1), count(1)),
        (washout, segments) in (option::weighted(0.3, count(5)), option::weighted(0.3, count(3))),
        scale in select(&[Scale::Standard, Scale::Uncentred, Scale::Raw][..]),
        (readout, symmetry, feedback) in (separator(), flip(), any::<bool>()),
    ) -> EsnSpec {
        let mut spec = EsnSpec::new(layer).squared_fraction(squared).noise(noise).divergence(divergence);
        (spec.washout, spec.pooling) = (washout, segments.map(Pooling::Segments));
        spec.delays(Delays { taps, stride, degree }).scale(scale).readout(readout).symmetry(symmetry).feedback(feedback)
    }
}

thread_local! {
    /// How often each check has seen a success.
    static SUCCESSES: RefCell<HashMap<&'static Location<'static>, usize>> = RefCell::default();
}

#[track_caller]
fn sound(outcome: Result<DMatrix<f64>>) {
    assert!(outcome.iter().flatten().all(|value| value.is_finite()), "{outcome:?}");
    let check = Location::caller();
    SUCCESSES.with_borrow_mut(|counts| *counts.entry(check).or_default() += usize::from(outcome.is_ok()));
}

/// Runs each property, all of whose so many checks must see so many successes.
macro_rules! with_successes {
    ($($property:ident: $checks:literal x $least:literal),*) => {
        mod succeeding {$(
            #[test]
            fn $property() {
                super::$property();
                let counts = super::SUCCESSES.take();
                assert!(counts.len() == $checks && counts.values().all(|&count| count >= $least), "{counts:?}");
            }
        )*}
    };
}

with_successes!(
    regressors: 3 x 100, forecasters: 3 x 100, classifiers: 2 x 100, learners: 3 x 50, streams: 2 x 100,
    readouts: 4 x 100, scores: 1 x 1000, real_series: 1 x 15, discovery: 2 x 15, stream_searches: 1 x 10
);

fn row(values: &[f64]) -> DMatrix<f64> {
    DMatrix::from_row_slice(1, values.len(), values)
}

proptest! {
    #![proptest_config(crate::seeded(1500))]

    fn regressors(spec in spec(), inputs in matrix(2, 60), targets in matrix(2, 60), later in matrix(2, 20)) {
        sound(spec.build(Scaling::identity(2)?).and_then(|esn| esn.transform(&later)));
        if let Ok(model) = spec.fit_regressor(&inputs, &targets) {
            sound(model.run(&mut model.state(), &later));
            sound(model.predict_many([&later]).map(|mut outputs| outputs.remove(0)));
        }
    }

    fn forecasters(spec in spec(), series in matrix(2, 60), later in matrix(2, 20), horizon in count(9), origin in count(15)) {
        if let Ok(model) = spec.fit_forecaster(&series) {
            sound(model.forecast(&later, horizon));
            model.backtest(&later, [origin], horizon).into_iter().flatten().for_each(sound);
            sound(model.step_missing(&mut model.state()).map(row));
        }
    }

    fn classifiers(spec in spec(), one in matrix(2, 9), other in matrix(2, 20), label in count(1), later in matrix(2, 5)) {
        if let Ok(model) = spec.feedback(false).fit_classifier([&one, &other, &one], &[0, label, 0]) {
            sound(model.scores([&later]));
            let mut state = model.state();
            for input in later.transpose().row_iter() {
                sound(model.step(&mut state, input.transpose().as_slice()).map(|_| row(state.scores())));
            }
        }
    }

    fn learners(
        spec in spec(), (offset, scale, forgetting, penalty) in (real(0.0), real(1.0), real(0.9), real(1e-6)),
        inputs in matrix(2, 30), targets in matrix(2, 30), channels in count(2),
    ) {
        let rls = Rls::default().forgetting(forgetting).penalty(penalty);
        let scalings = Scaling::new(vec![offset; 2], vec![scale; 2]).and_then(|one| Ok((one, Scaling::identity(channels)?)));
        if let Ok(mut learner) = scalings.and_then(|(one, other)| spec.learner(&one, &other, rls)) {
            sound(learner.learn_series(&inputs, &targets));
            sound(learner.step(&[0.1, 0.2]).map(row));
            sound(learner.regressor().and_then(|model| model.run(&mut model.state(), &inputs)));
        }
    }

    fn streams(
        (layer, readout) in (reservoir(), separator()), (taps, reset, saved) in (count(2), any::<bool>(), count(2)),
        (start, length, squared, relative) in (real(0.1), real(0.6), real(0.5), real(1e-9)),
        symbols in matrix(1, 20), later in matrix(1, 8), label in count(1),
    ) {
        let spec = StreamSpec::new(layer.substeps(4)).input(InputScheme { taps, reset }).readout(readout);
        let spec = spec.saved_states(saved).window(Window { start, length }).squared_fraction(squared);
        let Ok(train) = LabelledStream::new(symbols, vec![0, label, 1, 0, 1]) else { return Ok(()) };
        if let Ok(model) = spec.fit(&train) {
            sound(model.scores(&later));
            sound(model.assess_robustly(&train, relative).map(|found| row(&[found.error_rate(), found.margin])));
        }
    }

    fn readouts(
        features in matrix(3, 12), targets in matrix(1, 12), later in matrix(3, 4), (width, classes) in (count(3), count(2)),
        (penalty, forgetting, intercept) in (real(1e-3), real(0.9), any::<bool>()), readout in separator(),
        (taps, stride, degree, segments) in (count(2), count(2), count(2), count(2)),
    ) {
        let (ridge, labels) = (Ridge::fixed(penalty).intercept(intercept), [0, 1].repeat(6));
        let fits = [
            ridge.fit(&features, &targets),
            ridge.solver(Solver::Cholesky).fit(&features, &targets),
            ridge.fit(&DMatrix::from_fn(200 * features.nrows(), features.ncols(), |row, step| features[(row / 200, step)]), &targets),
            HeldOut::new(&features, &targets, intercept).and_then(|problem| problem.solve(problem.best_penalty()?)),
            readout.trainer(width, classes).and_then(|mut trainer| trainer.push(&features, &labels).and(trainer.solve())),
            Rls::default().penalty(penalty).forgetting(forgetting).learner(width, 1).and_then(|mut online| {
                online.learn_series(&features, &targets, &mut [0.0; 12]).and(online.readout())
            }),
            Readout::new(&features.transpose(), vec![penalty; 12].into()),
        ];
        for fit in fits.into_iter().flatten() {
            sound(Ok(fit.weights()));
            sound(fit.apply(&later).map_err(Into::into));
        }
        sound(Delays { taps, stride, degree }.apply(&later).map_err(Into::into));
        sound(Pooling::Segments(segments).apply(&later).map(|pooled| row(pooled.as_slice())).map_err(Into::into));
    }

    fn scores(predicted in matrix(2, 9), truth in matrix(2, 9), season in count(2), by in real(1.0), step in real(0.1)) {
        let mut scores = vec![
            metrics::rmse(&predicted, &truth),
            metrics::mae(&predicted, &truth),
            metrics::r_squared(&predicted, &truth),
            metrics::mase(&predicted, &truth, &predicted, season),
        ];
        let usual = [Normalisation::StandardDeviation, Normalisation::Range, Normalisation::RootMeanSquare];
        let divisors = [by; 2];
        for normalisation in usual.into_iter().chain([Normalisation::By(&divisors)]) {
            scores.push(metrics::nrmse(&predicted, &truth, normalisation));
            scores.push(metrics::valid_time(&predicted, &truth, normalisation, by, step));
        }
        // An error beyond the range of `f64` is rightly infinite.
        prop_assert!(scores.iter().flatten().all(|score| !score.is_nan()), "{scores:?}");
        scores.into_iter().for_each(|score| sound(score.map(|score| row(&[score.atan()]))));
        prop_assert!(metrics::confusion(&[season], &[1], season).is_err());
    }

    #[test]
    fn groups(channels in count(3), by in count(1), sources in vec((count(0), any::<bool>()), 0..3), series in matrix(3, 4)) {
        for action in [Action::shift(channels, by), Action::flip(channels, [by]), Action::new(sources)].into_iter().flatten() {
            prop_assert_eq!(action.apply(&series).is_ok(), action.channels() == series.nrows());
            prop_assert!(Symmetry::of_series([action])?.order() <= 4);
        }
        prop_assert_eq!(Discovery::candidate_pairs(channels, by).is_ok(), (1..=3).contains(&channels) && by <= 2);
    }
}

proptest! {
    #![proptest_config(crate::seeded(150))]

    fn real_series(
        (horizon, season, nodes, budget) in (count(3), option::of(count(4)), count(5), count(2)),
        symmetry in flip(), series in matrix(2, 50), later in matrix(2, 30), (ahead, level) in (count(5), real(0.9)),
    ) {
        prop_assert!(find_season(series.as_slice()).is_none_or(|period| period >= 2));
        let mut spec = SeriesSpec::new(horizon).nodes(nodes).budget(budget).symmetry(symmetry);
        spec.season = season;
        let model = spec.fit_watching(&series, |_| ControlFlow::Break(()));
        if let Ok(outlook) = model.and_then(|model| model.forecast(&later, ahead, level)) {
            [outlook.values, outlook.lower, outlook.upper].map(Ok).into_iter().for_each(sound);
        }
    }

    fn discovery(spec in spec(), series in matrix(2, 120), layer in reservoir(), (delays, steps) in (count(3), count(40))) {
        let verdicts = Discovery::default().spec(spec).of_series(&series, Discovery::candidates(2)?);
        prop_assert!(verdicts.iter().flatten().all(|found| !found.ratio.is_nan() && !found.limit.is_nan()));
        sound(verdicts.map(|found| row(&[found[0].limit.atan()])));
        if let Ok(reservoir) = layer.build(1) {
            sound(metrics::memory_capacity(&reservoir, delays, steps, 0).map(|recall| row(&recall)));
        }
    }

    fn stream_searches(
        (nodes, taps, budget, batch, initial) in (count(3), count(2), 0..4_usize, count(2), count(2)),
        (margin, perturbation, low, high) in (real(0.5), real(1e-9), real(0.1), real(2.0)), symbols in matrix(1, 12),
    ) {
        let mut search = StreamSearch::new(StreamSearch::discovery(nodes, taps).base, Ranges::WIDE);
        (search.ranges.low.spectral_radius, search.ranges.high.input_variance) = (low, high);
        let tuning = StreamTuning::default().budget(budget).batch(batch).initial_trials(initial);
        let search = search.free(Freedoms::default().taps(taps)).tuning(tuning.safe_margin(margin).perturbation(perturbation));
        let found = LabelledStream::new(symbols.clone(), vec![0, 1, 1]).and_then(|train| search.run(&train, None));
        sound(found.and_then(|found| found.model.scores(&symbols)));
    }
}
