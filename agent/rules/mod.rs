//! Health rules: loading, matching and evaluation. No I/O after loading.

mod argo;
mod builtin;
mod checks;
mod flux;
mod found;
mod generic;
mod judge;
mod load;
mod lua;
mod native;
mod recognise;
mod rule;
mod set;
mod sources;
mod spelling;
mod unmatched;

pub use found::Warning;
pub use judge::Judge;
pub use rule::{Judgement, Rule};
pub use set::RuleSet;
pub use sources::Sources;
