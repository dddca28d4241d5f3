//! The entries of a config that select resources.

use schemars::JsonSchema;
use serde::Deserialize;

use super::resource::{Resource, check_name};
use super::target::Target;
use crate::model::kind::glob_matches;
use crate::settings::values::NameOr;

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ResourceConfig {
    /// A name such as `deploy`, `deployments.apps` or `deployments.v1.apps`, or a glob such as `*.fluxcd.io`.
    pub name: Option<String>,
    /// With `version`, `plural` and `kind`, names a resource without discovery. Empty for the core group.
    pub group: Option<String>,
    /// The API version, without the group.
    pub version: Option<String>,
    /// The resource's name in API paths.
    pub plural: Option<String>,
    /// The kind of its objects.
    pub kind: Option<String>,
    /// kcp's identity hash of the APIExport that serves it. If given but empty, it is read from the shard under `/clusters/*`.
    pub identity_hash: Option<String>,
    /// Only these namespaces, each with a watch of its own. By default all of them.
    pub namespaces: Vec<String>,
    /// A label selector, which the API server applies.
    pub label_selector: String,
    /// A field selector, which the API server applies.
    pub field_selector: String,
    /// Whether the cluster may lack this resource without a warning or a `kubevitals.watch.up` of 0.
    pub optional: bool,
}

#[derive(Clone, Debug)]
pub enum Naming {
    /// A name as kubectl accepts it, in lower case, or a glob.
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

    /// Whether the name can match several resources, so that new ones may appear later.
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

    /// The resources that this entry names. `catalog` must have preferred groups and versions first.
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

    /// The watches that this entry needs for one of its resources. `field_selector` is added to the entry's own.
    pub fn targets(&self, resource: &Resource, field_selector: &str) -> Vec<Target> {
        let target = |namespace| Target {
            resource: resource.clone(),
            namespace,
            label_selector: self.label_selector.clone(),
            field_selector: [&self.field_selector, field_selector].join(",").trim_matches(',').to_owned(),
        };
        match self.namespaces.as_slice() {
            [_, ..] if resource.namespaced => self.namespaces.iter().cloned().map(Some).map(target).collect(),
            _ => vec![target(None)],
        }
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
