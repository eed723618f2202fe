use politebot_terms::{find_clauses, readable_text};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn find(html: &str) -> Vec<String> {
    find_clauses(html.as_bytes(), None)
}

/// The lines of a model-labelled set that the finder gets wrong.
fn mistakes(set: &str) -> Vec<&str> {
    let lines = set.lines().filter(|line| !line.starts_with('#'));
    lines.filter(|line| find(&line[2..]).is_empty() == line.starts_with('+')).collect()
}

#[test]
fn the_tuning_clauses_are_all_judged_right() {
    let wrong = mistakes(include_str!("../cases/tuning.txt"));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_list_gives_one_quote_however_it_is_laid_out() {
    for html in [
        "<p>Welcome. You may not:</p><ul><li>resell goods;<li><p>use a <em>rob</em>ot on the shop’s pages; or<li>spam.</ul>",
        "<p>You may not: (a) resell goods; (b) use a robot on the shop's pages; or (c) spam.",
        "<b>RULES</b><br>You&nbsp;may not:<br>1. resell goods<br>2. use a ro&shy;bot on<br>the shop's pages<br>3. spam",
        "<div>4.2 You may not</div><div>• resell goods</div><div>• use a robot on the shop's pages.</div>",
        "<ol><li>You may not:<ol><li>do harm, such as:<ul><li>use a robot on the shop's pages</ul></ol></ol>",
        "<h3>You may not:</h3><p>Resell goods.</p><p>use a robot on the shop's pages</p>",
    ] {
        assert_eq!(find(html), ["You may not: use a robot on the shop's pages"], "{html}");
    }
    let plain = b"You may not:\r\n\r\n- resell goods\r\n- crawl the\r\n  <site>\r\n";
    assert_eq!(find_clauses(plain, Some("text/plain")), ["You may not: crawl the <site>"]);
}

#[test]
fn a_heading_can_be_the_ban() {
    assert_eq!(
        find("<h2>Prohibited uses</h2><ul><li>Web scraping</ul>"),
        ["Prohibited uses: Web scraping"]
    );
    let german =
        "<p>Folgendes ist untersagt:</p><ul><li>der Einsatz automatisierter Programme</ul>";
    assert_eq!(find(german).len(), 1);
}

#[test]
fn a_ban_ends_with_its_list() {
    for rest in [
        "<p>Crawlers visit this site every day.</p>",
        "<p>You may:</p><ul><li>crawl this site</ul>",
        "<h2>Our services</h2><ul><li>Web scraping</ul>",
    ] {
        assert_eq!(find(&format!("<p>You may not:</p><ul><li>spam</ul>{rest}")), [""; 0], "{rest}");
    }
    assert_eq!(find("You may not resell goods. Crawlers index this site."), [""; 0]);
}

#[test]
fn a_sentence_that_refers_back_is_quoted_with_the_one_before() {
    let ban = "You must not misuse the shop. This includes running crawlers";
    assert_eq!(find(ban), [ban]);
    assert_eq!(find("Crawling is forbidden. This applies to everyone."), ["Crawling is forbidden"]);
    assert_eq!(
        find("<p>Misuse is banned. This includes:</p><ul><li>copying pages by script</ul>"),
        ["Misuse is banned. This includes: copying pages by script"]
    );
}

#[test]
fn only_what_a_visitor_reads_counts() {
    let html = "<title>Terms</title><script>'No scraping.'</script><!-- No scraping. --><nav>Cart (2)</nav>\
        <noscript>Enable scripts</noscript><div id=app></div>";
    assert_eq!((find(html), readable_text(html.as_bytes(), None)), (vec![], String::new()));
    let latin = b"<meta charset='iso-8859-1'><h1>AGB</h1><p>Crawling \x1b ist\n unzul\xe4ssig.";
    assert_eq!(readable_text(latin, None), "AGB\nCrawling ist unzulässig.");
    assert_eq!(find_clauses(latin, None), ["Crawling ist unzulässig"]);
}

#[test]
fn quotes_are_bounded_and_show_the_access() {
    let filler = "resell our göods, ".repeat(300);
    let [quote] = &find(&format!("You may not {filler} scrape this site, {filler}."))[..] else {
        panic!()
    };
    assert!(quote.len() <= 600 && quote.contains("scrape this site"), "{quote}");
    let many: String = (0..100).map(|n| format!("<p>Never scrape site {n}")).collect();
    assert_eq!(find(&many).len(), 20);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500, rng_seed: RngSeed::Fixed(30), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn a_plain_ban_is_found_after_any_markup(
        noise in r"(</?(p|ul|li|br|b|h2|nav)>|You may not|\(a\)|scrape|[ .:;ä•\x00]|x{300}){0,30}",
    ) {
        let found = find(&format!("{noise}<p>Automated access is prohibited.</p>"));
        prop_assert_eq!(found.last().unwrap(), "Automated access is prohibited");
        prop_assert!(found.iter().all(|quote| quote.len() <= 600 && !quote.contains(char::is_control)));
    }
}

#[test]
fn the_held_out_clauses_are_judged_no_worse_than_when_measured() {
    let wrong = mistakes(include_str!("../cases/held-out.txt"));
    let missed = wrong.iter().filter(|line| line.starts_with('+')).count();
    assert!(missed <= 3 && wrong.len() - missed <= 2, "{wrong:#?}");
}
