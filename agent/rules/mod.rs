//! Health rules: loading, matching and evaluation. No I/O after loading.

mod argo;
mod builtin;
mod checks;
mod flux;
mod found;
mod generic;
mod history;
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
pub use history::{History, Look};
pub use judge::{Evaluation, Judge};
pub use rule::{Judgement, Rule};
pub use set::RuleSet;
pub use sources::Sources;
