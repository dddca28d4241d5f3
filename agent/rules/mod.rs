//! Health rules: loading, matching and evaluation. No I/O after loading.

mod argo;
mod builtin;
mod case;
mod checks;
mod finding;
mod flux;
mod flux_checks;
mod found;
mod generic;
mod history;
mod judge;
mod load;
mod lua;
mod native;
mod recognise;
mod rule;
mod rule_node;
mod set;
mod sources;
mod spelling;
mod unmatched;

pub use finding::Judgement;
pub use found::Warning;
pub use history::{History, Look};
pub use judge::{Evaluation, Judge};
pub use rule::Rule;
pub use set::RuleSet;
pub use sources::Sources;
