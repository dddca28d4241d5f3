//! The relations besides ownership, as `config/kinds/relations.yaml` declares them.

use std::sync::LazyLock;

use anyhow::Context;
use serde::Deserialize;

use crate::model::kind::{Kind, KindPattern};
use crate::model::path::FieldPath;
use crate::settings::values::Names;
use crate::settings::{embedded, yaml};

const FILE: &str = "kinds/relations.yaml";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    relations: Vec<RelationConfig>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RelationConfig {
    name: String,
    /// With `kind`, the objects that hold the join's field.
    #[serde(rename = "apiVersion")]
    api_version: String,
    kind: Names,
    label: String,
    #[serde(default)]
    beside: bool,
    join: Join,
}

/// How the object that holds `field` finds the other side.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
pub(super) enum Join {
    /// Its parent is the object in its namespace that `field` names by `kind` and `name`.
    Reference { field: FieldPath, default_kind: Option<String> },
    /// Its parent is an object of the given kinds, in its namespace, with the same value in `field`.
    SameValue {
        field: FieldPath,
        #[serde(rename = "apiVersion")]
        api_version: String,
        kind: Names,
        /// The value is a unique id, so the parent may be in any namespace.
        #[serde(default)]
        unique: bool,
    },
    /// Its children are what `field` lists, each with an `id` of the form `namespace_name_group_kind`.
    Inventory { field: FieldPath },
}

pub struct Relation {
    /// Its place in the file. An earlier relation takes precedence.
    pub position: u8,
    /// What lifecycles call it. Declarations may share a name.
    pub name: String,
    /// What the child is to its parent, for people, such as `scales`.
    pub label: String,
    /// The child acts on its parent, as an autoscaler does, and is no part of it.
    pub beside: bool,
    pub(super) join: Join,
    holders: Vec<KindPattern>,
    /// The parents of a [`Join::SameValue`].
    partners: Vec<KindPattern>,
}

impl Relation {
    pub fn all() -> &'static [Relation] {
        static ALL: LazyLock<Vec<Relation>> = LazyLock::new(|| load().expect("a test loads the built-in relations"));
        &ALL
    }

    pub(super) fn is_held_by(&self, kind: &Kind) -> bool {
        self.holders.iter().any(|pattern| pattern.matches(kind))
    }

    pub(super) fn has_partner(&self, kind: &Kind) -> bool {
        self.partners.iter().any(|pattern| pattern.matches(kind))
    }

    pub(super) fn field(&self) -> &FieldPath {
        let (Join::Reference { field, .. } | Join::SameValue { field, .. } | Join::Inventory { field }) = &self.join;
        field
    }
}

fn load() -> anyhow::Result<Vec<Relation>> {
    let file: File = yaml::from_bytes(embedded::file(FILE).context(FILE)?).map_err(|error| error.in_file(FILE))?;
    let compile = |(position, RelationConfig { name, api_version, kind, label, beside, join })| {
        let partners = match &join {
            Join::SameValue { api_version, kind, .. } => kind.kind_patterns(api_version)?,
            _ => Vec::new(),
        };
        Ok(Relation { position, name, label, beside, join, holders: kind.kind_patterns(&api_version)?, partners })
    };
    (0..).zip(file.relations).map(compile).collect::<Result<_, String>>().map_err(anyhow::Error::msg).context(FILE)
}
