//! Counts per scope and namespace, and which of them to report.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use opentelemetry_proto::tonic::common::v1::KeyValue;

use super::table::{Coverage, Entry};
use super::watch::{Scope, ScopeId};
use crate::model::time::Time;
use crate::model::value::Text;
use crate::series::groups::{GroupKey, Groups, Series};
use crate::series::metric::MetricInfo;
use crate::series::pass::Pass;
use crate::series::writer::Role;

/// How long an emptied namespace reads zero before its series end.
pub const LINGER: Duration = Duration::from_secs(300);

pub trait Row: Default {
    fn is_empty(&self) -> bool;
}

#[derive(Clone)]
struct Place {
    scope: Rc<Scope>,
    namespace: Text,
}

impl Ord for Place {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.scope.id, &self.namespace).cmp(&(other.scope.id, &other.namespace))
    }
}

impl PartialOrd for Place {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Place {}

impl GroupKey for Place {
    fn attributes(&self) -> Vec<KeyValue> {
        self.scope.attributes(&self.namespace, &[])
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Use {
    /// It has never counted anything, and is there to read zero. Each export decides on it again.
    #[default]
    Placeholder,
    Counting,
    /// Since this many seconds after the epoch.
    Empty(u32),
}

#[derive(Default)]
struct Aged<R> {
    row: R,
    state: Use,
    /// It began after its scope's first export, so no earlier agent has left values for it.
    is_later: bool,
}

#[derive(Default)]
pub struct Rows<R> {
    rows: Groups<Place, Aged<R>>,
    exported: BTreeSet<ScopeId>,
}

/// A row to report.
pub struct Line<'a, R> {
    pub scope: &'a Scope,
    pub row: &'a mut R,
    /// Whether every known value gets a series here, even at zero. Node agents are many, so they
    /// do that once per kind and not per namespace. A stand-in has a dead agent's last values to overwrite.
    pub fill_zeros: bool,
    /// Whether those series get an end marker instead: the node's last agent may have left values that no longer hold.
    pub end_unused: bool,
}

impl<R: Row> Rows<R> {
    pub fn of(&mut self, entry: &Entry) -> &mut R {
        self.at(entry.scope(), entry.namespace())
    }

    pub fn at(&mut self, scope: &Rc<Scope>, namespace: &str) -> &mut R {
        let aged = self.aged(scope, namespace);
        aged.state = Use::Counting;
        &mut aged.row
    }

    fn aged(&mut self, scope: &Rc<Scope>, namespace: &str) -> &mut Aged<R> {
        let new = || Aged { is_later: self.exported.contains(&scope.id), ..Aged::default() };
        self.rows.get_or_insert_with(&scope.identity, Place { scope: scope.clone(), namespace: namespace.into() }, new)
    }

    /// Expires rows, calls `tidy` on those that stay, and adds the ones that only read zero.
    pub fn export(&mut self, coverage: &Coverage, now: Time, mut tidy: impl FnMut(&mut R)) {
        let mut with_rows = BTreeSet::new();
        self.rows.retain(|place, Aged { row, state, .. }| {
            if *state == Use::Counting && row.is_empty() {
                *state = Use::Empty(now.seconds());
            }
            let stays = match *state {
                Use::Placeholder => false,
                Use::Counting => true,
                Use::Empty(since) => now.since(Time::from_seconds(since)) < LINGER,
            };
            let stays = stays && coverage.scope(place.scope.id).is_some();
            if stays {
                with_rows.insert(place.scope.id);
                tidy(row);
            }
            stays
        });
        self.exported.retain(|scope| coverage.scope(*scope).is_some());
        for scope in coverage.scopes() {
            for namespace in coverage.named_namespaces(scope.id) {
                self.at(scope, namespace);
                with_rows.insert(scope.id);
            }
            // A kind without objects reads zero too, in series without a namespace.
            if !with_rows.contains(&scope.id) || scope.identity.writer.is_node() {
                self.aged(scope, "");
            }
            if coverage.is_visible(scope.id, "", now) {
                self.exported.insert(scope.id);
            }
        }
    }

    /// Has `write` give the series of the rows whose watches can be trusted.
    pub fn read(
        &mut self,
        pass: &mut Pass,
        metrics: &[&MetricInfo],
        (coverage, now): (&Coverage, Time),
        mut write: impl FnMut(Line<R>, &mut Series),
    ) {
        self.rows.read(pass, metrics, |Place { scope, namespace }, Aged { row, is_later, .. }, series| {
            if coverage.is_visible(scope.id, namespace, now) {
                let fill_zeros = scope.identity.writer.role != Role::Node || namespace.is_empty();
                let end_unused = !fill_zeros && !*is_later && series.is_first();
                write(Line { scope, row, fill_zeros, end_unused }, series);
            }
        });
    }
}
