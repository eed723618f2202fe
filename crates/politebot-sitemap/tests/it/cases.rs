//! Files written after public bug reports, and the public corpus.

use std::fs;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use politebot_sitemap::{Error, Kind};
use serde_json::{Value, json};

use crate::{locs, read};

fn load(path: PathBuf) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

#[test]
fn cases_from_bug_reports() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let index = load(folder.join("index.json"));
    assert!(index.as_array().unwrap().len() > 20);
    for case in index.as_array().unwrap() {
        let name = case["file"].as_str().unwrap();
        let (entries, end) = read(fs::read(folder.join(name)).unwrap());
        let rows = entries.iter().map(
            |(loc, date, _)| json!({"loc": loc, "lastmod": date.map(|date| date.to_string())}),
        );
        let right = case.get("expected").or(case.get("partial")).cloned().unwrap_or(json!([]));
        assert_eq!(Value::from_iter(rows), right, "{name}");
        assert!(
            entries.iter().all(|(.., kind)| (*kind == Kind::Sitemap) == (case["kind"] == "index")),
            "{name}"
        );
        match (end, case["error"].as_str()) {
            (Ok(()), None) | (Err(Error::Truncated), Some("truncated")) => {}
            (Err(Error::NotASitemap(_)), Some("not_a_sitemap")) => {}
            wrong => panic!("{name}: {wrong:?}"),
        }
    }
}

#[test]
#[ignore = "needs POLITEBOT_CORPUS"]
fn corpus_of_other_projects_test_files() {
    let folder =
        PathBuf::from(std::env::var_os("POLITEBOT_CORPUS").expect("POLITEBOT_CORPUS is set"))
            .join("sitemaps");
    let expected = load(folder.join("expected.json"));
    let decoded = |loc: &str| percent_decode_str(loc).decode_utf8_lossy().into_owned();
    assert!(expected.as_object().unwrap().len() > 30);
    for (name, case) in expected.as_object().unwrap() {
        let ours: Vec<_> =
            locs(fs::read(folder.join(name)).unwrap()).iter().map(|loc| decoded(loc)).collect();
        let right = case["all"]
            .as_array()
            .unwrap()
            .iter()
            .map(|entry| decoded(entry["loc"].as_str().unwrap()));
        assert_eq!(ours, Vec::from_iter(right), "{name}");
    }
}
