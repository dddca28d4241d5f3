# Argo Rollouts, Workflows, CD and Events.

definitions:
  - &terminating {when: has(metadata.deletionTimestamp), health: Progressing, reason: Terminating}
  - &outdated {when: outdated(), health: Progressing, reason: GenerationNotObserved, message: the controller has not seen the latest spec}
  - &exists [*terminating, {when: "true", health: Healthy, reason: Exists}]
  - &existsTests [{object: {}, health: Healthy, reason: Exists}]
  - &failing
    when: failures.first().hasValue()
    health: Degraded
    reason: "{{ failures[0].?reason.orValue(failures[0].type) }}"
    message: "{{ failures[0].message }}"
  - &phase {phase: "status.?phase.orValue('')"}
  - &failed {when: "phase in ['Failed', 'Error']", health: Degraded, reason: "{{ phase }}", message: "{{ status.message }}"}
  - &suspended {when: "spec.?suspend.orValue(false) && !has(metadata.deletionTimestamp)", health: Suspended, reason: Suspended}
  - &running {when: "true", health: Progressing, reason: "{{ phase == 'Running' ? 'Running' : 'Pending' }}", message: "{{ status.message }}"}

rules:
  - apiVersion: argoproj.io/*
    kind: Rollout
    variables:
      phase: status.?phase.orValue('')
      wanted: spec.?replicas.orValue(1)
      updated: status.?updatedReplicas.orValue(0)
      revision: status.?currentPodHash.orValue('')
      failures: >-
        status.?conditions.orValue([]).filter(c,
          c.?type.orValue('') == 'InvalidSpec' && c.?status.orValue('') != 'False' ||
          c.?reason.orValue('') in ['RolloutAborted', 'ProgressDeadlineExceeded'])
      refused: condition('ReplicaFailure')
      workload: metadata.?annotations[?'rollout.argoproj.io/workload-generation'].orValue('')
    checks:
      - {when: "has(metadata.deletionTimestamp) && phase != 'Degraded'", health: Progressing, reason: Terminating}
      - *outdated
      - when: workload != '' && string(status.?workloadObservedGeneration.orValue(workload)) != string(workload)
        health: Progressing
        reason: GenerationNotObserved
        message: the controller has not seen the latest spec of the referenced workload
      - when: phase == 'Degraded'
        health: Degraded
        reason: "{{ failures[?0].reason.orValue('Degraded') }}"
        message: "{{ status.message }}{{ refused.status == 'True' ? ': ' + refused.message : '' }}"
      # The phase ignores pods that cannot be created, and no deadline runs during a pause or an analysis.
      - {when: "refused.status == 'True'", health: Degraded, reason: "{{ refused.?reason.orValue('ReplicaFailure') }}", message: "{{ refused.message }}"}
      - {when: "phase == 'Healthy'", health: Healthy, reason: Available}
      - {when: "phase == 'Paused'", health: Suspended, reason: Paused, message: "{{ status.message }}"}
      - {when: "phase != ''", health: Progressing, reason: RollingOut, message: "{{ status.message }}"}
      # Controllers before 1.0 write no phase.
      - *failing
      - {when: "spec.?paused.orValue(false) || status.?pauseConditions[?0].hasValue()", health: Suspended, reason: Paused}
      - when: revision == '' || updated < wanted || status.?availableReplicas.orValue(0) < updated
        health: Progressing
        reason: RollingOut
        message: "{{ updated }} of {{ wanted }} replicas are updated, and {{ status.?availableReplicas.orValue(0) }} available"
      - when: >-
          status.?stableRS.or(status.?canary.stableRS).orValue(revision) != revision ||
          spec.?strategy.blueGreen.hasValue() && status.?blueGreen.activeSelector.orValue('') != revision
        health: Progressing
        reason: RollingOut
        message: the new revision is not promoted yet
      # The other strategies keep old replicas for a while on purpose.
      - when: >-
          spec.?strategy.canary.hasValue() && !spec.?strategy.canary.trafficRouting.hasValue() &&
          status.?replicas.orValue(0) > updated
        health: Progressing
        reason: RollingOut
        message: old replicas are still running
      - {when: "true", health: Healthy, reason: Available}
    tests:
      - {object: {status: {phase: Healthy}}, health: Healthy}
      - {object: {status: {phase: Paused}}, health: Suspended}
      - {object: {status: {phase: Degraded, conditions: [{type: Progressing, status: "False", reason: RolloutAborted}]}}, health: Degraded, reason: RolloutAborted}
      - {object: {metadata: {generation: 4}, status: {phase: Healthy, observedGeneration: "3"}}, health: Progressing}
      - object: {metadata: {annotations: {rollout.argoproj.io/workload-generation: "8"}}, status: {phase: Healthy, workloadObservedGeneration: "7"}}
        health: Progressing
      - {object: {status: {currentPodHash: b, stableRS: b, updatedReplicas: 1, availableReplicas: 1}}, health: Healthy}
      - {object: {status: {currentPodHash: b, stableRS: a, updatedReplicas: 1, availableReplicas: 1}}, health: Progressing}
      - {object: {status: {conditions: [{type: InvalidSpec, status: "True"}]}}, health: Degraded}
      - {object: {status: {phase: Paused, conditions: [&refused {type: ReplicaFailure, status: "True", reason: FailedCreate, message: over quota}]}}, health: Degraded, reason: FailedCreate}
      - {object: {status: {phase: Degraded, conditions: [*refused]}}, health: Degraded, message: over quota}
      - {object: {status: {phase: Progressing, conditions: [{<<: *refused, status: "False"}]}}, health: Progressing}
      - {object: {}, health: Progressing}

  - apiVersion: argoproj.io/*
    kind: [AnalysisRun, Experiment]
    variables: *phase
    checks:
      - *failed
      - *terminating
      - {when: "phase == 'Successful'", health: Healthy, reason: Successful}
      - {when: "phase == 'Inconclusive'", health: Unknown, reason: Inconclusive, message: "{{ status.message }}"}
      - *running
    tests:
      - {object: {status: {phase: Successful}}, health: Healthy}
      - {object: {kind: Experiment, status: {phase: Error}}, health: Degraded}
      - {object: {status: {phase: Inconclusive}}, health: Unknown}
      - {object: {status: {phase: Running}}, health: Progressing}

  - apiVersion: argoproj.io/*
    kind: Workflow
    variables: *phase
    checks: [*failed, *terminating, {when: "phase == 'Succeeded'", health: Healthy, reason: Succeeded}, *suspended, *running]
    tests:
      - {object: {status: {phase: Succeeded}}, health: Healthy}
      - {object: {status: {phase: Failed}}, health: Degraded}
      - {object: {spec: {suspend: true}, status: {phase: Running}}, health: Suspended}
      - {object: {}, health: Progressing}

  - apiVersion: argoproj.io/*
    kind: CronWorkflow
    variables:
      failures: "[condition('SpecError'), condition('SubmissionError')].filter(c, c.status == 'True')"
    checks: [*suspended, *failing, *terminating, {when: "true", health: Healthy, reason: Scheduled}]
    tests:
      - {object: {}, health: Healthy}
      - {object: {status: {conditions: [{type: SubmissionError, status: "True"}]}}, health: Degraded, reason: SubmissionError}

  - apiVersion: argoproj.io/*
    kind: Application
    variables:
      health: status.?health.status.orValue('')
      operation: status.?operationState.phase.orValue('')
      # These conditions have no status: they are listed while they hold.
      failures: status.?conditions.orValue([]).filter(c, c.?type.orValue('').endsWith('Error'))
    checks:
      - *failing
      - {when: "health == 'Degraded'", health: Degraded, reason: Degraded, message: "{{ status.health.message }}"}
      - when: operation in ['Failed', 'Error'] && status.?sync.status.orValue('') != 'Synced'
        health: Degraded
        reason: SyncFailed
        message: "{{ status.operationState.message }}"
      - *terminating
      # A sync that fails stays Running while it has retries left, and those may be unlimited.
      - when: operation == 'Running' && status.operationState.?retryCount.orValue(0) > 0
        from: timestamp(status.operationState.startedAt) + duration('15m')
        health: Degraded
        reason: SyncFailed
        message: "{{ status.operationState.message }}"
      - {when: "operation in ['Running', 'Terminating']", health: Progressing, reason: Syncing}
      # Nothing exists before the first sync.
      - {when: "health == 'Missing' && operation == ''", until: "timestamp(metadata.creationTimestamp) + duration('5m')", health: Progressing, reason: Progressing}
      - {when: "health == 'Missing'", health: Degraded, reason: Missing, message: some of its resources do not exist}
      - {when: "health == 'Healthy'", health: Healthy, reason: Healthy}
      - {when: "health == 'Suspended'", health: Suspended, reason: Suspended}
      - {when: "health == 'Unknown'", health: Unknown, reason: HealthUnknown}
      - {when: "true", health: Progressing, reason: Progressing}
    tests:
      - {object: {status: {health: {status: Healthy}, sync: {status: OutOfSync}, conditions: [{type: OrphanedResourceWarning}]}}, health: Healthy}
      - {object: {status: {health: {status: Healthy}, conditions: [{type: ComparisonError}]}}, health: Degraded, reason: ComparisonError}
      - {object: {status: {health: {status: Healthy}, operationState: {phase: Failed}}}, health: Degraded, reason: SyncFailed}
      - {object: {status: {health: {status: Missing}, operationState: {phase: Running}}}, health: Progressing}
      - {object: {status: {health: {status: Degraded}}}, health: Degraded}
      - {object: &retried {status: {operationState: &sync {phase: Running, startedAt: "2026-01-31T12:00:00Z", retryCount: 3, message: hook failed}}}, now: "2026-01-31T12:05:00Z", health: Progressing}
      - {object: *retried, now: "2026-01-31T12:16:00Z", health: Degraded, reason: SyncFailed, message: hook failed}
      - {object: {status: {operationState: {<<: *sync, retryCount: 0}}}, now: "2026-01-31T12:16:00Z", health: Progressing}
      - {object: &new {metadata: {creationTimestamp: "2026-01-31T12:00:00Z"}, status: {health: {status: Missing}}}, now: "2026-01-31T12:01:00Z", health: Progressing}
      - {object: *new, now: "2026-01-31T12:06:00Z", health: Degraded, reason: Missing}

  - apiVersion: argoproj.io/*
    kind: ApplicationSet
    variables:
      failures: >-
        [condition('ErrorOccurred')].filter(c, c.status == 'True') +
        [condition('ParametersGenerated'), condition('ResourcesUpToDate')].filter(c, c.status == 'False')
    checks:
      - *failing
      - *terminating
      - {when: "condition('RolloutProgressing').status == 'True'", health: Progressing, reason: RollingOut, message: "{{ condition('RolloutProgressing').message }}"}
    conditions: {ResourcesUpToDate: true}
    tests:
      - {object: {status: {conditions: [{type: ErrorOccurred, status: "False"}, {type: ResourcesUpToDate, status: "True"}]}}, health: Healthy}
      - {object: {status: {conditions: [{type: ErrorOccurred, status: "True"}]}}, health: Degraded}
      - {object: {status: {conditions: [{type: RolloutProgressing, status: "True"}, {type: ResourcesUpToDate, status: "True"}]}}, health: Progressing}

  - apiVersion: argoproj.io/*
    kind: [EventBus, EventSource, Sensor]
    variables:
      failures: status.?conditions.orValue([]).filter(c, c.?status.orValue('') == 'False')
    checks: [*failing, *terminating]
    conditions: {Deployed: true}
    tests:
      - {object: {status: {conditions: [{type: Deployed, status: "True"}]}}, health: Healthy}
      - {object: {kind: Sensor, status: {conditions: [{type: TriggersProvided, status: "False"}]}}, health: Degraded}

  - apiVersion: argoproj.io/*
    kind: [AnalysisTemplate, AppProject, ClusterAnalysisTemplate, ClusterWorkflowTemplate, WorkflowEventBinding, WorkflowTemplate]
    checks: *exists
    tests: *existsTests
