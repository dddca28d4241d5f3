//! Outgoing HTTP and gRPC connections, in plain text or over TLS as the URL's scheme says.

use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use futures::future::BoxFuture;
use http::Uri;
use http::uri::Scheme;
use http_body_util::Full;
use hyper_rustls::{
    DefaultServerNameResolver, FixedServerNameResolver, HttpsConnector, MaybeHttpsStream, ResolveServerName,
};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::proxy::matcher::Matcher;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use tokio::net::TcpStream;
use tower::{BoxError, ServiceExt};

use super::tls::{ClientTls, ClientTlsConfig};

/// Keeps connections for reuse. It follows no redirect and has no deadline: the caller sets one.
pub type HttpClient = Client<Connector, Full<Bytes>>;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
const KEEPALIVE: Duration = Duration::from_secs(30);
const IDLE_TIMEOUT: Duration = Duration::from_secs(90);

/// Loads no certificate until the first `https` connection, or [`Connector::load_tls`].
#[derive(Clone)]
pub struct Connector {
    tls: Arc<ClientTls>,
    proxies: Option<Arc<Matcher>>,
}

impl Connector {
    /// HTTP/1.1 only, where cancelling a request closes its connection, so that a dead one is not reused.
    pub fn http(tls: &ClientTlsConfig, config_folder: Option<&Path>) -> anyhow::Result<Self> {
        Ok(Self { tls: Arc::new(ClientTls::new(tls, config_folder, &["http/1.1"])?), proxies: None })
    }

    pub fn grpc(tls: &ClientTlsConfig, config_folder: Option<&Path>) -> anyhow::Result<Self> {
        Ok(Self { tls: Arc::new(ClientTls::new(tls, config_folder, &["h2"])?), proxies: None })
    }

    /// Tunnels TLS connections as `HTTPS_PROXY` and `NO_PROXY` say, except those to loopback addresses.
    pub fn through_proxy(self) -> Self {
        Self { proxies: Some(Arc::new(Matcher::from_env())), ..self }
    }

    /// Reads the certificates now, so that a wrong path shows at the start.
    pub fn load_tls(&self) -> anyhow::Result<()> {
        self.tls.current().map(drop)
    }

    pub fn client(&self) -> HttpClient {
        Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(IDLE_TIMEOUT)
            .build(self.clone())
    }

    /// Connects on first use, and again after a failure. Call it inside the runtime.
    pub fn channel(&self, origin: Uri) -> tonic::transport::Channel {
        tonic::transport::Endpoint::from(origin).connect_with_connector_lazy(self.clone())
    }
}

impl tower::Service<Uri> for Connector {
    type Response = MaybeHttpsStream<TokioIo<TcpStream>>;
    type Error = BoxError;
    type Future = BoxFuture<'static, Result<Self::Response, BoxError>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, uri: Uri) -> Self::Future {
        let Self { tls, proxies } = self.clone();
        let connect = async move {
            let mut tcp = HttpConnector::new();
            tcp.enforce_http(false);
            tcp.set_nodelay(true);
            tcp.set_keepalive(Some(KEEPALIVE));
            // hyper divides this among a host's addresses, so that a dead one leaves time for the next.
            tcp.set_connect_timeout(Some(CONNECT_TIMEOUT / 2));
            if uri.scheme() != Some(&Scheme::HTTPS) {
                return Ok(MaybeHttpsStream::Http(tcp.oneshot(uri).await?));
            }
            let name: Arc<dyn ResolveServerName + Send + Sync> = match tls.server_name() {
                Some(name) => Arc::new(FixedServerNameResolver::new(name.clone())),
                None => Arc::new(DefaultServerNameResolver::default()),
            };
            let Some(proxy) = proxies.filter(|_| !is_loopback(&uri)).and_then(|proxies| proxies.intercept(&uri)) else {
                return HttpsConnector::new(tcp, tls.current()?, true, name).oneshot(uri).await;
            };
            if proxy.uri().scheme() != Some(&Scheme::HTTP) {
                return Err("HTTPS_PROXY must be an http:// URL".into());
            }
            let tunnel = Tunnel::new(proxy.uri().clone(), tcp);
            let tunnel = proxy.basic_auth().cloned().into_iter().fold(tunnel, Tunnel::with_auth);
            HttpsConnector::new(tunnel, tls.current()?, true, name).oneshot(uri).await
        };
        Box::pin(async { tokio::time::timeout(CONNECT_TIMEOUT, connect).await.map_err(|_| "the handshake timed out")? })
    }
}

fn is_loopback(uri: &Uri) -> bool {
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

/// A URL without its user, password and query, which may all be secret.
pub fn redacted(uri: &Uri) -> String {
    let scheme = uri.scheme_str().map(|scheme| format!("{scheme}://")).unwrap_or_default();
    let host = uri.authority().and_then(|authority| authority.as_str().rsplit('@').next()).unwrap_or_default();
    format!("{scheme}{host}{}", if uri.path() == "/" { "" } else { uri.path() })
}
