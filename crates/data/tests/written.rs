//! A long table that is written in any usual form and order gives back its series.

use echoform_data::table::{Options, PanelForm};
use jiff::ToSpan;
use jiff::civil::date;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

/// The name of the identifier, and what stands before the number of each series.
const IDS: &[(&str, &str)] =
    &[("unique_id", ""), ("store", "S"), ("store", ""), ("item_id", "10"), ("who", "no. "), ("Key", "A-")];
/// The name of the time, its pattern, and the days and the months of a step. With no pattern the steps are numbered.
const TIMES: &[(&str, &str, i64, i64)] = &[
    ("ds", "%Y-%m-%d", 1, 0),
    ("when", "%d.%m.%Y", 7, 0),
    ("date", "%-m/%-d/%Y", 1, 0),
    ("date", "%d/%m/%Y", 0, 1),
    ("date", "%Y%m%d", 1, 0),
    ("month", "%Y-%m", 0, 1),
    ("period", "%b-%y", 0, 3),
    ("year", "%Y", 0, 12),
    ("week", "", 0, 0),
    ("t", "", 0, 0),
];

#[derive(Debug, Clone)]
struct Row {
    series: usize,
    step: usize,
    value: i32,
}

/// Series of unequal start and length, each of which may lack a row: by series, by time, newest first or shuffled.
fn rows() -> impl Strategy<Value = Vec<Row>> {
    let one = (0..6_usize, vec((0..900, any::<u16>()), 14..30), 1..40_usize);
    (vec(one, 2..5), 0..5).prop_map(|(all, order)| {
        let mut rows = Vec::new();
        for (series, (start, values, hole)) in all.into_iter().enumerate() {
            let kept = values.into_iter().enumerate().filter(|&(at, _)| at != hole);
            rows.extend(kept.map(|(at, (value, key))| (Row { series, step: start + at, value }, key)));
        }
        rows.sort_by_key(|(row, key)| match order {
            0 => (row.series, row.step as i64),
            1 => (row.series, -(row.step as i64)),
            2 => (0, row.step as i64),
            3 => (0, -(row.step as i64)),
            _ => (0, i64::from(*key)),
        });
        rows.into_iter().map(|pair| pair.0).collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Default::default() })]

    #[test]
    fn each_value_keeps_its_series_and_its_step(
        rows in rows(),
        (id, prefix) in select(IDS),
        (time, pattern, days, months) in select(TIMES),
        (delimiter, decimals) in select(&[(",", ""), (",", ".5"), (";", ",5"), ("\t", ".5")][..]),
        columns in Just([0, 1, 2]).prop_shuffle(),
    ) {
        let label = |step: i64| match pattern {
            "" => (step + 1).to_string(),
            _ => (date(2019, 11, 1) + (days * step).days().months(months * step)).strftime(pattern).to_string(),
        };
        let line = |cells: [&str; 3]| columns.map(|at| cells[at]).join(delimiter) + "\n";
        let name = |row: &Row| format!("{prefix}{}", row.series + 1);
        let body = rows.iter().map(|row| line([&name(row), &label(row.step as i64), &format!("{}{decimals}", row.value)]));
        let text = line([id, time, "sales"]) + &String::from_iter(body);
        let panel = PanelForm::default().read(text.as_bytes(), &Options::default());
        let panel = panel.map_err(|error| TestCaseError::fail(format!("{error}\n{text}")))?;
        prop_assert!(panel.ids == [id] && panel.targets == ["sales"] && panel.failures.is_empty(), "{text}");
        for row in &rows {
            let own = rows.iter().filter(|other| other.series == row.series);
            let first = own.map(|other| other.step).min().unwrap();
            let series = panel.series.iter().find(|series| series.id == [name(row)]).unwrap();
            let value = f64::from(row.value) + if decimals.is_empty() { 0.0 } else { 0.5 };
            prop_assert_eq!(series.values.get(row.step - first), Some(&value), "{}", text);
        }
    }
}
