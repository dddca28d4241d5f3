//! API resources, and the entries of a config that select them.

use serde::Deserialize;

use super::config::ResourceConfig;
use crate::model::kind::{Kind, glob_matches};
use crate::support::config::NameOr;
use crate::support::{embedded, yaml};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Resource {
    pub group: String,
    pub version: String,
    pub plural: String,
    pub kind: String,
    pub namespaced: bool,
    /// Short names, the singular and `all`.
    pub aliases: Vec<String>,
    /// Names that stand for several resources, such as Crossplane's `managed`.
    #[serde(skip)]
    pub categories: Vec<String>,
    /// Watched when a config names no resources.
    pub by_default: bool,
    #[serde(skip)]
    pub identity_hash: String,
}

impl Resource {
    /// What Kubernetes itself serves, as far as that must be known without a cluster.
    pub fn well_known() -> Vec<Resource> {
        yaml::from_bytes(embedded::file("kinds/resources.yaml").unwrap_or_default()).expect("a test reads this file")
    }

    pub fn core(plural: &str, kind: &str, namespaced: bool) -> Self {
        Self { version: "v1".into(), plural: plural.into(), kind: kind.into(), namespaced, ..Self::default() }
    }

    pub fn pods() -> Self {
        Self { aliases: vec!["po".into(), "all".into()], ..Self::core("pods", "Pod", true) }
    }

    pub fn is_pods(&self) -> bool {
        self.group.is_empty() && self.plural == "pods"
    }

    /// Whether a CRD could define it. The API server keeps the groups without a dot for itself.
    pub fn may_be_custom(&self) -> bool {
        self.group.contains('.')
            && !(self.group.ends_with(".k8s.io") && Self::well_known().iter().any(|known| known.group == self.group))
    }

    pub fn to_kind(&self) -> Kind {
        let (group, version, name) =
            (self.group.as_str().into(), self.version.as_str().into(), self.kind.as_str().into());
        Kind { group, version, name, namespaced: self.namespaced, ..Kind::default() }
    }

    pub fn path(&self, namespace: Option<&str>) -> String {
        let base = if self.group.is_empty() { "/api".to_owned() } else { format!("/apis/{}", self.group) };
        let namespace = namespace.map(|namespace| format!("/namespaces/{namespace}")).unwrap_or_default();
        let separator = if self.identity_hash.is_empty() { "" } else { ":" };
        format!("{base}/{}{namespace}/{}{separator}{}", self.version, self.plural, self.identity_hash)
    }

    fn is_called(&self, name: &str) -> bool {
        let mut other_names = self.aliases.iter().chain(&self.categories);
        self.plural == name || self.kind.eq_ignore_ascii_case(name) || other_names.any(|other| other == name)
    }
}

impl std::fmt::Display for Resource {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}{}", self.plural, if self.group.is_empty() { "" } else { "." }, self.group)
    }
}

#[derive(Clone, Debug)]
pub enum Naming {
    /// As kubectl takes it, in lower case, or a glob.
    Name(String),
    Full(Resource),
}

/// One entry under `resources`.
#[derive(Clone, Debug)]
pub struct Selection {
    pub naming: Naming,
    pub namespaces: Vec<String>,
    pub label_selector: String,
    pub field_selector: String,
    pub optional: bool,
    /// Its kcp identity hash is still to be looked up.
    pub lacks_identity: bool,
}

/// What may stand in an API path without escaping.
pub fn check_name(what: &str, name: &str) -> Result<(), String> {
    let is_valid = name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c));
    if is_valid { Ok(()) } else { Err(format!("`{name}` is not a valid {what}")) }
}

impl Selection {
    pub fn new(entry: NameOr<ResourceConfig>) -> Result<Self, String> {
        let config = match entry {
            NameOr::Name(name) => ResourceConfig { name: Some(name), ..ResourceConfig::default() },
            NameOr::Full(config) => config,
        };
        let ResourceConfig { mut namespaces, label_selector, field_selector, optional, .. } = config;
        namespaces.iter().try_for_each(|namespace| check_name("namespace", namespace))?;
        namespaces.sort();
        namespaces.dedup();
        let naming = match (config.name, config.group, config.version, config.plural, config.kind) {
            (Some(name), None, None, None, None) if config.identity_hash.is_none() => {
                check_name("resource name", &name.replace('*', "x"))
                    .map_err(|_| format!("`{name}` is not a resource name such as deployments.apps"))?;
                Naming::Name(name.to_lowercase())
            }
            (None, group, Some(version), Some(plural), Some(kind)) => {
                let (plural, hash) =
                    plural.split_once(':').unwrap_or((&plural, config.identity_hash.as_deref().unwrap_or_default()));
                let (group, namespaced) = (group.unwrap_or_default(), !namespaces.is_empty());
                [("version", version.as_str()), ("plural", plural), ("kind", &kind)]
                    .into_iter()
                    .try_for_each(|(what, name)| check_name(what, name))?;
                [("group", group.as_str()), ("identity hash", hash)]
                    .into_iter()
                    .filter(|(_, name)| !name.is_empty())
                    .try_for_each(|(what, name)| check_name(what, name))?;
                let (plural, identity_hash) = (plural.to_owned(), hash.to_owned());
                Naming::Full(Resource {
                    group,
                    version,
                    plural,
                    kind,
                    namespaced,
                    identity_hash,
                    ..Resource::default()
                })
            }
            _ => return Err("give a resource either `name`, or `group`, `version`, `plural` and `kind`".into()),
        };
        Ok(Self { naming, namespaces, label_selector, field_selector, optional, lacks_identity: false })
    }

    pub fn of(resource: Resource) -> Self {
        Self {
            naming: Naming::Full(resource),
            namespaces: Vec::new(),
            label_selector: String::new(),
            field_selector: String::new(),
            optional: false,
            lacks_identity: false,
        }
    }

    /// Whether it can stand for several resources, so that more may appear.
    pub fn is_open_ended(&self) -> bool {
        matches!(&self.naming, Naming::Name(name) if name.contains('*') || name == "all")
    }

    pub fn is_category_of(&self, resource: &Resource) -> bool {
        matches!(&self.naming, Naming::Name(name) if resource.categories.contains(name))
    }

    pub fn includes_pods(&self) -> bool {
        self.pick(&[Resource::pods()]).iter().any(Resource::is_pods)
    }

    pub fn is_just_pods(&self) -> bool {
        self.includes_pods() && !self.is_open_ended()
    }

    /// The resources that it names. In `catalog`, preferred groups and versions come first.
    pub fn pick(&self, catalog: &[Resource]) -> Vec<Resource> {
        let name = match &self.naming {
            Naming::Full(resource) => return vec![resource.clone()],
            Naming::Name(name) => name,
        };
        let (short, qualifier) =
            name.split_once('.').map_or((name.as_str(), None), |(short, rest)| (short, Some(rest)));
        let is_named = |resource: &&Resource| {
            let is_qualified = |qualifier: &str| {
                qualifier == resource.group
                    || qualifier.trim_end_matches('.')
                        == format!("{}.{}", resource.version, resource.group).trim_end_matches('.')
            };
            glob_matches(name, &resource.to_string())
                || (resource.is_called(short) && qualifier.is_none_or(is_qualified))
        };
        let mut picked: Vec<Resource> = Vec::new();
        for resource in catalog.iter().filter(is_named) {
            if picked.is_empty()
                || (self.is_open_ended() || self.is_category_of(resource))
                    && picked.iter().all(|other| (&other.group, &other.plural) != (&resource.group, &resource.plural))
            {
                picked.push(resource.clone());
            }
        }
        picked
    }

    /// The group and resource as far as the config tells them.
    pub fn group_and_resource(&self) -> (&str, &str) {
        match &self.naming {
            Naming::Full(resource) => (&resource.group, &resource.plural),
            Naming::Name(name) => name.split_once('.').map_or(("", name), |(resource, group)| (group, resource)),
        }
    }
}

impl std::fmt::Display for Selection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.naming {
            Naming::Name(name) => f.write_str(name),
            Naming::Full(resource) => resource.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_resolve_as_kubectl_resolves_them() {
        let mut catalog = Resource::well_known();
        let widget = |group: &str, version: &str| Resource {
            group: group.into(),
            version: version.into(),
            ..Resource::core("widgets", "Widget", true)
        };
        catalog.extend([widget("a.x.io", "v2"), widget("a.x.io", "v1"), widget("b.x.io", "v1")]);
        let paths = |name: &str| {
            let picked = Selection::new(NameOr::Name(name.into())).unwrap().pick(&catalog);
            picked.iter().map(|resource| resource.path(None)).collect::<Vec<_>>().join(" ")
        };
        for name in ["deploy", "Deployment", "deployments.apps", "deployment.v1.apps"] {
            assert_eq!(paths(name), "/apis/apps/v1/deployments");
        }
        assert_eq!(paths("pods.v1."), "/api/v1/pods");
        assert_eq!(paths("widgets.v1.a.x.io"), "/apis/a.x.io/v1/widgets");
        assert_eq!(paths("*.x.io"), "/apis/a.x.io/v2/widgets /apis/b.x.io/v1/widgets");
        assert_eq!(paths("pods.x.io"), "");
    }
}
