# Prometheus Operator.

definitions:
  - &terminating {when: has(metadata.deletionTimestamp), health: Progressing, reason: Terminating}
  - &failing
    when: failures.first().hasValue()
    health: Degraded
    reason: "{{ failures[0].?reason.orValue(failures[0].type) }}"
    message: "{{ failures[0].message }}"

rules:
  - apiVersion: monitoring.coreos.com/*
    kind: [Alertmanager, Prometheus, PrometheusAgent, ThanosRuler]
    variables:
      available: condition('Available')
      failures: "[condition('Reconciled')].filter(c, c.status == 'False')"
      rolling: status.?updatedReplicas.orValue(0) < status.?replicas.orValue(0)
    checks:
      - {when: "spec.?paused.orValue(false) && !has(metadata.deletionTimestamp)", health: Suspended, reason: Paused}
      - *failing
      - *terminating
      # No pod is ready on a first start either, nor while a single replica restarts.
      - when: available.status == 'False'
        health: Degraded
        reason: "{{ available.?reason.orValue('Available') }}"
        message: "{{ available.message }}"
        for: 10m
        since: available.lastTransitionTime
      - when: has(metadata.generation) && available.?observedGeneration.orValue(metadata.generation) < metadata.generation
        health: Progressing
        reason: GenerationNotObserved
      # A fourth status: only some pods are ready. A rolling update may keep it for long, so there the time counts from its last step.
      - when: available.status == 'Degraded'
        health: Degraded
        reason: SomePodsNotReady
        message: "{{ available.message }}"
        for: 15m
        since: "!rolling ? available.lastTransitionTime : status_changed() != '' ? status_changed() : null"
      - when: available.status == 'True' || available.status == '' && status.?availableReplicas.orValue(0) >= spec.?replicas.orValue(1)
        health: Healthy
        reason: Available
      - {when: "true", health: Progressing, reason: Reconciling}
    tests:
      - {object: {status: {conditions: [{type: Available, status: "True"}, {type: Reconciled, status: "True"}]}}, health: Healthy}
      - {object: {status: {conditions: [{type: Available, status: "True"}, {type: Reconciled, status: "False"}]}}, health: Degraded}
      - object: &down {kind: Prometheus, status: {conditions: [{type: Available, status: "False", reason: NoPodReady, lastTransitionTime: &noon "2026-01-31T12:00:00Z"}]}}
        now: &soon "2026-01-31T12:04:00Z"
        health: Progressing
      - {object: *down, now: &later "2026-01-31T12:16:00Z", health: Degraded, reason: NoPodReady}
      - {object: &short {status: {conditions: &some [{type: Available, status: Degraded, lastTransitionTime: *noon}]}}, now: *soon, health: Progressing}
      - {object: *short, now: *later, health: Degraded, reason: SomePodsNotReady}
      - {name: a long rolling update, object: {status: {replicas: 4, updatedReplicas: 2, conditions: *some}}, now: *later, health: Progressing}
      - {object: {spec: {paused: true}}, health: Suspended}

  # These get a status only behind a feature gate.
  - apiVersion: monitoring.coreos.com/*
    kind: [AlertmanagerConfig, PodMonitor, Probe, PrometheusRule, ScrapeConfig, ServiceMonitor]
    variables:
      failures: status.?bindings.orValue([]).map(binding, condition(binding.?conditions, 'Accepted')).filter(c, c.status == 'False')
    checks: [*failing, *terminating, {when: "true", health: Healthy, reason: Exists}]
    tests:
      - {object: {}, health: Healthy}
      - {object: {status: {bindings: [{conditions: [{type: Accepted, status: "False", reason: InvalidConfiguration}]}]}}, health: Degraded}
