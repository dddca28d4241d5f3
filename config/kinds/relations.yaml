# How objects belong together, besides ownerReferences. A lifecycle can join by a relation's `name`.
# In a tree an object has one place: under its owner, else by the first relation here that finds it a parent.
relations:
  - name: scale-target
    apiVersion: autoscaling/*
    kind: HorizontalPodAutoscaler
    label: scales
    beside: true
    join: {reference: {field: spec.scaleTargetRef}}

  - name: keda-scale-target
    apiVersion: keda.sh/*
    kind: ScaledObject
    label: scales
    beside: true
    join: {reference: {field: spec.scaleTargetRef, default_kind: Deployment}}

  # Evaluating the selector would mean keeping every pod's labels. Most budgets copy their workload's.
  - name: disruption-budget
    apiVersion: policy/*
    kind: PodDisruptionBudget
    label: protects
    beside: true
    join:
      same_value: {field: spec.selector, apiVersion: apps/*, kind: [Deployment, StatefulSet, DaemonSet]}

  - name: karmada-binding
    apiVersion: work.karmada.io/*
    kind: Work
    label: propagated
    join:
      same_value:
        field: metadata.labels["resourcebinding.karmada.io/permanent-id"]
        apiVersion: work.karmada.io/*
        kind: ResourceBinding
        unique: true

  - name: karmada-binding
    apiVersion: work.karmada.io/*
    kind: Work
    label: propagated
    join:
      same_value:
        field: metadata.labels["clusterresourcebinding.karmada.io/permanent-id"]
        apiVersion: work.karmada.io/*
        kind: ClusterResourceBinding
        unique: true

  - name: flux-inventory
    apiVersion: kustomize.toolkit.fluxcd.io/*
    kind: Kustomization
    label: in inventory
    join: {inventory: {field: status.inventory.entries}}
