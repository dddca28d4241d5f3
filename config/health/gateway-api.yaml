# Gateway API. Conditions sit on the object itself, and on each listener, parent or ancestor.

definitions:
  - &terminating {when: has(metadata.deletionTimestamp), health: Progressing, reason: Terminating}
  - &exists [*terminating, {when: "true", health: Healthy, reason: Exists}]
  - &existsTests [{object: {}, health: Healthy, reason: Exists}]
  - &failing
    when: failures.first().hasValue()
    health: Degraded
    reason: "{{ failures[0].?reason.orValue(failures[0].type) }}"
    message: "{{ failures[0].message }}"

rules:
  - apiVersion: gateway.networking.*/*
    kind: "*"
    variables:
      generation: metadata.?generation.orValue(0)
      holders: "[status] + status.?listeners.orValue([]) + status.?parents.orValue([]) + status.?ancestors.orValue([])"
      # A parent that the route no longer names can leave its old conditions behind.
      current: >-
        holders.map(holder,
          ['Accepted', 'ResolvedRefs', 'Conflicted', 'PartiallyInvalid', 'Programmed', 'Ready']
            .map(name, condition(holder.?conditions, name))
            .filter(c, has(c.type) && c.?observedGeneration.orValue(generation) >= generation))
      failed: >-
        current.map(conditions, conditions.filter(c,
          c.type in ['Conflicted', 'PartiallyInvalid'] ? c.status == 'True' :
          c.type in ['Accepted', 'ResolvedRefs'] ? c.status == 'False' && !(c.reason in ['Pending', 'Waiting', 'NotReconciled']) :
          c.status == 'False' && c.reason.matches('Invalid|NotValid|NoResources|NotUsable|Fail|Error')))
      failures: failed.filter(found, found.first().hasValue()).first().orValue([])
      unmet: >-
        current.map(conditions, conditions.filter(c, c.status != 'True' && !(c.type in ['Conflicted', 'PartiallyInvalid'])))
        .filter(found, found.first().hasValue()).first().orValue([])
      homeless: unmet.filter(c, c.reason == 'AddressNotAssigned')
    checks:
      # A new Gateway reports these until its own pods and Service exist.
      - <<: *failing
        when: >-
          failures.first().hasValue() && failed.all(found, found.all(c,
            c.reason == 'NoResources' || c.reason == 'AddressNotUsable' && c.message.matches('hostname .* not found')))
        until: timestamp(metadata.creationTimestamp) + duration('10m')
        health: Progressing
      - *failing
      - *terminating
      # A load balancer that is still being made looks the same as one that never will be.
      - when: homeless.first().hasValue()
        health: Degraded
        reason: AddressNotAssigned
        message: "{{ homeless[0].message }}"
        for: 15m
        since: homeless[0].lastTransitionTime
      - {when: unmet.first().hasValue(), health: Progressing, reason: "{{ unmet[0].?reason.orValue('Pending') }}", message: "{{ unmet[0].message }}"}
      - when: self.?kind.orValue('') == 'Gateway' && !current[0].exists(c, c.type in ['Programmed', 'Ready'])
        health: Progressing
        reason: Pending
        message: the latest spec is not programmed yet
      - {when: "current.exists(conditions, conditions.exists(c, c.status == 'True'))", health: Healthy, reason: Accepted}
      - {when: "true", health: Progressing, reason: Pending, message: no controller has accepted the latest spec}
    tests:
      - object: &gateway
          apiVersion: gateway.networking.k8s.io/v1
          kind: Gateway
          status: {conditions: &programmed [&accepted {type: Accepted, status: "True"}, {type: Programmed, status: "True"}]}
        health: Healthy
      - {object: {<<: *gateway, status: {conditions: [*accepted]}}, health: Progressing}
      - {object: {<<: *gateway, status: {conditions: [*accepted, {type: Programmed, status: "False", reason: AddressNotAssigned}]}}, health: Progressing}
      - {object: {<<: *gateway, status: {conditions: [*accepted, {type: Programmed, status: "False", reason: AddressNotUsable}]}}, health: Degraded}
      - object: &homeless {<<: *gateway, status: {conditions: [*accepted, {type: Programmed, status: "False", reason: AddressNotAssigned, lastTransitionTime: "2026-01-31T12:00:00Z"}]}}
        now: "2026-01-31T12:10:00Z"
        health: Progressing
      - {object: *homeless, now: "2026-01-31T12:16:00Z", health: Degraded, reason: AddressNotAssigned}
      - object: &new {<<: *gateway, metadata: {creationTimestamp: "2026-01-31T12:00:00Z"}, status: {conditions: &noPods [*accepted, {type: Programmed, status: "False", reason: NoResources}]}}
        now: "2026-01-31T12:01:00Z"
        health: Progressing
      - {object: *new, now: "2026-01-31T12:11:00Z", health: Degraded, reason: NoResources}
      - {object: {<<: *new, status: {conditions: *noPods, listeners: [{conditions: [{type: Conflicted, status: "True"}]}]}}, now: "2026-01-31T12:01:00Z", health: Degraded}
      - object: {<<: *gateway, status: {conditions: *programmed, listeners: [{conditions: [{type: Conflicted, status: "True", reason: HostnameConflict}]}]}}
        health: Degraded
        reason: HostnameConflict
      - {object: {kind: GatewayClass, status: {conditions: [{type: Accepted, status: Unknown}]}}, health: Progressing}
      - {object: {kind: TCPRoute, status: {parents: [{conditions: [*accepted]}]}}, health: Healthy}
      - name: one of two parents refuses the route
        object: {kind: HTTPRoute, status: {parents: [{conditions: [*accepted]}, {conditions: [{type: Accepted, status: false, reason: NotAllowedByListeners}]}]}}
        health: Degraded
      - name: a refusal of an older spec
        object: {kind: HTTPRoute, metadata: {generation: 5}, status: {parents: [{conditions: [{type: Accepted, status: "False", observedGeneration: 4}]}]}}
        health: Progressing
      - {object: {kind: BackendTLSPolicy, status: {ancestors: [{conditions: [*accepted, {type: ResolvedRefs, status: "False"}]}]}}, health: Degraded}
      - {object: {kind: HTTPRoute}, health: Progressing}

  - {apiVersion: gateway.networking.k8s.io/*, kind: ReferenceGrant, checks: *exists, tests: *existsTests}
