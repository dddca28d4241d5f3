//! OTLP/JSON: protobuf's JSON mapping, with ids in hexadecimal and enums as numbers.
//!
//! The generated types' own serde support loses NaN and infinities, and refuses valid forms of integers.

use std::fmt;
use std::marker::PhantomData;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use compact_str::{CompactString, ToCompactString};
use opentelemetry_proto::tonic::collector::{logs::v1::*, metrics::v1::*, trace::v1::*};
use opentelemetry_proto::tonic::{common::v1::*, logs::v1::*, metrics::v1::*, resource::v1::*, trace::v1::*};
use serde::de::{Deserialize, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::model::attributes::{clip, hex};

/// Writes an `Export*ServiceRequest` or `Export*ServiceResponse` on one line.
pub fn encode(message: &impl Json) -> Vec<u8> {
    let mut out = Vec::new();
    message.write(&mut out);
    out
}

/// Unknown fields are ignored, and omitted or null ones take their defaults.
pub fn decode<T: Json>(bytes: &[u8]) -> Result<T, serde_json::Error> {
    serde_json::from_slice::<Read<T>>(bytes).map(|read| read.0)
}

/// A message or field. `Form` tells apart the two ways in which bytes are written.
pub trait Json<Form = ()>: Sized {
    fn write(&self, out: &mut Vec<u8>);

    fn read<'de, D: Deserializer<'de>>(input: D) -> Result<Self, D::Error>;

    fn is_omitted(&self) -> bool {
        false
    }
}

struct Read<T, Form = ()>(T, PhantomData<Form>);

impl<'de, Form, T: Json<Form>> Deserialize<'de> for Read<T, Form> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        T::read(input).map(|value| Self(value, PhantomData))
    }
}

fn write_plain(value: &(impl serde::Serialize + ?Sized), out: &mut Vec<u8>) {
    // Scalars always serialize, and a `Vec` takes every write.
    let _ = serde_json::to_writer(out, value);
}

/// A number's digits, quoted or not. serde_json's own parsing can be off in the last bit.
fn read_number<'de, D: Deserializer<'de>, T>(input: D, parse: impl Fn(&str) -> Option<T>) -> Result<T, D::Error> {
    let text = <&RawValue>::deserialize(input)?.get();
    parse(text.trim_matches('"')).ok_or_else(|| {
        D::Error::custom(format_args!("{} is not a valid {}", clip(text, 40), std::any::type_name::<T>()))
    })
}

/// Protobuf allows `1e3` and `1.0` for integers.
fn integer<T: TryFrom<i128>>(text: &str) -> Option<T> {
    let whole = || text.parse::<f64>().ok().filter(|number| number.fract() == 0.0).map(|number| number as i128);
    T::try_from(text.parse().ok().or_else(whole)?).ok()
}

/// Senders must write enums as numbers, but some write their names.
fn integer_or_enum(text: &str) -> Option<i32> {
    integer(text)
        .or_else(|| span::SpanKind::from_str_name(text).map(i32::from))
        .or_else(|| status::StatusCode::from_str_name(text).map(i32::from))
        .or_else(|| SeverityNumber::from_str_name(text).map(i32::from))
        .or_else(|| AggregationTemporality::from_str_name(text).map(i32::from))
}

macro_rules! scalars {
    ($($type:ty: |$value:ident| $written:expr, |$input:ident| $read:expr;)*) => {$(
        impl Json for $type {
            fn write(&self, out: &mut Vec<u8>) {
                let $value = self;
                write_plain($written, out);
            }

            fn read<'de, D: Deserializer<'de>>($input: D) -> Result<Self, D::Error> {
                $read
            }

            fn is_omitted(&self) -> bool {
                *self == <$type>::default()
            }
        }
    )*};
}

scalars! {
    String: |text| text, |input| String::deserialize(input);
    bool: |flag| flag, |input| bool::deserialize(input);
    u32: |number| number, |input| read_number(input, integer);
    i32: |number| number, |input| read_number(input, integer_or_enum);
    u64: |number| number.to_compact_string().as_str(), |input| read_number(input, integer);
    i64: |number| number.to_compact_string().as_str(), |input| read_number(input, integer);
    Vec<u8>: |id| &hex(id), |input| id(&String::deserialize(input)?).ok_or_else(|| D::Error::custom(BAD_ID));
}

const BAD_ID: &str = "a trace or span id must be 32 or 16 hexadecimal digits";

fn id(text: &str) -> Option<Vec<u8>> {
    // The crate skips a leading `0x`, which would leave the id a byte short.
    const_hex::decode(text).ok().filter(|id| matches!(id.len(), 0 | 8 | 16) && id.len() * 2 == text.len())
}

impl Json for f64 {
    fn write(&self, out: &mut Vec<u8>) {
        match *self {
            f64::INFINITY => write_plain("Infinity", out),
            f64::NEG_INFINITY => write_plain("-Infinity", out),
            number if number.is_nan() => write_plain("NaN", out),
            number => write_plain(&number, out),
        }
    }

    fn read<'de, D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        read_number(input, |text| text.parse().ok())
    }

    fn is_omitted(&self) -> bool {
        self.to_bits() == 0
    }
}

struct Base64;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

impl Json<Base64> for Vec<u8> {
    fn write(&self, out: &mut Vec<u8>) {
        write_plain(&BASE64.encode(self), out);
    }

    fn read<'de, D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let standard = String::deserialize(input)?.replace('-', "+").replace('_', "/");
        BASE64.decode(standard).map_err(|_| D::Error::custom("`bytesValue` is not base64"))
    }
}

impl<T: Json> Json for Option<T> {
    fn write(&self, out: &mut Vec<u8>) {
        self.iter().for_each(|value| value.write(out));
    }

    fn read<'de, D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        T::read(input).map(Some)
    }

    fn is_omitted(&self) -> bool {
        self.is_none()
    }
}

impl<T: Json> Json for Vec<T> {
    fn write(&self, out: &mut Vec<u8>) {
        out.push(b'[');
        for item in self {
            separate(out);
            item.write(out);
        }
        out.push(b']');
    }

    fn read<'de, D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Items<T>(Vec<T>);

        impl<'de, T: Json> Visitor<'de> for Items<T> {
            type Value = Vec<T>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a list")
            }

            fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Vec<T>, A::Error> {
                while let Some(Read(item, _)) = items.next_element::<Read<T>>()? {
                    self.0.push(item);
                }
                Ok(self.0)
            }
        }

        input.deserialize_seq(Items(Vec::new()))
    }

    fn is_omitted(&self) -> bool {
        self.is_empty()
    }
}

fn separate(out: &mut Vec<u8>) {
    if !matches!(out.last(), Some(b'{' | b'[')) {
        out.push(b',');
    }
}

/// The lowerCamelCase form of a field's or a variant's name.
fn camel_case(name: &str) -> impl Iterator<Item = u8> {
    let name = name.trim_start_matches("r#");
    let after = std::iter::once(0).chain(name.bytes());
    name.bytes().zip(after).filter(|(byte, _)| *byte != b'_').map(|(byte, before)| match before {
        0 => byte.to_ascii_lowercase(),
        b'_' => byte.to_ascii_uppercase(),
        _ => byte,
    })
}

fn write_key(name: &str, out: &mut Vec<u8>) {
    separate(out);
    out.push(b'"');
    out.extend(camel_case(name));
    out.extend(b"\":");
}

/// Like the Collector, this also takes the names as the `.proto` files spell them.
fn is_key(key: &str, name: &str) -> bool {
    camel_case(key).eq(camel_case(name))
}

struct Key(CompactString);

impl<'de> Deserialize<'de> for Key {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Text;

        impl Visitor<'_> for Text {
            type Value = Key;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a field name")
            }

            fn visit_str<E: Error>(self, key: &str) -> Result<Key, E> {
                Ok(Key(key.into()))
            }
        }

        input.deserialize_str(Text)
    }
}

/// Each message with all its fields, and its `oneof` if it has one. A field left out does not compile.
macro_rules! messages {
    ($($message:path { $($field:ident),* $(; $oneof:ident: $choice:path { $($variant:ident $(as $form:ty)?),* })? })*) => {$(
        const _: () = {
            $(use $choice as Choice;)?

            impl Json for $message {
                fn write(&self, out: &mut Vec<u8>) {
                    let Self { $($field,)* $($oneof)? } = self;
                    out.push(b'{');
                    $(if !<_ as Json<()>>::is_omitted($field) {
                        write_key(stringify!($field), out);
                        <_ as Json<()>>::write($field, out);
                    })*
                    $(match $oneof {
                        $(Some(Choice::$variant(value)) => {
                            write_key(stringify!($variant), out);
                            <_ as Json<$($form)?>>::write(value, out);
                        })*
                        None => {}
                    })?
                    out.push(b'}');
                }

                fn read<'de, D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                    input.deserialize_map(Fields(Self::default()))
                }
            }

            struct Fields($message);

            impl<'de> Visitor<'de> for Fields {
                type Value = $message;

                fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                    f.write_str(concat!("an object for ", stringify!($message)))
                }

                fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self::Value, A::Error> {
                    while let Some(Key(key)) = map.next_key()? {
                        $(if is_key(&key, stringify!($field)) {
                            self.0.$field = map.next_value::<Option<Read<_, ()>>>()?.map(|read| read.0).unwrap_or_default();
                            continue;
                        })*
                        $($(if is_key(&key, stringify!($variant)) {
                            if let Some(Read(value, _)) = map.next_value::<Option<Read<_, $($form)?>>>()? {
                                self.0.$oneof = Some(Choice::$variant(value));
                            }
                            continue;
                        })*)?
                        map.next_value::<IgnoredAny>()?;
                    }
                    Ok(self.0)
                }
            }
        };
    )*};
}

messages! {
    AnyValue {
        ; value: any_value::Value {
            StringValue, BoolValue, IntValue, DoubleValue, ArrayValue, KvlistValue, BytesValue as Base64,
            StringValueStrindex
        }
    }
    ArrayValue { values }
    KeyValueList { values }
    KeyValue { key, value, key_strindex }
    InstrumentationScope { name, version, attributes, dropped_attributes_count }
    EntityRef { schema_url, r#type, id_keys, description_keys }
    Resource { attributes, dropped_attributes_count, entity_refs }

    ExportMetricsServiceRequest { resource_metrics }
    ExportMetricsServiceResponse { partial_success }
    ExportMetricsPartialSuccess { rejected_data_points, error_message }
    ResourceMetrics { resource, scope_metrics, schema_url }
    ScopeMetrics { scope, metrics, schema_url }
    Metric {
        name, description, unit, metadata;
        data: metric::Data { Gauge, Sum, Histogram, ExponentialHistogram, Summary }
    }
    Gauge { data_points }
    Sum { data_points, aggregation_temporality, is_monotonic }
    Histogram { data_points, aggregation_temporality }
    ExponentialHistogram { data_points, aggregation_temporality }
    Summary { data_points }
    NumberDataPoint {
        attributes, start_time_unix_nano, time_unix_nano, exemplars, flags;
        value: number_data_point::Value { AsDouble, AsInt }
    }
    HistogramDataPoint {
        attributes, start_time_unix_nano, time_unix_nano, count, sum, bucket_counts, explicit_bounds, exemplars, flags,
        min, max
    }
    ExponentialHistogramDataPoint {
        attributes, start_time_unix_nano, time_unix_nano, count, sum, scale, zero_count, positive, negative, flags,
        exemplars, min, max, zero_threshold
    }
    exponential_histogram_data_point::Buckets { offset, bucket_counts }
    SummaryDataPoint { attributes, start_time_unix_nano, time_unix_nano, count, sum, quantile_values, flags }
    summary_data_point::ValueAtQuantile { quantile, value }
    Exemplar { filtered_attributes, time_unix_nano, span_id, trace_id; value: exemplar::Value { AsDouble, AsInt } }

    ExportTraceServiceRequest { resource_spans }
    ExportTraceServiceResponse { partial_success }
    ExportTracePartialSuccess { rejected_spans, error_message }
    ResourceSpans { resource, scope_spans, schema_url }
    ScopeSpans { scope, spans, schema_url }
    Span {
        trace_id, span_id, trace_state, parent_span_id, flags, name, kind, start_time_unix_nano, end_time_unix_nano,
        attributes, dropped_attributes_count, events, dropped_events_count, links, dropped_links_count, status
    }
    span::Event { time_unix_nano, name, attributes, dropped_attributes_count }
    span::Link { trace_id, span_id, trace_state, attributes, dropped_attributes_count, flags }
    Status { message, code }

    ExportLogsServiceRequest { resource_logs }
    ExportLogsServiceResponse { partial_success }
    ExportLogsPartialSuccess { rejected_log_records, error_message }
    ResourceLogs { resource, scope_logs, schema_url }
    ScopeLogs { scope, log_records, schema_url }
    LogRecord {
        time_unix_nano, observed_time_unix_nano, severity_number, severity_text, body, attributes,
        dropped_attributes_count, flags, trace_id, span_id, event_name
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// Decodes the canonical form, and checks that encoding gives it back.
    fn round_trip<T: Json>(canonical: Value) -> T {
        let message = decode(canonical.to_string().as_bytes()).unwrap();
        assert_eq!(serde_json::from_slice::<Value>(&encode(&message)).unwrap(), canonical);
        message
    }

    #[test]
    fn every_metric_type() {
        let exemplar =
            json!({"asInt": "-3", "traceId": "ab".repeat(16), "spanId": "01".repeat(8), "timeUnixNano": "5"});
        let metrics = json!([
            {"name": "g", "gauge": {"dataPoints": [
                {"asDouble": "NaN"}, {"asDouble": "-Infinity"}, {"asDouble": 0.0}, {"asInt": "0", "flags": 1},
            ]}},
            {"name": "s", "unit": "s", "sum": {"isMonotonic": true, "aggregationTemporality": 2, "dataPoints": [
                {"asInt": "9223372036854775807", "startTimeUnixNano": "18446744073709551615", "exemplars": [exemplar]},
            ]}},
            {"histogram": {"dataPoints": [
                {"count": "2", "sum": 0.0, "bucketCounts": ["0", "2"], "explicitBounds": [0.0], "max": "Infinity"},
            ]}},
            {"exponentialHistogram": {"dataPoints": [
                {"scale": -1, "zeroCount": "1", "positive": {"offset": -2, "bucketCounts": ["1"]}, "negative": {}},
            ]}},
            {"summary": {"dataPoints": [{"sum": 1.5, "quantileValues": [{"quantile": 0.5, "value": "NaN"}]}]}},
        ]);
        let resource = json!({"entityRefs": [{"type": "host", "idKeys": ["a"]}]});
        let request: ExportMetricsServiceRequest =
            round_trip(json!({"resourceMetrics": [{"resource": resource, "scopeMetrics": [{"metrics": metrics}]}]}));
        let Some(metric::Data::Sum(sum)) = &request.resource_metrics[0].scope_metrics[0].metrics[1].data else {
            panic!()
        };
        assert_eq!(sum.data_points[0].start_time_unix_nano, u64::MAX);
        assert_eq!(sum.data_points[0].exemplars[0].trace_id, [0xAB; 16]);
    }

    #[test]
    fn spans_logs_and_every_attribute_type() {
        let values = json!([
            {"stringValue": "{\"\n["}, {"stringValue": ""}, {"boolValue": false}, {"intValue": "7"}, {"doubleValue": 0.1},
            {"bytesValue": "+/8="}, {"kvlistValue": {"values": [{"key": "k", "value": {}}]}},
        ]);
        let record = json!({"severityNumber": 9, "eventName": "e", "body": {"arrayValue": {"values": values}}});
        round_trip::<ExportLogsServiceRequest>(json!({"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]}));
        let span = json!({
            "name": "n", "kind": 2, "parentSpanId": "0f".repeat(8), "status": {"code": 2, "message": "m"},
            "events": [{"name": "e", "timeUnixNano": "1"}], "links": [{"traceId": "10".repeat(16)}],
        });
        round_trip::<ExportTraceServiceRequest>(json!({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}));
        round_trip::<ExportMetricsServiceResponse>(json!({"partialSuccess": {"rejectedDataPoints": "3"}}));
        round_trip::<ExportLogsServiceResponse>(json!({}));
    }

    #[test]
    fn reads_every_allowed_form() {
        let text = r#"{"spanId": "AB00000000000001", "startTimeUnixNano": 1700000000000000001, "end_time_unix_nano": "1e3",
            "kind": "SPAN_KIND_CLIENT", "name": null, "flags": "1", "future": {"a": [1]}}"#;
        let span: Span = decode(text.as_bytes()).unwrap();
        assert_eq!((span.start_time_unix_nano, span.end_time_unix_nano), (1_700_000_000_000_000_001, 1000));
        assert_eq!((span.span_id[0], span.kind, span.flags), (0xAB, 3, 1));
    }

    #[test]
    fn doubles_keep_every_bit() {
        let mut random = fastrand::Rng::with_seed(1);
        for number in (0..2000).map(|_| f64::from_bits(random.u64(..))).filter(|number| !number.is_nan()) {
            assert_eq!(decode::<f64>(&encode(&number)).unwrap().to_bits(), number.to_bits());
        }
    }

    #[test]
    fn refuses_what_is_malformed() {
        let deep = format!(r#"{{"attributes": [{{"value": {}"#, r#"{"arrayValue": {"values": ["#.repeat(5000));
        let bad =
            [r#"{"spanId": "xyz"}"#, r#"{"flags": -1}"#, r#"{"flags": 1.5}"#, r#"{"name": 1}"#, "[]", "{} x", &deep];
        for text in bad {
            assert!(decode::<Span>(text.as_bytes()).is_err(), "{text}");
        }
    }
}
