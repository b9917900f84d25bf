use echoform_data::table::{LongForm, Options};
use nalgebra::dmatrix;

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
        (LONG.replace("label", "gait"), "--label"),
        (LONG.replace("id", "walk"), "--id"),
    ];
    for (text, phrase) in cases {
        let error = LongForm::default().read(text.as_bytes(), &Options::default()).unwrap_err().to_string();
        assert!(error.contains(phrase), "{error}");
    }
}
