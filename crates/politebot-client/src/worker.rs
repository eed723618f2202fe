//! One thread that takes the steps of all tasks in batches, so that many sites share one sync and no task blocks.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

use politebot_gate::{Error, Fetch, Gate, Step};
use politebot_store::Change;
use tokio::sync::oneshot;

const LARGEST_BATCH: usize = 512;

type Stepped = (Box<Fetch>, Result<Step, Error>);

enum Message {
    Step(Box<Fetch>, oneshot::Sender<Stepped>),
    Commit(Change, oneshot::Sender<Result<(), politebot_store::Error>>),
    Flush,
    Stop,
}

pub(crate) struct Worker {
    sender: Sender<Message>,
    flush: Arc<dyn Fn() -> bool + Send + Sync>,
    thread: Option<JoinHandle<()>>,
}

impl Worker {
    pub(crate) fn start(gate: Gate) -> Self {
        let (sender, receiver) = channel();
        let thread = std::thread::Builder::new()
            .name("politebot-gate".into())
            .spawn(move || serve(&gate, &receiver));
        let flusher = sender.clone();
        let flush = Arc::new(move || flusher.send(Message::Flush).is_ok());
        Self { sender, flush, thread: Some(thread.expect("a thread for the gate")) }
    }

    pub(crate) async fn step(&self, mut fetch: Box<Fetch>) -> Stepped {
        fetch.flush_elsewhere(self.flush.clone());
        let (reply, stepped) = oneshot::channel();
        self.sender.send(Message::Step(fetch, reply)).ok();
        stepped.await.expect("the gate's thread panicked")
    }

    pub(crate) async fn commit(&self, change: Change) -> Result<(), politebot_store::Error> {
        let (reply, committed) = oneshot::channel();
        self.sender.send(Message::Commit(change, reply)).ok();
        committed.await.expect("the gate's thread panicked")
    }
}

/// Waits for the last commits, so that a program that ends now loses nothing.
impl Drop for Worker {
    fn drop(&mut self) {
        self.sender.send(Message::Stop).ok();
        self.thread.take().map(JoinHandle::join);
    }
}

fn serve(gate: &Gate, receiver: &Receiver<Message>) {
    let mut stopping = false;
    while !stopping && let Ok(first) = receiver.recv() {
        let (mut fetches, mut replies) = (Vec::new(), Vec::new());
        let (mut changes, mut committers) = (Vec::new(), Vec::new());
        for message in std::iter::once(first).chain(receiver.try_iter().take(LARGEST_BATCH)) {
            match message {
                // A cancelled task gets no new permit. What its fetch has seen is saved as it drops.
                Message::Step(fetch, reply) if !reply.is_closed() => {
                    fetches.push(fetch);
                    replies.push(reply);
                }
                Message::Commit(change, reply) => {
                    changes.push(change);
                    committers.push(reply);
                }
                Message::Step(..) | Message::Flush => {}
                Message::Stop => stopping = true,
            }
        }
        if !changes.is_empty() {
            let result = gate.store().commit(&changes).map(drop);
            committers.into_iter().for_each(|reply| drop(reply.send(result.clone())));
        }
        let steps =
            gate.step_all(&mut fetches.iter_mut().map(|fetch| &mut **fetch).collect::<Vec<_>>());
        for (reply, stepped) in replies.into_iter().zip(fetches.into_iter().zip(steps)) {
            reply.send(stepped).ok();
        }
    }
    gate.flush().ok();
}
