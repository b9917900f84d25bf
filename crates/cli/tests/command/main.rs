//! Runs the built command on clean, messy and broken files.

mod classify;
mod dynamics;
mod export;
mod fields;
mod fit;
mod forecast;
mod guards;
mod inspect;
mod panels;

use std::process::{Command, Stdio};

/// A scratch folder in which the command runs.
struct Desk(tempfile::TempDir);

impl Desk {
    fn with(files: &[(&str, &str)]) -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| std::fs::write(desk.0.path().join(name), text).unwrap());
        desk
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_echoform"));
        command.args(line.split(' ')).current_dir(&self.0).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Standard output and standard error.
    #[track_caller]
    fn run(&self, line: &str) -> (String, String) {
        let output = self.command(line).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(output.status.success(), "{line}: {err}");
        (out, err)
    }

    #[track_caller]
    fn json(&self, line: &str) -> serde_json::Value {
        serde_json::from_str(&self.run(&format!("{line} --json")).0).unwrap()
    }

    #[track_caller]
    fn assert_refused(&self, line: &str, phrase: &str) {
        let output = self.command(line).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(matches!(output.status.code(), Some(1 | 2)) && output.stdout.is_empty(), "{line}: {message}");
        assert!(message.contains(phrase), "{line}: {message}");
    }
}

/// One column of printed CSV, with NaN for an empty cell.
fn column(csv: &str, at: usize) -> Vec<f64> {
    let number =
        |cell: &str| if cell.trim_matches('"').is_empty() { f64::NAN } else { cell.parse().unwrap() };
    csv.lines().skip(1).map(|line| number(line.split(',').nth(at).unwrap())).collect()
}

/// Erratic, but the same on every run.
fn noise(step: usize) -> f64 {
    ((step * step) as f64 * 12.9898).sin()
}

#[test]
fn help_has_an_example_of_each_command() {
    let desk = Desk::with(&[]);
    let help = desk.run("--help").0;
    let listed = help.lines().skip_while(|&line| line != "Commands:").skip(1);
    let names = Vec::from_iter(
        listed.map_while(|line| line.split_whitespace().next().filter(|&name| name != "help")),
    );
    assert!(names.contains(&"inspect"), "{help}");
    for name in names {
        for line in ["--help".into(), format!("{name} --help")] {
            assert!(desk.run(&line).0.contains(&format!("\n  echoform {name} ")), "{line}");
        }
    }
}
