<?xml version="1.0" encoding="UTF-8"?>
<rss xmlns:g="http://base.google.com/ns/1.0"><channel>
<item><g:id>7</g:id><title><![CDATA[Buggy]]> &amp; servo</title><g:price>19.90 EUR</g:price><g:availability>preorder</g:availability><link>https://shop.example/7</link><g:image_link>/7.jpg</g:image_link><g:shipping><g:price>4 EUR</g:price></g:shipping></item>
<item><g:id>8</g:id><title>Servo</title><g:price>£5</g:price></item>
</channel></rss>
