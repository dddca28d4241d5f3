//! An OTLP exporter over any transport: it queues, retries, and accounts for every item.
//!
//! Four loops run side by side: one for each signal's queued batches, and one for the agent's own series.

use std::cell::Cell;
use std::rc::Rc;

use async_trait::async_trait;
use futures::StreamExt;
use futures::future::{join, join_all};
use hashbrown::HashSet;
use tokio_util::sync::CancellationToken;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::config::{RetryConfig, Settings};
use super::encoding::{Encoder, Encoding};
use super::lanes;
use super::queue::Queue;
use super::retry::Retry;
use super::sender::{Failure, Sender};
use super::transport::{Credentials, Transport};
use crate::exporters::accounting::{Accounting, Loss};
use crate::model::time::Time;
use crate::model::value::Text;
use crate::otlp::items::Items;
use crate::pipeline::component::Setup;
use crate::pipeline::exporter::Exporter;
use crate::pipeline::storage::{Batch, Usage};
use crate::pipeline::telemetry::{Signal, Telemetry};
use crate::series::identity::Identity;
use crate::series::source::{Markers, Source};
use crate::series::subscription::Subscription;

const EXPIRED: &str = "sending failed for as long as `retry_on_failure` allows";
/// How many merged requests' worth of forwarded metrics are taken from the queue at once.
const METRIC_REQUESTS_AT_ONCE: usize = 4;

pub struct Delivery {
    sender: Sender,
    encoder: Encoder,
    retry: RetryConfig,
    concurrency: usize,
    queue: Queue,
    series: Subscription,
    accounting: Rc<Accounting>,
}

/// Batches that are delivered or dropped, and stay in the queue because an older one is not.
#[derive(Default)]
struct Settled(HashSet<u64>);

impl Settled {
    fn id(batch: &Batch) -> u64 {
        xxh3_64_with_seed(&batch.body, batch.queued_at.nanos())
    }

    fn add(&mut self, batches: &[Batch]) {
        self.0.extend(batches.iter().map(Self::id));
    }

    fn has(&self, batch: &Batch) -> bool {
        !self.0.is_empty() && self.0.contains(&Self::id(batch))
    }

    /// Forgets the first of `batches` as far as they are settled, and counts them.
    fn take_leading(&mut self, batches: &[Batch]) -> usize {
        let ids: Vec<_> = batches.iter().map(Self::id).take_while(|id| self.0.contains(id)).collect();
        ids.iter().for_each(|id| _ = self.0.remove(id));
        ids.len()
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
        let accounting = Rc::new(Accounting::new(setup, &losses));
        Ok(Self {
            sender: Sender::new(transport, credentials, &settings, accounting.clone()),
            encoder,
            retry: settings.retry,
            concurrency: settings.queue.num_consumers,
            queue: Queue::new(settings.queue.limit(), stored, accounting.clone()),
            series: Subscription::default(),
            accounting,
        })
    }

    fn publish_size(&self) {
        self.accounting.queue_size(self.queue.bytes() + self.series.marker_bytes() as u64);
    }

    fn encode(&self, telemetry: &Telemetry) -> Vec<Batch> {
        let (batches, oversized) = self.encoder.batches(telemetry);
        let limit = self.encoder.max_request_bytes;
        let why = format_args!("one alone is larger than a request may be ({limit} bytes)");
        self.accounting.dropped(telemetry.signal(), oversized, Loss::TooLarge, why);
        batches
    }

    async fn send_queued(&self, signal: Signal, drain: &CancellationToken) {
        let (mut retry, mut settled) = (Retry::new(&self.retry, self.queue.is_stored()), Settled::default());
        let merged_bytes = self.encoder.merged_bytes();
        let at_once = merged_bytes * if signal == Signal::Metrics { METRIC_REQUESTS_AT_ONCE } else { 1 };
        // On a slow link, a merged request may never fit into the timeout while each of its batches does.
        let mut to_send_alone = 0_usize;
        loop {
            let is_last_round = drain.is_cancelled();
            let batches = self.queue.oldest(signal, if to_send_alone > 0 { 0 } else { at_once }).await;
            self.publish_size();
            if batches.is_empty() {
                self.sender.rest(signal);
                if is_last_round {
                    return;
                }
                drain.run_until_cancelled(self.queue.arrival(signal)).await;
                continue;
            }
            let unsent: Vec<_> = batches.iter().filter(|batch| !settled.has(batch)).cloned().collect();
            let lanes = if signal == Signal::Metrics { lanes::split(&unsent, self.concurrency) } else { vec![unsent] };
            let outcomes = join_all(lanes.iter().map(|lane| self.sender.send(lane, merged_bytes, || true))).await;
            let mut failures = Vec::new();
            for (lane, sent) in lanes.iter().zip(outcomes) {
                settled.add(&lane[..sent.settled]);
                failures.extend(sent.failure.map(|failure| (&lane[sent.settled..][..failure.batches], failure)));
            }
            let (now, retry_after) = (Time::now(), failures.iter().filter_map(|(_, it)| it.retry_after).max());
            if failures.is_empty() {
                retry.succeeded();
            }
            let wait = (!failures.is_empty()).then(|| retry.failed(now, retry_after));
            let mut must_retry = retry_after.is_some();
            for (request, Failure { timed_out, .. }) in failures {
                let expired = request.iter().take_while(|batch| retry.has_expired(batch.queued_at, now)).count();
                self.accounting.dropped(
                    signal,
                    Usage::total(&request[..expired]).items,
                    Loss::RetriesExhausted,
                    EXPIRED,
                );
                settled.add(&request[..expired]);
                must_retry |= expired < request.len();
                to_send_alone = to_send_alone.max(if timed_out { request.len() } else { 0 });
            }
            let done = settled.take_leading(&batches);
            to_send_alone = to_send_alone.saturating_sub(done);
            drop((batches, lanes));
            self.queue.remove(signal, done).await;
            self.publish_size();
            let Some(wait) = wait.filter(|_| must_retry) else { continue };
            // What is on disk can wait for the next start.
            let is_safe = || self.queue.is_stored() && self.queue.in_memory(signal).batches == 0;
            tokio::select! {
                () = wait.pass(begins(drain, is_last_round)) => {}
                () = drain.cancelled(), if is_safe() && (is_last_round || retry_after.is_some()) => return,
            }
        }
    }

    async fn send_series(&self, drain: &CancellationToken) {
        let mut retry = Retry::new(&self.retry, false);
        loop {
            let (due, is_last_round) = (self.series.due_instances(), drain.is_cancelled());
            self.publish_size();
            if due.is_empty() {
                if is_last_round {
                    return;
                }
                drain.run_until_cancelled(self.series.announced()).await;
                continue;
            }
            let (failed, retry_after) = (Cell::new(false), Cell::new(None));
            let send = async |instance: Text| {
                // A backend that asks for a pause gets no further request.
                if retry_after.get().is_none()
                    && let Some(failure) = self.send_portion(&instance, &retry).await
                {
                    failed.set(true);
                    retry_after.update(|longest: Option<_>| longest.max(failure.retry_after));
                }
            };
            futures::stream::iter(due).for_each_concurrent(self.concurrency, send).await;
            if !failed.get() {
                retry.succeeded();
                continue;
            }
            let wait = retry.failed(Time::now(), retry_after.get());
            self.publish_size();
            // Newer counts need not sit out a long backoff: they should return when the backend does.
            let newer = async {
                tokio::time::sleep(self.retry.initial_interval.0).await;
                self.series.announced().await;
            };
            let reason_to_hurry = async {
                tokio::select! {
                    () = newer => {}
                    () = begins(drain, is_last_round) => {}
                }
            };
            if !(is_last_round && self.series.is_idle()) {
                wait.pass(reason_to_hurry).await;
            }
        }
    }

    /// Reads and sends one request's worth of an instance's series.
    async fn send_portion(&self, instance: &Text, retry: &Retry) -> Option<Failure> {
        // Reading is the agent's longest step, so the watches get a turn before each.
        tokio::task::yield_now().await;
        // The last piece may go past this size.
        let (merged_bytes, encode) = (self.encoder.merged_bytes(), |piece| self.encode(&Telemetry::Metrics(piece)));
        let (portion, parts) = self.series.next(instance, merged_bytes / 2, encode)?;
        let batches = parts.concat();
        self.accounting.queued(Signal::Metrics, Usage::total(&batches).items);
        // Compressing takes about as long as reading.
        tokio::task::yield_now().await;
        let sent = self.sender.send(&batches, merged_bytes, || portion.may_be_sent()).await;
        let unsent = &batches[sent.settled..];
        if sent.failure.is_some() && retry.has_expired(portion.announced, Time::now()) {
            self.accounting.dropped(Signal::Metrics, Usage::total(unsent).items, Loss::RetriesExhausted, EXPIRED);
            self.series.delivered(portion);
        } else if unsent.is_empty() {
            self.series.delivered(portion);
        } else {
            self.series.failed(portion, sent.settled > 0 || sent.failure.as_ref().is_some_and(|it| it.timed_out));
        }
        sent.failure
    }

    /// Reads the series that are still due, to count them.
    async fn discard_series(&self) -> u64 {
        let mut items = 0;
        for instance in self.series.due_instances() {
            while let Some((portion, parts)) = self.series.next(&instance, 1 << 20, |piece| piece.items() as u64) {
                items += parts.iter().sum::<u64>();
                self.series.delivered(portion);
                tokio::task::yield_now().await;
            }
        }
        items
    }
}

/// Completes when the drain begins, which is worth one attempt at once, unless that attempt has been made.
async fn begins(drain: &CancellationToken, has_begun: bool) {
    if has_begun { std::future::pending().await } else { drain.cancelled().await }
}

#[async_trait(?Send)]
impl Exporter for Delivery {
    async fn start(&self) -> anyhow::Result<()> {
        self.accounting.queue_capacity(self.queue.capacity());
        self.publish_size();
        self.sender.check()
    }

    fn push(&self, telemetry: &Telemetry) {
        self.queue.push_all(self.encode(telemetry));
        self.publish_size();
    }

    fn announce(&self, source: &Rc<dyn Source>, writers: &[Identity]) {
        self.series.announce(source, writers);
    }

    fn add_markers(&self, markers: &Markers) {
        self.series.add_markers(markers);
    }

    fn has_room(&self, signal: Signal) -> bool {
        !self.queue.is_filling(signal) || !self.sender.is_making_progress(signal)
    }

    async fn stored(&self) {
        self.queue.saved().await;
    }

    async fn run(&self, drain: CancellationToken) -> anyhow::Result<()> {
        let queued = join_all(Signal::ALL.map(|signal| self.send_queued(signal, &drain)));
        tokio::select! {
            _ = join(queued, self.send_series(&drain)) => Ok(()),
            never = self.queue.keep_saving() => match never {},
        }
    }

    async fn close(&self) -> bool {
        self.queue.close().await;
        for signal in Signal::ALL {
            let series = if signal == Signal::Metrics { self.discard_series().await } else { 0 };
            let items = self.queue.in_memory(signal).items + series;
            let why = format_args!("{items} were not sent before the exit");
            self.accounting.dropped(signal, items, Loss::Shutdown, why);
        }
        !self.accounting.has_dropped()
    }
}
