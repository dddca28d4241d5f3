//! The `health` processor: judges each object by the rule for its kind.

mod ledger;
mod reload;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use ledger::Ledger;
use reload::Reloader;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::model::kind::Kind;
use crate::model::object::Object;
use crate::model::time::Time;
use crate::model::value::{Text, Value};
use crate::model::verdict::{Health, Verdict};
use crate::pipeline::component::Setup;
use crate::pipeline::processor::{Context, Facts, Flow, Processor, Removal, Sighting};
use crate::pipeline::table::{Entry, Slot};
use crate::pipeline::timers::Timers;
use crate::pipeline::watch::{Demand, Watch, WatchId};
use crate::rules::{Judge, Judgement, RuleSet, Sources};
use crate::support::config::Names;
use crate::support::units::{GoDuration, Interval};
use crate::support::yaml::Located;

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "HealthConfig")]
pub struct Config {
    /// How often the counts are exported.
    interval: Interval,
    /// Files or folders of rules, on top of the built-in ones. They are loaded again when they change.
    rules: Located<Names>,
    /// Progressing for longer than this is Degraded, unless the rule has a timeout of its own. By default never.
    progressing_timeout: Option<GoDuration>,
    /// The most series of `kubevitals.health.unhealthy`. Degraded objects come first.
    max_unhealthy_series: usize,
    /// How long an object is Progressing before it gets one of those series.
    progressing_delay: GoDuration,
}

impl Default for Config {
    fn default() -> Self {
        let (interval, rules) = Default::default();
        Self {
            interval,
            rules,
            progressing_timeout: None,
            max_unhealthy_series: 500,
            progressing_delay: GoDuration::seconds(120),
        }
    }
}

/// A grace period, or a timeout on Progressing. It is kept after its end, for as long as its cause lasts.
struct Wait {
    since: Time,
    then: Verdict,
}

struct HealthProcessor {
    config: Config,
    keeps_all_messages: bool,
    rules: RuleSet,
    reloader: Reloader,
    /// Each watch keeps the judge that its fields were selected for, until its next list.
    judges: BTreeMap<WatchId, Rc<Judge>>,
    warned: BTreeSet<String>,
    ledger: Ledger,
    waits: BTreeMap<Slot, Wait>,
    wait_ends: Timers<Slot>,
    /// Objects whose evaluation read the clock: the only ones whose fields are kept.
    timed: BTreeMap<Slot, (Object, Rc<Judge>)>,
}

pub fn build(config: Config, setup: &Setup) -> anyhow::Result<Box<dyn Processor>> {
    let sources = Sources(config.rules.0.iter().map(|path| setup.input_path(Path::new(path))).collect());
    let (reloader, rules) =
        Reloader::load(sources, setup.status.clone()).map_err(|error| config.rules.error(format!("{error:#}")))?;
    Ok(Box::new(HealthProcessor {
        config,
        keeps_all_messages: setup.is_inspected(),
        rules,
        reloader,
        judges: BTreeMap::new(),
        warned: BTreeSet::new(),
        ledger: Ledger::default(),
        waits: BTreeMap::new(),
        wait_ends: Timers::default(),
        timed: BTreeMap::new(),
    }))
}

impl HealthProcessor {
    /// Returns whether the evaluation read the clock.
    fn evaluate(&mut self, entry: &Entry, object: &Object, judge: &Judge, cx: &mut Context) -> bool {
        let Judgement { mut verdict, later, read_clock, failed, .. } = judge.judge(object, cx.now, false);
        if failed {
            cx.out.mark_failed();
        }
        let (now, is_new) = (cx.now, self.ledger.verdict(entry.slot).is_none());
        // Only the object can tell how long a state has lasted that began before it was first seen.
        let began = || {
            if is_new { unwell_since(object).map_or(now, |time| time.min(now)) } else { now }
        };

        let previous = self.waits.remove(&entry.slot);
        self.wait_ends.cancel(entry.slot);
        if let Some(later) = later {
            let goes_on = previous
                .filter(|wait| (wait.then.health, &wait.then.reason) == (later.verdict.health, &later.verdict.reason));
            let since = later.since.or(goes_on.map(|wait| wait.since)).unwrap_or_else(began);
            if now >= since + later.after {
                verdict = later.verdict.clone();
            } else {
                self.wait_ends.set(entry.slot, since + later.after);
            }
            self.waits.insert(entry.slot, Wait { since, then: later.verdict });
        }
        // Without their messages, the verdicts of healthy objects are few, and shared.
        if verdict.health == Health::Healthy && !self.keeps_all_messages {
            verdict.message = Text::default();
        }
        self.ledger.set(entry, verdict, began, cx);
        read_clock
    }
}

/// When an object that is not healthy became so, if it shows that. Its creation or an unrelated condition could be months
/// older, and would end every wait at once.
fn unwell_since(object: &Object) -> Option<Time> {
    let is_unmet = |condition: &Value| condition.get("status").truth() != Some(true);
    let newest = object.last_transition();
    let shows_it = object
        .conditions()
        .iter()
        .any(|condition| is_unmet(condition) && condition.get("lastTransitionTime").time() == newest);
    if object.status().is_null() { object.created() } else { newest.filter(|_| shows_it) }
}

impl Processor for HealthProcessor {
    fn demand(&self, kind: &Kind, demand: &mut Demand) {
        let judge = self.rules.judge(kind);
        judge.select(&mut demand.fields);
        demand.fields.add_dotted(&["status.conditions.lastTransitionTime", "status.conditions.status"]);
        demand.revision = demand.revision.rotate_left(1) ^ judge.digest();
    }

    fn list_began(&mut self, watch: &Watch, _: &mut Context) {
        let kind = &watch.scope.kind;
        self.reloader.watching(kind, &self.rules);
        let timeout = self.config.progressing_timeout.map(|timeout| timeout.0);
        self.judges.insert(watch.id, Rc::new(self.rules.judge(kind).or_progressing_timeout(timeout)));
        if let Some(rule) =
            self.rules.only_for_other_version(kind).filter(|rule| self.warned.insert(rule.origin.clone()))
        {
            tracing::warn!(
                "the rule at {} is for {} and does not apply: {} is watched at version {}. Use a `*` version in the rule, or pin the resource as name.version.group",
                rule.origin,
                rule.pattern,
                kind.name,
                kind.version
            );
        }
    }

    fn applied(&mut self, Sighting { entry, object, watch, .. }: &Sighting, cx: &mut Context) -> Flow {
        let Some(judge) = self.judges.get(&watch.id).cloned() else { return Flow::Pass };
        if self.evaluate(entry, object, &judge, cx) {
            self.timed.insert(entry.slot, ((*object).clone(), judge));
        } else {
            self.timed.remove(&entry.slot);
        }
        Flow::Pass
    }

    fn removed(&mut self, Removal { entry, .. }: &Removal, _: &mut Context) {
        self.ledger.remove(entry);
        self.waits.remove(&entry.slot);
        self.wait_ends.cancel(entry.slot);
        self.timed.remove(&entry.slot);
    }

    fn watch_closed(&mut self, watch: WatchId, _: &mut Context) {
        self.judges.remove(&watch);
    }

    fn tick(&mut self, cx: &mut Context) {
        if let Some(rules) = self.reloader.poll(cx.wall) {
            self.rules = rules;
            self.warned.clear();
            cx.out.change_demand();
        }
        for (end, slot) in self.wait_ends.take_due(cx.now, |slot| cx.table.entry(slot).is_current(cx.now)) {
            if let Some(wait) = self.waits.get(&slot) {
                self.ledger.set(&cx.table.entry(slot), wait.then.clone(), || end, cx);
            }
        }
    }

    fn interval(&self) -> Option<Duration> {
        Some(self.config.interval.0)
    }

    fn export(&mut self, cx: &mut Context) {
        let mut timed = std::mem::take(&mut self.timed);
        timed.retain(|slot, (object, judge)| {
            let entry = cx.table.entry(*slot);
            !entry.is_current(cx.now) || self.evaluate(&entry, object, judge, cx)
        });
        self.timed = timed;
        self.ledger.export(self.config.max_unhealthy_series, self.config.progressing_delay.0, cx);
    }

    fn describe<'a>(&'a self, entry: &Entry, facts: &mut Facts<'a>) {
        facts.verdict = self.ledger.verdict(entry.slot).or(facts.verdict);
    }
}
