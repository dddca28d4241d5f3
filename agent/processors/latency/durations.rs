//! The histograms of lifecycles and their stages.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::ids::TraceId;
use super::run::Outcome;
use super::spans::Measured;
use crate::model::attributes::{overflow, text};
use crate::model::counter::Counter;
use crate::model::histogram::{Bounds, Histogram, SpanRef};
use crate::model::time::Time;
use crate::model::value::Text;
use crate::pipeline::processor::Context;
use crate::pipeline::rows::{Row, Rows};
use crate::pipeline::snapshot::{MetricInfo, SnapshotWriter};
use crate::pipeline::table::Entry;
use crate::pipeline::watch::Scope;

const DURATION: MetricInfo =
    MetricInfo::new("kubevitals.lifecycle.duration", "s", "The time that a lifecycle or one of its stages took");
const INVALID: MetricInfo = MetricInfo::new(
    "kubevitals.lifecycle.invalid",
    "{sample}",
    "Stages that ended before they began, by clocks that disagree",
);
/// Workloads come and go within a namespace that stays.
const WORKLOAD_IDLE: Duration = Duration::from_secs(3600);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    None,
    /// Its kind and name.
    Workload(Box<(Text, Text)>),
    Overflow,
}

type Key = (Arc<str>, Arc<str>, Outcome, Detail);

#[derive(Default)]
struct Series {
    objects: u32,
    histograms: BTreeMap<Key, (Histogram, Time)>,
    invalid: BTreeMap<(Arc<str>, Arc<str>), Counter>,
}

impl Row for Series {
    fn is_empty(&self) -> bool {
        self.objects == 0
    }
}

pub struct Durations {
    bounds: Bounds,
    max_series: usize,
    series: usize,
    rows: Rows<Series>,
    writer: SnapshotWriter,
}

/// Node agents are many, so they leave the namespace off.
fn namespace<'n>(scope: &Scope, namespace: &'n str) -> &'n str {
    if scope.identity.is_node() { "" } else { namespace }
}

impl Durations {
    pub fn new(bounds: Bounds, max_series: usize) -> Self {
        Self { bounds, max_series, series: 0, rows: Rows::default(), writer: SnapshotWriter::default() }
    }

    /// A namespace's series last for as long as it has objects.
    pub fn count_object(&mut self, entry: &Entry, change: i32) {
        let row = self.rows.at(entry.scope().id, namespace(entry.scope(), entry.namespace()));
        row.objects = row.objects.saturating_add_signed(change);
    }

    pub fn record(
        &mut self,
        (scope, in_namespace): (&Scope, &str),
        lifecycle: &Arc<str>,
        detail: &Detail,
        sample: &Measured,
        trace_id: TraceId,
        now: Time,
    ) {
        let mut row = self.rows.at(scope.id, namespace(scope, in_namespace));
        if !sample.is_valid {
            row.invalid.entry((lifecycle.clone(), sample.stage.clone())).or_insert_with(|| Counter::new(now)).value +=
                1;
            return;
        }
        let mut key = (lifecycle.clone(), sample.stage.clone(), sample.outcome, detail.clone());
        if !row.histograms.contains_key(&key) {
            if self.series < self.max_series {
                self.series += 1;
            } else {
                (key.3, row) = (Detail::Overflow, self.rows.at(scope.id, ""));
            }
        }
        let (histogram, used) = row.histograms.entry(key).or_insert_with(|| (Histogram::new(&self.bounds, now), now));
        histogram.record(
            sample.end.since(sample.start).as_secs_f64(),
            Some(SpanRef { trace_id, span_id: sample.span_id, time: now }),
        );
        *used = now;
    }

    pub fn export(&mut self, cx: &mut Context) {
        let (writer, mut series) = (&mut self.writer, 0);
        writer.begin(cx.now);
        self.rows.report(&cx.table.coverage, cx.now, |line| {
            line.row.histograms.retain(|(.., detail), (_, used)| {
                !matches!(detail, Detail::Workload(_)) || cx.now.since(*used) < WORKLOAD_IDLE
            });
            for ((lifecycle, stage, outcome, detail), (histogram, _)) in &mut line.row.histograms {
                let mut attributes = line.scope.attributes(
                    line.namespace,
                    &[("lifecycle", lifecycle), ("stage", stage), ("result", outcome.name())],
                );
                match detail {
                    Detail::None => {}
                    Detail::Workload(workload) => attributes
                        .extend([text("k8s.workload.kind", &workload.0), text("k8s.workload.name", &workload.1)]),
                    Detail::Overflow => attributes.push(overflow()),
                }
                series += usize::from(*detail != Detail::Overflow);
                writer.histogram(&line.scope.identity, &DURATION, attributes, histogram);
            }
            for ((lifecycle, stage), counter) in &mut line.row.invalid {
                let attributes = line.scope.attributes(line.namespace, &[("lifecycle", lifecycle), ("stage", stage)]);
                writer.counter(&line.scope.identity, &INVALID, attributes, counter);
            }
        });
        self.series = series;
        writer.finish().into_iter().for_each(|telemetry| cx.out.emit(telemetry));
    }
}
