//! The latest point of each series, kept encoded until a scrape asks for it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hashbrown::HashMap;
use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest;
use opentelemetry_proto::tonic::common::v1::KeyValue;
use opentelemetry_proto::tonic::metrics::v1::{self as otlp, Metric, ResourceMetrics, metric::Data};
use prost::Message;
use xxhash_rust::xxh3::Xxh3;

use super::Config;
use crate::model::attributes::{SERVICE_INSTANCE, SERVICE_NAME, find, value_of};
use crate::pipeline::board::Status;
use crate::pipeline::identity::Identity;
use crate::pipeline::markers;
use crate::pipeline::snapshot::END_MARKER;
use crate::pipeline::telemetry::{Payload, Telemetry};
use crate::support::exposition::{self, ORIGINAL_TYPE, Page, Type};

/// About 100,000 ordinary series.
const MAX_FORWARDED_BYTES: usize = 32 << 20;
const SWEEP_GAP: Duration = Duration::from_secs(10);

type Labels = Vec<(String, String)>;

pub struct Store {
    config: Config,
    status: Status,
    /// The agent's own counts, by instance and producer.
    snapshots: BTreeMap<(String, u32), Snapshot>,
    /// The first scrape has no earlier one to be compared with, so it needs no zeros.
    was_scraped: bool,
    /// The first identity that is not a node's. While there is no second, its series need no `instance` label.
    sole: Option<String>,
    has_several: bool,
    forwarded: HashMap<u128, Forwarded>,
    forwarded_bytes: usize,
    last_sweep: Instant,
}

struct Snapshot {
    identity: Arc<Identity>,
    encoded: Vec<u8>,
    /// It may have new counts, which the next scrape reads as zero.
    owes_zeros: bool,
}

struct Forwarded {
    labels: Arc<Labels>,
    /// The metric with this series' point alone.
    encoded: Box<[u8]>,
    time_unix_nano: u64,
    arrived: Instant,
}

impl Forwarded {
    fn bytes(&self) -> usize {
        let labels: usize = self.labels.iter().map(|(name, value)| name.len() + value.len()).sum();
        size_of::<Self>() + self.encoded.len() + labels
    }
}

impl Store {
    pub fn new(config: Config, status: Status) -> Self {
        Self {
            config,
            status,
            snapshots: BTreeMap::new(),
            was_scraped: false,
            sole: None,
            has_several: false,
            forwarded: HashMap::new(),
            forwarded_bytes: 0,
            last_sweep: Instant::now(),
        }
    }

    pub fn push(&mut self, telemetry: &Telemetry, now: Instant) {
        let Payload::Metrics(request) = &telemetry.payload else { return };
        if now.duration_since(self.last_sweep) >= SWEEP_GAP {
            self.sweep(now);
        }
        let Some(snapshot) = &telemetry.snapshot else {
            return request.resource_metrics.iter().for_each(|group| self.forward(group, now));
        };
        let (identity, instance) = (snapshot.identity.clone(), snapshot.identity.instance());
        self.has_several |= !identity.is_node() && self.sole.get_or_insert_with(|| instance.to_owned()) != instance;
        let (key, mut request) = ((instance.to_owned(), snapshot.producer), Cow::Borrowed(request));
        if let Some(old) = self.snapshots.get(&key).filter(|old| old.owes_zeros) {
            let unscraped = ExportMetricsServiceRequest::decode(&old.encoded[..]).unwrap_or_default();
            markers::inherit_zeros(request.to_mut(), &unscraped);
        }
        let owes_zeros = self.was_scraped && markers::has_markers(&request);
        self.snapshots.insert(key, Snapshot { identity, encoded: request.encode_to_vec(), owes_zeros });
    }

    fn forward(&mut self, group: &ResourceMetrics, now: Instant) {
        let mut labels = self.common_labels(group);
        let name = find(resource(group), SERVICE_NAME);
        let job = match (find(resource(group), "service.namespace"), name) {
            (Some(namespace), Some(name)) => Some(format!("{namespace}/{name}").into()),
            (_, name) => name,
        };
        let names = [("job", job), ("instance", find(resource(group), SERVICE_INSTANCE))];
        labels.extend(names.into_iter().filter_map(|(label, value)| Some((label.to_owned(), value?.into_owned()))));
        let labels = Arc::new(labels);
        for metric in group.scope_metrics.iter().flat_map(|scope| &scope.metrics) {
            if metric.data.is_some() && Type::of(metric).is_none() {
                self.refuse("delta", "a metric with delta temporality is left out; have its sender use cumulative");
                continue;
            }
            each_point(metric, |single, attributes, time_unix_nano, flags| {
                let new = Forwarded {
                    labels: labels.clone(),
                    encoded: single.encode_to_vec().into(),
                    time_unix_nano,
                    arrived: now,
                };
                self.keep(series_key(&labels, &metric.name, attributes), new, flags & END_MARKER != 0);
            });
        }
    }

    fn keep(&mut self, key: u128, new: Forwarded, ends: bool) {
        if self.forwarded.get(&key).is_some_and(|old| old.time_unix_nano > new.time_unix_nano) {
            return;
        }
        self.forwarded_bytes -= self.forwarded.remove(&key).map_or(0, |old| old.bytes());
        if ends {
            return;
        }
        if self.forwarded_bytes + new.bytes() > MAX_FORWARDED_BYTES {
            return self.refuse("full", "there are too many forwarded series; new ones are left out");
        }
        self.forwarded_bytes += new.bytes();
        self.forwarded.insert(key, new);
    }

    fn refuse(&self, topic: &str, message: &str) {
        *self.status.report().figures.entry("dropped").or_default() += 1;
        self.status.problem(topic, message);
    }

    fn sweep(&mut self, now: Instant) {
        self.snapshots.retain(|_, snapshot| snapshot.identity.is_ours());
        self.forwarded.retain(|_, series| now.duration_since(series.arrived) < self.config.metric_expiration.0);
        self.forwarded_bytes = self.forwarded.values().map(Forwarded::bytes).sum();
        if self.forwarded_bytes < MAX_FORWARDED_BYTES / 10 * 9 {
            self.status.recovered("full", "there is room for new series again");
        }
        self.last_sweep = now;
    }

    fn common_labels(&self, group: &ResourceMetrics) -> Labels {
        let converted = resource(group).iter().filter(|_| self.config.resource_to_telemetry_conversion.enabled);
        let converted = converted.map(|attribute| (attribute.key.clone(), value_of(attribute).into_owned()));
        converted.chain(self.config.const_labels.clone()).collect()
    }

    pub fn page(&mut self, now: Instant) -> String {
        self.sweep(now);
        let mut page = Page::default();
        for Snapshot { identity, encoded, owes_zeros } in self.snapshots.values() {
            let mut request = ExportMetricsServiceRequest::decode(&encoded[..]).unwrap_or_default();
            if *owes_zeros {
                markers::prefer_zeros(&mut request);
            }
            for group in request.resource_metrics {
                let mut labels = self.common_labels(&group);
                if identity.is_node() || self.has_several {
                    labels.push(("instance".to_owned(), identity.instance().to_owned()));
                }
                let metrics = group.scope_metrics.iter().flat_map(|scope| &scope.metrics);
                metrics.for_each(|metric| self.show(&mut page, metric, &labels));
            }
        }
        self.snapshots.values_mut().for_each(|snapshot| snapshot.owes_zeros = false);
        self.was_scraped = true;
        // Oldest first, so that the newest stands where two series translate to one.
        let mut forwarded: Vec<_> = self.forwarded.iter().collect();
        forwarded.sort_unstable_by_key(|(key, series)| (series.arrived, **key));
        for (_, series) in forwarded {
            let mut metric = Metric::decode(&series.encoded[..]).unwrap_or_default();
            // A scraped counter may travel as a non-monotonic sum, to keep its name.
            if let Some(Data::Sum(sum)) = &mut metric.data {
                sum.is_monotonic |= find(&metric.metadata, ORIGINAL_TYPE).is_some_and(|original| original == "counter");
            }
            self.show(&mut page, &metric, &series.labels);
        }
        page.finish()
    }

    fn show(&self, page: &mut Page, metric: &Metric, labels: &Labels) {
        let Some(kind) = Type::of(metric) else { return };
        let was_scraped = find(&metric.metadata, ORIGINAL_TYPE).is_some();
        let name = match self.config.add_metric_suffixes && !was_scraped {
            true => exposition::metric_name(&metric.name, &metric.unit, kind),
            false => metric.name.clone(),
        };
        let namespace = &self.config.namespace;
        let name = if namespace.is_empty() { name } else { format!("{namespace}_{name}") };
        let labels: Vec<_> = labels.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
        page.add_as(&exposition::escaped_name(&name), metric, &labels);
    }
}

fn resource(group: &ResourceMetrics) -> &[KeyValue] {
    group.resource.as_ref().map_or(&[], |resource| &resource.attributes)
}

fn series_key(labels: &Labels, name: &str, attributes: &[KeyValue]) -> u128 {
    let mut pairs: Vec<_> = attributes.iter().map(|attribute| (&attribute.key, value_of(attribute))).collect();
    pairs.sort_unstable();
    let mut hasher = Xxh3::new();
    std::hash::Hash::hash(&(labels, name, pairs), &mut hasher);
    hasher.digest128()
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
                    #[allow(clippy::needless_update, reason = "only some types have other fields")]
                    let alone = otlp::$variant { data_points: vec![point.clone()], ..*data };
                    single.data = Some(Data::$variant(alone));
                    visit(&single, &point.attributes, point.time_unix_nano, point.flags);
                })*
                None => {}
            }
        };
    }
    visit_points!(Gauge, Sum, Histogram, ExponentialHistogram, Summary);
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::attributes::text;
    use crate::model::counter::Counter;
    use crate::pipeline::board::Class;
    use crate::pipeline::snapshot::{MetricInfo, SnapshotWriter};
    use crate::support::{otlp_json, yaml};

    fn store(config: &str) -> Store {
        Store::new(yaml::from_bytes(config.as_bytes()).unwrap(), Status::new(Class::Exporter, "test"))
    }

    fn samples(store: &mut Store, now: Instant) -> Vec<String> {
        store.page(now).lines().filter(|line| !line.starts_with('#')).map(String::from).collect()
    }

    fn count(store: &mut Store, writer: &mut SnapshotWriter, identities: &[&Arc<Identity>]) -> Vec<String> {
        for identity in identities {
            let attributes = vec![text("shard", "root"), text("phase", "Ready")];
            writer.gauge(identity, &MetricInfo::new("kcp_logicalcluster_count", "", ""), attributes, 5);
        }
        writer.finish().iter().for_each(|snapshot| store.push(snapshot, Instant::now()));
        samples(store, Instant::now())
    }

    #[test]
    fn one_identity_adds_no_label_and_several_stay_apart() {
        let (mut store, mut writer) = (store("{}"), SnapshotWriter::default());
        let [a, b] = ["a", "b"].map(|name| Identity::host(Some(name), Default::default()));
        assert_eq!(
            count(&mut store, &mut writer, &[&a]),
            [r#"kcp_logicalcluster_count{phase="Ready",shard="root"} 5"#]
        );
        assert_eq!(count(&mut store, &mut writer, &[&a, &b]).len(), 2);
        assert_eq!(count(&mut store, &mut writer, &[]), [""; 0]);
    }

    #[test]
    fn a_count_that_begins_between_two_scrapes_is_scraped_as_zero_first() {
        let (mut store, mut writer) = (store("{}"), SnapshotWriter::default());
        let (identity, mut counter) = (Identity::host(None, Default::default()), Counter::new(Default::default()));
        assert_eq!(samples(&mut store, Instant::now()), [""; 0]);
        for value in [20, 25] {
            counter.value = value;
            writer.counter(&identity, &MetricInfo::new("m", "", ""), Vec::new(), &mut counter);
            writer.finish().iter().for_each(|snapshot| store.push(snapshot, Instant::now()));
        }
        assert_eq!([(); 2].map(|()| samples(&mut store, Instant::now())), [["m_total 0"], ["m_total 25"]]);
    }

    #[test]
    fn a_lost_identity_vanishes_at_once() {
        let (mut store, node) = (store("{}"), Identity::node("n", Default::default(), None));
        assert!(count(&mut store, &mut SnapshotWriter::default(), &[&node])[0].contains(r#"instance="n""#));
        node.revoke();
        assert_eq!(store.page(Instant::now()), "");
    }

    #[test]
    fn a_forwarded_series_lives_until_its_marker_or_expiry() {
        let (mut store, now) = (store("{namespace: ns, const_labels: {c: d}}"), Instant::now());
        let mut push = |instance: &str, time: u64, flags: u32| {
            let metric = json!({"name": "m", "unit": "s", "gauge": {"dataPoints": [{"asInt": time, "timeUnixNano": time, "flags": flags}]}});
            let resource = json!({"attributes": [{"key": SERVICE_INSTANCE, "value": {"stringValue": instance}}]});
            let request = json!({"resourceMetrics": [{"resource": resource, "scopeMetrics": [{"metrics": [metric]}]}]});
            store.push(&Payload::Metrics(otlp_json::decode(request.to_string().as_bytes()).unwrap()).into(), now);
        };
        for (instance, time, flags) in [("a", 2, 0), ("b", 2, 0), ("a", 1, 0), ("b", 3, END_MARKER)] {
            push(instance, time, flags);
        }
        assert_eq!(samples(&mut store, now), [r#"ns_m_seconds{c="d",instance="a"} 2"#]);
        assert_eq!(samples(&mut store, now + Duration::from_secs(300)), [""; 0]);
        assert_eq!(store.forwarded_bytes, 0);
    }
}
