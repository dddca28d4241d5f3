//! Loads that overrun a queue or a connection limit, at a small scale. The benchmark runs them at full size.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::net::{Server, free_port, http_get, response};
use crate::harness::*;

/// A pipeline into a queue that holds a small part of what the tests produce.
fn config(receivers: Value, processors: &[&str], sink: &Sink) -> Value {
    let queue = json!({"sizer": "bytes", "queue_size": "2MiB"});
    let names: Vec<_> = receivers.as_object().unwrap().keys().collect();
    json!({
        "receivers": receivers, "processors": {"phase": {}},
        "exporters": {"otlp_http": {"endpoint": sink.url(), "sending_queue": queue, "compression": "none"}},
        "service": {"pipelines": {"all": {"receivers": names, "processors": processors, "exporters": ["otlp_http"]}}},
    })
}

fn scraping(server: &Server, targets: usize, interval: &str) -> Value {
    let group = |index: usize| json!({"targets": [server.address()], "labels": {"instance": index.to_string()}});
    let job = json!({"job_name": "j", "scrape_interval": interval, "static_configs": (0..targets).map(group).collect::<Vec<_>>()});
    json!({"prometheus": {"config": {"scrape_configs": [job]}}})
}

fn target(series: usize) -> Server {
    let body: String = (0..series).map(|n| format!("level{{n=\"{n}\",padding=\"{}\"}} 1\n", "x".repeat(200))).collect();
    Server::start(None, move |_| std::future::ready(Ok(response(200, "text/plain", body.clone()))))
}

#[test]
fn the_records_and_series_of_many_stuck_pods_all_arrive() {
    const PODS: usize = 8000;
    let pod = |n: usize| {
        let (name, made) = (format!("{n}-{}", "x".repeat(200)), "2025-01-01T00:00:00Z");
        let metadata = json!({"name": name, "namespace": (n % 500).to_string(), "creationTimestamp": made});
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "status": {"phase": "Pending"}}).to_string()
    };
    let later = json!({"type": "BOOKMARK", "time": "2025-01-02T00:00:00Z"}).to_string();
    let recording = (0..PODS).map(pod).chain([later]).collect::<Vec<_>>().join("\n");
    let sink = Sink::start();
    sink.set_delay(Duration::from_millis(100));
    let config = config(json!({"file": {"path": "pods.jsonl"}}), &["phase"], &sink);
    let outcome = Agent::with_config(&config.to_string()).file("pods.jsonl", recording).run();
    assert_eq!((outcome.status.code(), sink.logs(&[]).len()), (Some(0), PODS), "{}", outcome.stderr);
    let stuck = sink.series("kubevitals.phase.stuck", &[("phase", "Pending")]);
    assert_eq!((stuck.len(), stuck.iter().map(|point| point.value).sum()), (500, PODS as f64));
}

#[test]
fn a_scrape_larger_than_the_queue_arrives_whole() {
    let (sink, server) = (Sink::start(), target(20_000));
    sink.set_delay(Duration::from_millis(100));
    let agent = Agent::with_config(&config(scraping(&server, 1, "1h"), &[], &sink).to_string()).start();
    eventually_eq("the scrape's last gauge", Some(1.0), || sink.value("up", &[]));
    assert_eq!((sink.series("level", &[]).len(), agent.log_lines("dropping").len()), (20_000, 0));
}

#[test]
fn many_targets_share_requests_to_a_distant_backend_and_stay_in_order() {
    let (sink, server) = (Sink::start(), target(2));
    sink.set_delay(Duration::from_millis(500));
    let agent = Agent::with_config(&config(scraping(&server, 60, "1s"), &[], &sink).to_string()).start();
    eventually("five scrapes of each target", || sink.history("up", &[]).len(), |scrapes| *scrapes >= 300);
    let (scrapes, requests) = (sink.history("up", &[]).len(), sink.requests().len());
    assert!(requests < scrapes, "{requests} requests for {scrapes} scrapes");
    assert_eq!((sink.series("level", &[]).len(), sink.out_of_order().len()), (120, 0));
    assert_eq!(agent.log_lines("dropping"), [""; 0]);
}

#[test]
fn idle_connections_do_not_keep_a_probe_waiting() {
    let port = free_port();
    let config = format!(
        "{{receivers: {{otlp: {{protocols: {{http: {{endpoint: '127.0.0.1:{}'}}}}}}}}, exporters: {{nop: {{}}}},
          extensions: {{health_check: {{endpoint: '127.0.0.1:{port}'}}}},
          service: {{extensions: [health_check], pipelines: {{all: {{receivers: [otlp], exporters: [nop]}}}}}}}}",
        free_port()
    );
    let _agent = Agent::with_config(&config).start();
    eventually_eq("a probe", true, || http_get(&format!("http://127.0.0.1:{port}/healthz")).is_some());
    let probe_and_stay = |_| {
        let (mut stream, mut status) = (TcpStream::connect(("127.0.0.1", port)).unwrap(), [0; 12]);
        // Well below the time after which an idle connection is closed anyway.
        stream.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
        stream.write_all(b"GET /healthz HTTP/1.1\r\nhost: localhost\r\n\r\n").unwrap();
        stream.read_exact(&mut status).unwrap();
        assert_eq!(&status, b"HTTP/1.1 200");
        stream
    };
    assert_eq!((0..300).map(probe_and_stay).collect::<Vec<_>>().len(), 300);
}
