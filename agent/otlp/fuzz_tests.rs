//! Damaged OTLP/JSON requests.

use opentelemetry_proto::tonic::collector::logs::v1::ExportLogsServiceRequest;
use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;

use super::json::{Json, decode, encode};
use crate::fuzz::{self, JSON_TOKENS, Target};

/// Whether `text` holds a request with something in it. What is read must be written as JSON that reads the same.
fn survives<T: Json + prost::Message>(text: &[u8]) -> bool {
    let Ok(request) = decode::<T>(text) else { return false };
    serde_json::from_slice::<serde::de::IgnoredAny>(text).unwrap();
    let written = encode(&request);
    let again: T = decode(&written).unwrap();
    // NaN differs from itself, so the requests are compared by their encodings.
    assert_eq!((encode(&again), again.encoded_len()), (written, request.encoded_len()));
    request.encoded_len() > 0
}

#[test]
fn otlp_json() {
    let check = |text: &[u8], _: &mut _| {
        survives::<ExportMetricsServiceRequest>(text)
            | survives::<ExportTraceServiceRequest>(text)
            | survives::<ExportLogsServiceRequest>(text)
    };
    let seeds = fuzz::seeds(&[
        r#"{"resourceMetrics":[{"scopeMetrics":[{"metrics":[{"name":"s","sum":{"isMonotonic":true,"aggregationTemporality":2,
        "dataPoints":[{"asInt":"-3","timeUnixNano":1e3},{"asDouble":"NaN","exemplars":[{"spanId":"0101010101010101"}]}]}}]}]}]}"#,
        r#"{"resource_metrics":[{"scopeMetrics":[{"metrics":[{"histogram":{"dataPoints":[{"sum":0.1,"bucketCounts":["0",2],
        "explicitBounds":[-0.0]}]}},{"exponentialHistogram":{"dataPoints":[{"scale":-1,"positive":{"offset":2}}]}}]}]}]}"#,
        r#"{"resourceSpans":[{"scopeSpans":[{"spans":[{"traceId":"abababababababababababababababab","name":"[{",
        "kind":"SPAN_KIND_CLIENT","flags":"1","status":{"code":2},"events":[{"name":"e"}],"links":[{}],"new":[1]}]}]}]}"#,
        r#"{"resourceLogs":[{"resource":{"attributes":[{"key":"k","value":{"bytesValue":"-_8"}}]},"scopeLogs":[{"logRecords":
        [{"body":{"arrayValue":{"values":[{"stringValue":"\n"},{"boolValue":false},{"kvlistValue":{"values":[{}]}}]}}}]}]}]}"#,
    ]);
    let more: &[&[u8]] =
        &[b"\"-Infinity\"", b"\"intValue\":", b"\"doubleValue\":", b"{\"arrayValue\":{\"values\":[", b"_", b"r#"];
    Target { name: "OTLP JSON", seeds, tokens: [JSON_TOKENS, more].concat(), check }.run();
}
