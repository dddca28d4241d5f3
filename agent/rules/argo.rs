//! Where Argo CD keeps health scripts: a `resource_customizations` tree, or the ConfigMap `argocd-cm`.

use std::path::Path;
use std::rc::Rc;

use xxhash_rust::xxh3::xxh3_64;

use super::found::{BrokenScript, Found, Warning};
use super::lua::Script;
use super::rule::{Format, Logic, Rule};
use crate::model::kind::{KindPattern, is_kind_name, is_version};
use crate::settings::yaml::{self, Content, Entry, Error, Node};

const HEALTH_KEY_PREFIX: &str = "resource.customizations.health.";
/// The older form: one key that holds YAML, with a script for each `<group>/<Kind>`.
const NESTED_KEY: &str = "resource.customizations";
const GROUPS_WITHOUT_A_DOT: [&str; 6] = ["apps", "autoscaling", "batch", "extensions", "policy", "_"];

/// Compiles the script at `path`. `source` is its text, or the error from reading it.
pub fn from_tree(path: &Path, source: Result<&str, Error>) -> Found {
    let (file, pattern) = (path.display().to_string(), pattern_of_path(path));
    let rule = source.and_then(|source| {
        let message = "a script's folders name its kind: put it at <group>/<Kind>/health.lua".into();
        compile(source, 1, file.clone(), pattern.clone().ok_or(Error { line: None, message })?, Format::ArgoScript)
    });
    match rule {
        Ok(rule) => Found { rules: vec![rule], ..Found::default() },
        Err(error) => Found { broken: vec![broken(&error, &file, Format::ArgoScript, pattern)], ..Found::default() },
    }
}

/// `<group>/<Kind>/health.lua`, where `_` is a wildcard. A core kind has no group folder.
fn pattern_of_path(path: &Path) -> Option<KindPattern> {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let mut folders =
        absolute.ancestors().skip(1).map(|folder| folder.file_name().unwrap_or_default().to_string_lossy());
    let (kind, group) = (folders.next()?.replace('_', "*"), folders.next().unwrap_or_default());
    let is_group = (group.contains('.') && !group.starts_with('.')) || GROUPS_WITHOUT_A_DOT.contains(&&*group);
    // A lower-case folder counts as a kind only below a group folder, or any folder would.
    let is_in_group = is_group && !group.contains(|c: char| c.is_uppercase() || c == ' ');
    let is_kind = kind.starts_with(|c: char| c.is_ascii_uppercase() || c == '*')
        || (is_in_group && kind.starts_with(|c: char| c.is_ascii_lowercase()) && !is_version(&kind));
    let group = if is_group { group.replace('_', "*") } else { String::new() };
    (is_kind && is_kind_name(&kind)).then(|| KindPattern::any_version(&group, &kind))
}

pub fn holds_scripts(data: &Node) -> bool {
    data.entries().iter().any(|entry| entry.key == NESTED_KEY || entry.key.starts_with(HEALTH_KEY_PREFIX))
}

/// The scripts in the values of Argo CD's Helm chart, which an umbrella chart or a HelmRelease puts at any depth.
pub fn from_helm_values(node: &Node, file: &str, found: &mut Found) {
    match node.get("configs").and_then(|configs| configs.get("cm")) {
        Some(data) => from_config_map(data, file, found),
        None => {
            let children = node.items().iter().chain(node.entries().iter().map(|entry| &entry.value));
            children.for_each(|child| from_helm_values(child, file, found));
        }
    }
}

/// How a ConfigMap names the kinds of a script: `<group><separator><Kind>`.
struct Key<'a> {
    text: &'a str,
    separator: char,
}

impl Key<'_> {
    fn pattern(&self) -> KindPattern {
        let (group, kind) = self.text.rsplit_once(self.separator).unwrap_or(("", self.text));
        KindPattern::any_version(group, kind)
    }

    /// The key that was probably meant, if this one can't match any kind.
    fn correction(&self) -> Option<String> {
        let pattern = self.pattern();
        let is_sound = !pattern.group().contains(['/', '_']) && !is_version(pattern.group());
        if is_sound && is_kind_name(pattern.name()) {
            return None;
        }
        let mut parts: Vec<_> =
            self.text.split(['/', '_', ' ']).filter(|part| !part.is_empty() && !is_version(part)).collect();
        if let [group, "*", _] = parts[..] {
            parts = vec![group, parts[2]];
        }
        if let [only] = parts[..] {
            match only.rsplit_once('.') {
                Some((group, kind)) if kind.starts_with(char::is_uppercase) => parts = vec![group, kind],
                None if only.starts_with(char::is_uppercase) => {}
                _ => parts.push(if self.separator == '/' { "*" } else { "<Kind>" }),
            }
        }
        let correction = parts.join(&self.separator.to_string());
        let is_better = !correction.is_empty() && correction != self.text;
        Some(if is_better { correction } else { format!("<group>{}<Kind>", self.separator) })
    }
}

/// The scripts in a ConfigMap's `data`.
pub fn from_config_map(data: &Node, file: &str, found: &mut Found) {
    // In Helm values, null removes a key.
    let entries = || data.entries().iter().filter(|entry| entry.value.content != Content::Null);
    let mut patterns = Vec::new();
    for entry in entries() {
        if let Some(text) = entry.key.strip_prefix(HEALTH_KEY_PREFIX) {
            let key = Key { text, separator: '_' };
            patterns.push(key.pattern());
            add_script(&key, &entry.value, 0, file, found);
        }
    }
    match entries().find(|entry| entry.key == NESTED_KEY).map(nested_document) {
        Some(Ok((document, offset))) => {
            for entry in document.entries() {
                let key = Key { text: &entry.key, separator: '/' };
                // A `resource.customizations.health.*` key overrides the older form.
                if let Some(script) = entry.value.get("health.lua").filter(|_| !patterns.contains(&key.pattern())) {
                    add_script(&key, script, offset, file, found);
                }
            }
        }
        Some(Err(error)) => found.broken.push(broken(&error, file, Format::ArgoConfigMap, None)),
        None => {}
    }
}

/// Parses `NESTED_KEY`'s value, and returns its line offset in the file. In Helm values it may already be a map.
fn nested_document(entry: &Entry) -> Result<(Node, usize), Error> {
    let Some(text) = entry.value.text() else { return Ok((entry.value.clone(), 0)) };
    let offset = entry.value.line.saturating_sub(1);
    let document = yaml::single_document(text.as_bytes())
        .map_err(|error| Error::at(offset + error.line.unwrap_or(1), error.message))?;
    Ok((document, offset))
}

fn add_script(key: &Key, script: &Node, offset: usize, file: &str, found: &mut Found) {
    let line = offset + script.line;
    let rule = match script.text() {
        Some(source) => compile(source, line, format!("{file}:{line}"), key.pattern(), Format::ArgoConfigMap),
        None if script.content == Content::Null => return,
        None => Err(Error::at(line, "a script must be text; put `|` after its key")),
    };
    match rule {
        Ok(rule) => {
            if let Some(correction) = key.correction() {
                let advice = format!("the key `{}` matches no kind; did you mean `{correction}`?", key.text);
                found.miswritten.push(Warning::new(&rule, advice));
            }
            found.rules.push(rule);
        }
        Err(error) => found.broken.push(broken(&error, file, Format::ArgoConfigMap, Some(key.pattern()))),
    }
}

fn broken(error: &Error, file: &str, format: Format, pattern: Option<KindPattern>) -> BrokenScript {
    BrokenScript { error: error.in_file(file).to_string(), file: file.to_owned(), format, pattern, is_replaced: false }
}

fn compile(
    source: &str,
    first_line: usize,
    origin: String,
    pattern: KindPattern,
    format: Format,
) -> Result<Rule, Error> {
    let script =
        Script::compile(source).map_err(|(line, message)| Error::at(first_line + line.saturating_sub(1), message))?;
    Ok(Rule::new(origin, pattern, format, xxh3_64(source.as_bytes()), Logic::Script(Rc::new(script))))
}
