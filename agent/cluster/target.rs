//! What one watch asks the API server for.

use super::resource::Resource;

/// A collection, and the part of it to watch.
#[derive(Clone, Debug, Default)]
pub struct Target {
    pub resource: Resource,
    pub namespace: Option<String>,
    pub label_selector: String,
    pub field_selector: String,
}

impl Target {
    /// Whether an object can stop matching the selectors without being deleted. A pod never leaves its node.
    pub fn is_selective(&self) -> bool {
        let is_fixed = |term: &str| {
            term.is_empty()
                || term.strip_prefix("spec.nodeName=").is_some_and(|node| !node.trim_start_matches('=').is_empty())
        };
        !self.label_selector.is_empty() || !self.field_selector.split(',').all(is_fixed)
    }

    /// The namespace and selectors in words, or "".
    pub fn selection(&self) -> String {
        let namespace = self.namespace.as_ref().map(|namespace| format!("namespace {namespace}")).unwrap_or_default();
        let parts = [namespace.as_str(), &self.label_selector, &self.field_selector];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.selection().as_str() {
            "" => self.resource.fmt(f),
            selection => write!(f, "{} ({selection})", self.resource),
        }
    }
}
