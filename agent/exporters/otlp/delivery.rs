//! An OTLP exporter over any transport: it queues, sends, retries, and accounts for every item.
//!
//! Four senders run side by side: one for each signal's ordered batches, with one request in flight,
//! and one for snapshots, with one request in flight per identity.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use futures::StreamExt;
use futures::future::{join, join_all};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::config::{RetryConfig, Settings};
use super::encoding::{Encoder, Encoding, merge};
use super::queue::Queue;
use super::retry::Retry;
use super::snapshots::Snapshots;
use super::transport::{Credentials, Outcome, Transport};
use crate::exporters::ledger::{Ledger, Loss};
use crate::model::attributes::clip;
use crate::model::time::Time;
use crate::pipeline::component::{Exporter, Setup};
use crate::pipeline::markers::has_markers;
use crate::pipeline::storage::{Batch, Usage};
use crate::pipeline::telemetry::{Payload, Signal, Telemetry};
use crate::support::units::GoDuration;

/// Snapshots have room of their own, so that a backlog of spans never costs the current counts.
const SNAPSHOT_BYTES: u64 = 32 << 20;
const MAX_MESSAGE_BYTES: usize = 400;
const EXPIRED: &str = "sending failed for as long as `retry_on_failure` allows";
const UNREACHABLE: &str = "delivery";

pub struct Delivery {
    transport: Box<dyn Transport>,
    credentials: Credentials,
    encoder: Encoder,
    timeout: GoDuration,
    retry: RetryConfig,
    concurrency: usize,
    queue: Queue,
    snapshots: RefCell<Snapshots>,
    new_snapshot: Notify,
    /// The signals whose last attempt failed in a way that may pass.
    failing: [Cell<bool>; 3],
    ledger: Rc<Ledger>,
}

/// What becomes of a request's batches.
enum Verdict {
    /// They are delivered or dropped.
    Settled,
    /// One of them may be at fault, so each gets a request of its own.
    Separate,
    Retry(Option<Duration>),
}

/// Decides how much goes into each request.
#[derive(Default)]
struct Portions {
    alone: usize,
}

impl Portions {
    fn max_bytes(&self, merged_bytes: usize) -> usize {
        if self.alone > 0 { 0 } else { merged_bytes }
    }

    /// How many of the request's batches leave the queue.
    fn settle(&mut self, verdict: &Verdict, batches: usize) -> usize {
        match verdict {
            Verdict::Settled => {
                self.alone = self.alone.saturating_sub(batches);
                return batches;
            }
            Verdict::Separate => self.alone = batches,
            Verdict::Retry(_) => {}
        }
        0
    }
}

impl Delivery {
    pub fn new(
        transport: Box<dyn Transport>,
        credentials: Credentials,
        encoding: Encoding,
        settings: Settings,
        setup: &Setup,
    ) -> anyhow::Result<Self> {
        settings.retry.check()?;
        settings.queue.check()?;
        let encoder = Encoder { encoding, max_request_bytes: settings.max_request_bytes()? };
        let stored = settings.queue.stored_queue(setup)?;
        let mut losses = vec![Loss::QueueFull, Loss::TooLarge, Loss::Refused, Loss::Rejected, Loss::RetriesExhausted];
        losses.extend(stored.as_ref().map(|_| Loss::StorageDamaged));
        let ledger = Rc::new(Ledger::new(setup, &losses));
        Ok(Self {
            transport,
            credentials,
            encoder,
            timeout: settings.timeout,
            retry: settings.retry,
            concurrency: settings.queue.num_consumers,
            queue: Queue::new(settings.queue.limit(), stored, ledger.clone()),
            snapshots: RefCell::new(Snapshots::new(encoder)),
            new_snapshot: Notify::new(),
            failing: Default::default(),
            ledger,
        })
    }

    fn publish_size(&self) {
        self.ledger.queue_size(self.queue.bytes() + self.snapshots.borrow().usage().bytes);
    }

    async fn send_in_order(&self, signal: Signal, drain: &CancellationToken) {
        let (mut retry, mut portions) = (Retry::new(&self.retry, self.queue.is_stored()), Portions::default());
        // Merged metrics would mix identities, and one stale sample would cost them all.
        let merged_bytes = if signal == Signal::Metrics { 0 } else { self.encoder.merged_bytes() };
        loop {
            let is_last_round = drain.is_cancelled();
            let batches = self.queue.oldest(signal, portions.max_bytes(merged_bytes)).await;
            self.publish_size();
            if batches.is_empty() {
                self.failing[signal as usize].set(false);
                if is_last_round {
                    return;
                }
                drain.run_until_cancelled(self.queue.arrival(signal)).await;
                continue;
            }
            let began = Instant::now();
            let verdict = self.attempt(signal, &batches).await;
            // On a slow link, the merged request may never fit into the timeout while each batch does.
            if matches!(verdict, Verdict::Retry(_)) && self.has_timed_out(began) {
                portions.alone = portions.alone.max(batches.len());
            }
            let Verdict::Retry(retry_after) = verdict else {
                retry.succeeded();
                self.queue.remove(signal, portions.settle(&verdict, batches.len())).await;
                continue;
            };
            let now = Time::now();
            let wait = retry.failed(now, retry_after);
            let expired = Usage::total(batches.iter().take_while(|batch| retry.has_expired(batch.queued_at, now)));
            self.ledger.dropped(signal, expired.items, Loss::RetriesExhausted, EXPIRED);
            self.queue.remove(signal, expired.batches as usize).await;
            self.publish_size();
            if expired.batches == batches.len() as u64 && retry_after.is_none() {
                continue;
            }
            drop(batches);
            // What is on disk can wait for the next start.
            let is_safe = || self.queue.is_stored() && self.queue.in_memory(signal).batches == 0;
            tokio::select! {
                () = wait.pass(begins(drain, is_last_round)) => {}
                () = drain.cancelled(), if is_safe() && (is_last_round || retry_after.is_some()) => return,
            }
        }
    }

    async fn send_snapshots(&self, drain: &CancellationToken) {
        let mut retry = Retry::new(&self.retry, false);
        loop {
            let (due, is_last_round) = (self.snapshots.borrow_mut().due(), drain.is_cancelled());
            self.publish_size();
            if due.is_empty() {
                if is_last_round {
                    return;
                }
                drain.run_until_cancelled(self.new_snapshot.notified()).await;
                continue;
            }
            let (began, failed, throttle) = (Time::now(), Cell::new(false), Cell::new(None));
            let send = async |instance: String| {
                if throttle.get().is_none()
                    && let Verdict::Retry(retry_after) = self.send_instance(&instance).await
                {
                    failed.set(true);
                    throttle.set(throttle.get().max(retry_after));
                }
            };
            futures::stream::iter(due).for_each_concurrent(self.concurrency, send).await;
            if !failed.get() {
                retry.succeeded();
                continue;
            }
            let now = Time::now();
            let wait = retry.failed(now, throttle.get());
            let has_expired = |queued_at| queued_at <= began && retry.has_expired(queued_at, now);
            let expired = self.snapshots.borrow_mut().expire(has_expired);
            self.ledger.dropped(Signal::Metrics, expired, Loss::RetriesExhausted, EXPIRED);
            self.publish_size();
            // A newer snapshot need not sit out a long backoff: counts should return when the backend does.
            let newer = async {
                tokio::time::sleep(self.retry.initial_interval.0).await;
                self.new_snapshot.notified().await;
            };
            let reason_to_hurry = async {
                tokio::select! {
                    () = newer => {}
                    () = begins(drain, is_last_round) => {}
                }
            };
            if !(is_last_round && self.snapshots.borrow().usage().batches == 0) {
                wait.pass(reason_to_hurry).await;
            }
        }
    }

    async fn send_instance(&self, instance: &str) -> Verdict {
        self.snapshots.borrow_mut().begin(instance);
        let (mut portions, mut timed_out) = (Portions::default(), false);
        let verdict = loop {
            let batches = self.snapshots.borrow_mut().next(instance, portions.max_bytes(self.encoder.merged_bytes()));
            if batches.is_empty() {
                break Verdict::Settled;
            }
            let began = Instant::now();
            match self.attempt(Signal::Metrics, &batches).await {
                retry @ Verdict::Retry(_) => {
                    timed_out = self.has_timed_out(began);
                    break retry;
                }
                verdict => self.snapshots.borrow_mut().remove(instance, portions.settle(&verdict, batches.len())),
            }
        };
        self.snapshots.borrow_mut().end(instance, timed_out);
        verdict
    }

    fn has_timed_out(&self, began: Instant) -> bool {
        !self.timeout.0.is_zero() && began.elapsed() >= self.timeout.0.mul_f64(0.9)
    }

    /// Sends one request, and accounts for how it ends.
    async fn attempt(&self, signal: Signal, batches: &[Batch]) -> Verdict {
        let (ledger, items) = (&self.ledger, Usage::total(batches).items);
        let Some(to) = self.transport.destination(signal) else {
            let why = format!("neither `endpoint` nor `{}_endpoint` is set", signal.name());
            ledger.dropped(signal, items, Loss::Refused, why);
            return Verdict::Settled;
        };
        let outcome = match self.credentials.headers() {
            Err(error) => Outcome::failed(format!("{error:#}")),
            Ok(mut headers) => {
                to.authorize(&mut headers);
                let mut outcome = self.in_time(self.transport.send(to, signal, headers.clone(), merge(batches))).await;
                let message = outcome.message_mut();
                if !message.is_empty() {
                    *message = clip(&to.scrub(&headers, message), MAX_MESSAGE_BYTES).to_owned();
                }
                outcome
            }
        };
        self.failing[signal as usize].set(matches!(outcome, Outcome::Failed { .. }));
        if !self.failing.iter().any(Cell::get) {
            ledger.status.recovered(UNREACHABLE, format_args!("{to} answers again"));
        }
        match outcome {
            Outcome::Accepted { rejected, message } => {
                let rejected = rejected.min(items);
                ledger.sent(signal, items - rejected);
                ledger.dropped(signal, rejected, Loss::Rejected, format_args!("{to} rejects some: {message}"));
                self.note_acceptance(signal, rejected, &message);
                Verdict::Settled
            }
            Outcome::Failed { message, retry_after } => {
                ledger.failed(signal);
                // Only the origin, so that the three signals' failures read as the one problem that they are.
                let origin = to.uri.authority().map_or("", |authority| authority.as_str());
                let next = if self.retry.enabled { "; retrying" } else { "" };
                ledger.status.problem(UNREACHABLE, format!("cannot send to {origin}: {message}{next}"));
                Verdict::Retry(retry_after)
            }
            Outcome::Refused { message, for_content } => {
                ledger.failed(signal);
                if for_content && batches.len() > 1 {
                    return Verdict::Separate;
                }
                ledger.dropped(signal, items, Loss::Refused, format_args!("{to} refuses them: {message}"));
                Verdict::Settled
            }
        }
    }

    fn note_acceptance(&self, signal: Signal, rejected: u64, warning: &str) {
        for loss in [Loss::Refused, Loss::RetriesExhausted, Loss::TooLarge, Loss::StorageDamaged] {
            self.ledger.stopped_dropping(signal, loss);
        }
        if rejected > 0 {
            return;
        }
        self.ledger.stopped_dropping(signal, Loss::Rejected);
        match warning {
            "" => self.ledger.status.recovered(signal.name(), "the backend no longer warns"),
            _ => self.ledger.status.problem(signal.name(), format!("the backend warns: {warning}")),
        }
    }

    async fn in_time(&self, request: impl Future<Output = Outcome>) -> Outcome {
        if self.timeout.0.is_zero() {
            return request.await;
        }
        tokio::time::timeout(self.timeout.0, request).await.unwrap_or_else(|_| {
            self.transport.disconnect();
            Outcome::failed(format!("no answer within {}", self.timeout))
        })
    }
}

/// Completes when the drain begins, which is worth one attempt at once, unless that attempt has been made.
async fn begins(drain: &CancellationToken, has_begun: bool) {
    if has_begun { std::future::pending().await } else { drain.cancelled().await }
}

#[async_trait(?Send)]
impl Exporter for Delivery {
    async fn start(&self) -> anyhow::Result<()> {
        self.ledger.queue_capacity(self.queue.capacity());
        self.publish_size();
        self.credentials.headers()?;
        self.transport.load_tls()
    }

    fn push(&self, Telemetry { payload, snapshot }: &Telemetry) {
        let (signal, (batches, oversized)) = (payload.signal(), self.encoder.batches(payload));
        let limit = self.encoder.max_request_bytes;
        let why = format_args!("one alone is larger than a request may be ({limit} bytes)");
        self.ledger.dropped(signal, oversized, Loss::TooLarge, why);
        if let (Some(of), Payload::Metrics(request)) = (snapshot, payload) {
            let items = Usage::total(&batches).items;
            if self.snapshots.borrow_mut().push(of, batches, has_markers(request), SNAPSHOT_BYTES) {
                self.ledger.queued(signal, items);
                self.new_snapshot.notify_one();
            } else {
                self.ledger.dropped(signal, items, Loss::QueueFull, "the unsent snapshots are larger than 32MiB");
            }
        } else {
            self.queue.push_all(batches);
        }
        self.publish_size();
    }

    async fn stored(&self) {
        self.queue.saved().await;
    }

    async fn run(&self, drain: CancellationToken) -> anyhow::Result<()> {
        let in_order = join_all(Signal::ALL.map(|signal| self.send_in_order(signal, &drain)));
        tokio::select! {
            _ = join(in_order, self.send_snapshots(&drain)) => Ok(()),
            never = self.queue.keep_saving() => match never {},
        }
    }

    async fn close(&self) -> bool {
        self.queue.close().await;
        for signal in Signal::ALL {
            let snapshots = if signal == Signal::Metrics { self.snapshots.borrow().usage().items } else { 0 };
            let items = self.queue.in_memory(signal).items + snapshots;
            self.ledger.dropped(signal, items, Loss::Shutdown, format_args!("{items} were not sent before the exit"));
        }
        !self.ledger.has_dropped()
    }
}
