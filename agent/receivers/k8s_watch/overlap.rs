//! Keeps order among watches that select the same objects. Each lags on its own, and one that has lost an object
//! will never correct what it said late.

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::rc::Rc;
use std::time::{Duration, Instant};

use crate::cluster::change::Change;
use crate::model::object::Object;
use crate::model::uid::Uid;
use crate::pipeline::watch::WatchId;

/// No watch lags for longer: the API server keeps five minutes of history, and after that it has to list again.
const TOMBSTONE_LIFETIME: Duration = Duration::from_secs(600);

struct Newest {
    version: u64,
    from: WatchId,
    /// Cleared when that watch's list begins, and set again when the list brings the object.
    listed: bool,
}

/// The newest version that any of a resource's watches has brought of each object.
#[derive(Default)]
pub struct Overlap {
    newest: HashMap<Uid, Newest>,
    /// For each object that a watch has lost, the first version that may still be true.
    tombstones: HashMap<Uid, u64>,
    /// The tombstones, oldest first.
    burials: VecDeque<(Instant, Uid, u64)>,
}

/// Empty while no two watches can select the same object, since it costs memory for each.
pub type SharedOverlap = Rc<RefCell<Option<Overlap>>>;

fn version(object: &Object) -> Option<u64> {
    object.metadata().get("resourceVersion").str().parse().ok()
}

impl Overlap {
    /// What to pass on in place of `change`. A watch that is behind brings the newer state later, if it selects that.
    pub fn reconcile<'o>(&mut self, watch: WatchId, change: Change<'o>) -> Option<Change<'o>> {
        let elsewhere = |object: &Object| {
            self.newest.get(&object.uid()).filter(|newest| newest.from != watch).map(|newest| newest.version)
        };
        match change {
            Change::Applied(object) => match version(object) {
                Some(version) if elsewhere(object) > Some(version) => return None,
                Some(version) if self.tombstones.get(&object.uid()).is_some_and(|from| version < *from) => return None,
                Some(version) => drop(self.newest.insert(object.uid(), Newest { version, from: watch, listed: true })),
                None => {}
            },
            Change::Deleted(object) | Change::LeftScope(object) => {
                if version(object).is_some_and(|version| elsewhere(object) >= Some(version)) {
                    return Some(Change::LeftScope(object));
                }
                self.newest.remove(&object.uid());
                version(object).into_iter().for_each(|version| self.bury(object.uid(), version));
            }
            Change::ListBegin => {
                self.newest.values_mut().filter(|newest| newest.from == watch).for_each(|newest| newest.listed = false);
            }
            Change::ListEnd => {
                let lost: Vec<_> = self.newest.extract_if(|_, newest| newest.from == watch && !newest.listed).collect();
                lost.into_iter().for_each(|(uid, last)| self.bury(uid, last.version.saturating_add(1)));
            }
            _ => {}
        }
        Some(change)
    }

    fn bury(&mut self, uid: Uid, version: u64) {
        while let Some((_, uid, version)) = self.burials.pop_front_if(|(time, ..)| time.elapsed() > TOMBSTONE_LIFETIME)
        {
            if self.tombstones.get(&uid) == Some(&version) {
                self.tombstones.remove(&uid);
            }
        }
        self.tombstones.insert(uid, version);
        self.burials.push_back((Instant::now(), uid, version));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::kind::Kind;
    use crate::pipeline::watch::{Scope, Watch};
    use crate::series::identity::Identity;

    #[test]
    fn a_watch_that_is_behind_neither_changes_nor_deletes_and_nothing_is_kept_for_ever() {
        let scope = Scope::new(Kind::new("v1", "Pod"), Identity::host(None, Default::default()));
        let [ahead, behind] = [(); 2].map(|()| Watch::new(scope.clone(), None, true, Duration::MAX).id);
        let [v1, v2, v3] = ["1", "2", "3"]
            .map(|version| Object::from_json(json!({"metadata": {"uid": "a", "resourceVersion": version}})));
        let mut overlap = Overlap::default();
        assert!(overlap.reconcile(ahead, Change::Applied(&v2)).is_some());
        assert!(overlap.reconcile(behind, Change::Applied(&v1)).is_none());
        assert!(matches!(overlap.reconcile(behind, Change::Deleted(&v2)), Some(Change::LeftScope(_))));
        assert!(matches!(overlap.reconcile(ahead, Change::Deleted(&v3)), Some(Change::Deleted(_))));
        assert!(overlap.newest.is_empty());
        assert!(overlap.reconcile(behind, Change::Applied(&v2)).is_none(), "a deleted object stays deleted");

        for change in [Change::Applied(&v3), Change::ListBegin, Change::ListEnd] {
            overlap.reconcile(ahead, change);
        }
        assert!(overlap.newest.is_empty());
    }
}
