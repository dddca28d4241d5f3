//! The leader watches the pods of nodes that have no ready agent, under those nodes' identities.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::{Duration, Instant};

use tokio::sync::Notify;
use tokio_util::task::AbortOnDropHandle;

use super::config::StandInConfig;
use super::watch_set::{Share, Shared, WatchSet};
use crate::cluster::cache::Cache;
use crate::cluster::resource::Resource;
use crate::cluster::target::Target;
use crate::cluster::tenure::Tenure;
use crate::cluster::watcher::Watcher;
use crate::model::object::Object;
use crate::model::value::Text;
use crate::pipeline::consumer::Consumer;
use crate::series::identity::Identity;
use crate::series::writer::Role;

const AGENT_FIELDS: &[&str] = &["spec.nodeName", "status.conditions.type", "status.conditions.status"];

pub struct StandIn<'a> {
    pub shared: &'a Rc<Shared>,
    pub consumer: &'a Consumer,
    pub config: &'a StandInConfig,
    pub own_node: &'a str,
    pub leader: &'a Identity,
}

#[derive(Default)]
struct Nodes {
    /// Nodes without an agent, and from when the leader takes over.
    due: BTreeMap<Text, Instant>,
    watched: BTreeMap<Text, (Identity, AbortOnDropHandle<()>)>,
    has_looked: bool,
}

fn node_of_ready_agent(pod: &Object) -> Option<Text> {
    let is_ready = pod.condition("Ready").is_some_and(|ready| ready.get("status").truth() == Some(true));
    is_ready.then(|| pod.root().get("spec").get("nodeName").str().into())
}

fn agent_pods(config: &StandInConfig) -> Target {
    let (namespace, label_selector) = (config.agent_namespace.clone(), config.agent_selector.clone());
    Target { resource: Resource::pods(), namespace, label_selector, ..Target::default() }
}

/// Stops exporting this node's series while the agent's own pod is not Ready, since the leader then stands in. That
/// happens when a kubelet dies and its containers keep running. Never returns.
pub async fn give_way(shared: &Shared, config: &StandInConfig, node: &Identity) {
    let tenure = &node.tenure;
    let (changed, status) = (Rc::new(Notify::new()), &shared.tracker.status);
    let target = Target { field_selector: format!("spec.nodeName={}", node.writer.instance), ..agent_pods(config) };
    let agents = Cache::new(
        AGENT_FIELDS,
        node_of_ready_agent,
        Box::new(shared.tracker.track_own(&target, node)),
        changed.clone(),
    );
    let follow = async {
        let mut has_been_ready = false;
        loop {
            let is_ready = agents.items().is_some_and(|agents| agents.values().any(Option::is_some));
            has_been_ready |= is_ready;
            // The leader never stands in for its own node, so it keeps exporting even when it is not Ready.
            if has_been_ready && !is_ready && status.report().leader != Some(true) {
                tenure.set_end(Instant::now());
                status.problem("unready", "this agent's pod is no longer Ready, so the leader reports its node");
            } else {
                tenure.set_end(Tenure::unlimited().end());
                status.recovered("unready", "this agent reports its node again");
            }
            let _ =
                tokio::time::timeout(Duration::from_secs(if is_ready { 3600 } else { 1 }), changed.notified()).await;
        }
    };
    tokio::select! {
        () = Watcher::new(&shared.api, &target, &agents, shared.stale_after).run() => {}
        () = follow => {}
    }
}

impl StandIn<'_> {
    /// Never returns.
    pub async fn run(&self) {
        let (Shared { api, tracker, stale_after, .. }, changed) = (&**self.shared, Rc::new(Notify::new()));
        let node_target = Target { resource: Resource::core("nodes", "Node", false), ..Target::default() };
        let agent_target = agent_pods(self.config);
        let nodes = Cache::new(
            &[],
            |node| Text::from(node.name()),
            Box::new(tracker.track_own(&node_target, self.leader)),
            changed.clone(),
        );
        let agents = Cache::new(
            AGENT_FIELDS,
            node_of_ready_agent,
            Box::new(tracker.track_own(&agent_target, self.leader)),
            changed.clone(),
        );
        let follow = async {
            let mut state = Nodes::default();
            loop {
                if let Some((nodes, agents)) = nodes.items().zip(agents.items()) {
                    let covered: BTreeSet<&str> =
                        agents.values().flatten().map(Text::as_str).chain([self.own_node]).collect();
                    let bare = nodes.values().filter(|node| !covered.contains(node.as_str())).collect();
                    self.reconcile(&mut state, &bare, &covered);
                }
                let next_due = state.due.values().filter(|due| **due > Instant::now()).min().copied();
                let _ = tokio::time::timeout_at(
                    next_due.unwrap_or(Instant::now() + Duration::from_secs(60)).into(),
                    changed.notified(),
                )
                .await;
                // Debounce: a rollout of the agents changes many pods in a row.
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        };
        tokio::select! {
            () = Watcher::new(api, &node_target, &nodes, *stale_after).run() => {}
            () = Watcher::new(api, &agent_target, &agents, *stale_after).run() => {}
            () = follow => {}
        }
    }

    fn reconcile(&self, state: &mut Nodes, bare: &BTreeSet<&Text>, covered: &BTreeSet<&str>) {
        state.due.retain(|node, _| bare.contains(node));
        state.watched.retain(|node, (identity, _)| {
            // A returning agent continues the series, so revoking skips the staleness markers. A deleted node gets
            // them.
            if covered.contains(node.as_str()) {
                identity.tenure.revoke();
            }
            bare.contains(node)
        });
        // A new leader skips the delay: its predecessor may have been standing in already.
        let now = Instant::now();
        let due = if std::mem::replace(&mut state.has_looked, true) { now + self.config.delay.0 } else { now };
        let mut uncovered = 0;
        for &node in bare {
            if state.watched.contains_key(node) || *state.due.entry(node.clone()).or_insert(due) > now {
                continue;
            }
            if state.watched.len() >= self.config.max_nodes {
                uncovered += 1;
                continue;
            }
            let identity =
                Identity::new(Role::StandIn, node, self.shared.cluster.clone(), self.leader.tenure.delegate());
            let set = WatchSet::new(
                self.shared.clone(),
                self.consumer.clone(),
                identity.clone(),
                Share::PodsOf(node.to_string()),
            );
            state.watched.insert(node.clone(), (identity, AbortOnDropHandle::new(tokio::task::spawn_local(set.run()))));
        }
        self.shared.tracker.set_uncovered(Some((self.leader.clone(), uncovered)));
    }
}
