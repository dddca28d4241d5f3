//! The object whose status is being read.

use super::counts::Wanted;

/// What the rest of an object says about how to read its status.
pub struct Subject {
    pub generation: Option<i64>,
    pub runs_to_completion: bool,
    pub wanted: Wanted,
}
