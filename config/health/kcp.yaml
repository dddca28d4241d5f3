# kcp. Its conditions have a severity, which tells a failure from a wait.

definitions:
  - &terminating {when: has(metadata.deletionTimestamp), health: Progressing, reason: Terminating}
  - &exists [*terminating, {when: "true", health: Healthy, reason: Exists}]
  - &existsTests [{object: {}, health: Healthy, reason: Exists}]
  - &failing
    when: failures.first().hasValue()
    health: Degraded
    reason: "{{ failures[0].?reason.orValue(failures[0].type) }}"
    message: "{{ failures[0].message }}"
  - &variables
    phase: status.?phase.orValue('')
    unmet: status.?conditions.orValue([]).filter(c, c.?status.orValue('') != 'True')
    errors: unmet.filter(c, c.?status.orValue('') == 'False' && c.?severity.orValue('') == 'Error')
    # The ordinary wait for a deleted object's content can have the severity Error too.
    remains: unmet.filter(c, has(metadata.deletionTimestamp) && c.?reason.orValue('') in ['SomeResourcesRemain', 'SomeFinalizersRemain'])
    failures: errors.filter(c, !remains.exists(r, r.reason == c.?reason.orValue('')))
    warnings: unmet.filter(c, c.?status.orValue('') == 'False' && c.?severity.orValue('') == 'Warning')
  - &undeleted
    when: remains.exists(c, c.?severity.orValue('') == 'Error')
    health: Degraded
    reason: "{{ remains[0].reason }}"
    message: "{{ remains[0].message }}"
    from: timestamp(metadata.deletionTimestamp) + duration('10m')
  - &warning
    when: warnings.first().hasValue()
    health: Degraded
    reason: "{{ warnings[0].?reason.orValue(warnings[0].type) }}"
    message: "{{ warnings[0].message }}"
    for: 10m
    since: warnings[0].lastTransitionTime
  - &unmet
    when: unmet.first().hasValue()
    health: Progressing
    reason: "{{ unmet[0].?reason.orValue(unmet[0].type) }}"
    message: "{{ unmet[0].message }}"

rules:
  - apiVersion: core.kcp.io/*
    kind: LogicalCluster
    variables: *variables
    checks: &workspace
      # A Ready workspace can keep a condition from its initialization for ever.
      - {when: "phase == 'Ready' && !has(metadata.deletionTimestamp)", health: Healthy, reason: Ready}
      - when: condition('WorkspaceScheduled').status == 'False' && condition('WorkspaceScheduled').reason == 'Unschedulable'
        health: Degraded
        reason: Unschedulable
        message: "{{ condition('WorkspaceScheduled').message }}"
      - {when: "phase == 'Unavailable'", health: Degraded, reason: Unavailable, message: "{{ (failures + unmet)[0].message }}"}
      - {when: "phase == 'Inactive' && !has(metadata.deletionTimestamp)", health: Suspended, reason: Inactive}
      - *failing
      - *undeleted
      - {when: "has(metadata.deletionTimestamp) || phase in ['Terminating', 'Deleting']", health: Progressing, reason: Terminating, message: "{{ remains[0].message }}"}
      - when: phase == 'Initializing'
        health: Progressing
        reason: Initializing
        message: "waiting for initializers: {{ status.initializers.join(', ') }}"
      - {when: "true", health: Progressing, reason: Scheduling, message: "{{ unmet[0].message }}"}
    tests: &workspaceTests
      - {object: {status: {phase: Ready, conditions: [{type: APIBindingsInitialized, status: "False"}]}}, health: Healthy}
      - {object: {status: {phase: Initializing, initializers: ["system:apibindings"]}}, health: Progressing, message: "system:apibindings"}
      - {object: {status: {phase: Unavailable}}, health: Degraded, reason: Unavailable}
      - object: {status: {phase: Unavailable, conditions: [{type: WorkspaceScheduled, status: "False", severity: Error, reason: Unschedulable, message: no shard fits}]}}
        health: Degraded
        reason: Unschedulable
        message: no shard fits
      - {object: {status: {phase: Inactive}}, health: Suspended}
      - {object: {status: {phase: Deleting}}, health: Progressing, reason: Terminating}
      - object: {status: {phase: Scheduling, conditions: [{type: WorkspaceScheduled, status: "False", severity: Error, reason: Unschedulable}]}}
        health: Degraded
        reason: Unschedulable

  - {apiVersion: tenancy.kcp.io/*, kind: Workspace, variables: *variables, checks: *workspace, tests: *workspaceTests}

  - apiVersion: apis.kcp.io/*
    kind: APIBinding
    variables: *variables
    checks:
      - *failing
      - *undeleted
      - *terminating
      - *warning
      - *unmet
      - {when: "phase == 'Bound'", health: Healthy, reason: Bound}
      - {when: "true", health: Progressing, reason: Binding}
    tests:
      - {object: {status: {phase: Bound}}, health: Healthy}
      - {object: {status: {phase: Binding, conditions: [{type: InitialBindingCompleted, status: "False", severity: Info}]}}, health: Progressing}
      - {object: {status: {phase: Bound, conditions: [{type: APIExportValid, status: "False", severity: Error}]}}, health: Degraded}
      - name: being deleted
        object: &deleted
          metadata: {deletionTimestamp: &noon "2026-01-31T12:00:00Z"}
          status: {phase: Bound, conditions: [{type: BindingResourceDeleteSuccess, status: "False", severity: Error, reason: SomeFinalizersRemain}]}
        now: &soon "2026-01-31T12:04:00Z"
        health: Progressing
        reason: Terminating
      - {object: *deleted, now: &later "2026-01-31T12:11:00Z", health: Degraded, reason: SomeFinalizersRemain}
      - object:
          metadata: {deletionTimestamp: *noon}
          status: {conditions: [{type: BindingResourceDeleteSuccess, status: "False", severity: Error, reason: ResourceDeletionFailed}]}
        now: *soon
        health: Degraded
      - object: &warned {status: {conditions: [{type: APIExportValid, status: "False", severity: Warning, reason: MissingIdentityHash, lastTransitionTime: *noon}]}}
        now: *soon
        health: Progressing
      - {object: *warned, now: *later, health: Degraded, reason: MissingIdentityHash}

  # These work as soon as they exist, and have conditions only to report trouble.
  - apiVersion: "*.kcp.io/*"
    kind: [APIExport, APIExportEndpointSlice, PartitionSet, WorkspaceType]
    variables: *variables
    checks: &passive [*failing, *terminating, *unmet, {when: "true", health: Healthy, reason: Valid}]
    tests: &passiveTests
      - {object: {}, health: Healthy}
      - {object: {status: {conditions: [{type: IdentityValid, status: "False", severity: Error}]}}, health: Degraded}

  - {apiVersion: core.kcp.io/*, kind: Shard, variables: *variables, checks: *passive, tests: *passiveTests}

  - apiVersion: "*.kcp.io/*"
    kind: [APIConversion, APIResourceSchema, CachedObject, Partition, WorkspaceAuthenticationConfiguration]
    checks: *exists
    tests: *existsTests

  - apiVersion: "*.kcp.io/*"
    kind: "*"
    variables: *variables
    checks: [*failing]
    otherwise: next
    tests:
      - {object: {status: {conditions: [{type: ResourceValid, status: "False", severity: Error}]}}, health: Degraded}
