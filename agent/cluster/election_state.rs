//! When to try for the Lease, and when to give it up. No I/O, and no clock but our own.

use std::time::{Duration, Instant};

use super::api::ApiError;

/// How long a leader keeps its state through an outage of the API server.
const LONGEST_LAPSE: Duration = Duration::from_secs(600);

/// What a Lease says. The claim runs out when it has not changed for its duration.
#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    version: String,
    /// Zero once the holder has released it.
    duration: Duration,
    holder: String,
    /// The Lease's count of transitions, which tells one holder's terms apart.
    term: Option<i64>,
}

impl Claim {
    pub fn new(version: &str, holder: &str, seconds: Option<i64>, term: Option<i64>) -> Self {
        let seconds = if holder.is_empty() { 0 } else { seconds.unwrap_or(15).clamp(1, 86_400) };
        let duration = Duration::from_secs(seconds.unsigned_abs());
        Self { version: version.to_owned(), duration, holder: holder.to_owned(), term }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum State {
    /// Another instance may lead up to `until`. Entered at the start and when the Lease is lost, and left for `Leading`
    /// by writing the Lease after that time.
    Standby { until: Instant },
    /// Entered by each successful write of the Lease. Left for `Lapsed` if no renewal succeeds before `until`.
    Leading { until: Instant },
    /// The renew deadline has passed, so nothing may be exported. Left for `Leading` if a renewal succeeds before
    /// anyone takes the Lease, and else for `Standby`.
    Lapsed { since: Instant },
}

pub struct ElectionState {
    pub state: State,
    holder: String,
    renew_deadline: Duration,
    /// The last claim seen. Kept when the Lease is deleted, since its holder may still believe that it leads.
    seen: Option<Claim>,
    own_term: Option<i64>,
}

impl ElectionState {
    pub fn new(holder: &str, renew_deadline: Duration, now: Instant) -> Self {
        Self { state: State::Standby { until: now }, holder: holder.into(), renew_deadline, seen: None, own_term: None }
    }

    /// The time at which the state calls for action.
    pub fn deadline(&self) -> Instant {
        match self.state {
            State::Standby { until } | State::Leading { until } => until,
            State::Lapsed { since } => since,
        }
    }

    /// Records the Lease as a standby has read it. Returns whether another instance holds it.
    pub fn see(&mut self, claim: Claim, now: Instant) -> bool {
        // There is no need to wait out our own earlier term, as after an outage.
        let is_ours = claim.holder == self.holder && claim.term.is_some() && claim.term == self.own_term;
        let wait = if is_ours { Duration::ZERO } else { claim.duration };
        if self.seen.replace(claim.clone()) != Some(claim) {
            self.state = State::Standby { until: now + wait };
        }
        !wait.is_zero()
    }

    /// Keeps a standby from trying again before `time`.
    pub fn postpone(&mut self, time: Instant) {
        self.state = State::Standby { until: self.deadline().max(time) };
    }

    pub fn acquired(&mut self, term: i64, request_began: Instant) {
        self.own_term = Some(term);
        self.renewed(request_began);
    }

    /// Counts from the start of the request, so that the leader's deadline passes before any standby's.
    pub fn renewed(&mut self, request_began: Instant) {
        self.state = State::Leading { until: request_began + self.renew_deadline };
    }

    pub fn lapse(&mut self) {
        self.state = State::Lapsed { since: self.deadline() };
    }

    pub fn renewal_failed(&mut self, error: &ApiError, now: Instant) {
        // Hold on only in a general outage. Otherwise a successor can lead, and would report the same changes.
        let is_outage = error.is_general() || error.code() >= Some(500);
        if matches!(self.state, State::Lapsed { since } if !is_outage || now > since + LONGEST_LAPSE) {
            self.lost(now);
        }
    }

    pub fn lost(&mut self, now: Instant) {
        (self.state, self.seen) = (State::Standby { until: now }, None);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    fn machine() -> (ElectionState, Instant) {
        let start = Instant::now();
        (ElectionState::new("us", SECOND * 10, start), start)
    }

    #[test]
    fn a_standby_waits_from_each_change_that_it_sees_and_not_after_a_release() {
        let ((mut election, start), claim) =
            (machine(), |version, holder| Claim::new(version, holder, Some(15), Some(1)));
        let waits =
            [(0, "1", "them"), (5, "1", "them"), (7, "2", "them"), (9, "3", "")].map(|(time, version, holder)| {
                election.see(claim(version, holder), start + SECOND * time);
                (election.deadline() - start).as_secs()
            });
        assert_eq!(waits, [15, 15, 22, 9]);
    }

    #[test]
    fn only_our_own_term_is_not_waited_for() {
        let (mut election, start) = machine();
        election.acquired(4, start);
        election.lost(start);
        assert!(!election.see(Claim::new("1", "us", Some(15), Some(4)), start));
        assert!(election.see(Claim::new("2", "us", Some(15), Some(5)), start), "another process with our name");
    }

    #[test]
    fn a_lapsed_leader_holds_on_through_an_outage_but_not_through_a_refusal() {
        let forbidden = ApiError::Status { code: 403, message: String::new(), retry_after: None };
        for (error, after, holds_on) in
            [(&ApiError::Silent, 600, true), (&ApiError::Silent, 611, false), (&forbidden, 11, false)]
        {
            let (mut election, start) = machine();
            election.acquired(0, start);
            election.renewal_failed(error, start + SECOND);
            assert_eq!(election.state, State::Leading { until: start + SECOND * 10 });
            election.lapse();
            election.renewal_failed(error, start + SECOND * after);
            assert_eq!(matches!(election.state, State::Lapsed { .. }), holds_on, "{error} after {after} s");
        }
    }
}
