//! Each system's scores, and our prediction of it.

use echoform_plot::{Corner, Figure, GREY, Panel, Series, palette};

use super::rows::{Group, Model, Suite};
use super::tables::figure;

/// A panel per table, with every model's score on every system.
pub fn scores(groups: &[Group]) -> Figure {
    Figure::grid(groups.len().min(2), groups.iter().map(score_panel))
}

fn score_panel(group: &Group) -> Panel {
    let mut systems = group.systems();
    if group.suite.is_sample() {
        systems.sort_by(|a, b| a.median(Model::Echoform).total_cmp(&b.median(Model::Echoform)));
    }
    let points = |model: Model| {
        let scores = systems.iter().zip(1..).map(|(system, at)| (f64::from(at), system.median(model)));
        Series::points(scores).label(model.name()).colour(palette(model as usize))
    };
    // Ours is drawn last, on top. The left margin is room for the legend.
    let models: Vec<_> = group.models().collect();
    let panel = |x_label| {
        let count = systems.len() as f64;
        Panel::new(group.name, x_label, group.suite.measure())
            .with_all(models.iter().copied().rev().map(points))
            .x_range(0.5 - 0.25 * count, count + 0.5)
            .legend(Corner::UpperLeft)
            .width(1.8)
    };
    let names = || systems.iter().zip(1..).map(|(system, at)| (f64::from(at), system.name.to_owned()));
    let ranks = || names().step_by(systems.len().div_ceil(8)).map(|(at, _)| (at, at.to_string()));
    match group.suite {
        Suite::Flows => panel("systems, in the order of our score").x_ticks(ranks()),
        Suite::Gilpin => panel("systems, in the order of our score").x_ticks(ranks()).log_y(),
        Suite::Lorenz => panel("sampling interval").x_ticks(names()),
        Suite::Plants => panel("").x_ticks(names()).log_y(),
    }
}

/// A panel per system, with the first channel of our first prediction over the truth.
pub fn predictions(group: &Group) -> Figure {
    let panel = |system: &Group| {
        let row = system.of(Model::Echoform).next()?;
        let (example, score) = (row.example.as_ref()?, figure(row.score.unwrap_or(f64::INFINITY)));
        let line = |values: &[f32]| {
            Series::line(values.iter().enumerate().map(|(at, &y)| ((at * example.stride) as f64, y.into())))
        };
        let title = format!("{}: {score}{}", system.name, if row.stable { "" } else { ", not stable" });
        let lines = [line(&example.truth).colour(GREY), line(&example.prediction).colour(palette(0))];
        Some(Panel::new(title, "steps; the truth is grey", "").with_all(lines).width(1.4))
    };
    let systems = group.systems();
    Figure::grid(systems.len().isqrt().max(1), systems.iter().filter_map(panel))
}
