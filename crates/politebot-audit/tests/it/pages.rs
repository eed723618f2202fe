use politebot_audit::{card, page_html, page_markdown};

use crate::{AGENT, policy};

const FULL: &str = "
    bot.contact = 'bot@bot.example'
    pace = { min_gap = '2s', per_minute = 20, per_day = 1500 }
    schedule = { start_between = '01:40-06:15', page_days = ['mon', 'thu'] }
    signing = { key = 'bot.jwk', agent = 'https://bot.example' }
    terms.check = true
    [[site]]
    host = 'partner.example'
    feed = 'https://feeds.example/SECRET'
    pace = { per_day = 9000 }
    permission = { by = 'the owner', on = 2027-01-02, covers = ['robots'] }";

#[test]
fn the_page_says_what_the_policy_enforces_and_nothing_more() {
    let only_if_set = [
        "01:40-06:15",
        "Mondays and Thursdays",
        "Every request is signed",
        "https://bot.example/.well-known/http-message-signatures-directory",
        "terms of use",
        "9,000 a day",
        "unless you have given us your permission",
        "bot@bot.example",
    ];
    for render in [page_html, page_markdown] {
        let (plain, full) = (render(&policy("")), render(&policy(FULL)));
        assert!(
            ["7.5s", "8 requests", "3,000", AGENT, "User-agent: ExampleBot\nDisallow: /"]
                .iter()
                .all(|text| plain.contains(text))
        );
        assert!(["2s", "20 requests", "1,500"].iter().all(|text| full.contains(text)));
        for text in only_if_set {
            assert!(full.contains(text) && !plain.contains(text), "{text}");
        }
        assert!(!full.contains("partner.example") && !full.contains("SECRET"));
    }
}

#[test]
fn the_operators_prose_stays_text() {
    let policy = policy(
        "bot.contact = '```<b>'\npage = { operator = '<img src=x>', about = \"[a](javascript:x) \\u001b\\n\\n# <script>\" }",
    );
    let (html, markdown) = (page_html(&policy), page_markdown(&policy));
    assert!(["<img", "<script", "<b>", "\u{1b}"].iter().all(|text| !html.contains(text)));
    assert!(
        ["<img", "<script", "[a](", "\n# <", "\u{1b}"].iter().all(|text| !markdown.contains(text))
    );
    assert!(markdown.contains("``````\n```<b>\n``````"));
}

#[test]
fn the_card_comes_from_the_policy() {
    let card = card(&policy(FULL));
    assert_eq!(
        (card.client_uri.as_deref(), card.rate_expectation.as_deref()),
        (Some("https://bot.example/about"), Some("max=20rpm"))
    );
    assert!(
        card.jwks_uri.unwrap().ends_with("signatures-directory")
            && card.contacts == ["mailto:bot@bot.example"]
    );
}
