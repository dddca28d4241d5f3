//! The standard library that scripts see: gopher-lua's, without access to files, processes or the environment.

use std::rc::Rc;

use mlua::{BorrowedBytes, Function, IntoLua, Lua, MultiValue, Value};

use super::budget::Budget;
use super::pattern::{Capture, Match, Pattern};

/// Each part may use those before it.
const PARTS: [(&str, &str); 4] = [
    ("string", include_str!("string.lua")),
    ("table", include_str!("table.lua")),
    ("os", include_str!("os.lua")),
    ("order", include_str!("order.lua")),
];
const STEPS_PER_INSTRUCTION: usize = 2;
/// The fixed cost of a string search, charged to the script's budget.
const SEARCH_INSTRUCTIONS: usize = 10;

/// Returns a function that makes a fresh table of globals. `keys` are the script's field names, in order.
pub fn install(lua: &Lua, budget: &Rc<Budget>, clock: Function, keys: &[String]) -> mlua::Result<Function> {
    let (host, libraries) = (lua.create_table()?, lua.create_table()?);
    let (for_charge, for_scan) = (budget.clone(), budget.clone());
    host.set("clock", clock)?;
    host.set("keys", keys)?;
    host.set("charge", lua.create_function(move |_, instructions: f64| for_charge.charge(instructions as u32))?)?;
    host.set("scan", lua.create_function(move |lua, arguments| scan(lua, &for_scan, arguments))?)?;
    for (name, source) in PARTS {
        libraries.set(name, lua.load(source).set_name("=library").call::<Value>((&host, &libraries))?)?;
    }
    lua.load(include_str!("globals.lua")).set_name("=library").call((host, libraries))
}

/// `string.find`, from a position that is not negative.
fn scan(
    lua: &Lua,
    budget: &Budget,
    (text, pattern, init, is_plain): (BorrowedBytes, BorrowedBytes, f64, bool),
) -> mlua::Result<MultiValue> {
    let charge = |instructions: usize| budget.charge(instructions.try_into().unwrap_or(u32::MAX));
    charge(SEARCH_INSTRUCTIONS + pattern.len() * 4)?;
    let from = (init as usize).saturating_sub(1).min(text.len());
    let found = if is_plain {
        let offset = memchr::memmem::find(&text[from..], &pattern);
        charge(offset.unwrap_or(text.len()) / 64)?;
        offset.map(|offset| Match { range: from + offset..from + offset + pattern.len(), captures: Vec::new() })
    } else {
        let max_steps = budget.instructions_left() as usize * STEPS_PER_INSTRUCTION;
        let (found, steps) = Pattern::parse(&pattern).map_err(mlua::Error::runtime)?.find(&text, from, max_steps);
        charge(steps.div_ceil(STEPS_PER_INSTRUCTION))?;
        found
    };
    let Some(Match { range, captures }) = found else { return Ok([Value::Nil].into_iter().collect()) };
    let captures = captures.into_iter().map(|capture| match capture {
        Capture::Position(index) => (index + 1).into_lua(lua),
        Capture::Text(range) => lua.create_string(text.get(range).unwrap_or_default()).map(Value::String),
    });
    [range.start + 1, range.end].into_iter().map(|index| index.into_lua(lua)).chain(captures).collect()
}
