//! kubevitals pushes the phase, health and latency of Kubernetes objects over OTLP.
//!
//! `docs/architecture.md` says what each folder holds, and which may import which.

mod cel;
mod cli;
mod cluster;
mod exporters;
mod exposition;
mod extensions;
#[cfg(test)]
mod fuzz;
mod model;
mod net;
mod otlp;
mod pipeline;
mod processors;
mod receivers;
mod rules;
mod series;
mod service;
mod settings;
mod spool;

use std::process::ExitCode;

/// The CEL parser recurses deeply, most of all in debug builds. Untouched stack costs no memory.
const STACK_BYTES: usize = 64 << 20;

fn main() -> ExitCode {
    // A panic in any task or thread ends the process: half an agent would report wrong numbers.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        std::process::exit(101);
    }));
    let agent = std::thread::Builder::new().name("agent".into()).stack_size(STACK_BYTES).spawn(cli::main);
    agent.ok().and_then(|thread| thread.join().ok()).unwrap_or(ExitCode::FAILURE)
}
