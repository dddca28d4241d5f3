//! The agent's self-metrics, for whatever shows or exports them.
//!
//! Components take their instruments from `opentelemetry::global::meter("kubevitals")`.

use std::sync::{LazyLock, Weak};
use std::time::Duration;

use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::metrics::data::ResourceMetrics;
use opentelemetry_sdk::metrics::reader::MetricReader;
use opentelemetry_sdk::metrics::{InstrumentKind, ManualReader, Pipeline, Temporality};

/// Cumulative, so that any number of callers can collect from it. Manual, so that it needs no thread.
static READER: LazyLock<ManualReader> = LazyLock::new(|| ManualReader::builder().build());

/// The current values; none if self-metrics are off.
pub fn collect() -> ResourceMetrics {
    let mut metrics = ResourceMetrics::default();
    let _ = READER.collect(&mut metrics);
    metrics
}

/// A handle to the shared `READER`, for building the global meter provider.
#[derive(Debug)]
pub struct Reader;

impl MetricReader for Reader {
    fn register_pipeline(&self, pipeline: Weak<Pipeline>) {
        READER.register_pipeline(pipeline);
    }

    fn collect(&self, metrics: &mut ResourceMetrics) -> OTelSdkResult {
        READER.collect(metrics)
    }

    fn force_flush(&self) -> OTelSdkResult {
        Ok(())
    }

    fn shutdown_with_timeout(&self, timeout: Duration) -> OTelSdkResult {
        READER.shutdown_with_timeout(timeout)
    }

    fn temporality(&self, kind: InstrumentKind) -> Temporality {
        READER.temporality(kind)
    }
}
