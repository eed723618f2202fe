use politebot_robots::{MAX_BYTES, Problem, lint};

fn problems(body: &str) -> Vec<(u32, Problem)> {
    lint(body.as_bytes()).iter().map(|warning| (warning.line, warning.problem)).collect()
}

#[test]
fn a_good_file_has_no_warnings() {
    let body = "# hello\nuser-agent: *\nCrawl-delay: 1\nDisallow:\n\nUser-agent: A\nCrawl-delay: 2\n\nUser-agent: B\n\
                Content-Signal: search=yes\nHost: shop.example\nSitemap: https://shop.example/s.xml\n";
    assert_eq!(problems(body), []);
}

#[test]
fn each_mistake_names_its_line() {
    let body = "Disallow: /\nUser-agent: *\nCrawl-delay: slow\nUser-agent: A/1.0\nDissallow: /a\nAllow /b\n\
                Disallow: c\nDisallow: /d /e\nSitemap: /s.xml\nKeep out please\nVisit-time: never\n";
    let expected = [
        (1, Problem::RuleWithoutAgent),
        (3, Problem::BadValue("Crawl-delay")),
        (4, Problem::NotAToken),
        (4, Problem::SharedGroup("Crawl-delay")),
        (5, Problem::Misspelled("Disallow")),
        (6, Problem::Misspelled("Allow")),
        (7, Problem::NotAPath),
        (8, Problem::SpaceInRule),
        (9, Problem::RelativeAddress("Sitemap")),
        (10, Problem::Unknown),
        (11, Problem::BadValue("Visit-time")),
    ];
    assert_eq!(problems(body), expected);
}

#[test]
fn pages_and_long_files_get_one_warning() {
    assert_eq!(problems("<!doctype html>\n<p>Not found\n"), [(1, Problem::Html)]);
    assert_eq!(
        problems(&format!("User-agent: *\n{}", "#".repeat(MAX_BYTES))),
        [(2, Problem::TooLong)]
    );
}
