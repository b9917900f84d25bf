//! The `.ts` reader on clean, messy and broken files.

use echoform_data::table::{Fill, Options};
use echoform_data::{Labelled, Sequences};
use nalgebra::dmatrix;

const CLEAN: &str = "# Two gestures\n@problemName Wave\n@timeStamps false\n@dimensions 2\n\
    @equalLength false\n@classLabel true Left 2\n@data\n1,2,3:4,5,6.5:2\n-1,1e-3:0,7:Left\n";

fn read(bytes: impl AsRef<[u8]>) -> Result<Labelled, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    Labelled::read_ts(&file).map_err(|error| error.to_string())
}

#[test]
fn a_file_as_people_save_it_reads_as_the_clean_one() {
    let clean = read(CLEAN).unwrap();
    assert_eq!(clean.sequences, [dmatrix![1.0, 2.0, 3.0; 4.0, 5.0, 6.5], dmatrix![-1.0, 1e-3; 0.0, 7.0]]);
    assert_eq!((&clean.labels, &clean.classes), (&vec![1, 0], &vec!["Left".into(), "2".into()]));
    let edits = [
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", " \t\n\n  "),
        ("# Two", "\u{feff}% Two"),
        (",", " , "),
        ("@data", "@DATA"),
        ("true ", "True\t"),
        (":Left\n", ": left"),
        (":2\n", ":2.0\n"),
        ("1e-3:0,7", "1e-3,NaN:0,7,?"),
    ];
    for (old, new) in edits {
        assert_eq!(read(CLEAN.replace(old, new)).as_ref(), Ok(&clean), "{new:?}");
    }
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(utf16).as_ref(), Ok(&clean));
    assert_eq!(read([b"# Caf\xe9\n", CLEAN.as_bytes()].concat()), Ok(clean));
}

#[test]
fn a_broken_file_is_refused_with_its_line_and_cause() {
    let edits = [
        ("1,2,3", "1,?,3", "line 8: value 2 of channel 1 is missing"),
        ("1,2,3", "1,2", "line 8: channel 1 has 2 values"),
        ("6.5", "inf", "line 8: \"inf\" is not a finite number"),
        (":0,7", "", "line 9: there are 1 channels"),
        (":Left", ":Right", "line 9: the class \"Right\""),
        ("@equalLength false", "@seriesLength 3", "line 9: channel 1 has 2 values"),
        ("Stamps false", "Stamps true", "line 8: \"1,2,3:4,5,6.5\" is not `(time,value)`"),
        ("@data\n", "", "line 7: \"1,2,3"),
        ("true Left 2", "false", "line 7: no line `@classLabel"),
        (CLEAN, "", "no sequences"),
    ];
    for (old, new, expected) in edits {
        let message = read(CLEAN.replace(old, new)).unwrap_err();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_test_set_takes_the_numbering_of_its_training_set() {
    let set = read(CLEAN).unwrap();
    assert_eq!(set.clone().with_classes(&["2".into(), "x".into(), "Left".into()]).unwrap().labels, [0, 2]);
    assert!(set.with_classes(&["2".into()]).unwrap_err().to_string().contains("Left"));
}

#[test]
fn missing_values_at_the_end_are_padding_only_where_the_header_says_so() {
    let text = |header: &str| format!("{header}\n@classLabel true a\n@data\n1,2,?:a\n1,?,5:a\n");
    for header in ["", "@equalLength true\n@missing true"] {
        let message = read(text(header)).unwrap_err();
        assert!(
            message.contains("value 3 of channel 1 is missing") && message.contains("padding"),
            "{message}"
        );
    }
    let filled = |header: &str| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text(header)).unwrap();
        Sequences::read_ts(&file, &Options::default().fill(Fill::Linear)).unwrap()
    };
    assert_eq!(filled("").set.sequences, [dmatrix![1.0, 2.0, 2.0], dmatrix![1.0, 3.0, 5.0]]);
    assert_eq!(filled("").notes, ["missing values filled in: 2, from line 4"]);
    for header in ["@equalLength false", "@missing false"] {
        assert_eq!(filled(header).set.sequences[0], dmatrix![1.0, 2.0]);
    }
}

#[test]
fn thinning_keeps_each_class_in_proportion() {
    let lines = (0..103).map(|at| format!("{at}:{}\n", if at < 100 { "a" } else { "b" }));
    let set =
        Labelled::parse_ts(&format!("@classLabel true a b\n@data\n{}", String::from_iter(lines))).unwrap();
    let kept = set.thinned(4);
    assert_eq!(Vec::from_iter(kept.sequences.iter().map(|one| one[0])), [0.0, 26.0, 52.0, 78.0, 100.0]);
    assert_eq!((kept.labels, set.thinned(usize::MAX)), (vec![0, 0, 0, 0, 1], set));
}

#[test]
fn time_stamps_order_the_values_and_show_their_gaps() {
    let text = |data: &str| format!("@timeStamps true\n@classLabel true a\n@data\n{data}:a\n");
    let dated = "(2020-01-01 00:00:02,3),(2020-01-01 00:00:00,1),(2020-01-01 00:00:01,2):\
        (2020-01-01 00:00:00,4),(2020-01-01 00:00:01,5),(2020-01-01 00:00:02,6)";
    assert_eq!(read(text(dated)).unwrap().sequences, [dmatrix![1.0, 2.0, 3.0; 4.0, 5.0, 6.0]]);
    assert!(read(text("(0,1),(1,2),(2,2),(4,3)")).unwrap_err().contains("there is a gap"));
    assert!(read(text("(0,1),(0,2)")).unwrap_err().contains("repeats"));
}

#[test]
fn a_file_may_have_no_classes() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "@classLabel false\n@data\n1,2:3,4\n").unwrap();
    let set = Sequences::read_ts(&file, &Options::default()).unwrap().set;
    assert_eq!((set.sequences, set.classes), (vec![dmatrix![1.0, 2.0; 3.0, 4.0]], vec![String::new()]));
}

#[test]
fn regression_targets_are_read_and_checked() {
    let read = |text: &str| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        Sequences::read_ts(&file, &Options::default())
    };
    let data = read("@targetLabel true\n@data\n1,2:3,4:0.5\n5:6:-2e3\n").unwrap();
    assert_eq!((data.targets, &data.set.sequences[0]), (vec![0.5, -2000.0], &dmatrix![1.0, 2.0; 3.0, 4.0]));
    for (text, cause) in [
        ("@targetLabel true\n@data\n1,2:NaN", "not a finite number"),
        ("@targetLabel true\n@data\n1,2", ":TARGET"),
        ("@targetLabel true\n@classLabel true a\n@data\n1:a", "both"),
    ] {
        assert!(read(text).unwrap_err().to_string().contains(cause), "{text}");
    }
}
