//! Evidence from replica counts.

use super::evidence::{Evidence, Extent};
use super::tone::Tone;
use super::vocabulary::{DESIRED_COUNTS, READY_COUNTS, UNAVAILABLE_COUNTS, UPDATED_COUNTS};
use crate::model::value::Value;

/// The spec's replicas and partition, to compare with the top-level counts of the status.
#[derive(Clone, Copy, Default)]
pub struct Wanted {
    pub replicas: Option<i64>,
    pub partition: Option<i64>,
}

pub fn read<'o>(map: &Value, path: &[&'o str], wanted: Wanted) -> Option<Evidence<'o>> {
    let count = |keys: &[&'static str]| keys.iter().find_map(|key| Some((*key, map.get(key).integer()?)));
    let fraction = READY_COUNTS.iter().find_map(|key| {
        let (ready, desired) = map.get(key).str().split_once('/')?;
        Some(((*key, ready.trim().parse().ok()?), desired.trim().parse().ok()?))
    });
    let desired =
        fraction.map(|(_, desired)| desired).or(wanted.replicas).or(count(&DESIRED_COUNTS).map(|(_, count)| count))?;
    let ready = fraction.map(|(ready, _)| ready).or(count(&READY_COUNTS));
    let evidence = |tone, reason, (key, count): (&'static str, i64), state: &str| {
        let evidence = Evidence::new(tone, Extent::Part, "replica counts", [path, &[key]].concat());
        Some(evidence.saying(reason, format!("{count} of {desired} are {state}")))
    };
    match (count(&UPDATED_COUNTS), ready, count(&UNAVAILABLE_COUNTS)) {
        (Some(updated), ..) if updated.1 < desired => {
            if wanted.partition.is_some_and(|held| updated.1 >= desired.saturating_sub(held)) {
                let held = evidence(Tone::Paused, "Partitioned", updated, "updated, and the partition holds the rest")?;
                return Some(Evidence { extent: Extent::Whole, ..held });
            }
            evidence(Tone::Busy, "Updating", updated, "updated")
        }
        (Some(updated), ..) if wanted.partition.is_none() && map.get("replicas").integer() > Some(updated.1) => {
            evidence(Tone::Busy, "Updating", updated, "updated, and old ones remain")
        }
        (_, Some(ready), _) if ready.1 < desired => evidence(Tone::Busy, "ReplicasNotReady", ready, "ready"),
        (.., Some(absent)) if absent.1 > 0 => evidence(Tone::Busy, "ReplicasNotReady", absent, "unavailable"),
        // 0 of 0 is healthy only if the spec asks for 0: controllers also write it before they have counted.
        (_, Some(ready), _) if desired > 0 || wanted.replicas.is_some() => {
            evidence(Tone::Good, "ReplicasReady", ready, "ready")
        }
        _ => None,
    }
}
