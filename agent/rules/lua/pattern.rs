//! Lua patterns. Lua's own matcher can't be interrupted, and this one counts its steps.

use std::ops::{Range, RangeInclusive};

/// Bounds the depth of recursion.
const MAX_REPEATS: usize = 200;
const MAX_CAPTURES: usize = 32;

#[derive(Clone, Copy, Default)]
struct ByteSet([u128; 2]);

enum Item {
    One(ByteSet),
    Optional(ByteSet),
    Repeat { set: ByteSet, greedy: bool },
    Balanced(u8, u8),
    Open(usize),
    Close(usize),
    Same(usize),
    End,
}

pub struct Pattern {
    items: Vec<Item>,
    anchored: bool,
    /// For each capture, whether it is `()`, which gives a position.
    positional: Vec<bool>,
}

pub enum Capture {
    Position(usize),
    Text(Range<usize>),
}

pub struct Match {
    pub range: Range<usize>,
    pub captures: Vec<Capture>,
}

impl ByteSet {
    fn of(bytes: impl IntoIterator<Item = u8>) -> Self {
        let mut set = Self::default();
        bytes.into_iter().for_each(|byte| set.0[usize::from(byte >> 7)] |= 1 << (byte & 127));
        set
    }

    /// The bytes that `%<class>` matches, as in `%d`.
    fn escaped(class: u8) -> Self {
        let belongs: fn(&u8) -> bool = match class.to_ascii_lowercase() {
            b'a' => u8::is_ascii_alphabetic,
            b'c' => u8::is_ascii_control,
            b'd' => u8::is_ascii_digit,
            b'l' => u8::is_ascii_lowercase,
            b'p' => u8::is_ascii_punctuation,
            b's' => |byte| matches!(byte, b' ' | b'\t'..=b'\r'),
            b'u' => u8::is_ascii_uppercase,
            b'w' => u8::is_ascii_alphanumeric,
            b'x' => u8::is_ascii_hexdigit,
            b'z' => |byte| *byte == 0,
            _ => return Self::of([class]),
        };
        Self::of((0..128).filter(belongs)).inverted_if(class.is_ascii_uppercase())
    }

    /// Reads up to the closing bracket.
    fn bracketed(rest: &mut &[u8]) -> Result<Self, &'static str> {
        let is_inverted = rest.first() == Some(&b'^');
        *rest = &rest[usize::from(is_inverted)..];
        let (mut set, mut is_first) = (Self::default(), true);
        loop {
            let (more, length) = match **rest {
                [] | [b'%'] => return Err("malformed pattern (missing ']')"),
                [b']', ..] if !is_first => break,
                [b'%', class, ..] => (Self::escaped(class), 2),
                [from, b'-', to, ..] if to != b']' => (Self::of(from..=to), 3),
                [byte, ..] => (Self::of([byte]), 1),
            };
            (set, is_first) = (Self([set.0[0] | more.0[0], set.0[1] | more.0[1]]), false);
            *rest = &rest[length..];
        }
        *rest = &rest[1..];
        Ok(set.inverted_if(is_inverted))
    }

    fn inverted_if(self, invert: bool) -> Self {
        if invert { Self(self.0.map(|half| !half)) } else { self }
    }

    fn has(&self, byte: Option<&u8>) -> bool {
        byte.is_some_and(|byte| self.0[usize::from(byte >> 7)] >> (byte & 127) & 1 == 1)
    }
}

impl Pattern {
    pub fn parse(source: &[u8]) -> Result<Self, &'static str> {
        let anchored = source.starts_with(b"^");
        let mut rest = &source[usize::from(anchored)..];
        let (mut items, mut positional, mut open) = (Vec::new(), Vec::new(), Vec::new());
        while !rest.is_empty() {
            let (item, length) = match *rest {
                [b'(', ..] => {
                    open.push(positional.len());
                    positional.push(rest.starts_with(b"()"));
                    (Item::Open(positional.len() - 1), 1)
                }
                [b')', ..] => (Item::Close(open.pop().ok_or("invalid pattern capture")?), 1),
                [b'$'] => (Item::End, 1),
                [b'%', b'b', first, last, ..] => (Item::Balanced(first, last), 4),
                [b'%', digit @ b'0'..=b'9', ..] => {
                    let is_closed = |index: &usize| *index < positional.len() && !open.contains(index);
                    let index = usize::from(digit - b'0').checked_sub(1).filter(is_closed);
                    let index = index.ok_or("invalid capture index")?;
                    // A back-reference to a position capture never matches.
                    (if positional[index] { Item::One(ByteSet::default()) } else { Item::Same(index) }, 2)
                }
                _ => (Self::quantified(&mut rest, &mut items)?, 0),
            };
            items.push(item);
            rest = &rest[length..];
        }
        let repeats = items.iter().filter(|item| matches!(item, Item::Repeat { .. } | Item::Optional(_))).count();
        match () {
            () if !open.is_empty() => Err("unfinished capture"),
            () if repeats > MAX_REPEATS || positional.len() > MAX_CAPTURES => Err("the pattern is too complex"),
            () => Ok(Self { items, anchored, positional }),
        }
    }

    /// Reads one character class and its quantifier.
    fn quantified(rest: &mut &[u8], items: &mut Vec<Item>) -> Result<Item, &'static str> {
        let set = match rest.split_off_first() {
            Some(b'.') => ByteSet::default().inverted_if(true),
            Some(b'[') => ByteSet::bracketed(rest)?,
            // In gopher-lua a lone `%` at the end is no error, and matches nothing.
            Some(b'%') => rest.split_off_first().map(|class| ByteSet::escaped(*class)).unwrap_or_default(),
            literal => ByteSet::of(literal.copied()),
        };
        let item = match rest.first() {
            Some(b'?') => Item::Optional(set),
            Some(b'-') => Item::Repeat { set, greedy: false },
            Some(b'*') => Item::Repeat { set, greedy: true },
            Some(b'+') => {
                items.push(Item::One(set));
                Item::Repeat { set, greedy: true }
            }
            _ => return Ok(Item::One(set)),
        };
        *rest = &rest[1..];
        Ok(item)
    }

    /// The first match at `from` or later, and the steps taken. The search gives up once they pass `max_steps`.
    pub fn find(&self, text: &[u8], from: usize, max_steps: usize) -> (Option<Match>, usize) {
        let mut search = Search {
            items: &self.items,
            text,
            captures: vec![0..0; self.positional.len()],
            dead_ends: vec![None; self.items.len()],
            depends_on_captures: self.items.iter().any(|item| matches!(item, Item::Same(_))),
            steps: 0,
            max_steps,
        };
        let last = if self.anchored { from.min(text.len()) } else { text.len() };
        let range = (from..=last).find_map(|start| Some(start..search.rest(0, start)?));
        let capture = |(range, is_position): (Range<usize>, &bool)| {
            if *is_position { Capture::Position(range.start) } else { Capture::Text(range) }
        };
        let captures = search.captures.into_iter().zip(&self.positional).map(capture);
        (range.map(|range| Match { range, captures: captures.collect() }), search.steps)
    }
}

struct Search<'a> {
    items: &'a [Item],
    text: &'a [u8],
    captures: Vec<Range<usize>>,
    /// For each repeat, positions from which it has failed. This keeps `(.*)x(.*)` linear on a long message.
    dead_ends: Vec<Option<RangeInclusive<usize>>>,
    depends_on_captures: bool,
    steps: usize,
    max_steps: usize,
}

impl Search<'_> {
    fn step(&mut self, count: usize) -> Option<()> {
        self.steps += count;
        (self.steps <= self.max_steps).then_some(())
    }

    /// Matches the items from `first` on at offset `at`, and returns where the match ends.
    fn rest(&mut self, first: usize, mut at: usize) -> Option<usize> {
        for index in first..self.items.len() {
            self.step(1)?;
            match &self.items[index] {
                Item::One(set) => at = set.has(self.text.get(at)).then_some(at + 1)?,
                Item::Optional(set) => {
                    if set.has(self.text.get(at))
                        && let Some(end) = self.rest(index + 1, at + 1)
                    {
                        return Some(end);
                    }
                }
                Item::Repeat { set, greedy } => return self.repeat(index, set, *greedy, at),
                Item::Balanced(open, close) => at = self.balanced(*open, *close, at)?,
                Item::Open(capture) => self.captures[*capture].start = at,
                Item::Close(capture) => self.captures[*capture].end = at,
                Item::Same(capture) => {
                    let earlier = self.text.get(self.captures[*capture].clone())?;
                    self.step(earlier.len() / 16)?;
                    at = self.text.get(at..)?.starts_with(earlier).then_some(at + earlier.len())?;
                }
                Item::End => (at == self.text.len()).then_some(())?,
            }
        }
        Some(at)
    }

    fn repeat(&mut self, index: usize, set: &ByteSet, greedy: bool, start: usize) -> Option<usize> {
        let known = self.dead_ends[index].clone();
        if known.as_ref().is_some_and(|known| known.contains(&start)) {
            return None;
        }
        let mut end = start;
        let last_dead = loop {
            self.step(1)?;
            if !greedy && let Some(found) = self.rest(index + 1, end) {
                return Some(found);
            }
            match &known {
                _ if !set.has(self.text.get(end)) => break end,
                Some(known) if *known.start() == end + 1 => break *known.end(),
                _ => end += 1,
            }
        };
        if greedy && let Some(found) = (start..=end).rev().find_map(|at| self.rest(index + 1, at)) {
            return Some(found);
        }
        if !self.depends_on_captures {
            self.dead_ends[index] = Some(start..=last_dead);
        }
        None
    }

    fn balanced(&mut self, open: u8, close: u8, start: usize) -> Option<usize> {
        let inside = self.text.get(start..)?.strip_prefix(&[open])?;
        let mut depth = 1usize;
        for (offset, byte) in inside.iter().enumerate() {
            self.step(1)?;
            depth = if *byte == close { depth - 1 } else { depth + usize::from(*byte == open) };
            if depth == 0 {
                return Some(start + offset + 2);
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_matcher_of_lua() {
        let lua = mlua::Lua::new();
        let find: mlua::Function =
            lua.load("return function(...) return table.concat({string.find(...)}, ',') end").eval().unwrap();
        let atoms = ["a", "b", ".", "%a", "%S", "[ab]", "[^a]", "[%d-]", "[a-c]", "%("];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let mut source = random.choice(["", "", "^"]).unwrap().to_owned();
            for _ in 0..random.usize(1..5) {
                let item = [random.choice(atoms).unwrap(), random.choice(["", "*", "+", "-", "?"]).unwrap()].concat();
                source += &match random.u8(..10) {
                    0 | 1 => format!("({item})"),
                    2 => format!("({item})%1"),
                    3 => format!("{item}()"),
                    4 => "%b()".to_owned(),
                    _ => item,
                };
            }
            source += random.choice(["", "", "$"]).unwrap();
            let text: String = (0..random.usize(..12))
                .map(|_| random.choice("aaabb1 ()-".chars().collect::<Vec<_>>()).unwrap())
                .collect();
            let (found, _) = Pattern::parse(source.as_bytes()).unwrap().find(text.as_bytes(), 0, usize::MAX);
            let ours = found.map(|Match { range, captures }| {
                let captures = captures.into_iter().map(|capture| match capture {
                    Capture::Position(at) => format!(",{}", at + 1),
                    Capture::Text(range) => format!(",{}", &text[range]),
                });
                format!("{},{}{}", range.start + 1, range.end, captures.collect::<String>())
            });
            assert_eq!(
                ours.unwrap_or_default(),
                find.call::<String>((&*text, &*source)).unwrap(),
                "{source} on {text}"
            );
        }
    }

    #[test]
    fn ordinary_patterns_take_linear_steps() {
        let text = "an error:  in a long message ".repeat(1000);
        for source in ["(.*)missing(.*)", ".-error.-missing", "^%s*(.-)%s*$", "(%w+)=(%w+)", ".*a.*e.*z"] {
            let (_, steps) = Pattern::parse(source.as_bytes()).unwrap().find(text.as_bytes(), 0, usize::MAX);
            assert!(steps < 20 * text.len(), "{source} took {steps}");
        }
    }
}
