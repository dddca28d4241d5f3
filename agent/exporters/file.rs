//! The `file` exporter: one line of OTLP JSON per batch.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Context, ensure};
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;

use super::text_output::{Target, TextOutput};
use crate::otlp::json as otlp_json;
use crate::pipeline::component::Setup;
use crate::pipeline::exporter::Exporter;
use crate::pipeline::telemetry::Telemetry;
use crate::settings::units::GoDuration;

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "FileExporterConfig")]
pub struct Config {
    /// The file to write.
    path: PathBuf,
    /// Keeps what the file holds at the start, instead of emptying it.
    #[serde(default)]
    append: bool,
    /// Creates the file's folder if it is missing.
    #[serde(default)]
    create_directory: bool,
    /// The only format is `json`.
    #[serde(default, rename = "format")]
    _format: Option<Format>,
    /// Has no effect: each batch is written at once.
    #[serde(default, rename = "flush_interval")]
    _flush_interval: Option<GoDuration>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Format {
    Json,
}

pub fn build(config: Config, setup: &Setup) -> anyhow::Result<Rc<dyn Exporter>> {
    ensure!(!config.path.as_os_str().is_empty(), "`path` is empty");
    Ok(Rc::new(TextOutput::new(config, setup)))
}

#[async_trait(?Send)]
impl Target for Config {
    fn name(&self) -> String {
        self.path.display().to_string()
    }

    async fn open(&self) -> anyhow::Result<Box<dyn Write + Send>> {
        // Opening a named pipe waits for its reader.
        let config = self.clone();
        let lines = tokio::task::spawn_blocking(move || Lines::open(&config)).await?;
        Ok(Box::new(lines.with_context(|| format!("cannot open {}", self.name()))?))
    }

    fn render(&self, telemetry: &Telemetry) -> Vec<u8> {
        let mut line = match telemetry {
            Telemetry::Metrics(request) => otlp_json::encode(request),
            Telemetry::Traces(request) => otlp_json::encode(request),
            Telemetry::Logs(request) => otlp_json::encode(request),
        };
        line.push(b'\n');
        line.shrink_to_fit();
        line
    }
}

/// A file that is never left with half a line in front of a whole one.
struct Lines(File);

impl Lines {
    fn open(config: &Config) -> io::Result<Self> {
        if let Some(folder) = config.path.parent().filter(|_| config.create_directory) {
            std::fs::create_dir_all(folder)?;
        }
        let mut file = File::options().create(true).append(true).open(&config.path)?;
        let metadata = file.metadata()?;
        if let Some(last) = metadata.len().checked_sub(1).filter(|_| metadata.is_file()) {
            let mut end = *b"\n";
            if !config.append {
                file.set_len(0)?;
            } else if File::open(&config.path).and_then(|file| file.read_at(&mut end, last)).is_ok() && end != *b"\n" {
                file.write_all(b"\n")?;
            }
        }
        Ok(Self(file))
    }
}

impl Write for Lines {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let length = self.0.metadata()?.len();
        // A pipe can't be cut back, and the write's own error is the one to report.
        self.0.write_all(line).inspect_err(|_| drop(self.0.set_len(length))).map(|()| line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn appends_after_a_torn_line_or_starts_afresh() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        for (append, expected) in [(true, "{\"torn\n{}\n"), (false, "{}\n")] {
            std::fs::write(&path, "{\"torn").unwrap();
            let config =
                Config { path: path.clone(), append, create_directory: false, _format: None, _flush_interval: None };
            Lines::open(&config).unwrap().write_all(b"{}\n").unwrap();
            assert_eq!(std::fs::read_to_string(&path).unwrap(), expected);
        }
    }
}
