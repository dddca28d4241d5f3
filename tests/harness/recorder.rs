//! Writes watch events in the form that the `file` receiver replays.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use chrono::{SecondsFormat, Utc};
use serde_json::Value;

use super::api::Watch;

/// A bookmark moves the replay's clock while nothing happens, so that its deadlines fire on time.
const BOOKMARK_GAP: Duration = Duration::from_secs(3);

pub struct Recorder {
    done: Arc<AtomicBool>,
    thread: Option<JoinHandle<String>>,
}

impl Recorder {
    /// `edit` may change each object, and returns whether to keep its event.
    pub fn start(watches: Vec<Watch>, edit: fn(&mut Value) -> bool) -> Self {
        let done = Arc::new(AtomicBool::new(false));
        let is_done = done.clone();
        Self { done, thread: Some(thread::spawn(move || transcribe(&watches, edit, &is_done))) }
    }

    pub fn finish(mut self) -> String {
        self.done.store(true, Ordering::Relaxed);
        self.thread.take().unwrap().join().unwrap()
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.done.store(true, Ordering::Relaxed);
    }
}

fn transcribe(watches: &[Watch], edit: fn(&mut Value) -> bool, done: &AtomicBool) -> String {
    let (mut lines, mut written) = (String::new(), Instant::now());
    loop {
        let is_last = done.load(Ordering::Relaxed);
        let time = Utc::now().to_rfc3339_opts(SecondsFormat::Millis, true);
        let mut events: Vec<Value> = watches.iter().flat_map(|watch| watch.events.try_iter()).collect();
        // Watches are unordered among themselves, but one etcd numbers all their writes.
        events.sort_by_key(|event| event["object"]["metadata"]["resourceVersion"].as_str()?.parse::<u64>().ok());
        for mut event in events {
            if edit(&mut event["object"]) {
                lines +=
                    &format!("{{\"time\":\"{time}\",\"type\":{},\"object\":{}}}\n", event["type"], event["object"]);
                written = Instant::now();
            }
        }
        if is_last || written.elapsed() >= BOOKMARK_GAP {
            lines += &format!("{{\"time\":\"{time}\",\"type\":\"BOOKMARK\"}}\n");
            written = Instant::now();
        }
        if is_last {
            return lines;
        }
        thread::sleep(Duration::from_millis(10));
    }
}
