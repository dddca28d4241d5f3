//! Builds nodes from the parser's events.

use std::collections::{HashMap, HashSet};

use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle};

use super::error::Error;
use super::node::{Content, Entry, Node};
use crate::settings::text;

const MAX_DEPTH: usize = 100;
/// Roughly how many bytes anchors and aliases may add to one document.
const MAX_COPIED_BYTES: usize = 32 << 20;

/// What to do about a key that a map gives twice.
#[derive(Clone, Copy, PartialEq)]
pub enum Duplicates {
    Refuse,
    /// As kubectl reads objects.
    LastWins,
}

/// The documents of a stream that are not empty. Ends after the first error.
pub fn documents(text: &str, duplicates: Duplicates) -> impl Iterator<Item = Result<Node, Error>> {
    let mut events = Parser::new_from_str(text).map(|event| match event {
        Ok((event, span)) => Ok((event, span.start.line())),
        Err(error) => Err(Error::at(error.marker().line(), format!("invalid YAML: {}", error.info()))),
    });
    let mut failed = false;
    std::iter::from_fn(move || {
        while !failed {
            let mut builder = Builder { events: &mut events, duplicates, anchors: HashMap::new(), copied_bytes: 0 };
            match builder.next_node(0).transpose()? {
                Ok(Node { content: Content::Null, .. }) => {}
                document => {
                    failed = document.is_err();
                    return Some(document);
                }
            }
        }
        None
    })
}

struct Builder<'e, I> {
    events: &'e mut I,
    duplicates: Duplicates,
    anchors: HashMap<usize, Node>,
    copied_bytes: usize,
}

impl<'t, I: Iterator<Item = Result<(Event<'t>, usize), Error>>> Builder<'_, I> {
    /// `None` at the end of the enclosing list, map or stream.
    fn next_node(&mut self, depth: usize) -> Result<Option<Node>, Error> {
        while let Some((event, line)) = self.events.next().transpose()? {
            if depth > MAX_DEPTH {
                return Err(too_deep(line));
            }
            let (content, anchor) = match event {
                Event::Scalar(text, style, anchor, tag) => {
                    let is_string =
                        style != ScalarStyle::Plain || tag.is_some_and(|tag| tag.core_suffix() == Some("str"));
                    (if is_string { Content::Quoted(text.into()) } else { plain(text.into()) }, anchor)
                }
                Event::SequenceStart(_, anchor, _) => {
                    let items = std::iter::from_fn(|| self.next_node(depth + 1).transpose());
                    (Content::List(items.collect::<Result<_, _>>()?), anchor)
                }
                Event::MappingStart(_, anchor, _) => (Content::Map(self.entries(depth + 1)?), anchor),
                Event::Alias(anchor) => {
                    let target =
                        self.anchors.get(&anchor).ok_or_else(|| Error::at(line, "an alias refers to itself"))?;
                    return copy(target, depth, line, &mut self.copied_bytes).map(Some);
                }
                Event::SequenceEnd | Event::MappingEnd | Event::StreamEnd => return Ok(None),
                _ => continue,
            };
            let node = Node { line, content };
            if anchor != 0 {
                self.anchors.insert(anchor, copy(&node, depth, line, &mut self.copied_bytes)?);
            }
            return Ok(Some(node));
        }
        Ok(None)
    }

    fn entries(&mut self, depth: usize) -> Result<Vec<Entry>, Error> {
        let (mut entries, mut merged, mut keys) = (Vec::new(), Vec::new(), HashSet::new());
        while let Some(Node { line, content }) = self.next_node(depth)? {
            let mut value = self.next_node(depth)?.unwrap_or_default();
            if value.content == Content::Null {
                value.line = line;
            }
            let key = match content {
                Content::Plain(key) if key == "<<" => {
                    merged.extend(value.items().iter().chain([&value]).flat_map(Node::entries).cloned());
                    continue;
                }
                Content::Plain(key) | Content::Quoted(key) => key,
                Content::Null => "null".to_owned(),
                _ => {
                    return Err(Error::at(
                        line,
                        "a key must be text; inside [] or {}, put quotes around ${...} and {{...}}",
                    ));
                }
            };
            if !keys.insert(key.clone()) {
                if self.duplicates == Duplicates::Refuse {
                    return Err(Error::at(line, format!("the key `{key}` is given twice")));
                }
                entries.retain(|entry: &Entry| entry.key != key);
            }
            entries.push(Entry { key, line, value });
        }
        entries.extend(merged.into_iter().filter(|entry| keys.insert(entry.key.clone())));
        Ok(entries)
    }
}

fn plain(text: String) -> Content {
    if matches!(text.as_str(), "" | "~" | "null" | "Null" | "NULL") { Content::Null } else { Content::Plain(text) }
}

fn too_deep(line: usize) -> Error {
    Error::at(line, format!("nested more than {MAX_DEPTH} levels deep"))
}

fn copy(node: &Node, depth: usize, line: usize, copied_bytes: &mut usize) -> Result<Node, Error> {
    let mut pending = vec![(node, depth)];
    while let Some((node, depth)) = pending.pop() {
        let key_bytes: usize = node.entries().iter().map(|entry| entry.key.len()).sum();
        *copied_bytes += size_of::<Entry>() + key_bytes + node.text().map_or(0, str::len);
        if depth > MAX_DEPTH {
            return Err(too_deep(line));
        }
        if *copied_bytes > MAX_COPIED_BYTES {
            return Err(Error::at(line, "aliases expand to more than 32 MiB"));
        }
        let children = node.items().iter().chain(node.entries().iter().map(|entry| &entry.value));
        pending.extend(children.map(|child| (child, depth + 1)));
    }
    Ok(node.clone())
}

pub fn single_document(bytes: &[u8]) -> Result<Node, Error> {
    let text = text::decode(bytes).map_err(|message| Error { line: None, message })?;
    let mut documents =
        documents(&text, Duplicates::Refuse).map(|document| document.map_err(|error| error.with_hint(&text)));
    let first = documents.next().transpose()?.unwrap_or(Node { line: 1, content: Content::Null });
    match documents.next().transpose()? {
        Some(second) => Err(Error::at(second.line, "a second YAML document starts here; only one is allowed")),
        None => Ok(first),
    }
}
