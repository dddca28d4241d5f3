//! Reads nodes into typed settings. Errors never quote a string value, which could be a secret.

use std::fmt;
use std::marker::PhantomData;

use schemars::JsonSchema;
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, IntoDeserializer, Unexpected, Visitor};

use super::error::Error;
use super::node::{Content, Entry, Node};
use crate::model::display::suggest;

impl de::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self { line: None, message: message.to_string() }
    }

    fn unknown_field(key: &str, known: &'static [&'static str]) -> Self {
        Self::custom(format!("unknown key `{key}`{}", suggest(key, known)))
    }

    fn unknown_variant(word: &str, known: &'static [&'static str]) -> Self {
        Self::custom(format!("unknown value `{word}`{}", suggest(word, known)))
    }

    fn missing_field(key: &'static str) -> Self {
        Self::custom(format!("the key `{key}` is missing"))
    }

    fn invalid_type(found: Unexpected, expected: &dyn de::Expected) -> Self {
        let found = match found {
            Unexpected::Seq => "a list",
            Unexpected::Map => "a map",
            Unexpected::Unit => "nothing",
            Unexpected::Bool(_) => "true or false",
            Unexpected::Signed(_) | Unexpected::Unsigned(_) => "a number",
            Unexpected::Float(_) => "a fraction",
            _ => "text",
        };
        let expected = match expected.to_string() {
            name if name.starts_with("struct ") => "a map".to_owned(),
            name if name == "a sequence" => "a list".to_owned(),
            name if name.starts_with(['u', 'i']) && !name.contains(' ') => "a whole number".to_owned(),
            name => name,
        };
        Self::custom(format!("expected {expected}, found {found}"))
    }
}

fn visit_plain<'de, V: Visitor<'de>>(text: &str, visitor: V) -> Result<V::Value, Error> {
    let looks_numeric = text.contains(|c: char| c.is_ascii_digit());
    match text {
        "true" | "True" | "TRUE" => visitor.visit_bool(true),
        "false" | "False" | "FALSE" => visitor.visit_bool(false),
        _ => match (text.parse(), text.parse::<f64>()) {
            (Ok(whole), _) => visitor.visit_i64(whole),
            (_, Ok(fraction)) if looks_numeric && fraction.is_finite() => visitor.visit_f64(fraction),
            _ => visitor.visit_str(text),
        },
    }
}

/// Quotes don't make a string where a number or boolean is expected: `"${env:N}"` needs them.
macro_rules! unquoted {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            match self.text() {
                Some(text) => visit_plain(text, visitor),
                None => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for &Node {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match &self.content {
            Content::Null => visitor.visit_unit(),
            Content::Plain(text) => visit_plain(text, visitor),
            Content::Quoted(text) => visitor.visit_str(text),
            Content::List(items) => visitor.visit_seq(Items(items.iter())),
            Content::Map(entries) => visitor.visit_map(Entries(entries)),
        }
    }

    unquoted!(deserialize_bool deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_u8
        deserialize_u16 deserialize_u32 deserialize_u64 deserialize_f32 deserialize_f64);

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.text() {
            Some(text) => visitor.visit_str(text),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.content == Content::Null { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.content {
            Content::Null => visitor.visit_seq(Items([].iter())),
            _ => self.inline_collection().as_ref().unwrap_or(self).deserialize_any(visitor),
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.inline_collection().as_ref().unwrap_or(self) {
            Node { content: Content::Null, .. } => visitor.visit_map(Entries(&[])),
            // Serde would fill a struct from a list, field by field.
            Node { content: Content::List(_), .. } => Err(de::Error::invalid_type(Unexpected::Seq, &visitor)),
            node => node.deserialize_any(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Error> {
        self.deserialize_map(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &str, visitor: V) -> Result<V::Value, Error> {
        if name != LOCATED {
            return visitor.visit_newtype_struct(self);
        }
        let line = Node { line: self.line, content: Content::Plain(self.line.to_string()) };
        // A scalar's error stays without a line for now, so that the enclosing map adds its key.
        let unplace = |error: Error| if self.text().is_some() { Error { line: None, ..error } } else { error };
        visitor.visit_seq(Items([&line, self].into_iter())).map_err(unplace)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Error> {
        match (self.text(), self.entries()) {
            (Some(word), _) => visitor.visit_enum(word.into_deserializer()),
            (_, entry @ [_]) => visitor.visit_enum(de::value::MapAccessDeserializer::new(Entries(entry))),
            _ => Err(de::Error::custom("expected one word, or a map with exactly one key")),
        }
    }

    serde::forward_to_deserialize_any!(char bytes byte_buf unit unit_struct tuple tuple_struct identifier ignored_any);
}

struct Items<I>(I);

impl<'de, 'n, I: Iterator<Item = &'n Node>> de::SeqAccess<'de> for Items<I> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>, Error> {
        self.0.next().map(|item| seed.deserialize(item).map_err(|error| error.or_line(item.line))).transpose()
    }
}

struct Entries<'n>(&'n [Entry]);

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, Error> {
        let Some(entry) = self.0.first() else { return Ok(None) };
        let key = Node { line: entry.line, content: Content::Quoted(entry.key.clone()) };
        seed.deserialize(&key).map(Some).map_err(|error| error.or_line(entry.line))
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Error> {
        let entry = self.0.split_off_first().ok_or_else(|| de::Error::custom("a value has no key"))?;
        seed.deserialize(&entry.value).map_err(|error| match error.line {
            Some(_) => error,
            None => Error::at(entry.line, format!("{}: {}", entry.key, error.message)),
        })
    }
}

const LOCATED: &str = "$located";

/// A setting and its line, for errors that only show later.
#[derive(Clone, Debug, Default, JsonSchema)]
#[schemars(transparent, inline)]
pub struct Located<T> {
    #[schemars(skip)]
    pub line: usize,
    pub value: T,
}

impl<T> Located<T> {
    pub fn error(&self, message: impl fmt::Display) -> Error {
        Error::at(self.line, message)
    }
}

impl<T> std::ops::Deref for Located<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Located<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Pair<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Pair<T> {
            type Value = Located<T>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a YAML node")
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, mut pair: A) -> Result<Self::Value, A::Error> {
                match (pair.next_element()?, pair.next_element()?) {
                    (Some(line), Some(value)) => Ok(Located { line, value }),
                    _ => Err(de::Error::invalid_length(0, &self)),
                }
            }
        }

        deserializer.deserialize_newtype_struct(LOCATED, Pair(PhantomData))
    }
}
