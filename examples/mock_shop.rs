//! Two shops to try the `politebot` command on: one on port 8750 that is open, and one on 8751 that refuses.

use mock_shop::{Reply, Shop};

fn main() {
    let [open, refusing] = [8750, 8751].map(|port| Shop::builder().port(port).start(5));
    for (shop, refuses) in [(&open, false), (&refusing, true)] {
        println!(
            "{} {}",
            shop.url("/"),
            if refuses { "refuses its product pages" } else { "is open" }
        );
        shop.intercept(move |hit| {
            println!("{} {}{}", hit.method, hit.header("host").unwrap_or_default(), hit.path);
            (refuses && hit.path.starts_with("/products/")).then(|| Reply::status(403))
        });
    }
    println!("The policy needs network.allow_private = true. Ctrl-C closes the shops.");
    loop {
        std::thread::park();
    }
}
