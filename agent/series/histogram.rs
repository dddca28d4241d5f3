//! A cumulative histogram with explicit bounds and one exemplar per bucket.

use std::sync::Arc;
use std::time::Duration;

use opentelemetry_proto::tonic::common::v1::KeyValue;
use opentelemetry_proto::tonic::metrics::v1::{self as otlp, HistogramDataPoint};
use schemars::JsonSchema;
use serde::Deserialize;

use super::counter::Start;
use crate::model::time::Time;

/// An exemplar is repeated for a while, since a request may fail, and a scrape may not come.
const EXEMPLAR_LIFETIME: Duration = Duration::from_secs(120);

/// Upper bounds, ascending.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<f64>")]
#[schemars(with = "Vec<f64>")]
pub struct Bounds(Arc<[f64]>);

impl Bounds {
    pub fn values(&self) -> &[f64] {
        &self.0
    }
}

impl TryFrom<Vec<f64>> for Bounds {
    type Error = &'static str;

    fn try_from(bounds: Vec<f64>) -> Result<Self, Self::Error> {
        if bounds.is_empty() || !bounds.iter().all(|bound| bound.is_finite()) || !bounds.is_sorted_by(|a, b| a < b) {
            return Err("buckets must be one or more finite bounds in ascending order");
        }
        Ok(Self(bounds.into()))
    }
}

/// The span that a sample came from.
#[derive(Clone, Copy, Debug)]
pub struct SpanRef {
    pub trace_id: [u8; 16],
    pub span_id: [u8; 8],
    pub time: Time,
}

#[derive(Clone, Debug)]
pub struct Histogram {
    bounds: Bounds,
    pub(super) start: Start,
    counts: Box<[u64]>,
    sum: f64,
    /// Each with its bucket, its value and the time of its first export.
    exemplars: Vec<(usize, f64, Option<Time>, SpanRef)>,
}

impl Histogram {
    pub fn new(bounds: &Bounds, start: Time) -> Self {
        let counts = vec![0; bounds.0.len() + 1].into();
        Self { bounds: bounds.clone(), start: Start::at(start), counts, sum: 0.0, exemplars: Vec::new() }
    }

    pub fn record(&mut self, value: f64, span: Option<SpanRef>) {
        let bucket = self.bounds.0.partition_point(|bound| *bound < value);
        self.counts[bucket] += 1;
        self.sum += value;
        if let Some(span) = span {
            self.exemplars.retain(|(other, ..)| *other != bucket);
            self.exemplars.push((bucket, value, None, span));
        }
    }

    pub(super) fn point(&mut self, attributes: Vec<KeyValue>, now: Time) -> HistogramDataPoint {
        self.exemplars.retain_mut(|(_, _, exported, _)| now.since(*exported.get_or_insert(now)) < EXEMPLAR_LIFETIME);
        // Prometheus refuses exemplars that are out of order.
        self.exemplars.sort_by_key(|(.., span)| span.time);
        let exemplars = self.exemplars.iter().map(|&(_, value, _, span)| otlp::Exemplar {
            time_unix_nano: span.time.nanos(),
            trace_id: span.trace_id.into(),
            span_id: span.span_id.into(),
            value: Some(otlp::exemplar::Value::AsDouble(value)),
            filtered_attributes: Vec::new(),
        });
        HistogramDataPoint {
            attributes,
            start_time_unix_nano: self.start.time.min(now).nanos(),
            time_unix_nano: now.nanos(),
            count: self.counts.iter().sum(),
            sum: Some(self.sum),
            bucket_counts: self.counts.to_vec(),
            explicit_bounds: self.bounds.0.to_vec(),
            exemplars: exemplars.collect(),
            ..HistogramDataPoint::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn upper_bounds_are_inclusive() {
        let mut histogram = Histogram::new(&vec![1.0, 2.0].try_into().unwrap(), Time::default());
        [1.0, 1.5, 2.0, 9.0].into_iter().for_each(|value| histogram.record(value, None));
        let point = histogram.point(Vec::new(), Time::default());
        assert_eq!((point.bucket_counts, point.count, point.sum), (vec![1, 2, 1], 4, Some(13.5)));
    }
}
