//! Processors: synchronous state machines, with the time passed in.

use std::time::Duration;

use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest;

use super::output::Output;
use super::table::{Entry, Table};
use super::telemetry::Telemetry;
use super::watch::{Watch, WatchId};
use crate::cluster::change::Demand;
use crate::model::kind::Kind;
use crate::model::object::Object;
use crate::model::time::Time;
use crate::model::verdict::Verdict;
use crate::series::pass::Pass;
use crate::series::writer::Writer;

/// Every method has the default of a processor that ignores that event and forwards everything.
#[allow(unused_variables)]
pub trait Processor {
    /// Adds the fields that this processor reads from a kind. No others are parsed.
    fn demand(&self, kind: &Kind, demand: &mut Demand) {}

    /// From here on, the watch's objects hold what [`Processor::demand`] now asks for.
    /// Comes before any object of that watch.
    fn list_began(&mut self, watch: &Watch, cx: &mut Context) {}

    fn applied(&mut self, update: &Update, cx: &mut Context) -> Flow {
        Flow::Pass
    }

    /// May also come for a slot that this processor has never seen, behind a filter.
    fn removed(&mut self, removal: &Removal, cx: &mut Context) {}

    /// Comes after the removal of the watch's objects.
    fn watch_closed(&mut self, watch: WatchId, cx: &mut Context) {}

    fn telemetry(&mut self, telemetry: Telemetry, cx: &mut Context) {
        cx.out.emit(telemetry);
    }

    /// Called about once a second, or as often as [`Processor::tick_period`] says, and before each export.
    fn tick(&mut self, cx: &mut Context) {}

    fn tick_period(&self) -> Duration {
        Duration::from_secs(1)
    }

    /// How often [`Processor::export`] is due. It is also called when a first list ends, and at shutdown.
    fn interval(&self) -> Option<Duration> {
        None
    }

    /// Brings the series up to date, and removes those that have expired. The exporters then read them.
    fn export(&mut self, cx: &mut Context) {}

    /// Calls [`Groups::read`](crate::series::groups::Groups::read) on each set of its series, always in one order.
    fn read_series(&mut self, pass: &mut Pass, table: &Table, now: Time) {}

    /// Changes or drops a piece of the series that an earlier component has, each time that one is read.
    fn edit_series(&mut self, piece: &mut ExportMetricsServiceRequest, writer: &Writer, now: Time) {}

    /// Emits what is held back. Comes before the last export, when a replay ends or the agent stops.
    fn flush(&mut self, cx: &mut Context) {}

    /// Adds what this processor knows about an object, for whatever shows single objects.
    fn describe<'a>(&'a self, entry: &Entry, facts: &mut Facts<'a>) {}
}

pub struct Context<'a> {
    /// The chain's time, which in a replay is the recording's.
    pub now: Time,
    /// The real time.
    pub wall: Time,
    pub table: &'a Table,
    pub out: &'a mut Output,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flow {
    Pass,
    /// For the processors that follow, the object has left the scope.
    Drop,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arrival {
    FirstList,
    Relist,
    /// A watch event: the change has just happened.
    Live,
}

pub struct Update<'a> {
    pub entry: Entry<'a>,
    pub object: &'a Object,
    pub watch: &'a Watch,
    pub arrival: Arrival,
}

pub struct Removal<'a> {
    pub entry: Entry<'a>,
    /// False if the object only left the scope, and may live on.
    pub deleted: bool,
    /// The object's last state, unless it was found missing by a relist.
    pub object: Option<&'a Object>,
}

#[derive(Default)]
pub struct Facts<'a> {
    pub phase: Option<&'a str>,
    pub phase_since: Option<Time>,
    pub stuck: bool,
    pub waiting_for: &'a str,
    pub verdict: Option<&'a Verdict>,
}
