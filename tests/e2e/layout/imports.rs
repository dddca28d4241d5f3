//! Which file imports which, and the imports that break the layout.

use std::collections::{BTreeMap, BTreeSet};

use super::source::{Path, Source};

/// From the top. The folders of one layer don't import each other.
const LAYERS: &[&[&str]] = &[
    &["cli"],
    &["service"],
    COMPONENTS,
    &["rules"],
    &["pipeline"],
    &["series"],
    &["cluster"],
    &["exposition"],
    &["otlp", "cel", "net", "spool"],
    &["settings"],
    &["model"],
];

/// Each folder in these is a component, and so is each file with a `build` function. Other files are shared code.
const COMPONENTS: &[&str] = &["receivers", "processors", "exporters", "extensions"];

/// Every module that `main.rs` leads to, by its path.
struct Crate(BTreeMap<Path, Source>);

fn child(module: &[String], name: &str) -> Path {
    [module, &[name.to_owned()]].concat()
}

impl Crate {
    fn load(&mut self, module: Path, read: &dyn Fn(&str) -> Option<String>) {
        let stem = if module.is_empty() { "main".to_owned() } else { module.join("/") };
        let text = read(&format!("{stem}.rs")).or_else(|| read(&format!("{stem}/mod.rs")));
        let source = Source::read(&text.unwrap_or_else(|| panic!("{stem} has no file")));
        source.children.iter().for_each(|name| self.load(child(&module, name), read));
        self.0.insert(module, source);
    }

    /// The module that defines what `path` names in `module`, through any re-exports. `None` for another crate's.
    fn resolve(&self, module: &[String], path: &[String]) -> Option<Path> {
        let (mut at, mut is_ours) = (module.to_vec(), false);
        for name in path {
            let source = &self.0[&at];
            // In `use quote::quote`, the first name is not the one that is being brought in.
            let imported = source.paths.iter().find(|(path, given)| given.as_ref() == Some(name) && path[0] != *name);
            at = match (name.as_str(), imported) {
                ("crate", _) => Vec::new(),
                ("self", _) => at,
                ("super", _) => at[..at.len().saturating_sub(1)].to_vec(),
                _ if source.children.contains(name) => child(&at, name),
                (_, Some((original, _))) => {
                    let origin = self.resolve(&at, original)?;
                    if origin.last() != original.last() {
                        return Some(origin);
                    }
                    origin
                }
                _ => break,
            };
            is_ours = true;
        }
        is_ours.then_some(at)
    }

    fn is_component(&self, module: &[String]) -> bool {
        let source = &self.0[module];
        COMPONENTS.contains(&module[0].as_str())
            && (!source.children.is_empty() || source.functions.iter().any(|name| name == "build"))
    }
}

/// The files and subfolders of one folder, each with those that it imports.
type Graph = BTreeMap<String, BTreeSet<String>>;

/// The shortest way from `start` back to it.
fn cycle<'g>(graph: &'g Graph, start: &'g str) -> Option<Vec<&'g str>> {
    let (mut ways, mut seen) = (std::collections::VecDeque::from([vec![start]]), BTreeSet::new());
    while let Some(way) = ways.pop_front() {
        // Only later names are visited, so that a cycle is reported once, from its first name.
        for next in graph.get(way[way.len() - 1]).into_iter().flatten().filter(|next| next.as_str() >= start) {
            let longer = [&way[..], &[next]].concat();
            if next == start {
                return Some(longer);
            }
            ways.extend(seen.insert(next).then_some(longer));
        }
    }
    None
}

/// `read` gives the text of a file below the crate's root.
pub fn violations(read: &dyn Fn(&str) -> Option<String>) -> Vec<String> {
    let mut modules = Crate(BTreeMap::new());
    modules.load(Vec::new(), read);
    let layer = |folder: &str| LAYERS.iter().position(|layer| layer.contains(&folder));
    let (mut found, mut folders) = (BTreeSet::new(), BTreeMap::<String, Graph>::new());
    for (from, source) in modules.0.iter().filter(|(module, _)| !module.is_empty()) {
        if layer(&from[0]).is_none() {
            found.insert(format!("{} is in no layer", from[0]));
        }
        for to in source.paths.iter().filter_map(|(path, _)| modules.resolve(from, path)).filter(|to| to != from) {
            let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
            let import = format!("{} imports {}", from.join("/"), to.first().map_or("main".into(), |_| to.join("/")));
            if shared == 0 {
                if to.first().and_then(|folder| layer(folder)) <= layer(&from[0]) {
                    found.insert(format!("{import}, which is not in a lower layer"));
                }
                continue;
            }
            if shared == 1 && from.len() > 1 && to.len() > 1 && modules.is_component(&to[..2]) {
                found.insert(format!("{import}, which belongs to another component"));
            }
            let [importer, imported] =
                [from, &to].map(|module| module.get(shared).map_or("mod", String::as_str).to_owned());
            folders.entry(from[..shared].join("/")).or_default().entry(importer).or_default().insert(imported);
        }
    }
    for (folder, graph) in &folders {
        let cycles = graph.keys().filter_map(|start| cycle(graph, start));
        found.extend(cycles.map(|cycle| format!("{folder} has the cycle {}", cycle.join(" -> "))));
    }
    found.into_iter().collect()
}

/// The violations in a small crate, with these files added or replaced.
fn violations_with(changed: &[(&str, &str)]) -> Vec<String> {
    let files = [
        ("main.rs", "mod cel; mod model; mod net; mod processors;"),
        ("cel.rs", "use crate::model::a::A;"),
        ("net.rs", ""),
        ("model/mod.rs", "pub mod a; mod b; mod c; pub use c::C;"),
        ("model/a.rs", "use super::b::B;"),
        ("model/b.rs", "use super::C;"),
        ("model/c.rs", "use std::fmt;"),
        ("processors/mod.rs", "pub mod batch; pub mod health; mod shared;"),
        ("processors/batch.rs", "use super::shared::S; pub fn build() {}"),
        ("processors/shared.rs", ""),
        ("processors/health/mod.rs", "mod inner; use inner::I;"),
        ("processors/health/inner.rs", "use crate::processors::shared::S;"),
    ];
    violations(&|name| changed.iter().chain(&files).find(|(file, _)| *file == name).map(|(_, text)| text.to_string()))
}

#[test]
fn the_checker_finds_each_kind_of_violation() {
    let sibling = "processors/health/inner imports processors/batch, which belongs to another component";
    for (file, text, expected) in [
        ("net.rs", "use crate::cel::X;", "net imports cel, which is not in a lower layer"),
        ("model/c.rs", "use crate::{net::{self as n, X}};", "model/c imports net, which is not in a lower layer"),
        (
            "model/c.rs",
            "fn f<'a>(_: &'a u8) { ('\"', super::super::net::f()) }",
            "model/c imports net, which is not in a lower layer",
        ),
        (
            "model/c.rs",
            "#[cfg(test)] use x::{y}; use crate::net::*;",
            "model/c imports net, which is not in a lower layer",
        ),
        ("processors/health/inner.rs", "use crate::processors::batch::B;", sibling),
        ("processors/health/inner.rs", "fn f() { super::super::batch::f() }", sibling),
        ("processors/health/inner.rs", "use super::Config;", "processors/health has the cycle inner -> mod -> inner"),
        (
            "processors/shared.rs",
            "use super::health::H;",
            "processors/shared imports processors/health, which belongs to another component",
        ),
        ("model/c.rs", "use super::{a::A,};", "model has the cycle a -> b -> c -> a"),
        ("model/c.rs", "use crate::model; fn f() { model::b::f() }", "model has the cycle b -> c -> b"),
    ] {
        let found = violations_with(&[(file, text)]);
        assert!(found.iter().any(|violation| violation == expected), "{text}: {found:?}");
    }
    assert_eq!(violations_with(&[("main.rs", "mod util;"), ("util.rs", "")]), ["util is in no layer"]);
}

#[test]
fn the_checker_passes_over_tests_comments_and_strings() {
    let text = r##"
        // crate::net::A
        /* crate::net::B */
        const TEXTS: [&str; 2] = ["\" crate::net::C", r#"" crate::net::D"#];
        #[cfg(test)] mod has_no_file;
        #[cfg(test)] mod tests { fn f(_: [u8; 1]) { '}'; } use crate::net::E; }
    "##;
    assert_eq!(violations_with(&[("model/c.rs", text)]), [""; 0]);
}
