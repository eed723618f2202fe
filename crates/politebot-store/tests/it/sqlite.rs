use politebot_store::{Change, Error, Sqlite, Store};

#[test]
fn sqlite_conforms() {
    let folder = tempfile::tempdir().unwrap();
    crate::conformance::check(|| Sqlite::open(folder.path().join("state.db")).unwrap());
}

#[test]
fn many_may_create_the_state_at_once() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state.db");
    let write =
        || Sqlite::open(&path).unwrap().commit(&[Change::default().put("key", vec![])]).unwrap();
    std::thread::scope(|scope| drop([(); 8].map(|()| scope.spawn(write))));
    assert_eq!(Sqlite::open(&path).unwrap().get("key").unwrap().unwrap().version, 8);
}

#[test]
fn a_file_that_is_not_our_state_is_refused_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state.db");
    let store = Sqlite::open(&path).unwrap();
    store.commit(&[Change::default().put("key", vec![7; 50_000])]).unwrap();
    drop(store);
    let good = std::fs::read(&path).unwrap();
    let refusal = |bytes: Vec<u8>| {
        std::fs::write(&path, &bytes).unwrap();
        let error = Sqlite::open(&path).and_then(|store| store.get("key")).unwrap_err();
        assert!(std::fs::read(&path).unwrap() == bytes && error.to_string().contains("state.db"));
        error
    };
    let with_header = |offset: usize, value: u32| {
        [&good[..offset], &value.to_be_bytes(), &good[offset + 4..]].concat()
    };

    assert!(matches!(refusal(b"not a database, but long enough".repeat(9)), Error::Damaged { .. }));
    assert!(matches!(refusal(good[..good.len() / 2].to_vec()), Error::Damaged { .. }));
    assert!(matches!(refusal(with_header(68, 1)), Error::Damaged { .. }));
    assert!(matches!(refusal(with_header(60, 99)), Error::Newer { found: 99, .. }));
}

#[test]
fn a_path_that_cannot_hold_a_state_is_named() {
    let folder = tempfile::tempdir().unwrap();
    for path in [folder.path().join("missing/state.db"), folder.path().to_owned(), "".into()] {
        assert!(matches!(Sqlite::open(&path), Err(Error::Unusable { .. })), "{path:?}");
    }
}
