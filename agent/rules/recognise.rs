//! Tells rule files from the other files in a folder, even when the rules have errors.

use std::path::Path;

use crate::settings::yaml::Node;

/// The keys that hold the logic of a kubevitals or Flux rule.
const DECIDING_KEYS: [&str; 6] = ["checks", "conditions", "otherwise", "current", "inProgress", "failed"];
const LIST_KEYS: [&str; 2] = ["rules", "healthCheckExprs"];
/// What follows `{{` in a Go template, and never in a rule's message.
const TEMPLATE_ACTIONS: [&str; 9] = ["-", ".", "$", "include ", "template ", "toYaml ", "tpl ", "if ", "range "];

/// Which of a rule's keys a map has.
#[derive(Default)]
struct Marks {
    api_version: bool,
    kind: bool,
    decides: bool,
    nearly_decides: bool,
}

impl Marks {
    fn of(node: &Node) -> Self {
        let has = |key: &str| node.get(key).is_some();
        let nearly_has = |key: &str| node.entries().iter().any(|entry| is_within(1, &entry.key, key));
        if has("metadata") {
            return Self::default();
        }
        Self {
            api_version: has("apiVersion"),
            kind: has("kind"),
            decides: DECIDING_KEYS.into_iter().any(has),
            nearly_decides: DECIDING_KEYS.into_iter().any(nearly_has),
        }
    }
}

fn is_within(typos: usize, written: &str, key: &str) -> bool {
    written.len().abs_diff(key.len()) <= typos
        && strsim::osa_distance(&written.to_lowercase(), &key.to_lowercase()) <= typos
}

/// A map that is one rule.
pub fn is_rule(node: &Node) -> bool {
    let Marks { api_version, kind, decides, nearly_decides } = Marks::of(node);
    api_version && (decides || (kind && nearly_decides))
}

pub fn is_list_of_rules(node: &Node) -> bool {
    let lacks_only_api_version = |Marks { kind, decides, .. }| kind && decides;
    node.items().iter().any(|item| is_rule(item) || lacks_only_api_version(Marks::of(item)))
}

/// Whether a map has rules under one of its keys. Under a key like `rules`, two of a rule's keys are enough.
pub fn has_rules_under_a_key(node: &Node) -> bool {
    node.entries().iter().any(|entry| {
        let mut candidates = entry.value.items().iter().chain([&entry.value]).map(Marks::of);
        if is_list_key(&entry.key) {
            candidates
                .any(|marks| u8::from(marks.api_version) + u8::from(marks.kind) + u8::from(marks.nearly_decides) >= 2)
        } else {
            node.get("kind").is_none() && candidates.any(|marks| marks.api_version && marks.decides)
        }
    })
}

/// `rules` or `healthCheckExprs`, perhaps misspelt. `roles` is a word of its own, and common in Helm values.
pub fn is_list_key(key: &str) -> bool {
    key != "roles" && LIST_KEYS.iter().any(|known| is_within(1, key, known))
}

/// For a file that can't be parsed, and may not even be text: whether its lines have the keys of rules.
pub fn has_keys_of_rules(content: &[u8]) -> bool {
    let is_comment = |line: &&[u8]| line.trim_ascii_start().starts_with(b"#");
    let lines = content.split(|byte| *byte == b'\n').filter(|line| !is_comment(line) && !line.trim_ascii().is_empty());
    lines.collect::<Vec<_>>().split(|line| line.starts_with(b"---")).any(|document| {
        let mentions =
            |text: &str| document.iter().any(|line| line.windows(text.len()).any(|window| window == text.as_bytes()));
        let has_key = |key: &str| mentions(&format!("{key}:")) || mentions(&format!("\"{key}\""));
        let has_at_top = |key: &[u8]| document.iter().any(|line| line.starts_with(key));
        let has_rule = has_key("apiVersion") && (has_at_top(b"rules:") || DECIDING_KEYS.into_iter().any(has_key));
        let is_manifest = has_at_top(b"metadata:") || (has_at_top(b"kind:") && has_at_top(b"rules:"));
        mentions("resource.customizations.health.")
            || has_key("health.lua")
            || has_key("healthCheckExprs")
            || (!is_manifest && (has_rule || document.first().is_some_and(|line| line.starts_with(b"rules:"))))
    })
}

pub fn is_helm_template(path: &Path, text: &str) -> bool {
    let is_action = |rest: &str| TEMPLATE_ACTIONS.iter().any(|action| rest.trim_start().starts_with(action));
    path.iter().any(|folder| folder == "templates") && text.split("{{").skip(1).any(is_action)
}
