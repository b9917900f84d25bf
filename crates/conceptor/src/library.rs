use echoform_linalg::Real;
use indexmap::IndexMap;
use nalgebra::DMatrix;

use crate::{Conceptor, Error, Result, check, check_aperture};

/// Conceptors of one size under names, each with its aperture, in the order in which they were stored.
///
/// One of them may be *active*: the default for generation. A refused call changes nothing.
///
/// ```
/// use echoform_conceptor::{Conceptor, Library};
/// use echoform_conceptor::nalgebra::{self, dmatrix};
///
/// let mut library = Library::new();
/// library.store("across", Conceptor::from_states(&dmatrix![1.0; 0.0], 1.0)?, 1.0)?;
/// library.store("along", Conceptor::from_states(&dmatrix![0.0; 1.0], 1.0)?, 1.0)?;
/// library.set_active("along")?;
/// assert_eq!(Some(library.active()?), library.get("along"));
///
/// let blend = library.morph([("across", 0.5), ("along", 1.5)])?;
/// assert!((blend - dmatrix![0.25, 0.0; 0.0, 0.75]).amax() < 1e-15);
/// # Ok::<(), echoform_conceptor::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Library<T: Real = f64> {
    entries: IndexMap<String, (Conceptor<T>, f64)>,
    active: Option<String>,
}

impl<T: Real> PartialEq for Library<T> {
    fn eq(&self, other: &Self) -> bool {
        // An index map's own comparison ignores the order.
        self.active == other.active && self.iter().eq(other.iter())
    }
}

impl<T: Real> Library<T> {
    /// An empty library.
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of conceptors.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Whether a conceptor has this name.
    #[doc(alias = "has_conceptor")]
    pub fn contains(&self, name: &str) -> bool {
        self.entries.contains_key(name)
    }

    /// The conceptor of this name, if there is one.
    #[doc(alias = "get_conceptor")]
    pub fn get(&self, name: &str) -> Option<&Conceptor<T>> {
        self.entries.get(name).map(|(conceptor, _)| conceptor)
    }

    /// The conceptor of this name.
    ///
    /// # Errors
    /// If there is none.
    pub fn require(&self, name: &str) -> Result<&Conceptor<T>> {
        self.get(name).ok_or_else(|| Error::UnknownName(name.into()))
    }

    /// The aperture stored with this name, if there is one.
    pub fn aperture(&self, name: &str) -> Option<f64> {
        self.entries.get(name).map(|&(_, aperture)| aperture)
    }

    /// The names, in order.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    /// Each name with its conceptor and aperture, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Conceptor<T>, f64)> {
        self.entries.iter().map(|(name, (conceptor, aperture))| (name.as_str(), conceptor, *aperture))
    }

    /// Adds a conceptor under a new name, with the aperture at which it was formed.
    ///
    /// # Errors
    /// If the name is taken (see [`replace`](Self::replace)), the aperture is not finite and positive, or the
    /// size differs from that of the other conceptors.
    #[doc(alias = "store_conceptor")]
    pub fn store(&mut self, name: impl Into<String>, conceptor: Conceptor<T>, aperture: f64) -> Result<()> {
        let name = name.into();
        if self.contains(&name) {
            return Err(Error::DuplicateName(name));
        }
        self.replace(name, conceptor, aperture).map(drop)
    }

    /// As [`store`](Self::store), but a conceptor that has the name already gives up its place and is returned.
    ///
    /// # Errors
    /// If the aperture is not finite and positive, or the size differs from that of the stored conceptors.
    pub fn replace(
        &mut self,
        name: impl Into<String>,
        conceptor: Conceptor<T>,
        aperture: f64,
    ) -> Result<Option<Conceptor<T>>> {
        check_aperture("the aperture", aperture)?;
        if let Some((_, (first, _))) = self.entries.first() {
            check::same_size("the size of the conceptor", first.size(), conceptor.size())?;
        }
        Ok(self.entries.insert(name.into(), (conceptor, aperture)).map(|(old, _)| old))
    }

    /// Takes out the conceptor of this name, if there is one. If it was active, none is afterwards.
    pub fn remove(&mut self, name: &str) -> Option<Conceptor<T>> {
        self.active.take_if(|active| active == name);
        self.entries.shift_remove(name).map(|(conceptor, _)| conceptor)
    }

    /// Makes the conceptor of this name the active one.
    ///
    /// # Errors
    /// If there is none.
    #[doc(alias = "set_active_conceptor")]
    pub fn set_active(&mut self, name: &str) -> Result<()> {
        self.require(name)?;
        self.active = Some(name.into());
        Ok(())
    }

    /// Leaves no conceptor active.
    pub fn clear_active(&mut self) {
        self.active = None;
    }

    /// The name of the active conceptor, if there is one.
    pub fn active_name(&self) -> Option<&str> {
        self.active.as_deref()
    }

    /// The active conceptor.
    ///
    /// # Errors
    /// If there is none.
    #[doc(alias = "active_conceptor")]
    pub fn active(&self) -> Result<&Conceptor<T>> {
        self.require(self.active_name().ok_or(Error::NoActiveConceptor)?)
    }

    /// The weighted sum `Σ μᵢ·Cᵢ` of named conceptors. The weights are not normalised.
    ///
    /// Weights in `[0, 1]` that sum to 1 interpolate; others extrapolate. The sum may then have eigenvalues
    /// outside `[0, 1]`, so it is a plain matrix.
    ///
    /// # Errors
    /// If there are no weights, a name is unknown or given twice, a weight is not finite, or the sum overflows.
    #[doc(alias = "morph_conceptor")]
    pub fn morph(&self, weights: impl IntoIterator<Item = (impl AsRef<str>, f64)>) -> Result<DMatrix<T>> {
        let mut given = vec![None; self.len()];
        for (name, weight) in weights {
            let name = name.as_ref();
            let at = self.entries.get_index_of(name).ok_or_else(|| Error::UnknownName(name.into()))?;
            check::require(weight.is_finite(), "a morph weight", weight, "finite")?;
            if given[at].replace(weight).is_some() {
                return Err(Error::DuplicateName(name.into()));
            }
        }
        // Summing in the library's order gives the same bits for weights that come from a hash map.
        let terms =
            self.iter().zip(given).filter_map(|((_, conceptor, _), weight)| Some((conceptor, weight?)));
        let sum =
            terms.map(|(conceptor, weight)| conceptor.widened() * weight).reduce(|sum, term| sum + term);
        check::narrow_checked("the morph", sum.ok_or(Error::Empty("the morph weights"))?)
    }
}
