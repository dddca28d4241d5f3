//! Objects, field sets, series and ids. No I/O and no async.

pub mod attributes;
pub mod counter;
pub mod fields;
pub mod histogram;
pub mod json;
pub mod kind;
pub mod object;
pub mod path;
pub mod pool;
pub mod time;
pub mod uid;
pub mod value;
pub mod verdict;
