use std::process::{Command, Stdio};

use crate::{Desk, column, noise};

fn plant() -> String {
    let row = |step: usize| {
        let (wind, sun) = (noise(step), noise(step + 1000));
        format!("{wind},{sun},{}\n", 20.0 + wind * noise(step.saturating_sub(1)) + (2.0 * sun).tanh())
    };
    format!("wind,sun,power\n{}", String::from_iter((0..600).map(row)))
}

/// The program of docs/guides/hardware.md gives what `predict` does.
#[test]
fn from_a_table_to_a_running_header() {
    let page = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/guides/hardware.md"))
        .unwrap();
    let program = page.split("```c\n").nth(1).unwrap().split("```").next().unwrap();
    let desk = Desk::with(&[("plant.csv", &plant()), ("main.c", program)]);
    desk.run("fit plant.csv --target power --precision f32 --max-bytes 8k --budget 4 --out plant.json");
    let report = desk.json("export plant.json --out plant.h");
    assert_eq!((&report["name"], &report["precision"]), (&"plant".into(), &"f32".into()));
    assert!(report["flash"].as_u64().unwrap() + report["ram"].as_u64().unwrap() <= 8192);

    let flags = "-std=c99 -Wall -Wextra -Werror main.c -o plant -lm".split(' ');
    assert!(Command::new("cc").args(flags).current_dir(&desk.0).status().unwrap().success());
    let table = std::fs::File::open(desk.0.path().join("plant.csv")).unwrap();
    let output = Command::new(desk.0.path().join("plant")).stdin(Stdio::from(table)).output().unwrap();
    let (printed, predicted) =
        (String::from_utf8(output.stdout).unwrap(), desk.run("predict plant.json plant.csv").0);
    let last = predicted.lines().next().unwrap().split(',').count() - 1;
    let pairs = Vec::from_iter(column(&printed, 0).into_iter().zip(column(&predicted, last)).skip(100));
    assert!(pairs.len() == 500 && pairs.iter().all(|(c, library)| (c - library).abs() < 1e-5), "{pairs:?}");
}

#[test]
fn a_size_makes_a_classifier_that_fits_it() {
    let row =
        |at: usize| format!("{},{},{}\n", at / 20, at / 20 % 2, (at as f64 / [1.0, 3.0][at / 20 % 2]).sin());
    let desk = Desk::with(&[("waves.csv", &format!("id,label,x\n{}", String::from_iter((0..400).map(row))))]);
    assert_eq!(
        desk.json("classify waves.csv waves.csv --max-bytes 6kB --precision f32 --budget 4 --save m.json")["accuracy"],
        1.0
    );
    let report = desk.json("export m.json --out m.h --name waves");
    assert!(report["flash"].as_u64().unwrap() + report["ram"].as_u64().unwrap() <= 6000);
    assert!(desk.read("m.h").contains("#define WAVES_OUTPUT_NAMES {\"0\", \"1\"}"));
    desk.assert_refused(
        "classify waves.csv --method bank --precision f32",
        "only the methods ridge and margin",
    );
}

#[test]
fn refusals_name_their_cause_and_write_nothing() {
    let desk = Desk::with(&[("plant.csv", &plant())]);
    desk.run("forecast plant.csv --columns power --horizon 2 --budget 1 --save series.json");
    desk.assert_refused("export series.json --out series.h", "\"series\" cannot be exported");
    desk.assert_refused("export series.json --out series.json", "must end in .h");
    desk.assert_refused(
        "fit plant.csv --target power --max-bytes 100 --out m.json",
        "the smallest model takes",
    );
    desk.assert_refused(
        "fit plant.csv --target power --max-bytes 3q --out m.json",
        "a whole number of bytes",
    );
    desk.assert_refused("fit plant.csv --target power --precision f16 --out m.json", "f32 or f64");
    assert!(["series.h", "m.json"].iter().all(|name| !desk.0.path().join(name).exists()));
}
