use echoform_data::table::{LongForm, Options};
use echoform_data::{Result, Sequences};
use nalgebra::dmatrix;

use crate::{lines, noise};

const LONG: &str = "id,label,t,x,y\na,run,0,1,2\na,run,1,3,4\nb,jog,0,5,6\nb,jog,1,7,8\nb,jog,2,9,0\n";

#[test]
fn every_arrangement_gives_the_same_sequences() {
    let interleaved =
        "y;x;Class;step;series\n4;3;run;1;a\n0;9;jog;2;b\n2;1;run;0;a\n8;7;jog;1;b\n6;5;jog;0;b\n";
    let stacked = "case_id,channel,value,class\na,x,1,run\na,x,3,run\na,y,2,run\na,y,4,run\n\
                   b,y,6,jog\nb,y,8,jog\nb,y,0,jog\nb,x,5,jog\nb,x,7,jog\nb,x,9,jog\n";
    let named = LongForm::default().columns(vec!["x".into(), "y".into()]);
    for (text, form) in [(LONG, &LongForm::default()), (interleaved, &named), (stacked, &LongForm::default())]
    {
        let found = form.read(text.as_bytes(), &Options::default()).unwrap();
        assert_eq!(
            found.set.sequences,
            [dmatrix![1.0, 3.0; 2.0, 4.0], dmatrix![5.0, 7.0, 9.0; 6.0, 8.0, 0.0]]
        );
        assert_eq!((found.set.labels, found.set.classes), (vec![1, 0], vec!["jog".into(), "run".into()]));
        assert_eq!(found.channels, ["x", "y"]);
    }
}

#[test]
fn faults_are_named() {
    let cases = [
        (LONG.replace("b,jog,1", "b,run,1"), "line 5, column \"label\""),
        (LONG.replace("7,8", "7,"), "line 5, column \"y\""),
        (LONG.replace("jog,2", "jog,4"), "line 6, column \"t\""),
        (LONG.replace("label", "gait"), "`label`"),
        (LONG.replace("id", "walk"), "`id`"),
    ];
    for (text, phrase) in cases {
        let error = LongForm::default().read(text.as_bytes(), &Options::default()).unwrap_err().to_string();
        assert!(error.contains(phrase), "{error}");
    }
}

fn read(text: &str, form: LongForm) -> Result<Sequences> {
    form.read(text.as_bytes(), &Options::default())
}

/// Six sequences of ten steps, whose rows come in this order.
fn trials(header: &str, order: fn(usize) -> usize, cells: fn(usize, usize) -> String) -> String {
    lines(
        header,
        (0..60)
            .map(order)
            .map(|row| format!("{},{},{}", cells(row / 10, row % 10), row / 10 % 2, noise(row))),
    )
}

#[test]
fn identifiers_and_counters_are_no_channels() {
    let tables = [
        trials(
            "id,t,room,code,label,x",
            |row| row,
            |case, step| format!("{case},{step},{},{}", 7 * case % 5, case % 2),
        ),
        trials(
            "id,tick,label,x",
            |row| row / 10 * 10 + row * 7 % 10,
            |case, step| format!("{case},{}", 5 * step),
        ),
        trials(
            "id,t,clock,label,x",
            |row| row,
            |case, step| format!("{case},{step},{}", 1_700_000_000 + 999 * case + step * step),
        ),
        trials("subject,trial,label,x", |row| row, |case, _| format!("P{},{}", case % 3, case / 3)),
    ];
    for text in tables {
        let found = read(&text, LongForm::default()).unwrap();
        assert_eq!((found.channels, found.set.labels), (vec!["x".into()], vec![0, 1, 0, 1, 0, 1]), "{text}");
        assert!(found.set.sequences.iter().flatten().copied().eq((0..60).map(noise)), "{text}");
    }
}

#[test]
fn sequences_that_share_an_identifier_are_not_merged() {
    let timed =
        trials("rig,trial,t,label,x", |row| row, |case, step| format!("R{},{},{step}", case / 2, case % 2));
    let untimed = trials("rig,trial,label,x", |row| row, |case, _| format!("R{},{}", case / 2, case % 2));
    for (text, phrase) in [(timed, "`id` to \"rig,trial\""), (untimed, "comes back")] {
        let error = read(&text, LongForm::default()).unwrap_err().to_string();
        assert!(error.contains(phrase), "{error}");
        assert_eq!(
            read(&text, LongForm::default().id("rig,trial")).unwrap().ids[..3],
            ["R0/0", "R0/1", "R1/0"]
        );
    }
}

#[test]
fn a_table_with_no_header_has_a_sequence_in_each_row() {
    let text = "2\t0.5\t1\t2\t3\t4\t5\t6\t7.5\n-1\t1.5\t0\t1\t0\t1\t0\tNaN\tNaN\n";
    let set = read(text, LongForm::default()).unwrap().set;
    assert_eq!((set.labels, set.classes), (vec![1, 0], vec!["-1".into(), "2".into()]));
    assert_eq!(
        (set.sequences[0].shape(), &set.sequences[1]),
        ((1, 8), &dmatrix![1.5, 0.0, 1.0, 0.0, 1.0, 0.0])
    );
}

#[test]
fn a_table_with_no_identifier_is_one_recording_unless_a_column_divides_it() {
    let unlabelled = || LongForm::default().unlabelled(true);
    assert_eq!(
        read("t,x,y\n0,1,2\n1,3,4\n", unlabelled()).unwrap().set.sequences,
        [dmatrix![1.0, 3.0; 2.0, 4.0]]
    );
    let walks = lines("walk,x", (0..12).map(|row| format!("w{},{}", row / 6, noise(row))));
    assert!(read(&walks, unlabelled()).unwrap_err().to_string().contains("`id`"));
}
