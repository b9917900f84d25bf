use echoform::Esn;
use echoform_tasks::benchmarks::{LorenzForecast, Method, mackey_glass, narma};

#[test]
fn the_defaults_forecast_lorenz_and_keep_its_climate_under_noise() {
    let (method, protocol) = (Method::untuned(Esn::spec(300)), LorenzForecast::default());
    let times = protocol.valid_times(&method, 100).unwrap();
    assert!(times.iter().sum::<f64>() / times.len() as f64 > 15.0, "{times:?}");
    let climate = protocol.noise(0.01).climate(&method, 100).unwrap().unwrap();
    assert!(climate.holds(), "{climate:?}");
}

#[test]
fn the_same_defaults_serve_mackey_glass_and_narma() {
    let method = Method::untuned(Esn::spec(300));
    assert!(mackey_glass(&method, 100).unwrap() < 1e-3);
    // A rare excursion in the test part can dominate one seed, so the median counts.
    assert!((100..105).filter(|&seed| narma(&method, seed).unwrap() < 0.25).count() >= 3);
}
