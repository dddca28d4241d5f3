//! One page of a long ranking, without holding or sorting the rest.

use std::collections::BinaryHeap;

use serde::Serialize;

const MAX_LIMIT: usize = 500;
/// Bounds memory: finding a page means holding every item that ranks before it.
const MAX_OFFSET: usize = 10_000;

#[derive(Clone, Copy)]
pub struct Window {
    offset: usize,
    limit: usize,
}

impl Window {
    pub fn new(offset: usize, limit: usize) -> Result<Self, String> {
        if !(1..=MAX_LIMIT).contains(&limit) {
            return Err(format!("`limit` must be from 1 to {MAX_LIMIT}"));
        }
        if offset > MAX_OFFSET {
            return Err(format!("`offset` must be at most {MAX_OFFSET}; narrow the search to see further"));
        }
        Ok(Self { offset, limit })
    }

    pub const fn first(limit: usize) -> Self {
        Self { offset: 0, limit }
    }

    pub const fn limit(self) -> usize {
        self.limit
    }
}

#[derive(Serialize)]
pub struct Page<T> {
    pub total: usize,
    pub offset: usize,
    pub limit: usize,
    pub items: Vec<T>,
}

impl<T> Page<T> {
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Page<U> {
        let Self { total, offset, limit, items } = self;
        Page { total, offset, limit, items: items.into_iter().map(convert).collect() }
    }
}

/// Keeps the least items that it is offered.
pub struct Ranking<T> {
    window: Window,
    total: usize,
    least: BinaryHeap<T>,
}

impl<T: Ord> Ranking<T> {
    pub fn new(window: Window) -> Self {
        Self { window, total: 0, least: BinaryHeap::new() }
    }

    pub fn page_of(items: impl Iterator<Item = T>, window: Window) -> Page<T> {
        let mut ranking = Self::new(window);
        items.for_each(|item| ranking.offer(item));
        ranking.page()
    }

    pub fn offer(&mut self, item: T) {
        self.total += 1;
        if self.least.len() < self.window.offset + self.window.limit {
            self.least.push(item);
        } else if let Some(mut greatest) = self.least.peek_mut()
            && item < *greatest
        {
            *greatest = item;
        }
    }

    pub fn page(self) -> Page<T> {
        let Window { offset, limit } = self.window;
        let items = self.least.into_sorted_vec().into_iter().skip(offset).collect();
        Page { total: self.total, offset, limit, items }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_is_a_slice_of_the_sorted_whole() {
        let mut random = fastrand::Rng::with_seed(8);
        for _ in 0..200 {
            let mut all: Vec<u8> = (0..random.usize(..60)).map(|_| random.u8(..)).collect();
            let (offset, limit) = (random.usize(..70), random.usize(1..20));
            let page = Ranking::page_of(all.iter().copied(), Window::new(offset, limit).unwrap());
            all.sort();
            assert_eq!(page.total, all.len());
            assert_eq!(page.items, all.into_iter().skip(offset).take(limit).collect::<Vec<_>>());
        }
    }
}
