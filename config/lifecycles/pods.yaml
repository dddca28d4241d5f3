lifecycles:
  - name: startup
    apiVersion: v1
    kind: Pod
    variables:
      sidecar_specs: spec.?initContainers.orValue([]).filter(c, c.?restartPolicy.orValue('') == 'Always')
      sidecars: sidecar_specs.map(c, c.name)
      started: status.containerStatuses.map(c, c.?state.?running.?startedAt.or(c.?state.?terminated.?startedAt).value()).sort().last().value()
    # A gated pod waits on purpose, and can't time out meanwhile.
    start: {when: "condition('PodScheduled').reason != 'SchedulingGated'", at: metadata.creationTimestamp}
    # Ready turned False after a container had started, so the pod has been Ready before.
    skip_when: >-
      condition('Ready').status == 'False' && status.phase == 'Running' && status.containerStatuses.exists(c,
      c.?lastState.?terminated.?startedAt.or(c.?state.?running.?startedAt).orValue('~') < condition('Ready').lastTransitionTime)
    end:
      - {condition: Ready}
      # A short pod can finish before it is ever seen Ready. Its startup ended when its containers ran.
      - {phase: Succeeded, at: started}
    failure: {phase: Failed}
    reason: >-
      {{ status.?reason.orValue(condition('PodScheduled').status == 'False' ? condition('PodScheduled').reason : '') }}
      {{ (status.?initContainerStatuses.orValue([]) + status.?containerStatuses.orValue([]))
      .filter(c, !(c.name in sidecars) || c.?state.?terminated.?exitCode.orValue(0) != 143)
      .map(c, 'container ' + c.name + ': ' + (c.?lastState.?terminated.?reason.orValue('') == 'OOMKilled' ? 'OOMKilled' :
        c.?state.?waiting.?reason.or(c.?state.?terminated.?reason).orValue(
          c.?state.?running.hasValue() && !c.?ready.orValue(true) ? 'NotReady' : 'Completed')))
      .filter(text, !text.endsWith(': Completed') && !text.endsWith(': PodInitializing')) }}
    parent:
      # The pods of a DaemonSet and of a StatefulSet carry their revision.
      occurrence: &revision >-
        metadata.?labels[?'pod-template-generation'].or(metadata.?labels[?'controller-revision-hash']).orValue('')
    stages:
      - name: schedule
        end: {condition: PodScheduled}
        events: [FailedScheduling, Scheduled, Preempted, TriggeredScaleUp, NotTriggerScaleUp, Nominated]
      - name: initialize
        end: {condition: Initialized}
        steps:
          stage: init_container
          each: status.?initContainerStatuses.orValue([])
          name: item.name
          started: item.?state.?running.?startedAt.or(item.?state.?terminated.?startedAt).orValue('')
          # A sidecar keeps running. It holds up the next container until it has started, which may take a probe.
          finished: >-
            !(item.name in sidecars) ?
              (item.?state.?terminated.?exitCode.orValue(1) == 0 ? item.state.terminated.?finishedAt.orValue('') : '') :
            !item.?started.orValue(false) ? '' :
            sidecar_specs.exists(c, c.name == item.name && has(c.startupProbe)) ? true :
            item.?state.?running.?startedAt.orValue('')
      - name: start
    parts:
      # The kubelet may report its sandbox only after the first container has started, so Events are more exact.
      - name: sandbox
        start: {condition: PodScheduled, when: "has(condition('PodReadyToStartContainers').type)"}
        end: {condition: PodReadyToStartContainers}
        end_events: [Pulling, Pulled]
      - {name: image_pull, start_events: [Pulling], end_events: [Pulled]}
      - name: container_start
        start:
          condition: Initialized
          when: condition('PodReadyToStartContainers').status == 'True'
          at: "[condition('Initialized').lastTransitionTime, condition('PodReadyToStartContainers').lastTransitionTime].sort().last()"
        end: {when: "started != ''", at: started}
        start_events: [Pulled]
        end_events: [Started]

  - name: termination
    apiVersion: v1
    kind: Pod
    start: deletion
    end: removal
    reason: "{{ has(metadata.finalizers) ? 'finalizers ' + metadata.finalizers.join(', ') : '' }}"
    timeout: 1h

  # A run of a container that began during its owner's rollout, and ended in an error.
  - name: crash
    apiVersion: v1
    kind: Pod
    variables:
      policy: spec.?restartPolicy.orValue('Always')
      crashed: >-
        (status.?initContainerStatuses.orValue([]) + status.?containerStatuses.orValue([])).filter(c,
        c.?state.?terminated.or(c.?lastState.?terminated).?exitCode.orValue(0) != 0)
      last: crashed.map(c, c.state.?terminated.or(c.?lastState.?terminated).value().finishedAt).sort().last().value()
      container: crashed.filter(c, c.state.?terminated.or(c.?lastState.?terminated).value().finishedAt == last)[0]
      exit: container.state.?terminated.or(container.?lastState.?terminated).value()
    occurrence: "crashed.first().hasValue() ? container.name + ' ' + last : ''"
    # A container that could not be started has the epoch for its start.
    start: {when: "true", at: "exit.?startedAt.orValue('') > '1971' ? exit.startedAt : last"}
    # The end of a pod stops its containers with an error, and is no crash. Its startup or its Job tells of that.
    skip_when: >-
      !has(metadata.ownerReferences) || has(metadata.deletionTimestamp) || status.phase in ['Succeeded', 'Failed'] ||
      policy == 'Never' || policy == 'OnFailure' && exit.exitCode == 143 ||
      timestamp(last) - timestamp(metadata.creationTimestamp) > duration('15m')
    failure: {when: "true", at: last}
    reason: "container {{ container.name }}: {{ exit.reason }}, exit code {{ exit.exitCode }}"
    parent: {occurrence: *revision, required: true}
