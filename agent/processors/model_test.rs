//! Any sequence of changes, relists and disconnects leaves the phase and health counts equal to a recount.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};

use super::{health, phase};
use crate::cluster::change::Change;
use crate::model::kind::Kind;
use crate::pipeline::testing::{Rig, at, build, stamp};
use crate::pipeline::watch::{Scope, Watch};
use crate::receivers::k8s_watch::Overlap;
use crate::series::identity::Identity;

const RULES: &str = "rules:
  - apiVersion: a.io/v1
    kind: Widget
    checks:
      - {when: status.phase == 'Ready', health: Healthy}
      - {when: status.phase == 'Failed', health: Degraded}
      - {when: status.phase == 'Paused' && now > timestamp(metadata.creationTimestamp), health: Suspended}";
/// Each phase with its health. An object in the first has no status.
const STATES: [(&str, &str); 5] = [
    ("Unknown", "Unknown"),
    ("Pending", "Progressing"),
    ("Ready", "Healthy"),
    ("Failed", "Degraded"),
    ("Paused", "Suspended"),
];
/// The namespace and the label that each watch selects.
type Selector = (Option<&'static str>, Option<u8>);
const LAYOUTS: [&[Selector]; 5] = [
    &[(None, None)],
    &[(Some("a"), None), (Some("b"), None)],
    &[(None, Some(1))],
    &[(None, Some(1)), (None, Some(2))],
    &[(Some("a"), None), (None, Some(1)), (None, Some(2))],
];

#[derive(Clone, Copy)]
struct Widget {
    uid: u32,
    version: u32,
    namespace: &'static str,
    /// A bit for each label.
    labels: u8,
    state: usize,
}

impl Widget {
    fn json(&self) -> Value {
        let mut widget = json!({"metadata": {
            "name": "same", "namespace": self.namespace, "uid": self.uid.to_string(),
            "resourceVersion": self.version.to_string(), "creationTimestamp": stamp(-1),
        }});
        if self.state > 0 {
            widget["status"] = json!({"phase": STATES[self.state].0});
        }
        widget
    }
}

enum Event {
    ListBegin,
    ListEnd,
    Applied(Widget),
    /// Deleted, or no longer selected: a selective watch can't tell.
    Gone(Widget),
}

/// A watch with the events that are on their way. Each lags on its own.
struct Stream {
    watch: Rc<Watch>,
    selector: Selector,
    pending: VecDeque<Event>,
}

impl Stream {
    fn selects(&self, widget: &Widget) -> bool {
        let (namespace, label) = self.selector;
        namespace.is_none_or(|own| own == widget.namespace) && label.is_none_or(|bit| widget.labels & bit != 0)
    }

    fn announce(&mut self, old: Option<Widget>, new: Option<Widget>, version: u32) {
        let [old, new] = [old, new].map(|widget| widget.filter(|widget| self.selects(widget)));
        self.pending.extend(new.map(Event::Applied).or(old.map(|old| Event::Gone(Widget { version, ..old }))));
    }

    /// Loses what is on its way, which may be the rest of a list.
    fn relist(&mut self, widgets: &[Widget]) {
        let listed = widgets.iter().filter(|widget| self.selects(widget)).copied().map(Event::Applied);
        self.pending = [Event::ListBegin].into_iter().chain(listed).chain([Event::ListEnd]).collect();
    }

    /// Passes events on as `k8s_watch` does.
    fn deliver(&mut self, rig: &Rig, overlap: &mut Overlap, count: usize) {
        let watch = &self.watch;
        let mut pass = |change: Change| {
            overlap.reconcile(watch.id, change).into_iter().for_each(|change| rig.consumer.change(watch, change));
        };
        pass(Change::Up);
        for event in self.pending.drain(..count.min(self.pending.len())) {
            let parse = |widget: Widget| rig.parse(watch, &widget.json());
            match event {
                Event::ListBegin => pass(Change::ListBegin),
                Event::ListEnd => pass(Change::ListEnd),
                Event::Applied(widget) => pass(Change::Applied(&parse(widget))),
                Event::Gone(widget) if watch.selective => pass(Change::LeftScope(&parse(widget))),
                Event::Gone(widget) => pass(Change::Deleted(&parse(widget))),
            }
        }
    }
}

fn change_something(widgets: &mut Vec<Widget>, streams: &mut [Stream], version: u32, random: &mut Rng) {
    let position = random.usize(..5);
    let old = (position < widgets.len()).then(|| widgets.swap_remove(position));
    let (state, labels) = (random.usize(..STATES.len()), random.u8(..4));
    let new = match (old, random.u8(..4)) {
        (None, _) => Some(Widget { uid: version, version, namespace: ["a", "b"][random.usize(..2)], labels, state }),
        (Some(_), 0) => None,
        (Some(old), 1) => Some(Widget { labels, version, ..old }),
        (Some(old), _) => Some(Widget { state, version, ..old }),
    };
    widgets.extend(new);
    streams.iter_mut().for_each(|stream| stream.announce(old, new, version));
}

fn recount(widgets: &[Widget], streams: &[Stream]) -> BTreeMap<String, f64> {
    let mut counts = BTreeMap::new();
    for widget in widgets.iter().filter(|widget| streams.iter().any(|stream| stream.selects(widget))) {
        let (phase, health) = STATES[widget.state];
        let place = format!("group=a.io,kind=Widget,k8s.namespace.name={}", widget.namespace);
        let named = format!("widgets.objects{{phase={phase}}}");
        let phase = format!("kubevitals.phase.objects{{{place},phase={phase}}}");
        for series in [named, phase, format!("kubevitals.health.objects{{{place},health={health}}}")] {
            *counts.entry(series).or_default() += 1.0;
        }
    }
    counts
}

#[test]
fn counts_equal_a_recount_whenever_the_watches_have_caught_up() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("rules.yaml"), RULES).unwrap();
    for (seed, layout) in LAYOUTS.iter().cycle().take(10).enumerate() {
        let rig = Rig::new(vec![
            build(phase::build, "{interval: 1h, metrics: [{name: widgets.objects, kind: Widget}]}").unwrap(),
            build(health::build, &format!("{{interval: 1h, rules: [{}]}}", folder.path().display())).unwrap(),
        ]);
        let scope = Scope::new(Kind::new("a.io/v1", "Widget"), Identity::host(None, Default::default()));
        let open = |&(namespace, label): &Selector| {
            let watch = Watch::new(scope.clone(), namespace.map(Into::into), label.is_some(), Duration::from_secs(120));
            Stream { watch: rig.open(watch, &[]), selector: (namespace, label), pending: VecDeque::new() }
        };
        let mut streams: Vec<_> = layout.iter().map(open).collect();
        let (mut random, mut widgets, mut clock) = (Rng::with_seed(seed as u64), Vec::new(), 0.0);
        let mut overlap = Overlap::default();
        for step in 1..=1200 {
            let stream = &mut streams[random.usize(..layout.len())];
            match random.u8(..20) {
                0 => stream.relist(&widgets),
                1 => rig.consumer.change(&stream.watch, Change::Down(at(clock))),
                2 => {
                    clock += f64::from(random.u8(..200));
                    rig.advance(clock);
                }
                3..7 => stream.deliver(&rig, &mut overlap, random.usize(1..8)),
                _ => change_something(&mut widgets, &mut streams, step, &mut random),
            }
            if step % 25 == 0 {
                streams.iter_mut().for_each(|stream| stream.deliver(&rig, &mut overlap, usize::MAX));
                rig.exported.batches.take();
                let mut counts = rig.series();
                counts.retain(|series, count| series.contains(".objects{") && *count != 0.0);
                assert_eq!(counts, recount(&widgets, &streams), "seed {seed}, step {step}");
            }
        }
    }
}
