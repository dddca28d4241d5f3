//! `k8s_watch` against a real API server: naming, selecting, credentials and failures.

use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::harness::net::Http;
use crate::harness::sink::Protocol;
use crate::harness::*;
use crate::observe::*;

const WIDGET: &[(&str, &str)] = &[("kind", "Widget")];

/// A new kind on the shared cluster, with Ready objects of these names.
fn ready_widgets(names: &[&str]) -> (Api, Crd) {
    let api = Cluster::shared().namespace("watch");
    let crd = widgets().install(&api);
    names.iter().for_each(|name| drop(api.apply_object(&crd.object_in_phase(name, "Ready"))));
    (api, crd)
}

/// Lets the ServiceAccount `name` list and watch everything in the namespace of `api`, and returns its token.
fn reader_token(api: &Api, name: &str) -> String {
    api.apply(&format!(
        "
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{name: {name}}}
rules: [{{apiGroups: ['*'], resources: ['*'], verbs: [list, watch]}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{name: {name}}}
roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: Role, name: {name}}}
subjects: [{{kind: ServiceAccount, name: {name}, namespace: {}}}]",
        api.namespace
    ));
    let token = api.service_account_token(name);
    let list = || api.with_token(&token).fetch(&api.path(PODS, ""), "application/json").unwrap().status;
    eventually_eq("the Role to apply", 200, list);
    token
}

/// An agent that watches two Ready Widgets through a proxy.
struct Proxied {
    agent: Agent,
    api: Api,
    crd: Crd,
    proxy: Proxy,
    sink: Sink,
}

fn proxied(stale_after: &str, prepare: impl FnOnce(&Proxy)) -> Proxied {
    let ((api, crd), proxy, sink) = (ready_widgets(&["a", "b"]), Proxy::start(Cluster::shared()), Sink::start());
    prepare(&proxy);
    let mut config = config(&sink, json!([crd.name()]));
    config["receivers"]["k8s_watch"]["stale_after"] = json!(stale_after);
    let agent = launch(&config, proxy.admin_kubeconfig()).start();
    expect_phases(&sink, "Widget", &[("Ready", 2)]);
    Proxied { agent, api, crd, proxy, sink }
}

fn wait_for_open_watch(proxy: &Proxy) {
    let is_open = |seen: &proxy::Seen| {
        seen.watches("widgets") && seen.param("resourceVersion").is_some() && seen.status == Some(200)
    };
    eventually("an open watch", || proxy.requests(is_open).len(), |count| *count > 0);
}

#[test]
#[ignore = "needs a control plane: use tests/run"]
fn a_deployment_gives_phases_health_and_spans_over_grpc_and_http() {
    let (cluster, sinks) = (Cluster::shared(), [Sink::start(), Sink::start()]);
    let api = cluster.namespace("deploy");
    let mut config = config(&sinks[0], within(&api, &["po", "Deployment"]));
    config["exporters"]["otlp_http"] = json!({"endpoint": sinks[1].url()});
    config["service"]["pipelines"]["all"]["exporters"] = json!(["otlp_grpc", "otlp_http"]);
    let mut agent = start_watching(&config, &sinks[0]);
    api.apply_object(&workloads::deployment("web", 3, Behavior::Ready));

    let cluster_uid = cluster.api.get("v1/namespaces", "kube-system").unwrap()["metadata"]["uid"].clone();
    for (sink, is_grpc) in sinks.iter().zip([true, false]) {
        expect_phases(sink, "Pod", &[("Running", 3)]);
        expect_health(sink, "Pod", &[("Healthy", 3)]);
        expect_health(sink, "Deployment", &[("Healthy", 1)]);
        for stage in ["total", "schedule", "initialize", "start"] {
            eventually_eq(stage, 3, || sink.spans(&[("kind", "Pod"), ("stage", stage)]).len());
        }
        assert!(sink.requests().iter().all(|request| (request.protocol == Protocol::Grpc) == is_grpc));
        assert_eq!(sink.series(PHASES, &[])[0].labels.get("k8s.cluster.uid"), cluster_uid.as_str());
    }
    assert!(agent.terminate().success());
    assert_eq!(complaints(&agent), [""; 0]);
}

#[test]
#[ignore = "needs a control plane: use tests/run"]
fn a_silent_watch_is_replaced() {
    let Proxied { agent: _agent, api, crd, proxy, sink } = proxied("9s", |_| {});
    wait_for_open_watch(&proxy);
    proxy.go_silent();
    api.delete_now(&crd.resource(), "a");
    expect_phases(&sink, "Widget", &[("Ready", 1)]);
}

#[test]
#[ignore = "needs a control plane: use tests/run"]
fn a_failing_relist_is_retried_with_backoff_and_then_drops_what_was_deleted() {
    let Proxied { agent, api, crd, proxy, sink } = proxied("2m", |_| {});
    wait_for_open_watch(&proxy);
    let began = Instant::now();
    proxy.inject(Fault::Status(410), |seen| seen.watches("widgets"));
    proxy.inject(Fault::Status(500), |seen| seen.lists("widgets"));
    proxy.cut();
    let attempts = || proxy.requests(|seen| seen.lists("widgets") && seen.at > began);
    let lists = eventually("three failed lists", attempts, |lists| lists.len() >= 3);
    assert!(lists[2].at - lists[0].at > Duration::from_secs(1), "{lists:#?}");
    eventually_eq("watch.up", Some(0.0), || sink.value(WATCH_UP, WIDGET));
    assert_eq!(agent.log_lines("cannot list").len(), 1, "{}", agent.log());

    api.delete_now(&crd.resource(), "a");
    proxy.heal();
    expect_phases(&sink, "Widget", &[("Ready", 1)]);
    expect_health(&sink, "Widget", &[("Healthy", 1)]);
    wait_until_up(&sink);
}

#[test]
#[ignore = "needs a control plane: use tests/run"]
fn a_blind_agent_ends_its_counts_and_catches_up_later() {
    let Proxied { agent, api, crd, proxy, sink } = proxied("3s", |_| {});
    proxy.refuse();
    api.delete_now(&crd.resource(), "a");
    let seen = || (sink.sum(PHASES, WIDGET), sink.sum(HEALTH, WIDGET), sink.value(WATCH_UP, WIDGET));
    eventually_eq("the counts and watch.up", (None, None, Some(0.0)), seen);
    let ready = sink.history(PHASES, &[("phase", "Ready"), (NAMESPACE, &api.namespace)]);
    assert!(ready.iter().all(|point| point.ended || point.value == 2.0), "a blind agent reports no zero: {ready:?}");

    proxy.resume();
    eventually_eq("the counts and watch.up", (Some(1.0), Some(1.0), Some(1.0)), seen);
    agent.wait_for_log("answers again");
}

#[test]
#[ignore = "needs a control plane: use tests/run"]
fn an_unreachable_cluster_gets_one_message_and_is_watched_once_it_answers() {
    let ((_api, crd), proxy, sink) = (ready_widgets(&["a"]), Proxy::start(Cluster::shared()), Sink::start());
    proxy.refuse();
    let agent = launch(&config(&sink, json!([crd.name(), "namespaces"])), proxy.admin_kubeconfig()).start();
    agent.wait_for_log("cannot reach the API server");
    let reports = || sink.history(WATCH_UP, &[("resource", "widgets")]);
    let reports = eventually("ten reports", reports, |reports| reports.len() >= 10);
    assert!(reports.iter().all(|point| point.value == 0.0));
    assert_eq!((complaints(&agent).len(), sink.sum(PHASES, &[])), (1, None), "{}", agent.log());

    proxy.resume();
    expect_phases(&sink, "Widget", &[("Ready", 1)]);
    wait_until_up(&sink);
}

#[test]
#[ignore = "needs a control plane: use tests/run"]
fn a_watch_that_closes_at_once_is_down_and_not_reopened_in_a_loop() {
    let empty = |proxy: &Proxy| proxy.inject(Fault::Body(200, String::new()), |seen| seen.watches("widgets"));
    let Proxied { agent: _agent, proxy, sink, .. } = proxied("2m", empty);
    let attempts = || proxy.requests(|seen| seen.watches("widgets"));
    let watches = eventually("five watches", attempts, |watches| watches.len() >= 5);
    assert!(watches[4].at - watches[0].at > Duration::from_secs(1), "{watches:#?}");
    eventually_eq("watch.up", Some(0.0), || sink.value(WATCH_UP, WIDGET));
}

#[test]
#[ignore = "needs a control plane: use tests/run"]
fn a_rotated_token_file_is_read_again() {
    let ((api, crd), proxy, sink) = (ready_widgets(&["a"]), Proxy::start(Cluster::shared()), Sink::start());
    let (old, new, dir) = (reader_token(&api, "old"), reader_token(&api, "new"), process::Scratch::new());
    let kubeconfig = proxy.kubeconfig(Credential::TokenFile(&dir.write("token", &old)));
    let agent = launch(&config(&sink, within(&api, &[&crd.name()])), kubeconfig).start();
    expect_phases(&sink, "Widget", &[("Ready", 1)]);

    dir.write("token", &new);
    // The API server goes on accepting a revoked token for a while.
    let revoked = format!("Bearer {old}");
    proxy.inject(Fault::Status(401), move |seen| seen.header("authorization") == Some(&revoked));
    proxy.cut();
    api.apply_object(&crd.object_in_phase("b", "Ready"));
    expect_phases(&sink, "Widget", &[("Ready", 2)]);
    assert!(!agent.log().contains(&old) && !agent.log().contains(&new));
}

#[test]
#[ignore = "needs a control plane: use tests/run"]
fn credentials_come_from_an_exec_plugin_or_an_oidc_id_token() {
    let (api, crd) = ready_widgets(&["a"]);
    let (token, dir) = (reader_token(&api, "reader"), process::Scratch::new());
    let api_version = "client.authentication.k8s.io/v1";
    let answer = json!({"apiVersion": api_version, "kind": "ExecCredential", "status": {"token": token}});
    let answer = dir.write("answer.json", answer.to_string());
    let exec = json!({"apiVersion": api_version, "command": "cat", "args": [answer], "interactiveMode": "Never"});
    // A ServiceAccount's token is a JWT that has not expired, so no issuer is asked.
    let oidc = json!({"name": "oidc", "config": {"id-token": token}});
    for user in [json!({"exec": exec}), json!({"auth-provider": oidc})] {
        let (sink, kubeconfig) = (Sink::start(), Cluster::shared().kubeconfig(Credential::User(user)));
        let agent = launch(&config(&sink, within(&api, &[&crd.name()])), kubeconfig).start();
        expect_phases(&sink, "Widget", &[("Ready", 1)]);
        assert_eq!(complaints(&agent), [""; 0]);
    }
}

#[test]
#[ignore = "needs a control plane: use tests/run"]
fn what_a_failing_exec_plugin_prints_stays_out_of_the_log() {
    let (sink, dir) = (Sink::start(), process::Scratch::new());
    let plugin = dir.write("plugin", "#!/bin/sh\necho hunter2\nexit 1\n");
    std::fs::set_permissions(&plugin, std::fs::Permissions::from_mode(0o755)).unwrap();
    let exec = json!({"apiVersion": "client.authentication.k8s.io/v1", "command": plugin, "interactiveMode": "Never"});
    let kubeconfig = Cluster::shared().kubeconfig(Credential::User(json!({"exec": exec})));
    let agent = launch(&config(&sink, json!(["pods"])), kubeconfig).start();
    agent.wait_for_log("credential plugin failed");
    eventually_eq("watch.up", Some(0.0), || sink.value(WATCH_UP, &[]));
    assert!(!agent.log().contains("hunter2"));
}

#[test]
#[ignore = "needs a control plane: use tests/run"]
fn a_crd_is_watched_once_whenever_it_is_installed() {
    let (api, crd, sink) = (Cluster::shared().namespace("late"), widgets(), Sink::start());
    let proxy = Proxy::start(Cluster::shared());
    api.apply_object(&workloads::pod("web", Behavior::Ready));
    let agent = launch(&config(&sink, within(&api, &["pods", &crd.name()])), proxy.admin_kubeconfig()).start();
    expect_phases(&sink, "Pod", &[("Running", 1)]);
    let up = || sink.series(WATCH_UP, &[("resource", "widgets")]).iter().map(|point| point.value).collect::<Vec<_>>();
    eventually_eq("watch.up", vec![0.0], up);
    let warnings = complaints(&agent);
    assert!(warnings.len() == 1 && warnings[0].contains(&crd.name()), "{warnings:?}");

    crd.install(&api);
    api.apply_object(&crd.object_in_phase("a", "Ready"));
    expect_phases(&sink, "Widget", &[("Ready", 1)]);
    assert_eq!(agent.log_lines("has no resource").len(), 1);

    crd.uninstall(&api);
    eventually_eq("the counts and watch.up", (None, vec![0.0]), || (sink.sum(PHASES, WIDGET), up()));
    let reinstalled = Instant::now();
    crd.install(&api);
    api.apply_object(&crd.object_in_phase("a", "Pending"));
    expect_phases(&sink, "Widget", &[("Pending", 1)]);
    eventually_eq("watch.up", vec![1.0], up);
    assert_eq!(sink.value(PHASES, &[("kind", "Widget"), ("phase", "Pending")]), Some(1.0));
    let lists = proxy.requests(|seen| seen.lists("widgets") && seen.at > reinstalled && seen.status == Some(200));
    assert!(lists.len() <= 1, "{lists:#?}");
}

#[test]
#[ignore = "needs a control plane: use tests/run"]
fn a_broken_aggregated_api_is_ignored_by_either_form_of_discovery() {
    let (cluster, crd) = (Cluster::api_only(), widgets());
    let api = cluster.namespace("discovery");
    api.apply_object(&crd.install(&api).object_in_phase("a", "Ready"));
    // Its Service does not exist, so the API server dials nothing.
    api.apply(
        "
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.broken.example.com}
spec: {group: broken.example.com, version: v1, groupPriorityMinimum: 9, versionPriority: 9,
  service: {name: absent, namespace: default}}",
    );
    eventually_eq("its discovery", 503, || api.fetch("/apis/broken.example.com/v1", "*/*").unwrap().status);

    for is_legacy in [false, true] {
        let (proxy, sink) = (Proxy::start(&cluster), Sink::start());
        for root in ["/api", "/apis"].into_iter().filter(|_| is_legacy) {
            let legacy = api.fetch(root, "application/json").unwrap().text();
            proxy.inject(Fault::Body(200, legacy), move |seen| seen.path == root);
        }
        let agent = launch(&config(&sink, json!(["*.example.com", "ns"])), proxy.admin_kubeconfig()).start();
        expect_phases(&sink, "Widget", &[("Ready", 1)]);
        wait_until_up(&sink);
        assert_eq!(sink.sum_by(WATCH_UP, "kind", &[]).into_keys().collect::<Vec<_>>(), ["Namespace", "Widget"]);
        assert_eq!(!proxy.requests(|seen| seen.status == Some(503)).is_empty(), is_legacy);
        assert_eq!(complaints(&agent), [""; 0]);
    }
}

#[test]
#[ignore = "needs a control plane: use tests/run"]
fn the_sidecar_config_needs_only_a_role() {
    let (api, sink) = (Cluster::shared().namespace("sidecar"), Sink::start());
    api.apply_object(&workloads::deployment("web", 2, Behavior::Ready));
    api.wait_for_rollout("web");
    let agent = Agent::with_args(["--config".into(), repo_path("config/sidecar.yaml")])
        .kubeconfig(Cluster::shared().kubeconfig(Credential::Token(&reader_token(&api, "sidecar"))))
        .env("K8S_NAMESPACE", &api.namespace)
        .env("OTEL_EXPORTER_OTLP_ENDPOINT", sink.url())
        .start();
    expect_counts(&sink, HEALTH, "kind", &[("health", "Healthy")], &[("Deployment", 1), ("Pod", 2), ("ReplicaSet", 1)]);
    assert_eq!(complaints(&agent), [""; 0]);
}

#[test]
#[ignore = "needs a control plane: use tests/run"]
fn a_refusal_names_the_verb_and_resource_and_spares_the_other_watches() {
    let ((api, crd), sink) = (ready_widgets(&["a"]), Sink::start());
    let kubeconfig = Cluster::shared().kubeconfig(Credential::Token(&reader_token(&api, "reader")));
    let resources = json!([{"name": crd.name(), "namespaces": [api.namespace]}, "jobs.batch"]);
    let agent = launch(&config(&sink, resources), kubeconfig).start();
    agent.wait_for_log("no permission to list jobs.batch");
    expect_phases(&sink, "Widget", &[("Ready", 1)]);
    eventually_eq("watch.up", [Some(1.0), Some(0.0)], || {
        ["Widget", "Job"].map(|kind| sink.value(WATCH_UP, &[("kind", kind)]))
    });
    assert_eq!((sink.sum(HEALTH, &[("kind", "Job")]), complaints(&agent).len()), (None, 1));
}

#[test]
#[ignore = "needs a control plane: use tests/run"]
fn a_malformed_or_absurdly_nested_object_is_skipped_alone() {
    let ((api, crd), proxy, sink) = (ready_widgets(&["a", "z"]), Proxy::start(Cluster::shared()), Sink::start());
    let with_spec = |name, spec| {
        let mut widget = crd.object(name);
        widget["spec"] = json!({"content": spec});
        api.create(&widget)
    };
    with_spec("deep", "DEEP");
    with_spec("malformed", "MALFORMED");
    let deep = "[".repeat(5000) + &"]".repeat(5000);
    let damage = move |text: &str| text.replace("\"DEEP\"", &deep).replace("\"MALFORMED\"", "tru");
    proxy.inject(Fault::rewrite(damage), |seen| seen.reads("widgets"));
    let port = net::free_port();
    let mut config = config(&sink, json!([crd.name()]));
    config["extensions"] = json!({"health_check": {"endpoint": format!("127.0.0.1:{port}")}});
    config["service"]["extensions"] = json!(["health_check"]);
    let agent = launch(&config, proxy.admin_kubeconfig()).start();
    expect_phases(&sink, "Widget", &[("Ready", 2)]);
    agent.wait_for_log("skipped `deep`");
    let metrics =
        Http::plain().send("GET", &format!("http://127.0.0.1:{port}/metrics"), &[], Vec::new()).unwrap().text();
    let skipped = metrics.lines().find(|line| line.starts_with("kubevitals_watch_skipped_objects"));
    assert!(skipped.is_some_and(|line| line.ends_with(" 2")), "{metrics}");

    with_spec("deep-event", "DEEP");
    with_spec("malformed-event", "MALFORMED");
    api.apply_object(&crd.object_in_phase("later", "Ready"));
    expect_phases(&sink, "Widget", &[("Ready", 3)]);
}

#[test]
#[ignore = "needs a control plane: use tests/run"]
fn a_glob_takes_in_new_crds_and_a_resource_is_watched_at_one_version() {
    let (api, domain) = (Cluster::shared().namespace("glob"), format!("{}.example.com", unique("glob")));
    let crd = |prefix: &str, kind| Crd { group: format!("{prefix}.{domain}"), kind, ..widgets() };
    let (widgets, gadgets, sprockets) = (crd("a", "Widget"), crd("b", "Gadget"), crd("c", "Sprocket"));
    for crd in [&widgets, &gadgets] {
        let mut definition = crd.definition();
        let mut newer = definition["spec"]["versions"][0].clone();
        (newer["name"], newer["storage"]) = (json!("v2"), json!(false));
        definition["spec"]["versions"].as_array_mut().unwrap().push(newer);
        api.apply_object(&definition);
        api.apply_object(&crd.object_in_phase("one", "Ready"));
    }
    let (proxy, sink) = (Proxy::start(Cluster::shared()), Sink::start());
    let resources = json!([format!("widgets.v1.{}", widgets.group), format!("*.{domain}")]);
    let _agent = launch(&config(&sink, resources), proxy.admin_kubeconfig()).start();
    expect_counts(&sink, PHASES, "kind", &[], &[("Gadget", 1), ("Widget", 1)]);
    for (plural, version) in [("widgets", "/v1/"), ("gadgets", "/v2/")] {
        let reads = proxy.requests(|seen| seen.reads(plural));
        assert!(reads.iter().all(|seen| seen.path.contains(version)), "{reads:#?}");
    }
    api.apply_object(&sprockets.install(&api).object_in_phase("one", "Ready"));
    expect_counts(&sink, PHASES, "kind", &[], &[("Gadget", 1), ("Sprocket", 1), ("Widget", 1)]);
}

#[test]
#[ignore = "needs a control plane: use tests/run"]
fn leaving_a_selector_leaves_the_counts_and_fails_no_lifecycle() {
    let (api, sink) = (Cluster::shared().namespace("selector"), Sink::start());
    let resources = json!([{
        "name": "pods", "namespaces": [api.namespace],
        "label_selector": "app in (relabelled, moved-on, deleted)", "field_selector": "status.phase=Pending",
    }]);
    let _agent = start_watching(&config(&sink, resources), &sink);
    for name in ["relabelled", "moved-on", "deleted", "unselected"] {
        api.apply_object(&workloads::pod(name, Behavior::Manual));
    }
    expect_phases(&sink, "Pod", &[("Pending", 3)]);

    api.patch(PODS, "relabelled", json!({"metadata": {"labels": {"app": "other"}}}));
    api.patch_status(PODS, "moved-on", json!({"phase": "Running"}));
    api.delete_now(PODS, "deleted");
    expect_phases(&sink, "Pod", &[]);
    let startups = || sink.spans(&[("lifecycle", "startup"), ("stage", "total")]);
    let startups = eventually("a startup to end", startups, |spans| !spans.is_empty());
    let ends: Vec<_> = startups.iter().map(|span| (span.labels.get(NAME), span.labels.get("result"))).collect();
    assert_eq!(ends, [(Some("deleted"), Some("deleted"))]);
}

#[test]
#[ignore = "needs a control plane: use tests/run"]
fn an_object_that_two_entries_select_counts_once_in_its_newest_state() {
    let ((api, crd), proxy, sink) = (ready_widgets(&["a"]), Proxy::start(Cluster::shared()), Sink::start());
    let label = |tier: &str| api.patch(&crd.resource(), "a", json!({"metadata": {"labels": {"tier": tier}}}));
    label("front");
    let resources = json!([crd.name(), {"name": crd.name(), "label_selector": "tier=front"}]);
    let _agent = launch(&config(&sink, resources), proxy.admin_kubeconfig()).start();
    expect_phases(&sink, "Widget", &[("Ready", 1)]);
    wait_until_up(&sink);

    // The selective watch falls behind, and later replays a state that is over.
    proxy.inject(Fault::Status(503), |seen| seen.param("labelSelector").is_some());
    proxy.cut();
    api.patch_status(&crd.resource(), "a", json!({"phase": "Pending"}));
    label("back");
    api.patch_status(&crd.resource(), "a", json!({"phase": "Failed"}));
    expect_phases(&sink, "Widget", &[("Failed", 1)]);
    proxy.heal();
    wait_until_up(&sink);
    api.apply_object(&crd.object_in_phase("b", "Ready"));
    expect_phases(&sink, "Widget", &[("Failed", 1), ("Ready", 1)]);
}

#[test]
#[ignore = "needs a control plane: use tests/run"]
fn the_data_of_secrets_and_config_maps_reaches_no_rule_and_no_output() {
    const PLAIN: &str = "hunter2-hunter2";
    const ENCODED: &str = "aHVudGVyMi1odW50ZXIy";
    let (cluster, sink, dir) = (Cluster::shared(), Sink::start(), process::Scratch::new());
    let api = cluster.namespace("secrets");
    let objects = format!(
        "{{apiVersion: v1, kind: Secret, metadata: {{name: login}}, stringData: {{key: {PLAIN}}}}}\n---\n\
         {{apiVersion: v1, kind: ConfigMap, metadata: {{name: login}}, data: {{key: {PLAIN}}}, binaryData: {{b: {ENCODED}}}}}"
    );
    // kubectl copies each object, data included, into an annotation.
    cluster.kubectl(&["apply", "-n", &api.namespace, "-f", dir.write("objects.yaml", objects).to_str().unwrap()]);
    let cel = "rules: [{apiVersion: v1, kind: [Secret, ConfigMap], checks: [{when: 'true', health: Degraded, message:
        'saw {{ metadata.name }} {{ data.key }} {{ binaryData.b }} {{ metadata.annotations.map(k, metadata.annotations[k]) }}'}]}]";
    let lua = "local function all(value)
          if type(value) ~= 'table' then return tostring(value) end
          local text = ''
          for _, inner in pairs(value) do text = text .. all(inner) end
          return text
        end
        return {status = 'Degraded', message = 'saw ' .. all(obj)}";
    let lua = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "argocd-cm"}, "data": {
        "resource.customizations.health.Secret": lua, "resource.customizations.health.ConfigMap": lua,
    }});
    let rules = [dir.write("cel.yaml", cel), dir.write("lua.yaml", lua.to_string())];

    let mut config = config(&sink, within(&api, &["secrets", "cm"]));
    config["processors"]["health"]["rules"] = json!(rules[0]);
    config["processors"]["health/lua"] = json!({"rules": rules[1]});
    config["processors"]["phase"]["metrics"] =
        json!([{"name": "logins", "kind": ["Secret", "ConfigMap"], "attributes": {"key": {"field": "data.key"}}}]);
    config["exporters"]["debug"] = json!({"verbosity": "detailed"});
    config["service"]["telemetry"] = json!({"logs": {"level": "debug"}});
    config["service"]["pipelines"]["all"]["processors"] = json!(["phase", "health", "health/lua"]);
    config["service"]["pipelines"]["all"]["exporters"] = json!(["otlp_grpc", "debug"]);
    let mut agent = start_watching(&config, &sink);
    eventually_eq("verdicts", 4, || sink.logs(&[]).iter().filter(|log| log.body.contains("saw ")).count());
    eventually_eq("logins", Some(2.0), || sink.sum("logins", &[]));
    assert!(agent.terminate().success());

    let mut outputs = vec![format!("{:?}", sink.requests()), agent.stdout(), agent.log()];
    for rules in &rules {
        let args = ["health", "--explain", "--live", "secrets,cm", "-n", &api.namespace, "--rules"];
        let args = args.into_iter().chain(rules.to_str());
        let outcome = Agent::with_args(args).kubeconfig(cluster.admin_kubeconfig()).run();
        assert_eq!(outcome.status.code(), Some(1), "{outcome:?}");
        outputs.extend([outcome.stdout, outcome.stderr]);
    }
    assert!(outputs.iter().all(|output| !output.contains(PLAIN) && !output.contains(ENCODED)), "{outputs:#?}");
}

#[test]
#[ignore = "needs a control plane: use tests/run"]
fn without_a_config_the_common_kinds_go_where_the_otel_variables_say() {
    let (cluster, api) = (Cluster::shared(), Cluster::shared().namespace("default-config"));
    api.apply_object(&workloads::deployment("web", 1, Behavior::Ready));
    api.wait_for_rollout("web");
    let bare = || Agent::with_args([""; 0]).kubeconfig(cluster.admin_kubeconfig());
    for protocol in ["", "http/protobuf", "http/json"] {
        let sink = Sink::start();
        let agent = bare()
            .env("OTEL_EXPORTER_OTLP_ENDPOINT", sink.url())
            .env("OTEL_EXPORTER_OTLP_PROTOCOL", protocol)
            .env("OTEL_EXPORTER_OTLP_HEADERS", "x-tenant=a%20b,x-key=k=v")
            .env("OTEL_RESOURCE_ATTRIBUTES", "k8s.cluster.name=prod")
            .start();
        let filter = [(NAMESPACE, api.namespace.as_str()), ("health", "Healthy"), ("k8s.cluster.name", "prod")];
        eventually_eq("a healthy pod and Deployment", [Some(1.0); 2], || {
            ["Pod", "Deployment"].map(|kind| sink.sum_by(HEALTH, "kind", &filter).get(kind).copied())
        });
        let request = &sink.requests()[0];
        assert_eq!((request.header("x-tenant"), request.header("x-key")), (Some("a b"), Some("k=v")));
        assert_eq!(request.protocol == Protocol::Grpc, protocol.is_empty());
        assert_eq!(request.header("content-type") == Some("application/json"), protocol == "http/json");
        assert_eq!(complaints(&agent), [""; 0]);
    }
    let agent = bare().start();
    eventually("the terminal to show it", || agent.stdout(), |shown| shown.contains(&api.namespace));
}

#[test]
#[ignore = "needs a control plane: use tests/run"]
fn sigterm_flushes_the_last_counts() {
    let ((api, crd), sink) = (ready_widgets(&["a"]), Sink::start());
    let mut config = config(&sink, json!([crd.name()]));
    config["processors"] = json!({"phase": {"interval": "1h"}, "health": {"interval": "1h"}, "latency": {}});
    let mut agent = launch(&config, Cluster::shared().admin_kubeconfig()).start();
    expect_phases(&sink, "Widget", &[("Ready", 1)]);
    api.patch_status(&crd.resource(), "a", json!({"phase": "Failed"}));
    eventually_eq("the change to be seen", 1, || sink.logs(&[("health", "Degraded")]).len());
    let failed = || sink.history(PHASES, &[("phase", "Failed")]).iter().any(|point| point.value == 1.0);
    assert!(!failed());
    assert!(agent.terminate().success());
    assert!(failed());
}

#[test]
#[ignore = "needs a control plane: use tests/run"]
fn a_category_stands_for_each_of_its_resources() {
    let (api, sink, category) = (Cluster::shared().namespace("category"), Sink::start(), unique("managed"));
    let install = |kind| {
        let crd = Crd { kind, ..widgets() };
        let mut definition = crd.definition();
        definition["spec"]["names"]["categories"] = json!([category]);
        api.apply_object(&definition);
        api.apply_object(&crd.object_in_phase("one", "Ready"));
    };
    ["Widget", "Gadget"].into_iter().for_each(install);
    let _agent = start_watching(&config(&sink, json!([category])), &sink);
    expect_counts(&sink, PHASES, "kind", &[], &[("Gadget", 1), ("Widget", 1)]);
    install("Sprocket");
    expect_counts(&sink, PHASES, "kind", &[], &[("Gadget", 1), ("Sprocket", 1), ("Widget", 1)]);
}

#[test]
#[ignore = "needs a control plane: use tests/run"]
fn a_list_that_expires_between_pages_starts_again_and_never_shows_a_part() {
    let Proxied { agent: _agent, api, crd, proxy, sink } = proxied("2m", |_| {});
    api.apply_object(&crd.object_in_phase("c", "Ready"));
    expect_phases(&sink, "Widget", &[("Ready", 3)]);
    sink.clear();
    let is_later_page = |seen: &proxy::Seen| seen.param("continue").is_some();
    proxy.inject(Fault::Status(410), |seen| seen.watches("widgets"));
    proxy.inject_times(1, Fault::Status(410), is_later_page);
    proxy.inject(Fault::reroute(|path| path.replace("limit=500", "limit=1")), |_| true);
    proxy.refuse();
    api.apply_object(&crd.object_in_phase("d", "Pending"));
    proxy.resume();
    expect_phases(&sink, "Widget", &[("Pending", 1), ("Ready", 3)]);
    assert!(proxy.requests(is_later_page).len() >= 4);
    let ready = sink.history(PHASES, &[("phase", "Ready"), (NAMESPACE, &api.namespace)]);
    assert!(ready.iter().all(|point| point.value == 3.0), "{ready:?}");
}

mod interop {
    use super::*;

    #[test]
    #[ignore = "needs a newer etcd: use tests/run interop"]
    fn a_streaming_list_replaces_the_paged_one() {
        let etcd = Some(process::cache_dir().join("interop/etcd"));
        let cluster = Cluster::start(ClusterOptions { api_only: true, etcd, ..Default::default() });
        let (api, proxy, sink) = (cluster.namespace("streaming"), Proxy::start(&cluster), Sink::start());
        let crd = widgets().install(&api);
        let add = |name| [crd.object_in_phase(name, "Ready"), workloads::pod(name, Behavior::Manual)];
        let add = |name| add(name).map(|object: Value| api.apply_object(&object));
        let expect = |count| expect_counts(&sink, PHASES, "kind", &[], &[("Pod", count), ("Widget", count)]);
        add("a");
        add("b");
        let agent = launch(&config(&sink, json!(["pods", crd.name()])), proxy.admin_kubeconfig()).start();
        expect(2);
        add("c");
        expect(3);
        assert_eq!(complaints(&agent), [""; 0]);

        proxy.inject(Fault::Status(410), |seen| seen.is_watch() && seen.param("sendInitialEvents").is_none());
        proxy.refuse();
        api.delete_now(PODS, "a");
        api.delete_now(&crd.resource(), "a");
        proxy.resume();
        expect(2);
        let paged = proxy.requests(|seen| seen.lists("pods") || seen.lists("widgets"));
        assert!(paged.is_empty(), "{paged:#?}");
    }
}

#[test]
fn a_pause_that_discovery_or_a_definition_asks_for_is_kept() {
    let is_discovery: fn(&proxy::Seen) -> bool = |seen| seen.path == "/apis";
    let is_definition: fn(&proxy::Seen) -> bool = |seen| seen.path.contains("/customresourcedefinitions/");
    for is_throttled in [is_discovery, is_definition] {
        let Proxied { proxy, .. } = &proxied("2m", |proxy| proxy.inject_times(3, Fault::Status(429), is_throttled));
        let requests = eventually("a request after the pauses", || proxy.requests(is_throttled), |all| all.len() > 3);
        for [before, after] in requests.array_windows().filter(|[before, _]| before.status == Some(429)) {
            assert!(after.at - before.at >= Duration::from_secs(1), "{} was asked again early", after.path);
        }
    }
}

#[test]
fn a_kind_of_which_only_metadata_is_read_is_watched_as_metadata() {
    let (api, proxy, sink) = (Cluster::shared().namespace("metadata"), Proxy::start(Cluster::shared()), Sink::start());
    let secret = |name| api.apply(&format!("{{apiVersion: v1, kind: Secret, metadata: {{name: {name}}}}}"));
    secret("listed");
    let resources = json!([{"name": "secrets", "namespaces": [api.namespace]}]);
    let _agent = launch(&config(&sink, resources), proxy.admin_kubeconfig()).start();
    let counted = || sink.sum("kubevitals.health.objects", &[("kind", "Secret")]);
    eventually_eq("the listed Secret", Some(1.0), counted);
    secret("watched");
    eventually_eq("both Secrets", Some(2.0), counted);
    for seen in proxy.requests(|seen| seen.reads("secrets")) {
        assert!(seen.header("accept").unwrap().contains("as=PartialObjectMetadata"), "{seen:?}");
    }
}
