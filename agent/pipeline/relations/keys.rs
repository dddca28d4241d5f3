//! Turns an object into its join keys, and selects the fields that this takes.
//!
//! A key has the form of a UID: it is the owner's UID, a shared id, or a hash of a name or of a value.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::declarations::{Join, Relation};
use crate::model::display::suggest;
use crate::model::fields::FieldSet;
use crate::model::kind::Kind;
use crate::model::object::Object;
use crate::model::uid::Uid;
use crate::model::value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    Parent,
    Child,
}

/// An object's part in one relation. It joins the objects on the other side that have the same `key`.
pub struct JoinKey {
    /// `None` for ownership.
    pub relation: Option<&'static Relation>,
    pub side: Side,
    pub key: Uid,
}

/// Adds the fields that [`declared`] reads from a kind.
pub fn select(kind: &Kind, fields: &mut FieldSet) {
    let involved = Relation::all().iter().filter(|relation| relation.is_held_by(kind) || relation.has_partner(kind));
    involved.for_each(|relation| relation.field().select(fields));
}

/// The keys of every declared relation. A pod that has an owner has none.
pub fn declared(kind: &Kind, object: &Object) -> impl Iterator<Item = JoinKey> {
    let sides = Relation::all().iter().flat_map(|relation| [(relation, Side::Parent), (relation, Side::Child)]);
    sides.flat_map(|(relation, side)| {
        let keys = relation_keys(relation, side, kind, object);
        keys.into_iter().map(move |key| JoinKey { relation: Some(relation), side, key })
    })
}

/// The keys of ownership. Every object has some, so a reader that only looks upwards asks the table instead.
pub fn ownership(object: &Object) -> impl Iterator<Item = JoinKey> {
    let key = |side| Some(JoinKey { relation: None, side, key: owner_key(side, object)? });
    [Side::Parent, Side::Child].into_iter().filter_map(key)
}

/// One way to join, for a reader that follows a single key per object.
pub enum JoinBy {
    Owner,
    /// The value of the first of these labels that the object has.
    Labels(Vec<String>),
    /// The declarations that share a name.
    Relation(Vec<&'static Relation>),
}

impl JoinBy {
    /// An inventory is not on offer, since it gives its parent a key for each child.
    pub fn relation(name: &str) -> Result<Self, String> {
        let usable = || Relation::all().iter().filter(|relation| !matches!(relation.join, Join::Inventory { .. }));
        let found: Vec<_> = usable().filter(|relation| relation.name == name).collect();
        if found.is_empty() {
            let names: BTreeSet<_> = usable().map(|relation| relation.name.as_str()).collect();
            return Err(format!("there is no relation `{name}` to join by{}", suggest(name, names)));
        }
        Ok(Self::Relation(found))
    }

    pub fn select(&self, fields: &mut FieldSet) {
        match self {
            Self::Owner => {}
            Self::Labels(labels) => labels.iter().for_each(|label| fields.add(["metadata", "labels", label])),
            Self::Relation(relations) => relations.iter().for_each(|relation| relation.field().select(fields)),
        }
    }

    pub fn key(&self, side: Side, kind: &Kind, object: &Object) -> Option<Uid> {
        match self {
            Self::Owner => owner_key(side, object),
            Self::Labels(labels) => labels.iter().find_map(|label| id_key(object.metadata().get("labels").get(label))),
            Self::Relation(all) => all.iter().find_map(|relation| relation_keys(relation, side, kind, object).pop()),
        }
    }
}

fn owner_key(side: Side, object: &Object) -> Option<Uid> {
    match side {
        Side::Parent => Some(object.uid()),
        Side::Child => object.owner().map(|owner| owner.uid),
    }
}

fn relation_keys(relation: &Relation, side: Side, kind: &Kind, object: &Object) -> Vec<Uid> {
    let (cluster, namespace) = (object.logical_cluster(), object.namespace());
    let value = || relation.field().read(object.root());
    let own_name =
        |group| can_be_named(kind, object).then(|| hash(&[cluster, namespace, group, &kind.name, object.name()]));
    let key = match (&relation.join, side) {
        // A reference is matched without its group: its `apiVersion` is optional, and often out of date.
        (Join::Reference { .. }, Side::Parent) => own_name(""),
        (Join::Reference { default_kind, .. }, Side::Child) if relation.is_held_by(kind) => {
            let kind = Some(value().get("kind").str()).filter(|kind| !kind.is_empty()).or(default_kind.as_deref());
            kind.map(|kind| hash(&[cluster, namespace, "", kind, value().get("name").str()]))
        }
        (Join::Inventory { .. }, Side::Child) => own_name(&kind.group),
        (Join::Inventory { .. }, Side::Parent) if relation.is_held_by(kind) => {
            return value().items().iter().filter_map(|item| inventory_key(cluster, item.get("id").str())).collect();
        }
        (Join::SameValue { unique, .. }, Side::Parent) if relation.has_partner(kind) => {
            value_key(value(), *unique, object)
        }
        (Join::SameValue { unique, .. }, Side::Child) if relation.is_held_by(kind) => {
            value_key(value(), *unique, object)
        }
        _ => None,
    };
    key.into_iter().collect()
}

/// Events and controllers' pods are most of a cluster, and no manifest refers to one by name.
fn can_be_named(kind: &Kind, object: &Object) -> bool {
    let has_owner = || !object.metadata().get("ownerReferences").items().is_empty();
    !(kind.is_event() || (kind.group.is_empty() && kind.name == "Pod" && has_owner()))
}

fn hash(parts: &[&str]) -> Uid {
    Uid::new(&parts.join("\0"))
}

fn inventory_key(cluster: &str, id: &str) -> Option<Uid> {
    let (namespace, rest) = id.split_once('_')?;
    let (rest, kind) = rest.rsplit_once('_')?;
    let (name, group) = rest.rsplit_once('_')?;
    // An inventory writes the colons of RBAC names as two underscores.
    Some(hash(&[cluster, namespace, group, kind, &name.replace("__", ":")]))
}

/// An id is its own key, so a user's join by a label meets a declared relation on the same label.
fn id_key(value: &Value) -> Option<Uid> {
    Some(value.str()).filter(|id| !id.is_empty()).map(Uid::new)
}

fn value_key(value: &Value, is_unique: bool, object: &Object) -> Option<Uid> {
    if is_unique || value.is_null() {
        return id_key(value);
    }
    let mut hasher = DefaultHasher::new();
    hash_sorted(value, &mut hasher);
    Some(hash(&[object.logical_cluster(), object.namespace(), &hasher.finish().to_string()]))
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
