//! Generated files, judged by a naive matcher and by the `robotstxt` crate.

use politebot_robots::{Pattern, Verdict, line_text, lint};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{check, parse};

/// Tries every split, straight from the definition.
fn naive_match(pattern: &[u8], path: &[u8]) -> bool {
    match pattern {
        [] => true,
        [b'$'] => path.is_empty(),
        [b'*', rest @ ..] => (0..=path.len()).any(|skip| naive_match(rest, &path[skip..])),
        [byte, rest @ ..] => path.first() == Some(byte) && naive_match(rest, &path[1..]),
    }
}

fn line() -> impl Strategy<Value = String> {
    prop_oneof![
        2 => "(User-agent|user-agent): (\\*|ExampleBot|examplebot|OtherBot|Example)",
        6 => "(Allow|Disallow|disallow): ?/[ab/?]{0,3}(\\*(x[ab/?]?)?)?\\$?( # why)?",
        1 => "(Disallow:|# remark|)",
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(9309),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn agrees_with_a_naive_matcher(
        rules in vec((any::<bool>(), "[/*][ab/*$]{0,6}"), 0..24),
        paths in vec("/[ab/$*]{0,9}", 1..8),
    ) {
        let lines = rules.iter().map(|(allow, rule)| format!("{}: {rule}\n", if *allow { "Allow" } else { "Disallow" }));
        let body = format!("User-agent: *\n{}", lines.collect::<String>());
        for path in &paths {
            let mut best = None;
            for ((allow, rule), line) in rules.iter().zip(2..) {
                let matches = naive_match(rule.as_bytes(), path.as_bytes());
                prop_assert_eq!(Pattern::new(rule).matches(path), matches);
                if matches && best.is_none_or(|(rank, _)| (rule.len(), *allow) > rank) {
                    best = Some(((rule.len(), *allow), line));
                }
            }
            let right = Verdict { allowed: best.is_none_or(|((_, allow), _)| allow), line: best.map(|(_, line)| line) };
            prop_assert_eq!(check(&parse(&body), path), right);
        }
    }

    /// Leaves out what that crate gets wrong: escapes, lines that are not rules, and a star
    /// whose next character occurs twice in the path.
    #[test]
    fn agrees_with_the_robotstxt_crate(lines in vec(line(), 0..20), path in "/[ab/?]{0,4}x?[ab/?]{0,2}") {
        let (body, url) = (lines.join("\n"), format!("https://shop.example{path}"));
        let theirs = robotstxt::DefaultMatcher::default().one_agent_allowed_by_robots(&body, "ExampleBot", &url);
        prop_assert_eq!(check(&parse(&body), &url).allowed, theirs);
    }

    #[test]
    fn escaping_letters_changes_nothing(rule in "/[aé~*]{0,4}", path in "/[aé~]{0,5}") {
        let escape = |text: &str| text.replace('a', "%61").replace('é', "%c3%A9").replace('~', "%7e");
        let plain = Pattern::new(&rule).matches(&path);
        prop_assert_eq!(Pattern::new(&escape(&rule)).matches(&path), plain);
        prop_assert_eq!(Pattern::new(&rule).matches(&escape(&path)), plain);
    }

    /// Lines are scanned in fixed windows, so no length and no byte may be special to them.
    #[test]
    fn a_rule_of_any_length_matches_its_own_escaped_path(
        rule in "/[a-z]{0,90}[!-\"&-)+-~é]{0,3}[a-z]{0,40}",
        ending in "( | # why|\t)?(\r?\n#{0,70})?",
    ) {
        let keep = |byte: u8| byte.is_ascii() && !b"\"<>\\^`{|}a~".contains(&byte);
        let escape = |byte| if keep(byte) { char::from(byte).to_string() } else { format!("%{byte:02x}") };
        let robots = parse(format!("User-agent: *\nDisallow: {rule}{ending}"));
        prop_assert!(!robots.check(&rule).allowed && !robots.check(&rule.bytes().map(escape).collect::<String>()).allowed);
        prop_assert!(rule == "/" || robots.check(&rule[..rule.floor_char_boundary(rule.len() - 1)]).allowed);
    }

    #[test]
    fn any_bytes_give_denials_that_can_be_quoted(
        parts in vec(prop_oneof![
            "(\nUser-agent: \\*|\nDisallow: ?[/*]|\rAllow: /|\nCrawl-delay:|\nRequest-rate: 1/|\nVisit-time:|\nContent-Usage:)"
                .prop_map(String::into_bytes),
            "[%$*#/=,: 0-9a-fé-]{0,6}".prop_map(String::into_bytes),
            vec(any::<u8>(), 0..4),
        ], 0..40),
        address in "[%$*#/?:0-9aé]{0,8}",
    ) {
        let body = parts.concat();
        let robots = parse(&body);
        let verdict = check(&robots, &address);
        prop_assert!(verdict.allowed || line_text(&body, verdict.line.unwrap()).is_some());
        prop_assert!(robots.gap_at(std::time::UNIX_EPOCH) >= robots.crawl_delay());
        prop_assert!(robots.signals(&address).statements().len() <= parts.len());
        prop_assert!(lint(&body).iter().all(|warning| line_text(&body, warning.line).is_some()));
    }
}
