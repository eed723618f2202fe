//! One suite for every store, then what is particular to each.

mod conformance;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "sqlite")]
mod sqlite;

#[test]
fn memory_conforms() {
    let store = politebot_store::Memory::new();
    conformance::check(|| store.clone());
}
