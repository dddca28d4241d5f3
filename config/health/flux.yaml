# Flux. All its controllers share the conditions Ready, Reconciling and Stalled.

definitions:
  - &terminating {when: has(metadata.deletionTimestamp), health: Progressing, reason: Terminating}
  - &outdated {when: outdated(), health: Progressing, reason: GenerationNotObserved, message: the controller has not seen the latest spec}
  - &notReady
    when: condition('Ready').status == 'False'
    health: Degraded
    reason: "{{ condition('Ready').?reason.orValue('NotReady') }}"
    message: "{{ condition('Ready').message }}"
  - &ready {when: "condition('Ready').status == 'True'", health: Healthy, reason: Ready}
  - &waiting {when: "true", health: Progressing, reason: Reconciling, message: "{{ condition('Ready').message }}"}
  - &failing
    when: failures.first().hasValue()
    health: Degraded
    reason: "{{ failures[0].?reason.orValue(failures[0].type == 'Ready' ? 'NotReady' : failures[0].type) }}"
    message: "{{ (causes + [failures[0]]).map(c, c.message).filter(m, m != '').distinct().join('; ') }}"
  - &suspended {when: "spec.?suspend.orValue(false) && !has(metadata.deletionTimestamp)", health: Suspended, reason: Suspended}
  - &variables
    ready: condition('Ready')
    # These stay True during a retry, when Ready is Unknown.
    alarms: >-
      ['Stalled', 'FetchFailed', 'BuildFailed', 'StorageOperationFailed', 'IncludeUnavailable']
        .map(name, condition(name)).filter(c, c.status == 'True')
    # An artifact is on its way, or one step gave way to the next. Only the message tells some of these from failures.
    waits: >-
      (alarms + [ready].filter(c, c.status == 'False')).filter(c, c.type != 'Stalled' && (
        c.reason in ['NoSourceArtifact', 'NoArtifact', 'HealthCheckCanceled'] ||
        c.reason == 'SourceNotReady' && !c.message.matches('is not ready: (failed |invalid |[a-z ]+ error:)') ||
        c.reason == 'ArtifactFailed' && c.message.matches('artifact not found|^(Source|HelmChart)( [^ ]+)? is not ready$') ||
        c.reason == 'UninstallSucceeded' && condition('Released').reason == c.reason))
    # Helm counts failures anew for each chart and set of values, so a count means that the same release is tried again.
    failures: >-
      (alarms + [ready].filter(c, c.status == 'False' && !(c.reason in ['Progressing', 'DependencyNotReady'])))
        .filter(c, !waits.exists(w, w.type == c.type)) +
      [condition('Released')].filter(c, c.status == 'False' && c.reason.endsWith('Failed') && ready.status == 'Unknown' &&
        status.?installFailures.orValue(0) + status.?upgradeFailures.orValue(0) > 0)
    # Stalled may only count attempts, and Ready may only tell of the rollback.
    causes: >-
      ((failures[0].reason.matches('Retries|Rollback|[Ii]nstall|Upgrade|Test') ? ['Released', 'TestSuccess'] : []) +
       (failures[0].type == 'Stalled' ? ['Ready'] : [])).map(name, condition(name)).filter(c, c.status == 'False')
  - &blocked
    when: waits.first().hasValue()
    health: Degraded
    reason: "{{ waits[0].reason }}"
    message: "{{ waits[0].message }}"
    for: 10m
    since: waits[0].lastTransitionTime
  # The last of a chain of dependencies waits for all the others.
  - &dependency
    when: ready.status == 'False' && ready.reason == 'DependencyNotReady'
    health: Degraded
    reason: DependencyNotReady
    message: "{{ ready.message }}"
    for: 1h
    since: ready.lastTransitionTime
  # A Kustomization's retry overwrites the failure in its conditions.
  - &retrying
    when: >-
      ready.status == 'Unknown' && status.?history[?0].lastReconciledStatus.orValue('').endsWith('Failed') &&
      status.history[0].?metadata.revision.orValue('') == status.?lastAttemptedRevision.orValue('none')
    health: Degraded
    reason: "{{ status.history[0].lastReconciledStatus }}"
    message: "{{ status.lastAttemptedRevision }} failed, and is being tried again"
  - &notYet
    when: condition('Ready').status == 'False' && condition('Ready').reason in ['Progressing', 'DependencyNotReady']
    health: Progressing
    reason: "{{ has(metadata.deletionTimestamp) ? 'Terminating' : condition('Ready').reason }}"
    message: "{{ condition('Ready').message }}"
  - &reconciling {when: "condition('Reconciling').status == 'True'", health: Progressing, reason: Reconciling, message: "{{ condition('Reconciling').message }}"}

rules:
  - apiVersion: "*.fluxcd.io/*"
    kind: "*"
    variables: *variables
    checks: [*suspended, *failing, *terminating, *blocked, *dependency, *retrying, *notYet, *outdated, *reconciling, *ready, *waiting]
    tests:
      - {object: {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, status: {conditions: [{type: Ready, status: "True"}]}}, health: Healthy}
      - {object: {status: {conditions: [{type: Ready, status: "True"}, {type: Reconciling, status: "True"}]}}, health: Progressing}
      - {object: {status: {conditions: [{type: Ready, status: "False", reason: DependencyNotReady}]}}, health: Progressing}
      - name: a failure that is being retried
        object: {status: {conditions: [{type: Reconciling, status: "True"}, {type: Ready, status: "False", reason: HealthCheckFailed}]}}
        health: Degraded
        reason: HealthCheckFailed
      - {object: {status: {conditions: [{type: Stalled, status: "True", reason: RetriesExceeded}]}}, health: Degraded, reason: RetriesExceeded}
      - {object: {spec: {suspend: true}, status: {conditions: [{type: Ready, status: "False"}]}}, health: Suspended}
      - {object: {metadata: {generation: 1}, status: {observedGeneration: -1}}, health: Progressing}
      - {object: &noChart {status: {conditions: [&wait {type: Ready, status: "False", reason: SourceNotReady, lastTransitionTime: "2026-01-31T12:00:00Z"}]}}, now: &soon "2026-01-31T12:01:00Z", health: Progressing}
      - {object: *noChart, now: &later "2026-01-31T12:11:00Z", health: Degraded, reason: SourceNotReady}
      - {object: {<<: *noChart, metadata: {deletionTimestamp: *soon}}, now: *later, health: Progressing, reason: Terminating}
      - {object: {status: {conditions: [{<<: *wait, message: "HelmChart 'a/b' is not ready: chart pull error: 401"}]}}, now: *soon, health: Degraded}
      - {object: &canceled {status: {conditions: [{<<: *wait, reason: HealthCheckCanceled}]}}, now: *soon, health: Progressing}
      - {object: *canceled, now: *later, health: Degraded}
      - {object: {status: {conditions: [{<<: *wait, reason: ArtifactFailed, message: "Source artifact not found, retrying in 30s"}]}}, now: *soon, health: Progressing}
      - {object: {status: {conditions: [{<<: *wait, reason: ArtifactFailed, message: "HelmChart 'a/b' is not ready"}]}}, now: *soon, health: Progressing}
      - {object: {status: {conditions: [{<<: *wait, reason: ArtifactFailed, message: kustomization path not found}]}}, now: *soon, health: Degraded}
      - {object: &noIndex {status: {conditions: [{<<: *wait, type: FetchFailed, status: "True", reason: NoSourceArtifact}, {<<: *wait, reason: NoSourceArtifact}]}}, now: *soon, health: Progressing}
      - {object: *noIndex, now: *later, health: Degraded, reason: NoSourceArtifact}
      - {object: {status: {conditions: [*wait, {type: Stalled, status: "True", reason: AccessDenied}]}}, now: *soon, health: Degraded, reason: AccessDenied}
      - {object: &dependent {status: {conditions: [{<<: *wait, reason: DependencyNotReady}]}}, now: *later, health: Progressing, reason: DependencyNotReady}
      - {object: *dependent, now: "2026-01-31T13:01:00Z", health: Degraded, reason: DependencyNotReady}
      - name: uninstalled on purpose
        object: {status: {conditions: [&uninstalled {<<: *wait, reason: UninstallSucceeded}, {<<: *uninstalled, type: Released}]}}
        now: *soon
        health: Progressing
      - name: uninstalled after a failure
        object: {status: {conditions: [*uninstalled, &released {type: Released, status: "False", reason: InstallFailed, message: no such image}]}}
        now: *soon
        health: Degraded
        message: no such image
      - object: {status: {conditions: [&stalled {type: Stalled, status: "True", reason: RetriesExceeded, message: 2 attempts}, {<<: *released, type: Ready}, *released]}}
        health: Degraded
        reason: RetriesExceeded
        message: no such image; 2 attempts
      - {object: {status: {conditions: [*stalled, {<<: *wait, reason: RollbackSucceeded}, {type: TestSuccess, status: "False", message: smoke test}]}}, health: Degraded, message: smoke test}
      - {name: the same release again, object: {status: {installFailures: 1, conditions: [&busy {type: Ready, status: Unknown}, *released]}}, health: Degraded, reason: InstallFailed}
      - {name: a new release after a failed one, object: {status: {conditions: [*busy, *released]}}, health: Progressing}
      - name: the same revision again
        object: {status: &again {lastAttemptedRevision: a, history: [{lastReconciledStatus: HealthCheckFailed, metadata: {revision: a}}], conditions: [*busy]}}
        health: Degraded
        reason: HealthCheckFailed
      - {name: a new revision after a failed one, object: {status: {<<: *again, lastAttemptedRevision: b}}, health: Progressing}

  - apiVersion: source.toolkit.fluxcd.io/*
    kind: HelmRepository
    variables: *variables
    checks:
      - *suspended
      - *failing
      - *notYet
      - *terminating
      # No controller reconciles an OCI repository.
      - {when: "spec.?type.orValue('') == 'oci' && !has(condition('Ready').type)", health: Healthy, reason: Exists}
      - *outdated
      - *reconciling
      - *ready
      - *waiting
    tests:
      - {object: {spec: {type: oci}}, health: Healthy}
      - {object: {}, health: Progressing}

  # These have no status from v1beta3 on.
  - apiVersion: notification.toolkit.fluxcd.io/*
    kind: [Alert, Provider]
    checks: [*suspended, *notYet, *notReady, *terminating, *reconciling]
    otherwise: Healthy
    tests:
      - {object: {}, health: Healthy}
      - {object: {status: {conditions: [{type: Ready, status: "False"}]}}, health: Degraded}
