//! Which lifecycles apply to a kind: the user's, then the built-in ones.

use std::cell::OnceCell;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use anyhow::Context;
use serde::Deserialize;

use super::lifecycle::{Lifecycle, LifecycleConfig};
use crate::model::kind::{Kind, KindPattern};
use crate::pipeline::component::Setup;
use crate::settings::embedded;
use crate::settings::values::NameOr;
use crate::settings::yaml::{self, Error, Located};

/// Each lifecycle takes one bit of a `u16` per object.
const MAX_PER_KIND: usize = u16::BITS as usize;
const MAX_USERS_PER_KIND: usize = 6;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LifecycleFile {
    lifecycles: Vec<Located<LifecycleConfig>>,
}

struct Definition {
    patterns: Vec<KindPattern>,
    config: Located<LifecycleConfig>,
    /// A built-in one is compiled when a kind first needs it.
    compiled: OnceCell<Rc<Lifecycle>>,
}

pub struct Catalog {
    definitions: Vec<Definition>,
    timeout: Duration,
}

impl Catalog {
    pub fn load(
        entries: Vec<Located<NameOr<LifecycleConfig>>>,
        timeout: Duration,
        setup: &Setup,
    ) -> anyhow::Result<Self> {
        let mut catalog = Self { definitions: Vec::new(), timeout };
        for Located { line, value } in entries {
            match value {
                NameOr::Full(value) => catalog.add(Located { line, value }, true)?,
                NameOr::Name(path) => {
                    let bytes = std::fs::read(setup.input_path(Path::new(&path)))
                        .with_context(|| format!("cannot read {path}"));
                    let added =
                        bytes.and_then(|bytes| catalog.add_file(&bytes, true).map_err(|error| error.in_file(&path)));
                    added.map_err(|error| Error::at(line, format!("{error:#}")))?;
                }
            }
        }
        for (path, bytes) in embedded::yaml_files("lifecycles") {
            catalog.add_file(bytes, false).map_err(|error| error.in_file(path))?;
        }
        Ok(catalog)
    }

    fn add_file(&mut self, bytes: &[u8], is_users: bool) -> Result<(), Error> {
        yaml::from_bytes::<LifecycleFile>(bytes)?
            .lifecycles
            .into_iter()
            .try_for_each(|config| self.add(config, is_users))
    }

    fn add(&mut self, config: Located<LifecycleConfig>, is_users: bool) -> Result<(), Error> {
        let (patterns, compiled) = (config.patterns().map_err(|message| config.error(message))?, OnceCell::new());
        if is_users && !config.disabled {
            let lifecycle = Lifecycle::compile(&config, self.timeout)?;
            compiled.get_or_init(|| Rc::new(lifecycle));
        }
        let shares_a_kind = |other: &&Definition| other.patterns.iter().any(|pattern| patterns.contains(pattern));
        let siblings: Vec<_> = self.definitions.iter().filter(|_| is_users).filter(shares_a_kind).collect();
        if siblings.iter().any(|other| other.config.name == config.name) {
            return Err(config.error(format!("the lifecycle `{}` is defined twice for one kind", config.name)));
        }
        if siblings.len() >= MAX_USERS_PER_KIND {
            return Err(config.error(format!("a kind can have at most {MAX_USERS_PER_KIND} lifecycles of your own")));
        }
        self.definitions.push(Definition { patterns, config, compiled });
        Ok(())
    }

    fn compiled(&self, definition: &Definition) -> Rc<Lifecycle> {
        let compile =
            || Lifecycle::compile(&definition.config, self.timeout).expect("a test compiles every built-in lifecycle");
        definition.compiled.get_or_init(|| Rc::new(compile())).clone()
    }

    fn matching(&self, matches: impl Fn(&KindPattern) -> bool) -> impl Iterator<Item = &Definition> {
        let mut names = std::collections::BTreeSet::new();
        let all = self.definitions.iter().filter(move |definition| definition.patterns.iter().any(&matches));
        all.filter(move |definition| names.insert(&definition.config.name) && !definition.config.disabled)
    }

    pub fn for_kind(&self, kind: &Kind) -> Rc<[Rc<Lifecycle>]> {
        self.matching(|pattern| pattern.matches(kind))
            .take(MAX_PER_KIND)
            .map(|definition| self.compiled(definition))
            .collect()
    }

    /// The name of the lifecycle that the objects of an owner join. An ownerReference is read without its group.
    pub fn parent_name(&self, owner_kind: &str) -> Option<&str> {
        let mut definitions = self.matching(|pattern| pattern.name() == owner_kind);
        definitions
            .find(|definition| definition.config.takes_children())
            .map(|definition| definition.config.name.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_builtin_lifecycle_compiles() {
        for (path, bytes) in embedded::yaml_files("lifecycles") {
            let mut catalog = Catalog { definitions: Vec::new(), timeout: Duration::ZERO };
            assert_eq!(catalog.add_file(bytes, true), Ok(()), "{path}");
        }
    }
}
