use super::{Desk, column, noise};

/// Coupled maps on a ring, each with a second channel that trails it. A row is `t`, all of `u`, and all of `v`.
fn ring(sites: usize, steps: usize) -> Vec<String> {
    let names = ["u", "v"].iter().flat_map(|channel| (0..sites).map(move |site| format!(",{channel}{site}")));
    let (mut lines, mut frame) =
        (vec![format!("t{}", String::from_iter(names))], Vec::from_iter((1..=2 * sites).map(noise)));
    for step in 0..steps {
        let mapped = |site: usize| 1.0 - 1.9 * frame[site % sites].powi(2);
        let next =
            (0..sites).map(|site| 0.9 * mapped(site) + 0.05 * (mapped(site + 1) + mapped(site + sites - 1)));
        frame = next.chain((0..sites).map(|site| frame[site] + 0.5 * frame[sites + site])).collect();
        lines.push(format!("{step}{}", String::from_iter(frame.iter().map(|value| format!(",{value}")))));
    }
    lines
}

fn assert_continues(printed: &str, lines: &[String], rows: usize) {
    let truth = [&lines[..1], &lines[1 + rows..]].concat().join("\n");
    assert_eq!(printed.lines().next(), Some(&*lines[0]));
    for at in 0..lines[0].split(',').count() {
        let [printed, truth] = [printed, &truth].map(|csv| column(csv, at));
        assert!(
            printed.len() == 5 && printed.iter().zip(truth).all(|(one, other)| (one - other).abs() < 1e-8),
            "{at}"
        );
    }
}

#[test]
fn a_field_is_forecast_drawn_and_continued_on_a_longer_ring() {
    let (short, long) = (ring(12, 85), ring(30, 15));
    let desk = Desk::with(&[("short.csv", &short[..81].join("\n")), ("long.csv", &long[..11].join("\n"))]);
    let (printed, said) =
        desk.run("forecast short.csv --horizon 5 --lattice ring --mirror even --nodes 30 --save ring.json --plot ring.svg");
    assert_continues(&printed, &short, 80);
    assert!(said.contains("12 sites, from u0, v0 to u11, v11"), "{said}");
    assert!(desk.read("ring.svg").contains("Size of the error"));
    assert_eq!(desk.run("predict ring.json short.csv --horizon 5").0, printed);
    assert_continues(&desk.run("predict ring.json long.csv --horizon 5").0, &long, 10);
    assert_eq!(desk.json("inspect ring.json")["recipe"]["lattice"]["channels"], 2);

    desk.assert_refused("predict ring.json long.csv", "--horizon");
    desk.assert_refused("predict ring.json long.csv --horizon 5 --lattice torus:5x6", "not its kind");
    desk.assert_refused("forecast short.csv --horizon 5 --lattice torus:5x5", "25 sites");
    desk.assert_refused("forecast short.csv --horizon 5 --lattice torus", "ROWSxCOLUMNS");
    desk.assert_refused("forecast short.csv --horizon 5 --lattice ring --season 4", "no effect");
}

#[test]
fn sites_that_are_sorted_as_text_keep_their_places_and_none_may_be_empty() {
    let lines = ring(12, 85);
    let rows = Vec::from_iter(lines.iter().map(|line| Vec::from_iter(line.split(','))));
    let arranged = |order: &[usize]| {
        Vec::from_iter(rows.iter().map(|row| Vec::from_iter(order.iter().map(|&at| row[at])).join(",")))
    };
    let mut order = Vec::from_iter(0..25);
    order.sort_by_key(|&at| rows[0][at]);
    let (sorted, shuffled) = (arranged(&order), arranged(&Vec::from_iter((0..25).map(|at| 7 * at % 25))));
    let holed = String::from_iter(
        lines.iter().enumerate().map(|(row, line)| format!("{line},{}\n", if row == 0 { "u12" } else { "" })),
    );
    let desk = Desk::with(&[
        ("sorted.csv", &sorted[..81].join("\n")),
        ("shuffled.csv", &shuffled[..81].join("\n")),
        ("holed.csv", &holed),
    ]);
    let fit = "forecast sorted.csv --horizon 5 --lattice ring --nodes 30 --save ring.json";
    assert_continues(&desk.run(fit).0, &sorted, 80);
    // A model finds its own sites in any order.
    assert_continues(&desk.run("predict ring.json shuffled.csv --horizon 5").0, &shuffled, 80);
    desk.assert_refused("forecast holed.csv --horizon 5 --lattice ring", "\"u12\" holds no measurements");
}
