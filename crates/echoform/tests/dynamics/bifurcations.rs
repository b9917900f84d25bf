use echoform::dynamics::{Fate, Section, Sweep};
use echoform::esn::Conditions;
use echoform::{DrivenForecaster, Esn};
use nalgebra::{DMatrix, DVector};

use crate::{logistic, lorenz_step, orbit, refusal};

fn trained(
    nodes: usize,
    values: [f64; 3],
    system: impl Fn(f64) -> DMatrix<f64>,
) -> (DrivenForecaster, DMatrix<f64>) {
    let series = values.map(system);
    let model = Esn::spec(nodes).fit_driven(series.iter().zip(values.chunks(1).map(Conditions::parameters)));
    (model.unwrap(), series[2].clone())
}

#[test]
fn chaos_alone_reveals_the_logistic_maps_diagram() {
    let (model, history) = trained(50, [3.7, 3.8, 3.9], |rate| logistic(rate, 1000));
    let diagram = model.bifurcation_diagram(&history, &Sweep::between(2.6, 4.2, 9).steps(1000)).unwrap();
    assert!(
        (diagram.crisis().unwrap() - 4.0).abs() < 0.003 && diagram.crises[0].is_none(),
        "{:?}",
        diagram.crises
    );
    assert_eq!((diagram.section, diagram.trained), (Section::Values, [3.7, 3.9]));

    let [fixed, cycle, beyond] = [0, 3, 8].map(|index| &diagram.slices[index]);
    assert!(
        fixed.fate == Fate::Rests
            && fixed.points.iter().all(|point| (point - (1.0 - 1.0 / 2.6)).abs() < 1e-3)
    );
    let near_cycle = |point: &f64| ((point - 4.2 / 6.4).abs() - 0.84_f64.sqrt() / 6.4).abs() < 1e-3;
    assert!(cycle.fate == Fate::Moves && cycle.points.len() == 256 && cycle.points.iter().all(near_cycle));
    assert!(beyond.fate == Fate::Escapes && beyond.points.is_empty());

    let with = |sweep: Sweep| refusal(model.bifurcation_diagram(&history, &sweep));
    assert!(with(Sweep::default().channel(1)).starts_with("channel"));
    assert!(with(Sweep::default().parameter(1)).starts_with("parameter"));
    assert!(with(Sweep::default().values([f64::NAN])).contains("not finite"));
    assert!(with(Sweep::default().steps(usize::MAX)).contains("2³⁰"));
    let elsewhere = history.map(|value| value - 1.0);
    assert!(refusal(model.bifurcation_diagram(&elsewhere, &Sweep::default())).contains("even at an end"));
}

#[test]
fn neither_an_offset_nor_a_constant_channel_hides_the_motion() {
    let (model, history) =
        trained(50, [3.7, 3.8, 3.9], |rate| logistic(rate, 1000).add_scalar(1e7).insert_row(1, 0.1));
    let sweep = Sweep::default().values([3.85, 4.1]).steps(1000);
    let diagram = model.bifurcation_diagram(&history, &sweep).unwrap();
    assert_eq!([0, 1].map(|index| diagram.slices[index].fate), [Fate::Moves, Fate::Escapes]);
    assert!((diagram.crisis().unwrap() - 4.0).abs() < 0.005, "{:?}", diagram.crises);
}

#[test]
fn an_escape_far_from_the_data_is_only_doubtful() {
    // These attractors fill little more than half of what they will at the rate 4.
    let (model, history) = trained(50, [3.57, 3.58, 3.59], |rate| logistic(rate, 1000));
    let diagram = model.bifurcation_diagram(&history, &Sweep::default().values([4.5]).steps(1000)).unwrap();
    assert!(
        diagram.crisis().is_none() && diagram.doubtful[1].is_some(),
        "{:?} {:?}",
        diagram.crises,
        diagram.doubtful
    );
}

#[test]
fn growth_is_no_crisis_but_a_collapse_is() {
    let lorenz = |rho: f64| orbit([1.0; 3], 2000, |point| lorenz_step(point, rho));
    let (model, history) = trained(200, [26.0, 28.0, 30.0], lorenz);
    let diagram =
        model.bifurcation_diagram(&history, &Sweep::default().values([42.0, 18.0]).channel(2)).unwrap();
    let [grown, collapsed] = &diagram.slices[..] else { panic!() };
    assert!(diagram.crises[1].is_none() && grown.fate == Fate::Moves, "{:?}", diagram.crises);
    let truth = orbit([1.0; 3], 20_000, |point| lorenz_step(point, 42.0)).row(2).transpose();
    let peaks = truth.as_slice().windows(3).filter(|three| three[1] > three[0].max(three[2]));
    let [found, exact] =
        [grown.points.clone(), peaks.map(|three| three[1]).collect()].map(|all| DVector::from(all).mean());
    assert!((found / exact - 1.0).abs() < 0.02, "{found} {exact}");
    // Chaos is transient below 24.06, but at first for longer than the runs.
    assert!((22.0..24.1).contains(&diagram.crises[0].unwrap()), "{:?}", diagram.crises);
    assert!(
        collapsed.fate == Fate::Rests && collapsed.points.iter().all(|point| (point - 17.0).abs() < 0.05)
    );
}
