//! Files and addresses as people write them.

use politebot_robots::{Availability, MAX_BYTES, Robots, Verdict, line_text};

use crate::{check, parse};

const CLEAN: &str = "User-agent: *\nDisallow: /basket\nAllow: /basket/help\n";

fn denies(rule: &str, address: &str) -> bool {
    !check(&parse(format!("User-agent: *\nDisallow: {rule}\n")), address).allowed
}

#[test]
fn other_ways_to_save_a_file_give_the_same_verdicts() {
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{FEFF}{CLEAN}").encode_utf16().flat_map(bytes).collect()
    };
    let bodies: [Vec<u8>; _] = [
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        [b"\xEF\xBB", CLEAN.as_bytes()].concat(),
        format!("\u{FEFF}\u{FEFF}{CLEAN}").into(),
        CLEAN.replace('\n', "\r").into(),
        CLEAN.replace('\n', "\r\n").into(),
        CLEAN.replace('\n', " \t\n  ").into(),
        CLEAN.replace(": ", " :\t").into(),
        CLEAN.replace(": ", ":\u{A0}").into(),
        CLEAN.replace(": ", " ").into(),
        CLEAN.replace("User-agent", "USER AGENT").replace("Disallow", "dissallow").into(),
        CLEAN.trim_end().into(),
        b"User-agent: *# f\xFCr alle\nDisallow: /basket #\xE9\nAllow: /basket/help".into(),
    ];
    for body in bodies {
        let (robots, shown) = (parse(&body), String::from_utf8_lossy(&body));
        assert_eq!(
            check(&robots, "/basket/1"),
            Verdict { allowed: false, line: Some(2) },
            "{shown:?}"
        );
        assert_eq!(
            check(&robots, "/basket/help"),
            Verdict { allowed: true, line: Some(3) },
            "{shown:?}"
        );
        assert_eq!(check(&robots, "/"), Verdict { allowed: true, line: None }, "{shown:?}");
        assert!(line_text(&body, 2).unwrap().contains("/basket"));
    }
}

#[test]
fn agent_lines_name_whole_tokens() {
    let names = |agent: &str, token: &str| {
        !Robots::parse(format!("User-agent: {agent}\nDisallow: /").as_bytes(), token)
            .check("/")
            .allowed
    };
    for agent in [
        "EXAMPLEBOT",
        "ExampleBot/0.1 (+https://bot.example)",
        "ExampleBot*",
        "OtherBot, ExampleBot",
        "Mozilla/5.0 (compatible; ExampleBot/0.1; +https://bot.example)",
        "* all of you",
    ] {
        assert!(names(agent, "ExampleBot") && names(agent, "ExampleBot/2.0 (+url)"), "{agent}");
    }
    for agent in ["Example", "ExampleBot2", "ExampleBot-News", "MyExampleBot", "*Bot", ""] {
        assert!(!names(agent, "ExampleBot"), "{agent}");
    }
    assert!(names("AB42bot", "ab42bot") && !names("AB43bot", "AB42bot"));
    assert!(
        names("shop.example_bot", "shop.example_bot")
            && !names("shop.other_bot", "shop.example_bot")
    );
    assert!(!names("", ""));
}

#[test]
fn escapes_are_compared_as_the_rfc_says() {
    for (rule, address) in [
        ("/%7Ejo", "/~jo"),
        ("/~jo", "/%7ejo"),
        ("/a%2fb", "/a%2Fb"),
        ("/ツ", "/%e3%83%84"),
        ("/a b", "/a%20b"),
        ("/a%2Ab", "/a*b"),
        ("/a%24", "/a$b"),
        ("/a$b", "/a%24b"),
        ("/100%", "/100%"),
        ("/a$", "/a#top"),
        ("/$", "https://shop.example"),
        ("/?a", "https://jo@shop.example:8443?a=/b"),
        ("/go?to=https://", "/go?to=https://shop.example/"),
        ("//x", "//x"),
    ] {
        assert!(denies(rule, address), "{rule} {address}");
    }
    for (rule, address) in [
        ("/a%2Fb", "/a/b"),
        ("/a%2Ab", "/axb"),
        ("/A", "/a"),
        ("/*24", "/$"),
        ("/*top", "/#top"),
        ("/", "/robots.txt"),
    ] {
        assert!(!denies(rule, address), "{rule} {address}");
    }
}

#[test]
fn a_long_file_is_cut_at_a_line_end() {
    let tail = "\nDisallow: /a\nDisallow: /";
    let head = format!("User-agent: *\n{}{tail}", "#".repeat(MAX_BYTES - 14 - tail.len()));
    assert!(!parse(&head).check("/b").allowed);
    assert!(!parse(format!("{head}\nAllow: /b")).check("/b").allowed);
    let cut = parse(format!("{head}private\nDisallow: /b\n"));
    assert!(!cut.check("/a").allowed && cut.check("/b").allowed);
}

#[test]
fn sitemaps_belong_to_no_group() {
    let robots = parse(
        "Sitemap: /a.xml\nUser-agent: OtherBot\nsite-map https://cdn.example/b.xml\nSitemap: /a.xml # again\nSitemap:",
    );
    assert_eq!(Vec::from_iter(robots.sitemaps()), ["/a.xml", "https://cdn.example/b.xml"]);
}

#[test]
fn empty_files_and_pages_have_no_rules() {
    for body in ["", "<html><p>Disallow: /</p></html>", "Disallow: /\nUser-agent: *"] {
        assert_eq!(parse(body).check("/a"), Verdict { allowed: true, line: None });
    }
}

#[test]
fn quoted_lines_are_safe_to_print() {
    assert_eq!(line_text(b"a\r\n\x1b[2J\tb ", 2).unwrap(), "\u{FFFD}[2J b");
    assert_eq!((line_text(b"a\n", 0), line_text(b"a\n", 2)), (None, None));
}

#[test]
fn statuses_have_their_meanings() {
    for (statuses, meaning) in [
        (&[200, 204][..], Availability::Rules),
        (&[301, 302, 303, 307, 308], Availability::Redirect),
        (&[400, 404, 410], Availability::NoRules),
        (&[401, 402, 403, 429, 430], Availability::Refused),
        (&[0, 101, 304, 408, 500, 503, 999], Availability::Unreachable),
    ] {
        statuses
            .iter()
            .for_each(|&status| assert_eq!(Availability::of(status), meaning, "{status}"));
    }
}
