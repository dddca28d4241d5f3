//! An OTLP/HTTP backend that only counts, so that it keeps up with millions of points.

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use http_body_util::BodyExt;
use prost::Message;

use crate::harness::net::{Server, response};

/// Any OTLP message, with the fields that lead to its items left encoded.
#[derive(Message)]
struct Branches {
    #[prost(bytes = "bytes", repeated, tag = "1")]
    first: Vec<Bytes>,
    #[prost(bytes = "bytes", repeated, tag = "2")]
    second: Vec<Bytes>,
    /// Of a metric.
    #[prost(bytes = "bytes", repeated, tag = "5")]
    gauge: Vec<Bytes>,
}

fn open(message: Bytes) -> Branches {
    Branches::decode(message).unwrap()
}

/// Where log records are counted.
pub const LOGS: &str = "logs";

pub struct Tally {
    pub server: Server,
    /// The points of each gauge, and [`LOGS`].
    counts: Arc<Mutex<BTreeMap<String, u64>>>,
}

impl Tally {
    pub fn start(delay: Duration) -> Self {
        let counts = Arc::<Mutex<BTreeMap<String, u64>>>::default();
        let shared = counts.clone();
        let server = Server::start(None, move |request| {
            let counts = shared.clone();
            async move {
                let (head, body) = request.into_parts();
                let (packed, mut plain) = (body.collect().await.map_err(std::io::Error::other)?.to_bytes(), Vec::new());
                flate2::read::GzDecoder::new(&packed[..]).read_to_end(&mut plain)?;
                let scopes = open(plain.into()).first.into_iter().flat_map(|resource| open(resource).second);
                for item in scopes.flat_map(|scope| open(scope).second) {
                    let (name, count) = match head.uri.path() {
                        "/v1/metrics" => {
                            let Branches { first, gauge, .. } = open(item);
                            let points = gauge.into_iter().map(|gauge| open(gauge).first.len() as u64).sum();
                            (String::from_utf8_lossy(&first[0]).into_owned(), points)
                        }
                        "/v1/logs" => (LOGS.to_owned(), 1),
                        _ => continue,
                    };
                    *counts.lock().unwrap().entry(name).or_default() += count;
                }
                tokio::time::sleep(delay).await;
                Ok(response(200, "application/x-protobuf", ""))
            }
        });
        Self { server, counts }
    }

    /// The sum over the names that begin so.
    pub fn count(&self, prefix: &str) -> u64 {
        self.counts.lock().unwrap().iter().filter(|(name, _)| name.starts_with(prefix)).map(|(_, count)| count).sum()
    }
}
