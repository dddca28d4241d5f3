use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use opentelemetry_proto::tonic::metrics::v1::metric::Data;

use super::counter::Counter;
use super::groups::Groups;
use super::identity::Identity;
use super::key::Key;
use super::metric::MetricInfo;
use super::pass::Pass;
use super::subscription::Portion;
use crate::model::time::Time;
use crate::pipeline::processor::Processor;
use crate::pipeline::table::Table;
use crate::pipeline::telemetry::Telemetry;
use crate::pipeline::testing::{Rig, points};

const INFO: MetricInfo = MetricInfo::counter("m", "", "");

type Shared = Rc<RefCell<Groups<Key, Counter>>>;

impl Processor for Shared {
    fn read_series(&mut self, pass: &mut Pass, _: &Table, _: Time) {
        self.borrow_mut().read(pass, &[&INFO], |_, counter, series| series.counter(&INFO, &[], counter));
    }
}

/// A source of counters that the test sets.
pub struct Counts {
    pub rig: Rig,
    identity: Identity,
    groups: Shared,
}

fn key(number: u32) -> Key {
    Key::new([("n", &*number.to_string())])
}

impl Counts {
    pub fn new() -> Self {
        let groups = Shared::default();
        Self { rig: Rig::new(vec![Box::new(groups.clone())]), identity: Identity::node("a"), groups }
    }

    pub fn set(&self, values: &BTreeMap<u32, u64>) {
        let (mut groups, keys) = (self.groups.borrow_mut(), values.keys().copied().map(key));
        let keys: std::collections::BTreeSet<_> = keys.collect();
        groups.retain(|key, _| keys.contains(key));
        for (number, value) in values {
            groups.get_or_insert_with(&self.identity, key(*number), || Counter::new(Time::default())).value = *value;
        }
        let source = &self.rig.chain.borrow().sources()[0];
        self.rig.exported.subscription.announce(source, std::slice::from_ref(&self.identity));
    }

    fn next(&self) -> Option<(Portion, Vec<Telemetry>)> {
        let subscription = &self.rig.exported.subscription;
        subscription.next(subscription.due_instances().first()?, 1, Telemetry::Metrics)
    }

    /// Everything that is due, as `n=value`.
    fn deliver(&self) -> Vec<String> {
        let mut all = Vec::new();
        while let Some((portion, parts)) = self.next() {
            all.extend(parts.iter().flat_map(points).map(|(series, value)| format!("{}={value:?}", &series[4..5])));
            self.rig.exported.subscription.delivered(portion);
        }
        all
    }
}

#[test]
fn a_count_begins_at_zero_and_ends_once() {
    let counts = Counts::new();
    counts.set(&[(1, 7), (2, 8)].into());
    assert_eq!(counts.deliver(), ["1=Some(0.0)", "2=Some(0.0)", "1=Some(7.0)", "2=Some(8.0)"]);
    counts.set(&[(1, 9)].into());
    assert_eq!(counts.deliver(), ["2=None", "1=Some(9.0)"]);
    counts.set(&[].into());
    assert_eq!(counts.deliver(), ["1=None"]);
    counts.set(&[].into());
    assert_eq!(counts.deliver(), [""; 0]);
}

#[test]
fn a_count_begins_at_zero_after_an_outage_unless_its_zero_may_have_arrived() {
    for (may_have_arrived, expected) in [(false, &["1=Some(0.0)", "1=Some(30.0)"][..]), (true, &["1=Some(30.0)"])] {
        let counts = Counts::new();
        for value in [20, 25] {
            counts.set(&[(1, value)].into());
            counts.rig.exported.subscription.failed(counts.next().unwrap().0, may_have_arrived);
        }
        counts.set(&[(1, 30)].into());
        assert_eq!(counts.deliver(), expected);
    }
}

#[test]
fn a_revoked_identity_gets_neither_values_nor_markers() {
    let counts = Counts::new();
    counts.set(&[(1, 1), (2, 1)].into());
    counts.deliver();
    counts.set(&[(1, 1)].into());
    let (portion, _) = counts.next().unwrap();
    counts.identity.tenure.revoke();
    assert!(!portion.may_be_sent());
    counts.rig.exported.subscription.failed(portion, false);
    assert_eq!(counts.deliver(), [""; 0]);
}

/// Takes points as Prometheus does: each later than the last of its series.
#[derive(Default)]
struct Backend(BTreeMap<String, (u64, Option<f64>)>);

impl Backend {
    fn take(&mut self, part: &Telemetry) {
        let Telemetry::Metrics(request) = part else { panic!() };
        let Some(Data::Sum(sum)) = &request.resource_metrics[0].scope_metrics[0].metrics[0].data else { panic!() };
        assert!(sum.data_points.len() <= 1000, "a piece is bounded");
        for ((series, value), point) in points(part).into_iter().zip(&sum.data_points) {
            let new = (point.time_unix_nano, value);
            assert!(self.0.insert(series, new).is_none_or(|old| old.0 < new.0 || old == new));
        }
    }
}

#[test]
fn the_backend_ends_up_with_the_current_series_whatever_fails() {
    for seed in 0..8 {
        let (mut random, counts) = (fastrand::Rng::with_seed(seed), Counts::new());
        let (mut backend, mut truth, subscription) =
            (Backend::default(), BTreeMap::new(), &counts.rig.exported.subscription);
        for _ in 0..20 {
            let request = counts.next();
            if random.bool() {
                let size = [0, 5, 900][random.usize(..3)];
                truth = (0..size).map(|_| (random.u32(..1200), random.u64(1..9))).collect();
                counts.set(&truth);
            }
            let Some((portion, parts)) = request else { continue };
            let (arrives, is_confirmed) = (random.bool(), random.bool());
            parts.iter().filter(|_| arrives).for_each(|part| backend.take(part));
            if arrives && is_confirmed {
                subscription.delivered(portion)
            } else {
                subscription.failed(portion, arrives)
            }
        }
        while let Some((portion, parts)) = counts.next() {
            parts.iter().for_each(|part| backend.take(part));
            subscription.delivered(portion);
        }
        let live: BTreeMap<_, _> =
            backend.0.into_iter().filter_map(|(name, (_, value))| Some((name, value?))).collect();
        let expected = truth.iter().map(|(name, value)| (format!("m{{n={name}}}"), *value as f64)).collect();
        assert_eq!(live, expected, "seed {seed}");
    }
}
