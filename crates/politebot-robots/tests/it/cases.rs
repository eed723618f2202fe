//! Cases written after public bug reports, and the public corpus.

use std::fs;
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use politebot_robots::{Robots, line_text, lint};
use serde_json::Value;

use crate::{check, parse};

fn rows(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn text<'a>(case: &'a Value, key: &str) -> &'a str {
    case[key].as_str().unwrap()
}

fn corpus(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("POLITEBOT_CORPUS").expect("POLITEBOT_CORPUS is set"))
        .join("robots")
        .join(name)
}

#[test]
fn cases_from_bug_reports() {
    let cases = rows(include_str!("../cases/robots.jsonl"));
    assert!(cases.len() >= 20);
    for case in cases {
        let robots = Robots::parse(text(&case, "robots").as_bytes(), text(&case, "agent"));
        assert_eq!(check(&robots, text(&case, "url")).allowed, case["allowed"], "{}", case["kind"]);
        if let Some(delay) = case.get("crawl_delay_s") {
            assert_eq!(
                robots.crawl_delay().map(|delay| delay.as_secs_f64()),
                delay.as_f64(),
                "{}",
                case["kind"]
            );
        }
    }
}

#[test]
#[ignore = "needs POLITEBOT_CORPUS"]
fn corpus_standard_cases_of_googles_suite() {
    let mut cases = rows(&fs::read_to_string(corpus("spec-cases.jsonl")).unwrap());
    cases.retain(|case| case["kind"] == "STANDARD" && case["google_leniency"] != true);
    assert!(cases.len() > 300);
    for case in cases {
        let robots = Robots::parse(
            &BASE64_STANDARD.decode(text(&case, "robots_b64")).unwrap(),
            text(&case, "agent"),
        );
        let right = (case["allowed"] == true) != (case["contradicts_rfc"] == true);
        assert_eq!(check(&robots, text(&case, "url")).allowed, right, "{}", case["id"]);
    }
}

#[test]
#[ignore = "needs POLITEBOT_CORPUS"]
fn corpus_real_files_agree_with_google() {
    let (mut same, mut total) = (0, 0);
    for case in rows(&fs::read_to_string(corpus("real-checks.jsonl")).unwrap()) {
        let body = fs::read(corpus("real").join(text(&case, "file"))).unwrap();
        // The first few checks of a file read every rule, and the rest use its index.
        let robots = parse(&body);
        assert!(lint(&body).is_sorted_by_key(|warning| warning.line));
        for (path, google) in
            case["paths"].as_array().unwrap().iter().zip(text(&case, "google_allows").chars())
        {
            let verdict = robots.check(&format!("https://example.com{}", path.as_str().unwrap()));
            let quoted = verdict
                .line
                .filter(|_| !verdict.allowed)
                .map(|line| line_text(&body, line).unwrap());
            assert!(verdict.allowed || quoted.is_some());
            total += 1;
            if verdict.allowed == (google == '1') {
                same += 1;
            } else {
                println!("{} {path}: {quoted:?}", case["file"]);
            }
        }
    }
    println!("{same} of {total} verdicts agree");
    assert!(total > 10_000 && same * 1000 >= total * 995, "{same} of {total}");
}
