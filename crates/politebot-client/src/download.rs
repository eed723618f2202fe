use std::fmt;

use politebot_gate::{Error, Failure, Fetch, Request, Response, Step, Streamed};

use crate::driver::Outage;
use crate::{Driver, Turn};

/// A fetch being driven to its end. It holds the site until the body has ended or it is dropped.
///
/// Call [`response`](Self::response) first. For a [`streaming`](Request::streaming) request, that holds the start of the body,
/// and [`chunk`](Self::chunk) gives the rest. Cancelling either call gives the download up.
pub struct Download<D: Driver> {
    // Dropped in this order: hang up, tell the gate, let the next one in.
    body: Option<D::Body>,
    fetch: Option<Box<Fetch>>,
    turn: Turn,
    driver: D,
    state: State,
    was_sent: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    New,
    Running,
    Ended,
}

impl<D: Driver> Download<D> {
    /// Nothing happens until [`response`](Self::response) is called.
    pub fn new(driver: D, request: Request) -> Self {
        let fetch = Some(Box::new(driver.gate().fetch(request)));
        Self { body: None, fetch, turn: None, driver, state: State::New, was_sent: false }
    }

    /// The final response.
    pub async fn response(&mut self) -> Result<Response, Error> {
        match self.advance().await? {
            Streamed::Start(response) => Ok(response),
            Streamed::More(_) => Err(Failure::Abandoned.into()),
        }
    }

    /// The final response, with all of its body.
    pub async fn whole(&mut self) -> Result<Response, Error> {
        let mut response = self.response().await?;
        while let Some(chunk) = self.chunk().await? {
            response.body.extend(chunk);
        }
        Ok(response)
    }

    /// More of a streaming body, decompressed, or `None` after a complete one.
    pub async fn chunk(&mut self) -> Result<Option<Vec<u8>>, Error> {
        if self.state == State::Ended {
            return Ok(None);
        }
        let (Streamed::Start(Response { body, .. }) | Streamed::More(body)) =
            self.advance().await?;
        Ok(Some(body).filter(|body| !body.is_empty()))
    }

    /// Whether the request itself went out, whatever came of it.
    pub fn was_sent(&self) -> bool {
        self.was_sent
    }

    async fn advance(&mut self) -> Result<Streamed, Error> {
        // Out of `self` while awaiting, so that a cancelled call drops them.
        let (turn, fetch, mut body) = (self.turn.take(), self.fetch.take(), self.body.take());
        let (mut turn, mut fetch) = (turn, fetch.ok_or(Failure::Abandoned)?);
        if std::mem::replace(&mut self.state, State::Running) == State::New {
            turn = self.driver.queue(&mut fetch).await;
        }
        let mut outage = Outage::default();
        loop {
            if let Some(mut open) = body.take() {
                let piece = read::<D>(&mut fetch, &mut open).await;
                if let Some(piece) = piece {
                    (self.turn, self.fetch, self.body) = (turn, Some(fetch), Some(open));
                    return Ok(piece);
                }
            }
            let step;
            (fetch, step) = self.driver.step(fetch).await;
            self.was_sent = fetch.was_sent();
            match step {
                Ok(Step::Send(permit)) => {
                    outage = Outage::default();
                    let timeout = permit.timeout();
                    match self
                        .driver
                        .transmit(permit.into_request()?, timeout)
                        .await
                        .map(http::Response::into_parts)
                    {
                        Ok((head, open)) => body = fetch.head(head).then_some(open),
                        Err(trouble) => fetch.fail(trouble),
                    }
                }
                Ok(Step::Wait(wait)) => self.driver.sleep(wait.duration).await,
                Ok(Step::Done(response)) => {
                    self.state = State::Ended;
                    return Ok(Streamed::Start(response));
                }
                Err(Error::Store(error)) => outage.sit_out(&mut self.driver, error).await?,
                Err(error) => return Err(error),
            }
        }
    }
}

/// Reads until there is a piece to hand over, or no more is wanted.
async fn read<D: Driver>(fetch: &mut Fetch, body: &mut D::Body) -> Option<Streamed> {
    loop {
        match D::receive(body).await {
            Ok(Some(chunk)) if fetch.body(&chunk) => match fetch.stream() {
                None => continue,
                piece => return piece,
            },
            Ok(Some(_)) => {}
            Ok(None) => fetch.end(),
            Err(trouble) => fetch.fail(trouble),
        }
        return None;
    }
}

impl<D: Driver> fmt::Debug for Download<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Download").field(&self.fetch).finish()
    }
}
