//! Compiles the CEL of a config or rule file, with errors that name their line.

use indexmap::IndexMap;

use super::compile::{self, Expression};
use super::template::Template;
use crate::settings::yaml::{Error, Located};

/// Named expressions that later ones can use.
#[derive(Default)]
pub struct Variables(Vec<(String, Expression)>);

impl Variables {
    /// Each may use those before it.
    pub fn compile(sources: &IndexMap<String, Located<String>>) -> Result<Self, Error> {
        let mut variables = Self::default();
        for (name, source) in sources {
            variables.0.push((name.clone(), variables.expression(source)?));
        }
        Ok(variables)
    }

    pub fn all(&self) -> &[(String, Expression)] {
        &self.0
    }

    /// Refuses bad syntax, unknown functions and bad regular expressions.
    pub fn expression(&self, source: &Located<String>) -> Result<Expression, Error> {
        compile::compile(source, &self.0).map_err(|message| source.error(message))
    }

    pub fn optional(&self, source: &Option<Located<String>>) -> Result<Option<Expression>, Error> {
        source.as_ref().map(|source| self.expression(source)).transpose()
    }

    pub fn template(&self, source: &Located<String>) -> Result<Template, Error> {
        Template::compile(source, &self.0).map_err(|message| source.error(message))
    }
}
