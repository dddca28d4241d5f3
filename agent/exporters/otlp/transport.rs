//! What gRPC and HTTP have in common: one attempt at one request, and the ways in which it ends.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, ensure};
use async_trait::async_trait;
use bytes::Bytes;
use http::HeaderMap;
use http::header::AUTHORIZATION;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceResponse;
use prost::Message;

use crate::net::destination::Destination;
use crate::net::headers::{Headers, sensitive};
use crate::pipeline::component::Setup;
use crate::pipeline::telemetry::Signal;

pub const USER_AGENT: &str = concat!("kubevitals/", env!("CARGO_PKG_VERSION"));

#[async_trait(?Send)]
pub trait Transport {
    /// Reads the certificates, so that a wrong path shows at the start.
    fn load_tls(&self) -> anyhow::Result<()>;

    /// `None` for a signal that has no endpoint.
    fn destination(&self, signal: Signal) -> Option<&Destination>;

    /// Sends an export request, given as protobuf.
    async fn send(&self, to: &Destination, signal: Signal, headers: HeaderMap, body: Bytes) -> Outcome;

    /// Gives up the connection, which may have died silently.
    fn disconnect(&self) {}
}

#[derive(Debug, PartialEq)]
pub enum Outcome {
    /// With `rejected` above zero it is a partial success, which is not retried.
    Accepted { rejected: u64, message: String },
    /// The same request may succeed later.
    Failed { message: String, retry_after: Option<Duration> },
    /// The same request would fail again. If it is `for_content`, another may succeed.
    Refused { message: String, for_content: bool },
}

impl Outcome {
    pub fn failed(message: impl ToString) -> Self {
        Self::Failed { message: message.to_string(), retry_after: None }
    }

    /// Reads a protobuf response. Those of the three signals are the same on the wire.
    pub fn accepted(response: &[u8]) -> Self {
        let partial = ExportTraceServiceResponse::decode(response).ok().and_then(|response| response.partial_success);
        let partial = partial.unwrap_or_default();
        Self::Accepted { rejected: partial.rejected_spans.try_into().unwrap_or(0), message: partial.error_message }
    }

    pub fn message_mut(&mut self) -> &mut String {
        match self {
            Self::Accepted { message, .. } | Self::Failed { message, .. } | Self::Refused { message, .. } => message,
        }
    }
}

pub struct Credentials {
    headers: HeaderMap,
    token_file: Option<PathBuf>,
}

impl Credentials {
    pub fn new(headers: &Headers, token_file: Option<PathBuf>, setup: &Setup) -> anyhow::Result<Self> {
        let headers = headers.to_map()?;
        let token_file = token_file.filter(|path| !path.as_os_str().is_empty()).map(|path| setup.input_path(&path));
        ensure!(
            token_file.is_none() || !headers.contains_key(AUTHORIZATION),
            "give `bearer_token_file` or an `authorization` header, not both"
        );
        Ok(Self { headers, token_file })
    }

    /// The headers for one request. The token is read each time, so a rotated one is used at once.
    pub fn headers(&self) -> anyhow::Result<HeaderMap> {
        let mut headers = self.headers.clone();
        if let Some(path) = &self.token_file {
            let name = path.display();
            let token =
                crate::settings::text::read(path).with_context(|| format!("cannot read the token file {name}"))?;
            let value = sensitive(&format!("Bearer {}", token.trim())).filter(|_| !token.trim().is_empty());
            headers.insert(AUTHORIZATION, value.with_context(|| format!("{name} does not hold a token on one line"))?);
        }
        Ok(headers)
    }
}
