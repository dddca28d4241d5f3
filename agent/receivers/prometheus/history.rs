//! Turns a target's scrapes into OTLP. The previous scrape gives start times, resets and end markers.

use std::time::Duration;

use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest;
use opentelemetry_proto::tonic::common::v1::{KeyValue, any_value};
use opentelemetry_proto::tonic::metrics::v1::metric::Data;
use opentelemetry_proto::tonic::metrics::v1::summary_data_point::ValueAtQuantile;
use opentelemetry_proto::tonic::metrics::v1::{self as otlp, Metric, ResourceMetrics, number_data_point};
use opentelemetry_proto::tonic::resource::v1::Resource;

use super::parse::Declared;
use super::relabel::Labels;
use super::scrape::{Family, FamilyKey, Scrape, Series};
use crate::exposition::{self, ORIGINAL_TYPE, Type};
use crate::model::attributes::{SERVICE_INSTANCE, SERVICE_NAME, attribute, text};
use crate::model::time::Time;
use crate::series::metric::END_MARKER;
use crate::series::resource::own_scope;

/// Linux derives a process's start from the boot time, which moves a little when the clock is adjusted.
const START_JITTER_SECONDS: f64 = 2.0;

#[derive(Default)]
pub struct History {
    previous: Scrape,
    time: Time,
}

impl History {
    pub fn advance(&mut self, mut scrape: Scrape, now: Time) -> ExportMetricsServiceRequest {
        let mut previous = std::mem::take(&mut self.previous);
        let starts = previous.process_start.zip(scrape.process_start);
        let restarted = starts.is_some_and(|(old, new)| (new - old).abs() > START_JITTER_SECONDS);
        let mut metrics = Vec::new();
        for (key, family) in &mut scrape.families {
            let mut metric = empty_metric(key, family);
            // After a change of type, markers would collide with the new values.
            let old = previous.families.remove(key).filter(|old| old.declared == family.declared);
            let mut old = old.map(|old| old.series).unwrap_or_default();
            for (labels, series) in &mut family.series {
                let time = series.time.unwrap_or(now);
                let start = series.start.or_else(|| {
                    let old = old.get(labels)?;
                    let was_reset = restarted || series.value < old.value;
                    if was_reset { Some(old.time.unwrap_or(self.time) + Duration::from_millis(1)) } else { old.start }
                });
                // A start equal to the point's time is OTLP's way to say that the true one is unknown.
                series.start = Some(start.unwrap_or(time).min(time));
                old.remove(labels);
                add_point(&mut metric, labels, series, time, 0);
            }
            end_all(&mut metric, old, now);
            metrics.push((key.clone(), metric));
        }
        for (key, family) in previous.families {
            let mut metric = empty_metric(&key, &family);
            if end_all(&mut metric, family.series, now) > 0 {
                metrics.push((key, metric));
            }
        }
        (self.previous, self.time) = (scrape, now);
        by_resource(metrics)
    }
}

/// As in Prometheus, a series with its own timestamps gets no marker, which could block its next sample.
fn end_all(metric: &mut Metric, vanished: impl IntoIterator<Item = (Labels, Series)>, now: Time) -> usize {
    let mut count = 0;
    for (labels, series) in vanished.into_iter().filter(|(_, series)| series.time.is_none()) {
        let parts = series.parts.iter().map(|(position, _)| (*position, 0.0)).collect();
        let mut marker = Series { parts, value: Some(0.0), sum: series.sum.and(Some(0.0)), ..series };
        add_point(metric, &labels, &mut marker, now, END_MARKER);
        count += 1;
    }
    count
}

/// Has no unit, since Prometheus would append it to a name that lacks it.
fn empty_metric(key: &FamilyKey, family: &Family) -> Metric {
    let aggregation_temporality = otlp::AggregationTemporality::Cumulative.into();
    let (original, data) = match family.declared {
        Declared::Counter => {
            // Prometheus renames a monotonic sum unless `total` is its last word, and only there.
            let name_as = |kind| exposition::metric_name(&key.name, "", kind);
            let is_monotonic = name_as(Type::Counter) == name_as(Type::Gauge);
            ("counter", Data::Sum(otlp::Sum { data_points: Vec::new(), aggregation_temporality, is_monotonic }))
        }
        Declared::Histogram => {
            ("histogram", Data::Histogram(otlp::Histogram { data_points: Vec::new(), aggregation_temporality }))
        }
        Declared::Summary => ("summary", Data::Summary(otlp::Summary::default())),
        Declared::Gauge => ("gauge", Data::Gauge(otlp::Gauge::default())),
        Declared::Unknown => ("unknown", Data::Gauge(otlp::Gauge::default())),
    };
    Metric {
        name: key.name.to_string(),
        description: family.help.clone(),
        unit: String::new(),
        metadata: vec![text(ORIGINAL_TYPE, original)],
        data: Some(data),
    }
}

/// Not cut short, since that could merge two series.
fn whole(name: &str, value: &str) -> KeyValue {
    attribute(name, any_value::Value::StringValue(value.to_owned()))
}

fn add_point(metric: &mut Metric, labels: &Labels, series: &mut Series, time: Time, flags: u32) {
    let attributes = labels.iter().map(|(name, value)| whole(name, value)).collect();
    let (start_time_unix_nano, time_unix_nano) = (series.start.unwrap_or(time).nanos(), time.nanos());
    let mut exemplars = std::mem::take(&mut series.exemplars);
    let undated = exemplars.iter_mut().filter(|exemplar| exemplar.time_unix_nano == 0);
    undated.for_each(|exemplar| exemplar.time_unix_nano = time_unix_nano);
    exemplars.sort_by_key(|exemplar| exemplar.time_unix_nano);
    let number = series.value.unwrap_or_default();
    let value = Some(number_data_point::Value::AsDouble(number));
    match &mut metric.data {
        Some(Data::Gauge(gauge)) => gauge.data_points.push(otlp::NumberDataPoint {
            attributes,
            start_time_unix_nano: 0,
            time_unix_nano,
            exemplars,
            flags,
            value,
        }),
        Some(Data::Sum(sum)) => sum.data_points.push(otlp::NumberDataPoint {
            attributes,
            start_time_unix_nano,
            time_unix_nano,
            exemplars,
            flags,
            value,
        }),
        Some(Data::Histogram(histogram)) => {
            let cumulative = series.parts.iter().map(|(_, count)| *count as u64).chain([number as u64]);
            let in_bucket = |below: &mut u64, count: u64| Some(count.saturating_sub(std::mem::replace(below, count)));
            histogram.data_points.push(otlp::HistogramDataPoint {
                attributes,
                start_time_unix_nano,
                time_unix_nano,
                count: number as u64,
                sum: series.sum,
                bucket_counts: cumulative.scan(0, in_bucket).collect(),
                explicit_bounds: series.parts.iter().map(|(bound, _)| *bound).collect(),
                exemplars,
                flags,
                ..Default::default()
            });
        }
        Some(Data::Summary(summary)) => summary.data_points.push(otlp::SummaryDataPoint {
            attributes,
            start_time_unix_nano,
            time_unix_nano,
            count: number as u64,
            // OTLP has no way to leave it out, and zero would be a wrong number.
            sum: series.sum.unwrap_or(f64::NAN),
            quantile_values: series
                .parts
                .iter()
                .map(|&(quantile, value)| ValueAtQuantile { quantile, value })
                .collect(),
            flags,
        }),
        _ => {}
    }
}

fn by_resource(mut metrics: Vec<(FamilyKey, Metric)>) -> ExportMetricsServiceRequest {
    metrics.sort_by(|a, b| a.0.cmp(&b.0));
    let groups = metrics.chunk_by_mut(|(a, _), (b, _)| (&a.job, &a.instance) == (&b.job, &b.instance));
    let resource_metrics = groups.filter_map(|group| {
        let (key, _) = group.first()?;
        let names = [(SERVICE_NAME, &key.job), (SERVICE_INSTANCE, &key.instance)];
        let attributes = names.iter().filter(|(_, value)| !value.is_empty()).map(|(name, value)| whole(name, value));
        let resource = Some(Resource { attributes: attributes.collect(), ..Resource::default() });
        let metrics = group.iter_mut().map(|(_, metric)| std::mem::take(metric)).collect();
        let scope_metrics = vec![otlp::ScopeMetrics { scope: own_scope(), metrics, ..Default::default() }];
        Some(ResourceMetrics { resource, scope_metrics, ..Default::default() })
    });
    ExportMetricsServiceRequest { resource_metrics: resource_metrics.collect() }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::super::config::Job;
    use super::super::parse::Format;
    use super::*;
    use crate::otlp::json as otlp_json;
    use crate::settings::yaml;

    fn read(job: &str, body: &str) -> Result<Scrape, String> {
        let format = if body.contains("# EOF") { Format::OpenMetrics } else { Format::Text };
        let mut target = Labels::default();
        target.set("job", "j");
        Scrape::read(body.as_bytes(), format, &yaml::from_bytes::<Job>(job.as_bytes()).unwrap(), &target)
    }

    fn resources(history: &mut History, scrape: Scrape, second: u32) -> Value {
        let request = history.advance(scrape, Time::from_seconds(second));
        serde_json::from_slice::<Value>(&otlp_json::encode(&request)).unwrap()["resourceMetrics"].take()
    }

    fn metrics(history: &mut History, body: &str, second: u32) -> Value {
        resources(history, read("{}", body).unwrap(), second)[0]["scopeMetrics"][0]["metrics"].clone()
    }

    #[test]
    fn a_start_holds_until_a_reset_or_a_restart() {
        let mut history = History::default();
        let starts = [(5, 1), (6, 1), (2, 1), (3, 1), (9, 45)].into_iter().zip(1..).map(|((count, process), n)| {
            let body = format!("# TYPE a_total counter\na_total {count}\nprocess_start_time_seconds {process}");
            metrics(&mut history, &body, n * 10)[0]["sum"]["dataPoints"][0]["startTimeUnixNano"].take()
        });
        assert_eq!(
            starts.collect::<Vec<_>>(),
            ["10000000000", "10000000000", "20001000000", "20001000000", "40001000000"]
        );
    }

    #[test]
    fn a_vanished_histogram_ends_once_with_its_bounds() {
        let mut history = History::default();
        let body =
            "# TYPE h histogram\nh_bucket{le=\"+Inf\"} 5\nh_bucket{le=\"1\"} 2\nh_sum 7\nh_count 5\nstamped 1 900";
        let point = metrics(&mut history, body, 1)[0]["histogram"]["dataPoints"][0].take();
        assert_eq!((&point["bucketCounts"], &point["sum"]), (&json!(["2", "3"]), &json!(7.0)));
        let ended = metrics(&mut history, "", 2);
        let marker = &ended[0]["histogram"]["dataPoints"][0];
        assert_eq!((&marker["flags"], &marker["explicitBounds"], &ended[1]), (&json!(1), &json!([1.0]), &Value::Null));
        assert_eq!(metrics(&mut history, "", 3), Value::Null);
    }

    #[test]
    fn open_metrics_brings_starts_and_exemplars() {
        let body =
            "# TYPE a counter\n# UNIT a seconds\na_total 1 # {trace_id=\"ff\",k=\"v\"} 2 4\na_created 3\n# EOF\n";
        let all = metrics(&mut History::default(), body, 10);
        let point = &all[0]["sum"]["dataPoints"][0];
        assert_eq!((&all[0]["name"], &all[0]["unit"], &all[1]), (&json!("a_total"), &Value::Null, &Value::Null));
        assert_eq!(point["startTimeUnixNano"], "3000000000");
        assert_eq!(point["exemplars"][0]["traceId"], format!("{:032x}", 255));
    }

    #[test]
    fn a_counter_that_prometheus_would_rename_is_not_monotonic() {
        for (name, expected) in [("a_total", true), ("a", false), ("a_total_bytes_total", false)] {
            let all = metrics(&mut History::default(), &format!("# TYPE {name} counter\n{name} 1"), 1);
            assert_eq!(all[0]["sum"]["isMonotonic"] == true, expected, "{name}");
        }
    }

    #[test]
    fn a_scraped_job_label_is_renamed_or_honoured() {
        let [renamed, honoured] = ["{}", "{honor_labels: true}"]
            .map(|job| resources(&mut History::default(), read(job, "a{job=\"x\"} 1").unwrap(), 1)[0].take());
        assert_eq!(renamed["resource"]["attributes"][0]["value"]["stringValue"], "j");
        assert!(renamed.to_string().contains("exported_job"));
        assert_eq!(honoured["resource"]["attributes"][0]["value"]["stringValue"], "x");
    }

    #[test]
    fn an_impossible_histogram_is_left_out_alone() {
        let scrape = read("{}", "# TYPE h histogram\nh_bucket{le=\"1\"} 3\nh_count 2\nother 1").unwrap();
        assert_eq!(scrape.families.keys().map(|key| key.name.as_str()).collect::<Vec<_>>(), ["other"]);
        assert!(scrape.flaw.unwrap().contains("`h` is left out: its buckets are not cumulative"));
    }

    #[test]
    fn limits_count_what_relabelling_keeps() {
        let job = "{sample_limit: 1, metric_relabel_configs: [{action: drop, source_labels: [__name__], regex: a}]}";
        assert_eq!(read(job, "a 1\nb 1").unwrap().kept_samples, 1);
        assert_eq!(read(job, "a 1\nb 1\nc 1").err().unwrap(), "line 3: over the `sample_limit` of 1");
    }
}
