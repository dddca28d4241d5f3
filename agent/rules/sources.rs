//! Finds rule files in the files and folders that a user names.

use std::fs;
use std::hash::{Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Context;

/// Also ends a loop of symbolic links.
const MAX_FOLDER_DEPTH: usize = 12;
/// What an Argo CD tree holds beside its health scripts.
const ARGO_EXTRAS: [&str; 3] = ["actions", "testdata", "health_test.yaml"];
const OTHER_TOOLS_FOLDERS: [&str; 2] = ["__macosx", "node_modules"];
const SCRIPT: &str = "health.lua";

#[derive(Clone, Default)]
pub struct Sources(pub Vec<PathBuf>);

pub struct SourceFile {
    pub path: PathBuf,
    /// Named by the user, and not just found in a folder.
    pub named: bool,
}

impl Sources {
    pub(super) fn files(&self) -> anyhow::Result<Vec<SourceFile>> {
        let mut files = Vec::new();
        for path in &self.0 {
            let metadata =
                fs::metadata(path).with_context(|| format!("cannot read the rules at {}", path.display()))?;
            if metadata.is_dir() {
                walk(path, 0, &mut files)?
            } else {
                files.push(SourceFile { path: path.clone(), named: true })
            }
        }
        Ok(files)
    }

    /// Changes when a file is added, removed, written or swapped for another.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = std::hash::DefaultHasher::new();
        for file in self.files().map_err(|error| error.to_string().hash(&mut hasher)).unwrap_or_default() {
            let stamp = fs::metadata(&file.path)
                .ok()
                .map(|found| (found.ino(), found.len(), found.ctime(), found.ctime_nsec()));
            (file.path, stamp).hash(&mut hasher);
        }
        hasher.finish()
    }
}

/// Whether `path` is a `<group>/<Kind>` folder with a script, so that a kind named `Actions` is not skipped.
fn is_folder_of_a_kind(path: &Path) -> bool {
    path.parent().is_some_and(|group| group.extension().is_some()) && path.join(SCRIPT).is_file()
}

fn walk(folder: &Path, depth: usize, files: &mut Vec<SourceFile>) -> anyhow::Result<()> {
    anyhow::ensure!(depth <= MAX_FOLDER_DEPTH, "{} is more than {MAX_FOLDER_DEPTH} folders deep", folder.display());
    let entries = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.with_context(|| format!("cannot read the folder {}", folder.display()))?;
    paths.sort();
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_argo_extra = ARGO_EXTRAS.contains(&name.as_str()) && !is_folder_of_a_kind(&path);
        // Skip hidden entries: a mounted ConfigMap has each file twice, under `..data` and as a link to it.
        if name.starts_with('.') || OTHER_TOOLS_FOLDERS.contains(&name.as_str()) || is_argo_extra {
            continue;
        }
        // Skip special files: reading a named pipe would block forever.
        if fs::metadata(&path).is_ok_and(|found| !found.is_file() && !found.is_dir()) {
            continue;
        }
        if path.ends_with(SCRIPT) {
            files.push(SourceFile { path, named: false });
        } else if path.is_dir() {
            walk(&path, depth + 1, files)?;
        } else if [".yaml", ".yml", ".json"].iter().any(|extension| name.ends_with(extension)) {
            files.push(SourceFile { path, named: false });
        }
    }
    Ok(())
}
