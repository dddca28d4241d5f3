//! The HTTP side of a scrape.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, bail, ensure};
use base64::Engine;
use bytes::Bytes;
use flate2::write::MultiGzDecoder;
use http::header::{ACCEPT, ACCEPT_ENCODING, AUTHORIZATION, CONTENT_ENCODING, CONTENT_TYPE, USER_AGENT};
use http::{HeaderValue, Request, StatusCode, Uri};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;

use super::config::{Job, limit};
use super::parse::Format;
use crate::model::display::error_chain;
use crate::net::http_client::{Connector, HttpClient};
use crate::pipeline::component::Setup;
use crate::settings::units::GoDuration;
use crate::settings::values::Secret;

const FORMATS: &str = "application/openmetrics-text;version=1.0.0,text/plain;version=0.0.4;q=0.5,*/*;q=0.1";
/// How much of a body is taken at a time. Gzip expands by at most a thousand.
const PLAIN_STEP: usize = 64 << 10;
const PACKED_STEP: usize = 4 << 10;

pub struct Fetcher {
    client: HttpClient,
    credentials: Option<(Login, SecretSource)>,
    gzip: bool,
    max_bytes: usize,
}

enum Login {
    Token { scheme: String },
    Basic { user: String },
}

enum SecretSource {
    Inline(Secret),
    File(PathBuf),
}

impl Fetcher {
    pub fn new(job: &Job, setup: &Setup) -> anyhow::Result<Self> {
        let mut all = Vec::new();
        let mut add = |login: &dyn Fn() -> Login, inline: &Option<Secret>, file: &Option<PathBuf>| {
            // `${env:TOKEN_FILE:-}` leaves an empty value, which means none.
            let inline = inline.iter().filter(|secret| !secret.expose().is_empty()).cloned().map(SecretSource::Inline);
            let file = file.iter().filter(|path| !path.as_os_str().is_empty());
            let file = file.map(|path| SecretSource::File(setup.input_path(path)));
            all.extend(inline.chain(file).map(|source| (login(), source)));
        };
        let token = |scheme: Option<&str>| Login::Token { scheme: scheme.unwrap_or("Bearer").to_owned() };
        add(&|| token(None), &job.bearer_token, &job.bearer_token_file);
        if let Some(header) = &job.authorization {
            add(&|| token(header.r#type.as_deref()), &header.credentials, &header.credentials_file);
        }
        if let Some(basic) = &job.basic_auth {
            add(&|| Login::Basic { user: basic.username.clone() }, &basic.password, &basic.password_file);
        }
        ensure!(all.len() < 2, "give only one token, token file, password or password file");
        Ok(Self {
            client: Connector::http(&job.tls_config.clone().into(), setup.config_folder)?.client(),
            credentials: all.pop(),
            gzip: job.enable_compression,
            max_bytes: limit(job.body_size_limit.0),
        })
    }

    pub fn sends_service_account_token(&self) -> bool {
        let is_mounted = |path: &Path| path.iter().any(|part| part == "serviceaccount");
        matches!(&self.credentials, Some((Login::Token { .. }, SecretSource::File(path))) if is_mounted(path))
    }

    fn authorization(&self) -> anyhow::Result<Option<HeaderValue>> {
        let Some((login, source)) = &self.credentials else { return Ok(None) };
        let secret = match source {
            SecretSource::Inline(secret) => secret.expose().to_owned(),
            SecretSource::File(path) => {
                crate::settings::text::read(path).with_context(|| format!("cannot read {}", path.display()))?
            }
        };
        let secret = secret.trim();
        let header = match login {
            Login::Token { scheme } => format!("{scheme} {secret}"),
            Login::Basic { user } => {
                format!("Basic {}", base64::engine::general_purpose::STANDARD.encode(format!("{user}:{secret}")))
            }
        };
        let mut header = HeaderValue::try_from(header).context("the token has a character that no header can hold")?;
        header.set_sensitive(true);
        Ok(Some(header))
    }

    pub async fn fetch(&self, url: &Uri, timeout: Duration) -> anyhow::Result<Body> {
        let mut request = Request::get(url)
            .header(ACCEPT, FORMATS)
            .header(ACCEPT_ENCODING, if self.gzip { "gzip" } else { "identity" })
            .header(USER_AGENT, concat!("kubevitals/", env!("CARGO_PKG_VERSION")));
        if let Some(header) = self.authorization()? {
            request = request.header(AUTHORIZATION, header);
        }
        let mut patience = Patience { timeout, used: Duration::ZERO };
        let response = patience.wait(self.client.request(request.body(Full::default())?)).await?;
        let (head, frames) = response.map_err(|error| anyhow!(error_chain(&error)))?.into_parts();
        match head.status {
            StatusCode::OK => {}
            status @ (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => {
                bail!("the answer is {status}; the job needs credentials that may `get` {}", url.path())
            }
            status => bail!("the answer is {status}"),
        }
        let has = |header, start: &str| {
            head.headers.get(header).is_some_and(|value| value.as_bytes().starts_with(start.as_bytes()))
        };
        Ok(Body {
            format: if has(CONTENT_TYPE, "application/openmetrics-text") { Format::OpenMetrics } else { Format::Text },
            gzip: has(CONTENT_ENCODING, "gzip").then(|| MultiGzDecoder::new(Vec::new())),
            frames,
            patience,
            max_bytes: self.max_bytes,
        })
    }
}

/// The scrape's timeout. Only the wait for the target counts, and not the time taken to read what it has sent.
struct Patience {
    timeout: Duration,
    used: Duration,
}

impl Patience {
    async fn wait<T>(&mut self, answer: impl Future<Output = T>) -> anyhow::Result<T> {
        let began = Instant::now();
        let answer = tokio::time::timeout(self.timeout.saturating_sub(self.used), answer).await;
        self.used += began.elapsed();
        answer.map_err(|_| anyhow!("no full answer within {}", GoDuration(self.timeout)))
    }
}

pub struct Body {
    pub format: Format,
    frames: Incoming,
    gzip: Option<MultiGzDecoder<Vec<u8>>>,
    patience: Patience,
    max_bytes: usize,
}

impl Body {
    /// Gives `take` the text as it arrives, and lets other tasks run in between.
    pub async fn read(mut self, mut take: impl FnMut(&[u8]) -> Result<(), String>) -> anyhow::Result<()> {
        const BAD_GZIP: &str = "the body is not valid gzip";
        let (max_bytes, mut received, mut unpacked) = (self.max_bytes, 0, 0);
        let count = |total: &mut usize, bytes: &[u8]| {
            *total += bytes.len();
            ensure!(*total <= max_bytes, "the body is over the `body_size_limit` of {max_bytes} bytes");
            Ok(())
        };
        let mut take_all = async |text: &[u8]| {
            count(&mut unpacked, text)?;
            for step in text.chunks(PLAIN_STEP) {
                take(step).map_err(anyhow::Error::msg)?;
                tokio::task::yield_now().await;
            }
            anyhow::Ok(())
        };
        while let Some(frame) = self.patience.wait(self.frames.frame()).await? {
            let bytes: Bytes = frame.context("the body is cut short")?.into_data().unwrap_or_default();
            count(&mut received, &bytes)?;
            let Some(gzip) = &mut self.gzip else {
                take_all(&bytes).await?;
                continue;
            };
            for step in bytes.chunks(PACKED_STEP) {
                gzip.write_all(step).context(BAD_GZIP)?;
                take_all(&std::mem::take(gzip.get_mut())).await?;
            }
        }
        take_all(&self.gzip.map(MultiGzDecoder::finish).transpose().context(BAD_GZIP)?.unwrap_or_default()).await
    }
}
