//! Writes a producer's current series, a zero point before each new count, and an end marker for each series that
//! has vanished.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use hashbrown::HashSet;
use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest;
use opentelemetry_proto::tonic::common::v1::{KeyValue, KeyValueList};
use opentelemetry_proto::tonic::metrics::v1::metric::Data;
use opentelemetry_proto::tonic::metrics::v1::number_data_point::Value as Number;
use opentelemetry_proto::tonic::metrics::v1::{self as otlp, HistogramDataPoint, Metric, NumberDataPoint};
use prost::Message;
use xxhash_rust::xxh3::xxh3_64;

use super::identity::Identity;
use super::telemetry::{Payload, SnapshotOf, Telemetry, own_scope};
use super::watch::unique_id;
use crate::model::counter::Counter;
use crate::model::histogram::Histogram;
use crate::model::time::Time;

/// The flag of a point that ends its series. Without one, Prometheus keeps a series for 5 minutes.
pub const END_MARKER: u32 = otlp::DataPointFlags::NoRecordedValueMask as u32;
const CUMULATIVE: i32 = otlp::AggregationTemporality::Cumulative as i32;
/// How long before its first value a count reads zero. Without that point, `rate()` misses the first value.
const ZERO_LEAD: Duration = Duration::from_millis(1);

thread_local! {
    /// The time of the last snapshot of any producer.
    static LATEST: Cell<Time> = Cell::default();
}

#[derive(Clone, Debug)]
pub struct MetricInfo {
    pub name: Cow<'static, str>,
    pub unit: Cow<'static, str>,
    pub description: Cow<'static, str>,
}

impl MetricInfo {
    pub const fn new(name: &'static str, unit: &'static str, description: &'static str) -> Self {
        Self { name: Cow::Borrowed(name), unit: Cow::Borrowed(unit), description: Cow::Borrowed(description) }
    }
}

struct Page {
    identity: Arc<Identity>,
    metrics: Vec<Metric>,
}

/// The last export of one metric: all that a marker for any of its series needs.
struct Written {
    /// The metric with one point, which has no attributes.
    template: Metric,
    /// Each series' attributes, encoded.
    series: Vec<Box<[u8]>>,
}

pub struct SnapshotWriter {
    producer: u32,
    now: Time,
    pages: BTreeMap<String, Page>,
    previous: BTreeMap<String, (Arc<Identity>, Vec<Written>)>,
}

impl Default for SnapshotWriter {
    fn default() -> Self {
        Self { producer: unique_id(), now: Time::default(), pages: BTreeMap::new(), previous: BTreeMap::new() }
    }
}

impl SnapshotWriter {
    /// Starts a snapshot. Follow it with every current series, and then [`SnapshotWriter::finish`].
    pub fn begin(&mut self, now: Time) {
        // Prometheus refuses two values for one millisecond, and an instance's request that reaches back before its
        // last. So every snapshot takes a millisecond that no other has, and the one before it for its zero points.
        let earliest = LATEST.get() + ZERO_LEAD * 2;
        self.now = if earliest.since(now) < Duration::from_secs(1) { now.max(earliest) } else { now };
        LATEST.set(self.now);
    }

    pub fn gauge(&mut self, identity: &Arc<Identity>, info: &MetricInfo, attributes: Vec<KeyValue>, value: u64) {
        self.gauge_point(identity, info, attributes, Number::AsInt(value as i64), 0);
    }

    /// Ends a series that another process may have written.
    pub fn end_gauge(&mut self, identity: &Arc<Identity>, info: &MetricInfo, attributes: Vec<KeyValue>) {
        self.gauge_point(identity, info, attributes, Number::AsInt(0), END_MARKER);
    }

    pub fn fractional_gauge(
        &mut self,
        identity: &Arc<Identity>,
        info: &MetricInfo,
        attributes: Vec<KeyValue>,
        value: f64,
    ) {
        self.gauge_point(identity, info, attributes, Number::AsDouble(value), 0);
    }

    fn gauge_point(
        &mut self,
        identity: &Arc<Identity>,
        info: &MetricInfo,
        attributes: Vec<KeyValue>,
        value: Number,
        flags: u32,
    ) {
        let point = NumberDataPoint {
            attributes,
            flags,
            time_unix_nano: self.now.nanos(),
            value: Some(value),
            ..Default::default()
        };
        if let Some(Data::Gauge(gauge)) = self.data(identity, info, Data::Gauge(otlp::Gauge::default())) {
            gauge.data_points.push(point);
        }
    }

    pub fn counter(
        &mut self,
        identity: &Arc<Identity>,
        info: &MetricInfo,
        attributes: Vec<KeyValue>,
        counter: &mut Counter,
    ) {
        counter.start = counter.start.min(self.now - ZERO_LEAD);
        let point = NumberDataPoint {
            attributes,
            start_time_unix_nano: counter.start.nanos(),
            time_unix_nano: self.now.nanos(),
            value: Some(Number::AsInt(counter.value as i64)),
            ..Default::default()
        };
        let empty = otlp::Sum { data_points: Vec::new(), aggregation_temporality: CUMULATIVE, is_monotonic: true };
        if let Some(Data::Sum(sum)) = self.data(identity, info, Data::Sum(empty)) {
            if !std::mem::replace(&mut counter.is_exported, true) {
                sum.data_points.push(number_zero(&point));
            }
            sum.data_points.push(point);
        }
    }

    pub fn histogram(
        &mut self,
        identity: &Arc<Identity>,
        info: &MetricInfo,
        attributes: Vec<KeyValue>,
        value: &mut Histogram,
    ) {
        value.start = value.start.min(self.now - ZERO_LEAD);
        let point = value.point(attributes, self.now);
        let empty = otlp::Histogram { data_points: Vec::new(), aggregation_temporality: CUMULATIVE };
        if let Some(Data::Histogram(histogram)) = self.data(identity, info, Data::Histogram(empty)) {
            if !std::mem::replace(&mut value.is_exported, true) {
                histogram.data_points.push(histogram_zero(&point));
            }
            histogram.data_points.push(point);
        }
    }

    fn data(&mut self, identity: &Arc<Identity>, info: &MetricInfo, empty: Data) -> Option<&mut Data> {
        if !identity.is_ours() {
            return None;
        }
        if !self.pages.contains_key(identity.instance()) {
            self.pages.insert(identity.instance().to_owned(), Page { identity: identity.clone(), metrics: Vec::new() });
        }
        let metrics = &mut self.pages.get_mut(identity.instance())?.metrics;
        let position = metrics.iter().position(|metric| metric.name == info.name).unwrap_or_else(|| {
            let (name, unit, description) =
                (info.name.to_string(), info.unit.to_string(), info.description.to_string());
            metrics.push(Metric { name, unit, description, data: Some(empty), ..Metric::default() });
            metrics.len() - 1
        });
        metrics[position].data.as_mut()
    }

    /// One batch per identity.
    pub fn finish(&mut self) -> Vec<Telemetry> {
        let mut previous = std::mem::take(&mut self.previous);
        previous.retain(|_, (identity, _)| identity.is_ours());
        for (instance, (identity, _)) in &previous {
            self.pages
                .entry(instance.clone())
                .or_insert_with(|| Page { identity: identity.clone(), metrics: Vec::new() });
        }
        let mut batches = Vec::new();
        for (instance, Page { identity, mut metrics }) in std::mem::take(&mut self.pages) {
            let written: Vec<Written> = metrics.iter_mut().map(Written::of).collect();
            for old in previous.remove(&instance).map(|(_, written)| written).unwrap_or_default() {
                old.end_vanished(&written, &mut metrics, self.now);
            }
            if !written.is_empty() {
                self.previous.insert(instance, (identity.clone(), written));
            }
            let scope_metrics = vec![otlp::ScopeMetrics { scope: own_scope(), metrics, ..Default::default() }];
            let resource =
                otlp::ResourceMetrics { resource: Some(identity.resource()), scope_metrics, ..Default::default() };
            let payload = Payload::Metrics(ExportMetricsServiceRequest { resource_metrics: vec![resource] });
            batches.push(Telemetry { payload, snapshot: Some(SnapshotOf { producer: self.producer, identity }) });
        }
        batches
    }
}

pub(super) fn number_zero(first: &NumberDataPoint) -> NumberDataPoint {
    let time_unix_nano = (Time::from_nanos(first.time_unix_nano) - ZERO_LEAD).nanos();
    NumberDataPoint { time_unix_nano, value: Some(Number::AsInt(0)), ..first.clone() }
}

pub(super) fn histogram_zero(first: &HistogramDataPoint) -> HistogramDataPoint {
    HistogramDataPoint {
        time_unix_nano: (Time::from_nanos(first.time_unix_nano) - ZERO_LEAD).nanos(),
        count: 0,
        sum: Some(0.0),
        bucket_counts: vec![0; first.bucket_counts.len()],
        exemplars: Vec::new(),
        ..first.clone()
    }
}

fn encode(attributes: &mut Vec<KeyValue>) -> Box<[u8]> {
    let list = KeyValueList { values: std::mem::take(attributes) };
    let encoded = list.encode_to_vec().into();
    *attributes = list.values;
    encoded
}

impl Written {
    fn of(metric: &mut Metric) -> Self {
        let encode_numbers = |points: &mut Vec<NumberDataPoint>| {
            points
                .iter_mut()
                .filter(|point| point.flags != END_MARKER)
                .map(|point| encode(&mut point.attributes))
                .collect()
        };
        let (data, mut series): (_, Vec<_>) = match &mut metric.data {
            Some(Data::Sum(sum)) => {
                (Data::Sum(otlp::Sum { data_points: Vec::new(), ..*sum }), encode_numbers(&mut sum.data_points))
            }
            Some(Data::Gauge(gauge)) => (Data::Gauge(otlp::Gauge::default()), encode_numbers(&mut gauge.data_points)),
            Some(Data::Histogram(histogram)) => {
                // A marker needs the bounds, since each bucket is a series in Prometheus.
                let explicit_bounds =
                    histogram.data_points.first().map(|point| point.explicit_bounds.clone()).unwrap_or_default();
                let shape = HistogramDataPoint {
                    bucket_counts: vec![0; explicit_bounds.len() + 1],
                    explicit_bounds,
                    sum: Some(0.0),
                    ..Default::default()
                };
                let series = histogram.data_points.iter_mut().map(|point| encode(&mut point.attributes)).collect();
                (
                    Data::Histogram(otlp::Histogram { data_points: vec![shape], aggregation_temporality: CUMULATIVE }),
                    series,
                )
            }
            _ => (Data::Gauge(otlp::Gauge::default()), Vec::new()),
        };
        // A zero point comes just before its series' value.
        series.dedup();
        let (name, unit, description) = (metric.name.clone(), metric.unit.clone(), metric.description.clone());
        Self { template: Metric { name, unit, description, data: Some(data), ..Metric::default() }, series }
    }

    fn end_vanished(mut self, current: &[Written], metrics: &mut Vec<Metric>, now: Time) {
        let position = current.iter().position(|written| written.template.name == self.template.name);
        let alive: HashSet<u64> =
            position.iter().flat_map(|at| &current[*at].series).map(|series| xxh3_64(series)).collect();
        self.series.retain(|series| !alive.contains(&xxh3_64(series)));
        if self.series.is_empty() {
            return;
        }
        let shape = match &mut self.template.data {
            Some(Data::Histogram(histogram)) => histogram.data_points.pop().unwrap_or_default(),
            _ => HistogramDataPoint::default(),
        };
        let position = position.unwrap_or_else(|| {
            metrics.push(self.template);
            metrics.len() - 1
        });
        let (flags, time_unix_nano) = (END_MARKER, now.nanos());
        for attributes in self.series.iter().filter_map(|series| Some(KeyValueList::decode(&series[..]).ok()?.values)) {
            match &mut metrics[position].data {
                Some(Data::Gauge(otlp::Gauge { data_points }) | Data::Sum(otlp::Sum { data_points, .. })) => {
                    let value = Some(Number::AsInt(0));
                    data_points.push(NumberDataPoint {
                        attributes,
                        flags,
                        time_unix_nano,
                        value,
                        ..Default::default()
                    });
                }
                Some(Data::Histogram(histogram)) => {
                    histogram.data_points.push(HistogramDataPoint {
                        attributes,
                        flags,
                        time_unix_nano,
                        ..shape.clone()
                    });
                }
                _ => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::attributes::text;
    use crate::pipeline::testing::points;

    const INFO: MetricInfo = MetricInfo::new("m", "", "");

    fn write(writer: &mut SnapshotWriter, identity: &Arc<Identity>, names: &[&str]) -> Vec<(String, Option<f64>)> {
        writer.begin(Time::from_seconds(1));
        names.iter().for_each(|name| writer.gauge(identity, &INFO, vec![text("n", name)], 1));
        writer.finish().iter().flat_map(points).collect()
    }

    #[test]
    fn a_vanished_series_ends_once() {
        let (mut writer, identity) = (SnapshotWriter::default(), Identity::node("a", Default::default(), None));
        write(&mut writer, &identity, &["x", "y"]);
        assert_eq!(write(&mut writer, &identity, &["x"]), [("m{n=x}".into(), Some(1.0)), ("m{n=y}".into(), None)]);
        assert_eq!(write(&mut writer, &identity, &[]), [("m{n=x}".into(), None)]);
        assert_eq!(write(&mut writer, &identity, &[]), []);
    }

    #[test]
    fn a_revoked_identity_gets_neither_values_nor_markers() {
        let (mut writer, identity) = (SnapshotWriter::default(), Identity::node("a", Default::default(), None));
        write(&mut writer, &identity, &["x", "y"]);
        identity.revoke();
        assert_eq!(write(&mut writer, &identity, &["x"]), []);
    }
}
