//! OTLP requests: their JSON form, and how a large one is split.

#[cfg(test)]
mod fuzz_tests;
pub mod items;
pub mod json;
