//! One gauge metric with few enough series to work them all out at each export.

use super::groups::Groups;
use super::identity::Identity;
use super::key::Key;
use super::metric::MetricInfo;
use super::pass::Pass;

pub struct Gauges {
    pub info: MetricInfo,
    values: Groups<Key, i64>,
}

impl Gauges {
    pub fn new(info: MetricInfo) -> Self {
        Self { info, values: Groups::default() }
    }

    /// Those that are not set again before the next read end.
    pub fn clear(&mut self) {
        self.values.retain(|_, _| false);
    }

    /// The value of a series, which begins at `initial`.
    pub fn value(&mut self, identity: &Identity, key: Key, initial: i64) -> &mut i64 {
        self.values.get_or_insert_with(identity, key, || initial)
    }

    pub fn read(&mut self, pass: &mut Pass) {
        self.values.read(pass, &[&self.info], |_, value, series| series.gauge(&self.info, &[], *value));
    }
}
