# CSI volume snapshots and group snapshots.

definitions:
  - &terminating {when: has(metadata.deletionTimestamp), health: Progressing, reason: Terminating}
  - &exists [*terminating, {when: "true", health: Healthy, reason: Exists}]
  - &existsTests [{object: {}, health: Healthy, reason: Exists}]

rules:
  - apiVersion: "*snapshot.storage.k8s.io/*"
    kind: [VolumeSnapshot, VolumeSnapshotContent, VolumeGroupSnapshot, VolumeGroupSnapshotContent]
    checks:
      # The controllers record a write conflict as an error too, and retry it.
      - when: "!status.?readyToUse.orValue(false) && status.?error.message.orValue('').contains('the object has been modified')"
        health: Degraded
        reason: SnapshotFailed
        message: "{{ status.error.message }}"
        for: 5m
        since: status.error.time
      - {when: "has(status.error) && !status.?readyToUse.orValue(false)", health: Degraded, reason: SnapshotFailed, message: "{{ status.error.message }}"}
      - *terminating
      - {when: "status.?readyToUse.orValue(false)", health: Healthy, reason: ReadyToUse}
      - {when: "true", health: Progressing, reason: Pending}
    tests:
      - {object: {apiVersion: snapshot.storage.k8s.io/v1, status: {readyToUse: true}}, health: Healthy}
      - {object: {status: {readyToUse: false}}, health: Progressing}
      - {object: {status: {error: {message: no such class}}}, health: Degraded, message: no such class}
      - {object: &conflict {status: {error: {message: the object has been modified, time: "2026-01-31T12:00:00Z"}}}, now: "2026-01-31T12:04:00Z", health: Progressing}
      - {object: *conflict, now: "2026-01-31T12:06:00Z", health: Degraded}

  - {apiVersion: "*snapshot.storage.k8s.io/*", kind: [VolumeSnapshotClass, VolumeGroupSnapshotClass], checks: *exists, tests: *existsTests}
