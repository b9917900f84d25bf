use echoform_data::Error;
use echoform_data::table::{Options, Reader};

use crate::{assert_refused, lines, noise, read, read_with, values};

#[test]
fn a_panel_is_refused_with_the_columns_that_identify_its_series() {
    type Cells = fn(usize, usize) -> String;
    let panels: [(_, Cells, &[_], &[_]); 7] = [
        (
            "unique_id,ds,v",
            |series, step| format!("S{series},2020-{:02}-01", step + 1),
            &["unique_id"],
            &["unique_id=S1"],
        ),
        ("store,week,v", |series, step| format!("{series},{}", step + 1), &["store"], &["store=1"]),
        (
            "row,year,land,v",
            |series, step| format!("{},{},L{series}", 12 * series + step, 2000 + step),
            &["land"],
            &["land=L1"],
        ),
        ("run,t,v", |series, step| format!("{series},{}", step as f64 / 4.0), &["run"], &["run=1"]),
        ("item,v", |series, _| format!("{series}"), &["item"], &["item=1"]),
        ("store,v", |series, _| format!("S{series}"), &["store"], &["store=S1"]),
        (
            "date,town,land,item,v",
            |series, step| format!("2020-01-{},T{},L{},{}", step + 11, series / 2, series / 4, series % 2),
            &["town", "item"],
            &["town=T0", "item=1"],
        ),
    ];
    for (header, cells, columns, only) in panels {
        for place in [|row: usize| (row / 12, row % 12), |row: usize| (row % 6, row / 6)] {
            let row = |(series, step): (usize, usize)| {
                format!("{},{}", cells(series, step), noise(12 * series + step))
            };
            let text = lines(header, (0..72).map(place).map(row));
            let error = read_with(&text, &Options::default()).unwrap_err();
            assert!(
                matches!(error.root(), Error::Panel { columns: found } if found == columns),
                "{error} in {text}"
            );
            let one =
                read_with(&text, &Options::default().only(only.iter().map(|&text| text.into()).collect()));
            assert!(values(&one.unwrap()).into_iter().eq((12..24).map(noise)), "{text}");
        }
    }
}

#[test]
fn series_that_share_no_time_make_a_panel_but_a_status_does_not() {
    let table = |name: &str, member: fn(usize) -> usize, step: f64| {
        let row = |row| format!("{},M{},{}", 1950 + row, member(row), noise(row) + step * member(row) as f64);
        lines(&format!("year,{name},v"), (0..60).map(row))
    };
    assert_refused(table("site", |row| row / 30, 0.0), &["told apart by \"site\"", "`time` to \"year\""]);
    assert_refused(table("SensorID", |row| row * row / 7 % 2, 0.0), &["told apart by \"SensorID\""]);
    assert_refused(table("Messstelle", |row| row / 20, 900.0), &["told apart by \"Messstelle\""]);
    let days = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
    assert_eq!(
        read(lines("v,dow", (0..28).map(|row| format!("{},{}", noise(row), days[row % 7])))).rows(),
        28
    );
    assert_eq!(read(table("status", |row| row / 50, 0.0)).rows(), 60);
    assert_eq!(read(table("shift", |row| row % 2, 900.0)).rows(), 60);
    assert_eq!(
        read_with(table("site", |row| row / 30, 0.0), &Options::default().time("year")).unwrap().rows(),
        60
    );
}

#[test]
fn a_short_series_beside_a_long_one_makes_a_panel() {
    let rows = (0..112).map(|row| format!("{},{},{}", 7 + row / 100, row % 100, noise(row)));
    assert_refused(lines("kiosk,week,v", rows), &["told apart by \"kiosk\""]);
}

#[test]
fn a_second_series_beyond_the_sample_is_found_too() {
    let text = lines(
        "meter,t,v",
        (0..100_020).map(|row| format!("M{},{},{}", row / 100_010, row % 100_010, row % 7)),
    );
    assert_refused(&text, &["several series, told apart by \"meter\""]);
    assert_eq!(read_with(&text, &Options::default().only(vec!["meter=M1".into()])).unwrap().rows(), 10);
}

#[test]
fn series_in_rows_are_refused() {
    let row =
        |series: usize| Vec::from_iter((0..10).map(|step| noise(10 * series + step).to_string())).join(",");
    let names = |name: fn(usize) -> String| format!("name,{}", Vec::from_iter((0..10).map(name)).join(","));
    let headers = [
        names(|at| format!("{}", 2000 + at)),
        names(|at| format!("1/{}/20", 20 + at)),
        names(|at| format!("V{at}")),
        String::new(),
    ];
    for header in headers {
        assert_refused(
            lines(&header, (0..30).map(|series| format!("M{series},{}", row(series)))),
            &["lie in rows", "transpose"],
        );
    }
    for header in
        [names(|at| format!("2020-{:02}", at + 1)), names(|at| format!("wk{at}")).replace("name", "sku")]
    {
        assert_refused(
            lines(&header, (0..30).map(|series| format!("{series},{}", row(series)))),
            &["lie in rows"],
        );
    }
    assert_refused(lines("", (0..4).map(row)), &["lie in rows"]);
    let wanted: Vec<_> = (0..10).map(|at| format!("V{at}")).collect();
    assert!(Reader::new(lines(&wanted.join(","), [row(0)]).as_bytes(), &Options::default(), &wanted).is_ok());
    assert_eq!(read("TT2001,PT2002,FT2003\n5,1,7\n2,8,3\n9,4,6\n3,3,1\n").names().len(), 3);
    assert_eq!(read(lines("", (0..30).map(row))).names().len(), 10);
}

fn inputs(header: &str, cells: fn(usize) -> String) -> Result<Vec<String>, Error> {
    let text = lines(header, (0..72).map(|row| format!("{},{}", cells(row), noise(row))));
    let mut reader = Reader::new(text.as_bytes(), &Options::default(), &["y".into()])?;
    let columns = reader.input_columns(&[reader.column("y")?])?;
    columns.into_iter().map(|column| reader.name(column)).collect()
}

#[test]
fn counters_and_timestamps_are_no_inputs_but_hours_flags_and_sweeps_are() {
    let logged = |row: usize| {
        format!("{row},{},{},{},{}", noise(row + 9), 1000 + 5 * row, 1_700_000_000 + row * row, row % 5 == 1)
    };
    assert_eq!(inputs("t,wind,ticket,logged,open,y", logged).unwrap(), ["wind", "open"]);
    assert_eq!(
        inputs("hour,temp,y", |row| format!("{},{}", row % 24, noise(row + 9))).unwrap(),
        ["hour", "temp"]
    );
    assert_eq!(
        inputs("t,batch_id,height,wind,y", |row| format!("{row},{},80,{}", row / 9, noise(row + 9))).unwrap(),
        ["wind"]
    );
    let uneven = |row: usize| format!("{row},{},{},{}", 3 * row + row * row % 3, row / 2, noise(row + 9));
    assert_eq!(inputs("t,serial,lot,wind,y", uneven).unwrap(), ["wind"]);
    assert_eq!(inputs("voltage,y", |row| format!("{}", row as f64 / 20.0)).unwrap(), ["voltage"]);
    assert!(inputs("time (s),y", |row| format!("{}", row as f64 / 20.0)).unwrap().is_empty());
    let doubt =
        inputs("voltage,temp,y", |row| format!("{},{}", row as f64 / 20.0, noise(row + 9))).unwrap_err();
    assert!(doubt.to_string().contains("may be the time or an input"), "{doubt}");
}

#[test]
fn true_and_false_are_one_and_zero() {
    assert_eq!(values(&read("t,on\n1,TRUE\n2,False\n3,true\n")), [1.0, 0.0, 1.0]);
    assert_eq!(read("true,guess\n1.5,2\n7,3\n2,4.5\n").names(), ["true", "guess"]);
}
