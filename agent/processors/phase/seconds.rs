//! A multiset of times, in whole seconds.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

/// The oldest is kept inline, since a small namespace often has no other, and a map's first node costs 100 bytes.
#[derive(Default)]
pub struct Seconds {
    /// With its count.
    oldest: Option<(u32, u32)>,
    later: BTreeMap<u32, u32>,
}

impl Seconds {
    pub fn oldest(&self) -> Option<u32> {
        self.oldest.map(|(second, _)| second)
    }

    pub fn add(&mut self, second: u32) {
        match &mut self.oldest {
            Some((oldest, count)) if *oldest == second => *count += 1,
            Some((oldest, _)) if *oldest < second => *self.later.entry(second).or_default() += 1,
            _ => self.later.extend(self.oldest.replace((second, 1))),
        }
    }

    pub fn remove(&mut self, second: u32) {
        match (&mut self.oldest, self.later.entry(second)) {
            (_, Entry::Occupied(last)) if *last.get() == 1 => _ = last.remove(),
            (_, Entry::Occupied(several)) => *several.into_mut() -= 1,
            (Some((oldest, 1)), _) if *oldest == second => self.oldest = self.later.pop_first(),
            (Some((oldest, count)), _) if *oldest == second => *count -= 1,
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_is_the_least_of_what_was_added_and_not_removed() {
        let (mut random, mut seconds, mut all) = (fastrand::Rng::with_seed(1), Seconds::default(), Vec::new());
        for _ in 0..2000 {
            if all.len() > random.usize(..8) {
                seconds.remove(all.swap_remove(random.usize(..all.len())));
            } else {
                all.push(random.u32(..6));
                seconds.add(all[all.len() - 1]);
            }
            assert_eq!(seconds.oldest(), all.iter().copied().min());
        }
    }
}
