//! Evidence from a list or a map of conditions.

use std::collections::HashMap;

use super::evidence::{Evidence, Extent, with_detail};
use super::subject::Subject;
use super::tone::{Tone, polarity, tone, words};
use super::vocabulary::{
    ADVISORY, COMPLETION, ESSENTIAL_TYPES, MILESTONES, OPTIONAL, STEPS, SUMMARY_TYPES, TIME_FIELDS, Words,
};
use crate::model::time::Time;
use crate::model::value::{Text, Value};

static ABSENT: Value = Value::Null;

struct Condition<'o> {
    name: &'o str,
    words: Vec<Text>,
    /// The type in lower case without separators, as the vocabulary spells it.
    key: Text,
    status: &'o Value,
    body: &'o Value,
    time: Option<Time>,
}

/// `extent` is that of the map that holds the conditions.
pub fn read<'o>(subject: &Subject, value: &'o Value, path: &[&'o str], extent: Extent) -> Vec<Evidence<'o>> {
    let conditions = current(value);
    let summary = SUMMARY_TYPES.iter().find_map(|key| conditions.iter().find(|condition| condition.key == key));
    let satisfied = summary.filter(|summary| summary.status.truth() == Some(true));
    let mut all_evidence = Vec::new();
    // The summary condition goes first: among equal evidence, the first supplies the reason.
    let others = conditions.iter().filter(|condition| summary.is_none_or(|summary| summary.key != condition.key));
    for condition in summary.into_iter().chain(others) {
        let is_summary = summary.is_some_and(|summary| summary.key == condition.key);
        let Some((tone, reach)) = condition.meaning(subject, is_summary, satisfied) else { continue };
        let extent = if reach == Extent::Whole { extent } else { reach };
        let observed = condition.body.get("observedGeneration").integer();
        let is_outdated = observed.zip(subject.generation).is_some_and(|(seen, latest)| 0 < seen && seen < latest);
        if !is_outdated {
            all_evidence.push(condition.evidence(tone, extent, path));
        } else if is_summary || summary.is_none() {
            let message = format!("{} is about an older generation", condition.name);
            all_evidence
                .push(Evidence::new(Tone::Busy, extent, "a condition", path.to_vec()).saying("Outdated", message));
        }
    }
    all_evidence
}

/// The conditions that hold now. Some controllers only append to the list, so older entries are history.
fn current(value: &Value) -> Vec<Condition<'_>> {
    let named = |body| Condition::new(first_of(body, &["type", "name", "condition", "phase", "state"]).str(), body);
    let mut all: Vec<Condition> = match value {
        Value::Map(_) if !value.get("type").str().is_empty() => vec![named(value)],
        Value::Map(entries) => entries.iter().map(|(name, body)| Condition::new(name, body)).collect(),
        _ => value.items().iter().map(named).collect(),
    };
    all.retain(|condition| !condition.key.is_empty());
    let is_dated = all.iter().all(|condition| condition.time.is_some());
    let age = |position: usize| (all[position].time.filter(|_| is_dated), position);
    let mut latest: HashMap<Text, usize> = HashMap::new();
    for (position, condition) in all.iter().enumerate() {
        let known = latest.entry(condition.key.clone()).or_insert(position);
        *known = std::cmp::max_by_key(*known, position, |position| age(*position));
    }
    let is_history = all.iter().all(|condition| condition.status.is_null())
        || (latest.len() < all.len() && all.iter().all(|condition| condition.status.truth() == Some(true)));
    let newest = (0..all.len()).max_by_key(|position| age(*position));
    let holds = |(position, condition): &(usize, Condition)| {
        if is_history { newest == Some(*position) } else { latest.get(&condition.key) == Some(position) }
    };
    all.into_iter().enumerate().filter(holds).map(|(_, condition)| condition).collect()
}

fn first_of<'o>(map: &'o Value, keys: &[&str]) -> &'o Value {
    keys.iter().map(|key| map.get(key)).find(|value| !value.is_null()).unwrap_or(&ABSENT)
}

impl<'o> Condition<'o> {
    fn new(name: &'o str, body: &'o Value) -> Self {
        let words = words(name);
        let status = if body.is_map() { first_of(body, &["status", "state", "value"]) } else { body };
        let status = if status.str() == name { &ABSENT } else { status };
        let time = TIME_FIELDS.iter().find_map(|key| body.get(key).time());
        Self { name, key: words.iter().map(Text::as_str).collect(), words, status, body, time }
    }

    fn text(&self, key: &str) -> &'o str {
        self.body.get(key).str()
    }

    fn last_word(&self) -> &str {
        self.words.last().map_or("", Text::as_str)
    }

    fn reason_ends_in(&self, table: Words) -> bool {
        words(self.text("reason")).last().is_some_and(|last| table.has(last))
    }

    /// `satisfied` is the summary condition, if it is True.
    fn meaning(&self, subject: &Subject, is_summary: bool, satisfied: Option<&Condition>) -> Option<(Tone, Extent)> {
        if self.words.iter().any(|word| ADVISORY.has(word)) {
            return None;
        }
        let truth = if self.status.is_null() { Some(true) } else { self.status.truth() };
        let reason = tone(self.text("reason"));
        let is_essential = is_summary || ESSENTIAL_TYPES.has(&self.key);
        let extent = if is_essential { Extent::Whole } else { Extent::Part };
        match (polarity(&self.words), truth) {
            (Some(Tone::Good), Some(true)) => {
                Some((self.attainment(subject, reason)?, if is_summary { Extent::Whole } else { Extent::Part }))
            }
            (Some(Tone::Good) | None, _) if satisfied.is_some() && !is_essential => None,
            (Some(Tone::Good), Some(false)) => Some((self.shortfall(reason)?, extent)),
            (Some(Tone::Good), None) => Some(match tone(self.status.str()) {
                Some(Tone::Unsure) | None if reason == Some(Tone::Failed) => (Tone::Lacking, extent),
                Some(Tone::Unsure) | None => (Tone::Busy, extent),
                Some(worded) => (worded, extent),
            }),
            (Some(Tone::Lacking), Some(true)) => Some((self.shortfall(reason)?, Extent::Whole)),
            (Some(Tone::Busy), Some(true)) => {
                let is_older = satisfied.and_then(|summary| summary.time.zip(self.time)).is_some_and(|(a, b)| a > b);
                match reason {
                    // Workloads keep Progressing True after a rollout, and say so in the reason.
                    Some(Tone::Good) if !self.reason_ends_in(STEPS) => None,
                    None | Some(Tone::Busy) if is_older => None,
                    Some(tone @ (Tone::Failed | Tone::Paused)) => Some((tone, Extent::Whole)),
                    _ => Some((Tone::Busy, Extent::Whole)),
                }
            }
            // `BackupsDisabled` turns off one feature, whereas `ReconciliationPaused` pauses the whole object.
            (Some(Tone::Paused), Some(true)) if satisfied.is_some() && self.last_word() == "disabled" => None,
            (Some(tone @ (Tone::Failed | Tone::Paused)), Some(true)) => Some((tone, Extent::Whole)),
            (Some(Tone::Failed), Some(false)) if !subject.runs_to_completion => Some((Tone::Good, Extent::Hint)),
            (Some(Tone::Busy), Some(false)) | (None, Some(_)) if reason == Some(Tone::Failed) => {
                Some((Tone::Failed, Extent::Part))
            }
            _ => None,
        }
    }

    /// The tone of a positive condition, such as `Ready`, that is True.
    fn attainment(&self, subject: &Subject, reason: Option<Tone>) -> Option<Tone> {
        let repeats_type = self.text("reason").eq_ignore_ascii_case(self.name);
        match self.last_word() {
            last if COMPLETION.has(last) && reason == Some(Tone::Failed) => Some(Tone::Failed),
            last if MILESTONES.has(last) => None,
            "running" if subject.runs_to_completion => Some(Tone::Busy),
            // `Running` may only mean that the controller is reconciling.
            "running" if repeats_type && self.text("message").to_lowercase().contains("reconcil") => Some(Tone::Busy),
            _ => Some(Tone::Good),
        }
    }

    /// The tone of an unmet condition, from its severity, reason or message.
    fn shortfall(&self, reason: Option<Tone>) -> Option<Tone> {
        let telling = |tone: &Tone| *tone >= Tone::Busy;
        match (self.text("severity"), reason) {
            ("Error", _) => Some(Tone::Failed),
            (_, Some(Tone::Good)) if self.reason_ends_in(COMPLETION) => None,
            (_, Some(tone)) if telling(&tone) => Some(tone),
            ("Info", _) => Some(Tone::Busy),
            _ => {
                // Free text is too unreliable to conclude Paused from.
                let message = tone(self.text("message")).filter(|tone| matches!(tone, Tone::Busy | Tone::Failed));
                message.or(match self.last_word() {
                    "complete" | "completed" => Some(Tone::Busy),
                    last if OPTIONAL.has(last) || tone(last).is_none() => None,
                    _ => Some(Tone::Lacking),
                })
            }
        }
    }

    fn evidence(&self, tone: Tone, extent: Extent, path: &[&'o str]) -> Evidence<'o> {
        let status = self.status.scalar_text();
        let statement = if status.is_empty() { self.name.to_owned() } else { format!("{} is {status}", self.name) };
        let reason = match self.text("reason") {
            "" if self.status.is_null() || self.status.truth() == Some(true) => self.name,
            reason => reason,
        };
        let evidence = Evidence { since: self.time, ..Evidence::new(tone, extent, "a condition", path.to_vec()) };
        evidence.saying(reason, with_detail(statement, self.text("message")))
    }
}
