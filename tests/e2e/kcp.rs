//! `config/kcp.yaml`, on an API server that has kcp's kinds, and on a recording of a real kcp.

use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::harness::agent::Launch;
use crate::harness::*;
use crate::observe::*;

const LOGICAL_CLUSTERS: &str = "kcp_logicalcluster_count";
const WORKSPACES: &str = "kcp_workspace_count";
const IDENTITY: &str = "5fdf7c7aaf407fd1594566869803f565";
const BINDING: &str = "/clusters/system:shard/apis/apis.kcp.io/v1alpha2/apibindings/tenancy.kcp.io";

/// 5 Ready and 3 Scheduling LogicalClusters, `lc-0` to `lc-7`, and a Ready Workspace.
fn shard(shard_name: &str) -> Cluster {
    let cluster = Cluster::api_only();
    let crd = Crd::logical_cluster().install(&cluster.api);
    for index in 0..8 {
        let mut object = crd.object_in_phase(&format!("lc-{index}"), if index < 5 { "Ready" } else { "Scheduling" });
        object["metadata"]["annotations"] =
            json!({"kcp.io/cluster": format!("id{index}"), "core.kcp.io/shard": shard_name});
        cluster.api.apply_object(&object);
    }
    cluster.api.apply_object(&Crd::workspace().install(&cluster.api).object_in_phase("team", "Ready"));
    cluster
}

/// Like a shard under `/clusters/*`: it only lists and watches, wants an identity for Workspaces, and every
/// LogicalCluster is named `cluster`.
fn wildcard_proxy(has_binding: bool) -> Proxy {
    static SHARD: LazyLock<Cluster> = LazyLock::new(|| shard("beta"));
    let proxy = Proxy::start(&SHARD);
    let workspaces = format!("workspaces:{IDENTITY}");
    proxy.inject(Fault::Status(405), move |seen| {
        !(has_binding && seen.path == BINDING)
            && !(seen.path.starts_with("/clusters/*/apis/")
                && (seen.reads("logicalclusters") || seen.reads(&workspaces)))
    });
    let bound = json!({"group": "tenancy.kcp.io", "resource": "workspaces", "schema": {"identityHash": IDENTITY}});
    let binding =
        json!({"status": {"boundResources": [{"group": "tenancy.kcp.io", "resource": "workspacetypes"}, bound]}});
    proxy.inject(Fault::rewrite(move |_| binding.to_string()), |seen| seen.path == BINDING);
    proxy.inject(
        Fault::reroute(|path| {
            path.replace(BINDING, "/api/v1/namespaces/default")
                .replace("/clusters/*", "")
                .replace(&format!(":{IDENTITY}"), "")
        }),
        |_| true,
    );
    let rename =
        |text: &str| (0..8).fold(text.to_owned(), |text, index| text.replace(&format!("lc-{index}"), "cluster"));
    proxy.inject(Fault::rewrite(rename), |_| true);
    proxy
}

fn kcp_agent(sink: &Sink) -> Launch {
    Agent::with_args(["--config".into(), repo_path("config/kcp.yaml")]).env("OTEL_EXPORTER_OTLP_ENDPOINT", sink.url())
}

#[track_caller]
fn expect_ready_scheduling_unavailable(sink: &Sink, shard: &str, expected: [f64; 3]) {
    eventually_eq("Ready, Scheduling and Unavailable", expected.map(Some), || {
        ["Ready", "Scheduling", "Unavailable"]
            .map(|phase| sink.value(LOGICAL_CLUSTERS, &[("shard", shard), ("phase", phase)]))
    });
}

#[test]
#[ignore = "needs a control plane: use tests/run"]
fn logical_clusters_are_counted_by_phase_through_updates_and_deletions() {
    let (cluster, sink) = (shard("root"), Sink::start());
    let agent = kcp_agent(&sink).kubeconfig(cluster.admin_kubeconfig()).env("KCP_PATH_PREFIX", "").start();
    expect_ready_scheduling_unavailable(&sink, "root", [5.0, 3.0, 0.0]);
    assert!(sink.series(LOGICAL_CLUSTERS, &[]).iter().all(|point| point.labels.own.keys().eq(["phase", "shard"])));
    expect_counts(&sink, WORKSPACES, "phase", &[("shard", "root")], &[("Ready", 1)]);

    let resource = Crd::logical_cluster().resource();
    cluster.api.patch_status(&resource, "lc-0", json!({"phase": "Unavailable"}));
    cluster.api.patch_status(&resource, "lc-5", json!({"phase": "Ready"}));
    cluster.api.delete_now(&resource, "lc-6");
    cluster.api.delete_now(&resource, "lc-7");
    expect_ready_scheduling_unavailable(&sink, "root", [5.0, 0.0, 1.0]);
    let startup = [(NAME, "lc-5"), ("stage", "total"), ("result", "success")];
    eventually_eq("its startup", 1, || sink.spans(&startup).len());
    assert_eq!(complaints(&agent), [""; 0]);
}

#[test]
#[ignore = "needs a control plane: use tests/run"]
fn across_logical_clusters_objects_of_one_name_count_separately() {
    let (proxy, sink) = (wildcard_proxy(false), Sink::start());
    let agent = kcp_agent(&sink)
        .kubeconfig(proxy.admin_kubeconfig())
        .env("KCP_CONTEXT", "test")
        .env("KCP_SHARD", "alpha")
        .env("KCP_TENANCY_IDENTITY", IDENTITY)
        .start();
    expect_ready_scheduling_unavailable(&sink, "alpha", [5.0, 3.0, 0.0]);
    expect_counts(&sink, WORKSPACES, "phase", &[("shard", "alpha")], &[("Ready", 1)]);
    assert_eq!(complaints(&agent), [""; 0]);
}

#[test]
#[ignore = "needs a control plane: use tests/run"]
fn without_the_tenancy_identity_workspaces_are_skipped_with_a_warning() {
    let (proxy, sink) = (wildcard_proxy(false), Sink::start());
    let agent = kcp_agent(&sink).kubeconfig(proxy.admin_kubeconfig()).start();
    expect_ready_scheduling_unavailable(&sink, "beta", [5.0, 3.0, 0.0]);
    let warnings = complaints(&agent);
    assert!(warnings.len() == 1 && warnings[0].contains("skipping workspaces"), "{warnings:?}");
    assert_eq!(sink.sum(WORKSPACES, &[]), None);
    assert!(proxy.requests(|seen| seen.path.contains("workspaces")).is_empty());
}

#[test]
#[ignore = "needs a control plane: use tests/run"]
fn the_kubeconfig_that_kcp_writes_is_enough() {
    let (proxy, sink) = (wildcard_proxy(true), Sink::start());
    let mut kubeconfig: Value = serde_json::from_slice(&std::fs::read(proxy.admin_kubeconfig()).unwrap()).unwrap();
    let mut root = kubeconfig["clusters"][0].clone();
    root["name"] = json!("root");
    root["cluster"]["server"] = json!(format!("{}/clusters/root", root["cluster"]["server"].as_str().unwrap()));
    kubeconfig["clusters"].as_array_mut().unwrap().push(root);
    kubeconfig["users"].as_array_mut().unwrap().push(json!({"name": "kcp-admin", "user": {"token": "no master"}}));
    kubeconfig["contexts"] = json!([
        {"name": "root", "context": {"cluster": "root", "user": "kcp-admin"}},
        {"name": "shard-base", "context": {"cluster": "test", "user": "test"}},
    ]);
    kubeconfig["current-context"] = json!("root");
    let agent =
        kcp_agent(&sink).file("admin.kubeconfig", kubeconfig.to_string()).kubeconfig("admin.kubeconfig").start();
    expect_ready_scheduling_unavailable(&sink, "beta", [5.0, 3.0, 0.0]);
    expect_counts(&sink, WORKSPACES, "phase", &[("shard", "beta")], &[("Ready", 1)]);
    assert_eq!(sink.history(WORKSPACES, &[("shard", "root")]).len(), 0);
    assert_eq!(complaints(&agent), [""; 0]);
}

/// The recording, then `more`, and then twenty minutes in which nothing happens.
fn replay_real_kcp(more: &str) -> Sink {
    let recording = std::fs::read_to_string(repo_path("tests/recordings/kcp.jsonl")).unwrap();
    replay(&format!("{recording}{more}\n{}", json!({"type": "BOOKMARK", "time": "2026-12-25T14:28:00Z"})))
}

#[test]
fn a_workspace_that_fits_no_shard_is_stuck_and_never_starts() {
    let sink = replay_real_kcp("");
    let startups = sink.spans(&[(NAME, "nowhere"), ("stage", "total")]);
    let why = "Unschedulable: No available shards to schedule the workspace";
    assert_eq!(
        startups.into_iter().map(|span| span.error).collect::<Vec<_>>(),
        [Some(format!("not finished after 15m: {why}"))]
    );
    let logs: Vec<_> = sink.logs(&[(NAME, "nowhere")]).into_iter().map(|log| log.body).collect();
    assert!(logs.iter().any(|body| body.contains("stuck in Unavailable") && body.ends_with(why)), "{logs:#?}");
    assert_eq!(
        sink.logs(&[("health", "Degraded")]).into_iter().map(|log| log.body).collect::<Vec<_>>(),
        [format!("Workspace root|nowhere is Degraded: {why}")]
    );
}

#[test]
fn a_workspace_and_its_logical_cluster_are_one_trace() {
    let sink = replay_real_kcp("");
    for (name, parent, path) in [("billing", "root", "root:billing"), ("team-a", "root:billing", "root:billing:team-a")]
    {
        let workspace = sink.spans(&[(NAME, name), ("kcp.cluster", parent), ("stage", "total")]).remove(0);
        let cluster = sink.spans(&[("kind", "LogicalCluster"), ("kcp.cluster", path), ("stage", "total")]).remove(0);
        assert_eq!((&cluster.trace_id, &cluster.parent_id), (&workspace.trace_id, &workspace.span_id));
        assert_eq!((workspace.parent_id.as_str(), workspace.error, cluster.error), ("", None, None));
    }
}

#[test]
fn a_nested_workspace_is_named_by_the_path_of_its_parent_even_if_it_has_no_url() {
    let annotations = json!({"kcp.io/cluster": "1ji9pcayj0qhv59x"});
    let metadata = json!({"name": "team-b", "annotations": annotations, "creationTimestamp": "2026-12-25T14:08:00Z"});
    let object = json!({"apiVersion": "tenancy.kcp.io/v1alpha1", "kind": "Workspace", "metadata": metadata, "status": {"phase": "Scheduling"}});
    let sink = replay_real_kcp(&json!({"type": "ADDED", "object": object}).to_string());
    let logs: Vec<_> = sink.logs(&[]).into_iter().map(|log| log.body).collect();
    assert!(logs.iter().any(|body| body.starts_with("Workspace root:billing|team-b has been stuck")), "{logs:#?}");
    assert!(logs.iter().all(|body| !body.contains("1ji9pcayj0qhv59x")), "{logs:#?}");
}
