//! Conditional requests against the servers that shops really run.

use std::time::SystemTime;

use mock_shop::{Catalogue, WebServer};

use crate::{DAY, Scene};

fn asks_only_conditionally(server: &WebServer) {
    let (scene, mut catalogue, now) =
        (Scene::new(0), Catalogue::new(&server.origin(), 0), SystemTime::now());
    ["/products/a", "/products/b"].iter().for_each(|path| catalogue.set(path, "1.00", None));
    server.publish(&catalogue, now - 2 * DAY);
    assert_eq!(scene.run_at(&server.origin()).news(), ["new a", "new b"]);
    catalogue.set("/products/b", "2.00", None);
    server.publish(&catalogue, now - DAY);
    assert_eq!(scene.run_at(&server.origin()).news(), ["unchanged a", "changed b"]);

    let log = std::fs::read_to_string(server.access_log(8)).unwrap();
    let statuses: Vec<&str> = log.lines().map(|line| line.split(' ').nth(8).unwrap()).collect();
    assert_eq!(statuses, ["200", "200", "200", "200", "200", "304", "304", "200"]);
    let sent = scene
        .client()
        .operator()
        .log(None, None, None)
        .nth(2)
        .unwrap()
        .unwrap()
        .answer
        .unwrap()
        .bytes;
    assert!(
        sent < catalogue.answer("/products/a", None).body.len() as u64,
        "the server did not compress"
    );
}

#[test]
#[ignore = "starts nginx"]
fn nginx_answers_304_to_its_weakened_tags() {
    asks_only_conditionally(&WebServer::nginx());
}

#[test]
#[ignore = "starts Apache"]
fn apache_answers_304_despite_its_gzip_tags() {
    asks_only_conditionally(&WebServer::apache());
}
