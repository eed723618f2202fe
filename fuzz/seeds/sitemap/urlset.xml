<?xml version="1.0" encoding="ISO-8859-1"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
<url><loc>https://shop.example/a?b&amp;c</loc><lastmod>2026-11-02T08:30:00.5+02:00</lastmod></url>
<url><loc><![CDATA[/b]]></loc><lastmod>2027-01-04</lastmod><image:image><image:loc>/b.jpg</image:loc></image:image></url>
</urlset>
