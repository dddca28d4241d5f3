//! Objects from files: YAML with several documents, JSON, JSON Lines and `List`s.

use super::yaml::{self, Content, Duplicates, Node};
use crate::model::value::Value;

/// Each top-level value with its line. A bad JSON line does not hide the lines after it.
pub fn documents(text: &str) -> Box<dyn Iterator<Item = Result<(usize, Value), yaml::Error>> + '_> {
    if is_json(text) {
        return Box::new(JsonValues { rest: text, line: 1 });
    }
    Box::new(yaml::documents(text, Duplicates::LastWins).map(|document| {
        let mut document = document.map_err(|error| error.with_hint(text))?;
        quote_statuses(&mut document);
        Ok((document.line, document.read()?))
    }))
}

/// YAML has no values in a row without `---`, and its parser can't go on after a bad one.
/// So text that opens with JSON's punctuation is read as JSON, unless a document marker follows.
fn is_json(text: &str) -> bool {
    let start = after_comments(text);
    let inside = start.trim_start_matches(['{', '[', ' ', '\t', '\r', '\n']);
    let first = start.split("\n{").next().unwrap_or_default();
    start.starts_with(['{', '['])
        && inside.starts_with(['"', '}', ']'])
        && !["\n---", "\n..."].iter().any(|marker| first.contains(marker))
}

/// Exports put comment lines before JSON values, although JSON has none.
fn after_comments(text: &str) -> &str {
    let mut rest = text.trim_start();
    while rest.starts_with('#') || rest.starts_with("//") {
        rest = rest.split_once('\n').map_or("", |(_, next)| next.trim_start());
    }
    rest
}

/// `status: True` is how people write the string that the API holds.
pub fn quote_statuses(node: &mut Node) {
    match &mut node.content {
        Content::List(items) => items.iter_mut().for_each(quote_statuses),
        Content::Map(entries) => entries.iter_mut().for_each(|entry| match &entry.value.content {
            Content::Plain(word) if entry.key == "status" && matches!(word.as_str(), "True" | "False") => {
                entry.value.content = Content::Quoted(word.clone());
            }
            _ => quote_statuses(&mut entry.value),
        }),
        _ => {}
    }
}

struct JsonValues<'t> {
    rest: &'t str,
    line: usize,
}

impl JsonValues<'_> {
    fn skip(&mut self, bytes: usize) {
        let (skipped, rest) = self.rest.split_at(bytes);
        self.line += memchr::memchr_iter(b'\n', skipped.as_bytes()).count();
        self.rest = rest;
    }
}

impl Iterator for JsonValues<'_> {
    type Item = Result<(usize, Value), yaml::Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.skip(self.rest.len() - after_comments(self.rest).len());
        let line = self.line;
        let mut values = serde_json::Deserializer::from_str(self.rest).into_iter::<Value>();
        Some(match values.next()? {
            Ok(value) => {
                self.skip(values.byte_offset());
                Ok((line, value))
            }
            Err(error) => {
                let length = self.rest.find("\n{").unwrap_or(self.rest.len());
                let offset = error.line().min(self.rest[..length].lines().count()).saturating_sub(1);
                self.skip(length);
                let cause = error.to_string();
                Err(yaml::Error::at(
                    line + offset,
                    format!("invalid JSON: {}", cause.split(" at line ").next().unwrap_or_default()),
                ))
            }
        })
    }
}

/// The objects in a document: itself, or the items of a `List` or an array.
pub fn objects(mut document: Value) -> Vec<Result<Value, &'static str>> {
    let item_kind = document.get("kind").str().strip_suffix("List").map(Value::from);
    let is_list =
        item_kind.is_some() && (!document.get("items").is_null() || document.get("metadata").get("name").is_null());
    match document {
        Value::List(items) => items.into_iter().flat_map(objects).collect(),
        Value::Map(_) if is_list && document.get("spec").is_null() && document.get("status").is_null() => {
            let Some(Value::List(items)) = document.remove("items") else { return Vec::new() };
            // The API server leaves the type off the items of a typed list.
            let typed = |mut item: Value| {
                item.set_default("kind", item_kind.clone().unwrap_or_default());
                item.set_default("apiVersion", document.get("apiVersion").clone());
                item
            };
            items.into_iter().map(typed).flat_map(objects).collect()
        }
        Value::Map(_) if document.get("kind").str().is_empty() => {
            vec![Err("not a Kubernetes object: it has no `kind`")]
        }
        Value::Map(_) => vec![Ok(document)],
        _ => vec![Err("not a Kubernetes object: it is not a map")],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kinds(text: &str) -> Vec<String> {
        let each = documents(text).flat_map(|document| match document {
            Ok((_, value)) => objects(value)
                .into_iter()
                .map(|object| object.map_or("?".into(), |object| object.get("kind").str().into()))
                .collect(),
            Err(error) => vec![format!("line {}", error.line.unwrap())],
        });
        each.collect()
    }

    #[test]
    fn reads_every_layout() {
        assert_eq!(kinds("---\n# none\n---\nkind: A\nkind: B\n---\n{kind: C}\n---\nx: 1"), ["B", "C", "?"]);
        assert_eq!(kinds("{\"kind\":\"A\"}\n---\nkind: B"), ["A", "B"]);
        assert_eq!(
            kinds(r#"{"kind":"PodList","items":[{},{}]} [{"kind":"A"}] {"kind":"List","items":null}"#),
            ["Pod", "Pod", "A"]
        );
        assert_eq!(kinds("// exported\n{\"kind\":\"A\"}\n{\"kind\":\"B\"}\n# the end"), ["A", "B"]);
        assert_eq!(kinds("{kind: AllowList, metadata: {name: a}}"), ["AllowList"]);
        assert_eq!(kinds("{\n  \"kind\": \"A\"\n}\n{\n  \"kind\": \"B\"\n}\n"), ["A", "B"]);
        assert_eq!(kinds("{\"kind\":\"A\"}\n---\n{\"kind\":\"B\"}"), ["A", "B"]);
    }

    #[test]
    fn a_bad_json_line_costs_that_line_alone() {
        assert_eq!(
            kinds("{\"kind\":\n{\"kind\":\"A\"}\n{\"kind\" 1}\n{\"kind\":\"B\"}\n"),
            ["line 1", "A", "line 3", "B"]
        );
    }
}
