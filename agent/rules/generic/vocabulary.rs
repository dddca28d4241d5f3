//! The words that operators use in a status. Tables are lower case and space-separated, with phrases run together.

/// A table of words.
#[derive(Clone, Copy)]
pub struct Words(&'static str);

impl Words {
    pub fn iter(self) -> impl Iterator<Item = &'static str> {
        self.0.split_ascii_whitespace()
    }

    pub fn has(self, word: &str) -> bool {
        self.iter().any(|known| known == word)
    }
}

// The words of states, reasons, messages and condition types.

pub const FAILURE: Words = Words(
    "abnormal abort aborted backoff bad blocked broken canceled cancelled cannot conflict conflicted conflicting
    conflicts corrupt corrupted crash crashed crashing crashloop critical damaged dead deadlock degraded denied
    disallowed err errored erroneous error errors evicted exceeded exception exhausted expired fail failed failing
    fails failure failures fatal fault faulted faulty forbidden illegal impaired inaccessible inadmissible incompatible
    inconsistent incorrect insufficient invalid irrecoverable killed lost malformed misconfiguration misconfigured
    mismatch noncompliant oom oomkilled orphaned outage panic pressure problem problems red refused rejected rejection
    revoked stalled stuck timedout timeout unable unauthenticated unauthorized unhealthy unreachable unrecoverable
    unresolvable unresponsive unsatisfiable unschedulable unsuccessful unsupported violated violation violations wrong
    alreadyexists limitreached recoverable rolledback terminal",
);

/// A failure in a state or a reason. As a condition type it is only advice: see [`ADVISORY`].
pub const WARNING: Words = Words("warn warning warnings");

pub const PAUSE: Words = Words(
    "deactivated disabled fenced frozen halted held hibernated hibernation hold ignored inactive pause paused
    poweredoff scaledtozero shutdown shutoff sleeping standby stopped suspend suspended unmanaged",
);

pub const WAITING: Words = Words("await awaiting pending queued wait waiting waits yet");

pub const WORKING: Words = Words(
    "activating adding adopting allocating applying attaching backingup binding booting bootstrapping building
    canceling cancelling changing checking cleaning cloning configuring connecting converging copying creating
    decommissioning deleting deploying deprovisioning destroying detaching downgrading downloading draining electing
    enabling evaluating executing expanding failingover fetching finalising finalizing forming generating hibernating
    importing initialising initializing initiating inprogress inqueue installing issuing joining launching loading
    migrating modifying moving pausing planning preparing processing progress progressing promoting propagating
    provisioning publishing pulling rebalancing rebooting rebuilding reconciling reconfiguring recovering recreating
    refreshing registering reloading removing renewing repairing replacing resharding resizing resolving restarting
    restoring resuming retrying rolling rotating scaling scheduling settingup shuttingdown snapshotting starting
    stopping submitting succeeding suspending switching synchronizing syncing terminating transitioning uninstalling
    updating upgrading uploading validating verifying working",
);

/// Work under way, unless another word says how it went.
pub const ACTIVITY: Words = Words(
    "bootstrap cleanup creation deletion failover init initial initialization initiated install maintenance migration
    new reconcile reconciliation recovery requested restart retry rollback rollout scheduled setup started startup
    submitted switchover upgrade",
);

/// Cancels a [`WORKING`] word before it, as in `ProcessingCompleted`.
pub const COMPLETION: Words =
    Words("complete completed done finished succeed succeeded success successful successfully");

/// Good. Negated, as in `NotReady`, it may be temporary.
pub const READINESS: Words = Words(
    "active admitted allocated alive applied approved assigned atlatestknown attached available bootstrapped bound
    configured connected converged created deployed enabled enforced established green idle initialised initialized
    insync installed inuse issued live loaded normal online operational programmed promoted propagated provisioned
    published ready realized reconciled registered restored run runnable running serving stable steady synced
    synchronized up updated upgraded uptodate",
);

/// Good. Negated, as in `NotFound`, it is a failure.
pub const REQUIREMENT: Words = Words(
    "accepted accessible allowed authenticated authorized compatible compliant exist exists found good healthy ok okay
    pass passed passing permitted reachable resolved satisfied supported valid validated verified",
);

/// Neutral. Negated, as in `NotEnough`, it is a failure.
pub const PRECONDITION: Words =
    Words("controlled defined enough match matched matching met owned possible provided set specified such");

pub const SHORTFALL: Words = Words(
    "deleted disconnected disrupted down drifted incomplete interrupted missing offline outdated outofdate outofsync
    overloaded partial partially preempted stale terminated throttled unavailable unbound uninitialized unready
    unresolved unstable unsynced yellow",
);

pub const UNCERTAINTY: Words = Words("indeterminate undefined undetermined unknown");

pub const NEGATION: Words = Words("no non not never without");

// Conditions, by their whole type.

/// The first of these that is present is the summary condition, which stands for the whole object.
pub const SUMMARY_TYPES: Words =
    Words("ready available healthy succeeded successful success complete completed finished");

/// These count even when the summary condition is True.
pub const ESSENTIAL_TYPES: Words = Words(
    "available healthy synced resourcesynced valid accepted admitted reconciled reconcilesuccess reconcilesucceeded
    lastreconcilesucceeded",
);

/// Last words of types that mark an early step, so that True does not mean healthy.
pub const MILESTONES: Words = Words("created initialised initialized scheduled started submitted");

/// Last words of types that may be False in a healthy object, unless the reason shows trouble.
pub const OPTIONAL: Words = Words("active enabled idle promoted restored running updated upgraded");

/// Last words of reasons that name a step of the work, and not its end.
pub const STEPS: Words = Words("created updated");

/// Words of types that inform, and say nothing of health either way.
pub const ADVISORY: Words =
    Words("advisory deprecated deprecation evictable info migratable upgradable upgradeable warn warning warnings");

// Fields of a status.

/// Last words of fields that hold a state.
pub const STATE_FIELDS: Words = Words(
    "availability compliance compliant condition health outcome phase readiness result robustness stage state status",
);

/// A state field with only these qualifiers, such as `overallStatus`, is about the whole object.
pub const WHOLE_OBJECT: Words = Words(
    "actual aggregate aggregated cluster current display global health lifecycle observed operational overall printable
    provisioning resource summary",
);

/// Words of fields that are skipped, since they hold past or desired state, or other data.
pub const NOT_THE_PRESENT: Words = Words(
    "annotations config desired events expected histories history initial labels last next old output outputs past
    prev previous prior recent requested spec target template timestamps transitions",
);

/// Booleans that should be true, without a leading `is`.
pub const GOOD_FLAGS: Words = Words(
    "available complete completed healthy ok pass passed ready readytouse reconciled succeeded success successful
    synced valid",
);

/// Booleans that should be false.
pub const BAD_FLAGS: Words = Words("degraded error failed haserror haserrors paused stalled suspended unhealthy");

/// A field holds an error if its name has one of these words, and any others are in [`ERROR_DETAILS`].
pub const ERROR_FIELDS: Words = Words("err error errors failure");
pub const ERROR_DETAILS: Words =
    Words("cause description detail details message messages msg reason reconcile sync terminal text validation");

/// Where a status explains itself.
pub const MESSAGE_FIELDS: [&str; 4] = ["message", "reason", "description", "statusMessage"];

/// When a condition was written, best first.
pub const TIME_FIELDS: [&str; 4] = ["lastTransitionTime", "lastUpdateTime", "lastUpdatedTime", "timestamp"];

pub const DESIRED_COUNTS: [&str; 10] = [
    "desiredReplicas",
    "desiredNumberScheduled",
    "desiredInstances",
    "expectedNodes",
    "desired",
    "replicas",
    "instances",
    "members",
    "size",
    "nodes",
];

pub const READY_COUNTS: [&str; 11] = [
    "readyReplicas",
    "availableReplicas",
    "updatedReadyReplicas",
    "numberReady",
    "numberAvailable",
    "readyInstances",
    "readyMembers",
    "readyNodes",
    "availableNodes",
    "ready",
    "available",
];

pub const UPDATED_COUNTS: [&str; 2] = ["updatedReplicas", "updatedNumberScheduled"];
pub const UNAVAILABLE_COUNTS: [&str; 2] = ["unavailableReplicas", "numberUnavailable"];

// Fields of a spec, and annotations.

pub const SPEC_REPLICAS: &str = "spec.replicas";

/// How many replicas a rolling update leaves alone.
pub const SPEC_PARTITIONS: [&str; 2] = ["spec.updateStrategy.partition", "spec.updateStrategy.rollingUpdate.partition"];

/// Fields that ask for a pause, and the values by which they do.
pub const SPEC_PAUSES: [(&str, Words); 16] = [
    ("spec.suspend", YES),
    ("spec.suspended", YES),
    ("spec.pause", YES),
    ("spec.paused", YES),
    ("spec.stopped", YES),
    ("spec.hibernate", YES),
    ("spec.strategy.paused", YES),
    ("spec.updateStrategy.paused", YES),
    ("spec.updateStrategy.rollingUpdate.paused", YES),
    ("spec.runPolicy.suspend", YES),
    ("spec.running", Words("false")),
    ("spec.runStrategy", PAUSE),
    ("spec.managementState", PAUSE),
    ("spec.desiredState", PAUSE),
    ("spec.lifecycle.desiredPhase", PAUSE),
    ("spec.job.state", PAUSE),
];

const YES: Words = Words("true on yes enabled");

/// Names of annotations that ask for a pause, after the prefix and without punctuation, and their values.
pub const PAUSE_ANNOTATIONS: [(Words, Words); 3] = [
    (
        Words(
            "pause paused suspend suspended hibernation pausereconcile pausereconciliation reconcilepaused
            reconciliationpaused skipreconcile skipreconciliation",
        ),
        YES,
    ),
    (Words("reconcile reconciliation reconciliationloop reconcilepolicy"), Words("disabled skip paused")),
    (Words("managed"), Words("false")),
];

// Nouns in the names of kinds.

/// Last words of kinds that run to completion, for which running is not yet success.
pub const TASK_NOUNS: Words =
    Words("backup build execution experiment export import job migration restore run scan task test workflow");

/// Words that mark such a kind as long-lived after all, as in `CronJob`.
pub const RECURRING: Words = Words("continuous cron recurring scheduled session streaming");

/// Last words of kinds that only configure something else.
pub const CONFIGURATION_NOUNS: Words =
    Words("class config configuration defaults filter monitor policy profile range role rule rules settings template");
