//! `kubevitals demo`

mod summary;

use std::cell::RefCell;
use std::process::ExitCode;
use std::rc::Rc;

use async_trait::async_trait;
use opentelemetry_proto::tonic::trace::v1::Span;
use tokio_util::sync::CancellationToken;

use super::outcome::{Failure, Outcome, print};
use crate::model::time::Time;
use crate::pipeline::chain::Route;
use crate::pipeline::exporter::Exporter;
use crate::pipeline::telemetry::{Signal, Telemetry};
use crate::receivers::prometheus;
use crate::service;
use crate::service::config::Config;
use crate::settings::embedded;

#[derive(clap::Args)]
pub struct Arguments {
    /// Keep the status page up, in place of the summary
    #[arg(long)]
    serve: bool,
    /// Where the status page listens
    #[arg(long, value_name = "ADDRESS", default_value = "localhost:55679", requires = "serve")]
    endpoint: String,
}

#[derive(Default)]
struct Spans(RefCell<Vec<Span>>);

#[async_trait(?Send)]
impl Exporter for Spans {
    fn push(&self, telemetry: &Telemetry) {
        if let Telemetry::Traces(request) = &telemetry {
            let scopes = request.resource_spans.iter().flat_map(|resource| &resource.scope_spans);
            self.0.borrow_mut().extend(scopes.flat_map(|scope| scope.spans.iter().cloned()));
        }
    }

    async fn run(&self, _: CancellationToken) -> anyhow::Result<()> {
        Ok(())
    }
}

pub fn run(arguments: &Arguments) -> Outcome {
    let variables = [
        ("KUBEVITALS_DEMO_EXPORTER", "nop".to_owned()),
        ("KUBEVITALS_DEMO_ENDPOINT", arguments.endpoint.clone()),
        ("KUBEVITALS_DEMO_EXTENSIONS", if arguments.serve { "[status_page]" } else { "[]" }.to_owned()),
    ];
    let (telemetry, service) = super::run::build(&Config::builtin("demo", &variables)?)?;
    let (host, spans) = (service.host(), Rc::new(Spans::default()));
    let scheduler = prometheus::recorded(embedded::file("demo/scheduler.prom").unwrap_or_default(), "kube-scheduler")?;
    for chain in &host.chains {
        chain.borrow_mut().telemetry(scheduler.clone(), Time::now());
        chain.borrow_mut().add_route(Route { exporter: spans.clone(), signal: Signal::Traces });
    }
    service::block_on(telemetry.export_during(service.run())).map_err(Failure::Runtime)?;
    for chain in host.chains.iter().filter(|_| !arguments.serve) {
        print(&summary::render(&chain.borrow(), &spans.0.borrow()))?;
    }
    Ok(ExitCode::SUCCESS)
}
