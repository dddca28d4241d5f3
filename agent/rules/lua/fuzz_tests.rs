//! Damaged Lua patterns, against Lua's own matcher.

use super::pattern::{Capture, Match, Pattern};
use crate::fuzz::{self, Target};

const MAX_STEPS: usize = 20_000;
const FIND: &str = "return function(...) return table.concat({string.find(...)}, ',') end";

thread_local!(static LUA: (mlua::Function, mlua::Lua) = {
    let lua = mlua::Lua::new();
    (lua.load(FIND).eval().unwrap(), lua)
});

/// `None` where Lua 5.1 can't judge.
fn find_in_lua(source: &[u8], text: &[u8], from: usize) -> Option<Vec<u8>> {
    // Its matcher can't be interrupted, and takes exponential time.
    let is_quick = text.len() <= 32 && source.iter().filter(|byte| b"*+-?".contains(byte)).count() <= 5;
    // Unlike gopher-lua, it ends a pattern at a zero byte, has frontiers, and reads `[a-%]]` in two ways at once.
    let is_other_dialect = source.contains(&0) || source.array_windows().any(|pair| pair == b"%f" || pair == b"-%");
    (is_quick && !is_other_dialect).then_some(())?;
    LUA.with(|(find, lua)| {
        let [text, source] = [text, source].map(|bytes| lua.create_string(bytes).unwrap());
        find.call::<mlua::BString>((text, source, from + 1)).ok().map(Vec::from)
    })
}

fn as_lua_gives_it(Match { range, captures }: Match, text: &[u8]) -> Vec<u8> {
    let captures = captures.into_iter().map(|capture| match capture {
        Capture::Position(at) => (at + 1).to_string().into_bytes(),
        Capture::Text(range) => text[range].to_vec(),
    });
    let ends = format!("{},{}", range.start + 1, range.end).into_bytes();
    [ends].into_iter().chain(captures).collect::<Vec<_>>().join(&b',')
}

#[test]
fn lua_patterns() {
    // An input is a pattern, a newline and a text.
    let check = |input: &[u8], random: &mut fastrand::Rng| {
        let (source, text) = input.split_at(input.iter().position(|byte| *byte == b'\n').unwrap_or(input.len()));
        let text = text.get(1..).unwrap_or_default();
        let Ok(pattern) = Pattern::parse(source) else { return false };
        let from = if random.bool() { 0 } else { random.usize(..=text.len() + 1) };
        let (found, steps) = pattern.find(text, from, MAX_STEPS);
        // Once the steps are spent, each choice that is still open takes one more to give up.
        assert!(steps <= MAX_STEPS + (text.len() + 2) * (source.len() + 2), "{steps} steps");
        let ours = found.map(|found| as_lua_gives_it(found, text)).unwrap_or_default();
        if let Some(theirs) = find_in_lua(source, text, from).filter(|_| steps <= MAX_STEPS && from <= text.len()) {
            assert_eq!(ours.escape_ascii().to_string(), theirs.escape_ascii().to_string(), "from {from}");
        }
        true
    };
    let seeds = fuzz::seeds(&[
        "^%s*(.-)%s*$\n  a b  ",
        "(%w+)=(%w*)()\nx, key=1",
        "(a?b*)%1%b()\nabbabb(a(b))",
        "[^%d-][]a-c]+%.?\n1-x]ab.",
        "(.*)a(.-)b+$\naabab abb",
    ]);
    let tokens = [
        "(", ")", "()", "[", "]", "[^", "%", "%1", "%2", "%b", "%A", "%z", ".", "*", "+", "-", "?", "^", "$", "a", "b",
    ];
    Target { name: "Lua patterns", seeds, tokens: tokens.map(str::as_bytes).into(), check }.run();
}
