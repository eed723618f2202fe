use proptest::prelude::*;
use proptest::sample::Index;

use crate::support::*;

/// Each sheet is its attributes and its rows.
fn xlsx(sheets: &[(&str, &str)], strings: &str) -> Vec<u8> {
    styled_xlsx(sheets, strings, "")
}

fn styled_xlsx(sheets: &[(&str, &str)], strings: &str, styles: &str) -> Vec<u8> {
    const TYPES: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |id: &str, kind, to: &str| {
        format!(r#"<Relationship Id="{id}" Type="{TYPES}/{kind}" Target="{to}"/>"#)
    };
    let (mut listed, mut links, mut files) = (String::new(), String::new(), Vec::new());
    for (n, (attributes, rows)) in sheets.iter().enumerate() {
        listed += &format!(r#"<sheet name="Tab {n}" r:id="r{n}" {attributes}/>"#);
        links += &link(&format!("r{n}"), "worksheet", &format!("worksheets/{n}.xml"));
        files.push((
            format!("xl/worksheets/{n}.xml"),
            format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
        ));
    }
    let root = link("w", "officeDocument", "xl/workbook.xml");
    files.extend(
        [
            ("[Content_Types].xml", "<Types/>".into()),
            ("_rels/.rels", format!("<Relationships>{root}</Relationships>")),
            (
                "xl/workbook.xml",
                format!(r#"<workbook xmlns:r="{TYPES}"><sheets>{listed}</sheets></workbook>"#),
            ),
            ("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>")),
            ("xl/styles.xml", format!("<styleSheet>{styles}</styleSheet>")),
            ("xl/sharedStrings.xml", format!("<sst>{strings}</sst>")),
        ]
        .map(|(name, text)| (name.into(), text)),
    );
    zip(&files.iter().map(|(name, text)| (&**name, text.as_bytes())).collect::<Vec<_>>())
}

/// A cell that starts with `#` is stored as a number.
fn rows(rows: &[&[&str]]) -> String {
    let cell = |text: &&str| match text.strip_prefix('#') {
        Some(number) => format!("<c><v>{number}</v></c>"),
        None => format!("<c t=\"inlineStr\"><is><t>{text}</t></is></c>"),
    };
    rows.iter()
        .map(|row| format!("<row>{}</row>", row.iter().map(cell).collect::<String>()))
        .collect()
}

fn ods(tables: &str) -> Vec<u8> {
    let content = format!(
        r#"<office:document-content><style:style style:name="hid"><style:table-properties table:display="false"/>
        </style:style><office:spreadsheet>{tables}</office:spreadsheet></office:document-content>"#
    );
    zip(&[
        ("mimetype", b"application/vnd.oasis.opendocument.spreadsheet"),
        ("content.xml", content.as_bytes()),
    ])
}

/// `<r>`, `<c>` and `<t>` stand for rows, cells and tables, under a header of id, name and price.
fn ods_table(attributes: &str, rows: &str) -> String {
    let header = "<r><c><text:p>id</text:p></c><c>name</c><c>price</c></r>";
    [("t", "table"), ("r", "table-row"), ("c", "table-cell")].iter().fold(
        format!("<t table:name=\"Tab\" {attributes}>{header}{rows}</t>"),
        |xml, (short, long)| {
            let forms = ["<{}>", "<{} ", "</{}>", "<{}/>"].iter();
            forms.fold(xml, |xml, form| {
                xml.replace(
                    &form.replace("{}", short),
                    &form.replace("{}", &format!("table:{long}")),
                )
            })
        },
    )
}

fn prices() -> String {
    rows(&[
        &["Preisliste"],
        &["Artikelnummer", "Bezeichnung", "Preis"],
        &["#4006381333931", "Rail", "#19.990000000000002", "a note"],
        &["0071", "Screw", "#1.299"],
        &["C", "Loco", "1.299"],
    ])
}

#[test]
fn every_visible_sheet_is_read_with_its_numbers_as_stored() {
    let more = rows(&[&["sku", "price"], &["D", "12,- €"]]);
    let cover = rows(&[&["Hello"]]);
    let file = xlsx(&[("", &cover), ("", &prices()), ("state=\"hidden\"", &more), ("", &more)], "");
    let mut options = options();
    options.locale = Some("de-DE".parse().unwrap());
    let expected = ["4006381333931|Rail|19.99|", "0071|Screw|1.299|", "C|Loco|1299|", "D||12 EUR|"];
    assert_eq!(read_with(&file, &options), expected);
    assert_eq!(read_with(zip(&[("list.xlsx", &file)]), &options), expected);
    assert!(
        read(&file)[2].starts_with("[C] sheet \"Tab 1\", row 5: the price \"1.299\" is ambiguous")
    );
    assert_ends_with(xlsx(&[("", &cover)], ""), "not a product feed");
}

#[test]
fn a_number_keeps_the_zeros_and_currency_of_its_format() {
    let styles = r#"<numFmts><numFmt numFmtId="164" formatCode="0000"/>
        <numFmt numFmtId="165" formatCode="[Red]0.00\ [$€-407];-0.00"/></numFmts>
        <cellXfs><xf numFmtId="0"/><xf numFmtId="164"/><xf numFmtId="165"/></cellXfs>"#;
    let sheet =
        rows(&[&["id", "price"]]) + r#"<row><c s="1"><v>71</v></c><c s="2"><v>1.299</v></c></row>"#;
    assert_eq!(read(styled_xlsx(&[("", &sheet)], "", styles)), ["0071||1.299 EUR|"]);
    let long = styles.replace("0000", &"0".repeat(2000));
    assert_ends_with(styled_xlsx(&[("", &sheet)], "", &long), "cell styles");
}

#[test]
fn ods_cells_repeat_and_carry_their_currency() {
    let rows = r#"<r table:number-rows-repeated="3"><c table:number-columns-repeated="16384"/></r>
        <r><c table:number-columns-repeated="2"><office:annotation>hm</office:annotation><text:p>A<text:s/>1</text:p></c>
        <c office:value="1.299" office:currency="EUR"><text:p>1,30 €</text:p></c></r>
        <r><c>B</c><c/><c>soon</c></r><r table:number-rows-repeated="1048000"><c/></r>"#;
    let file = ods(&(ods_table("table:style-name=\"hid\"", rows) + &ods_table("", rows)));
    assert_eq!(
        read(file),
        ["A 1|A 1|1.299 EUR|", "[B] sheet \"Tab\", row 6: \"soon\" is not a price"]
    );
}

#[test]
fn small_files_that_stand_for_huge_tables_meet_a_limit() {
    let long = "x".repeat(500_000);
    let repeated = format!("<r table:number-rows-repeated=\"999999999\"><c>1</c><c>{long}</c></r>");
    assert_ends_with(ods(&ods_table("", &repeated)), "limit of 256 MiB");
    let wide = "<r><c table:number-columns-repeated=\"999999999\">1</c></r>";
    assert_ends_with(ods(&ods_table("", wide)), "limit of 16,384 columns");
    let shared = "<row><c t=\"s\"><v>0</v></c></row>".repeat(600);
    assert_ends_with(
        xlsx(&[("", &shared)], &format!("<si><t>{long}</t></si>")),
        "limit of 256 MiB",
    );
    let corner = r#"<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>"#;
    assert_eq!(read(xlsx(&[("", &(prices() + corner))], "")).len(), 3);
}

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn a_damaged_sheet_never_adds_products(
        at: Index,
        added in r#"<c r="[A-Z]{0,9}[0-9]{0,12}" t="[sbned]"><v>[0-9e-]{0,12}</v></c>|<row r="[0-9]{0,11}">|[<>/"]"#,
    ) {
        let mut sheet = prices();
        let starts: Vec<_> = sheet.match_indices('<').map(|(at, _)| at).collect();
        sheet.insert_str(*at.get(&starts), &added);
        prop_assert!(items(xlsx(&[("", &sheet)], ""), &options()).iter().flatten().count() <= 4);
    }
}
