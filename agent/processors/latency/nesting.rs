//! Keeps spans inside those of their parents. Watches are unordered and timestamps are whole seconds, so
//! a child can seem to stick out, which trace viewers flag as clock skew.

use std::cell::{Cell, OnceCell};
use std::rc::{Rc, Weak};

use opentelemetry_proto::tonic::trace::v1::Span;

/// The precision of timestamps, in nanoseconds. A child that sticks out by more really does, and is left alone.
const PRECISION: u64 = 1_000_000_000;

/// The time that a run's span takes up.
#[derive(Default)]
pub struct SpanBounds {
    parent: OnceCell<Weak<SpanBounds>>,
    /// The start and end of its span once that is sent. Before then, of the spans below it that have been sent.
    extent: Cell<Option<(u64, u64)>>,
    is_sent: Cell<bool>,
}

fn nudge(time: &mut u64, to: u64) {
    if time.abs_diff(to) < PRECISION {
        *time = to;
    }
}

impl SpanBounds {
    pub fn put_in(&self, parent: &Rc<SpanBounds>) {
        let _ = self.parent.set(Rc::downgrade(parent));
    }

    fn ancestors(&self) -> impl Iterator<Item = Rc<SpanBounds>> {
        std::iter::successors(self.parent.get().and_then(Weak::upgrade), |bounds| bounds.parent.get()?.upgrade())
    }

    /// Takes a run's spans, its total first. Of a parent and a child, the one that is sent last is adjusted.
    pub fn fit(&self, spans: &mut [Span]) {
        if let (Some(total), Some((start, end))) = (spans.first_mut(), self.extent.get()) {
            let (start, end) = (start.min(total.start_time_unix_nano), end.max(total.end_time_unix_nano));
            nudge(&mut total.start_time_unix_nano, start);
            nudge(&mut total.end_time_unix_nano, end);
        }
        if let Some((start, end)) = self.ancestors().find(|bounds| bounds.is_sent.get()).and_then(|it| it.extent.get())
        {
            for span in spans.iter_mut() {
                let events = span.events.iter_mut().map(|event| &mut event.time_unix_nano);
                for time in events.chain([&mut span.start_time_unix_nano, &mut span.end_time_unix_nano]) {
                    nudge(time, (*time).max(start).min(end));
                }
            }
        }
        let Some((start, end)) = spans.first().map(|it| (it.start_time_unix_nano, it.end_time_unix_nano)) else {
            return;
        };
        self.extent.set(Some((start, end)));
        self.is_sent.set(true);
        for bounds in self.ancestors().take_while(|bounds| !bounds.is_sent.get()) {
            bounds.extent.update(|below| Some(below.map_or((start, end), |it| (it.0.min(start), it.1.max(end)))));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sends a grandparent, a parent and a child in this order, with times in milliseconds.
    fn send(order: [usize; 3], mut times: [(u64, u64); 3]) -> [(u64, u64); 3] {
        let bounds: [Rc<SpanBounds>; 3] = Default::default();
        bounds[1].put_in(&bounds[0]);
        bounds[2].put_in(&bounds[1]);
        for index in order {
            let (start_time_unix_nano, end_time_unix_nano) = (times[index].0 * 1_000_000, times[index].1 * 1_000_000);
            let mut spans = [Span { start_time_unix_nano, end_time_unix_nano, ..Span::default() }];
            bounds[index].fit(&mut spans);
            times[index] = (spans[0].start_time_unix_nano / 1_000_000, spans[0].end_time_unix_nano / 1_000_000);
        }
        times
    }

    #[test]
    fn spans_nest_in_any_order_unless_they_are_far_apart() {
        for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
            let times = send(order, [(1040, 5000), (1020, 5020), (1000, 5040)]);
            assert!(
                times.is_sorted_by(|outer, inner| outer.0 <= inner.0 && inner.1 <= outer.1),
                "{order:?}: {times:?}"
            );
            let outliving = [(1000, 5000), (1100, 4900), (1200, 9000)];
            assert_eq!(send(order, outliving), outliving);
        }
    }
}
