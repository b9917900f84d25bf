use echoform_data::Result;
use echoform_data::table::{Fill, Options, Reader, Step};
use jiff::ToSpan;
use jiff::civil::{DateTime, date};

use crate::{assert_refused, lines, noise, read, read_with, values};

const ROWS: [&str; 6] = ["2024-01,NA", "2024-02,2", "2024-03,", "2024-05,8", "2024-06,6", "2024-07,#N/A"];

#[test]
fn a_gap_can_be_made_an_error() {
    assert_refused(format!("m,v\n{}", ROWS.join("\n")), &["line 2, column \"v\"", "`fill`"]);
    assert_refused(
        "m,v\n2024-01,1\n2024-02,2\n2024-04,3\n2024-05,3\n",
        &["line 4, column \"m\"", "\"2024-03\"", "`fill`"],
    );
    assert_refused("row,v\n1,1\n2,2\n3,7\n6,3\n", &["line 5", "2 rows from \"4\""]);
    assert_refused("2001,1.5\n2002,4\n2003,2\n2005,6\n2006,3\n2007,8\n", &["line 4", "\"2004\""]);
    assert_refused("v\n1\n\"\"\n3\n", &["line 3", "missing"]);
}

#[test]
fn each_fill_does_what_it_says_whichever_way_the_file_runs() {
    let cases: [(_, &[f64]); 4] = [
        (Fill::Linear, &[2.0, 2.0, 4.0, 6.0, 8.0, 6.0]),
        (Fill::Previous, &[2.0, 2.0, 2.0, 2.0, 8.0, 6.0]),
        (Fill::Zero, &[0.0, 2.0, 0.0, 0.0, 8.0, 6.0]),
        (Fill::Drop, &[2.0, 8.0, 6.0]),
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
            assert!(fill == Fill::Drop || table.tail(3).unwrap().labels[0] == "2024-04");
            let known = if fill == Fill::Zero { expected } else { &[2.0, 8.0, 6.0] };
            let observed = table.tail(6).unwrap().observed();
            assert!(observed.iter().filter(|value| !value.is_nan()).eq(known), "{fill:?}");
            assert_eq!(table.future(1).unwrap(), ["2024-07"]);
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
    assert_eq!(stream(&["2024-03-04", "2024-03-07", "2024-03-08", "2024-03-09"], None).unwrap().len(), 4);
    assert_eq!(stream(&["0.000", "0.003", "0.006", "0.008", "0.011"], None).unwrap().len(), 5);
    let gapped = ["2024-03-04", "2024-03-05", "2024-03-06", "2024-03-08"];
    assert!(stream(&gapped, None).unwrap()[3].is_nan());
    assert!(stream(&gapped, Some(Fill::Refuse)).unwrap_err().to_string().contains("line 6"));
    assert_eq!(stream(&gapped, Some(Fill::Linear)).unwrap(), [1.0, 2.0, 3.0, 3.5, 4.0]);
    assert!(stream(&["2024-03", "2024-02", "2024-01"], None).unwrap_err().to_string().contains("oldest"));
}

#[test]
fn a_gap_keeps_its_place_and_each_row_its_line() {
    let table = read(format!("m,v\n{}", ROWS.join("\n")));
    let block = table.tail(9).unwrap();
    assert_eq!(format!("{:?}", block.values.as_slice()), "[NaN, 2.0, NaN, NaN, 8.0, 6.0]");
    assert_eq!((block.lines, table.step()), (vec![2, 3, 4, 0, 5, 6], Some(Step::Months(1))));
    assert_eq!(table.notes()[0], "missing values stepped over: 3, from line 2");
    assert_eq!(table.with_blank_end().rows(), 7);
}

#[test]
fn an_empty_line_in_a_lone_column_needs_a_decision_unless_all_lines_are_spaced() {
    let text = "v\n\n4\n1\n\n\n3\n9\n# checked\n2\n7\n\n";
    assert!(
        read_with(text, &Options::default()).unwrap_err().to_string().starts_with("line 5: this empty line")
    );
    assert_eq!(
        values(&read_with(text, &Options::default().fill(Fill::Drop)).unwrap()),
        [4.0, 1.0, 3.0, 9.0, 2.0, 7.0]
    );
    let block = read_with(text, &Options::default().fill(Fill::Skip)).unwrap().tail(9).unwrap();
    assert_eq!(format!("{:?}", block.values.as_slice()), "[4.0, 1.0, NaN, NaN, 3.0, 9.0, 2.0, 7.0]");
    assert_eq!(block.lines, [3, 4, 5, 6, 7, 8, 10, 11]);
    assert_eq!(values(&read("v\n\n4\n\n1\n\n3\n\n9\n")), [4.0, 1.0, 3.0, 9.0]);
}

#[test]
fn codes_stand_for_missing_values() {
    let options = Options::default().missing(vec!["-999".into(), "<1".into(), "0".into()]);
    let table = read_with("t,v\n0,<1\n1,<1\n2,<1\n3,-999.0\n4,7\n", &options).unwrap();
    assert_eq!(format!("{:?}", values(&table)), "[NaN, NaN, NaN, NaN, 7.0]");
    assert_refused("t,v\n0,3\n1,<1\n2,5\n3,1\n", &["line 3", "`missing` to \"<1\""]);
}

#[test]
fn a_series_that_is_mostly_gaps_needs_a_decision() {
    let text = "year,v\n2001,1\n2002,5\n2003,2\n2004,7\n2050,3\n";
    assert!(read_with(text, &Options::default()).unwrap_err().to_string().contains("45 of the 50 steps"));
    assert_eq!(read_with(text, &Options::default().fill(Fill::Skip)).unwrap().rows(), 50);
}

#[test]
fn closed_days_and_hours_are_no_steps_but_holidays_are_gaps() {
    type Open = fn(i8, i8) -> bool;
    // By the day of the week, from 1, and the hour.
    let calendars: [(i64, Open); 6] = [
        (24, |day, _| day < 6),
        (24, |day, _| day < 7),
        (24, |day, _| day != 5 && day != 6),
        (24, |day, _| day % 2 == 1 && day < 6),
        (1, |_, hour| (7..17).contains(&hour)),
        (1, |day, hour| (9..[18, 13, 0][(day - 5).max(0) as usize]).contains(&hour)),
    ];
    for (hours, is_open) in calendars {
        let times = date(2024, 1, 1).at(0, 0, 0, 0).series(hours.hours());
        let is_open = |time: &DateTime| is_open(time.weekday().to_monday_one_offset(), time.hour());
        let rows = if hours == 1 { 300 } else { 60 };
        let labels: Vec<_> = times.filter(is_open).take(rows + 40).map(|time| time.to_string()).collect();
        let kept =
            (0..rows).filter(|row| row % 23 != 11).map(|row| format!("{},{}", labels[row], noise(row)));
        let table = read(lines("time,v", kept));
        assert_eq!(table.tail(rows + 1).unwrap().labels, labels[..rows]);
        assert_eq!(table.future(40).unwrap(), labels[rows..]);
        assert!(values(&table).iter().enumerate().all(|(row, value)| value.is_nan() == (row % 23 == 11)));
    }
}

#[test]
fn rows_that_go_missing_at_random_close_nothing() {
    let times = date(2024, 1, 1).at(0, 0, 0, 0).series(1.hour()).take(400).enumerate();
    let kept = times
        .filter(|(row, _)| noise(*row) > -50.0 || *row == 399)
        .map(|(row, time)| format!("{time},{}", noise(row)));
    assert_eq!(read(lines("time,v", kept)).rows(), 400);
}
