//! Evaluates an entry of Flux's `healthCheckExprs`.

use super::checks::{CONDITION_FIELDS, Checks};
use super::finding::{Answer, Finding, Question};
use crate::model::fields::FieldSet;
use crate::model::object::Object;
use crate::model::value::Value;
use crate::model::verdict::Health;

/// One entry's expressions, as checks: the generation first, and `current` last.
pub struct Expressions(pub Checks);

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
