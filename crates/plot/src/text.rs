//! Labels and numbers as they are printed.

/// XML has no escape for control characters.
pub(crate) fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}

/// `value` without the digits that are noise beside `span`.
pub(crate) fn number(value: f64, span: f64) -> String {
    if value.abs() < 1e-6 * span {
        return "0".into();
    }
    let digits = ((value.abs() / span).log10() + 4.0).clamp(0.0, 15.0) as usize;
    let rounded: f64 = format!("{value:.digits$e}").parse().unwrap_or(value);
    if (1e-3..1e6).contains(&rounded.abs()) { rounded.to_string() } else { format!("{rounded:e}") }
}
