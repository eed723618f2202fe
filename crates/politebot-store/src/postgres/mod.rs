//! Connections, time-outs and errors.

mod address;
mod session;

use std::error::Error as _;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, SystemTime};

use tokio::runtime::{Builder, Handle};
use tokio::sync::{Semaphore, oneshot};

use crate::{Change, Error, LogQuery, LogRow, Reading, Record, Store};
use address::Address;
use session::{MIGRATIONS, Session};

const CONNECTIONS: usize = 4;
const CALL_TIMEOUT: Duration = Duration::from_secs(30);

/// A store in PostgreSQL, for workers on many machines. Clones share up to four connections.
///
/// It keeps its tables, `politebot_*`, in the first schema of the search path. It needs no runtime of the caller's, and may be
/// called from within one.
#[derive(Clone)]
pub struct Postgres {
    pool: Arc<Pool>,
    runtime: Handle,
    /// Its drop ends the runtime's thread.
    _alive: Arc<oneshot::Sender<()>>,
}

struct Pool {
    address: Address,
    place: String,
    idle: Mutex<Vec<Session>>,
    slots: Semaphore,
}

impl Postgres {
    /// Connects, and creates or migrates the tables.
    ///
    /// `address` is `postgres://USER:PASSWORD@HOST:PORT/DATABASE`; the password may come from `PGPASSWORD` instead. As in libpq,
    /// TLS is used when offered, `sslmode=require` insists on it, and `sslmode=verify-full` or `sslrootcert=FILE` also check the
    /// server's certificate and name. No error or `Debug` output shows the password.
    pub fn connect(address: &str) -> Result<Self, Error> {
        let place = address::shown(address);
        let unusable = |cause: String| Error::Unusable { place: place.clone(), cause };
        let address = Address::parse(address).map_err(unusable)?;
        let (runtime, alive) = start_runtime().map_err(|error| unusable(error.to_string()))?;
        let pool = Pool {
            address,
            place: place.clone(),
            idle: Mutex::default(),
            slots: Semaphore::new(CONNECTIONS),
        };
        let store = Self { pool: Arc::new(pool), runtime, _alive: Arc::new(alive) };
        match store.call(|mut session| async move { Ok((session.migrate().await?, session)) })? {
            found if found > MIGRATIONS.len() => {
                Err(Error::Newer { place, found: found as u32, known: MIGRATIONS.len() as u32 })
            }
            _ => Ok(store),
        }
    }

    /// A session that fails is dropped, which rolls back its transaction; the next call connects anew.
    fn call<T, F>(&self, work: impl FnOnce(Session) -> F + Send + 'static) -> Result<T, Error>
    where
        T: Send + 'static,
        F: Future<Output = Result<(T, Session), tokio_postgres::Error>> + Send,
    {
        let (pool, (sender, receiver)) = (self.pool.clone(), mpsc::sync_channel(1));
        self.runtime.spawn(async move {
            let _slot = pool.slots.acquire().await;
            let attempt = async {
                let (value, session) = work(pool.session().await?).await?;
                pool.idle().push(session);
                Ok(value)
            };
            if let Ok(result) = tokio::time::timeout(CALL_TIMEOUT, attempt).await {
                sender.send(result.map_err(|error| pool.explain(&error))).ok();
            }
        });
        receiver.recv().unwrap_or_else(|_| {
            Err(Error::Unavailable {
                place: self.pool.place.clone(),
                cause: format!("no answer within {CALL_TIMEOUT:?}"),
            })
        })
    }
}

fn start_runtime() -> std::io::Result<(Handle, oneshot::Sender<()>)> {
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let (handle, (alive, ended)) = (runtime.handle().clone(), oneshot::channel());
    std::thread::Builder::new()
        .name("politebot-postgres".into())
        .spawn(move || runtime.block_on(ended))?;
    Ok((handle, alive))
}

impl Pool {
    fn idle(&self) -> MutexGuard<'_, Vec<Session>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn session(&self) -> Result<Session, tokio_postgres::Error> {
        let open = std::iter::from_fn(|| self.idle().pop()).find(|session| !session.is_closed());
        match open {
            Some(session) => Ok(session),
            None => Session::open(&self.address).await,
        }
    }

    fn explain(&self, error: &tokio_postgres::Error) -> Error {
        let place = self.place.clone();
        let cause =
            error.source().map_or_else(|| error.to_string(), |source| format!("{error}: {source}"));
        let io = error.source().and_then(|source| source.downcast_ref::<std::io::Error>());
        let passing = match error.code() {
            // A lost connection, a rolled-back transaction, a restart, too many clients, our own idle time-out.
            Some(state) => ["08", "40", "57", "53300", "25P03"]
                .iter()
                .any(|class| state.code().starts_with(class)),
            // rustls reports a bad certificate as invalid data.
            None => {
                error.is_closed()
                    || io.is_some_and(|io| io.kind() != std::io::ErrorKind::InvalidData)
            }
        };
        if passing { Error::Unavailable { place, cause } } else { Error::Unusable { place, cause } }
    }
}

impl Store for Postgres {
    fn read(&self, keys: &[&str]) -> Result<Reading, Error> {
        let keys: Vec<String> = keys.iter().map(|&key| key.to_owned()).collect();
        self.call(|mut session| async move {
            let keys: Vec<&str> = keys.iter().map(String::as_str).collect();
            Ok((session.read(&keys).await?, session))
        })
    }

    fn commit(&self, changes: &[Change]) -> Result<Vec<bool>, Error> {
        let changes = changes.to_vec();
        self.call(|mut session| async move { Ok((session.commit(&changes).await?, session)) })
    }

    fn scan(&self, prefix: &str, after: &str) -> Result<Vec<(String, Record)>, Error> {
        let (prefix, after) = (prefix.to_owned(), after.to_owned());
        self.call(|mut session| async move { Ok((session.scan(&prefix, &after).await?, session)) })
    }

    fn log(&self, query: &LogQuery) -> Result<Vec<LogRow>, Error> {
        let query = query.clone();
        self.call(|mut session| async move { Ok((session.log(&query).await?, session)) })
    }

    fn prune_log(&self, bot: &str, before: SystemTime) -> Result<u64, Error> {
        let bot = bot.to_owned();
        self.call(move |mut session| async move {
            Ok((session.prune_log(&bot, before).await?, session))
        })
    }
}

impl fmt::Debug for Postgres {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Postgres").field(&self.pool.place).finish()
    }
}
