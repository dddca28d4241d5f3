//! Evaluates a compiled expression.

use std::cell::Cell;
use std::cmp::Ordering;
use std::fmt;
use std::rc::Rc;

use smallvec::SmallVec;

use super::compile::{Builtin, Fold, Loop, Node, PairLoop};
use super::val::Val;
use super::{Input, cron, library};
use crate::model::object::{is_outdated, last_write};

/// Cheap to make, since `&&`, `||` and `exists` may drop it unread.
#[derive(Debug)]
pub enum Error<'a> {
    NoField(&'a str),
    /// What was tried, on which types.
    Types(&'static str, &'static str, &'static str),
    CostLimit,
    Other(String),
}

impl fmt::Display for Error<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoField(name) => {
                write!(f, "no field `{name}`; for one that may be absent, write .?{name}.orValue(...)")
            }
            Self::Types(what, only, "") => write!(f, "{what} does not work on the type {only}"),
            Self::Types(what, left, right) => write!(f, "{what} does not work on the types {left} and {right}"),
            Self::CostLimit => f.write_str("the expression passed its cost limit"),
            Self::Other(message) => f.write_str(message),
        }
    }
}

type Outcome<'a> = Result<Val<'a>, Error<'a>>;

pub struct Budget<'i>(&'i Cell<usize>);

impl Budget<'_> {
    pub fn spend(&self, steps: usize) -> Result<(), Error<'static>> {
        self.0.set(self.0.get().saturating_sub(steps));
        if self.0.get() == 0 { Err(Error::CostLimit) } else { Ok(()) }
    }
}

pub fn evaluate<'a>(tree: &'a Node, input: &Input<'a>) -> Outcome<'a> {
    let mut evaluator = Evaluator { input, budget: Budget(&input.budget), locals: Vec::new() };
    let outcome = evaluator.node(tree);
    // `|| true` must not swallow the cost limit.
    evaluator.budget.spend(0).and(outcome)
}

struct Evaluator<'i, 'a> {
    input: &'i Input<'a>,
    budget: Budget<'i>,
    locals: Vec<Val<'a>>,
}

impl<'a> Evaluator<'_, 'a> {
    fn node(&mut self, node: &'a Node) -> Outcome<'a> {
        self.budget.spend(1)?;
        match node {
            Node::Constant(value) => Ok(value.clone()),
            Node::Text(text) => Ok(Val::Str(text)),
            Node::Root => Ok(self.input.root.into()),
            Node::TopField(name) => match self.input.root.get(name) {
                // An object that is new, or written by hand, has none of these yet.
                value if value.is_null() && matches!(name.as_str(), "metadata" | "spec" | "status") => {
                    Ok(Val::Entries(&[]))
                }
                value if value.is_null() => Err(Error::Other(format!(
                    "no top-level field `{name}`; for one that may be absent, write self.?{name}"
                ))),
                value => Ok(value.into()),
            },
            Node::Now => {
                self.input.read_clock.set(true);
                Ok(library::timestamp(self.input.now))
            }
            Node::Local(distance) => Ok(self.local(*distance).clone()),
            Node::Variable(tree) => self.node(tree),
            Node::Select(operand, field) => match self.node(operand)? {
                condition @ Val::Condition(_) => Ok(condition_field(&condition, field)),
                Val::Optional(inner) => Ok(Val::optional(inner.and_then(|inner| inner.lookup(&Val::Str(field))))),
                operand => self.member(&operand, &Val::Str(field))?.ok_or(Error::NoField(field)),
            },
            Node::Has(operand, field) => Ok(Val::Bool(match self.node(operand)? {
                Val::Optional(inner) => inner.is_some_and(|inner| inner.lookup(&Val::Str(field)).is_some()),
                operand => self.member(&operand, &Val::Str(field))?.is_some(),
            })),
            Node::List(items) => {
                let mut list = Vec::with_capacity(items.len());
                for (item, optional) in items {
                    list.extend(self.unless_absent(item, *optional)?);
                }
                Ok(Val::List(Rc::new(list)))
            }
            Node::Map(entries) => {
                let mut map = Vec::with_capacity(entries.len());
                for (key, value, optional) in entries {
                    let key = self.node(key)?;
                    map.extend(self.unless_absent(value, *optional)?.map(|value| (key, value)));
                }
                Ok(Val::Map(Rc::new(map)))
            }
            Node::Bind(value, body) => {
                let value = self.node(value)?;
                self.scoped([value], |this| this.node(body))
            }
            Node::Loop(parts) => self.run_loop(parts),
            Node::PairLoop(parts) => self.run_pair_loop(parts),
            Node::Previous(name) => {
                Ok(Val::optional(Some(self.input.remembered.get(name)).filter(|value| !value.is_null()).map(Val::from)))
            }
            Node::Append(items) => {
                let items = self.node(items)?;
                let mut accumulator = std::mem::replace(self.local(1), Val::Null);
                if let Val::List(list) = &mut accumulator {
                    Rc::make_mut(list).extend(items.members());
                }
                Ok(accumulator)
            }
            Node::Matches(text, regex) => {
                let text = self.node(text)?;
                let text = text.as_str().ok_or(Error::Types("matches()", text.type_name(), ""))?;
                self.budget.spend(text.len() / 8)?;
                Ok(Val::Bool(regex.is_match(text)))
            }
            Node::Builtin(builtin, arguments) => self.builtin(*builtin, arguments),
            Node::Library(function, arguments) => {
                let arguments: SmallVec<[Val; 3]> =
                    arguments.iter().map(|argument| self.node(argument)).collect::<Result<_, _>>()?;
                function.call(&arguments, &self.budget)
            }
        }
    }

    fn local(&mut self, distance: usize) -> &mut Val<'a> {
        let position = self.locals.len() - 1 - distance;
        &mut self.locals[position]
    }

    fn scoped<const N: usize, T>(&mut self, values: [Val<'a>; N], body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.locals.len();
        self.locals.extend(values);
        let outcome = body(self);
        self.locals.truncate(outer);
        outcome
    }

    fn unless_absent(&mut self, node: &'a Node, optional: bool) -> Result<Option<Val<'a>>, Error<'a>> {
        Ok(match self.node(node)? {
            Val::Optional(inner) if optional => inner.map(Rc::unwrap_or_clone),
            value => Some(value),
        })
    }

    fn boolean(&mut self, node: &'a Node) -> Result<bool, Error<'a>> {
        match self.node(node)? {
            Val::Bool(flag) => Ok(flag),
            other => Err(Error::Types("logic", other.type_name(), "")),
        }
    }

    fn run_loop(&mut self, parts: &'a Loop) -> Outcome<'a> {
        let range = self.node(&parts.range)?;
        range.list_len().or(range.map_len()).ok_or(Error::Types("a loop", range.type_name(), ""))?;
        // As with `&&` and `||`, one item that decides the outcome excuses errors in the others.
        let decisive = match &parts.step {
            Node::Builtin(Builtin::And, _) => Some(false),
            Node::Builtin(Builtin::Or, _) => Some(true),
            _ => None,
        };
        let initial = self.node(&parts.initial)?;
        let accumulated = self.scoped([initial, Val::Null], |this| {
            let mut excusable = None;
            for item in range.members() {
                *this.local(0) = item;
                if !this.boolean(&parts.condition)? {
                    break;
                }
                match this.node(&parts.step) {
                    Ok(next) => *this.local(1) = next,
                    Err(error) if decisive.is_some() => excusable = excusable.or(Some(error)),
                    Err(error) => return Err(error),
                }
            }
            match (std::mem::replace(this.local(1), Val::Null), excusable) {
                (Val::Bool(outcome), Some(error)) if Some(outcome) != decisive => Err(error),
                (accumulated, _) => Ok(accumulated),
            }
        })?;
        self.scoped([accumulated], |this| this.node(&parts.result))
    }

    fn run_pair_loop(&mut self, parts: &'a PairLoop) -> Outcome<'a> {
        let range = self.node(&parts.range)?;
        range.list_len().or(range.map_len()).ok_or(Error::Types("a loop", range.type_name(), ""))?;
        let (mut items, mut entries, mut matches, mut excusable) = (Vec::new(), Vec::new(), 0, None);
        for (key, value) in range.pairs() {
            let outcome = self.scoped([key.clone(), value], |this| {
                let is_kept = parts.filter.as_ref().map_or(Ok(true), |filter| this.boolean(filter))?;
                is_kept.then(|| this.node(&parts.body)).transpose()
            });
            match (parts.fold, outcome) {
                (_, Ok(None)) | (Fold::All, Ok(Some(Val::Bool(true)))) | (Fold::Exists, Ok(Some(Val::Bool(false)))) => {
                }
                (Fold::All | Fold::Exists, Ok(Some(decisive @ Val::Bool(_)))) => return Ok(decisive),
                // A later item that decides the outcome excuses this one, as with `&&` and `||`.
                (Fold::All | Fold::Exists, Err(error)) => excusable = excusable.or(Some(error)),
                (_, Err(error)) => return Err(error),
                (Fold::ExistsOne, Ok(Some(Val::Bool(flag)))) => matches += usize::from(flag),
                (Fold::List, Ok(Some(item))) => items.push(item),
                (Fold::Map, Ok(Some(value))) => entries.push((key, value)),
                (Fold::MapEntries, Ok(Some(more))) if more.map_len().is_some() => {
                    for (key, value) in more.pairs() {
                        self.budget.spend(1 + entries.len() / 4)?;
                        if entries.iter().any(|(other, _)| key.order(other) == Some(Ordering::Equal)) {
                            return Err(Error::Other("transformMapEntry() gives a key twice".into()));
                        }
                        entries.push((key, value));
                    }
                }
                (_, Ok(Some(other))) => return Err(Error::Types("the loop's body", other.type_name(), "")),
            }
        }
        match parts.fold {
            Fold::All | Fold::Exists => excusable.map_or(Ok(Val::Bool(parts.fold == Fold::All)), Err),
            Fold::ExistsOne => Ok(Val::Bool(matches == 1)),
            Fold::List => Ok(Val::List(Rc::new(items))),
            Fold::Map | Fold::MapEntries => Ok(Val::Map(Rc::new(entries))),
        }
    }

    fn cron_runs(&mut self, [schedule, zone, after, until]: [&'a Node; 4]) -> Outcome<'a> {
        let (schedule, zone) = (self.node(schedule)?, self.node(zone)?);
        let times = self.node(after)?.as_time().zip(self.node(until)?.as_time());
        let Some(((schedule, zone), (after, until))) = schedule.as_str().zip(zone.as_str()).zip(times) else {
            return Err(Error::Other("cron_runs() takes a schedule, a time zone and two times".into()));
        };
        self.budget.spend(schedule.len() + 500 * cron::MAX_RUNS)?;
        Ok(Val::optional(cron::runs(schedule, zone, after, until).map(|runs| Val::Int(runs as i64))))
    }

    /// The builtins that choose which of their arguments to evaluate.
    fn builtin(&mut self, builtin: Builtin, arguments: &'a [Node]) -> Outcome<'a> {
        match (builtin, arguments) {
            (Builtin::And | Builtin::Or, [left, right]) => {
                let decisive = builtin == Builtin::Or;
                match self.boolean(left) {
                    Ok(left) if left == decisive => Ok(Val::Bool(decisive)),
                    left => match self.boolean(right) {
                        Ok(right) if right == decisive => Ok(Val::Bool(decisive)),
                        right => left.and(right).map(Val::Bool),
                    },
                }
            }
            (Builtin::Not, [operand]) => Ok(Val::Bool(!self.boolean(operand)?)),
            (Builtin::NotFalse, [operand]) => Ok(Val::Bool(self.boolean(operand).unwrap_or(true))),
            (Builtin::Choose, [test, then, otherwise]) => {
                let chosen = if self.boolean(test)? { then } else { otherwise };
                self.node(chosen)
            }
            // The commonest optional by far, and it needs no box.
            (Builtin::OrValue, [Node::Builtin(Builtin::OptionalIndex, parts), default]) if parts.len() == 2 => {
                let (operand, key) = (self.node(&parts[0])?, self.node(&parts[1])?);
                self.optional_member(&operand, &key)?.map_or_else(|| self.node(default), Ok)
            }
            (Builtin::OrValue | Builtin::OrOptional, [optional, default]) => match self.node(optional)? {
                Val::Optional(None) => self.node(default),
                Val::Optional(Some(inner)) if builtin == Builtin::OrValue => Ok(Rc::unwrap_or_clone(inner)),
                present => Ok(present),
            },
            (Builtin::StatusChanged | Builtin::SpecChanged, []) => {
                Ok(Val::Str(last_write(self.input.root, builtin == Builtin::StatusChanged)))
            }
            (Builtin::CronRuns, [schedule, zone, after, until]) => self.cron_runs([schedule, zone, after, until]),
            (_, [only]) => {
                let only = self.node(only)?;
                unary(builtin, only, &self.budget)
            }
            (_, [left, right]) => {
                let (left, right) = (self.node(left)?, self.node(right)?);
                self.binary(builtin, &left, &right)
            }
            _ => Ok(Val::Bool(is_outdated(self.input.root))),
        }
    }

    fn binary(&self, builtin: Builtin, left: &Val<'a>, right: &Val<'a>) -> Outcome<'a> {
        let mismatch = |what| Error::Types(what, left.type_name(), right.type_name());
        let ordered =
            |accept: fn(Ordering) -> bool| left.order(right).map(accept).ok_or_else(|| mismatch("comparison"));
        let texts = || left.as_str().zip(right.as_str()).ok_or_else(|| mismatch("a string function"));
        self.budget.spend(left.as_str().map_or(0, str::len) / 64)?;
        Ok(Val::Bool(match builtin {
            Builtin::Equals => self.equal(left, right)?,
            Builtin::NotEquals => !self.equal(left, right)?,
            Builtin::Less => ordered(Ordering::is_lt)?,
            Builtin::LessOrEqual => ordered(Ordering::is_le)?,
            Builtin::Greater => ordered(Ordering::is_gt)?,
            Builtin::GreaterOrEqual => ordered(Ordering::is_ge)?,
            Builtin::StartsWith => texts().map(|(text, part)| text.starts_with(part))?,
            Builtin::EndsWith => texts().map(|(text, part)| text.ends_with(part))?,
            Builtin::Contains => texts().map(|(text, part)| text.contains(part))?,
            Builtin::In => self.holds(right, left)?,
            Builtin::SetContains => self.count_held(left, right)? == right.members().count(),
            Builtin::SetIntersects => self.count_held(left, right)? > 0,
            Builtin::SetEquivalent => {
                self.count_held(left, right)? == right.members().count()
                    && self.count_held(right, left)? == left.members().count()
            }
            Builtin::Condition => return self.find_condition(left, right),
            Builtin::Index if !matches!(left, Val::Optional(_)) => {
                return self.member(left, right)?.ok_or_else(|| {
                    let mut key = String::new();
                    right.write(&mut key, 100);
                    Error::Other(format!("no such index or key: {key}"))
                });
            }
            _ => return self.optional_member(left, right).map(Val::optional),
        }))
    }

    fn member(&self, operand: &Val<'a>, key: &Val) -> Result<Option<Val<'a>>, Error<'a>> {
        match (operand.map_len(), operand.list_len(), key) {
            (Some(entries), ..) => self.budget.spend(entries / 16).map(|()| operand.lookup(key)),
            (_, Some(_), Val::Int(index)) => Ok(usize::try_from(*index).ok().and_then(|index| operand.member(index))),
            _ => Err(Error::Types("a field or index", operand.type_name(), "")),
        }
    }

    fn optional_member(&self, operand: &Val<'a>, key: &Val) -> Result<Option<Val<'a>>, Error<'a>> {
        match operand {
            Val::Optional(inner) => inner.as_ref().map_or(Ok(None), |inner| self.optional_member(inner, key)),
            _ => self.member(operand, key).or_else(|_| self.budget.spend(0).map(|()| None)),
        }
    }

    fn find_condition(&self, conditions: &Val<'a>, name: &Val) -> Outcome<'a> {
        if let Val::Optional(Some(inner)) = conditions {
            return self.find_condition(inner, name);
        }
        self.budget.spend(conditions.list_len().unwrap_or(0))?;
        let is_named =
            |condition: &Val| condition.lookup(&Val::Str("type")).is_some_and(|found| found.as_str() == name.as_str());
        Ok(Val::Condition(match conditions.members().find(is_named) {
            Some(Val::Entries(entries)) => entries,
            _ => &[],
        }))
    }

    fn holds(&self, collection: &Val<'a>, wanted: &Val<'a>) -> Result<bool, Error<'a>> {
        collection.list_len().or(collection.map_len()).ok_or(Error::Types("`in`", collection.type_name(), ""))?;
        for member in collection.members() {
            if self.equal(&member, wanted)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn count_held(&self, collection: &Val<'a>, wanted: &Val<'a>) -> Result<usize, Error<'a>> {
        self.budget.spend(wanted.list_len().unwrap_or(0))?;
        wanted.members().map(|item| self.holds(collection, &item).map(usize::from)).sum()
    }

    fn equal(&self, left: &Val<'a>, right: &Val<'a>) -> Result<bool, Error<'a>> {
        self.budget.spend(1 + left.as_str().map_or(0, str::len) / 64)?;
        if let Some(order) = left.order(right) {
            return Ok(order.is_eq());
        }
        let pairs: Vec<(Val, Option<Val>)> = match (left, right) {
            (Val::Null, Val::Null) | (Val::Optional(None), Val::Optional(None)) => return Ok(true),
            (Val::Type(a), Val::Type(b)) => return Ok(a == b),
            (Val::Optional(Some(a)), Val::Optional(Some(b))) => return self.equal(a, b),
            _ if left.list_len().is_some() && left.list_len() == right.list_len() => {
                left.members().zip(right.members().map(Some)).collect()
            }
            _ if left.map_len().is_some() && left.map_len() == right.map_len() => {
                self.budget.spend(left.map_len().unwrap_or(0).saturating_pow(2) / 16)?;
                left.members().filter_map(|key| Some((left.lookup(&key)?, right.lookup(&key)))).collect()
            }
            _ => return Ok(false),
        };
        self.budget.spend(pairs.len())?;
        for (a, b) in &pairs {
            if !b.as_ref().map_or(Ok(false), |b| self.equal(a, b))? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn condition_field<'a>(condition: &Val<'a>, field: &str) -> Val<'a> {
    let value = condition.lookup(&Val::Str(field)).unwrap_or(Val::Str(""));
    let is = |word: &str| value.as_str().is_some_and(|text| text.eq_ignore_ascii_case(word));
    match value {
        _ if field != "status" => value,
        Val::Bool(flag) => Val::Str(if flag { "True" } else { "False" }),
        _ => ["True", "False", "Unknown"].into_iter().find(|word| is(word)).map_or_else(|| value.clone(), Val::Str),
    }
}

fn unary<'a>(builtin: Builtin, operand: Val<'a>, budget: &Budget) -> Outcome<'a> {
    let size = || operand.list_len().or(operand.map_len()).or(operand.as_str().map(|text| text.chars().count()));
    budget.spend(operand.as_str().map_or(0, str::len) / 64)?;
    Ok(match (builtin, &operand) {
        (Builtin::Size, Val::Other(other)) if let cel::Value::Bytes(bytes) = &**other => Val::Int(bytes.len() as i64),
        (Builtin::Size, _) => Val::Int(size().ok_or(Error::Types("size()", operand.type_name(), ""))? as i64),
        (Builtin::TypeOf, _) => Val::Type(operand.type_name()),
        (Builtin::Same, _) => operand,
        (Builtin::SomeIfNonZero, Val::Null | Val::Bool(false) | Val::Int(0) | Val::Float(0.0)) => Val::Optional(None),
        (Builtin::SomeIfNonZero, _) if size() == Some(0) => Val::Optional(None),
        (Builtin::Some | Builtin::SomeIfNonZero, _) => Val::optional(Some(operand)),
        (Builtin::HasValue, Val::Optional(inner)) => Val::Bool(inner.is_some()),
        (Builtin::Value, Val::Optional(inner)) => {
            inner.as_deref().cloned().ok_or(Error::Other("value() of an absent field".into()))?
        }
        (Builtin::Unwrap, Val::Items(_) | Val::List(_)) => {
            budget.spend(size().unwrap_or(0))?;
            let present = operand.members().filter_map(|item| match item {
                Val::Optional(inner) => inner.map(|inner| Ok(Rc::unwrap_or_clone(inner))),
                other => Some(Err(Error::Types("optional.unwrap()", other.type_name(), ""))),
            });
            Val::List(Rc::new(present.collect::<Result<_, _>>()?))
        }
        (Builtin::First, Val::Items(_) | Val::List(_)) => Val::optional(operand.member(0)),
        (Builtin::Last, Val::Items(_) | Val::List(_)) => {
            Val::optional(size().and_then(|size| operand.member(size.checked_sub(1)?)))
        }
        _ => return Err(Error::Types("the function", operand.type_name(), "")),
    })
}
