use echoform_data::Result;
use echoform_data::table::{Fill, Options, Panel, PanelForm, Step};
use proptest::prelude::*;

use crate::{lines, noise};

fn read_as(text: &str, form: PanelForm) -> Result<Panel> {
    form.read(text.as_bytes(), &Options::default())
}

fn read(text: &str, horizon: usize) -> Panel {
    read_as(text, PanelForm::default().horizon(horizon)).unwrap_or_else(|error| panic!("{error} in {text}"))
}

fn values_of<'a>(panel: &'a Panel, id: &str) -> &'a [f64] {
    panel.series.iter().find(|series| series.id.concat() == id).unwrap().values.as_slice()
}

/// Series `s` starts at step `3 s`, and has `20 + 2 s` steps.
fn steps(series: usize) -> std::ops::Range<usize> {
    3 * series..20 + 5 * series
}

fn month(step: usize) -> String {
    format!("{}-{:02}", 2020 + step / 12, step % 12 + 1)
}

type Cells = fn(usize, usize) -> String;

/// The header, the cells before the value, the identifiers, and the label that follows the first series.
const FORMS: [(&str, Cells, &[&str], &str); 10] = [
    ("unique_id,ds,y", |series, step| format!("{series},{}", month(step)), &["unique_id"], "2021-09"),
    ("unique_id,ds,y", |series, step| format!("{series},{step}"), &["unique_id"], "20"),
    ("shop,week,sold", |series, step| format!("{series},{}", step + 1), &["shop"], "21"),
    ("year,Land,v", |series, step| format!("{},L{series}", 1990 + step), &["Land"], "2010"),
    (
        "date,town,item,v",
        |series, step| format!("01/{:02}/{},T{},{}", step % 12 + 1, 2020 + step / 12, series / 2, series % 2),
        &["town", "item"],
        "01/09/2021",
    ),
    (
        "site,year,month,v",
        |series, step| format!("S{series},{},{}", 2020 + step / 12, step % 12 + 1),
        &["site"],
        "2021-09",
    ),
    ("id,x,v", |series, step| format!("S{series},{step}"), &["id"], "20"),
    (
        ",date,id,v",
        |series, step| format!("{},{},{series}", 50 * series + step, month(step)),
        &["id"],
        "2021-09",
    ),
    (
        "unique_id,ds,lead_time,y",
        |series, step| format!("{series},{},{}", month(step), (series + step) % 3),
        &["unique_id"],
        "2021-09",
    ),
    // Each series has a day of the week of its own.
    (
        "meter,day,v",
        |series, step| {
            let day = jiff::civil::date(2024, 1, 1) + jiff::Span::new().days((7 * step + series) as i64);
            format!("M{series},{day}")
        },
        &["meter"],
        "2024-05-20",
    ),
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn the_order_of_the_rows_does_not_matter(
        shuffled in Just(Vec::from_iter((0..4).flat_map(|series| steps(series).map(move |step| (series, step))))).prop_shuffle(),
    ) {
        let [mut by_series, mut by_time] = [shuffled.clone(), shuffled.clone()];
        by_series.sort_unstable();
        by_time.sort_by_key(|&(series, step)| (std::cmp::Reverse(step), series));
        for ((header, cells, ids, next), rows) in FORMS.iter().flat_map(|form| [&shuffled, &by_series, &by_time].map(|rows| (form, rows))) {
            let row = |&(series, step): &(usize, usize)| format!("{},{}", cells(series, step), noise(50 * series + step));
            let panel = read(&lines(header, rows.iter().map(row)), 1);
            prop_assert_eq!((&panel.ids, panel.targets.len(), panel.series.len()), (&Vec::from_iter(ids.iter().map(|id| id.to_string())), 1, 4));
            for series in 0..4 {
                let found = panel.series.iter().find(|found| found.steps == steps(series).len()).unwrap();
                prop_assert!(found.values.iter().copied().eq(steps(series).map(|step| noise(50 * series + step))), "{header}");
                prop_assert!(series > 0 || found.future == [*next], "{header}: {:?}", found.future);
            }
        }
    }
}

fn shops(header: &str, names: [&str; 3]) -> String {
    let rows = (0..3).flat_map(|series| steps(series).map(move |step| (series, step)));
    lines(
        header,
        rows.map(|(series, step)| {
            format!("{},{},{}", names[series], month(step), 100 * series + step * step % 17)
        }),
    )
}

#[test]
fn a_faulty_series_fails_alone() {
    let text = shops("shop,month,v", ["a", "b", "c"]);
    let faults = [
        ("b,2021-01,1O8", "\"1O8\" is not a number"),
        ("b,2020-12,7", "repeats"),
        ("b,2021-13,7", "is not a time"),
    ];
    for (row, phrase) in faults {
        let panel = read(&text.replace("b,2021-01,108", row), 1);
        let (id, error) = &panel.failures[0];
        assert!(id == &["b"] && error.to_string().contains(phrase) && panel.series.len() == 2, "{error}");
    }
    let error = read_as(&text.replace('\n', ",x\n"), PanelForm::default().id("x")).unwrap_err();
    assert!(error.to_string().contains("repeats") && error.to_string().contains("`id`"), "{error}");
}

#[test]
fn a_series_may_be_called_total_and_have_gaps() {
    let text = shops("shop,month,v", ["a", "Total", "c"]).replace("c,2021-01,208\n", "");
    let panel = read(&text, 1);
    assert!(values_of(&panel, "Total").len() == 22 && values_of(&panel, "c")[6].is_nan());
    let zeros = PanelForm::default().read(text.as_bytes(), &Options::default().fill(Fill::Zero)).unwrap();
    assert_eq!(values_of(&zeros, "c")[5..8], [202.0, 0.0, 216.0]);
    assert_eq!((panel.step(), panel.series[1].start), (Some(Step::Months(1)), Some(1_585_699_200)));
}

#[test]
fn a_second_series_beyond_the_sample_is_read_too() {
    let rows = (0..100_020).map(|row| format!("M{},{},{}", row / 100_010, row % 100_010, row % 7));
    let panel = read_as(&lines("meter,t,v", rows), PanelForm::default().latest(50)).unwrap();
    let sizes = Vec::from_iter(panel.series.iter().map(|series| (series.steps, series.values.len())));
    assert_eq!(sizes, [(100_010, 50), (10, 10)]);
    let lone = lines("meter,t,v", (0..100_020).map(|row| format!("M0,{row},{}", row % 7)));
    assert!(read(&lone, 1).ids.is_empty());
}

/// Thirty days, of which the last four have no sales yet.
fn planned() -> Vec<String> {
    let row = |day: usize| {
        let sales = if day < 26 { noise(day).to_string() } else { String::new() };
        let (open, sky) = (["yes", "No"][day / 3 % 2], ["sun", "rain", "Fog"][day * day % 5 % 3 + day % 2]);
        let feast = [(4, "Fair"), (11, "Fair"), (15, "Gala"), (20, "Gala"), (27, "Derby")]
            .into_iter()
            .find(|feast| feast.0 == day);
        format!(
            "2024-03-{:02},{},{sales},{open},{sky},{},{},80",
            day + 1,
            noise(day + 40),
            feast.map_or("", |feast| feast.1),
            day % 7
        )
    };
    (0..30).map(row).collect()
}

const PLANNED: &str = "date,price,sales,open,sky,feast,weekday,size";

#[test]
fn columns_that_go_on_after_the_target_are_known_in_advance() {
    let turned = lines(PLANNED, planned().into_iter().rev());
    for (text, fill) in
        [(lines(PLANNED, planned()), Fill::Zero), (turned.clone(), Fill::Linear), (turned, Fill::Skip)]
    {
        let form = PanelForm::default().horizon(3).columns(vec!["sales".into()]);
        let panel = form.read(text.as_bytes(), &Options::default().fill(fill)).unwrap();
        let inputs =
            ["price", "open=yes", "sky=fog", "sky=rain", "sky=sun", "feast=fair", "feast=gala", "feast=*"];
        let series = &panel.series[0];
        assert_eq!(
            (&panel.inputs[..], series.values.len(), series.known.ncols()),
            (&inputs.map(String::from)[..], 26, 29)
        );
        assert_eq!(series.known.column(27).as_slice(), [noise(67), 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0]);
        assert_eq!(series.future, ["2024-03-27", "2024-03-28", "2024-03-29"]);
        assert!(panel.notes.iter().any(|note| note.contains("\"feast\": this category is new")));
        // A saved model asks for them by these names.
        let again = read_as(&text, form.inputs(panel.inputs.clone())).unwrap();
        assert_eq!((&again.inputs, &again.series[0].known), (&panel.inputs, &series.known));
    }
    let found = read(&lines(PLANNED, planned()), 3);
    assert_eq!((&found.targets[..], found.inputs.len()), (&["sales".to_string()][..], 8));
}

#[test]
fn inputs_must_reach_the_horizon_but_a_late_value_is_a_gap() {
    let text = lines(PLANNED, planned());
    let error = read_as(&text, PanelForm::default().horizon(5)).unwrap_err();
    assert!(error.to_string().contains("\"price\" goes on for 4 rows after \"sales\" ends"), "{error}");
    let named = read_as(
        &text,
        PanelForm::default().horizon(5).columns(vec!["sales".into()]).inputs(vec!["price".into()]),
    );
    assert!(named.unwrap().known_for(5).unwrap_err().to_string().contains("given for 4 of the 5 steps"));

    let late = read(
        &lines(
            "t,a,b",
            (0..20).map(|t| format!("{t},{},{}", noise(t), if t < 19 { noise(t + 7) } else { f64::NAN })),
        ),
        5,
    );
    assert_eq!((late.series[0].values.shape(), late.inputs.len()), ((2, 20), 0));
}

#[test]
fn a_fault_in_a_column_counts_only_if_it_is_used() {
    let text = lines(PLANNED, planned()).replace(&format!(",{},", noise(45)), ",cheap,");
    let form = PanelForm::default().horizon(3).columns(vec!["sales".into()]);
    assert!(read_as(&text, form.clone()).unwrap_err().to_string().starts_with("line 7, column \"price\""));
    assert!(read_as(&text, form.inputs(vec!["open".into()])).is_ok());
}

#[test]
fn a_series_with_only_rows_to_come_is_a_failure_even_under_a_fill() {
    let text = "unique_id,ds,y,offer\nold,1,3,no\nold,2,9,yes\nold,3,,no\nnew,3,,yes\n";
    let panel = PanelForm::default().horizon(1).read(text.as_bytes(), &Options::default().fill(Fill::Zero));
    let panel = panel.unwrap().known_for(1).unwrap();
    assert_eq!((panel.series.len(), values_of(&panel, "old")), (1, &[3.0, 9.0][..]));
    assert_eq!(panel.failures[0].0, ["new"]);
}
