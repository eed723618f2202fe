use std::io::Cursor;

use politebot_products::{Feed, FeedError};

use crate::support::*;

const CLEAN: &str = "sku,name,price,availability\n007,\"Rail, grün\",2.49 EUR,in stock\nB2,Loco,1299.50 EUR,sold out\n";
const EXPECTED: [&str; 2] = ["007|Rail, grün|2.49 EUR|in_stock", "B2|Loco|1299.5 EUR|out_of_stock"];

#[test]
fn a_file_as_people_save_it_gives_the_same_products() {
    let utf16 = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin = CLEAN.chars().map(|c| c as u8).collect();
    let texts = [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.trim_end().into(),
        CLEAN.replace('ü', "u\u{308}").replace("Loco", " Loco\0"),
        format!("sep=,\nPrice list; January\n\n{}\n,,,\nTotal,,1301.99,\n", CLEAN.replace("\nB2", "\n \nLocos,,,\nB2")),
        CLEAN.replace("\nB2", "\nsku,name,price,availability\nB2"),
        "SKU, Name, Price, Availability\n007, \"Rail, grün\", €2.49, InStock,\nB2, Loco, \"€1,299.50\", No,\n".into(),
        "Art.-Nr.;BEZEICHNUNG;Preis (€);Bestand\n=\"007\";Rail, grün;2,49;12\nB2;Loco;1.299,50;0\n".into(),
        "g:id|g:title|price_eur|Verfuegbarkeit\n007|\"Rail,\ngrün\"|2.49|Sofort verfügbar, 1-3 Tage\nB2|Loco|1299.5|nicht lieferbar\n".into(),
    ];
    let packed =
        [gzip(CLEAN), gzip(gzip(CLEAN)), [gzip(&CLEAN[..40]), gzip(&CLEAN[40..])].concat()];
    for file in texts.map(String::into_bytes).into_iter().chain([utf16, latin]).chain(packed) {
        assert_eq!(read(&file), EXPECTED, "{}", String::from_utf8_lossy(&file));
    }
}

#[test]
fn the_networks_columns_are_known() {
    for (header, availability) in [
        (
            "Anbieter Artikelnummer AAN;Produkt-Titel;Preis (Brutto);Deeplink;Produktbild-URL;Lieferzeit;Preis (Netto)",
            "2 Tage",
        ),
        ("aid;name;price;link;image;dlv_time;ean", "2 Tage"),
        ("sku;title;price;url;imageUrls;delivery;eans", "2 Tage"),
        ("sku;name;price;sourceProductUrl;imageUrl;availability;productUrl", "2 Tage"),
    ] {
        let row = "1;Rail;2,49;https://shop.example/r;\"https://i.example/w_1,h_2/a.jpg;https://i.example/b.jpg\";2 Tage;1.5";
        let [product] = &products(format!("{header}\n{row}\n"))[..] else { panic!() };
        assert_eq!(crate::brief(product), format!("1|Rail|2.49|{availability}"));
        assert_eq!(
            (product.url.as_deref(), product.in_stock),
            (Some("https://shop.example/r"), None)
        );
        assert_eq!(product.images, ["https://i.example/w_1,h_2/a.jpg", "https://i.example/b.jpg"]);
    }
}

#[test]
fn a_tracking_link_is_a_marked_last_resort() {
    let url = |header, cells| {
        let product = products(format!("id,price,{header}\n1,2,{cells}\n")).remove(0);
        (product.url.unwrap_or_default(), product.url_is_tracking)
    };
    let own = ("https://shop.example/1".to_owned(), false);
    let unknown_network = ("https://t.example/c".to_owned(), true);
    assert_eq!(url("link,deeplink", "https://t.adcell.com/c,https://shop.example/1"), own);
    assert_eq!(url("productUrl", "https://shop.example/1"), own);
    assert_eq!(url("aw_deep_link,merchant_deep_link", "https://t.example/c,"), unknown_network);
    assert_eq!(url("productUrl,sourceProductUrl", "https://t.example/c,"), unknown_network);
    assert_eq!(url("link", "javascript:alert(1.0)"), (String::new(), false));
}

#[test]
fn a_bad_row_costs_no_other() {
    let file = "id,name,price\nA,\"Big wagon,1\nB,b,12,50\nC,c,1.299\nD,Rail 15\",2\n\"4,00638E+12\",e,3\nF,f,n/a\n\nG,g\nH,\"Big\" one,5\n";
    let found = read(file);
    let expected = [
        "A|\"Big wagon|1|",
        "[B] row 3: it has 4 cells and the header has 3",
        "[C] row 4: the price \"1.299\" is ambiguous: set `locale`",
        "D|Rail 15\"|2|",
        "row 6: a spreadsheet has rounded the id",
        "F|f||",
        "[G] row 9: it has 2 cells",
        "H|\"Big\" one|5|",
    ];
    assert_eq!(found.len(), expected.len(), "{found:#?}");
    for (found, expected) in found.iter().zip(expected) {
        assert!(found.starts_with(expected), "{found}");
    }
    assert_eq!(read("id,name,price\nA,\"Big,1\nD,15\",2\n"), ["A|\"Big|1|", "D|15\"|2|"]);
    assert_eq!(read("id,name,price\nA,\"Rail, 2\nred, long\",2\n").len(), 1);
    assert_eq!(read("id,name,price\nA,\"Rail, red\nlong, 15\",2\n"), ["A|Rail, red long, 15|2|"]);
    assert_eq!(read("id,price,stock\n,4,1\n"), ["row 2: it has no id, name or link"]);
    assert!(read("name,id,price\nRail, red,A,1\n")[0].starts_with("row 2"));
    assert_eq!(
        read("id,price,currency\nA,$5 USD,EUR\n"),
        ["[A] row 2: it names two currencies, USD and EUR"]
    );
}

#[test]
fn other_columns_can_be_mapped() {
    let file = "Nr;Ware;Preis;Händler-EK\n1;Rail;9,00;5,00\n";
    assert_ends_with(
        file,
        "no column is known as the id or name: name one in `columns` (row 1 has \"Nr\", \"Ware\"",
    );
    let mut options = options();
    for (field, header) in [("id", "nr"), ("Name", "WARE"), ("price", "haendler ek")] {
        options.columns.set(field, header).unwrap();
    }
    assert_eq!(read_with(file, &options), ["1|Rail|5|"]);
    options.columns.set("url", "Adresse").unwrap();
    assert!(read_with(file, &options)[0].starts_with("the column \"Adresse\""));
    assert_ends_with("id,Price EUR,Price USD\n1,2,3\n", "could each be the price");
}

#[test]
fn a_sale_counts_while_it_runs() {
    for (dates, price, change) in [
        ("", "5", None),
        ("2027-01-10T13:00+0200/2027-01-10T15:00+02:00", "5", Some(13)),
        ("2027-01-10T13:00Z/2027-01-11T00:00Z", "8", Some(13)),
        ("2027-01-01/2027-01-10", "5", Some(24)),
        ("2027-01-01 00:00:00 / 2027-01-10 12:00:00", "8", None),
        ("1.1.2027 - 11.01.27", "5", Some(48)),
        ("3. März 2026 bis Jan 11, 2027", "5", Some(48)),
        ("46398/46399", "8", Some(24)),
        ("12/31/2026 to 2027/01/09", "8", None),
    ] {
        let file = format!(
            "id\tprice\tsale price\tsale price effective date\nA\t8\t5\t{dates}\nB\t8\t0\t\n"
        );
        let mut feed = Feed::open(Cursor::new(file), &options()).unwrap();
        let prices: Vec<_> =
            feed.by_ref().map(|row| row.unwrap().price.unwrap().to_string()).collect();
        assert_eq!(
            (prices, feed.next_price_change()),
            (vec![price.into(), "8".into()], change.map(hour)),
            "{dates}"
        );
    }
    let header = "id;Preis;Aktionspreis;Aktion von;Aktion bis\n";
    assert_eq!(read(format!("{header}A;8;5;;9999-12-31\n")), ["A||5|"]);
    assert_ends_with(
        format!("{header}A;8;5;01/02/2027;\n"),
        "\"01/02/2027\" is unreadable or ambiguous",
    );
}

#[test]
fn a_cut_shows_after_the_rows_before_it() {
    let truncated = FeedError::Truncated.to_string();
    assert_eq!(read(&CLEAN[..CLEAN.len() - 16]), [EXPECTED[0], &truncated]);
    assert_eq!(read("id,price,name\n1,2,\"Rail, re"), [&*truncated]);
    let packed = gzip(CLEAN);
    for length in 2..packed.len() {
        let found = read(&packed[..length]);
        assert_eq!(found.last(), Some(&truncated), "{length}");
        assert_eq!(found[..found.len() - 1], EXPECTED[..found.len() - 1]);
    }
}

#[test]
fn other_documents_are_not_feeds() {
    for file in
        ["", "Service Unavailable", "{\"error\":1}", "\n<!DOCTYPE html><p>id,price", "<h1>502</h1>"]
    {
        assert_ends_with(file, "not a product feed");
    }
    assert_eq!(read("id,price\n"), [""; 0]);
}

#[test]
fn rows_are_whole_across_refills() {
    let rows: String =
        (0..12_000).map(|n| format!("{n},\"{}\r\n\"\"\",{n}.50\r\n", "x".repeat(300))).collect();
    let found = products(format!("id,notes,price\r\n{rows}"));
    let ids = found.into_iter().map(|product| product.id.unwrap().parse::<u32>().unwrap());
    assert!(ids.eq(0..12_000));
}

#[test]
fn limits_are_named() {
    assert_ends_with(gzip("0".repeat(3 << 20)), "limit of 1 MiB");
    assert_ends_with(format!("{CLEAN}{}", "x".repeat(2 << 20)), "limit of 1 MiB");
    assert_ends_with(gzip(format!("{CLEAN}{}", "\n".repeat(2_000_001))), "limit of 2,000,000 rows");
    assert_ends_with(gzip(gzip(gzip(gzip(CLEAN)))), "limit of 3 layers");
    let rows = gzip(format!("1,2,{}\n", "x".repeat(1_000_000))).repeat(20);
    assert_ends_with(gzip([gzip("id,price,notes\n"), rows].concat()), "400 times");
}

#[test]
fn stock_is_known_only_from_a_whole_phrase() {
    for (phrase, in_stock) in [
        ("5 in stock", Some(true)),
        ("0 in stock", Some(false)),
        ("Not in stock.", Some(false)),
        ("available for order", Some(false)),
        ("1 - 3 Tage", None),
        ("1,5 Wochen", None),
        ("Lieferbar (ab 1. März)", None),
        ("back in stock soon", None),
    ] {
        let product =
            products(format!("id;price;currency;availability\nA;1;eur.;{phrase}\n")).remove(0);
        assert_eq!(
            (product.in_stock, product.currency.as_deref()),
            (in_stock, Some("EUR")),
            "{phrase}"
        );
    }
}
