//! A cumulative count, and how a cumulative series begins.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::model::time::Time;

/// Orders the beginnings of series and the scrapes of them, whichever clocks they go by.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Sequence(u64);

impl Sequence {
    pub fn next() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A count is exported as zero before its first value, which `rate()` would otherwise miss.
#[derive(Clone, Debug)]
pub struct Start {
    pub(super) time: Time,
    pub(super) sequence: Sequence,
    pub(super) zero_was_pushed: bool,
}

impl Start {
    pub fn at(time: Time) -> Self {
        Self { time, sequence: Sequence::next(), zero_was_pushed: false }
    }
}

pub struct Counter {
    pub(super) start: Start,
    pub value: u64,
}

impl Counter {
    pub fn new(start: Time) -> Self {
        Self { start: Start::at(start), value: 0 }
    }
}
