//! The phase metrics of one kind in one namespace.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::kinds::{PhaseId, Phases};
use crate::model::counter::Counter;
use crate::model::time::Time;
use crate::pipeline::rows::{Line, Row};
use crate::pipeline::snapshot::{MetricInfo, SnapshotWriter};

const OBJECTS: MetricInfo = MetricInfo::new("kubevitals.phase.objects", "{object}", "Objects in a phase");
const STUCK: MetricInfo =
    MetricInfo::new("kubevitals.phase.stuck", "{object}", "Objects that have been unsettled for too long");
const OLDEST_AGE: MetricInfo =
    MetricInfo::new("kubevitals.phase.oldest_age", "s", "The longest time that an object has been in a phase");
const TRANSITIONS: MetricInfo = MetricInfo::new("kubevitals.phase.transitions", "{transition}", "Changes of phase");

/// All that is kept per object.
#[derive(Clone, Copy, PartialEq)]
pub struct State {
    /// In whole seconds.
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
    /// How many objects entered at each second.
    entered: BTreeMap<u32, u32>,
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
            match cell.entered.entry(since) {
                Entry::Occupied(last) if change < 0 && *last.get() == 1 => drop(last.remove()),
                entry => drop(entry.and_modify(|count| *count = count.saturating_add_signed(change)).or_insert(1)),
            }
        }
        if let Some((old, new)) = old.zip(new).filter(|(old, new)| old.has_phase && old.phase != new.phase) {
            self.transitions.entry((old.phase, new.phase)).or_insert_with(|| Counter::new(now)).value += 1;
        }
    }

    fn cell(&mut self, phase: PhaseId) -> &mut Cell {
        let position = self.cells.iter().position(|(other, _)| *other == phase).unwrap_or_else(|| {
            self.cells.push((phase, Cell::default()));
            self.cells.len() - 1
        });
        &mut self.cells[position].1
    }
}

pub fn write(line: Line<Counts>, phases: &Phases, now: Time, writer: &mut SnapshotWriter) {
    let Line { scope, namespace, row, fill_zeros, end_unused } = line;
    for phase in phases.all() {
        let cell = row.cells.iter().find(|(other, _)| *other == phase).map(|(_, cell)| cell);
        let attributes = || scope.attributes(namespace, &[("phase", phases.name(phase))]);
        let is_reported = phases.exist() && (cell.is_some() || (fill_zeros && phases.is_known(phase)));
        if is_reported {
            writer.gauge(&scope.identity, &OBJECTS, attributes(), cell.map_or(0, |cell| cell.objects.into()));
        } else if end_unused && phases.is_known(phase) {
            writer.end_gauge(&scope.identity, &OBJECTS, attributes());
            if phases.is_unsettled(phase) {
                writer.end_gauge(&scope.identity, &STUCK, attributes());
            }
        }
        if let Some(stuck) =
            cell.and_then(|cell| cell.stuck).or((is_reported && phases.is_unsettled(phase)).then_some(0))
        {
            writer.gauge(&scope.identity, &STUCK, attributes(), stuck.into());
        }
        if let Some(cell) = cell.filter(|_| is_reported) {
            let age = cell.entered.first_key_value().map_or(0, |(oldest, _)| now.seconds().saturating_sub(*oldest));
            writer.fractional_gauge(&scope.identity, &OLDEST_AGE, attributes(), age.into());
        }
    }
    for ((from, to), counter) in &mut row.transitions {
        let attributes = scope.attributes(namespace, &[("from", phases.name(*from)), ("to", phases.name(*to))]);
        writer.counter(&scope.identity, &TRANSITIONS, attributes, counter);
    }
}
