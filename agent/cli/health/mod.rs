//! `kubevitals health`

mod input;
mod report;
mod tree;

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::ExitCode;

use super::{Outcome, print, print_error};
use crate::model::kind::Kind;
use crate::model::object::Object;
use crate::model::time::Time;
use crate::model::verdict::Health;
use crate::rules::Judgement;

const EXAMPLES: &str = "Examples:
  kubevitals health deploy.yaml                  judge the objects in a file
  kubectl get hpa -A -o yaml | kubevitals health --explain -
  kubevitals health --live deployments,replicasets,pods -n shop -o tree

Exits 0, 1 if any object is Degraded, and 2 on bad input.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Files of objects (YAML, JSON, JSON Lines or Lists), or - for standard input
    #[arg(value_name = "FILE", required_unless_present = "live")]
    files: Vec<PathBuf>,
    /// Judge these resources of the current cluster, named as kubectl names them
    #[arg(long, value_name = "RESOURCE", value_delimiter = ',')]
    live: Vec<String>,
    /// With --live: only this namespace, and not all of them
    #[arg(short, long, requires = "live")]
    namespace: Option<String>,
    /// With --live: only objects that match this label selector
    #[arg(short = 'l', long, requires = "live")]
    selector: Option<String>,
    /// With --live: the kubeconfig context
    #[arg(long, requires = "live")]
    context: Option<String>,
    /// A file or folder of your own rules; may be repeated
    #[arg(long, value_name = "PATH")]
    rules: Vec<PathBuf>,
    /// How to print the verdicts
    #[arg(short, long, value_enum, default_value = "table")]
    output: report::Format,
    /// Show the rule, the check that decided and the values that it read
    #[arg(long)]
    explain: bool,
    /// Judge as of this RFC 3339 time, and not now
    #[arg(long, value_name = "TIME", value_parser = |text: &str| Time::parse(text).ok_or("expected a time such as 2026-01-31T12:00:00Z"))]
    now: Option<Time>,
}

struct Judged {
    kind: Kind,
    object: Object,
    judgement: Judgement,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let rules = super::rules::load(&arguments.rules)?;
    let now = arguments.now.unwrap_or_else(Time::now);
    let (mut judges, mut judged, mut bad_input) = (HashMap::new(), Vec::new(), false);
    for item in input::read(arguments) {
        match item {
            Ok((kind, object)) => {
                let judge = judges.entry((kind.api_version(), kind.name.clone())).or_insert_with(|| rules.judge(&kind));
                let judgement = judge.judge(&object, now, arguments.explain);
                judged.push(Judged { kind, object, judgement });
            }
            Err(error) => {
                print_error(&error);
                bad_input = true;
            }
        }
    }
    super::rules::warn(&rules, judged.iter().map(|judged| &judged.kind));
    print(&report::render(&judged, arguments.output, arguments.explain))?;
    let degraded = judged.iter().any(|judged| judged.judgement.verdict.health == Health::Degraded);
    Ok(ExitCode::from(if bad_input { 2 } else { u8::from(degraded) }))
}
