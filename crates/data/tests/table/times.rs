use echoform_data::table::Options;

use crate::{assert_refused, lines, noise, read, read_with, values};

fn table_of(labels: &[&str]) -> String {
    labels
        .iter()
        .zip([5, 3, 8, 1, 9, 2, 6])
        .fold("time;v\n".into(), |text, (label, value)| format!("{text}{label};{value}\n"))
}

#[test]
fn regular_times_are_continued_in_their_own_style() {
    // The last of each is the continuation.
    let runs: [&[&str]; 33] = [
        &["2023-10", "2023-11", "2023-12", "2024-01"],
        &["2023-11-30", "2023-12-31", "2024-01-31", "2024-02-29"],
        &["2024-01-01", "2024-01-29", "2024-02-26", "2024-03-25"],
        &["2024-02-28", "2024-02-29", "2024-03-01", "2024-03-04", "2024-03-05", "2024-03-06"],
        &["2024-03-01", "2024-03-04", "2024-03-05", "2024-03-06", "2024-03-07", "2024-03-08", "2024-03-11"],
        &["1970 Q2", "1970 Q3", "1970 Q4", "1971 Q1"],
        &["1970Q2", "1970Q3", "1970Q4", "1971Q1"],
        &["Q2 1970", "Q3 1970", "Q4 1970", "Q1 1971"],
        &["2020-W51", "2020-W52", "2020-W53", "2021-W01"],
        &["Nov-68", "Dec-68", "Jan-69", "Feb-69"],
        &["March 2020", "April 2020", "May 2020", "June 2020"],
        &["29.01.2024", "30.01.2024", "31.01.2024", "01.02.2024"],
        &["1/29/2024", "1/30/2024", "1/31/2024", "2/1/2024"],
        &["01/11/2023", "01/12/2023", "01/01/2024", "01/02/2024"],
        &["20240129", "20240130", "20240131", "20240201"],
        &["2024-01-01 22:30", "2024-01-01 23:00", "2024-01-01 23:30", "2024-01-02 00:00"],
        &[
            "2024-03-31T01:00:00+01:00",
            "2024-03-31T03:00:00+02:00",
            "2024-03-31T04:00:00+02:00",
            "2024-03-31T05:00:00+02:00",
        ],
        &[
            "2024-01-01T00:00:00.700Z",
            "2024-01-01T00:00:00.800Z",
            "2024-01-01T00:00:00.900Z",
            "2024-01-01T00:00:01.000Z",
        ],
        &["2023.10", "2023.11", "2023.12", "2024.01", "2024.02"],
        &["2023m10", "2023m11", "2023m12", "2024m1", "2024m2"],
        &["29012024", "30012024", "31012024", "01022024"],
        &["Aug 2024", "Sept 2024", "Oct 2024", "Nov 2024"],
        &["Friday, March 01, 2024", "Saturday, March 02, 2024", "Sunday, March 03, 2024"],
        &["10.2023", "11.2023", "12.2023", "01.2024", "02.2024"],
        &["2024-01-20 23:00", "2024-01-20 24:00", "2024-01-21 01:00", "2024-01-21 02:00"],
        &["2024-10-27 01:00", "2024-10-27 02:00", "2024-10-27 02:00", "2024-10-27 03:00", "2024-10-27 04:00"],
        &["45292", "45323", "45352", "45383", "45413", "45444"],
        &[
            "1709164800",
            "1709251200",
            "1709510400",
            "1709596800",
            "1709683200",
            "1709769600",
            "1709856000",
            "1710115200",
        ],
        &["23:00", "23:30", "00:00", "00:30"],
        &["1998", "1999", "2000", "2001"],
        &["0.1", "0.2", "0.3", "0.4"],
        &["0,25", "0,50", "0,75", "1,00"],
        &["1700000000000", "1700000060000", "1700000120000", "1700000180000"],
    ];
    for run in runs {
        let (next, labels) = run.split_last().unwrap();
        let turned: Vec<_> = labels.iter().rev().copied().collect();
        for labels in [labels, &turned] {
            assert_eq!(read(table_of(labels)).future(1), Some(vec![next.to_string()]), "{labels:?}");
        }
    }
}

#[test]
fn a_time_may_be_spread_over_columns() {
    let table = read("year,quarter,v\n1959,3,5\n1959,4,3\n1960,1,8\n");
    assert_eq!((values(&table), table.future(1)), (vec![5.0, 3.0, 8.0], Some(vec!["1960 Q2".into()])));
    let table = read("Date,Time,v\n2024-01-01,22:00,5\n2024-01-01,23:00,3\n2024-01-02,00:00,8\n");
    assert_eq!(table.future(1), Some(vec!["2024-01-02 01:00".into()]));
}

#[test]
fn other_labels_are_kept_but_not_continued() {
    for labels in [
        ["FY8/9", "FY9/10", "FY10/11", "FY11/12", "FY12/13", "FY13/14"],
        ["2024-01-01", "2024-01-15", "2024-02-01", "2024-02-15", "2024-03-01", "2024-03-15"],
        ["Sep", "Oct", "Nov", "Dec", "Jan", "Feb"],
        ["0", "1", "2.6", "3.1", "7.7", "8.05"],
    ] {
        let table = read(table_of(&labels));
        assert_eq!(
            (table.future(1), table.tail(6).unwrap().labels, table.notes().len()),
            (None, labels.map(String::from).into(), 1)
        );
    }
}

#[test]
fn a_first_column_of_measurements_is_no_time() {
    assert_eq!(read("a,b\n1.0,5\n1.4,3\n2.9,8\n3.1,2\n").names(), ["a", "b"]);
}

#[test]
fn doubtful_and_disordered_times_are_refused() {
    let doubtful = table_of(&["01/02/2024", "01/03/2024", "01/04/2024"]);
    assert_refused(&doubtful, &["line 2, column \"time\"", "`date_format`"]);
    let options = Options::default().date_format("%d/%m/%Y");
    assert_eq!(read_with(&doubtful, &options).unwrap().future(1), Some(vec!["01/05/2024".into()]));

    let repeated = table_of(&["2024-01", "2024-02", "2024-02", "2024-03"]);
    assert_refused(&repeated, &["line 4", "repeats"]);
    assert_eq!(read_with(&repeated, &Options::default().time("none")).unwrap().rows(), 4);
    assert_refused(table_of(&["2024-02", "2024-03", "2024-04", "2024-01"]), &["line 5", "out of order"]);
    assert_refused(
        table_of(&["2024-02-27", "2024-02-28", "2024-02-29", "2024-02-30"]),
        &["line 5", "not a time"],
    );
}

#[test]
fn parts_of_the_calendar_make_one_time_whichever_way_the_rows_run() {
    let hourly = |row: usize| (30 + row / 24, row % 24);
    let tables: [(_, _, &dyn Fn(usize) -> String, _); 19] = [
        (
            "code,Year,Period,v",
            None,
            &|row| format!("X,{},M{:02}", 2020 + row / 12, row % 12 + 1),
            "2024 M01",
        ),
        (
            "Date,Time,v",
            None,
            &|row| format!("{}/03/2024,{:02}.00.00", hourly(row).0, hourly(row).1),
            "01/04/2024 00.00.00",
        ),
        (
            "date,time,v",
            None,
            &|row| format!("202403{},{:02}00", hourly(row).0, hourly(row).1),
            "20240401 0000",
        ),
        ("stamp,v", None, &|row| format!("202403{}{:02}", hourly(row).0, hourly(row).1), "2024040100"),
        ("week,v", None, &|row| format!("{}{:02}", 2022 + (row + 30) / 52, (row + 30) % 52 + 1), "202327"),
        ("code,ejercicio,v", None, &|row| format!("X,{}", 1950 + row), "1998"),
        ("code,logged,v", None, &|row| format!("X,{}", 1_700_000_000 + 60 * row), "1700002880"),
        ("code,DateKey,v", None, &|row| format!("X,{}{:02}", 2020 + row / 12, row % 12 + 1), "202401"),
        ("code,stamp,v", None, &|row| format!("X,202403{}{:02}", hourly(row).0, hourly(row).1), "2024040100"),
        ("OrderYear,OrderMonth,v", None, &|row| format!("{},{}", 2020 + row / 12, row % 12 + 1), "2024-01"),
        ("fiscal_year,fiscal_qtr,v", None, &|row| format!("{},{}", 2020 + row / 4, row % 4 + 1), "2032 Q1"),
        ("yr,mo,v", None, &|row| format!("{},{}", 2020 + row / 12, row % 12 + 1), "2024-01"),
        ("", None, &|row| format!("{},{}", 2020 + row / 12, row % 12 + 1), "2024-01"),
        ("an,trim,v", Some("an,trim"), &|row| format!("{},{}", 2020 + row / 4, row % 4 + 1), "2032 Q1"),
        ("week,year,v", Some("week,year"), &|row| format!("{},2020", row + 1), "2020-W49"),
        (
            "No,year,month,day,hour,v",
            None,
            &|row| format!("{row},2024,3,{},{}", hourly(row).0, hourly(row).1),
            "2024-04-01 00:00",
        ),
        (
            "#YY,MM,DD,hh,mm,v",
            None,
            &|row| format!("2024,03,{},{},30", hourly(row).0, hourly(row).1),
            "2024-04-01 00:30",
        ),
        (
            "instant,dteday,hr,v",
            None,
            &|row| format!("{row},2024-03-{},{}", hourly(row).0, hourly(row).1 + 1),
            "2024-04-01 01:00",
        ),
        ("updated,TIME_PERIOD,v", None, &|row| format!("25/09/24 23:00:00,{}", 1950 + row), "1998"),
    ];
    for (header, time, cells, next) in tables {
        let rows: Vec<_> = (0..48).map(|row| format!("{},{}", cells(row), noise(row))).collect();
        for text in [lines(header, rows.clone()), lines(header, rows.into_iter().rev())] {
            let table = read_with(&text, &time.into_iter().fold(Options::default(), Options::time)).unwrap();
            assert_eq!(
                (table.future(1), values(&table)),
                (Some(vec![next.into()]), (0..48).map(noise).collect()),
                "{text}"
            );
        }
    }
}

#[test]
fn labels_are_ordered_or_refused() {
    assert_eq!(values(&read(table_of(&["wk 11", "wk 10", "wk 9", "wk 8"]))), [1.0, 8.0, 3.0, 5.0]);
    assert_eq!(values(&read(table_of(&["Feb", "Jan", "Dec", "Nov", "Oct"]))), [9.0, 1.0, 8.0, 3.0, 5.0]);
    assert_eq!(values(&read(table_of(&["H2 2021", "H1 2021", "H2 2020", "H1 2020"]))), [1.0, 8.0, 3.0, 5.0]);
    let last = lines("v,Woche", (0..12).rev().map(|row| format!("{},KW {row}", noise(row))));
    assert!(values(&read(last)).into_iter().eq((0..12).map(noise)));
    for labels in [["spring", "summer", "autumn", "winter"], ["H2 2021", "H1 2020", "H2 2020", "H1 2021"]] {
        assert_refused(table_of(&labels), &["line 2", "order is unknown", "starts with its oldest"]);
    }
    assert_refused(table_of(&["3", "1", "4", "0", "2", "5"]), &["out of order", "sort the rows"]);
    assert_refused("id,jour,v\n1,mars 2024,5\n2,févr. 2024,3\n3,janv. 2024,8\n", &["order is unknown"]);
    let twice = ["2024-10-26 01:00", "2024-10-26 02:00", "2024-10-26 02:00", "2024-10-26 03:00"];
    assert_refused(table_of(&twice), &["line 4", "repeats"]);
}
