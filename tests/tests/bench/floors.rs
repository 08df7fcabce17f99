//! The layout that `docs/architecture.md` shows.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

/// From the ground up. A crate uses none from a higher floor.
const FLOORS: [&[&str]; 6] = [
    &["text", "protocol", "controller", "files", "results", "analysis", "mechanics", "logs"],
    &["link", "instruments", "twin", "pi", "serial", "flash", "firmware", "firmware-pico"],
    &["records", "report"],
    &["runner"],
    &["job"],
    &["coverage", "station", "cli"],
];

fn bench() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../bench")
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path())
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap().to_string_lossy().into_owned()
}

/// The code in a file or a folder, without comments and unit tests.
fn code(path: &Path) -> String {
    if path.is_dir() {
        return entries(path).filter(|it| stem(it) != "tests").map(|it| code(&it)).collect();
    }
    let text = fs::read_to_string(path).unwrap_or_default();
    let lines = text.lines().take_while(|line| !line.starts_with("mod tests"));
    lines.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")
}

/// For each module at a crate's top, the others that it imports from, also through the root's re-exports.
fn imports(source: &Path) -> BTreeMap<String, BTreeSet<String>> {
    let word = Regex::new(r"\w+").unwrap();
    let path = Regex::new(r"crate::(\w+|\{[^;]*\})").unwrap();
    let export = Regex::new(r"use (\w+)::([^;]+);").unwrap();
    let modules = BTreeSet::from_iter(entries(source).map(|it| stem(&it)));
    let mut owners = BTreeMap::from_iter(modules.iter().map(|it| (it.clone(), it.clone())));
    for found in export.captures_iter(&code(&source.join("lib.rs"))) {
        for name in word.find_iter(&found[2]).filter(|_| modules.contains(&found[1])) {
            owners.entry(name.as_str().to_owned()).or_insert(found[1].to_owned());
        }
    }
    let used_by = |module: &String| {
        let text = code(&source.join(format!("{module}.rs"))) + &code(&source.join(module));
        let names = path.find_iter(&text).flat_map(|found| word.find_iter(found.as_str()));
        let used = names.filter_map(|name| owners.get(name.as_str()));
        used.filter(|used| *used != module).cloned().collect()
    };
    modules.iter().map(|module| (module.clone(), used_by(module))).collect()
}

#[test]
fn no_folder_imports_in_a_circle() {
    let mut edges = 0;
    for source in entries(&bench()).map(|it| it.join("src")) {
        let imports = imports(&source);
        for folder in entries(&source).filter(|it| it.is_dir()).map(|it| stem(&it)) {
            let mut reached = BTreeSet::new();
            let mut waiting = Vec::from_iter(&imports[&folder]);
            while let Some(module) = waiting.pop() {
                if reached.insert(module) {
                    waiting.extend(&imports[module]);
                }
            }
            assert!(!reached.contains(&folder), "{}: {folder} in {imports:#?}", source.display());
            edges += reached.len();
        }
    }
    assert!(edges > 50, "the imports were not found");
}

#[test]
fn no_crate_uses_one_from_a_higher_floor() {
    let floor = |name: &str| FLOORS.iter().position(|crates| crates.contains(&name));
    let dependency = Regex::new(r"(?m)^twinbench-([a-z]+)[. ]").unwrap();
    for folder in entries(&bench()) {
        let name = stem(&folder);
        let own = floor(&name).unwrap_or_else(|| panic!("{name} has no floor"));
        let manifest = fs::read_to_string(folder.join("Cargo.toml")).unwrap();
        let shipped = manifest.split("dev-dependencies").next().unwrap();
        for found in dependency.captures_iter(shipped) {
            assert!(floor(&found[1]).is_none_or(|used| used <= own), "{name} uses {}", &found[1]);
            assert!(name != "runner" || &found[1] != "twin", "no procedure may see the twin");
        }
    }
}
