use echoform_data::Result;
use echoform_data::table::{Fill, Options, Reader};

use crate::{assert_refused, read_with, values};

const ROWS: [&str; 6] = ["2024-01,NA", "2024-02,2", "2024-03,", "2024-05,8", "2024-06,6", "2024-07,#N/A"];

#[test]
fn a_gap_is_an_error() {
    assert_refused(format!("m,v\n{}", ROWS.join("\n")), &["line 2, column \"v\"", "--fill"]);
    assert_refused(
        "m,v\n2024-01,1\n2024-02,2\n2024-04,3\n2024-05,3\n",
        &["line 4, column \"m\"", "\"2024-03\"", "--fill"],
    );
    assert_refused("row,v\n1,1\n2,2\n3,7\n6,3\n", &["line 5", "2 rows from \"4\""]);
    assert_refused("2001,1.5\n2002,4\n2003,2\n2005,6\n2006,3\n2007,8\n", &["line 4", "\"2004\""]);
    assert_refused("v\n1\n\"\"\n3\n", &["line 3", "missing"]);
}

#[test]
fn each_fill_does_what_it_says_whichever_way_the_file_runs() {
    let cases: [(_, &[f64]); 4] = [
        (Fill::Linear, &[2.0, 2.0, 4.0, 6.0, 8.0, 6.0, 6.0]),
        (Fill::Previous, &[2.0, 2.0, 2.0, 2.0, 8.0, 6.0, 6.0]),
        (Fill::Zero, &[0.0, 2.0, 0.0, 0.0, 8.0, 6.0, 0.0]),
        (Fill::Skip, &[2.0, 8.0, 6.0]),
    ];
    for (fill, expected) in cases {
        for rows in [ROWS.to_vec(), ROWS.into_iter().rev().collect()] {
            let table =
                read_with(format!("m,v\n{}", rows.join("\n")), &Options::default().fill(fill)).unwrap();
            assert!(
                values(&table).len() == expected.len()
                    && values(&table).iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-12),
                "{fill:?}"
            );
            assert!(fill == Fill::Skip || table.tail(4).unwrap().labels[0] == "2024-04");
        }
    }
}

#[test]
fn a_vast_gap_is_not_filled() {
    let options = Options::default().fill(Fill::Zero);
    let error = read_with("t,v\n1,1\n2,2\n3,7\n4,7\n9000000000,3\n", &options).err().unwrap();
    assert!(error.to_string().contains("limit of 100,000"), "{error}");
}

fn stream(days: &[&str], fill: Option<Fill>) -> Result<Vec<f64>> {
    let text: String = days.iter().zip(1..).map(|(day, value)| format!("{day},{value}\n")).collect();
    let (text, wanted, mut seen) = (format!("Title\nday,v\n{text}"), ["v".to_string()], Vec::new());
    let options = fill.into_iter().fold(Options::default(), Options::fill);
    let reader = Reader::live(text.as_bytes(), &options, &wanted)?;
    let columns = reader.columns_named(&wanted)?;
    let keep = |_: &str, row: &[f64]| {
        seen.extend(row);
        Result::Ok(())
    };
    reader.for_each(&columns, keep).map(|_| seen)
}

#[test]
fn a_stream_learns_its_step_as_it_goes() {
    assert_eq!(stream(&["2024-02-29", "2024-03-01", "2024-03-04", "2024-03-05"], None).unwrap().len(), 4);
    assert_eq!(stream(&["1/11/2024", "1/12/2024", "1/13/2024", "1/14/2024"], None).unwrap().len(), 4);
    let gapped = ["2024-03-04", "2024-03-05", "2024-03-06", "2024-03-08"];
    assert!(stream(&gapped, None).unwrap_err().to_string().contains("line 6"));
    assert_eq!(stream(&gapped, Some(Fill::Linear)).unwrap(), [1.0, 2.0, 3.0, 3.5, 4.0]);
    assert!(stream(&["2024-03", "2024-02", "2024-01"], None).unwrap_err().to_string().contains("oldest"));
}
