//! Until when this instance may export an identity's series.

use std::cell::Cell;
use std::rc::Rc;
use std::time::{Duration, Instant};

/// The time until which this process may export, as a Lease grants it. Each use checks the clock, so a process that was
/// paused can't send after its Lease has expired. Clones share one tenure.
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

    /// A tenure that ends with this one, and can also be revoked on its own.
    pub fn delegate(&self) -> Self {
        Self { end: self.end.clone(), is_revoked: Rc::default() }
    }

    pub fn set_end(&self, end: Instant) {
        self.end.set(end);
    }

    pub fn end(&self) -> Instant {
        self.end.get()
    }

    /// Ends the tenure because another instance continues the series, so they get no staleness markers.
    pub fn revoke(&self) {
        self.is_revoked.set(true);
    }

    pub fn is_held(&self) -> bool {
        !self.is_revoked.get() && Instant::now() < self.end()
    }
}
