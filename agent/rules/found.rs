//! What reading rule files yields.

use super::rule::{Format, Rule};
use crate::model::kind::KindPattern;

#[derive(Default)]
pub struct Found {
    pub rules: Vec<Rule>,
    pub broken: Vec<BrokenScript>,
    /// Warnings about rules that name their kinds wrongly, where the advice depends on the rule's format.
    pub miswritten: Vec<Warning>,
}

impl Found {
    pub fn extend(&mut self, other: Self) {
        self.rules.extend(other.rules);
        self.broken.extend(other.broken);
        self.miswritten.extend(other.miswritten);
    }
}

/// A Lua script that can't be loaded. The other rules work without it.
pub struct BrokenScript {
    /// Starts with the file and the line.
    pub error: String,
    pub file: String,
    pub format: Format,
    /// `None` if the error makes it impossible to tell which kinds the script is for.
    pub pattern: Option<KindPattern>,
    /// Whether the last working version of the script stays in force.
    pub is_replaced: bool,
}

impl BrokenScript {
    pub fn was(&self, old: &Rule) -> bool {
        old.format == self.format
            && self.pattern.as_ref().map_or_else(|| is_from(old, &self.file), |pattern| *pattern == old.pattern)
    }
}

pub fn is_from(rule: &Rule, file: &str) -> bool {
    rule.origin.strip_prefix(file).is_some_and(|rest| rest.is_empty() || rest.starts_with(':'))
}

/// Why a rule matches nothing, and the likely fix.
#[derive(Clone, PartialEq)]
pub struct Warning {
    pub origin: String,
    pub pattern: KindPattern,
    pub advice: String,
}

impl Warning {
    pub fn new(rule: &Rule, advice: String) -> Self {
        Self { origin: rule.origin.clone(), pattern: rule.pattern.clone(), advice }
    }

    pub fn is_about(&self, rule: &Rule) -> bool {
        self.origin == rule.origin && self.pattern == rule.pattern
    }
}

impl std::fmt::Display for Warning {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.origin, self.advice)
    }
}
