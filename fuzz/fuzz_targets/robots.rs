//! The input is a robots.txt file. Addresses to check are made from its own lines.
#![no_main]

use politebot_fuzz::{assert_printable, dice, now};
use politebot_robots::{Pattern, Robots, Verdict, line_text, lint};

const BOT: &str = "ExampleBot";

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    let text = String::from_utf8_lossy(body);
    // Each line's end from its first slash or star.
    let patterns: Vec<&str> =
        text.lines().filter_map(|line| Some(&line[line.find(['/', '*'])?..])).take(40).collect();
    let paths = paths_near(&patterns, &mut dice(body));
    any_file(body, &paths);
    against_the_naive_matcher(&patterns, &paths);
    against_the_robotstxt_crate(body);
});

fn paths_near(patterns: &[&str], dice: &mut fastrand::Rng) -> Vec<String> {
    let mut paths = vec!["/".to_owned()];
    for _ in 0..20 {
        let Some(pattern) = dice.choice(patterns) else { break };
        let filler = dice.choice(patterns).unwrap();
        let filler = &filler[..filler.floor_char_boundary(dice.usize(..4))];
        let path = pattern.trim_end_matches('$').replace('*', filler);
        let path = &path[..path.floor_char_boundary(dice.usize(..=4 * path.len()).min(200))];
        let tail = if dice.bool() { filler } else { "" };
        paths.push(format!("/{}{tail}", path.strip_prefix('/').unwrap_or(path)));
    }
    paths
}

fn any_file(body: &[u8], paths: &[String]) {
    let robots = Robots::parse(body, BOT);
    let verdicts = |robots: &Robots| paths.iter().map(|p| robots.check(p)).collect::<Vec<_>>();
    let first = verdicts(&robots);
    for (path, verdict) in paths.iter().zip(&first) {
        // By now the rules are indexed.
        assert_eq!(robots.check(&format!("https://shop.example{path}")), *verdict, "{path:?}");
    }
    if let Some(denial) = first.iter().find(|verdict| !verdict.allowed) {
        assert_printable(&line_text(body, denial.line.unwrap()).unwrap());
    }
    assert!(robots.check("/robots.txt").allowed);
    assert!(robots.gap_at(now()) >= robots.crawl_delay());
    assert!(robots.gap_at(now()).is_none_or(|gap| now().checked_add(gap).is_some()));
    if let Some(opening) = robots.next_visit(now()) {
        assert!(opening > now() && robots.next_visit(opening).is_none());
    }
    assert!(robots.sitemaps().all(|address| !address.is_empty()));
    let signals = robots.signals(paths.last().unwrap());
    assert!(signals.statements().len() <= body.len());
    if let Some(warning) = lint(body).last() {
        assert_printable(&warning.to_string());
        assert!(line_text(body, warning.line).is_some());
    }

    if let Ok(text) = str::from_utf8(body)
        && text.starts_with(|c: char| c.is_ascii())
    {
        let windows =
            format!("\u{FEFF}{}", text.replace("\r\n", "\n").replace(['\r', '\n'], "\r\n"));
        let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for saved in [windows.as_bytes(), &utf16] {
            let same = Robots::parse(saved, BOT);
            assert_eq!(verdicts(&same), first);
            assert_eq!(same.gap_at(now()), robots.gap_at(now()));
        }
    }
}

/// One character as RFC 9309 compares them.
#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Byte(u8),
    Any,
    End,
}

fn units(text: &str, is_pattern: bool) -> Vec<Unit> {
    let (mut out, mut rest) = (Vec::new(), text.as_bytes());
    while let [first, after @ ..] = rest {
        let digits =
            after.get(..2).filter(|two| *first == b'%' && two.iter().all(u8::is_ascii_hexdigit));
        let escaped =
            digits.map(|two| u8::from_str_radix(str::from_utf8(two).unwrap(), 16).unwrap());
        rest = &after[digits.map_or(0, <[u8]>::len)..];
        let byte = escaped.unwrap_or(*first);
        let stands_bare = byte.is_ascii_alphanumeric()
            || b"-._~*$".contains(&byte)
            || escaped.is_none() && b":/?[]@!&'()+,;=%".contains(&byte);
        match first {
            b'*' if is_pattern => out.push(Unit::Any),
            b'$' if is_pattern && rest.is_empty() => out.push(Unit::End),
            _ if stands_bare => out.push(Unit::Byte(byte)),
            _ => out.extend(format!("%{byte:02X}").bytes().map(Unit::Byte)),
        }
    }
    out
}

/// Keeps every place in the path that the pattern so far can reach.
fn naive_match(pattern: &[Unit], path: &[Unit]) -> bool {
    let mut places = vec![0];
    for unit in pattern {
        let Some(&first) = places.first() else { break };
        match unit {
            Unit::Any => places = (first..=path.len()).collect(),
            Unit::End => places.retain(|&at| at == path.len()),
            Unit::Byte(_) => places.retain_mut(|at| {
                *at += 1;
                path.get(*at - 1) == Some(unit)
            }),
        }
    }
    !places.is_empty()
}

fn against_the_naive_matcher(patterns: &[&str], paths: &[String]) {
    let mut body = "User-agent: *\n".to_owned();
    let mut rules = Vec::new();
    for (pattern, line) in patterns.iter().zip(2..) {
        let pattern = pattern.split(['#', '\r']).next().unwrap();
        let pattern = pattern[..pattern.floor_char_boundary(150)].trim_end();
        let allow = line % 3 == 0;
        body += &format!("{}: {pattern}\n", if allow { "Allow" } else { "Disallow" });
        rules.push((units(pattern, true), allow, line, Pattern::new(pattern)));
    }
    let robots = Robots::parse(body.as_bytes(), BOT);
    for path in paths {
        let plain = units(path.split('#').next().unwrap(), false);
        let matching = rules.iter().filter(|(rule, .., alone)| {
            let matches = naive_match(rule, &plain);
            assert_eq!(alone.matches(path), matches, "{path:?} in {body:?}");
            matches && plain != units("/robots.txt", false)
        });
        // The last of equals wins, so going backwards names the first line.
        let best = matching.rev().max_by_key(|(rule, allow, ..)| (rule.len(), *allow));
        let right =
            Verdict { allowed: best.is_none_or(|rule| rule.1), line: best.map(|rule| rule.2) };
        assert_eq!(robots.check(path), right, "{path:?} in {body:?}");
    }
}

/// Spells a file from the bytes, without what that crate gets wrong: escapes, lines that are not
/// rules, and a star whose next character occurs twice in the path.
fn against_the_robotstxt_crate(input: &[u8]) {
    let word = |bits: u8| -> String {
        (0..bits >> 6).map(|at| ['a', 'b', '/', '?'][usize::from(bits >> (2 * at) & 3)]).collect()
    };
    let [before, after, lines @ ..] = input else { return };
    let url = format!("https://shop.example/{}x{}", word(*before), word(*after));
    let line = |&[kind, bits]: &[u8; 2]| {
        let agent = ["*", "ExampleBot", "examplebot", "OtherBot", "Example"][usize::from(bits % 5)];
        let ending = ["", "", "$", "*", "*x", "*xa", "*x$", " # why"][usize::from(kind >> 3 & 7)];
        match kind & 7 {
            0 | 1 => format!("User-agent: {agent}\n"),
            2 | 3 => format!("Allow: /{}{ending}\n", word(bits)),
            4..=6 => format!("disallow:/{}{ending}\r\n", word(bits)),
            _ => ["Disallow:\n", "# remark\n", "\n"][usize::from(bits % 3)].to_owned(),
        }
    };
    let body: String = lines.as_chunks().0.iter().take(24).map(line).collect();
    let theirs = robotstxt::DefaultMatcher::default().one_agent_allowed_by_robots(&body, BOT, &url);
    assert_eq!(
        Robots::parse(body.as_bytes(), BOT).check(&url).allowed,
        theirs,
        "{url} in {body:?}"
    );
}
