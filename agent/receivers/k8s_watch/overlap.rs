//! Drops out-of-date events when several watches select the same object. Each watch lags on its own, and one whose
//! selector no longer matches the object would never correct the stale state that it delivered.

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::rc::Rc;
use std::time::{Duration, Instant};

use crate::cluster::change::Change;
use crate::model::object::Object;
use crate::model::uid::Uid;
use crate::pipeline::watch::WatchId;

/// Longer than a watch can lag: the API server keeps five minutes of history, after which the watch must relist.
const TOMBSTONE_LIFETIME: Duration = Duration::from_secs(600);

struct Newest {
    version: u64,
    from: WatchId,
    /// Cleared when the `from` watch begins a list, and set again when that list contains the object.
    listed: bool,
}

/// The newest resourceVersion of each object, across all watches of one resource.
#[derive(Default)]
pub struct Overlap {
    newest: HashMap<Uid, Newest>,
    /// For each object that was deleted or left a watch, the lowest resourceVersion that is still accepted.
    tombstones: HashMap<Uid, u64>,
    /// The tombstones in order of creation, for expiry.
    burials: VecDeque<(Instant, Uid, u64)>,
}

/// `None` unless two watches can select the same object, since it costs memory per object.
pub type SharedOverlap = Rc<RefCell<Option<Overlap>>>;

fn version(object: &Object) -> Option<u64> {
    object.metadata().get("resourceVersion").str().parse().ok()
}

impl Overlap {
    /// The change to forward, or `None` if it is stale. A lagging watch's deletion becomes `LeftScope`.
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
