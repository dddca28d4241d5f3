//! The agent's own state: pipelines, components, watches, queues and errors.

use serde_json::{Value, json};

use crate::model::time::Time;
use crate::net::hostname;
use crate::pipeline::component::Host;
use crate::pipeline::status::{Report, WatchReport};

/// Per receiver. A leader that stands in for many nodes has a watch for each.
const MAX_WATCHES: usize = 200;

pub fn status(host: &Host) -> Value {
    let mut reports = host.statuses.reports();
    reports.sort_by_key(|report| report.class);
    let now = Time::now();
    json!({
        "version": env!("CARGO_PKG_VERSION"),
        "host": hostname(),
        "pipelines": host.pipelines,
        "components": reports.iter().map(|report| component(report, now)).collect::<Vec<_>>(),
    })
}

fn component(report: &Report, now: Time) -> Value {
    let mut watches: Vec<_> = report.watches.values().collect();
    watches.sort_by_key(|watch| (watch.down_since.is_none(), watch.synced, &watch.resource, &watch.group));
    let last_error = report.last_error.as_ref().map(|(time, message)| {
        json!({"time": time.to_string(), "seconds_ago": now.since(*time).as_secs(), "message": message})
    });
    json!({
        "class": report.class.name(),
        "id": report.id,
        "ready": report.ready,
        "problems": report.problems.values().collect::<Vec<_>>(),
        "last_error": last_error,
        "figures": report.figures,
        "leader": report.leader,
        "node": report.node,
        "watch_count": watches.len(),
        "watches": watches.iter().take(MAX_WATCHES).map(|each| watch(each, now)).collect::<Vec<_>>(),
    })
}

fn watch(watch: &WatchReport, now: Time) -> Value {
    json!({
        "group": watch.group,
        "resource": watch.resource,
        "kind": watch.kind,
        "selection": watch.selection,
        "instance": watch.instance,
        "synced": watch.synced,
        "down_seconds": watch.down_since.map(|since| now.since(since).as_secs()),
    })
}
