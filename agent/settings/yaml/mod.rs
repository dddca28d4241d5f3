//! YAML that remembers its line numbers, so that every error can say where.

mod de;
mod env;
mod parse;

use std::fmt;

pub use de::Located;
pub use parse::{Duplicates, documents};
use serde::de::DeserializeOwned;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    pub line: usize,
    pub content: Content,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Content {
    #[default]
    Null,
    /// Unquoted, so its type is open: `3` is a number unless a string is expected.
    Plain(String),
    Quoted(String),
    List(Vec<Node>),
    Map(Vec<Entry>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub key: String,
    pub line: usize,
    pub value: Node,
}

impl Node {
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, Error> {
        T::deserialize(self).map_err(|error| error.or_line(self.line))
    }

    pub fn entries(&self) -> &[Entry] {
        match &self.content {
            Content::Map(entries) => entries,
            _ => &[],
        }
    }

    pub fn items(&self) -> &[Node] {
        match &self.content {
            Content::List(items) => items,
            _ => &[],
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries().iter().find(|entry| entry.key == key).map(|entry| &entry.value)
    }

    pub fn text(&self) -> Option<&str> {
        match &self.content {
            Content::Plain(text) | Content::Quoted(text) => Some(text),
            _ => None,
        }
    }
}

/// What is wrong, and on which line. Return one from a component's constructor to point at a key.
#[derive(Clone, Debug, PartialEq)]
pub struct Error {
    pub line: Option<usize>,
    pub message: String,
}

impl Error {
    pub fn at(line: usize, message: impl fmt::Display) -> Self {
        Self { line: Some(line), message: message.to_string() }
    }

    pub fn or_line(self, line: usize) -> Self {
        Self { line: self.line.or(Some(line)), ..self }
    }

    /// Adds a cause that is hard to see, if `text` has one on the error's line or the one before.
    pub fn with_hint(self, text: &str) -> Self {
        let last = self.line.unwrap_or(1);
        let hint = |(number, line): (usize, &str)| {
            let cause = match line.trim_start() {
                _ if line.contains('\u{A0}') => "has a no-break space; type a plain one",
                _ if line.contains('\0') => "is not UTF-8 or UTF-16 with a BOM; save the file as UTF-8",
                line if line.starts_with("```") => "is a Markdown fence; remove it",
                _ => return None,
            };
            Some(format!(" (line {number} {cause})"))
        };
        let hint = (1..=last).zip(text.lines()).skip(last.saturating_sub(2)).find_map(hint);
        Self { message: self.message + &hint.unwrap_or_default(), ..self }
    }

    pub fn in_file(&self, file: &str) -> anyhow::Error {
        match self.line {
            Some(line) => anyhow::anyhow!("{file}:{line}: {}", self.message),
            None => anyhow::anyhow!("{file}: {}", self.message),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Reads a file of one document.
pub fn from_bytes<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    single_document(bytes)?.read()
}

pub fn single_document(bytes: &[u8]) -> Result<Node, Error> {
    let text = super::text::decode(bytes).map_err(|message| Error { line: None, message })?;
    let mut documents =
        documents(&text, Duplicates::Refuse).map(|document| document.map_err(|error| error.with_hint(&text)));
    let first = documents.next().transpose()?.unwrap_or(Node { line: 1, content: Content::Null });
    match documents.next().transpose()? {
        Some(second) => Err(Error::at(second.line, "a second YAML document starts here; only one is allowed")),
        None => Ok(first),
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;
    use crate::model::value::Value;

    #[derive(Debug, Default, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    struct Settings {
        name: String,
        interval: Option<Located<u32>>,
        nested: Vec<Settings>,
    }

    fn error(yaml: &str) -> String {
        from_bytes::<Settings>(yaml.as_bytes()).unwrap_err().in_file("f").to_string()
    }

    #[test]
    fn errors_name_the_line_and_the_fix() {
        assert_eq!(
            error("nested:\n- name: a\n  intervall: 1"),
            "f:3: unknown key `intervall`; did you mean `interval`?"
        );
        assert!(error("name: a\ninterval: soon").starts_with("f:2: interval: "));
        assert!(error("name: a\nname: b").starts_with("f:2: the key `name` is given twice"));
        assert!(error("a\0:\0 \0b\0").contains("not UTF-8 or UTF-16 with a BOM"));
        assert!(error("name: [a\n").starts_with("f:"));
    }

    #[test]
    fn the_expected_type_decides_a_scalar() {
        let settings: Settings = from_bytes(b"name: 007\n\ninterval: '5'\nnested:").unwrap();
        let interval = settings.interval.unwrap();
        assert_eq!((settings.name.as_str(), *interval, interval.line), ("007", 5, 3));
    }

    #[test]
    fn untyped_values_follow_yaml_1_2_and_merge_keys() {
        let value: Value = from_bytes(b"a: &a {x: no, y: True, z: 1.5}\nb: {<<: *a, z: '2', n: ~}").unwrap();
        assert_eq!(value.get("b").to_string(), r#"{"z":"2","x":"no","y":true}"#);
    }

    #[test]
    fn refuses_alias_bombs_and_deep_nesting() {
        let mut bomb = "a0: &a0 [x, x, x, x, x, x, x, x]\n".to_owned();
        for level in 1..12 {
            bomb += &format!("a{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(8));
        }
        assert!(from_bytes::<Value>(bomb.as_bytes()).unwrap_err().message.contains("aliases"));
        assert!(from_bytes::<Value>("- ".repeat(5000).as_bytes()).is_err());
    }
}
