use std::fmt;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, SystemTime};

use http::HeaderMap;

use crate::{Catalogue, Certificate, Reply, server};

/// A shop on a loopback port that logs what it sees. It closes when dropped.
pub struct Shop {
    address: SocketAddr,
    inner: Arc<Inner>,
}

/// One line of a shop's log.
#[derive(Clone, Debug)]
pub struct Hit {
    /// The request's method.
    pub method: String,
    /// Its path and query.
    pub path: String,
    /// Its headers.
    pub headers: HeaderMap,
    /// When it arrived.
    pub start: SystemTime,
    /// Just before the answer left, so that a gap is never measured too short. `None` while under way.
    pub end: Option<SystemTime>,
    /// The answer's status.
    pub status: u16,
}

impl Hit {
    /// The request as a server sees it.
    pub fn request(&self) -> http::Request<()> {
        let address = format!("http://{}{}", self.header("host").unwrap_or_default(), self.path);
        let mut request = http::Request::builder()
            .method(&*self.method)
            .uri(address)
            .body(())
            .expect("a request that arrived");
        *request.headers_mut() = self.headers.clone();
        request
    }

    /// A request header.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}

type Hook = Arc<dyn Fn(&Hit) -> Option<Reply> + Send + Sync>;
type Clock = Box<dyn Fn() -> SystemTime + Send + Sync>;

pub(crate) struct Inner {
    catalogue: Mutex<Catalogue>,
    hook: Mutex<Hook>,
    log: Mutex<Vec<Hit>>,
    logged: Condvar,
    pub(crate) clock: Clock,
    pub(crate) closed: AtomicBool,
}

/// A shop with a clock or TLS.
pub struct ShopBuilder {
    clock: Clock,
    certificate: Option<Certificate>,
    port: u16,
}

impl ShopBuilder {
    /// Dates the log by this clock.
    #[must_use]
    pub fn clock(self, clock: impl Fn() -> SystemTime + Send + Sync + 'static) -> Self {
        Self { clock: Box::new(clock), ..self }
    }

    /// Serves https.
    #[must_use]
    pub fn tls(self, certificate: &Certificate) -> Self {
        Self { certificate: Some(certificate.clone()), ..self }
    }

    /// Listens on this port, not on any free one.
    #[must_use]
    pub fn port(self, port: u16) -> Self {
        Self { port, ..self }
    }

    /// Opens the shop with this many products.
    pub fn start(self, products: usize) -> Shop {
        let listener = TcpListener::bind(("127.0.0.1", self.port)).expect("a free loopback port");
        let address = listener.local_addr().expect("a bound socket");
        let scheme = if self.certificate.is_some() { "https" } else { "http" };
        let inner = Arc::new(Inner {
            catalogue: Mutex::new(Catalogue::new(&format!("{scheme}://{address}"), products)),
            hook: Mutex::new(Arc::new(|_| None)),
            log: Mutex::default(),
            logged: Condvar::new(),
            clock: self.clock,
            closed: AtomicBool::new(false),
        });
        server::spawn(
            listener,
            self.certificate.map(|certificate| certificate.server_config()),
            inner.clone(),
        );
        Shop { address, inner }
    }
}

impl Shop {
    /// A plain http shop on the real clock.
    pub fn start(products: usize) -> Self {
        Self::builder().start(products)
    }

    /// For a shop with more to it.
    pub fn builder() -> ShopBuilder {
        ShopBuilder { clock: Box::new(SystemTime::now), certificate: None, port: 0 }
    }

    /// Such as `127.0.0.1:4000`.
    pub fn host(&self) -> String {
        self.address.to_string()
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The address of a path.
    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.catalogue().origin)
    }

    /// What it serves. Requests wait while this is held.
    pub fn catalogue(&self) -> MutexGuard<'_, Catalogue> {
        self.inner.catalogue.lock().unwrap()
    }

    /// Gives one path a fixed answer.
    pub fn route(&self, path: &str, reply: Reply) {
        self.catalogue().routes.insert(path.into(), reply);
    }

    /// Sees every request first, and may answer it.
    pub fn intercept(&self, hook: impl Fn(&Hit) -> Option<Reply> + Send + Sync + 'static) {
        *self.inner.hook.lock().unwrap() = Arc::new(hook);
    }

    /// Gives every product page this answer.
    pub fn answer_pages(&self, reply: Reply) {
        self.intercept(move |hit| hit.path.starts_with("/products/").then(|| reply.clone()));
    }

    /// Every request so far.
    pub fn log(&self) -> Vec<Hit> {
        self.inner.log.lock().unwrap().clone()
    }

    /// Starts the log afresh.
    pub fn clear_log(&self) {
        self.inner.log.lock().unwrap().clear();
    }

    /// The paths in the log.
    pub fn paths(&self) -> Vec<String> {
        self.log().into_iter().map(|hit| hit.path).collect()
    }

    /// The product pages in the log.
    pub fn pages(&self) -> Vec<String> {
        self.paths().into_iter().filter(|path| path.starts_with("/products/")).collect()
    }

    /// From each answer to the next request. Panics if two requests overlap.
    pub fn gaps(&self) -> Vec<Duration> {
        let gap = |pair: &[Hit]| pair[0].end.and_then(|end| pair[1].start.duration_since(end).ok());
        self.log()
            .windows(2)
            .map(|pair| gap(pair).unwrap_or_else(|| panic!("requests overlap: {pair:?}")))
            .collect()
    }

    /// Blocks until the log holds this many requests.
    pub fn wait_for(&self, requests: usize) {
        let log = self.inner.log.lock().unwrap();
        let (log, _) = self
            .inner
            .logged
            .wait_timeout_while(log, Duration::from_secs(120), |log| log.len() < requests)
            .unwrap();
        assert!(log.len() >= requests, "only {} of {requests} requests came", log.len());
    }
}

impl Inner {
    pub(crate) fn answer(&self, hit: Hit) -> Reply {
        let index = {
            let mut log = self.log.lock().unwrap();
            log.push(hit.clone());
            log.len() - 1
        };
        self.logged.notify_all();
        let hook = self.hook.lock().unwrap().clone();
        let reply = hook(&hit).unwrap_or_else(|| {
            self.catalogue.lock().unwrap().answer(&hit.path, hit.header("if-none-match"))
        });
        std::thread::sleep(reply.delay);
        if let Some(logged) =
            self.log.lock().unwrap().get_mut(index).filter(|logged| logged.start == hit.start)
        {
            (logged.end, logged.status) = (Some((self.clock)()), reply.status);
        }
        reply
    }
}

impl Drop for Shop {
    fn drop(&mut self) {
        self.inner.closed.store(true, Ordering::SeqCst);
        // Wakes the listener, which then sees the flag.
        let _ = TcpStream::connect(self.address);
    }
}

impl fmt::Debug for Shop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Shop").field(&self.address).finish()
    }
}

impl fmt::Debug for ShopBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ShopBuilder").finish_non_exhaustive()
    }
}
