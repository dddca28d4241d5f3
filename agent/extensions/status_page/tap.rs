//! The last processor of each chain. It forwards everything, and notes what the table does not hold.

use std::cell::RefCell;
use std::rc::Rc;

use super::histograms::Histograms;
use super::relations::{self, Links, Relation};
use super::traces::Traces;
use crate::cluster::change::Demand;
use crate::model::kind::Kind;
use crate::model::uid::unique_id;
use crate::pipeline::processor::{Context, Flow, Processor, Removal, Update};
use crate::pipeline::telemetry::Telemetry;

/// What the taps of all chains have noted.
pub struct Seen {
    pub relations: Vec<Relation>,
    pub links: RefCell<Links>,
    pub traces: RefCell<Traces>,
    pub histograms: RefCell<Histograms>,
}

impl Seen {
    pub fn new() -> anyhow::Result<Self> {
        let (links, traces, histograms) = Default::default();
        Ok(Self { relations: relations::builtin()?, links, traces, histograms })
    }
}

pub struct Tap {
    id: u32,
    seen: Rc<Seen>,
}

impl Tap {
    pub fn new(seen: Rc<Seen>) -> Self {
        Self { id: unique_id(), seen }
    }
}

impl Processor for Tap {
    fn demand(&self, kind: &Kind, demand: &mut Demand) {
        let involved = self.seen.relations.iter().filter(|relation| relation.involves(kind));
        involved.for_each(|relation| relation.select(&mut demand.fields));
    }

    fn applied(&mut self, update: &Update, _: &mut Context) -> Flow {
        self.seen.links.borrow_mut().update(self.id, &update.entry, update.object, &self.seen.relations);
        Flow::Pass
    }

    fn removed(&mut self, removal: &Removal, _: &mut Context) {
        self.seen.links.borrow_mut().remove(self.id, removal.entry.slot);
    }

    fn telemetry(&mut self, telemetry: Telemetry, cx: &mut Context) {
        match &telemetry {
            Telemetry::Metrics(request) => self.seen.histograms.borrow_mut().note(request, cx.wall),
            Telemetry::Traces(request) => self.seen.traces.borrow_mut().note(request, cx.wall),
            Telemetry::Logs(_) => {}
        }
        cx.out.emit(telemetry);
    }
}
