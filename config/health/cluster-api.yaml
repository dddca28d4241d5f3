# Cluster API and its providers. Up to v1beta1 a False condition has a severity; from v1beta2 it has none.

definitions:
  - &terminating {when: has(metadata.deletionTimestamp), health: Progressing, reason: Terminating}
  - &outdated {when: outdated(), health: Progressing, reason: GenerationNotObserved, message: the controller has not seen the latest spec}
  - &exists [*terminating, {when: "true", health: Healthy, reason: Exists}]
  - &existsTests [{object: {}, health: Healthy, reason: Exists}]
  - &paused
    when: >-
      !has(metadata.deletionTimestamp) && (spec.?paused.orValue(false) || condition('Paused').status == 'True' ||
      metadata.?annotations[?'cluster.x-k8s.io/paused'].hasValue())
    health: Suspended
    reason: Paused

rules:
  - &general
    apiVersion: cluster.x-k8s.io/*
    kind: "*"
    variables:
      phase: status.?phase.orValue('')
      summary: "condition(condition('Ready').status == 'False' || !has(condition('Available').type) ? 'Ready' : 'Available')"
      # Warning is also the severity of ordinary scaling, so there the reason decides.
      faults: >-
        status.?conditions.orValue([]).filter(c, c.?status.orValue('') == 'False' && (
          c.?severity.orValue('') == 'Error' || c.?type.orValue('') == 'HealthCheckSucceeded' || c.?severity.orValue('') != 'Info' &&
          c.?reason.orValue('').matches('Fail|Error|Invalid|Unhealthy|Unreachable|NotFound')))
      initialized: condition('ControlPlaneInitialized')
      everConnected: >-
        (initialized.status == 'True' || status.?initialization.controlPlaneInitialized.orValue(false)) &&
        condition('RemoteConnectionProbe').lastTransitionTime >= initialized.lastTransitionTime
      # Reasons that an ordinary start or deletion gives too: a new node is not ready, and a new cluster has no API server.
      ordinary: >-
        has(metadata.deletionTimestamp) ? ['NodeConditionsFailed', 'ProbeFailed', 'NodeNotFound'] :
        everConnected ? ['NodeConditionsFailed'] : ['NodeConditionsFailed', 'ProbeFailed']
      failures: faults.filter(c, !(c.?reason.orValue('').split(' ')[0] in ordinary))
      started: "initialized.status == 'True' ? initialized.lastTransitionTime : metadata.?creationTimestamp.orValue('')"
      # Adding machines makes these unavailable until the new ones have booted.
      pool: >-
        self.?kind.orValue('') in ['MachineDeployment', 'MachineSet', 'MachinePool'] || condition('WorkersAvailable').status == 'False' &&
        condition('ControlPlaneAvailable').status != 'False' && condition('InfrastructureReady').status != 'False'
      changes: >-
        ['RollingOut', 'ScalingUp', 'ScalingDown', 'Remediating', 'Updating', 'EKSControlPlaneCreating', 'EKSControlPlaneUpdating']
          .filter(name, condition(name).status == 'True')
      wasUp: >-
        phase == 'Running' || status.?initialization.controlPlaneInitialized.orValue(false) ||
        status.?initialization.provisioned.orValue(false) || status.?controlPlaneReady.orValue(false) || status.?ready.orValue(false)
      wanted: spec.?replicas.orValue(0)
    checks:
      - *paused
      - when: phase == 'Failed' || status.?failureReason.orValue('') != '' || status.?failureMessage.orValue('') != ''
        health: Degraded
        reason: Failed
        message: "{{ status.?failureMessage.orValue(summary.message) }}"
      # A mirrored reason ends in " @ Kind/name".
      - when: failures.first().hasValue()
        health: Degraded
        reason: "{{ failures[0].?reason.orValue('Failed').split(' ')[0] }}"
        message: "{{ failures[0].message }}"
      - when: condition('Deleting').status == 'True'
        health: Degraded
        reason: DeletionStuck
        message: "{{ condition('Deleting').message }}"
        from: timestamp(metadata.deletionTimestamp) + duration('1h')
      - {when: "has(metadata.deletionTimestamp) || phase in ['Deleting', 'Deleted']", health: Progressing, reason: Terminating}
      # Only ordinary reasons are left. A mirrored one is about a machine, which may be much newer than this object.
      - when: faults.first().hasValue()
        health: Degraded
        reason: "{{ faults[0].reason.split(' ')[0] }}"
        message: "{{ faults[0].reason == 'ProbeFailed' && summary.message != '' ? summary.message : faults[0].message }}"
        for: 30m
        since: "faults[0].reason.contains('@') ? faults[0].lastTransitionTime : started"
      - when: phase == 'Running' && condition('NodeHealthy').status == 'Unknown' && condition('NodeHealthy').reason in ['NodeConditionsFailed', 'NodeHealthyUnknown']
        health: Degraded
        reason: NodeStatusUnknown
        message: "{{ condition('NodeHealthy').message }}"
        for: 5m
        since: condition('NodeHealthy').lastTransitionTime
      # Provisioning and scaling have no deadline of their own.
      - when: summary.status == 'False' && summary.severity != 'Info' && !summary.reason.matches('^(Scaling|Rolling)')
        health: Degraded
        reason: Not{{ summary.type }}
        message: "{{ summary.message }}"
        from: "timestamp(summary.lastTransitionTime > started ? summary.lastTransitionTime : started) + duration('30m')"
      - *outdated
      # Provisioned is the last phase of a Cluster, but a Machine goes on to Running.
      - when: >-
          phase in ['Pending', 'Provisioning', 'Scaling', 'ScalingUp', 'ScalingDown', 'Updating'] ||
          phase == 'Provisioned' && self.?kind.orValue('') in ['Machine', 'MachinePool']
        health: Progressing
        reason: "{{ phase }}"
        message: "{{ summary.message }}"
      - {when: size(changes) > 0, health: Progressing, reason: "{{ changes[0] }}", message: "{{ condition(changes[0]).message }}"}
      - &booting
        when: summary.status == 'False'
        health: Progressing
        reason: Not{{ summary.type }}
        message: "{{ summary.message }}"
        until: timestamp(started) + duration('30m')
      - {<<: *booting, when: "summary.status == 'False' && pool", until: "timestamp(summary.lastTransitionTime) + duration('15m')"}
      - when: summary.status == 'False' && wasUp && summary.severity != 'Info' && !summary.reason.matches('^(Waiting|Scaling|Rolling)')
        health: Degraded
        reason: Not{{ summary.type }}
        message: "{{ summary.message }}"
      - {when: "summary.status in ['False', 'Unknown']", health: Progressing, reason: "Not{{ summary.type }}", message: "{{ summary.message }}"}
      - when: >-
          status.?readyReplicas.orValue(wanted) < wanted ||
          status.?upToDateReplicas.or(status.?updatedReplicas).orValue(wanted) < wanted
        health: Progressing
        reason: ReplicasNotReady
      - {when: "phase == 'Unknown'", health: Unknown, reason: PhaseUnknown}
      - {when: "!status.?ready.orValue(true)", health: Progressing, reason: NotReady}
      - when: >-
          summary.status == 'True' || wasUp || phase == 'Provisioned' || status.?initialization.dataSecretCreated.orValue(false) ||
          has(spec.replicas) && has(status.observedGeneration) && status.?readyReplicas.orValue(0) >= wanted || has(status.addressRef)
        health: Healthy
        reason: Ready
      - {when: "!status.?conditions[?0].hasValue()", health: Progressing, reason: Pending}
    otherwise: next
    tests:
      - {object: {apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, status: {phase: Provisioned, conditions: [{type: Ready, status: "True"}]}}, health: Healthy}
      - {object: {kind: Cluster, spec: {paused: true}}, health: Suspended}
      - {object: {kind: Machine, status: {phase: Provisioned}}, health: Progressing}
      - {object: {kind: Machine, status: {phase: Running, failureReason: UpdateError}}, health: Degraded}
      - object: {kind: Cluster, status: {conditions: [{type: Ready, status: "False", severity: Warning, reason: CloningFailed @ Machine/a}]}}
        health: Degraded
        reason: CloningFailed
      - name: v1beta2, before the control plane is up
        object: {apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, status: {phase: Provisioned, conditions: [&unavailable {type: Available, status: "False"}]}}
        health: Progressing
      - name: v1beta2, after it was up
        object: {apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, status: {initialization: {controlPlaneInitialized: true}, conditions: [*unavailable]}}
        health: Degraded
        reason: NotAvailable
      - name: no API server to probe yet
        object: &new
          kind: Cluster
          metadata: &created {creationTimestamp: &noon "2026-01-31T12:00:00Z"}
          status: {phase: Provisioning, conditions: [&probe {type: RemoteConnectionProbe, status: "False", reason: ProbeFailed, lastTransitionTime: *noon}]}
        now: &soon "2026-01-31T12:04:00Z"
        health: Progressing
      - {object: *new, now: &later "2026-01-31T13:01:00Z", health: Degraded, reason: ProbeFailed}
      - name: initialized, and not probed since
        object: {kind: Cluster, status: {conditions: [*probe, {type: ControlPlaneInitialized, status: "True", lastTransitionTime: *soon}]}}
        now: *soon
        health: Progressing
      - name: the connection is lost
        object: {kind: Cluster, status: {conditions: [*probe, {type: ControlPlaneInitialized, status: "True", lastTransitionTime: "2026-01-31T11:55:00Z"}]}}
        now: *soon
        health: Degraded
        reason: ProbeFailed
      - name: being deleted
        object: &deleted
          kind: Cluster
          metadata: {deletionTimestamp: *noon}
          status: {initialization: {controlPlaneInitialized: true}, conditions: [*probe, {type: Deleting, status: "True"}]}
        now: *soon
        health: Progressing
      - {object: *deleted, now: *later, health: Degraded, reason: DeletionStuck}
      - name: a node that has just joined
        object: {kind: Machine, metadata: *created, status: &joined {phase: Running, conditions: [{type: Ready, status: "False", lastTransitionTime: *noon}]}}
        now: *soon
        health: Progressing
      - {object: {kind: Machine, metadata: &old {creationTimestamp: "2025-01-01T00:00:00Z"}, status: *joined}, now: *soon, health: Degraded, reason: NotReady}
      - name: v1beta1, a node that has just joined
        object:
          kind: Machine
          metadata: *created
          status: &notReady {phase: Running, conditions: [{type: NodeHealthy, status: "False", severity: Warning, reason: NodeConditionsFailed, lastTransitionTime: *noon}]}
        now: *soon
        health: Progressing
      - {object: {kind: Machine, metadata: *old, status: *notReady}, now: *soon, health: Degraded, reason: NodeConditionsFailed}
      - name: v1beta1, an old set with a new machine
        object:
          kind: MachineSet
          metadata: *old
          status: {conditions: [{type: MachinesReady, status: "False", severity: Warning, reason: NodeConditionsFailed @ Machine/a, lastTransitionTime: *noon}]}
        now: *soon
        health: Progressing
      - name: a silent node
        object: &silent {kind: Machine, status: {phase: Running, conditions: [{type: NodeHealthy, status: Unknown, reason: NodeConditionsFailed, lastTransitionTime: *noon}]}}
        now: *soon
        health: Progressing
      - {object: *silent, now: *later, health: Degraded, reason: NodeStatusUnknown}
      - object: {kind: Machine, status: {phase: Provisioned, conditions: [{type: HealthCheckSucceeded, status: "False", reason: NodeStartupTimeout}]}}
        health: Degraded
        reason: NodeStartupTimeout
      - name: added workers are booting
        object: &grown {kind: MachineDeployment, metadata: *old, status: {phase: Running, conditions: [&short {type: Available, status: "False", lastTransitionTime: *noon}]}}
        now: *soon
        health: Progressing
      - {object: *grown, now: "2026-01-31T12:16:00Z", health: Degraded, reason: NotAvailable}
      - {object: &scaling {kind: MachineDeployment, status: {phase: ScalingUp, conditions: [*short]}}, now: *soon, health: Progressing, reason: ScalingUp}
      - {object: *scaling, now: *later, health: Degraded, reason: NotAvailable}
      - object: {kind: MachineDeployment, status: {phase: Running, conditions: [{type: Available, status: "True"}, {type: RollingOut, status: "True"}]}}
        health: Progressing
      - {object: {kind: MachineSet, spec: {replicas: 2}, status: {observedGeneration: 1, readyReplicas: 2}}, health: Healthy}
      - {object: {}, health: Progressing}

  - <<: *general
    apiVersion: "*.cluster.x-k8s.io/*"
    tests:
      - name: a control plane that scales up
        object:
          apiVersion: controlplane.cluster.x-k8s.io/v1beta1
          kind: KubeadmControlPlane
          status: {ready: true, conditions: [{type: Ready, status: "False", severity: Warning, reason: ScalingUp}]}
        health: Progressing
      - {object: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, kind: KubeadmConfig, status: {ready: true}}, health: Healthy}
      - {object: {kind: AWSMachine, status: {conditions: [{type: InstanceReady, status: "False", severity: Error}]}}, health: Degraded}

  - apiVersion: cluster.x-k8s.io/*
    kind: MachineHealthCheck
    variables:
      allowed: condition('RemediationAllowed')
      external: "[condition('ExternalRemediationTemplateAvailable'), condition('ExternalRemediationRequestAvailable')].filter(c, c.status == 'False')"
    checks:
      - *paused
      # Booting machines count against the limit too, but the message leaves them out of its count.
      - &blocked
        when: "allowed.status == 'False' && !allowed.message.contains('unhealthy: 0,')"
        health: Degraded
        reason: RemediationBlocked
        message: "{{ allowed.message }}"
      - {when: external.first().hasValue(), health: Degraded, reason: RemediationFailed, message: "{{ external[0].message }}"}
      - *terminating
      - {<<: *blocked, when: "allowed.status == 'False'", for: 30m, since: allowed.lastTransitionTime}
      # A machine is expected from its creation, and healthy only once it has a node.
      - when: status.?currentHealthy.orValue(0) < status.?expectedMachines.orValue(0)
        health: Degraded
        reason: UnhealthyMachines
        message: "{{ status.?currentHealthy.orValue(0) }} of {{ status.expectedMachines }} machines are healthy"
        for: 15m
        since: status_changed()
      - *outdated
      - {when: "has(status.expectedMachines) || has(status.observedGeneration)", health: Healthy, reason: MachinesHealthy}
    tests:
      - {object: {status: {expectedMachines: 2, currentHealthy: 2}}, health: Healthy}
      - {object: {metadata: *created, status: &oneShort {expectedMachines: 2, currentHealthy: 1}}, now: *soon, health: Progressing}
      - {object: {metadata: *created, status: *oneShort}, now: *later, health: Degraded, reason: UnhealthyMachines}
      - name: an old check whose count has just changed
        object: {metadata: {<<: *old, managedFields: [{manager: capi, operation: Update, subresource: status, time: *noon}]}, status: *oneShort}
        now: *soon
        health: Progressing
      - object: &allBooting {status: {conditions: [{type: RemediationAllowed, status: "False", message: "total: 3, unhealthy: 0, max: 1", lastTransitionTime: *noon}]}}
        now: *soon
        health: Progressing
      - {object: *allBooting, now: *later, health: Degraded, reason: RemediationBlocked}
      - object: {status: {conditions: [{type: RemediationAllowed, status: "False", message: "total: 3, unhealthy: 2, max: 1", lastTransitionTime: *noon}]}}
        now: *soon
        health: Degraded
      - {object: {status: {conditions: [{type: ExternalRemediationTemplateAvailable, status: "False"}]}}, health: Degraded, reason: RemediationFailed}

  - apiVersion: addons.cluster.x-k8s.io/*
    kind: ClusterResourceSet
    checks:
      - *paused
      - *terminating
      - *outdated
      # It also selects clusters that have no API server yet.
      - when: condition('ResourcesApplied').reason == 'RemoteClusterClientFailed'
        health: Degraded
        reason: RemoteClusterClientFailed
        message: "{{ condition('ResourcesApplied').message }}"
        for: 30m
        since: condition('ResourcesApplied').lastTransitionTime
    conditions: {ResourcesApplied: true}
    tests:
      - {object: {status: {conditions: [{type: ResourcesApplied, status: "True"}]}}, health: Healthy}
      - {object: {status: {conditions: [{type: ResourcesApplied, status: "False"}]}}, health: Degraded}
      - object: &unreached {status: {conditions: [{type: ResourcesApplied, status: "False", reason: RemoteClusterClientFailed, lastTransitionTime: *noon}]}}
        now: *soon
        health: Progressing
      - {object: *unreached, now: *later, health: Degraded}

  - apiVersion: cluster.x-k8s.io/*
    kind: ClusterClass
    variables:
      variables: "condition(has(condition('VariablesReady').type) ? 'VariablesReady' : 'VariablesReconciled')"
    checks:
      - *paused
      - {when: "variables.status == 'False'", health: Degraded, reason: VariablesNotReady, message: "{{ variables.message }}"}
      - *terminating
      - *outdated
    otherwise: Healthy
    tests:
      - {object: {}, health: Healthy}
      - {object: {status: {conditions: [{type: VariablesReconciled, status: "False"}]}}, health: Degraded}

  - {apiVersion: "*.cluster.x-k8s.io/*", kind: ["*Template", "*Identity", ClusterResourceSetBinding, IPAddress], checks: *exists, tests: *existsTests}
  - {apiVersion: cluster.x-k8s.io/*, kind: MachineDrainRule, checks: *exists, tests: *existsTests}
