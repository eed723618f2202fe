use politebot_products::{Columns, Decimal, Locale, Price, PriceError, is_tracking_link};
use proptest::prelude::*;

fn price(text: &str, locale: &str) -> Result<String, PriceError> {
    let Price { amount, currency } = Price::parse(text, locale.parse().ok())?;
    Ok(format!("{amount} {}", currency.unwrap_or_default()).trim().into())
}

#[test]
fn prices_that_read_one_way_need_no_locale() {
    for (text, expected) in [
        ("18.40 EUR", "18.40 EUR"),
        ("1.299,50\u{a0}€", "1299.50 EUR"),
        ("R 1\u{202f}299,50", "1299.50 ZAR"),
        ("R1,299.50", "1299.50 ZAR"),
        ("12,-", "12"),
        ("1.299,– €", "1299 EUR"),
        ("Fr. 1’299.–", "1299 CHF"),
        ("1.299.000 eur", "1299000 EUR"),
        ("₹1,29,999.00", "129999.00 INR"),
        ("$ 5", "5"),
        ("0,125", "0.125"),
        ("1299.000", "1299.000"),
        ("19.990000", "19.990000"),
        (",99 €", "0.99 EUR"),
        ("２４,９０ € inkl. MwSt.*", "24.90 EUR"),
        ("2.490000E+00", "2.49"),
    ] {
        for locale in ["", "de-DE", "en-US"] {
            assert_eq!(price(text, locale).as_deref(), Ok(expected), "{text} in {locale}");
        }
    }
}

#[test]
fn the_locale_decides_what_reads_two_ways() {
    for (locale, point, comma) in
        [("de_DE.UTF-8", "1299", "1.299"), ("DE-ch", "1.299", "1299"), ("en", "1.299", "1299")]
    {
        assert_eq!(
            [price("1.299", locale), price("1,299", locale)],
            [Ok(point.into()), Ok(comma.into())]
        );
    }
    for locale in ["", "en-ZA"] {
        assert_eq!(price("1,299", locale), Err(PriceError::Ambiguous("1,299".into())));
    }
    assert_eq!("de_at".parse::<Locale>().unwrap().to_string(), "de-AT");
    assert!("German".parse::<Locale>().unwrap_err().to_string().contains("de-DE"));
}

#[test]
fn what_is_not_one_amount_is_refused() {
    let huge = "9".repeat(40);
    for text in [
        "",
        "NaN",
        "#N/A",
        "-5.00",
        "(5.00)",
        "10-20",
        "ab 5 €",
        "5 kg",
        "5%",
        "12 99",
        "1.2.3",
        "1,2.50",
        "€5 USD",
        "12⁹⁹",
        "1E+999",
        "1.5E+2147483647",
        "2 for 5",
        &huge,
    ] {
        assert!(matches!(price(text, "en"), Err(PriceError::Unreadable(_))), "{text}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn any_amount_reads_back_in_any_style(
        cents in (0..12_u32).prop_flat_map(|digits| 0..10_i64.pow(digits)),
        (group, mark) in prop::sample::select(&[("", '.'), (",", '.'), (".", ','), (" ", ','), ("'", '.')][..]),
    ) {
        let mut whole = (cents / 100).to_string();
        for at in (1..whole.len()).rev().skip(2).step_by(3) {
            whole.insert_str(at, group);
        }
        let text = format!("{whole}{mark}{:02} €", cents % 100);
        prop_assert_eq!(Price::parse(&text, None).unwrap().amount, Decimal::new(cents, 2));
    }
}

#[test]
fn click_hosts_are_known_by_their_host_alone() {
    assert!(is_tracking_link("https://www.AWIN1.com./pclick.php?p=1"));
    assert!(is_tracking_link("//pdt.tradedoubler.com:443/click?url=https://shop.example"));
    assert!(!is_tracking_link("https://shop.example/?from=https://www.awin1.com/"));
    assert!(
        !is_tracking_link("https://darwin1.com/")
            && !is_tracking_link("https://awin1.com@shop.example")
    );
}

#[test]
fn a_mistyped_field_lists_the_real_ones() {
    let message = Columns::default().set("prize", "VK").unwrap_err().to_string();
    assert!(message.contains("\"prize\"") && message.contains("price, sale_price"));
}

#[cfg(feature = "serde")]
#[test]
fn a_product_round_trips_with_its_price_as_text() {
    use politebot_products::Product;
    let product = Product { price: Some(Decimal::new(1840, 2)), ..Product::default() };
    let json = r#"{"id":null,"name":null,"price":"18.40","currency":null,"in_stock":null,"availability":null,"url":null,"images":[]}"#;
    assert_eq!(serde_json::to_string(&product).unwrap(), json);
    assert_eq!(serde_json::from_str::<Product>(json).unwrap(), product);
    for product in [product, Product::default()] {
        let stored = postcard::to_stdvec(&product).unwrap();
        assert_eq!(postcard::from_bytes::<Product>(&stored).unwrap(), product);
    }
}
