//! How much work one run of a script may do.

use std::cell::Cell;
use std::time::{Duration, Instant};

const MAX_INSTRUCTIONS: u32 = 5_000_000;
/// A time limit too, since one instruction can copy or compare megabytes. Debug builds are slower, and get more.
const MAX_TIME: Duration = Duration::from_millis(if cfg!(debug_assertions) { 1500 } else { 100 });
/// The most time charged between two readings of the clock. A longer gap may be CPU throttling, and not the script.
const MAX_GAP: Duration = Duration::from_millis(35);

/// After `OVERRUNS_ALLOWED` overruns in a row, a script's budget is divided by this until a run fits again. Otherwise a
/// script that loops on every object would stall the agent's one thread.
const SHORT_SHARE: u32 = 25;
const OVERRUNS_ALLOWED: u32 = 3;

#[derive(Default)]
pub struct Budget {
    overruns_in_a_row: Cell<u32>,
    instructions: Cell<u32>,
    time: Cell<Duration>,
    last_look: Cell<Option<Instant>>,
}

impl Budget {
    fn share(&self) -> u32 {
        if self.overruns_in_a_row.get() >= OVERRUNS_ALLOWED { SHORT_SHARE } else { 1 }
    }

    fn is_spent(&self) -> bool {
        self.instructions.get() > MAX_INSTRUCTIONS / self.share() || self.time.get() > MAX_TIME / self.share()
    }

    pub fn reset(&self) {
        self.overruns_in_a_row.set(if self.is_spent() { self.overruns_in_a_row.get().saturating_add(1) } else { 0 });
        self.instructions.take();
        self.time.take();
        self.last_look.take();
    }

    pub fn instructions_left(&self) -> u32 {
        (MAX_INSTRUCTIONS / self.share()).saturating_sub(self.instructions.get())
    }

    /// Once this has failed, it fails until the next reset.
    pub fn charge(&self, instructions: u32) -> mlua::Result<()> {
        let now = Instant::now();
        let gap = self.last_look.replace(Some(now)).map(|last| (now - last).min(MAX_GAP));
        self.time.set(self.time.get() + gap.unwrap_or_default());
        self.instructions.set(self.instructions.get().saturating_add(instructions));
        if self.is_spent() {
            return Err(mlua::Error::runtime("the script passed its instruction or time limit"));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeated_overruns_shorten_the_budget_until_a_run_ends_in_time() {
        let budget = Budget::default();
        let run = |instructions| {
            budget.reset();
            budget.charge(instructions).is_ok()
        };
        assert_eq!(
            [u32::MAX, u32::MAX, u32::MAX, 1_000_000, 1_000, 1_000_000].map(run),
            [false, false, false, false, true, true]
        );
    }
}
