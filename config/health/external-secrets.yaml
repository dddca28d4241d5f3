# External Secrets Operator.

definitions:
  - &terminating {when: has(metadata.deletionTimestamp), health: Progressing, reason: Terminating}
  - &exists [*terminating, {when: "true", health: Healthy, reason: Exists}]
  - &existsTests [{object: {}, health: Healthy, reason: Exists}]
  - &notReady
    when: condition('Ready').status == 'False'
    health: Degraded
    reason: "{{ condition('Ready').?reason.orValue('NotReady') }}"
    message: "{{ condition('Ready').message }}"
  - &ready {when: "condition('Ready').status == 'True'", health: Healthy, reason: Ready}
  - &waiting {when: "true", health: Progressing, reason: Reconciling, message: "{{ condition('Ready').message }}"}

rules:
  - apiVersion: external-secrets.io/*
    kind: "*"
    checks:
      - *notReady
      - *terminating
      # With creationPolicy Merge and no Secret to merge into, Ready is True though nothing is written.
      - {<<: *notReady, when: "condition('Ready').reason == 'SecretMissing'", for: 10m, since: "condition('Ready').lastTransitionTime"}
      - {when: "condition('Ready').reason == 'ValidationUnknown'", health: Unknown, reason: ValidationUnknown, message: "{{ condition('Ready').message }}"}
      - *ready
      - *waiting
    tests:
      - {object: {kind: SecretStore, status: {conditions: [{type: Ready, status: "True", reason: Valid}]}}, health: Healthy}
      - {object: {kind: ExternalSecret, status: {conditions: [{type: Ready, status: "False", reason: SecretSyncedError}]}}, health: Degraded}
      - {object: {kind: PushSecret}, health: Progressing}
      - {object: &noTarget {kind: ExternalSecret, status: {conditions: [{type: Ready, status: "True", reason: SecretMissing, lastTransitionTime: "2026-01-31T12:00:00Z"}]}}, now: "2026-01-31T12:01:00Z", health: Progressing}
      - {object: *noTarget, now: "2026-01-31T12:11:00Z", health: Degraded, reason: SecretMissing}

  - apiVersion: external-secrets.io/*
    kind: [ClusterExternalSecret, ClusterPushSecret]
    variables:
      # Older versions append a condition for each state that they enter.
      state: status.?conditions.orValue([]).filter(c, c.?status.orValue('') == 'True').last().?type.orValue('')
    checks:
      - when: status.?failedNamespaces[?0].hasValue() || state in ['NotReady', 'PartiallyReady']
        health: Degraded
        reason: NamespacesFailed
        message: "{{ status.?failedNamespaces[?0].hasValue() ? status.failedNamespaces[0].namespace + ': ' + status.failedNamespaces[0].?reason.orValue('') : condition(state).message }}"
      - {when: "state == 'Ready' && !has(metadata.deletionTimestamp)", health: Healthy, reason: Ready}
      - *notReady
      - *terminating
      - *waiting
    tests:
      - {object: {status: {conditions: [{type: NotReady, status: "True"}, {type: Ready, status: "True"}]}}, health: Healthy}
      - {object: {status: {conditions: [{type: Ready, status: "True"}, {type: NotReady, status: "True"}]}}, health: Degraded}
      - {object: {status: {failedNamespaces: [{namespace: shop, reason: forbidden}]}}, health: Degraded, message: shop}

  - {apiVersion: generators.external-secrets.io/*, kind: "*", checks: *exists, tests: *existsTests}
