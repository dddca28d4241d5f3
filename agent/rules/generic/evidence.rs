//! One sign of health in an object, such as a condition or a replica count, and how to pick the deciding one.

use std::time::Duration;

use super::tone::Tone;
use crate::model::fields::FieldSet;
use crate::model::time::Time;
use crate::model::value::Text;
use crate::model::verdict::Health;
use crate::rules::finding::{Explanation, Finding};

/// The grace period for [`Tone::Lacking`]: Progressing for this long, and then Degraded.
pub const PATIENCE: Duration = Duration::from_secs(600);
const MAX_LABEL_BYTES: usize = 64;
/// More digits than `Http503` has suggest an id, a count or a time.
const MAX_LABEL_DIGITS: usize = 3;

/// Whether a piece of evidence is about the whole object or only a part of it.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Whole,
    Part,
    /// Counts only when nothing else does.
    Hint,
}

pub struct Evidence<'o> {
    pub tone: Tone,
    pub extent: Extent,
    /// The sort of evidence, for `--explain`.
    pub source: &'static str,
    pub path: Vec<&'o str>,
    pub reason: Text,
    pub message: String,
    pub since: Option<Time>,
}

impl<'o> Evidence<'o> {
    pub fn new(tone: Tone, extent: Extent, source: &'static str, path: Vec<&'o str>) -> Self {
        let reason = match tone {
            Tone::Good => "Ready",
            Tone::Unsure => "UnknownState",
            Tone::Lacking => "NotReady",
            Tone::Busy => "InProgress",
            Tone::Failed => "Failed",
            Tone::Paused => "Paused",
        };
        Self { tone, extent, source, path, reason: reason.into(), message: String::new(), since: None }
    }

    /// Sets the message and the reason. Free text keeps the default reason, since reasons become metric attributes.
    pub fn saying(mut self, reason: &str, message: String) -> Self {
        let is_label = reason.len() <= MAX_LABEL_BYTES
            && reason.starts_with(|c: char| c.is_ascii_alphabetic())
            && reason.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
            && reason.bytes().filter(u8::is_ascii_digit).count() <= MAX_LABEL_DIGITS;
        if is_label {
            self.reason = reason.into();
        }
        Self { message, ..self }
    }

    pub fn finding(&self, explain: bool) -> Finding {
        let health = match self.tone {
            Tone::Good => Health::Healthy,
            Tone::Unsure => Health::Unknown,
            Tone::Busy => Health::Progressing,
            Tone::Lacking | Tone::Failed => Health::Degraded,
            Tone::Paused => Health::Suspended,
        };
        let explanation = explain.then(|| {
            let mut fields = FieldSet::default();
            fields.add(&self.path);
            Explanation { check: format!("{}, at {}", self.source, self.path.join(".")), fields }
        });
        let finding = Finding { explanation, ..Finding::new(health, &self.reason, &self.message) };
        if self.tone == Tone::Lacking { finding.with_grace(PATIENCE, self.since) } else { finding }
    }
}

/// The evidence that decides. A failed or busy part outweighs a good whole, but a good part never hides a bad whole.
pub fn weigh<'s, 'o>(all_evidence: &'s [Evidence<'o>]) -> Option<&'s Evidence<'o>> {
    let strongest = |extent, counts: fn(Tone) -> bool| {
        let candidates = all_evidence.iter().filter(|evidence| evidence.extent == extent && counts(evidence.tone));
        candidates.rev().max_by_key(|evidence| evidence.tone)
    };
    let trouble = strongest(Extent::Part, |tone| matches!(tone, Tone::Failed | Tone::Busy));
    match (strongest(Extent::Whole, |_| true), trouble) {
        (Some(whole), Some(part)) if part.tone > whole.tone => Some(part),
        (Some(evidence), _) | (None, Some(evidence)) => Some(evidence),
        (None, None) => strongest(Extent::Part, |tone| tone != Tone::Paused)
            // A paused part wins over a `Lacking` one, which it explains, but not over a `Good` one.
            .filter(|part| part.tone != Tone::Lacking)
            .or_else(|| strongest(Extent::Part, |_| true))
            .or_else(|| strongest(Extent::Hint, |_| true)),
    }
}

/// `statement`, and after a colon the object's own `detail`.
pub fn with_detail(statement: String, detail: &str) -> String {
    if detail.is_empty() { statement } else { format!("{statement}: {detail}") }
}
