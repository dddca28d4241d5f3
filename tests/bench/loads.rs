//! Loads that are large in series or records, where the other scenarios are large in pods.

use std::thread::sleep;
use std::time::{Duration, Instant};

use bytes::Bytes;
use serde_json::{Value, json};

use crate::harness::net::{Server, free_port, http_get, response};
use crate::harness::{Agent, Sink, SinkOptions, eventually_within};
use crate::report::{Row, Usage, mebibytes};
use crate::scenarios::Bench;
use crate::stocked::{Stock, Stocked};
use crate::tally::{LOGS, Tally};

const PATIENCE: Duration = Duration::from_secs(300);
/// With one Running pod, a namespace has at least this many.
const SERIES_PER_NAMESPACE: u64 = 12;

/// The agent, with a `health_check`.
struct Loaded {
    agent: Agent,
    probe_url: String,
    started: Instant,
}

impl Loaded {
    fn dropped(&self) -> u64 {
        let page = http_get(&format!("{}/metrics", self.probe_url)).unwrap().text();
        let lines = page.lines().filter(|line| line.starts_with("kubevitals_exporter_dropped_items_total"));
        lines.map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap()).sum()
    }

    fn wait_until_ready(&self) {
        let is_ready = || http_get(&format!("{}/readyz", self.probe_url)).is_some_and(|reply| reply.ok());
        eventually_within(PATIENCE, "readiness", is_ready, |is_ready| *is_ready);
    }

    /// The slowest answer to a probe until `is_done`. Probes share the one thread with the watches.
    fn longest_pause(&self, is_done: impl Fn() -> bool) -> Duration {
        let (client, mut longest) = (crate::harness::net::Http::plain(), Duration::ZERO);
        while !is_done() {
            assert!(self.started.elapsed() < PATIENCE, "the export never ends");
            let asked = Instant::now();
            client.get(&format!("{}/healthz", self.probe_url)).unwrap();
            longest = longest.max(asked.elapsed());
            sleep(Duration::from_millis(1));
        }
        longest
    }

    fn print(&self, scenario: String, note: String) {
        let note = format!("{note}; {} dropped; after {:.1?}", self.dropped(), self.started.elapsed());
        let usage = Usage { cpu: self.agent.cpu(), ..Usage::default() };
        Row { scenario, usage, note, ..Row::default() }.print_for("kubevitals", &self.agent, self.started);
    }
}

fn pods() -> Value {
    json!({"k8s_watch": {"resources": ["pods"]}})
}

fn to(tally: &Tally) -> Value {
    json!({"otlp_http": {"endpoint": tally.server.url()}})
}

impl Bench<'_> {
    fn load_agent(&self, receivers: Value, exporters: Value, api: Option<&Stocked>) -> Loaded {
        let names = |map: &Value| map.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
        let (address, rare) = (format!("127.0.0.1:{}", free_port()), json!({"interval": "1h"}));
        let processors = ["phase", "health", "latency"];
        let pipeline =
            json!({"receivers": names(&receivers), "processors": processors, "exporters": names(&exporters)});
        let config = json!({
            "receivers": receivers, "exporters": exporters, "extensions": {"health_check": {"endpoint": address}},
            "processors": {"phase": rare, "health": rare, "latency": rare},
            "service": {"extensions": ["health_check"], "pipelines": {"all": pipeline}},
        });
        let launch = Agent::with_config(&format!("{config:#}")).binary(&self.options.agent);
        let kubeconfig = api.map_or_else(|| self.cluster.admin_kubeconfig(), |api| api.kubeconfig.clone());
        Loaded {
            started: Instant::now(),
            agent: launch.kubeconfig(kubeconfig).start(),
            probe_url: format!("http://{address}"),
        }
    }

    pub fn namespaces(&self, namespaces: u64) {
        let api = Stocked::start(self.cluster, Stock { objects: namespaces, namespaces, phase: "Running" });
        let sink = Sink::start_with(SinkOptions { latest_only: true, ..Default::default() });
        let loaded =
            self.load_agent(json!({"k8s_watch": {}}), json!({"otlp_http": {"endpoint": sink.url()}}), Some(&api));
        loaded.wait_until_ready();
        let is_quiet = || sink.requests().last().is_some_and(|last| last.at.elapsed() > Duration::from_secs(8));
        eventually_within(PATIENCE, "the last export", is_quiet, |is_quiet| *is_quiet);
        let objects = sink.sum_by("kubevitals.health.objects", "kind", &[]);
        let kinds = objects.values().filter(|count| **count == namespaces as f64).count();
        let series = ["health", "phase"].map(|it| sink.series(&format!("kubevitals.{it}.objects"), &[]).len());
        let health = sink.sum_by("kubevitals.health.objects", "health", &[]);
        let note = format!("{kinds} kinds whole; {series:?} series of health and phase; {health:?}");
        loaded.print(format!("load: {namespaces} namespaces"), note);
    }

    pub fn stuck(&self, objects: u64) {
        let api = Stocked::start(self.cluster, Stock { objects, namespaces: 100, phase: "Pending" });
        let tally = Tally::start(Duration::ZERO);
        let loaded = self.load_agent(pods(), to(&tally), Some(&api));
        loaded.wait_until_ready();
        let settled = || (tally.count(LOGS), sleep(Duration::from_secs(3)), tally.count(LOGS));
        let (records, ..) = eventually_within(PATIENCE, "the records", settled, |(a, _, b)| *a > 0 && a == b);
        loaded.print(format!("load: {objects} stuck pods"), format!("{records} log records"));
    }

    /// Two scrapes of each target, so that the second meets the state of the first.
    pub fn scrape(&self, targets: u64, series: u64, delay: Duration) {
        let line = |index: u64| {
            let (metric, namespace) = (index / 10_000, index % 100);
            format!(
                "app_metric_{metric}{{namespace=\"team-{namespace}\",pod=\"web-7d9c5b6f84-{index}\",container=\"app\"}} 1\n"
            )
        };
        let body = Bytes::from((0..series).map(line).collect::<String>());
        let server = Server::start(None, move |_| std::future::ready(Ok(response(200, "text/plain", body.clone()))));
        let group = |index: u64| json!({"targets": [server.address()], "labels": {"instance": index.to_string()}});
        let job = json!({
            "job_name": "app", "scrape_interval": "15s", "sample_limit": 0, "body_size_limit": 0,
            "static_configs": (0..targets).map(group).collect::<Vec<_>>(),
        });
        let tally = Tally::start(delay);
        let loaded = self.load_agent(json!({"prometheus": {"config": {"scrape_configs": [job]}}}), to(&tally), None);
        loaded.wait_until_ready();
        let arrived = || (tally.count("app_"), loaded.dropped());
        let expected = targets * series * 2;
        let (points, _) =
            eventually_within(PATIENCE, "the points", arrived, |(points, lost)| points + lost >= expected);
        let note = format!("{points} points of {expected}, to a backend {delay:?} away");
        loaded.print(format!("load: scrape {targets} x {series} series"), note);
    }

    pub fn series(&self, series: u64) {
        let namespaces = series.div_ceil(SERIES_PER_NAMESPACE);
        let api = Stocked::start(self.cluster, Stock { objects: namespaces, namespaces, phase: "Running" });
        let address = format!("127.0.0.1:{}", free_port());
        let pull = self.load_agent(pods(), json!({"prometheus": {"endpoint": address}}), Some(&api));
        pull.wait_until_ready();
        sleep(Duration::from_secs(2));
        let unread = pull.agent.peak_rss();
        let note = |loaded: &Loaded, count, pause: Duration| {
            let added = mebibytes(loaded.agent.peak_rss().saturating_sub(unread));
            format!("{count} series add {added}; longest pause {pause:.0?}")
        };
        let scraper = std::thread::spawn(move || {
            let page = http_get(&format!("http://{address}/metrics")).unwrap().body;
            memchr::memmem::find_iter(&page, b"\nkubevitals_").count() as u64
        });
        let pause = pull.longest_pause(|| scraper.is_finished());
        let on_page = scraper.join().unwrap();
        pull.print("load: series on /metrics".into(), note(&pull, on_page, pause));
        drop(pull);

        let tally = Tally::start(Duration::ZERO);
        let push = self.load_agent(pods(), to(&tally), Some(&api));
        push.wait_until_ready();
        let pause = push.longest_pause(|| tally.count("kubevitals.") >= on_page);
        push.print("load: series over OTLP".into(), note(&push, tally.count("kubevitals."), pause));
    }
}
