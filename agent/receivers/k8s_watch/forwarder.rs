//! Forwards one watch's changes to the pipelines.

use std::cell::Cell;
use std::rc::Rc;

use async_trait::async_trait;

use super::overlap::SharedOverlap;
use super::tracker::Tracked;
use crate::cluster::api::ApiError;
use crate::cluster::change::{Change, Demand};
use crate::cluster::watcher::{Monitor, Observer};
use crate::pipeline::consumer::Consumer;
use crate::pipeline::telemetry::Signal;
use crate::pipeline::watch::Watch;

/// Dropping it removes the watch's objects from the pipelines.
pub struct Forwarder {
    consumer: Consumer,
    watch: Rc<Watch>,
    tracked: Tracked,
    overlap: SharedOverlap,
    not_found: Cell<bool>,
}

impl Forwarder {
    pub fn open(consumer: Consumer, watch: Rc<Watch>, tracked: Tracked, overlap: SharedOverlap) -> Self {
        consumer.change(&watch, Change::Opened);
        Self { consumer, watch, tracked, overlap, not_found: Cell::new(false) }
    }

    /// Whether this watch can see objects in `namespace`. `None` stands for all namespaces.
    pub fn covers(&self, namespace: Option<&str>) -> bool {
        self.watch.namespace.as_deref().zip(namespace).is_none_or(|(own, other)| own == other)
    }

    /// Whether the last request failed with 404.
    pub fn is_not_found(&self) -> bool {
        self.not_found.get()
    }
}

#[async_trait(?Send)]
impl Observer for Forwarder {
    fn demand(&self) -> Demand {
        self.consumer.demand(&self.watch.scope.kind)
    }

    async fn demand_changed(&self, current: &Demand) {
        self.consumer.demand_changed(&self.watch.scope.kind, current).await;
    }

    fn batch(&self, deliver: &mut dyn FnMut()) {
        self.consumer.batch(deliver);
    }

    async fn has_room(&self) {
        self.consumer.room(Signal::Logs).await;
    }
}

impl Monitor for Forwarder {
    fn observe(&self, change: Change) {
        if matches!(change, Change::ListEnd | Change::Up) {
            self.not_found.set(false);
        }
        self.tracked.observe(change);
        let change = match &mut *self.overlap.borrow_mut() {
            Some(overlap) => overlap.reconcile(self.watch.id, change),
            None => Some(change),
        };
        change.into_iter().for_each(|change| self.consumer.change(&self.watch, change));
    }

    fn skipped(&self, cause: &str, name: &str) {
        self.tracked.skipped(cause, name);
    }

    fn failed(&self, verb: &str, error: &ApiError) {
        // A removed resource is reported once discovery confirms it. Core resources are never removed, so report now.
        self.not_found.set(error.code() == Some(404));
        if !self.is_not_found() || self.watch.scope.kind.group.is_empty() {
            self.tracked.failed(verb, error);
        }
    }
}

impl Drop for Forwarder {
    fn drop(&mut self) {
        self.consumer.change(&self.watch, Change::Closed);
    }
}
