//! The component traits, the messages between components, and the chain that carries them.
//!
//! The agent runs on one thread. A receiver calls its chains directly, so an object is parsed,
//! processed and dropped before the next is read, and nothing waits in between.

pub mod board;
pub mod chain;
pub mod component;
pub mod consumer;
pub mod identity;
pub mod markers;
pub mod output;
pub mod processor;
pub mod rows;
pub mod self_metrics;
pub mod snapshot;
pub mod stage;
pub mod storage;
pub mod table;
pub mod telemetry;
#[cfg(test)]
pub mod testing;
pub mod timers;
pub mod watch;
