//! The end of a pipeline.

use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use tokio_util::sync::CancellationToken;

use super::telemetry::{Signal, Telemetry};
use crate::series::identity::Identity;
use crate::series::source::{Markers, Source};

/// A destination that has taken nothing for this long is no longer waited for.
pub const STALL: Duration = Duration::from_secs(2);

#[async_trait(?Send)]
pub trait Exporter {
    async fn start(&self) -> anyhow::Result<()> {
        Ok(())
    }

    /// Never waits for the destination: what does not fit is dropped, counted and logged.
    fn push(&self, telemetry: &Telemetry);

    /// A source's series are due. The exporter reads them when it can.
    fn announce(&self, _source: &Rc<dyn Source>, _writers: &[Identity]) {}

    /// Series of an announced source have begun or ended.
    fn add_markers(&self, _markers: &Markers) {}

    /// False while a working destination is catching up on a signal. Whoever can put off producing more does so.
    /// A destination that fails or stalls has room, so that it holds up nothing.
    fn has_room(&self, _signal: Signal) -> bool {
        true
    }

    /// Completes when all that was pushed before is as safe as this exporter's queue makes it.
    async fn stored(&self) {}

    /// Delivers until `drain` is cancelled and nothing is left.
    async fn run(&self, drain: CancellationToken) -> anyhow::Result<()>;

    /// Called last, also when `run` was cut short. Saves what can be saved, and says whether everything
    /// that was pushed has been delivered or stored.
    async fn close(&self) -> bool {
        true
    }

    /// Whether others connect to it, so that the agent stays up after a replay.
    fn listens(&self) -> bool {
        false
    }
}
