//! What a watch is asked to read, and what it reports.

use crate::model::fields::FieldSet;
use crate::model::object::Object;
use crate::model::time::Time;

#[derive(Clone, Copy, Debug)]
pub enum Change<'a> {
    Opened,
    /// Starts a full list. An object that is not `Applied` again before `ListEnd` is gone.
    ListBegin,
    ListEnd,
    Applied(&'a Object),
    Deleted(&'a Object),
    LeftScope(&'a Object),
    /// Changes after this time may have been missed.
    Down(Time),
    Up,
    Closed,
}

/// What the processors need from a kind. When it changes, the receiver lists that kind again.
#[derive(Clone, Debug, PartialEq)]
pub struct Demand {
    pub fields: FieldSet,
    /// Changes when the same fields must be evaluated again, as after a reload of the health rules.
    pub revision: u64,
}
