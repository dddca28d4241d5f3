# Karpenter and its providers' node classes. Drifted and Consolidatable are part of ordinary work.

definitions:
  - &ready {when: "condition('Ready').status == 'True'", health: Healthy, reason: Ready}
  - &waiting {when: "true", health: Progressing, reason: Reconciling, message: "{{ condition('Ready').message }}"}
  - &failing
    when: failures.first().hasValue()
    health: Degraded
    reason: "{{ failures[0].?reason.orValue(failures[0].type) }}"
    message: "{{ (causes + [failures[0]]).map(c, c.message).filter(m, m != '').join('; ') }}"

rules:
  - apiVersion: karpenter.*/*
    kind: "*"
    variables:
      # Before v1, a node that is still starting is False rather than Unknown.
      starting: >-
        condition('Initialized').status != 'True' && condition('Ready').reason in
          ['NodeNotFound', 'NodeNotReady', 'NotLaunched', 'StartupTaintsExist', 'KnownEphemeralTaintsExist', 'ResourceNotRegistered']
      # A pool is False while its node class is being resolved.
      resolving: condition('NodeClassReady').reason == 'NodeClassReadinessUnknown'
      # A launch that fails is retried, and stays Unknown.
      failures: >-
        [condition('Launched')].filter(c, c.status != 'True' && c.reason.matches('Fail|Error|Insufficient|Exceeded|Unauthorized')) +
        [condition('Ready')].filter(c, c.status == 'False' && !starting && !resolving) +
        [condition('NodeRegistrationHealthy'), condition('ValidationSucceeded')].filter(c, c.status == 'False')
      # Ready only names the conditions that hold the cause.
      causes: >-
        status.conditions.filter(c, c.?type.orValue('Ready') != 'Ready' && failures[0].message.contains(c.type + '=False')).map(c, condition(c.type))
    checks:
      - {when: "has(metadata.deletionTimestamp) || condition('InstanceTerminating').status == 'True'", health: Progressing, reason: Terminating}
      - *failing
      # Karpenter replaces a node that does not register, but waits for ever for one that does not initialize.
      - when: condition('Initialized').status in ['False', 'Unknown']
        from: timestamp(metadata.creationTimestamp) + duration('30m')
        health: Degraded
        reason: NotInitialized
        message: "{{ condition('Initialized').message }}"
      - {when: starting, health: Progressing, reason: Starting}
      - when: resolving
        health: Degraded
        reason: NodeClassReadinessUnknown
        message: "{{ condition('NodeClassReady').message }}"
        for: 5m
        since: condition('NodeClassReady').lastTransitionTime
      - when: has(metadata.generation) && condition('Ready').?observedGeneration.orValue(metadata.generation) < metadata.generation
        health: Progressing
        reason: GenerationNotObserved
      - *ready
      - {when: "condition('ValidationSucceeded').status == 'True' && self.?kind.orValue('') == 'NodeOverlay'", health: Healthy, reason: Valid}
      - when: "!has(status.conditions) && self.?kind.orValue('') in ['NodePool', 'EC2NodeClass'] && self.?apiVersion.orValue('').endsWith('/v1beta1')"
        health: Healthy
        reason: Exists
      - *waiting
    tests:
      - {object: {apiVersion: karpenter.sh/v1, kind: NodeClaim, status: {conditions: [{type: Ready, status: "True"}, {type: Drifted, status: "True"}]}}, health: Healthy}
      - {object: {kind: NodeClaim, status: {conditions: [{type: Launched, status: "True"}, {type: Ready, status: Unknown}]}}, health: Progressing}
      - {object: {kind: NodeClaim, status: {conditions: [{type: Launched, status: Unknown, reason: LaunchFailed}]}}, health: Degraded}
      - {object: {apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, status: {conditions: [{type: Ready, status: "False"}]}}, health: Degraded}
      - {name: v1beta1 has no conditions, object: {apiVersion: karpenter.sh/v1beta1, kind: NodePool}, health: Healthy}
      - {object: {apiVersion: karpenter.sh/v1, kind: NodePool}, health: Progressing}
      - object: &tainted
          kind: NodeClaim
          metadata: {creationTimestamp: "2026-01-31T12:00:00Z"}
          status: {conditions: [&taint {type: Initialized, status: "False", reason: StartupTaintsExist, message: a taint is left}, {<<: *taint, type: Ready}]}
        now: "2026-01-31T12:05:00Z"
        health: Progressing
        reason: Starting
      - {object: *tainted, now: "2026-01-31T12:31:00Z", health: Degraded, reason: NotInitialized, message: taint}
      - {object: {kind: NodeClaim, status: {conditions: [{type: Launched, status: "False", reason: LaunchFailed}, {type: Ready, status: "False", reason: NotLaunched}]}}, health: Degraded}
      - object: &resolving
          kind: NodePool
          status:
            conditions:
              - &summary {type: Ready, status: "False", reason: UnhealthyDependents, message: NodeClassReady=False}
              - {type: NodeClassReady, status: "False", reason: NodeClassReadinessUnknown, lastTransitionTime: "2026-01-31T12:00:00Z"}
        now: "2026-01-31T12:01:00Z"
        health: Progressing
      - {object: *resolving, now: "2026-01-31T12:06:00Z", health: Degraded}
      - object: {kind: NodePool, status: {conditions: [*summary, {type: NodeClassReady, status: "False", reason: NodeClassNotFound, message: no such class}]}}
        health: Degraded
        reason: UnhealthyDependents
        message: no such class
