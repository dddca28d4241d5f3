//! The interface between an exporter's persistent queue and a storage extension.

use std::rc::Rc;

use async_trait::async_trait;
use bytes::Bytes;

use super::telemetry::Signal;
use crate::model::time::Time;

/// An OTLP export request, as protobuf. Requests of one signal merge by concatenation.
#[derive(Clone, Debug, PartialEq)]
pub struct Batch {
    pub signal: Signal,
    /// Data points, spans or log records.
    pub items: u64,
    pub queued_at: Time,
    pub body: Bytes,
}

/// What a queue holds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    pub batches: u64,
    pub items: u64,
    pub bytes: u64,
}

impl Usage {
    /// The bytes that a batch is charged in addition to its body, in memory or on disk.
    pub const BATCH_OVERHEAD: u64 = 64;

    pub fn of(batch: &Batch) -> Self {
        Self { batches: 1, items: batch.items, bytes: batch.body.len() as u64 + Self::BATCH_OVERHEAD }
    }

    fn combine(self, other: Self, operation: fn(u64, u64) -> u64) -> Self {
        Self {
            batches: operation(self.batches, other.batches),
            items: operation(self.items, other.items),
            bytes: operation(self.bytes, other.bytes),
        }
    }

    pub fn plus(self, other: Self) -> Self {
        self.combine(other, u64::saturating_add)
    }

    pub fn minus(self, other: Self) -> Self {
        self.combine(other, u64::saturating_sub)
    }

    pub fn total<'b>(batches: impl IntoIterator<Item = &'b Batch>) -> Self {
        batches.into_iter().map(Self::of).fold(Self::default(), Self::plus)
    }
}

pub trait Storage {
    /// An exporter's queue. Exporters ask for theirs while they are built.
    fn queue(&self, exporter: &str) -> Rc<dyn StoredQueue>;
}

/// The disk can't be used for now. The storage extension has already logged why.
#[derive(Debug, PartialEq)]
pub struct Unavailable;

/// One exporter's batches, in order per signal. Callers must not run two methods concurrently.
#[async_trait(?Send)]
pub trait StoredQueue {
    /// This queue's share of the storage, in bytes. The exporter enforces the limit.
    fn capacity(&self) -> u64;

    fn usage(&self, signal: Signal) -> Usage;

    /// The number of items lost to corruption since the last call.
    fn take_lost(&self, signal: Signal) -> u64;

    /// Stores all of the batches, or none.
    async fn append(&self, batches: Vec<Batch>) -> Result<(), Unavailable>;

    /// The oldest batch, and those after it as far as all fit in `max_bytes`.
    async fn oldest(&self, signal: Signal, max_bytes: usize) -> Result<Vec<Batch>, Unavailable>;

    /// Removes the first `count` of the batches that `oldest` last returned.
    async fn remove(&self, signal: Signal, count: usize);
}
