//! The input is a policy file. No gate is built from it, since that would open the files it names.
#![no_main]

use politebot_audit::{page_html, page_markdown};
use politebot_fuzz::{assert_line, assert_printable};
use politebot_gate::Policy;

const SECRET: &str = "k3y0fth3f33d";

libfuzzer_sys::fuzz_target!(|text: &str| {
    if text.contains(SECRET) {
        return;
    }
    let text = with_secrets(text);
    let shown = match text.parse::<Policy>() {
        Ok(policy) => {
            limits_hold(&policy);
            let (html, markdown) = (page_html(&policy), page_markdown(&policy));
            assert!(!html.to_ascii_lowercase().contains("<script"));
            format!("{policy:?} {html} {markdown}")
        }
        Err(error) => {
            assert_line(&error.to_string(), usize::MAX);
            let lines = 1..=text.split('\n').count();
            assert!(error.line.is_none_or(|line| lines.contains(&line)), "{error}");
            format!("{error} {error:?}")
        }
    };
    assert!(!shown.contains(SECRET), "{shown}");
});

/// Adds the secret after mutation, so that it stands in feeds' paths and nowhere else.
fn with_secrets(text: &str) -> String {
    let has_long_strings = text.contains("\"\"\"") || text.contains("'''");
    let add = |line: &str| {
        let (host, rest) = line.strip_prefix("feed = \"")?.split_once(".example/")?;
        let is_address = host.contains("://") && !has_long_strings;
        is_address.then(|| {
            format!(
                "feed = \"{host}.example/{SECRET}{}",
                rest.replacen('?', &format!("?{SECRET}"), 1)
            )
        })
    };
    text.split_inclusive('\n').map(|line| add(line).unwrap_or_else(|| line.to_owned())).collect()
}

fn limits_hold(policy: &Policy) {
    let settings = policy.settings();
    for pace in policy.sites().iter().map(|site| site.pace()).chain([&settings.pace]) {
        assert!(pace.per_minute >= 1 && pace.per_day >= 1, "{pace:?}");
    }
    assert!(settings.refusals.in_a_row >= 1 && settings.refusals.per_day >= 1);
    assert!(!settings.network.timeout.is_zero());
    assert_line(policy.token(), 64);
    assert!(http::HeaderValue::from_str(policy.user_agent()).is_ok());
    for site in policy.sites() {
        for name in site.names() {
            assert_printable(name.as_str());
            assert_eq!(policy.site(name).site(), site.site());
        }
    }
    settings.clone().build().unwrap();
}
