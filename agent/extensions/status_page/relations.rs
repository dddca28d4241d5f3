//! How objects belong together without an ownerReference, as `config/status/relations.yaml` declares.
//!
//! Each side of a relation reduces to a hash, and two objects are joined when their hashes are equal.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::Context;
use hashbrown::{HashMap, HashSet};
use serde::Deserialize;

use super::objects::Objects;
use crate::model::fields::FieldSet;
use crate::model::kind::{Kind, KindPattern};
use crate::model::object::Object;
use crate::model::path::FieldPath;
use crate::model::uid::Uid;
use crate::model::value::Value;
use crate::pipeline::table::{Entry, Slot};
use crate::settings::embedded;
use crate::settings::values::Names;
use crate::settings::yaml;

const FILE: &str = "status/relations.yaml";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    relations: Vec<Declared>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Declared {
    /// With `kind`, the objects that hold the field.
    #[serde(rename = "apiVersion")]
    api_version: String,
    kind: Names,
    /// The words on the attached object's node.
    label: String,
    /// Whether the attached object is drawn beside the other, and not below it.
    #[serde(default)]
    beside: bool,
    /// How the other side is found.
    join: Join,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
enum Join {
    /// The object is attached to the one in its namespace that `field` names by `kind` and `name`.
    Reference { field: FieldPath, default_kind: Option<String> },
    /// The object is attached to one of the given kinds that has the same value in `field`.
    SameValue {
        field: FieldPath,
        #[serde(rename = "apiVersion")]
        api_version: String,
        kind: Names,
        #[serde(default)]
        any_namespace: bool,
    },
    /// What `field` lists, each with an `id` of the form `namespace_name_group_kind`, is attached to the object.
    Inventory { field: FieldPath },
}

pub struct Relation {
    pub label: String,
    pub beside: bool,
    join: Join,
    holders: Vec<KindPattern>,
    /// The other side of a join by value.
    partners: Vec<KindPattern>,
}

pub fn builtin() -> anyhow::Result<Vec<Relation>> {
    let file: File = yaml::from_bytes(embedded::file(FILE).context(FILE)?).map_err(|error| error.in_file(FILE))?;
    let compile = |Declared { api_version, kind, label, beside, join }| {
        let partners = match &join {
            Join::SameValue { api_version, kind, .. } => kind.kind_patterns(api_version)?,
            _ => Vec::new(),
        };
        Ok(Relation { label, beside, join, holders: kind.kind_patterns(&api_version)?, partners })
    };
    file.relations.into_iter().map(compile).collect::<Result<_, String>>().map_err(anyhow::Error::msg).context(FILE)
}

fn any_matches(patterns: &[KindPattern], kind: &Kind) -> bool {
    patterns.iter().any(|pattern| pattern.matches(kind))
}

impl Relation {
    pub fn involves(&self, kind: &Kind) -> bool {
        any_matches(&self.holders, kind) || any_matches(&self.partners, kind)
    }

    pub fn select(&self, fields: &mut FieldSet) {
        let (Join::Reference { field, .. } | Join::SameValue { field, .. } | Join::Inventory { field }) = &self.join;
        field.select(fields);
    }

    fn ends(&self, kind: &Kind, object: &Object) -> Vec<(Role, Key)> {
        let (cluster, namespace) = (object.logical_cluster(), object.namespace());
        match &self.join {
            Join::Reference { field, default_kind } => {
                let target = field.read(object.root());
                let kind = Some(target.get("kind").str()).filter(|kind| !kind.is_empty()).or(default_kind.as_deref());
                let key = kind.map(|kind| name_key(cluster, namespace, None, kind, target.get("name").str()));
                key.map(|key| (Role::ChildOfNamed, key)).into_iter().collect()
            }
            Join::SameValue { field, any_namespace, .. } => {
                let role = if any_matches(&self.holders, kind) { Role::ChildByValue } else { Role::ParentByValue };
                let mut hasher = DefaultHasher::new();
                (cluster, if *any_namespace { "" } else { namespace }).hash(&mut hasher);
                let value = field.read(object.root());
                hash_sorted(value, &mut hasher);
                if value.is_null() { Vec::new() } else { vec![(role, hasher.finish())] }
            }
            Join::Inventory { field } => {
                let ids = field.read(object.root()).items().iter().map(|item| item.get("id").str());
                ids.filter_map(|id| Some((Role::ParentOfNamed, inventory_key(cluster, id)?))).collect()
            }
        }
    }
}

type Key = u64;

/// A reference gives no group: its `apiVersion` is optional, and often out of date.
fn name_key(cluster: &str, namespace: &str, group: Option<&str>, kind: &str, name: &str) -> Key {
    let mut hasher = DefaultHasher::new();
    (cluster, namespace, group, kind, name).hash(&mut hasher);
    hasher.finish()
}

fn inventory_key(cluster: &str, id: &str) -> Option<Key> {
    let (namespace, rest) = id.split_once('_')?;
    let (rest, kind) = rest.rsplit_once('_')?;
    let (name, group) = rest.rsplit_once('_')?;
    // That is how the colons of RBAC names are written.
    Some(name_key(cluster, namespace, Some(group), kind, &name.replace("__", ":")))
}

/// The same for two maps that differ only in the order of their keys.
fn hash_sorted(value: &Value, hasher: &mut impl Hasher) {
    if !value.is_map() {
        return value.hash_into(hasher);
    }
    let sorted: BTreeMap<_, _> = value.entries().iter().map(|(key, value)| (key, value)).collect();
    sorted.len().hash(hasher);
    for (key, value) in sorted {
        key.hash(hasher);
        hash_sorted(value, hasher);
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    ChildOfNamed,
    ParentOfNamed,
    ChildByValue,
    ParentByValue,
}

struct End {
    key: Key,
    relation: u16,
    role: Role,
}

/// For each attached object, what it is attached to, and how.
pub type Attachments<'r> = HashMap<Uid, (Uid, &'r Relation)>;

/// The ends of relations that live objects hold, by tap and slot.
#[derive(Default)]
pub struct Links(HashMap<(u32, Slot), Held>);

type Held = (Uid, Box<[End]>);

impl Links {
    pub fn update(&mut self, tap: u32, entry: &Entry, object: &Object, relations: &[Relation]) {
        let kind = &entry.scope().kind;
        let involved = (0..).zip(relations).filter(|(_, relation)| relation.involves(kind));
        let ends = involved.flat_map(|(index, relation)| {
            relation.ends(kind, object).into_iter().map(move |(role, key)| End { key, relation: index, role })
        });
        match ends.collect::<Box<[End]>>() {
            ends if ends.is_empty() => self.remove(tap, entry.slot),
            ends => drop(self.0.insert((tap, entry.slot), (entry.uid(), ends))),
        }
    }

    pub fn remove(&mut self, tap: u32, slot: Slot) {
        self.0.remove(&(tap, slot));
    }

    pub fn resolve<'r>(&self, objects: &Objects, relations: &'r [Relation]) -> Attachments<'r> {
        let ends = || self.0.values().flat_map(|(uid, ends)| ends.iter().map(move |end| (*uid, end)));
        let names = ends().filter(|(_, end)| matches!(end.role, Role::ChildOfNamed | Role::ParentOfNamed));
        let named = find_named(objects, &names.map(|(_, end)| end.key).collect());
        // Of several candidates the least wins, so that the graph is the same on every request.
        let mut by_value: HashMap<(u16, Key), Uid> = HashMap::new();
        for (uid, end) in ends().filter(|(_, end)| end.role == Role::ParentByValue) {
            by_value.entry((end.relation, end.key)).and_modify(|least| *least = uid.min(*least)).or_insert(uid);
        }
        let mut best: HashMap<Uid, (u16, Uid)> = HashMap::new();
        for (uid, end) in ends() {
            let pair = match end.role {
                Role::ChildOfNamed => named.get(&end.key).map(|parent| (uid, *parent)),
                Role::ParentOfNamed => named.get(&end.key).map(|child| (*child, uid)),
                Role::ChildByValue => by_value.get(&(end.relation, end.key)).map(|parent| (uid, *parent)),
                Role::ParentByValue => None,
            };
            // Flux's own Kustomization lists itself.
            if let Some((child, parent)) = pair.filter(|(child, parent)| child != parent)
                && objects.find(parent).is_some()
            {
                let offer = (end.relation, parent);
                best.entry(child).and_modify(|least| *least = offer.min(*least)).or_insert(offer);
            }
        }
        let attach = |(child, (index, parent))| Some((child, (parent, relations.get(usize::from(index))?)));
        best.into_iter().filter_map(attach).collect()
    }
}

fn find_named(objects: &Objects, wanted: &HashSet<Key>) -> HashMap<Key, Uid> {
    if wanted.is_empty() {
        return HashMap::new();
    }
    let keys = |entry: &Entry| {
        let (kind, name) = (&entry.scope().kind, entry.name());
        let key = |group| name_key(entry.logical_cluster(), entry.namespace(), group, &kind.name, &name);
        [key(None), key(Some(kind.group.as_str()))].into_iter().filter(|key| wanted.contains(key))
    };
    let found = objects.select(|entry| keys(entry).next().is_some());
    found.flat_map(|shown| keys(&shown.entry).map(move |key| (key, shown.uid()))).collect()
}
