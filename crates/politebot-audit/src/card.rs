use politebot_auth::Card;
use politebot_gate::Policy;

use crate::statement::directory;

/// The bot's Signature Agent Card, for registries. Set its `client_id` to the address where you publish it.
pub fn card(policy: &Policy) -> Card {
    let settings = policy.settings();
    let contact = |contact: &String| {
        if contact.contains(':') { contact.clone() } else { format!("mailto:{contact}") }
    };
    let link = policy
        .user_agent()
        .find("https://")
        .and_then(|start| policy.user_agent()[start..].split([')', ' ', ';']).next());
    let fastest = policy
        .sites()
        .iter()
        .map(|site| site.pace().per_minute)
        .fold(settings.pace.per_minute, u32::max);
    let purposes: Vec<String> = settings.bot.purposes.iter().map(ToString::to_string).collect();
    Card {
        client_name: Some(policy.token().to_owned()),
        client_uri: link.map(String::from),
        contacts: settings.bot.contact.iter().map(contact).collect(),
        jwks_uri: directory(policy).map(|url| url.to_string()),
        expected_user_agent: Some(policy.user_agent().to_owned()),
        product_token: Some(policy.token().to_owned()),
        compliance: [
            "User-Agent",
            "Allow",
            "Disallow",
            "Crawl-delay",
            "Request-rate",
            "Visit-time",
        ]
        .map(String::from)
        .into(),
        trigger: Some("crawler".into()),
        purpose: Some(purposes.join(", ")).filter(|purposes| !purposes.is_empty()),
        rate_control: Some("429".into()),
        rate_expectation: Some(format!("max={fastest}rpm")),
        known_urls: vec!["/robots.txt".into()],
        ..Card::default()
    }
}
