//! The `cel` crate: its parser, and its functions on strings, numbers, bytes and times.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use cel::common::ast::{CallExpr, Expr, IdedExpr, operators as op};
use cel::objects::{Key, Map};
use cel::{Context, Env, ExecutionError, extensions};

use super::eval::{Budget, Error};
use super::val::Val;
use crate::model::time::Time;
use crate::settings::units::GoDuration;

const MAX_NESTING: u16 = 96;

static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut env = Env::stdlib();
    let added = [
        env.add_extension(extensions::strings),
        env.add_extension(extensions::lists),
        env.add_extension(extensions::math),
        env.add_extension(extensions::encoders),
    ];
    assert!(added.iter().all(Result::is_ok), "the extensions do not overlap");
    Arc::new(env)
});

pub fn parse(source: &str) -> Result<IdedExpr, String> {
    ENV.parser().max_recursion_depth(MAX_NESTING).parse(source).map_err(|errors| match errors.errors.first() {
        Some(error) => format!("CEL syntax error at {}:{} of the expression: {}", error.pos.0, error.pos.1, error.msg),
        None => "CEL syntax error".to_owned(),
    })
}

pub fn constant(literal: &IdedExpr) -> Result<Val<'static>, String> {
    cel::Value::resolve(literal, &Context::with_env(ENV.clone()))
        .map(|value| import(&value))
        .map_err(|error| error.to_string())
}

pub fn timestamp(time: Time) -> Val<'static> {
    Val::Other(Rc::new(cel::Value::Timestamp(time.utc().fixed_offset())))
}

pub fn describe(value: &cel::Value) -> String {
    match value {
        cel::Value::UInt(number) => number.to_string(),
        cel::Value::Timestamp(time) => time.to_rfc3339_opts(chrono::SecondsFormat::Secs, true),
        cel::Value::Duration(duration) => GoDuration(duration.to_std().unwrap_or_default()).to_string(),
        cel::Value::Bytes(bytes) => format!("{} bytes", bytes.len()),
        _ => String::new(),
    }
}

/// A call whose arguments are the variables `a0`, `a1` and so on.
#[derive(Debug)]
pub struct Function {
    name: String,
    call: IdedExpr,
}

impl Function {
    pub fn find(name: &str, is_method: bool, arguments: usize) -> Result<Self, String> {
        let mut args: Vec<_> =
            (0..arguments).map(|index| IdedExpr { id: 0, expr: Expr::Ident(format!("a{index}")) }).collect();
        let target = is_method.then(|| Box::new(args.remove(0)));
        let call = IdedExpr { id: 0, expr: Expr::Call(CallExpr { func_name: name.to_owned(), target, args }) };
        let function = Self { name: name.to_owned(), call };
        // The crate tells whether it knows a function only when it is called.
        match function.run(vec![cel::Value::Null; arguments]) {
            Err(ExecutionError::UndeclaredReference(_)) => {
                Err(format!("CEL has no function `{name}` with {} arguments", arguments - usize::from(is_method)))
            }
            _ => Ok(function),
        }
    }

    /// Whether the result can hold its arguments' items as they are.
    pub fn concatenates(&self) -> bool {
        self.name == op::ADD
    }

    fn run(&self, arguments: Vec<cel::Value>) -> Result<cel::Value, ExecutionError> {
        let mut context = Context::with_env(ENV.clone());
        for (index, argument) in arguments.into_iter().enumerate() {
            context.add_variable_from_value(format!("a{index}"), argument);
        }
        cel::Value::resolve(&self.call, &context)
    }

    pub fn call<'a>(&self, arguments: &[Val<'a>], budget: &Budget) -> Result<Val<'a>, Error<'a>> {
        if let Some(result) = self.shortcut(arguments, budget)? {
            return Ok(result);
        }
        // Paid up front where the work is not proportional to the arguments.
        let bytes = |value: &Val| value.as_str().map_or(0, str::len);
        budget.spend(match (self.name.as_str(), arguments) {
            ("lists.range", [Val::Int(count)]) => usize::try_from(*count).unwrap_or(0),
            ("distinct", [list]) => list.list_len().unwrap_or(0).saturating_pow(2),
            ("replace", [text, _, new, ..]) => bytes(text).saturating_mul(bytes(new)) / 16,
            ("indexOf" | "lastIndexOf", [text, part, ..]) => bytes(text).saturating_mul(bytes(part)) / 64,
            ("join", [list, separator]) => list.list_len().unwrap_or(0).saturating_mul(bytes(separator)) / 8,
            ("matches", _) => 20_000,
            _ => 20,
        })?;
        let arguments = arguments.iter().map(|argument| export(argument, budget)).collect::<Result<_, _>>()?;
        let result = self.run(arguments).map_err(|error| Error::Other(error.to_string().to_lowercase()))?;
        Ok(import(&result))
    }

    /// The arithmetic that nearly every rule does, without the trip through the library.
    fn shortcut<'a>(&self, arguments: &[Val<'a>], budget: &Budget) -> Result<Option<Val<'a>>, Error<'a>> {
        Ok(match (self.name.as_str(), arguments) {
            (op::ADD, [Val::Int(a), Val::Int(b)]) => a.checked_add(*b).map(Val::Int),
            (op::SUBSTRACT, [Val::Int(a), Val::Int(b)]) => a.checked_sub(*b).map(Val::Int),
            (op::ADD, [a, b]) => match (a.list_len().zip(b.list_len()), a.as_str().zip(b.as_str())) {
                (Some((first, second)), _) => {
                    budget.spend(first + second)?;
                    Some(Val::List(Rc::new(a.members().chain(b.members()).collect())))
                }
                (_, Some((a, b))) => {
                    budget.spend((a.len() + b.len()) / 8)?;
                    Some(Val::String([a, b].concat().into()))
                }
                _ => None,
            },
            _ => None,
        })
    }
}

fn export<'a>(value: &Val<'a>, budget: &Budget) -> Result<cel::Value, Error<'a>> {
    budget.spend(2 + value.as_str().map_or(0, str::len) / 8)?;
    Ok(match value {
        Val::Null => cel::Value::Null,
        Val::Bool(flag) => (*flag).into(),
        Val::Int(number) => (*number).into(),
        Val::Float(number) => (*number).into(),
        Val::Str(_) | Val::String(_) => value.as_str().unwrap_or_default().into(),
        Val::Type(name) => (*name).into(),
        Val::Other(other) => {
            budget.spend(if let cel::Value::Bytes(bytes) = &**other { bytes.len() / 8 } else { 0 })?;
            (**other).clone()
        }
        Val::Items(_) | Val::List(_) => {
            cel::Value::List(Arc::new(value.members().map(|item| export(&item, budget)).collect::<Result<_, _>>()?))
        }
        Val::Entries(_) | Val::Map(_) | Val::Condition(_) => {
            let mut map = HashMap::new();
            for key in value.members() {
                let entry = export(&value.lookup(&key).unwrap_or(Val::Null), budget)?;
                let key: Key =
                    export(&key, budget)?.try_into().map_err(|_| Error::Types("a map key", key.type_name(), ""))?;
                budget.spend(map.len() / 16)?;
                map.insert(key, entry);
            }
            cel::Value::Map(Map { map: Arc::new(map) })
        }
        Val::Optional(_) => return Err(Error::Other("an optional value needs .orValue(...) or .value() here".into())),
    })
}

fn import(value: &cel::Value) -> Val<'static> {
    match value {
        cel::Value::Null => Val::Null,
        cel::Value::Bool(flag) => Val::Bool(*flag),
        cel::Value::Int(number) => Val::Int(*number),
        cel::Value::Float(number) => Val::Float(*number),
        cel::Value::String(text) => Val::String(text.as_str().into()),
        cel::Value::List(items) => Val::List(Rc::new(items.iter().map(import).collect())),
        cel::Value::Map(map) => {
            Val::Map(Rc::new(map.map.iter().map(|(key, value)| (import(&key.into()), import(value))).collect()))
        }
        other => Val::Other(Rc::new(other.clone())),
    }
}
