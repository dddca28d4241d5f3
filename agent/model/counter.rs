//! A cumulative count.

use super::time::Time;

pub struct Counter {
    pub start: Time,
    pub value: u64,
    /// False until its series has begun with a point of zero.
    pub is_exported: bool,
}

impl Counter {
    pub fn new(start: Time) -> Self {
        Self { start, value: 0, is_exported: false }
    }
}
