//! An error in a YAML file.

use std::fmt;

/// What is wrong, and on which line. Return one from a component's constructor to point at a key.
#[derive(Clone, Debug, PartialEq)]
pub struct Error {
    pub line: Option<usize>,
    pub message: String,
}

impl Error {
    pub fn at(line: usize, message: impl fmt::Display) -> Self {
        Self { line: Some(line), message: message.to_string() }
    }

    pub fn or_line(self, line: usize) -> Self {
        Self { line: self.line.or(Some(line)), ..self }
    }

    /// Adds a cause that is hard to see, if `text` has one on the error's line or the one before.
    pub fn with_hint(self, text: &str) -> Self {
        let last = self.line.unwrap_or(1);
        let hint = |(number, line): (usize, &str)| {
            let cause = match line.trim_start() {
                _ if line.contains('\u{A0}') => "has a no-break space; type a plain one",
                _ if line.contains('\0') => "is not UTF-8 or UTF-16 with a BOM; save the file as UTF-8",
                line if line.starts_with("```") => "is a Markdown fence; remove it",
                _ => return None,
            };
            Some(format!(" (line {number} {cause})"))
        };
        let hint = (1..=last).zip(text.lines()).skip(last.saturating_sub(2)).find_map(hint);
        Self { message: self.message + &hint.unwrap_or_default(), ..self }
    }

    pub fn in_file(&self, file: &str) -> anyhow::Error {
        match self.line {
            Some(line) => anyhow::anyhow!("{file}:{line}: {}", self.message),
            None => anyhow::anyhow!("{file}: {}", self.message),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
