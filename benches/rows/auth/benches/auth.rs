use bench_auth::Setup;
use criterion::{Criterion, criterion_group, criterion_main};

fn auth(c: &mut Criterion) {
    let setup = Setup::new().unwrap();
    let mut request = setup.request();
    c.bench_function("sign", |b| b.iter(|| setup.sign(&mut request)));
    setup.sign(&mut request);
    c.bench_function("verify", |b| b.iter(|| assert!(setup.verifies(&request))));
}

criterion_group!(benches, auth);
criterion_main!(benches);
