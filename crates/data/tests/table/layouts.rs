use echoform_data::table::{Decimal, Encoding, Options, Reader};
use proptest::prelude::*;

use crate::{assert_refused, read, read_with, values};

const CLEAN: &str = "day,a,b\n2024-03-13,1234.5,-2\n2024-03-14,7,0.25\n2024-03-15,8,9\n";
const VALUES: [f64; 6] = [1234.5, -2.0, 7.0, 0.25, 8.0, 9.0];

#[test]
fn every_way_of_saving_gives_the_same_table() {
    let german = CLEAN.replace(',', ";").replace('.', ",");
    let texts = [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n\n,,\n"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "   "),
        CLEAN.replace(',', " , "),
        CLEAN.replace("1234.5", "\"$1,234.50\"").replace("-2", "(2)"),
        CLEAN.replace("-2", "−２"),
        CLEAN.replacen('\n', "\n,(kg),%\n", 1),
        CLEAN.trim_end().into(),
        CLEAN.replace("day,a,b", "'day','a','b'\n'days','mV','mV'"),
        CLEAN.replace("day,a,b", "Price,a,b\nTicker,ABC,ABC\nday,,"),
        CLEAN.replace(',', " ").replace("day a b", "# a record\n# day a b"),
        german.replace("1234,5", "1.234,5"),
        format!("sep=;\n{german}"),
        format!("\u{feff}{CLEAN}"),
        format!("Sales, by day\n\nYear,2024\nShop,north\n{CLEAN}Total,1249.5,7.25\nSource: the till\n"),
        format!("```csv\n# exported\n{CLEAN}```\n"),
        ",day,a,b\n0,2024-03-13,1234.5,-2\n1,2024-03-14,7,0.25\n2,2024-03-15,8,9\n".into(),
        "day,a,b\n2024-03-15,8,9\n2024-03-14,7,0.25\n2024-03-13,1234.5,-2\n".into(),
        german,
    ];
    let utf16 = "\u{feff}".encode_utf16().chain(CLEAN.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for text in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        let table = read(&text);
        let found = (values(&table), table.names(), table.future(1));
        let expected = (VALUES.into(), &["a".to_string(), "b".into()][..], Some(vec!["2024-03-16".into()]));
        assert_eq!(found, expected, "{}", String::from_utf8_lossy(&text));
    }
}

#[test]
fn headers_may_be_absent_short_or_numbers() {
    let body = "1234.5,-2\n7,0.25\n8,9\n";
    assert_eq!((values(&read(body)), read(body).names()[1].as_str()), (VALUES.into(), "column 2"));
    assert_eq!(values(&read(format!("My data\n{body}"))), VALUES);
    assert_eq!(read("\"a\",\"b\"\n\"1\",1234.5,-2\n\"2\",7,0.25\n\"3\",8,9\n").names(), ["a", "b"]);
    assert_eq!(read(CLEAN.replace("a,b", "2023,2024")).names(), ["2023", "2024"]);
    assert_eq!(read(CLEAN.replace("day,a,b", ",0,1")).names(), ["0", "1"]);
    assert_eq!(read(CLEAN.replace("a,b", "a,a")).names(), ["a (column 2)", "a (column 3)"]);
}

#[test]
fn comments_are_no_header_unless_they_name_every_column() {
    let table = read("# a record\n#   of (some kind)\n1.5 7 3 9\n2.5 1 4 2\n0.5 3 8 4\n");
    assert_eq!((table.names()[0].as_str(), table.rows()), ("column 1", 3));
}

#[test]
fn a_point_may_group_thousands_in_a_file_with_commas() {
    assert_refused("t,v\n1,998\n2,1.009\n3,1.002\n", &["line 3", "1.009 or 1009"]);
    assert_eq!(values(&read("t,v\n101,2.998\n102,1.009\n103,1.002\n")), [2.998, 1.009, 1.002]);
}

#[test]
fn a_lone_column_keeps_its_decimal_commas() {
    for text in ["level\n12,5\n7,25\n30,5\n", "12,5\n7,25\n30,5\n4\n", "Title\n\nlevel\n12,5\n7,25\n30,5\n"] {
        assert_eq!(values(&read(text))[..3], [12.5, 7.25, 30.5]);
    }
    assert_eq!(values(&read("1,50\n2,25\n3,70\n4,10\n")), [50.0, 25.0, 70.0, 10.0]);
}

#[test]
fn an_ambiguity_names_its_place_and_the_option_that_settles_it() {
    let points = "t;v\n1;1.234\n2;2.500\n3;998\n";
    assert_refused(points, &["line 2, column \"v\"", "`decimal`"]);
    let comma = Options::default().decimal(Decimal::Comma);
    assert_eq!(values(&read_with(points, &comma).unwrap()), [1234.0, 2500.0, 998.0]);

    let pairs = "12,5\n7,25\n30,5\n";
    assert_refused(pairs, &["line 1, column 1", "`decimal` to comma", "`delimiter` to comma"]);
    assert_eq!(values(&read_with(pairs, &comma).unwrap()), [12.5, 7.25, 30.5]);
    assert_eq!(read_with(pairs, &Options::default().delimiter(b',')).unwrap().names().len(), 2);

    assert_refused("level\nabout 3\n4\n5\n", &["line 2", "`header`"]);
    assert_refused(b"d\xe9bit\n3\n4\n", &["line 1", "`encoding`"]);
    let latin = Options::default().encoding(Encoding::for_label(b"latin1").unwrap());
    assert_eq!(read_with(b"d\xe9bit\n3\n4\n", &latin).unwrap().names(), ["débit"]);
}

#[test]
fn a_broken_table_is_refused_at_its_line() {
    for end in ["\n", "\r\n", "\r"] {
        assert_refused(
            CLEAN.replace('7', "x7").replace('\n', &end.repeat(2)),
            &["line 5, column \"a\"", "\"x7\""],
        );
    }
    assert_refused(CLEAN.replace("1234.5", "many"), &["line 2, column \"a\""]);
    assert_refused(CLEAN.replace('7', "inf"), &["line 3", "finite"]);
    assert_refused(CLEAN.replace('7', "7,1"), &["line 3", "4 cells"]);
    assert_refused(CLEAN.replace(",9\n", ""), &["line 4, column \"b\"", "missing"]);
    assert_refused(format!("{CLEAN}{CLEAN}"), &["line 5"]);
    assert_refused("a,b,note\n5,2,x\n3,4,x\n9,1,\"open\n5,6,y\n7,8,z\n", &["line 4", "quote"]);
    assert_refused(format!("a\n1\n{}", "9".repeat(2 << 20)), &["line 3", "1 MiB"]);
    assert_refused(b"PK\x03\x04\0\0", &["not text"]);
    for empty in ["", "\n\n", "a,b\n", "just words\n"] {
        assert_refused(empty, &["no rows"]);
    }
}

#[test]
fn what_is_skipped_is_told() {
    let notes = read(format!("Sales\n{CLEAN}Total,1,2\n")).notes().join("\n");
    assert!(notes.contains("line 1 (\"Sales\")") && notes.contains("line 6 (\"Total\")"), "{notes}");
    assert!(read(CLEAN).notes().is_empty());
}

#[test]
fn a_table_larger_than_the_sample_and_the_memory_is_turned_round() {
    let (rows, wide) = (120_000_u32, ",1".repeat(19));
    let text: String = (0..rows).rev().map(|row| format!("{row},{}{wide}\n", row % 1000)).collect();
    let table = read(text);
    let firsts: Vec<_> = table
        .blocks()
        .flat_map(|block| block.unwrap().values.row(0).iter().copied().collect::<Vec<_>>())
        .collect();
    assert!(firsts.into_iter().eq((0..rows).map(|row| f64::from(row % 1000))));
    assert_eq!(
        (table.tail(5000).unwrap().labels[0].as_str(), table.future(1)),
        ("115000", Some(vec!["120000".into()]))
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), cases: 1000, ..Default::default() })]

    #[test]
    fn no_text_panics_or_gives_a_gap(text in "(([0-9]{1,4}|[,;.\t \"#-]|t|é|NA|Total|2020-0[1-3]|1970 Q[1-9]|1e308){0,6}\n){0,9}") {
        let options = Options::default().fill(echoform_data::table::Fill::Linear);
        if let Ok(table) = read_with(&text, &options) {
            prop_assert!(values(&table).iter().all(|value| value.is_finite()));
            table.future(2);
        }
        if let Ok(reader) = Reader::live(text.as_bytes(), &options, &["t".into()]) {
            let columns = reader.numeric_columns();
            let _ = reader.for_each(&columns, |_, _| Ok::<_, echoform_data::Error>(()));
        }
    }
}
