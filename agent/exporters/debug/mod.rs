//! The `debug` exporter: telemetry on standard output, for a person to read.

mod logs;
mod metrics;
mod spans;
mod text;

use std::io::Write;
use std::rc::Rc;

use async_trait::async_trait;
use opentelemetry_proto::tonic::resource::v1::Resource;
use schemars::JsonSchema;
use serde::Deserialize;

use self::text::{clock, pairs};
use super::text_output::{Target, TextOutput};
use crate::model::attributes::{self, SERVICE_INSTANCE, SERVICE_NAME};
use crate::model::display::printable;
use crate::model::time::Time;
use crate::otlp::items::Items;
use crate::pipeline::component::Setup;
use crate::pipeline::exporter::Exporter;
use crate::pipeline::telemetry::Telemetry;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "DebugExporterConfig")]
pub struct Config {
    /// How much to show.
    verbosity: Verbosity,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Verbosity {
    /// One line per batch.
    Basic,
    /// One line per span, log record, and series that is not zero.
    #[default]
    Normal,
    /// Every series and attribute, with ids, buckets and span events.
    Detailed,
}

pub fn build(config: Config, setup: &Setup) -> anyhow::Result<Rc<dyn Exporter>> {
    Ok(Rc::new(TextOutput::new(config, setup)))
}

#[async_trait(?Send)]
impl Target for Config {
    fn name(&self) -> String {
        "standard output".to_owned()
    }

    async fn open(&self) -> anyhow::Result<Box<dyn Write + Send>> {
        Ok(Box::new(std::io::stdout()))
    }

    fn render(&self, telemetry: &Telemetry) -> Vec<u8> {
        let detailed = self.verbosity == Verbosity::Detailed;
        let text: String = match telemetry {
            Telemetry::Metrics(request) => (request.resource_metrics.iter())
                .map(|all| self.section(&all.resource, all.items(), "data point", || metrics::render(all, detailed)))
                .collect(),
            Telemetry::Traces(request) => (request.resource_spans.iter())
                .map(|all| self.section(&all.resource, all.items(), "span", || spans::render(all, detailed)))
                .collect(),
            Telemetry::Logs(request) => (request.resource_logs.iter())
                .map(|all| self.section(&all.resource, all.items(), "log record", || logs::render(all, detailed)))
                .collect(),
        };
        text.into()
    }
}

impl Config {
    fn section(&self, resource: &Option<Resource>, items: usize, noun: &str, body: impl Fn() -> String) -> String {
        let resource = resource.as_ref().map_or(&[][..], |resource| &resource.attributes);
        let source = if self.verbosity == Verbosity::Detailed {
            pairs(resource, true)
        } else {
            let names = [SERVICE_NAME, SERVICE_INSTANCE].into_iter().filter_map(|key| attributes::find(resource, key));
            names.collect::<Vec<_>>().join(" ")
        };
        let (plural, from) = (if items == 1 { "" } else { "s" }, if source.is_empty() { "" } else { " from " });
        let heading = format!("{}  {items} {noun}{plural}{from}{}\n", clock(Time::now()), printable(&source));
        if self.verbosity == Verbosity::Basic {
            return heading;
        }
        match body() {
            body if body.is_empty() => body,
            body => format!("{heading}{body}\n"),
        }
    }
}

#[cfg(test)]
mod tests {
    use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest;
    use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
    use opentelemetry_proto::tonic::metrics::v1::number_data_point::Value::AsInt;
    use opentelemetry_proto::tonic::metrics::v1::{self as otlp, metric::Data};
    use opentelemetry_proto::tonic::trace::v1::{ResourceSpans, ScopeSpans, Span};

    use super::*;
    use crate::model::attributes::text;

    /// Without the time of day.
    fn render(verbosity: Verbosity, telemetry: &Telemetry) -> String {
        String::from_utf8(Config { verbosity }.render(telemetry)).unwrap().split_off(11)
    }

    #[test]
    fn zeros_show_only_in_detail_and_text_stays_text() {
        let point = |(phase, value)| otlp::NumberDataPoint {
            attributes: vec![text("phase", phase)],
            value: Some(AsInt(value)),
            ..Default::default()
        };
        let data_points = [("Ready", 12), ("Lost", 0), ("\x1b[2J", 3)].map(point).into();
        let data = Some(Data::Gauge(otlp::Gauge { data_points }));
        let metrics = vec![otlp::Metric { name: "objects".into(), data, ..Default::default() }];
        let scope_metrics = vec![otlp::ScopeMetrics { metrics, ..Default::default() }];
        let resource_metrics = vec![otlp::ResourceMetrics { scope_metrics, ..Default::default() }];
        let telemetry = Telemetry::Metrics(ExportMetricsServiceRequest { resource_metrics });

        assert_eq!(render(Verbosity::Basic, &telemetry), "3 data points\n");
        let expected = "3 data points\n  objects\n    phase=\\u{1b}[2J  3\n    phase=Ready      12\n\n";
        assert_eq!(render(Verbosity::Normal, &telemetry), expected);
        assert!(render(Verbosity::Detailed, &telemetry).contains("phase=Lost"));
    }

    #[test]
    fn spans_form_a_tree_and_a_cycle_loses_none() {
        let span = |(name, id, parent): (&str, u8, u8)| Span {
            name: name.into(),
            span_id: vec![id],
            parent_span_id: vec![parent],
            end_time_unix_nano: 1_500_000_000,
            ..Span::default()
        };
        let spans = [("child", 2, 1), ("root", 1, 0), ("a", 3, 4), ("b", 4, 3)].map(span).into();
        let scope_spans = vec![ScopeSpans { spans, ..Default::default() }];
        let resource_spans = vec![ResourceSpans { scope_spans, ..Default::default() }];
        assert_eq!(
            render(Verbosity::Normal, &Telemetry::Traces(ExportTraceServiceRequest { resource_spans })),
            "4 spans\n  root     1.5s\n    child  1.5s\n  a        1.5s\n    b      1.5s\n\n"
        );
    }
}
