//! Inputs that are known in advance.

use echoform::Signal;
use echoform::nalgebra::DMatrix;
use echoform::series::{History, SeriesModel, SeriesSpec};

use crate::{DAYS, mean_error, noise, sales, walk};

#[test]
fn an_offer_multiplies_sales_and_is_no_bad_value() {
    let offers: Vec<_> =
        (0..132).map(|month| f64::from([9, 31, 58, 80, 113, 124, 129].contains(&month))).collect();
    let mut values: Vec<_> =
        sales(1, 12, 132).iter().zip(&offers).map(|(sales, offer)| sales * (1.0 + offer)).collect();
    values[100] = -999.0;
    let history = History::new(&values).known(&offers).before(120);
    let outlook = SeriesSpec::new(12).budget(4).fit(history).unwrap().forecast(history, 12, 0.9).unwrap();
    assert_eq!(
        outlook.outliers.iter().map(|outlier| (outlier.step, outlier.value)).collect::<Vec<_>>(),
        [(100, -999.0)]
    );
    assert!(
        (0..12).all(|step| (outlook.values[step] / values[120 + step] - 1.0).abs() < 0.08),
        "{outlook:?}"
    );
}

#[test]
fn a_run_of_codes_is_set_aside_unless_an_input_explains_it() {
    let (prices, errors) = (noise(1, 310), noise(2, 310));
    let is_on = Vec::from_iter((0..310).map(|step| f64::from((step / 5 * (step / 5)) % 23 < 9)));
    let sales = |step: usize| 100.0 + 10.0 * prices[step] + errors[step];
    let power = |step: usize| if is_on[step] == 1.0 { 2000.0 } else { 20.0 + errors[step] };
    let coded = (0..310).map(|step| if (100..140).contains(&step) { -999.0 } else { sales(step) });
    for (values, known, codes) in
        [(Vec::from_iter(coded), &prices, 40), ((0..310).map(power).collect(), &is_on, 0)]
    {
        let history = History::new(&values).known(known).before(300);
        let outlook = SeriesSpec::new(10).budget(4).fit(history).unwrap().forecast(history, 10, 0.9).unwrap();
        let error = mean_error(&outlook, values[300..].iter().copied());
        assert!(outlook.outliers.len() == codes && error < 1.5, "{error} {:?}", outlook.outliers.len());
    }
}

#[test]
fn an_input_gets_no_credit_for_a_trend_that_it_shares() {
    let (prices, drift) = (walk(1, 210), walk(2, 210));
    let values: Vec<_> =
        (0..200).map(|step| 3.0 * prices[step] + 0.2 * drift[step] + 0.5 * step as f64).collect();
    let forecast = {
        let model = SeriesSpec::new(10).budget(4).fit(History::new(&values).known(&prices)).unwrap();
        let values = &values;
        move |prices: &[f64]| model.forecast(History::new(values).known(prices), 10, 0.9).unwrap().values
    };
    let mut raised = prices.clone();
    raised[205..].iter_mut().for_each(|price| *price += 1.0);
    let change = forecast(&raised) - forecast(&prices);
    assert!(
        change.columns(0, 5).amax() == 0.0 && change.columns(5, 5).add_scalar(-3.0).amax() < 0.1,
        "{change}"
    );
}

#[test]
fn heat_and_cold_both_raise_demand_and_the_model_is_saved() {
    let (heat, errors) = (noise(3, 1514), noise(4, 1514));
    let demand = |day: usize| 100.0 + 10.0 * heat[day].powi(2) + [8.0, 0.0][day % 7 / 5];
    let values: Vec<_> = (0..1500).map(|day| demand(day) + errors[day]).collect();
    let mut known = DMatrix::from_fn(3, 1514, |input, day| [heat[day], 1.0, errors[1513 - day]][input]);
    known[(0, 40)] = f64::NAN;
    let history = History::new(&values).known(Signal::with_gaps(&known)).time(DAYS);
    let (model, file) =
        (SeriesSpec::new(14).budget(1).fit(history).unwrap(), tempfile::NamedTempFile::new().unwrap());
    // Without the input, or with a line through it, the error is about 9.
    let error = mean_error(&model.forecast(history, 14, 0.9).unwrap(), (1500..).map(demand));
    assert!(error < 3.0, "{error}");
    assert_eq!(model.step(), Some(DAYS.step));
    assert!(model.forecast(history.time(None), 3, 0.9).unwrap_err().to_string().contains("needs dates"));
    model.save(&file).unwrap();
    assert_eq!(SeriesModel::load(&file).unwrap(), model);
}

#[test]
fn an_input_that_never_varied_has_no_effect() {
    let (heat, errors) = (noise(3, 305), noise(4, 300));
    let values = Vec::from_iter((0..300).map(|day| 100.0 + 10.0 * heat[day].powi(2) + errors[day]));
    let known = |later: f64| {
        DMatrix::from_fn(2, 305, |input, day| [heat[day], if day < 300 { 0.0 } else { later }][input])
    };
    let model = SeriesSpec::new(5).budget(1).fit(History::new(&values).known(&known(0.0))).unwrap();
    let forecast = |later| model.forecast(History::new(&values).known(&known(later)), 5, 0.9).unwrap().values;
    assert_eq!(forecast(500.0), forecast(0.0));
}

#[test]
fn missing_inputs_are_named() {
    let (values, prices) = (sales(5, 4, 40), noise(5, 43));
    let (spec, history) = (SeriesSpec::new(3).budget(1), History::new(&values));
    let (model, mut unknown) = (spec.fit(history.known(&prices)).unwrap(), prices.clone());
    unknown[41] = f64::NAN;
    let errors = [
        (spec.fit(history.known(&prices[..39])).err(), "needs at least 40"),
        (spec.clone().seasons([1.5]).fit(history).err(), "a season is 1.5"),
        (model.forecast(history.known(&prices), 4, 0.9).err(), "through the horizon"),
        (model.forecast(history.known(&unknown), 3, 0.9).err(), "known input at step 41"),
        (model.forecast(history, 3, 0.9).err(), "known inputs is 0"),
        (model.forecast_levels(history.known(&prices), 3, &[]).err(), "levels"),
    ];
    for (error, phrase) in errors {
        assert!(
            error.as_ref().is_some_and(|error| error.to_string().contains(phrase)),
            "{phrase}: {error:?}"
        );
    }
}
