//! Metrics, as a table of series under each name.

use opentelemetry_proto::tonic::common::v1::KeyValue;
use opentelemetry_proto::tonic::metrics::v1::metric::Data;
use opentelemetry_proto::tonic::metrics::v1::number_data_point::Value;
use opentelemetry_proto::tonic::metrics::v1::{Gauge, HistogramDataPoint, Metric, ResourceMetrics, Sum};

use super::text::pairs;
use crate::model::display::{printable, table};
use crate::series::metric::END_MARKER;

pub fn render(resource: &ResourceMetrics, detailed: bool) -> String {
    let metrics = resource.scope_metrics.iter().flat_map(|scope| &scope.metrics);
    metrics.map(|metric| render_metric(metric, detailed)).collect()
}

fn render_metric(metric: &Metric, detailed: bool) -> String {
    let mut rows = Vec::new();
    let mut add = |attributes: &[KeyValue], flags: u32, is_zero: bool, value: String| {
        let ended = flags & END_MARKER != 0;
        if detailed || !(is_zero || ended) {
            let value = if ended { "ended".to_owned() } else { value };
            rows.push(vec![format!("    {}", pairs(attributes, detailed)), value]);
        }
    };
    match &metric.data {
        Some(Data::Gauge(Gauge { data_points }) | Data::Sum(Sum { data_points, .. })) => {
            for point in data_points {
                let value = match point.value {
                    Some(Value::AsInt(value)) => value.to_string(),
                    Some(Value::AsDouble(value)) => rounded(value),
                    None => "0".to_owned(),
                };
                add(&point.attributes, point.flags, value == "0", value);
            }
        }
        Some(Data::Histogram(histogram)) => {
            for point in &histogram.data_points {
                let buckets = if detailed { buckets(point) } else { String::new() };
                add(&point.attributes, point.flags, point.count == 0, summary(point.count, point.sum) + &buckets);
            }
        }
        Some(Data::ExponentialHistogram(histogram)) => {
            for point in &histogram.data_points {
                add(&point.attributes, point.flags, point.count == 0, summary(point.count, point.sum));
            }
        }
        Some(Data::Summary(data)) => {
            for point in &data.data_points {
                let quantiles = point.quantile_values.iter().filter(|_| detailed);
                let quantiles: String =
                    quantiles.map(|at| format!(" q{}:{}", at.quantile, rounded(at.value))).collect();
                add(
                    &point.attributes,
                    point.flags,
                    point.count == 0,
                    summary(point.count, Some(point.sum)) + &quantiles,
                );
            }
        }
        None => {}
    }
    if rows.is_empty() {
        return String::new();
    }
    rows.sort();
    let mut heading = metric.name.clone();
    if !metric.unit.is_empty() && !metric.unit.starts_with('{') {
        heading += &format!(" ({})", metric.unit);
    }
    if detailed && !metric.description.is_empty() {
        heading += &format!(": {}", metric.description);
    }
    format!("  {}\n{}", printable(&heading), table(&rows))
}

fn summary(count: u64, sum: Option<f64>) -> String {
    let mean = sum.filter(|_| count > 0).map(|sum| format!(" mean={}", rounded(sum / count as f64)));
    format!("count={count}{}", mean.unwrap_or_default())
}

/// The buckets that hold something, by upper bound.
fn buckets(point: &HistogramDataPoint) -> String {
    let bounds = point.explicit_bounds.iter().copied().chain([f64::INFINITY]);
    let filled = bounds.zip(&point.bucket_counts).filter(|(_, count)| **count > 0);
    filled.map(|(bound, count)| format!(" <={}:{count}", rounded(bound))).collect()
}

/// To three decimals, or to three significant digits if that is more.
fn rounded(value: f64) -> String {
    let text = if value.abs() < 0.1 { format!("{value:.2e}") } else { format!("{value:.3}") };
    text.parse().unwrap_or(value).to_string()
}
