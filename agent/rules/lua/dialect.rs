//! Rewrites gopher-lua's dialect as Lua 5.1, keeping every line in its place.
//!
//! A forward `goto` becomes a `break` out of a `repeat ... until true` that ends at the label. A jump that must
//! leave several loops sets a flag, which breaks each in turn.

use std::collections::{BTreeMap, BTreeSet};

use super::tokens::{Token, tokens};

/// Lua's own parser allows no deeper blocks, and no more locals for the flags.
const MAX_NESTING: usize = 200;
const MAX_JUMPS: usize = 1000;

pub struct Translation {
    pub source: String,
    /// The field names that the script assigns, in source order. `order.lua` uses them to iterate as gopher-lua does.
    pub keys: Vec<String>,
}

/// A token's index, and what is wrong there.
type Fault = (usize, String);

/// What a `break` leaves: a loop, or the stretch from a `goto` to its label.
struct Region {
    /// The token that opens a loop's body, or the first token of a stretch.
    first: usize,
    /// `end`, `until` or the label.
    last: usize,
    is_stretch: bool,
}

#[derive(Default)]
struct Block {
    opener: usize,
    /// The first token of the statement that the block is a part of.
    statement: usize,
    is_loop: bool,
    is_function: bool,
    /// The `if`, `for` or `while` whose `then` or `do` is yet to come.
    heading: Option<usize>,
    last_local: Option<usize>,
    /// Each `goto` or `break` that has no target yet, and the statement of this block that holds it.
    pending: Vec<(usize, usize)>,
    last_stretch: Option<usize>,
}

#[derive(Default)]
struct Flow {
    regions: Vec<Region>,
    /// A `goto` or `break`, and the region that it leaves.
    jumps: Vec<(usize, usize)>,
}

/// An error comes with its line number.
pub fn translate(source: &str) -> Result<Translation, (usize, String)> {
    let tokens = tokens(source);
    let mut edits = Edits::default();
    if (0..tokens.len()).any(|index| is_goto(&tokens, index) || tokens[index].text == "::") {
        let located = |(index, message): Fault| (source[..tokens[index].start].matches('\n').count() + 1, message);
        Flow::of(&tokens).and_then(|flow| flow.rewrite(&tokens, &mut edits)).map_err(located)?;
    }
    let (mut keys, mut in_parameters) = (Vec::new(), false);
    for (index, token) in tokens.iter().enumerate() {
        let near = |offset: isize| index.checked_add_signed(offset).map_or("", |index| text(&tokens, index));
        match (near(-1), token.text, near(1)) {
            // Lua 5.1 has no empty statement.
            ("" | ";" | "do" | "then" | "else" | "repeat", ";", _) => edits.replace(index, 1, ""),
            (_, "function", _) => in_parameters = true,
            (_, ")", next) if in_parameters => {
                in_parameters = false;
                edits.replace(index + 1, usize::from(next == ";"), "");
            }
            // gopher-lua iterates in insertion order, so empty tables get a metatable that records it.
            ("=", "{", "}") if near(2) != "(" => edits.replace(index, 2, "__new_table()"),
            ("{" | "," | ";" | ".", key, "=") => keys.push(key.to_owned()),
            ("[", key, "]") if near(2) == "=" => keys.push(key.trim_matches(['"', '\'']).to_owned()),
            _ => {}
        }
    }
    Ok(Translation { source: edits.apply(source, &tokens), keys })
}

fn text<'s>(tokens: &[Token<'s>], index: usize) -> &'s str {
    tokens.get(index).map_or("", |token| token.text)
}

fn is_goto(tokens: &[Token], index: usize) -> bool {
    text(tokens, index) == "goto" && tokens.get(index + 1).is_some_and(Token::is_word)
}

impl Flow {
    fn of(tokens: &[Token]) -> Result<Self, Fault> {
        let (mut flow, mut outer, mut block) = (Self::default(), Vec::<Block>::new(), Block::default());
        for (index, token) in tokens.iter().enumerate() {
            if matches!(token.text, "end" | "until" | "else" | "elseif")
                && let Some(parent) = outer.pop()
            {
                let closed = std::mem::replace(&mut block, parent);
                block.heading = matches!(token.text, "else" | "elseif").then_some(closed.statement).or(block.heading);
                flow.close(tokens, closed, index, &mut block)?;
            }
            match token.text {
                "if" | "for" | "while" => block.heading = Some(index),
                "local" => block.last_local = Some(index),
                "do" | "then" | "else" | "repeat" | "function" => {
                    let is_function = token.text == "function";
                    let heading = if is_function { None } else { block.heading.take() };
                    let is_loop = token.text == "repeat" || (token.text == "do" && heading.is_some());
                    let statement = heading.unwrap_or(index);
                    let inner = Block { opener: index, statement, is_loop, is_function, ..Block::default() };
                    outer.push(std::mem::replace(&mut block, inner));
                }
                "break" => block.pending.push((index, index)),
                "goto" if is_goto(tokens, index) => block.pending.push((index, index)),
                "::" if text(tokens, index + 2) == "::" && tokens[index + 1].is_word() && !flow.ends_label(index) => {
                    flow.label(tokens, index, &mut block)?
                }
                _ => {}
            }
            if outer.len() > MAX_NESTING || block.pending.len() + flow.jumps.len() + flow.regions.len() > MAX_JUMPS {
                return Err((index, "too many blocks and jumps for a script with `goto`".into()));
            }
        }
        unresolved(tokens, &block).map(|()| flow)
    }

    fn ends_label(&self, index: usize) -> bool {
        self.regions.last().is_some_and(|region| region.is_stretch && region.last + 2 == index)
    }

    fn close(&mut self, tokens: &[Token], closed: Block, last: usize, parent: &mut Block) -> Result<(), Fault> {
        if closed.is_function {
            return unresolved(tokens, &closed);
        }
        for (jump, _) in closed.pending {
            if closed.is_loop && tokens[jump].text == "break" {
                self.jumps.push((jump, self.regions.len()));
            } else {
                parent.pending.push((jump, closed.statement));
            }
        }
        self.regions.extend(closed.is_loop.then_some(Region { first: closed.opener, last, is_stretch: false }));
        Ok(())
    }

    fn label(&mut self, tokens: &[Token], index: usize, block: &mut Block) -> Result<(), Fault> {
        let name = text(tokens, index + 1);
        let mut first = index;
        let is_for_label =
            |(jump, _): &mut (usize, usize)| tokens[*jump].text == "goto" && text(tokens, *jump + 1) == name;
        for (jump, statement) in block.pending.extract_if(.., is_for_label) {
            self.jumps.push((jump, self.regions.len()));
            first = first.min(statement);
        }
        let next = tokens.iter().skip(index + 3).map(|token| token.text).find(|text| *text != ";");
        if block.last_local > Some(first) && !matches!(next, None | Some("end" | "else" | "elseif" | "::")) {
            return Err((index, format!("`goto {name}` jumps into the scope of a local")));
        }
        // Stretches become blocks, which must nest, so one that starts inside another is widened to contain it.
        let overlaps = |region: &&Region| region.is_stretch && region.first < first && first <= region.last;
        if block.last_stretch > Some(first) {
            first = self.regions.iter().filter(overlaps).map(|region| region.first).min().unwrap_or(first);
        }
        block.last_stretch = Some(index);
        self.regions.push(Region { first, last: index, is_stretch: true });
        Ok(())
    }

    fn rewrite(&self, tokens: &[Token], edits: &mut Edits) -> Result<(), Fault> {
        let (mut flagged, mut relays) = (BTreeSet::new(), BTreeSet::new());
        for &(jump, target) in &self.jumps {
            // Regions are in the order in which they end, so those inside the target come before it.
            let holds_jump = |inner: &usize| (self.regions[*inner].first..self.regions[*inner].last).contains(&jump);
            let crossed: Vec<_> = (0..target).filter(holds_jump).collect();
            let flag = if crossed.is_empty() { String::new() } else { format!("__leave{target} = true ") };
            flagged.extend(crossed.first().map(|_| target));
            relays.extend(crossed.into_iter().map(|inner| (inner, target)));
            edits.replace(jump, if tokens[jump].text == "goto" { 2 } else { 1 }, &format!("do {flag}break end"));
        }
        for (number, region) in self.regions.iter().enumerate() {
            let flag = if flagged.contains(&number) { format!("local __leave{number}; ") } else { String::new() };
            let relay: String = relays
                .range((number, 0)..(number + 1, 0))
                .map(|(_, target)| format!(" if __leave{target} then break end"))
                .collect();
            if region.is_stretch {
                edits.prepend(region.first, &format!("repeat {flag}"));
                edits.replace(region.last, 3, &format!("until true{relay}"));
                continue;
            }
            edits.prepend(region.first + 1, &flag);
            match tokens[region.last].text {
                _ if relay.is_empty() => {}
                "end" => edits.replace(region.last, 1, &format!("end{relay}")),
                _ => return Err((region.last, "a `goto` out of a `repeat` loop is not supported".into())),
            }
        }
        Ok(())
    }
}

fn unresolved(tokens: &[Token], block: &Block) -> Result<(), Fault> {
    match block.pending.first() {
        Some((jump, _)) if tokens[*jump].text == "goto" => {
            Err((*jump, format!("`goto {}` has no label after it; only forward jumps work", text(tokens, jump + 1))))
        }
        Some((jump, _)) => Err((*jump, "`break` is outside a loop".into())),
        None => Ok(()),
    }
}

/// By token index: the text to insert before the token, and the text to replace it with.
#[derive(Default)]
struct Edits(BTreeMap<usize, (String, Option<String>)>);

impl Edits {
    fn prepend(&mut self, index: usize, text: &str) {
        self.0.entry(index).or_default().0.insert_str(0, text);
    }

    fn replace(&mut self, first: usize, count: usize, text: &str) {
        for index in first..first + count {
            self.0.entry(index).or_default().1 = Some(if index == first { text.to_owned() } else { String::new() });
        }
    }

    fn apply(&self, source: &str, tokens: &[Token]) -> String {
        let (mut result, mut copied) = (String::new(), 0);
        for (token, (before, instead)) in self.0.iter().filter_map(|(index, edit)| Some((tokens.get(*index)?, edit))) {
            result.extend([&source[copied..token.start], " ", before, instead.as_deref().unwrap_or(token.text), " "]);
            copied = token.end();
        }
        result + &source[copied..]
    }
}
