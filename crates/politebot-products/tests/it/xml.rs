use crate::support::*;

fn rss(items: &str) -> String {
    format!("<?xml version=\"1.0\"?>\n<rss><channel><title>Shop</title>{items}</channel></rss>")
}

fn item(id: &str, more: &str) -> String {
    format!("<item><g:id>{id}</g:id><g:price>1.50 EUR</g:price>{more}</item>")
}

#[test]
fn atom_prefers_googles_id_and_the_alternate_link() {
    let [product] = &products(
        r#"<feed><entry><id>tag:1</id><g:id>A1</g:id><title>Rail</title><author><name>Shop</name></author>
        <link rel="enclosure" href="https://shop.example/a.pdf"/><link href="https://shop.example/?a=1&amp;b=2"/>
        <g:additional_image_link>https://shop.example/2.jpg</g:additional_image_link>
        <g:image_link>https://shop.example/1.jpg</g:image_link>
        <g:availability>preorder</g:availability><g:price>2 EUR</g:price></entry></feed>"#,
    )[..] else {
        panic!()
    };
    assert_eq!(
        (&*crate::brief(product), product.in_stock),
        ("A1|Rail|2 EUR|preorder", Some(false))
    );
    assert_eq!(product.url.as_deref(), Some("https://shop.example/?a=1&b=2"));
    assert_eq!(product.images, ["https://shop.example/1.jpg", "https://shop.example/2.jpg"]);
}

#[test]
fn text_is_read_as_shops_write_it() {
    let title = "<title>M&auml;rz &amp; Co & <![CDATA[<b>]]> &#x20AC; &own;</title><description>a<br>b</description>";
    let file = rss(&item("A", title)).replace("<rss>", "<!DOCTYPE rss [<!ENTITY own \"x\">]><rss>");
    assert_eq!(read(file), ["A|März & Co & <b> € &own;|1.5 EUR|"]);
    let latin = rss(&item("A", "<title>Grün</title>")).replace("?>", " encoding='ISO-8859-1'?>");
    assert_eq!(read(latin.chars().map(|c| c as u8).collect::<Vec<_>>()), ["A|Grün|1.5 EUR|"]);
}

#[test]
fn a_broken_item_costs_no_other() {
    let items = [
        item("A", "<title>Kids < 3</title>"),
        item("B", "").replace("</item>", ""),
        "<item><g:id>C</g:id></item>".into(),
        item("D", ""),
    ];
    let expected = [
        "[A] row 1: its element \"title\" is not closed",
        "[B] row 2: its element \"item\" is not closed",
        "[C] row 3: it has no price",
        "D||1.5 EUR|",
    ];
    assert_eq!(read(rss(&items.concat())), expected);
    let many = item("A", "<description><br><br></description>").repeat(100);
    assert_eq!(products(rss(&many)).len(), 100);
}

#[test]
fn every_cut_is_seen() {
    let file = rss(&(item("A", "<title><![CDATA[x]]>&amp;</title><!-- c -->") + &item("B", "")));
    for length in file.find("<channel").unwrap()..file.len() {
        assert_ends_with(&file[..length], "truncated");
    }
    let packed = gzip(&file);
    assert_ends_with(&packed[..packed.len() - 1], "truncated");
}

#[test]
fn an_empty_feed_differs_from_an_error_document() {
    assert_eq!(read(rss("")), [""; 0]);
    assert_ends_with("<Error><Code>AccessDenied</Code></Error>", "not a product feed");
    assert_ends_with("<?xml version=\"1.0\"?><html><body/></html>", "an HTML page");
    assert_ends_with(rss("<item><title>News</title></item>"), "no item has a price");
}

#[test]
fn deep_or_endless_markup_meets_a_limit() {
    for filler in ["<a>", "x", "<!--"] {
        assert_ends_with(rss(&item("A", &filler.repeat(1_200_000))), "limit of 1 MiB");
    }
}
