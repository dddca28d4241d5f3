//! The `otlp_grpc` and `otlp_http` exporters, and the queue, retry and timeout that they share.

mod config;
mod delivery;
mod encoding;
pub mod grpc;
pub mod http;
mod lanes;
mod queue;
mod retry;
mod sender;
mod transport;
