//! Flux's `healthCheckExprs`.

use std::rc::Rc;

use serde::Deserialize;

use super::checks::{CONDITION_FIELDS, Check, Checks, Otherwise, Periods};
use super::load::{check_kinds, digest};
use super::rule::{Answer, Finding, Format, Logic, Question, Rule};
use crate::cel::{Template, Variables};
use crate::model::fields::FieldSet;
use crate::model::kind::{KindPattern, split_api_version};
use crate::model::object::Object;
use crate::model::value::Value;
use crate::model::verdict::Health;
use crate::settings::yaml::{Error, Located, Node};

/// As in Flux: only an integer `observedGeneration` is compared, and any difference means in progress.
const GENERATION_DIFFERS: &str = "type(status.?observedGeneration.orValue('')) == int \
    && status.observedGeneration != metadata.?generation.orValue(status.observedGeneration)";

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Entry {
    api_version: String,
    kind: Option<String>,
    current: Located<String>,
    in_progress: Option<Located<String>>,
    failed: Option<Located<String>>,
}

pub fn is_entry(node: &Node) -> bool {
    ["current", "inProgress", "failed"].iter().any(|key| node.get(key).is_some())
}

pub fn compile(node: &Node, file: &str) -> Result<Rule, Error> {
    let entry: Entry = node.read()?;
    entry.kind.iter().try_for_each(|_| check_kinds(node))?;
    let generation = Located { line: node.line, value: GENERATION_DIFFERS.to_owned() };
    let steps = [
        (Some(&generation), Health::Progressing, "Outdated", "the controller has not seen the latest generation"),
        (entry.in_progress.as_ref(), Health::Progressing, "InProgress", "`inProgress` is true"),
        (entry.failed.as_ref(), Health::Degraded, "Failed", "`failed` is true"),
        (Some(&entry.current), Health::Healthy, "Current", ""),
    ];
    let mut checks = Vec::new();
    for (source, health, reason, message) in steps {
        if let Some(source) = source.filter(|source| health == Health::Healthy || !source.trim().is_empty()) {
            let (when, reason, message) =
                (Variables::default().expression(source)?, Template::literal(reason), Template::literal(message));
            checks.push(Check { when, health, reason, message, periods: Periods::default() });
        }
    }
    let kind = entry.kind.as_deref().filter(|kind| !kind.is_empty()).unwrap_or("*");
    let pattern = KindPattern::any_version(split_api_version(&entry.api_version).0, kind);
    let checks = Checks { checks, conditions: Vec::new(), otherwise: Otherwise::Progressing, remembered: Vec::new() };
    let logic = Logic::Flux(Rc::new(Expressions(checks)));
    Ok(Rule::new(format!("{file}:{}", node.line), pattern, Format::Flux, digest(node), logic))
}

/// One entry's expressions, as checks: the generation first, and `current` last.
pub struct Expressions(Checks);

impl Expressions {
    pub fn select(&self, fields: &mut FieldSet) {
        self.0.select(fields);
        fields.add_dotted(&CONDITION_FIELDS);
        fields.add_dotted(&["status.reason", "status.message"]);
    }

    pub fn apply(&self, question: &Question, answer: &mut Answer) -> Result<(), String> {
        self.0.apply(question, answer)?;
        let needs_words = |finding: &&mut Finding| finding.position > 0 && finding.health != Health::Healthy;
        if let Some(finding) = answer.findings.last_mut().filter(needs_words)
            && let Some(decider) = self.0.checks.get(finding.position).or(self.0.checks.last())
        {
            use_own_words(finding, question.object, decider.when.source());
        }
        Ok(())
    }
}

/// An expression gives only true or false, so the reason and message are taken from the object.
fn use_own_words(finding: &mut Finding, object: &Object, expression: &str) {
    let named = |condition: &&Value| expression.split(['\'', '"']).any(|text| text == condition.get("type").str());
    let is_trouble = |condition: &&Value| {
        let name = condition.get("type").str();
        let is_bad_when_true = ["Stall", "Fail", "Error", "Degrad", "Denied"].iter().any(|word| name.contains(word))
            || (finding.health == Health::Progressing && name.ends_with("ing"));
        (condition.get("status").truth() == Some(true)) == is_bad_when_true
    };
    let conditions = object.conditions().iter();
    let candidates = conditions.clone().filter(named).chain(object.condition("Ready")).chain(conditions);
    let condition = candidates.filter(is_trouble).find(|condition| own_words(condition) != ["", ""]);
    // If the expression reads no conditions, this condition may be unrelated, so prefer the status's own message.
    let reads_conditions = expression.contains("ondition");
    let (source, gives_reason) = match condition {
        Some(condition) if reads_conditions || own_words(object.status()) == ["", ""] => (condition, reads_conditions),
        _ => (object.status(), true),
    };
    let [reason, message] = own_words(source);
    // A reason becomes a metric attribute, so free text is not accepted as one.
    let is_word = !reason.is_empty() && reason.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let words = [reason, message].into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join(": ");
    if !words.is_empty() {
        let own = Finding::new(finding.health, if gives_reason && is_word { reason } else { &finding.reason }, &words);
        (finding.reason, finding.message) = (own.reason, own.message);
    }
}

fn own_words(source: &Value) -> [&str; 2] {
    ["reason", "message"].map(|key| source.get(key).str())
}
