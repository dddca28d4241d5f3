# Strimzi. It reports a state by adding a condition of that name.

definitions:
  - &terminating {when: has(metadata.deletionTimestamp), health: Progressing, reason: Terminating}
  - &outdated {when: outdated(), health: Progressing, reason: GenerationNotObserved, message: the controller has not seen the latest spec}
  - &notReady
    when: condition('Ready').status == 'False'
    health: Degraded
    reason: "{{ condition('Ready').?reason.orValue('NotReady') }}"
    message: "{{ condition('Ready').message }}"
  - &ready {when: "condition('Ready').status == 'True'", health: Healthy, reason: Ready}
  - &paused {when: "condition('ReconciliationPaused').status == 'True' && !has(metadata.deletionTimestamp)", health: Suspended, reason: ReconciliationPaused}
  - &failed
    when: condition('NotReady').status == 'True' && condition('NotReady').reason != 'Creating'
    health: Degraded
    reason: "{{ condition('NotReady').?reason.orValue('NotReady') }}"
    message: "{{ condition('NotReady').message }}"
  - &waiting {when: "true", health: Progressing, reason: Reconciling, message: "{{ condition('NotReady').message }}"}

rules:
  - apiVersion: "*.strimzi.io/*"
    kind: "*"
    checks: [*paused, *failed, *notReady, *terminating, *outdated, *ready, *waiting]
    tests:
      - {object: {kind: Kafka, status: {conditions: [{type: Warning, status: "True"}, {type: Ready, status: "True"}]}}, health: Healthy}
      - {object: {kind: Kafka, status: {conditions: [{type: NotReady, status: "True", reason: Creating}]}}, health: Progressing}
      - {object: {kind: KafkaUser, status: {conditions: [{type: NotReady, status: "True", reason: InvalidResourceException}]}}, health: Degraded}
      - {object: {kind: KafkaTopic, status: {conditions: [{type: Ready, status: "False", reason: NotSupported}]}}, health: Degraded}
      - {object: {kind: KafkaConnect, status: {conditions: [{type: ReconciliationPaused, status: "True"}]}}, health: Suspended}

  - apiVersion: kafka.strimzi.io/*
    kind: [KafkaConnector, KafkaMirrorMaker2]
    variables:
      state: status.?connectorStatus.connector.state.orValue('')
      # Ready can stay True while a connector or one of its tasks has failed.
      broken: >-
        status.?connectors.orValue([status.?connectorStatus.orValue({})])
          .map(c, [c.?connector.orValue({})] + c.?tasks.orValue([])).flatten().filter(part, part.?state.orValue('') == 'FAILED')
    checks:
      - *paused
      - when: broken.first().hasValue()
        health: Degraded
        reason: ConnectorFailed
        message: "{{ has(broken[0].trace) ? broken[0].trace.split('\\n')[0] : condition('NotReady').message }}"
      - *failed
      - *notReady
      - *terminating
      - {when: "state in ['PAUSED', 'STOPPED']", health: Suspended, reason: Paused}
      - *outdated
      - *ready
      - *waiting
    tests:
      - {object: {status: {conditions: [{type: Ready, status: "True"}], connectorStatus: {connector: {state: RUNNING}}}}, health: Healthy}
      - {object: {status: {conditions: [{type: Ready, status: "True"}], connectorStatus: {tasks: [{state: FAILED}]}}}, health: Degraded}
      - {object: {status: {connectorStatus: {connector: {state: STOPPED}}}}, health: Suspended}
      - object: {kind: KafkaMirrorMaker2, status: {conditions: &up [{type: Ready, status: "True"}], connectors: [&running {connector: {state: RUNNING}}]}}
        health: Healthy
      - object: {kind: KafkaMirrorMaker2, status: {conditions: *up, connectors: [*running, {tasks: [{state: FAILED, trace: "no such broker\n\tat Main"}]}]}}
        health: Degraded
        reason: ConnectorFailed
        message: no such broker

  - apiVersion: kafka.strimzi.io/*
    kind: KafkaRebalance
    checks:
      - *paused
      - *failed
      - *terminating
      - {when: "metadata.?annotations[?'strimzi.io/rebalance-template'].orValue('') == 'true'", health: Healthy, reason: Exists}
      - {when: "condition('ProposalReady').status == 'True'", health: Suspended, reason: AwaitingApproval}
      - {when: "condition('Stopped').status == 'True'", health: Suspended, reason: Stopped}
      - *ready
      - *waiting
    tests:
      - {object: {status: {conditions: [{type: ProposalReady, status: "True"}]}}, health: Suspended}
      - {object: {status: {conditions: [{type: Rebalancing, status: "True"}]}}, health: Progressing}

  # Its Kafka reports readiness for it.
  - apiVersion: kafka.strimzi.io/*
    kind: KafkaNodePool
    checks: [*failed, *terminating, *outdated, {when: "has(status.observedGeneration) || has(status.nodeIds)", health: Healthy, reason: Reconciled}, *ready, *waiting]
    tests:
      - {object: {status: {observedGeneration: 1, nodeIds: [0]}}, health: Healthy}

  - apiVersion: core.strimzi.io/*
    kind: StrimziPodSet
    checks:
      - {when: "condition('Error').status == 'True'", health: Degraded, reason: Error, message: "{{ condition('Error').message }}"}
      - *terminating
      - *outdated
      # Its status holds no time, and changes with each pod of a rolling update.
      - when: status.?readyPods.orValue(0) < status.?pods.orValue(0)
        health: Degraded
        reason: PodsNotReady
        message: "{{ status.?readyPods.orValue(0) }} of {{ status.pods }} pods are ready"
        for: 15m
        since: "status_changed() != '' ? status_changed() : null"
      - when: has(status.pods) && status.?readyPods.orValue(0) >= status.pods && status.?currentPods.orValue(0) >= status.pods
        health: Healthy
        reason: Ready
      - *waiting
    tests:
      - {object: {status: {pods: 3, readyPods: 3, currentPods: 3}}, health: Healthy}
      - {object: {status: &short {pods: 3, readyPods: 2, currentPods: 3}}, health: Progressing}
      - object: {metadata: {managedFields: [{manager: strimzi, operation: Update, subresource: status, time: "2026-01-31T12:00:00Z"}]}, status: *short}
        now: "2026-01-31T12:16:00Z"
        health: Degraded
        reason: PodsNotReady
