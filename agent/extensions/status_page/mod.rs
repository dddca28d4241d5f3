//! The `status_page` extension: what the agent sees, as a read-only page and a JSON API.

mod api;
mod filter;
mod graph;
mod histograms;
mod objects;
mod overview;
mod paging;
mod pipelines;
mod relations;
mod server;
mod tap;
#[cfg(test)]
mod tests;
mod traces;

use std::cell::Cell;
use std::rc::Rc;
use std::time::Instant;

use anyhow::Context;
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use self::tap::{Seen, Tap};
use crate::net::http_server::{self, ListenAddress};
use crate::pipeline::component::{Extension, Host, Setup};
use crate::pipeline::processor::Processor;

/// Further requests are told to come back.
const WAITING_REQUESTS: usize = 32;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Config {
    /// Where to listen. The page has no authentication, so keep it on localhost and use `kubectl port-forward`.
    endpoint: ListenAddress,
}

impl Default for Config {
    fn default() -> Self {
        Self { endpoint: ListenAddress::localhost(55679) }
    }
}

struct StatusPage {
    endpoint: ListenAddress,
    listener: Cell<Option<TcpListener>>,
    seen: Rc<Seen>,
}

pub fn build(config: Config, _: &Setup) -> anyhow::Result<Rc<dyn Extension>> {
    Ok(Rc::new(StatusPage { endpoint: config.endpoint, listener: Cell::new(None), seen: Rc::new(Seen::new()?) }))
}

#[async_trait(?Send)]
impl Extension for StatusPage {
    fn inspects(&self) -> bool {
        true
    }

    fn tap(&self) -> Option<Box<dyn Processor>> {
        Some(Box::new(Tap::new(self.seen.clone())))
    }

    async fn start(&self) -> anyhow::Result<()> {
        let listener = self.endpoint.bind().await?;
        let address = listener.local_addr()?;
        tracing::info!("the status page is at http://{address}/");
        if !address.ip().is_loopback() {
            tracing::warn!("anyone who can reach {address} can read the names and messages of the watched objects");
        }
        self.listener.set(Some(listener));
        Ok(())
    }

    async fn run(&self, host: Rc<Host>) -> anyhow::Result<()> {
        let listener = self.listener.take().context("not started")?;
        // Handlers must be `Send`, and the chains are not.
        let (sender, mut requests) = mpsc::channel(WAITING_REQUESTS);
        let router = server::router(sender, listener.local_addr()?.ip().is_loopback());
        let answer = async {
            while let Some((question, reply)) = requests.recv().await {
                if !reply.is_closed() {
                    let started = Instant::now();
                    let _ = reply.send(api::answer(&question, &host, &self.seen));
                    // However many pages are open, the pipelines keep half of the thread.
                    tokio::time::sleep(started.elapsed()).await;
                }
            }
        };
        tokio::join!(http_server::serve(listener, router, CancellationToken::new()), answer);
        Ok(())
    }

    fn listens(&self) -> bool {
        true
    }
}
