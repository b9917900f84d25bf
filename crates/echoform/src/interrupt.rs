//! Stopping a fit from another thread.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Error, Result};

thread_local!(static WATCHED: RefCell<Interrupt> = RefCell::default());

/// A flag that ends the fits and searches of series on the threads that watch it, at their next block of steps.
///
/// Have every thread of a rayon pool watch it, from the pool's `start_handler`. Discard whatever a call returns once
/// the flag is raised: that is [`Error::Interrupted`], or the best of the candidates that were finished by then.
///
/// ```
/// use echoform::{Error, Esn, Interrupt};
///
/// let interrupt = Interrupt::default();
/// interrupt.watch();
/// interrupt.raise();
/// let fitted = Esn::spec(10).choose(false).fit_forecaster(&[0.5, -0.5].repeat(50));
/// assert!(matches!(fitted, Err(Error::Interrupted)));
/// ```
#[derive(Debug, Clone, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// Makes this thread watch it, in place of any other.
    pub fn watch(&self) {
        WATCHED.set(self.clone());
    }

    /// Raises it for good.
    pub fn raise(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

pub(crate) fn check() -> Result<()> {
    if WATCHED.with_borrow(|flag| flag.0.load(Ordering::Relaxed)) { Err(Error::Interrupted) } else { Ok(()) }
}
