//! Bad values, unfamiliar data, unread options and files that must not be lost.

use std::fs::File;

use crate::{Desk, column, noise};

fn power(step: usize) -> f64 {
    30.0 + 10.0 * noise(step) + 5.0 * noise(step + 1)
}

/// `edit` may change the wind and the power of a row.
fn plant(every: usize, steps: usize, edit: impl Fn(usize, [f64; 2]) -> [f64; 2]) -> String {
    let row = |step: usize| {
        let [wind, power] = edit(step, [5.0 + 5.0 * noise(step + 1), power(step)]);
        format!("{},{},{wind},{power}\n", every * step, 7 * steps + step)
    };
    format!("t,ticket,wind,power\n{}", String::from_iter((0..steps).map(row)))
}

fn fitted(train: &str, others: &[(&str, &str)]) -> (Desk, String) {
    let desk =
        Desk::with(&[&[("train.csv", train), ("test.csv", &plant(1, 200, |_, row| row))], others].concat());
    let notes = desk.run("fit train.csv --target power --out m.json --budget 6").1;
    (desk, notes)
}

/// The largest, after the warm-up.
fn error(desk: &Desk, file: &str, skipped: std::ops::Range<usize>) -> f64 {
    let out = desk.run(&format!("predict m.json {file}")).0;
    let outputs = column(&out, 1);
    assert_eq!(outputs.len(), 200);
    let errors =
        (20..200).filter(|step| !skipped.contains(step)).map(|step| (outputs[step] - power(step)).abs());
    errors.max_by(f64::total_cmp).unwrap()
}

#[test]
fn counters_sentinels_and_gaps_are_kept_out_of_a_fit() {
    let faulty = |step, [wind, power]: [f64; 2]| match step {
        1100 => [wind, -999.0],
        1200 => [9999.0, power],
        1300 => [f64::NAN, power],
        1400..1420 => [wind, f64::NAN],
        _ => [wind, power],
    };
    // The second has its faults before the search's window.
    for steps in [1600, 11_500] {
        let (desk, notes) = fitted(&plant(1, steps, faulty), &[]);
        for phrase in [
            "power from wind:",
            "line 1102, column \"power\"",
            "line 1202, column \"wind\"",
            "stepped over: 21",
        ] {
            assert!(notes.contains(phrase), "{notes}");
        }
        assert!(error(&desk, "test.csv", 0..0) < 0.05);
        desk.run("fit train.csv --target power --out m.json --budget 6 --fill linear --symmetry auto --plot fit.svg");
        assert!(error(&desk, "test.csv", 0..0) < 0.05);
        let trusting = "fit train.csv --target power --out m.json --budget 6 --trust-all";
        desk.run(&format!("{trusting} --missing -999 --missing 9999"));
        assert!(error(&desk, "test.csv", 0..0) < 0.05);
        assert!(!desk.run(trusting).1.contains("set aside") && error(&desk, "test.csv", 0..0) > 0.1);
    }
}

#[test]
fn predict_steps_over_gaps_and_spikes_and_says_what_is_unfamiliar() {
    let with =
        |value: f64| plant(1, 200, |step, [wind, power]| [if step == 90 { value } else { wind }, power]);
    let holed = with(0.0).lines().filter(|line| !line.starts_with("90,")).collect::<Vec<_>>().join("\n");
    let (desk, _) = fitted(
        &plant(1, 600, |_, row| row),
        &[
            ("spike.csv", &with(1e6)),
            ("blank.csv", &with(f64::NAN)),
            ("holed.csv", &holed),
            ("gale.csv", &plant(1, 200, |_, [wind, power]| [wind + 80.0, power])),
            ("slow.csv", &plant(6, 200, |_, row| row)),
        ],
    );
    assert!(error(&desk, "spike.csv", 90..100) < 0.5 && error(&desk, "blank.csv", 90..100) < 0.5);
    let (out, notes) = desk.run("predict m.json spike.csv");
    assert!(
        notes.contains("line 92")
            && column(&out, 1)[90..100].iter().all(|value| (15.0..45.0).contains(value))
    );
    let blank = desk.run("predict m.json blank.csv").0;
    assert_eq!(desk.run("predict m.json holed.csv").0, blank.replace("\n90,\n", "\n"));
    let piped = |name: &str| {
        desk.command("predict m.json").stdin(File::open(desk.0.path().join(name)).unwrap()).output().unwrap()
    };
    assert_eq!(piped("blank.csv").stdout, blank.as_bytes());

    let notes = desk.run("predict m.json gale.csv").1;
    assert!(notes.contains("line 2, column \"wind\"") && notes.contains("far outside"), "{notes}");
    assert!(!desk.run("predict m.json test.csv").1.contains("far outside"));
    desk.assert_refused("predict m.json slow.csv", "time step is 6");
    assert_eq!(piped("slow.csv").status.code(), Some(1));
}

#[test]
fn a_series_goes_on_over_a_gap_but_not_from_another_scale() {
    let wave = |step: usize| 100.0 + 10.0 * (step as f64 / 3.0).sin();
    let text = |scale: f64| {
        (0..300).fold("v\n".to_string(), |text, step| {
            format!("{text}{}\n", if step == 297 { f64::NAN } else { scale * wave(step) })
        })
    };
    let desk = Desk::with(&[("wave.csv", &text(1.0)), ("small.csv", &text(0.01))]);
    desk.run("fit wave.csv --target v --out m.json --budget 4");
    assert!((column(&desk.run("predict m.json wave.csv").0, 0)[297] - wave(298)).abs() < 0.1);
    assert!((column(&desk.run("predict m.json wave.csv --horizon 3").0, 0)[2] - wave(302)).abs() < 0.1);
    desk.assert_refused("predict m.json small.csv", "another scale");
    desk.assert_refused("predict m.json small.csv --horizon 3", "another scale");
}

#[test]
fn a_stream_keeps_the_closed_hours_of_its_model() {
    let row = |step: usize| {
        format!("2024-03-{} {:02}:00,{}\n", 10 + step / 10, 7 + step % 10, (step as f64 / 3.0).sin())
    };
    let desk = Desk::with(&[("shop.csv", &format!("time,v\n{}", String::from_iter((0..200).map(row))))]);
    desk.run("fit shop.csv --target v --out m.json --budget 2");
    let piped =
        desk.command("predict m.json").stdin(File::open(desk.0.path().join("shop.csv")).unwrap()).output();
    assert_eq!(String::from_utf8_lossy(&piped.unwrap().stdout), desk.run("predict m.json shop.csv").0);
}

#[test]
fn an_option_that_would_not_be_read_is_refused() {
    let (desk, _) = fitted(&plant(1, 100, |_, row| row), &[]);
    let lines = [
        "predict m.json test.csv --plot p.svg",
        "predict m.json test.csv --id t",
        "predict m.json test.csv --horizon 2",
        "predict m.json --trust-all",
        "classify a.ts b.ts --label x",
        "classify a.csv b.csv --method conceptors --budget 48",
        "inspect m.json --threads 2",
        "--threads 2 inspect m.json",
    ];
    for line in lines {
        desk.assert_refused(line, "has no effect");
        assert_eq!(desk.command(line).output().unwrap().status.code(), Some(2));
    }
}

#[test]
fn no_output_replaces_an_input_or_other_data() {
    let text = plant(1, 100, |_, row| row);
    let desk =
        Desk::with(&[("in.dat", &text), ("other.csv", &text), ("sales.json", "[1, 2]"), ("empty", "")]);
    let path = |name: &str| desk.0.path().join(name);
    std::fs::hard_link(path("in.dat"), path("link")).unwrap();
    let refusals = [
        ("--out link", "also an input"),
        ("--out other.csv", "the name of a table"),
        ("--out results.csv", "the name of a table"),
        ("--out sales.json", "would be lost"),
        ("--out m.json --plot other.csv", "must end in .svg"),
        ("--out a.svg --plot ./a.svg", "another output"),
        ("--out new/", "not an ordinary file"),
    ];
    for (options, phrase) in refusals {
        desk.assert_refused(&format!("fit in.dat --target power {options}"), phrase);
    }
    let piped =
        desk.command("fit - --target power --out in.dat").stdin(File::open(path("in.dat")).unwrap()).output();
    assert!(String::from_utf8_lossy(&piped.unwrap().stderr).contains("also an input"));
    assert_eq!([desk.read("in.dat"), desk.read("other.csv")], [text.clone(), text]);
    assert_eq!(desk.read("sales.json"), "[1, 2]");
    // As `mktemp` leaves it, and then as a model.
    for seed in [1, 2] {
        desk.run(&format!("fit in.dat --target power --budget 1 --seed {seed} --out empty"));
        assert_eq!(desk.json("inspect empty")["recipe"]["seed"], seed);
    }
}

#[test]
fn the_remedy_of_a_refusal_is_worded_in_flags_and_works() {
    let row = |row: usize| {
        format!(
            "\"{}\",{},{}\n",
            ["Korea, Rep.", "Peru"][row / 20],
            2000 + row % 20,
            100 * (row / 20) + row % 2
        )
    };
    let desk = Desk::with(&[("panel.csv", &format!("land,year,v\n{}", String::from_iter((0..40).map(row))))]);
    desk.assert_refused("fit panel.csv --target v --out v.json", "give --only \"land=Korea, Rep.\"");
    let out = desk
        .command("forecast panel.csv --horizon 1 --budget 1 --only")
        .arg("land=Korea, Rep.")
        .output()
        .unwrap()
        .stdout;
    assert!(column(&String::from_utf8_lossy(&out), 1)[0].abs() < 0.1);
}
