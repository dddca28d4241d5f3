//! The files of `config/`, which the binary carries.

use include_dir::{Dir, include_dir};

static CONFIG: Dir = include_dir!("$CARGO_MANIFEST_DIR/config");

/// Names an embedded file wherever a path is expected.
pub const PREFIX: &str = "builtin:";

pub fn file(path: &str) -> Option<&'static [u8]> {
    CONFIG.get_file(path).map(|file| file.contents())
}

/// The path and contents of each YAML file directly in `folder`, which is "" for the top.
pub fn yaml_files(folder: &str) -> impl Iterator<Item = (&'static str, &'static [u8])> {
    let folder = if folder.is_empty() { Some(&CONFIG) } else { CONFIG.get_dir(folder) };
    let files = folder.into_iter().flat_map(Dir::files);
    files.filter_map(|file| Some((file.path().to_str()?, file.contents()))).filter(|(path, _)| path.ends_with(".yaml"))
}
