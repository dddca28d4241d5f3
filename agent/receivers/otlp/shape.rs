//! Checks a request's decoded size and its trace and span ids, before decoding it.
//!
//! An empty span is 2 bytes on the wire and over 100 times that in memory, so a size limit alone does not bound memory.
//! And one id of the wrong length makes a backend reject the whole batch.

use opentelemetry_proto::tonic::common::v1 as common;
use opentelemetry_proto::tonic::{logs::v1 as logs, metrics::v1 as metrics, trace::v1 as trace};
use prost::encoding::{WireType, decode_key, decode_varint};

use super::refusal::Refusal;
use crate::pipeline::telemetry::Signal;

/// A decoded request may take this many times the size limit in memory. Real ones take under half of that.
const GROWTH: usize = 12;
/// Real OTLP/JSON spends more bytes than this on each object.
const JSON_BYTES_PER_OBJECT: usize = 16;
const MAX_DEPTH: usize = 64;

pub fn check(body: &[u8], signal: Signal, max_bytes: usize) -> Result<(), Refusal> {
    walk(body, Shape::Request(signal), &mut max_bytes.saturating_mul(GROWTH), 0)
}

pub fn check_json(body: &[u8], max_bytes: usize) -> Result<(), Refusal> {
    let objects = memchr::memchr_iter(b'{', body).count();
    if objects > max_bytes / JSON_BYTES_PER_OBJECT { Err(Refusal::TooManyItems) } else { Ok(()) }
}

#[derive(Clone, Copy)]
enum Shape {
    Request(Signal),
    ByResource(Signal),
    ByScope(Signal),
    Resource,
    Entity,
    Scope,
    Pair,
    Value,
    List,
    Map,
    Span,
    Event,
    Link,
    Log,
    Metric,
    /// A metric's data, and one of its points, with the numbers of the point's attribute and exemplar fields.
    Points(u32, u32),
    Point(u32, u32),
    Exemplar,
    Id(usize),
    Opaque,
}

impl Shape {
    /// What a length-delimited field holds, and the memory that it adds. The numbers are those of the `.proto` files.
    fn field(self, number: u32) -> (Self, usize) {
        use Shape::*;
        let pair = (Pair, size_of::<common::KeyValue>());
        match (self, number) {
            (Request(signal), 1) => (ByResource(signal), size_of::<trace::ResourceSpans>()),
            (ByResource(_), 1) => (Resource, 0),
            (ByResource(signal), 2) => (ByScope(signal), size_of::<trace::ScopeSpans>()),
            (Resource, 3) => (Entity, size_of::<common::EntityRef>()),
            (Entity, 3 | 4) => (Opaque, size_of::<String>()),
            (ByScope(_), 1) => (Scope, 0),
            (ByScope(Signal::Traces), 2) => (Span, size_of::<trace::Span>()),
            (ByScope(Signal::Logs), 2) => (Log, size_of::<logs::LogRecord>()),
            (ByScope(Signal::Metrics), 2) => (Metric, size_of::<metrics::Metric>()),
            (Resource | Map, 1)
            | (Scope | Event, 3)
            | (Link, 4)
            | (Log, 6)
            | (Exemplar, 7)
            | (Span, 9)
            | (Metric, 12) => pair,
            (Pair, 2) | (Log, 5) => (Value, 0),
            (Value, 5) => (List, 0),
            (Value, 6) => (Map, 0),
            (List, 1) => (Value, size_of::<common::AnyValue>()),
            (Span | Link, 1) | (Log, 9) | (Exemplar, 5) => (Id(16), 0),
            (Span | Link, 2) | (Span | Exemplar, 4) | (Log, 10) => (Id(8), 0),
            (Span, 11) => (Event, size_of::<trace::span::Event>()),
            (Span, 13) => (Link, size_of::<trace::span::Link>()),
            (Metric, 5 | 7) => (Points(7, 5), 0),
            (Metric, 9) => (Points(9, 8), 0),
            (Metric, 10) => (Points(1, 11), 0),
            (Metric, 11) => (Points(7, 0), 0),
            (Points(attributes, exemplars), 1) => {
                (Point(attributes, exemplars), size_of::<metrics::HistogramDataPoint>())
            }
            (Point(attributes, _), _) if number == attributes => pair,
            (Point(_, exemplars), _) if number == exemplars => (Exemplar, size_of::<metrics::Exemplar>()),
            _ => (Opaque, 0),
        }
    }
}

fn walk(mut bytes: &[u8], shape: Shape, budget: &mut usize, depth: usize) -> Result<(), Refusal> {
    let malformed = || Refusal::Malformed("the request is not valid OTLP protobuf".into());
    match shape {
        Shape::Id(length) if ![0, length].contains(&bytes.len()) => {
            return Err(Refusal::Malformed(format!("an id that must have {length} bytes has {}", bytes.len())));
        }
        Shape::Id(_) | Shape::Opaque => return Ok(()),
        _ if depth > MAX_DEPTH => return Err(Refusal::Malformed("the request is nested too deeply".into())),
        _ => {}
    }
    while !bytes.is_empty() {
        let (number, wire_type) = decode_key(&mut bytes).map_err(|_| malformed())?;
        let length = match wire_type {
            WireType::Varint => decode_varint(&mut bytes).map(|_| 0).ok(),
            WireType::ThirtyTwoBit => Some(4),
            WireType::SixtyFourBit => Some(8),
            WireType::LengthDelimited => decode_varint(&mut bytes).ok().and_then(|length| length.try_into().ok()),
            WireType::StartGroup | WireType::EndGroup => None,
        };
        let content = length.and_then(|length: usize| bytes.split_off(..length)).ok_or_else(malformed)?;
        if wire_type == WireType::LengthDelimited {
            let (inner, size) = shape.field(number);
            *budget = budget.checked_sub(size).ok_or(Refusal::TooManyItems)?;
            walk(content, inner, budget, depth + 1)?;
        }
    }
    Ok(())
}
