use crate::Bot;

fn sitemap(entries: &[(&str, &str)]) -> String {
    let entry = |(name, date): &(&str, &str)| {
        format!("<url><loc>https://shop.example/{name}</loc><lastmod>{date}</lastmod></url>")
    };
    format!("<urlset>{}</urlset>", entries.iter().map(entry).collect::<String>())
}

#[test]
fn robots_gives_verdicts_lines_and_warnings() {
    let bot = Bot::new("not even a policy");
    bot.write("robots.txt", "User-agent: *\nDissallow: /a\nCrawl-delay: 0.5\n");
    let ran = bot
        .json(&["robots", "robots.txt", "--agent", "ExampleBot", "https://shop.example/a", "/b"])
        .expect(0, &["warning: line 2"]);
    assert_eq!(
        [ran.column("allowed"), ran.column("line"), ran.column("crawl_delay")],
        [["false", "true"], ["2", "null"], ["0.5", "0.5"]]
    );
    bot.run(&["robots", "missing.txt", "--agent", "A"]).expect(1, &["missing.txt"]);
}

#[test]
fn sitemap_lists_diffs_and_fails_after_what_it_could_read() {
    let bot = Bot::new("");
    let new = sitemap(&[("a", "2026-11-01"), ("b", "2026-11-03T10:00:00+01:00"), ("d", "")]);
    bot.write("old.xml", sitemap(&[("a", "2026-11-01"), ("b", "2026-11-02"), ("c", "")]));
    bot.write("new.xml", &new);
    bot.write("cut.xml", &new[..new.len() - 40]);
    assert_eq!(
        bot.json(&["sitemap", "new.xml"]).column("lastmod"),
        ["2026-11-01T00:00:00Z", "2026-11-03T09:00:00Z", "null"]
    );
    assert_eq!(
        bot.json(&["sitemap", "new.xml", "--since", "old.xml"]).column("change"),
        ["changed", "added", "removed"]
    );
    assert_eq!(bot.json(&["sitemap", "cut.xml"]).expect(1, &["truncated"]).rows().len(), 2);
    assert_eq!(
        bot.json(&["sitemap", "cut.xml", "--since", "old.xml"])
            .expect(1, &["truncated"])
            .column("change"),
        ["changed"]
    );
}

#[test]
fn products_reads_pages_and_feeds_and_never_guesses() {
    let bot = Bot::new("");
    bot.write("page.html", mock_shop::Catalogue::new("", 1).answer("/products/p0", None).body);
    bot.write("feed.csv", "id;name;Summe\n007;A;1.299\n008;B;12,-\n");
    assert_eq!(bot.json(&["products", "page.html"]).column("price"), ["10.00"]);
    assert_eq!(
        bot.json(&["products", "feed.csv", "--column", "price=Summe"])
            .expect(1, &["row 2", "locale"])
            .column("id"),
        ["008"]
    );
    assert_eq!(
        bot.json(&["products", "feed.csv", "--column", "price=Summe", "--locale", "de-DE"])
            .column("price"),
        ["1299", "12"]
    );
}
