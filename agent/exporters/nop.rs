//! The `nop` exporter discards everything, for an agent that only serves its status page.

use std::rc::Rc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use crate::pipeline::component::Setup;
use crate::pipeline::exporter::Exporter;
use crate::pipeline::telemetry::Telemetry;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Nop {}

pub fn build(nop: Nop, _: &Setup) -> anyhow::Result<Rc<dyn Exporter>> {
    Ok(Rc::new(nop))
}

#[async_trait(?Send)]
impl Exporter for Nop {
    fn push(&self, _: &Telemetry) {}

    async fn run(&self, _: CancellationToken) -> anyhow::Result<()> {
        Ok(())
    }
}
