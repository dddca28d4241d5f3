//! The snapshots that wait to be sent: the latest of each producer, for each identity.

use std::collections::BTreeMap;
use std::time::Duration;

use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest as Request;
use prost::Message;

use super::encoding::{Encoder, leading, merge};
use crate::model::time::Time;
use crate::pipeline::markers;
use crate::pipeline::storage::{Batch, Usage};
use crate::pipeline::telemetry::{Payload, SnapshotOf};

/// A backend that has heard nothing for this long has ended every series by itself. Without the
/// limit, markers would pile up for as long as an outage lasts.
const MARKERS_MATTER: Duration = Duration::from_secs(10 * 60);

struct Snapshot {
    of: SnapshotOf,
    /// More than one only if it is too large for a request.
    parts: Vec<Batch>,
    has_markers: bool,
    /// A request with it went unanswered. A later zero point would then read as a reset, and count its values twice.
    may_have_arrived: bool,
    /// When the first of the unsent snapshots that led to this one was queued.
    unsent_since: Time,
}

#[derive(Default)]
struct Instance {
    /// Oldest first, since Prometheus refuses an identity's samples out of order.
    waiting: Vec<Snapshot>,
    /// Taken for a request, and so not to be replaced until that has failed.
    sending: Vec<Snapshot>,
}

pub struct Snapshots {
    encoder: Encoder,
    instances: BTreeMap<String, Instance>,
}

impl Snapshot {
    /// Takes over from an older snapshot of the same producer.
    fn succeed(&mut self, old: Snapshot, encoder: &Encoder) {
        if !old.of.identity.is_ours() {
            return;
        }
        self.unsent_since = old.unsent_since;
        if old.has_markers
            && let (Ok(mut new), Ok(unsent)) = (Request::decode(merge(&self.parts)), Request::decode(merge(&old.parts)))
        {
            if !old.may_have_arrived {
                markers::inherit_zeros(&mut new, &unsent);
            }
            if Time::now().since(old.unsent_since) <= MARKERS_MATTER {
                markers::inherit_ends(&mut new, unsent);
            }
            self.has_markers = markers::has_markers(&new);
            self.parts = encoder.batches(&Payload::Metrics(new)).0;
        }
    }
}

impl Snapshots {
    pub fn new(encoder: Encoder) -> Self {
        Self { encoder, instances: BTreeMap::new() }
    }

    pub fn usage(&self) -> Usage {
        let all = self.instances.values().flat_map(|instance| instance.waiting.iter().chain(&instance.sending));
        Usage::total(all.flat_map(|snapshot| &snapshot.parts))
    }

    /// Replaces the producer's waiting snapshot. Returns `false` if the new one would go past `capacity`.
    pub fn push(&mut self, of: &SnapshotOf, parts: Vec<Batch>, has_markers: bool, capacity: u64) -> bool {
        if parts.is_empty() {
            return true;
        }
        self.discard_disowned();
        let mut new =
            Snapshot { of: of.clone(), parts, has_markers, may_have_arrived: false, unsent_since: Time::now() };
        let name = of.identity.instance();
        if let Some(old) = self.instances.get_mut(name).and_then(|instance| instance.take_waiting(of.producer)) {
            new.succeed(old, &self.encoder);
        }
        let fits = self.usage().plus(Usage::total(&new.parts)).bytes <= capacity;
        if fits {
            self.instances.entry(name.to_owned()).or_default().waiting.push(new);
        }
        fits
    }

    fn discard_disowned(&mut self) {
        self.instances.retain(|_, instance| {
            instance.waiting.retain(|snapshot| snapshot.of.identity.is_ours());
            !instance.waiting.is_empty() || !instance.sending.is_empty()
        });
    }

    /// The instances that have something to send, starting with the one that has waited longest.
    pub fn due(&mut self) -> Vec<String> {
        self.discard_disowned();
        let since = |instance: &Instance| instance.waiting.iter().map(|snapshot| snapshot.unsent_since).min();
        let mut due: Vec<_> = self.instances.iter().filter_map(|(name, all)| Some((since(all)?, name))).collect();
        due.sort();
        due.into_iter().map(|(_, name)| name.clone()).collect()
    }

    /// Begins to send what waits for an instance. [`Snapshots::end`] follows.
    pub fn begin(&mut self, name: &str) {
        if let Some(instance) = self.instances.get_mut(name) {
            instance.sending.append(&mut instance.waiting);
        }
    }

    /// The next request's batches, of identities that are ours at this moment.
    pub fn next(&mut self, name: &str, max_bytes: usize) -> Vec<Batch> {
        let Some(Instance { sending, .. }) = self.instances.get_mut(name) else { return Vec::new() };
        sending.retain(|snapshot| snapshot.of.identity.is_ours());
        leading(sending.iter().flat_map(|snapshot| &snapshot.parts), max_bytes)
    }

    /// Removes the first `count` of the batches that `next` returned.
    pub fn remove(&mut self, name: &str, mut count: usize) {
        let Some(instance) = self.instances.get_mut(name) else { return };
        instance.sending.retain_mut(|snapshot| {
            count -= snapshot.parts.drain(..count.min(snapshot.parts.len())).count();
            !snapshot.parts.is_empty()
        });
    }

    /// Puts back what was not sent, unless a newer snapshot has come meanwhile.
    pub fn end(&mut self, name: &str, may_have_arrived: bool) {
        let Some(instance) = self.instances.get_mut(name) else { return };
        for mut old in std::mem::take(&mut instance.sending).into_iter().rev() {
            old.may_have_arrived |= may_have_arrived;
            match instance.waiting.iter_mut().find(|new| new.of.producer == old.of.producer) {
                Some(new) => new.succeed(old, &self.encoder),
                None => instance.waiting.insert(0, old),
            }
        }
    }

    /// Removes the waiting snapshots that are too old by the time when they were queued, and counts their items.
    pub fn expire(&mut self, has_expired: impl Fn(Time) -> bool) -> u64 {
        let is_old = |snapshot: &mut Snapshot| snapshot.parts.iter().all(|part| has_expired(part.queued_at));
        let expired = self.instances.values_mut().flat_map(|instance| instance.waiting.extract_if(.., is_old));
        expired.map(|snapshot| Usage::total(&snapshot.parts).items).sum()
    }
}

impl Instance {
    fn take_waiting(&mut self, producer: u32) -> Option<Snapshot> {
        self.waiting.extract_if(.., |snapshot| snapshot.of.producer == producer).next()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::super::encoding::Encoding;
    use super::*;
    use crate::model::attributes::text;
    use crate::model::counter::Counter;
    use crate::pipeline::identity::Identity;
    use crate::pipeline::snapshot::{MetricInfo, SnapshotWriter};
    use crate::pipeline::testing::points;

    const ENCODER: Encoder = Encoder { encoding: Encoding::Proto, max_request_bytes: 600 };

    struct Producer {
        writer: SnapshotWriter,
        identity: Arc<Identity>,
        snapshots: Snapshots,
    }

    impl Producer {
        fn new() -> Self {
            let identity = Identity::node("a", Default::default(), None);
            Self { writer: SnapshotWriter::default(), identity, snapshots: Snapshots::new(ENCODER) }
        }

        fn write(&mut self, series: &BTreeMap<u8, u64>) {
            self.writer.begin(Time::now());
            for (name, value) in series {
                let attributes = vec![text("n", &name.to_string())];
                self.writer.gauge(&self.identity, &MetricInfo::new("m", "", ""), attributes, *value);
            }
            self.push();
        }

        fn push(&mut self) {
            for telemetry in self.writer.finish() {
                let Payload::Metrics(request) = &telemetry.payload else { unreachable!() };
                let (parts, of) = (ENCODER.batches(&telemetry.payload).0, telemetry.snapshot.unwrap());
                assert!(self.snapshots.push(&of, parts, markers::has_markers(request), u64::MAX));
            }
        }

        /// Delivers one request, and says whether there was one.
        fn deliver(&mut self, backend: &mut BTreeMap<String, f64>) -> bool {
            let batches = self.snapshots.next("a", 0);
            for (name, value) in points(&Payload::Metrics(Request::decode(merge(&batches)).unwrap()).into()) {
                match value {
                    Some(value) => backend.insert(name, value),
                    None => backend.remove(&name),
                };
            }
            self.snapshots.remove("a", batches.len());
            !batches.is_empty()
        }
    }

    #[test]
    fn the_backend_ends_up_with_the_last_snapshot_whatever_fails() {
        for seed in 0..200 {
            let (mut random, mut producer) = (fastrand::Rng::with_seed(seed), Producer::new());
            let (mut backend, mut truth) = (BTreeMap::new(), BTreeMap::new());
            for _ in 0..30 {
                let is_sending = random.bool();
                if is_sending {
                    producer.snapshots.begin("a");
                }
                for _ in 0..random.u8(..4) {
                    if is_sending && random.bool() {
                        producer.deliver(&mut backend);
                    } else {
                        let count = if random.u8(..3) == 0 { 0 } else { random.u8(..30) };
                        truth = (0..count).map(|_| (random.u8(..30), random.u64(..9))).collect();
                        producer.write(&truth);
                    }
                }
                producer.snapshots.end("a", false);
                assert!(producer.snapshots.usage().items <= 30, "each series waits at most once");
            }
            producer.snapshots.begin("a");
            while producer.deliver(&mut backend) {}
            let expected = truth.iter().map(|(name, value)| (format!("m{{n={name}}}"), *value as f64)).collect();
            assert_eq!(backend, expected, "seed {seed}");
        }
    }

    #[test]
    fn a_count_begins_at_zero_after_an_outage_unless_its_zero_may_have_arrived() {
        for (may_have_arrived, expected) in [(false, &[0.0, 30.0][..]), (true, &[30.0])] {
            let (mut producer, mut counter) = (Producer::new(), Counter::new(Time::now()));
            for value in [20, 25, 30] {
                producer.snapshots.end("a", may_have_arrived);
                counter.value = value;
                producer.writer.begin(Time::now());
                producer.writer.counter(&producer.identity, &MetricInfo::new("m", "", ""), Vec::new(), &mut counter);
                producer.push();
                producer.snapshots.begin("a");
            }
            let sent = Payload::Metrics(Request::decode(merge(&producer.snapshots.next("a", 9999))).unwrap());
            assert_eq!(points(&sent.into()).into_iter().filter_map(|(_, value)| value).collect::<Vec<_>>(), expected);
        }
    }

    #[test]
    fn nothing_is_sent_for_an_identity_that_was_lost() {
        let mut producer = Producer::new();
        producer.write(&[(1, 1)].into());
        producer.snapshots.begin("a");
        assert_eq!(producer.snapshots.next("a", 0).len(), 1);
        producer.identity.revoke();
        assert_eq!(producer.snapshots.next("a", 0), []);
    }
}
