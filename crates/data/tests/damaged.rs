//! Damaged files are refused or give finite numbers, with NaN only for gaps that are stepped over. For a longer search, set `PROPTEST_CASES` and `PROPTEST_RNG_SEED`.

use echoform_data::table::{Decimal, Fill, LongForm, Options, Panel, PanelForm, Reader, Series};
use echoform_data::{Error, Sequences};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

const TABLES: &[&str] = &[
    "date,a,b\n2024-01-29,1,2.5\n2024-01-30,3,NA\n2024-01-31,4,1e3\n2024-02-02,5,6\n",
    "Title\n\nquarter;sales\n2024 Q3;1.250,5\n2024 Q2;990\n2024 Q1;(875,25)\nTotal;3\n",
    "sep=|\nday|time|\"x y\"\n31.01.2024|23:30|$1\n01.02.2024|00:00|12%\n01.02.2024|00:30|12-\n",
    "year month v\n1999 11 1\n1999 12 2\n2000 1 3\n2000 3 4\n",
    "t\tv\ns\tm\n0.5\t1\n1.0\t2\n1.5\t3\n2.5\t4\n",
    "when,v\n2024-03-31T01:00:00+01:00,1\n2024-03-31T03:00:00+02:00,2\n2024-03-31T04:00:00+02:00,3\n",
    "week,v\n2024-W51,1\n2024-W52,2\n2025-W01,3\n",
    "month,v\nNov-23,1\nDec-23,2\nJan-24,3\n",
    "1/30/2024,1\n1/31/2024,2\n2/1/2024,3\n2/2/2024,3\n2/5/2024,3\n",
    "1\n2\n3\n",
    "store,week,v\nA,1,5\nA,2,6\nA,3,2\nB,1,5\nB,2,7\nB,3,1\n",
    "#YY MM DD hh v\n#yr mo dy hr m\n2024 03 01 23 1\n2024 03 01 24 2\n2024 03 04 01 7\n",
    "1 0.5 2 3 4 5 6 7 8\n2 0.5 2 3 4 5 6 7 NaN\n",
    "id,label,time,x,y\na,ann,0,1,2\na,ann,1,3,\nb,bob,0,5,6\nb,bob,1,7,8\na,ann,2,1,1\n",
    "case,class,dim_id,step,value\n1,u,0,0,1\n1,u,1,0,2\n1,u,0,1,3\n1,u,1,1,4\n2,v,0,0,5\n2,v,1,0,6\n",
    "unique_id,ds,y,offer\nb,2,7,no\na,1,3,no\na,2,9,yes\na,3,,yes\nb,1,8,yes\nb,3,,no\na,4,,no\nb,4,,no\n",
    "day,sold,price,feast\n2024-12-23,5,1.5,\n2024-12-24,9,1.5,Eve\n2024-12-26,4,2,\n2024-12-27,6,2,Eve\n2024-12-28,,1,\n2024-12-29,,2,New\n",
    "site;item;month;v\nA;1;2024-02;1,5\nA;2;2024-02;2,5\nA;1;2024-01;3\nA;2;2024-01;4\nB;1;2024-04;5\nB;1;2024-01;6\nB;1;2024-02;7\n",
];
const SETS: &[&str] = &[
    "@timeStamps true\n@classLabel false\n@data\n(1,5),(2,6),(4,1):(1,3),(2,?),(4,2)\n",
    "# note\n@dimensions 2\n@equalLength true\n@seriesLength 3\n@classLabel true a 1\n@data\n1,2,3:4,5,6:a\n1,?,3:4,5,6:1.0\n",
    "@univariate true\n@missing false\n@equalLength false\n@classLabel true up down\n@data\n3,2,1:down\n1,2,NaN:up\n",
    "@timeStamps true\n@targetLabel true\n@data\n(2024-01-01 00:00,5),(2024-01-01 02:00,6),(2024-01-01 01:00,1):0.5\n(3,1),(1,2):-2\n",
];
/// Split at `~`.
const SCRAPS: &str = "\n~\r~,~;~:~\t~ ~\"~.~-~+~/~(~#~?~0~1~9~31~9999~-9999~0000~e308~e-320~1e308~-1e308~inf~NaN~\
    9223372036854775807~99999999999999999999~\0~é~\u{a0}~−~\u{feff}~Q4~W53~T~Z~%~@data~@dimensions 0~@seriesLength 0";

/// One of the originals, in which stretches are replaced by scraps, raw bytes or other stretches.
fn damaged(originals: &'static [&str]) -> impl Strategy<Value = Vec<u8>> {
    let edit = (any::<Index>(), select(&[0, 0, 1, 1, 2, 4, 12, 60][..]), any::<Index>(), 0..8);
    (select(originals), vec(edit, 0..5)).prop_map(|(original, edits)| {
        let (mut bytes, scraps) = (original.as_bytes().to_vec(), Vec::from_iter(SCRAPS.split('~')));
        for (at, cut, which, kind) in edits {
            let new = match kind {
                0 => vec![which.index(256) as u8],
                1 => original.as_bytes()[which.index(original.len())..].to_vec(),
                2 => Vec::new(),
                _ => which.get(&scraps).as_bytes().to_vec(),
            };
            let at = at.index(bytes.len() + 1);
            bytes.splice(at..bytes.len().min(at + cut), new);
        }
        bytes
    })
}

fn seldom<T: Clone + std::fmt::Debug>(choices: &'static [T]) -> impl Strategy<Value = Option<T>> {
    option::weighted(0.1, select(choices))
}

prop_compose! {
    fn options()(
        fill in option::weighted(0.7, select(&[Fill::Linear, Fill::Previous, Fill::Zero, Fill::Skip, Fill::Drop][..])),
        (delimiter, decimal) in (seldom(b",; \t\n\"\0\xff"), seldom(&[Decimal::Point, Decimal::Comma])),
        (header, time) in (seldom(&[0, 1, 3, usize::MAX]), seldom(&["none", "", "0", "1", "2", "t", "1,2", "2,1,3"])),
        date_format in seldom(&["", "%", "%Y", "%d.%m.%Y", "%Y-%m-%d", "%s", "%999Y"]),
    ) -> Options {
        let mut options = Options::default();
        (options.fill, options.delimiter, options.decimal, options.header) = (fill, delimiter, decimal, header);
        (options.time, options.date_format) = (time.map(String::from), date_format.map(String::from));
        options
    }
}

prop_compose! {
    fn forms()(
        (id, horizon, latest) in (seldom(&["1", "1,2", "2", ""]), 0..4_usize, seldom(&[0, 1, 2, usize::MAX])),
        (column, input) in (seldom(&["2", "3", "4"]), seldom(&["3", "4", "offer=yes", "feast=*", "="])),
    ) -> PanelForm {
        let mut form = PanelForm::default().horizon(horizon).columns(Vec::from_iter(column.map(String::from)));
        (form.id, form.latest, form.inputs) = (id.map(String::from), latest, input.map(|name| vec![name.into()]));
        form
    }
}

/// Whether all parts of each series have the sizes that the panel's names promise.
fn is_aligned(panel: &Panel, horizon: usize) -> bool {
    let is_sound = |Series { id, values, known, labels, lines, future, .. }: &Series| {
        [id.len(), values.nrows(), known.nrows()]
            == [panel.ids.len(), panel.targets.len(), panel.inputs.len()]
            && !values.is_empty()
            && [labels.len(), lines.len()] == [values.ncols(); 2]
            && (values.ncols()..=values.ncols() + horizon).contains(&known.ncols())
            && [0, horizon].contains(&future.len())
            && !values.iter().chain(known).any(|value| value.is_infinite())
    };
    !panel.series.is_empty() && !panel.targets.is_empty() && panel.series.iter().all(is_sound)
}

fn is_finite<'a>(values: impl IntoIterator<Item = &'a f64>) -> bool {
    values.into_iter().all(|value| value.is_finite())
}

fn is_whole(Sequences { set, ids, .. }: &Sequences) -> bool {
    let is_sound = |one: &nalgebra::DMatrix<f64>| {
        !one.is_empty() && one.nrows() == set.sequences[0].nrows() && is_finite(one)
    };
    set.sequences.iter().all(is_sound)
        && [set.labels.len(), ids.len()] == [set.sequences.len(); 2]
        && set.labels.iter().all(|&label| label < set.classes.len())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Default::default() })]

    #[test]
    fn tables(bytes in damaged(TABLES), options in options()) {
        let text = String::from_utf8_lossy(&bytes);
        let is_sound = |values: &[f64]| is_finite(values.iter().filter(|value| !(value.is_nan() && matches!(options.fill, None | Some(Fill::Skip)))));
        if let Ok(reader) = Reader::new(&bytes[..], &options, &[]) {
            let columns = reader.numeric_columns();
            if let Ok(table) = reader.into_table(&columns) {
                prop_assert!(table.rows() > 0 && is_sound(table.values()?.as_slice()), "{text:?}");
                prop_assert!(table.future(3).is_none_or(|labels| labels.len() == 3), "{text:?}");
            }
        }
        if let Ok(reader) = Reader::live(&bytes[..], &options, &[]) {
            let (columns, mut finite) = (reader.numeric_columns(), true);
            let _ = reader.for_each::<Error>(&columns, |_, values| {
                finite &= is_sound(values);
                Ok(())
            });
            prop_assert!(finite, "{text:?}");
        }
        prop_assert!(LongForm::default().read(&bytes[..], &options).iter().all(is_whole), "{text:?}");
    }

    #[test]
    fn panels(bytes in damaged(TABLES), options in options(), form in forms()) {
        let text = String::from_utf8_lossy(&bytes);
        let panel = form.read(&bytes[..], &options).and_then(|panel| panel.known_for(form.horizon));
        prop_assert!(panel.iter().all(|panel| is_aligned(panel, form.horizon)), "{text:?}");
        let mut whole = true;
        let _ = form.stream::<_, Error>(&bytes[..], &options, Ok, |panel, _, id, row| {
            whole &= [id.len(), row.values.len()] == [panel.ids.len(), panel.targets.len()];
            Ok(())
        });
        prop_assert!(whole, "{text:?}");
    }

    #[test]
    fn ts_files(bytes in damaged(SETS), options in options()) {
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, &bytes)?;
        prop_assert!(Sequences::read_ts(&file, &options).iter().all(is_whole), "{:?}", String::from_utf8_lossy(&bytes));
    }
}
