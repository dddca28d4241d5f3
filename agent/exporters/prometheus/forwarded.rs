//! The latest point of each forwarded series, kept encoded until a scrape asks for it.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};
use std::time::{Duration, Instant};

use opentelemetry_proto::tonic::common::v1::KeyValue;
use opentelemetry_proto::tonic::metrics::v1::{self as otlp, Metric, ResourceMetrics, metric::Data};
use prost::Message;

use super::config::{Config, borrowed};
use crate::exposition::{Family, ORIGINAL_TYPE, Type, label_list};
use crate::model::attributes::{SERVICE_INSTANCE, SERVICE_NAME, find};
use crate::pipeline::status::Status;
use crate::series::metric::END_MARKER;

/// About 100,000 ordinary series.
const MAX_BYTES: usize = 32 << 20;
const SWEEP_GAP: Duration = Duration::from_secs(10);
const PIECE_SERIES: usize = 1000;

pub struct Forwarded {
    /// By name and labels, as the page shows them.
    families: BTreeMap<String, BTreeMap<Box<str>, Latest>>,
    bytes: usize,
    expiration: Duration,
    last_sweep: Instant,
    status: Status,
}

struct Latest {
    /// The metric with this series' point alone, and without its attributes.
    encoded: Box<[u8]>,
    time_unix_nano: u64,
    arrived: Instant,
}

fn bytes_of(labels: &str, latest: &Latest) -> usize {
    size_of::<(Box<str>, Latest)>() * 2 + labels.len() + latest.encoded.len()
}

impl Forwarded {
    pub fn new(expiration: Duration, status: Status) -> Self {
        Self { families: BTreeMap::new(), bytes: 0, expiration, last_sweep: Instant::now(), status }
    }

    pub fn add(&mut self, group: &ResourceMetrics, config: &Config, now: Instant) {
        if now.duration_since(self.last_sweep) >= SWEEP_GAP {
            self.sweep(now);
        }
        let resource = group.resource.as_ref().map_or(&[][..], |resource| &resource.attributes);
        let job = match (find(resource, "service.namespace"), find(resource, SERVICE_NAME)) {
            (Some(namespace), Some(name)) => Some(format!("{namespace}/{name}").into()),
            (_, name) => name,
        };
        let (mut fixed, names) =
            (config.labels_of(group), [("job", job), ("instance", find(resource, SERVICE_INSTANCE))]);
        fixed.extend(names.into_iter().filter_map(|(label, value)| Some((label.to_owned(), value?.into_owned()))));
        let fixed = borrowed(&fixed);
        for metric in group.scope_metrics.iter().flat_map(|scope| &scope.metrics).filter(|it| it.data.is_some()) {
            let Some(kind) = Type::of(metric) else {
                self.refuse("delta", "a metric with delta temporality is left out; have its sender use cumulative");
                continue;
            };
            let name = config.name_of(metric, kind);
            each_point(metric, |single, attributes, time_unix_nano, flags| {
                let new = Latest { encoded: single.encode_to_vec().into(), time_unix_nano, arrived: now };
                self.keep(&name, &label_list(attributes, &fixed, kind), new, flags & END_MARKER != 0);
            });
        }
    }

    fn keep(&mut self, name: &str, labels: &str, new: Latest, ends: bool) {
        if let Some(family) = self.families.get_mut(name) {
            if family.get(labels).is_some_and(|old| old.time_unix_nano > new.time_unix_nano) {
                return;
            }
            self.bytes -= family.remove(labels).map_or(0, |old| bytes_of(labels, &old));
        }
        if ends {
            return;
        }
        if self.bytes + bytes_of(labels, &new) > MAX_BYTES {
            return self.refuse("full", "there are too many forwarded series; new ones are left out");
        }
        self.bytes += bytes_of(labels, &new);
        self.families.entry(name.to_owned()).or_default().insert(labels.into(), new);
    }

    fn refuse(&self, topic: &str, message: &str) {
        *self.status.report().figures.entry("dropped").or_default() += 1;
        self.status.problem(topic, message);
    }

    pub fn sweep(&mut self, now: Instant) {
        self.families.retain(|_, family| {
            let expired = family.extract_if(.., |_, latest| now.duration_since(latest.arrived) >= self.expiration);
            self.bytes -= expired.map(|(labels, latest)| bytes_of(&labels, &latest)).sum::<usize>();
            !family.is_empty()
        });
        if self.bytes < MAX_BYTES / 10 * 9 {
            self.status.recovered("full", "there is room for new series again");
        }
        self.last_sweep = now;
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.families.keys()
    }

    /// Writes some of the series whose labels come `after` these. Gives the labels of the last, if there was one.
    pub fn write(&self, name: &str, after: Option<&str>, family: &mut Family) -> Option<Box<str>> {
        let series = self.families.get(name)?.range::<str, _>((after.map_or(Unbounded, Excluded), Unbounded));
        let mut last = None;
        for (labels, latest) in series.take(PIECE_SERIES) {
            let mut metric = Metric::decode(&latest.encoded[..]).unwrap_or_default();
            // A scraped counter may travel as a non-monotonic sum, to keep its name.
            if let Some(Data::Sum(sum)) = &mut metric.data {
                sum.is_monotonic |= find(&metric.metadata, ORIGINAL_TYPE).is_some_and(|original| original == "counter");
            }
            family.add(&metric, |_, _| Some(labels.to_string()));
            last = Some(labels);
        }
        last.cloned()
    }
}

/// Gives each point as a metric of its own, with the point's attributes, time and flags.
fn each_point(metric: &Metric, mut visit: impl FnMut(&Metric, &[KeyValue], u64, u32)) {
    let mut single = Metric {
        name: metric.name.clone(),
        description: metric.description.clone(),
        unit: metric.unit.clone(),
        metadata: metric.metadata.clone(),
        data: None,
    };
    macro_rules! visit_points {
        ($($variant:ident),*) => {
            match &metric.data {
                $(Some(Data::$variant(data)) => for point in &data.data_points {
                    let mut bare = point.clone();
                    bare.attributes.clear();
                    #[allow(clippy::needless_update, reason = "only some types have other fields")]
                    let alone = otlp::$variant { data_points: vec![bare], ..*data };
                    single.data = Some(Data::$variant(alone));
                    visit(&single, &point.attributes, point.time_unix_nano, point.flags);
                })*
                None => {}
            }
        };
    }
    visit_points!(Gauge, Sum, Histogram, ExponentialHistogram, Summary);
}
