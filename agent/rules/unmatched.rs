//! Finds the likely mistake in a rule that matches no kind.

use super::spelling::{resembles_group, resembles_kind};
use crate::model::kind::{Kind, KindPattern, glob_matches, is_version};
use crate::settings::embedded;
use crate::settings::yaml::{self, Node};

/// Once served Deployments, Ingresses and other kinds that now have another group.
const RETIRED_GROUP: &str = "extensions";

/// Kinds that are known to exist. The list is complete only for the core group.
pub struct Catalogue {
    kubernetes: Vec<KindPattern>,
    with_builtin_rules: Vec<KindPattern>,
}

impl Catalogue {
    pub fn new<'a>(builtin: impl Iterator<Item = &'a KindPattern>) -> Self {
        let resources = yaml::single_document(embedded::file("kinds/resources.yaml").unwrap_or_default());
        let pattern = |resource: &Node| {
            let field = |key| resource.get(key).and_then(Node::text).unwrap_or_default();
            KindPattern::any_version(field("group"), field("kind"))
        };
        Self {
            kubernetes: resources.unwrap_or_default().items().iter().map(pattern).collect(),
            with_builtin_rules: builtin.filter(|pattern| !pattern.name().contains('*')).cloned().collect(),
        }
    }

    fn all(&self) -> impl Iterator<Item = &KindPattern> + Clone {
        self.kubernetes.iter().chain(&self.with_builtin_rules)
    }

    /// What is wrong with `written`, which matches none of the kinds `at_hand`. `None` if it may well be right.
    pub fn advise(&self, written: &KindPattern, at_hand: &[Kind]) -> Option<String> {
        let (group, version, name) = (written.group(), written.version(), written.name());
        if group.is_empty() && !version.contains('*') && !is_version(version) {
            return Some(format!(
                "`{version}` is not a version, so the rule matches no kind; did you mean `{version}/*`?"
            ));
        }
        let at_hand: Vec<_> = at_hand.iter().map(|kind| KindPattern::any_version(&kind.group, &kind.name)).collect();
        let mut real = at_hand.iter().chain(self.all());
        let shares_group = |real: &KindPattern| glob_matches(group, real.group()) || glob_matches(real.group(), group);
        let shares_name = |real: &KindPattern| glob_matches(name, real.name());
        if real.clone().any(|real| shares_group(real) && shares_name(real)) {
            return None;
        }
        // With a wildcard group, `Endpoint` may be a real kind somewhere, and not a typo for `Endpoints`.
        let may_be_elsewhere =
            |real: &KindPattern| group.contains('*') && real.name().len() > name.len() && real.name().starts_with(name);
        let has_like_name = |real: &KindPattern| !name.contains('*') && resembles_kind(name, real.name());
        let subject = format!("the rule for `{}` matches no kind", describe(written));
        if let Some(real) =
            real.clone().find(|real| shares_group(real) && has_like_name(real) && !may_be_elsewhere(real))
        {
            return Some(format!("{subject}; did you mean `{}`?", real.name()));
        }
        let is_misplaced = |real: &KindPattern| {
            if group.contains('*') || group == RETIRED_GROUP {
                false
            } else if group.contains('.') {
                (shares_name(real) && resembles_group(group, real.group()))
                    || (name == real.name() && self.is_of_kubernetes(group) && self.kubernetes.contains(real))
            } else {
                // A group without a dot can't be a CRD's, so a known kind of a similar name is probably meant.
                has_like_name(real) || (shares_name(real) && resembles_group(group, real.group()))
            }
        };
        let exact = real.clone().find(|real| real.name() == name && is_misplaced(real));
        if let Some(real) = exact.or_else(|| real.find(|real| is_misplaced(real))) {
            let meant = KindPattern::any_version(real.group(), if name.contains('*') { name } else { real.name() });
            return Some(format!("{subject}; did you mean `{}`?", describe(&meant)));
        }
        group.is_empty().then(|| format!("{subject} of the core group; name the kind's own group"))
    }

    fn is_of_kubernetes(&self, group: &str) -> bool {
        self.kubernetes.iter().any(|known| known.group() == group)
    }
}

/// Writes core kinds as `v1 Pod`, since their group has no name.
fn describe(pattern: &KindPattern) -> String {
    if pattern.group().is_empty() { format!("v1 {}", pattern.name()) } else { pattern.to_string() }
}
