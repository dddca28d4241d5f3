//! OTLP requests: their JSON form, and how a large one is split.

pub mod items;
pub mod json;
