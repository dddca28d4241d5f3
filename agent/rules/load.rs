//! Reads a rule file, recognising its format by shape.

use super::found::{Found, Warning};
use super::sources::SourceFile;
use super::{argo, flux, native, recognise};
use crate::model::kind::is_version;
use crate::settings::text;
use crate::settings::yaml::{self, Duplicates, Error, Node};

/// Unrelated files are skipped, but one that `held_rules` at the last load always has its errors reported.
pub fn load(file: &SourceFile, held_rules: bool) -> anyhow::Result<Found> {
    let name = file.path.display().to_string();
    let is_script = file.path.extension().is_some_and(|extension| extension == "lua");
    let is_expected = file.named || held_rules;
    let fail = |message: String| {
        let error = Error { line: None, message };
        if is_script { Ok(argo::from_tree(&file.path, Err(error))) } else { Err(error.in_file(&name)) }
    };
    let bytes = match std::fs::read(&file.path) {
        Ok(bytes) => bytes,
        Err(error) => return fail(format!("cannot read the file: {error}")),
    };
    let text = match text::decode(&bytes) {
        Ok(text) => text,
        Err(message) if is_script || is_expected || recognise::has_keys_of_rules(&bytes) => return fail(message),
        Err(_) => return Ok(Found::default()),
    };
    if is_script {
        return Ok(argo::from_tree(&file.path, Ok(&text)));
    }
    let is_yaml = || yaml::documents(&text, Duplicates::Refuse).all(|document| document.is_ok());
    let is_template = || recognise::is_helm_template(&file.path, &text);
    match parse(&text, &name, file.named) {
        Ok(found) if is_expected || found.broken.is_empty() || !is_template() => Ok(found),
        Ok(found) => Ok(Found { broken: Vec::new(), ..found }),
        Err(error)
            if is_expected || (!is_template() && (recognise::has_keys_of_rules(text.as_bytes()) || is_yaml())) =>
        {
            Err(error.with_hint(&text).in_file(&name))
        }
        Err(_) => Ok(Found::default()),
    }
}

/// Skips documents that are not meant as rules, but a file that the user `named` must hold some.
pub fn parse(text: &str, file: &str, named: bool) -> Result<Found, Error> {
    let (mut found, mut first_line, mut has_list) = (Found::default(), None, false);
    for document in yaml::documents(text, Duplicates::Refuse) {
        let document = document?;
        first_line.get_or_insert(document.line);
        let is_rule_file = named
            && document.get("kind").is_none()
            && document.entries().iter().any(|entry| recognise::is_list_key(&entry.key));
        has_list |= is_rule_file;
        collect(&document, is_rule_file, file, &mut found)?;
    }
    // An empty file is accepted, as a placeholder for rules.
    if let Some(line) = first_line.filter(|_| named && !has_list && found.rules.is_empty() && found.broken.is_empty()) {
        return Err(Error::at(
            line,
            "no health rules here: expected `rules`, Flux's `healthCheckExprs` or Argo CD's health scripts",
        ));
    }
    Ok(found)
}

fn collect(node: &Node, is_rule_file: bool, file: &str, found: &mut Found) -> Result<(), Error> {
    let at = |path: &[&str]| path.iter().try_fold(node, |node, key| node.get(key));
    if let Some(data) = [at(&["data"]), Some(node)].into_iter().flatten().find(|data| argo::holds_scripts(data)) {
        argo::from_config_map(data, file, found);
    } else if let Some(entries) = at(&["spec", "healthCheckExprs"]).or(at(&["healthCheckExprs"])) {
        entries.read::<Vec<serde::de::IgnoredAny>>()?;
        entries.items().iter().try_for_each(|entry| add_flux_entry(entry, file, found))?;
    } else if recognise::is_rule(node) {
        add_rule(node, file, found)?;
    } else if recognise::is_list_of_rules(node) {
        for item in node.items() {
            if item.get("metadata").is_some() {
                collect(item, false, file, found)?
            } else {
                add_rule(item, file, found)?
            }
        }
    } else if is_rule_file || recognise::has_rules_under_a_key(node) {
        native::rule_nodes(node)?.iter().try_for_each(|rule| add_rule(rule, file, found))?;
    } else if let manifests @ [_, ..] = at(&["kind"]).and(at(&["items"])).unwrap_or(node).items() {
        manifests.iter().try_for_each(|manifest| collect(manifest, false, file, found))?;
    } else {
        argo::from_helm_values(node, file, found);
    }
    Ok(())
}

fn add_rule(node: &Node, file: &str, found: &mut Found) -> Result<(), Error> {
    if flux::is_entry(node) {
        return add_flux_entry(node, file, found);
    }
    found.rules.extend(native::compile(node, file)?);
    Ok(())
}

fn add_flux_entry(entry: &Node, file: &str, found: &mut Found) -> Result<(), Error> {
    let rule = flux::compile(entry, file)?;
    let written = entry.get("apiVersion").and_then(Node::text).unwrap_or_default();
    if !written.is_empty() && !written.contains(['/', '*']) && !is_version(written) {
        let advice = format!(
            "apiVersion `{written}` has no version, so the rule matches no kind of that group; did you mean `{written}/v1`?"
        );
        found.miswritten.push(Warning::new(&rule, advice));
    }
    found.rules.push(rule);
    Ok(())
}
