//! `kubevitals rules`

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use super::outcome::{Failure, Outcome, print, print_warning, refuse};
use crate::model::display::{printable, table};
use crate::model::kind::Kind;
use crate::rules::{Rule, RuleSet, Sources};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the rules in force, in order of precedence
    List {
        /// Files or folders of your own rules
        #[arg(value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
    /// Run the cases inside rule files; exits 1 if one fails
    Test {
        /// Files or folders of rules; without any, the built-in rules are tested
        #[arg(value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
}

pub fn run(command: &Command) -> Outcome {
    let (Command::List { paths } | Command::Test { paths }) = command;
    let set = load(paths)?;
    warn(&set, []);
    let user = set.user_rules().cloned();
    match command {
        Command::List { .. } => list(user.chain(set.builtin_rules())),
        Command::Test { .. } if paths.is_empty() => test(&set, set.builtin_rules()),
        Command::Test { .. } => test(&set, user),
    }
}

/// Fails on a broken Lua script, which a running agent would only skip.
pub(super) fn load(paths: &[PathBuf]) -> Result<RuleSet, Failure> {
    let loaded = RuleSet::load(&Sources(paths.to_vec()), &[]);
    match &loaded {
        Ok(set) => refuse(set.broken_scripts().iter().map(|script| script.error.clone()))?,
        Err(errors) => refuse(errors.0.clone())?,
    }
    Ok(loaded.map_err(anyhow::Error::new)?)
}

/// Warns of rules that seem to match nothing by mistake. `kinds` are those of the objects being judged.
pub(super) fn warn<'a>(set: &RuleSet, kinds: impl IntoIterator<Item = &'a Kind>) {
    let distinct: BTreeMap<_, _> = kinds
        .into_iter()
        .map(|kind| ((kind.group.as_str(), kind.version.as_str(), kind.name.as_str()), kind))
        .collect();
    let kinds: Vec<_> = distinct.into_values().cloned().collect();
    set.warnings(&kinds).iter().for_each(|warning| print_warning(&warning.to_string()));
    for kind in &kinds {
        let is_unused = |rule: &&Rule| !kinds.iter().any(|kind| rule.pattern.matches(kind));
        if let Some(Rule { origin, pattern, .. }) = set.only_for_other_version(kind).filter(is_unused) {
            print_warning(&format!(
                "{origin}: the rule for `{pattern}` does not apply to {} at version {}; use a `*` version",
                kind.name, kind.version
            ));
        }
    }
}

fn list(rules: impl Iterator<Item = Rule>) -> Outcome {
    let mut rows = vec![["APIVERSION", "KIND", "FORMAT", "CASES", "SOURCE"].map(str::to_owned).to_vec()];
    rows.extend(rules.map(|Rule { pattern, format, cases, origin, .. }| {
        vec![
            pattern.api_version(),
            pattern.name().to_owned(),
            format.name().to_owned(),
            cases.len().to_string(),
            origin,
        ]
    }));
    print(&table(&rows))?;
    Ok(ExitCode::SUCCESS)
}

fn test(set: &RuleSet, rules: impl Iterator<Item = Rule>) -> Outcome {
    let (mut passed, mut failed) = (0, 0);
    for (title, outcome) in rules.flat_map(|rule| set.run_cases(&rule)) {
        match outcome {
            Ok(()) => passed += 1,
            Err(difference) => {
                failed += 1;
                print(&format!("FAIL {}\n", printable(&format!("{title}: {difference}"))))?;
            }
        }
    }
    let hint = if passed + failed == 0 { "; add cases to a rule under `tests`" } else { "" };
    print(&format!("{passed} passed, {failed} failed{hint}\n"))?;
    Ok(ExitCode::from(u8::from(failed > 0)))
}
