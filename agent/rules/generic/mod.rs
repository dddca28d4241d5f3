//! The judge for kinds that have no rule. It knows conventions, and no vendor or kind.

mod conditions;
mod counts;
mod evidence;
mod status;
mod subject;
mod tone;
mod vocabulary;

use counts::Wanted;
use evidence::{Evidence, Extent, PATIENCE};
use subject::Subject;
use tone::{Tone, words};
use vocabulary::*;

use super::finding::Finding;
use crate::model::fields::FieldSet;
use crate::model::kind::Kind;
use crate::model::object::{Object, is_outdated};
use crate::model::value::Value;

pub fn select(fields: &mut FieldSet) {
    fields.add_dotted(&["status", "metadata.generation", "metadata.annotations", SPEC_REPLICAS]);
    fields.add_dotted(&["metadata.creationTimestamp", "metadata.deletionTimestamp"]);
    fields.add_dotted(&SPEC_PARTITIONS);
    fields.add_dotted(&SPEC_PAUSES.map(|(path, _)| path));
}

pub fn judge(kind: &Kind, object: &Object, explain: bool) -> Finding {
    if let Some(evidence) = deletion(object).or_else(|| pause_in_spec(object)).or_else(|| pause_annotation(object)) {
        return evidence.finding(explain);
    }
    let status = object.status();
    if kind.has_status == Some(false) || is_blank(status) {
        return without_status(kind, object, explain);
    }
    if is_outdated(object.root()) && !has_seen_latest(object) {
        let evidence = Evidence::new(Tone::Busy, Extent::Whole, "the generation", vec!["status", "observedGeneration"]);
        return evidence.saying("Outdated", "the controller has not seen the latest spec".into()).finding(explain);
    }
    match evidence::weigh(&status::read(&subject(kind, object), status)) {
        // Without a timestamp to count from, there is no grace period.
        Some(evidence) if evidence.since.or(object.created()).is_none() => {
            Finding { timing: Default::default(), ..evidence.finding(explain) }
        }
        Some(evidence) => evidence.finding(explain),
        None => Evidence::new(Tone::Unsure, Extent::Whole, "no known signal", vec!["status"])
            .saying("Unrecognized", "nothing in the status tells its health".into())
            .finding(explain),
    }
}

fn at<'o>(object: &'o Object, path: &str) -> &'o Value {
    path.split('.').fold(object.root(), Value::get)
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Map(entries) => entries.iter().all(|(_, value)| is_blank(value)),
        Value::List(items) => items.is_empty(),
        _ => value.is_null(),
    }
}

fn subject(kind: &Kind, object: &Object) -> Subject {
    let name = words(&kind.name);
    Subject {
        generation: at(object, "metadata.generation").integer(),
        runs_to_completion: name.last().is_some_and(|noun| TASK_NOUNS.has(noun))
            && !name.iter().any(|word| RECURRING.has(word)),
        wanted: Wanted {
            replicas: at(object, SPEC_REPLICAS).integer(),
            partition: SPEC_PARTITIONS.iter().find_map(|path| at(object, path).integer()).filter(|held| *held > 0),
        },
    }
}

/// Some controllers update `status.observedGeneration` only on success, but set it in a failed `Ready` condition.
fn has_seen_latest(object: &Object) -> bool {
    let latest = at(object, "metadata.generation").integer();
    let is_current = |condition: &Value| condition.get("observedGeneration").integer() >= latest;
    object.condition("Ready").is_some_and(|ready| is_current(ready) && ready.get("status").truth() == Some(false))
}

fn deletion(object: &Object) -> Option<Evidence<'_>> {
    object.deletion_deadline()?;
    let evidence = Evidence::new(Tone::Busy, Extent::Whole, "deletion", vec!["metadata", "deletionTimestamp"]);
    Some(evidence.saying("Terminating", "it is being deleted".into()))
}

fn pause_in_spec(object: &Object) -> Option<Evidence<'_>> {
    SPEC_PAUSES.iter().find_map(|(path, values)| {
        let value = at(object, path).scalar_text();
        values.has(&value.to_ascii_lowercase()).then(|| {
            let evidence = Evidence::new(Tone::Paused, Extent::Whole, "a pause", path.split('.').collect());
            evidence.saying("Paused", format!("{path} is {value}"))
        })
    })
}

fn pause_annotation(object: &Object) -> Option<Evidence<'_>> {
    at(object, "metadata.annotations").entries().iter().find_map(|(key, value)| {
        let name = key.rsplit('/').next().unwrap_or_default().replace(['-', '_', '.'], "").to_ascii_lowercase();
        let (_, values) = PAUSE_ANNOTATIONS.iter().find(|(names, _)| names.has(&name))?;
        let value = value.scalar_text();
        (values.has(&value.to_ascii_lowercase()) || (name == "paused" && value.is_empty())).then(|| {
            let evidence = Evidence::new(Tone::Paused, Extent::Whole, "a pause", vec!["metadata", "annotations", key]);
            evidence.saying("Paused", format!("the annotation {key} is \"{value}\""))
        })
    })
}

fn without_status(kind: &Kind, object: &Object, explain: bool) -> Finding {
    let finding = |tone, reason, message: &str| {
        let evidence = Evidence::new(tone, Extent::Whole, "the lack of a status", vec!["status"]);
        evidence.saying(reason, message.to_owned()).finding(explain)
    };
    let is_configuration = || {
        let is_named_so = words(&kind.name).last().is_some_and(|noun| CONFIGURATION_NOUNS.has(noun));
        at(object, "spec").is_null() || (is_named_so && at(object, SPEC_REPLICAS).is_null())
    };
    match kind.has_status.or((!object.status().is_null()).then_some(true)) {
        Some(false) => finding(Tone::Good, "NoStatus", "this kind has no status"),
        None if is_configuration() => finding(Tone::Good, "NoStatus", "it is configuration, and has no status"),
        None => finding(Tone::Unsure, "StatusMissing", "it has a spec, but no status"),
        Some(true) => finding(Tone::Unsure, "StatusMissing", "no controller has written a status")
            .with_grace(PATIENCE, object.created()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::verdict::Health;

    #[test]
    fn the_api_says_whether_a_missing_status_is_by_design() {
        let object = Object::from_json(json!({"spec": {"size": 1}}));
        let verdict = |has_status| {
            let finding = judge(&Kind { has_status, ..Kind::new("a.io/v1", "Widget") }, &object, false);
            (finding.health, finding.timing.grace.is_some())
        };
        assert_eq!(verdict(Some(false)), (Health::Healthy, false));
        assert_eq!(verdict(Some(true)), (Health::Unknown, true));
        assert_eq!(verdict(None), (Health::Unknown, false));
    }

    #[test]
    fn the_explanation_names_the_signal_that_decided() {
        let object = Object::from_json(json!({"status": {"phase": "Ready", "disks": [{"health": "Faulted"}]}}));
        let explanation = judge(&Kind::default(), &object, true).explanation.unwrap();
        assert_eq!(explanation.check, "a state, at status.disks.health");
    }
}
