//! An object, a time and a budget.

use std::cell::Cell;

use super::budget::Budget;
use crate::model::time::Time;
use crate::model::value::Value;

/// What expressions are evaluated on. The top-level fields of `root` are their variables.
pub struct Input<'a> {
    pub(super) root: &'a Value,
    /// What `previous()` reads.
    pub(super) remembered: &'a Value,
    pub(super) now: Time,
    pub(super) budget: Budget,
    pub(super) read_clock: Cell<bool>,
}

impl<'a> Input<'a> {
    pub fn new(root: &'a Value, now: Time) -> Self {
        Self { root, remembered: &Value::Null, now, budget: Budget::default(), read_clock: Cell::new(false) }
    }

    pub fn remembering(self, remembered: &'a Value) -> Self {
        Self { remembered, ..self }
    }

    /// Whether an evaluation has used `now`, so that its result can change while the object does not.
    pub fn read_clock(&self) -> bool {
        self.read_clock.get()
    }
}
