//! Which files count as rules, what a broken script costs, and rules that match nothing.

use serde_json::{Value, json};

use crate::harness::agent::{Launch, Outcome};
use crate::harness::*;
use crate::observe::*;

const SUSPEND: &str = "return {status = 'Suspended'}";
const RULE: &str = "rules:\n  - apiVersion: example.io/*\n    kind: Queue\n    otherwise: Suspended\n";
const CONFIG: &str = "\
receivers: {file: {path: objects}}
processors: {health: {rules: [r]}}
exporters: {debug: {}}
service: {pipelines: {all: {receivers: [file], processors: [health], exporters: [debug]}}}
";

fn launch(command: &str, files: &[(&str, &str)]) -> Launch {
    let launch = Agent::with_args(command.split(' ')).file("agent.yaml", CONFIG);
    let launch = launch.file("objects", object("example.io/v1", "Queue"));
    files.iter().fold(launch, |launch, (name, text)| launch.file(name, text))
}

fn object(api_version: &str, kind: &str) -> String {
    format!("{}\n", json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "a", "uid": kind}}))
}

fn rule(api_version: &str, kind: &str) -> String {
    format!("rules: [{{apiVersion: '{api_version}', kind: '{kind}', otherwise: Suspended}}]")
}

fn keyed(key: &str) -> String {
    format!("data:\n  resource.customizations.health.{key}: |\n    {SUSPEND}\n")
}

fn nested(key: &str) -> String {
    format!("data:\n  resource.customizations: |\n    '{key}':\n      health.lua: {SUSPEND}\n")
}

/// The apiVersion, kind and source of each of the user's rules, which load without a complaint.
#[track_caller]
fn listed(outcome: Outcome) -> Vec<String> {
    assert!(outcome.status.success() && outcome.stderr.is_empty(), "{outcome:?}");
    let rows = outcome.stdout.lines().skip(1).filter(|row| !row.contains("builtin:"));
    let cells = rows.map(|row| row.split_whitespace().collect::<Vec<_>>());
    cells.map(|cells| format!("{} {} {}", cells[0], cells[1], cells[cells.len() - 1])).collect()
}

#[track_caller]
fn assert_refused(outcome: Outcome, expected: &str) {
    assert!(outcome.status.code() == Some(2) && outcome.stderr.contains(expected), "{expected} in {outcome:?}");
}

#[test]
fn a_kind_may_be_lower_case_in_every_format() {
    let objects = object("acid.zalan.do/v1", "postgresql");
    for (name, text) in [
        ("r/acid.zalan.do/postgresql/health.lua", SUSPEND),
        ("r/cm.yaml", &keyed("acid.zalan.do_postgresql")),
        ("r/cm.yaml", &nested("acid.zalan.do/postgresql")),
        ("r/own.yaml", &rule("acid.zalan.do/*", "postgresql")),
        ("r/flux.yaml", "- {apiVersion: acid.zalan.do/v1, kind: postgresql, current: 'true'}"),
    ] {
        let outcome = launch("health -o json --rules r objects", &[(name, text), ("objects", &objects)]).run();
        assert_eq!(outcome.stderr, "");
        let verdict: Value = serde_json::from_str(&outcome.stdout).unwrap();
        assert!(verdict["rule"].as_str().unwrap().starts_with(name), "{outcome:?}");
    }
}

#[test]
fn a_script_whose_path_names_no_kind_is_refused() {
    for folder in
        ["r", "r/scripts", "r/example.io", "r/example.io/v1", "r/example.io/Queue/old", "r/example.io/My Queue"]
    {
        let path = format!("{folder}/health.lua");
        assert_refused(launch("rules list r", &[(&path, SUSPEND)]).run(), &format!("{path}: a script's folders name"));
    }
}

const BROKEN: [&str; 6] = [
    "r/a.io/Syntax/health.lua:2: Lua syntax",
    "r/a.io/Backward/health.lua:2: ",
    "r/a.io/Latin/health.lua: line 2 is not UTF-8",
    "r/a.io/Unreadable/health.lua: cannot read",
    "r/cm.yaml:4: Lua syntax",
    "r/cm.yaml:8: invalid YAML",
];

fn with_broken_scripts(launch: Launch) -> Launch {
    let config_map = format!(
        "data:\n  resource.customizations.health.a.io_Key: |\n    x = 1\n    )\n  \
         resource.customizations.health.example.io_Topic: {SUSPEND}\n  resource.customizations: |\n    a: b\n    c: d: e\n"
    );
    launch
        .file("r/a.io/Syntax/health.lua", "x = 1\nif if")
        .file("r/a.io/Backward/health.lua", "::again::\ngoto again")
        .file("r/a.io/Latin/health.lua", b"x = 1\n-- \xE9tat")
        .file("r/a.io/Unreadable/health.lua/is-a-folder", "")
        .file("r/cm.yaml", config_map)
        .file("r/example.io/Queue/health.lua", SUSPEND)
}

#[test]
fn commands_name_every_broken_script() {
    for command in ["validate -c agent.yaml", "health --rules r objects", "rules list r", "rules test r"] {
        let outcome = with_broken_scripts(launch(command, &[])).run();
        assert_eq!((outcome.status.code(), outcome.stdout.as_str()), (Some(2), ""), "{outcome:?}");
        assert_eq!(outcome.stderr.lines().count(), BROKEN.len(), "{outcome:?}");
        let beside_a_bad_file = with_broken_scripts(launch(command, &[("r/own.yaml", "rules: [")])).run();
        for expected in BROKEN {
            assert!(outcome.stderr.contains(&format!("error: {expected}")), "{expected} in {outcome:?}");
            assert!(beside_a_bad_file.stderr.contains(expected), "{expected} in {beside_a_bad_file:?}");
        }
    }
}

#[test]
fn an_agent_starts_without_the_broken_scripts() {
    let sink = Sink::start();
    let mut config = config(&sink, json!([]));
    config["receivers"] = json!({"file": {"path": "objects"}});
    config["processors"]["health"]["rules"] = json!(["r"]);
    config["service"]["pipelines"]["all"]["receivers"] = json!(["file"]);
    let objects = object("example.io/v1", "Queue") + &object("example.io/v1", "Topic");
    let outcome = with_broken_scripts(Agent::with_config(&format!("{config:#}")).file("objects", objects)).run();
    assert!(outcome.status.success(), "{outcome:?}");
    for expected in BROKEN {
        let count = outcome.stderr.matches(&format!("skipping a health script: {expected}")).count();
        assert_eq!(count, 1, "{expected} in {outcome:?}");
    }
    expect_health(&sink, "Queue", &[("Suspended", 1)]);
    expect_health(&sink, "Topic", &[("Suspended", 1)]);
}

#[test]
fn rules_beside_and_below_a_script_are_loaded() {
    let files = [
        ("r/a.io/K/health.lua", SUSPEND),
        ("r/a.io/K/beside.yaml", &rule("a.io/*", "L")),
        ("r/a.io/K/more/below.yaml", &rule("a.io/*", "M")),
        ("r/a.io/K/health_test.yaml", &rule("a.io/*", "X")),
        ("r/a.io/K/testdata/a.yaml", &rule("a.io/*", "Y")),
        ("r/a.io/K/actions/a.yaml", &rule("a.io/*", "Z")),
        ("r/a.io/Actions/health.lua", SUSPEND),
    ];
    let expected = [
        "a.io/* Actions r/a.io/Actions/health.lua",
        "a.io/* K r/a.io/K/health.lua",
        "a.io/* L r/a.io/K/beside.yaml:1",
        "a.io/* M r/a.io/K/more/below.yaml:1",
    ];
    assert_eq!(listed(launch("rules list r", &files).run()), expected);
}

const NOT_RULES: [(&str, &str); 19] = [
    ("r/kustomization.yaml", "resources: [a.yaml]\nreplacements: [{source: {kind: Service}}]"),
    ("r/chart/Chart.yaml", "apiVersion: v2\nname: shop\ndependencies: [{name: db, condition: db.enabled}]"),
    ("r/chart/values.yaml", "kind: DaemonSet\nchecks: {a: 1}\nrules: [{apiGroups: [''], verbs: [get]}]"),
    (
        "r/chart/values-wait.yaml",
        "wait: [{apiVersion: apps/v1, kind: Deployment, condition: Available}]\nroles: [{apiVersion: v1, kind: Role}]",
    ),
    ("r/chart/values-twice.yaml", "replicas: 1\nreplicas: 2"),
    ("r/chart/values-argo.yaml", "configs:\n  cm: {create: true, resource.customizations.useOpenLibs.a.io_K: true}"),
    ("r/chart/templates/role.yaml", "{{- if .Values.rbac }}\napiVersion: v1\nkind: Role\nrules:\n{{- end }}"),
    ("r/chart/templates/flux.yaml", "spec:\n  healthCheckExprs:\n  {{- toYaml .Values.checks | nindent 4 }}"),
    ("r/chart/templates/cm.yaml", "data:\n  resource.customizations.health.a.io_K: |\n    {{ .Files.Get \"k\" }}"),
    ("r/crd.yaml", "apiVersion: v1\nkind: K\nmetadata:\n  name: {{ name }}\nstatus:\n  conditions: ["),
    ("r/package.json", r#"{"name": "shop", "scripts": {"checks": "x"}, "rules": {"semi": 2}}"#),
    ("r/ci.yml", "on: push\njobs: {a: {rules: [{if: x, when: never}], permissions: {checks: write}}}"),
    ("r/alerts.yaml", "groups:\n- name: a\n  rules: [{alert: Down, expr: up == 0}]"),
    ("r/role.yaml", "apiVersion: v1\nkind: ClusterRole\nmetadata: {name: a}\nrules: [{verbs: [get]}]"),
    ("r/audit.yaml", "apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: None}]"),
    ("r/playbook.yml", "- hosts: all\n  tasks: [{name: a, failed_when: x}]\n- just text"),
    ("r/empty.yaml", ""),
    ("r/comment.yaml", "# rules:"),
    ("r/text.yaml", "hello"),
];

#[test]
fn a_folder_may_hold_other_tools_files() {
    let launch =
        launch("rules list r", &NOT_RULES).file("r/junk.json", b"\x89PNG\xFF\x00\xC3").file("r/own.yaml", RULE);
    assert_eq!(listed(launch.file("r/nul.yaml", [0; 64]).run()), ["example.io/* Queue r/own.yaml:2"]);
}

#[test]
fn a_named_file_must_hold_rules() {
    for (name, text) in NOT_RULES.into_iter().filter(|(name, _)| !["r/empty.yaml", "r/comment.yaml"].contains(name)) {
        assert_refused(launch(&format!("rules list {name}"), &[(name, text)]).run(), &format!("error: {name}:"));
    }
    for none in ["rules: []", "# to come"] {
        assert_eq!(listed(launch("rules list none.yaml", &[("none.yaml", none)]).run()), [""; 0]);
    }
}

#[test]
fn a_flawed_rule_file_in_a_folder_is_an_error() {
    for (text, expected) in [
        (RULE.replace("rules", "rule"), ":1: unknown key `rule`"),
        (RULE.replace("rules", "my_health"), ":1: unknown key `my_health`"),
        (RULE.replace("apiVersion", "apiversion"), ":2: unknown key `apiversion`"),
        (RULE.replace("otherwise", "fallback"), ":4: unknown key `fallback`"),
        (RULE.replace("- ", "  "), ":1: rules: expected a list"),
        (RULE.replace("Suspended", "a: b"), ":4: invalid YAML"),
        (format!("{RULE}    name: {{{{ kind }}}}"), ":5: a key must be text"),
        (format!("```yaml\n{RULE}```"), ":1: "),
        ("rules: [}".into(), ":1: invalid YAML"),
        ("- {apiVersion: a.io/v1, kind: K, curent: 'true'}".into(), ":1: unknown key `curent`"),
        ("kind: Kustomization\nmetadata: {}\nspec:\n  healthCheckExprs: a: b".into(), ":4: invalid YAML"),
        (keyed("a.io_K") + "  a: b: c", ":4: invalid YAML"),
    ] {
        let outcome = launch("rules list r", &[("r/templates/a.yaml", &text)]).run();
        assert_refused(outcome, &format!("r/templates/a.yaml{expected}"));
    }
    let latin = launch("rules list r", &[]).file("r/a.yaml", [RULE.as_bytes(), b"# \xE9tat"].concat());
    assert_refused(latin.run(), "r/a.yaml: line 5 is not UTF-8");
}

#[test]
fn helm_values_load_like_the_config_map() {
    let values = format!(
        "global: {{domain: argo.example.io}}
configs:
  params: {{server.insecure: true}}
  cm:
    create: true
    annotations: {{}}
    timeout.reconciliation: 180
    resource.exclusions: [{{kinds: [Lease]}}]
    resource.customizations.useOpenLibs.example.io_Queue: true
    resource.customizations.ignoreDifferences.all: |
      jsonPointers: [/spec/replicas]
    resource.customizations.actions.example.io_Queue: |
      discovery.lua: not Lua at all
    resource.customizations.health.example.io_Removed: null
    resource.customizations.health.example.io_Queue: |
      {SUSPEND}
    resource.customizations:
      example.io/Topic: {{health.lua: \"{SUSPEND}\"}}
      example.io/Other: {{ignoreDifferences: x}}
"
    );
    let release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: argo}\nspec:\n values:\n";
    for head in ["", "argo-cd:\n", release, &format!("{release}  argo-cd:\n")] {
        let text: String = values.lines().map(|line| format!("    {line}\n")).collect();
        let expected = [("Queue", 16), ("Topic", 18)]
            .map(|(kind, line)| format!("example.io/* {kind} r/values.yaml:{}", line + head.lines().count()));
        for command in ["rules list r", "rules list r/values.yaml"] {
            assert_eq!(listed(launch(command, &[("r/values.yaml", &format!("{head}{text}"))]).run()), expected);
        }
    }
}

#[test]
fn a_rule_that_can_match_nothing_gets_its_likely_fix() {
    for (text, line, fix) in [
        (nested("*.example.test"), 4, "`*.example.test/*`?"),
        (nested("apps/v1/Deployment"), 4, "`apps/Deployment`?"),
        (nested("v1/Pod"), 4, "`Pod`?"),
        (nested("example.io_Queue"), 4, "`example.io/Queue`?"),
        (keyed("apps_v1_Deployment"), 3, "`apps_Deployment`?"),
        (keyed("example.io.Queue"), 3, "`example.io_Queue`?"),
        (keyed("Deployment"), 3, "`apps/* Deployment`?"),
        (rule("apps/*", "Deployments"), 1, "`Deployment`?"),
        (rule("apps/v1", "deployment"), 1, "`Deployment`?"),
        (rule("apps/v1", "Deploymnet"), 1, "`Deployment`?"),
        (rule("*", "networkpolicies"), 1, "`NetworkPolicy`?"),
        (rule("cert-manager.io/*", "Certficate"), 1, "`Certificate`?"),
        (rule("certmanager.io/*", "Certificate"), 1, "`cert-manager.io/* Certificate`?"),
        (rule("v1", "Deployment"), 1, "`apps/* Deployment`?"),
        (rule("apps/v1", "CronJob"), 1, "`batch/* CronJob`?"),
        (rule("core/v1", "Pod"), 1, "`v1 Pod`?"),
        (rule("v1", "Gizmo"), 1, "name the kind's own group"),
        ("- {apiVersion: example.io, kind: Queue, current: 'true'}".into(), 1, "`example.io/v1`?"),
        ("- {apiVersion: example.io, current: 'true'}".into(), 1, "`example.io/v1`?"),
    ] {
        let Outcome { status, stderr, .. } = launch("rules list r", &[("r/a.yaml", &text)]).run();
        assert!(status.success() && stderr.lines().count() == 1, "{text}: {stderr}");
        assert!(stderr.starts_with(&format!("warning: r/a.yaml:{line}: ")) && stderr.contains(fix), "{text}: {stderr}");
    }
}

#[test]
fn every_command_and_the_agent_warn_once() {
    for command in
        ["health --rules r objects", "rules list r", "rules test r", "validate -c agent.yaml", "-c agent.yaml"]
    {
        let outcome = launch(command, &[("r/a.yaml", &rule("apps/*", "Deployments"))]).run();
        let warning = "r/a.yaml:1: the rule for `apps/* Deployments` matches no kind; did you mean `Deployment`?";
        assert_eq!((outcome.status.code(), outcome.stderr.matches(warning).count()), (Some(0), 1), "{outcome:?}");
    }
}

#[test]
fn legitimate_rules_get_no_warning() {
    let rules = [
        ("v1", "Endpoints"),
        ("v1", "*"),
        ("*", "Endpoint"),
        ("*", "Gizmo"),
        ("apps/*", "ControllerRevision"),
        ("extensions/*", "Ingress"),
        ("networking.k8s.io/*", "Ingress"),
        ("networking.k8s.io/*", "IngressClass"),
        ("networking.k8s.io/*", "IPAddress"),
        ("rbac.authorization.k8s.io/*", "ClusterRole"),
        ("monitoring.coreos.com/*", "Prometheus"),
        ("serving.knative.dev/*", "Service"),
        ("apps.kruise.io/*", "StatefulSet"),
        ("batch.volcano.sh/*", "Job"),
        ("kafka.strimzi.io/*", "KafkaConnect"),
        ("argoproj.io/*", "WorkflowTaskSet"),
        ("example.io/*", "Deployments"),
        ("example.io/*", "Topic"),
        ("example.io/*", "QueueSet"),
        ("other.io/*", "Queues"),
    ];
    let text = rules.map(|(api_version, kind)| rule(api_version, kind)).join("\n---\n");
    let outcome = launch("health --rules r objects", &[("r/a.yaml", &text)]).run();
    assert_eq!((outcome.status.code(), outcome.stderr.as_str()), (Some(0), ""));
    assert_eq!(listed(launch("rules list r", &[("r/a.yaml", &text)]).run()).len(), rules.len());
    let builtin = Agent::with_args(["rules".into(), "list".into(), repo_path("config/health")]).run();
    assert_eq!((builtin.status.code(), builtin.stderr.as_str()), (Some(0), ""));
}

#[test]
fn a_near_miss_of_a_kind_at_hand_gets_a_warning() {
    for (api_version, kind, fix) in [
        ("example.io/*", "widget", "did you mean `Widget`?"),
        ("example.io/*", "Widgets", "did you mean `Widget`?"),
        ("*.io/*", "Widgte", "did you mean `Widget`?"),
        ("exmaple.io/*", "Widget", "did you mean `example.io/* Widget`?"),
        ("example.io/v2", "Widget", "at version v1"),
    ] {
        let (text, objects) = (rule(api_version, kind), object("example.io/v1", "Widget"));
        let files = [("r/a.yaml", text.as_str()), ("objects", &objects)];
        assert_eq!(listed(launch("rules list r", &files).run()), [format!("{api_version} {kind} r/a.yaml:1")]);
        for command in ["health --rules r objects", "-c agent.yaml"] {
            let Outcome { status, stderr, .. } = launch(command, &files).run();
            assert_eq!((status.code(), stderr.matches("r/a.yaml:1").count()), (Some(0), 1), "{text}: {stderr}");
            assert!(stderr.contains(fix), "{text}: {stderr}");
        }
    }
    let both = object("example.io/v1", "Queue") + &object("example.io/v1", "Queues");
    let files = [("r/a.yaml", &*rule("example.io/*", "Queues")), ("objects", &both)];
    assert_eq!(launch("health --rules r objects", &files).run().stderr, "");
}
