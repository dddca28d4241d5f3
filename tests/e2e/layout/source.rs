//! The modules that a Rust file declares and the paths that it names, leaving out test code.

pub type Path = Vec<String>;

#[derive(Default)]
pub struct Source {
    /// From `mod name;`.
    pub children: Vec<String>,
    /// Each path as it is written, and the name that a `use` gives it.
    pub paths: Vec<(Path, Option<String>)>,
    pub functions: Vec<String>,
}

fn is_word(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphanumeric() || c == '_')
}

/// The length of the comment, string or character that `text` starts with.
fn inert_length(text: &str) -> Option<usize> {
    let through = |from: usize, end: &str| text[from..].find(end).map_or(text.len(), |at| from + at + end.len());
    let after_r = text.strip_prefix("br").or(text.strip_prefix('r')).unwrap_or_default();
    let hashes = &after_r[..after_r.len() - after_r.trim_start_matches('#').len()];
    match text.as_bytes() {
        _ if after_r[hashes.len()..].starts_with('"') => {
            Some(through(text.len() - after_r.len() + hashes.len() + 1, &format!("\"{hashes}")))
        }
        [b'/', b'/', ..] => Some(through(2, "\n")),
        [b'/', b'*', ..] => Some(through(2, "*/")),
        [b'"', rest @ ..] => {
            let mut at = 0;
            while rest[at] != b'"' {
                at += if rest[at] == b'\\' { 2 } else { 1 };
            }
            Some(at + 2)
        }
        [b'\'', b'\\', ..] => Some(through(3, "'")),
        // Without a closing quote, it is a lifetime.
        [b'\'', ..] if text.chars().nth(2) == Some('\'') => Some(through(1, "'")),
        _ => None,
    }
}

fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let inert = inert_length(text);
        let length = inert.unwrap_or_else(|| match text.find(|c: char| !c.is_alphanumeric() && c != '_') {
            Some(0) if text.starts_with("::") => 2,
            Some(0) => first.len_utf8(),
            end => end.unwrap_or(text.len()),
        });
        tokens.extend((inert.is_none() && !first.is_whitespace()).then(|| &text[..length]));
        text = &text[length..];
    }
    tokens
}

/// What follows the item that `tokens` starts with.
fn after_item<'a, 't>(tokens: &'a [&'t str]) -> &'a [&'t str] {
    let mut depth = 0;
    for (position, token) in tokens.iter().enumerate() {
        match *token {
            "{" | "(" | "[" => depth += 1,
            "}" if depth == 0 => return &tokens[position..],
            "}" | ")" | "]" => depth -= 1,
            _ => {}
        }
        if depth == 0 && matches!(*token, ";" | "}") {
            return &tokens[position + 1..];
        }
    }
    &[]
}

impl Source {
    pub fn read(text: &str) -> Self {
        let (tokens, mut source) = (tokens(text), Self::default());
        let mut rest = tokens.as_slice();
        loop {
            rest = match rest {
                [] => return source,
                ["#", "[", "cfg", "(", "test", ")", "]", item @ ..] => after_item(item),
                ["mod", name, ";", rest @ ..] => {
                    source.children.push(name.to_string());
                    rest
                }
                ["fn", name, rest @ ..] => {
                    source.functions.push(name.to_string());
                    rest
                }
                ["use", tree @ ..] => source.path(Vec::new(), tree, true),
                [first, "::", ..] if is_word(first) => source.path(Vec::new(), rest, false),
                [_, rest @ ..] => rest,
            };
        }
    }

    /// Reads `a::b`, `a::b as c` or `a::{b, c::d}`, and gives what follows.
    fn path<'a, 't>(&mut self, mut path: Path, mut rest: &'a [&'t str], is_use: bool) -> &'a [&'t str] {
        loop {
            match rest {
                ["::", after @ ..] => rest = after,
                ["{", ..] => {
                    while let ["{" | ",", branch @ ..] = rest {
                        rest = if branch[0] == "}" { branch } else { self.path(path.clone(), branch, is_use) };
                    }
                    return &rest[1..];
                }
                [word, after @ ..] if is_word(word) || *word == "*" => {
                    path.extend((*word != "self" || path.is_empty()).then(|| word.to_string()));
                    rest = after;
                    if rest.first() != Some(&"::") {
                        break;
                    }
                }
                _ => break,
            }
        }
        let (name, rest) = match rest {
            ["as", alias, rest @ ..] if is_use => (Some(alias.to_string()), rest),
            _ => (path.last().filter(|_| is_use).cloned(), rest),
        };
        self.paths.push((path, name));
        rest
    }
}
