//! The signals in response headers.

use super::{Directive, Preference, Signal, Signals, Source};
use crate::agent::Token;

impl Signals {
    /// Takes in a response header, for the bot with this product token.
    ///
    /// It reads `X-Robots-Tag`, `Content-Signal`, `Content-Usage`, `tdm-reservation`, `tdm-policy`
    /// and a `Link` to an RSL licence. Any other name costs a few comparisons of its length.
    pub fn add_header(&mut self, name: &str, value: &str, token: &str) {
        if name.eq_ignore_ascii_case("x-robots-tag") {
            self.add_directives(value, Token::new(token), Source::Header);
        } else if name.eq_ignore_ascii_case("link") {
            for (address, parameters) in value.split('<').filter_map(|link| link.split_once('>')) {
                let parameter = |wanted: &str| {
                    let mut pairs =
                        parameters.split([';', ',']).filter_map(|pair| pair.split_once('='));
                    let found = pairs.find(|(name, _)| name.trim().eq_ignore_ascii_case(wanted));
                    found.map_or("", |(_, value)| value.trim().trim_matches('"'))
                };
                self.add_link(address, parameter("rel"), parameter("type"), Source::Header);
            }
        } else {
            self.add_field(name, value, Source::Header);
        }
    }

    pub(super) fn add_directives(&mut self, list: &str, token: Token<'_>, source: Source) {
        Directive::each(list, token, |directive| self.push(Signal::Robots(directive), source));
    }

    pub(super) fn add_link(&mut self, address: &str, rel: &str, media_type: &str, source: Source) {
        if media_type.trim().eq_ignore_ascii_case("application/rsl+xml")
            && rel.split_whitespace().any(|rel| rel.eq_ignore_ascii_case("license"))
        {
            self.push_address(Signal::License, address, source);
        }
    }

    /// The fields that have the same name as a header and as a meta tag.
    pub(super) fn add_field(&mut self, name: &str, value: &str, source: Source) {
        if name.eq_ignore_ascii_case("content-signal") {
            Preference::list(value)
                .into_iter()
                .for_each(|said| self.push(Signal::ContentSignal(said), source));
        } else if name.eq_ignore_ascii_case("content-usage") {
            Preference::list(value)
                .into_iter()
                .for_each(|said| self.push(Signal::ContentUsage(said), source));
        } else if name.eq_ignore_ascii_case("tdm-policy") {
            self.push_address(Signal::TdmPolicy, value, source);
        } else if name.eq_ignore_ascii_case("tdm-reservation") {
            for value in value.split(',').map(str::trim).filter(|value| matches!(*value, "0" | "1"))
            {
                self.push(Signal::TdmReservation(value == "1"), source);
            }
        }
    }
}
