# Crossplane and its providers. Composite resources and claims have their authors' groups, and go to the generic judge.

definitions:
  - &terminating {when: has(metadata.deletionTimestamp), health: Progressing, reason: Terminating}
  - &failing
    when: failures.first().hasValue()
    health: Degraded
    reason: "{{ failures[0].?reason.orValue(failures[0].type) }}"
    message: "{{ failures[0].message }}"
  - &paused
    when: >-
      !has(metadata.deletionTimestamp) &&
      (metadata.?annotations[?'crossplane.io/paused'].orValue('') == 'true' || condition('Synced').reason == 'ReconcilePaused')
    health: Suspended
    reason: Paused
  - &variables
    failures: >-
      ['Synced', 'LastAsyncOperation', 'Verified', 'Healthy', 'RevisionHealthy', 'RuntimeHealthy', 'ValidPipeline', 'Resolved', 'Succeeded']
        .map(name, condition(name)).filter(c, c.status == 'False' && c.reason != 'ReconcilePaused') +
      [condition('Ready')].filter(c, c.status == 'False' && !(c.reason in ['Creating', 'Deleting', 'Waiting']))
    goals: >-
      ['Ready', 'Installed', 'Healthy', 'RevisionHealthy', 'RuntimeHealthy', 'Established', 'Offered', 'Succeeded', 'Scheduling', 'Watching']
        .map(name, condition(name)).filter(c, has(c.type))
    unmet: goals.filter(c, c.status != 'True')
  - &managed
    - *paused
    - when: >-
        !has(metadata.deletionTimestamp) && (spec.?desiredState.orValue('') == 'Inactive' && has(spec.revision) ||
        condition('Installed').reason == 'InactivePackageRevision' || condition('Established').reason.startsWith('Inactive'))
      health: Suspended
      reason: Inactive
    # Resources that are created together report an error until those that they refer to are ready.
    - when: >-
        failures.first().hasValue() && condition('Ready').status != 'True' && !has(metadata.deletionTimestamp) &&
        failures.all(c, c.message.contains('cannot resolve references'))
      until: timestamp(metadata.creationTimestamp) + duration('30m')
      health: Progressing
      reason: WaitingForReference
      message: "{{ failures[0].message }}"
    # Each install or upgrade of a package is unhealthy until its pod is up.
    - <<: *failing
      when: >-
        failures.first().hasValue() && failures.all(c, c.type.endsWith('Healthy') && (c.reason.startsWith('Awaiting') ||
          c.message.matches('package deployment (is unavailable|has no condition)|health is "Unknown"$')))
      for: 5m
      since: failures[0].lastTransitionTime
      recovery: 2m
    - *failing
    # A package that cannot be fetched stays Unpacking, with the error as its message.
    - when: condition('Installed').status == 'False' && condition('Installed').message.startsWith('cannot')
      health: Degraded
      reason: UnpackFailed
      message: "{{ condition('Installed').message }}"
    - *terminating
    - {when: unmet.first().hasValue(), health: Progressing, reason: "{{ unmet[0].?reason.orValue('Pending') }}", message: "{{ unmet[0].message }}"}
    - {when: "condition('AsyncOperation').status == 'False'", health: Progressing, reason: Updating}
    - {when: goals.first().hasValue(), health: Healthy, reason: Available}
    - {when: "true", health: Progressing, reason: Pending}
  - &managedTests
    - {object: {status: {conditions: [&synced {type: Synced, status: "True"}, &available {type: Ready, status: "True"}]}}, health: Healthy}
    - {object: {status: {conditions: [*synced, {type: Ready, status: "False", reason: Creating}]}}, health: Progressing, reason: Creating}
    - {object: {status: {conditions: [*synced, {type: Ready, status: "False", reason: Unavailable}]}}, health: Degraded}
    - {object: {status: {conditions: [*available, {type: Synced, status: "False", reason: ReconcileError}]}}, health: Degraded}
    - {object: {metadata: {annotations: {crossplane.io/paused: "true"}}}, health: Suspended}
    - {object: {status: {conditions: [*synced]}}, health: Progressing}
    - {object: {kind: Function, status: {conditions: [{type: Installed, status: "True"}, {type: Healthy, status: "True"}]}}, health: Healthy}
    - {object: {kind: Provider, status: {conditions: [{type: Installed, status: "False", reason: UnpackingPackage}]}}, health: Progressing}
    - {object: {kind: ProviderRevision, status: {conditions: [{type: RuntimeHealthy, status: "False"}]}}, health: Degraded}
    - {object: {kind: ProviderRevision, spec: {desiredState: Inactive, revision: 1}}, health: Suspended}
    - {object: {kind: CompositeResourceDefinition, status: {conditions: [{type: Established, status: "True"}]}}, health: Healthy}
    - object: &new
        metadata: {creationTimestamp: "2026-01-31T12:00:00Z"}
        status: {conditions: [&unresolved {type: Synced, status: "False", reason: ReconcileError, message: "cannot resolve references: no VPC"}]}
      now: "2026-01-31T12:10:00Z"
      health: Progressing
    - {object: *new, now: "2026-01-31T12:31:00Z", health: Degraded, reason: ReconcileError}
    - {object: {<<: *new, status: {conditions: [*unresolved, *available]}}, now: "2026-01-31T12:10:00Z", health: Degraded}
    - {object: {<<: *new, status: {conditions: [{<<: *unresolved, message: access denied}]}}, now: "2026-01-31T12:01:00Z", health: Degraded}
    - object: &starting {kind: Provider, status: {conditions: [&noPod {type: Healthy, status: "False", message: package deployment is unavailable, lastTransitionTime: "2026-01-31T12:00:00Z"}]}}
      now: "2026-01-31T12:01:00Z"
      health: Progressing
    - {object: *starting, now: "2026-01-31T12:06:00Z", health: Degraded}
    - {object: {kind: Provider, status: {conditions: [{<<: *noPod, message: cannot parse package}]}}, now: "2026-01-31T12:01:00Z", health: Degraded}
  - &configuration [*failing, *terminating, {when: "true", health: Healthy, reason: Exists}]
  - &configurationTests
    - {object: {}, health: Healthy}
    - {object: {status: {conditions: [{type: Healthy, status: "False"}]}}, health: Degraded}
  - &providerKinds [ProviderConfig, ClusterProviderConfig, ProviderConfigUsage, ClusterProviderConfigUsage, StoreConfig]

rules:
  - {apiVersion: "*.crossplane.io/*", kind: "*", variables: *variables, checks: *managed, tests: *managedTests}
  - {apiVersion: "*.upbound.io/*", kind: "*", variables: *variables, checks: *managed, tests: *managedTests}

  # Configuration, which no controller makes ready.
  - {apiVersion: "*.crossplane.io/*", kind: *providerKinds, variables: *variables, checks: *configuration, tests: *configurationTests}
  - {apiVersion: "*.upbound.io/*", kind: *providerKinds, variables: *variables, checks: *configuration, tests: *configurationTests}
  - apiVersion: apiextensions.crossplane.io/*
    kind: [Composition, CompositionRevision, EnvironmentConfig]
    variables: *variables
    checks: *configuration
    tests: *configurationTests
  - apiVersion: pkg.crossplane.io/*
    kind: [ControllerConfig, DeploymentRuntimeConfig, ImageConfig, Lock]
    variables: *variables
    checks: *configuration
    tests: *configurationTests
