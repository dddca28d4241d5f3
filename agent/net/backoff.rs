//! Exponential backoff with jitter.

use std::ops::Range;
use std::time::Duration;

#[derive(Clone, Debug)]
pub struct Backoff {
    initial: Duration,
    max: Duration,
    multiplier: f64,
    /// Each delay is its step times a random factor from this range, so that agents don't retry in unison.
    jitter: Range<f64>,
    step: Duration,
}

impl Backoff {
    /// Doubles, and waits between half of each step and all of it.
    pub fn new(initial: Duration, max: Duration) -> Self {
        Self::shaped(initial, max, 2.0, 0.5..1.0)
    }

    pub fn shaped(initial: Duration, max: Duration, multiplier: f64, jitter: Range<f64>) -> Self {
        Self { initial: initial.min(max), max, multiplier, jitter, step: initial.min(max) }
    }

    pub fn next_delay(&mut self) -> Duration {
        let delay = self.step.mul_f64(self.jitter.start + fastrand::f64() * (self.jitter.end - self.jitter.start));
        self.step = self.step.mul_f64(self.multiplier).min(self.max);
        delay
    }

    pub fn reset(&mut self) {
        self.step = self.initial;
    }
}
