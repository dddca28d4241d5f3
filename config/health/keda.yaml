# KEDA. Active=False only means that there is no load.

definitions:
  - &terminating {when: has(metadata.deletionTimestamp), health: Progressing, reason: Terminating}
  - &exists [*terminating, {when: "true", health: Healthy, reason: Exists}]
  - &existsTests [{object: {}, health: Healthy, reason: Exists}]
  - &ready {when: "condition('Ready').status == 'True'", health: Healthy, reason: Ready}
  - &waiting {when: "true", health: Progressing, reason: Reconciling, message: "{{ condition('Ready').message }}"}
  - &failing
    when: failures.first().hasValue()
    health: Degraded
    reason: "{{ failures[0].?reason.orValue(failures[0].type) }}"
    message: "{{ failures[0].message }}"

rules:
  - apiVersion: keda.sh/*
    kind: [ScaledObject, ScaledJob]
    variables:
      failures: >-
        [condition('Ready')].filter(c, c.status == 'False' && c.reason != 'HPAMetricsUnavailable' || c.reason == 'PartialTriggerError') +
        [condition('Fallback')].filter(c, c.status == 'True')
      # The autoscaler's lack of metrics shows in one or the other, depending on the version.
      blind: >-
        [condition('Ready'), condition('HPAActive')].filter(c, c.status == 'False' && c.reason != 'ScalingDisabled')
      paused: condition('Paused').status == 'True' && !has(metadata.deletionTimestamp)
      # Paused in one direction only, it still scales and can still fail.
      oneWay: >-
        cel.bind(pauses, ['', '-replicas', '-scale-in', '-scale-out'].filter(suffix,
          metadata.?annotations[?('autoscaling.keda.sh/paused' + suffix)].orValue('false') != 'false'),
          size(pauses) == 1 && pauses[0].startsWith('-scale'))
    checks:
      - {when: paused && !oneWay, health: Suspended, reason: Paused}
      - *failing
      - *terminating
      # New pods have no metrics at first. These conditions carry no times, and each poll under load
      # writes the status, so an old write proves that the lack has lasted but a new one proves nothing.
      - when: blind.first().hasValue()
        from: timestamp(status_changed()) + duration('5m')
        health: Degraded
        reason: &blindReason "{{ blind[0].?reason.orValue('HPAMetricsUnavailable') }}"
        message: &blindMessage "{{ blind[0].message }}"
      - {when: blind.first().hasValue(), for: 5m, since: "status_changed() == '' ? '' : null", health: Degraded, reason: *blindReason, message: *blindMessage}
      - {when: paused, health: Suspended, reason: Paused}
      - *ready
      - *waiting
    tests:
      - {object: {status: {conditions: [{type: Ready, status: "True"}, {type: Active, status: "False"}]}}, health: Healthy}
      - {object: {status: {conditions: [{type: Ready, status: "True"}, {type: Fallback, status: "True"}]}}, health: Degraded}
      - {object: {kind: ScaledJob, status: {conditions: [{type: Ready, status: "False"}]}}, health: Degraded}
      - {object: {status: {conditions: [{type: Paused, status: "True"}]}}, health: Suspended}
      - {object: {status: {conditions: [{type: Ready, status: Unknown}]}}, health: Progressing}
      - {object: &new {metadata: {creationTimestamp: "2026-01-31T12:00:00Z"}, status: {conditions: [&noMetrics {type: Ready, status: "False", reason: HPAMetricsUnavailable}]}}, now: "2026-01-31T12:01:00Z", health: Progressing}
      - {object: *new, now: "2026-01-31T12:06:00Z", health: Degraded, reason: HPAMetricsUnavailable}
      - {object: {<<: *new, status: {conditions: [{<<: *noMetrics, reason: ScalingDegraded}]}}, now: "2026-01-31T12:01:00Z", health: Degraded}
      - {object: {<<: *new, status: {conditions: [*noMetrics, {type: Fallback, status: "True"}]}}, now: "2026-01-31T12:01:00Z", health: Degraded}
      - object: &old
          metadata: {creationTimestamp: "2026-01-31T01:00:00Z", managedFields: [{manager: keda, operation: Update, subresource: status, time: "2026-01-31T12:00:00Z"}]}
          status: {conditions: [&up {type: Ready, status: "True"}, {type: HPAActive, status: "False", reason: FailedGetExternalMetric}]}
        now: "2026-01-31T12:01:00Z"
        health: Progressing
      - {object: *old, now: "2026-01-31T12:06:00Z", health: Degraded, reason: FailedGetExternalMetric}
      - {object: {status: {conditions: [*up, {type: HPAActive, status: "True", reason: ScalingDisabled}]}}, health: Healthy}
      - {object: {metadata: &oneWay {annotations: {autoscaling.keda.sh/paused-scale-in: "true"}}, status: {conditions: [&paused {type: Paused, status: "True"}, *up]}}, health: Suspended}
      - {object: {metadata: *oneWay, status: &broken {conditions: [*paused, {type: Ready, status: "False", reason: TriggerError}]}}, health: Degraded}
      - {object: {metadata: {annotations: {autoscaling.keda.sh/paused: "true"}}, status: *broken}, health: Suspended}

  - apiVersion: eventing.keda.sh/*
    kind: [CloudEventSource, ClusterCloudEventSource]
    checks: [*terminating]
    conditions: {Active: true}
    tests:
      - {object: {status: {conditions: [{type: Active, status: "True"}]}}, health: Healthy}

  - {apiVersion: keda.sh/*, kind: [TriggerAuthentication, ClusterTriggerAuthentication], checks: *exists, tests: *existsTests}
