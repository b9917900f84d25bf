//! The typed handles that read a trial's values.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::marker::PhantomData;

use crate::value::Slot;

/// A handle that reads one dimension from a [`Trial`](crate::Trial) as a `T`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Param<T> {
    pub(crate) index: usize,
    /// Keeps another space's handle from reading the wrong dimension in silence.
    name: u64,
    value: PhantomData<T>,
}

impl<T> Param<T> {
    pub(crate) fn new(index: usize, name: &str) -> Self {
        let mut hasher = DefaultHasher::new();
        name.hash(&mut hasher);
        Self { index, name: hasher.finish(), value: PhantomData }
    }
}

/// What a [`Param`] can read: `f64` from a linear or log dimension, `i64` from an integer one, and
/// `usize`, the index of the choice, from a categorical one.
pub trait ParamType: sealed::Read {}

mod sealed {
    pub trait Read: Copy + PartialEq {
        fn read(slot: &super::Slot) -> Option<&Self>;
    }
}

macro_rules! param_types {
    ($($variant:ident: $type:ty),*) => {
        $(
            impl ParamType for $type {}
            impl sealed::Read for $type {
                fn read(slot: &Slot) -> Option<&Self> {
                    if let Slot::$variant(value) = slot { Some(value) } else { None }
                }
            }
        )*
        impl Slot {
            pub(crate) fn type_name(self) -> &'static str {
                match self { $(Self::$variant(_) => stringify!($type)),* }
            }
        }
    };
}
param_types!(Real: f64, Integer: i64, Choice: usize);
