use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::{Desk, column, noise};

/// The target is odd in `a`, and needs one step of memory.
fn row(step: usize) -> [f64; 3] {
    [noise(step + 1), noise(3 * step + 7), noise(step) * (1.0 + 0.5 * noise(3 * step + 7))]
}

fn table(header: &str, steps: usize, line: impl Fn(usize, [f64; 3]) -> String) -> String {
    (0..steps).fold(format!("{header}\n"), |text, step| text + &line(step, row(step)) + "\n")
}

fn plant(steps: usize) -> String {
    table("t,a,b,y", steps, |step, [a, b, y]| format!("{step},{a},{b},{y}"))
}

fn fitted(options: &str) -> Desk {
    let desk = Desk::with(&[
        ("plant.csv", &plant(600)),
        ("new.csv", &table("B;note;a", 700, |_, [a, b, _]| format!("{b};ok;{a}"))),
        ("flipped.csv", &table("a,b", 700, |_, [a, b, _]| format!("{},{b}", -a))),
        ("bare.csv", &table("", 700, |_, [a, b, _]| format!("{a},{b}"))),
        ("other.csv", &table("a,c", 700, |_, [a, b, _]| format!("{a},{b}"))),
    ]);
    desk.run(&format!("fit plant.csv --target y --out model.json{options}"));
    desk
}

#[test]
fn predict_matches_columns_by_name() {
    let desk = fitted(" --plot fit.svg");
    let out = desk.run("predict model.json new.csv").0;
    assert!(out.starts_with("y\n") && desk.read("fit.svg").starts_with("<svg"));
    assert!((600..700).zip(&column(&out, 0)[600..]).all(|(step, value)| (value - row(step)[2]).abs() < 0.05));
    assert_eq!(desk.run("predict model.json bare.csv").0, out);
    desk.assert_refused("predict model.json other.csv", "no column is named \"b\"");
    assert_eq!(desk.run("predict model.json other.csv --columns a,c").0, out);
}

#[test]
fn standard_input_is_answered_line_by_line() {
    let desk = fitted("");
    let whole = desk.run("predict model.json plant.csv").0;
    let mut child = desk.command("predict model.json").stdin(Stdio::piped()).spawn().unwrap();
    let (mut input, mut answers) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    for (index, (line, expected)) in plant(100).lines().zip(whole.lines()).enumerate() {
        writeln!(input, "{line}").unwrap();
        if index > 0 {
            let answer = answers.nth(usize::from(index == 1)).unwrap().unwrap();
            assert_eq!(answer, expected);
        }
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_stream_whose_reader_has_gone_ends_quietly() {
    let desk = fitted(" --budget 1");
    let mut child = desk.command("predict model.json").stdin(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    child.stdin.take().unwrap().write_all(plant(20).as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && !String::from_utf8_lossy(&output.stderr).contains("pipe"));
}

#[test]
fn a_symmetry_is_obeyed_whether_declared_or_found() {
    for rule in ["flip:a,y", "auto"] {
        let desk = fitted(&format!(" --symmetry {rule}"));
        let [plain, flipped] =
            ["new", "flipped"].map(|name| column(&desk.run(&format!("predict model.json {name}.csv")).0, 0));
        assert!(
            plain.iter().zip(flipped).skip(200).all(|(plain, flipped)| (plain + flipped).abs() < 1e-9),
            "{rule}"
        );
        desk.assert_refused(
            "fit plant.csv --target y --out m.json --symmetry swap:a,y",
            "an input with a target",
        );
    }
}

#[test]
fn rows_before_the_search_window_are_learnt_too() {
    // Only the early rows show what a negative input does.
    let line = |step, [a, ..]: [f64; 3]| format!("{},{}", if step < 3000 { a } else { a.abs() }, a.abs());
    let desk = Desk::with(&[("long.csv", &table("a,y", 14_000, line))]);
    desk.run("fit long.csv --target y --out model.json --budget 1 --nodes 30");
    let outputs = column(&desk.run("predict model.json long.csv").0, 0);
    assert!((1000..2000).map(|step| (outputs[step] - row(step)[0].abs()).abs()).sum::<f64>() < 400.0);
}

#[test]
fn a_lone_column_predicts_its_own_next_value() {
    let wave = |step: usize| (step as f64 / 3.0).sin();
    let desk = Desk::with(&[("wave.csv", &table("v", 300, |step, _| wave(step).to_string()))]);
    assert_eq!(desk.json("fit wave.csv --target v --out model.json --budget 4")["kind"], "forecaster");
    let next = desk.run("predict model.json wave.csv").0;
    assert!(next.starts_with("v_next\n") && (column(&next, 0)[299] - wave(300)).abs() < 1e-3);
    assert!((column(&desk.run("predict model.json wave.csv --horizon 5").0, 0)[4] - wave(304)).abs() < 1e-2);
}

#[test]
fn a_failed_fit_leaves_the_old_model() {
    let desk = fitted("");
    let model = desk.read("model.json");
    std::fs::write(desk.0.path().join("broken.csv"), plant(50) + "50,1,oops,2\n").unwrap();
    desk.assert_refused("fit broken.csv --target y --out model.json", "line 52, column \"b\"");
    desk.assert_refused("predict model.json broken.csv", "line 52, column \"b\"");
    desk.assert_refused("fit plant.csv --target y --columns a,y --out model.json", "predict itself");
    assert_eq!(desk.read("model.json"), model);
}

/// A resonant plant, whose ringing outlasts any reservoir's memory of the input.
fn resonator(first: usize, steps: usize, shown: usize) -> String {
    let (mut text, mut past) = (String::from("u,y\n"), [0.0_f64; 2]);
    for step in 0..first + steps {
        let input = noise(step);
        past = [1.6 * past[0] - 0.94 * past[1] - 0.02 * past[0].powi(3) + 0.2 * input, past[0]];
        let measured = past[0] + 0.001 * noise(7 * step + 3);
        if step >= first {
            text +=
                &if step < first + shown { format!("{input},{measured}\n") } else { format!("{input},\n") };
        }
    }
    text
}

#[test]
fn a_plant_is_scored_beside_the_baselines_and_simulated_from_known_targets_with_intervals() {
    let (test, start) = (resonator(3000, 600, 600), resonator(3000, 600, 30));
    let desk =
        Desk::with(&[("train.csv", &resonator(0, 3000, 3000)), ("test.csv", &test), ("start.csv", &start)]);
    let summary =
        desk.json("fit train.csv --target y --out m.json --budget 4 --nodes 60 --test test.csv --known 30");
    let [ours, linear, naive] =
        ["rmse", "linear_rmse", "naive_rmse"].map(|key| summary["test"][key][0].as_f64().unwrap());
    assert!(ours < 0.1 * linear && linear < naive && summary["test"]["rows"] == 570, "{summary}");

    let (out, truth) = (desk.run("predict m.json start.csv --known 30 --level 0.9").0, column(&test, 1));
    assert!(out.starts_with("y,y_lower,y_upper\n"));
    let [outputs, lower, upper] = [0, 1, 2].map(|at| column(&out, at));
    let squares: f64 = (30..600).map(|step| (outputs[step] - truth[step]).powi(2)).sum();
    assert!(outputs[29].is_nan() && ((squares / 570.0).sqrt() / ours - 1.0).abs() < 1e-6);
    let held = (30..600).filter(|&step| (lower[step]..=upper[step]).contains(&truth[step])).count();
    assert!(held > 400, "{held}");
}
