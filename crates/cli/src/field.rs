//! Forecasting a field: the `--lattice` option.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use echoform::file::{NamedModel, Names};
use echoform::linalg::first_non_finite;
use echoform::nalgebra::DMatrix;
use echoform::symmetry::Action;
use echoform::{Error, Lattice, LatticeForecaster};
use echoform_data::table::Table;
use echoform_plot::{Figure, Panel};
use indexmap::IndexMap;

use crate::chart;
use crate::familiar::check_table_step;
use crate::forecast::Show;
use crate::input::{Format, chosen, in_file, names_of};
use crate::output::{list, note};
use crate::printer::print_future;
use crate::search::Search;

/// The options that a field has no use for.
pub const UNREAD: [&str; 7] = ["id", "inputs", "season", "level", "trust_all", "budget", "symmetry"];
const NODES: usize = 1000;

#[derive(clap::Args)]
#[command(next_help_heading = "Fields")]
pub struct Layout {
    /// Take the columns as sites that all obey one law: ring, line, torus:ROWSxCOLUMNS or rectangle:ROWSxCOLUMNS, row
    /// by row. With a size, as in ring:40, further columns are further channels of each site
    #[arg(long, value_name = "SHAPE", value_parser = shape)]
    pub lattice: Option<Shape>,
    /// The law also holds in a mirror, with the values as they are (even) or negated (odd)
    #[arg(long, value_name = "HOW", value_parser = ["even", "odd"], requires = "lattice")]
    mirror: Option<String>,
}

#[derive(Clone)]
pub struct Shape {
    lattice: Lattice,
    sites: Option<usize>,
}

pub fn shape(text: &str) -> Result<Shape, &'static str> {
    let (name, size) = text.split_once(':').unwrap_or((text, ""));
    let sides = size
        .split_terminator(['x', 'X', '×'])
        .map(|side| side.parse().ok().filter(|side| (1..=100_000).contains(side)));
    let sides: Option<Vec<usize>> = sides.collect();
    let lattice = match (name, sides.as_deref()) {
        ("ring", Some([] | [_])) => Lattice::ring(),
        ("line", Some([] | [_])) => Lattice::line(),
        ("torus", Some(&[rows, columns])) => Lattice::torus(rows, columns),
        ("rectangle", Some(&[rows, columns])) => Lattice::rectangle(rows, columns),
        _ => {
            return Err(
                "it must be ring, line, ring:SITES, line:SITES, torus:ROWSxCOLUMNS or rectangle:ROWSxCOLUMNS",
            );
        }
    };
    Ok(Shape { lattice, sites: sides.and_then(|sides| sides.into_iter().reduce(|all, side| all * side)) })
}

fn stem(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphabetic()).collect()
}

/// The columns of each stem of names such as u0, u1, …, v0, v1, …, in the order of their sites.
fn channels_by_name(names: &[String]) -> IndexMap<String, Vec<usize>> {
    let mut stems = IndexMap::<_, Vec<_>>::new();
    names.iter().enumerate().for_each(|(column, name)| stems.entry(stem(name)).or_default().push(column));
    // A pivot table sorts its columns as text, with u10 before u2.
    for columns in stems.values_mut().filter(|_| !names.iter().any(|name| name.contains(['.', '-']))) {
        let numbers = |&column: &usize| {
            Vec::from_iter(
                names[column].split(|letter: char| !letter.is_ascii_digit()).flat_map(str::parse::<u64>),
            )
        };
        if columns.is_sorted_by_key(|&column| &names[column]) {
            columns.sort_by_cached_key(numbers);
        }
    }
    stems
}

/// A table of frames.
pub struct Field {
    table: Table,
    /// For each value of a frame, its column in the table.
    order: Vec<usize>,
    channels: usize,
    frames: DMatrix<f64>,
}

impl Field {
    /// `channels` gives those of a site from the number of columns, if it can. If the table has just the `known`
    /// columns, a frame has their order.
    fn read(
        &Request { file: path, columns, format, .. }: &Request,
        known: &[String],
        channels: impl Fn(usize) -> Result<Option<usize>>,
    ) -> Result<Self> {
        let table = format.table(path, columns, |reader| {
            let sites = chosen(reader, columns, &[])?;
            let own = sites.first().map(|&first| reader.name(first)).transpose()?.map(|name| stem(&name));
            // The neighbours of a site that is left out would pass for each other's.
            let lost =
                reader.others(&sites).into_iter().find(|name| columns.is_empty() && Some(stem(name)) == own);
            lost.map_or(Ok(sites), |name| {
                bail!("the site {name:?} holds no measurements; mend it, or give --columns")
            })
        })?;
        let (names, values) = (table.names(), table.values()?);
        if let Some((column, row)) = first_non_finite(values.as_view()) {
            let gap = format!("{} has no value in row {}", names[column], row + 1);
            bail!("{}: {gap}, but a field must be whole; give --fill linear", path.display());
        }
        let stems = channels_by_name(names);
        let named = stems
            .values()
            .all(|columns| columns.len() >= 3 && columns.len() == stems[0].len())
            .then_some(stems.len());
        let channels = channels(names.len()).map_err(in_file(path))?.or(named).unwrap_or(1);
        let places: IndexMap<_, _> = names.iter().zip(0..).collect();
        let as_known: Option<Vec<usize>> = known.iter().map(|name| places.get(name).copied()).collect();
        let by_stem =
            |at: usize| if named == Some(channels) { stems[at % channels][at / channels] } else { at };
        let order = as_known
            .filter(|order| order.len() == names.len())
            .unwrap_or_else(|| (0..names.len()).map(by_stem).collect());
        let (first, last) =
            (&order[..channels.min(order.len())], &order[order.len().saturating_sub(channels)..]);
        let [first, last] =
            [first, last].map(|site| list(&Vec::from_iter(site.iter().map(|&column| names[column].clone()))));
        note(format_args!("{} sites, from {first} to {last}: {} rows", names.len() / channels, table.rows()));
        Ok(Self { frames: values.select_rows(&order), table, order, channels })
    }

    fn print_forecast(&self, model: &LatticeForecaster, horizon: usize, json: bool) -> Result<()> {
        let mut in_table = Vec::from_iter(0..self.order.len());
        in_table.sort_by_key(|&at| self.order[at]);
        let future = model.forecast(&self.frames, horizon)?.select_rows(&in_table);
        print_future(&self.table, self.table.names(), &future, json)
    }

    /// The step from which a figure shows the last rows.
    fn drawn_from(&self, horizon: usize) -> usize {
        self.frames.ncols() - horizon.min(self.frames.ncols().div_ceil(4))
    }

    /// The first channel of the last rows beside their forecast: of every site, or on a grid of its middle row.
    fn draw(&self, path: &Path, model: &LatticeForecaster, origin: usize) -> Result<()> {
        let truth = self.frames.columns_range(origin..);
        let future = match model.forecast(self.frames.columns(0, origin), truth.ncols()) {
            Err(Error::Diverged { valid, .. }) => valid,
            other => other?,
        };
        let grid = model.lattice().shape();
        let [rows, sites] = grid.unwrap_or([1, self.order.len() / self.channels]);
        let row = |site: usize| (rows / 2 * sites + site) * self.channels;
        let label = if grid.is_some() { format!("column, in row {}", rows / 2 + 1) } else { "site".into() };
        let axes = |title: &str| {
            Panel::new(title, "steps ahead", &label)
                .x_range(0.0, truth.ncols() as f64)
                .y_range(0.0, sites as f64)
        };
        let forecast = |step: usize, site| future.get((row(site), step)).copied().unwrap_or(f64::NAN);
        let figure =
            Figure::space_time([truth.ncols(), sites], |step, site| truth[(row(site), step)], forecast, axes);
        chart::save(path, &figure)
    }
}

/// What `forecast` and `predict` are asked for.
pub struct Request<'a> {
    pub file: &'a Path,
    pub columns: &'a [String],
    pub format: &'a Format,
    pub show: &'a Show,
}

impl Request<'_> {
    pub fn fit(
        &self,
        layout: &Layout,
        shape: &Shape,
        search: &Search,
        horizon: usize,
        save: Option<&Path>,
    ) -> Result<()> {
        let channels = |columns: usize| {
            let whole = shape.sites.is_none_or(|sites| columns.is_multiple_of(sites));
            ensure!(
                whole,
                "it has {columns} columns of values, which is no multiple of the lattice's {} sites",
                shape.sites.unwrap_or(1)
            );
            Ok(shape.sites.map(|sites| columns / sites))
        };
        let field = Field::read(self, &[], channels)?;
        let mut lattice = shape.lattice.clone().channels(field.channels);
        for (axis, mirror) in (0..lattice.axes()).zip(layout.mirror.iter().cycle()) {
            lattice = lattice.reflection(
                axis,
                Action::flip(field.channels, (0..field.channels).filter(|_| mirror == "odd"))?,
            )?;
        }
        let model = lattice.spec(search.nodes.unwrap_or(NODES)).seed(search.seed).fit(&field.frames)?;
        model.report().into_iter().for_each(note);
        if let Some(path) = save {
            let names = Vec::from_iter(field.order.iter().map(|&column| field.table.names()[column].clone()));
            NamedModel::new(model.clone(), names_of(&field.table, &names, &names)).save(path)?;
        }
        if let Some(path) = &self.show.plot {
            // The figure must show rows that its model has not seen.
            let (origin, mut spec) = (field.drawn_from(horizon), model.spec().clone());
            (spec.noise, spec.penalty) = (None, None);
            field.draw(
                path,
                &spec
                    .fit(field.frames.columns(0, origin))
                    .context("too few rows are left to draw a backtest")?,
                origin,
            )?;
        }
        field.print_forecast(&model, horizon, self.show.json)
    }

    /// On the lattice of the model, or on one of this `shape`.
    pub fn predict(
        &self,
        model: &LatticeForecaster,
        names: &Names,
        shape: Option<&Shape>,
        horizon: usize,
    ) -> Result<()> {
        let (own, channels) = (model.lattice(), model.lattice().site_channels());
        let alike = |other: &Lattice| (other.is_periodic(), other.axes()) == (own.is_periodic(), own.axes());
        ensure!(
            shape.is_none_or(|shape| alike(&shape.lattice)),
            "--lattice may change the size of the model's lattice, but not its kind"
        );
        let resized = shape
            .and_then(|shape| shape.lattice.shape())
            .map(|[rows, columns]| model.resized(rows, columns))
            .transpose()?;
        let model = resized.as_ref().unwrap_or(model);
        let field = Field::read(self, &names.inputs, |_| Ok(Some(channels)))?;
        check_table_step(names, &field.table).map_err(in_file(self.file))?;
        if let Some(path) = &self.show.plot {
            field.draw(path, model, field.drawn_from(horizon))?;
        }
        field.print_forecast(model, horizon, self.show.json)
    }
}
