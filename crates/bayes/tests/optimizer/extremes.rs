//! Extreme arguments and damaged files. Each is refused, or gives a search that works.
//!
//! `PROPTEST_CASES=100000` turns these into a fuzzer.

use echoform_bayes::{Optimizer, Result, Space, Value};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value as Json, json};

use crate::numbers;

const FILE: &str = include_str!("../fixtures/search.json");

fn real() -> impl Strategy<Value = f64> {
    let sizes = vec![
        0.0,
        5e-324,
        1e-300,
        0.5,
        1.0,
        1.0 + f64::EPSILON,
        30.0,
        1e300,
        f64::MAX,
        f64::INFINITY,
        f64::NAN,
    ];
    (select(sizes), prop::bool::weighted(0.3))
        .prop_map(|(size, negative)| if negative { -size } else { size })
}

fn integer() -> impl Strategy<Value = i64> {
    select(vec![i64::MIN, -100_000_000_000_000, -1, 0, 1, 2, 100_000_000_000_000, i64::MAX])
}

fn count() -> impl Strategy<Value = usize> {
    select(vec![0, 1, 2, 9, 4097, usize::MAX])
}

fn value() -> impl Strategy<Value = Value> {
    prop_oneof![real().prop_map(Value::from), integer().prop_map(Value::from), "[01]?".prop_map(Value::from)]
}

fn space() -> impl Strategy<Value = Space> {
    let dimension =
        ("[a-d]?", 0..4, (real(), real()), (integer(), integer()), prop::collection::vec("[01]?", 0..3));
    prop::collection::vec(dimension, 0..10).prop_map(|dimensions| {
        let mut space = Space::new();
        for (name, kind, reals, integers, choices) in dimensions {
            let before = space.len();
            let added = match kind {
                0 => space.linear(&name, reals.0..=reals.1).is_ok(),
                1 => space.log(&name, reals.0..=reals.1).is_ok(),
                2 => space.integer(&name, integers.0..=integers.1).is_ok(),
                _ => space.categorical(&name, choices).is_ok(),
            };
            assert_eq!(space.len(), before + usize::from(added));
        }
        space
    })
}

fn json_value() -> impl Strategy<Value = Json> {
    let odd =
        vec![json!(null), json!([]), json!({}), json!(""), json!("failed"), json!("pending"), json!("log")];
    prop_oneof![
        real().prop_map(Json::from),
        (-34.0..16.0).prop_map(|x: f64| json!(x)),
        integer().prop_map(Json::from),
        count().prop_map(Json::from),
        select(odd)
    ]
}

/// The part of `file` that a path of choices leads to.
fn part<'a>(file: &'a mut Json, path: &[Index]) -> &'a mut Json {
    path.iter().fold(file, |part, choice| {
        let size = part.as_array().map(Vec::len).or(part.as_object().map(|map| map.len()));
        match (size.filter(|&size| size > 0).map(|size| choice.index(size)), part) {
            (Some(index), Json::Array(items)) => &mut items[index],
            (Some(index), Json::Object(map)) => map.values_mut().nth(index).unwrap(),
            (_, leaf) => leaf,
        }
    })
}

/// Searches on. Loading checks that every trial lies in the space.
fn carry_on(mut optimizer: Optimizer, batch: usize, losses: &[f64]) {
    let best = optimizer.minimize_batched(12, batch, |trials| -> Result<_> {
        assert!(trials.iter().flat_map(numbers).all(f64::is_finite));
        Ok(trials.iter().map(|trial| losses[trial.id() % losses.len()]).collect())
    });
    if let Ok(best) = best {
        assert!(best.loss.is_finite());
        let text = optimizer.to_json().unwrap();
        assert_eq!(Optimizer::from_json(&text).unwrap().to_json().unwrap(), text);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_arguments_are_refused_or_work(
        space in space(),
        (seed, initial_trials, target) in (count(), count(), prop::option::weighted(0.2, real())),
        points in prop::collection::vec((prop::collection::vec(value(), 0..6), prop::option::of(real())), 0..6),
        batch in count(),
        losses in prop::collection::vec(real(), 1..8),
    ) {
        let optimizer = Optimizer::new(space.clone()).seed(seed as u64).initial_trials(initial_trials);
        let mut optimizer = target.into_iter().fold(optimizer, Optimizer::target);
        for (values, loss) in points {
            let (point, before) = (space.names().zip(values), optimizer.evaluations());
            let observed = match loss {
                Some(loss) => optimizer.observe(point, loss).is_ok(),
                None => optimizer.enqueue(point).map(|()| false).unwrap_or(false),
            };
            prop_assert_eq!(optimizer.evaluations(), before + usize::from(observed));
        }
        carry_on(optimizer, batch, &losses);
    }

    #[test]
    fn a_file_with_changed_values_is_refused_or_works(
        changes in prop::collection::vec((prop::collection::vec(any::<Index>(), 2..6), json_value()), 1..3),
        batch in select(vec![4, 12]),
    ) {
        let mut file: Json = serde_json::from_str(FILE).unwrap();
        changes.into_iter().for_each(|(path, value)| *part(&mut file, &path) = value);
        if let Ok(optimizer) = Optimizer::from_json(&file.to_string()) {
            carry_on(optimizer, batch, &[0.3, 2.0, f64::NAN]);
        }
    }

    #[test]
    fn a_file_with_changed_text_is_refused_or_works(at: Index, cut in 0..4_usize, text in r#"[-0-9e.,:"\[\]{}\\é]{0,3}"#) {
        let (mut file, at) = (FILE.to_owned(), at.index(FILE.len()));
        file.replace_range(at..FILE.len().min(at + cut), &text);
        if let Ok(optimizer) = Optimizer::from_json(&file) {
            carry_on(optimizer, 12, &[0.3, 2.0, f64::NAN]);
        }
    }
}
