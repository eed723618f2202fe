//! The input is a web server's access log.
#![no_main]

use std::io::Read;
use std::sync::LazyLock;

use politebot_audit::{Audit, Log, Verdict, report};
use politebot_fuzz::{Pieces, assert_line, assert_printable, gzip, is_gzip};
use politebot_gate::Policy;

const ROBOTS: &[u8] = b"User-agent: *\nDisallow: /private\nCrawl-delay: 9\n";

static POLICY: LazyLock<Policy> = LazyLock::new(|| {
    let text = r#"
        bot.user_agent = "ExampleBot/0.1"
        pace = { min_gap = "5s", per_minute = 3, per_day = 6 }
        schedule = { start_between = "01:40-06:15", page_days = ["mon"] }
        site = [{ host = "feed.example", feed = "https://feed.example/feed.csv?key=1" }]
    "#;
    text.parse().unwrap()
});

fn audit(input: impl Read) -> Result<(Log, Audit), String> {
    let log = Log::from_access_log(input, &POLICY, None).map_err(|error| error.to_string())?;
    let audit = Audit::new(&log, Some(ROBOTS));
    Ok((log, audit))
}

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let plain = audit(file);
    if !is_gzip(file) {
        let packed = audit(Pieces::of(&gzip(file)));
        assert_eq!(packed.as_ref().map(|(_, audit)| audit), plain.as_ref().map(|(_, audit)| audit));
    }
    let (log, audit) = match plain {
        Ok(judged) => judged,
        Err(message) => return assert_printable(&message),
    };
    for finding in &audit.findings {
        assert_eq!(finding.verdict == Verdict::Broken, finding.breaches > 0, "{finding:?}");
        assert_eq!(finding.offences.len() as u64, finding.breaches.min(10), "{finding:?}");
        assert!(log.requests() > 0 || finding.verdict == Verdict::NotJudgeable);
        assert_printable(&finding.detail);
        for offence in &finding.offences {
            assert_line(&offence.request, usize::MAX);
            assert_line(&offence.fault, usize::MAX);
        }
    }
    let html = report(&log, &audit).to_ascii_lowercase();
    assert_printable(&html);
    assert!(!html.contains("<script") && !html.contains("\"onload"), "{html}");
});
