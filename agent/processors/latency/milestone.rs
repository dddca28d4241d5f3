//! The moments at which lifecycles and their stages start and end.

use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::{self, Deserializer, IntoDeserializer, Visitor};

use crate::cel::{Expression, Input, Variables};
use crate::model::fields::FieldSet;
use crate::model::object::Object;
use crate::model::path::FieldPath;
use crate::model::time::Time;
use crate::settings::values::Names;
use crate::settings::yaml::{Error, Located};

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Moment {
    /// The object's `creationTimestamp`.
    Creation,
    /// When its deletion was asked for.
    Deletion,
    /// When it is gone.
    Removal,
}

/// Every test that is given must hold.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "MilestoneTests")]
pub struct Tests {
    /// The type of a condition that is True. Its `lastTransitionTime` is the time.
    condition: Option<String>,
    /// One or more values of `status.phase`.
    phase: Option<Names>,
    /// A field that holds the time, once it is set.
    timestamp: Option<FieldPath>,
    /// A CEL test.
    when: Option<Located<String>>,
    /// CEL for the time, in place of the above. Without any time, the event's arrival stands in.
    at: Option<Located<String>>,
}

#[derive(Clone, JsonSchema)]
#[schemars(untagged)]
pub enum MilestoneConfig {
    Moment(Moment),
    Tests(Box<Tests>),
    /// The first of these that has been reached.
    FirstOf(Vec<MilestoneConfig>),
}

impl<'de> Deserialize<'de> for MilestoneConfig {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct AnyForm;

        impl<'de> Visitor<'de> for AnyForm {
            type Value = MilestoneConfig;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("creation, deletion, removal, a map such as {condition: Ready}, or a list of those")
            }

            fn visit_str<E: de::Error>(self, word: &str) -> Result<Self::Value, E> {
                Moment::deserialize(word.into_deserializer()).map(MilestoneConfig::Moment)
            }

            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
                match Tests::deserialize(de::value::MapAccessDeserializer::new(map))? {
                    Tests { condition: None, phase: None, timestamp: None, when: None, .. } => {
                        Err(de::Error::custom("needs `condition`, `phase`, `timestamp` or `when`"))
                    }
                    tests => Ok(MilestoneConfig::Tests(tests.into())),
                }
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(de::value::SeqAccessDeserializer::new(list)).map(MilestoneConfig::FirstOf)
            }
        }

        deserializer.deserialize_any(AnyForm)
    }
}

enum Alternative {
    Moment(Moment),
    Tests { tests: Box<Tests>, when: Option<Expression>, at: Option<Expression> },
}

#[derive(Default)]
pub struct Milestone(Vec<Alternative>);

/// One sight of an object.
pub struct View<'a> {
    pub object: &'a Object,
    pub input: Input<'a>,
    /// A timestamp field that is older belongs to an earlier occurrence.
    pub not_before: Time,
}

/// A milestone has been reached, at this time if the object tells.
pub struct Reached(pub Option<Time>);

impl Milestone {
    /// One that is not configured is never reached.
    pub fn compile<'c>(
        configs: impl IntoIterator<Item = &'c MilestoneConfig>,
        variables: &Variables,
    ) -> Result<Self, Error> {
        let mut alternatives = Vec::new();
        for config in configs {
            match config {
                MilestoneConfig::Moment(moment) => alternatives.push(Alternative::Moment(*moment)),
                MilestoneConfig::Tests(tests) => alternatives.push(Alternative::Tests {
                    when: variables.optional(&tests.when)?,
                    at: variables.optional(&tests.at)?,
                    tests: tests.clone(),
                }),
                MilestoneConfig::FirstOf(all) => alternatives.extend(Self::compile(all.as_slice(), variables)?.0),
            }
        }
        Ok(Self(alternatives))
    }

    pub fn includes(&self, wanted: Moment) -> bool {
        self.0.iter().any(|alternative| matches!(alternative, Alternative::Moment(moment) if *moment == wanted))
    }

    pub fn select(&self, fields: &mut FieldSet) {
        for alternative in &self.0 {
            let Alternative::Tests { tests, when, at } = alternative else { continue };
            if tests.condition.is_some() {
                fields.add_dotted(&[
                    "status.conditions.type",
                    "status.conditions.status",
                    "status.conditions.lastTransitionTime",
                ]);
            }
            if tests.phase.is_some() {
                fields.add_dotted(&["status.phase"]);
            }
            tests.timestamp.iter().for_each(|path| path.select(fields));
            when.iter().chain(at).for_each(|expression| expression.select(fields));
        }
    }

    /// A CEL test that fails to evaluate, as on a field that is not there yet, does not hold.
    pub fn reached<'a>(&'a self, view: &View<'a>) -> Option<Reached> {
        self.0.iter().find_map(|alternative| alternative.reached(view))
    }
}

impl Alternative {
    fn reached<'a>(&'a self, View { object, input, not_before }: &View<'a>) -> Option<Reached> {
        let (tests, when, at) = match self {
            Self::Moment(Moment::Creation) => return Some(Reached(object.created())),
            Self::Moment(Moment::Deletion) => return Some(Reached(Some(object.deletion_requested()?))),
            Self::Moment(Moment::Removal) => return None,
            Self::Tests { tests, when, at } => (tests, when, at),
        };
        let mut time = None;
        if let Some(phases) = &tests.phase {
            phases.0.iter().find(|phase| *phase == object.status().get("phase").str())?;
        }
        if let Some(name) = &tests.condition {
            let condition = object.condition(name).filter(|condition| condition.get("status").truth() == Some(true))?;
            time = condition.get("lastTransitionTime").time();
        }
        if let Some(path) = &tests.timestamp {
            time = Some(path.read(object.root()).time().filter(|time| time >= not_before)?);
        }
        if when.as_ref().is_some_and(|when| when.test(input) != Ok(true)) {
            return None;
        }
        Some(Reached(at.as_ref().map_or(time, |at| at.evaluate(input).ok()?.as_time())))
    }
}
