//! The time at which a milestone was reached, and how precisely it is known.

use std::time::Duration;

use super::milestone::Reached;
use crate::model::time::Time;
use crate::pipeline::processor::Arrival;

const SECOND: Duration = Duration::from_secs(1);

/// When a milestone was reached.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mark {
    /// The object's own timestamp, which has whole seconds, and a finer time if the watch event arrived promptly.
    Own(Time, Option<Time>),
    /// The object has no timestamp for it, so this is when the watch event arrived.
    Arrived(Time),
    /// Found in a list, with no timestamp.
    Unknown,
}

impl Mark {
    pub fn new(Reached(own): Reached, arrival: Arrival, now: Time) -> Self {
        match (own, arrival) {
            (Some(own), _) if own != Time::from_seconds(own.seconds()) => Self::Own(own, Some(own)),
            (Some(own), Arrival::Live) if (own..own + SECOND * 2).contains(&now) => {
                Self::Own(own, Some(now.min(own + SECOND - Duration::from_millis(1))))
            }
            (Some(own), _) => Self::Own(own, None),
            (None, Arrival::Live) => Self::Arrived(now),
            (None, _) => Self::Unknown,
        }
    }

    pub fn time(self, refined: bool) -> Option<Time> {
        match self {
            Self::Own(_, Some(time)) if refined => Some(time),
            Self::Own(time, _) | Self::Arrived(time) => Some(time),
            Self::Unknown => None,
        }
    }

    pub fn is_coarse(self) -> bool {
        matches!(self, Self::Own(_, None))
    }
}

#[derive(Clone, Copy, Default)]
pub struct Interval {
    pub start: Option<Mark>,
    pub end: Option<Mark>,
}
