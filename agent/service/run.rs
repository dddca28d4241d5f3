//! Starts a service, and stops it in an order that loses nothing.

use std::time::Duration;

use anyhow::Context;
use futures::future::{join_all, try_join_all};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::task::{JoinSet, LocalSet};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::Service;
use crate::pipeline::chain::Chain;

// Together these stay under 10 s, well within a pod's default grace period.
const RECEIVERS_STOP: Duration = Duration::from_secs(1);
const EXPORTERS_DRAIN: Duration = Duration::from_secs(5);
const LAST_WORDS: Duration = Duration::from_millis(1500);

type Tasks = JoinSet<anyhow::Result<()>>;

/// Runs a future on the agent's one thread.
pub fn block_on<T>(future: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = LocalSet::new().block_on(&runtime, future);
    // A name lookup or a write to a stalled pipe must not hold up the exit.
    runtime.shutdown_background();
    result
}

struct StopSignals([Signal; 2]);

impl StopSignals {
    fn listen() -> std::io::Result<Self> {
        Ok(Self([signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?]))
    }

    async fn received(&mut self) {
        let [terminate, interrupt] = &mut self.0;
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    }
}

impl Service {
    /// Runs until SIGTERM or SIGINT, a component fails, or every receiver has finished and no component is a server.
    pub async fn run(self) -> anyhow::Result<()> {
        let mut signals = StopSignals::listen()?;
        tokio::select! {
            started = self.start() => started?,
            () = signals.received() => return Ok(()),
        }
        let drain = CancellationToken::new();
        let (mut receivers, mut exporters, mut others) = self.spawn(&drain);
        let listens = self.exporters.iter().any(|(_, exporter)| exporter.listens())
            || self.extensions.iter().any(|(_, extension)| extension.listens());

        let mut finished = false;
        let outcome = tokio::select! {
            () = signals.received() => Ok(()),
            outcome = async {
                all_done(&mut receivers).await?;
                if listens { std::future::pending().await } else { Ok(()) }
            } => {
                finished = outcome.is_ok();
                outcome
            }
            Err(error) = all_done(&mut exporters) => Err(error),
            Err(error) = all_done(&mut others) => Err(error),
        };

        self.stop.cancel();
        let _ = timeout(RECEIVERS_STOP, all_done(&mut receivers)).await;
        receivers.shutdown().await;
        others.shutdown().await;
        // A finished replay has flushed already.
        if !finished {
            self.host.chains.iter().for_each(|chain| chain.borrow_mut().flush());
        }
        drain.cancel();
        let drained = tokio::select! {
            drained = all_done(&mut exporters) => drained,
            // No drain timeout after a finished replay: no kubelet is waiting, so the exporters' retry limits apply.
            () = tokio::time::sleep(EXPORTERS_DRAIN), if !finished => Ok(()),
            () = signals.received() => Ok(()),
        };
        exporters.shutdown().await;
        let closed = timeout(LAST_WORDS, join_all(self.exporters.iter().map(|(_, exporter)| exporter.close()))).await;
        let _ = timeout(LAST_WORDS, join_all(self.receivers.iter().map(|(_, receiver, _)| receiver.release()))).await;

        outcome.and(drained)?;
        anyhow::ensure!(
            !finished || closed.is_ok_and(|all| !all.contains(&false)),
            "not all of the replay was delivered"
        );
        Ok(())
    }

    async fn start(&self) -> anyhow::Result<()> {
        for (id, extension) in &self.extensions {
            extension.start().await.with_context(|| format!("cannot start the extension `{id}`"))?;
        }
        try_join_all(self.exporters.iter().map(async |(id, exporter)| {
            exporter.start().await.with_context(|| format!("cannot start the exporter `{id}`"))
        }))
        .await?;
        for (id, receiver, _) in &self.receivers {
            receiver.start().await.with_context(|| format!("cannot start the receiver `{id}`"))?;
        }
        Ok(())
    }

    fn spawn(&self, drain: &CancellationToken) -> (Tasks, Tasks, Tasks) {
        let (mut receivers, mut exporters, mut others) = (Tasks::new(), Tasks::new(), Tasks::new());
        for (id, extension) in self.extensions.clone() {
            let host = self.host.clone();
            others.spawn_local(async move { extension.run(host).await.with_context(|| format!("extension `{id}`")) });
        }
        for chain in self.host.chains.clone() {
            others.spawn_local(async move {
                Chain::keep_time(chain).await;
                Ok(())
            });
        }
        for (id, exporter) in self.exporters.clone() {
            let drain = drain.clone();
            exporters.spawn_local(async move { exporter.run(drain).await.with_context(|| format!("exporter `{id}`")) });
        }
        for (id, receiver, consumer) in self.receivers.clone() {
            receivers
                .spawn_local(async move { receiver.run(consumer).await.with_context(|| format!("receiver `{id}`")) });
        }
        (receivers, exporters, others)
    }
}

/// Completes with the first failure, or when every task has returned.
async fn all_done(tasks: &mut Tasks) -> anyhow::Result<()> {
    while let Some(outcome) = tasks.join_next().await {
        outcome??;
    }
    Ok(())
}
