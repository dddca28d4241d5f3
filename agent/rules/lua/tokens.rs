//! Splits Lua source into tokens, just finely enough to follow its blocks.

#[derive(Clone, Copy)]
pub struct Token<'s> {
    pub text: &'s str,
    pub start: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is_word(&self) -> bool {
        self.text.starts_with(is_word_character)
    }
}

fn is_word_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Skips comments. Malformed source is left for Lua's own parser to report.
pub fn tokens(source: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut rest) = (Vec::new(), source.trim_start());
    while let Some(first) = rest.chars().next() {
        let comment = rest.strip_prefix("--");
        let length = match (comment, first) {
            (Some(text), _) => 2 + long_bracket(text).or_else(|| text.find(['\n', '\r'])).unwrap_or(text.len()),
            (_, '"' | '\'') => quoted(rest, first),
            (_, '[') => long_bracket(rest).unwrap_or(1),
            _ if is_word_character(first) => rest.find(|c| !is_word_character(c)).unwrap_or(rest.len()),
            _ if ["::", "==", "~=", "<=", ">="].iter().any(|pair| rest.starts_with(pair)) => 2,
            _ => first.len_utf8(),
        };
        if comment.is_none() {
            tokens.push(Token { text: &rest[..length], start: source.len() - rest.len() });
        }
        rest = rest[length..].trim_start();
    }
    tokens
}

/// The length of the `[==[ ... ]==]` at the start of `text`.
fn long_bracket(text: &str) -> Option<usize> {
    let after = text.strip_prefix('[')?;
    let level = after.len() - after.trim_start_matches('=').len();
    let body = after[level..].strip_prefix('[')?;
    let close = format!("]{}]", &after[..level]);
    Some(body.find(&close).map_or(text.len(), |length| length + 2 * close.len()))
}

fn quoted(text: &str, quote: char) -> usize {
    let mut is_escaped = false;
    let closes = |(_, c): &(usize, char)| {
        let closes = !is_escaped && *c == quote;
        is_escaped = !is_escaped && *c == '\\';
        closes
    };
    text.char_indices().skip(1).find(closes).map_or(text.len(), |(index, _)| index + 1)
}
