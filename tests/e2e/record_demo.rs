//! Records `config/demo/` from a real control plane: `tests/run record-demo`.
//!
//! The real controllers and scheduler act on the workloads. This script acts for kcp, Karmada,
//! Flux and the autoscaler, and its pauses are the recording's timeline.

use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::kubelet::DELAYS;
use crate::harness::recorder::Recorder;
use crate::harness::workloads::{self, condition};
use crate::harness::*;

const EVENTS: &str = "v1/events";
const AUTOSCALERS: &str = "autoscaling/v2/horizontalpodautoscalers";
const BUDGETS: &str = "policy/v1/poddisruptionbudgets";
const EXTENSION_POINTS: &str = "scheduler_framework_extension_point_duration_seconds";
const PLUGINS: &str = "scheduler_plugin_execution_duration_seconds";

#[test]
#[ignore = "rewrites config/demo: use tests/run record-demo"]
fn record() {
    let cluster = Cluster::start(ClusterOptions { extra_controllers: vec!["disruption"], ..Default::default() });
    let shop = cluster.api.create_namespace("shop");
    let custom = [Crd::logical_cluster(), Crd::resource_binding(), Crd::work(), Crd::kustomization()]
        .map(|crd| crd.install(&cluster.api).resource());
    let built_in = [PODS, DEPLOYMENTS, "apps/v1/replicasets", "batch/v1/jobs", AUTOSCALERS, BUDGETS, EVENTS];
    let resources = built_in.into_iter().chain(custom.iter().map(String::as_str));
    let watches: Vec<_> = resources.map(|resource| cluster.api.watch(resource)).collect();
    // The API server holds back creations for a CRD's first five seconds.
    pause(6.0);

    let recorder = Recorder::start(watches, edit);
    thread::scope(|scope| {
        for script in [run_shop, run_kcp, run_karmada] {
            let shop = &shop;
            scope.spawn(move || script(shop));
        }
    });
    pause(1.0);
    let recording = recorder.finish();
    assert!(recording.contains("FailedScheduling"));
    assert!(recording.len() < 400_000, "{} bytes", recording.len());
    std::fs::write(repo_path("config/demo/recording.jsonl"), recording).unwrap();

    let scrape = scheduler_histograms(&cluster);
    assert!(scrape.len() < 100_000, "{} bytes", scrape.len());
    std::fs::write(repo_path("config/demo/scheduler.prom"), scrape).unwrap();
}

fn pause(seconds: f64) {
    thread::sleep(Duration::from_secs_f64(seconds));
}

fn edit(object: &mut Value) -> bool {
    object["metadata"].as_object_mut().unwrap().remove("managedFields");
    // The scheduler puts the name of the recording machine there.
    if let Some(instance) = object.get_mut("reportingInstance") {
        *instance = json!("default-scheduler");
    }
    object["kind"] != "Event" || object["reason"] == "FailedScheduling"
}

/// The scheduler times plugins in one cycle of ten, so it gets further pods until it has some.
fn scheduler_histograms(cluster: &Cluster) -> String {
    let api = cluster.api.create_namespace("batch");
    let scrape = || {
        // The plugins' `Pre` stages take next to no time, and half of the bytes.
        let wanted = |line: &&str| {
            line.contains(EXTENSION_POINTS) || (line.contains(PLUGINS) && !line.contains(r#"extension_point="Pre"#))
        };
        cluster.scheduler_metrics().lines().filter(wanted).map(|line| format!("{line}\n")).collect::<String>()
    };
    let schedule_and_scrape = || {
        api.create(&workloads::pod(&unique("filler"), Behavior::Manual));
        scrape()
    };
    eventually("plugin timings", schedule_and_scrape, |text| text.contains(r#"extension_point="Score",plugin="#))
}

fn timed(mut workload: Value, delays: &str) -> Value {
    workload["spec"]["template"]["metadata"]["annotations"][DELAYS] = json!(delays);
    workload
}

fn storefront(version: &str, delays: &str) -> Value {
    let mut deployment = timed(workloads::deployment("storefront", 3, Behavior::Ready), delays);
    let spec = &mut deployment["spec"]["template"]["spec"];
    spec["containers"][0]["image"] = json!(format!("example.com/storefront:{version}"));
    spec["initContainers"] = json!([{"name": "warm-cache", "image": "example.com/warm-cache:1.0"}]);
    deployment
}

fn run_shop(shop: &Api) {
    let flux = Crd::kustomization();
    let mut kustomization = flux.object("shop");
    kustomization["spec"] = json!({"interval": "10m", "path": "./shop", "prune": true, "sourceRef": {"kind": "GitRepository", "name": "shop"}});
    kustomization["status"] = json!({"conditions": [condition("Ready", "Unknown", "Progressing")]});
    shop.apply_object(&kustomization);

    pause(0.6);
    shop.apply_object(&storefront("1.0", "1300,2600,1900"));
    shop.apply_object(&timed(workloads::job("migrate", Behavior::Succeed), "0,1800,7400"));
    pause(0.9);
    shop.apply_object(&timed(workloads::deployment("payments", 1, Behavior::CrashLoop), "0,2200,9000"));
    let inventory =
        ["storefront", "payments"].map(|name| json!({"id": format!("shop_{name}_apps_Deployment"), "v": "v1"}));
    let applied = json!({
        "observedGeneration": 1,
        "conditions": [condition("Ready", "True", "ReconciliationSucceeded")],
        "inventory": {"entries": inventory},
    });
    shop.patch_status(&flux.resource(), "shop", applied);
    pause(2.4);
    shop.apply_object(&workloads::unschedulable_pod("reindex"));

    shop.wait_for_rollout("storefront");
    guard_storefront(shop);
    pause(14.0);
    shop.apply_object(&storefront("1.1", "1700,6400,2300"));
    shop.wait_for_rollout("storefront");
    shop.wait_for(BUDGETS, "storefront", |budget| {
        budget["status"]["currentHealthy"] == 3 && budget["status"]["conditions"][0]["status"] == "False"
    });
    pause(2.0);
}

/// An autoscaler that idles at its minimum and a budget with nothing to spare: both are healthy.
fn guard_storefront(shop: &Api) {
    shop.apply_object(&json!({
        "apiVersion": "policy/v1",
        "kind": "PodDisruptionBudget",
        "metadata": {"name": "storefront"},
        "spec": {"minAvailable": 3, "selector": {"matchLabels": {"app": "storefront"}}},
    }));
    shop.apply_object(&json!({
        "apiVersion": "autoscaling/v2",
        "kind": "HorizontalPodAutoscaler",
        "metadata": {"name": "storefront"},
        "spec": {
            "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "storefront"},
            "minReplicas": 3,
            "maxReplicas": 10,
        },
        "status": {
            "currentReplicas": 3,
            "desiredReplicas": 3,
            "conditions": [
                condition("AbleToScale", "True", "ReadyForNewScale"),
                condition("ScalingActive", "True", "ValidMetricFound"),
                condition("ScalingLimited", "True", "TooFewReplicas"),
            ],
        },
    }));
}

fn run_kcp(api: &Api) {
    // The workspace, then seconds until it is created, scheduled, and rid of each initializer.
    let workspaces = [
        ("platform", 0.2, 0.4, vec![("system:apibindings", Some(1.7))]),
        ("billing", 2.5, 0.7, vec![("system:apibindings", Some(2.1)), ("root:quota", None)]),
        ("search", 8.0, 1.2, vec![("system:apibindings", Some(1.4)), ("root:quota", Some(3.8))]),
        ("mobile", 21.0, 0.3, vec![("system:apibindings", Some(2.9))]),
        ("data", 37.0, 2.6, vec![("system:apibindings", Some(1.1)), ("root:quota", Some(6.2))]),
    ];
    thread::scope(|scope| {
        for (name, created, scheduled, initializers) in workspaces {
            scope.spawn(move || {
                pause(created);
                run_logical_cluster(api, name, scheduled, &initializers);
            });
        }
    });
}

fn run_logical_cluster(api: &Api, name: &str, scheduled: f64, initializers: &[(&str, Option<f64>)]) {
    let crd = Crd::logical_cluster();
    let names: Vec<_> = initializers.iter().map(|(name, _)| *name).collect();
    let mut object = crd.object_in_phase(name, "Scheduling");
    object["metadata"]["annotations"] =
        json!({"kcp.io/cluster": name, "kcp.io/path": format!("root:{name}"), "core.kcp.io/shard": "root"});
    object["spec"] = json!({"initializers": names});
    api.apply_object(&object);
    pause(scheduled);

    let waiting = condition("WorkspaceInitialized", "False", "InitializerExists");
    for (index, (_, takes)) in initializers.iter().enumerate() {
        let status = json!({"phase": "Initializing", "initializers": names[index..], "conditions": [waiting]});
        api.patch_status(&crd.resource(), name, status);
        let Some(seconds) = takes else { return };
        pause(*seconds);
    }
    let initialized = json!({"type": "WorkspaceInitialized", "status": "True", "lastTransitionTime": now()});
    api.patch_status(
        &crd.resource(),
        name,
        json!({"phase": "Ready", "initializers": null, "conditions": [initialized]}),
    );
}

fn run_karmada(shop: &Api) {
    const NAME: &str = "catalog-deployment";
    let (bindings, works) = (Crd::resource_binding(), Crd::work());
    let labels = json!({"resourcebinding.karmada.io/permanent-id": "6f1c2a9e-4b57-4d0a-9c3e-82d5f7a1b640"});
    let members = [("east", 1.3), ("west", 3.4)];

    pause(12.0);
    let mut binding = bindings.object(NAME);
    binding["metadata"]["labels"] = labels.clone();
    binding["spec"] = json!({
        "replicas": 4,
        "resource": {"apiVersion": "apps/v1", "kind": "Deployment", "namespace": "shop", "name": "catalog"},
    });
    shop.apply_object(&binding);

    pause(1.4);
    let clusters = members.map(|(name, _)| json!({"name": name, "replicas": 2}));
    let placed = shop.patch(&bindings.resource(), NAME, json!({"spec": {"clusters": clusters}}));
    let scheduled = condition("Scheduled", "True", "Success");
    let status = json!({
        "conditions": [scheduled, condition("FullyApplied", "False", "FullyAppliedFailed")],
        "lastScheduledTime": now(),
        "schedulerObservedGeneration": placed["metadata"]["generation"],
    });
    shop.patch_status(&bindings.resource(), NAME, status);

    let mut work = works.object("catalog");
    work["metadata"]["labels"] = labels;
    let spaces = members.map(|(member, takes)| {
        let space = shop.create_namespace(&format!("karmada-es-{member}"));
        space.apply_object(&work);
        (space, takes)
    });
    for (space, takes) in spaces {
        pause(takes);
        let applied = json!({"conditions": [condition("Applied", "True", "AppliedSuccessful")]});
        space.patch_status(&works.resource(), "catalog", applied);
    }
    pause(0.3);
    let status = json!({
        "conditions": [scheduled, condition("FullyApplied", "True", "FullyAppliedSuccess")],
        "aggregatedStatus": members.map(|(name, _)| json!({"clusterName": name, "applied": true, "health": "Healthy"})),
    });
    shop.patch_status(&bindings.resource(), NAME, status);
}
