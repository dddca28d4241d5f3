# The kinds that run pods, and the budgets that protect them.

definitions:
  - &terminating {when: has(metadata.deletionTimestamp), health: Progressing, reason: Terminating}
  - &outdated {when: outdated(), health: Progressing, reason: GenerationNotObserved, message: the controller has not seen the latest spec}
  - &unobserved
    when: "!has(status.observedGeneration) && status.?replicas.orValue(0) == 0 && status.?desiredNumberScheduled.orValue(0) == 0"
    health: Progressing
    reason: NoStatus
    message: the controller has not reported yet
  - &replicaFailure
    when: condition('ReplicaFailure').status == 'True'
    health: Degraded
    reason: "{{ condition('ReplicaFailure').?reason.orValue('ReplicaFailure') }}"
    message: "{{ condition('ReplicaFailure').message }}"
  # A new namespace gets its service account a moment after it is created.
  - &awaitingAccount
    <<: *replicaFailure
    when: condition('ReplicaFailure').status == 'True' && condition('ReplicaFailure').message.contains('serviceaccount "default" not found')
    for: 30s
    since: condition('ReplicaFailure').lastTransitionTime
  - &unavailable
    when: available < wanted
    health: Progressing
    reason: ReplicasUnavailable
    message: "{{ available }} of {{ wanted }} replicas are available"
  - &scalingDown {when: "status.?replicas.orValue(0) > wanted", health: Progressing, reason: ScalingDown}
  - &available {when: "true", health: Healthy, reason: Available}

  # A status that lacks replicas looks the same in a slow start as after a failure. These tell the two apart.
  # `reached` is the most replicas that have been ready at once, since the last rollout.
  - &reached "rolling ? 0 : math.least(wanted, math.greatest(ready, previous('reached').orValue(presumed)))"
  # For the first sight of an object: nothing has happened to it since it was created or changed.
  - &starting >-
    !has(status.observedGeneration) || status_changed() != '' && spec_changed() != '' &&
    timestamp(status_changed()) - timestamp(spec_changed()) <= duration('5s')
  - &lost
    when: ready < reached
    health: Degraded
    reason: ReplicasUnavailable
    message: "{{ available }} of {{ wanted }} replicas are available"
    for: 90s
    # In a file without timestamps, only the loss of several pods at once can't be a pod that is being replaced.
    since: "status_changed() != '' ? status_changed() : ready == 0 && wanted > 1 ? '' : null"
    recovery: 1m
  - &stalled
    when: available < wanted && !outdated()
    health: Degraded
    reason: Stalled
    message: "{{ available }} of {{ wanted }} replicas are available, and nothing has changed since {{ status_changed() }}"
    from: timestamp(status_changed()) + duration('15m') + duration(string(spec.?minReadySeconds.orValue(0)) + 's')

  - &noon "2026-01-31T12:00:00Z"
  - &soon "2026-01-31T12:01:29Z"
  - &later "2026-01-31T12:01:30Z"
  - &changedAtNoon {managedFields: [{time: "2026-01-01T00:00:00Z"}, {subresource: status, time: *noon}]}
  - &createdAtNoon {managedFields: [{time: *noon}, {subresource: status, time: *noon}]}

rules:
  - apiVersion: apps/*
    kind: Deployment
    variables:
      wanted: spec.?replicas.orValue(1)
      updated: status.?updatedReplicas.orValue(0)
      available: status.?availableReplicas.orValue(0)
      ready: status.?readyReplicas.orValue(available)
      rolling: status.?replicas.orValue(0) > updated
      down_since: "condition('Available').status == 'False' ? condition('Available').lastTransitionTime : ''"
      starting: *starting
      presumed: >-
        condition('Progressing').reason in ['NewReplicaSetAvailable', ''] &&
        (!starting || down_since != '' && down_since < spec_changed()) ? updated : 0
      reached: *reached
    checks:
      - when: condition('Progressing').reason == 'ProgressDeadlineExceeded' && !outdated() && !spec.?paused.orValue(false)
        health: Degraded
        reason: ProgressDeadlineExceeded
        message: "{{ condition('Progressing').message }}"
      - *awaitingAccount
      - *replicaFailure
      - *terminating
      - {when: "spec.?paused.orValue(false)", health: Suspended, reason: Paused}
      # The progress deadline ends with the rollout, so it catches neither of these.
      - <<: *lost
        since: "down_since != '' && !previous('reached').hasValue() ? down_since : status_changed() != '' ? status_changed() : null"
      - <<: *stalled
        when: available < wanted && !outdated() && condition('Progressing').reason == 'NewReplicaSetAvailable'
        from: timestamp(status_changed()) + duration(string(spec.?progressDeadlineSeconds.orValue(600)) + 's')
      - *outdated
      - when: condition('Progressing').status == 'False'
        health: Degraded
        reason: "{{ condition('Progressing').?reason.orValue('NotProgressing') }}"
        message: "{{ condition('Progressing').message }}"
      - {when: updated < wanted, health: Progressing, reason: RollingOut, message: "{{ updated }} of {{ wanted }} replicas are updated"}
      - {when: "status.?replicas.orValue(0) > updated", health: Progressing, reason: RollingOut, message: old replicas are still running}
      - *unavailable
      - *available
    tests:
      - {object: {spec: {replicas: 2}, status: {replicas: 2, updatedReplicas: 2, availableReplicas: 2}}, health: Healthy}
      - {object: {spec: {replicas: 0}, status: {observedGeneration: 1}}, health: Healthy}
      - {object: {spec: {replicas: 2}, status: {replicas: 3, updatedReplicas: 2, availableReplicas: 2}}, health: Progressing, reason: RollingOut}
      - {object: {status: {replicas: 1, updatedReplicas: 1}}, health: Progressing, reason: ReplicasUnavailable}
      - {object: {spec: {paused: true}}, health: Suspended}
      - {object: {status: {conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]}}, health: Degraded}
      - {object: {status: {conditions: [{type: ReplicaFailure, status: "True", reason: FailedCreate}]}}, health: Degraded, reason: FailedCreate}
      - name: a numeric string is compared
        object: {metadata: {generation: 4}, status: {observedGeneration: "3", updatedReplicas: 1, availableReplicas: 1}}
        health: Progressing
        reason: GenerationNotObserved
      - name: a hash is ignored
        object: {metadata: {generation: 4}, status: {observedGeneration: 7d9c5b, updatedReplicas: 1, availableReplicas: 1}}
        health: Healthy
      - name: down for a moment after its rollout
        object: &down
          spec: {replicas: 2}
          status: &downStatus
            observedGeneration: 1
            replicas: 2
            updatedReplicas: 2
            conditions:
              - &finished {type: Progressing, status: "True", reason: NewReplicaSetAvailable, lastTransitionTime: "2026-01-01T00:00:00Z"}
              - {type: Available, status: "False", lastTransitionTime: *noon}
        now: *soon
        health: Progressing
      - {name: down for good, object: *down, now: *later, health: Degraded, reason: ReplicasUnavailable, message: 0 of 2}
      - name: a rollout has until its deadline
        object: {<<: *down, status: {<<: *downStatus, conditions: [{<<: *finished, reason: ReplicaSetUpdated}]}}
        now: *later
        health: Progressing
      - name: a partial loss, of which a file does not tell the age
        object: &short {spec: {replicas: 5}, status: {observedGeneration: 1, replicas: 5, updatedReplicas: 5, availableReplicas: 4, conditions: [*finished]}}
        health: Progressing
      - {name: one that has lasted, object: {<<: *short, metadata: *changedAtNoon}, now: *later, health: Degraded}
      - name: a slow scale-up is no loss
        before:
          - {now: *noon, object: &whole {spec: {replicas: 2}, status: {<<: *downStatus, availableReplicas: 2, conditions: [*finished]}}}
          - {now: *noon, object: &growing {<<: *short, metadata: *changedAtNoon}}
        object: *growing
        now: "2026-01-31T12:09:59Z"
        health: Progressing
      - {name: but has a deadline, before: [{now: *noon, object: *whole}], object: *growing, now: "2026-01-31T12:10:00Z", health: Degraded, reason: Stalled}
      - name: pods that are Ready for a moment only pause the clock
        before: &flapping
          - {now: *noon, object: *whole}
          - {now: *noon, object: *down}
          - {now: "2026-01-31T12:00:50Z", object: *whole}
          - {now: "2026-01-31T12:00:55Z", object: *down}
        object: *down
        now: "2026-01-31T12:01:35Z"
        health: Degraded
      - {before: *flapping, object: *down, now: "2026-01-31T12:01:34Z", health: Progressing}
      - {name: and end no outage, before: *flapping, object: *whole, now: "2026-01-31T12:02:00Z", health: Degraded, message: recovered less than 1m ago}
      - name: a recovery that lasts
        before: [{now: *later, object: *down}, {now: *later, object: *whole}]
        object: *whole
        now: "2026-01-31T12:02:30Z"
        health: Healthy

  - apiVersion: apps/*
    kind: ReplicaSet
    variables: &replicaCounts
      wanted: spec.?replicas.orValue(1)
      available: status.?availableReplicas.orValue(0)
      ready: status.?readyReplicas.orValue(available)
      rolling: "false"
      starting: *starting
      presumed: "starting ? 0 : status.?replicas.orValue(0)"
      reached: *reached
    checks: &replicaChecks [*awaitingAccount, *replicaFailure, *terminating, *lost, *outdated, *unavailable, *scalingDown, *available]
    tests: &replicaTests
      - {object: {spec: {replicas: 2}, status: {replicas: 2, availableReplicas: 2}}, health: Healthy}
      - {object: {spec: {replicas: 0}, status: {replicas: 0}}, health: Healthy}
      - {object: {spec: {replicas: 2}, status: {replicas: 2, availableReplicas: 1}}, health: Progressing}
      - {object: {status: {conditions: [{type: ReplicaFailure, status: "True"}]}}, health: Degraded, reason: ReplicaFailure}
      - object: {status: {conditions: [{type: ReplicaFailure, status: "True", message: serviceaccount "default" not found, lastTransitionTime: *noon}]}}
        now: *noon
        health: Progressing
      - {object: {metadata: *changedAtNoon, status: {observedGeneration: 1, replicas: 1}}, now: *later, health: Degraded}
      - {object: {metadata: *createdAtNoon, status: {observedGeneration: 1, replicas: 1}}, now: *later, health: Progressing}

  - {apiVersion: v1, kind: ReplicationController, variables: *replicaCounts, checks: *replicaChecks, tests: *replicaTests}

  - apiVersion: apps/*
    kind: StatefulSet
    variables:
      wanted: spec.?replicas.orValue(1)
      available: status.?availableReplicas.orValue(status.?readyReplicas.orValue(0))
      updated: status.?updatedReplicas.orValue(0)
      partition: spec.?updateStrategy.rollingUpdate.partition.orValue(0)
      ready: status.?readyReplicas.orValue(available)
      replacing: >-
        spec.?updateStrategy.type.orValue('') != 'OnDelete' &&
        status.?currentRevision.orValue('') != status.?updateRevision.orValue('')
      rolling: replacing && updated < wanted - partition
      starting: *starting
      # Pods are created in turn, so the last one may never have been ready.
      presumed: >-
        starting || replacing && partition == 0 ? 0 :
        status.?replicas.orValue(0) - (status.?replicas.orValue(0) < wanted ? 1 : 0)
      reached: *reached
    checks:
      - *terminating
      - *lost
      - *stalled
      - *outdated
      - *unavailable
      - *scalingDown
      - when: rolling
        health: Progressing
        reason: RollingOut
        message: "{{ updated }} of {{ wanted - partition }} replicas are updated"
      - *available
    tests:
      - {object: {spec: {replicas: 3}, status: {readyReplicas: 3, currentRevision: a, updateRevision: a}}, health: Healthy}
      - {object: {spec: {replicas: 3}, status: {readyReplicas: 2}}, health: Progressing}
      - {object: {spec: {replicas: 3}, status: &halfUpdated {readyReplicas: 3, updatedReplicas: 1, currentRevision: a, updateRevision: b}}, health: Progressing}
      - {object: {spec: {replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}}}, status: *halfUpdated}, health: Healthy}
      - {object: {spec: {replicas: 3, updateStrategy: {type: OnDelete}}, status: *halfUpdated}, health: Healthy}
      - {name: a pod is being replaced, object: &oneDown {metadata: *changedAtNoon, spec: {replicas: 3}, status: &twoReady {observedGeneration: 1, replicas: 3, readyReplicas: 2}}, now: *soon, health: Progressing}
      - {name: it does not come back, object: *oneDown, now: *later, health: Degraded, message: 2 of 3}
      - {name: a slow start, before: [{now: *noon, object: {spec: {replicas: 3}}}], object: *oneDown, now: *later, health: Progressing}
      - {name: a slow rollout, object: &slowRollout {<<: *oneDown, status: {<<: *twoReady, currentRevision: a, updateRevision: b}}, now: *later, health: Progressing}
      - {name: one that hangs, object: *slowRollout, now: "2026-01-31T12:15:00Z", health: Degraded, reason: Stalled}

  - apiVersion: apps/*
    kind: DaemonSet
    variables:
      wanted: status.?desiredNumberScheduled.orValue(0)
      updated: status.?updatedNumberScheduled.orValue(0)
      available: status.?numberAvailable.orValue(0)
      ready: status.?numberReady.orValue(available)
      rolling: spec.?updateStrategy.type.orValue('') != 'OnDelete' && updated < status.?currentNumberScheduled.orValue(wanted)
      starting: *starting
      presumed: "starting ? 0 : status.?currentNumberScheduled.orValue(wanted)"
      reached: *reached
    checks:
      - *terminating
      - *unobserved
      - *lost
      - *stalled
      - *outdated
      - when: spec.?updateStrategy.type.orValue('') != 'OnDelete' && updated < wanted
        health: Progressing
        reason: RollingOut
        message: "{{ updated }} of {{ wanted }} replicas are updated"
      - *unavailable
      - *available
    tests:
      - {object: {status: {desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 2}}, health: Healthy}
      - {object: {status: {desiredNumberScheduled: 2, updatedNumberScheduled: 1, numberAvailable: 2}}, health: Progressing}
      - {name: no node matches, object: {status: {observedGeneration: 1, desiredNumberScheduled: 0}}, health: Healthy}
      - object: &oneMissing {metadata: *changedAtNoon, status: {observedGeneration: 1, desiredNumberScheduled: 3, updatedNumberScheduled: 3, numberAvailable: 2}}
        now: *later
        health: Degraded
      - name: a node has joined
        before: [{now: *noon, object: {status: {desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 2}}}]
        object: *oneMissing
        now: *later
        health: Progressing
      - {object: {}, health: Progressing}

  - apiVersion: batch/*
    kind: Job
    variables:
      failure: "condition(condition('Failed').status == 'True' ? 'Failed' : 'FailureTarget')"
    checks:
      - {when: "failure.status == 'True'", health: Degraded, reason: "{{ failure.?reason.orValue('Failed') }}", message: "{{ failure.message }}"}
      - *terminating
      - {when: "condition('Complete').status == 'True' || condition('SuccessCriteriaMet').status == 'True'", health: Healthy, reason: Completed}
      - {when: "spec.?suspend.orValue(condition('Suspended').status == 'True')", health: Suspended, reason: Suspended}
      - {when: "status.?failed.orValue(0) > 0", health: Progressing, reason: Retrying, message: "failed pods: {{ status.failed }}"}
      - {when: "true", health: Progressing, reason: Running}
    tests:
      - {object: {status: {failed: 1, conditions: [{type: Complete, status: "True"}]}}, health: Healthy}
      - {name: a pod failed and the job retries, object: {status: {active: 1, failed: 1}}, health: Progressing, reason: Retrying}
      - {object: {status: {conditions: [{type: Failed, status: "True", reason: BackoffLimitExceeded}]}}, health: Degraded, reason: BackoffLimitExceeded}
      - {object: {spec: {suspend: true}}, health: Suspended}

  - apiVersion: batch/*
    kind: CronJob
    variables:
      # These times are in UTC, so they sort as text.
      scheduled: status.?lastScheduleTime.orValue('')
      succeeded: status.?lastSuccessfulTime.orValue('')
      active: size(status.?active.orValue([]).map(job, has(job.name)))
      # The first run since the last success that was seen to end without one.
      failed_run: >-
        previous('failed_run').orValue('') > succeeded ? previous('failed_run').value() :
        active == 0 && scheduled > succeeded ? scheduled : ''
      # A change of the spec may have been a pause or a new schedule, so runs are counted only from then on.
      unchanged_since: "metadata.?generation.orValue(0) == 1 ? metadata.?creationTimestamp.orValue('') : spec_changed()"
      zone: spec.?timeZone.orValue('')
      schedule: spec.?schedule.orValue('')
      # If the last run is off the schedule, the controller keeps another time zone, and the last day is left out.
      counted_until: >-
        timestamp(scheduled) -
        duration(cron_runs(schedule, zone, timestamp(scheduled) - duration('1s'), scheduled).orValue(0) == 1 ? '0s' : '24h')
      unsuccessful_runs: >-
        unchanged_since != '' && scheduled > succeeded ?
        cron_runs(schedule, zone, succeeded > unchanged_since ? succeeded : unchanged_since, counted_until).orValue(0) : 0
    checks:
      - *terminating
      - {when: "spec.?suspend.orValue(false)", health: Suspended, reason: Suspended}
      - when: failed_run != '' && failed_run != scheduled || unsuccessful_runs > math.greatest(active, 1)
        health: Degraded
        reason: LastRunFailed
        message: "no run has succeeded {{ succeeded == '' ? 'yet' : 'since ' + succeeded }}"
      - {when: active > 0, health: Healthy, reason: Running}
      # The controller may note a success a moment after it has taken the job off its list.
      - when: succeeded < scheduled
        health: Degraded
        reason: LastRunFailed
        message: the job scheduled at {{ scheduled }} did not succeed
        from: "status_changed() != '' ? timestamp(status_changed()) + duration('3s') : scheduled"
      - {when: "true", health: Healthy, reason: Scheduled}
    tests:
      - {name: never run, object: {}, health: Healthy}
      - {object: {status: {lastScheduleTime: "2026-01-02T00:00:00Z", lastSuccessfulTime: "2026-01-02T00:01:00Z"}}, health: Healthy}
      - {object: {status: {lastScheduleTime: "2026-01-02T00:00:00Z", lastSuccessfulTime: "2026-01-01T00:01:00Z"}}, health: Degraded}
      - {object: {status: {lastScheduleTime: "2026-01-02T00:00:00Z", active: [{name: backup-1}]}}, health: Healthy}
      - {object: {spec: {suspend: true}}, health: Suspended}
      - name: another attempt after many failures
        object: &hourly
          metadata: {generation: 1, creationTimestamp: "2026-01-01T00:00:00Z"}
          spec: {schedule: "0 * * * *"}
          status: &running {active: [{name: a}], lastScheduleTime: *noon, lastSuccessfulTime: "2026-01-31T10:00:30Z"}
        health: Degraded
        message: no run has succeeded since 2026-01-31T10:00:30Z
      - {name: no run was due in between, object: {<<: *hourly, spec: {schedule: "0 */2 * * *"}}, health: Healthy}
      - {name: the run in between is still going, object: {<<: *hourly, status: {<<: *running, active: [{name: a}, {name: b}]}}, health: Healthy}
      - {name: it may have been suspended, object: &edited {<<: *hourly, metadata: {generation: 3}}, health: Healthy}
      - {name: a schedule that is not understood, object: {<<: *hourly, spec: {schedule: often}}, health: Healthy}
      - name: a failure that was seen is remembered
        before: &failedAtEleven [{now: "2026-01-31T11:05:00Z", object: {status: {lastScheduleTime: "2026-01-31T11:00:00Z"}}}]
        object: *edited
        health: Degraded
      - {name: until a run succeeds, before: *failedAtEleven, object: {status: {lastScheduleTime: *noon, lastSuccessfulTime: *soon}}, health: Healthy}

  - apiVersion: policy/*
    kind: PodDisruptionBudget
    variables:
      wanted: status.?desiredHealthy.orValue(0)
      ready: status.?currentHealthy.orValue(0)
      changed: "status_changed() != '' ? status_changed() : condition('DisruptionAllowed').lastTransitionTime"
      rolling: "false"
      starting: *starting
      presumed: "starting ? 0 : wanted"
      reached: *reached
    checks:
      - {when: "condition('DisruptionAllowed').reason == 'SyncFailed'", health: Degraded, reason: SyncFailed, message: "{{ condition('DisruptionAllowed').message }}"}
      - *terminating
      - &insufficient
        when: ready < wanted && !outdated() && changed == ''
        health: Degraded
        reason: InsufficientPods
        message: "{{ ready }} of the {{ wanted }} required pods are healthy"
      - {<<: *insufficient, when: ready < reached && !outdated(), for: 90s, since: changed, recovery: 1m}
      - {<<: *insufficient, when: ready < wanted && !outdated(), for: 15m, since: changed}
      - *outdated
      - {when: "!has(status.observedGeneration) && status.?currentHealthy.orValue(0) == 0", health: Progressing, reason: NoStatus}
      - {when: "true", health: Healthy, reason: BudgetMet}
    tests:
      - name: met, with no disruption to spare
        object: {status: {currentHealthy: 2, desiredHealthy: 2, conditions: [{type: DisruptionAllowed, status: "False", reason: InsufficientPods}]}}
        health: Healthy
      - {object: {status: {currentHealthy: 1, desiredHealthy: 2}}, health: Degraded}
      - {name: a pod is being replaced, object: &unmet {metadata: *changedAtNoon, status: {observedGeneration: 1, currentHealthy: 1, desiredHealthy: 2}}, now: *soon, health: Progressing}
      - {object: *unmet, now: *later, health: Degraded}
      - {name: its pods are starting, object: {<<: *unmet, metadata: *createdAtNoon}, now: *later, health: Progressing}
      - {object: {status: {conditions: [{type: DisruptionAllowed, status: "False", reason: SyncFailed}]}}, health: Degraded}
      - {object: {}, health: Progressing}
