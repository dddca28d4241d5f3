//! The right to write series.

use std::cell::Cell;
use std::rc::Rc;
use std::time::{Duration, Instant};

/// The time until which this process may write, as a Lease grants it. Writers check the clock themselves, so that a
/// process that was paused can't send before it has noticed. Clones share one tenure.
#[derive(Clone, Debug)]
pub struct Tenure {
    end: Rc<Cell<Instant>>,
    is_revoked: Rc<Cell<bool>>,
}

impl Tenure {
    pub fn until(end: Instant) -> Self {
        Self { end: Rc::new(Cell::new(end)), is_revoked: Rc::default() }
    }

    pub fn unlimited() -> Self {
        Self::until(Instant::now() + Duration::from_secs(u32::MAX.into()))
    }

    /// One that ends with this one, and can also be revoked alone.
    pub fn delegate(&self) -> Self {
        Self { end: self.end.clone(), is_revoked: Rc::default() }
    }

    pub fn set_end(&self, end: Instant) {
        self.end.set(end);
    }

    pub fn end(&self) -> Instant {
        self.end.get()
    }

    /// Hands the series over to another instance, which carries them on. So they get no end markers.
    pub fn revoke(&self) {
        self.is_revoked.set(true);
    }

    pub fn is_held(&self) -> bool {
        !self.is_revoked.get() && Instant::now() < self.end()
    }
}
