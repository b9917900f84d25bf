//! Saving and loading. `file/kinds.md` has the format.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::channel::{Channel, Method};
use super::collection::Collection;
use super::direct::Direct;
use super::effects::Effect;
use super::lags::Lags;
use super::member::{Member, Reader};
use super::model::SeriesModel;
use super::smoother::Smoother;
use super::treatment::Treatment;
use super::window::{MAX_KNOWN, check_horizon};
use crate::Result;
use crate::error::{check_size, require};
use crate::esn::ForecasterFile;
use crate::file::{Stored, save_and_load};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SeriesFile {
    horizon: usize,
    members: Vec<MemberFile>,
    channels: Vec<Channel>,
    #[serde(default)]
    trust_all: bool,
    #[serde(default)]
    failures: Vec<String>,
    #[serde(default)]
    known_inputs: usize,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    effects: Vec<Option<Effect>>,
    /// Within a collection, that holds them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    direct: Vec<Direct>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct MemberFile {
    treatment: Treatment,
    smoothers: Vec<Smoother>,
    reservoirs: Vec<ForecasterFile>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    readers: Vec<ReaderFile>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    lags: Vec<Lags>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ReaderFile {
    /// A place in the file's list of direct readouts.
    direct: usize,
    unit: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct CollectionFile {
    horizon: usize,
    ids: Vec<Vec<String>>,
    direct: Vec<Direct>,
    series: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Entry {
    Model(SeriesFile),
    Failure(String),
}

/// The direct readouts of a file, each written once however many members read it.
#[derive(Default)]
struct Shelf {
    places: HashMap<*const Direct, usize>,
    direct: Vec<Direct>,
}

impl Shelf {
    fn reader(&mut self, Reader { direct, unit }: &Reader) -> ReaderFile {
        let place = self.places.entry(Arc::as_ptr(direct)).or_insert_with(|| {
            self.direct.push(Direct::clone(direct));
            self.direct.len() - 1
        });
        ReaderFile { direct: *place, unit: *unit }
    }

    fn restore(direct: Vec<Direct>) -> Result<Vec<Arc<Direct>>> {
        direct.into_iter().map(|direct| direct.validate().map(|()| direct.into())).collect()
    }
}

impl MemberFile {
    fn new(member: &Member, shelf: &mut Shelf) -> Result<Self> {
        let reservoirs =
            member.reservoirs.iter().map(|model| ForecasterFile::new(model, None)).collect::<Result<_>>()?;
        let readers = member.readers.iter().map(|reader| shelf.reader(reader)).collect();
        Ok(Self {
            treatment: member.treatment,
            smoothers: member.smoothers.clone(),
            reservoirs,
            readers,
            lags: member.lags.clone(),
        })
    }

    fn restore(self, channels: usize, shelf: &[Arc<Direct>]) -> Result<Member> {
        check_size("the number of smoothers", channels, self.smoothers.len())?;
        self.smoothers.iter().try_for_each(Smoother::validate)?;
        let restore = |file: ForecasterFile| {
            let model = file.restore()?.0;
            check_size("a reservoir's number of channels", channels, model.channels()).map(|()| model)
        };
        let reservoirs: Vec<_> = self.reservoirs.into_iter().map(restore).collect::<Result<_>>()?;
        let readers = if self.readers.is_empty() || !reservoirs.is_empty() { 0 } else { channels };
        check_size("the number of readers", readers, self.readers.len())?;
        check_size(
            "the number of regressions on lags",
            if self.lags.is_empty() { 0 } else { channels },
            self.lags.len(),
        )?;
        self.lags.iter().try_for_each(Lags::validate)?;
        let restore = |ReaderFile { direct, unit }| {
            require(
                direct < shelf.len(),
                "a reader's place",
                direct as f64,
                "in the list of direct readouts",
            )?;
            require(unit > 0.0, "a reader's unit", unit, "above 0")?;
            Ok(Reader { direct: shelf[direct].clone(), unit })
        };
        let readers = self.readers.into_iter().map(restore).collect::<Result<_>>()?;
        Ok(Member {
            treatment: self.treatment,
            smoothers: self.smoothers,
            reservoirs,
            readers,
            lags: self.lags,
        })
    }
}

impl SeriesFile {
    fn new(model: &SeriesModel, shelf: &mut Shelf) -> Result<Self> {
        Ok(Self {
            horizon: model.horizon,
            members: model
                .members
                .iter()
                .map(|member| MemberFile::new(member, shelf))
                .collect::<Result<_>>()?,
            channels: model.channels.clone(),
            trust_all: model.trust_all,
            failures: model.failures.clone(),
            known_inputs: model.known_inputs,
            effects: model.effects.clone(),
            direct: Vec::new(),
        })
    }

    fn restore(self, shelf: &[Arc<Direct>]) -> Result<SeriesModel> {
        let Self { horizon, members, channels, trust_all, failures, known_inputs, effects, direct } = self;
        require(!channels.is_empty(), "the number of channels", 0.0, "at least 1")?;
        check_horizon(horizon, channels.len())?;
        check_size("the number of a collection's direct readouts within one series", 0, direct.len())?;
        for Channel { report, weights, spread, .. } in &channels {
            check_size("the number of weights", members.len(), weights.len())?;
            let sum: f64 = weights.iter().sum();
            let shares = weights.iter().all(|&weight| weight >= 0.0) && (sum - 1.0).abs() < 1e-9;
            require(
                shares || report.method != Method::Blend,
                "the sum of a blend's weights",
                sum,
                "1, with none negative",
            )?;
            require(report.season != Some(0), "season", 0.0, "at least 1")?;
            spread.validate()?;
        }
        require(known_inputs <= MAX_KNOWN, "the number of known inputs", known_inputs as f64, "at most 500")?;
        check_size(
            "the number of effects",
            if known_inputs > 0 { channels.len() } else { 0 },
            effects.len(),
        )?;
        effects.iter().flatten().try_for_each(|effect| effect.validate(known_inputs))?;
        let members =
            members.into_iter().map(|member| member.restore(channels.len(), shelf)).collect::<Result<_>>()?;
        Ok(SeriesModel { horizon, members, channels, known_inputs, effects, trust_all, failures })
    }
}

impl Stored for SeriesModel {
    const KIND: &'static str = "series";
    type File = SeriesFile;

    fn to_file(&self) -> Result<impl Serialize> {
        let mut shelf = Shelf::default();
        let file = SeriesFile::new(self, &mut shelf)?;
        Ok(SeriesFile { direct: shelf.direct, ..file })
    }

    fn from_file(mut file: Self::File) -> Result<Self> {
        let shelf = Shelf::restore(std::mem::take(&mut file.direct))?;
        file.restore(&shelf)
    }
}

impl Stored for Collection {
    const KIND: &'static str = "series_collection";
    type File = CollectionFile;

    fn to_file(&self) -> Result<impl Serialize> {
        let mut shelf = Shelf::default();
        let entry = |model: &Result<SeriesModel, String>| match model {
            Ok(model) => SeriesFile::new(model, &mut shelf).map(Entry::Model),
            Err(reason) => Ok(Entry::Failure(reason.clone())),
        };
        let series = self.models.iter().map(entry).collect::<Result<_>>()?;
        Ok(CollectionFile { horizon: self.horizon, ids: self.ids.clone(), direct: shelf.direct, series })
    }

    fn from_file(CollectionFile { horizon, ids, direct, series }: Self::File) -> Result<Self> {
        check_horizon(horizon, 1)?;
        let shelf = Shelf::restore(direct)?;
        let model = |entry| match entry {
            Entry::Model(file) => file.restore(&shelf).map(Ok),
            Entry::Failure(reason) => Ok(Err(reason)),
        };
        let models = series.into_iter().map(model).collect::<Result<_>>()?;
        let collection = Self { horizon, models, ids: Vec::new() };
        if ids.is_empty() { Ok(collection) } else { collection.with_ids(ids) }
    }
}

impl SeriesModel {
    save_and_load!();
}

impl Collection {
    save_and_load!();
}
