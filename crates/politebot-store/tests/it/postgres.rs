use std::time::{Duration, SystemTime};

use mock_shop::Database;
use politebot_store::{Change, Error, Postgres, Store};

#[test]
#[ignore = "starts a PostgreSQL server"]
fn postgres_conforms() {
    let database = Database::start();
    crate::conformance::check(|| Postgres::connect(&database.address()).unwrap());
}

#[test]
#[ignore = "starts a PostgreSQL server"]
fn postgres_gives_its_clock_and_survives_a_restart() {
    let database = Database::start();
    let store = Postgres::connect(&database.address()).unwrap();
    store.commit(&[Change::default().put("key", vec![1])]).unwrap();
    let clock = store.read(&[]).unwrap().clock.unwrap();
    assert!(SystemTime::now().duration_since(clock).unwrap() < Duration::from_secs(600));
    database.crash();
    assert!(store.get("key").unwrap_err().is_transient());
    database.restart();
    assert_eq!(store.get("key").unwrap().unwrap().value, [1]);

    database.execute("UPDATE politebot_format SET version = 99");
    assert!(matches!(Postgres::connect(&database.address()), Err(Error::Newer { found: 99, .. })));
}

#[test]
#[ignore = "starts a PostgreSQL server"]
fn postgres_checks_certificates_when_asked_and_never_shows_the_password() {
    let database = Database::start();
    let connect = |options: &str| Postgres::connect(&format!("{}?{options}", database.address()));
    let root = database.certificate().display().to_string();
    let store = connect(&format!("sslmode=verify-full&sslrootcert={root}")).unwrap();
    connect("sslmode=require").unwrap();
    assert_eq!(
        database.execute("SELECT bool_and(ssl) FROM pg_stat_ssl WHERE pid <> pg_backend_pid()"),
        "t"
    );

    let untrusted = connect("sslmode=verify-full").unwrap_err();
    let wrong =
        Postgres::connect(&database.address().replace(Database::PASSWORD, "mistyped")).unwrap_err();
    assert!(
        untrusted.to_string().contains("certificate") && wrong.to_string().contains("password")
    );
    assert!(!untrusted.is_transient() && !wrong.is_transient());
    let shown = format!("{store:?} {untrusted} {untrusted:?} {wrong} {wrong:?}");
    assert!(!shown.contains(Database::PASSWORD) && !shown.contains("mistyped"), "{shown}");
}

#[test]
fn a_malformed_address_shows_no_password() {
    for address in [
        "postgres://bot:hunter2@127.0.0.1:port/state",
        "postgres://bot:hunter2?x@127.0.0.1:port/state",
        "postgres://127.0.0.1/state?password=hunter2&sslmode=maybe",
        "password=hunter2 nonsense",
    ] {
        let error = Postgres::connect(address).unwrap_err();
        assert!(
            !error.is_transient() && !format!("{error} {error:?}").contains("hunter2"),
            "{error}"
        );
    }
}
