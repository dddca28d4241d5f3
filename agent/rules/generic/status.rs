//! Walks a status and gathers its evidence.

use super::conditions;
use super::counts::{self, Wanted};
use super::evidence::{Evidence, Extent, with_detail};
use super::subject::Subject;
use super::tone::{Tone, polarity, tone, words};
use super::vocabulary::*;
use crate::model::value::{Text, Value};

/// How many levels of maps and lists below `status` are searched for evidence.
const MAX_DEPTH: usize = 2;

struct Walk<'s, 'o> {
    subject: &'s Subject,
    path: Vec<&'o str>,
    all_evidence: Vec<Evidence<'o>>,
}

pub fn read<'o>(subject: &Subject, status: &'o Value) -> Vec<Evidence<'o>> {
    let mut walk = Walk { subject, path: vec!["status"], all_evidence: Vec::new() };
    match status {
        Value::Text(state) => walk.state(state, status, Extent::Whole),
        _ => walk.container(status, 0),
    }
    walk.all_evidence
}

/// The error that a field holds: a text, a map with a message, or a list of those.
fn error_text(value: &Value) -> &str {
    let text = match value {
        Value::List(items) => items.first().map_or("", error_text),
        Value::Map(_) => detail(value),
        _ => value.str(),
    };
    if ["none", "nil", "<nil>", "null", "false"].iter().any(|blank| text.eq_ignore_ascii_case(blank)) {
        ""
    } else {
        text
    }
}

fn detail(map: &Value) -> &str {
    MESSAGE_FIELDS.iter().map(|key| map.get(key).str()).find(|text| !text.is_empty()).unwrap_or_default()
}

impl<'o> Walk<'_, 'o> {
    fn container(&mut self, value: &'o Value, depth: usize) {
        match value {
            _ if depth > MAX_DEPTH => {}
            Value::List(items) => items.iter().for_each(|item| self.container(item, depth + 1)),
            Value::Map(_) => self.map(value, depth),
            _ => {}
        }
    }

    fn map(&mut self, map: &'o Value, depth: usize) {
        let (first, mut error) = (self.all_evidence.len(), None);
        let extent = if depth == 0 { Extent::Whole } else { Extent::Part };
        for (key, value) in map.entries() {
            let name = words(key);
            let Some((last, qualifiers)) = name.split_last() else {
                self.descend(key, value, depth);
                continue;
            };
            if name.iter().any(|word| NOT_THE_PRESENT.has(word)) {
                continue;
            }
            let is_error = name.iter().any(|word| ERROR_FIELDS.has(word))
                && name.iter().all(|word| ERROR_FIELDS.has(word) || ERROR_DETAILS.has(word));
            self.path.push(key);
            match value {
                Value::List(_) | Value::Map(_) if matches!(last.as_str(), "conditions" | "condition") => {
                    let extent =
                        if qualifiers.iter().all(|word| WHOLE_OBJECT.has(word)) { extent } else { Extent::Part };
                    self.all_evidence.extend(conditions::read(self.subject, value, &self.path, extent));
                }
                _ if value.truth().is_some() => self.flag(&name, value, map, extent),
                _ if is_error && !error_text(value).is_empty() => {
                    let evidence = Evidence::new(Tone::Failed, extent, "an error field", self.path.clone());
                    error = error.or(Some(evidence.saying("Error", error_text(value).to_owned())));
                }
                Value::Text(state) if STATE_FIELDS.has(last) => {
                    let is_whole = qualifiers.iter().all(|word| WHOLE_OBJECT.has(word));
                    // A qualified state this deep, such as `nodes[].backupState`, says too little about the object.
                    let aspect = if depth < MAX_DEPTH { Extent::Part } else { Extent::Hint };
                    self.state(state, map, if is_whole { extent } else { aspect });
                }
                _ => self.container(value, depth + 1),
            }
            self.path.pop();
        }
        let wanted = if depth == 0 { self.subject.wanted } else { Wanted::default() };
        self.all_evidence.extend(counts::read(map, &self.path, wanted));
        // Controllers leave old errors behind, so ignore one beside a good condition, or in a part that is good.
        let is_recovered = self.all_evidence[first..].iter().any(|evidence| {
            evidence.tone == Tone::Good
                && evidence.extent == extent
                && (depth > 0 || evidence.path.last() == Some(&"conditions"))
        });
        self.all_evidence.extend(error.filter(|_| !is_recovered));
        if depth == 0 {
            self.explanation(map);
        }
    }

    fn descend(&mut self, key: &'o str, value: &'o Value, depth: usize) {
        self.path.push(key);
        self.container(value, depth + 1);
        self.path.pop();
    }

    fn state(&mut self, state: &str, map: &Value, extent: Extent) {
        let is_task_running = self.subject.runs_to_completion
            && ["running", "active", "created"].iter().any(|word| state.eq_ignore_ascii_case(word));
        let (tone, extent) = match tone(state) {
            _ if is_task_running => (Tone::Busy, extent),
            Some(Tone::Lacking) => (
                tone(detail(map)).filter(|tone| matches!(tone, Tone::Busy | Tone::Failed)).unwrap_or(Tone::Lacking),
                extent,
            ),
            Some(tone) => (tone, extent),
            // An unrecognised overall state must keep good parts from making the object Healthy.
            None if extent == Extent::Whole && !state.is_empty() => (Tone::Unsure, Extent::Part),
            None => return,
        };
        let message = with_detail(format!("{} is {state}", self.path.join(".")), detail(map));
        self.all_evidence.push(Evidence::new(tone, extent, "a state", self.path.clone()).saying(state, message));
    }

    fn flag(&mut self, name: &[Text], value: &Value, map: &Value, extent: Extent) {
        let key: Text = name.iter().map(Text::as_str).skip_while(|word| *word == "is").collect();
        let tone = match value.truth() == Some(true) {
            true if GOOD_FLAGS.has(&key) => Some(Tone::Good),
            true if BAD_FLAGS.has(&key) => polarity(name),
            false if GOOD_FLAGS.has(&key) && REQUIREMENT.has(&key) && extent == Extent::Whole => Some(Tone::Failed),
            false if GOOD_FLAGS.has(&key) && key.starts_with("complete") => Some(Tone::Busy),
            false if GOOD_FLAGS.has(&key) => Some(Tone::Lacking),
            _ => None,
        };
        if let Some(tone) = tone {
            let message = with_detail(format!("{} is {}", self.path.join("."), value.scalar_text()), detail(map));
            self.all_evidence.push(Evidence::new(tone, extent, "a flag", self.path.clone()).saying("", message));
        }
    }

    /// The status's message can show failure or progress, but never proves health.
    fn explanation(&mut self, status: &Value) {
        for key in MESSAGE_FIELDS {
            let text = status.get(key).str();
            if let Some(tone @ (Tone::Failed | Tone::Busy)) = tone(text) {
                let evidence = Evidence::new(tone, Extent::Hint, "a message", vec!["status", key]);
                self.all_evidence.push(evidence.saying(if key == "reason" { text } else { "" }, text.to_owned()));
            }
        }
    }
}
