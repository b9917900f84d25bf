use serde_json::json;

use crate::{Desk, noise};

/// Slow and fast waves, as a `.ts` file and as a long table.
fn waves(cases: std::ops::Range<usize>) -> [String; 2] {
    let [mut ts, mut long] = ["@classLabel true fast slow\n@data\n", "id,label,t,x\n"].map(String::from);
    for case in cases {
        let (class, rate) = [("slow", 0.3), ("fast", 1.2)][case % 2];
        let value = |step: usize| {
            ((step as f64 * rate + noise(case) / 2.0).sin() + 0.05 * noise(case + step)).to_string()
        };
        let values: Vec<_> = (0..30 + case % 3).map(value).collect();
        ts += &format!("{}:{class}\n", values.join(","));
        long.extend(
            values.iter().enumerate().map(|(step, value)| format!("w{case},{class},{step},{value}\n")),
        );
    }
    [ts, long]
}

fn desk() -> Desk {
    let ([train_ts, train], [test_ts, test]) = (waves(0..24), waves(24..34));
    Desk::with(&[("train.ts", &train_ts), ("test.ts", &test_ts), ("train.csv", &train), ("test.csv", &test)])
}

#[test]
fn every_method_reads_both_formats_and_saves_a_model_that_predicts() {
    let desk = desk();
    for method in [
        "bank",
        "bank --nodes 256 --symmetry flip",
        "ridge --nodes 30 --budget 6",
        "margin --nodes 30 --budget 6",
        "conceptors",
        "ridge --nodes 30 --budget 6 --symmetry flip",
    ] {
        for format in ["ts", "csv"] {
            let json =
                desk.json(&format!("classify train.{format} test.{format} --save m.json --method {method}"));
            assert_eq!(
                (&json["accuracy"], &json["confusion"]),
                (&json!(1.0), &json!([[5, 0], [0, 5]])),
                "{method}"
            );
        }
        assert!(desk.run("predict m.json test.csv").0.starts_with("sequence,class\nw24,slow\nw25,fast\n"));
        assert_eq!(desk.json("inspect m.json")["output_names"], json!(["fast", "slow"]));
    }
}

#[test]
fn the_confusion_matrix_has_the_true_classes_in_its_rows() {
    let desk = desk();
    std::fs::write(desk.0.path().join("wrong.csv"), desk.read("test.csv").replace("w24,slow", "w24,fast"))
        .unwrap();
    let out = desk.run("classify train.csv wrong.csv --plot m.svg").0;
    assert!(
        ["\n5\n", "\n1\n", "\n4\n", "% of the true class"]
            .iter()
            .all(|text| desk.read("m.svg").contains(text))
    );
    let words = out.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words.starts_with("Accuracy: 90.00% (9 of 10)") && words.ends_with("fast 5 1 slow 0 4"), "{out}");
}

#[test]
fn sets_that_do_not_match_are_marked_down_or_refused() {
    let desk = desk();
    std::fs::write(desk.0.path().join("new.csv"), desk.read("test.csv").replace("slow", "still")).unwrap();
    let (out, err) = desk.run("classify train.csv new.csv");
    assert!(out.starts_with("Accuracy: 50.00%") && err.contains("counted as wrong: still"), "{out}{err}");
    desk.assert_refused("classify train.ts test.ts --columns 2", "numbered 1 to 1");
}

#[test]
fn a_model_labels_a_single_recording_an_unlabelled_set_and_rows() {
    let [ts, long] = waves(25..26);
    let values = ts.lines().last().unwrap().trim_end_matches(":fast");
    let desk = desk();
    let files = [
        ("one.csv", long.replace("id,label,", "").replace("w25,fast,", "")),
        ("bare.txt", values.replace(',', "\n")),
        ("none.ts", format!("@classLabel false\n@data\n{values}")),
        ("row.tsv", format!("fast\t{}", values.replace(',', "\t"))),
    ];
    for format in ["csv", "ts"] {
        desk.run(&format!("classify train.{format} test.{format} --budget 6 --nodes 30 --save m.json"));
        for (name, text) in &files {
            std::fs::write(desk.0.path().join(name), text).unwrap();
            assert_eq!(desk.run(&format!("predict m.json {name}")).0, "sequence,class\n1,fast\n", "{name}");
        }
    }
    desk.assert_refused("classify train.ts none.ts", "has no classes");
}

#[test]
fn with_no_test_file_it_cross_validates_and_saves_a_model_of_all_cases() {
    let desk = desk();
    let json = desk.json("classify train.ts --save alone.json");
    assert_eq!((&json["confusion"], &json["cross_validated"]), (&json!([[12, 0], [0, 12]]), &json!(true)));
    desk.run("classify train.ts test.ts --save both.json");
    assert!(desk.read("alone.json") == desk.read("both.json"));

    // A model that had seen its cases would get these right.
    let line = |case: usize| {
        let values = Vec::from_iter((0..20).map(|step| noise(20 * case + step).to_string()));
        format!("{}:{}\n", values.join(","), case / 30)
    };
    let text = format!("@classLabel true 0 1\n@data\n{}", String::from_iter((0..60).map(line)));
    std::fs::write(desk.0.path().join("noise.ts"), text).unwrap();
    assert!(desk.json("classify noise.ts --nodes 256")["accuracy"].as_f64().unwrap() < 0.75);
}

#[test]
fn a_file_with_targets_and_gaps_is_regressed() {
    let file = |offset: f64| {
        let line = |case: i32| {
            let rate = 0.3 + 0.02 * (f64::from(case) + offset);
            let value =
                |step: i32| if step == 9 { "?".into() } else { (rate * f64::from(step)).sin().to_string() };
            format!("{}:{}\n", Vec::from_iter((0..60).map(value)).join(","), 100.0 * rate)
        };
        format!("@targetLabel true\n@data\n{}", String::from_iter((0..30).map(line)))
    };
    let desk = Desk::with(&[("train.ts", &file(0.0)), ("test.ts", &file(0.5))]);
    for files in ["train.ts", "train.ts test.ts"] {
        assert!(desk.json(&format!("classify {files} --save m.json"))["r2"].as_f64().unwrap() > 0.99);
    }
    let out = desk.run("predict m.json test.ts").0;
    let eleventh: f64 = out.lines().nth(11).unwrap().strip_prefix("11,").unwrap().parse().unwrap();
    assert!(out.starts_with("sequence,target\n") && (eleventh - 51.0).abs() < 1.0, "{out}");
    assert_eq!(desk.json("inspect m.json")["nodes"], json!(4096));
}
