//! The Signature Agent Card.

use serde_json::{Value, json};

/// What a bot says about itself to registries (draft-meunier-webbotauth-registry).
/// Signing does not need it. Empty fields are left out.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Card {
    /// The card's own https address, which must answer 200 without a redirect.
    pub client_id: Option<String>,
    /// The bot's name.
    pub client_name: Option<String>,
    /// Its public page.
    pub client_uri: Option<String>,
    /// Its logo.
    pub logo_uri: Option<String>,
    /// How to reach its operator, such as `mailto:bot@bot.example`.
    pub contacts: Vec<String>,
    /// Its key directory.
    pub jwks_uri: Option<String>,
    /// The `User-Agent` that it sends.
    pub expected_user_agent: Option<String>,
    /// Its token in robots.txt.
    pub product_token: Option<String>,
    /// The robots.txt directives that it obeys, such as `Disallow` and `Crawl-delay`.
    pub compliance: Vec<String>,
    /// `crawler`, or `fetcher` for a bot that acts on a person's request.
    pub trigger: Option<String>,
    /// What it does with the data.
    pub purpose: Option<String>,
    /// What it reads.
    pub targeted_content: Option<String>,
    /// How a site can slow it, such as `429`.
    pub rate_control: Option<String>,
    /// How fast it goes.
    pub rate_expectation: Option<String>,
    /// Paths that it is known to request, such as `/robots.txt`.
    pub known_urls: Vec<String>,
    /// A list of the addresses that it sends from.
    pub ips_uri: Option<String>,
}

impl Card {
    /// The card as indented JSON.
    pub fn to_json(&self) -> String {
        let extension = without_empty(json!({
            "expected-user-agent": self.expected_user_agent,
            "rfc9309-product-token": self.product_token,
            "rfc9309-compliance": self.compliance,
            "trigger": self.trigger,
            "purpose": self.purpose,
            "targeted-content": self.targeted_content,
            "rate-control": self.rate_control,
            "rate-expectation": self.rate_expectation,
            "known-urls": self.known_urls,
            "ips_uri": self.ips_uri,
        }));
        let card = without_empty(json!({
            "client_id": self.client_id,
            "client_name": self.client_name,
            "client_uri": self.client_uri,
            "logo_uri": self.logo_uri,
            "contacts": self.contacts,
            "jwks_uri": self.jwks_uri,
            "web_bot_auth": extension,
        }));
        format!("{card:#}")
    }
}

fn without_empty(mut object: Value) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, value| ![Value::Null, json!([]), json!({})].contains(value));
    }
    object
}
