//! What to know before relying on a forecast.

use echoform::nalgebra::DMatrixView;
use echoform::series::{Outlook, SeriesModel};

/// One sentence for each doubt about this forecast from this history, whose channels have these names.
pub fn cautions(
    model: &SeriesModel,
    outlook: &Outlook,
    names: &[String],
    history: DMatrixView<f64>,
) -> Vec<String> {
    let (report, horizon, mut cautions) = (model.reports()[0], outlook.values.ncols(), Vec::new());
    if report.is_short_for(horizon) {
        cautions.push(format!(
            "caution: the backtest is too short to vouch for this forecast and its intervals: it has {} steps, and looks {} of the {horizon} ahead",
            report.backtest_steps, report.backtest_lead.min(horizon)
        ));
    }
    let begins = |row| history.row(row).iter().position(|value| !value.is_nan()).unwrap_or(0);
    if let Some(late) = (0..names.len()).max_by_key(|&row| begins(row))
        && (0..names.len()).any(|row| begins(row) < begins(late))
    {
        cautions.push(format!(
            "{} lacks the first {} steps, so no column's are used; forecast the others without it to use them",
            names[late],
            begins(late)
        ));
    }
    if outlook.diverged > 0 {
        cautions.push(format!("{} of the reservoirs diverged, and were left out", outlook.diverged));
    }
    for (row, name) in names.iter().enumerate() {
        let last = history.row(row).iter().rposition(|value| !value.is_nan());
        if outlook.outliers.iter().any(|outlier| (outlier.channel, Some(outlier.step)) == (row, last)) {
            cautions.push(format!(
                "{name}: the last value is set aside, but the intervals also cover its being real"
            ));
        }
        if outlook.dropped[row] > 0.0 {
            let share = 100.0 * outlook.dropped[row];
            cautions
                .push(format!("{name}: {share:.0}% of the model left the plausible range, and was dropped"));
        }
        if outlook.floored[row] {
            cautions.push(format!("{name}: the forecast stops at 0, since no value so far is negative"));
        }
    }
    cautions
}
