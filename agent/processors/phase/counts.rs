//! The phase metrics of one kind in one namespace.

use std::collections::BTreeMap;

use super::kinds::{PhaseId, Phases};
use super::seconds::Seconds;
use crate::model::time::Time;
use crate::pipeline::rows::{Line, Row};
use crate::series::counter::Counter;
use crate::series::groups::Series;
use crate::series::metric::MetricInfo;

static OBJECTS: MetricInfo = MetricInfo::gauge("kubevitals.phase.objects", "{object}", "Objects in a phase");
static STUCK: MetricInfo =
    MetricInfo::gauge("kubevitals.phase.stuck", "{object}", "Objects that have been unsettled for too long");
static OLDEST_AGE: MetricInfo =
    MetricInfo::gauge("kubevitals.phase.oldest_age", "s", "The longest time that an object has been in a phase");
static TRANSITIONS: MetricInfo =
    MetricInfo::counter("kubevitals.phase.transitions", "{transition}", "Changes of phase");
pub static METRICS: [&MetricInfo; 4] = [&OBJECTS, &STUCK, &OLDEST_AGE, &TRANSITIONS];

/// The phase state that is kept for every object.
#[derive(Clone, Copy, PartialEq)]
pub struct State {
    /// When the object entered the phase, as Unix time in seconds.
    pub since: u32,
    pub phase: PhaseId,
    pub has_phase: bool,
    pub stuck: bool,
}

#[derive(Default)]
struct Cell {
    objects: u32,
    /// `None` until an object has been stuck here.
    stuck: Option<u32>,
    /// How many of the objects entered the phase at each Unix second, to find the oldest.
    entered: Seconds,
}

#[derive(Default)]
pub struct Counts {
    cells: Vec<(PhaseId, Cell)>,
    transitions: BTreeMap<(PhaseId, PhaseId), Counter>,
}

impl Row for Counts {
    fn is_empty(&self) -> bool {
        self.cells.iter().all(|(_, cell)| cell.objects == 0)
    }
}

impl Counts {
    /// Moves one object's share of the counts from its old state to its new one.
    pub fn replace(&mut self, old: Option<State>, new: Option<State>, now: Time) {
        for (state, change) in [(old, -1), (new, 1)] {
            let Some(State { since, phase, stuck, .. }) = state else { continue };
            let cell = self.cell(phase);
            cell.objects = cell.objects.saturating_add_signed(change);
            if stuck {
                cell.stuck = Some(cell.stuck.unwrap_or(0).saturating_add_signed(change));
            }
            if change > 0 { cell.entered.add(since) } else { cell.entered.remove(since) }
        }
        if let Some((old, new)) = old.zip(new).filter(|(old, new)| old.has_phase && old.phase != new.phase) {
            self.transitions.entry((old.phase, new.phase)).or_insert_with(|| Counter::new(now)).value += 1;
        }
    }

    fn cell(&mut self, phase: PhaseId) -> &mut Cell {
        let position = self.cells.iter().position(|(other, _)| *other == phase).unwrap_or_else(|| {
            // Most namespaces have objects in just one phase.
            self.cells.reserve_exact(1);
            self.cells.push((phase, Cell::default()));
            self.cells.len() - 1
        });
        &mut self.cells[position].1
    }
}

pub fn write(Line { row, fill_zeros, end_unused, .. }: Line<Counts>, phases: &Phases, now: Time, series: &mut Series) {
    for phase in phases.all() {
        let cell = row.cells.iter().find(|(other, _)| *other == phase).map(|(_, cell)| cell);
        let own = &[("phase", phases.name(phase))];
        let is_reported = phases.exist() && (cell.is_some() || (fill_zeros && phases.is_known(phase)));
        let stuck = cell.and_then(|cell| cell.stuck).or((is_reported && phases.is_unsettled(phase)).then_some(0));
        if is_reported {
            series.gauge(&OBJECTS, own, cell.map_or(0, |cell| i64::from(cell.objects)));
        } else if end_unused && phases.is_known(phase) {
            series.end(&OBJECTS, own);
            if phases.is_unsettled(phase) {
                series.end(&STUCK, own);
            }
        }
        if let Some(stuck) = stuck {
            series.gauge(&STUCK, own, i64::from(stuck));
        }
        if let Some(cell) = cell.filter(|_| is_reported) {
            let age = cell.entered.oldest().map_or(0, |oldest| now.seconds().saturating_sub(oldest));
            series.gauge(&OLDEST_AGE, own, f64::from(age));
        }
    }
    for ((from, to), counter) in &mut row.transitions {
        series.counter(&TRANSITIONS, &[("from", phases.name(*from)), ("to", phases.name(*to))], counter);
    }
}
