use echoform::file::{Model, NamedModel, Names};
use echoform::lattice::Features;
use echoform::nalgebra::DMatrix;
use echoform::symmetry::{Action, Symmetry};
use echoform::{Esn, Forecaster, Lattice};

use super::{cubic, error, grid, iterate, ring};

#[test]
fn an_odd_polynomial_law_is_found_and_holds_on_a_longer_ring() {
    let model = Lattice::ring().spec(60).fit(&ring(21, 100, 1)).unwrap();
    assert_eq!((model.spec().features, model.spec().taps), (Some(Features::Products), Some(1)));
    assert!(error(&model, &ring(203, 20, 2), 6) < 1e-9);
}

#[test]
fn a_smooth_law_is_learnt_from_several_short_series() {
    let series =
        |seed| iterate(30, 25, seed, |frame, site| (3.0 * frame[site] + 0.3 * frame[(site + 1) % 30]).sin());
    let model = Lattice::ring().spec(150).fit_many(&[series(1), series(2), series(3)]).unwrap();
    assert!(error(&model, &series(4), 2) < 1e-3);
}

#[test]
fn a_large_field_is_judged_where_it_moves() {
    let series = |seed| {
        iterate(2200, 40, seed, |frame, site| if site < 1100 { 0.0 } else { (3.0 * frame[site]).sin() })
    };
    let model = Lattice::ring().spec(60).fit(&series(1)).unwrap();
    let (error, report) = (error(&model, &series(2), 2), model.report().unwrap());
    // Only where the field rests does its last frame forecast it.
    assert!(error < 1e-3 && report.naive_loss > 0.3, "{error} {report}");
}

#[test]
fn a_site_without_neighbours_has_fewer_products_than_were_asked_for() {
    let series = |seed| iterate(30, 100, seed, |frame, site| cubic(frame[site]));
    let model = Lattice::ring().spec(60).radius(0).fit(&series(1)).unwrap();
    assert!(error(&model, &series(2), 6) < 1e-9);
}

#[test]
fn a_torus_with_two_channels_can_be_resized() {
    let model = Lattice::torus(7, 9).channels(2).spec(40).fit(&grid([7, 9], None, 60, 1)).unwrap();
    assert!(error(&model.resized(12, 5).unwrap(), &grid([12, 5], None, 20, 2), 6) < 1e-9);
}

#[test]
fn sites_at_an_edge_learn_the_boundary_condition() {
    let model = Lattice::rectangle(7, 8).channels(2).spec(40).fit(&grid([7, 8], Some(0.4), 200, 1)).unwrap();
    assert!(error(&model.resized(11, 6).unwrap(), &grid([11, 6], Some(0.4), 20, 2), 6) < 1e-8);

    let line = |sites: usize, seed| {
        iterate(sites, 200, seed, |frame, site| {
            0.9 * cubic(frame[site]) + 0.1 * if site == 0 { -0.5 } else { frame[site - 1] }
        })
    };
    assert!(error(&Lattice::line().spec(30).fit(&line(12, 1)).unwrap(), &line(40, 2), 6) < 1e-8);
}

#[test]
fn a_hidden_channel_is_made_up_for_by_earlier_frames() {
    // Hénon maps, of which only x is seen.
    let seen = |seed| {
        let both = iterate(40, 120, seed, |frame, value| match value % 2 {
            0 => {
                4.0 - 0.325 * (0.95 * frame[value] + 0.05 * frame[(value + 2) % 40]).powi(2)
                    + 0.3 * frame[value + 1]
            }
            _ => frame[value - 1],
        });
        DMatrix::from_fn(20, 120, |site, step| both[(2 * site, step)])
    };
    let model = Lattice::ring().spec(40).fit(&seen(1)).unwrap();
    assert_eq!(model.warm_up(), 2);
    assert!(error(&model, &seen(2), 6) < 1e-8);
}

#[test]
fn units_and_threads_change_nothing() {
    let (frames, spec) = (ring(300, 30, 1), Lattice::ring().spec(120).features(Features::Nodes));
    let forecast = |threads, frames: &DMatrix<f64>| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| spec.fit(frames).unwrap().forecast(frames, 3).unwrap())
    };
    let alone = forecast(1, &frames);
    assert_eq!(alone, forecast(3, &frames));
    assert!((forecast(1, &(frames.add_scalar(5.0) * 1e-20)) * 1e20 - alone.add_scalar(5.0)).amax() < 1e-3);
}

#[test]
fn a_saved_model_is_the_same_model() {
    let lattice = Lattice::rectangle(6, 6).channels(2).reflection(1, Action::identity(2).unwrap()).unwrap();
    for features in [Features::Nodes, Features::Products] {
        let model = lattice.clone().spec(20).features(features).fit(&grid([6, 6], Some(0.0), 40, 1)).unwrap();
        let mut bytes = Vec::new();
        NamedModel::new(model.clone(), Names::default()).write(&mut bytes).unwrap();
        let loaded = NamedModel::read(&bytes[..]).unwrap().model;
        assert!(matches!(loaded, Model::LatticeForecaster(loaded) if *loaded == model));
    }
}

#[test]
fn a_declared_shift_on_many_channels_learns_the_law() {
    let (frames, test) = (ring(40, 100, 1), ring(40, 20, 2));
    let (shift, negation) = (Action::shift(40, 1).unwrap(), Action::flip(40, 0..40).unwrap());
    let spec = Esn::spec(60).symmetry(Symmetry::of_series([shift.clone(), negation.clone()]).unwrap());
    let model = spec.fit_forecaster(&frames).unwrap();
    let future = model.forecast(test.columns(0, 5), 6).unwrap();
    assert!((&future - test.columns(5, 6)).amax() < 1e-9);
    for action in [shift, negation] {
        let image = action.apply(test.columns(0, 5)).unwrap();
        assert_eq!(model.forecast(&image, 6).unwrap(), action.apply(&future).unwrap());
    }

    let mut gapped = frames.clone();
    gapped[(3, 40)] = f64::NAN;
    let despite_gap = spec.fit_forecaster(echoform::Signal::with_gaps(&gapped)).unwrap();
    assert!((despite_gap.forecast(test.columns(0, 5), 6).unwrap() - test.columns(5, 6)).amax() < 1e-9);

    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    model.save(&path).unwrap();
    let chunks = || [0, 50].map(|first| Ok::<_, echoform::Error>(frames.columns(first, 50).into_owned()));
    let others = [
        Forecaster::load(&path),
        spec.fit_forecaster_chunks(chunks),
        spec.tune().forecaster(&frames).map(|tuned| tuned.model),
    ];
    for other in others {
        assert_eq!(
            other.unwrap().forecast_many([test.columns(0, 5)], 6).unwrap()[0].as_ref().unwrap(),
            &future
        );
    }
}

#[test]
fn the_first_files_of_these_kinds_give_what_they_gave() {
    let path = |name| format!("{}/tests/fixtures/{name}_forecaster.json", env!("CARGO_MANIFEST_DIR"));
    let probe = DMatrix::from_fn(12, 4, |row, step| 2.0 + ((step + 2 * row) as f64 / 3.0).sin());
    let line = echoform::LatticeForecaster::load(path("lattice")).unwrap().forecast(&probe, 3).unwrap();
    let (ring, state) = Forecaster::load_with_state(path("ring")).unwrap();
    let ring = ring.forecast_from(&state, 3).unwrap();
    let found = [line[(0, 2)], line[(5, 2)], ring[(0, 2)], ring[(5, 2)]];
    let expected = [2.409_370_212_459, 1.891_605_376_883, 2.773_778_059_299, 2.858_056_567_747];
    assert!(found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-7), "{found:?}");
}
