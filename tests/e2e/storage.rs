//! The stored queue, through crashes, outages and bad disks.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::{Pid, Resource, Rlimit, prlimit};

use crate::harness::agent::Launch;
use crate::harness::net::free_port;
use crate::harness::process::Scratch;
use crate::harness::*;
use crate::relay::{Parts, QUICK_RETRY, Relay, expect_spans, log_numbers, span_numbers};

fn stored(url: &str) -> String {
    format!("endpoint: '{url}', sending_queue: {{storage: file_storage}}, {QUICK_RETRY}")
}

fn launch(relay: &Relay, sink: &Sink, directory: &Path, more: &str) -> Launch {
    let storage = format!("directory: {}, {more}", directory.display());
    relay.launch(Parts { exporters: &[("otlp", stored(&sink.url()))], storage: Some(&storage), ..Parts::default() })
}

#[test]
fn an_outage_and_20_kills_lose_nothing_that_was_acknowledged() {
    let (sink, relay, folder) = (Sink::start(), Relay::new(), Scratch::new());
    sink.stop();
    let mut agent = relay.start(launch(&relay, &sink, folder.path(), ""));
    let (spans, logs, done) = (Mutex::new(BTreeSet::new()), Mutex::new(BTreeSet::new()), AtomicBool::new(false));
    std::thread::scope(|scope| {
        // The sender never pauses, so the kills land in the middle of writes.
        scope.spawn(|| {
            let started = std::time::Instant::now();
            for number in (0..).take_while(|_| !done.load(Ordering::Relaxed) && started.elapsed() < wait::PATIENCE) {
                let (span, log) = (relay.spans(number..number + 1, 300), relay.log(number));
                spans.lock().unwrap().extend(span.then_some(number));
                logs.lock().unwrap().extend(log.then_some(number));
            }
        });
        for kill in 0..20 {
            let count = || logs.lock().unwrap().len();
            let before = count();
            eventually("more acknowledgements", count, |count| *count > before + 3);
            // The last kills interrupt the delivery of the backlog too.
            if kill == 15 {
                sink.restart();
            }
            agent.restart();
        }
        done.store(true, Ordering::Relaxed);
    });
    let (spans, logs) = (spans.into_inner().unwrap(), logs.into_inner().unwrap());
    let missing = || {
        let arrived: BTreeSet<u32> = span_numbers(&sink).into_iter().collect();
        spans.difference(&arrived).count() + logs.difference(&log_numbers(&sink)).count()
    };
    eventually_eq("missing items", 0, missing);
    let mut seen = BTreeSet::new();
    assert!(span_numbers(&sink).into_iter().filter(|number| seen.insert(*number)).is_sorted());
    assert_eq!(agent.log_lines("damaged"), [""; 0]);
}

#[test]
fn a_clean_restart_sends_each_item_once() {
    let (sink, relay, folder) = (Sink::start(), Relay::new(), Scratch::new());
    let mut agent = relay.start(launch(&relay, &sink, &folder.path().join("new"), ""));
    assert!(relay.spans(0..2, 0));
    eventually_eq("queued bytes", 0, || relay.figure("queue_size_bytes", &[]));
    sink.stop();
    assert!(relay.spans(2..5, 0));
    assert_eq!(relay.figure("queued_items_total", &[]), 5);
    assert!(agent.terminate().success());
    sink.restart();
    agent.restart();
    expect_spans(&sink, 0..5);
    assert_eq!(agent.log_lines("dropping"), [""; 0]);
}

#[test]
fn a_second_process_is_locked_out() {
    let (sink, relay, folder) = (Sink::start(), Relay::new(), Scratch::new());
    let _first = relay.start(launch(&relay, &sink, folder.path(), ""));
    let second = launch(&Relay::new(), &sink, folder.path(), "timeout: 100ms").run();
    assert!(!second.status.success() && second.stderr.contains("locked by another process"), "{second:?}");
    assert!(relay.spans(0..1, 0));
    expect_spans(&sink, [0]);
}

#[test]
fn a_full_share_drops_the_newest_and_spares_the_other_exporter() {
    let (late, live, relay) = (Sink::start(), Sink::start(), Relay::new());
    late.stop();
    let exporters = [("otlp/late", stored(&late.url())), ("otlp/live", stored(&live.url()))];
    let storage = Some("directory: queue, max_size: 512KiB, fsync: false");
    let agent = relay.start(relay.launch(Parts { exporters: &exporters, storage, ..Parts::default() }));
    for number in 0..40 {
        assert!(relay.spans(number..number + 1, 20_000));
        eventually_eq("the live queue", 0, || relay.figure("queue_size_bytes", &["otlp/live"]));
    }
    expect_spans(&live, 0..40);
    agent.wait_for_log("queue is full");
    let kept = 40 - relay.figure("dropped_items_total", &["otlp/late", "queue_full"]) as u32;
    assert!((10..=13).contains(&kept), "{kept}");
    assert!(agent.dir().path().join("queue/queue.db").metadata().unwrap().len() <= 576 << 10);
    late.restart();
    expect_spans(&late, 0..kept);
}

#[test]
fn a_damaged_file_is_set_aside() {
    let (sink, relay, folder) = (Sink::start(), Relay::new(), Scratch::new());
    folder.write("queue.db", "not a database");
    let agent = relay.start(launch(&relay, &sink, folder.path(), ""));
    agent.wait_for_log("is damaged");
    assert!(relay.spans(0..1, 0));
    assert_eq!(relay.figure("queued_items_total", &[]), 1);
    expect_spans(&sink, [0]);
    let mut files = folder.path().read_dir().unwrap().map(|entry| entry.unwrap().path());
    let aside = files.find(|path| path.to_string_lossy().contains("queue.db.damaged-")).unwrap();
    assert_eq!(std::fs::read(aside).unwrap(), b"not a database");
}

#[test]
fn a_newer_format_is_left_untouched() {
    let (sink, relay, folder) = (Sink::start(), Relay::new(), Scratch::new());
    let path = folder.path().join("queue.db");
    rusqlite::Connection::open(&path)
        .unwrap()
        .execute_batch("CREATE TABLE later (a); PRAGMA user_version = 2")
        .unwrap();
    let before = std::fs::read(&path).unwrap();
    let mut agent = relay.start(launch(&relay, &sink, folder.path(), ""));
    agent.wait_for_log("format version 2");
    assert!(relay.spans(0..1, 0));
    expect_spans(&sink, [0]);
    assert!(agent.terminate().success());
    assert!(std::fs::read(&path).unwrap() == before);
}

#[test]
fn an_unusable_folder_means_memory_until_it_is_usable() {
    let (sink, relay, folder) = (Sink::start(), Relay::new(), Scratch::new());
    // Unlike a mode, a file in the way also stops root.
    let obstacle = folder.write("volume", "");
    let mut agent = relay.start(launch(&relay, &sink, &obstacle.join("queue"), ""));
    agent.wait_for_log("queueing in memory");
    assert!(relay.spans(0..1, 0));
    expect_spans(&sink, [0]);
    eventually_eq("items sent", 1, || relay.figure("sent_items_total", &[]));

    sink.stop();
    assert!(relay.spans(1..3, 0));
    assert_eq!(relay.figure("queued_items_total", &[]), 0);
    std::fs::remove_file(obstacle).unwrap();
    eventually_eq("items on disk", 2, || relay.figure("queued_items_total", &[]));
    agent.kill();
    sink.restart();
    agent.restart();
    expect_spans(&sink, 0..3);
}

#[test]
fn storing_resumes_when_a_full_disk_has_room_again() {
    let (sink, relay, folder) = (Sink::start(), Relay::new(), Scratch::new());
    // A limit on file size stands in for a small file system, which only root could mount.
    let script = format!("#!/bin/sh\ntrap '' XFSZ\nulimit -S -f 400\nexec '{}' \"$@\"\n", agent::BINARY);
    let script = folder.write("limited", script);
    std::fs::set_permissions(&script, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    sink.stop();
    let mut agent = relay.start(launch(&relay, &sink, &folder.path().join("queue"), "").binary(&script));
    (0..20).for_each(|number| assert!(relay.spans(number..number + 1, 50_000)));
    agent.wait_for_log("queueing in memory");
    assert!(relay.figure("queued_items_total", &[]) < 20);

    let (pid, unlimited) = (Pid::from_raw(agent.pid() as i32), Rlimit { current: None, maximum: None });
    prlimit(pid, Resource::Fsize, unlimited).unwrap();
    eventually_eq("items on disk", 20, || relay.figure("queued_items_total", &[]));
    agent.kill();
    sink.restart();
    let _agent = relay.start(launch(&relay, &sink, &folder.path().join("queue"), ""));
    expect_spans(&sink, 0..20);
}

/// Version 0.1.0 wrote the fixture, with five requests of each signal for the exporter `otlp`.
#[test]
fn a_queue_of_format_1_opens_whole() {
    let (sink, relay, folder) = (Sink::start(), Relay::new(), Scratch::new());
    folder.write("queue.db", include_bytes!("../fixtures/queue-v1.db"));
    let agent = relay.start(launch(&relay, &sink, folder.path(), ""));
    expect_spans(&sink, 0..5);
    eventually_eq("the log records", (0..5).collect(), || log_numbers(&sink));
    let levels = |instance| sink.history("level", &[("service.instance.id", instance)]).into_iter().map(|it| it.value);
    eventually_eq("the points", vec![0.0, 2.0, 4.0, 1.0, 3.0], || levels("0").chain(levels("1")).collect());
    assert_eq!(agent.log_lines("damaged"), [""; 0]);
}

#[test]
fn validate_touches_no_folder() {
    let (folder, url) = (Scratch::new(), format!("http://127.0.0.1:{}", free_port()));
    let storage = format!("directory: {}/new", folder.path().display());
    let parts = Parts { exporters: &[("otlp", stored(&url))], storage: Some(&storage), ..Parts::default() };
    let outcome = Agent::with_args(["validate", "--config", "c.yaml"]).file("c.yaml", Relay::new().config(parts)).run();
    assert!(outcome.status.success() && !folder.path().join("new").exists(), "{outcome:?}");
}
