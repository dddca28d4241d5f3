//! What the YAML formats of rules have in common.

use std::hash::{Hash, Hasher};

use crate::model::kind::is_kind_name;
use crate::settings::yaml::{Error, Node};

/// Rejects names that can't be a kind. Lower case is allowed.
pub fn check_kinds(rule: &Node) -> Result<(), Error> {
    let Some(kinds) = rule.get("kind") else { return Ok(()) };
    let is_misspelt = |name: &&str| !name.is_empty() && !is_kind_name(name);
    match kinds.items().iter().chain([kinds]).filter_map(Node::text).find(is_misspelt) {
        Some(name) => Err(Error::at(
            kinds.line,
            format!("`{name}` is not a kind; write it as objects do, such as `Deployment`, or with `*` as a wildcard"),
        )),
        None => Ok(()),
    }
}

/// A hash of what a rule says, apart from its place in the file and its cases.
pub fn digest(rule: &Node) -> u64 {
    fn feed(node: &Node, hasher: &mut impl Hasher) {
        (node.text().map(str::trim), node.items().len(), node.entries().len()).hash(hasher);
        node.items().iter().for_each(|item| feed(item, hasher));
        for entry in node.entries().iter().filter(|entry| entry.key != "tests") {
            entry.key.hash(hasher);
            feed(&entry.value, hasher);
        }
    }
    let mut hasher = std::hash::DefaultHasher::new();
    feed(rule, &mut hasher);
    hasher.finish()
}
