use politebot_gate::{Policy, Request, Site, is_public};

fn is_allowed(scope: &str, path: &str) -> bool {
    let policy: Policy =
        format!("bot.user_agent = 'ExampleBot'\n[scope]\n{scope}").parse().unwrap();
    let url = format!("https://shop.example{path}").parse().unwrap();
    policy.site(&Site::of(&url)).check_scope(&url).is_ok()
}

#[test]
fn every_platforms_carts_accounts_searches_and_actions_are_off_limits() {
    let paths = "/cart /carts /checkout /checkouts/c/abc /123/checkouts/x /account /account/login /orders /orders/12ab /search?q=x
        /cart/42:1 /buy/42:1 /cart/add /cart/change /cart/clear /cart.js /discount/SALE /de/cart /en-gb/checkout /search/suggest.json
        /warenkorb/ /kasse/ /my-account/ /mein-konto/ /?s=servo /product/x?add-to-cart=7 /x?remove_item=a /?wc-ajax=x /wp-login.php
        /checkout/cart/add/ /customer/account/ /customer/account/create /catalogsearch/result/ /wishlist/index/add /catalog/product_compare/
        /search?sSearch=x /checkout/addArticle/sAdd/1 /note/add/ordernumber/1 /suggest /account/logout /order /bestellung /anmeldung /suche
        /index.php?controller=cart /index.php?controller=order /index.php?controller=authentication /index.php?controller=search
        /x?add=1&id_product=2 /?mylogout /index.php?route=checkout/cart /index.php?route=account%2Flogout /index.php?route=product/search
        /warenkorb.php /bestellvorgang.php /Warenkorb /Bestellvorgang /jtl.php /registrieren.php /Mein-Konto /?qs=x /?suche=x /?a=1&n=2
        /x?Wunschliste=1 /shopping_cart.php /checkout_shipping.php /login.php /account_edit.php /create_account.php
        /advanced_search_result.php /x.php?action=buy_now&BUYproducts_id=1 /shop.php?do=Cart/Add /shop.php?do=WishList/Add
        /en/cart/ /index.php?cl=basket /?cl=user /?cl=payment /?cl=order /konto-eroeffnen/ /passwort-vergessen/ /mein-merkzettel/
        /mein-wunschzettel/ /?cl=account_order /?cl=register /?cl=search /x?fnc=tobasket /x?fnc=tocomparelist
        /CART /%63art //cart/ /a/../cart /cart;jsessionid=1 /myshop/cart /myshop/cart/add /index.php/checkout/ /p?ADD-TO-CART=1";
    let allowed: Vec<_> = paths.split_whitespace().filter(|path| is_allowed("", path)).collect();
    assert_eq!(allowed, [""; 0]);
}

#[test]
fn products_with_such_words_in_their_names_are_not() {
    let paths = "/ /products/golf-cart /cartridges /products/cart /products/search /collections/carts/products/basket /product/login
        /golf/carts/model-7 /toys/cart/red-wagon /search-light.html /products/checkout-counter /accounting-books /buy/servo /discount
        /order-of-the-phoenix /books/order/9 /?a=17 /products/shirt?s=m /products/x?variant=1 /index.php?route=product/product&product_id=1
        /index.php?controller=product&id_product=1 /?cl=details&anid=1 /sitemap_products_1.xml?from=1&to=9 /kassette /de/produkt/warenkorb-rolle";
    let denied: Vec<_> = paths.split_whitespace().filter(|path| !is_allowed("", path)).collect();
    assert_eq!(denied, [""; 0]);
}

#[test]
fn the_policy_adds_and_exempts_patterns() {
    let scope = "never = ['*/print$']\nexempt = ['/garden/cart']";
    assert_eq!(
        ["/a/print", "/a/printer", "/garden/cart", "/cart"].map(|path| is_allowed(scope, path)),
        [false, true, true, false]
    );
}

#[test]
fn a_site_is_its_host_and_a_machine_keeps_its_port() {
    for (typed, site) in [
        ("https://WWW.Shop.Example.:8443/a?b", "shop.example"),
        ("shop.example:8080", "shop.example"),
        (" www.www.shop.example ", "www.shop.example"),
        ("bücher.example", "xn--bcher-kva.example"),
        ("127.0.0.1:8080", "127.0.0.1:8080"),
        ("http://0x7f.1:443/", "127.0.0.1:443"),
        ("127.0.0.1:443", "127.0.0.1:443"),
        ("LOCALHOST:3000", "localhost:3000"),
        ("http://[::1]:81", "[::1]:81"),
    ] {
        assert_eq!(typed.parse::<Site>().unwrap().as_str(), site);
    }
    let long = format!("shop.example/{}", "a".repeat(9000));
    for bad in [
        "",
        "/path",
        "ftp://shop.example",
        "file:///etc/passwd",
        "mailto:a@shop.example",
        "https://a:b@shop.example",
        "two words",
        "a'b.example",
        &long,
    ] {
        assert!(Request::get(bad).is_err(), "{bad}");
    }
}

#[test]
fn only_global_addresses_are_public() {
    let private = "0.0.0.0 10.1.2.3 100.64.0.1 127.9.9.9 169.254.1.1 172.31.0.1 192.168.0.1 192.0.0.8 198.18.0.1 224.0.0.1 255.255.255.255
        :: ::1 fe80::1 fd00::1 ff02::1 ::ffff:10.0.0.1 64:ff9b::7f00:1 2002:c0a8:1:: 2001::1 ::10.0.0.1";
    assert!(private.split_whitespace().all(|address| !is_public(address.parse().unwrap())));
    assert!(
        "9.0.0.1 100.128.0.1 172.32.0.1 2a00::1 ::ffff:9.0.0.1"
            .split(' ')
            .all(|address| is_public(address.parse().unwrap()))
    );
}

#[test]
fn an_affiliate_network_gives_the_policys_feed_and_nothing_else() {
    let feed = "https://api.tradedoubler.com/1.0/products.csv?token=7";
    let gate =
        crate::Bench::new().gate(&format!("[[site]]\nhost = 'shop.example'\nfeed = '{feed}'"));
    assert_eq!(crate::outcome(&gate, feed), "fetched");
    assert_eq!(crate::outcome(&gate, "https://api.tradedoubler.com/click?p=7"), "denied");
}
