//! Counts and takes the spans, points or log records of a request, and splits one that is too large.

use opentelemetry_proto::tonic::collector::logs::v1::ExportLogsServiceRequest;
use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::metrics::v1::metric::Data;
use opentelemetry_proto::tonic::{logs::v1 as logs, metrics::v1 as metrics, trace::v1 as trace};

/// Something that holds spans, points or log records.
pub trait Items: Sized {
    fn items(&self) -> usize;

    /// Moves out the first `count` items, in a copy of what surrounds them.
    fn take_first(&mut self, count: usize) -> Self;
}

impl<T: Items> Items for Vec<T> {
    fn items(&self) -> usize {
        self.iter().map(T::items).sum()
    }

    fn take_first(&mut self, mut count: usize) -> Self {
        let whole = self.iter().map_while(|part| count.checked_sub(part.items()).map(|left| count = left)).count();
        let mut taken: Self = self.drain(..whole).collect();
        taken.extend(self.first_mut().filter(|_| count > 0).map(|part| part.take_first(count)));
        taken
    }
}

macro_rules! single_items {
    ($($type:ty),*) => {$(
        impl Items for $type {
            fn items(&self) -> usize {
                1
            }

            fn take_first(&mut self, _: usize) -> Self {
                std::mem::take(self)
            }
        }
    )*};
}

macro_rules! containers {
    ($($type:ty: $field:ident),*) => {$(
        impl Items for $type {
            fn items(&self) -> usize {
                self.$field.items()
            }

            fn take_first(&mut self, count: usize) -> Self {
                let mut rest = std::mem::take(&mut self.$field);
                let mut first = self.clone();
                first.$field = rest.take_first(count);
                self.$field = rest;
                first
            }
        }
    )*};
}

impl Items for Data {
    fn items(&self) -> usize {
        match self {
            Self::Gauge(data) => data.items(),
            Self::Sum(data) => data.items(),
            Self::Histogram(data) => data.items(),
            Self::ExponentialHistogram(data) => data.items(),
            Self::Summary(data) => data.items(),
        }
    }

    fn take_first(&mut self, count: usize) -> Self {
        match self {
            Self::Gauge(data) => Self::Gauge(data.take_first(count)),
            Self::Sum(data) => Self::Sum(data.take_first(count)),
            Self::Histogram(data) => Self::Histogram(data.take_first(count)),
            Self::ExponentialHistogram(data) => Self::ExponentialHistogram(data.take_first(count)),
            Self::Summary(data) => Self::Summary(data.take_first(count)),
        }
    }
}

impl<T: Items> Items for Option<T> {
    fn items(&self) -> usize {
        self.as_ref().map_or(0, T::items)
    }

    fn take_first(&mut self, count: usize) -> Self {
        self.as_mut().map(|inner| inner.take_first(count))
    }
}

single_items! {
    trace::Span, logs::LogRecord, metrics::NumberDataPoint, metrics::HistogramDataPoint,
    metrics::ExponentialHistogramDataPoint, metrics::SummaryDataPoint
}
containers! {
    ExportTraceServiceRequest: resource_spans, trace::ResourceSpans: scope_spans, trace::ScopeSpans: spans,
    ExportLogsServiceRequest: resource_logs, logs::ResourceLogs: scope_logs, logs::ScopeLogs: log_records,
    ExportMetricsServiceRequest: resource_metrics, metrics::ResourceMetrics: scope_metrics,
    metrics::ScopeMetrics: metrics, metrics::Metric: data, metrics::Gauge: data_points, metrics::Sum: data_points,
    metrics::Histogram: data_points, metrics::ExponentialHistogram: data_points, metrics::Summary: data_points
}

/// Gives `emit` the parts of `request` that fit, in order and none of them empty.
/// Returns the number of items that don't fit even alone.
pub fn split<T: Items + Clone>(request: &T, fits: impl Fn(&T) -> bool, mut emit: impl FnMut(&T)) -> u64 {
    if request.items() == 0 {
        return 0;
    }
    if fits(request) {
        emit(request);
        return 0;
    }
    let (mut parts, mut oversized) = (vec![request.clone()], 0);
    while let Some(mut part) = parts.pop() {
        if part.items() == 0 {
            continue;
        }
        if fits(&part) {
            emit(&part);
        } else if part.items() > 1 {
            let earlier = part.take_first(part.items() / 2);
            parts.extend([part, earlier]);
        } else {
            oversized += 1;
        }
    }
    oversized
}

#[cfg(test)]
mod tests {
    use opentelemetry_proto::tonic::metrics::v1::Metric;
    use opentelemetry_proto::tonic::trace::v1::{ResourceSpans, ScopeSpans, Span};
    use prost::Message;

    use super::*;

    fn names(request: &ExportTraceServiceRequest) -> Vec<(String, String)> {
        let scopes = request.resource_spans.iter().flat_map(|resource| &resource.scope_spans);
        scopes.flat_map(|scope| scope.spans.iter().map(|span| (scope.schema_url.clone(), span.name.clone()))).collect()
    }

    #[test]
    fn every_item_that_fits_keeps_its_place_and_its_scope() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let mut scope = |index: usize| {
                let count = random.usize(..12);
                let mut length = || if random.u8(..20) == 0 { 600 } else { random.usize(..200) };
                let spans = (0..count).map(|_| Span { name: "x".repeat(length()), ..Span::default() }).collect();
                ScopeSpans { spans, schema_url: index.to_string(), scope: None }
            };
            let resource = |index| ResourceSpans { scope_spans: vec![scope(index), scope(9)], ..Default::default() };
            let request = ExportTraceServiceRequest { resource_spans: (0..3).map(resource).collect() };

            let mut kept = Vec::new();
            let oversized = split(
                &request,
                |part| part.encoded_len() <= 500,
                |part| {
                    assert!(part.encoded_len() <= 500 && part.items() > 0);
                    kept.extend(names(part));
                },
            );
            let (small, large): (Vec<_>, Vec<_>) = names(&request).into_iter().partition(|(_, name)| name.len() < 600);
            assert_eq!((kept, oversized), (small, large.len() as u64));
        }
    }

    #[test]
    fn a_metric_splits_down_to_its_points() {
        let sum = |count| metrics::Sum {
            data_points: vec![Default::default(); count],
            aggregation_temporality: 2,
            is_monotonic: true,
        };
        let metric = |count| Metric { name: "m".into(), data: Some(Data::Sum(sum(count))), ..Metric::default() };
        let mut parts = Vec::new();
        assert_eq!(split(&metric(3), |part| part.items() == 1, |part| parts.push(part.clone())), 0);
        assert_eq!(parts, vec![metric(1); 3]);
    }
}
