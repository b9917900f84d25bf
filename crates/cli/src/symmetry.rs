//! The `--symmetry` option.

use anyhow::{Result, anyhow, bail, ensure};
use echoform::nalgebra::{DMatrix, DMatrixView};
use echoform::symmetry::{Action, Discovery, Symmetry, Verdict};

use crate::output::{list, note};

#[derive(clap::Args)]
#[command(next_help_heading = "Tuning")]
pub struct Rules {
    /// A change that leaves the system as it is, which the model then obeys exactly: flip:x,y negates columns,
    /// swap:a,b exchanges two, and cycle:a,b,c moves each one place on. With no names it takes all. Join parts of
    /// one change with +, and repeat the option for several. `auto` tests candidates on the data
    #[arg(long, value_name = "RULE")]
    symmetry: Vec<String>,
}

impl Rules {
    /// For a model that continues a series with these channels.
    pub fn of_series(&self, names: &[String], series: DMatrixView<f64>) -> Result<Option<Symmetry>> {
        if self.is_auto() {
            let [series] = without_gaps([series]);
            let verdicts = Discovery::default()
                .of_series(&series, Discovery::candidates(names.len())?)
                .map_err(in_discovery)?;
            return Ok(found(&verdicts, [names, &[]]));
        }
        self.declared(names, |action| Ok((action.clone(), action)))
    }

    /// For a regression. The `names` are those of the inputs and then of the targets.
    pub fn of_mapping(
        &self,
        names: &[String],
        inputs: DMatrixView<f64>,
        targets: DMatrixView<f64>,
    ) -> Result<Option<Symmetry>> {
        let (count, outputs) = (inputs.nrows(), targets.nrows());
        if self.is_auto() {
            let [inputs, targets] = without_gaps([inputs.as_view(), targets.as_view()]);
            let verdicts = Discovery::default()
                .of_mapping(&inputs, &targets, Discovery::candidate_pairs(count, outputs)?)
                .map_err(in_discovery)?;
            return Ok(found(&verdicts, [&names[..count], &names[count..]]));
        }
        self.declared(names, |action| {
            let (input, output) = action.sources().split_at(count);
            ensure!(input.iter().all(|source| source.0 < count), "it exchanges an input with a target");
            Ok((
                Action::new(input.to_vec())?,
                Action::new(output.iter().map(|&(source, negated)| (source - count, negated)))?,
            ))
        })
    }

    /// For a classifier, whose classes stay as they are.
    pub fn of_classes(&self, names: &[String], classes: usize) -> Result<Option<Symmetry>> {
        ensure!(!self.is_auto(), "--symmetry auto is for forecast and fit; give classify the rule itself");
        self.declared(names, |action| Ok((action, Action::identity(classes)?)))
    }

    fn is_auto(&self) -> bool {
        self.symmetry == ["auto"]
    }

    fn declared(
        &self,
        names: &[String],
        pair: impl Fn(Action) -> Result<(Action, Action)>,
    ) -> Result<Option<Symmetry>> {
        let generator = |rule: &String| {
            let whole = rule.split('+').try_fold(Action::identity(names.len())?, |whole, part| {
                anyhow::Ok(whole.then(&parse(part, names)?)?)
            });
            whole.and_then(&pair).map_err(|error| anyhow!("--symmetry {rule}: {error}"))
        };
        let generators = self.symmetry.iter().map(generator).collect::<Result<Vec<_>>>()?;
        Ok((!generators.is_empty()).then(|| Symmetry::new(generators)).transpose()?)
    }
}

fn in_discovery(error: echoform::Error) -> anyhow::Error {
    anyhow!("--symmetry auto: {error}")
}

/// Discovery takes no gaps, so they are closed up. A symmetry must also hold by the median error, which seams do not move.
fn without_gaps<const N: usize>(parts: [DMatrixView<f64>; N]) -> [DMatrix<f64>; N] {
    let is_whole =
        |&step: &usize| parts.iter().all(|part| !part.column(step).iter().any(|value| value.is_nan()));
    let steps: Vec<_> = (0..parts[0].ncols()).filter(is_whole).collect();
    parts.map(|part| part.select_columns(&steps))
}

fn parse(part: &str, names: &[String]) -> Result<Action> {
    let (verb, listed) = part.split_once(':').unwrap_or((part, ""));
    let mut channels = Vec::new();
    for name in listed.split_terminator(',').map(str::trim) {
        let alike = || names.iter().position(|own| own.to_lowercase() == name.to_lowercase());
        let channel = names.iter().position(|own| own == name).or_else(alike);
        let channel =
            channel.ok_or_else(|| anyhow!("{name:?} is not among the model's columns: {}", list(names)))?;
        ensure!(!channels.contains(&channel), "{name:?} is named twice");
        channels.push(channel);
    }
    if channels.is_empty() {
        channels.extend(0..names.len());
    }
    match (verb, channels.len()) {
        ("flip", _) => Ok(Action::flip(names.len(), channels)?),
        ("swap", 2) | ("cycle", 2..) => {
            let mut sources: Vec<_> = (0..names.len()).collect();
            channels.iter().zip(channels.iter().cycle().skip(1)).for_each(|(&from, &to)| sources[to] = from);
            Ok(Action::permutation(sources)?)
        }
        _ => bail!("a rule is flip:A,B,…, swap:A,B or cycle:A,B,…, or else `auto` alone"),
    }
}

/// The group of the candidates that hold, which it tells the user.
fn found(verdicts: &[Verdict], names: [&[String]; 2]) -> Option<Symmetry> {
    let group = Symmetry::from_verdicts(verdicts);
    for (input, output) in group.iter().flat_map(Symmetry::generators) {
        let changes = [input, output].into_iter().zip(names).flat_map(|(action, names)| {
            let moved =
                names.iter().zip(action.sources()).enumerate().filter(|(at, pair)| *pair.1 != (*at, false));
            moved.map(|(_, (name, &(source, negated)))| {
                format!("{name} → {}{}", if negated { "-" } else { "" }, names[source])
            })
        });
        note(format_args!("symmetry found: {}", list(&changes.collect::<Vec<_>>())));
    }
    if group.is_none() {
        note("no symmetry found");
    }
    group
}
