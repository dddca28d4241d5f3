# CloudNativePG.

definitions:
  - &terminating {when: has(metadata.deletionTimestamp), health: Progressing, reason: Terminating}
  - &outdated {when: outdated(), health: Progressing, reason: GenerationNotObserved, message: the controller has not seen the latest spec}
  - &exists [*terminating, {when: "true", health: Healthy, reason: Exists}]
  - &existsTests [{object: {}, health: Healthy, reason: Exists}]

rules:
  - apiVersion: postgresql.cnpg.io/*
    kind: Cluster
    variables:
      # A sentence, which changes between versions.
      phase: status.?phase.orValue('')
      ready: status.?readyInstances.orValue(0)
    checks:
      - when: >-
          !has(metadata.deletionTimestamp) && (metadata.?annotations[?'cnpg.io/hibernation'].orValue('') == 'on' ||
          metadata.?annotations[?'cnpg.io/reconciliationLoop'].orValue('') == 'disabled' ||
          metadata.?annotations[?'cnpg.io/fencedInstances'].orValue('').contains('*'))
        health: Suspended
        reason: Suspended
        message: hibernated, fenced or not reconciled, by annotation
      - {when: "phase.startsWith('Failing over')", health: Degraded, reason: FailingOver, message: "{{ status.phaseReason }}"}
      - when: phase.matches('(?i)unrecoverable|unable|cannot|invalid|not enough|error')
        health: Degraded
        reason: Failed
        message: "{{ phase }}: {{ status.phaseReason }}"
      - when: condition('ContinuousArchiving').status == 'False'
        health: Degraded
        reason: ContinuousArchivingFailing
        message: "{{ condition('ContinuousArchiving').message }}"
      - *terminating
      - {when: "phase == 'Waiting for user action'", health: Suspended, reason: AwaitingUser, message: "{{ status.phaseReason }}"}
      # While a backup runs, the condition is False with another reason.
      - when: condition('LastBackupSucceeded').reason == 'LastBackupFailed'
        health: Degraded
        reason: LastBackupFailed
        message: "{{ condition('LastBackupSucceeded').message }}"
      # The operator waits for a lost instance for ever. Restoring, cloning and a major upgrade may rightly take hours.
      - when: >-
          ready < status.?instances.orValue(0) && !metadata.?annotations[?'cnpg.io/fencedInstances'].orValue('').contains('"') &&
          !phase.matches('^$|Setting up primary|major version') && (ready == 0 || phase.matches('healthy state|to become active'))
        health: Degraded
        reason: InstancesNotReady
        message: "{{ ready }} of {{ status.instances }} instances are ready: {{ phase }}"
        for: 15m
        since: status_changed()
      - {when: "phase == 'Cluster in healthy state' || phase == '' && condition('Ready').status == 'True'", health: Healthy, reason: Ready}
      - {when: "true", health: Progressing, reason: Reconciling, message: "{{ phase }}"}
    tests:
      - {object: {status: {phase: Cluster in healthy state}}, health: Healthy}
      - {object: {status: {phase: Creating a new replica}}, health: Progressing}
      - {object: {status: {phase: Not enough disk space}}, health: Degraded}
      - {object: {status: {phase: Cluster in healthy state, conditions: [{type: ContinuousArchiving, status: "False"}]}}, health: Degraded}
      - {object: {status: {phase: Cluster in healthy state, conditions: [{type: LastBackupSucceeded, status: "False", reason: LastBackupFailed}]}}, health: Degraded}
      - {object: {status: {phase: Cluster in healthy state, conditions: [{type: LastBackupSucceeded, status: "False", reason: BackupStarted}]}}, health: Healthy}
      - object: &short
          status:
            phase: Waiting for the instances to become active
            instances: 3
            readyInstances: 2
            conditions: &notReady [{type: Ready, status: "False", lastTransitionTime: "2026-01-31T12:00:00Z"}]
        now: "2026-01-31T12:04:00Z"
        health: Progressing
      - {object: *short, now: &later "2026-01-31T12:16:00Z", health: Degraded, reason: InstancesNotReady, message: 2 of 3}
      - {object: {status: {phase: Creating a new replica, instances: 3, readyInstances: 2, conditions: *notReady}}, now: *later, health: Progressing}
      - {object: {status: {phase: Setting up primary, instances: 1, conditions: *notReady}}, now: *later, health: Progressing}
      - {object: {metadata: {annotations: {cnpg.io/hibernation: "on"}}}, health: Suspended}

  - apiVersion: postgresql.cnpg.io/*
    kind: Backup
    variables: {phase: "status.?phase.orValue('')"}
    checks:
      - {when: "phase.matches('(?i)fail|invalid')", health: Degraded, reason: Failed, message: "{{ status.error }}"}
      - *terminating
      - {when: "phase == 'completed'", health: Healthy, reason: Completed}
      - {when: "true", health: Progressing, reason: Running}
    tests:
      - {object: {status: {phase: completed}}, health: Healthy}
      - {object: {status: {phase: walArchivingFailing}}, health: Degraded}

  - apiVersion: postgresql.cnpg.io/*
    kind: ScheduledBackup
    checks: [*terminating, {when: "spec.?suspend.orValue(false)", health: Suspended, reason: Suspended}]
    otherwise: Healthy
    tests:
      - {object: {}, health: Healthy}
      - {object: {spec: {suspend: true}}, health: Suspended}

  - apiVersion: postgresql.cnpg.io/*
    kind: [Database, Publication, Subscription]
    checks:
      - {when: "!status.?applied.orValue(true)", health: Degraded, reason: NotApplied, message: "{{ status.message }}"}
      - *terminating
      - *outdated
      - {when: has(status.applied), health: Healthy, reason: Applied}
      - {when: "true", health: Progressing, reason: Pending, message: "{{ status.message }}"}
    tests:
      - {object: {status: {applied: true}}, health: Healthy}
      - {object: {status: {applied: false}}, health: Degraded}

  - apiVersion: postgresql.cnpg.io/*
    kind: Pooler
    checks:
      - {when: "status.?phase.orValue('') == 'failed'", health: Degraded, reason: Failed, message: "{{ status.phaseReason }}"}
      - *terminating
      - {when: "spec.?pgbouncer.paused.orValue(false)", health: Suspended, reason: Paused}
      - {when: "status.?instances.orValue(0) < spec.?instances.orValue(1)", health: Progressing, reason: ReplicasUnavailable}
    otherwise: Healthy
    tests:
      - {object: {spec: {instances: 2}, status: {instances: 2}}, health: Healthy}
      - {object: {}, health: Progressing}

  - {apiVersion: postgresql.cnpg.io/*, kind: [ClusterImageCatalog, FailoverQuorum, ImageCatalog], checks: *exists, tests: *existsTests}
