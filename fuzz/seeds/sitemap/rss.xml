<rss><channel><item><link>https://shop.example/a</link><pubDate>Mon, 02 Nov 2026 08:30:00 GMT</pubDate></item></channel></rss>
