//! Carries the zero points and end markers of an unsent snapshot over to the one that replaces it.

use hashbrown::HashSet;
use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest as Request;
use opentelemetry_proto::tonic::common::v1::KeyValue;
use opentelemetry_proto::tonic::metrics::v1::metric::Data;
use opentelemetry_proto::tonic::metrics::v1::number_data_point::Value as Number;
use opentelemetry_proto::tonic::metrics::v1::{ExponentialHistogram, Gauge, Histogram, Metric, Sum, Summary};
use prost::Message;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::snapshot::{END_MARKER, histogram_zero, number_zero};
use crate::support::otlp_split::Items;

/// Evaluates `$body` with `$points` as the data points of `$data`, whatever their type.
macro_rules! with_points {
    ($data:expr, $points:ident => $body:expr) => {
        match $data {
            Data::Gauge(Gauge { data_points: $points }) | Data::Sum(Sum { data_points: $points, .. }) => $body,
            Data::Histogram(Histogram { data_points: $points, .. }) => $body,
            Data::Summary(Summary { data_points: $points }) => $body,
            Data::ExponentialHistogram(ExponentialHistogram { data_points: $points, .. }) => $body,
        }
    };
}

fn metrics(request: &Request) -> impl Iterator<Item = &Metric> {
    request.resource_metrics.iter().flat_map(|resource| &resource.scope_metrics).flat_map(|scope| &scope.metrics)
}

fn series(name: &str, attributes: &[KeyValue]) -> u64 {
    attributes.iter().fold(xxh3_64(name.as_bytes()), |hash, pair| xxh3_64_with_seed(&pair.encode_to_vec(), hash))
}

fn metrics_mut(request: &mut Request) -> impl Iterator<Item = &mut Metric> {
    let scopes = request.resource_metrics.iter_mut().flat_map(|resource| &mut resource.scope_metrics);
    scopes.flat_map(|scope| &mut scope.metrics)
}

/// The attributes of a metric's zero points. A count exists only once it has counted something, so zero marks them.
fn zero_points(metric: &Metric) -> Vec<&[KeyValue]> {
    match &metric.data {
        Some(Data::Sum(sum)) => {
            let zeros =
                sum.data_points.iter().filter(|point| point.flags == 0 && point.value == Some(Number::AsInt(0)));
            zeros.map(|point| &point.attributes[..]).collect()
        }
        Some(Data::Histogram(histogram)) => {
            let zeros = histogram.data_points.iter().filter(|point| point.flags == 0 && point.count == 0);
            zeros.map(|point| &point.attributes[..]).collect()
        }
        _ => Vec::new(),
    }
}

pub fn has_markers(request: &Request) -> bool {
    let ends = |data: &Data| with_points!(data, points => points.iter().any(|point| point.flags & END_MARKER != 0));
    metrics(request).any(|metric| metric.data.as_ref().is_some_and(ends) || !zero_points(metric).is_empty())
}

/// Gives a zero point to each series of `new` that has one in `old`.
pub fn inherit_zeros(new: &mut Request, old: &Request) {
    let of = |metric: &Metric| zero_points(metric).iter().map(|it| series(&metric.name, it)).collect::<Vec<_>>();
    let mut due: HashSet<u64> = metrics(old).flat_map(of).collect();
    for series in metrics(new).flat_map(of) {
        due.remove(&series);
    }
    for Metric { name, data, .. } in metrics_mut(new).take_while(|_| !due.is_empty()) {
        let is_due = |attributes: &[KeyValue], flags: u32| flags == 0 && due.contains(&series(name, attributes));
        match data {
            Some(Data::Sum(Sum { data_points, .. })) => {
                let zeros = data_points.iter().filter(|it| is_due(&it.attributes, it.flags)).map(number_zero);
                *data_points = zeros.chain(data_points.iter().cloned()).collect();
            }
            Some(Data::Histogram(Histogram { data_points, .. })) => {
                let zeros = data_points.iter().filter(|it| is_due(&it.attributes, it.flags)).map(histogram_zero);
                *data_points = zeros.chain(data_points.iter().cloned()).collect();
            }
            _ => {}
        }
    }
}

/// Puts zero points last, where a reader that keeps one point per series takes them.
pub fn prefer_zeros(request: &mut Request) {
    for data in metrics_mut(request).filter_map(|metric| metric.data.as_mut()) {
        with_points!(data, points => points.reverse());
    }
}

/// Adds to `new` the markers of `old` for the series that `new` lacks.
pub fn inherit_ends(new: &mut Request, old: Request) {
    let (mut present, mut now) = (HashSet::new(), 0);
    for metric in metrics(new) {
        let Some(data) = &metric.data else { continue };
        with_points!(data, points => for point in points {
            present.insert(series(&metric.name, &point.attributes));
            now = now.max(point.time_unix_nano);
        });
    }
    let Some(scope) = new.resource_metrics.first_mut().and_then(|resource| resource.scope_metrics.first_mut()) else {
        return;
    };
    let old_scopes = old.resource_metrics.into_iter().flat_map(|resource| resource.scope_metrics);
    for mut metric in old_scopes.flat_map(|scope| scope.metrics) {
        let Some(data) = &mut metric.data else { continue };
        with_points!(data, points => points.retain_mut(|point| {
            // Prometheus dates `target_info` from a request's oldest point, and refuses one that goes back.
            point.time_unix_nano = point.time_unix_nano.max(now);
            point.flags & END_MARKER != 0 && !present.contains(&series(&metric.name, &point.attributes))
        }));
        if metric.items() == 0 {
            continue;
        }
        let same = scope.metrics.iter_mut().find(|other| other.name == metric.name);
        match (same.and_then(|same| same.data.as_mut()), &mut metric.data) {
            (Some(Data::Gauge(to)), Some(Data::Gauge(from))) => to.data_points.append(&mut from.data_points),
            (Some(Data::Sum(to)), Some(Data::Sum(from))) => to.data_points.append(&mut from.data_points),
            (Some(Data::Histogram(to)), Some(Data::Histogram(from))) => to.data_points.append(&mut from.data_points),
            _ => scope.metrics.push(metric),
        }
    }
}
