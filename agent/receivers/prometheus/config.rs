//! The part of Prometheus' configuration that this receiver has.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use super::relabel::Rule;
use crate::net::tls::ClientTlsConfig;
use crate::settings::units::{ByteSize, Interval};
use crate::settings::values::Secret;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "PrometheusReceiver")]
pub struct Config {
    /// As in `prometheus.yml`.
    pub config: Prometheus,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Prometheus {
    /// Defaults for every job.
    #[serde(default)]
    pub global: Global,
    /// The jobs.
    pub scrape_configs: Vec<Job>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Global {
    /// The time between scrapes. The default is 1m.
    pub scrape_interval: Option<Interval>,
    /// The time that a scrape may take. The default is 10s, or the interval if that is shorter.
    pub scrape_timeout: Option<Interval>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Job {
    /// Becomes `service.name`.
    pub job_name: String,
    /// The time between scrapes.
    pub scrape_interval: Option<Interval>,
    /// The time that a scrape may take.
    pub scrape_timeout: Option<Interval>,
    /// The targets.
    pub static_configs: Vec<StaticConfig>,
    /// The URL's scheme.
    pub scheme: Scheme,
    /// The URL's path.
    pub metrics_path: String,
    /// The URL's query.
    pub params: BTreeMap<String, Vec<String>>,
    /// Sends an `Authorization` header.
    pub authorization: Option<Authorization>,
    /// Short for `authorization.credentials`.
    pub bearer_token: Option<Secret>,
    /// Short for `authorization.credentials_file`.
    pub bearer_token_file: Option<PathBuf>,
    /// Sends a user name and a password.
    pub basic_auth: Option<BasicAuth>,
    /// For `https`.
    pub tls_config: TlsConfig,
    /// Asks for gzip.
    pub enable_compression: bool,
    /// Lets a scraped label beat the target's, instead of renaming it to `exported_<name>`.
    pub honor_labels: bool,
    /// Uses the timestamps that samples bring.
    pub honor_timestamps: bool,
    /// Rewrites or drops targets.
    pub relabel_configs: Vec<Rule>,
    /// Rewrites or drops samples.
    pub metric_relabel_configs: Vec<Rule>,
    /// Fails a scrape that is larger once decompressed. 0 is no limit.
    pub body_size_limit: ByteSize,
    /// Fails a scrape with more samples after relabelling. 0 is no limit.
    pub sample_limit: usize,
    /// Fails a scrape in which a sample has more labels. 0 is no limit.
    pub label_limit: usize,
    /// Fails a scrape with a longer label name, in bytes. 0 is no limit.
    pub label_name_length_limit: usize,
    /// Fails a scrape with a longer label value, in bytes. 0 is no limit.
    pub label_value_length_limit: usize,
}

impl Default for Job {
    fn default() -> Self {
        Self {
            job_name: String::new(),
            scrape_interval: None,
            scrape_timeout: None,
            static_configs: Vec::new(),
            scheme: Scheme::Http,
            metrics_path: "/metrics".into(),
            params: BTreeMap::new(),
            authorization: None,
            bearer_token: None,
            bearer_token_file: None,
            basic_auth: None,
            tls_config: TlsConfig::default(),
            enable_compression: true,
            honor_labels: false,
            honor_timestamps: true,
            relabel_configs: Vec::new(),
            metric_relabel_configs: Vec::new(),
            body_size_limit: ByteSize::mebibytes(32),
            sample_limit: 200_000,
            label_limit: 128,
            label_name_length_limit: 1024,
            label_value_length_limit: 16_384,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Scheme {
    Http,
    Https,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StaticConfig {
    /// Each as `host:port`.
    pub targets: Vec<String>,
    /// Added to these targets' series. `instance` replaces the address as `service.instance.id`.
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Authorization {
    /// The header's first word. The default is `Bearer`.
    pub r#type: Option<String>,
    /// The token.
    pub credentials: Option<Secret>,
    /// A file that holds the token. It is read for each scrape.
    pub credentials_file: Option<PathBuf>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BasicAuth {
    /// The user.
    pub username: String,
    /// The password.
    pub password: Option<Secret>,
    /// A file that holds the password. It is read for each scrape.
    pub password_file: Option<PathBuf>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "ScrapeTlsConfig")]
pub struct TlsConfig {
    /// The authorities to trust, in place of the system's.
    ca_file: Option<PathBuf>,
    /// The same as `ca_file`, inline.
    ca: Option<Secret>,
    /// The client's certificate, for mutual TLS.
    cert_file: Option<PathBuf>,
    /// The same as `cert_file`, inline.
    cert: Option<Secret>,
    /// The key of the client's certificate.
    key_file: Option<PathBuf>,
    /// The same as `key_file`, inline.
    key: Option<Secret>,
    /// The name that the server's certificate must have, if not the target's host.
    server_name: Option<String>,
    /// Encrypts, but accepts any certificate.
    insecure_skip_verify: bool,
}

impl From<TlsConfig> for ClientTlsConfig {
    fn from(tls: TlsConfig) -> Self {
        Self {
            ca_file: tls.ca_file,
            ca_pem: tls.ca,
            cert_file: tls.cert_file,
            cert_pem: tls.cert,
            key_file: tls.key_file,
            key_pem: tls.key,
            server_name_override: tls.server_name,
            insecure_skip_verify: tls.insecure_skip_verify,
            ..Self::default()
        }
    }
}

/// Prometheus writes "no limit" as 0.
pub fn limit(configured: usize) -> usize {
    if configured == 0 { usize::MAX } else { configured }
}
