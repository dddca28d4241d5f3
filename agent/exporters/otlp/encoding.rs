//! Turns telemetry into batches that each fit in a request, and batches into a request's body.

use bytes::Bytes;
use opentelemetry_proto::tonic::collector::logs::v1::ExportLogsServiceRequest;
use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use prost::{DecodeError, Message};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::model::time::Time;
use crate::otlp::items::{Items, split};
use crate::otlp::json as otlp_json;
use crate::pipeline::storage::Batch;
use crate::pipeline::telemetry::{Signal, Telemetry};

/// Small batches are merged up to this size. More would save little, and cost memory.
const MERGED_BYTES: usize = 1 << 20;
/// JSON is taken to be at most this many times the size of protobuf.
const JSON_GROWTH: usize = 16;

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "OtlpEncoding")]
pub enum Encoding {
    #[default]
    Proto,
    Json,
}

#[derive(Clone, Copy)]
pub struct Encoder {
    pub encoding: Encoding,
    pub max_request_bytes: usize,
}

impl Encoder {
    /// The batches, and the number of items that fit in none.
    pub fn batches(&self, telemetry: &Telemetry) -> (Vec<Batch>, u64) {
        match telemetry {
            Telemetry::Metrics(request) => self.split(Signal::Metrics, request, otlp_json::encode),
            Telemetry::Traces(request) => self.split(Signal::Traces, request, otlp_json::encode),
            Telemetry::Logs(request) => self.split(Signal::Logs, request, otlp_json::encode),
        }
    }

    fn split<T: Items + Message + Clone>(
        &self,
        signal: Signal,
        request: &T,
        json: fn(&T) -> Vec<u8>,
    ) -> (Vec<Batch>, u64) {
        let fits = |part: &T| match (part.encoded_len(), self.encoding) {
            (bytes, _) if bytes > self.max_request_bytes => false,
            (bytes, Encoding::Json) if bytes > self.merged_bytes() => json(part).len() <= self.max_request_bytes,
            _ => true,
        };
        let (mut batches, queued_at) = (Vec::new(), Time::now());
        let add = |part: &T| {
            batches.push(Batch { signal, items: part.items() as u64, queued_at, body: part.encode_to_vec().into() });
        };
        let oversized = split(request, fits, add);
        (batches, oversized)
    }

    /// How much protobuf may be merged into one request.
    pub fn merged_bytes(&self) -> usize {
        let growth = if self.encoding == Encoding::Json { JSON_GROWTH } else { 1 };
        (self.max_request_bytes / growth).min(MERGED_BYTES)
    }
}

/// The first of `batches`, and those after it as far as all fit in `max_bytes`.
pub fn leading<'b>(batches: impl IntoIterator<Item = &'b Batch>, max_bytes: usize) -> Vec<Batch> {
    let mut bytes = 0;
    let fitting = batches.into_iter().enumerate().take_while(|(index, batch)| {
        bytes += batch.body.len();
        *index == 0 || bytes <= max_bytes
    });
    fitting.map(|(_, batch)| batch.clone()).collect()
}

pub fn merge(batches: &[Batch]) -> Bytes {
    match batches {
        [only] => only.body.clone(),
        _ => batches.iter().map(|batch| &batch.body[..]).collect::<Vec<_>>().concat().into(),
    }
}

pub fn to_json(signal: Signal, protobuf: Bytes) -> Result<Vec<u8>, DecodeError> {
    Ok(match signal {
        Signal::Metrics => otlp_json::encode(&ExportMetricsServiceRequest::decode(protobuf)?),
        Signal::Traces => otlp_json::encode(&ExportTraceServiceRequest::decode(protobuf)?),
        Signal::Logs => otlp_json::encode(&ExportLogsServiceRequest::decode(protobuf)?),
    })
}
