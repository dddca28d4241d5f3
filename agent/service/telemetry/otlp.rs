//! The SDK's OTLP exporters, over the agent's own connections.

use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use http::{HeaderMap, Request, Response};
use http_body_util::{BodyExt, Full, Limited};
use opentelemetry_http::HttpError;
use opentelemetry_otlp::{
    MetricExporter, RetryPolicy, SpanExporter, WithExportConfig, WithHttpConfig, WithTonicConfig,
};
use opentelemetry_sdk::error::OTelSdkResult;
use tokio_util::sync::CancellationToken;
use tonic::metadata::MetadataMap;

use super::config::{Compression, OtlpConfig, Protocol};
use crate::model::attributes::clip;
use crate::net::destination::Destination;
use crate::net::http_client::{Connector, HttpClient};
use crate::net::tls::ClientTlsConfig;
use crate::pipeline::status::{Class, Status};
use crate::pipeline::telemetry::Signal;
use crate::settings::units::GoDuration;

const MAX_RESPONSE_BYTES: usize = 64 << 10;
const MAX_MESSAGE_BYTES: usize = 400;

pub struct Backend {
    signal: Signal,
    protocol: Protocol,
    compression: Compression,
    destination: Destination,
    headers: HeaderMap,
    connector: Connector,
    interval: Duration,
    timeout: Duration,
}

/// The two exporters' builders have the same methods, but no trait that has them all.
///
/// The configured headers replace those that the SDK takes from `OTEL_EXPORTER_OTLP_HEADERS`, which
/// are meant for the pipelines' backend. Nothing is retried: the next export comes soon enough.
macro_rules! build {
    ($backend:expr, $builder:expr) => {{
        let (backend, headers) = ($backend, $backend.headers.clone());
        let gzip = (backend.compression == Compression::Gzip).then_some(opentelemetry_otlp::Compression::Gzip);
        Ok(match backend.protocol {
            Protocol::Grpc => gzip
                .into_iter()
                .fold($builder.with_tonic(), WithTonicConfig::with_compression)
                .with_protocol(opentelemetry_otlp::Protocol::Grpc)
                .with_channel(backend.connector.channel(backend.destination.uri.clone()))
                .with_interceptor(move |mut request: tonic::Request<()>| {
                    *request.metadata_mut() = MetadataMap::from_headers(headers.clone());
                    Ok(request)
                })
                .with_retry_policy(RetryPolicy::disabled())
                .build()?,
            Protocol::Http => gzip
                .into_iter()
                .fold($builder.with_http(), WithHttpConfig::with_compression)
                .with_protocol(opentelemetry_otlp::Protocol::HttpBinary)
                .with_endpoint(backend.destination.uri.to_string())
                .with_http_client(Http { client: backend.connector.client(), headers })
                .with_retry_policy(RetryPolicy::disabled())
                .build()?,
        })
    }};
}

impl Backend {
    pub fn new(config: &OtlpConfig, signal: Signal, interval: Duration, timeout: Duration) -> anyhow::Result<Self> {
        let tls = ClientTlsConfig {
            ca_file: config.certificate.clone(),
            cert_file: config.client_certificate.clone(),
            key_file: config.client_key.clone(),
            ..ClientTlsConfig::default()
        };
        let endpoint = config.endpoint.expose();
        let (destination, connector) = match config.protocol {
            Protocol::Grpc => (Destination::grpc(endpoint, config.insecure), Connector::grpc(&tls, None)?),
            Protocol::Http => (http_destination(endpoint, config.insecure, signal), Connector::http(&tls, None)?),
        };
        let destination = destination.map_err(|error| error.context(format!("line {}", config.endpoint.line)))?;
        let mut headers = config.headers.to_map()?;
        destination.authorize(&mut headers);
        let (protocol, compression, timeout) = (config.protocol, config.compression, timeout.min(config.timeout.0));
        Ok(Self {
            signal,
            protocol,
            compression,
            destination,
            headers,
            connector: connector.through_proxy(),
            interval,
            timeout,
        })
    }

    pub fn metric_exporter(&self) -> anyhow::Result<MetricExporter> {
        build!(self, MetricExporter::builder())
    }

    pub fn span_exporter(&self) -> anyhow::Result<SpanExporter> {
        build!(self, SpanExporter::builder())
    }

    /// Exports at each interval, and once more when `stop` is cancelled. `export` gives `None` if it has nothing.
    pub async fn keep_exporting<E>(
        &self,
        build: impl Fn() -> anyhow::Result<E>,
        export: impl AsyncFn(&E) -> Option<OTelSdkResult>,
        stop: &CancellationToken,
    ) {
        let (status, signal, to) =
            (Status::new(Class::Exporter, "service.telemetry"), self.signal.name(), &self.destination);
        let mut working = None;
        let mut is_last = false;
        while !is_last {
            is_last = stop.run_until_cancelled(tokio::time::sleep(self.interval)).await.is_none();
            // A failure drops the exporter, and with it a connection that may have died silently.
            let attempt = async {
                let exporter = working.take().map_or_else(&build, Ok)?;
                let exported = tokio::time::timeout(self.timeout, export(&exporter)).await;
                let exported =
                    exported.map_err(|_| anyhow::anyhow!("no answer within {}", GoDuration(self.timeout)))?;
                anyhow::Ok((exported.transpose()?, exporter))
            };
            match attempt.await {
                Ok((exported, exporter)) => {
                    working = Some(exporter);
                    exported.inspect(|()| {
                        status.recovered(signal, format_args!("{to} takes the agent's own {signal} again"))
                    });
                }
                Err(error) => {
                    let cause = to.scrub(&self.headers, &format!("{error:#}"));
                    let cause = clip(&cause, MAX_MESSAGE_BYTES);
                    status.problem(signal, format!("cannot send the agent's own {signal} to {to}: {cause}"));
                }
            }
        }
    }
}

fn http_destination(endpoint: &str, insecure: bool, signal: Signal) -> anyhow::Result<Destination> {
    let scheme = match (endpoint.contains("://"), insecure) {
        (true, _) => "",
        (false, true) => "http://",
        (false, false) => "https://",
    };
    let destination = Destination::http(&format!("{scheme}{endpoint}"))?;
    if destination.uri.path() == "/" { destination.join(&format!("v1/{}", signal.name())) } else { Ok(destination) }
}

#[derive(Debug)]
struct Http {
    client: HttpClient,
    headers: HeaderMap,
}

#[async_trait]
impl opentelemetry_http::HttpClient for Http {
    async fn send_bytes(&self, mut request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let mut headers = self.headers.clone();
        for name in [CONTENT_TYPE, CONTENT_ENCODING] {
            headers.extend(request.headers_mut().remove(&name).map(|value| (name, value)));
        }
        *request.headers_mut() = headers;
        let (head, body) = self.client.request(request.map(Full::new)).await?.into_parts();
        Ok(Response::from_parts(head, Limited::new(body, MAX_RESPONSE_BYTES).collect().await?.to_bytes()))
    }
}
