# Objects that are easy to misjudge, with model-labelled verdicts, any one of which is right.
# `now-20s` and `now+30d` stand for times.

- name: node-read-only-disk
  why: The kubelet still says Ready, but the problem detector has seen the disk turn read-only.
  health: [Degraded]
  says: Filesystem
  object:
    apiVersion: v1
    kind: Node
    metadata: {name: rack-a-3}
    status:
      conditions:
        - {type: KernelDeadlock, status: "False", reason: KernelHasNoDeadlock, lastTransitionTime: "2025-02-01T08:00:00Z"}
        - {type: ReadonlyFilesystem, status: "True", reason: FilesystemIsReadOnly, lastTransitionTime: "2025-06-01T08:00:00Z"}
        - {type: Ready, status: "True", reason: KubeletReady, lastTransitionTime: "2025-02-01T08:00:00Z"}

- name: cronjob-failing-while-a-run-is-active
  why: It runs every minute, was never suspended and has not succeeded for months, which one more attempt does not undo.
  health: [Degraded]
  object:
    apiVersion: batch/v1
    kind: CronJob
    metadata: {name: tally, namespace: shop, generation: 1, creationTimestamp: "2025-02-01T08:00:00Z"}
    spec: {schedule: "* * * * *"}
    status: {active: [{kind: Job, name: tally-9}], lastScheduleTime: now-20s, lastSuccessfulTime: "2025-03-01T08:00:09Z"}

- name: hpa-metrics-blip
  why: New pods have no metrics for their first moments, so this happens in ordinary rollouts.
  health: [Progressing, Healthy]
  object:
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: cart, namespace: shop, creationTimestamp: "2025-02-01T08:00:00Z"}
    status:
      conditions:
        - {type: AbleToScale, status: "True", reason: SucceededGetScale, lastTransitionTime: "2025-02-01T08:00:15Z"}
        - {type: ScalingActive, status: "False", reason: FailedGetResourceMetric, message: no cpu samples yet, lastTransitionTime: now-20s}

- name: scaledobject-metrics-blip
  why: KEDA mirrors its autoscaler's short lack of metrics, here for a workload that has only just started.
  health: [Progressing, Healthy]
  object:
    apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {name: cart, namespace: shop, creationTimestamp: now-70s}
    status:
      conditions:
        - {type: Ready, status: "False", reason: HPAMetricsUnavailable, message: "FailedGetResourceMetric: no cpu samples yet"}
        - {type: Active, status: "True", reason: ScalerActive}
        - {type: Fallback, status: "False", reason: NoFallbackFound}

- name: pod-main-killed-helper-lives
  why: The main container ran out of memory and will never restart, while a helper keeps the pod Running.
  health: [Degraded]
  says: OOMKilled
  object:
    apiVersion: v1
    kind: Pod
    metadata: {name: render-1, namespace: shop}
    spec: {restartPolicy: Never}
    status:
      phase: Running
      conditions: [{type: Ready, status: "False", reason: ContainersNotReady, lastTransitionTime: "2025-06-01T08:05:00Z"}]
      containerStatuses:
        - {name: main, ready: false, restartCount: 0, state: {terminated: {exitCode: 137, reason: OOMKilled, finishedAt: "2025-06-01T08:05:00Z"}}}
        - {name: helper, ready: true, restartCount: 0, state: {running: {startedAt: "2025-06-01T08:00:00Z"}}}

- name: deployment-down-after-its-rollout
  why: The progress deadline does not apply once a rollout has finished, so nothing else will ever flag this outage.
  health: [Degraded]
  object:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: cart, namespace: shop, generation: 4}
    spec: {replicas: 2, progressDeadlineSeconds: 600}
    status:
      observedGeneration: 4
      replicas: 2
      updatedReplicas: 2
      unavailableReplicas: 2
      conditions:
        - {type: Progressing, status: "True", reason: NewReplicaSetAvailable, lastTransitionTime: "2025-02-01T08:00:00Z", lastUpdateTime: "2025-05-01T08:00:00Z"}
        - {type: Available, status: "False", reason: MinimumReplicasUnavailable, lastTransitionTime: "2025-06-01T08:00:00Z", lastUpdateTime: "2025-06-01T08:00:00Z"}

- name: pod-crash-loop-out-of-memory
  why: The pod records why it crashes, and that is the first thing its owner needs to know.
  health: [Degraded]
  says: OOMKilled
  object:
    apiVersion: v1
    kind: Pod
    metadata: {name: cart-1, namespace: shop}
    status:
      phase: Running
      conditions: [{type: Ready, status: "False", reason: ContainersNotReady, lastTransitionTime: "2025-06-01T08:00:00Z"}]
      containerStatuses:
        - name: app
          ready: false
          restartCount: 9
          state: {waiting: {reason: CrashLoopBackOff}}
          lastState: {terminated: {exitCode: 137, reason: OOMKilled, finishedAt: now-20s}}

- name: certificate-expired-but-ready
  why: The certificate is past its end, whatever a controller that has stopped last wrote about it.
  health: [Degraded]
  object:
    apiVersion: cert-manager.io/v1
    kind: Certificate
    metadata: {name: storefront, namespace: shop, generation: 1}
    status:
      renewalTime: "2025-04-02T08:00:00Z"
      notAfter: "2025-05-02T08:00:00Z"
      conditions: [{type: Ready, status: "True", reason: Ready, observedGeneration: 1, lastTransitionTime: "2025-02-01T08:00:00Z"}]

- name: certificate-renewal-denied
  why: A denied renewal carries the approver's own reason, which can be any text.
  health: [Degraded]
  object:
    apiVersion: cert-manager.io/v1
    kind: Certificate
    metadata: {name: storefront, namespace: shop, generation: 1}
    status:
      notAfter: now+20d
      failedIssuanceAttempts: 4
      lastFailureTime: now-1d
      conditions:
        - {type: Ready, status: "True", reason: Ready, observedGeneration: 1, lastTransitionTime: "2025-02-01T08:00:00Z"}
        - {type: Issuing, status: "False", reason: approver.example.test, message: no policy allows this name, observedGeneration: 1, lastTransitionTime: now-1d}

- name: cluster-api-cluster-provisioning
  why: Every new v1beta2 Cluster fails its connection probe until there is an API server to reach.
  health: [Progressing]
  object:
    apiVersion: cluster.x-k8s.io/v1beta2
    kind: Cluster
    metadata: {name: edge-1, namespace: fleet, generation: 1, creationTimestamp: now-20s}
    status:
      observedGeneration: 1
      phase: Provisioning
      conditions:
        - {type: Available, status: "False", reason: NotAvailable, lastTransitionTime: now-20s}
        - {type: RemoteConnectionProbe, status: "False", reason: ProbeFailed, lastTransitionTime: now-20s}
        - {type: InfrastructureReady, status: "False", reason: NotReady, lastTransitionTime: now-20s}
        - {type: ControlPlaneInitialized, status: "False", reason: NotInitialized, lastTransitionTime: now-20s}

- name: karmada-binding-mid-rollout
  why: Karmada calls a Deployment Unhealthy until every replica is updated, though all three still serve.
  health: [Progressing]
  object:
    apiVersion: work.karmada.io/v1alpha2
    kind: ResourceBinding
    metadata: {name: cart-deployment, namespace: shop, generation: 5}
    spec: {resource: {apiVersion: apps/v1, kind: Deployment, name: cart}, replicas: 3, clusters: [{name: east, replicas: 3}]}
    status:
      schedulerObservedGeneration: 5
      lastScheduledTime: now-20s
      conditions:
        - {type: Scheduled, status: "True", reason: Success, lastTransitionTime: "2025-02-01T08:00:00Z"}
        - {type: FullyApplied, status: "True", reason: FullyAppliedSuccess, lastTransitionTime: "2025-02-01T08:00:01Z"}
      aggregatedStatus:
        - clusterName: east
          applied: true
          health: Unhealthy
          status: {generation: 2, observedGeneration: 2, replicas: 4, updatedReplicas: 1, readyReplicas: 3, availableReplicas: 3, unavailableReplicas: 1}

- name: flux-release-waits-for-its-chart
  why: A new HelmRelease always waits a moment for its chart to be fetched.
  health: [Progressing]
  object:
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: cart, namespace: shop, generation: 1, creationTimestamp: now-20s}
    status:
      observedGeneration: -1
      conditions:
        - {type: Reconciling, status: "True", reason: Progressing, observedGeneration: 1, lastTransitionTime: now-20s}
        - {type: Ready, status: "False", reason: SourceNotReady, message: chart shop-cart has no artifact yet, observedGeneration: 1, lastTransitionTime: now-20s}

- name: flux-health-check-canceled
  why: A newer commit cut the health check short, and nothing has failed.
  health: [Progressing]
  object:
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: apps, namespace: shop, generation: 2}
    status:
      observedGeneration: 2
      conditions:
        - {type: Reconciling, status: "True", reason: ProgressingWithRetry, observedGeneration: 2, lastTransitionTime: now-20s}
        - {type: Ready, status: "False", reason: HealthCheckCanceled, message: a newer revision arrived, observedGeneration: 2, lastTransitionTime: now-20s}

- name: machine-health-check-scale-up
  why: A machine that is still booting is expected but not yet counted as healthy.
  health: [Progressing, Healthy]
  object:
    apiVersion: cluster.x-k8s.io/v1beta2
    kind: MachineHealthCheck
    metadata: {name: workers, namespace: fleet, generation: 1, creationTimestamp: now-60s}
    status:
      observedGeneration: 1
      expectedMachines: 4
      currentHealthy: 3
      remediationsAllowed: 3
      conditions: [{type: RemediationAllowed, status: "True", reason: RemediationAllowed, lastTransitionTime: now-60s}]

- name: kcp-binding-being-deleted
  why: kcp gives severity Error to the ordinary wait for a deleted binding's objects to go.
  health: [Progressing]
  object:
    apiVersion: apis.kcp.io/v1alpha2
    kind: APIBinding
    metadata: {name: widgets, deletionTimestamp: now-20s, finalizers: [apis.kcp.io/apibinding-finalizer]}
    status:
      phase: Bound
      conditions:
        - {type: Ready, status: "True", lastTransitionTime: "2025-02-01T08:00:00Z"}
        - {type: BindingResourceDeleteSuccess, status: "False", severity: Error, reason: SomeResourcesRemain, message: 2 widgets are left, lastTransitionTime: now-20s}

- name: pod-old-restarts-probe-just-failed
  why: The container has run for months since its last crash, so a failed probe is no crash loop.
  health: [Progressing]
  object:
    apiVersion: v1
    kind: Pod
    metadata: {name: cart-2, namespace: shop}
    status:
      phase: Running
      conditions: [{type: Ready, status: "False", reason: ContainersNotReady, lastTransitionTime: now-20s}]
      containerStatuses:
        - name: app
          ready: false
          restartCount: 3
          state: {running: {startedAt: "2025-03-01T08:00:10Z"}}
          lastState: {terminated: {exitCode: 1, reason: Error, finishedAt: "2025-03-01T08:00:00Z"}}

- name: flux-stalled-hides-the-cause
  why: Stalled only counts the attempts, and the cause is in the Ready condition.
  health: [Degraded]
  says: quota
  object:
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: cart, namespace: shop, generation: 1}
    status:
      observedGeneration: 1
      conditions:
        - {type: Stalled, status: "True", reason: RetriesExceeded, message: gave up after 3 tries, lastTransitionTime: "2025-06-01T08:00:00Z"}
        - {type: Ready, status: "False", reason: InstallFailed, message: the namespace is over its quota, lastTransitionTime: "2025-06-01T08:00:00Z"}
        - {type: Released, status: "False", reason: InstallFailed, message: the namespace is over its quota, lastTransitionTime: "2025-06-01T08:00:00Z"}
