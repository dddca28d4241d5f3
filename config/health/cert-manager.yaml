# cert-manager.

definitions:
  - &terminating {when: has(metadata.deletionTimestamp), health: Progressing, reason: Terminating}
  - &notReady
    when: condition('Ready').status == 'False'
    health: Degraded
    reason: "{{ condition('Ready').?reason.orValue('NotReady') }}"
    message: "{{ condition('Ready').message }}"
  - &ready {when: "condition('Ready').status == 'True'", health: Healthy, reason: Ready}
  - &waiting {when: "true", health: Progressing, reason: Reconciling, message: "{{ condition('Ready').message }}"}
  - &outdated
    when: has(metadata.generation) && condition('Ready').?observedGeneration.orValue(metadata.generation) < metadata.generation
    health: Progressing
    reason: GenerationNotObserved
    message: the controller has not seen the latest spec

rules:
  - apiVersion: cert-manager.io/*
    kind: Certificate
    variables:
      ready: condition('Ready')
      issuing: condition('Issuing')
      # Undoing a bad edit leaves its failure behind on a good certificate.
      undone: >-
        ready.status == 'True' && has(status.renewalTime) && has(issuing.observedGeneration) &&
        issuing.observedGeneration < ready.?observedGeneration.orValue(0)
    checks:
      # Ready stays True past the end if the controller has stopped.
      - when: has(status.notAfter)
        from: status.notAfter
        health: Degraded
        reason: Expired
        message: "expired at {{ status.notAfter }}{{ issuing.message == '' ? '' : ': ' + issuing.message }}"
      # A renewal that fails counts while the old certificate is still valid: that is the time to act.
      # An approver that denies a request may give any text as the reason.
      - when: issuing.status == 'False' && (has(status.lastFailureTime) || !(issuing.reason in ['', 'Issued'])) && !undone
        health: Degraded
        reason: "{{ issuing.reason in ['', 'Failed'] ? 'Failed' : issuing.reason == 'InvalidRequest' ? 'InvalidRequest' : 'Denied' }}"
        message: "{{ issuing.message }}{{ issuing.reason in ['', 'Failed', 'InvalidRequest', 'Denied'] ? '' : ' (' + issuing.reason + ')' }}"
      - {when: "ready.status == 'False' && ready.reason == 'Expired'", health: Degraded, reason: Expired, message: "{{ ready.message }}"}
      - *terminating
      # Only success clears lastFailureTime.
      - when: issuing.status == 'True' && has(status.lastFailureTime)
        health: Degraded
        reason: Failed
        message: "trying again after the failure at {{ status.lastFailureTime }}: {{ issuing.message }}"
      # A request that stays pending never counts as a failure.
      - when: has(status.notAfter)
        from: "timestamp(issuing.status == 'True' && has(issuing.lastTransitionTime) ? issuing.lastTransitionTime : status.renewalTime) + duration('1h')"
        health: Degraded
        reason: RenewalOverdue
        message: "not renewed, and expires at {{ status.notAfter }}{{ issuing.message == '' ? '' : ': ' + issuing.message }}"
      - when: issuing.status == 'True' || ready.status == 'False' && ready.reason in ['InProgress', 'Pending']
        health: Progressing
        reason: Issuing
        message: "{{ issuing.message }}"
      # Separate controllers write Ready and Issuing, so these show alone just before and after an issuance.
      - <<: *notReady
        when: ready.status == 'False' && ready.reason in ['DoesNotExist', 'MissingData', 'RequestChanged', 'SecretMismatch', 'IncorrectIssuer']
        for: 5m
        since: status_changed()
      - *notReady
      - *outdated
      - *ready
      - *waiting
    tests:
      - {object: {status: {conditions: [{type: Ready, status: "True"}]}}, health: Healthy}
      - {object: {status: {conditions: [{type: Ready, status: "False"}, {type: Issuing, status: "True"}]}}, health: Progressing}
      - {object: {status: {conditions: [{type: Ready, status: "True"}, {type: Issuing, status: "False", reason: Failed}]}}, health: Degraded}
      - {object: {status: {conditions: [{type: Ready, status: "False", reason: Expired}, {type: Issuing, status: "True"}]}}, health: Degraded}
      - {object: {metadata: {generation: 2}, status: {conditions: [{type: Ready, status: "True", observedGeneration: 1}]}}, health: Progressing}
      - object: &valid {status: &dates {renewalTime: "2026-01-31T12:00:00Z", notAfter: "2026-01-31T18:00:00Z", conditions: [&issued {type: Ready, status: "True", observedGeneration: 2}]}}
        now: "2026-01-31T12:30:00Z"
        health: Healthy
      - {object: *valid, now: "2026-01-31T13:01:00Z", health: Degraded, reason: RenewalOverdue}
      - {object: *valid, now: "2026-01-31T18:01:00Z", health: Degraded, reason: Expired}
      - {object: &renewing {status: {<<: *dates, conditions: [*issued, &issuing {type: Issuing, status: "True", lastTransitionTime: "2026-01-31T14:00:00Z"}]}}, now: "2026-01-31T14:30:00Z", health: Progressing}
      - {object: *renewing, now: "2026-01-31T15:01:00Z", health: Degraded, reason: RenewalOverdue}
      - {object: {status: {lastFailureTime: "2026-01-31T13:00:00Z", conditions: [*issued, *issuing]}}, now: "2026-01-31T14:01:00Z", health: Degraded, reason: Failed}
      - {object: {status: {conditions: [*issued, &denied {type: Issuing, status: "False", reason: ask the PKI team}]}}, health: Degraded, reason: Denied, message: PKI team}
      - {object: {status: {conditions: [*issued, {<<: *denied, reason: Issued}]}}, health: Healthy}
      - {name: a bad edit was undone, object: &undone {status: {<<: *dates, conditions: [*issued, {<<: *denied, observedGeneration: 1}]}}, now: "2026-01-31T11:00:00Z", health: Healthy}
      - {object: *undone, now: "2026-01-31T13:01:00Z", health: Degraded}
      - {object: &edited {status: {conditions: [{type: Ready, status: "False", reason: RequestChanged, lastTransitionTime: "2026-01-31T12:00:00Z"}]}}, now: "2026-01-31T12:01:00Z", health: Progressing}
      - {object: *edited, now: "2026-01-31T12:06:00Z", health: Degraded, reason: RequestChanged}

  - apiVersion: cert-manager.io/*
    kind: CertificateRequest
    variables:
      failures: >-
        [condition('Denied'), condition('InvalidRequest')].filter(c, c.status == 'True') +
        [condition('Ready')].filter(c, c.status == 'False' && c.reason in ['Failed', 'Denied'])
    checks:
      # The reason of Denied or InvalidRequest may be any text.
      - when: failures.first().hasValue()
        health: Degraded
        reason: "{{ failures[0].type == 'Ready' ? failures[0].reason : failures[0].type }}"
        message: "{{ failures[0].message }}"
      - *terminating
      - *ready
      # A missing or broken issuer leaves a request pending for ever.
      - when: condition('Ready').status == 'False'
        from: timestamp(condition('Ready').lastTransitionTime) + duration('1h')
        health: Degraded
        reason: Stuck
        message: "{{ condition('Ready').message }}"
      - *waiting
    tests:
      - {object: {status: {conditions: [{type: Ready, status: "True"}]}}, health: Healthy}
      - {object: {status: {conditions: [{type: Ready, status: "False", reason: Pending}]}}, health: Progressing}
      - {object: {status: {conditions: [{type: Denied, status: "True", reason: ask the PKI team}]}}, health: Degraded, reason: Denied}
      - {object: &pending {status: {conditions: [{type: Ready, status: "False", reason: Pending, message: no issuer, lastTransitionTime: "2026-01-31T12:00:00Z"}]}}, now: "2026-01-31T12:30:00Z", health: Progressing}
      - {object: *pending, now: "2026-01-31T13:01:00Z", health: Degraded, reason: Stuck, message: no issuer}

  - apiVersion: cert-manager.io/*
    kind: [Issuer, ClusterIssuer]
    checks:
      # A CA issuer is often created together with the Certificate that makes its Secret.
      - <<: *waiting
        when: condition('Ready').reason == 'ErrGetKeyPair' && condition('Ready').message.contains('not found')
        until: timestamp(metadata.creationTimestamp) + duration('2m')
      - *notReady
      - *terminating
      - *outdated
      - *ready
      - *waiting
    tests:
      - {object: {status: {conditions: [{type: Ready, status: "True"}]}}, health: Healthy}
      - {object: {status: {conditions: [{type: Ready, status: "False", reason: ErrGetKeyPair}]}}, health: Degraded, reason: ErrGetKeyPair}
      - object: &new {metadata: {creationTimestamp: "2026-01-31T12:00:00Z"}, status: {conditions: [{type: Ready, status: "False", reason: ErrGetKeyPair, message: secret not found}]}}
        now: "2026-01-31T12:01:00Z"
        health: Progressing
      - {object: *new, now: "2026-01-31T12:03:00Z", health: Degraded}

  - apiVersion: acme.cert-manager.io/*
    kind: [Order, Challenge]
    variables: {state: "status.?state.orValue('')"}
    checks:
      # status.reason is a sentence.
      - {when: "state in ['invalid', 'errored', 'expired']", health: Degraded, reason: Failed, message: "{{ state }}: {{ status.reason }}"}
      - *terminating
      - {when: "state == 'valid'", health: Healthy, reason: Valid}
      # A challenge that cannot be presented, or fails its self check, is retried for ever.
      - when: status.?reason.orValue('') != ''
        from: timestamp(metadata.creationTimestamp) + duration('1h')
        health: Degraded
        reason: Stuck
        message: "{{ status.reason }}"
      - {when: "true", health: Progressing, reason: Pending, message: "{{ status.reason }}"}
    tests:
      - {object: {status: {state: valid}}, health: Healthy}
      - {object: {status: {state: ready}}, health: Progressing}
      - {object: {kind: Challenge, status: {state: invalid}}, health: Degraded}
      - {object: &unseen {kind: Challenge, metadata: {creationTimestamp: "2026-01-31T12:00:00Z"}, status: {state: pending, reason: no TXT record}}, now: "2026-01-31T12:30:00Z", health: Progressing}
      - {object: *unseen, now: "2026-01-31T13:01:00Z", health: Degraded, reason: Stuck, message: TXT}
