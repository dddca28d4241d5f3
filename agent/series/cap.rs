//! A limit on series whose attribute values come from outside.

/// What it turns away is counted in series that have the [`OVERFLOW`](super::key::OVERFLOW) attribute.
pub struct Cap {
    max: usize,
    used: usize,
}

impl Cap {
    pub fn new(max: usize) -> Self {
        Self { max, used: 0 }
    }

    /// Takes room for new series, if there is enough for all of them.
    pub fn admit(&mut self, series: usize) -> bool {
        let fits = self.used.saturating_add(series) <= self.max;
        self.used += if fits { series } else { 0 };
        fits
    }

    /// Sets the number of series in use, after some have ended.
    pub fn recount(&mut self, used: usize) {
        self.used = used;
    }
}
