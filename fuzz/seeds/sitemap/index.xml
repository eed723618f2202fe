<sitemapindex><!-- all --><sitemap><loc>https://shop.example/1.xml.gz</loc><lastmod>1790000000</lastmod></sitemap></sitemapindex>
