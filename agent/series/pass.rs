//! One visit of an exporter to a source of series. It ends after a bounded number of points, and leaves a cursor for
//! the next.

use std::any::Any;
use std::rc::Rc;
use std::time::Duration;

use super::counter::Sequence;
use super::identity::Identity;
use super::metric::{MetricInfo, Points};
use crate::model::time::Time;

/// A piece ends with the group in which it reaches this many points.
const PIECE_POINTS: usize = 1000;
/// How long before its first value a count reads zero.
pub(super) const ZERO_LEAD: Duration = Duration::from_millis(1);

#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    /// Lists the source's metrics and writers, and reads no series.
    Survey,
    /// Reads every metric, and finds the series that have begun or ended since any exporter last pushed them.
    Push(&'a Identity),
    /// Reads one metric. Counts that began after `last_scrape` read zero.
    Scrape { identity: &'a Identity, metric: &'a str, last_scrape: Option<Sequence> },
}

/// Where a read goes on.
#[derive(Clone, Default)]
pub struct Cursor {
    /// Which of the source's sets of groups.
    pub(super) section: usize,
    /// The key of the last group that was read there.
    pub(super) after: Option<Rc<dyn Any>>,
}

#[derive(Default)]
pub struct Survey {
    pub metrics: Vec<MetricInfo>,
    pub writers: Vec<Identity>,
}

pub struct Pass<'a> {
    pub purpose: Purpose<'a>,
    /// The time of the points.
    pub(super) stamp: Time,
    pub(super) from: Cursor,
    pub(super) sections_seen: usize,
    pub(super) points: usize,
    /// `None` if the pass has reached the source's end.
    pub next: Option<Cursor>,
    pub survey: Survey,
    pub values: Points,
    pub ends: Points,
    pub zeros: Points,
}

impl<'a> Pass<'a> {
    pub fn new(purpose: Purpose<'a>, from: Cursor, stamp: Time) -> Self {
        let (survey, values, ends, zeros) = Default::default();
        Self { purpose, stamp, from, sections_seen: 0, points: 0, next: None, survey, values, ends, zeros }
    }

    pub fn identity(&self) -> Option<&'a Identity> {
        match self.purpose {
            Purpose::Survey => None,
            Purpose::Push(identity) | Purpose::Scrape { identity, .. } => Some(identity),
        }
    }

    pub(super) fn wants(&self, info: &MetricInfo) -> bool {
        !matches!(self.purpose, Purpose::Scrape { metric, .. } if metric != info.name)
    }

    pub(super) fn is_full(&self) -> bool {
        self.points >= PIECE_POINTS
    }
}
