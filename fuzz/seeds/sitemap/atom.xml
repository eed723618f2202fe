<feed><entry><link rel="alternate" href="https://shop.example/a"/><updated>2026-11-02 08:30</updated></entry></feed>
