use serde_json::{Value, json};

use crate::pipeline::testing::{Rig, at, build, stamp};

const OBJECTS: &str = "kubevitals.health.objects";

fn rig(settings: &str, rule: &str) -> (Rig, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("rules.yaml"), format!("rules:\n- apiVersion: a.io/*\n  kind: Widget\n  {rule}"))
        .unwrap();
    let config = format!("rules: [{}]\n{settings}", folder.path().display());
    (Rig::new(vec![build(super::build, &config).unwrap()]), folder)
}

fn widget(name: &str, state: &str) -> Value {
    json!({"metadata": {"name": name, "creationTimestamp": stamp(0)}, "status": {"state": state, "expires": stamp(100)}})
}

fn degraded(rig: &Rig) -> f64 {
    rig.sum(OBJECTS, &["health=Degraded"]).unwrap()
}

#[test]
fn a_grace_period_ends_on_time_and_starts_again_after_a_recovery() {
    let (rig, _rules) = rig(
        "",
        "checks: [{when: status.state == 'down', health: Degraded, reason: Down, for: 1m}]\n  otherwise: Healthy",
    );
    let watch = rig.watch("a.io/v1", "Widget", &[widget("w", "up")]);
    for (time, state) in [(10.0, "down"), (50.0, "up"), (60.0, "down")] {
        rig.advance(time);
        rig.apply(&watch, &widget("w", state));
    }
    rig.advance(119.0);
    assert_eq!(degraded(&rig), 0.0);
    rig.advance(120.0);
    assert_eq!(degraded(&rig), 1.0);
    rig.list(&watch, &[widget("w", "down")]);
    assert_eq!(degraded(&rig), 1.0, "a relist does not restart the wait");
    assert_eq!(rig.log_bodies().last().unwrap(), "Widget w is Degraded: Down");
}

#[test]
fn progressing_for_too_long_is_degraded() {
    let (rig, _rules) = rig("", "conditions: {Ready: true}\n  progressing_timeout: 5m");
    rig.advance(200.0);
    let with = |name, kind: &str, status: &str| json!({"metadata": {"name": name}, "status": {"conditions": [{"type": kind, "status": status, "lastTransitionTime": stamp(0)}]}});
    rig.watch("a.io/v1", "Widget", &[with("w", "Ready", "Unknown"), with("tells nothing", "Other", "True")]);
    assert_eq!(degraded(&rig), 0.0);
    rig.advance(300.0);
    assert_eq!(degraded(&rig), 1.0);
    assert_eq!(rig.sum("kubevitals.health.unhealthy", &["reason=ProgressingTimeout", "k8s.object.name=w"]), Some(1.0));
}

#[test]
fn a_rule_that_reads_the_clock_is_judged_again_without_an_event() {
    let (rig, _rules) =
        rig("", "checks: [{when: now > timestamp(status.expires), health: Degraded}]\n  otherwise: Healthy");
    rig.watch("a.io/v1", "Widget", &[widget("w", "")]);
    assert_eq!(degraded(&rig), 0.0);
    rig.advance(101.0);
    assert_eq!(degraded(&rig), 1.0);
}

#[test]
fn the_capped_gauge_takes_degraded_first_and_progressing_late() {
    let (rig, _rules) = rig("max_unhealthy_series: 2", "checks: [{when: status.state == 'down', health: Degraded}]");
    rig.watch(
        "a.io/v1",
        "Widget",
        &[widget("a", ""), widget("b", ""), widget("c", "down"), json!({"metadata": {"name": "d"}})],
    );
    let series = |health| rig.sum("kubevitals.health.unhealthy", &[health]);
    assert_eq!(["health=Degraded", "health=Unknown", "health=Progressing"].map(series), [Some(1.0), Some(1.0), None]);
    rig.advance(500.0);
    assert_eq!((series("health=Progressing"), rig.sum(OBJECTS, &[])), (None, Some(4.0)));
}

#[test]
fn dates_change_a_verdict_on_time_and_keep_no_object() {
    let checks = "checks:
  - {when: status.state == 'crashed', until: status.expires, health: Degraded, reason: Recent}
  - {when: status.state == 'valid', from: status.expires, health: Degraded, reason: Expired}
  - {when: 'true', from: status.absent, health: Unknown}
  otherwise: Healthy";
    let (rig, _rules) = rig("interval: 1h", checks);
    rig.watch("a.io/v1", "Widget", &[widget("a", "crashed"), widget("b", "valid")]);
    [99.0, 100.0].into_iter().for_each(|time| rig.advance(time));
    let changes: Vec<_> = rig.logs().iter().map(|log| log.time_unix_nano).zip(rig.log_bodies()).collect();
    let expected = [
        (0.0, "Widget a is Degraded: Recent"),
        (100.0, "Widget a is Healthy"),
        (100.0, "Widget b is Degraded: Expired"),
    ];
    assert_eq!(changes, expected.map(|(time, body)| (at(time).nanos(), body.to_owned())));
}

#[test]
fn a_verdict_outlasts_its_check_unless_an_earlier_check_is_true() {
    let checks = "checks:
  - {when: status.state == 'paused', health: Suspended}
  - {when: status.state == 'down', health: Degraded, recovery: 1m}
  otherwise: Healthy";
    let (rig, _rules) = rig("", checks);
    let watch = rig.watch("a.io/v1", "Widget", &[widget("w", "down")]);
    let mut counts = Vec::new();
    for (time, state) in [(10.0, "up"), (69.0, "down"), (70.0, "paused"), (71.0, "up"), (129.0, "up"), (130.0, "up")] {
        rig.advance(time);
        rig.apply(&watch, &widget("w", state));
        counts.push(degraded(&rig));
    }
    assert_eq!(counts, [1.0, 1.0, 0.0, 1.0, 1.0, 0.0]);
}

#[test]
fn events_are_judged_only_by_a_rule_that_names_them() {
    let event = [json!({"metadata": {"name": "e"}})];
    let (rig, _rules) =
        rig("", "otherwise: Healthy\n- {apiVersion: events.k8s.io/*, kind: Event, otherwise: Degraded}");
    rig.watch("v1", "Event", &event);
    assert_eq!(rig.sum(OBJECTS, &[]), None);
    rig.watch("events.k8s.io/v1", "Event", &event);
    assert_eq!(degraded(&rig), 1.0);
}
