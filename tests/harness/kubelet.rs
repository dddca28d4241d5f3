//! A stand-in for the kubelets of all nodes: it runs nothing, and reports the states that `tests/recordings/` shows
//! of a real one, in less time.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::RecvTimeoutError;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{Api, PODS, now};

/// The pod annotation that holds a `Behavior`.
pub const BEHAVIOR: &str = "kubelet.test/behavior";
/// The pod annotation that holds the milliseconds to initialize, to start, and to turn ready or
/// end, as in `0,1500,200`.
pub const DELAYS: &str = "kubelet.test/delays";

const DEFAULT_DELAY: Duration = Duration::from_millis(50);
const RESTARTS: u32 = 3;
const TICK: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Behavior {
    Ready,
    /// Is Ready for a moment on each of four runs, and then stays in its backoff.
    CrashLoop,
    /// Runs and exits with 0, without ever being Ready.
    Succeed,
    Fail,
    NeverReady,
    /// The test writes the status itself. A deletion is still finished; a finalizer holds it.
    Manual,
}

impl Behavior {
    pub fn annotation(self) -> &'static str {
        match self {
            Self::Ready => "ready",
            Self::CrashLoop => "crash-loop",
            Self::Succeed => "succeed",
            Self::Fail => "fail",
            Self::NeverReady => "never-ready",
            Self::Manual => "manual",
        }
    }

    fn of(pod: &Value) -> Self {
        [Self::CrashLoop, Self::Succeed, Self::Fail, Self::NeverReady, Self::Manual]
            .into_iter()
            .find(|behavior| pod["metadata"]["annotations"][BEHAVIOR] == behavior.annotation())
            .unwrap_or(Self::Ready)
    }
}

/// Registers a Ready node with room for 1,000 pods.
pub fn add_node(api: &Api, name: &str) -> Value {
    let capacity = json!({"cpu": "64", "memory": "256Gi", "pods": "1000"});
    api.create(&json!({
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux"}},
        "status": {
            "capacity": capacity,
            "allocatable": capacity,
            "conditions": [{
                "type": "Ready", "status": "True", "reason": "KubeletReady",
                "lastHeartbeatTime": now(), "lastTransitionTime": now(),
            }],
        },
    }))
}

pub struct Kubelet {
    stop: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Kubelet {
    pub fn start(api: Api) -> Self {
        let stop = Arc::new(AtomicBool::new(false));
        let stopped = stop.clone();
        Self { stop, thread: Some(thread::spawn(move || run(&api, &stopped))) }
    }
}

impl Drop for Kubelet {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

fn run(api: &Api, stop: &AtomicBool) {
    let mut pods: HashMap<String, PodRun> = HashMap::new();
    let mut watch = api.watch(PODS);
    while !stop.load(Ordering::Relaxed) {
        match watch.events.recv_timeout(TICK) {
            Ok(first) => {
                for event in std::iter::once(first).chain(watch.events.try_iter()) {
                    observe(&mut pods, &event);
                }
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                thread::sleep(10 * TICK);
                watch = api.watch(PODS);
            }
        }
        pods.values_mut().for_each(|pod| pod.advance(api));
    }
}

fn observe(pods: &mut HashMap<String, PodRun>, event: &Value) {
    let pod = &event["object"];
    let Some(uid) = pod["metadata"]["uid"].as_str() else {
        return;
    };
    if event["type"] == "DELETED" {
        pods.remove(uid);
    } else if pod["spec"]["nodeName"].is_string() {
        let run = pods.entry(uid.into()).or_insert_with(|| PodRun::new(pod));
        if pod["metadata"]["deletionTimestamp"].is_string() && !run.deleting {
            let finished = matches!(pod["status"]["phase"].as_str(), Some("Succeeded" | "Failed"));
            let silent = finished || run.behavior == Behavior::Manual;
            run.deleting = true;
            run.next = Some((if silent { Step::Remove } else { Step::Stop }, Instant::now() + DEFAULT_DELAY));
        }
    }
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Step {
    Admit,
    Initialize,
    Start,
    /// Turns ready, crashes or ends, as the behavior says.
    Settle,
    /// A crashed container waits for its next run.
    BackOff,
    Stop,
    Remove,
}

struct PodRun {
    pod: Value,
    behavior: Behavior,
    next: Option<(Step, Instant)>,
    deleting: bool,
    admitted_at: Option<String>,
    started_at: Option<String>,
    restarts: u32,
    /// The state in which the last run ended.
    last_exit: Value,
    /// The status and transition time last reported for each condition.
    conditions: BTreeMap<&'static str, (bool, String)>,
}

impl PodRun {
    fn new(pod: &Value) -> Self {
        let behavior = Behavior::of(pod);
        Self {
            pod: pod.clone(),
            behavior,
            next: (behavior != Behavior::Manual).then(|| (Step::Admit, Instant::now())),
            deleting: false,
            admitted_at: None,
            started_at: None,
            restarts: 0,
            last_exit: json!({}),
            conditions: BTreeMap::new(),
        }
    }

    fn advance(&mut self, api: &Api) {
        let Some((step, _)) = self.next.filter(|(_, due)| *due <= Instant::now()) else {
            return;
        };
        let metadata = &self.pod["metadata"];
        let uid = metadata["uid"].clone();
        let api = api.in_namespace(metadata["namespace"].as_str().unwrap());
        let path = api.path(PODS, metadata["name"].as_str().unwrap());
        let reply = if step == Step::Remove {
            let options = json!({"gracePeriodSeconds": 0, "preconditions": {"uid": uid}});
            api.request("DELETE", &path, "application/json", &options)
        } else {
            let patch = json!({"metadata": {"uid": uid}, "status": self.status(step)});
            let path = format!("{path}/status?fieldManager=kubelet");
            api.request("PATCH", &path, "application/strategic-merge-patch+json", &patch)
        };
        let next = match reply {
            Ok(reply) if reply.ok() => self.after(step),
            // The pod is gone, or another has its name.
            Ok(reply) if matches!(reply.status, 404 | 409) => None,
            Ok(reply) if matches!(reply.status, 400 | 422) => {
                eprintln!("the kubelet's update of {path} was refused: {}", reply.text());
                None
            }
            _ => Some((step, 10 * TICK)),
        };
        self.next = next.map(|(step, delay)| (step, Instant::now() + delay));
    }

    fn after(&mut self, step: Step) -> Option<(Step, Duration)> {
        let delays = self.pod["metadata"]["annotations"][DELAYS].as_str().unwrap_or_default();
        let delay = |index| {
            let millis = delays.split(',').nth(index).and_then(|text: &str| text.trim().parse().ok());
            millis.map_or(DEFAULT_DELAY, Duration::from_millis)
        };
        match step {
            Step::Admit if self.has_init_containers() => Some((Step::Initialize, delay(0))),
            Step::Admit | Step::Initialize => Some((Step::Start, delay(1))),
            Step::Start => Some((Step::Settle, delay(2))),
            Step::Settle | Step::BackOff if self.behavior == Behavior::CrashLoop => {
                // The first restart comes at once.
                if step == Step::Settle && self.restarts > 0 {
                    return Some((Step::BackOff, DEFAULT_DELAY));
                }
                (self.restarts < RESTARTS).then(|| {
                    self.restarts += 1;
                    (Step::Start, DEFAULT_DELAY)
                })
            }
            Step::Stop => Some((Step::Remove, DEFAULT_DELAY)),
            Step::Settle | Step::BackOff | Step::Remove => None,
        }
    }

    fn has_init_containers(&self) -> bool {
        self.pod["spec"]["initContainers"].is_array()
    }

    fn status(&mut self, step: Step) -> Value {
        let admitted_at = self.admitted_at.get_or_insert_with(now).clone();
        if step == Step::Start {
            self.started_at = Some(now());
        }
        let started_at = self.started_at.clone().unwrap_or_else(now);
        let initialized = step > Step::Admit || !self.has_init_containers();
        // Without a probe, which a third delay stands for, a container is ready as soon as it runs.
        let is_probed = self.pod["metadata"]["annotations"][DELAYS].is_string();
        let ready = match (step, self.behavior) {
            (Step::Start, Behavior::Ready | Behavior::CrashLoop) => !is_probed,
            (step, behavior) => step == Step::Settle && behavior == Behavior::Ready,
        };

        let (phase, mut container) = match (step, self.behavior) {
            (Step::Admit, _) if !initialized => ("Pending", waiting("PodInitializing")),
            (Step::Admit | Step::Initialize, _) => ("Pending", waiting("ContainerCreating")),
            (Step::Settle, Behavior::CrashLoop) => ("Running", exited(1, &started_at, &now())),
            (Step::BackOff, _) => ("Running", waiting("CrashLoopBackOff")),
            (Step::Settle, Behavior::Fail) => ("Failed", exited(1, &started_at, &now())),
            (Step::Stop, _) if self.started_at.is_none() => ("Failed", exited(137, &started_at, &now())),
            (Step::Settle, Behavior::Succeed) | (Step::Stop, _) => ("Succeeded", exited(0, &started_at, &now())),
            _ => ("Running", running(&started_at, ready)),
        };
        (container["restartCount"], container["lastState"]) = (json!(self.restarts), self.last_exit.clone());
        if (step, self.behavior) == (Step::Settle, Behavior::CrashLoop) {
            self.last_exit = container["state"].clone();
        }
        let not_ready = match phase {
            "Succeeded" => "PodCompleted",
            "Failed" => "PodFailed",
            _ => "ContainersNotReady",
        };
        let conditions = [
            self.condition("PodReadyToStartContainers", phase == "Running", None),
            self.condition("Initialized", initialized, Some("ContainersNotInitialized")),
            self.condition("ContainersReady", ready, Some(not_ready)),
            self.condition("Ready", ready, Some(not_ready)),
        ];
        let mut conditions = conditions.to_vec();
        // The scheduler sets this condition, except on a pod that is created with its node.
        if !self.pod["status"]["conditions"].is_array() {
            conditions.push(self.condition("PodScheduled", true, None));
        }
        let init_container = match &self.conditions["Initialized"] {
            (true, at) => {
                let mut done = exited(0, &admitted_at, at);
                done["ready"] = json!(true);
                done
            }
            (false, _) => running(&admitted_at, false),
        };
        let mut init_statuses = self.statuses("initContainers", &init_container);
        let init_specs = self.pod["spec"]["initContainers"].as_array().into_iter().flatten();
        // A sidecar runs for as long as its pod, and is then stopped.
        for (status, _) in
            init_statuses.iter_mut().flatten().zip(init_specs).filter(|(_, it)| it["restartPolicy"] == "Always")
        {
            let has_ended = matches!(phase, "Succeeded" | "Failed");
            let state = if has_ended { exited(143, &admitted_at, &now()) } else { running(&admitted_at, true) };
            ["state", "ready", "started"].iter().for_each(|key| status[key] = state[key].clone());
        }
        json!({
            "phase": phase,
            "startTime": admitted_at,
            "conditions": conditions,
            "containerStatuses": self.statuses("containers", &container),
            "initContainerStatuses": init_statuses,
        })
    }

    fn condition(&mut self, kind: &'static str, holds: bool, reason_if_false: Option<&str>) -> Value {
        let last = self.conditions.entry(kind).or_insert_with(|| (holds, now()));
        if last.0 != holds {
            *last = (holds, now());
        }
        json!({
            "type": kind,
            "status": if holds { "True" } else { "False" },
            "reason": reason_if_false.filter(|_| !holds),
            "lastTransitionTime": last.1,
        })
    }

    fn statuses(&self, list: &str, template: &Value) -> Option<Vec<Value>> {
        let named = |container: &Value| {
            let mut status = template.clone();
            status["name"] = container["name"].clone();
            status["image"] = container["image"].clone();
            status
        };
        Some(self.pod["spec"][list].as_array()?.iter().map(named).collect())
    }
}

fn container_status(state: Value, ready: bool) -> Value {
    let started = state["running"].is_object();
    json!({"state": state, "ready": ready, "started": started, "restartCount": 0, "imageID": ""})
}

fn waiting(reason: &str) -> Value {
    container_status(json!({"waiting": {"reason": reason}}), false)
}

fn running(since: &str, ready: bool) -> Value {
    container_status(json!({"running": {"startedAt": since}}), ready)
}

fn exited(code: i32, started_at: &str, finished_at: &str) -> Value {
    let reason = if code == 0 { "Completed" } else { "Error" };
    let state = json!({"exitCode": code, "reason": reason, "startedAt": started_at, "finishedAt": finished_at});
    container_status(json!({"terminated": state}), false)
}
