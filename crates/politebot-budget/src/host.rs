use std::borrow::Cow;

/// The site that a host belongs to: in lower case, without a trailing dot or one leading `www.`.
///
/// Other subdomains stay apart, because unrelated shops share their platform's domain.
///
/// ```
/// assert_eq!(politebot_budget::site_of("WWW.Shop.example."), "shop.example");
/// assert_eq!(politebot_budget::site_of("www.example"), "www.example");
/// ```
#[inline]
pub fn site_of(host: &str) -> Cow<'_, str> {
    let host = host.trim_end_matches('.');
    let host = match host.split_at_checked(4) {
        Some((www, rest)) if www.eq_ignore_ascii_case("www.") && rest.contains('.') => rest,
        _ => host,
    };
    if host.bytes().fold(false, |upper, byte| upper | byte.is_ascii_uppercase()) {
        Cow::Owned(host.to_ascii_lowercase())
    } else {
        Cow::Borrowed(host)
    }
}
