//! The field numbers of a Pod, from `k8s.io/api/core/v1/generated.proto`, as far as rules tend to read it.

pub struct Message {
    /// Whether these are all of its fields, so that it can be selected whole.
    pub complete: bool,
    pub fields: &'static [Field],
}

pub struct Field {
    pub number: usize,
    pub name: &'static str,
    pub shape: Shape,
    /// Whether JSON shows the field when it is zero or empty. Protobuf has no such distinction.
    pub shown_when_zero: bool,
}

#[derive(Clone, Copy)]
pub enum Shape {
    Text,
    Int,
    Bool,
    Time,
    Texts,
    TextMap,
    QuantityMap,
    One(&'static Message),
    Many(&'static Message),
}

use Shape::{Bool, Int, Many, One, QuantityMap, Text, TextMap, Texts, Time};

const fn optional(number: usize, name: &'static str, shape: Shape) -> Field {
    Field { number, name, shape, shown_when_zero: false }
}

const fn shown(number: usize, name: &'static str, shape: Shape) -> Field {
    Field { number, name, shape, shown_when_zero: true }
}

const fn complete(fields: &'static [Field]) -> Message {
    Message { complete: true, fields }
}

const fn partial(fields: &'static [Field]) -> Message {
    Message { complete: false, fields }
}

pub static POD: Message =
    partial(&[shown(1, "metadata", One(&METADATA)), shown(2, "spec", One(&SPEC)), shown(3, "status", One(&STATUS))]);

pub static BOOKMARK: Message = complete(&[shown(1, "metadata", One(&METADATA))]);

pub static LIST_METADATA: Message = complete(&[optional(2, "resourceVersion", Text), optional(3, "continue", Text)]);

pub static API_STATUS: Message =
    complete(&[optional(3, "message", Text), optional(4, "reason", Text), optional(6, "code", Int)]);

static METADATA: Message = complete(&[
    optional(1, "name", Text),
    optional(2, "generateName", Text),
    optional(3, "namespace", Text),
    optional(5, "uid", Text),
    optional(6, "resourceVersion", Text),
    optional(7, "generation", Int),
    optional(8, "creationTimestamp", Time),
    optional(9, "deletionTimestamp", Time),
    shown(10, "deletionGracePeriodSeconds", Int),
    optional(11, "labels", TextMap),
    optional(12, "annotations", TextMap),
    optional(13, "ownerReferences", Many(&OWNER)),
    optional(14, "finalizers", Texts),
    optional(17, "managedFields", Many(&FIELD_MANAGER)),
]);

static FIELD_MANAGER: Message = complete(&[
    optional(1, "manager", Text),
    optional(2, "operation", Text),
    optional(3, "apiVersion", Text),
    optional(4, "time", Time),
    optional(6, "fieldsType", Text),
    optional(8, "subresource", Text),
]);

static OWNER: Message = complete(&[
    shown(1, "kind", Text),
    shown(3, "name", Text),
    shown(4, "uid", Text),
    shown(5, "apiVersion", Text),
    shown(6, "controller", Bool),
    shown(7, "blockOwnerDeletion", Bool),
]);

static SPEC: Message = partial(&[
    shown(2, "containers", Many(&CONTAINER)),
    optional(3, "restartPolicy", Text),
    shown(4, "terminationGracePeriodSeconds", Int),
    shown(5, "activeDeadlineSeconds", Int),
    optional(7, "nodeSelector", TextMap),
    optional(8, "serviceAccountName", Text),
    optional(10, "nodeName", Text),
    optional(11, "hostNetwork", Bool),
    optional(19, "schedulerName", Text),
    optional(20, "initContainers", Many(&CONTAINER)),
    optional(24, "priorityClassName", Text),
    shown(25, "priority", Int),
    optional(28, "readinessGates", Many(&READINESS_GATE)),
    shown(29, "runtimeClassName", Text),
    optional(38, "schedulingGates", Many(&SCHEDULING_GATE)),
]);

static CONTAINER: Message = partial(&[
    shown(1, "name", Text),
    optional(2, "image", Text),
    shown(8, "resources", One(&RESOURCES)),
    shown(22, "startupProbe", One(&PROBE)),
    shown(24, "restartPolicy", Text),
]);

static RESOURCES: Message = partial(&[optional(1, "limits", QuantityMap)]);

static PROBE: Message = partial(&[optional(4, "periodSeconds", Int)]);

static READINESS_GATE: Message = complete(&[shown(1, "conditionType", Text)]);

static SCHEDULING_GATE: Message = complete(&[shown(1, "name", Text)]);

static STATUS: Message = partial(&[
    optional(1, "phase", Text),
    optional(2, "conditions", Many(&CONDITION)),
    optional(3, "message", Text),
    optional(4, "reason", Text),
    optional(5, "hostIP", Text),
    optional(6, "podIP", Text),
    optional(7, "startTime", Time),
    optional(8, "containerStatuses", Many(&CONTAINER_STATUS)),
    optional(9, "qosClass", Text),
    optional(10, "initContainerStatuses", Many(&CONTAINER_STATUS)),
    optional(11, "nominatedNodeName", Text),
    optional(13, "ephemeralContainerStatuses", Many(&CONTAINER_STATUS)),
    optional(17, "observedGeneration", Int),
]);

static CONDITION: Message = complete(&[
    shown(1, "type", Text),
    shown(2, "status", Text),
    optional(3, "lastProbeTime", Time),
    optional(4, "lastTransitionTime", Time),
    optional(5, "reason", Text),
    optional(6, "message", Text),
    optional(7, "observedGeneration", Int),
]);

static CONTAINER_STATUS: Message = partial(&[
    shown(1, "name", Text),
    shown(2, "state", One(&CONTAINER_STATE)),
    shown(3, "lastState", One(&CONTAINER_STATE)),
    shown(4, "ready", Bool),
    shown(5, "restartCount", Int),
    shown(6, "image", Text),
    shown(7, "imageID", Text),
    optional(8, "containerID", Text),
    shown(9, "started", Bool),
]);

static CONTAINER_STATE: Message = complete(&[
    shown(1, "waiting", One(&WAITING)),
    shown(2, "running", One(&RUNNING)),
    shown(3, "terminated", One(&TERMINATED)),
]);

static WAITING: Message = complete(&[optional(1, "reason", Text), optional(2, "message", Text)]);

static RUNNING: Message = complete(&[optional(1, "startedAt", Time)]);

static TERMINATED: Message = complete(&[
    shown(1, "exitCode", Int),
    optional(2, "signal", Int),
    optional(3, "reason", Text),
    optional(4, "message", Text),
    optional(5, "startedAt", Time),
    optional(6, "finishedAt", Time),
    optional(7, "containerID", Text),
]);
