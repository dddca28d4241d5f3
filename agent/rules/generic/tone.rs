//! Classifies a state, a reason or a message as good, busy, failed and so on, by its words.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::vocabulary::*;
use crate::model::attributes::clip;
use crate::model::value::Text;

/// Only the start of a message is read, since that says what it is about.
const MAX_TEXT_BYTES: usize = 240;
/// The most words that an entry of the vocabulary runs together.
const MAX_PHRASE_WORDS: usize = 3;

/// What a text says about an object's health. Where two disagree, the later variant wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    Good,
    Unsure,
    /// Not as it should be, with no sign of whether that is temporary, as in `NotReady`.
    Lacking,
    Busy,
    Failed,
    Paused,
}

#[derive(Clone, Copy, PartialEq)]
enum Sense {
    Failure,
    Pause,
    Waiting,
    Working,
    Activity,
    Completion,
    Readiness,
    Requirement,
    Precondition,
    Shortfall,
    Uncertainty,
    Negation,
}

const TABLES: [(Words, Sense); 13] = [
    (FAILURE, Sense::Failure),
    (WARNING, Sense::Failure),
    (PAUSE, Sense::Pause),
    (WAITING, Sense::Waiting),
    (WORKING, Sense::Working),
    (ACTIVITY, Sense::Activity),
    (COMPLETION, Sense::Completion),
    (READINESS, Sense::Readiness),
    (REQUIREMENT, Sense::Requirement),
    (PRECONDITION, Sense::Precondition),
    (SHORTFALL, Sense::Shortfall),
    (UNCERTAINTY, Sense::Uncertainty),
    (NEGATION, Sense::Negation),
];

static SENSES: LazyLock<HashMap<&str, Sense>> =
    LazyLock::new(|| TABLES.iter().flat_map(|(table, sense)| table.iter().map(|word| (word, *sense))).collect());

/// The lower-case words of `camelCase`, `SNAKE_CASE`, `HTTPServer` or a sentence.
pub fn words(text: &str) -> Vec<Text> {
    let mut words = Vec::new();
    for run in clip(text, MAX_TEXT_BYTES).split(|c: char| !c.is_ascii_alphabetic()).filter(|run| !run.is_empty()) {
        let is_upper = |index: usize| run.as_bytes().get(index).map(u8::is_ascii_uppercase);
        let starts_word = |index: &usize| {
            is_upper(*index) == Some(true) && (is_upper(index - 1) == Some(false) || is_upper(index + 1) == Some(false))
        };
        let mut start = 0;
        for end in (1..run.len()).filter(starts_word).chain([run.len()]) {
            words.push(run[start..end].chars().map(|c| c.to_ascii_lowercase()).collect());
            start = end;
        }
    }
    words
}

/// The sense of each word or phrase, in order.
fn senses(mut words: &[Text]) -> Vec<Option<Sense>> {
    let mut senses = Vec::new();
    while !words.is_empty() {
        let phrase = |length: usize| {
            let phrase: Text = words.get(..length)?.iter().map(Text::as_str).collect();
            Some((length, Some(*SENSES.get(phrase.as_str())?)))
        };
        let (length, sense) = (1..=MAX_PHRASE_WORDS).rev().find_map(phrase).unwrap_or((1, None));
        senses.push(sense);
        words = &words[length..];
    }
    senses
}

/// A negation changes the next word that has a sense, if at most one other comes between.
fn resolve_negations(senses: Vec<Option<Sense>>) -> Vec<Option<Sense>> {
    let mut reach = 0u8;
    let resolve = |sense| {
        let is_negated = reach > 0;
        reach = match sense {
            Some(Sense::Negation) => 2,
            Some(_) => 0,
            None => reach.saturating_sub(1),
        };
        match sense? {
            sense if !is_negated => Some(sense),
            Sense::Failure | Sense::Shortfall => Some(Sense::Requirement),
            Sense::Requirement | Sense::Precondition => Some(Sense::Failure),
            Sense::Readiness | Sense::Completion => Some(Sense::Shortfall),
            Sense::Activity | Sense::Waiting => Some(Sense::Waiting),
            _ => None,
        }
    };
    senses.into_iter().map(resolve).collect()
}

fn tone_of_senses(senses: &[Option<Sense>]) -> Option<Tone> {
    let has = |sense| senses.contains(&Some(sense));
    Some(match () {
        () if has(Sense::Failure) => Tone::Failed,
        () if has(Sense::Pause) => Tone::Paused,
        () if has(Sense::Waiting) => Tone::Busy,
        () if has(Sense::Working) && senses.last() != Some(&Some(Sense::Completion)) => Tone::Busy,
        () if has(Sense::Shortfall) => Tone::Lacking,
        () if has(Sense::Uncertainty) => Tone::Unsure,
        // A good word does not count next to a negation that may apply to it, as in "NoReadyReplicasLeft".
        () if has(Sense::Completion) || has(Sense::Readiness) || has(Sense::Requirement) => {
            let is_resolved = !has(Sense::Negation) || has(Sense::Requirement);
            return is_resolved.then_some(Tone::Good);
        }
        () if has(Sense::Activity) => Tone::Busy,
        () => return None,
    })
}

pub fn tone(text: &str) -> Option<Tone> {
    tone_of_senses(&resolve_negations(senses(&words(text))))
}

/// What a condition of this type means when it is True. The type's last word decides, so that `ScalingActive` is not
/// read as work in progress, nor `ErrorBudgetAvailable` as an error.
pub fn polarity(words: &[Text]) -> Option<Tone> {
    let senses = resolve_negations(senses(words));
    let is_participle = words.last().is_some_and(|last| last.ends_with("ed") || last.ends_with("able"));
    match senses.last()? {
        _ if words.first().is_some_and(|first| first.starts_with("partial")) => tone_of_senses(&senses),
        Some(Sense::Completion | Sense::Readiness | Sense::Requirement) => Some(Tone::Good),
        Some(Sense::Activity) if is_participle => Some(Tone::Good),
        _ => tone_of_senses(&senses)
            .or((is_participle && !senses.contains(&Some(Sense::Negation))).then_some(Tone::Good)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_every_spelling() {
        assert_eq!(words("HTTPServerNotReady, HEALTH_OK é2x"), ["http", "server", "not", "ready", "health", "ok", "x"]);
    }

    #[test]
    fn a_word_has_one_sense() {
        assert_eq!(SENSES.len(), TABLES.iter().map(|(table, _)| table.iter().count()).sum::<usize>());
    }

    #[test]
    fn reads_phrases() {
        let expected = [
            (Some(Tone::Good), "UpToDate NoErrors ProcessingCompleted HEALTH_OK UpgradeSucceeded green"),
            (Some(Tone::Failed), "SecretNotFound CrashLoopBackOff PartiallyFailed TimedOut CompletedWithErrors"),
            (Some(Tone::Busy), "WaitingForReady IN_PROGRESS NotYetReady NotStarted Pausing RollingUpgrade New"),
            (Some(Tone::Lacking), "NotReady MinimumReplicasUnavailable OutOfSync RestoreNotComplete"),
            (Some(Tone::Paused), "ReconcilePaused Hibernated ScaledToZero"),
            (None, "Terraform NotPaused Mirror"),
        ];
        for (expected, texts) in expected {
            texts.split(' ').for_each(|text| assert_eq!(tone(text), expected, "{text}"));
        }
    }

    #[test]
    fn the_last_word_of_a_type_is_its_predicate() {
        let polarities = ["ScalingActive", "FailedCreate", "NotDegraded", "NotReady", "Advertised", "Colour"];
        assert_eq!(
            polarities.map(|name| polarity(&words(name))),
            [Some(Tone::Good), Some(Tone::Failed), Some(Tone::Good), Some(Tone::Lacking), Some(Tone::Good), None]
        );
    }
}
