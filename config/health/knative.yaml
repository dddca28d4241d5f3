# Knative. Ready sums up the other conditions: Unknown while work goes on, False on failure.

definitions:
  - &terminating {when: has(metadata.deletionTimestamp), health: Progressing, reason: Terminating}
  - &outdated {when: outdated(), health: Progressing, reason: GenerationNotObserved, message: the controller has not seen the latest spec}
  - &exists [*terminating, {when: "true", health: Healthy, reason: Exists}]
  - &existsTests [{object: {}, health: Healthy, reason: Exists}]
  - &notReady
    when: condition('Ready').status == 'False'
    health: Degraded
    # Some reasons are sentences.
    reason: "{{ condition('Ready').reason.matches('^[A-Za-z0-9]+$') ? condition('Ready').reason : 'NotReady' }}"
    # A Service's Ready may only say that no revision is ready, and not why.
    message: "{{ condition(condition('ConfigurationsReady').status == 'False' && condition('ConfigurationsReady').message != '' ? 'ConfigurationsReady' : 'Ready').message }}"
  - &ready {when: "condition('Ready').status == 'True'", health: Healthy, reason: Ready}
  - &waiting {when: "true", health: Progressing, reason: Reconciling, message: "{{ condition('Ready').message }}"}
  - &failing
    when: failures.first().hasValue()
    health: Degraded
    reason: "{{ failures[0].?reason.orValue(failures[0].type) }}"
    message: "{{ failures[0].message }}"
  - &unreadable
    when: "!(condition('Ready').status in ['', 'True', 'False', 'Unknown'])"
    health: Unknown
    reason: InvalidCondition
    message: Ready is {{ condition('Ready').status }}

rules:
  - apiVersion: "*.knative.dev/*"
    kind: "*"
    checks:
      # An event source mirrors its Deployment, which is unavailable while it starts.
      - <<: *notReady
        when: condition('Ready').status == 'False' && condition('Ready').reason == 'MinimumReplicasUnavailable'
        for: 10m
        since: condition('Ready').lastTransitionTime
      - *notReady
      - *terminating
      - *outdated
      - *ready
      - *unreadable
      - *waiting
    tests:
      - object: &starting
          apiVersion: sources.knative.dev/v1
          kind: ApiServerSource
          status: {conditions: [{type: Ready, status: "False", reason: MinimumReplicasUnavailable, lastTransitionTime: &noon "2026-01-31T12:00:00Z"}]}
        now: &soon "2026-01-31T12:04:00Z"
        health: Progressing
      - {object: *starting, now: &later "2026-01-31T12:16:00Z", health: Degraded, reason: MinimumReplicasUnavailable}
      - {object: {kind: Trigger, status: {conditions: [{type: Ready, status: "False", reason: no such subscriber}]}}, health: Degraded, reason: NotReady}
      - object: {kind: Service, status: {conditions: [{type: Ready, status: "False"}, {type: ConfigurationsReady, status: "False", message: no such image}]}}
        health: Degraded
        message: no such image
      - name: a revision that is scaled to zero
        object: {apiVersion: serving.knative.dev/v1, kind: Revision, status: {conditions: [{type: Ready, status: "True"}, {type: Active, status: "False"}]}}
        health: Healthy
      - name: not judged as a Kubernetes Service
        object: {apiVersion: serving.knative.dev/v1, kind: Service, status: {conditions: [{type: Ready, status: "False", reason: RevisionMissing}]}}
        health: Degraded
        reason: RevisionMissing
      - {object: {apiVersion: eventing.knative.dev/v1, kind: Broker, status: {conditions: [{type: Ready, status: Unknown}]}}, health: Progressing}

  # The operator also says False while it waits.
  - apiVersion: operator.knative.dev/*
    kind: "*"
    variables:
      failures: >-
        status.?conditions.orValue([]).filter(c, c.?status.orValue('') == 'False' &&
          !(c.?reason.orValue('') in ['NotReady', 'Installing']) && !(c.?type.orValue('') in ['Ready', 'DeploymentsAvailable'] && !has(c.reason)))
    checks:
      - *failing
      - *terminating
      - *outdated
      - when: condition('DeploymentsAvailable').status == 'False' && condition('DeploymentsAvailable').reason == 'NotReady'
        health: Degraded
        reason: DeploymentsUnavailable
        message: "{{ condition('DeploymentsAvailable').message }}"
        from: timestamp(condition('DeploymentsAvailable').lastTransitionTime) + duration('15m')
      - *ready
      - *unreadable
      - *waiting
    tests:
      - object: &installing {kind: KnativeServing, status: {conditions: [{type: DeploymentsAvailable, status: "False", reason: NotReady, lastTransitionTime: *noon}]}}
        now: *soon
        health: Progressing
      - {object: *installing, now: *later, health: Degraded, reason: DeploymentsUnavailable}
      - {object: {kind: KnativeServing, status: {conditions: [{type: Ready, status: "True"}]}}, health: Healthy}
      - {object: {kind: KnativeServing, status: {conditions: [{type: Ready, status: "False", reason: NotReady}]}}, health: Progressing}
      - {object: {kind: KnativeEventing, status: {conditions: [{type: InstallSucceeded, status: "False", reason: Error}]}}, health: Degraded}

  # At zero replicas the autoscaler's own objects are not Ready, by design.
  - apiVersion: "*.internal.knative.dev/*"
    kind: [PodAutoscaler, ServerlessService]
    checks:
      - *terminating
      - {when: "condition('Ready').reason == 'NoTraffic' || spec.?mode.orValue('') == 'Proxy' && condition('Ready').reason == 'NoHealthyBackends'", health: Healthy, reason: ScaledToZero}
      - *notReady
      - *ready
      - *waiting
    tests:
      - {object: {status: {conditions: [{type: Ready, status: "False", reason: NoTraffic}]}}, health: Healthy}

  - {apiVersion: "*.internal.knative.dev/*", kind: [ClusterDomainClaim, Image], checks: *exists, tests: *existsTests}
