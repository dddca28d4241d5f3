//! Runs Argo CD's health scripts: Lua 5.1 with the object in `obj`.

mod budget;
mod dialect;
#[cfg(test)]
mod fuzz_tests;
mod library;
mod pattern;
mod sandbox;
#[cfg(test)]
mod tests;
mod tokens;

use std::cell::OnceCell;

use dialect::Translation;
use sandbox::Sandbox;

use super::finding::Finding;
use crate::model::object::Object;
use crate::model::time::Time;
use crate::model::verdict::Health;

pub struct Script {
    translation: Translation,
    /// Created on first use, since most scripts in an Argo CD tree are for kinds that the cluster lacks.
    sandbox: OnceCell<Result<Sandbox, String>>,
}

impl Script {
    /// An error comes with its line number within the script.
    pub fn compile(source: &str) -> Result<Self, (usize, String)> {
        let translation = dialect::translate(source)?;
        sandbox::check_syntax(&translation.source)?;
        Ok(Self { translation, sandbox: OnceCell::new() })
    }

    pub fn apply(&self, object: &Object, now: Time) -> (Result<Option<Finding>, String>, bool) {
        match self.sandbox.get_or_init(|| Sandbox::new(&self.translation)) {
            Ok(sandbox) => {
                let (answer, read_clock) = sandbox.run(&object.as_written(), now);
                (
                    answer.and_then(|answer| answer.map(|(status, message)| finding(&status, &message)).transpose()),
                    read_clock,
                )
            }
            Err(error) => (Err(error.clone()), false),
        }
    }
}

fn finding(status: &str, message: &str) -> Result<Finding, String> {
    // Argo CD's `Missing` (a resource that should exist does not) has no counterpart in `Health`.
    let health = if status == "Missing" {
        Some(Health::Degraded)
    } else {
        Health::ALL.into_iter().find(|health| health.name() == status)
    };
    health
        .map(|health| Finding::new(health, status, message))
        .ok_or_else(|| format!("the script returned the unknown status \"{status}\""))
}
