use politebot_products::{Page, Problem, from_page, is_html};
use serde_json::json;

fn page(html: &str) -> Page {
    from_page(html.as_bytes(), None, Some("https://shop.example/p/buggy"), None)
}

fn read(html: &str) -> Vec<String> {
    let page = page(html);
    let problems = page.problems.iter().map(Problem::to_string);
    page.products.iter().map(crate::brief).chain(problems).collect()
}

fn script(json: impl ToString) -> String {
    format!("<script type=\"Application/LD+JSON\">{}</script>", json.to_string())
}

fn offered(offers: serde_json::Value) -> String {
    script(json!({"@type": ["Product"], "name": "Buggy", "offers": offers}))
}

const OPEN_GRAPH: &str = r#"<meta property="og:title" content="Buggy | Shop"><meta property="og:image" content="//cdn.example/b.jpg">
    <meta property="og:price:amount" content="1.299,00"><meta property="og:price:currency" content="EUR">"#;

#[test]
fn offers_of_every_shape_give_the_price_payable() {
    for (offers, expected) in [
        (json!({"price": 1.299, "priceCurrency": "eur"}), "1.299 EUR|"),
        (
            json!({"price": 19.990000000000002, "availability": {"@id": "schema:BackOrder"}}),
            "19.99|backorder",
        ),
        (json!({"@type": "AggregateOffer", "lowPrice": "5,50", "highPrice": 9}), "5.5|"),
        (json!([{"price": 4, "availability": "SoldOut"}, {"price": 7}, {"price": 6}]), "6|"),
        (
            json!([{"price": 9, "priceCurrency": "EUR"}, {"price": 8, "priceCurrency": "GBP"}]),
            "9 EUR|",
        ),
        (
            json!({"priceSpecification": [
            {"price": 9, "priceType": "https://schema.org/StrikethroughPrice"},
            {"price": 1, "validForMemberTier": {"@id": "#gold"}},
            {"price": 2, "referenceQuantity": {"unitCode": "KGM"}},
            {"price": 7, "priceCurrency": "ZAR"}]}),
            "7 ZAR|",
        ),
    ] {
        assert_eq!(read(&offered(offers)), [format!("|Buggy|{expected}")]);
    }
}

#[test]
fn variants_are_products_of_their_own() {
    let offers = json!([{"sku": 1, "name": "Red", "price": 5}, {"sku": "02", "price": 6}]);
    assert_eq!(read(&offered(offers)), ["1|Buggy - Red|5|", "02|Buggy|6|"]);
    let group = script(json!({"@graph": [
        {"@type": "ProductGroup", "name": "Buggy", "sku": "G", "image": {"@id": "#i"},
         "hasVariant": [{"@id": "#v"}, {"@type": "Product", "url": "/elsewhere"}]},
        {"@type": "Product", "@id": "#v", "sku": "V", "offers": {"price": 5, "url": "?variant=1"}},
        {"@type": "ImageObject", "@id": "#i", "contentUrl": "../b.jpg"}]}));
    assert_eq!(read(&group), ["V|Buggy|5|"]);
    let product = page(&group).products.remove(0);
    assert_eq!(product.url.unwrap(), "https://shop.example/p/buggy?variant=1");
    assert_eq!(product.images, ["https://shop.example/b.jpg"]);
}

#[test]
fn recommendations_stubs_and_repeats_are_not_products() {
    let other = json!({"@type": "Product", "name": "Tyre", "offers": {"price": 1}});
    let list = script(json!({"@type": "ItemList", "itemListElement": [{"item": other}]}));
    let stub =
        script(json!({"@type": "Product", "name": "Buggy", "sku": "B", "isRelatedTo": other}));
    let own = offered(json!({"price": 5}));
    assert_eq!(read(&[&*list, &stub, &own, &own, &own].concat()), ["B|Buggy|5|"]);
    assert_eq!(read(&list), ["|Tyre|1|"]);
    assert_eq!(read(r#"<meta property="og:title" content="About us">"#), [""; 0]);
}

#[test]
fn later_sources_only_fill_gaps() {
    assert_eq!(read(OPEN_GRAPH), ["|Buggy | Shop|1299 EUR|"]);
    let both = offered(json!({"price": 5})) + OPEN_GRAPH;
    assert_eq!(read(&both), ["|Buggy|5|"]);
    assert_eq!(page(&both).products[0].images, ["https://cdn.example/b.jpg"]);
    let ambiguous = offered(json!({"price": "1.299"}));
    assert!(
        matches!(&read(&ambiguous)[..], [product, why] if product == "|Buggy||" && why.contains("`locale`"))
    );
    assert_eq!(read(&(ambiguous + OPEN_GRAPH)), ["|Buggy|1299 EUR|"]);
}

#[test]
fn template_slips_are_mended_and_the_rest_reported() {
    let sloppy = "//<![CDATA[\n{\"@type\":\"Product\",\"name\":\"Tom\\'s &amp; <b>\n ,]\",\"offers\":{\"price\":5,},};\n//]]>";
    assert_eq!(read(&script(sloppy)), ["|Tom's & <b> ,]|5|"]);
    assert!(matches!(page(&script("{\"name\": \"15\" rail\"}")).problems[..], [Problem::Json(_)]));
    assert_eq!(read(&(script("{oops") + &offered(json!({"price": 5})))), ["|Buggy|5|"]);
    assert_eq!(read(&format!("<!-- {} -->", offered(json!({"price": 5})))), [""; 0]);
}

#[test]
fn microdata_follows_the_nesting_of_careless_html() {
    let html = r#"<base href="https://cdn.example/"><body itemscope itemtype="http://schema.org/WebPage">
        <div itemscope itemtype="http://schema.org/Product"><p>One<p>Two</span>
        <img itemprop="image" src="data:," data-src="b.jpg"><h1><a itemprop="name" href="/">Bug<b>gy</b><script>x</script></a></h1>
        <ul itemprop="isRelatedTo" itemscope itemtype="http://schema.org/Product"><li itemprop="name">Tyre<li>more</ul>
        <div itemprop="offers" itemscope><span itemprop="lowPrice price">1.299,50&nbsp;&euro;</span>"#;
    assert_eq!(read(html), ["|Buggy|1299.5 EUR|"]);
    assert_eq!(page(html).products[0].images, ["https://cdn.example/b.jpg"]);
    assert_eq!(read(&html.replace("1.299,50", "12<sup>99</sup>"))[0], "|Buggy||");
}

#[test]
fn the_header_outranks_the_pages_own_charset() {
    let html = b"<meta charset=koi8-r><meta name=og:type content=product><meta name=og:title content='\xe4'>";
    let name =
        |content_type| from_page(html, content_type, None, None).products.remove(0).name.unwrap();
    assert_eq!([name(Some("text/html; Charset=\"latin1\"")), name(Some("text/html"))], ["ä", "Д"]);
}

#[test]
fn pages_are_told_from_feeds() {
    for html in
        ["\u{feff} <!DOCTYPE HTML>", "<!-- hi --><HTML>", "<?xml version='1.0'?><html>", "<div>"]
    {
        assert!(is_html(html.as_bytes()), "{html}");
    }
    for feed in ["", "<?xml version='1.0'?><!-- hi --><rss>", "id,name\n1,<b>x</b>"] {
        assert!(!is_html(feed.as_bytes()), "{feed}");
    }
}

#[test]
fn microdata_that_was_cut_short_is_reported_unless_it_is_not_needed() {
    let deep = format!(
        "<div itemscope itemtype=Product><meta itemprop=price content=5>{}",
        "<b>".repeat(600)
    );
    assert_eq!(read(&deep), ["||5|", "the page is over the limit of 512 nested elements"]);
    assert_eq!(read(&(offered(json!({"price": 6})) + &deep)), ["|Buggy|6|"]);
}

#[test]
fn hostile_pages_meet_a_named_limit() {
    let offers: Vec<_> = (0..1000).map(|_| json!({"price": 1})).collect();
    let mut graph = vec![json!({"@type": "Product", "offers": {"@id": "#o"}}); 1000];
    graph.push(json!({"@id": "#o", "offers": offers}));
    for (html, limit) in [
        (script("[".repeat(100_000)), "recursion limit"),
        (script(json!(graph)), "200,000 values"),
        (script(json!(vec![json!({"@type": "Product"}); 6000])), "5,000 products"),
        (script(format!("[{}0]", "0,".repeat(1_100_000))), "2 MiB"),
        ("<div itemscope itemprop=a>".repeat(10_000), "32 nested"),
        (format!("<div itemscope>{}", "<b>".repeat(10_000)), "512 nested"),
        (" ".repeat(17 << 20), "16 MiB"),
    ] {
        assert!(matches!(&read(&html)[..], [why] if why.contains(limit)), "{limit}");
    }
}
