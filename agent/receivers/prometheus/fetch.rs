//! The HTTP side of a scrape.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use base64::Engine;
use http::header::{ACCEPT, ACCEPT_ENCODING, AUTHORIZATION, CONTENT_ENCODING, CONTENT_TYPE, USER_AGENT};
use http::{HeaderValue, Request, StatusCode, Uri};
use http_body_util::{BodyExt, Full};

use super::config::{Job, limit};
use super::parse::Format;
use crate::model::display::error_chain;
use crate::net::http_client::{Connector, HttpClient};
use crate::pipeline::component::Setup;
use crate::settings::values::Secret;

const FORMATS: &str = "application/openmetrics-text;version=1.0.0,text/plain;version=0.0.4;q=0.5,*/*;q=0.1";

pub struct Fetcher {
    client: HttpClient,
    credentials: Option<(Login, Source)>,
    gzip: bool,
    max_bytes: usize,
}

enum Login {
    Token { scheme: String },
    Basic { user: String },
}

enum Source {
    Inline(Secret),
    File(PathBuf),
}

impl Fetcher {
    pub fn new(job: &Job, setup: &Setup) -> anyhow::Result<Self> {
        let mut all = Vec::new();
        let mut add = |login: &dyn Fn() -> Login, inline: &Option<Secret>, file: &Option<PathBuf>| {
            // `${env:TOKEN_FILE:-}` leaves an empty value, which means none.
            let inline = inline.iter().filter(|secret| !secret.expose().is_empty()).cloned().map(Source::Inline);
            let file = file.iter().filter(|path| !path.as_os_str().is_empty());
            let file = file.map(|path| Source::File(setup.input_path(path)));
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
        matches!(&self.credentials, Some((Login::Token { .. }, Source::File(path))) if is_mounted(path))
    }

    fn authorization(&self) -> anyhow::Result<Option<HeaderValue>> {
        let Some((login, source)) = &self.credentials else { return Ok(None) };
        let secret = match source {
            Source::Inline(secret) => secret.expose().to_owned(),
            Source::File(path) => {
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

    pub async fn fetch(&self, url: &Uri) -> anyhow::Result<(Vec<u8>, Format)> {
        let mut request = Request::get(url)
            .header(ACCEPT, FORMATS)
            .header(ACCEPT_ENCODING, if self.gzip { "gzip" } else { "identity" })
            .header(USER_AGENT, concat!("kubevitals/", env!("CARGO_PKG_VERSION")));
        if let Some(header) = self.authorization()? {
            request = request.header(AUTHORIZATION, header);
        }
        let response = self.client.request(request.body(Full::default())?).await;
        let (head, mut body) = response.map_err(|error| anyhow!(error_chain(&error)))?.into_parts();
        match head.status {
            StatusCode::OK => {}
            status @ (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => {
                bail!("the answer is {status}; the job needs credentials that may `get` {}", url.path())
            }
            status => bail!("the answer is {status}"),
        }
        let too_large = || format!("the body is over the `body_size_limit` of {} bytes", self.max_bytes);
        let mut bytes = Vec::new();
        while let Some(frame) = body.frame().await {
            bytes.extend_from_slice(&frame.context("the body is cut short")?.into_data().unwrap_or_default());
            ensure!(bytes.len() <= self.max_bytes, too_large());
        }
        let has = |header, start: &str| {
            head.headers.get(header).is_some_and(|value| value.as_bytes().starts_with(start.as_bytes()))
        };
        if has(CONTENT_ENCODING, "gzip") {
            let packed = std::mem::take(&mut bytes);
            let mut unpacked =
                flate2::bufread::MultiGzDecoder::new(&packed[..]).take((self.max_bytes as u64).saturating_add(1));
            unpacked.read_to_end(&mut bytes).context("the body is not valid gzip")?;
            ensure!(bytes.len() <= self.max_bytes, too_large());
        }
        Ok((bytes, if has(CONTENT_TYPE, "application/openmetrics-text") { Format::OpenMetrics } else { Format::Text }))
    }
}
