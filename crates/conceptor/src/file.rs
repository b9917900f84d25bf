//! The serialized forms of [`Conceptor`] and [`Library`]. Reading one checks all that a constructor would.

use std::sync::Arc;

use echoform_linalg::Real;
use echoform_linalg::dense::{symmetric_product, transposed};
use nalgebra::DMatrix;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::basis::Basis;
use crate::conceptor::{LazySpectrum, Span, repaired_spectrum};
use crate::inversion::INVERTIBLE;
use crate::spectrum::SingularValue;
use crate::{Conceptor, Error, Library, Result, Spectrum, check};

/// It has a matrix or a span.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, bound = "")]
struct ConceptorFile<T: Real> {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    matrix: Vec<Vec<T>>,
    #[serde(default)]
    error_scale: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    spectrum: Option<SpectrumFile>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    span: Option<SpanFile>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SpanFile {
    blocks: Vec<Vec<Vec<f64>>>,
    core: Conceptor,
    rest_is_open: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SpectrumFile {
    axes: Vec<Vec<f64>>,
    values: Vec<f64>,
    complements: Vec<f64>,
    rest_is_open: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct LibraryFile<C> {
    active: Option<String>,
    entries: Vec<EntryFile<C>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct EntryFile<C> {
    name: String,
    aperture: f64,
    conceptor: C,
}

pub(crate) fn to_columns<T: Real>(matrix: &DMatrix<T>) -> Vec<Vec<T>> {
    matrix.column_iter().map(|column| column.as_slice().to_vec()).collect()
}

pub(crate) fn from_columns<T: Real>(
    what: &'static str,
    size: usize,
    columns: &[Vec<T>],
) -> Result<DMatrix<T>> {
    columns.iter().try_for_each(|column| check::same_size(what, size, column.len()))?;
    Ok(DMatrix::from_vec(size, columns.len(), columns.concat()))
}

fn check_orthonormal(axes: &DMatrix<f64>) -> Result<()> {
    let (size, rank) = axes.shape();
    // A norm that is NaN fails this comparison.
    let orthonormal = rank <= size
        && (symmetric_product(transposed(axes), axes)? - DMatrix::identity(rank, rank)).norm()
            <= check::slack(size, f64::EPSILON);
    if orthonormal { Ok(()) } else { Err(Error::Damaged("its axes are not orthonormal")) }
}

impl SpanFile {
    fn restore(self) -> Result<Span> {
        let size = self.blocks.iter().flatten().next().map_or(0, Vec::len);
        let block = |axes: &Vec<_>| from_columns("the length of an axis", size, axes).map(Arc::new);
        let basis = Basis { size, blocks: self.blocks.iter().map(block).collect::<Result<_>>()? };
        check::same_size("the size of the core", basis.rank(), self.core.size())?;
        if basis.rank() >= size {
            return Err(Error::Damaged("its span leaves no rest"));
        }
        check_orthonormal(&basis.matrix())?;
        Ok(Span { basis, core: self.core, is_open: self.rest_is_open })
    }
}

impl SpectrumFile {
    fn restore(self, matrix: &DMatrix<f64>, epsilon: f64) -> Result<Spectrum> {
        let (size, rank) = (matrix.nrows(), self.axes.len());
        check::same_size("the number of singular values", rank, self.values.len())?;
        check::same_size("the number of complements", rank, self.complements.len())?;
        let axes = from_columns("the length of an axis", size, &self.axes)?;
        let slack = check::slack(size, f64::EPSILON);
        check_orthonormal(&axes)?;
        let pairs = self.values.into_iter().zip(self.complements);
        let singular: Vec<SingularValue> =
            pairs.map(|(passed, blocked)| SingularValue { passed, blocked }).collect();
        let unit = 0.0..=1.0;
        let valid = |&SingularValue { passed, blocked }: &SingularValue| {
            unit.contains(&passed) && unit.contains(&blocked) && (passed + blocked - 1.0).abs() <= slack
        };
        if !singular.iter().all(valid) {
            return Err(Error::Damaged("a singular value and its complement are not two parts of 1"));
        }
        // A matrix that came from an inversion differs from its spectrum by that one's condition number.
        let condition = singular.iter().map(|pair| pair.blocked.recip()).fold(1.0, f64::max).min(INVERTIBLE);
        let allowed = check::slack(size, epsilon).max(16.0 * f64::EPSILON * condition);
        let spectrum = Spectrum { axes: Arc::new(axes), singular, rest_is_open: self.rest_is_open };
        if (spectrum.matrix()?.0 - matrix).amax() > allowed {
            return Err(Error::Damaged("its spectrum is not that of its matrix"));
        }
        Ok(spectrum)
    }
}

impl<T: Real> ConceptorFile<T> {
    fn restore(self) -> Result<Conceptor<T>> {
        if let Some(span) = self.span {
            if !self.matrix.is_empty() || self.spectrum.is_some() {
                return Err(Error::Damaged("it has both a span and a matrix"));
            }
            return span.restore().map(Conceptor::from_span);
        }
        let matrix = from_columns("the length of a row of the conceptor", self.matrix.len(), &self.matrix)?;
        let matrix = check::symmetric("the conceptor", matrix.as_view(), 1.0)?;
        check::require(
            (0.0..=1.0).contains(&self.error_scale),
            "error_scale",
            self.error_scale,
            "from 0 to 1",
        )?;
        // Only the check is wanted: a repair would change the saved bits.
        repaired_spectrum(&matrix, T::EPSILON)?;
        let spectrum = self.spectrum.map(|file| file.restore(&matrix, T::EPSILON)).transpose()?;
        let mut conceptor = Conceptor::from_valid(matrix, self.error_scale);
        if let Some(spectrum) = spectrum {
            conceptor.spectrum = LazySpectrum::Source(spectrum);
        }
        Ok(conceptor)
    }
}

impl<T: Real> Serialize for Conceptor<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Some(span) = &self.span {
            let blocks = span.basis.blocks.iter().map(|block| to_columns(block)).collect();
            let span = Some(SpanFile { blocks, core: span.core.clone(), rest_is_open: span.is_open });
            return ConceptorFile::<T> { span, ..Default::default() }.serialize(serializer);
        }
        let spectrum = self.source().map(|spectrum| SpectrumFile {
            axes: to_columns(spectrum.axes()),
            values: spectrum.values().collect(),
            complements: spectrum.complements().collect(),
            rest_is_open: spectrum.rest_is_open,
        });
        let matrix = to_columns(self.matrix());
        ConceptorFile { matrix, error_scale: self.error_scale, spectrum, span: None }.serialize(serializer)
    }
}

impl<'de, T: Real> Deserialize<'de> for Conceptor<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        ConceptorFile::deserialize(deserializer)?.restore().map_err(de::Error::custom)
    }
}

impl<T: Real> Serialize for Library<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let entries = self.iter().map(|(name, conceptor, aperture)| EntryFile {
            name: name.into(),
            aperture,
            conceptor,
        });
        LibraryFile { active: self.active_name().map(String::from), entries: entries.collect() }
            .serialize(serializer)
    }
}

impl<'de, T: Real> Deserialize<'de> for Library<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let file = LibraryFile::<Conceptor<T>>::deserialize(deserializer)?;
        let mut library = Self::new();
        for entry in file.entries {
            library.store(entry.name, entry.conceptor, entry.aperture).map_err(de::Error::custom)?;
        }
        if let Some(name) = file.active {
            library.set_active(&name).map_err(de::Error::custom)?;
        }
        Ok(library)
    }
}
