//! Small per-object state, stored densely.

/// An object's index in its chain's table. It is reused after the object is removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Slot(pub(super) u32);

impl Slot {
    pub(super) fn at(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub struct PerSlot<T>(Vec<Option<T>>);

impl<T> Default for PerSlot<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> PerSlot<T> {
    pub fn get(&self, slot: Slot) -> Option<&T> {
        self.0.get(slot.index())?.as_ref()
    }

    pub fn insert(&mut self, slot: Slot, value: T) -> Option<T> {
        if self.0.len() <= slot.index() {
            self.0.resize_with(slot.index() + 1, || None);
        }
        self.0[slot.index()].replace(value)
    }

    pub fn remove(&mut self, slot: Slot) -> Option<T> {
        self.0.get_mut(slot.index())?.take()
    }
}
