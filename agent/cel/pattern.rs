//! The regular expressions of `matches()`, and what they cost.
//!
//! Most searches are far faster than they are charged. At worst, though, the engine moves every live state of the
//! pattern forward for each byte of the text, and it can't be interrupted.

use regex_automata::meta::Regex;
use regex_syntax::hir::{Class, Hir, HirKind, Look, LookSet};

use super::budget::Budget;
use super::error::Error;
use crate::model::attributes::clip;

/// One move is one state and one byte.
const MOVES_PER_STEP: usize = 16;
const STEPS_PER_BUILD: usize = 5_000;
const STEPS_PER_STATE: usize = 10;
const STEPS_PER_SOURCE_BYTE: usize = 20;
/// `\w` and its like are tables of hundreds of ranges.
const STEPS_PER_ESCAPE: usize = 500;
/// To ignore case in a class, the parser visits each of its characters, of which there may be a million.
const STEPS_PER_FOLDED_CLASS: usize = 50_000;

#[derive(Debug)]
pub struct Pattern {
    regex: Regex,
    moves_per_byte: usize,
    /// How far into a text the search can get.
    reach: usize,
}

impl Pattern {
    /// For a pattern that is written in the expression, and so is compiled once.
    pub fn literal(source: &str) -> Result<Self, String> {
        parse(source).and_then(|tree| Self::build(&tree)).ok_or_else(|| invalid(source))
    }

    /// For a pattern that an evaluation has come up with.
    pub fn computed(source: &str, budget: &Budget) -> Result<Self, Error<'static>> {
        budget.spend(STEPS_PER_BUILD + source.len().saturating_mul(STEPS_PER_SOURCE_BYTE))?;
        let count = |part| source.matches(part).count();
        let folded = if may_ignore_case(source) { count("[") + count(r"\p") + count(r"\P") } else { 0 };
        budget.spend(count(r"\") * STEPS_PER_ESCAPE + folded * STEPS_PER_FOLDED_CLASS)?;
        let refusal = || Error::Other(invalid(clip(source, 100)));
        let tree = parse(source).ok_or_else(refusal)?;
        budget.spend(weigh(&tree, states).saturating_mul(STEPS_PER_STATE))?;
        Self::build(&tree).ok_or_else(refusal)
    }

    fn build(tree: &Hir) -> Option<Self> {
        let is_anchored = tree.properties().look_set_prefix().contains(Look::Start);
        Some(Self {
            regex: Regex::builder().build_from_hir(tree).ok()?,
            moves_per_byte: weigh(tree, live_states).saturating_add(1),
            reach: tree.properties().maximum_len().filter(|_| is_anchored).unwrap_or(usize::MAX),
        })
    }

    pub fn is_match(&self, text: &str, budget: &Budget) -> Result<bool, Error<'static>> {
        budget.spend(self.moves_per_byte.saturating_mul(1 + text.len().min(self.reach)) / MOVES_PER_STEP)?;
        Ok(self.regex.is_match(text))
    }
}

fn parse(source: &str) -> Option<Hir> {
    regex_syntax::parse(source).ok()
}

fn invalid(source: &str) -> String {
    format!("`{source}` is not a valid regular expression")
}

fn may_ignore_case(source: &str) -> bool {
    source.split("(?").skip(1).any(|rest| rest.chars().take_while(|c| !matches!(c, ':' | ')' | '<')).any(|c| c == 'i'))
}

/// Adds up the weights of a pattern's leaves, with repetitions multiplied out. The parser limits the depth.
fn weigh(tree: &Hir, leaf: fn(&HirKind) -> usize) -> usize {
    match tree.kind() {
        HirKind::Repetition(repetition) => {
            let copies = repetition.max.unwrap_or(repetition.min).max(1) as usize;
            // Beyond the least number of copies, each needs a branch too.
            let branches = repetition.max.map_or(1, |max| max.saturating_sub(repetition.min)) as usize;
            weigh(&repetition.sub, leaf).saturating_mul(copies).saturating_add(branches)
        }
        HirKind::Capture(capture) => weigh(&capture.sub, leaf).saturating_add(1),
        HirKind::Concat(parts) | HirKind::Alternation(parts) => {
            parts.iter().map(|part| weigh(part, leaf)).fold(0, usize::saturating_add)
        }
        kind @ (HirKind::Empty | HirKind::Literal(_) | HirKind::Class(_) | HirKind::Look(_)) => leaf(kind),
    }
}

/// About how many states a leaf compiles to.
fn states(leaf: &HirKind) -> usize {
    match leaf {
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Class(Class::Unicode(class)) if !class.is_ascii() => 8 + class.ranges().len(),
        _ => 1,
    }
}

/// How many of a leaf's states can be live at once. Attempts at a word overlap only where its first byte recurs.
fn live_states(leaf: &HirKind) -> usize {
    match leaf {
        HirKind::Literal(literal) => literal.0.iter().filter(|byte| Some(*byte) == literal.0.first()).count(),
        // `\b` looks up the characters on both sides, and on text that is not ASCII it rules out the fast engines.
        HirKind::Look(look) if LookSet::singleton(*look).contains_word_unicode() => 4,
        _ => 1,
    }
}
