//! Serves the current metrics for Prometheus to scrape.

mod config;
mod forwarded;
mod page;

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use axum::Router;
use axum::body::Body;
use axum::routing::get;
use futures::{StreamExt, stream};
use http::header::CONTENT_TYPE;
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use self::config::Config;
use self::page::{Abandoned, Page};
use crate::exposition;
use crate::net::http_server::{self, ListenAddress};
use crate::net::tls::ServerTls;
use crate::pipeline::component::Setup;
use crate::pipeline::exporter::Exporter;
use crate::pipeline::telemetry::Telemetry;
use crate::series::identity::Identity;
use crate::series::source::Source;

/// Further scrapes wait for one of these to end.
const SCRAPES_AT_ONCE: usize = 8;
/// A scraper that takes nothing for this long is cut off.
const READ_TIMEOUT: Duration = Duration::from_secs(5);

enum Chunk {
    Text(String),
    /// Without this, the answer is broken off, so that a scraper never takes a part of the page for the whole.
    End,
}

pub fn build(config: Config, setup: &Setup) -> anyhow::Result<Rc<dyn Exporter>> {
    Ok(Rc::new(Pull {
        address: config.endpoint.clone(),
        tls: config.tls.as_ref().map(|tls| ServerTls::new(tls, setup.config_folder)).transpose()?,
        listener: RefCell::default(),
        page: Page::new(config, setup.status.clone()),
    }))
}

struct Pull {
    address: ListenAddress,
    tls: Option<ServerTls>,
    listener: RefCell<Option<TcpListener>>,
    page: Page,
}

impl Pull {
    async fn answer(&self, chunks: mpsc::Sender<Chunk>) {
        let send = async |chunk| chunks.send_timeout(chunk, READ_TIMEOUT).await.map_err(|_| Abandoned);
        let send_text = async |text: String| {
            tokio::task::yield_now().await;
            if text.is_empty() { Ok(()) } else { send(Chunk::Text(text)).await }
        };
        if !chunks.is_closed() && self.page.write(Instant::now(), send_text).await.is_ok() {
            let _ = send(Chunk::End).await;
        }
    }
}

fn body(chunks: mpsc::Receiver<Chunk>) -> Body {
    Body::from_stream(stream::try_unfold(chunks, async |mut chunks| match chunks.recv().await {
        Some(Chunk::Text(text)) => Ok(Some((text, chunks))),
        Some(Chunk::End) => Ok(None),
        None => Err("the page is cut short"),
    }))
}

#[async_trait(?Send)]
impl Exporter for Pull {
    async fn start(&self) -> anyhow::Result<()> {
        self.tls.as_ref().map(ServerTls::current).transpose()?;
        let listener = self.address.bind().await?;
        tracing::info!("serving metrics on {}/metrics", listener.local_addr()?);
        self.listener.replace(Some(listener));
        Ok(())
    }

    fn push(&self, telemetry: &Telemetry) {
        self.page.forward(telemetry, Instant::now());
    }

    fn announce(&self, source: &Rc<dyn Source>, _: &[Identity]) {
        self.page.add_source(source);
    }

    async fn run(&self, drain: CancellationToken) -> anyhow::Result<()> {
        let Some(listener) = self.listener.take() else { return Ok(()) };
        // Handlers must be `Send`, and the sources are not.
        let (scrapes, mut waiting) = mpsc::channel(1);
        let handler = async move || {
            let (sender, chunks) = mpsc::channel(1);
            let _ = scrapes.send(sender).await;
            ([(CONTENT_TYPE, exposition::CONTENT_TYPE)], body(chunks))
        };
        let router = Router::new().route("/metrics", get(handler));
        let answers = stream::poll_fn(|context| waiting.poll_recv(context));
        tokio::select! {
            () = http_server::serve_with(listener, self.tls.as_ref(), router, drain) => {}
            () = answers.for_each_concurrent(SCRAPES_AT_ONCE, |chunks| self.answer(chunks)) => {}
        }
        Ok(())
    }

    fn listens(&self) -> bool {
        true
    }
}
