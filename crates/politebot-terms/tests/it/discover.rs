use politebot_terms::{looks_like_terms, terms_links};

#[test]
fn terms_of_use_come_before_terms_of_sale() {
    let home = r##"<a href="/legal">Legal</a> <a href="/files/agb.pdf">PDF</a>
        <nav><a href="/c/3?a=1&amp;b=2"><span>Allgemeine Geschäftsbedingungen</span></a></nav>
        <a href="/terms.html"><img></a> <a href="/c/9">NUTZUNGSBEDINGUNGEN</a> <a href="/c/9">Terms of use</a>
        <a href="/products/terms-of-service">A novel</a> <a href="/gift">Gift card T&Cs</a>
        <a href="javascript:terms()">Terms</a> <a href="#">Terms</a> <a href="/search-terms">Search terms</a>
        <a href="https://policies.google.com/terms">Terms of Service</a> <a href="https://agb.example/">Home</a>"##;
    let expected = ["/c/9", "/c/3?a=1&b=2", "/terms.html", "/legal", "/files/agb.pdf"];
    assert_eq!(terms_links(home.as_bytes(), None), expected);
}

#[test]
fn a_soft_404_is_not_the_terms() {
    let footer =
        "<footer><h4>Terms and conditions</h4><a href=/terms>Terms</a><p>Copyright Shop</footer>";
    let looks = |body: &str| looks_like_terms(format!("{body}{footer}").as_bytes(), None);
    assert!(looks("<h1>Terms of Service</h1><p>By using this shop you agree to be bound by them."));
    assert!(looks(
        "<title>AGB | Shop</title><p>Der Vertrag kommt mit dem Versand der Ware zustande."
    ));
    assert!(!looks(
        "<h1>Page not found</h1><p>By subscribing you agree to receive our newsletter."
    ));
    assert!(!looks("<h1>Welcome</h1><p>By subscribing you agree to receive our newsletter."));
}
