//! Prometheus' types of metric.

use opentelemetry_proto::tonic::metrics::v1::metric::Data;
use opentelemetry_proto::tonic::metrics::v1::{AggregationTemporality, Metric};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Type {
    Counter,
    Gauge,
    Histogram,
    Summary,
}

impl Type {
    /// `None` for a metric that the format can't carry: one without data, or with delta temporality.
    pub fn of(metric: &Metric) -> Option<Self> {
        let (kind, temporality) = match metric.data.as_ref()? {
            Data::Gauge(_) => return Some(Self::Gauge),
            Data::Summary(_) => return Some(Self::Summary),
            Data::Sum(sum) => (if sum.is_monotonic { Self::Counter } else { Self::Gauge }, sum.aggregation_temporality),
            Data::Histogram(histogram) => (Self::Histogram, histogram.aggregation_temporality),
            Data::ExponentialHistogram(histogram) => (Self::Histogram, histogram.aggregation_temporality),
        };
        (temporality != AggregationTemporality::Delta as i32).then_some(kind)
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Counter => "counter",
            Self::Gauge => "gauge",
            Self::Histogram => "histogram",
            Self::Summary => "summary",
        }
    }
}
