//! Files made to exhaust a matcher. These would not end if it backtracked or recursed.

use politebot_robots::{MAX_BYTES, Purpose, lint};

use crate::{check, parse};

#[test]
fn many_stars_do_not_backtrack() {
    let rules: String =
        (1..40).map(|stars| format!("Disallow: /{}b\n", "*a".repeat(stars))).collect();
    let robots = parse(format!("User-agent: *\n{rules}"));
    assert!(check(&robots, &format!("/{}", "a".repeat(300))).allowed);
    assert_eq!(check(&robots, &format!("/{}b", "a".repeat(300))).line, Some(40));
}

#[test]
fn huge_rules_need_no_stack() {
    let few =
        "User-agent: *\nDisallow: /1\nDisallow: /2\nDisallow: /3\nDisallow: /4\nDisallow: /5\n";
    let letters = "a".repeat(70_000);
    for rule in ["*".repeat(70_000), "*a".repeat(5_000), letters.clone()] {
        assert_eq!(
            check(&parse(format!("{few}Disallow: /{rule}")), &format!("/{letters}")).line,
            Some(7)
        );
    }
}

#[test]
fn a_full_file_of_wildcards_is_searched_whole() {
    let rules: String = (0..22_000).map(|n| format!("Disallow: /*p{n}x*y\n")).collect();
    assert!(rules.len() < MAX_BYTES - 20);
    let robots = parse(format!("User-agent: *\n{rules}"));
    assert_eq!(check(&robots, "/a/p21999x/y").line, Some(22_001));
    assert!(check(&robots, "/y/p21999x").allowed);
}

#[test]
fn floods_of_labels_and_mistakes_are_bounded() {
    let labels: String = (0..20_000).map(|n| format!("a{n}=no,")).collect();
    let signals = parse(format!("User-agent: *\nContent-Signal: {labels}ai-train=no")).signals("/");
    assert_eq!(signals.statements().len(), 65);
    assert!(signals.reserves(Purpose::AiTrain).is_some());
    assert_eq!(lint("x\n".repeat(5_000).as_bytes()).len(), 1000);
}
