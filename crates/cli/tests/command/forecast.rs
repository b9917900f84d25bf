use crate::{Desk, column, noise};

fn sales(month: usize) -> f64 {
    ((100.0 + month as f64) * (1.0 + 0.2 * noise(month % 12)) * 10.0 + 10.0 * noise(month)).round() / 10.0
}

fn rows(months: usize) -> Vec<String> {
    (0..months).map(|month| format!("{}-{:02},{}", 2000 + month / 12, month % 12 + 1, sales(month))).collect()
}

fn clean() -> String {
    format!("month,sales\n{}\n", rows(96).join("\n"))
}

#[test]
fn it_continues_the_dates_and_beats_the_naive_forecasts() {
    let desk = Desk::with(&[("sales.csv", &clean())]);
    let (out, err) = desk.run("forecast sales.csv --horizon 12");
    assert!(
        out.starts_with("month,sales,sales_lower,sales_upper\n2008-01,") && out.lines().count() == 13,
        "{out}"
    );
    assert!(
        column(&out, 1).iter().zip(96..).all(|(value, month)| (value - sales(month)).abs() < 6.0),
        "{out}"
    );
    assert!(err.contains("seasonal naive") && err.contains("the model wins") && !err.contains('\r'), "{err}");
    let json = desk.json("forecast sales.csv --horizon 12");
    assert_eq!(
        (&json["columns"][0]["forecast"], &json["columns"][0]["season"]),
        (&column(&out, 1).into(), &12.into())
    );
}

#[test]
fn messy_files_and_any_threads_give_the_same_bytes() {
    let turned: Vec<_> = rows(96).iter().rev().map(|row| row.replace(',', ";").replace('.', ",")).collect();
    let messy =
        format!("\u{feff}Monthly sales\r\n\r\n\"month\";\"sales\"\r\n{}\r\n;\r\n", turned.join("\r\n"));
    let desk = Desk::with(&[
        ("clean.csv", &clean()),
        ("messy.csv", &messy),
        ("bare.tsv", &rows(96).join("\n").replace(',', "\t")),
    ]);
    let expected = desk.run("forecast clean.csv --horizon 6 --threads 1").0;
    assert_eq!(desk.run("forecast messy.csv --horizon 6 --threads 3").0, expected);
    assert_eq!(column(&desk.run("forecast bare.tsv --horizon 6").0, 1), column(&expected, 1));
}

#[test]
fn a_winning_naive_forecast_is_announced_and_given() {
    let desk = Desk::with(&[("cycle.csv", &format!("v\n{}", "3\n9\n1\n5\n".repeat(12)))]);
    let (out, err) = desk.run("forecast cycle.csv --horizon 5");
    assert!(
        column(&out, 0) == [3.0, 9.0, 1.0, 5.0, 3.0] && err.contains("seasonal naive forecast wins"),
        "{out}{err}"
    );
}

#[test]
fn a_saved_model_repeats_its_forecast_and_goes_on_from_newer_rows() {
    let desk =
        Desk::with(&[("old.csv", &clean()), ("new.csv", &format!("month,Sales\n{}", rows(101).join("\n")))]);
    let first = desk.run("forecast old.csv --horizon 4 --save model.json").0;
    assert_eq!(desk.run("predict model.json old.csv").0, first);
    let later = desk.run("predict model.json new.csv --horizon 1").0;
    assert!(later.contains("\n2008-06,") && (column(&later, 1)[0] - sales(101)).abs() < 6.0, "{later}");
}

/// The clean file, with this text for one month's value.
fn with_value(month: usize, text: &str) -> String {
    let row = &rows(96)[month];
    clean().replace(row, &format!("{},{text}", &row[..7]))
}

fn is_right(out: &str) -> bool {
    column(out, 1).iter().zip(96..).all(|(value, month)| (value - sales(month)).abs() < 8.0)
}

#[test]
fn a_bad_value_is_named_and_set_aside_unless_all_are_trusted() {
    for (month, text) in [(95, "-999"), (95, "0"), (93, "17"), (88, "10000")] {
        let desk = Desk::with(&[("sales.csv", &with_value(month, text))]);
        let (out, err) = desk.run("forecast sales.csv --horizon 12 --budget 4");
        assert!(
            is_right(&out) && err.contains(&format!("line {}, column \"sales\": {text} ", month + 2)),
            "{out}{err}"
        );
        assert_eq!(column(&out, 2)[0] <= 0.0, month == 95, "{out}");
        let line = "forecast sales.csv --horizon 12 --budget 1";
        assert_eq!(desk.json(line)["columns"][0]["set_aside"][0]["line"], month + 2);
        assert!(!desk.run(&format!("{line} --trust-all")).1.contains("set aside"));
    }
}

#[test]
fn a_filled_value_is_no_observation() {
    let desk = Desk::with(&[("sales.csv", &with_value(90, ""))]);
    let out = desk.run("forecast sales.csv --horizon 12 --budget 4").0;
    assert!(is_right(&out), "{out}");
    for fill in ["linear", "previous"] {
        assert_eq!(desk.run(&format!("forecast sales.csv --horizon 12 --budget 4 --fill {fill}")).0, out);
    }
}

#[test]
fn a_saved_model_steps_over_a_zero_and_refuses_another_scale() {
    let hundreds: String =
        (0..96).map(|month| format!("{},{}\n", &rows(96)[month][..7], sales(month) / 100.0)).collect();
    let desk = Desk::with(&[
        ("old.csv", &clean()),
        ("zero.csv", &with_value(94, "0")),
        ("hundreds.csv", &format!("month,sales\n{hundreds}")),
    ]);
    desk.run("forecast old.csv --horizon 4 --budget 4 --save model.json");
    let (out, err) = desk.run("predict model.json zero.csv");
    assert!(is_right(&out) && err.contains("line 96"), "{out}{err}");
    desk.assert_refused("predict model.json zero.csv --trust-all", "line 96, column \"sales\": 0 is outside");
    desk.assert_refused("predict model.json hundreds.csv", "\"sales\" is on another scale");
}

#[test]
fn a_short_backtest_and_a_floor_are_announced() {
    let desk = Desk::with(&[("few.csv", "v\n81\n69\n62\n50\n41\n29\n22\n10\n"), ("sales.csv", &clean())]);
    let err = desk.run("forecast few.csv --horizon 12").1;
    assert!(err.contains("the backtest is too short") && err.contains("stops at 0"), "{err}");
    assert!(!desk.run("forecast sales.csv --horizon 12 --budget 1").1.contains("caution"));
}

#[test]
fn names_stay_text() {
    let desk = Desk::with(&[("odd.csv", &clean().replace("month,sales", "@when,=1+<b>&"))]);
    let out = desk.run("forecast odd.csv --horizon 1 --budget 1 --plot odd.svg").0;
    assert!(out.starts_with("'@when,'=1+<b>&,'=1+<b>&_lower,"), "{out}");
    assert!(desk.read("odd.svg").contains("=1+&lt;b&gt;&amp;"));
}

#[test]
fn broken_files_and_impossible_requests_are_refused() {
    let gapped = clean().replace(&format!("{}\n", rows(9)[8]), "");
    let desk = Desk::with(&[
        ("sales.csv", &clean()),
        ("gap.csv", &gapped),
        ("empty.csv", ""),
        ("short.csv", "v\n1\n2\n"),
    ]);
    desk.assert_refused(
        "forecast gap.csv --horizon 2 --fill refuse",
        "gap.csv: line 10, column \"month\": there is a gap",
    );
    assert!(desk.run("forecast gap.csv --horizon 2 --fill linear --budget 1").1.contains("filled in: 1"));
    desk.assert_refused("forecast empty.csv --horizon 2", "no rows");
    desk.assert_refused("forecast short.csv --horizon 2", "at least 6");
    desk.assert_refused("forecast absent.csv --horizon 2", "absent.csv");
    desk.assert_refused("forecast sales.csv --horizon 2 --columns cost", "no column is named \"cost\"");
    desk.assert_refused("forecast sales.csv --horizon 99999999999", "1000000");
    desk.assert_refused("forecast sales.csv --horizon 2 --nodes 99999999", "2000");
    desk.assert_refused("forecast sales.csv --horizon 2 --save absent/model.json", "no folder");
    desk.assert_refused("forecast sales.csv --horizon 2 --save ./sales.csv", "also an input");
    assert_eq!(desk.read("sales.csv"), clean());
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let desk = Desk::with(&[("sales.csv", &clean())]);
    let mut child = desk.command("forecast sales.csv --horizon 5000 --budget 1").spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && !String::from_utf8_lossy(&output.stderr).contains("pipe"));
}
