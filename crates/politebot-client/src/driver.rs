use std::any::Any;
use std::future::ready;
use std::time::Duration;

use bytes::Bytes;
use politebot_gate::{Error, Fetch, Gate, Step, Trouble};
use politebot_store::Change;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// A place at the head of a site's queue, given up when dropped.
pub type Turn = Option<Box<dyn Any + Send>>;

/// An HTTP stack and a way to wait. It holds no rule: [`Download`](crate::Download) takes those from the gate.
///
/// The provided methods block, which suits a stack without a runtime. Drive such a one with [`block_on`](crate::block_on).
pub trait Driver: Send {
    /// A response body still to be read. Dropping it hangs up.
    type Body: Send;

    /// The gate that decides.
    fn gate(&self) -> &Gate;

    /// Sends the request unchanged: no redirects, retries, cookies or decompression. Connects only to addresses that a
    /// [`Resolver`](crate::Resolver) gives. `timeout` covers the body too.
    fn transmit(
        &mut self,
        request: http::Request<()>,
        timeout: Duration,
    ) -> impl Future<Output = Result<http::Response<Self::Body>, Trouble>> + Send;

    /// The next piece of a body, or `None` at its end.
    fn receive(
        body: &mut Self::Body,
    ) -> impl Future<Output = Result<Option<Bytes>, Trouble>> + Send;

    /// Lets time pass.
    fn sleep(&mut self, duration: Duration) -> impl Future<Output = ()> + Send {
        if !self.gate().clock().skip(duration) {
            std::thread::sleep(duration);
        }
        ready(())
    }

    /// Runs work that blocks or takes long.
    fn unblock<T: Send + 'static>(
        &mut self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> impl Future<Output = T> + Send {
        ready(work())
    }

    /// Runs [`Fetch::step`].
    fn step(
        &mut self,
        mut fetch: Box<Fetch>,
    ) -> impl Future<Output = (Box<Fetch>, Result<Step, Error>)> + Send {
        let step = fetch.step();
        ready((fetch, step))
    }

    /// Commits writes of the caller's own that expect no version.
    fn commit(
        &mut self,
        change: &Change,
    ) -> impl Future<Output = Result<(), politebot_store::Error>> + Send {
        let (gate, change) = (self.gate().clone(), change.clone());
        self.unblock(move || gate.store().commit(&[change]).map(drop))
    }

    /// Waits until earlier fetches of this process are done with the site. That is for fairness only: the gate keeps them apart.
    fn queue(&mut self, _fetch: &mut Fetch) -> impl Future<Output = Turn> + Send {
        ready(None)
    }
}

/// Runs store work through [`Driver::unblock`], trying again for up to `max_wait` while the store is unavailable.
pub async fn with_store<T: Send + 'static>(
    driver: &mut impl Driver,
    mut work: impl FnMut(&Gate) -> Result<T, politebot_store::Error> + Send + 'static,
) -> Result<T, politebot_store::Error> {
    let mut outage = Outage::default();
    loop {
        let gate = driver.gate().clone();
        let result;
        (result, work) = driver.unblock(move || (work(&gate), work)).await;
        match result {
            Err(error) => outage.sit_out(driver, error).await?,
            done => return done,
        }
    }
}

/// Runs [`Driver::commit`], trying again as [`with_store`] does.
pub async fn commit(
    driver: &mut impl Driver,
    change: &Change,
) -> Result<(), politebot_store::Error> {
    let mut outage = Outage::default();
    while let Err(error) = driver.commit(change).await {
        outage.sit_out(driver, error).await?;
    }
    Ok(())
}

/// A spell in which the store does not answer.
#[derive(Default)]
pub(crate) struct Outage {
    /// In steady time.
    since: Option<Duration>,
}

impl Outage {
    /// Pauses, or gives the error back if waiting is no use.
    pub(crate) async fn sit_out(
        &mut self,
        driver: &mut impl Driver,
        error: politebot_store::Error,
    ) -> Result<(), politebot_store::Error> {
        let now = driver.gate().clock().steady();
        let lasted = now - *self.since.get_or_insert(now);
        let pause = lasted.clamp(FIRST_PAUSE, LONGEST_PAUSE);
        if !error.is_transient() || lasted + pause > driver.gate().policy().settings().pace.max_wait
        {
            return Err(error);
        }
        if lasted.is_zero() {
            tracing::warn!(%error, "nothing is sent until the store is back");
        }
        driver.sleep(pause).await;
        Ok(())
    }
}
