# Karmada.

definitions:
  - &terminating {when: has(metadata.deletionTimestamp), health: Progressing, reason: Terminating}
  - &outdated {when: outdated(), health: Progressing, reason: GenerationNotObserved, message: the controller has not seen the latest spec}
  - &exists [*terminating, {when: "true", health: Healthy, reason: Exists}]
  - &existsTests [{object: {}, health: Healthy, reason: Exists}]
  - &notReady
    when: condition('Ready').status == 'False'
    health: Degraded
    reason: "{{ condition('Ready').?reason.orValue('NotReady') }}"
    message: "{{ condition('Ready').message }}"
  - &ready {when: "condition('Ready').status == 'True'", health: Healthy, reason: Ready}
  - &waiting {when: "true", health: Progressing, reason: Reconciling, message: "{{ condition('Ready').message }}"}
  # Karmada calls a resource Unhealthy while it starts or rolls out too, so its counts and the time decide.
  - &unhealthy >-
    members.filter(m, m.?health.orValue('') == 'Unhealthy').map(m, cel.bind(s, m.?status.orValue({}), {
      'where': m.?clusterName.or(metadata.?namespace).orValue('a member').replace('karmada-es-', ''),
      'failed': s.?phase.orValue('') in ['Failed', 'Lost'] || condition(s.?conditions, 'Failed').status == 'True',
      'available': s.?availableReplicas.or(s.?numberAvailable).or(s.?readyReplicas).or(s.?currentHealthy).orValue(0),
      'rolling': has(s.generation) && string(s.?observedGeneration.orValue(0)) != string(s.generation) ||
        (has(s.updatedReplicas) || m.?identifier.kind.or(spec.?resource.kind).orValue('') in ['Deployment', 'StatefulSet', 'DaemonSet']) &&
        s.?updatedReplicas.or(s.?updatedNumberScheduled).orValue(0) < s.?replicas.or(s.?desiredNumberScheduled).orValue(0)}))
  - &memberFailed
    when: unhealthy.exists(m, m.failed)
    health: Degraded
    reason: Unhealthy
    message: failed in {{ unhealthy.filter(m, m.failed).map(m, m.where).join(', ') }}
  - &memberDown
    when: unhealthy.exists(m, m.available == 0)
    health: Degraded
    reason: Unhealthy
    message: unhealthy in {{ unhealthy.filter(m, m.available == 0).map(m, m.where).join(', ') }}
    for: 10m
    # Ten minutes after a change, and 90 seconds after the loss of a last replica, which may only be moving.
    since: >-
      spec_changed() == '' || status_changed() == '' ? placed :
      [timestamp(spec_changed()), timestamp(status_changed()) - duration('510s')].sort()[1]
    recovery: 30s
  - &memberShort
    when: unhealthy.exists(m, !m.rolling)
    health: Degraded
    reason: Unhealthy
    message: unhealthy in {{ unhealthy.filter(m, !m.rolling).map(m, m.where + ' (' + string(m.available) + ' available)').join(', ') }}
    for: 10m
    since: "status_changed() != '' ? status_changed() : placed"
    # A crashing pod is available for a moment on each run.
    recovery: 30s
  # A new image moves none of the object's timestamps. A rollout is stuck once its counts stand still.
  - &memberRolling
    when: unhealthy.first().hasValue()
    health: Degraded
    reason: Unhealthy
    message: the rollout in {{ unhealthy.map(m, m.where).join(', ') }} has not finished
    for: 10m
    since: "status_changed() != '' ? status_changed() : null"

rules:
  - apiVersion: work.karmada.io/*
    kind: [ResourceBinding, ClusterResourceBinding]
    variables:
      scheduled: condition('Scheduled')
      applied: condition('FullyApplied').status == 'True'
      members: status.?aggregatedStatus.orValue([])
      # Without a message, "not applied" also means "not yet".
      refused: members.filter(m, !m.?applied.orValue(false) && (applied || m.?appliedMessage.orValue('') != ''))
      unhealthy: *unhealthy
      placed: status.?lastScheduledTime.orValue('')
    checks:
      - when: scheduled.status == 'False' && scheduled.reason in ['NoClusterFit', 'Unschedulable', 'QuotaExceeded', 'SchedulerError']
        health: Degraded
        reason: "{{ scheduled.reason }}"
        message: "{{ scheduled.message }}"
      - {when: refused.first().hasValue(), health: Degraded, reason: ApplyFailed, message: "not applied to {{ refused[0].clusterName }}: {{ refused[0].appliedMessage }}"}
      - *memberFailed
      - *terminating
      - *memberDown
      - *memberShort
      - *memberRolling
      - {when: "spec.?suspension.scheduling.orValue(false) || spec.?suspension.dispatching.orValue(false)", health: Suspended, reason: Suspended}
      - when: >-
          scheduled.status in ['False', 'Unknown'] ||
          has(status.schedulerObservedGeneration) && status.schedulerObservedGeneration < metadata.?generation.orValue(0)
        health: Progressing
        reason: Scheduling
        message: "{{ scheduled.message }}"
      - {when: applied, health: Healthy, reason: FullyApplied}
      # With no cluster to apply to, FullyApplied never turns True.
      - when: scheduled.status == 'True' && spec.?replicas.orValue(0) == 0 && !spec.?clusters[?0].hasValue()
        health: Healthy
        reason: ScaledToZero
      - {when: "scheduled.status == 'True'", health: Progressing, reason: Applying}
      - {when: "true", health: Progressing, reason: Scheduling}
    tests:
      - object: {status: {conditions: &done [{type: Scheduled, status: "True"}, {type: FullyApplied, status: "True"}], aggregatedStatus: [{applied: true}]}}
        health: Healthy
      - name: nothing is available just after scheduling
        object: &down
          status:
            lastScheduledTime: &noon "2026-01-31T12:00:00Z"
            conditions: *done
            aggregatedStatus: [{clusterName: east, applied: true, health: Unhealthy, status: {replicas: 3, updatedReplicas: 1}}]
        now: &soon "2026-01-31T12:04:00Z"
        health: Progressing
      - {object: *down, now: &later "2026-01-31T12:11:00Z", health: Degraded, reason: Unhealthy, message: east}
      - name: one replica is missing, and none is being replaced
        object: &short
          status:
            lastScheduledTime: *noon
            aggregatedStatus: [{clusterName: east, applied: true, health: Unhealthy, status: {replicas: 3, updatedReplicas: 3, availableReplicas: 2}}]
        now: *soon
        health: Progressing
      - {object: *short, now: *later, health: Degraded, message: east (2 available)}
      - name: a rollout long after scheduling
        object:
          status: &rolling
            lastScheduledTime: "2025-01-01T00:00:00Z"
            aggregatedStatus: [{clusterName: east, applied: true, health: Unhealthy, status: {replicas: 4, updatedReplicas: 1, availableReplicas: 3}}]
        now: *later
        health: Progressing
      - name: a rollout that stands still
        object: {metadata: {managedFields: [{manager: karmada, operation: Update, subresource: status, time: *noon}]}, status: *rolling}
        now: *later
        health: Degraded
        message: rollout in east
      - name: some kinds write their generation as a string
        object: {status: {lastScheduledTime: *noon, aggregatedStatus: [{applied: true, health: Unhealthy, status: {generation: 3, observedGeneration: "3", readyReplicas: 1}}]}}
        now: *later
        health: Degraded
      - {object: {status: {aggregatedStatus: [{clusterName: east, applied: true, health: Unhealthy, status: {phase: Failed}}]}}, health: Degraded}
      - {object: {status: {aggregatedStatus: [{clusterName: east, appliedMessage: forbidden}]}}, health: Degraded, reason: ApplyFailed}
      - object: {spec: {clusters: [{name: east}]}, status: &scheduled {conditions: [{type: Scheduled, status: "True"}, {type: FullyApplied, status: "False"}]}}
        health: Progressing
        reason: Applying
      - {object: {spec: {replicas: 0}, status: *scheduled}, health: Healthy, reason: ScaledToZero}
      - {object: {spec: {replicas: 2}, status: *scheduled}, health: Progressing}
      - {object: {status: {conditions: [{type: Scheduled, status: "False", reason: NoClusterFit}]}}, health: Degraded, reason: NoClusterFit}
      - {object: {metadata: {generation: 3}, status: {conditions: *done, schedulerObservedGeneration: 2}}, health: Progressing}
      - {object: {spec: {suspension: {scheduling: true}}}, health: Suspended}

  - apiVersion: work.karmada.io/*
    kind: Work
    variables:
      members: status.?manifestStatuses.orValue([])
      unhealthy: *unhealthy
      placed: condition('Applied').lastTransitionTime
    checks:
      - {when: "condition('Applied').status == 'False'", health: Degraded, reason: ApplyFailed, message: "{{ condition('Applied').message }}"}
      - {when: "condition('Degraded').status == 'True'", health: Degraded, reason: Unhealthy, message: "{{ condition('Degraded').message }}"}
      - *memberFailed
      - *terminating
      - *memberDown
      - *memberShort
      - *memberRolling
      - {when: "spec.?suspendDispatching.orValue(false)", health: Suspended, reason: Suspended}
      - {when: "condition('Applied').status == 'True'", health: Healthy, reason: Applied}
      - {when: "true", health: Progressing, reason: Applying}
    tests:
      - {object: {status: {conditions: [{type: Applied, status: "True"}]}}, health: Healthy}
      - {object: {status: {conditions: [{type: Applied, status: "False"}]}}, health: Degraded}
      - object: &starting
          metadata: {namespace: karmada-es-east}
          status: {conditions: &applied [{type: Applied, status: "True", lastTransitionTime: *noon}], manifestStatuses: [{health: Unhealthy}]}
        now: *soon
        health: Progressing
      - {object: *starting, now: *later, health: Degraded, message: unhealthy in east}
      - name: a DaemonSet with no pod updated yet
        object:
          status:
            conditions: *applied
            manifestStatuses: [{identifier: {kind: DaemonSet}, health: Unhealthy, status: {desiredNumberScheduled: 5, numberAvailable: 4}}]
        now: *later
        health: Progressing
      - name: a ReplicaSet never rolls out
        object:
          status:
            conditions: *applied
            manifestStatuses: [{identifier: {kind: ReplicaSet}, health: Unhealthy, status: {replicas: 5, availableReplicas: 4}}]
        now: *later
        health: Degraded
      - {object: {spec: {suspendDispatching: true}}, health: Suspended}

  - apiVersion: cluster.karmada.io/*
    kind: Cluster
    checks:
      - *notReady
      # The control plane writes Unknown when the cluster has gone silent.
      - {when: "condition('Ready').status == 'Unknown'", health: Degraded, reason: ClusterStatusUnknown, message: "{{ condition('Ready').message }}"}
      - *terminating
      - *ready
      - *waiting
    tests:
      - {object: {status: {conditions: [{type: Ready, status: "True"}, {type: CompleteAPIEnablements, status: "False"}]}}, health: Healthy}
      - {object: {status: {conditions: [{type: Ready, status: "False", reason: ClusterNotReachable}]}}, health: Degraded}
      - {object: {status: {conditions: [{type: Ready, status: Unknown}]}}, health: Degraded}

  - apiVersion: operator.karmada.io/*
    kind: Karmada
    checks:
      - *terminating
      - *ready
      # Each retry of a failed installation starts by reporting Progressing.
      - {<<: *notReady, when: "condition('Ready').status == 'False' && condition('Ready').reason != 'Progressing'", recovery: 10m}
      - {when: "condition('Ready').reason == 'Progressing'", health: Progressing, reason: Installing}
      - *waiting
    tests:
      - {object: {status: {conditions: [{type: Ready, status: "False", reason: Progressing}]}}, health: Progressing}
      - {object: {status: {conditions: [{type: Ready, status: "False", reason: Failed}]}}, health: Degraded}

  - apiVersion: autoscaling.karmada.io/*
    kind: FederatedHPA
    checks:
      - *terminating
      - {when: "condition('ScalingActive').reason == 'ScalingDisabled'", health: Healthy, reason: ScalingDisabled}
      - {when: "condition('ScalingLimited').reason == 'TooManyReplicas'", health: Degraded, reason: TooManyReplicas, message: the load needs more than maxReplicas}
      # New pods have no metrics for their first moments.
      - when: >-
          condition('ScalingActive').status == 'False' && condition('ScalingActive').reason.matches('^FailedGet.*Metric$') &&
          condition('AbleToScale').status != 'False'
        health: Degraded
        reason: "{{ condition('ScalingActive').reason }}"
        message: "{{ condition('ScalingActive').message }}"
        for: 5m
        since: condition('ScalingActive').lastTransitionTime
    conditions: {AbleToScale: true, ScalingActive: true}
    tests:
      - object: {status: {conditions: [&blind {type: ScalingActive, status: "False", reason: FailedGetResourceMetric, lastTransitionTime: *noon}]}}
        now: *soon
        health: Progressing
      - {object: {status: {conditions: [*blind]}}, now: *later, health: Degraded, reason: FailedGetResourceMetric}
      - {object: {status: {conditions: [*blind, {type: AbleToScale, status: "False"}]}}, now: *soon, health: Degraded}
      - {object: {status: {conditions: [{type: AbleToScale, status: "True"}, {type: ScalingActive, status: "True"}]}}, health: Healthy}
      - {object: {status: {conditions: [{type: AbleToScale, status: "True"}, {type: ScalingActive, status: "False"}]}}, health: Degraded}

  - apiVersion: autoscaling.karmada.io/*
    kind: CronFederatedHPA
    variables:
      # The histories start with the latest run.
      failed: >-
        status.?executionHistories.orValue([]).filter(h,
          h.?failedExecutions[?0].scheduleTime.orValue('') > h.?successfulExecutions[?0].scheduleTime.orValue(''))
    checks:
      - {when: failed.first().hasValue(), health: Degraded, reason: LastRunFailed, message: "rule {{ failed[0].ruleName }}: {{ failed[0].failedExecutions[0].message }}"}
      - *terminating
    otherwise: Healthy
    tests:
      - {object: {}, health: Healthy}
      - {object: {status: {executionHistories: [{ruleName: night, failedExecutions: [{scheduleTime: "2026-01-01T00:00:00Z"}]}]}}, health: Degraded}

  - apiVersion: apps.karmada.io/*
    kind: WorkloadRebalancer
    checks:
      - {when: "status.?observedWorkloads.orValue([]).exists(w, w.?result.orValue('') == 'Failed')", health: Degraded, reason: RebalanceFailed}
      - *terminating
      - *outdated
      - {when: has(status.finishTime), health: Healthy, reason: Completed}
      - *waiting
    tests:
      - {object: {status: {finishTime: "2026-01-01T00:00:00Z", observedWorkloads: [{result: Successful}]}}, health: Healthy}
      - {object: {status: {observedWorkloads: [{result: Failed}]}}, health: Degraded}

  - apiVersion: networking.karmada.io/*
    kind: MultiClusterIngress
    checks:
      - *terminating
      - {when: "status.?loadBalancer.ingress[?0].hasValue()", health: Healthy, reason: AddressAssigned}
      - {when: "true", health: Progressing, reason: AwaitingAddress}
    tests:
      - {object: {status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}}, health: Healthy}

  - {apiVersion: policy.karmada.io/*, kind: "*", checks: *exists, tests: *existsTests}
  - {apiVersion: config.karmada.io/*, kind: "*", checks: *exists, tests: *existsTests}
  - {apiVersion: "*.karmada.io/*", kind: [Remedy, ResourceRegistry], checks: *exists, tests: *existsTests}
