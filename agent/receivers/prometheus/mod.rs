//! Scrapes static Prometheus targets.

mod config;
mod fetch;
#[cfg(test)]
mod fuzz_tests;
mod parse;
mod points;
mod relabel;
mod scrape;
mod store;

use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use async_trait::async_trait;
use http::Uri;
use http::uri::Authority;
use tokio::time::MissedTickBehavior;

use self::config::{Config, Global, Job, Scheme};
use self::fetch::Fetcher;
use self::relabel::{Labels, Rule};
use self::scrape::{Scrape, Summary};
use self::store::Store;
use crate::model::time::Time;
use crate::net::http_client::redacted;
use crate::pipeline::component::{Permission, Receiver, Setup};
use crate::pipeline::consumer::Consumer;
use crate::pipeline::status::Status;
use crate::pipeline::telemetry::{Signal, Telemetry};

const DEFAULT_INTERVAL: Duration = Duration::from_secs(60);
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
/// First scrapes are this far apart, so that many targets don't load the agent all at once.
const STAGGER: Duration = Duration::from_millis(100);

pub fn build(Config { config }: Config, setup: &Setup) -> anyhow::Result<Rc<dyn Receiver>> {
    let (mut names, mut targets) = (BTreeSet::new(), Vec::new());
    ensure!(!config.scrape_configs.is_empty(), "`scrape_configs` is empty");
    for job in config.scrape_configs {
        let name = job.job_name.clone();
        ensure!(!name.is_empty(), "a job has no `job_name`");
        ensure!(names.insert(name.clone()), "two jobs are named `{name}`");
        targets.extend(targets_of(job, &config.global, setup).with_context(|| format!("job `{name}`"))?);
    }
    let mut identities = BTreeSet::new();
    if let Some(twin) = targets.iter().find(|target| !identities.insert(&target.labels)) {
        anyhow::bail!("{} has the same labels as another target, so both would write the same series", twin.name());
    }
    Ok(Rc::new(Scraper { targets, status: setup.status.clone() }))
}

/// The metrics in a body that was scraped earlier.
pub fn recorded(body: &[u8], job_name: &str) -> anyhow::Result<Telemetry> {
    let mut labels = Labels::default();
    labels.set("job", job_name);
    let (mut store, job) = (Store::default(), Job::default());
    let mut scrape = Scrape::new(&mut store, &job, &labels, parse::Format::Text);
    let mut summary = scrape.read(body).and_then(|()| scrape.finish()).map_err(anyhow::Error::msg)?;
    Ok(Telemetry::Metrics(points::gather(&mut store, &mut summary, Time::now())))
}

struct Scraper {
    targets: Vec<Target>,
    status: Status,
}

struct Target {
    job: Rc<Job>,
    fetcher: Rc<Fetcher>,
    url: Uri,
    labels: Labels,
    interval: Duration,
    timeout: Duration,
}

fn targets_of(job: Job, global: &Global, setup: &Setup) -> anyhow::Result<Vec<Target>> {
    job.relabel_configs.iter().chain(&job.metric_relabel_configs).try_for_each(Rule::check)?;
    let interval = job.scrape_interval.or(global.scrape_interval).map_or(DEFAULT_INTERVAL, |interval| interval.0);
    ensure!(
        job.scrape_timeout.is_none_or(|own| own.0 <= interval),
        "`scrape_timeout` is longer than `scrape_interval`"
    );
    let timeout = job.scrape_timeout.or(global.scrape_timeout).map_or(DEFAULT_TIMEOUT, |limit| limit.0).min(interval);
    ensure!(job.static_configs.iter().any(|group| !group.targets.is_empty()), "`static_configs` names no target");
    let (fetcher, job) = (Rc::new(Fetcher::new(&job, setup)?), Rc::new(job));
    let mut targets = Vec::new();
    for (group, address) in job.static_configs.iter().flat_map(|group| group.targets.iter().map(move |at| (group, at)))
    {
        let mut labels = Labels::default();
        labels.set("job", &job.job_name);
        labels.set("__address__", address);
        labels.set("__scheme__", if job.scheme == Scheme::Https { "https" } else { "http" });
        labels.set("__metrics_path__", &job.metrics_path);
        for (name, values) in &job.params {
            labels.set(&format!("__param_{name}"), values.first().map_or("", String::as_str));
        }
        group.labels.iter().for_each(|(name, value)| labels.set(name, value));
        if !job.relabel_configs.iter().all(|rule| rule.apply(&mut labels)) {
            continue;
        }
        let url = url_of(&labels, &job)?;
        if labels.get("instance").is_empty() {
            let address = labels.take("__address__");
            labels.set("instance", &address);
        }
        labels.retain(|name| !name.starts_with("__"));
        targets.push(Target { job: job.clone(), fetcher: fetcher.clone(), url, labels, interval, timeout });
    }
    Ok(targets)
}

fn url_of(labels: &Labels, job: &Job) -> anyhow::Result<Uri> {
    let (scheme, address, path) = (labels.get("__scheme__"), labels.get("__address__"), labels.get("__metrics_path__"));
    ensure!(!address.contains('@'), "a target holds a user name; use `basic_auth`");
    let authority: Authority = address.parse().ok().with_context(|| {
        format!("the target `{address}` is not `host:port`; the rest goes in `scheme` and `metrics_path`")
    })?;
    let mut query = form_urlencoded::Serializer::new(String::new());
    query.extend_pairs(labels.iter().filter_map(|(name, value)| Some((name.strip_prefix("__param_")?, value))));
    for (name, values) in &job.params {
        query.extend_pairs(values.iter().skip(1).map(|value| (name, value)));
    }
    let url = format!("{scheme}://{authority}/{}?{}", path.trim_start_matches('/'), query.finish());
    url.trim_end_matches('?').parse().with_context(|| format!("`{path}` is not a valid path"))
}

#[async_trait(?Send)]
impl Receiver for Scraper {
    fn permissions(&self) -> anyhow::Result<Vec<Permission>> {
        let guarded = self.targets.iter().filter(|target| target.fetcher.sends_service_account_token());
        let paths: BTreeSet<_> = guarded.map(|target| target.url.path().to_owned()).collect();
        Ok(paths.into_iter().map(Permission::Url).collect())
    }

    async fn run(&self, consumer: Consumer) -> anyhow::Result<()> {
        let loops = self.targets.iter().zip(0..).map(|(target, place)| target.run(place, &consumer, &self.status));
        consumer.stopping().run_until_cancelled(futures::future::join_all(loops)).await;
        Ok(())
    }
}

impl Target {
    fn name(&self) -> String {
        format!("{} (job `{}`)", redacted(&self.url), self.job.job_name)
    }

    async fn run(&self, place: u32, consumer: &Consumer, status: &Status) {
        let (name, topic, flaw_topic) = (self.name(), format!("target {place}"), format!("series of target {place}"));
        let delay = Duration::from_nanos_u128((STAGGER * place).as_nanos() % self.interval.as_nanos());
        let mut ticks = tokio::time::interval_at(tokio::time::Instant::now() + delay, self.interval);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut store = Store::default();
        loop {
            ticks.tick().await;
            let (now, started) = (Time::now(), Instant::now());
            let outcome = self.scrape(&mut store).await;
            match &outcome {
                Ok(_) => status.recovered(&topic, format_args!("{name} can be scraped again")),
                Err(error) => status.problem(&topic, format_args!("cannot scrape {name}: {error:#}")),
            }
            let up = f64::from(outcome.is_ok());
            let mut summary = outcome.inspect_err(|_| store.discard_scrape()).unwrap_or_default();
            for (metric, help, value) in [
                ("up", "Whether the scrape succeeded", up),
                ("scrape_duration_seconds", "Time that the scrape took", started.elapsed().as_secs_f64()),
                ("scrape_samples_scraped", "Samples that the target gave", summary.samples as f64),
                (
                    "scrape_samples_post_metric_relabeling",
                    "Samples left after relabelling",
                    summary.kept_samples as f64,
                ),
            ] {
                store.report(&self.labels, metric, help, value);
            }
            let emit = async |piece| {
                consumer.room(Signal::Metrics).await;
                consumer.batch(|| consumer.telemetry(Telemetry::Metrics(piece)));
                tokio::task::yield_now().await;
            };
            points::send(&mut store, &mut summary, now, emit).await;
            match summary.flaw {
                Some(flaw) => status.problem(&flaw_topic, format_args!("{name}: {flaw}")),
                None => status.recovered(&flaw_topic, format_args!("{name}: no series is left out any more")),
            }
        }
    }

    async fn scrape(&self, store: &mut Store) -> anyhow::Result<Summary> {
        let body = self.fetcher.fetch(&self.url, self.timeout).await?;
        let mut scrape = Scrape::new(store, &self.job, &self.labels, body.format);
        body.read(|text| scrape.read(text)).await?;
        scrape.finish().map_err(anyhow::Error::msg)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pipeline::testing;

    fn with_job(settings: &str) -> anyhow::Result<Rc<dyn Receiver>> {
        testing::build(build, &format!("config: {{scrape_configs: [{{job_name: j, {settings}}}]}}"))
    }

    const TARGET: &str = "static_configs: [{targets: ['a:1']}]";

    #[test]
    fn only_a_service_account_token_needs_a_permission() {
        let permissions =
            |file| with_job(&format!("{TARGET}, metrics_path: /m, bearer_token_file: {file}")).unwrap().permissions();
        let mounted = permissions("/var/run/secrets/kubernetes.io/serviceaccount/token");
        assert_eq!(mounted.unwrap(), [Permission::Url("/m".into())]);
        assert_eq!(permissions("/etc/other").unwrap(), []);
    }

    #[test]
    fn bad_settings_are_named() {
        for (settings, cause) in [
            ("kubernetes_sd_configs: []", "`kubernetes_sd_configs`"),
            ("static_configs: []", "no target"),
            ("static_configs: [{targets: ['http://a:1/metrics']}]", "is not `host:port`"),
            ("static_configs: [{targets: ['a:1', 'b:1'], labels: {instance: x}}]", "same labels"),
            (&format!("{TARGET}, scrape_interval: 1s, scrape_timeout: 2s"), "longer than"),
            (&format!("{TARGET}, bearer_token: a, authorization: {{credentials: b}}"), "only one"),
            (&format!("{TARGET}, metric_relabel_configs: [{{action: hashmod}}]"), "`hashmod`"),
            (&format!("{TARGET}, metric_relabel_configs: [{{regex: a}}]"), "`target_label`"),
        ] {
            let error = format!("{:#}", with_job(settings).err().unwrap());
            assert!(error.contains(cause), "{settings}: {error}");
        }
    }
}
