//! Made-up sitemaps, and our side of the work.

use std::fmt::Write;

use politebot_sitemap::{Error, Reader};

/// A urlset of these products, each with its revision, which moves its date.
pub fn urlset(products: impl Iterator<Item = (usize, usize)>, images: usize) -> String {
    let mut xml = String::from(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<urlset xmlns=\"http://www.sitemaps.org/schemas/sitemap/0.9\" \
         xmlns:image=\"http://www.google.com/schemas/sitemap-image/1.1\">\n",
    );
    for (n, revision) in products {
        let (year, month, day, hour, minute) =
            (2025 + revision, 1 + n % 12, 1 + n % 28, n % 24, n % 60);
        let name = ["buggy", "brushless-motor-3650", "steering-servo-with-metal-gears"][n % 3];
        let query = if n % 20 == 0 { "?colour=red&amp;size=2" } else { "" };
        let _ = write!(
            xml,
            "  <url>\n    <loc>https://shop.example/products/{name}-{n}{query}</loc>\n    \
             <lastmod>{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:07+02:00</lastmod>\n    \
             <changefreq>daily</changefreq>\n"
        );
        for image in 0..images {
            let _ = write!(
                xml,
                "    <image:image>\n      <image:loc>https://cdn.shop.example/files/{name}-{n}-{image}.jpg?v=17{n}</image:loc>\n      \
                 <image:title>Spare part {n} for the {name}</image:title>\n    </image:image>\n"
            );
        }
        xml.push_str("  </url>\n");
    }
    xml + "</urlset>\n"
}

/// The number of dated entries and the length of their addresses.
pub fn stream(xml: &str) -> Result<(usize, usize), Error> {
    let (mut reader, mut sums) = (Reader::new(xml.as_bytes()), (0, 0));
    while let Some(entry) = reader.next_entry()? {
        sums = (sums.0 + usize::from(entry.lastmod.is_some()), sums.1 + entry.loc.len());
    }
    Ok(sums)
}
