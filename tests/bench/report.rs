//! Measures one step of a scenario, and prints it as a row of a Markdown table.

use std::time::{Duration, Instant};

use crate::harness::{Agent, Cluster};
use crate::subject::Subject;

const COLUMNS: [(&str, usize); 10] = [
    ("Scenario", 34),
    ("Program", 18),
    ("Peak RSS", 10),
    ("CPU", 8),
    ("First export", 12),
    ("CPU/update", 10),
    ("API server CPU", 14),
    ("etcd CPU", 8),
    ("Exported", 11),
    ("Note", 4),
];

/// What the program and the servers have used so far.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub cpu: Duration,
    pub bytes: usize,
    /// The CPU of the API server and of etcd, where they are real.
    pub servers: Option<(Duration, Duration)>,
}

impl Usage {
    /// Before the program starts.
    pub fn of_servers(cluster: Option<&Cluster>) -> Self {
        Self { servers: cluster.map(|cluster| (cluster.apiserver_cpu(), cluster.etcd_cpu())), ..Self::default() }
    }

    pub fn of(subject: &Subject, cluster: Option<&Cluster>) -> Self {
        Self { cpu: subject.process.cpu(), bytes: subject.exported_bytes(), ..Self::of_servers(cluster) }
    }

    pub fn since(self, earlier: Self) -> Self {
        Self {
            cpu: self.cpu - earlier.cpu,
            bytes: self.bytes - earlier.bytes,
            servers: self.servers.zip(earlier.servers).map(|(now, then)| (now.0 - then.0, now.1 - then.1)),
        }
    }
}

#[derive(Default)]
pub struct Row {
    pub scenario: String,
    pub usage: Usage,
    pub first_export: Option<Instant>,
    pub updates: Option<u64>,
    pub note: String,
}

impl Row {
    pub fn print(self, subject: &Subject) {
        self.print_for(subject.program.name(), &subject.process, subject.started);
    }

    pub fn print_for(self, program: &str, process: &Agent, started: Instant) {
        let seconds = |time: Duration| format!("{:.2} s", time.as_secs_f64());
        let per_update = |updates| format!("{:.1} µs", self.usage.cpu.as_secs_f64() * 1e6 / updates as f64);
        print_cells([
            self.scenario,
            program.into(),
            mebibytes(process.peak_rss()),
            seconds(self.usage.cpu),
            self.first_export.map(|at| seconds(at - started)).unwrap_or_default(),
            self.updates.map(per_update).unwrap_or_default(),
            self.usage.servers.map(|(apiserver, _)| seconds(apiserver)).unwrap_or_default(),
            self.usage.servers.map(|(_, etcd)| seconds(etcd)).unwrap_or_default(),
            format!("{:.1} KiB", self.usage.bytes as f64 / 1024.0),
            self.note,
        ]);
    }
}

pub fn mebibytes(bytes: u64) -> String {
    format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20))
}

pub fn print_header() {
    print_cells(COLUMNS.map(|(title, _)| title.into()));
    print_cells(COLUMNS.map(|(_, width)| "-".repeat(width)));
}

fn print_cells(cells: [String; COLUMNS.len()]) {
    let padded: Vec<_> = cells.iter().zip(COLUMNS).map(|(cell, (_, width))| format!("{cell:width$}")).collect();
    println!("| {} |", padded.join(" | "));
}
